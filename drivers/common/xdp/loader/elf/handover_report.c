/* SPDX-License-Identifier: BSD-3-Clause */

/* Says what a load has done to each map, and counts the entries that it loses. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_log.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/contents.h"

#define FRESH "fresh maps were asked for"
#define UNLIKE "the new program's map of that name has other attributes"

static struct xdp_map_fate *
add_fate(struct xdp_handover *handover, const char *name, enum xdpmd_map_outcome outcome,
	 const struct xdpmd_map *map)
{
	struct xdp_map_fate *fate = &handover->fates[handover->fate_count++];

	snprintf(fate->name, sizeof(fate->name), "%s", name);
	fate->report = (struct xdpmd_map_report){fate->name, outcome, map->attr.max_entries};
	return fate;
}

static int
drop(struct xdp_handover *handover, const char *name, struct xdpmd_map *map, const char *reason)
{
	struct xdp_map_fate *fate = add_fate(handover, name, XDPMD_MAP_DROPPED, map);

	fate->reason = handover->fresh ? FRESH : reason;
	return xdp_map_count_entries(map, &fate->report.lost);
}

static int
account_new(struct xdp_handover *handover, struct xdp_object_map *entry)
{
	if (entry->former != NULL && !entry->carries &&
	    drop(handover, entry->name, entry->former, UNLIKE) < 0)
		return xdp_failure();

	bool resized =
		entry->carries && entry->former->attr.max_entries != entry->map->attr.max_entries;
	enum xdpmd_map_outcome outcome = resized			     ? XDPMD_MAP_RESIZED
					 : entry->borrowed || entry->carries ? XDPMD_MAP_KEPT
									     : XDPMD_MAP_NEW;
	struct xdp_map_fate *fate = add_fate(handover, entry->name, outcome, entry->map);

	fate->entry = entry;
	fate->report.lost = entry->lost;
	fate->reason = "they do not fit into its new size";
	return 0;
}

static bool
is_accounted_for(const struct xdpmd_object *object, const struct xdpmd_map *map)
{
	for (uint32_t i = 0; object != NULL && i < object->map_count; i++)
		if (object->maps[i]->map == map || object->maps[i]->former == map)
			return true;
	return false;
}

/* Says whether a pin that the port lets go of stays all the same, and notes that. */
static bool
stays_for_other(struct xdp_handover *handover, const struct xdp_pin *pin, struct xdpmd_map *map)
{
	for (unsigned int i = 0; i < handover->other_count; i++) {
		if (xdp_pin_set_has(&handover->others[i].pins, pin)) {
			add_fate(handover, pin->name, XDPMD_MAP_KEPT, map)->keeper =
				handover->others[i].name;
			return true;
		}
	}
	return false;
}

struct guest_count {
	const struct xdpmd_object *owner;
	uint64_t count;
};

static int
count_guest(void *context, const struct xdp_change *slot)
{
	struct guest_count *guests = context;

	guests->count += xdp_guest_kind_of(slot->code) != XDP_NO_GUEST &&
			 xdp_origin_of(slot->code)->file != guests->owner->file;
	return 0;
}

static int
account_old(struct xdp_handover *handover, const struct xdpmd_object *object,
	    const struct xdpmd_object *old, const struct xdp_object_map *former)
{
	const char *gone = old != handover->old ? "its program leaves the chain" : NULL;
	const struct xdp_object_map *namesake =
		gone == NULL ? xdp_object_counterpart(object, former) : NULL;
	bool is_pinned = former->pin != NULL && xdp_pin_names(former->pin, former->map);

	if (is_pinned && handover->fresh && stays_for_other(handover, former->pin, former->map))
		return 0;
	if ((is_pinned && !handover->fresh) ||
	    xdp_handover_other_user(handover, former->map) != NULL) {
		if (namesake == NULL)
			add_fate(handover, former->name, XDPMD_MAP_KEPT, former->map);
		return 0;
	}
	if (former->section == NULL && !former->gets_programs)
		return drop(handover, former->name, former->map,
			    gone != NULL	      ? gone
			    : namesake == NULL	      ? "the new program has no map of that name"
			    : namesake->gets_programs ? "the new object fills it itself"
						      : UNLIKE);

	/* The programs that an object puts in its arrays are code, and no loss. Guests are. */
	struct guest_count guests = {old};

	if (former->gets_programs && xdp_map_each_entry(former->map, count_guest, &guests) < 0)
		return xdp_failure();

	uint64_t lost =
		former->section != NULL ? xdp_globals_lost(object, old, former) : guests.count;

	if (lost > 0 || namesake == NULL) {
		struct xdp_map_fate *fate =
			add_fate(handover, former->name, XDPMD_MAP_DROPPED, former->map);

		fate->report.lost = lost;
		fate->holds_variables = former->section != NULL;
		fate->reason = handover->fresh ? FRESH
			       : gone != NULL  ? gone
					       : "the new program starts from its own";
	}
	return 0;
}

/* The objects that go, of which `old` is the first. It may be NULL. */
static const struct xdpmd_object *
outgoing(const struct xdp_handover *handover, unsigned int index)
{
	return index == 0 ? handover->old : handover->leaving[index - 1];
}

