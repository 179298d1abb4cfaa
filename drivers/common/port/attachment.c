/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/attachment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "port/ethdev.h"
#include "port/socket.h"
#include "xdp/base/cpu.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/populate.h"
#include "xdp/registry/registry.h"
#include "xdp/vm/chain.h"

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

struct xdpmd_object *
port_program_object(const struct port_program *program)
{
	return program->origin != NULL ? xdpmd_program_object(program->origin) : NULL;
}

bool
port_attachment_is_chain(const struct port_attachment *attachment)
{
	return attachment != NULL && (attachment->count > 1 || attachment->programs[0].terms.added);
}

/* Holds the programs, but has no code yet. */
static struct port_attachment *
hold_programs(const struct port_program *programs, unsigned int count)
{
	struct port_attachment *attachment = calloc(1, sizeof(*attachment));

	if (attachment == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	for (unsigned int i = 0; i < count; i++) {
		attachment->programs[attachment->count++] = programs[i];
		xdp_code_get(programs[i].code);
		if (programs[i].origin != NULL)
			xdp_object_get(port_program_object(&programs[i]));
	}
	return attachment;
}

/* libxdp's order. Of two that it does not tell apart, the one that came first stays first. */
static bool
runs_before(const struct port_program *a, const struct port_program *b)
{
	if (a->config.priority != b->config.priority)
		return a->config.priority < b->config.priority;
	return strcmp(xdpmd_program_name(a->origin), xdpmd_program_name(b->origin)) < 0;
}

static int
put_in_order(struct port_attachment *attachment)
{
	struct port_program *programs = attachment->programs;

	for (unsigned int i = 0; i < attachment->count; i++) {
		struct port_program next = programs[i];
		unsigned int place = i;

		if (xdp_program_run_config(next.origin, &next.config) < 0)
			return xdp_failure();
		if (next.terms.has_priority)
			next.config.priority = next.terms.priority;
		for (; place > 0 && runs_before(&next, &programs[place - 1]); place--)
			programs[place] = programs[place - 1];
		programs[place] = next;
	}
	return 0;
}

/* A program that is alone needs no chain around it, unless that would change its verdicts. */
static struct xdp_code *
make_code(struct port_attachment *attachment)
{
	const struct port_program *programs = attachment->programs;
	struct xdp_chain_member members[XDPMD_CHAIN_MAX];

	if (!port_attachment_is_chain(attachment))
		attachment->programs[0].config = (struct xdp_run_config){0};
	else if (put_in_order(attachment) < 0)
		return NULL;
	if (attachment->count == 1 && (programs[0].config.goes_on & ~(1u << XDP_PASS)) == 0)
		return xdp_code_get(programs[0].code);
	for (unsigned int i = 0; i < attachment->count; i++)
		members[i] =
			(struct xdp_chain_member){programs[i].code, programs[i].config.goes_on};
	return xdp_chain_new(members, attachment->count);
}

static int
check_program(const struct port_program *program)
{
	if (program->code == NULL)
		return xdp_fail(EINVAL, "program %s is not loaded",
				xdpmd_program_name(program->origin));
	return port_check_kind(program->code->kind, program->code->name);
}

struct port_attachment *
port_attachment_of(const struct port_program *programs, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (check_program(&programs[i]) < 0)
			return NULL;

	struct port_attachment *attachment = hold_programs(programs, count);

	if (attachment == NULL || (attachment->code = make_code(attachment)) == NULL) {
		port_attachment_free(attachment);
		return NULL;
	}
	for (unsigned int i = 0; i < count; i++)
		xdp_code_populate(programs[i].code);
	return attachment;
}

struct port_attachment *
port_attachment_new(struct xdp_code *code, const struct xdpmd_program *origin)
{
	/* The handle is opaque, and xdpmd_port_query() gives it back. */
	return port_attachment_of(
		&(struct port_program){code, (struct xdpmd_program *)(uintptr_t)origin}, 1);
}

struct port_attachment *
port_attachment_copy(const struct port_attachment *attachment)
{
	struct port_attachment *copy = hold_programs(attachment->programs, attachment->count);

	if (copy != NULL)
		copy->code = xdp_code_get(attachment->code);
	return copy;
}

void
port_attachment_free(struct port_attachment *attachment)
{
	if (attachment == NULL)
		return;
	xdpmd_object_close(attachment->unresolved);
	xdp_code_put(attachment->code);
	for (unsigned int i = 0; i < attachment->count; i++) {
		xdp_code_put(attachment->programs[i].code);
		xdpmd_object_close(port_program_object(&attachment->programs[i]));
	}
	free(attachment);
}

int
port_attachment_add_pins(const struct port_attachment *attachment, struct xdp_pin_set *pins)
{
	for (unsigned int i = 0; i < port_attachment_count(attachment); i++) {
		const struct xdpmd_object *object = port_program_object(&attachment->programs[i]);

		if (object != NULL && xdp_object_add_pins(object, pins) < 0)
			return xdp_failure();
	}
	return 0;
}

int
port_attachment_scope(const struct port_attachment *attachment, struct xdp_scope *scope)
{
	for (unsigned int i = 0; i < port_attachment_count(attachment); i++)
		if (attachment->programs[i].origin != NULL &&
		    xdp_scope_add(scope, attachment->programs[i].origin) < 0)
			return xdp_failure();
	return xdp_scope_add_guests(scope);
}

uint32_t
port_program_id(const struct port *port)
{
	const struct port_attachment *attachment = port->state->attachment;

	return attachment != NULL ? attachment->programs[0].code->resource.id : 0;
}

/* The program in `attachment`, which may be NULL, that is of the same object as `like`. */
static const struct port_program *
find_sibling(const struct port_attachment *attachment, const struct port_program *like)
{
	for (unsigned int i = 0; like->origin != NULL && i < port_attachment_count(attachment); i++)
		if (port_program_object(&attachment->programs[i]) == port_program_object(like))
			return &attachment->programs[i];
	return NULL;
}

struct port_attachment *
port_exchange(struct port *port, struct port_attachment *attachment)
{
	struct port_state *state = port->state;
	struct port_attachment *old = state->attachment;

	state->attachment = attachment;
	for (unsigned int i = 0; i < port_attachment_count(attachment); i++) {
		struct port_program *program = &attachment->programs[i];
		const struct port_program *sibling = find_sibling(old, program);

		if (sibling != NULL) {
			program->terms.lists_sockets = sibling->terms.lists_sockets;
		} else if (program->origin != NULL) {
			xdp_guest_note_attached(port_program_object(program));
			port_sockets_list(port, program);
		}
	}
	port_publish(state->code, attachment != NULL ? attachment->code : NULL);
	state->bad_verdicts_before = port_counter_total(port, PORT_ABORTED_BAD_VERDICT);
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

	const struct port_attachment *present = port->state->attachment;
	bool has_heir = false;

	for (unsigned int i = 0; i < port_attachment_count(next); i++) {
		struct port_program *program = &next->programs[i];
		const struct port_program *sibling = find_sibling(present, program);

		program->has_devargs_maps |= sibling != NULL && sibling->has_devargs_maps;
		has_heir |= program->has_devargs_maps;
	}
	if (has_heir)
		next->unresolved = xdp_object_get(present->unresolved);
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
	else if (code != NULL && port->state->attachment->link_session != 0 &&
		 port->state->attachment->link_session != condition.link_session)
		xdp_fail(
			EBUSY,
			"a BPF link holds %s on %s: end the client that made it, or remove its pin",
			code->name, name);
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

/*
 * Under the lock, for a caller who is about to see the maps. If a port is still missing, the start
 * will say so.
 */
static struct port *
require_resolved(uint16_t port_id)
{
	struct port *port = port_require(port_id);

	if (port == NULL || port->state->attachment == NULL ||
	    port->state->attachment->unresolved == NULL)
		return port;
	port_lock_for_change();
	if (port_find(port_id) != NULL)
		port_resolve_interfaces(port_find(port_id));
	port_unlock();
	return port_require(port_id);
}

int
port_scope(uint16_t port_id, struct xdp_scope *scope)
{
	port_lock();
	const struct port *port = require_resolved(port_id);
	int result = port != NULL ? port_attachment_scope(port->state->attachment, scope)
				  : xdp_failure();

	port_unlock();
	return result;
}

static struct xdpmd_object *
hold_object(struct xdpmd_program *program)
{
	return program != NULL ? xdp_object_get(xdpmd_program_object(program)) : NULL;
}

int
xdpmd_port_query(uint16_t port_id, struct xdpmd_port_info *info)
{
	if (info == NULL || info->size < sizeof(*info))
		return xdp_fail(EINVAL, "struct xdpmd_port_info or its size is missing");
	port_lock();
	const struct port *port = require_resolved(port_id);

	if (port != NULL) {
		const struct port_attachment *attachment = port->state->attachment;

		info->ifindex = port->interface.ifindex;
		info->program_id = port_program_id(port);
		info->program = attachment != NULL ? attachment->programs[0].origin : NULL;
		info->object = hold_object(info->program);
	}
	port_unlock();
	return port != NULL ? 0 : xdp_failure();
}

int
xdpmd_port_next_program(uint16_t port_id, uint32_t *cursor, struct xdpmd_program_info *info)
{
	if (cursor == NULL || info == NULL || info->size < sizeof(*info))
		return xdp_fail(EINVAL,
				"the cursor, struct xdpmd_program_info or its size is missing");
	port_lock();
	const struct port *port = require_resolved(port_id);
	int result = port != NULL ? 0 : xdp_failure();

	if (port != NULL && *cursor < port_attachment_count(port->state->attachment)) {
		const struct port_program *program =
			&port->state->attachment->programs[(*cursor)++];

		info->program_id = program->code->resource.id;
		info->priority = program->config.priority;
		info->goes_on = program->config.goes_on;
		info->program = program->origin;
		info->object = hold_object(program->origin);
	} else if (port != NULL) {
		result = xdp_fail(ENOENT, "there is no further program");
	}
	port_unlock();
	return result;
}
