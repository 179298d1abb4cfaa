/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The seam between what every port shares and a backend, which moves frames.
 *
 * The application sees queues, and the backend has rings. Rx queue q polls Rx ring q, if there is
 * one, and the frames that a CPUMAP or RSS sends it. Tx queue q shares Tx ring q % tx_ring_count
 * with the other queues, XDP_TX, redirects and sockets.
 */

#ifndef PORT_BASE_BACKEND_H
#define PORT_BASE_BACKEND_H

#include <ethdev_driver.h>

#include "port/base/args.h"
#include "port/base/compat.h"
#include "port/base/ring.h"
#include "xdp/base/error.h"
#include "xdp/base/interface.h"

#define PORT_TICK_MS 100
#define PORT_EXTRA_COUNTERS_MAX 128

/*
 * All but the descriptor functions and rx_interrupt are called under port_lock(). A failure is a
 * negative errno value from xdp_fail(), which the caller logs.
 */
struct port_ops {
	/*
	 * The devargs are parsed. It sets dev->data->mac_addrs, from rte_zmalloc(), and adds its
	 * counters. `close` follows even if it fails. `argument` is that of port_probe().
	 */
	int (*open)(struct port *port, const void *argument);
	/* The rings are released. It fails only if DMA may still reach the mempools. */
	int (*close)(struct port *port);

	/* Reports its rings as max_rx_queues and max_tx_queues. */
	int (*info)(struct port *port, struct rte_eth_dev_info *info);
	/* Optional. The ring counts and dev->data->dev_conf are set, and no ring is set up. */
	int (*configure)(struct port *port);

	/* A ring is stopped for these, and is released before it is set up again. */
	int (*rx_setup)(struct port_rx_ring *ring, uint16_t descriptors, unsigned int socket,
			const struct rte_eth_rxconf *conf);
	int (*tx_setup)(struct port_tx_ring *ring, uint16_t descriptors, unsigned int socket,
			const struct rte_eth_txconf *conf);
	void (*rx_release)(struct port_rx_ring *ring); /* optional */
	void (*tx_release)(struct port_tx_ring *ring); /* optional */

	/* Every ring is set up. Starts the device and the rings marked `started`, or nothing. */
	int (*start)(struct port *port);
	/* No burst is running. Halts DMA, then frees every buffer. A failure may be tried again. */
	int (*stop)(struct port *port);
	/* Optional: start or stop one ring of a running port, which no burst is using. */
	int (*rx_set_started)(struct port_rx_ring *ring, bool started);
	int (*tx_set_started)(struct port_tx_ring *ring, bool started);

	/*
	 * Optional, for zero-copy sockets. The first does all that can fail before `pool` may fill
	 * the ring, which may be running. The second gets a running ring that nobody polls, whose
	 * `pool` has changed, and `buffer_count` raw buffers of it. It halts DMA, shows the waiting
	 * frames to port_rx_keep(), frees the old buffers, and restarts on the new.
	 */
	int (*rx_accept_pool)(struct port_rx_ring *ring, struct rte_mempool *pool);
	void (*rx_switch_pool)(struct port_rx_ring *ring, struct rte_mbuf **buffers);

	/* The rest is optional. These have ethdev's meanings; Tx rings are locked. */
	int (*rx_descriptor_status)(struct port_rx_ring *ring, uint16_t offset);
	int (*tx_descriptor_status)(struct port_tx_ring *ring, uint16_t offset);
	int (*rx_waiting)(struct port_rx_ring *ring); /* rte_eth_rx_queue_count() */
	uint16_t (*tx_prepare)(struct port_tx_ring *ring, struct rte_mbuf **frames, uint16_t count);
	int (*tx_cleanup)(struct port_tx_ring *ring,
			  uint32_t limit); /* rte_eth_tx_done_cleanup() */
	int (*set_mtu)(struct port *port, uint16_t mtu);
	int (*set_address)(struct port *port, struct rte_ether_addr *address);
	/* rte_eth_dev_reset(): the port is stopped, and its rings are released. */
	int (*reset)(struct port *port);

