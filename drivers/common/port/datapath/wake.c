/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/wake.h"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#define RECLAIM_DELAY_NS 1000000

bool
port_wake(const struct port_state *state, uint16_t queue)
{
	struct port_sleeper *sleeper = &state->wakers->queues[queue];

	rte_atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&sleeper->asleep, __ATOMIC_RELAXED) ||
	    !__atomic_exchange_n(&sleeper->asleep, false, __ATOMIC_RELAXED))
		return false;
	eventfd_write(sleeper->event, 1);
	return true;
}

static bool
has_sleeper(const struct port_wakers *wakers)
{
	for (uint16_t i = 0; i < wakers->count; i++)
		if (__atomic_load_n(&wakers->queues[i].asleep, __ATOMIC_RELAXED))
			return true;
	return false;
}

void
port_reclaim_soon(const struct port_state *state)
{
	struct port_wakers *wakers = state->wakers;
	const struct itimerspec delay = {
		.it_value.tv_nsec = RECLAIM_DELAY_NS
				    << __atomic_load_n(&wakers->patience, __ATOMIC_RELAXED)};

	rte_atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&wakers->timer_set, __ATOMIC_RELAXED) && has_sleeper(wakers) &&
	    !__atomic_exchange_n(&wakers->timer_set, true, __ATOMIC_RELAXED))
		timerfd_settime(wakers->timer, 0, &delay, NULL);
}
