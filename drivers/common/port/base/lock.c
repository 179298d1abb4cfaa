/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The lock of the control path. A change gives it away while it waits for bursts, so that reading
 * a port never waits for a program. It keeps its turn meanwhile: the next change would have to wait
 * for the same bursts, and must not find this one half done.
 */

#include <pthread.h>

#include "port/base/state.h"
#include "xdp/base/cpu.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_is_free = PTHREAD_COND_INITIALIZER;
static bool turn_is_taken;
static void (*list_watcher)(void);

static __thread unsigned int depth;
static __thread bool has_turn;
static __thread bool changed_list;

void
port_lock(void)
{
	if (depth++ == 0)
		pthread_mutex_lock(&lock);
}

void
port_lock_for_change(void)
{
	port_lock();
	if (has_turn)
		return;
	xdp_hurry_begin();
	while (turn_is_taken)
		pthread_cond_wait(&turn_is_free, &lock);
	turn_is_taken = has_turn = true;
}

bool
port_trylock(void)
{
	if (pthread_mutex_trylock(&lock) != 0)
		return false;
	if (turn_is_taken) {
		pthread_mutex_unlock(&lock);
		return false;
	}
	depth++;
	return true;
}

void
port_unlock(void)
{
	if (--depth > 0)
		return;
	if (has_turn) {
		turn_is_taken = has_turn = false;
		pthread_cond_signal(&turn_is_free);
		xdp_hurry_end();
	}
	pthread_mutex_unlock(&lock);
	if (changed_list && list_watcher != NULL) {
		changed_list = false;
		list_watcher();
	}
}

void
port_note_list_change(void)
{
	changed_list = true;
}

void
port_list_watch(void (*callback)(void))
{
	list_watcher = callback;
}

static void
follow_wait(bool waiting)
{
	if (has_turn && waiting)
		pthread_mutex_unlock(&lock);
	else if (has_turn)
		pthread_mutex_lock(&lock);
}

RTE_INIT(watch_waits)
{
	xdp_grace_watch(follow_wait);
}
