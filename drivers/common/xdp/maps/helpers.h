/* SPDX-License-Identifier: BSD-3-Clause */

/* The helpers through which programs reach maps. */

#ifndef XDP_MAPS_HELPERS_H
#define XDP_MAPS_HELPERS_H

#include "xdp/base/helper.h"
#include "xdp/base/run.h"

extern const struct xdp_helper xdp_helper_map_lookup_elem;
extern const struct xdp_helper xdp_helper_map_lookup_percpu_elem;
extern const struct xdp_helper xdp_helper_map_update_elem;
extern const struct xdp_helper xdp_helper_map_delete_elem;
extern const struct xdp_helper xdp_helper_map_push_elem;
extern const struct xdp_helper xdp_helper_map_pop_elem;
extern const struct xdp_helper xdp_helper_map_peek_elem;
extern const struct xdp_helper xdp_helper_redirect_map;
extern const struct xdp_helper xdp_helper_ringbuf_reserve;
extern const struct xdp_helper xdp_helper_ringbuf_submit;
extern const struct xdp_helper xdp_helper_ringbuf_discard;
extern const struct xdp_helper xdp_helper_ringbuf_output;
extern const struct xdp_helper xdp_helper_ringbuf_query;
extern const struct xdp_helper xdp_helper_spin_lock;
extern const struct xdp_helper xdp_helper_spin_unlock;

/*
 * One step of bpf_for_each_map_elem: (map, key, cursor). Stores the next key and returns the cursor
 * behind it, or 0 at the end. The cursor starts at 0.
 */
extern const struct xdp_helper xdp_helper_map_walk;

/*
 * Starts a record of `size` contiguous bytes in a perf event array. `slot` is the lower half of
 * the flags of bpf_perf_event_output(). Gives -E2BIG, -ENOENT, -EOPNOTSUPP or -ENOSPC as the
 * kernel does; after 0 the caller fills `*record` and passes it to xdp_perf_submit().
 */
int xdp_perf_reserve(struct xdpmd_map *map, const struct xdp_run *run, uint32_t slot, uint64_t size,
		     void **record);
void xdp_perf_submit(struct xdpmd_map *map, const struct xdp_run *run, void *record);

/* Unlocks, and discards the records that are still reserved. */
void xdp_run_release(struct xdp_run *run);

#endif