	/*
	 * Optional, for a port that is configured for Rx interrupts: after `start` and before
	 * `stop`. With ENOTSUP the port starts all the same, and has none.
	 */
	int (*connect_interrupts)(struct port *port);
	void (*disconnect_interrupts)(struct port *port);
	/*
	 * Between those, and called as a ring's functions are: the next frame is to cause
	 * port_rx_wake(), or no longer. It returns 1 if frames may wait that `rx_waiting` misses.
	 */
	int (*rx_interrupt)(struct port_rx_ring *ring, bool on);

	/* Brings `port->device_counters` and the added counters up to date. Also once a tick. */
	void (*update_counters)(struct port *port);
	/* Every PORT_TICK_MS, started or not, on EAL's interrupt thread. */
	void (*tick)(struct port *port);
};

struct port_driver {
	size_t size; /* of the backend's structure, which starts with its struct port */
	const struct port_ops *ops;
	/*
	 * What ethdev may call directly, such as link_update and the filters. These take
	 * port_lock() and log for themselves. Members that `ops` stands for are ignored. Its
	 * extended statistics, if any, follow the port's own, and are called under port_lock().
	 */
	const struct eth_dev_ops *eth_ops;
	const struct port_arg *args[3]; /* tables of devargs; unused ones are NULL */
	bool is_socket;
	bool steers_by_rules; /* Rx rings after the first get only what a rule sends them */
};

/* Frames lost outside the rings' own counts. Like all counters, these never go back. */
struct port_device_counters {
	uint64_t missed;
	uint64_t rx_errors;
	uint64_t tx_errors;
	uint64_t no_mbuf;
};

/* Zeroed at first, and in shared memory as the ethdev's private data. */
struct port {
	struct rte_eth_dev *dev;
	const struct port_driver *driver;
	struct xdp_interface interface; /* with the port's name */
	uint16_t rx_ring_count;
	uint16_t tx_ring_count; /* at least 1 if the backend has any, for XDP_TX */
	struct port_device_counters device_counters;
	/* Optional: the same in ports that send under one lock, as those of one model do. */
	const void *shared_lock;

	/* What it lacks and the shared code offers for it. It is to ignore these in dev_conf. */
	uint64_t software_offloads; /* of Rx; RSS_HASH stands for all of RSS */

	/* Not for backends. */
	struct port_state *state;
	struct {
		char *object;
		char *program;
		char *maps;
		char *folder;
		uint32_t required;
		uint32_t prefetch; /* an enum xdp_prefetch_mode */
	} devargs;
};

static inline struct port *
port_of(const struct rte_eth_dev *dev)
{
	return dev->data->dev_private;
}

enum port_socket_mode {
	PORT_SOCKET_ZERO_COPY,
	PORT_SOCKET_COPY,
};

/* What the backend's structure starts with if its driver `is_socket`. */
struct port_socket {
	struct port port; /* its interface.queue is the queue to bind to */

	/* The backend sets these, and changes none while the socket is bound. */
	uint32_t mode;
	struct rte_ring *frames;  /* takes the redirected frames; NULL if it only sends */
	struct rte_mempool *pool; /* set with `frames` */
	bool takes_chains;

	struct port *bound;

	/* Under the lock of the socket's Tx ring, and NULL unless the bound port runs. */
	struct port_tx_queue *ring_owner;
	struct rte_mempool *copy_pool; /* for copies to send */

	bool listed; /* it has entered itself in xsks_map */
	struct port_socket *next;
};

/* The one lock of the control path, for all ports. It nests. Bursts never take it. */
void port_lock(void);
void port_unlock(void);

/*
 * port_lock() for whatever sets up, starts or stops something, or may wait for bursts. Such changes
 * take turns. During a wait, others may take port_lock(), and runaway programs are cut short.
 */
void port_lock_for_change(void);

/* Under port_lock(): the application's callbacks get the event after the tick, without the lock. */
void port_notify(struct port *port, enum rte_eth_event_type event);

#define port_log(port, ...) xdp_log((port)->interface.name, __VA_ARGS__)

/* Logs xdpmd_last_error() if `result` is negative, and returns `result`. */
int port_report(const struct port *port, int result);

#endif
