/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/genetlink.h>
#include <sys/resource.h>
#include <unistd.h>

#include "exec/net/kernel.h"
#include "xdp/base/error.h"

#define WINDOW(end, size, ...) {(end) - (size), end}

static const struct window {
	int first;
	int end;
} windows[] = {SOCKET_WINDOWS(WINDOW)};

struct families socket_families;

static uint64_t twins_namespace;

static uint64_t
namespace_of(int socket)
{
	uint64_t cookie = 0;

	getsockopt(socket, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof(cookie)});
	return cookie;
}

static int
note_family(const struct nlmsghdr *message, void *id)
{
	message_read(message_find(message, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID), id, sizeof(uint16_t));
	return MNL_CB_OK;
}

static int
find_family(struct mnl_socket *generic, const char *name, uint16_t *id)
{
	union kernel_request room;
	struct nlmsghdr *request = kernel_begin(&room, GENL_ID_CTRL, 0);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	header->cmd = CTRL_CMD_GETFAMILY;
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, name);

	int result = kernel_ask(generic, request, note_family, id);

	return result == -ENOENT ? 0 : result;
}

int
sockets_start(void)
{
	struct mnl_socket *generic = kernel_open(NETLINK_GENERIC);

	if (generic == NULL)
		return xdp_failure();
	twins_namespace = namespace_of(mnl_socket_get_fd(generic));

	int result = find_family(generic, "netdev", &socket_families.netdev);

	if (result == 0)
		result = find_family(generic, "ethtool", &socket_families.ethtool);
	mnl_socket_close(generic);
	return result < 0 ? xdp_fail_in(result, "cannot ask generic netlink") : 0;
}

/* From the top down, which keeps away from the number that the client's next open() will take. */
static int
find_place(const struct call *call, int lowest, rlim_t limit)
{
	struct stat status;

	for (size_t i = 0; i < RTE_DIM(windows); i++)
		for (int fd = windows[i].end - 1; fd >= RTE_MAX(windows[i].first, lowest); fd--)
			if ((rlim_t)fd < limit && call_stat(call, fd, &status) < 0)
				return fd;
	return -1;
}

/* Ends the call with a descriptor in a window. As a last resort it lifts the limit meanwhile. */
static long
answer_in_window(const struct call *call, int own, int lowest, bool close_on_exec)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

	/* The limit of another user's process is secret, and most likely the usual one. */
	prlimit(call->thread, RLIMIT_NOFILE, NULL, &limit);

	int place = find_place(call, lowest, limit.rlim_cur);

	if (place >= 0)
		return call_answer_with(call, own, place, close_on_exec);
	place = find_place(call, lowest, limit.rlim_max);
	if (place < 0 || prlimit(call->thread, RLIMIT_NOFILE,
				 &(struct rlimit){place + 1, limit.rlim_max}, NULL) < 0) {
		call_say(call,
			 "no descriptor is free for a netlink socket: they need one from %d to %d, "
			 "within `ulimit -Hn`",
			 windows[0].first, windows[0].end - 1);
		return -EMFILE;
	}

	long result = call_give_as(call, own, place, close_on_exec);

	prlimit(call->thread, RLIMIT_NOFILE, &limit, NULL);
	return result;
}

long
socket_open_netlink(struct call *call)
{
	const int type = call->args[1], protocol = call->args[2];

	if (protocol != NETLINK_ROUTE && protocol != NETLINK_GENERIC)
		return CALL_CONTINUE;

	int own = socket(AF_NETLINK, type | SOCK_CLOEXEC, protocol);

	if (own < 0)
		return -errno;

	long result = answer_in_window(call, own, 0, type & SOCK_CLOEXEC);

	close(own);
	return result;
}

/* A copy outside the windows would lead past us, to the bare twins. */
long
socket_duplicate(struct call *call)
{
	const bool is_dup = call->number == SCMP_SYS(dup);
	const int command = is_dup ? F_DUPFD : call->args[1], lowest = is_dup ? 0 : call->args[2];
	int protocol, own = lowest >= 0 ? socket_borrow(call, &protocol) : -1;

	if (own < 0)
		return CALL_CONTINUE;

	long result = answer_in_window(call, own, lowest, command == F_DUPFD_CLOEXEC);

	close(own);
	return result;
}

long
socket_refuse_xdp(struct call *call)
{
	call_say(call, "AF_XDP sockets are not supported: an application gets the frames of an "
		       "XSKMAP from a net_xsk port");
	return -EAFNOSUPPORT;
}

/* Among the twins it would hear nothing, and elsewhere a twin's ifindex names another interface. */
long
socket_refuse_packet(struct call *call)
{
	call_say(call,
		 "AF_PACKET sockets are not supported: Linux never gets the frames of a port, "
		 "but `xdpmd capture` shows them");
	return -EAFNOSUPPORT;
}

int
socket_option(int socket, int level, int name)
{
	int value;

	return getsockopt(socket, level, name, &value, &(socklen_t){sizeof(value)}) == 0 ? value
											 : -1;
}

int
socket_borrow(const struct call *call, int *protocol)
{
	const int own = call_borrow(call, call->args[0]);

	if (own < 0)
		return own;
	if (socket_option(own, SOL_SOCKET, SO_DOMAIN) == AF_NETLINK &&
	    namespace_of(own) == twins_namespace) {
		*protocol = socket_option(own, SOL_SOCKET, SO_PROTOCOL);
		return own;
	}
	close(own);
	return -ENOTSOCK;
}

int
socket_tell_kernel(int socket, const struct nlmsghdr *message)
{
	static const struct sockaddr_nl kernel = {AF_NETLINK};

	return sendto(socket, message, message->nlmsg_len, MSG_DONTWAIT,
		      (const struct sockaddr *)&kernel, sizeof(kernel)) < 0
		       ? -errno
		       : 0;
}
