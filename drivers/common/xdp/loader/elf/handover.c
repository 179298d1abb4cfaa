/* SPDX-License-Identifier: BSD-3-Clause */

/* Carries entries into resized maps, and pins new maps in the place of old ones. */

#include "xdp/loader/elf/handover.h"

#include <stdio.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/contents.h"

/* Whoever still holds the old map goes on changing the new one through it. */
static int
carry(struct xdp_object_map *entry)
{
	struct xdpmd_map *former = entry->former;

	xdp_transaction_hold();
	xdp_watch(&former->watch);
	if (xdp_map_carry(entry->map, former, &entry->lost) < 0)
		return xdp_failure();
	xdp_map_put(former->successor);
	former->successor = xdp_map_get(entry->map);
	former->superseded = false;
	return 0;
}

static int
carry_all(struct xdpmd_object *object, bool keyed)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		struct xdp_object_map *entry = object->maps[i];

		if (entry->carries && entry->created && xdp_map_is_keyed(entry->map) == keyed &&
		    carry(entry) < 0)
			return xdp_failure();
	}
	return 0;
}

int
xdp_handover_begin(const struct xdp_handover *handover, struct xdpmd_object *object)
{
	if (xdp_handover_fill_slots(handover, object, false) < 0)
		return xdp_failure();
	xdp_transaction_begin();

	int result = carry_all(object, false);

	xdp_transaction_end();
	return result;
}

/* Of two state folders that have a pin, the one with the later map wins. */
static void
stamp_new_pins(const struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];

		if (!entry->repins)
			continue;
		xdp_transaction_hold();
		entry->map->watch.stamp = entry->former->watch.stamp;
		if (entry->map->watch.stamp != 0)
			xdp_watch_stamp(&entry->map->watch);
	}
}

int
xdp_handover_complete(struct xdp_handover *handover, struct xdpmd_object *object)
{
	/* Running programs see the inherited slots, so these get only inner maps that are filled.
	 */
	if (carry_all(object, true) < 0 || xdp_handover_account(handover, object) < 0 ||
	    xdp_handover_renew_programs(handover, object) < 0 ||
	    xdp_handover_fill_slots(handover, object, true) < 0)
		return xdp_failure();
	stamp_new_pins(object);
	return handover->commit != NULL ? handover->commit(handover->context) : 0;
}

static void
settle_map(struct xdp_object_map *entry, bool succeeded)
{
	if (!entry->created || entry->former == NULL)
		return;
	xdp_transaction_hold();
	if (succeeded && entry->repins)
		xdp_pin_replace(entry->pin, entry->map);
	entry->repins &= !succeeded;
	if (entry->former->successor != entry->map)
		return;
	entry->former->superseded = succeeded;
	if (!succeeded) {
		entry->former->successor = NULL;
		xdp_map_put(entry->map);
	}
}

void
xdp_handover_settle(struct xdpmd_object *object, bool succeeded)
{
	char failure[XDP_ERROR_SIZE];
	int code = succeeded ? 0 : -xdp_failure();

	snprintf(failure, sizeof(failure), "%s", xdpmd_last_error());
	xdp_transaction_begin();
	if (!succeeded)
		xdp_transaction_settle(-code);
	xdp_handover_settle_slots(object, succeeded);
	for (uint32_t i = 0; i < object->map_count; i++)
		settle_map(object->maps[i], succeeded);
	/* Another port's folder may keep one of the pins. */
	if (succeeded && xdp_transaction_settle(0) < 0)
		xdp_warn(object->name, "%s", xdpmd_last_error());
	xdp_transaction_end();
	if (!succeeded)
		xdp_fail(code, "%s", failure);
}

static bool
is_resized(const struct xdp_map_fate *fate)
{
	return fate->entry != NULL && fate->entry->carries;
}

bool
xdp_handover_resizes(const struct xdp_handover *handover)
{
	for (unsigned int i = 0; i < handover->fate_count; i++)
		if (is_resized(&handover->fates[i]))
			return true;
	return false;
}

/* A rule that was deleted from the new map before the catching up would come back. */
void
xdp_handover_hold(const struct xdp_handover *handover)
{
	for (unsigned int i = 0; i < handover->fate_count; i++) {
		if (!is_resized(&handover->fates[i]))
			continue;
		xdp_transaction_hold();
		xdp_watch(&handover->fates[i].entry->map->watch);
	}
}

static int
follow_successor(void *resized, const struct xdp_change *slot)
{
	const struct xdp_object_map *entry = resized;

	if (slot->inner == entry->former &&
	    xdpmd_map_update_inner(slot->map, slot->key, entry->map) < 0)
		xdp_warn(slot->map->name, "still holds %s as it was before its resizing: %s",
			 entry->name, xdpmd_last_error());
	return 0;
}

static int
catch_up(struct xdp_map_fate *fate, const struct xdpmd_object *object)
{
	struct xdp_object_map *entry = fate->entry;
	uint64_t lost = 0;

	for (uint32_t i = 0; i < object->map_count; i++)
		if (object->maps[i]->created && xdp_holds_maps(object->maps[i]->map) &&
		    xdp_map_each_entry(object->maps[i]->map, follow_successor, entry) < 0)
			return xdp_failure();
	if (xdp_map_is_keyed(entry->map) && !xdp_map_has_slots(entry->map) &&
	    xdp_map_carry(entry->map, entry->former, &lost) < 0)
		return xdp_failure();
	fate->report.lost = RTE_MAX(fate->report.lost, lost);
	return 0;
}

void
xdp_handover_catch_up(struct xdp_handover *handover, struct xdpmd_object *object)
{
	for (unsigned int i = 0; i < handover->fate_count; i++) {
		struct xdp_map_fate *fate = &handover->fates[i];

		if (is_resized(fate) && catch_up(fate, object) < 0)
			xdp_warn(handover->port,
				 "map %s may lack what the old program added during the load: %s",
				 fate->name, xdpmd_last_error());
	}
}

void
xdp_handover_free(struct xdp_handover *handover, bool succeeded)
{
	for (unsigned int i = 0; i < handover->fate_count && succeeded; i++) {
		struct xdp_object_map *entry = handover->fates[i].entry;

		if (entry == NULL)
			continue;
		xdp_map_put(entry->former);
		entry->former = NULL;
		entry->carries = false;
	}
	free(handover->fates);
}
