/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/transfer.h"

#include <errno.h>
#include <unistd.h>

#include "exec/net/sockets.h"

#define IS(call, name) ((call)->number == SCMP_SYS(name))

static void *
pointer(uint64_t argument)
{
	return (void *)(uintptr_t)argument;
}

static bool
takes_several(const struct call *call)
{
	return IS(call, sendmmsg) || IS(call, recvmmsg) || IS(call, recvmmsg_time64);
}

static int
read_parts(struct transfer *transfer, uint64_t address, size_t count)
{
	if (count > RTE_DIM(transfer->parts))
		return -EMSGSIZE;
	transfer->header.msg_iovlen = count;
	return call_read(transfer->call, address, transfer->parts, count * sizeof(struct iovec));
}

static int
read_header(struct transfer *transfer, int flags)
{
	struct msghdr *header = &transfer->header;

	transfer->flags = flags & ~MSG_WAITFORONE;
	transfer->header_at = transfer->call->args[1];
	if (call_read(transfer->call, transfer->header_at, header, sizeof(*header)) < 0)
		return -EFAULT;
	return read_parts(transfer, (uintptr_t)header->msg_iov, header->msg_iovlen);
}

static int
read_arguments(struct transfer *transfer)
{
	const struct call *call = transfer->call;
	const uint64_t *args = call->args;
	struct msghdr *header = &transfer->header;

	if (IS(call, sendmsg) || IS(call, recvmsg))
		return read_header(transfer, args[2]);
	if (takes_several(call))
		return read_header(transfer, args[3]);
	if (IS(call, writev) || IS(call, readv))
		return read_parts(transfer, args[1], args[2]);
	transfer->parts[header->msg_iovlen++] = (struct iovec){pointer(args[1]), args[2]};
	if (!IS(call, write) && !IS(call, read))
		transfer->flags = args[3];
	if (IS(call, sendto)) {
		header->msg_name = pointer(args[4]);
		header->msg_namelen = args[5];
	} else if (IS(call, recvfrom) && args[4] != 0) {
		header->msg_name = pointer(args[4]);
		transfer->name_size_at = args[5];
		return call_read(call, args[5], &header->msg_namelen, sizeof(socklen_t));
	}
	return 0;
}

static long
describe_and_answer(struct transfer *transfer, long (*answer)(struct transfer *transfer))
{
	const struct call *call = transfer->call;

	if (takes_several(call) && (unsigned int)call->args[2] == 0)
		return 0;

	int result = read_arguments(transfer);

	if (result < 0)
		return result;
	for (size_t i = 0; i < transfer->header.msg_iovlen; i++)
		transfer->size += RTE_MIN(transfer->parts[i].iov_len, INT_MAX - transfer->size);
	/* Unlike recv(), these take no datagram when there is no room. */
	if (transfer->size == 0 && (IS(call, read) || IS(call, readv)))
		return 0;
	return answer(transfer);
}

long
transfer_answer(struct call *call, long (*answer)(struct transfer *transfer))
{
	int protocol, socket = socket_borrow(call, &protocol);

	if (socket < 0)
		return CALL_CONTINUE;

	long result = describe_and_answer(&(struct transfer){call, socket, protocol}, answer);

	close(socket);
	return result;
}

static int
copy(const struct transfer *transfer, void *bytes, size_t size, bool to_client)
{
	const struct iovec *part = transfer->parts;

	for (size_t done = 0, piece; done < size; done += piece, part++) {
		const uint64_t theirs = (uintptr_t)part->iov_base;

		piece = RTE_MIN(part->iov_len, size - done);
		if ((to_client ? call_write(transfer->call, theirs, RTE_PTR_ADD(bytes, done), piece)
			       : call_read(transfer->call, theirs, RTE_PTR_ADD(bytes, done),
					   piece)) < 0)
			return -EFAULT;
	}
	return 0;
}

int
transfer_gather(const struct transfer *transfer, void *bytes, size_t size)
{
	return copy(transfer, bytes, size, false);
}

int
transfer_scatter(const struct transfer *transfer, const void *bytes, size_t size)
{
	return copy(transfer, (void *)(uintptr_t)bytes, size, true);
}

long
transfer_result(const struct transfer *transfer, size_t size)
{
	const unsigned int length = size;

	if (!takes_several(transfer->call))
		return size;
	return call_write(transfer->call, transfer->header_at + offsetof(struct mmsghdr, msg_len),
			  &length, sizeof(length)) < 0
		       ? -EFAULT
		       : 1;
}
