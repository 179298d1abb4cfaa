/* SPDX-License-Identifier: BSD-3-Clause */

/* RSS in software: the frames that pass are hashed, and go to the queues that CPUMAPs feed too. */

#ifndef PORT_DATAPATH_SPREAD_H
#define PORT_DATAPATH_SPREAD_H

#include "port/base/state.h"

#define PORT_RSS_KEY_SIZE 40
#define PORT_RSS_TABLE_SIZE 128
#define PORT_RSS_TYPES (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_SCTP)

/* Two IPv6 addresses and two ports. */
#define PORT_RSS_INPUT_MAX 36

/* Never changed while it is published. */
struct port_rss {
	uint64_t types;
	uint16_t table[PORT_RSS_TABLE_SIZE];
	uint32_t key[PORT_RSS_KEY_SIZE / sizeof(uint32_t)];
	/* The Toeplitz hash is linear. These are the hashes of each half byte of the input alone.
	 */
	uint32_t terms[2 * PORT_RSS_INPUT_MAX][16];
};

/* Sets `key`, and `terms` with it. */
void port_rss_set_key(struct port_rss *rss, const uint8_t key[PORT_RSS_KEY_SIZE]);

/* After each round of a ring: leaves the frames that stay in `frames`, and returns how many. */
uint16_t port_spread(struct port_rx_queue *queue, struct rte_mbuf **frames, uint16_t count);

/* Brings `spread.kept` up to date: what the ring has counted, and no other queue. */
void port_spread_count_kept(struct port_rx_queue *queue);

#endif
