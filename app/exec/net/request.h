/* SPDX-License-Identifier: BSD-3-Clause */

/* What a client's netlink message asks for. Nothing in it is trusted, and nothing is done here. */

#ifndef EXEC_NET_REQUEST_H
#define EXEC_NET_REQUEST_H

#include "exec/net/message.h"

#define REQUEST_NAME_SIZE 128 /* that of an alternative name */
#define REQUEST_ADDRESS_SIZE 6

enum request_kind {
	REQUEST_PLAIN,	 /* the kernel's answer is the right one */
	REQUEST_ROUTING, /* so it is here, and it may change what bpf_fib_lookup() finds */
	REQUEST_LINK,
	REQUEST_REFUSED,
};

/* RTM_SETLINK, RTM_NEWLINK, or an ioctl that does the same. */
struct link_change {
	int32_t ifindex;
	char name[REQUEST_NAME_SIZE]; /* a new one if there is an ifindex */
	bool may_create;
	bool must_create;
	uint32_t flags;
	uint32_t flags_mask;
	bool has_mtu;
	uint32_t mtu;
	bool has_address;
	uint8_t address[REQUEST_ADDRESS_SIZE];
	uint16_t other; /* an attribute that changes more than these, or 0 */

	bool has_program;
	int32_t fd;
	int32_t expected_fd;
	uint32_t xdp_flags;
};

struct request {
	enum request_kind kind;
	struct link_change link;
	/* Of a refusal: a positive errno value, and the reason, if the kernel would not refuse. */
	int error;
	const char *reason;
};

/* `protocol` is NETLINK_ROUTE or NETLINK_GENERIC. */
struct request request_parse(const struct nlmsghdr *message, int protocol,
			     const struct families *families);

/* Makes the kernel pass over the IFLA_XDP of a REQUEST_LINK. */
void request_drop_xdp(struct nlmsghdr *message);

#endif
