/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/folder.h"

#include "xdp/loader/elf/origin.h"
#include "xdp/loader/loader.h"
#include "xdp/state/state.h"

static struct xdp_state_subject
subject_of(const struct port_attachment *attachment, const struct xdp_pin_set *pins)
{
	struct xdp_state_subject subject = {.pins = *pins};

	for (unsigned int i = 0; i < port_attachment_count(attachment); i++) {
		const struct port_program *program = &attachment->programs[i];

		if (xdp_origin_of(program->code) == NULL)
			subject.own_program = true;
		else
			subject.programs[subject.count++] =
				(struct xdp_state_program){program->origin, program->terms};
	}
	return subject;
}

static int
attach_restored(struct port *port, const struct xdp_state_subject *subject)
{
	struct port_program programs[XDPMD_CHAIN_MAX];

	if (xdp_pin_set_merge(&port->state->pins, &subject->pins, NULL) < 0)
		return xdp_failure();
	if (subject->count == 0)
		return 0;
	for (unsigned int i = 0; i < subject->count; i++) {
		const struct xdp_state_program *saved = &subject->programs[i];

		programs[i] = (struct port_program){xdp_program_code(saved->program),
						    saved->program, saved->terms};
	}

	struct port_attachment *attachment = port_attachment_of(programs, subject->count);

	if (attachment == NULL)
		return xdp_failure();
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
		 subject->count > 0 ? port->state->code->name : "a port without a program",
		 port->devargs.object != NULL ? ", so xdp= and xdp_maps= are not read" : "");
	if (subject->own_program) {
		port->devargs.required = true;
		port_log(port, RTE_LOG_WARNING,
			 "it ran a program that no object file gave, which cannot be saved; "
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
