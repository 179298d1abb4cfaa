/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps what bpf_fib_lookup() sees equal to the routes and neighbours of Linux.
 *
 *     follower = follow_open(follow_sink_api(), warn, NULL);
 *     follow_set_pairs(follower, pairs, count);
 *     while (follow_process(follower) == 0)
 *             poll(&(struct pollfd){follow_fd(follower), POLLIN}, 1, -1);
 *     follow_close(follower);
 *
 * It starts no thread, and calls on one follower must not overlap. A function that returns int
 * gives a negative errno value on failure, and one that returns a pointer gives NULL.
 *
 * As in the kernel, a look-up finds a followed route only while the interface on which the frame
 * came in has forwarding on: net.ipv4.conf.NAME.forwarding and net.ipv6.conf.NAME.forwarding.
 */

#ifndef FOLLOW_FOLLOW_H
#define FOLLOW_FOLLOW_H

#include <stddef.h>
#include <stdint.h>

struct follow_sink;
struct follower;

/* Why the calling thread's last call here failed. */
const char *follow_last_error(void);

/* The tables of this process, through xdpmd.h alone. */
struct follow_sink *follow_sink_api(void);

/* Returns a new connection to the control socket, of which nothing was read, or -errno. */
typedef int follow_connect_fn(void *context);

/* The tables of a running application. It calls `connect` once, before it returns. */
struct follow_sink *follow_sink_channel(follow_connect_fn *connect, void *context);

/* Gets a line for the user, such as why traffic is left to Linux. */
typedef void follow_warn_fn(void *context, const char *line);

/*
 * Follows the network namespace that the calling thread is in now. It takes over `sink`, also if it
 * fails, and passes on the failure of a NULL one. `warn` may be NULL.
 */
struct follower *follow_open(struct follow_sink *sink, follow_warn_fn *warn, void *context);

struct follow_pair {
	uint32_t interface; /* the ifindex in Linux */
	uint32_t port;	    /* the ifindex that xdpmd_port_query() gives */
};

/* Takes the place of the former list, from the next follow_process() on. None may come twice. */
int follow_set_pairs(struct follower *follower, const struct follow_pair *pairs, size_t count);

/* Readable while follow_process() has work, which is at least once a second. */
int follow_fd(const struct follower *follower);

/*
 * Does what is pending, and waits for no more. Look-ups then see what Linux had when it was called,
 * except that tables which are slow to read are not read anew at once. With a million routes it can
 * take seconds. After a failure, such as full tables, only follow_close() is left.
 */
int follow_process(struct follower *follower);

/* Takes its routes and neighbours out of the tables. Accepts NULL. */
void follow_close(struct follower *follower);

#endif
