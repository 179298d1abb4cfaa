/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Refusing a netlink request. Clients believe only what comes from the kernel, so the kernel is
 * sent a ticket: a message that it refuses too. Its answer is swapped for ours when it is read.
 */

#ifndef EXEC_NET_REFUSALS_H
#define EXEC_NET_REFUSALS_H

#include "exec/net/message.h"

/* Sends the ticket on the client's socket. `error` is positive, and `reason` may be NULL. */
int refusal_send(int socket, const struct nlmsghdr *request, int error, const char *reason);

/* Returns ours, which the caller frees, if the datagram is the answer to a ticket. Or NULL. */
struct nlmsghdr *refusal_for(const void *datagram, size_t size);

#endif
