/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/change.h"

#include <pthread.h>
#include <sched.h>

#include "xdp/base/clock.h"
#include "xdp/base/error.h"
#include "xdp/maps/storage.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static const struct xdp_journal *journal;

static __thread bool in_transaction;
static __thread bool has_turn;
static __thread bool settled;

void
xdp_journal_set(const struct xdp_journal *new_journal)
{
	journal = new_journal;
}

void
xdp_transaction_begin(void)
{
	in_transaction = true;
}

void
xdp_transaction_hold(void)
{
	if (!has_turn)
		pthread_mutex_lock(&turn);
	has_turn = true;
}

bool
xdp_transaction_try_hold(unsigned int seconds)
{
	const struct timespec deadline = {.tv_sec = time(NULL) + seconds};

	/* A thread that has the turn already was interrupted in the middle of a change. */
	if (has_turn || pthread_mutex_timedlock(&turn, &deadline) != 0)
		return false;
	has_turn = true;
	return true;
}

int
xdp_transaction_settle(int result)
{
	settled = true;
	return has_turn && journal != NULL ? journal->settle(result) : result;
}

void
xdp_transaction_end(void)
{
	if (has_turn)
		pthread_mutex_unlock(&turn);
	in_transaction = has_turn = settled = false;
}

/* Both sides write their own word and then read the other's, so at least one sees the other. */
void
xdp_watch(struct xdp_watch *watch)
{
	STORE(&watch->watched, true, SEQ_CST);
	while (LOAD(&watch->changers, SEQ_CST) > 0)
		sched_yield();
}

static bool
enter_unwatched(struct xdp_watch *watch)
{
	if (LOAD(&watch->watched, RELAXED))
		return false;
	__atomic_add_fetch(&watch->changers, 1, __ATOMIC_SEQ_CST);
	if (!LOAD(&watch->watched, SEQ_CST))
		return true;
	__atomic_sub_fetch(&watch->changers, 1, __ATOMIC_RELEASE);
	return false;
}

/* A board without a clock starts in 1970 again, so a stamp never goes by the time alone. */
uint64_t
xdp_watch_stamp(struct xdp_watch *watch)
{
	uint64_t now = xdp_clock_ns(CLOCK_REALTIME);

	watch->stamp = now > watch->stamp ? now : watch->stamp + 1;
	return watch->stamp;
}

int
xdp_map_each_waiting(const struct xdpmd_map *map, xdp_entry_fn *callback, void *context)
{
	if (!LOAD(&map->watch.watched, RELAXED))
		return 0;
	xdp_transaction_hold();

	int result = journal != NULL ? journal->each_waiting(map, callback, context) : 0;

	xdp_transaction_end();
	return result;
}

static int
record_and_apply(const struct xdp_change *change, xdp_change_fn *apply)
{
	if (journal == NULL || settled)
		return apply(change);

	int result = journal->record(change, !in_transaction);

	result = journal->conclude(change, result == 0 ? apply(change) : result);
	return in_transaction ? result : journal->settle(result);
}

/* Of a map and those that have taken its place, the last that is in use decides the result. */
static struct xdpmd_map *
chief_of(struct xdpmd_map *map)
{
	struct xdpmd_map *chief = map;

	for (; map->superseded; map = map->successor)
		if (LOAD(&map->successor->users, RELAXED) > 0)
			chief = map->successor;
	return chief;
}

/* The caller's key may be the buffer for the value that it takes, so this goes by a copy. */
static int
change_with_successors(const struct xdp_change *change, xdp_change_fn *apply)
{
	uint64_t key[XDP_MAP_KEY_MAX / sizeof(uint64_t)];
	struct xdpmd_map *chief = chief_of(change->map);
	struct xdp_change own = *change;

	own.map = chief;
	if (own.key != NULL)
		own.key = memcpy(key, own.key, chief->attr.key_size);

	int result = record_and_apply(&own, apply);

	own.flags = BPF_ANY;
	for (own.map = change->map; result == 0 && own.map != NULL; own.map = own.map->successor) {
		if (own.map == chief || LOAD(&own.map->users, RELAXED) == 0)
			continue;
		/* A queue's value comes out only by being taken, and a copy that counts has the
		 * same. */
		own.taken =
			chief->attr.key_size == 0 && !own.map->superseded ? change->taken : NULL;
		result = record_and_apply(&own, apply);
		if (result == -ENOENT || own.map->superseded)
			result = 0;
	}
	return result;
}

int
xdp_table_change(const struct xdp_change *change, struct xdp_watch *watch, xdp_change_fn *apply)
{
	int result;

	if (enter_unwatched(watch)) {
		result = apply(change);
		__atomic_sub_fetch(&watch->changers, 1, __ATOMIC_RELEASE);
		return result;
	}
	xdp_transaction_hold();
	result = change->map != NULL ? change_with_successors(change, apply)
				     : record_and_apply(change, apply);
	if (!in_transaction)
		xdp_transaction_end();
	return result;
}

int
xdp_map_change(const struct xdp_change *change)
{
	return xdp_table_change(change, &change->map->watch, xdp_map_apply);
}
