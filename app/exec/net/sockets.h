/* SPDX-License-Identifier: BSD-3-Clause */

/* The sockets of clients: those that are made among the twins, and those that are refused. */

#ifndef EXEC_NET_SOCKETS_H
#define EXEC_NET_SOCKETS_H

#include "exec/base/call.h"
#include "exec/net/message.h"

/*
 * A filter sees only the number of a descriptor. So netlink sockets get numbers in these windows,
 * and no other traffic is trapped. The small ones are for clients with a low RLIMIT_NOFILE.
 * Each has an end and a size, which is a power of two.
 */
#define SOCKET_WINDOWS(each, ...)                                                                  \
	each(1024, 64, __VA_ARGS__), each(256, 4, __VA_ARGS__), each(64, 4, __VA_ARGS__)

extern struct families socket_families;

int sockets_start(void);

/* Traps. */
long socket_open_netlink(struct call *call);
long socket_duplicate(struct call *call);
long socket_refuse_xdp(struct call *call);
long socket_refuse_packet(struct call *call);

/*
 * Returns the keeper's descriptor for the call's first argument, and sets `protocol`. It is
 * negative if that is anything but a netlink socket among the twins.
 */
int socket_borrow(const struct call *call, int *protocol);

/* An option that is a number, or -1. */
int socket_option(int socket, int level, int name);

int socket_tell_kernel(int socket, const struct nlmsghdr *message);

#endif
