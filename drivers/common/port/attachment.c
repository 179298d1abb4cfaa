/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/attachment.h"

#include <inttypes.h>

#include "port/socket.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/loader/elf/object.h"
#include "xdp/maps/map.h"

/* A request to change the program of a port. */
struct change {
	const struct xdpmd_program *program; /* NULL with a struct rte_bpf, or to detach */
	struct xdp_code *code;		     /* NULL to detach */
	bool if_none;
	bool if_expected;
	const struct xdpmd_program *expected;
	bool lists_sockets;
};

static void
install(struct port *port, const struct change *change)
{
	struct port_state *state = port->state;
	struct xdpmd_object *old_object = state->object;
	struct xdp_code *old_code = state->code;

	/* The handle is opaque, and xdpmd_port_query() gives it back. */
	state->program = (struct xdpmd_program *)(uintptr_t)change->program;
	state->object = change->program != NULL
				? xdp_object_get(xdpmd_program_object(change->program))
				: NULL;
	if (state->object != old_object) {
		state->unresolved = false;
		state->lists_sockets = change->lists_sockets;
		port_sockets_list(port);
	}
	port_publish(state->code, change->code != NULL ? xdp_code_get(change->code) : NULL);
	state->bad_verdicts_logged = port_counter_total(port, PORT_ABORTED_BAD_VERDICT);
	if (old_code != NULL)
		xdp_synchronize();
	xdp_code_put(old_code);
	xdpmd_object_close(old_object);
}

void
port_detach(struct port *port)
{
	install(port, &(struct change){0});
}

static struct port *
find_host(uint16_t port_id)
{
	struct port *port = port_require(port_id);

	if (port == NULL || !port->driver->is_socket)
		return port;
	xdp_fail(ENODEV, "%s is a socket, which runs no program", port->interface.name);
	return NULL;
}

static int
check_conditions(const struct port *port, const struct change *change)
{
	const struct port_state *state = port->state;

	if (change->if_none && state->code != NULL)
		return xdp_fail(EBUSY, "%s already runs %s", port->interface.name,
				state->code->name);
	if (change->if_expected &&
	    state->code != (change->expected != NULL ? xdp_program_code(change->expected) : NULL))
		return xdp_fail(EEXIST, "%s runs %s, which is not the expected one",
				port->interface.name,
				state->code != NULL ? state->code->name : "no program");
	return 0;
}

static int
apply(uint16_t port_id, const struct change *change)
{
	port_lock();
	struct port *port = find_host(port_id);
	int result = port == NULL ? -errno : check_conditions(port, change);

	if (result == 0)
		install(port, change);
	port_unlock();
	return result;
}

static int
check_kind(const struct xdpmd_program *program)
{
	enum xdp_attach_kind kind = xdp_program_kind(program);

	if (kind != XDP_ATTACH_PORT)
		return xdp_fail(EINVAL, "program %s is for an entry of a %s, and not for a port",
				xdpmd_program_name(program),
				kind == XDP_ATTACH_DEVMAP ? "DEVMAP" : "CPUMAP");
	return 0;
}

static int
choose_program(struct change *change, const struct xdpmd_program *program)
{
	change->program = program;
	change->code = xdp_program_code(program);
	if (change->code == NULL)
		return xdp_fail(EINVAL, "program %s is not loaded", xdpmd_program_name(program));
	return check_kind(program);
}

static int
check_request(const void *subject, uint32_t flags, uint32_t known)
{
	if (subject == NULL)
		return xdp_fail(EINVAL, "no program is given");
	if ((flags & ~known) != 0)
		return xdp_fail(EINVAL, "unknown flags %#" PRIx32, flags & ~known);
	return 0;
}

int
xdpmd_port_attach(uint16_t port_id, const struct xdpmd_program *program, uint32_t flags)
{
	struct change change = {.if_none = flags & XDPMD_ATTACH_IF_NONE};
	int result = check_request(program, flags, XDPMD_ATTACH_IF_NONE);

	if (result == 0)
		result = choose_program(&change, program);
	return result < 0 ? result : apply(port_id, &change);
}

int
xdpmd_port_replace(uint16_t port_id, const struct xdpmd_program *program,
		   const struct xdpmd_program *expected)
{
	struct change change = {.if_expected = true, .expected = expected};
	int result = program != NULL ? choose_program(&change, program) : 0;

	if (result == 0 && expected != NULL && xdp_program_code(expected) == NULL)
		result = xdp_fail(EEXIST, "the expected program %s is not even loaded",
				  xdpmd_program_name(expected));
	return result < 0 ? result : apply(port_id, &change);
}

int
xdpmd_port_detach(uint16_t port_id)
{
	return apply(port_id, &(struct change){0});
}

int
xdpmd_port_attach_bpf(uint16_t port_id, const struct rte_bpf *bpf, uint32_t flags)
{
	struct change change = {.if_none = flags & XDPMD_ATTACH_IF_NONE};
	int result = check_request(bpf, flags, XDPMD_ATTACH_IF_NONE);

	if (result < 0)
		return result;
	change.code = xdp_code_wrap(bpf);
	if (change.code == NULL)
		return -errno;
	result = apply(port_id, &change);
	xdp_code_put(change.code);
	return result;
}

static int
query(uint16_t port_id, struct xdpmd_port_info *info)
{
	const struct port *port = port_require(port_id);

	if (port == NULL)
		return -errno;

	const struct port_state *state = port->state;

	info->ifindex = port->interface.ifindex;
	info->program_id = state->code != NULL ? state->code->id : 0;
	info->object = state->object != NULL ? xdp_object_get(state->object) : NULL;
	info->program = state->program;
	return 0;
}

