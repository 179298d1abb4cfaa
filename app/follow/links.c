/* SPDX-License-Identifier: BSD-3-Clause */

/* Interfaces with their addresses, and whether Linux would forward their frames by the main table.
 */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "follow/follower.h"

/* After <net/if.h>, or the two clash. */
#include <linux/fib_rules.h>
#include <linux/if.h>
#include <linux/netconf.h>

#define BIT(type) (UINT64_C(1) << (type))

struct follow_link *
follow_find_link(const struct follower *follower, uint32_t interface)
{
	return follow_tree_find(&follower->links, &interface, follow_compare_numbers);
}

void
follow_note_route_on(const struct follower *follower, uint32_t interface)
{
	struct follow_link *link = follow_find_link(follower, interface);

	if (link != NULL)
		link->has_routes = true;
}

/* The interfaces of containers come and go, and should not have a million routes read anew. */
static bool
matters(const struct follow_link *link)
{
	return link != NULL && (link->port != 0 || link->has_routes);
}

static void
free_link(void *entry)
{
	struct follow_link *link = entry;

	for (struct follow_address *address = link->addresses, *next; address != NULL;
	     address = next) {
		next = address->next;
		free(address);
	}
	free(link);
}

void
follow_forget_links(struct follower *follower)
{
	tdestroy(follower->links, free_link);
	follower->links = NULL;
	memset(follower->has_rules, 0, sizeof(follower->has_rules));
	memset(follower->reaches_main, 0, sizeof(follower->reaches_main));
}

static void
read_name(const struct nlattr *attribute, char name[IF_NAMESIZE])
{
	snprintf(name, IF_NAMESIZE, "%.*s",
		 attribute != NULL ? mnl_attr_get_payload_len(attribute) : 0,
		 attribute != NULL ? mnl_attr_get_str(attribute) : "");
}

int
follow_take_link(void *context, const struct nlmsghdr *message)
{
	struct follower *follower = context;
	struct follow_attributes attributes;
	const struct ifinfomsg *header = follow_message_read(&attributes, message, sizeof(*header));

	/* A bridge tells of its ports in messages of its own family. */
	if (header == NULL || header->ifi_family != AF_UNSPEC)
		return 0;

	struct follow_link *link =
		follow_tree_get(&follower->links, &header->ifi_index, sizeof(header->ifi_index),
				sizeof(*link), follow_compare_numbers);

	if (link == NULL)
		return -ENOMEM;

	const struct follow_link former = *link;

	link->state = header->ifi_flags & (IFF_UP | IFF_RUNNING | IFF_LOWER_UP);
	link->master = follow_attribute_u32(attributes.of[IFLA_MASTER]);
	read_name(attributes.of[IFLA_IFNAME], link->name);
	for (size_t i = 0; i < follower->port_count; i++)
		if (follower->ports[i].pair.interface == link->interface)
			link->port = follower->ports[i].pair.port;
	if (follower->phase != FOLLOW_DUMPING && matters(link))
		follower->is_stale |=
			message->nlmsg_type == RTM_DELLINK || link->state != former.state ||
			link->master != former.master || strcmp(link->name, former.name) != 0;
	if (message->nlmsg_type == RTM_DELLINK) {
		tdelete(link, &follower->links, follow_compare_numbers);
		free_link(link);
	}
	return 0;
}

int
follow_take_address(void *context, const struct nlmsghdr *message)
{
	struct follower *follower = context;
	struct follow_attributes attributes;
	const struct ifaddrmsg *header = follow_message_read(&attributes, message, sizeof(*header));

	if (header == NULL || !follow_is_ip(header->ifa_family))
		return 0;

	struct follow_address address = {NULL, header->ifa_family, header->ifa_prefixlen};
	struct follow_link *link = follow_find_link(follower, header->ifa_index);
	const bool is_ipv6 = address.family == AF_INET6;

	if (is_ipv6 && header->ifa_scope != RT_SCOPE_UNIVERSE && !matters(link))
		return 0;
	follower->is_stale |= message->nlmsg_type == RTM_DELADDR;
	if (link == NULL || message->nlmsg_type == RTM_DELADDR ||
	    (is_ipv6 && (header->ifa_scope != RT_SCOPE_UNIVERSE ||
			 (header->ifa_flags & IFA_F_TENTATIVE) != 0)))
		return 0;
	follow_attribute_copy(
		attributes.of[attributes.of[IFA_LOCAL] != NULL ? IFA_LOCAL : IFA_ADDRESS],
		address.bytes, follow_address_size(address.family));

	struct follow_address **end = &link->addresses;

	/* Each renewal of a lease is an event. */
	for (; *end != NULL; end = &(*end)->next)
		if ((*end)->family == address.family &&
		    memcmp((*end)->bytes, address.bytes, sizeof(address.bytes)) == 0)
			return 0;
	/* A first address brings dead next hops back, of which Linux says nothing. */
	follower->is_stale |= follower->phase != FOLLOW_DUMPING && matters(link);
	*end = malloc(sizeof(address));
	if (*end == NULL)
		return follow_fail_memory();
	**end = address;
	return 0;
}

const uint8_t *
follow_choose_source(const struct follow_link *link, const struct xdpmd_route *route)
{
	const uint8_t *peer =
		route->gateway_family == route->family ? route->gateway : route->prefix;
	const uint8_t *first = NULL;

	for (const struct follow_address *address = link->addresses; address != NULL;
	     address = address->next) {
		if (address->family != route->family)
			continue;
		if (follow_prefix_holds(address->bytes, address->length, peer))
			return address->bytes;
		if (first == NULL)
			first = address->bytes;
	}
	return first;
}

