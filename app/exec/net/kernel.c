/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/kernel.h"

#include <errno.h>
#include <string.h>

#include "xdp/base/error.h"

#define ANSWER_MAX 16384

struct mnl_socket *
kernel_open(int protocol)
{
	struct mnl_socket *socket = mnl_socket_open2(protocol, SOCK_CLOEXEC);

	if (socket == NULL)
		xdp_fail(errno, "cannot open a netlink socket: %s", strerror(errno));
	return socket;
}

struct nlmsghdr *
kernel_begin(union kernel_request *room, uint16_t type, uint16_t flags)
{
	memset(room, 0, sizeof(*room));

	struct nlmsghdr *request = mnl_nlmsg_put_header(room);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	return request;
}

int
kernel_ask(struct mnl_socket *socket, const struct nlmsghdr *request, mnl_cb_t callback,
	   void *context)
{
	uint32_t answer[ANSWER_MAX / sizeof(uint32_t)];
	int state = mnl_socket_sendto(socket, request, request->nlmsg_len) < 0 ? MNL_CB_ERROR
									       : MNL_CB_OK;

	while (state == MNL_CB_OK) {
		ssize_t size = mnl_socket_recvfrom(socket, answer, sizeof(answer));

		state = size < 0 ? MNL_CB_ERROR : mnl_cb_run(answer, size, 0, 0, callback, context);
	}
	return state == MNL_CB_STOP ? 0 : xdp_fail(errno, "%s", strerror(errno));
}
