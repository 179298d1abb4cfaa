/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The thread that runs the callbacks of timers. Arming a timer makes no system call and so wakes
 * nobody: the thread looks for due ones by itself. It needs nothing of EAL, and frees nothing.
 */

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "xdp/base/clock.h"
#include "xdp/base/error.h"
#include "xdp/maps/storage.h"
#include "xdp/maps/timer_parts.h"

/* The longest sleep, and the longest stint of callbacks. */
#define PERIOD_NS (XDP_NS_PER_SECOND / 1000)
/* The shortest sleep, in which other threads that are no lcores get their CPU. */
#define REST_NS (PERIOD_NS / 20)
/* The thread that exits may itself hold something that the callback under way waits for. */
#define EXIT_PATIENCE_SECONDS 3

struct server {
	pthread_t thread;
	pid_t process; /* a child of fork() inherits no thread */
	bool stopping;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t exit_once = PTHREAD_ONCE_INIT;
static struct server *current;
static unsigned int holders;

/* Returns how long to sleep. */
static uint64_t
serve_stint(void)
{
	uint64_t start = xdp_clock_ns(CLOCK_MONOTONIC);
	uint64_t now = start;
	uint64_t due;

	while ((due = timer_next_due()) <= now && now - start < PERIOD_NS) {
		timer_serve(now);
		now = xdp_clock_ns(CLOCK_MONOTONIC);
	}
	return due <= now + REST_NS ? REST_NS : RTE_MIN(due - now, PERIOD_NS);
}

static void *
serve(void *argument)
{
	const struct server *server = argument;

	pthread_setname_np(pthread_self(), "xdpmd-timers");
	while (!LOAD(&server->stopping, RELAXED))
		nanosleep(&(struct timespec){.tv_nsec = serve_stint()}, NULL);
	return NULL;
}

/* Under the lock: asks the thread to end, and returns it if there is one to wait for. */
static struct server *
dismiss(void)
{
	struct server *server = current;

	current = NULL;
	if (server == NULL || server->process != getpid()) {
		free(server);
		return NULL;
	}
	STORE(&server->stopping, true, RELAXED);
	return server;
}

static void
stop_at_exit(void)
{
	struct timespec deadline;

	pthread_mutex_lock(&lock);

	struct server *server = dismiss();

	pthread_mutex_unlock(&lock);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += EXIT_PATIENCE_SECONDS;
	if (server != NULL && pthread_timedjoin_np(server->thread, NULL, &deadline) == 0)
		free(server);
}

static void
watch_exit(void)
{
	atexit(stop_at_exit);
}

static int
start(void)
{
	struct server *server = calloc(1, sizeof(*server));
	sigset_t all, former;

	if (server == NULL)
		return xdp_fail_memory();
	server->process = getpid();
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);

	int error = pthread_create(&server->thread, NULL, serve, server);

	pthread_sigmask(SIG_SETMASK, &former, NULL);
	if (error != 0) {
		free(server);
		return xdp_fail(error, "cannot start the thread for its timers: %s",
				strerror(error));
	}
	current = server;
	pthread_once(&exit_once, watch_exit);
	return 0;
}

int
timer_thread_hold(void)
{
	pthread_mutex_lock(&lock);
	if (current != NULL && current->process != getpid())
		dismiss();

	int result = current == NULL ? start() : 0;

	holders += result == 0;
	pthread_mutex_unlock(&lock);
	return result;
}

void
timer_thread_release(void)
{
	pthread_mutex_lock(&lock);

	struct server *server = --holders == 0 ? dismiss() : NULL;

	pthread_mutex_unlock(&lock);
	if (server != NULL)
		pthread_join(server->thread, NULL);
	free(server);
}
