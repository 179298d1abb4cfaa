/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The control socket, which exists while the process has a port. Ports work without it too.
 *
 * Each client gets a thread, off the lcores, that may block on it for as long as it likes: no
 * lock that a port needs is held while a client is read or written.
 */

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/connection.h"
#include "control/protocol.h"
#include "control/telemetry.h"
#include "port/base/state.h"
#include "xdp/base/error.h"
#include "xdpmd.h"

#define CONTROL_CLIENTS_MAX 32
#define RETRY_MS 100

struct client {
	bool busy;
	int connection;
};

/* Keeps descriptors from being closed under stop_server(). */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct client clients[CONTROL_CLIENTS_MAX];
static int listener = -1;

static pid_t owner;
static int directory = -1;
static struct sockaddr_un address;

static void
release_client(struct client *client)
{
	pthread_mutex_lock(&lock);
	close(client->connection);
	client->busy = false;
	pthread_mutex_unlock(&lock);
}

static void *
serve_client(void *argument)
{
	struct client *client = argument;

	control_serve(client->connection);
	release_client(client);
	return NULL;
}

static struct client *
claim_client(int connection)
{
	struct client *client = NULL;

	pthread_mutex_lock(&lock);
	for (unsigned int i = 0; i < CONTROL_CLIENTS_MAX && client == NULL; i++)
		if (!clients[i].busy)
			client = &clients[i];
	if (client != NULL)
		*client = (struct client){true, connection};
	pthread_mutex_unlock(&lock);
	return client;
}

static bool
is_trusted(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (peer.uid == 0 || peer.uid == geteuid());
}

static void
admit(int connection)
{
	bool trusted = is_trusted(connection);
	struct client *client = trusted ? claim_client(connection) : NULL;
	pthread_t thread;

	if (client == NULL) {
		control_refuse(connection,
			       trusted ? "the application has too many clients: try again"
				       : "only the application's user and root may control it");
		close(connection);
	} else if (pthread_create(&thread, NULL, serve_client, client) == 0) {
		pthread_detach(thread);
	} else {
		control_refuse(connection, "the application cannot start a thread");
		release_client(client);
	}
}

/* Ends once stop_server() has shut the listener down. */
static compat_thread_result_t
accept_clients(void *argument)
{
	int own = (int)(intptr_t)argument;

	pthread_detach(pthread_self());
	for (;;) {
		int connection = accept4(own, NULL, NULL, SOCK_CLOEXEC);

		if (connection >= 0)
			admit(connection);
		else if (errno == EINVAL || errno == EBADF || errno == ENOTSOCK)
			break;
		else
			poll(NULL, 0, RETRY_MS); /* out of descriptors, perhaps */
	}
	pthread_mutex_lock(&lock);
	close(own);
	pthread_mutex_unlock(&lock);
	return 0;
}

/* A socket that nobody listens on is left from a process that was killed. */
static bool
is_taken(void)
{
	int connection = control_connect(&address);

	if (connection >= 0)
		close(connection);
	if (connection == -ECONNREFUSED)
		unlink(address.sun_path);
	return connection != -ECONNREFUSED && connection != -ENOENT;
}

static int
listen_on(int fd, const char *path)
{
	directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	/* The file takes its mode from the socket. */
	if (directory < 0 || fchmod(fd, S_IRUSR | S_IWUSR) < 0)
		return -errno;
	for (unsigned int instance = 0; instance < CONTROL_INSTANCES_MAX; instance++) {
		control_address(&address, directory, path, instance);
		if (is_taken() || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
			continue;
		owner = getpid();
		return listen(fd, 2 * CONTROL_CLIENTS_MAX) < 0 ? -errno : 0;
	}
	return -EADDRINUSE;
}

/* Signals are the application's, so no thread of ours may take one. */
static int
start_thread(int fd)
{
	sigset_t all, former;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);

	int result =
		compat_start_control_thread("xdpmd-control", accept_clients, (void *)(intptr_t)fd);

	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return -abs(result);
}

/* Also for an application that exits with its ports open. A forked child leaves the file alone. */
static __attribute__((destructor)) void
remove_socket(void)
{
	if (owner == getpid())
		unlink(address.sun_path);
	owner = 0;
	if (directory >= 0)
		close(directory);
	directory = -1;
}

static void
start_server(void)
{
	const char *path = rte_eal_get_runtime_dir();

	if (listener >= 0)
		return;

	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	int result = fd >= 0 ? listen_on(fd, path) : -errno;

	if (result == 0)
		result = start_thread(fd);
	if (result == 0) {
		listener = fd;
		return;
	}
	remove_socket();
	if (fd >= 0)
		close(fd);
	xdp_fail(-result, "the tool cannot reach this process: no socket in \"%s\": %s", path,
		 strerror(-result));
	xdp_log("xdpmd", RTE_LOG_WARNING, "%s", xdpmd_last_error());
}

static void
stop_server(void)
{
	if (listener < 0)
		return;
	remove_socket();
	pthread_mutex_lock(&lock);
	shutdown(listener, SHUT_RDWR);
	listener = -1;
	for (unsigned int i = 0; i < CONTROL_CLIENTS_MAX; i++)
		if (clients[i].busy)
			shutdown(clients[i].connection, SHUT_RDWR);
	pthread_mutex_unlock(&lock);
}

/* This runs under port_lock(), and so waits for no client. */
static void
follow_ports(bool any_port)
{
	if (any_port) {
		control_register_telemetry();
		start_server();
	} else {
		stop_server();
	}
}

RTE_INIT(watch_ports)
{
	port_list_watch(follow_ports);
}
