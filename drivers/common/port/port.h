/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The seam between what every port shares and a backend, which moves frames.
 *
 * The application sees queues, and the backend has rings. Rx queue q polls Rx ring q, if there is
 * one, and the frames that a CPUMAP sends it. Tx queue q shares Tx ring q % tx_ring_count with the
 * other queues, XDP_TX, redirects and sockets.
 */

#ifndef PORT_H
#define PORT_H

#include <bus_vdev_driver.h>
#include <ethdev_driver.h>

#include "port/base/args.h"
#include "port/base/compat.h"
#include "port/base/ring.h"
#include "xdp/base/interface.h"

#define PORT_TICK_MS 100
#define PORT_EXTRA_COUNTERS_MAX 128

/*
 * All but the descriptor functions are called under port_lock(). A failure is a negative errno
 * value from xdp_fail(), which the caller logs.
 */
struct port_ops {
	/*
	 * The devargs are parsed. It sets dev->data->mac_addrs, from rte_zmalloc(), and adds its
	 * counters. `close` follows even if it fails. `argument` is that of port_probe().
	 */
	int (*open)(struct port *port, const void *argument);
	/* The port is stopped, and its rings are released. */
	void (*close)(struct port *port);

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
	/* No burst is running. Halts DMA, then frees every buffer. */
	void (*stop)(struct port *port);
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
	 * port_lock() and log for themselves. Members that `ops` stands for are ignored.
	 */
	const struct eth_dev_ops *eth_ops;
	const struct port_arg *args[3]; /* tables of devargs; unused ones are NULL */
	bool is_socket;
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

	/* Not for backends. */
	struct port_state *state;
	struct {
		char *object;
		char *program;
		char *maps;
	} devargs;
};

static inline struct port *
port_of(const struct rte_eth_dev *dev)
{
	return dev->data->dev_private;
}

/* NULL unless the ring is set up. */
struct port_rx_ring *port_rx_ring(const struct port *port, uint16_t index);
struct port_tx_ring *port_tx_ring(const struct port *port, uint16_t index);

/* A bus driver's probe and remove, in a primary or a secondary process. They log a failure. */
int port_probe(struct rte_device *device, const struct port_driver *driver, const void *argument);
int port_remove(struct rte_device *device);

/* The one lock of the control path, for all ports. It nests. Bursts never take it. */
void port_lock(void);
void port_unlock(void);

/* Under port_lock(): the application's callbacks get the event after the tick, without the lock. */
void port_notify(struct port *port, enum rte_eth_event_type event);

/* During `open`: adds an extended statistic. Returns where the backend keeps it, or NULL. */
uint64_t *port_add_counter(struct port *port, const char *name);

/* Logs "NAME: text" as one printable line. `level` is an RTE_LOG_ value. */
void port_log(const struct port *port, uint32_t level, const char *format, ...)
	__attribute__((format(printf, 3, 4), cold));

/* Logs xdpmd_last_error() if `result` is negative, and returns `result`. */
int port_report(const struct port *port, int result);

/* The devargs that every port but a socket takes, for the `params` of the macros below. */
#define PORT_PARAMS "xdp=<file> xdp_prog=<name> xdp_maps=<file> ifindex=<int>"

/* What dpdk-pmdinfo.py looks for. `pci_ids` is JSON: "[vendor, device, 65535, 65535], ...". */
#define PORT_PMD_INFO(name, params, pci_ids)                                                       \
	static const char name##_pmd_info[] __rte_used =                                           \
		"PMD_INFO_STRING= {\"name\": \"" #name "\", \"params\": \"" params                 \
		"\", \"pci_ids\": [" pci_ids "]}"

/* Registers a driver on the vdev bus. `probing` is a call that may use the argument `vdev`. */
#define PORT_REGISTER_VDEV_AS(name, probing, params)                                               \
	static int name##_probe(struct rte_vdev_device *vdev)                                      \
	{                                                                                          \
		return probing;                                                                    \
	}                                                                                          \
	static int name##_remove(struct rte_vdev_device *vdev)                                     \
	{                                                                                          \
		return port_remove(&vdev->device);                                                 \
	}                                                                                          \
	static struct rte_vdev_driver name##_vdev = {.probe = name##_probe,                        \
						     .remove = name##_remove};                     \
	RTE_PMD_REGISTER_VDEV(name, name##_vdev);                                                  \
	PORT_PMD_INFO(name, params, "")

/* The same for the struct port_driver `driver`. */
#define PORT_REGISTER_VDEV(name, driver, params)                                                   \
	PORT_REGISTER_VDEV_AS(name, port_probe(&vdev->device, &(driver), NULL), params)

#endif
