/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A spinning lock that counts its uses, so that a reader who takes no lock can tell whether a
 * writer came by. Unlike with a seqlock, a reader never waits for a writer to finish.
 */

#ifndef XDP_MAPS_MUTEX_H
#define XDP_MAPS_MUTEX_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_atomic.h>
#include <rte_branch_prediction.h>
#include <rte_pause.h>

/* Zero is unlocked. */
struct map_mutex {
	uint32_t version; /* odd while locked */
};

static inline bool
map_mutex_trylock(struct map_mutex *mutex)
{
	return (__atomic_fetch_or(&mutex->version, 1, __ATOMIC_ACQUIRE) & 1) == 0;
}

static inline void
map_mutex_lock(struct map_mutex *mutex)
{
	while (unlikely(!map_mutex_trylock(mutex)))
		while (__atomic_load_n(&mutex->version, __ATOMIC_RELAXED) & 1)
			rte_pause();
}

static inline void
map_mutex_unlock(struct map_mutex *mutex)
{
	uint32_t version = __atomic_load_n(&mutex->version, __ATOMIC_RELAXED);

	__atomic_store_n(&mutex->version, version + 1, __ATOMIC_RELEASE);
}

static inline uint32_t
map_mutex_version(const struct map_mutex *mutex)
{
	return __atomic_load_n(&mutex->version, __ATOMIC_ACQUIRE);
}

/*
 * Covers all that the caller has read since map_mutex_version(). Pairs with the release fence
 * that a writer issues between unlocking and reusing what it has unlinked.
 */
static inline bool
map_mutex_changed(const struct map_mutex *mutex, uint32_t version)
{
	rte_atomic_thread_fence(__ATOMIC_ACQUIRE);
	return unlikely(__atomic_load_n(&mutex->version, __ATOMIC_RELAXED) != version);
}

#endif
