/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/folder.h"

#include "xdp/loader/loader.h"
#include "xdp/state/state.h"

static struct xdp_state_subject
subject_of(const struct port_attachment *attachment, const struct xdp_pin_set *pins)
{
	if (attachment == NULL)
		return (struct xdp_state_subject){.pins = *pins};
	return (struct xdp_state_subject){attachment->programs[0].origin,
					  attachment->programs[0].origin == NULL,
					  attachment->lists_sockets, *pins};
}

static int
attach_restored(struct port *port, const struct xdp_state_subject *subject)
{
	if (xdp_pin_set_merge(&port->state->pins, &subject->pins, NULL) < 0)
		return xdp_failure();
	if (subject->program == NULL)
		return 0;

	struct port_attachment *attachment =
		port_attachment_new(xdp_program_code(subject->program), subject->program);

	if (attachment == NULL)
		return xdp_failure();
	attachment->lists_sockets = subject->lists_sockets;
	port_set_attachment(port, attachment);
	return 0;
}

int
port_folder_open(struct port *port)
{
	const char *path = port->devargs.folder;

	if (path == NULL)
		return false;
	port->state->folder = xdp_state_open(path, port->interface.name);
	if (port->state->folder == NULL)
		return xdp_failure();

	const struct xdp_state_subject *subject = xdp_state_restored(port->state->folder);

	if (subject == NULL) {
		port_log(port, RTE_LOG_NOTICE, "xdp_state=%s is new, and starts from the devargs",
			 path);
		return false;
	}
	if (attach_restored(port, subject) < 0)
		return xdp_fail_in(xdp_failure(), "xdp_state=%s", path);
	port_log(port, RTE_LOG_NOTICE, "xdp_state=%s has restored %s%s", path,
		 subject->program != NULL ? port->state->code->name : "a port without a program",
		 port->devargs.object != NULL ? ", so xdp= and xdp_maps= are not read" : "");
	if (subject->own_program) {
		port->devargs.required = true;
		port_log(port, RTE_LOG_WARNING,
			 "it ran a program of the application's own, which cannot be saved; "
			 "without a program it now drops every frame");
	}
	return true;
}

int
port_folder_start(struct port *port)
{
	if (port->state->folder == NULL)
		return 0;

	const struct xdp_state_subject *restored = xdp_state_restored(port->state->folder);
	struct xdp_state_subject subject = subject_of(port->state->attachment, &port->state->pins);

	subject.own_program = restored != NULL && restored->own_program;
	return xdp_state_start(port->state->folder, &subject);
}

int
port_folder_save(const char *name, const struct port_attachment *attachment,
		 const struct xdp_pin_set *pins)
{
	const struct xdp_state_subject subject = subject_of(attachment, pins);

	return xdp_state_save(name, &subject);
}
