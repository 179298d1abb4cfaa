/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A firewall between pairs of ports, with its own control plane. One lcore forwards what the
 * program passes, while the main one changes the rules as standard input tells it.
 */

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/bpf.h>

#include <rte_ethdev.h>
#include <rte_launch.h>

#include <xdpmd.h>

#include "firewall.h"
#include "forward.h"

#define BLANKS " \t\r\n"
#define HELP "Commands: block PREFIX, unblock PREFIX, list, counters, quit"

/* Accepts 10.0.0.0/8, or an address alone. */
static bool
parse_prefix(char *text, struct firewall_prefix *prefix)
{
	char *slash = strchr(text, '/');
	unsigned long length = 32;
	char *end;

	if (slash != NULL) {
		*slash = '\0';
		length = strtoul(slash + 1, &end, 10);
		if (end == slash + 1 || *end != '\0' || length > 32)
			return false;
	}
	prefix->length = length;
	return inet_pton(AF_INET, text, &prefix->address) == 1;
}

static bool
change_rule(struct xdpmd_map *blocked, char *text, bool block)
{
	struct firewall_prefix prefix;
	const uint64_t dropped = 0;

	if (text == NULL || !parse_prefix(text, &prefix)) {
		printf("A prefix looks like 10.0.0.0/8\n");
		return false;
	}
	if ((block ? xdpmd_map_update(blocked, &prefix, &dropped, BPF_NOEXIST)
		   : xdpmd_map_delete(blocked, &prefix)) < 0) {
		printf("%s\n", xdpmd_last_error());
		return false;
	}
	return true;
}

static void
list_rules(struct xdpmd_map *blocked)
{
	struct firewall_prefix prefix;
	char address[INET_ADDRSTRLEN];
	uint64_t cursor = 0;
	uint64_t dropped;

	while (xdpmd_map_lookup_batch(blocked, &cursor, &prefix, &dropped, 1) == 1)
		printf("%s/%u dropped %" PRIu64 "\n",
		       inet_ntop(AF_INET, &prefix.address, address, sizeof(address)), prefix.length,
		       dropped);
}

static void
obey_commands(struct xdpmd_map *blocked)
{
	char line[256];

	for (;;) {
		const char *command;

		printf("firewall> ");
		fflush(stdout);
		if (fgets(line, sizeof(line), stdin) == NULL)
			return;
		command = strtok(line, BLANKS);
		if (command == NULL)
			continue;
		if (strcmp(command, "quit") == 0)
			return;
		if (strcmp(command, "block") == 0)
			change_rule(blocked, strtok(NULL, BLANKS), true);
		else if (strcmp(command, "unblock") == 0)
			change_rule(blocked, strtok(NULL, BLANKS), false);
		else if (strcmp(command, "list") == 0)
			list_rules(blocked);
		else if (strcmp(command, "counters") == 0)
			forward_print_counters();
		else
			printf(HELP "\n");
	}
}

/* All ports run one program, and so share its map. */
static struct xdpmd_object *
attach_everywhere(const char *path)
{
	struct xdpmd_object *object = xdpmd_object_open(path);
	struct xdpmd_program *program =
		object != NULL ? xdpmd_object_find_program(object, "firewall") : NULL;
	uint16_t port;

	if (program == NULL || xdpmd_object_load(object, program) < 0)
		rte_exit(EXIT_FAILURE, "%s\n", xdpmd_last_error());
	RTE_ETH_FOREACH_DEV(port) {
		if (xdpmd_port_attach(port, program, 0) < 0)
			rte_exit(EXIT_FAILURE, "%s\n", xdpmd_last_error());
	}
	return object;
}

int
main(int argc, char **argv)
{
	int used = rte_eal_init(argc, argv);
	struct xdpmd_object *object;
	struct xdpmd_map *blocked;

	if (used < 0 || argc - used < 2 || rte_lcore_count() < 2)
		rte_exit(EXIT_FAILURE, "usage: firewall EAL_OPTIONS -- firewall.bpf.o [PREFIX...], "
				       "on two lcores\n");
	object = attach_everywhere(argv[used + 1]);
	blocked = xdpmd_object_find_map(object, "blocked");
	if (blocked == NULL)
		rte_exit(EXIT_FAILURE, "%s\n", xdpmd_last_error());
	for (int i = used + 2; i < argc; i++) {
		if (!change_rule(blocked, argv[i], true))
			rte_exit(EXIT_FAILURE, "cannot block %s\n", argv[i]);
	}

	forward_start_ports();
	rte_eal_remote_launch(forward_loop, NULL, rte_get_next_lcore(-1, 1, 0));
	printf(HELP "\n");
	obey_commands(blocked);
	forward_stop(0);
	rte_eal_mp_wait_lcore();

	forward_close_ports();
	xdpmd_object_close(object);
	return rte_eal_cleanup();
}
