/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/joining.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "exec/bpf/bpf.h"
#include "exec/net/net.h"

union descriptors {
	struct cmsghdr header;
	char room[CMSG_SPACE(JOINING_FDS_MAX * sizeof(int))];
};

const struct trap *const trap_tables[] = {bpf_traps,   ring_traps, file_traps,
					  limit_traps, net_traps,  NULL};

int
joining_send(int connection, const void *bytes, size_t size, const int *fds, unsigned int count)
{
	union descriptors descriptors = {
		.header = {CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	struct iovec part = {(void *)(uintptr_t)bytes, size};
	const struct msghdr message = {.msg_iov = &part,
				       .msg_iovlen = 1,
				       .msg_control = &descriptors,
				       .msg_controllen =
					       count > 0 ? descriptors.header.cmsg_len : 0};

	if (count > 0)
		memcpy(CMSG_DATA(&descriptors.header), fds, count * sizeof(int));
	return sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int
joining_receive(int connection, void *bytes, size_t size, int fds[JOINING_FDS_MAX])
{
	union descriptors descriptors;
	struct iovec part = {bytes, size};
	struct msghdr message = {.msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &descriptors,
				 .msg_controllen = CMSG_LEN(JOINING_FDS_MAX * sizeof(int))};
	ssize_t received = TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC));

	if (received != (ssize_t)size)
		return received < 0 ? -errno : received == 0 ? -ECONNRESET : -EPROTO;
	if (CMSG_FIRSTHDR(&message) == NULL)
		return 0;

	size_t fds_size = descriptors.header.cmsg_len - CMSG_LEN(0);

	memcpy(fds, CMSG_DATA(&descriptors.header), fds_size);
	return fds_size / sizeof(int);
}
