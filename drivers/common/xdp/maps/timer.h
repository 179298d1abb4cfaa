/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The timers behind struct bpf_timer. A program can overwrite the bytes in its value, so only their
 * address counts: it picks a timer in a table beside the values, which no program can reach.
 */

#ifndef XDP_MAPS_TIMER_H
#define XDP_MAPS_TIMER_H

#include "xdp/maps/map.h"

/* Of a process. */
#define XDP_TIMER_MAPS_MAX 65536

/* Newer than some supported kernel headers. */
#define XDP_TIMER_ABSOLUTE 1
#define XDP_TIMER_PINNED 2

/* A function of a program, as timers call it. A timer that has one holds a reference to `program`.
 */
struct xdp_callback {
	struct xdp_code *program;
	void (*run)(const struct xdp_callback *callback, struct xdp_run *run);
};

/* The element whose callback is running. */
struct xdp_firing {
	struct xdpmd_map *map;
	void *value;
	uint32_t key[XDP_MAP_KEY_MAX / sizeof(uint32_t)];
};

struct xdp_timer {
	struct xdp_timer *children[2];
	uint64_t position; /* in its queue, at or before `expiry` */
	uint64_t expiry;   /* on CLOCK_MONOTONIC */
	const struct xdp_callback *callback;
	struct xdpmd_map *map; /* NULL until a program initialises it */
	bool counts_suspension;
	bool queued;
	bool running;
};

/* Whether the values of such a map have a timer that programs can use. */
bool xdp_map_has_timers(const struct xdp_map_attr *attr);

/* The rest is for the fast path, and gives the results of Linux's helpers. */

/* The timer at `address`, which is memory of the running program, or NULL. Sets `*map`. */
struct xdp_timer *xdp_timer_at(uint64_t address, struct xdpmd_map **map);

int xdp_timer_init(struct xdp_timer *timer, struct xdpmd_map *map, uint64_t flags);
int xdp_timer_set_callback(struct xdp_timer *timer, const struct xdp_callback *callback);
int xdp_timer_start(struct xdp_timer *timer, uint64_t nanoseconds, uint64_t flags);
int xdp_timer_cancel(struct xdp_timer *timer, const struct xdp_run *run);

#endif
