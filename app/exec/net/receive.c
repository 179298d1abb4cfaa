/* SPDX-License-Identifier: BSD-3-Clause */

/* What clients read from their netlink sockets. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include <rte_ethdev.h>

#include "exec/bpf/attach.h"
#include "exec/net/refusals.h"
#include "exec/net/reply.h"
#include "exec/net/sockets.h"
#include "exec/net/transfer.h"
#include "xdp/base/clock.h"

/* The kernel makes no part of a dump larger, however much room a reader has. */
#define DUMP_PART_MAX 32768
#define CONTROL_MAX 256
#define SIGNAL_CHECK_MS 20

struct datagram {
	void *bytes;
	size_t size;
	struct sockaddr_nl sender;
	struct msghdr header;
	struct cmsghdr control[CONTROL_MAX / sizeof(struct cmsghdr)];
};

/* The kernel sizes the parts of a dump by the most room that it was ever offered. */
static int
read_whole(const struct transfer *transfer, struct datagram *datagram)
{
	ssize_t size = recv(transfer->socket, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);

	if (size < 0)
		return -errno;

	struct iovec room = {.iov_len = RTE_MIN(transfer->size, (size_t)DUMP_PART_MAX)};

	room.iov_len = RTE_MAX(room.iov_len, (size_t)size);
	datagram->bytes = room.iov_base = malloc(room.iov_len + 1);
	if (datagram->bytes == NULL)
		return -ENOBUFS;
	datagram->header = (struct msghdr){
		.msg_name = &datagram->sender,
		.msg_namelen = sizeof(datagram->sender),
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = transfer->header.msg_control != NULL ? datagram->control : NULL,
		.msg_controllen =
			RTE_MIN(transfer->header.msg_controllen, sizeof(datagram->control)),
	};
	size = recvmsg(transfer->socket, &datagram->header,
		       MSG_DONTWAIT | (transfer->flags & (MSG_PEEK | MSG_OOB)));
	datagram->header.msg_iov = NULL;
	datagram->size = size;
	return size < 0 ? -errno : 0;
}

/* Two threads may read one socket, and the datagram must be the one whose size was seen. */
static int
take(const struct transfer *transfer, struct datagram *datagram)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	int result = read_whole(transfer, datagram);
	pthread_mutex_unlock(&lock);

	return result;
}

static struct reply_port
describe(const struct session_port *port)
{
	return (struct reply_port){
		.ifindex = port->twin_ifindex,
		.program_id = port->program_id,
		.mode = attach_mode(port),
		.rx_queues = RTE_MAX(port->rx_queues, 1),
		.tx_queues = RTE_MAX(port->tx_queues, 1),
		.xdp_features = NETDEV_BASIC | NETDEV_REDIRECT | NETDEV_REDIRECT_TARGET |
				NETDEV_FRAGS | (port->sends_chains ? NETDEV_FRAGS_TARGET : 0),
		.rx_metadata =
			(port->rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP ? NETDEV_TIMESTAMP : 0) |
			(port->rx_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH ? NETDEV_HASH : 0) |
			(port->rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP ? NETDEV_VLAN_TAG : 0),
	};
}

static void
replace(struct datagram *datagram, void *bytes, size_t size)
{
	free(datagram->bytes);
	datagram->bytes = bytes;
	datagram->size = size;
}

static int
translate(const struct transfer *transfer, struct datagram *datagram)
{
	const struct reply reply = {datagram->bytes, datagram->size, transfer->protocol,
				    &socket_families};
	struct nlmsghdr *refusal = refusal_for(datagram->bytes, datagram->size);
	struct session_port ports[RTE_MAX_ETHPORTS];
	struct reply_port described[RTE_MAX_ETHPORTS];

	if (refusal != NULL) {
		replace(datagram, refusal, refusal->nlmsg_len);
		return 0;
	}
	if (!reply_describes_interfaces(&reply))
		return 0;
	attach_settle();

	const int count = application_ports(ports);

	if (count < 0)
		return count;
	for (int i = 0; i < count; i++)
		described[i] = describe(&ports[i]);

	void *out = calloc(1, REPLY_ROOM(reply.size));

	if (out == NULL)
		return -ENOBUFS;
	replace(datagram, out, reply_rewrite(&reply, described, count, out));
	return 0;
}

static int
write_sender(const struct transfer *transfer, const struct datagram *datagram)
{
	const struct msghdr *theirs = &transfer->header;
	const socklen_t size = sizeof(datagram->sender);

	if (theirs->msg_name == NULL)
		return 0;
	if (call_write(transfer->call, (uintptr_t)theirs->msg_name, &datagram->sender,
		       RTE_MIN(theirs->msg_namelen, size)) < 0)
		return -EFAULT;
	return call_write(transfer->call,
			  transfer->header_at != 0
				  ? transfer->header_at + offsetof(struct msghdr, msg_namelen)
				  : transfer->name_size_at,
			  &size, sizeof(size));
}

