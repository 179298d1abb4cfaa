/* SPDX-License-Identifier: BSD-3-Clause */

/* One view of the many system calls that send or receive a datagram. */

#ifndef EXEC_NET_TRANSFER_H
#define EXEC_NET_TRANSFER_H

#include <sys/socket.h>
#include <sys/uio.h>

#include "exec/base/call.h"

/* Its pointers are the client's. */
struct transfer {
	const struct call *call;
	int socket; /* the keeper's descriptor */
	int protocol;
	int flags;
	struct msghdr header;
	uint64_t header_at;    /* 0 unless the call has one */
	uint64_t name_size_at; /* of recvfrom() */
	size_t size;	       /* of all parts */
	struct iovec parts[UIO_MAXIOV];
};

/* Runs `answer` if the call is on a netlink socket among the twins. Others it leaves alone. */
long transfer_answer(struct call *call, long (*answer)(struct transfer *transfer));

/* Copy the first `size` bytes of the parts. */
int transfer_gather(const struct transfer *transfer, void *bytes, size_t size);
int transfer_scatter(const struct transfer *transfer, const void *bytes, size_t size);

/* What the call returns for a datagram of this size. Of several, only the first is done. */
long transfer_result(const struct transfer *transfer, size_t size);

/* Traps. */
long netlink_send(struct call *call);
long netlink_receive(struct call *call);

#endif
