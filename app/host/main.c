/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd-host: runs xdpmd's ports as a service, beside Linux or as a bump in the wire. */

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <rte_eal.h>

#include "control.h"
#include "lcores.h"
#include "log.h"

/* systemd then starts what needs the interfaces. The protocol is that of sd_notify(3). */
static void
notify_ready(void)
{
	static const char message[] = "READY=1";
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	if (path == NULL || strlen(path) >= sizeof(address.sun_path))
		return;
	strcpy(address.sun_path, path);
	if (path[0] == '@')
		address.sun_path[0] = '\0';

	int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (sendto(manager, message, strlen(message), 0, (const struct sockaddr *)&address,
		   offsetof(struct sockaddr_un, sun_path) + strlen(path)) < 0)
		say("cannot reach NOTIFY_SOCKET: %m");
	close(manager);
}

/*
 * net_tap has Linux raise a real-time signal for each frame. Only the main lcore takes those, so
 * that they interrupt no other thread's system calls.
 */
static void
mask_tap_signals(int how)
{
	sigset_t signals;

	sigemptyset(&signals);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&signals, number);
	pthread_sigmask(how, &signals, NULL);
}

/* Before EAL, whose threads inherit the mask, and which ties this one to a CPU. */
static void
prepare_process(struct control *control)
{
	sigemptyset(&control->stop_signals);
	sigaddset(&control->stop_signals, SIGINT);
	sigaddset(&control->stop_signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &control->stop_signals, NULL);
	mask_tap_signals(SIG_BLOCK);
	/* Linux raises this one instead when too many of net_tap's are pending. */
	signal(SIGIO, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	sched_getaffinity(0, sizeof(control->cpus), &control->cpus);
}

static int
serve(struct control *control)
{
	struct host *host = control->host;

	if (control_start(control) == 0) {
		printf("xdpmd-host is ready: ports %u, taps %u, lcores %u\n",
		       host->port_count - host->tap_count, host->tap_count, rte_lcore_count());
		fflush(stdout);
		notify_ready();
		mask_tap_signals(SIG_UNBLOCK);
		lcores_run(host->ports, host->port_count);
		mask_tap_signals(SIG_BLOCK);
	}
	return control_finish(control);
}

int
main(int argc, char **argv)
{
	static struct host host;
	struct control control = {.host = &host};
	struct options options;

	options_parse(&options, argc, argv);
	prepare_process(&control);
	if (rte_eal_init(options.eal_count, argv) < 0) {
		say("EAL did not start: its messages say why");
		return EXIT_FAILURE;
	}

	int result = host_open(&host, &options);

	if (result == 0)
		result = serve(&control);
	host_close(&host);
	rte_eal_cleanup();
	return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
