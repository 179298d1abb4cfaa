/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/relay.h"

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <rte_ethdev.h>

#include "port/base/compat.h"
#include "xdp/base/error.h"

#define EVENTS_MAX 16

static struct {
	pthread_mutex_t lock; /* held from taking an event until it is handled */
	unsigned int holders;
	int sources; /* an epoll instance */
	int end;     /* an eventfd */
	rte_thread_t thread;
} relay = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* It waits without taking an event, since that could name a source that has gone meanwhile. */
static compat_thread_result_t
run(void *argument __rte_unused)
{
	struct pollfd files[] = {{relay.end, POLLIN}, {relay.sources, POLLIN}};
	struct rte_epoll_event events[EVENTS_MAX];

	while (poll(files, RTE_DIM(files), -1) < 0 || files[0].revents == 0) {
		pthread_mutex_lock(&relay.lock);

		int count = rte_epoll_wait(relay.sources, events, EVENTS_MAX, 0);

		for (int i = 0; i < count; i++) {
			struct port_source *source = events[i].epdata.data;

			source->handle(source);
		}
		pthread_mutex_unlock(&relay.lock);
	}
	return 0;
}

static void
close_files(void)
{
	if (relay.sources >= 0)
		close(relay.sources);
	if (relay.end >= 0)
		close(relay.end);
}

static int
begin(void)
{
	int result = 0;

	relay.sources = epoll_create1(EPOLL_CLOEXEC);
	relay.end = eventfd(0, EFD_CLOEXEC);
	if (relay.sources < 0 || relay.end < 0)
		result = xdp_fail(errno, "no file descriptor is left: %s", strerror(errno));
	else if (compat_start_control_thread(&relay.thread, "xdpmd-relay", run, NULL) != 0)
		result = xdp_fail(EAGAIN, "no thread is left");
	if (result < 0)
		close_files();
	return result;
}

int
port_relay_hold(void)
{
	int result = relay.holders == 0 ? begin() : 0;

	relay.holders += result == 0;
	return result;
}

void
port_relay_release(void)
{
	if (--relay.holders > 0)
		return;
	eventfd_write(relay.end, 1);
	rte_thread_join(relay.thread, NULL);
	close_files();
}

int
port_relay_watch(struct port_source *source, int file)
{
	/* Edges, because the file of a device that has gone stays readable. */
	source->event = (struct rte_epoll_event){.epdata = {EPOLLIN | EPOLLET, source}};
	pthread_mutex_lock(&relay.lock);

	int result = rte_epoll_ctl(relay.sources, EPOLL_CTL_ADD, file, &source->event);

	pthread_mutex_unlock(&relay.lock);
	return result < 0 ? xdp_fail(EIO, "epoll does not watch its file") : 0;
}

void
port_relay_forget(struct port_source *source)
{
	pthread_mutex_lock(&relay.lock);
	rte_epoll_ctl(relay.sources, EPOLL_CTL_DEL, source->event.fd, &source->event);
	pthread_mutex_unlock(&relay.lock);
}

int
port_relay_watch_queue(struct port_source *source, uint16_t port_id, uint16_t queue, bool on)
{
	pthread_mutex_lock(&relay.lock);

	int result =
		rte_eth_dev_rx_intr_ctl_q(port_id, queue, relay.sources,
					  on ? RTE_INTR_EVENT_ADD : RTE_INTR_EVENT_DEL, source);

	pthread_mutex_unlock(&relay.lock);
	return result;
}