int
follow_take_settings(void *context, const struct nlmsghdr *message)
{
	struct follower *follower = context;
	struct follow_attributes attributes;
	const struct netconfmsg *header =
		follow_message_read(&attributes, message, sizeof(*header));

	if (header == NULL || !follow_is_ip(header->ncm_family))
		return 0;

	const uint32_t interface = follow_attribute_u32(attributes.of[NETCONFA_IFINDEX]);
	struct follow_link *link = follow_find_link(follower, interface);

	if (follower->phase != FOLLOW_DUMPING)
		follower->is_stale |= matters(link) || interface == (uint32_t)NETCONFA_IFINDEX_ALL;
	else if (link != NULL)
		link->forwards[header->ncm_family == AF_INET6] =
			follow_attribute_u32(attributes.of[NETCONFA_FORWARDING]) != 0;
	return 0;
}

/* A look-up has no mark and no way out yet, and an interface in a VRF has a master. */
static bool
may_match(const struct fib_rule_hdr *rule, const struct follow_attributes *attributes,
	  const struct follow_link *link)
{
	char ingress[IF_NAMESIZE];

	read_name(attributes->of[FRA_IIFNAME], ingress);
	return (rule->flags & FIB_RULE_INVERT) != 0 ||
	       ((*ingress == '\0' || strcmp(ingress, link->name) == 0) &&
		follow_attribute_u32(attributes->of[FRA_FWMARK]) == 0 &&
		(attributes->types & (BIT(FRA_OIFNAME) | BIT(FRA_L3MDEV))) == 0);
}

static bool
matches_all(const struct fib_rule_hdr *rule, const struct follow_attributes *attributes)
{
	return (rule->flags & FIB_RULE_INVERT) == 0 && rule->tos == 0 &&
	       (attributes->types & ~(BIT(FRA_TABLE) | BIT(FRA_PRIORITY) | BIT(FRA_PROTOCOL) |
				      BIT(FRA_SUPPRESS_PREFIXLEN) | BIT(FRA_PAD))) == 0;
}

static bool
looks_in(const struct fib_rule_hdr *rule, const struct follow_attributes *attributes, uint8_t table)
{
	return rule->action == FR_ACT_TO_TBL && rule->table == table &&
	       attributes->of[FRA_SUPPRESS_IFGROUP] == NULL &&
	       (attributes->of[FRA_SUPPRESS_PREFIXLEN] == NULL ||
		follow_attribute_u32(attributes->of[FRA_SUPPRESS_PREFIXLEN]) == UINT32_MAX);
}

/* A dump gives them by priority. Those after the main table's get only frames without a route. */
int
follow_take_rule(void *context, const struct nlmsghdr *message)
{
	struct follower *follower = context;
	struct follow_attributes attributes;
	const struct fib_rule_hdr *rule = follow_message_read(&attributes, message, sizeof(*rule));

	if (rule == NULL || !follow_is_ip(rule->family))
		return 0;

	const bool is_ipv6 = rule->family == AF_INET6;

	follower->is_stale |= follower->phase != FOLLOW_DUMPING;
	follower->has_rules[is_ipv6] |= follower->phase == FOLLOW_DUMPING;
	if (follower->phase != FOLLOW_DUMPING || follower->reaches_main[is_ipv6] ||
	    looks_in(rule, &attributes, RT_TABLE_LOCAL))
		return 0;
	if (looks_in(rule, &attributes, RT_TABLE_MAIN)) {
		follower->reaches_main[is_ipv6] = matches_all(rule, &attributes);
		return 0;
	}
	for (size_t i = 0; i < follower->port_count; i++) {
		struct follow_link *link =
			follow_find_link(follower, follower->ports[i].pair.interface);

		if (link != NULL && may_match(rule, &attributes, link))
			link->has_policy[is_ipv6] = true;
	}
	return 0;
}

static enum xdpmd_ingress
ingress_of(const struct follower *follower, const struct follow_link *link, bool is_ipv6)
{
	if (link == NULL || link->master != 0)
		return XDPMD_INGRESS_LOCAL;
	if (!link->forwards[is_ipv6])
		return XDPMD_INGRESS_DISABLED;
	if (link->has_policy[is_ipv6] ||
	    follower->has_rules[is_ipv6] != follower->reaches_main[is_ipv6])
		return XDPMD_INGRESS_LOCAL;
	return XDPMD_INGRESS_FORWARDS;
}

static void
warn_of(const struct follower *follower, const struct follow_link *link, int version,
	enum xdpmd_ingress ingress)
{
	if (ingress == XDPMD_INGRESS_DISABLED)
		follow_warn(follower,
			    "%s: IPv%d is not forwarded, since net.ipv%d.conf.%s.forwarding is 0",
			    link->name, version, version, link->name);
	else if (ingress == XDPMD_INGRESS_LOCAL)
		follow_warn(follower, "%s: IPv%d is left to Linux, since %s", link->name, version,
			    link->master != 0 ? "the interface has a master"
					      : "a policy rule comes before the main table");
}

int
follow_tell_ingress(struct follower *follower)
{
	int result = 0;

	for (size_t i = 0; i < 2 * follower->port_count && result == 0; i++) {
		struct follow_port *port = &follower->ports[i / 2];
		const struct follow_link *link = follow_find_link(follower, port->pair.interface);
		const bool is_ipv6 = i % 2;
		const enum xdpmd_ingress ingress = ingress_of(follower, link, is_ipv6);

		if (link != NULL && port->warned[is_ipv6] != ingress)
			warn_of(follower, link, is_ipv6 ? 6 : 4, ingress);
		port->warned[is_ipv6] = ingress;
		result = follower->sink->set_ingress(follower->sink, port->pair.port,
						     is_ipv6 ? AF_INET6 : AF_INET, ingress);
	}
	return result;
}
