/* SPDX-License-Identifier: BSD-3-Clause */

#include "follow/netlink.h"

#include <errno.h>
#include <string.h>

#include "follow/error.h"

#define QUEUE_BYTES (16 << 20)

/* More than the queue can hold, since Linux doubles its size and takes over 512 bytes for each. */
#define EVENTS_PER_READ (2 * QUEUE_BYTES / 512)

static struct mnl_socket *
open_socket(int flags)
{
	struct mnl_socket *opened = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | flags);

	if (opened != NULL && mnl_socket_bind(opened, 0, MNL_SOCKET_AUTOPID) == 0)
		return opened;
	follow_fail_errno("netlink cannot be opened");
	if (opened != NULL)
		mnl_socket_close(opened);
	return NULL;
}

int
follow_netlink_open(struct follow_netlink *netlink)
{
	static const int groups[] = {
		RTNLGRP_LINK,	      RTNLGRP_NEIGH,	    RTNLGRP_NEXTHOP,
		RTNLGRP_IPV4_ROUTE,   RTNLGRP_IPV6_ROUTE,   RTNLGRP_IPV4_RULE,
		RTNLGRP_IPV6_RULE,    RTNLGRP_IPV4_IFADDR,  RTNLGRP_IPV6_IFADDR,
		RTNLGRP_IPV4_NETCONF, RTNLGRP_IPV6_NETCONF,
	};
	const int size = QUEUE_BYTES;

	netlink->events = open_socket(SOCK_NONBLOCK);
	netlink->requests = netlink->events != NULL ? open_socket(0) : NULL;
	if (netlink->requests == NULL)
		return -errno;

	const int fd = mnl_socket_get_fd(netlink->events);

	/* The second needs privilege. A short queue only costs more readings of the tables. */
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size));
	for (size_t i = 0; i < MNL_ARRAY_SIZE(groups); i++)
		if (setsockopt(fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &groups[i],
			       sizeof(*groups)) < 0)
			return follow_fail_errno("netlink does not tell of changes");
	return 0;
}

void
follow_netlink_close(struct follow_netlink *netlink)
{
	if (netlink->events != NULL)
		mnl_socket_close(netlink->events);
	if (netlink->requests != NULL)
		mnl_socket_close(netlink->requests);
}

static int
receive(const struct mnl_socket *from, char *buffer)
{
	ssize_t size;

	do
		size = mnl_socket_recvfrom(from, buffer, FOLLOW_BUFFER_SIZE);
	while (size < 0 && errno == EINTR);
	return size < 0 ? -errno : (int)size;
}

/* Of an acknowledgement, or of the end of a dump. */
static int
error_of(const struct nlmsghdr *message)
{
	return mnl_nlmsg_get_payload_len(message) >= sizeof(int)
		       ? *(const int *)mnl_nlmsg_get_payload(message)
		       : 0;
}

/*
 * Returns 1 at the end of an answer. mnl_cb_run() would give up on an interrupted dump, and would
 * overlook an error at its end.
 */
static int
hand_out(struct follow_netlink *netlink, const char *buffer, int size, follow_message_fn *callback,
	 void *context)
{
	for (const struct nlmsghdr *message = (const void *)buffer; mnl_nlmsg_ok(message, size);
	     message = mnl_nlmsg_next(message, &size)) {
		netlink->was_interrupted |= (message->nlmsg_flags & NLM_F_DUMP_INTR) != 0;
		if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
			return error_of(message) >= 0 ? 1
						      : follow_fail(-error_of(message),
								    "Linux refuses a request: %s",
								    strerror(-error_of(message)));

		int result = callback != NULL ? callback(context, message) : 0;

		if (result < 0)
			return result;
	}
	return 0;
}

int
follow_netlink_read(struct follow_netlink *netlink, follow_message_fn *callback, void *context)
{
	for (int i = 0; i < EVENTS_PER_READ; i++) {
		int result = receive(netlink->events, netlink->event);

		if (result == -EAGAIN)
			break;
		if (result == -ENOBUFS)
			netlink->has_lost = true;
		else if (result < 0)
			return follow_fail_errno("netlink cannot be read");
		else if (hand_out(netlink, netlink->event, result, callback, context) < 0)
			return -errno;
	}
	return 0;
}

static int
ask(struct follow_netlink *netlink, struct nlmsghdr *request, follow_message_fn *callback,
    void *context)
{
	int result = 0;

	request->nlmsg_flags |= NLM_F_REQUEST;
	request->nlmsg_seq = ++netlink->sequence;
	if (mnl_socket_sendto(netlink->requests, request, request->nlmsg_len) < 0)
		return follow_fail_errno("netlink cannot be written");
	while (result == 0) {
		int size = receive(netlink->requests, netlink->answer);

		result = size < 0 ? follow_fail_errno("netlink cannot be read")
				  : hand_out(netlink, netlink->answer, size, callback, context);
	}
	return result < 0 ? result : 0;
}

int
follow_netlink_dump(struct follow_netlink *netlink, uint16_t type, size_t header_size,
		    follow_message_fn *callback, void *context)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(netlink->answer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_DUMP;
	mnl_nlmsg_put_extra_header(request, header_size);

	int result = ask(netlink, request, callback, context);

	/* A kernel that is built without policy rules has none. */
	return result == -EOPNOTSUPP && type == RTM_GETRULE ? 0 : result;
}

int
follow_netlink_tell(struct follow_netlink *netlink, struct nlmsghdr *request)
{
	request->nlmsg_flags |= NLM_F_ACK;
	return ask(netlink, request, NULL, NULL);
}

void
follow_attributes_read(struct follow_attributes *attributes, const void *start, size_t size)
{
	const struct nlattr *attr;

	*attributes = (struct follow_attributes){.types = 0};
	mnl_attr_for_each_payload(start, size)
	{
		const uint16_t type = mnl_attr_get_type(attr);

		attributes->types |= UINT64_C(1) << (type < 63 ? type : 63);
		if (type < FOLLOW_ATTRIBUTES)
			attributes->of[type] = attr;
	}
}

const void *
follow_message_read(struct follow_attributes *attributes, const struct nlmsghdr *message,
		    size_t header_size)
{
	const size_t size = mnl_nlmsg_get_payload_len(message);

	if (size < MNL_ALIGN(header_size))
		return NULL;
	follow_attributes_read(attributes, mnl_nlmsg_get_payload_offset(message, header_size),
			       size - MNL_ALIGN(header_size));
	return mnl_nlmsg_get_payload(message);
}

bool
follow_attribute_copy(const struct nlattr *attribute, void *to, size_t size)
{
	if (attribute == NULL || mnl_attr_get_payload_len(attribute) != size)
		return false;
	memcpy(to, mnl_attr_get_payload(attribute), size);
	return true;
}

uint32_t
follow_attribute_u32(const struct nlattr *attribute)
{
	uint32_t value = 0;

	follow_attribute_copy(attribute, &value, sizeof(value));
	return value;
}
