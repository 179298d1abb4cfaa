/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef HOST_OPTIONS_H
#define HOST_OPTIONS_H

#include <rte_ethdev.h>

#define EXIT_USAGE 2

/* net_tap hands Linux no longer frames, and refuses to be told of a larger MTU. */
#define TAP_MTU_MAX RTE_ETHER_MTU

/* One --tap or --join. */
struct pairing {
	bool is_tap;
	const char *port;
	const char *other; /* the name of the interface, or the second port */
};

struct options {
	int eal_count; /* the words for EAL, with the program's name */
	uint32_t mtu;
	uint32_t mbufs; /* 0 for as many as the ports need */
	unsigned int pairing_count;
	struct pairing pairings[RTE_MAX_ETHPORTS];
};

/* Exits after --help, --version or a mistake. The result points into `argv`. */
void options_parse(struct options *options, int argc, char **argv);

#endif
