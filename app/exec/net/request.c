/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/request.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <linux/if.h>
#include <linux/lwtunnel.h>
#include <linux/nexthop.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <string.h>

static struct request
refusal(int error, const char *reason)
{
	return (struct request){REQUEST_REFUSED, .error = error, .reason = reason};
}

/* The text need not end with a null. */
static bool
read_text(const struct nlattr *attribute, char *text, size_t size)
{
	if (attribute == NULL)
		return false;

	size_t length = strnlen(mnl_attr_get_str(attribute), mnl_attr_get_payload_len(attribute));

	if (length >= size)
		return false;
	memcpy(text, mnl_attr_get_str(attribute), length);
	text[length] = '\0';
	return true;
}

/* Returns 0 or the kernel's errno value, as the next does. */
static int
parse_xdp(const struct nlattr *nest, struct link_change *change)
{
	const struct nlattr *attribute;
	bool has_expected = false, has_answer = false;

	FOR_EACH_NESTED(attribute, nest) {
		bool whole = true;

		switch (mnl_attr_get_type(attribute)) {
		case IFLA_XDP_FD:
			whole = change->has_program =
				message_read(attribute, &change->fd, sizeof(int32_t));
			break;
		case IFLA_XDP_EXPECTED_FD:
			whole = has_expected =
				message_read(attribute, &change->expected_fd, sizeof(int32_t));
			break;
		case IFLA_XDP_FLAGS:
			whole = message_read(attribute, &change->xdp_flags, sizeof(uint32_t));
			break;
		case IFLA_XDP_ATTACHED:
		case IFLA_XDP_PROG_ID:
			has_answer = true;
			break;
		default:
			break;
		}
		if (!whole)
			return ERANGE;
	}
	if (has_answer || (change->xdp_flags & ~XDP_FLAGS_MASK) != 0 ||
	    __builtin_popcount(change->xdp_flags & XDP_FLAGS_MODES) > 1)
		return EINVAL;
	if (!(change->xdp_flags & XDP_FLAGS_REPLACE))
		change->expected_fd = -1;
	else if (change->has_program && !has_expected)
		return EINVAL;
	return 0;
}

static int
parse_link_attribute(const struct nlattr *attribute, struct link_change *change)
{
	switch (mnl_attr_get_type(attribute)) {
	case IFLA_IFNAME:
		return read_text(attribute, change->name, IFNAMSIZ) ? 0 : ERANGE;
	case IFLA_ALT_IFNAME:
		if (change->ifindex > 0 || *change->name != '\0')
			return 0;
		return read_text(attribute, change->name, sizeof(change->name)) ? 0 : ERANGE;
	case IFLA_MTU:
		change->has_mtu = true;
		return message_read(attribute, &change->mtu, sizeof(change->mtu)) ? 0 : ERANGE;
	case IFLA_ADDRESS:
		change->has_address = true;
		return message_read(attribute, change->address, sizeof(change->address)) ? 0
											 : EINVAL;
	/* These say nothing about the port. */
	case IFLA_UNSPEC:
	case IFLA_PAD:
	case IFLA_EXT_MASK:
	case IFLA_IFALIAS:
	case IFLA_AF_SPEC:
	case IFLA_XDP:
		return 0;
	default:
		change->other = mnl_attr_get_type(attribute);
		return 0;
	}
}

static struct request
parse_link(const struct nlmsghdr *message)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	const uint16_t flags = message->nlmsg_type == RTM_NEWLINK ? message->nlmsg_flags : 0;
	const struct nlattr *attribute, *xdp = message_find(message, sizeof(*header), IFLA_XDP);
	struct request request = {REQUEST_LINK};
	struct link_change *change = &request.link;
	int error = 0;

	if (mnl_nlmsg_get_payload_len(message) < sizeof(*header))
		return refusal(EINVAL, NULL);
	change->ifindex = header->ifi_index;
	change->may_create = flags & NLM_F_CREATE;
	change->must_create = flags & (NLM_F_EXCL | NLM_F_REPLACE);
	change->flags = header->ifi_flags;
	/* Flags without a mask stand for all. */
	change->flags_mask =
		header->ifi_change == 0 && header->ifi_flags != 0 ? UINT32_MAX : header->ifi_change;
	FOR_EACH_ATTRIBUTE(attribute, message, sizeof(*header))
		if (error == 0)
			error = parse_link_attribute(attribute, change);
	if (error == 0 && xdp != NULL)
		error = parse_xdp(xdp, change);
	return error == 0 ? request : refusal(error, NULL);
}

