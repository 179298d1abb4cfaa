/* SPDX-License-Identifier: BSD-3-Clause */

#include "interface.h"

#include <errno.h>
#include <net/if.h>
#include <string.h>

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

union message {
	struct nlmsghdr header;
	char bytes[8192];
};

int
interface_open(struct interface *interface, const char *name)
{
	interface->index = if_nametoindex(name);
	if (interface->index == 0)
		return -errno;
	interface->netlink = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	return interface->netlink != NULL ? 0 : -errno;
}

void
interface_close(struct interface *interface)
{
	if (interface->netlink != NULL)
		mnl_socket_close(interface->netlink);
	interface->netlink = NULL;
}

static void
begin(union message *message, const struct interface *interface, uint16_t type, uint16_t flags)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(message);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(header, sizeof(*link));

	header->nlmsg_type = type;
	header->nlmsg_flags = NLM_F_REQUEST | flags;
	link->ifi_index = interface->index;
}

/* Each request has one answer, which is there once it has been sent. */
static int
ask(union message *message, const struct interface *interface, mnl_cb_t read, void *context)
{
	ssize_t size = mnl_socket_sendto(interface->netlink, message, message->header.nlmsg_len);

	if (size >= 0)
		size = mnl_socket_recvfrom(interface->netlink, message, sizeof(*message));
	return size < 0 || mnl_cb_run(message, size, 0, 0, read, context) < 0 ? -errno : 0;
}

static int
read_attribute(const struct nlattr *attribute, void *context)
{
	struct interface_state *state = context;

	switch (mnl_attr_get_type(attribute)) {
	case IFLA_ADDRESS:
		if (mnl_attr_get_payload_len(attribute) == sizeof(state->address))
			memcpy(&state->address, mnl_attr_get_payload(attribute),
			       sizeof(state->address));
		break;
	case IFLA_MTU:
		state->mtu = mnl_attr_get_u32(attribute);
		break;
	case IFLA_CARRIER:
		state->carrier = mnl_attr_get_u8(attribute) != 0;
		break;
	case IFLA_PROMISCUITY:
		/* Unlike the flag, this counts bridges and captures too. */
		state->promiscuous = mnl_attr_get_u32(attribute) != 0;
		break;
	}
	return MNL_CB_OK;
}

static int
read_link(const struct nlmsghdr *header, void *context)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(header);
	struct interface_state *state = context;

	*state = (struct interface_state){.up = link->ifi_flags & IFF_UP};
	return mnl_attr_parse(header, sizeof(*link), read_attribute, state);
}

int
interface_read(const struct interface *interface, struct interface_state *state)
{
	union message message;

	begin(&message, interface, RTM_GETLINK, 0);
	mnl_attr_put_u32(&message.header, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	return ask(&message, interface, read_link, state);
}

static int
set(const struct interface *interface, uint16_t type, const void *value, size_t size)
{
	union message message;

	begin(&message, interface, RTM_SETLINK, NLM_F_ACK);
	mnl_attr_put(&message.header, type, size, value);
	return ask(&message, interface, NULL, NULL);
}

int
interface_set_address(const struct interface *interface, const struct rte_ether_addr *address)
{
	return set(interface, IFLA_ADDRESS, address, sizeof(*address));
}

int
interface_set_mtu(const struct interface *interface, uint32_t mtu)
{
	return set(interface, IFLA_MTU, &mtu, sizeof(mtu));
}

int
interface_set_carrier(const struct interface *interface, bool carrier)
{
	return set(interface, IFLA_CARRIER, &(uint8_t){carrier}, sizeof(uint8_t));
}
