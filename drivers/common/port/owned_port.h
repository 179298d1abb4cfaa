/* SPDX-License-Identifier: BSD-3-Clause */

/* Owning another DPDK port, which hides it. It may be probed before or after its owner. */

#ifndef PORT_OWNED_PORT_H
#define PORT_OWNED_PORT_H

#include <stdbool.h>
#include <stdint.h>

#include <ethdev_driver.h>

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

	bool held;		 /* a model's thread reads it too */
	uint16_t port_id;	 /* valid while `held` */
	struct rte_eth_dev *dev; /* likewise */
	bool revived;		 /* it was closed until this owner came */

	struct port *owner;
	const char *key;
	uint64_t owner_id;
	struct owned_port *next;
};

/*
 * `key` is the devarg, for messages. Fails if the port is the owner itself, or is taken. A port
 * that was closed with an earlier owner is probed again.
 */
int owned_port_open(struct owned_port *owned, struct port *owner, const char *key);

/* The port id, or an error that names the missing port. For configure and start. */
int owned_port_require(const struct owned_port *owned);

/* Stops and closes the port. Accepts one that is zeroed, or failed to open. */
int owned_port_close(struct owned_port *owned);

/* Stops whoever owns a port of ours that is about to be removed. */
void owned_port_stop_owner(uint16_t port_id);

/*
 * Starts the port for its owner alone: rte_eth_rx_burst() and rte_eth_tx_burst() move no frames on
 * it. Ownership is only advice to an application, and testpmd goes on polling a port that was taken
 * after it had seen it, which would forward frames that no program has judged.
 */
int owned_port_start(const struct owned_port *owned);

/* The owner's bursts. They run ethdev's callbacks, so that the port can still be captured. */

uint16_t owned_port_receive_observed(const struct owned_port *owned, uint16_t queue,
				     struct rte_mbuf **frames, uint16_t room, void *callbacks);

static inline uint16_t
owned_port_receive(const struct owned_port *owned, uint16_t queue, struct rte_mbuf **frames,
		   uint16_t room)
{
	const struct rte_eth_dev *dev = owned->dev;
	void *callbacks = __atomic_load_n(&dev->post_rx_burst_cbs[queue], __ATOMIC_RELAXED);

	if (unlikely(!dev->data->dev_started))
		return 0;
	if (unlikely(callbacks != NULL))
		return owned_port_receive_observed(owned, queue, frames, room, callbacks);
	return dev->rx_pkt_burst(dev->data->rx_queues[queue], frames, room);
}

static inline uint16_t
owned_port_send(const struct owned_port *owned, uint16_t queue, struct rte_mbuf **frames,
		uint16_t count)
{
	const struct rte_eth_dev *dev = owned->dev;
	void *callbacks = __atomic_load_n(&dev->pre_tx_burst_cbs[queue], __ATOMIC_RELAXED);

	if (unlikely(!dev->data->dev_started))
		return 0;
	if (unlikely(callbacks != NULL))
		count = rte_eth_call_tx_callbacks(owned->port_id, queue, frames, count, callbacks);
	return dev->tx_pkt_burst(dev->data->tx_queues[queue], frames, count);
}

#endif