void
request_drop_xdp(struct nlmsghdr *message)
{
	struct nlattr *attribute;

	FOR_EACH_ATTRIBUTE(attribute, message, sizeof(struct ifinfomsg))
		if (mnl_attr_get_type(attribute) == IFLA_XDP)
			attribute->nla_type = IFLA_UNSPEC;
}

static struct request
parse_route(const struct nlmsghdr *message, size_t header_size, uint16_t encapsulation)
{
	uint16_t type;

	if (message_read(message_find(message, header_size, encapsulation), &type, sizeof(type)) &&
	    type == LWTUNNEL_ENCAP_BPF)
		return refusal(EOPNOTSUPP, "a route cannot run a BPF program: ports run only XDP");
	return (struct request){REQUEST_ROUTING};
}

/* Loaders add these hooks before they know whether they will use them. Alone, they do nothing. */
static bool
is_hook(const struct nlmsghdr *message)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);

	return mnl_nlmsg_get_payload_len(message) >= sizeof(*header) &&
	       header->tcm_parent == TC_H_CLSACT;
}

static struct request
parse_rtnetlink(const struct nlmsghdr *message)
{
	switch (message->nlmsg_type) {
	case RTM_NEWLINK:
	case RTM_SETLINK:
		return parse_link(message);
	case RTM_DELLINK:
	case RTM_NEWLINKPROP:
	case RTM_DELLINKPROP:
		return refusal(EOPNOTSUPP, "only the application removes or names its ports");
	case RTM_NEWQDISC:
		if (is_hook(message))
			return (struct request){REQUEST_PLAIN};
		return refusal(EOPNOTSUPP, "ports have no tc queues");
	case RTM_NEWTFILTER:
	case RTM_NEWACTION:
		return refusal(EOPNOTSUPP, "tc filters are not supported: ports run only XDP");
	case RTM_NEWROUTE:
		return parse_route(message, sizeof(struct rtmsg), RTA_ENCAP_TYPE);
	case RTM_NEWNEXTHOP:
		return parse_route(message, sizeof(struct nhmsg), NHA_ENCAP_TYPE);
	case RTM_DELROUTE:
	case RTM_DELNEXTHOP:
	case RTM_NEWADDR:
	case RTM_DELADDR:
	case RTM_NEWNEIGH:
	case RTM_DELNEIGH:
	case RTM_NEWRULE:
	case RTM_DELRULE:
		return (struct request){REQUEST_ROUTING};
	default:
		return (struct request){REQUEST_PLAIN};
	}
}

/* The ethtool family would describe and change the twin. Without it, clients use the ioctl. */
static struct request
parse_generic(const struct nlmsghdr *message, const struct families *families)
{
	char name[GENL_NAMSIZ];

	if (message->nlmsg_type == families->ethtool ||
	    (message->nlmsg_type == GENL_ID_CTRL &&
	     read_text(message_find(message, GENL_HDRLEN, CTRL_ATTR_FAMILY_NAME), name,
		       sizeof(name)) &&
	     strcmp(name, "ethtool") == 0))
		return refusal(ENOENT, NULL);
	return (struct request){REQUEST_PLAIN};
}

struct request
request_parse(const struct nlmsghdr *message, int protocol, const struct families *families)
{
	if (!(message->nlmsg_flags & NLM_F_REQUEST) || message->nlmsg_type < NLMSG_MIN_TYPE)
		return (struct request){REQUEST_PLAIN};
	return protocol == NETLINK_ROUTE ? parse_rtnetlink(message)
					 : parse_generic(message, families);
}
