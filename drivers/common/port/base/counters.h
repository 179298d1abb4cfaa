/* SPDX-License-Identifier: BSD-3-Clause */

/* What ports count. */

#ifndef PORT_BASE_COUNTERS_H
#define PORT_BASE_COUNTERS_H

#include "port/base/backend.h"

/* Each Rx queue keeps these for the frames that it runs. */
enum port_counter {
	PORT_XDP_PASS,
	PORT_XDP_DROP,
	PORT_XDP_TX,
	PORT_XDP_REDIRECT,
	PORT_XDP_ABORTED,

	/* Lost after the verdict. */
	PORT_PASS_ERRORS,
	PORT_TX_ERRORS,
	PORT_REDIRECT_ERRORS,

	/* The same frames, by cause. */
	PORT_LOST_NO_MBUF,
	PORT_LOST_NO_TARGET,
	PORT_LOST_TARGET_DOWN,
	PORT_LOST_TARGET_FULL,
	PORT_LOST_TOO_LONG,
	PORT_LOST_CHAINED,
	PORT_LOST_REFUSED,
	PORT_LOST_SECOND_PROGRAM,

	/* Parts of PORT_XDP_ABORTED. */
	PORT_ABORTED_BY_CHECK,
	PORT_ABORTED_BAD_VERDICT,
	PORT_ABORTED_UNFIT_FRAME,

	PORT_BROADCAST_COPIES,
	PORT_BROADCAST_UNHEARD,

	PORT_ABORTED_OUT_OF_TIME, /* a part of PORT_XDP_ABORTED too */

	PORT_NO_PROGRAM, /* dropped without a verdict, for xdp_required=1 */

	PORT_XDP_COUNTERS,

	/* Lost without a verdict: parts of rx_nombuf and imissed. */
	PORT_PLAIN_NO_MBUF = PORT_XDP_COUNTERS,
	PORT_PLAIN_MISSED,
	PORT_COUNTERS
};

struct port_target_counters {
	uint64_t frames;
	uint64_t errors;
};

/* Every figure of a port. All members are counters. */
struct port_totals {
	struct port_basic_totals {
		struct port_traffic rx;
		struct port_traffic tx;
		struct port_device_counters device;
		struct port_traffic rx_queues[RTE_ETHDEV_QUEUE_STAT_CNTRS];
		struct port_traffic tx_queues[RTE_ETHDEV_QUEUE_STAT_CNTRS];
	} basic;
	uint64_t extended[PORT_XDP_COUNTERS + PORT_EXTRA_COUNTERS_MAX];
};

struct port_statistics {
	/* The totals at the last reset. Only bursts write the counters themselves. */
	struct port_totals baseline;
	unsigned int extra_count;
	uint64_t extras[PORT_EXTRA_COUNTERS_MAX];
	char extra_names[PORT_EXTRA_COUNTERS_MAX][RTE_ETH_XSTATS_NAME_SIZE];
};

#endif
