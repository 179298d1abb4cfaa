/* SPDX-License-Identifier: BSD-3-Clause */

/* A backend's Rx and Tx rings, as the burst functions see them. */

#ifndef PORT_BASE_RING_H
#define PORT_BASE_RING_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_mbuf_core.h>
#include <rte_spinlock.h>

/* The most frames in one call of a ring's `receive`, unless the ring has no `refill`. */
#define PORT_BURST 64

struct port;

/* A counter has one writer at a time, and readers in any thread or process. */
static inline void
port_count(uint64_t *counter, uint64_t amount)
{
	__atomic_store_n(counter, __atomic_load_n(counter, __ATOMIC_RELAXED) + amount,
			 __ATOMIC_RELAXED);
}

/* The backend keeps these, as it has each length at hand. Bytes exclude the FCS. */
struct port_traffic {
	uint64_t packets;
	uint64_t bytes;
	uint64_t errors; /* frames that it discarded, and which are not among `packets` */
};

static inline void
port_count_traffic(struct port_traffic *traffic, uint64_t packets, uint64_t bytes)
{
	port_count(&traffic->packets, packets);
	port_count(&traffic->bytes, bytes);
}

/* One thread at a time is in the functions of an Rx ring, inside xdp_cpu_enter(). */
struct port_rx_ring {
	/* The backend sets these in rx_setup, and may change them until the ring starts. */
	void *backend;
	/*
	 * Lends up to `count` good frames of one segment, without FCS and with every Rx field of
	 * the mbuf set. Bad frames are the backend's to count and re-arm. It prefetches the data of
	 * those it lends.
	 */
	uint16_t (*receive)(struct port_rx_ring *ring, struct rte_mbuf **frames, uint16_t count);
	/*
	 * Follows each `receive` that lent frames, with a buffer for each. Where bit i of `fresh`
	 * is set, buffers[i] is raw from `pool`. Elsewhere it is frames[i] again, with stale
	 * fields; the CPU has touched nothing beyond its data_off + data_len.
	 *
	 * NULL if the frames are foreign: `receive` then gives away what another port received,
	 * maybe chained or shared, and leaves counting, prefetching and the mbuf's `port` to the
	 * caller.
	 */
	void (*refill)(struct port_rx_ring *ring, struct rte_mbuf *const *buffers, uint16_t count,
		       uint64_t fresh);
	/*
	 * Set in rx_setup by a ring that may scatter frames, and used whenever `refill` is NULL.
	 * `receive` then lends chains, and leaves counting to the caller. It gets a buffer for
	 * each segment, in one or more calls like those of `refill`, and makes up any shortfall.
	 */
	void (*refill_chains)(struct port_rx_ring *ring, struct rte_mbuf *const *buffers,
			      uint16_t count, uint64_t fresh);
	uint32_t max_length;   /* of the frames that it lends, while it runs */
	uint16_t buffer_count; /* how many buffers rx_switch_pool needs */
	uint16_t buffer_size;  /* how much of each buffer the device is given, or 0 if not known */
	/* `receive` sets it if it has lent fewer frames than it took slots, as more may be waiting.
	 */
	bool skipped;

	/* Set for the backend. */
	bool started; /* whether `start` is to start it, and then whether it runs */
	uint16_t index;
	struct port *port;
	struct rte_mempool *pool; /* to fill it from; may change whenever it is stopped */

	struct port_traffic traffic;
};

/* The functions of a Tx ring are called under `lock`, from any thread, and only while it runs. */
struct port_tx_ring {
	/* The backend sets these in tx_setup. */
	void *backend;
	/*
	 * Takes the first frames, as many as fit after reclaiming, with one doorbell. They are of
	 * any pool, and may be chained, shared or as short as 14 bytes. One that can never be sent
	 * is taken too, freed and counted in `traffic.errors`.
	 */
	uint16_t (*send)(struct port_tx_ring *ring, struct rte_mbuf **frames, uint16_t count);
	/* Frees the frames that have left, and returns how many have not. May be NULL. */
	unsigned int (*reclaim)(struct port_tx_ring *ring);
	bool refuses_chains; /* programs are not to send it chained frames */

	/* Set for the backend. */
	bool started;
	uint16_t index;
	struct port *port;
	rte_spinlock_t lock;

	/* It holds frames that the application did not send, and so will not reclaim. */
	bool needs_reclaim;

	struct port_traffic traffic;
};

/* For rx_switch_pool: copies a frame that waited in the ring. The next poll counts and runs it. */
void port_rx_keep(struct port_rx_ring *ring, const struct rte_mbuf *frame);

#endif
