/* SPDX-License-Identifier: BSD-3-Clause */

/* What the keeper of `xdpmd exec` makes of netlink requests, and of the kernel's replies. */

#include <errno.h>
#include <linux/genetlink.h>
#include <linux/if.h>
#include <linux/lwtunnel.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#include "exec/net/reply.h"
#include "exec/net/request.h"
#include "support/check.h"

#define TEST(name) static void name(void **state __rte_unused)
#define LINK_SIZE sizeof(struct ifinfomsg)
#define TWIN 63

static const struct families families = {.netdev = 20, .ethtool = 21};
static uint32_t room[256], rewritten[REPLY_ROOM(sizeof(room)) / sizeof(uint32_t)];
static struct nlmsghdr *message;

/* Returns the header of the family. */
static void *
begin(uint16_t type, size_t header_size)
{
	memset(room, 0, sizeof(room));
	message = mnl_nlmsg_put_header(room);
	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST;
	return mnl_nlmsg_put_extra_header(message, header_size);
}

static struct ifinfomsg *
begin_link(uint16_t type, int ifindex)
{
	struct ifinfomsg *link = begin(type, LINK_SIZE);

	link->ifi_index = ifindex;
	return link;
}

/* Pairs of a type and a value, up to a type of 0. */
#define PUT_XDP(...) put_xdp((const int32_t[]){__VA_ARGS__, 0})

static void
put_xdp(const int32_t *pairs)
{
	struct nlattr *nest = mnl_attr_nest_start(message, IFLA_XDP);

	for (; *pairs != 0; pairs += 2)
		mnl_attr_put_u32(message, pairs[0], pairs[1]);
	mnl_attr_nest_end(message, nest);
}

static struct request
parse(void)
{
	return request_parse(message, NETLINK_ROUTE, &families);
}

TEST(an_attach_is_read_and_taken_out)
{
	begin_link(RTM_SETLINK, TWIN);
	PUT_XDP(IFLA_XDP_FD, 4);
	PUT_XDP(IFLA_XDP_FD, 5, IFLA_XDP_FLAGS, XDP_FLAGS_REPLACE, IFLA_XDP_EXPECTED_FD, 6);
	mnl_attr_put_u32(message, IFLA_MTU, 1400);

	struct link_change change = parse().link;

	assert_int_equal(parse().kind, REQUEST_LINK);
	assert_true(change.has_program && change.has_mtu && !change.has_address);
	assert_int_equal(change.ifindex, TWIN);
	assert_int_equal(change.fd, 5);
	assert_int_equal(change.expected_fd, 6);
	assert_int_equal(change.xdp_flags, XDP_FLAGS_REPLACE);
	request_drop_xdp(message);
	assert_null(message_find(message, LINK_SIZE, IFLA_XDP));
	assert_int_equal(parse().link.mtu, 1400);
	assert_int_equal(parse().link.other, 0);
}

TEST(a_bad_attach_gets_the_error_of_the_kernel)
{
	static const int32_t invalid[][5] = {
		{IFLA_XDP_FD, 4, IFLA_XDP_FLAGS, XDP_FLAGS_REPLACE},
		{IFLA_XDP_FD, 4, IFLA_XDP_FLAGS, XDP_FLAGS_SKB_MODE | XDP_FLAGS_DRV_MODE},
		{IFLA_XDP_FLAGS, 1 << 20},
		{IFLA_XDP_FD, 4, IFLA_XDP_PROG_ID, 1},
		{IFLA_XDP_ATTACHED, 1},
	};

	for (size_t i = 0; i < RTE_DIM(invalid); i++) {
		begin_link(RTM_NEWLINK, TWIN);
		put_xdp(invalid[i]);
		assert_int_equal(parse().error, EINVAL);
	}
	begin_link(RTM_NEWLINK, TWIN);

	struct nlattr *nest = mnl_attr_nest_start(message, IFLA_XDP);

	mnl_attr_put_u8(message, IFLA_XDP_FD, 4);
	mnl_attr_nest_end(message, nest);
	assert_int_equal(parse().error, ERANGE);
	begin(RTM_SETLINK, LINK_SIZE - 4);
	assert_int_equal(parse().error, EINVAL);
}

