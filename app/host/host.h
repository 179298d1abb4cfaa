/* SPDX-License-Identifier: BSD-3-Clause */

/* The ports and taps that the command line asks for. */

#ifndef HOST_HOST_H
#define HOST_HOST_H

#include "options.h"
#include "tap.h"

struct host {
	struct port ports[RTE_MAX_ETHPORTS];
	struct tap taps[RTE_MAX_ETHPORTS];
	unsigned int port_count;
	unsigned int tap_count;
	struct resources resources;
};

/* Takes a zeroed host, and starts all of its ports. Returns -1 once it has said what went wrong. */
int host_open(struct host *host, const struct options *options);

/* Also after a failure. No lcore polls any more. */
void host_close(struct host *host);

#endif
