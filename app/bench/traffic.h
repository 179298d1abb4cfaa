/* SPDX-License-Identifier: BSD-3-Clause */

/* Frames of random flows, for a net_xdp port and for the kernel's test run alike. */

#ifndef BENCH_TRAFFIC_H
#define BENCH_TRAFFIC_H

#include <rte_common.h>

#include "programs/keys.h"
#include "subject.h"
#include "testbed.h"

/* A port that sends out what its program passes or sends back. */
struct flow_port {
	struct testbed testbed;
	/* What each queue draws from. The caller sets them, and ports may share one. */
	struct flow_source *sources[TESTBED_QUEUES_MAX];
	const struct rte_eth_rxtx_callback *callbacks[TESTBED_QUEUES_MAX];
};

/* Takes the devargs, the pool and the queues of `plan`. */
void flow_port_open(struct flow_port *port, struct testbed_plan plan);
void flow_port_close(struct flow_port *port);

/* Polls one burst, and gives the frames that leave. The others get a length of 0. */
void flow_port_capture(struct flow_port *port, struct frame frames[TESTBED_BURST]);

/* Runs a program that is loaded in the kernel on each of `count` flows. */
void flows_run_in_kernel(int program, struct flow_source *source, uint32_t count,
			 struct outcome *outcome);

#endif