#define WRITE_FIELD(transfer, header, field)                                                       \
	call_write((transfer)->call, (transfer)->header_at + offsetof(struct msghdr, field),       \
		   &(header)->field, sizeof((header)->field))

static int
write_header(const struct transfer *transfer, struct datagram *datagram)
{
	struct msghdr *own = &datagram->header;

	if (transfer->header_at == 0)
		return 0;
	if (datagram->size > transfer->size)
		own->msg_flags |= MSG_TRUNC;
	if (call_write(transfer->call, (uintptr_t)transfer->header.msg_control, datagram->control,
		       own->msg_controllen) < 0 ||
	    WRITE_FIELD(transfer, own, msg_controllen) < 0)
		return -EFAULT;
	return WRITE_FIELD(transfer, own, msg_flags);
}

static long
deliver(const struct transfer *transfer, struct datagram *datagram)
{
	const size_t copied = RTE_MIN(datagram->size, transfer->size);

	if (transfer_scatter(transfer, datagram->bytes, copied) < 0 ||
	    write_sender(transfer, datagram) < 0 || write_header(transfer, datagram) < 0)
		return -EFAULT;
	return transfer_result(transfer, transfer->flags & MSG_TRUNC ? datagram->size : copied);
}

static long
receive_now(const struct transfer *transfer)
{
	struct datagram datagram = {0};
	long result = take(transfer, &datagram);

	if (result == 0 && datagram.sender.nl_pid == 0)
		result = translate(transfer, &datagram);
	if (result == 0)
		result = deliver(transfer, &datagram);
	free(datagram.bytes);
	return result;
}

/* Those for the thread, and those for its process, that it does not block. */
static bool
has_signal(const struct call *call)
{
	unsigned long long own = 0, shared = 0, blocked = 0;
	char line[128];

	snprintf(line, sizeof(line), "/proc/%d/status", call->thread);

	FILE *status = fopen(line, "re");

	if (status == NULL)
		return false;
	while (fgets(line, sizeof(line), status) != NULL) {
		const char *colon = strchr(line, ':');
		unsigned long long *set = strncmp(line, "SigPnd:", 7) == 0   ? &own
					  : strncmp(line, "ShdPnd:", 7) == 0 ? &shared
					  : strncmp(line, "SigBlk:", 7) == 0 ? &blocked
									     : NULL;

		if (set != NULL)
			*set = strtoull(colon + 1, NULL, 16);
	}
	fclose(status);
	return ((own | shared) & ~blocked) != 0;
}

static uint64_t
deadline_of(int socket)
{
	struct timeval limit = {0};

	getsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, &(socklen_t){sizeof(limit)});
	if (!timerisset(&limit) || limit.tv_sec >= INT32_MAX)
		return UINT64_MAX;
	return xdp_clock_ns(CLOCK_MONOTONIC) +
	       (limit.tv_sec * UINT64_C(1000000) + limit.tv_usec) * 1000;
}

/*
 * While a call waits for the keeper, only a fatal signal ends it. So one that has a signal is left
 * to the kernel, which runs the handler and then fails or restarts the call, as is its custom.
 * The signal has to be seen twice: one for the process may be on its way to another thread.
 */
static long
receive_later(const struct transfer *transfer)
{
	const uint64_t deadline = deadline_of(transfer->socket);
	unsigned int signals_seen = 0;
	long result = -EAGAIN;

	while (result == -EAGAIN && xdp_clock_ns(CLOCK_MONOTONIC) < deadline) {
		bool ready = poll(&(struct pollfd){transfer->socket, POLLIN}, 1,
				  signals_seen > 0 ? SIGNAL_CHECK_MS / 4 : SIGNAL_CHECK_MS) > 0;

		if (!call_is_waiting(transfer->call))
			return -EINTR;
		if (ready)
			result = receive_now(transfer);
		else if (!has_signal(transfer->call))
			signals_seen = 0;
		else if (++signals_seen == 2)
			return CALL_CONTINUE;
	}
	return result;
}

static long
receive_datagram(struct transfer *transfer)
{
	long result = receive_now(transfer);

	if (result != -EAGAIN || (transfer->flags & MSG_DONTWAIT) ||
	    (fcntl(transfer->socket, F_GETFL) & O_NONBLOCK))
		return result;
	return transfer->call->may_wait ? receive_later(transfer) : CALL_WAITS;
}

long
netlink_receive(struct call *call)
{
	return transfer_answer(call, receive_datagram);
}
