/* SPDX-License-Identifier: BSD-3-Clause */

/* Loading an object file into a slot of a port's program array, DEVMAP or CPUMAP. */

#include "port/load.h"

#include "xdp/loader/elf/guests.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/users.h"

struct visit {
	struct port_swap swap;
	struct xdp_handover handover;
	struct xdpmd_program *program;

	struct xdpmd_object *host; /* the swap holds it */
	struct xdpmd_map *map;
	uint32_t key;
	uint32_t value;		 /* of a redirect map's entry */
	struct xdp_code *former; /* what the slot held, which this is a user of; or NULL */
	bool is_stored;
};

static int
find_slot(struct visit *visit, const char *map, const char *key)
{
	if (visit->swap.scope.count == 0)
		return xdp_fail(ENOENT, "port %s has no XDP program, and so no maps",
				visit->swap.name);
	visit->map = xdp_scope_find_map(&visit->swap.scope, map, &visit->host);
	if (visit->map == NULL || xdp_cli_slot_key(visit->host, visit->map, key, &visit->key) < 0)
		return xdp_failure();

	struct xdp_code *former = xdp_map_read_slot(visit->map, visit->key, &visit->value);

	visit->former = xdp_code_use(former);
	xdp_code_put(former);
	if (visit->map->attr.type != BPF_MAP_TYPE_PROG_ARRAY && visit->value == 0)
		return xdp_fail(ENOENT,
				"map %s has no entry %u for the program to run at: store one first",
				visit->map->name, visit->key);
	return 0;
}

/* The guest that gives way, or NULL. */
static const struct xdpmd_program *
find_predecessor(const struct visit *visit)
{
	const struct xdp_scope *scope = &visit->swap.scope;

	for (unsigned int i = 0; i < scope->count; i++)
		if (scope->items[i].host != NULL &&
		    xdp_program_code(scope->items[i].program) == visit->former)
			return scope->items[i].program;
	return NULL;
}

/* A store returns once the former program has ended, so resized maps can catch up right away. */
static int
commit(void *context)
{
	struct visit *visit = context;

	xdp_handover_hold(&visit->handover);
	xdp_guest_admit(visit->swap.guest, XDP_GUEST_ABROAD);
	if (xdp_map_update_code(visit->map, &visit->key, &visit->value,
				xdp_program_code(visit->program)) < 0)
		return xdp_failure();
	visit->is_stored = true;
	xdp_handover_catch_up(&visit->handover, visit->swap.guest);
	return port_swap_save(&visit->swap);
}

/* The journal has already forgotten the store, so it must not hear of this either. */
static int
take_back(const struct visit *visit, int result)
{
	char failure[XDP_ERROR_SIZE];

	snprintf(failure, sizeof(failure), "%s", xdpmd_last_error());
	xdp_transaction_begin();
	xdp_transaction_settle(result);
	if (visit->former != NULL)
		xdp_map_update_code(visit->map, &visit->key, &visit->value, visit->former);
	else if (visit->map->attr.type == BPF_MAP_TYPE_PROG_ARRAY)
		xdpmd_map_delete(visit->map, &visit->key);
	else
		xdpmd_map_update(visit->map, &visit->key, (uint32_t[2]){visit->value}, BPF_ANY);
	xdp_transaction_end();
	return xdp_fail(-result, "%s", failure);
}

static int
load_into_slot(struct visit *visit, uint32_t flags)
{
	const struct xdpmd_program *old = find_predecessor(visit);

	if (port_swap_note_staying(&visit->swap, 0, old) < 0)
		return xdp_failure();
	visit->handover = port_load_handover(&visit->swap, old, flags);
	visit->handover.slot_map = visit->map;
	visit->handover.slot_key = visit->key;
	visit->handover.commit = commit;
	visit->handover.context = visit;

	int result = port_load_compile(visit->program, &visit->handover);

	if (result == 0)
		result = xdp_object_load_over(visit->swap.guest, visit->program, &visit->handover);
	if (result < 0)
		return visit->is_stored ? take_back(visit, result) : result;
	return port_swap_publish_pins(&visit->swap);
}

/* A file with one program needs no name for it, of whatever kind it is. */
static struct xdpmd_program *
find_program(struct xdpmd_object *object, const char *name)
{
	struct xdpmd_program *first = xdpmd_object_next_program(object, NULL);

	if (name == NULL && first != NULL && xdpmd_object_next_program(object, first) == NULL)
		return first;
	return xdp_cli_find_program(object, name);
}

int
port_load_guest(uint16_t port_id, struct xdpmd_object *object, const struct xdpmd_port_load *load,
		const char *map, const char *key)
{
	struct visit visit = {{port_id, .guest = object},
			      .program = find_program(object, load->program)};

	if (visit.program == NULL || port_load_check_flags(load->flags) < 0)
		return xdp_failure();

	int result = port_swap_begin(&visit.swap, true);

	if (result == 0)
		result = find_slot(&visit, map, key);
	if (result == 0)
		result = load_into_slot(&visit, load->flags);
	if (result == 0)
		xdp_handover_report(&visit.handover, object, load->report, load->context);
	xdp_handover_free(&visit.handover, result == 0);
	xdp_code_unuse(visit.former);
	port_swap_end(&visit.swap);
	return result;
}
