/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The relay: one thread that answers interrupts, and wakes the queues that they are meant for.
 *
 * Queues share lines, and frames also come from other lcores, so an application cannot wait on a
 * device's own descriptor. EAL's interrupt thread would not do, as the tick keeps it for too long.
 */

#ifndef PORT_RELAY_H
#define PORT_RELAY_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_epoll.h>

struct port_source {
	/* Runs on the relay, which takes no port_lock(). None runs once its source is forgotten. */
	void (*handle)(struct port_source *source);
	struct rte_epoll_event event;
};

/* All under port_lock(). The thread runs while it is held, as by a port that has interrupts. */
int port_relay_hold(void);
void port_relay_release(void);

/* `handle` is called each time that `file` becomes readable, and is to read it. */
int port_relay_watch(struct port_source *source, int file);
void port_relay_forget(struct port_source *source);

/* Begins or ends the same for an Rx queue of another DPDK port. It returns what ethdev does. */
int port_relay_watch_queue(struct port_source *source, uint16_t port_id, uint16_t queue, bool on);

#endif
