/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns what the kernel says of a twin into what is true of its port. Nothing is asked here. */

#ifndef EXEC_NET_REPLY_H
#define EXEC_NET_REPLY_H

#include "exec/net/message.h"

/* Of the family netdev, which is younger than the oldest headers that this builds with. */
enum {
	NETDEV_COMMAND_GET = 1,
	NETDEV_COMMAND_LAST_NOTICE = 4,
	NETDEV_IFINDEX = 1,
	NETDEV_XDP_FEATURES = 3,
	NETDEV_RX_METADATA = 5,
};

enum netdev_xdp_feature {
	NETDEV_BASIC = 1 << 0,
	NETDEV_REDIRECT = 1 << 1,
	NETDEV_REDIRECT_TARGET = 1 << 2,
	NETDEV_FRAGS = 1 << 5,
	NETDEV_FRAGS_TARGET = 1 << 6,
};

enum netdev_rx_metadata {
	NETDEV_TIMESTAMP = 1 << 0,
	NETDEV_HASH = 1 << 1,
	NETDEV_VLAN_TAG = 1 << 2,
};

struct reply_port {
	uint32_t ifindex; /* of the twin */
	uint32_t program_id;
	uint8_t mode; /* XDP_ATTACHED_* */
	uint32_t rx_queues;
	uint32_t tx_queues;
	uint64_t xdp_features;
	uint64_t rx_metadata;
};

/* A datagram that a client is about to read. */
struct reply {
	const void *bytes;
	size_t size;
	int protocol;
	const struct families *families;
};

bool reply_describes_interfaces(const struct reply *reply);

/* For any bytes. What the kernel writes about a twin does not grow: its client's buffer fits. */
#define REPLY_ROOM(size) (3 * (size) + NLMSG_ALIGNTO)

/* Returns the size of what it wrote to `out`, which is zeroed and has REPLY_ROOM(). */
size_t reply_rewrite(const struct reply *reply, const struct reply_port *ports, size_t count,
		     void *out);

#endif
