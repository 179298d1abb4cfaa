/* SPDX-License-Identifier: BSD-3-Clause */

/* What a burst does while its port is captured or timed. Otherwise none of this is called. */

#ifndef PORT_DATAPATH_WATCH_H
#define PORT_DATAPATH_WATCH_H

#include "port/datapath/recorder.h"
#include "xdp/vm/burst.h"

struct port_watch {
	struct port_rx_queue *queue;
	const struct xdp_burst *burst;
	const struct xdp_code *code;

	/* A timed burst is timed as a whole or, in a chain, run by run. */
	uint64_t start;
	bool times_members;
	struct port_samples members[XDPMD_CHAIN_MAX];

	struct recorder recorder;
	uint16_t seen; /* frames so far */

	/* Of the frame at hand */
	bool needs_reason;
	struct xdp_reason reason;
	uint32_t last_result; /* of a member */

	/* It takes the program's place, so that the loops over frames need no test of their own. */
	struct xdp_code stand_in;
};

static inline bool
port_is_watched(const struct port_state *state)
{
	return __atomic_load_n(&state->watched, __ATOMIC_RELAXED);
}

/* These go around the runs of a burst. The first returns what to run in the place of `code`. */
const struct xdp_code *port_watch_begin(struct port_watch *watch, struct port_rx_queue *queue,
					const struct xdp_burst *burst, const struct xdp_code *code);
void port_watch_end(struct port_watch *watch);

/* For frames that meet no program. */
void port_watch_unprocessed(const struct port_rx_queue *queue, const struct xdp_run *run,
			    struct rte_mbuf *const *frames, uint16_t count);

#endif
