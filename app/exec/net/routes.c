/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/routes.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>

#include <rte_string_fns.h>

#include "exec/base/listener.h"
#include "exec/net/net.h"
#include "exec/net/twins.h"
#include "follow/follow.h"
#include "xdp/base/clock.h"
#include "xdp/base/error.h"
#include "xdpmd.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct follower *follower;
static bool failed; /* and its thread has yet to close it */
static struct follow_pair pairs[RTE_MAX_ETHPORTS];
static size_t pair_count;

/* The keeper has no terminal, so this waits for the next client that changes a route. */
static char notice[XDP_ERROR_SIZE];

static void
warn(void *context __rte_unused, const char *line)
{
	rte_strlcpy(notice, line, sizeof(notice));
}

static void
note_failure(const char *cause)
{
	snprintf(notice, sizeof(notice), "bpf_fib_lookup() does not get these routes: %s", cause);
}

static int
connect_to_application(void *context __rte_unused)
{
	return application_connect();
}

/* These need the lock. */
static void
process(void)
{
	if (follower != NULL && !failed && follow_process(follower) < 0) {
		note_failure(follow_last_error());
		failed = true;
	}
}

/* Routes outlast commands, and must not lead to a port that has taken the place of theirs. */
static void
refresh_now_and_then(uint64_t *last_ns)
{
	const uint64_t now_ns = xdp_clock_ns(CLOCK_MONOTONIC);

	if (now_ns - *last_ns >= XDP_NS_PER_SECOND / 2) {
		net_refresh();
		*last_ns = now_ns;
	}
}

/* Only this closes the follower, since it polls without the lock. */
static void *
keep_following(void *unused __rte_unused)
{
	uint64_t refreshed_ns = 0;

	pthread_mutex_lock(&lock);
	while (!failed) {
		struct pollfd work = {follow_fd(follower), POLLIN};

		pthread_mutex_unlock(&lock);
		poll(&work, 1, -1);
		refresh_now_and_then(&refreshed_ns);
		pthread_mutex_lock(&lock);
		process();
	}
	follow_close(follower);
	follower = NULL;
	failed = false;
	pthread_mutex_unlock(&lock);
	return NULL;
}

static int
start(void)
{
	/* A client's own /proc/sys/net is the host's, so it could not turn these on. */
	if (twins_set("ipv4/conf/all/forwarding", "1") < 0 ||
	    twins_set("ipv6/conf/all/forwarding", "1") < 0)
		return xdp_failure();
	follower = follow_open(follow_sink_channel(connect_to_application, NULL), warn, NULL);
	if (follower == NULL || follow_set_pairs(follower, pairs, pair_count) < 0)
		return xdp_fail(EIO, "%s", follow_last_error());

	int result = start_thread(keep_following, NULL);

	return result < 0 ? xdp_fail(-result, "cannot start a thread: %s", strerror(-result)) : 0;
}

void
routes_changed(const struct call *call)
{
	char line[sizeof(notice)];

	pthread_mutex_lock(&lock);
	if (follower == NULL && start() < 0) {
		note_failure(xdpmd_last_error());
		follow_close(follower);
		follower = NULL;
	}
	process();
	memcpy(line, notice, sizeof(line));
	if (!failed)
		*notice = '\0';
	pthread_mutex_unlock(&lock);
	if (*line != '\0')
		call_say(call, "%s", line);
}

void
routes_set_ports(const struct session_port *ports, size_t count)
{
	struct follow_pair now[RTE_MAX_ETHPORTS] = {0};
	size_t used = 0;

	for (size_t i = 0; i < count; i++)
		if (!ports[i].is_socket)
			now[used++] = (struct follow_pair){ports[i].twin_ifindex, ports[i].ifindex};
	/* Only this writes them, so a follower that is busy holds it up only for a change. */
	if (used == pair_count && memcmp(now, pairs, used * sizeof(*now)) == 0)
		return;
	pthread_mutex_lock(&lock);
	memcpy(pairs, now, used * sizeof(*now));
	pair_count = used;
	if (follower != NULL && !failed && follow_set_pairs(follower, pairs, pair_count) < 0) {
		note_failure(follow_last_error());
		failed = true;
	}
	pthread_mutex_unlock(&lock);
}

void
net_flush_routes(void)
{
	pthread_mutex_lock(&lock);
	process();
	pthread_mutex_unlock(&lock);
}
