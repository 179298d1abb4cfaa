/* SPDX-License-Identifier: BSD-3-Clause */

/* What the compiler needs for the callbacks of timers. */

#ifndef XDP_HELPERS_TIMER_H
#define XDP_HELPERS_TIMER_H

#include "xdp/maps/timer.h"

extern const struct xdp_helper xdp_helper_timer_init;
extern const struct xdp_helper xdp_helper_timer_set_callback;
extern const struct xdp_helper xdp_helper_timer_start;
extern const struct xdp_helper xdp_helper_timer_cancel;

/* Only the prologue of a callback calls these two: () gives the map, and (map, key) the value. */
extern const struct xdp_helper xdp_helper_firing_map;
extern const struct xdp_helper xdp_helper_firing_element;

/* The `run` of a struct compiled_callback. */
void xdp_run_callback(const struct xdp_callback *callback, struct xdp_run *run);

#endif