TEST(names_are_bounded_and_need_no_null)
{
	static const char long_name[] = "net_xdp_with_a_long_name";

	begin_link(RTM_SETLINK, 0);
	mnl_attr_put_str(message, IFLA_IFNAME, "eth0");
	mnl_attr_put_strz(message, IFLA_ALT_IFNAME, long_name);
	assert_string_equal(parse().link.name, "eth0");
	begin_link(RTM_SETLINK, 0);
	mnl_attr_put_strz(message, IFLA_ALT_IFNAME, long_name);
	assert_string_equal(parse().link.name, long_name);
	mnl_attr_put_strz(message, IFLA_IFNAME, long_name);
	assert_int_equal(parse().error, ERANGE);
}

TEST(all_that_a_request_changes_is_noticed)
{
	struct ifinfomsg *link = begin_link(RTM_NEWLINK, TWIN);

	assert_int_equal(parse().link.flags_mask, 0);
	link->ifi_flags = IFF_PROMISC;
	assert_int_equal(parse().link.flags_mask, UINT32_MAX);
	link->ifi_change = IFF_UP;
	assert_int_equal(parse().link.flags_mask, IFF_UP);
	message->nlmsg_flags |= NLM_F_CREATE | NLM_F_EXCL;
	assert_true(parse().link.may_create && parse().link.must_create);
	mnl_attr_put_u32(message, IFLA_TARGET_NETNSID, 0);
	assert_int_equal(parse().link.other, IFLA_TARGET_NETNSID);
}

TEST(other_requests_are_passed_followed_or_refused)
{
	static const struct {
		uint16_t type;
		enum request_kind kind;
	} cases[] = {
		{RTM_GETLINK, REQUEST_PLAIN},	 {NLMSG_NOOP, REQUEST_PLAIN},
		{RTM_NEWADDR, REQUEST_ROUTING},	 {RTM_DELNEIGH, REQUEST_ROUTING},
		{RTM_NEWROUTE, REQUEST_ROUTING}, {RTM_DELLINK, REQUEST_REFUSED},
		{RTM_NEWQDISC, REQUEST_REFUSED}, {RTM_NEWTFILTER, REQUEST_REFUSED},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		begin(cases[i].type, 0);
		assert_int_equal(parse().kind, cases[i].kind);
	}
	((struct tcmsg *)begin(RTM_NEWQDISC, sizeof(struct tcmsg)))->tcm_parent = TC_H_CLSACT;
	assert_int_equal(parse().kind, REQUEST_PLAIN);
	begin(RTM_NEWROUTE, sizeof(struct rtmsg));
	mnl_attr_put_u16(message, RTA_ENCAP_TYPE, LWTUNNEL_ENCAP_BPF);
	assert_contains(parse().reason, "BPF program");
	begin(GENL_ID_CTRL, GENL_HDRLEN);
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, "ethtool");
	assert_int_equal(request_parse(message, NETLINK_GENERIC, &families).error, ENOENT);
}

TEST(lengths_that_lie_end_the_walk)
{
	static const uint32_t lengths[] = {0, sizeof(*message) - 1, sizeof(room) + 1, 1u << 31,
					   UINT32_MAX};

	for (size_t i = 0; i < RTE_DIM(lengths); i++) {
		begin_link(RTM_SETLINK, TWIN);
		message->nlmsg_len = lengths[i];
		assert_null(message_next(room, sizeof(room), &(size_t){0}));
	}
	begin_link(RTM_SETLINK, TWIN);
	PUT_XDP(IFLA_XDP_FD, 4);
	message->nlmsg_len--;
	assert_false(parse().link.has_program);
}

/* Returns the size of the result. */
static size_t
rewrite(int protocol, struct reply_port port)
{
	const struct reply reply = {room, message->nlmsg_len, protocol, &families};

	assert_true(reply_describes_interfaces(&reply));
	memset(rewritten, 0, sizeof(rewritten));
	return reply_rewrite(&reply, &port, 1, rewritten);
}

