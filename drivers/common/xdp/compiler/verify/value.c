/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/verify/value.h"

#include "xdp/maps/map.h"

struct value
value_pointer(enum kind kind)
{
	static const uint8_t regions[KIND_UNKNOWN] = {
		[KIND_CONTEXT] = REGION_CONTEXT, [KIND_STACK] = REGION_STACK,
		[KIND_PACKET] = REGION_PACKET,	 [KIND_VALUE] = REGION_VALUE,
		[KIND_RECORD] = REGION_RECORD,	 [KIND_MAP] = REGION_MAP,
	};

	return (struct value){.kind = kind, .regions = regions[kind]};
}

struct value
value_in_map(const struct xdpmd_map *map)
{
	struct value value = value_pointer(KIND_VALUE);

	value.size = xdp_map_visible_size(map);
	value.denied = ~xdp_map_rights(map);
	return value;
}

int32_t
value_room(const struct value *value, int32_t min_length)
{
	int32_t known = value->kind == KIND_PACKET || (value->flags & VALUE_HAS_ROOM)
				? value->room
				: ROOM_UNKNOWN;

	if ((value->flags & VALUE_FROM_META) ||
	    !number_within(value->number, -OFFSET_MAX, PACKET_SIZE_MAX))
		return known;

	/* A narrower range never has less room, or a loop's state could swing for ever. */
	int32_t farthest = RTE_MAX(value->number.max, -PACKET_SIZE_MAX);

	return RTE_MAX(known, min_length - farthest);
}

static bool
links_equal(struct link a, struct link b)
{
	return a.id == b.id && a.delta == b.delta;
}

bool
value_equal(const struct value *a, const struct value *b)
{
	return a->kind == b->kind && number_equal(a->number, b->number) && a->flags == b->flags &&
	       links_equal(a->link, b->link) && links_equal(a->offset_link, b->offset_link) &&
	       a->room == b->room && a->map == b->map && a->size == b->size && a->site == b->site &&
	       a->depth == b->depth && a->regions == b->regions && a->denied == b->denied;
}

/* Whether helpers treat them alike, so that either can describe both. */
static bool
maps_are_alike(const struct xdpmd_map *a, const struct xdpmd_map *b)
{
	return a == b ||
	       (a->attr.type == b->attr.type && a->attr.key_size == b->attr.key_size &&
		a->attr.value_size == b->attr.value_size && a->frozen == b->frozen &&
		!((a->attr.flags ^ b->attr.flags) & (BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG)) &&
		a->attr.timer_end == b->attr.timer_end && a->inner == NULL);
}

static bool
have_common_kind(const struct value *a, const struct value *b)
{
	if (a->kind != b->kind || a->depth != b->depth)
		return false;
	if (a->kind == KIND_MAP)
		return maps_are_alike(a->map, b->map);
	return a->size == b->size && a->denied == b->denied;
}

static struct value
join_alike(const struct value *a, const struct value *b)
{
	struct value joined = *a;

	joined.number = number_join(a->number, b->number);
	joined.room = RTE_MIN(a->room, b->room);
	joined.regions |= b->regions;
	joined.flags = ((a->flags | b->flags) & ~VALUE_FLAGS_ON_ALL_PATHS) | (a->flags & b->flags);
	if (a->kind == KIND_NUMBER && !(joined.flags & VALUE_HAS_ROOM))
		joined.room = 0;
	if (a->site != b->site)
		joined.site = 0;
	if (a->map != b->map) {
		joined.flags &= ~VALUE_EXACT;
		if (a->kind != KIND_MAP)
			joined.map = NULL;
	}
	return joined;
}

/* Returns what they have in common, and clears both. */
static struct link
take_common_link(struct link *a, struct link *b)
{
	struct link common = links_equal(*a, *b) ? *a : (struct link){0};

	*a = *b = (struct link){0};
	return common;
}

struct value
value_join(struct value a, struct value b)
{
	struct link link = take_common_link(&a.link, &b.link);
	struct link offset_link = take_common_link(&a.offset_link, &b.offset_link);
	struct value joined;

	if (value_equal(&a, &b)) {
		joined = a;
	} else {
		if (have_common_kind(&a, &b)) {
			joined = join_alike(&a, &b);
		} else if (value_is_null(&a) || value_is_null(&b)) {
			joined = value_is_null(&a) ? b : a;
			joined.flags |= joined.kind == KIND_UNKNOWN ? 0 : VALUE_NULLABLE;
		} else {
			joined = value_unknown(a.regions | b.regions);
		}
		joined.flags |= VALUE_VAGUE;
	}
	joined.link = link;
	joined.offset_link = offset_link;
	return joined;
}

void
value_widen(struct value *grown, const struct value *old, const struct thresholds *thresholds)
{
	if (grown->kind != old->kind)
		return;
	if (grown->room < old->room &&
	    (grown->kind == KIND_PACKET || (grown->flags & VALUE_HAS_ROOM)))
		grown->room = grown->room >= 0 && old->room > 0 && thresholds->count > 0
				      ? 0
				      : ROOM_UNKNOWN;
	if (number_equal(grown->number, old->number))
		return;

	struct number wide = NUMBER_ANY;

	for (unsigned int i = 0; i < thresholds->count; i++) {
		int64_t bound = thresholds->at[i];

		if (bound <= grown->number.min)
			wide.min = RTE_MAX(wide.min, bound);
		if (bound >= grown->number.max)
			wide.max = RTE_MIN(wide.max, bound);
	}
	if (grown->number.min == old->number.min)
		wide.min = old->number.min;
	if (grown->number.max == old->number.max)
		wide.max = old->number.max;
	/* Only the low zeros are worth keeping: they hold a loop's stride. */
	wide.bits = grown->number.bits | -grown->number.bits;
	grown->number = NUMBER_ANY;
	number_intersect(&grown->number, wide);
}
