/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads and changes a Linux interface by its index, which outlasts a change of its name. */

#ifndef HOST_INTERFACE_H
#define HOST_INTERFACE_H

#include <stdbool.h>

#include <rte_ether.h>

struct mnl_socket;

struct interface {
	struct mnl_socket *netlink;
	unsigned int index;
};

struct interface_state {
	bool up; /* as the administrator wants it */
	bool carrier;
	bool promiscuous;
	uint32_t mtu;
	struct rte_ether_addr address;
};

/* These return 0 or a negative errno value. */
int interface_open(struct interface *interface, const char *name);
int interface_read(const struct interface *interface, struct interface_state *state);
int interface_set_address(const struct interface *interface, const struct rte_ether_addr *address);
int interface_set_mtu(const struct interface *interface, uint32_t mtu);
int interface_set_carrier(const struct interface *interface, bool carrier);

/* Accepts one that is zeroed, or that failed to open. */
void interface_close(struct interface *interface);

#endif
