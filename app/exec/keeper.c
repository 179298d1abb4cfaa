/* SPDX-License-Identifier: BSD-3-Clause */

/* The keeper's life. If it ended before a command did, all of that one's trapped calls would fail.
 */

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "control/protocol.h"
#include "exec/base/application.h"
#include "exec/base/listener.h"
#include "exec/bpf/bpf.h"
#include "exec/exec.h"
#include "exec/joining.h"
#include "exec/net/net.h"
#include "xdp/base/clock.h"

#define REFRESH_MS 500
#define SETTLE_MS 10

enum watched {
	COMMANDS,
	APPLICATION,
	SIGNALS,
	ENDED_COMMANDS,
	RELEASES,
	WATCHED = RELEASES + BPF_WAKE_FDS,
};

static struct sockaddr_un application_address;
static struct welcome welcome;
static int ended_commands; /* an eventfd that counts them */

static int
connect_to_application(void)
{
	return control_connect(&application_address);
}

static void
refuse(int connection)
{
	struct welcome refusal = {.error = -xdp_failure()};

	rte_strlcpy(refusal.text, xdpmd_last_error(), sizeof(refusal.text));
	joining_send(connection, &refusal, sizeof(refusal), NULL, 0);
}

/* Returns the listener of the command's filter. */
static int
admit(int connection)
{
	int fds[JOINING_FDS_MAX], count = namespaces_share(&welcome, fds);
	char byte = 0;

	if (count < 0) {
		refuse(connection);
		return count;
	}
	net_refresh();
	bpf_refresh();

	int result = joining_send(connection, &welcome, sizeof(welcome), fds, count);

	while (count > 0)
		close(fds[--count]);
	return result == 0 && joining_receive(connection, &byte, 1, fds) == 1 ? fds[0] : -EPIPE;
}

static void *
serve_command(void *argument)
{
	int connection = (int)(intptr_t)argument, listener = admit(connection);

	close(connection);
	if (listener >= 0)
		listener_serve(listener, trap_tables);
	eventfd_write(ended_commands, 1);
	return NULL;
}

/* The socket's mode keeps other users out. */
static bool
accept_command(void)
{
	int connection = accept4(KEEPER_SOCKET_FD, NULL, NULL, SOCK_CLOEXEC);

	if (connection < 0) {
		poll(NULL, 0, SETTLE_MS); /* out of descriptors, perhaps */
		return false;
	}
	if (start_thread(serve_command, (void *)(intptr_t)connection) == 0)
		return true;
	close(connection);
	return false;
}

static void
remove_socket(void)
{
	struct sockaddr_un address = {0};

	if (getsockname(KEEPER_SOCKET_FD, (struct sockaddr *)&address,
			&(socklen_t){sizeof(address) - 1}) == 0)
		unlinkat(KEEPER_DIRECTORY_FD, basename(address.sun_path), 0);
	close(KEEPER_SOCKET_FD);
}

/* Whatever ends a service signals all of its processes, and a command still has to clean up. */
static int
catch_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void
keep(int signals)
{
	struct pollfd watched[WATCHED] = {
		[COMMANDS] = {KEEPER_SOCKET_FD, POLLIN},
		[APPLICATION] = {application_end_fd(), POLLIN},
		[SIGNALS] = {signals, POLLIN},
		[ENDED_COMMANDS] = {ended_commands, POLLIN},
	};
	uint64_t commands = 0, ended, refreshed_ms = 0;
	int releases[BPF_WAKE_FDS];

	bpf_wake_fds(releases);
	for (int i = 0; i < BPF_WAKE_FDS; i++)
		watched[RELEASES + i] = (struct pollfd){releases[i], POLLIN};
	while (watched[COMMANDS].fd >= 0 || commands > 0) {
		poll(watched, WATCHED, bpf_settle() ? SETTLE_MS : commands > 0 ? REFRESH_MS : -1);
		if (watched[COMMANDS].revents != 0)
			commands += accept_command();
		if (watched[ENDED_COMMANDS].revents != 0 &&
		    eventfd_read(ended_commands, &ended) == 0)
			commands -= ended;
		if (watched[APPLICATION].revents != 0 || watched[SIGNALS].revents != 0) {
			remove_socket();
			watched[COMMANDS].fd = watched[APPLICATION].fd = watched[SIGNALS].fd = -1;
		}

		uint64_t now_ms = xdp_clock_ns(CLOCK_MONOTONIC) / 1000000;

		if (commands > 0 && now_ms - refreshed_ms >= REFRESH_MS) {
			net_refresh();
			refreshed_ms = now_ms;
		}
	}
	bpf_settle();
}

static int
start(void)
{
	struct rlimit files;

	/* It has a descriptor for each object and pin of all its clients. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
	ended_commands = eventfd(0, EFD_CLOEXEC);
	if (namespaces_make(&welcome) < 0 || application_open(connect_to_application) < 0 ||
	    namespaces_mount(&welcome) < 0 || bpf_start(PIN_FOLDER, net_flush_routes) < 0)
		return xdp_failure();
	return net_start();
}

int
exec_keep(const char *instance)
{
	int signals = catch_signals();

	prctl(PR_SET_NAME, EXEC_KEEPER_NAME);
	umask(S_IWGRP | S_IWOTH);
	control_address(&application_address, KEEPER_DIRECTORY_FD,
			"/proc/self/fd/" RTE_STR(KEEPER_DIRECTORY_FD), strtoul(instance, NULL, 10));
	if (start() == 0) {
		keep(signals);
		return EXIT_SUCCESS;
	}

	int connection = accept4(KEEPER_SOCKET_FD, NULL, NULL, SOCK_CLOEXEC);

	remove_socket();
	refuse(connection);
	return EXIT_FAILURE;
}