int
xdpmd_port_query(uint16_t port_id, struct xdpmd_port_info *info)
{
	if (info == NULL || info->size < sizeof(*info))
		return xdp_fail(EINVAL, "struct xdpmd_port_info or its size is missing");
	port_lock();
	int result = query(port_id, info);

	port_unlock();
	return result;
}

static struct xdpmd_object *
open_files(const struct xdpmd_port_load *load)
{
	struct xdpmd_object *object = xdpmd_object_open(load->path);

	if (object == NULL || load->maps_file == NULL ||
	    xdpmd_object_set_maps_file(object, load->maps_file) == 0)
		return object;
	xdpmd_object_close(object);
	return NULL;
}

/* Takes the maps of `old` over, unless that is NULL. */
static int
prepare(struct change *change, struct xdpmd_object *object, const char *name,
	struct xdpmd_object *old)
{
	struct xdpmd_program *program = xdpmd_object_find_program(object, name);
	int result = program == NULL ? -errno : check_kind(program);

	if (result == 0 && old != NULL)
		xdp_object_inherit_maps(object, old);
	if (result == 0)
		result = xdpmd_object_load(object, program);
	change->lists_sockets = !xdp_object_has_maps_file(object);
	return result < 0 ? result : choose_program(change, program);
}

int
port_load_at_probe(struct port *port, const struct xdpmd_port_load *load)
{
	struct xdpmd_object *object = open_files(load);
	struct change change = {0};

	if (object == NULL)
		return -errno;
	xdp_object_defer_interfaces(object);

	int result = prepare(&change, object, load->program, NULL);

	if (result == 0) {
		install(port, &change);
		port->state->unresolved = true;
	}
	xdpmd_object_close(object);
	return result;
}

int
port_resolve_interfaces(struct port *port)
{
	struct port_state *state = port->state;
	int result = state->unresolved ? xdp_object_resolve_interfaces(state->object) : 0;

	state->unresolved = result < 0;
	return result;
}

/* Refuses before the load where it can, since a load stores into the maps that it takes over. */
static int
hold_present_object(uint16_t port_id, const struct change *change, struct xdpmd_object **object)
{
	port_lock();
	struct port *port = find_host(port_id);
	int result = port == NULL ? -errno : check_conditions(port, change);

	if (result == 0 && port->state->object != NULL)
		*object = xdp_object_get(port->state->object);
	port_unlock();
	return result;
}

int
port_load_object(uint16_t port_id, struct xdpmd_object *object, const char *program, uint32_t flags)
{
	struct change change = {.if_none = flags & XDPMD_ATTACH_IF_NONE};
	struct xdpmd_object *old = NULL;
	int result = hold_present_object(port_id, &change, &old);

	/* Loading can take a second, and runs without the lock. */
	if (result == 0)
		result = prepare(&change, object, program,
				 flags & XDPMD_LOAD_FRESH_MAPS ? NULL : old);
	if (result == 0)
		result = apply(port_id, &change);
	xdpmd_object_close(old);
	return result;
}

int
xdpmd_port_load(uint16_t port_id, const struct xdpmd_port_load *load)
{
	if (load == NULL || load->size < sizeof(*load))
		return xdp_fail(EINVAL, "struct xdpmd_port_load or its size is missing");

	int result = check_request(load->path, load->flags,
				   XDPMD_ATTACH_IF_NONE | XDPMD_LOAD_FRESH_MAPS);

	if (result < 0)
		return result;

	struct xdpmd_object *object = open_files(load);

	result = object == NULL ? -errno
				: port_load_object(port_id, object, load->program, load->flags);
	xdpmd_object_close(object);
	if (result < 0)
		errno = -result;
	return result;
}

static void
report_code(const struct port *port, struct xdp_code *code)
{
	char message[XDP_ERROR_SIZE];
	uint64_t count = xdp_code_take_faults(code, message, sizeof(message));

	if (count > 0)
		port_log(port, RTE_LOG_WARNING, "%s aborted on %" PRIu64 " frame%s: %s", code->name,
			 count, count == 1 ? "" : "s", message);
}

static void
report_second_programs(const struct port *port, const struct xdpmd_map *map)
{
	uint32_t type = map->attr.type;
	uint32_t cursor = 0;

	if (type != BPF_MAP_TYPE_DEVMAP && type != BPF_MAP_TYPE_DEVMAP_HASH &&
	    type != BPF_MAP_TYPE_CPUMAP)
		return;

	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_target *entry;

	while ((entry = xdp_map_next_target(map, &cursor)) != NULL)
		if (entry->code != NULL)
			report_code(port, entry->code);
	xdp_cpu_leave(run);
}

void
port_report_faults(struct port *port)
{
	struct port_state *state = port->state;

	if (state->code == NULL)
		return;
	report_code(port, state->code);

	uint64_t second_losses = port_counter_total(port, PORT_LOST_SECOND_PROGRAM);

	for (uint32_t i = 0;
	     second_losses != state->second_losses_seen && i < state->code->map_count; i++)
		report_second_programs(port, state->code->maps[i]);
	state->second_losses_seen = second_losses;

	/* Once for each program. */
	if (port_counter_total(port, PORT_ABORTED_BAD_VERDICT) > state->bad_verdicts_logged) {
		port_log(port, RTE_LOG_WARNING,
			 "%s returns no XDP verdict, which counts as aborted", state->code->name);
		state->bad_verdicts_logged = UINT64_MAX;
	}
}
