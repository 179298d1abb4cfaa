/* SPDX-License-Identifier: BSD-3-Clause */

/* A follower's life, and when it does what. */

#include "follow/follower.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <linux/fib_rules.h>
#include <linux/netconf.h>
#include <linux/nexthop.h>

#define SECOND_NS UINT64_C(1000000000)
#define TICK_NS SECOND_NS

/* Tables that took longer to read rest as long, so that a flapping link leaves time for events. */
#define QUICK_READING_NS (SECOND_NS / 10)
#define LEISURE 10

/* In the order of reading. Linux tells of a change, and drops its routes, under one lock. The dumps
 * of links and next hops take that lock, so the routes are gone when their turn comes.
 */
static const struct table {
	uint16_t first_type; /* RTM_NEW, RTM_DEL and RTM_GET follow each other */
	size_t header_size;
	follow_message_fn *take;
} tables[] = {
	{RTM_NEWLINK, sizeof(struct ifinfomsg), follow_take_link},
	{RTM_NEWADDR, sizeof(struct ifaddrmsg), follow_take_address},
	{RTM_NEWNETCONF, sizeof(struct netconfmsg), follow_take_settings},
	{RTM_NEWRULE, sizeof(struct fib_rule_hdr), follow_take_rule},
	{RTM_NEWNEXTHOP, sizeof(struct nhmsg), follow_take_nexthop},
	{RTM_NEWNEIGH, sizeof(struct ndmsg), follow_take_neighbour},
	{RTM_NEWROUTE, sizeof(struct rtmsg), follow_take_route},
};

static uint64_t
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

void
follow_warn(const struct follower *follower, const char *format, ...)
{
	char line[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (follower->warn != NULL)
		follower->warn(follower->context, line);
}

static int
take_event(void *follower, const struct nlmsghdr *message)
{
	for (size_t i = 0; i < MNL_ARRAY_SIZE(tables); i++)
		if (message->nlmsg_type == tables[i].first_type ||
		    message->nlmsg_type == tables[i].first_type + 1)
			return tables[i].take(follower, message);
	return 0;
}

static int
read_events(struct follower *follower)
{
	int result = follow_netlink_read(&follower->netlink, take_event, follower);

	follower->is_stale |= follower->netlink.has_lost;
	return result;
}

static void
forget_tables(struct follower *follower)
{
	follow_forget_routes(follower);
	follow_forget_nexthops(follower);
	follow_forget_links(follower);
}

/* The sink keeps its routes meanwhile. Events that come during the dumps are taken after them. */
static int
read_tables(struct follower *follower)
{
	struct follow_netlink *netlink = &follower->netlink;
	const bool is_repetition = !follower->is_stale;

	forget_tables(follower);
	follow_doubt_neighbours(follower);

	int result = follow_netlink_read(netlink, NULL, NULL);

	netlink->has_lost = netlink->was_interrupted = false;
	follower->is_stale = follower->may_lack = false;
	follower->phase = FOLLOW_DUMPING;
	for (size_t i = 0; i < MNL_ARRAY_SIZE(tables) && result == 0; i++)
		result = follow_netlink_dump(netlink, tables[i].first_type + 2,
					     tables[i].header_size, tables[i].take, follower);
	follower->phase = FOLLOW_CATCHING_UP;
	if (result == 0)
		result = read_events(follower);
	follower->phase = FOLLOW_LISTENING;
	follower->is_stale |= netlink->was_interrupted;
	follower->may_lack |= netlink->has_lost;
	/* Two readings hardly skip the same entry, and on a busy router none is undisturbed. */
	follower->repeats = follower->may_lack && !is_repetition;
	if (result == 0)
		result = follow_sweep_neighbours(follower);
	return result == 0 ? follow_tell_ingress(follower) : result;
}

static uint64_t
next_reading_ns(const struct follower *follower)
{
	if (follower->is_stale)
		return follower->reading_ns > QUICK_READING_NS
			       ? follower->read_ns + follower->reading_ns
			       : follower->read_ns;
	return follower->repeats ? follower->read_ns + LEISURE * follower->reading_ns : UINT64_MAX;
}

/* Setting the timer also clears it. A time of 0 would stop it. */
static void
set_timer(const struct follower *follower)
{
	const uint64_t reading = next_reading_ns(follower);
	const uint64_t next = (reading < follower->tick_ns ? reading : follower->tick_ns) | 1;

	timerfd_settime(follower->timer, TFD_TIMER_ABSTIME,
			&(struct itimerspec){.it_value = {next / SECOND_NS, next % SECOND_NS}},
			NULL);
}

/* A port that was plugged in again has forgotten its ingress. */
static int
tick(struct follower *follower)
{
	int result = follow_tell_ingress(follower);

	follower->tick_ns = now_ns() + TICK_NS;
	return result == 0 ? follow_refresh_neighbours(follower) : result;
}

static int
update(struct follower *follower)
{
	int result = read_events(follower);
	const uint64_t start = now_ns();

	if (result == 0 && start >= next_reading_ns(follower)) {
		result = read_tables(follower);
		follower->read_ns = now_ns();
		follower->reading_ns = follower->read_ns - start;
	}
	if (result == 0 && start >= follower->tick_ns)
		result = tick(follower);
	return result == 0 ? follow_publish_routes(follower) : result;
}

int
follow_process(struct follower *follower)
{
	int result = update(follower);

	if (result == 0)
		result = follower->sink->flush(follower->sink);
	if (follower->sink->has_refused_neighbour && !follower->warned_of_room) {
		follower->warned_of_room = true;
		follow_warn(follower,
			    "the table of neighbours is full: the rest are left to Linux");
	}
	set_timer(follower);
	return result;
}

int
follow_fd(const struct follower *follower)
{
	return follower->epoll;
}

static int
check_pairs(const struct follow_pair *pairs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (pairs[i].interface == 0 || pairs[i].port == 0)
			return follow_fail(EINVAL, "0 is no ifindex");
		for (size_t earlier = 0; earlier < i; earlier++)
			if (pairs[earlier].interface == pairs[i].interface ||
			    pairs[earlier].port == pairs[i].port)
				return follow_fail(EINVAL, "a port or an interface is named twice");
	}
	return 0;
}

