/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The switch that decides for one queue whether its bursts are scouted. The size of a map does not
 * tell, since a few busy flows stay in the cache. So now and then it times bursts of both kinds.
 */

#ifndef XDP_VM_PREFETCH_H
#define XDP_VM_PREFETCH_H

#include "xdp/vm/burst.h"

#define XDP_PREFETCH_TRIAL_BURSTS 14

enum xdp_prefetch_mode {
	XDP_PREFETCH_AUTO,
	XDP_PREFETCH_ON,
	XDP_PREFETCH_OFF,
};

/* By mode, and then NULL. */
extern const char *const xdp_prefetch_modes[];

/* Starts zeroed. Only the queue's bursts write it. */
struct xdp_prefetch {
	uint32_t program_id; /* that the rest is about */
	bool pays;
	uint8_t scouted;      /* bursts; it wraps */
	uint8_t timed;	      /* bursts of this trial */
	uint32_t until_trial; /* in bursts */
	uint32_t interval;
	uint64_t start; /* of a burst that is timed, or 0 */
	uint64_t keys;	/* all that were prefetched */
	/* For a frame, in fractions of a cycle: of bursts without a scout, and with one. */
	uint32_t costs[2][XDP_PREFETCH_TRIAL_BURSTS / 2];
};

/* These go around the run of a program that has a scout. */
void xdp_prefetch_begin(struct xdp_prefetch *prefetch, enum xdp_prefetch_mode mode,
			const struct xdp_burst *burst, const struct xdp_code *code);
void xdp_prefetch_end(struct xdp_prefetch *prefetch, const struct xdp_burst *burst);

/* For the control side: whether the queue's bursts of this program are scouted at present. */
bool xdp_prefetch_is_on(const struct xdp_prefetch *prefetch, enum xdp_prefetch_mode mode,
			const struct xdp_code *code);

/* Takes in what a frame cost in the burst of a trial that is due. After the last one it decides. */
void xdp_prefetch_record(struct xdp_prefetch *prefetch, uint32_t cost);

#endif
