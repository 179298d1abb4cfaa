/* SPDX-License-Identifier: BSD-3-Clause */

/* The keeper's own netlink requests. Failures set a message. */

#ifndef EXEC_NET_KERNEL_H
#define EXEC_NET_KERNEL_H

#include <libmnl/libmnl.h>

union kernel_request {
	struct nlmsghdr header;
	char bytes[512];
};

/* In the calling thread's network namespace. */
struct mnl_socket *kernel_open(int protocol);

struct nlmsghdr *kernel_begin(union kernel_request *room, uint16_t type, uint16_t flags);

/* Gives each answer to `callback`, which may be NULL, and waits for the acknowledgement. */
int kernel_ask(struct mnl_socket *socket, const struct nlmsghdr *request, mnl_cb_t callback,
	       void *context);

#endif
