/* SPDX-License-Identifier: BSD-3-Clause */

/* The interfaces that programs and maps name by ifindex. Ports list themselves here. */

#ifndef XDP_BASE_INTERFACE_H
#define XDP_BASE_INTERFACE_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ether.h>

#include "xdp/base/run.h"

#define XDP_INTERFACE_NAME_SIZE 64
#define XDP_FEEDS_MAX 4

/* Part of its owner, who keeps `mtu` and `address` current. */
struct xdp_interface {
	uint32_t ifindex;
	uint32_t twin_ifindex; /* private: see xdp_interface_twin_ifindex() */
	uint32_t mtu;
	bool is_socket; /* for an XSKMAP, and not for a DEVMAP */
	uint32_t queue; /* of a socket: the queue_id that programs read from an XSKMAP */
	struct rte_ether_addr address;
	/* By owner and family: what a look-up from here gives in the place of a route, or 0. */
	uint8_t route_bars[1 + XDP_FEEDS_MAX][2];
	char name[XDP_INTERFACE_NAME_SIZE];
	struct xdp_interface *next; /* private */
};

/* Fails if the ifindex is taken. */
int xdp_interface_add(struct xdp_interface *interface);

/* If it is listed: takes it off the list, calls `forget`, and waits for a grace period. */
void xdp_interface_remove(struct xdp_interface *interface, void (*forget)(uint32_t ifindex));

/*
 * The ifindex of an interface's twin under `xdpmd exec`. It is the interface's own, unless that is
 * 1, which Linux keeps for its loopback device. The first call for 1 picks a second ifindex that
 * is free, and from then on both name the same interface.
 */
uint32_t xdp_interface_twin_ifindex(uint32_t ifindex);

/* The reverse. Any other number stays as it is. */
uint32_t xdp_interface_own_ifindex(uint32_t ifindex);

static inline struct xdp_ifindexes
xdp_interface_ifindexes(const struct xdp_interface *interface)
{
	return (struct xdp_ifindexes){interface->ifindex,
				      __atomic_load_n(&interface->twin_ifindex, __ATOMIC_RELAXED)};
}

/* Results are NULL, or valid until xdp_cpu_leave(). The first is fit for the fast path. */
struct xdp_interface *xdp_interface_find(uint32_t ifindex);
struct xdp_interface *xdp_interface_find_name(const char *name);
struct xdp_interface *xdp_interface_next(const struct xdp_interface *previous);

/*
 * For a process without ports, such as `xdpmd run`: maps then accept any ifindex, and ifindex 1
 * exists, as the kernel's loopback device does in a test run.
 */
int xdp_interface_standalone(void);
bool xdp_interface_is_standalone(void);

#endif
