/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The locks behind struct bpf_spin_lock. A program can overwrite the word in its value, so only
 * the word's address counts: it picks a lock in a table that no program can reach.
 *
 * Nobody holds two of these, and nobody waits for one while holding a lock of a map.
 */

#ifndef XDP_MAPS_LOCK_H
#define XDP_MAPS_LOCK_H

#include "xdp/maps/map.h"

void map_value_lock(const void *word);
void map_value_unlock(const void *word);

/* An update in place with BPF_F_LOCK. `run` is NULL on the control side. */
int map_store_locked(const struct xdpmd_map *map, char *slot, const void *value,
		     const struct xdp_run *run);

#endif