static uint32_t
rewritten_xdp(uint16_t type)
{
	const struct nlattr *nest = message_find((void *)rewritten, LINK_SIZE, IFLA_XDP), *inner;

	assert_non_null(nest);
	FOR_EACH_NESTED(inner, nest)
		if (inner->nla_type == type)
			return type == IFLA_XDP_ATTACHED ? mnl_attr_get_u8(inner)
							 : mnl_attr_get_u32(inner);
	return 0;
}

TEST(a_twin_shows_the_program_of_its_port_and_does_not_grow)
{
	begin_link(RTM_NEWLINK, TWIN);
	mnl_attr_put_u32(message, IFLA_NUM_RX_QUEUES, 64);
	PUT_XDP(IFLA_XDP_ATTACHED, XDP_ATTACHED_NONE);
	mnl_attr_put_u32(message, IFLA_LINK, 9);
	mnl_attr_put_u32(message, IFLA_LINK_NETNSID, 0);

	const struct reply_port port = {TWIN, 7, XDP_ATTACHED_DRV, .rx_queues = 2};

	assert_int_equal(rewrite(NETLINK_ROUTE, port), message->nlmsg_len);
	assert_int_equal(rewritten_xdp(IFLA_XDP_ATTACHED), XDP_ATTACHED_DRV);
	assert_int_equal(rewritten_xdp(IFLA_XDP_PROG_ID), 7);
	assert_int_equal(rewritten_xdp(IFLA_XDP_DRV_PROG_ID), 7);
	assert_int_equal(
		mnl_attr_get_u32(message_find((void *)rewritten, LINK_SIZE, IFLA_NUM_RX_QUEUES)),
		2);
	assert_null(message_find((void *)rewritten, LINK_SIZE, IFLA_LINK));

	assert_int_equal(rewrite(NETLINK_ROUTE, (struct reply_port){TWIN}), message->nlmsg_len);
	assert_int_equal(rewritten_xdp(IFLA_XDP_PROG_ID), 0);
	assert_int_equal(rewrite(NETLINK_ROUTE, (struct reply_port){TWIN + 1}), message->nlmsg_len);
	assert_memory_equal(rewritten, room, message->nlmsg_len);
}

TEST(a_twin_has_the_features_of_its_port)
{
	((struct genlmsghdr *)begin(families.netdev, GENL_HDRLEN))->cmd = NETDEV_COMMAND_GET;
	mnl_attr_put_u32(message, NETDEV_IFINDEX, TWIN);
	mnl_attr_put_u64(message, NETDEV_XDP_FEATURES, 0);
	mnl_attr_put_u64(message, NETDEV_RX_METADATA, UINT64_MAX);
	rewrite(NETLINK_GENERIC, (struct reply_port){TWIN, .xdp_features = NETDEV_BASIC});
	assert_int_equal(
		mnl_attr_get_u64(message_find((void *)rewritten, GENL_HDRLEN, NETDEV_XDP_FEATURES)),
		NETDEV_BASIC);
	assert_int_equal(
		mnl_attr_get_u64(message_find((void *)rewritten, GENL_HDRLEN, NETDEV_RX_METADATA)),
		0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_attach_is_read_and_taken_out),
		cmocka_unit_test(a_bad_attach_gets_the_error_of_the_kernel),
		cmocka_unit_test(names_are_bounded_and_need_no_null),
		cmocka_unit_test(all_that_a_request_changes_is_noticed),
		cmocka_unit_test(other_requests_are_passed_followed_or_refused),
		cmocka_unit_test(lengths_that_lie_end_the_walk),
		cmocka_unit_test(a_twin_shows_the_program_of_its_port_and_does_not_grow),
		cmocka_unit_test(a_twin_has_the_features_of_its_port),
	};

	return cmocka_run_group_tests_name("netlink", tests, NULL, NULL);
}