int
follow_set_pairs(struct follower *follower, const struct follow_pair *pairs, size_t count)
{
	if (check_pairs(pairs, count) < 0)
		return -EINVAL;

	struct follow_port *ports = calloc(count + 1, sizeof(*ports));

	if (ports == NULL)
		return follow_fail_memory();
	for (size_t i = 0; i < count; i++) {
		ports[i].pair = pairs[i];
		for (size_t former = 0; former < follower->port_count; former++)
			if (follower->ports[former].pair.interface == pairs[i].interface &&
			    follower->ports[former].pair.port == pairs[i].port)
				ports[i] = follower->ports[former];
	}
	free(follower->ports);
	follower->ports = ports;
	follower->port_count = count;
	follower->is_stale = true;
	follower->reading_ns = 0;
	set_timer(follower);
	return 0;
}

static int
watch(const struct follower *follower, int fd)
{
	return epoll_ctl(follower->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN});
}

static int
start(struct follower *follower)
{
	follower->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	follower->epoll = epoll_create1(EPOLL_CLOEXEC);

	int result = follow_netlink_open(&follower->netlink);

	if (result < 0)
		return result;
	if (watch(follower, follower->timer) < 0 ||
	    watch(follower, mnl_socket_get_fd(follower->netlink.events)) < 0)
		return follow_fail_errno("netlink cannot be watched");
	return follow_set_pairs(follower, NULL, 0);
}

struct follower *
follow_open(struct follow_sink *sink, follow_warn_fn *warn, void *context)
{
	if (sink == NULL)
		return NULL;

	struct follower *follower = calloc(1, sizeof(*follower));

	if (follower == NULL) {
		sink->close(sink);
		follow_fail_memory();
		return NULL;
	}
	follower->sink = sink;
	follower->warn = warn;
	follower->context = context;
	if (start(follower) == 0)
		return follower;
	follow_close(follower);
	return NULL;
}

void
follow_close(struct follower *follower)
{
	if (follower == NULL)
		return;
	follower->sink->close(follower->sink);
	forget_tables(follower);
	tdestroy(follower->prefixes, free);
	tdestroy(follower->neighbours, free);
	follow_netlink_close(&follower->netlink);
	if (follower->timer >= 0)
		close(follower->timer);
	if (follower->epoll >= 0)
		close(follower->epoll);
	free(follower->ports);
	free(follower);
}
