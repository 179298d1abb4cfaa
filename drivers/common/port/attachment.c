/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/attachment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "port/ethdev.h"
#include "port/socket.h"
#include "xdp/base/cpu.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/populate.h"
#include "xdp/registry/registry.h"

int
port_check_request(const void *program, uint32_t flags, uint32_t known_flags)
{
	if (program == NULL)
		return xdp_fail(EINVAL, "no program is given");
	if ((flags & ~known_flags) != 0)
		return xdp_fail(EINVAL, "unknown flags %#" PRIx32, flags & ~known_flags);
	return 0;
}

int
port_check_kind(enum xdp_attach_kind kind, const char *name)
{
	if (kind != XDP_ATTACH_PORT)
		return xdp_fail(EINVAL, "program %s is for an entry of a %s, and not for a port",
				name, kind == XDP_ATTACH_DEVMAP ? "DEVMAP" : "CPUMAP");
	return 0;
}

struct port_attachment *
port_attachment_new(struct xdp_code *code, const struct xdpmd_program *origin)
{
	if (code == NULL) {
		xdp_fail(EINVAL, "program %s is not loaded", xdpmd_program_name(origin));
		return NULL;
	}
	if (port_check_kind(code->kind, code->name) < 0)
		return NULL;

	struct port_attachment *attachment =
		calloc(1, sizeof(*attachment) + sizeof(attachment->programs[0]));

	if (attachment == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	xdp_code_populate(code);
	/* The handle is opaque, and xdpmd_port_query() gives it back. */
	attachment->programs[attachment->count++] = (struct port_program){
		xdp_code_get(code), (struct xdpmd_program *)(uintptr_t)origin};
	if (origin != NULL)
		xdp_object_get(xdpmd_program_object(origin));
	return attachment;
}

void
port_attachment_free(struct port_attachment *attachment)
{
	if (attachment == NULL)
		return;
	xdpmd_object_close(attachment->unresolved);
	for (unsigned int i = 0; i < attachment->count; i++) {
		const struct port_program *program = &attachment->programs[i];

		xdp_code_put(program->code);
		if (program->origin != NULL)
			xdpmd_object_close(xdpmd_program_object(program->origin));
	}
	free(attachment);
}

struct xdpmd_object *
port_attachment_object(const struct port_attachment *attachment)
{
	const struct xdpmd_program *origin =
		attachment != NULL ? attachment->programs[0].origin : NULL;

	return origin != NULL ? xdpmd_program_object(origin) : NULL;
}

int
port_attachment_add_pins(const struct port_attachment *attachment, struct xdp_pin_set *pins)
{
	const struct xdpmd_object *object = port_attachment_object(attachment);

	return object != NULL ? xdp_object_add_pins(object, pins) : 0;
}

struct xdpmd_program *
port_origin(const struct port *port)
{
	return port->state->attachment != NULL ? port->state->attachment->programs[0].origin : NULL;
}

struct xdpmd_object *
port_object(const struct port *port)
{
	return port_attachment_object(port->state->attachment);
}

struct port_attachment *
port_exchange(struct port *port, struct port_attachment *attachment)
{
	struct port_state *state = port->state;
	struct port_attachment *old = state->attachment;
	const struct xdpmd_object *old_object = port_object(port);

	state->attachment = attachment;
	if (port_object(port) != old_object)
		port_sockets_list(port);
	else if (old_object != NULL)
		attachment->lists_sockets = old->lists_sockets;
	port_publish(state->code, attachment != NULL ? attachment->programs[0].code : NULL);
	state->bad_verdicts_logged = port_counter_total(port, PORT_ABORTED_BAD_VERDICT);
	return old;
}

void
port_retire(struct port_attachment *old)
{
	if (old != NULL)
		xdp_synchronize();
	port_attachment_free(old);
}

void
port_set_attachment(struct port *port, struct port_attachment *attachment)
{
	port_retire(port_exchange(port, attachment));
}

/* What the devargs gave outlives their program: routes, and entries of the maps that are kept. */
void
port_settle_devargs(struct port *port, struct port_attachment *next)
{
	if (port_resolve_interfaces(port) == 0)
		return;

	struct xdpmd_object *unresolved = port->state->attachment->unresolved;

	if (next != NULL && (next->keeps_maps || port_attachment_object(next) == port_object(port)))
		next->unresolved = xdp_object_get(unresolved);
	else
		port_log(port, RTE_LOG_WARNING,
			 "the ports and routes of xdp_maps= are given up: %s", xdpmd_last_error());
}

struct port *
port_find_attachable(uint16_t port_id, struct port_condition condition)
{
	struct port *port = port_require(port_id);

	if (port == NULL)
		return NULL;

	const struct xdp_code *code = port->state->code;
	const char *name = port->interface.name;

	if (port->driver->is_socket)
		xdp_fail(ENODEV, "%s is a socket, which runs no program", name);
	else if (condition.if_none && code != NULL)
		xdp_fail(EBUSY, "%s already runs %s", name, code->name);
	else if (condition.if_expected && code != condition.expected)
		xdp_fail(EEXIST, "%s runs %s, which is not the expected one", name,
			 code != NULL ? code->name : "no program");
	else
		return port;
	return NULL;
}

static int
attach_code(uint16_t port_id, struct xdp_code *code, const struct xdpmd_program *origin,
	    struct port_condition condition)
{
	struct port_attachment *attachment = port_attachment_new(code, origin);

	return attachment != NULL ? port_attach(port_id, attachment, condition) : xdp_failure();
}

int
xdpmd_port_attach(uint16_t port_id, const struct xdpmd_program *program, uint32_t flags)
{
	if (port_check_request(program, flags, XDPMD_ATTACH_IF_NONE) < 0)
		return xdp_failure();
	return attach_code(port_id, xdp_program_code(program), program,
			   (struct port_condition){.if_none = flags & XDPMD_ATTACH_IF_NONE});
}

int
xdpmd_port_replace(uint16_t port_id, const struct xdpmd_program *program,
		   const struct xdpmd_program *expected)
{
	const struct port_condition condition = {
		.if_expected = true,
		.expected = expected != NULL ? xdp_program_code(expected) : NULL,
	};
	struct port_attachment *attachment = NULL;

	if (program != NULL &&
	    (attachment = port_attachment_new(xdp_program_code(program), program)) == NULL)
		return xdp_failure();
	if (expected == NULL || condition.expected != NULL)
		return port_attach(port_id, attachment, condition);
	port_attachment_free(attachment);
	return xdp_fail(EEXIST, "the expected program %s is not even loaded",
			xdpmd_program_name(expected));
}

int
xdpmd_port_detach(uint16_t port_id)
{
	return port_attach(port_id, NULL, (struct port_condition){0});
}

int
xdpmd_port_attach_bpf(uint16_t port_id, const struct rte_bpf *bpf, uint32_t flags)
{
	struct xdp_code *code;

	if (port_check_request(bpf, flags, XDPMD_ATTACH_IF_NONE) < 0 ||
	    (code = xdp_registry_wrap_program(bpf)) == NULL)
		return xdp_failure();

	int result = attach_code(port_id, code, NULL,
				 (struct port_condition){.if_none = flags & XDPMD_ATTACH_IF_NONE});

	xdp_code_put(code);
	return result;
}

int
xdpmd_port_query(uint16_t port_id, struct xdpmd_port_info *info)
{
	if (info == NULL || info->size < sizeof(*info))
		return xdp_fail(EINVAL, "struct xdpmd_port_info or its size is missing");
	port_lock();
	struct port *port = port_require(port_id);

	/* The caller is about to see the maps. If a port is still missing, the start will say so.
	 */
	if (port != NULL && port->state->attachment != NULL &&
	    port->state->attachment->unresolved != NULL) {
		port_lock_for_change();
		if (port_find(port_id) != NULL)
			port_resolve_interfaces(port_find(port_id));
		port_unlock();
		port = port_require(port_id);
	}
	if (port != NULL) {
		info->ifindex = port->interface.ifindex;
		info->program_id = port->state->code != NULL ? port->state->code->resource.id : 0;
		info->program = port_origin(port);
		info->object = info->program != NULL ? xdp_object_get(port_object(port)) : NULL;
	}
	port_unlock();
	return port != NULL ? 0 : xdp_failure();
}
