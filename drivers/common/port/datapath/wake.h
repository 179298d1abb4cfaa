/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What bursts do for an lcore that sleeps on an Rx interrupt.
 *
 * No wake-up is lost because each side writes before it reads, with a full barrier between: the
 * sleeper marks its queue and then looks for work, and others leave work and then look for the
 * mark.
 */

#ifndef PORT_DATAPATH_WAKE_H
#define PORT_DATAPATH_WAKE_H

#include "port/base/state.h"

struct port_sleeper {
	int event;   /* the eventfd on which the application waits */
	bool asleep; /* from rx_queue_intr_enable until it is woken; atomic */
} __rte_cache_aligned;

/* Of a port that is configured for Rx interrupts. */
struct port_wakers {
	int timer;	  /* a timerfd, at which the relay reclaims in the place of the sleepers */
	bool timer_set;	  /* atomic */
	uint8_t patience; /* how often the timer's delay has been doubled; atomic */
	uint16_t count;
	struct port_sleeper queues[];
};

/* Wakes the queue of a port with `wakers`, and returns whether it slept. */
bool port_wake(const struct port_state *state, uint16_t queue);

/* After frames were left for a queue. */
static inline void
port_wake_if_needed(const struct port_state *state, uint16_t queue)
{
	if (unlikely(state->wakers != NULL))
		port_wake(state, queue);
}

/* After `needs_reclaim` was set in a port with `wakers`: sets its timer if a queue sleeps. */
void port_reclaim_soon(const struct port_state *state);

#endif
