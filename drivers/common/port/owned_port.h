/* SPDX-License-Identifier: BSD-3-Clause */

/* Owning another DPDK port, which hides it. It may be probed before or after its owner. */

#ifndef PORT_OWNED_PORT_H
#define PORT_OWNED_PORT_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ethdev.h>

struct port;

struct owned_port {
	/* Set by the owner, as with port_arg_text(). */
	char name[RTE_ETH_NAME_MAX_LEN];
	/*
	 * Optional, and called under port_lock() when `held` has changed. A port that appears is
	 * not attached yet: only rte_eth_devices[port_id].data may be used. If one goes, its owner
	 * has been stopped.
	 */
	void (*changed)(struct owned_port *owned);

	bool held;	  /* a model's thread reads it too */
	uint16_t port_id; /* valid while `held` */

	struct port *owner;
	const char *key;
	uint64_t owner_id;
	struct owned_port *next;
};

/* `key` is the devarg, for messages. Fails if the port is the owner itself, or is taken. */
int owned_port_open(struct owned_port *owned, struct port *owner, const char *key);

/* The port id, or an error that names the missing port. For configure and start. */
int owned_port_require(const struct owned_port *owned);

/* Stops and closes the port. Accepts a claim that is zeroed, or failed to open. */
void owned_port_close(struct owned_port *owned);

#endif
