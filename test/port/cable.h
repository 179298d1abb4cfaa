/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A DPDK port whose far end is the test: the wire of a model, or the inner port of net_xdp. As a
 * NIC does, it receives into its own mempool, filters addresses and offloads the IPv4 checksum.
 */

#ifndef TEST_PORT_CABLE_H
#define TEST_PORT_CABLE_H

#include <ethdev_driver.h>

#include "port/frames.h"

#define CABLE_COUNT 3
#define CABLE_QUEUES 2
#define CABLE_MULTICAST_MAX 4

struct cable_queue {
	struct cable *cable;
	uint16_t index;
	struct rte_mempool *pool;
	int event; /* an eventfd, while the port has Rx interrupts */
};

struct cable {
	struct fifo in[CABLE_QUEUES];
	struct fifo out;

	/* These three are atomic. */
	bool blocked;  /* it sends nothing */
	bool discards; /* what it sends is counted, and not kept in `out` */
	uint64_t sent;

	bool is_simple;	     /* it has one Rx queue, and no RSS */
	bool used_when_gone; /* by the thread that removed it */
	uint64_t doorbells;
	uint32_t segment_size;	  /* of received frames, if not 0 */
	struct rte_mbuf *handout; /* received next, as it is */

	char name[RTE_ETH_NAME_MAX_LEN];
	struct rte_eth_dev *dev; /* NULL once closed */
	struct cable_queue queues[CABLE_QUEUES];
	bool link_down;
	uint32_t packet_types; /* the mask that it was last given */
	bool lacks_interrupts;
	uint64_t no_mbuf;
	uint32_t multicast_count;
	struct rte_ether_addr multicast[CABLE_MULTICAST_MAX];
};

/* Cable `index`, blank, with its name but no port yet. */
struct cable *cable_get(unsigned int index);

void cable_plug(struct cable *cable);

/* Returns false if there is no room. As net_tap does, it signals each frame and has no mask. */
bool cable_push(struct cable *cable, const struct frame *frame);

/* Accepts a cable that is not plugged, or whose port is closed. */
void cable_unplug(struct cable *cable);

#endif
