/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of the tsnep driver share. */

#ifndef TSNEP_H
#define TSNEP_H

#include "mac/mac.h"
#include "net/tsnep/tsnep_regs.h"

struct rte_eth_dev;
struct rte_flow_ops;
struct timespec;

/* One of the MAC's EtherType rules. Its address is the application's flow handle. */
struct tsnep_rule {
	bool used;
	uint16_t ether_type;
	uint16_t queue;
};

struct tsnep_device {
	struct mac_device device;
	uint32_t type;
	uint32_t mdio_preamble;
	struct tsnep_rule rules[TSNEP_RULES];

	/* The 8-bit counters as last read. */
	uint32_t port_errors;
	uint32_t rx_drops[TSNEP_MAX_PAIRS];
};

/* The owner counter for the next slot to be armed. It steps every size - 1 slots. */
struct tsnep_owner {
	uint32_t value;
	uint32_t slots_left;
};

struct tsnep_rx_ring {
	struct mac_rx_ring ring;
	struct tsnep_owner owner;
	uint32_t control; /* of each slot, less its owner counter */
};

struct tsnep_tx_ring {
	struct mac_tx_ring ring;
	struct tsnep_owner owner;
};

static inline struct tsnep_device *
tsnep_of(struct mac_device *device)
{
	return (struct tsnep_device *)device;
}

/* tsnep_rxtx.c */

int tsnep_rx_start(struct mac_rx_ring *ring);
int tsnep_tx_start(struct mac_tx_ring *ring);
unsigned int tsnep_rx_harvest(struct mac_rx_ring *ring, struct mac_rx_result *results,
			      unsigned int count);
void tsnep_rx_arm(struct mac_rx_ring *ring, unsigned int count);
void tsnep_tx_post(struct mac_tx_ring *ring, unsigned int count, unsigned int frames);
unsigned int tsnep_tx_reap(struct mac_tx_ring *ring);
bool tsnep_rx_done(struct mac_rx_ring *ring, uint32_t position);
bool tsnep_tx_done(struct mac_tx_ring *ring, uint32_t position);

/* tsnep_flow.c */

/* Writes the rules of a started port to the device. */
void tsnep_rules_apply(struct mac_port *port);
int tsnep_flow_ops_get(struct rte_eth_dev *dev, const struct rte_flow_ops **ops);

/* tsnep_clock.c */

bool tsnep_rx_timestamp(struct mac_rx_ring *ring, uint32_t position, const void *prefix,
			uint64_t *time);
int tsnep_read_clock(struct mac_port *port, uint64_t *time);
int tsnep_write_clock(struct mac_port *port, uint64_t time);

#endif
