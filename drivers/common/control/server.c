/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The control socket, which exists while the process has a port, or one that failed. Ports work
 * without it too.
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
#include "port/failed_port.h"
#include "xdp/base/error.h"
#include "xdpmd.h"

#define CONTROL_CLIENTS_MAX 32
#define RETRY_MS 100

struct client {
	pthread_t thread;
	int connection;
	bool started; /* and not yet joined */
	bool done;
};

/* It is held while the server starts or stops. */
static pthread_mutex_t server_lock = PTHREAD_MUTEX_INITIALIZER;
static rte_thread_t acceptor;
static int listener = -1;
static bool stopping;
static pid_t owner;
static int directory = -1;
static struct sockaddr_un address;

/* Only the accepting thread starts and joins these. The lock keeps a descriptor from being closed
 * under it. */
static struct client clients[CONTROL_CLIENTS_MAX];
static pthread_mutex_t clients_lock = PTHREAD_MUTEX_INITIALIZER;

static void *
serve_client(void *argument)
{
	struct client *client = argument;

	control_serve(client->connection, &stopping);
	pthread_mutex_lock(&clients_lock);
	close(client->connection);
	client->done = true;
	pthread_mutex_unlock(&clients_lock);
	return NULL;
}

static void
join_client(struct client *client)
{
	if (client->started)
		pthread_join(client->thread, NULL);
	*client = (struct client){0};
}

static struct client *
find_free_client(void)
{
	struct client *client = NULL;

	pthread_mutex_lock(&clients_lock);
	for (unsigned int i = 0; i < CONTROL_CLIENTS_MAX && client == NULL; i++)
		if (!clients[i].started || clients[i].done)
			client = &clients[i];
	pthread_mutex_unlock(&clients_lock);
	if (client != NULL)
		join_client(client);
	return client;
}

static void
end_clients(void)
{
	pthread_mutex_lock(&clients_lock);
	for (unsigned int i = 0; i < CONTROL_CLIENTS_MAX; i++)
		if (clients[i].started && !clients[i].done)
			shutdown(clients[i].connection, SHUT_RDWR);
	pthread_mutex_unlock(&clients_lock);
	for (unsigned int i = 0; i < CONTROL_CLIENTS_MAX; i++)
		join_client(&clients[i]);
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
	struct client *client = trusted ? find_free_client() : NULL;
	const char *refusal = trusted ? "the application has too many clients: try again"
				      : "only the application's user and root may control it";

	if (client != NULL) {
		client->connection = connection;
		client->started = pthread_create(&client->thread, NULL, serve_client, client) == 0;
		if (client->started)
			return;
		refusal = "the application cannot start a thread";
	}
	control_refuse(connection, refusal);
	close(connection);
}

/* Ends once stop_server() has shut the listener down. */
static compat_thread_result_t
accept_clients(void *argument)
{
	int own = (int)(intptr_t)argument;

	for (;;) {
		int connection = accept4(own, NULL, NULL, SOCK_CLOEXEC);

		if (connection >= 0)
			admit(connection);
		else if (__atomic_load_n(&stopping, __ATOMIC_RELAXED))
			break;
		else
			poll(NULL, 0, RETRY_MS); /* out of descriptors, perhaps */
	}
	end_clients();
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

	int result = compat_start_control_thread(&acceptor, "xdpmd-control", accept_clients,
						 (void *)(intptr_t)fd);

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

/* EAL's clean-up may follow at once, so no thread of ours may be left running. */
static void
stop_server(void)
{
	if (listener < 0)
		return;
	remove_socket();
	__atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
	shutdown(listener, SHUT_RDWR);
	rte_thread_join(acceptor, NULL);
	close(listener);
	listener = -1;
	stopping = false;
}

/* This runs without port_lock(), which the clients may need in order to finish. */
static void
follow_ports(void)
{
	pthread_mutex_lock(&server_lock);
	if (port_list_is_empty() && failed_port_first() == NULL) {
		stop_server();
	} else {
		control_register_telemetry();
		start_server();
	}
	pthread_mutex_unlock(&server_lock);
}

RTE_INIT(watch_ports)
{
	port_list_watch(follow_ports);
}
