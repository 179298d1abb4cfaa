/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/reply.h"

#include <linux/genetlink.h>
#include <linux/rtnetlink.h>

/* Returns 0 for a message that is not about an interface. */
static uint32_t
ifindex_of(const struct reply *reply, const struct nlmsghdr *message)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);
	const struct genlmsghdr *generic = mnl_nlmsg_get_payload(message);
	const size_t size = mnl_nlmsg_get_payload_len(message);
	uint32_t ifindex = 0;

	if (reply->protocol == NETLINK_ROUTE) {
		if (message->nlmsg_type == RTM_NEWLINK && size >= sizeof(*link) &&
		    link->ifi_family == AF_UNSPEC)
			ifindex = link->ifi_index;
	} else if (message->nlmsg_type == reply->families->netdev && size >= sizeof(*generic) &&
		   generic->cmd >= NETDEV_COMMAND_GET &&
		   generic->cmd <= NETDEV_COMMAND_LAST_NOTICE) {
		message_read(message_find(message, GENL_HDRLEN, NETDEV_IFINDEX), &ifindex,
			     sizeof(ifindex));
	}
	return ifindex;
}

bool
reply_describes_interfaces(const struct reply *reply)
{
	const struct nlmsghdr *message;

	FOR_EACH_MESSAGE(message, reply->bytes, reply->size)
		if (ifindex_of(reply, message) != 0)
			return true;
	return false;
}

/* It has one size, since a program may come between a peek at the size and the read. */
static void
put_xdp(struct nlmsghdr *out, const struct reply_port *port)
{
	static const char padding[2 * MNL_ALIGN(NLA_HDRLEN + sizeof(uint32_t)) - NLA_HDRLEN];
	struct nlattr *nest = mnl_attr_nest_start(out, IFLA_XDP);

	if (port->mode != XDP_ATTACHED_NONE)
		mnl_attr_put_u32(out,
				 port->mode == XDP_ATTACHED_SKB ? IFLA_XDP_SKB_PROG_ID
								: IFLA_XDP_DRV_PROG_ID,
				 port->program_id);
	mnl_attr_put_u8(out, IFLA_XDP_ATTACHED, port->mode);
	if (port->mode != XDP_ATTACHED_NONE)
		mnl_attr_put_u32(out, IFLA_XDP_PROG_ID, port->program_id);
	mnl_attr_nest_end(out, nest);
	/* The kernel does not mark it, and so some clients do not mask the mark. */
	nest->nla_type = IFLA_XDP;
	if (port->mode == XDP_ATTACHED_NONE)
		mnl_attr_put(out, IFLA_PAD, sizeof(padding), padding);
}

/* Accepts NULL, and leaves an attribute of another size alone. */
static void
overwrite(struct nlattr *attribute, const void *value, size_t size)
{
	if (attribute != NULL && mnl_attr_get_payload_len(attribute) == size)
		memcpy(mnl_attr_get_payload(attribute), value, size);
}

/* Leaving out that the twin is one end of a veth pair makes room for the program. */
static void
rewrite_link(struct nlmsghdr *out, const struct nlmsghdr *message, const struct reply_port *port)
{
	const size_t header_size = sizeof(struct ifinfomsg);
	const struct nlattr *attribute;

	out->nlmsg_len = NLMSG_SPACE(header_size);
	FOR_EACH_ATTRIBUTE(attribute, message, header_size) {
		const uint16_t type = mnl_attr_get_type(attribute);

		if (type != IFLA_XDP && type != IFLA_LINKINFO && type != IFLA_LINK &&
		    type != IFLA_LINK_NETNSID)
			mnl_attr_put(out, attribute->nla_type, mnl_attr_get_payload_len(attribute),
				     mnl_attr_get_payload(attribute));
	}
	put_xdp(out, port);
	overwrite(message_find(out, header_size, IFLA_NUM_RX_QUEUES), &port->rx_queues,
		  sizeof(uint32_t));
	overwrite(message_find(out, header_size, IFLA_NUM_TX_QUEUES), &port->tx_queues,
		  sizeof(uint32_t));
}

static void
rewrite_features(struct nlmsghdr *out, const struct reply_port *port)
{
	overwrite(message_find(out, GENL_HDRLEN, NETDEV_XDP_FEATURES), &port->xdp_features,
		  sizeof(uint64_t));
	overwrite(message_find(out, GENL_HDRLEN, NETDEV_RX_METADATA), &port->rx_metadata,
		  sizeof(uint64_t));
}

size_t
reply_rewrite(const struct reply *reply, const struct reply_port *ports, size_t count, void *out)
{
	const struct nlmsghdr *message;
	size_t size = 0;

	FOR_EACH_MESSAGE(message, reply->bytes, reply->size) {
		struct nlmsghdr *copy = memcpy(RTE_PTR_ADD(out, size), message, message->nlmsg_len);
		const uint32_t ifindex = ifindex_of(reply, message);

		for (size_t i = 0; i < count && ifindex != 0; i++) {
			if (ports[i].ifindex != ifindex)
				continue;
			if (reply->protocol == NETLINK_ROUTE)
				rewrite_link(copy, message, &ports[i]);
			else
				rewrite_features(copy, &ports[i]);
		}
		size += NLMSG_ALIGN(copy->nlmsg_len);
	}
	return size;
}
