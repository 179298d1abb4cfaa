/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd route follow: runs a follower for the application, until a signal ends it. */

#include <errno.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "client.h"
#include "discover.h"
#include "follow/follow.h"

struct following {
	const struct arguments *arguments;
	const char *interfaces[OPERANDS_MAX];
	struct follow_pair pairs[OPERANDS_MAX];
	struct follower *follower;
};

static volatile sig_atomic_t stops;

/* Where it comes just before the wait, the follower's next tick ends that. */
static void
note_signal(int signal_number)
{
	(void)signal_number;
	stops = true;
}

static int
find_port(const struct arguments *arguments, const char *port, uint32_t *ifindex)
{
	struct arguments request = *arguments;

	request.operands[0] = port;
	request.operand_count = 1;

	json_t *status = ask(&request, "status", NULL);

	if (status == NULL)
		return xdp_failure();

	const json_t *found = json_array_get(json_object_get(status, "ports"), 0);
	const bool is_socket = is_set(found, "socket");

	*ifindex = number_of(found, "ifindex");
	json_decref(status);
	return is_socket ? xdp_fail(EINVAL, "%s is a socket, and no route can lead there", port)
			 : 0;
}

static int
read_pair(struct following *following, unsigned int index)
{
	const char *operand = following->arguments->operands[index], *equals = strchr(operand, '=');
	struct follow_pair *pair = &following->pairs[index];
	char port[128];

	if (equals == NULL || equals == operand || equals[1] == '\0')
		return xdp_fail(EINVAL, "\"%.100s\" is not PORT=INTERFACE", operand);
	following->interfaces[index] = equals + 1;
	pair->interface = if_nametoindex(equals + 1);
	if (pair->interface == 0)
		return xdp_fail(ENODEV, "Linux has no interface \"%.100s\"", equals + 1);
	snprintf(port, sizeof(port), "%.*s", (int)(equals - operand), operand);
	return find_port(following->arguments, port, &pair->port);
}

/* An interface that is deleted and made again has another ifindex. */
static int
follow_names(struct following *following, bool at_start)
{
	struct follow_pair present[OPERANDS_MAX];
	bool differs = at_start;
	size_t count = 0;

	for (unsigned int i = 0; i < following->arguments->operand_count; i++) {
		const uint32_t interface = if_nametoindex(following->interfaces[i]);

		differs |= interface != following->pairs[i].interface;
		following->pairs[i].interface = interface;
		if (interface != 0)
			present[count++] = following->pairs[i];
	}
	return differs ? follow_set_pairs(following->follower, present, count) : 0;
}

static void
announce(const struct following *following)
{
	if (following->arguments->json)
		puts("{\"following\": true}");
	else
		puts("following Linux's routes and neighbours, until Ctrl-C");
	flush_output();
}

static int
run(struct following *following)
{
	const struct sigaction stop = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND};

	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	for (bool at_start = true; !stops; at_start = false) {
		int result = follow_names(following, at_start);

		if (result == 0)
			result = follow_process(following->follower);
		if (result < 0)
			return result;
		if (at_start)
			announce(following);
		if (!stops)
			poll(&(struct pollfd){follow_fd(following->follower), POLLIN}, 1, -1);
	}
	return 0;
}

static void
show_warning(void *context, const char *line)
{
	(void)context;
	warn("warning: %s", line);
}

static int
give_connection(void *connection)
{
	return *(const int *)connection;
}

int
command_route_follow(const struct arguments *arguments)
{
	struct following following = {arguments};

	for (unsigned int i = 0; i < arguments->operand_count; i++)
		if (read_pair(&following, i) < 0)
			return xdp_failure();

	int connection = connect_application(arguments->options[OPTION_FILE_PREFIX]);

	if (connection < 0)
		return connection;
	following.follower =
		follow_open(follow_sink_channel(give_connection, &connection), show_warning, NULL);

	int result = following.follower != NULL ? run(&following) : -EIO;

	if (result < 0)
		xdp_fail(-result, "%s", follow_last_error());
	follow_close(following.follower);
	return result;
}
