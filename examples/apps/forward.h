/* SPDX-License-Identifier: BSD-3-Clause */

/* The plain DPDK part of the example applications. Nothing here knows of XDP programs. */

#ifndef EXAMPLE_FORWARD_H
#define EXAMPLE_FORWARD_H

/* Starts every port with one queue pair, or exits. */
void forward_start_ports(void);

/* Sends what port 0 receives to port 1 and so on, or back if a port has no partner. */
int forward_loop(void *unused);

/* Ends the loop. Fit for a signal handler. */
void forward_stop(int unused);

/* Prints a line of verdict counts for each port. */
void forward_print_counters(void);

void forward_close_ports(void);

#endif