/* Whether the new object has the map, or one of the first `count` that go. */
static bool
is_met(const struct xdp_handover *handover, const struct xdpmd_object *object, unsigned int count,
       const struct xdpmd_map *map)
{
	for (unsigned int i = 0; i < count; i++)
		if (is_accounted_for(outgoing(handover, i), map))
			return true;
	return is_accounted_for(object, map);
}

static int
account_outgoing(struct xdp_handover *handover, const struct xdpmd_object *object,
		 unsigned int index)
{
	const struct xdpmd_object *old = outgoing(handover, index);

	for (uint32_t i = 0; old != NULL && i < old->map_count; i++)
		if (old->maps[i]->created && !is_met(handover, object, index, old->maps[i]->map) &&
		    account_old(handover, object, old, old->maps[i]) < 0)
			return xdp_failure();
	return 0;
}

/* With fresh maps a port lets go of the pins that its earlier programs left. */
static int
account_pin(struct xdp_handover *handover, const struct xdpmd_object *object, struct xdp_pin *pin)
{
	struct xdpmd_map *map = xdp_pin_map(pin);
	int result = 0;

	if (!is_met(handover, object, 1 + handover->leaving_count, map) &&
	    !stays_for_other(handover, pin, map))
		result = drop(handover, pin->name, map, FRESH);
	xdp_map_put(map);
	return result;
}

static void
describe_loss(char *text, size_t size, const struct xdp_map_fate *fate)
{
	uint64_t lost = fate->report.lost;
	const char *what = lost == 1 ? "entry" : "entries";

	if (fate->holds_variables)
		what = lost == 1 ? "variable's value" : "variables' values";
	snprintf(text, size, "%" PRIu64 " %s of map %s: %s", lost, what, fate->name, fate->reason);
}

static int
refuse_losses(const struct xdp_handover *handover)
{
	char text[XDP_ERROR_SIZE / 2];

	for (unsigned int i = 0; i < handover->fate_count; i++) {
		if (handover->fates[i].report.lost == 0)
			continue;
		describe_loss(text, sizeof(text), &handover->fates[i]);
		return xdp_fail(ENOTEMPTY, "the load would lose %s", text);
	}
	return 0;
}

int
xdp_handover_account(struct xdp_handover *handover, struct xdpmd_object *object)
{
	unsigned int pin_count = handover->pins != NULL ? handover->pins->count : 0;
	uint32_t old_count = 0;

	for (unsigned int i = 0; i <= handover->leaving_count; i++)
		old_count += outgoing(handover, i) != NULL ? outgoing(handover, i)->map_count : 0;
	handover->fates =
		calloc(2 * object->map_count + old_count + pin_count + 1, sizeof(*handover->fates));
	if (handover->fates == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < object->map_count; i++)
		if (object->maps[i]->created && account_new(handover, object->maps[i]) < 0)
			return xdp_failure();
	for (unsigned int i = 0; i <= handover->leaving_count; i++)
		if (account_outgoing(handover, object, i) < 0)
			return xdp_failure();
	for (unsigned int i = 0; i < pin_count; i++)
		if (account_pin(handover, object, handover->pins->pins[i]) < 0)
			return xdp_failure();
	return handover->lossless ? refuse_losses(handover) : 0;
}

const char *
xdp_map_outcome_name(enum xdpmd_map_outcome outcome)
{
	static const char *const names[] = {
		[XDPMD_MAP_KEPT] = "kept",
		[XDPMD_MAP_RESIZED] = "resized",
		[XDPMD_MAP_NEW] = "new",
		[XDPMD_MAP_DROPPED] = "dropped",
	};

	return names[outcome];
}

static void
warn_of(const struct xdp_handover *handover, const char *who, const struct xdp_map_fate *fate)
{
	const struct xdp_object_map *entry = fate->entry;
	const char *other =
		entry != NULL ? xdp_handover_other_user(handover, entry->map) : fate->keeper;
	char text[XDP_ERROR_SIZE / 2];

	if (fate->report.lost > 0) {
		describe_loss(text, sizeof(text), fate);
		xdp_warn(who, "lost %s", text);
	}
	if (handover->fresh && other != NULL)
		xdp_warn(who, "pinned map %s is kept and not emptied, since %s %s it", fate->name,
			 other, entry != NULL ? "uses" : "keeps");
	if (!handover->fresh && entry != NULL && entry->former != NULL && !entry->carries)
		xdp_warn(who,
			 "pinned map %s, which no program used, gives way to one of another shape",
			 fate->name);
}

void
xdp_handover_report(const struct xdp_handover *handover, const struct xdpmd_object *object,
		    xdpmd_map_report_fn *callback, void *context)
{
	const char *who = handover->port != NULL ? handover->port : object->name;

	for (unsigned int i = 0; i < handover->fate_count; i++) {
		const struct xdp_map_fate *fate = &handover->fates[i];

		if (handover->port != NULL)
			xdp_log(who, RTE_LOG_INFO, "map %s: %s", fate->name,
				xdp_map_outcome_name(fate->report.outcome));
		warn_of(handover, who, fate);
		if (callback != NULL)
			callback(context, &fate->report);
	}
}
