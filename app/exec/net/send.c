/* SPDX-License-Identifier: BSD-3-Clause */

/* What clients send on their netlink sockets. */

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>

#include "exec/net/links.h"
#include "exec/net/refusals.h"
#include "exec/net/routes.h"
#include "exec/net/sockets.h"
#include "exec/net/transfer.h"
#include "xdpmd.h"

#define DATAGRAM_MAX (16u << 20)

static bool
goes_to_kernel(const struct transfer *transfer)
{
	const struct msghdr *header = &transfer->header;
	struct sockaddr_nl name;

	if (header->msg_name == NULL || header->msg_namelen == 0)
		return true;
	return header->msg_namelen >= sizeof(name) &&
	       call_read(transfer->call, (uintptr_t)header->msg_name, &name, sizeof(name)) == 0 &&
	       name.nl_family == AF_NETLINK && name.nl_pid == 0;
}

static bool
needs_keeper(const struct transfer *transfer, const void *datagram)
{
	const struct nlmsghdr *message;

	FOR_EACH_MESSAGE(message, datagram, transfer->size)
		if (request_parse(message, transfer->protocol, &socket_families).kind !=
		    REQUEST_PLAIN)
			return true;
	return false;
}

/* The first send binds a socket to the id of its process, which would be the keeper's. */
static int
bind_as_client(const struct transfer *transfer)
{
	struct sockaddr_nl name = {0};
	socklen_t size = sizeof(name);

	if (getsockname(transfer->socket, (struct sockaddr *)&name, &size) < 0)
		return -errno;
	if (name.nl_pid != 0)
		return 0;
	name.nl_pid = transfer->call->thread;
	/* If that is taken, the kernel picks another, as it would have. */
	return bind(transfer->socket, (struct sockaddr *)&name, size) < 0 && errno == ENOMEM
		       ? -ENOMEM
		       : 0;
}

static int
serve(const struct transfer *transfer, struct nlmsghdr *message, const struct request *request)
{
	if (request->kind == REQUEST_REFUSED) {
		if (request->reason != NULL)
			call_say(transfer->call, "%s", request->reason);
		return refusal_send(transfer->socket, message, request->error, request->reason);
	}
	if (request->kind == REQUEST_LINK) {
		int result = link_apply(transfer->call, &request->link);

		if (result < 0)
			return refusal_send(transfer->socket, message, -result, xdpmd_last_error());
		request_drop_xdp(message);
	}
	return socket_tell_kernel(transfer->socket, message);
}

/* One by one, so that the answers keep their order. */
static long
serve_all(const struct transfer *transfer, void *datagram)
{
	struct nlmsghdr *message;
	bool routes = false;
	int result = bind_as_client(transfer);

	FOR_EACH_MESSAGE(message, datagram, transfer->size) {
		struct request request =
			request_parse(message, transfer->protocol, &socket_families);

		routes |= request.kind == REQUEST_ROUTING;
		if (result == 0)
			result = serve(transfer, message, &request);
	}
	if (routes)
		routes_changed(transfer->call);
	return result < 0 ? result : transfer_result(transfer, transfer->size);
}

static long
examine(const struct transfer *transfer, void *datagram)
{
	if (transfer_gather(transfer, datagram, transfer->size) < 0)
		return -EFAULT;
	/* The keeper lends no client its rights. The kernel refuses such a client's changes. */
	if (!needs_keeper(transfer, datagram) || (transfer->protocol == NETLINK_ROUTE &&
						  !call_is_capable(transfer->call, CAP_NET_ADMIN)))
		return CALL_CONTINUE;
	return transfer->call->may_wait ? serve_all(transfer, datagram) : CALL_WAITS;
}

static long
send_datagram(struct transfer *transfer)
{
	if (transfer->size == 0 || (transfer->flags & MSG_OOB) || !goes_to_kernel(transfer))
		return CALL_CONTINUE;
	if (transfer->size > DATAGRAM_MAX)
		return -EMSGSIZE;

	void *datagram = malloc(transfer->size);
	long result = datagram != NULL ? examine(transfer, datagram) : -ENOBUFS;

	free(datagram);
	return result;
}

long
netlink_send(struct call *call)
{
	return transfer_answer(call, send_datagram);
}
