/* SPDX-License-Identifier: BSD-3-Clause */

/* The pins that ports and the process keep. */

#include "port/pins.h"

#include <rte_string_fns.h>

#include "port/folder.h"
#include "port/swap.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/maps/change.h"

/* Guests that use the program array which holds them end with it. */
static bool
is_in_use(struct xdp_pin *pin)
{
	return xdp_pin_is_used(pin) && !xdp_guests_alone_use(pin);
}

/* Under port_swaps_hold(). */
static struct xdp_pin_set process_pins;

int
xdpmd_pin_next(struct xdpmd_pin_info *info)
{
	if (info == NULL || info->size < sizeof(*info))
		return xdp_fail(EINVAL, "struct xdpmd_pin_info or its size is missing");
	info->name[sizeof(info->name) - 1] = '\0';

	struct xdp_pin *pin = xdp_pin_hold_next(info->name);

	if (pin == NULL)
		return xdp_fail(ENOENT, "there is no further pin");

	struct xdpmd_map *map = xdp_pin_map(pin);

	rte_strlcpy(info->name, pin->name, sizeof(info->name));
	info->map_id = map->resource.id;
	info->type = map->attr.type;
	info->key_size = map->attr.key_size;
	info->value_size = map->attr.value_size;
	info->max_entries = map->attr.max_entries;
	info->in_use = is_in_use(pin);
	xdp_map_put(map);
	xdp_pin_release(pin);
	return 0;
}

static bool
keeps(const struct port *port, const struct xdp_pin *pin)
{
	return port != NULL && xdp_pin_set_has(&port->state->pins, pin);
}

/* Gives each port that keeps the pin a set without it, and saves those in one transaction. */
static int
prepare_sets(const struct xdp_pin *pin, struct xdp_pin_set sets[RTE_MAX_ETHPORTS])
{
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		const struct port *port = port_find(id);

		if (!keeps(port, pin))
			continue;
		if (xdp_pin_set_merge(&sets[id], &port->state->pins, pin) < 0 ||
		    (port->state->folder != NULL &&
		     port_folder_save(port->interface.name, port->state->attachment, &sets[id]) <
			     0))
			return xdp_failure();
	}
	return 0;
}

static int
delete_pin(struct xdp_pin *pin)
{
	struct xdp_pin_set sets[RTE_MAX_ETHPORTS] = {0};

	xdp_transaction_begin();

	int result = xdp_transaction_settle(prepare_sets(pin, sets));

	xdp_transaction_end();
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		struct xdp_pin_set unused = sets[id];

		if (result == 0 && keeps(port_find(id), pin)) {
			unused = port_find(id)->state->pins;
			port_find(id)->state->pins = sets[id];
		}
		xdp_pin_set_clear(&unused);
	}
	return result;
}

/* A client may unpin a map that it goes on using, but an object would pin it again. */
static int
unpin(const char *name, bool for_client)
{
	port_swaps_hold();
	port_lock_for_change();

	struct xdp_pin *pin = xdp_pin_hold(name, NULL);
	unsigned int holders = 1 + xdp_pin_set_has(&process_pins, pin);
	int result = pin != NULL ? 0 : xdp_failure();

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		holders += keeps(port_find(id), pin);
	if (pin != NULL && (for_client ? xdp_pin_holders(pin) > holders : is_in_use(pin)))
		result = xdp_fail(EBUSY, "pinned map %s is in use: unload its program first", name);
	if (result == 0)
		result = delete_pin(pin);
	port_unlock();
	if (result == 0)
		xdp_pin_set_remove(&process_pins, pin);
	port_swaps_release();
	xdp_pin_release(pin);
	return result < 0 ? xdp_failure() : 0;
}

int
xdpmd_pin_delete(const char *name)
{
	return name != NULL ? unpin(name, false) : xdp_fail(EINVAL, "no name is given");
}

int
port_unpin_for_process(const char *name)
{
	return unpin(name, true);
}

int
port_pin_for_process(const char *name, struct xdpmd_map *map)
{
	port_swaps_hold();

	struct xdp_pin *pin = xdp_pin_hold(name, map);
	int result;

	if (pin == NULL)
		result = xdp_failure();
	else if (xdp_pin_holders(pin) > 1)
		result = xdp_fail(EEXIST, "a map is pinned as %s already", name);
	else
		result = xdp_pin_set_add(&process_pins, pin);
	port_swaps_release();
	xdp_pin_release(pin);
	return result;
}
