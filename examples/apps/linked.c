/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An ordinary DPDK application that forwards until Ctrl-C. It calls nothing of xdpmd's: linking
 * the library is enough to get the drivers, and the devargs choose the programs.
 */

#include <signal.h>
#include <stdlib.h>

#include <rte_common.h>
#include <rte_eal.h>

#include "forward.h"

int
main(int argc, char **argv)
{
	const struct sigaction stop = {.sa_handler = forward_stop};

	if (rte_eal_init(argc, argv) < 0)
		rte_exit(EXIT_FAILURE, "EAL did not start\n");
	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);

	forward_start_ports();
	forward_loop(NULL);
	forward_print_counters();
	forward_close_ports();
	return rte_eal_cleanup();
}
