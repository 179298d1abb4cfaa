/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/net.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

#include <rte_string_fns.h>

#include "exec/net/ioctls.h"
#include "exec/net/routes.h"
#include "exec/net/sockets.h"
#include "exec/net/transfer.h"
#include "exec/net/twins.h"
#include "xdp/base/error.h"
#include "xdpmd.h"

static pthread_mutex_t refresh_lock = PTHREAD_MUTEX_INITIALIZER;

/* Why a twin is missing or out of date, for the next client that looks. */
static pthread_mutex_t problem_lock = PTHREAD_MUTEX_INITIALIZER;
static char problem[XDP_ERROR_SIZE];

static long
open_netlink(struct call *call)
{
	char line[sizeof(problem)];

	pthread_mutex_lock(&problem_lock);
	memcpy(line, problem, sizeof(line));
	pthread_mutex_unlock(&problem_lock);
	if (*line != '\0')
		call_say(call, "%s", line);
	return socket_open_netlink(call);
}

/* These arguments are ints, and the upper half of their registers may hold anything. */
#define MASKED(argument, mask, value) {argument, SCMP_CMP_MASKED_EQ, (uint32_t)(mask), value}
#define EQUAL(argument, value) MASKED(argument, UINT32_MAX, value)
#define IN_WINDOW(end, size, name, answer, ...)                                                    \
	{                                                                                          \
		SCMP_SYS(name), answer,                                                            \
		{                                                                                  \
			MASKED(0, -(size), (end) - (size)), __VA_ARGS__                            \
		}                                                                                  \
	}
#define ON_NETLINK(...) SOCKET_WINDOWS(IN_WINDOW, __VA_ARGS__)

#define SOCKET_TYPE_MASK 0xf

const struct trap net_traps[] = {
	{SCMP_SYS(socket), open_netlink, {EQUAL(0, AF_NETLINK)}},
	{SCMP_SYS(socket), socket_refuse_xdp, {EQUAL(0, AF_XDP)}},
	{SCMP_SYS(socket), socket_refuse_packet, {EQUAL(0, AF_PACKET)}},
	{SCMP_SYS(socket),
	 socket_refuse_packet,
	 {EQUAL(0, AF_INET), MASKED(1, SOCKET_TYPE_MASK, SOCK_PACKET)}},
	{SCMP_SYS(ioctl), interface_ioctl, {MASKED(1, IOCTL_TYPE_MASK, IOCTL_TYPE_SOCKET)}},
	{SCMP_SYS(ioctl), interface_ioctl, {MASKED(1, IOCTL_TYPE_MASK, IOCTL_TYPE_WIRELESS)}},
	ON_NETLINK(write, netlink_send),
	ON_NETLINK(writev, netlink_send),
	ON_NETLINK(send, netlink_send),
	ON_NETLINK(sendto, netlink_send),
	ON_NETLINK(sendmsg, netlink_send),
	ON_NETLINK(sendmmsg, netlink_send),
	ON_NETLINK(read, netlink_receive),
	ON_NETLINK(readv, netlink_receive),
	ON_NETLINK(recv, netlink_receive),
	ON_NETLINK(recvfrom, netlink_receive),
	ON_NETLINK(recvmsg, netlink_receive),
	ON_NETLINK(recvmmsg, netlink_receive),
	ON_NETLINK(recvmmsg_time64, netlink_receive),
	ON_NETLINK(dup, socket_duplicate),
	ON_NETLINK(fcntl, socket_duplicate, EQUAL(1, F_DUPFD)),
	ON_NETLINK(fcntl, socket_duplicate, EQUAL(1, F_DUPFD_CLOEXEC)),
	ON_NETLINK(fcntl64, socket_duplicate, EQUAL(1, F_DUPFD)),
	ON_NETLINK(fcntl64, socket_duplicate, EQUAL(1, F_DUPFD_CLOEXEC)),
	{0},
};

/* An application that has ended has no ports. */
static int
refresh(void)
{
	struct session_port ports[RTE_MAX_ETHPORTS];
	int count = application_ports(ports);

	if (count < 0 && count != -ENXIO)
		return count;
	count = RTE_MAX(count, 0);

	int result = twins_match(ports, count);

	routes_set_ports(ports, count);
	return result;
}

void
net_refresh(void)
{
	pthread_mutex_lock(&refresh_lock);

	const char *outcome = refresh() < 0 ? xdpmd_last_error() : "";

	pthread_mutex_lock(&problem_lock);
	rte_strlcpy(problem, outcome, sizeof(problem));
	pthread_mutex_unlock(&problem_lock);
	pthread_mutex_unlock(&refresh_lock);
}

int
net_start(void)
{
	return sockets_start() < 0 || twins_start() < 0 ? xdp_failure() : refresh();
}
