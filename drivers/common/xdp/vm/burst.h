/* SPDX-License-Identifier: BSD-3-Clause */

/* Running a program over a burst. It only sorts the frames by verdict: the caller moves them. */

#ifndef XDP_VM_BURST_H
#define XDP_VM_BURST_H

#include <string.h>

#include "xdp/vm/execute.h"

/* A set of frames is one word, whose bit i stands for frames[i]. */
#define XDP_BURST_MAX 64
#define XDP_FOREACH_FRAME(i, set)                                                                  \
	for (uint64_t i##_rest = (set), i;                                                         \
	     i##_rest != 0 && ((i) = __builtin_ctzll(i##_rest), true); i##_rest &= i##_rest - 1)

/* No program returns this, and no redirect has it, so whatever is compared with it differs. */
#define XDP_NO_MATCH UINT64_MAX

struct xdp_burst {
	struct xdp_run *run;
	struct rte_mbuf **frames;
	uint16_t count;
	bool ran_program;
	bool written; /* the program may have changed frames */
	bool mixed;   /* some frame may be chained, shared or of another pool than the others */

	/* How many frames were aborted. The other three are parts of the first. */
	uint8_t aborted;
	uint8_t bad_verdicts;
	uint8_t unfit_frames;
	uint8_t skipped_frames; /* since a run before them in this poll used up its time */

	/* A frame that is in none of the last three is dropped. Nothing reads the first. */
	union {
		struct {
			uint64_t dropped;
			uint64_t passed;
			uint64_t xdp_tx;
			uint64_t redirected;
		};
		uint64_t by_verdict[4]; /* from XDP_DROP on */
	};

	/* A redirect is recorded only where it differs from the one before. These are `turns`. */
	uint64_t turns;
	uint64_t last_destination;
	struct xdp_redirect redirects[XDP_BURST_MAX];
};

/* Leaves `redirects` alone, which is most of it. */
static inline void
xdp_burst_begin(struct xdp_burst *burst, struct xdp_run *run, struct rte_mbuf **frames,
		uint16_t count)
{
	memset(burst, 0, offsetof(struct xdp_burst, last_destination));
	burst->last_destination = XDP_NO_MATCH;
	burst->run = run;
	burst->frames = frames;
	burst->count = count;
}

/* For a burst that is not empty. */
static inline uint64_t
xdp_burst_all(const struct xdp_burst *burst)
{
	return UINT64_MAX >> (XDP_BURST_MAX - burst->count);
}

static inline uint64_t
xdp_burst_kept(const struct xdp_burst *burst)
{
	return burst->passed | burst->xdp_tx | burst->redirected;
}

/* Runs `code` on frames of one segment that nobody shares. The caller has set up `burst->run`. */
void xdp_burst_run(struct xdp_burst *burst, const struct xdp_code *code);

/*
 * The same for frames of any kind that another port received. It gives them `port_id`, replaces
 * those that the program cannot run on by copies from `pool`, and returns their bytes.
 */
uint64_t xdp_burst_run_foreign(struct xdp_burst *burst, const struct xdp_code *code,
			       struct rte_mempool *pool, uint16_t port_id);

/* Records where the program that has just run sends its frame. */
void xdp_burst_note_destination(struct xdp_burst *burst, size_t index);

/* A frame's redirect is that of the last turn at or before it. The shift drops the later turns. */
static inline const struct xdp_redirect *
xdp_burst_redirect(const struct xdp_burst *burst, unsigned int index)
{
	return &burst->redirects[index -
				 __builtin_clzll(burst->turns << (XDP_BURST_MAX - 1 - index))];
}

#endif
