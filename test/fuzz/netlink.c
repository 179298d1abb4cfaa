/* SPDX-License-Identifier: BSD-3-Clause */

/* What a client of `xdpmd exec` sends on a netlink socket, and the same bytes as a reply. */

#include <linux/rtnetlink.h>
#include <stdlib.h>

#include "exec/net/reply.h"
#include "exec/net/request.h"
#include "fuzz.h"

static const struct families families = {.netdev = 20, .ethtool = 21};

static void
check_request(struct nlmsghdr *message, int protocol)
{
	const struct request request = request_parse(message, protocol, &families);

	REQUIRE((request.kind == REQUEST_REFUSED) == (request.error > 0));
	if (request.kind != REQUEST_LINK)
		return;
	REQUIRE(memchr(request.link.name, '\0', sizeof(request.link.name)) != NULL);
	request_drop_xdp(message);

	/* The kernel gets the rest as it was checked, and no descriptor. */
	const struct request rest = request_parse(message, protocol, &families);

	REQUIRE(rest.kind == REQUEST_LINK && !rest.link.has_program);
	REQUIRE(rest.link.other == request.link.other && rest.link.mtu == request.link.mtu);
	REQUIRE(message_find(message, sizeof(struct ifinfomsg), IFLA_XDP) == NULL);
}

static void
check_reply(const struct reply *reply)
{
	static const struct reply_port ports[] = {{2}, {3, 7, XDP_ATTACHED_DRV}};
	void *out = calloc(1, REPLY_ROOM(reply->size));

	REQUIRE(out != NULL);

	size_t size = reply_rewrite(reply, ports, RTE_DIM(ports), out), at = 0, out_at = 0;

	REQUIRE(size <= REPLY_ROOM(reply->size));
	while (message_next(reply->bytes, reply->size, &at) != NULL)
		REQUIRE(message_next(out, size, &out_at) != NULL);
	REQUIRE(out_at == size);
	REQUIRE(reply_describes_interfaces(reply) ||
		memcmp(out, reply->bytes, RTE_MIN(size, sizeof(struct nlmsghdr))) == 0);
	free(out);
}

void
fuzz_netlink(const uint8_t *data, size_t size)
{
	static const int protocols[] = {NETLINK_GENERIC, NETLINK_ROUTE};
	void *aligned = malloc(RTE_MAX(size, (size_t)1));
	struct nlmsghdr *message;

	REQUIRE(aligned != NULL);
	memcpy(aligned, data, size);
	for (size_t i = 0; i < RTE_DIM(protocols); i++) {
		check_reply(&(struct reply){aligned, size, protocols[i], &families});
		FOR_EACH_MESSAGE(message, aligned, size)
			check_request(message, protocols[i]);
	}
	free(aligned);
}
