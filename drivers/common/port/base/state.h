/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the shared code keeps of a port.
 *
 * Control code holds port_lock(). It keeps bursts out by gates: it shuts an Rx gate and waits for a
 * grace period, and shuts a Tx gate under the ring's lock. Queues stay allocated until the port
 * closes, so that their counters last and a late burst finds a shut gate.
 */

#ifndef PORT_BASE_STATE_H
#define PORT_BASE_STATE_H

#include "port/base/backend.h"
#include "port/base/counters.h"
#include "xdp/registry/pins.h"
#include "xdp/vm/prefetch.h"

/* Even a backend with one ring offers this many queues, for CPUMAP keys. */
#define PORT_QUEUES_OFFERED 128

#define PORT_CAPTURES_MAX 4

/* For what control code publishes and bursts read. Each acquire pairs with the release. */
#define port_publish(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)
#define port_observe(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

struct port_attachment;
struct port_capture;
struct port_interrupts;
struct port_rss;
struct port_wakers;
struct rte_ring;
struct xdp_code;
struct xdp_state;

/* What the application asked for. A ring is set up from it again after a reconfiguration. */
struct port_queue_setup {
	bool done;
	bool ring_done;
	bool started;
	uint16_t descriptors;
	unsigned int socket;
};

struct port_tx_queue {
	struct port_tx_ring ring;
	struct port_tx_queue *ring_owner; /* the queue whose ring this one uses */
	bool open;	/* a gate under the ring owner's lock, for the application */
	bool ring_open; /* a gate, for all who use `ring` */
	bool may_sleep; /* the lcore that would reclaim `ring` */
	struct port_queue_setup setup;
	struct rte_eth_txconf conf;
};

/* Frames that were waiting in a ring when it changed pools. */
struct port_backlog {
	struct rte_mbuf **frames;
	uint32_t next;
	uint32_t end;
	uint32_t size;
};

/* Frames that have passed, but found the burst full. The next poll returns them first. */
struct port_surplus {
	uint16_t count;
	struct rte_mbuf *frames[PORT_BURST];
};

/* How RSS has divided the traffic of ring 0, whose bursts write this. */
struct port_spread {
	struct port_traffic moved; /* to other queues */
	struct port_traffic kept;  /* the rest, which unlike the difference never goes back */
};

struct port_samples {
	uint64_t frames;
	uint64_t cycles;
};

/* Only the queue's bursts write it. */
struct port_timing {
	uint32_t code_id; /* of what they enter */
	uint32_t bursts;
	struct port_samples programs[XDPMD_CHAIN_MAX];
};

struct port_rx_queue {
	struct port_rx_ring ring;
	struct port_state *state;
	bool open;			  /* a gate, also for frames to `cpumap_queue` */
	bool ring_open;			  /* a gate */
	bool ring_has_turn;		  /* before the CPUMAP queue; only bursts use it */
	bool fed_busy_queue;		  /* of a CPU or socket, now half full; likewise */
	bool in_software;		  /* it has checksum marks, RSS or chains to make */
	struct port_tx_queue *ring_owner; /* for XDP_TX, or NULL */
	struct rte_ring *cpumap_queue;	  /* from CPUMAPs */
	struct rte_mempool *own_pool;	  /* the application's; the ring's may be a socket's */
	struct port_backlog backlog;
	struct xdp_prefetch prefetch;
	struct port_surplus surplus;

	uint64_t counters[PORT_COUNTERS];
	struct port_target_counters targets[RTE_MAX_ETHPORTS];

	/* What others have sent to `cpumap_queue`, with atomic additions. */
	struct port_target_counters cpumap_counters __rte_cache_aligned;
	struct port_traffic from_rss; /* written by the bursts of queue 0 */

	struct port_timing timing __rte_cache_aligned;
	struct port_spread spread;

	bool switching; /* its ring is changing pools */
	bool starved;	/* its ring is stopped until the pool can fill it */
	struct port_queue_setup setup;
	struct rte_eth_rxconf conf;
};

struct port_state {
	/* Bursts read these. */
	struct xdp_code *code; /* where the attachment is entered */
	bool up; /* a gate for redirects, behind which the Tx queues stay as they are */
	bool has_copy_socket;
	bool needs_program; /* without `code`, it drops every frame */
	bool watched;	    /* it has a capture, or is timed */
	uint16_t port_id;
	uint64_t software_checksums; /* the Rx offloads that it computes */
	struct port_rss *rss;	     /* NULL unless it spreads frames in software */
	struct port_wakers *wakers;  /* NULL unless it is configured for Rx interrupts */
	struct port_rx_queue *rx[RTE_MAX_QUEUES_PER_PORT];
	struct port_tx_queue *tx[RTE_MAX_QUEUES_PER_PORT];
	struct port_capture *captures[PORT_CAPTURES_MAX]; /* each belongs to its reader */
	uint64_t timed_until;				  /* on CLOCK_MONOTONIC, or 0 */

	bool running;
	bool unhalted;			 /* it was stopped, but its backend has failed to */
	uint64_t software_as_configured; /* the port's software_offloads at that time */
	uint16_t rx_rings_max;
	uint16_t tx_rings_max;
	uint32_t pending_events;
	struct port *below; /* the port of ours that it owns or is bound to */
	struct port_socket *sockets;
	struct port_interrupts *interrupts; /* along with `wakers` */

	struct port_attachment *attachment; /* NULL without a program */
	struct xdp_pin_set pins;	    /* of the programs that it has run */
	struct xdp_state *folder;	    /* NULL without xdp_state= */
	uint64_t slot_faults_seen;    /* the counters that the faults of programs in slots raise */
	uint64_t bad_verdicts_before; /* the attachment came */

	struct eth_dev_ops eth_ops;
	struct rte_eth_dev_info info; /* the latest, for secondary processes */
	struct port_statistics statistics;
};

/* How many frames an Rx queue holds, as the application sees it. */
static inline uint32_t
port_queue_size(const struct port_rx_queue *queue)
{
	return RTE_MAX(queue->setup.descriptors, queue->ring.buffer_count);
}

/* The open ports of this process. Results last until port_unlock() or xdp_cpu_leave(). */
struct port *port_find(uint16_t port_id);
struct port *port_find_name(const char *name);

/* The same under port_lock() for the public API, with a message if there is none. */
struct port *port_require(uint16_t port_id);

/* Under port_lock(): lists a port, or with NULL takes it off the list. */
void port_list_set(uint16_t port_id, struct port *port);

bool port_list_is_empty(void);

/* Lets a layer above hear of such changes, once the lock is free. Call it before EAL starts. */
void port_list_watch(void (*callback)(void));
void port_note_list_change(void);

/* port_lock(), unless another thread holds it or is in the middle of a change. */
bool port_trylock(void);

/* Whether sending to `port` may take a lock of `other`, as it does if frames go through that. */
bool port_rests_on(const struct port *port, const struct port *other);

/* Ends an ethdev operation: unlocks, and logs a failure. */
int port_finish(const struct port *port, int result);

#endif
