/* SPDX-License-Identifier: BSD-3-Clause */

#include "control.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>

#include "follow/follow.h"
#include "lcores.h"
#include "log.h"

#define TICK_MS 100
#define TICKS_PER_REPORT 100

static bool
is_ending(const struct control *control)
{
	return __atomic_load_n(&control->ending, __ATOMIC_RELAXED);
}

static void
end(struct control *control, bool failed)
{
	if (failed)
		__atomic_store_n(&control->failed, true, __ATOMIC_RELAXED);
	__atomic_store_n(&control->ending, true, __ATOMIC_RELAXED);
	lcores_stop();
}

static void
report_losses(struct host *host)
{
	for (struct port *port = host->ports; port < host->ports + host->port_count; port++) {
		uint64_t unsent = __atomic_exchange_n(&port->unsent, 0, __ATOMIC_RELAXED);

		if (unsent > 0)
			say("%s did not take %" PRIu64 " frames from %s", port->name, unsent,
			    port->peer->name);
	}
}

static void *
tend_ports(void *argument)
{
	const struct timespec tick = {0, TICK_MS * 1000 * 1000};
	struct control *control = argument;
	struct host *host = control->host;

	for (unsigned int ticks = 1; !is_ending(control); ticks++) {
		ports_recover(host->ports, host->port_count);
		for (unsigned int i = 0; i < host->tap_count; i++)
			if (tap_keep_in_step(&host->taps[i]) < 0)
				end(control, true);
		if (ticks % TICKS_PER_REPORT == 0)
			report_losses(host);
		if (sigtimedwait(&control->stop_signals, NULL, &tick) > 0)
			end(control, false);
	}
	return NULL;
}

static int
fail_to_follow(void)
{
	return fail("cannot follow Linux's routes: %s", follow_last_error());
}

/* Frames are not to go by routes that nobody keeps, so a failure ends the service. */
static void *
follow_routes(void *argument)
{
	struct control *control = argument;
	struct pollfd work = {follow_fd(control->follower), POLLIN};

	while (!is_ending(control)) {
		if (poll(&work, 1, TICK_MS) > 0 && follow_process(control->follower) < 0) {
			fail_to_follow();
			end(control, true);
		}
	}
	return NULL;
}

static void
pass_on_warning(void *context __rte_unused, const char *line)
{
	say("%s", line);
}

static int
open_follower(struct control *control)
{
	const struct host *host = control->host;
	struct follow_pair pairs[RTE_DIM(host->taps)];

	for (unsigned int i = 0; i < host->tap_count; i++)
		pairs[i] = (struct follow_pair){host->taps[i].interface.index,
						host->taps[i].port->ifindex};
	control->follower = follow_open(follow_sink_api(), pass_on_warning, NULL);
	if (control->follower == NULL ||
	    follow_set_pairs(control->follower, pairs, host->tap_count) < 0 ||
	    follow_process(control->follower) < 0)
		return fail_to_follow();
	return 0;
}

static int
start_thread(struct control *control, const char *name, void *(*work)(void *))
{
	pthread_t *thread = &control->threads[control->thread_count];
	int error = pthread_create(thread, NULL, work, control);

	if (error != 0)
		return fail("cannot start a thread: %s", strerror(error));
	control->thread_count++;
	pthread_setname_np(*thread, name);
	/* It would otherwise share the CPU of the main lcore. */
	pthread_setaffinity_np(*thread, sizeof(control->cpus), &control->cpus);
	return 0;
}

int
control_start(struct control *control)
{
	if ((control->host->tap_count > 0 &&
	     (open_follower(control) < 0 ||
	      start_thread(control, "host-routes", follow_routes) < 0)) ||
	    start_thread(control, "host-ports", tend_ports) < 0) {
		end(control, true);
		return -1;
	}
	return 0;
}

int
control_finish(struct control *control)
{
	for (unsigned int i = 0; i < control->thread_count; i++)
		pthread_join(control->threads[i], NULL);
	follow_close(control->follower);
	report_losses(control->host);
	return control->failed ? -1 : 0;
}
