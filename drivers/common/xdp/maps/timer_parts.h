/* SPDX-License-Identifier: BSD-3-Clause */

/* What the parts of the timers offer each other, and the maps whose values have one. */

#ifndef XDP_MAPS_TIMER_PARTS_H
#define XDP_MAPS_TIMER_PARTS_H

#include "xdp/maps/timer.h"

#define TIMER_NEVER ((uint64_t)INT64_MAX)

/* timer_tree.c: timers in the order of their `position`, which must not change meanwhile. */

void timer_tree_add(struct xdp_timer **root, struct xdp_timer *timer);
void timer_tree_remove(struct xdp_timer **root, const struct xdp_timer *timer);

/* NULL for an empty tree. */
struct xdp_timer *timer_tree_first(struct xdp_timer *root);

/* timer.c */

/* Cancels a timer, and leaves it as it was before bpf_timer_init(). */
void timer_reset(struct xdp_timer *timer);

/* The same for all of a map whose `timers_ended` is set. Waits for a callback of that map to end.
 */
void timer_reset_all(struct xdpmd_map *map);

/* No timer is due before this time. */
uint64_t timer_next_due(void);

/* Takes a step towards the first timer that is due at `now`, and may run its callback. */
void timer_serve(uint64_t now);

/* timer_maps.c: a map is listed for as long as it has storage, and served while it has users. */

int map_timers_create(struct xdpmd_map *map);
void map_timers_abandon(struct xdpmd_map *map);
void map_timers_destroy(struct xdpmd_map *map);

/* timer_thread.c: the thread runs while anybody holds it. */

int timer_thread_hold(void);
void timer_thread_release(void);

/* The value with this index leaves the map, is overwritten, or is about to serve another key. */
static inline void
map_reset_timer(const struct xdpmd_map *map, uint32_t index)
{
	if (unlikely(map->timers != NULL))
		timer_reset(&map->timers[index]);
}

#endif
