/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/burst.h"

#include <rte_prefetch.h>

#include "xdp/vm/mbuf.h"

#define PREFETCH_DISTANCE 4

static uint64_t
skip_frame(struct xdp_run *run __rte_unused, const struct xdp_code *code __rte_unused)
{
	return XDP_ABORTED;
}

/* It takes the program's place for the rest of a poll, so the loops need no test of their own. */
static const struct xdp_code skipping = {.entry = skip_frame, .frags = true};

static inline const struct xdp_code *
unless_out_of_time(const struct xdp_run *run, const struct xdp_code *code)
{
	return unlikely(run->out_of_time) ? &skipping : code;
}

static __rte_noinline bool
adapt(struct xdp_burst *burst, unsigned int index, const struct xdp_code *code,
      struct rte_mempool *pool)
{
	burst->mixed = true;
	if (xdp_mbuf_adapt(&burst->frames[index], code, pool))
		return true;
	burst->aborted++;
	burst->unfit_frames++;
	return false;
}

__rte_noinline void
xdp_burst_note_destination(struct xdp_burst *burst, size_t index)
{
	const struct xdp_redirect *redirect = &burst->run->redirect;

	if (redirect->destination == burst->last_destination)
		return;
	burst->turns |= RTE_BIT64(index);
	burst->last_destination = burst->redirects[index].destination = redirect->destination;
	/* Broadcasts differ in more than that word. */
	if (unlikely(redirect->destination == XDP_DESTINATION_BROADCAST)) {
		burst->redirects[index] = *redirect;
		burst->last_destination = XDP_NO_MATCH;
	}
}

static inline void
prefetch_data(const struct rte_mbuf *frame)
{
	rte_prefetch0(rte_pktmbuf_mtod(frame, const void *));
}

/* Frames come in streaks of one verdict, and a frame that continues a streak costs a comparison. */
struct streak {
	uint64_t result;      /* that continues it, unless that takes a destination too */
	uint64_t destination; /* that continues it with XDP_REDIRECT */
	uint64_t *set;	      /* of its verdict */
};

/*
 * A streak claims every frame from `index` to the end of the word at once, so that those which
 * continue it need no store. The next streak begins by flipping the same bits back from its own
 * index on, and the end of the burst cuts the last one short.
 */
static __rte_always_inline void
begin_streak(struct xdp_burst *burst, struct streak *streak, size_t index, uint32_t verdict)
{
	*streak->set ^= UINT64_MAX << index;
	*streak = (struct streak){verdict, XDP_NO_MATCH, &burst->by_verdict[verdict - XDP_DROP]};
	*streak->set ^= UINT64_MAX << index;
	if (verdict == XDP_REDIRECT) {
		xdp_burst_note_destination(burst, index);
		streak->result = XDP_NO_MATCH;
		streak->destination = burst->last_destination;
	}
}

static __rte_always_inline void
end_streaks(struct xdp_burst *burst)
{
	burst->passed &= xdp_burst_all(burst);
	burst->xdp_tx &= xdp_burst_all(burst);
	burst->redirected &= xdp_burst_all(burst);
}

static inline bool
is_usual(uint64_t result)
{
	return result >= XDP_DROP && result <= XDP_REDIRECT;
}

/* Runs the rest of a program that has stopped. An aborted frame is counted, and then dropped. */
static __rte_noinline uint32_t
finish(struct xdp_burst *burst, const struct xdp_code *code, uint64_t result)
{
	uint32_t verdict = xdp_code_finish(code, burst->run, result);

	if (likely(is_usual(verdict)))
		return verdict;
	burst->aborted++;
	burst->bad_verdicts += verdict != XDP_ABORTED;
	burst->skipped_frames += code == &skipping;
	return XDP_DROP;
}

/* An entry that linking replaces outlives a grace period, so a burst needs to read it only once. */
struct program {
	const struct xdp_code *code;
	uint64_t (*entry)(struct xdp_run *run, const struct xdp_code *code);
};

static inline struct program
program_of(const struct xdp_code *code)
{
	return (struct program){code, __atomic_load_n(&code->entry, __ATOMIC_RELAXED)};
}

/* Runs the program on the frame that `run` holds, and returns the verdict. */
static __rte_always_inline uint64_t
run_frame(struct xdp_burst *burst, struct streak *streak, size_t index, struct program *program,
	  struct xdp_run *run)
{
	uint64_t result = program->entry(run, program->code);

	if (likely(result == streak->result) ||
	    (likely(result == XDP_REDIRECT) &&
	     likely(run->redirect.destination == streak->destination)))
		return result;
	if (unlikely(!is_usual(result))) {
		result = finish(burst, program->code, result);
		*program = program_of(unless_out_of_time(run, program->code));
	}
	begin_streak(burst, streak, index, result);
	return result;
}

/* `writes` is a constant, so that a program that only reads does not pay for the others. */
static __rte_always_inline void
sort(struct xdp_burst *burst, const struct xdp_code *code, bool writes)
{
	struct streak streak = {XDP_DROP, XDP_NO_MATCH, &burst->dropped};
	struct program program = program_of(code);
	struct xdp_run *run = burst->run;
	struct rte_mbuf **frames = burst->frames;
	const size_t count = burst->count;

#pragma GCC unroll 2
	for (size_t i = 0; i < count; i++) {
		xdp_run_begin(run, frames[i]);
		if (run_frame(burst, &streak, i, &program, run) != XDP_DROP && writes)
			xdp_mbuf_commit(run, frames[i]);
	}
	end_streaks(burst);
}

/*
 * All that a foreign frame needs is done in this one pass. A further pass costs more than it seems:
 * without hugepages each mbuf starts a page, so that all of them compete for one set of the cache.
 */
static __rte_always_inline uint64_t
sort_foreign(struct xdp_burst *burst, const struct xdp_code *code, struct rte_mempool *pool,
	     uint16_t port_id, bool writes)
{
	struct streak streak = {XDP_DROP, XDP_NO_MATCH, &burst->dropped};
	struct program program = program_of(code);
	struct xdp_run *run = burst->run;
	struct rte_mbuf **frames = burst->frames;
	const size_t count = burst->count;
	const size_t prefetched = code->report.accesses > 0 ? count : 0;
	uint64_t bytes = 0;

	for (size_t i = 0; i < RTE_MIN(prefetched, (size_t)PREFETCH_DISTANCE); i++)
		prefetch_data(frames[i]);
#pragma GCC unroll 2
	for (size_t i = 0; i < count; i++) {
		struct rte_mbuf *frame = frames[i];

		if (i + PREFETCH_DISTANCE < prefetched)
			prefetch_data(frames[i + PREFETCH_DISTANCE]);
		bytes += frame->pkt_len;
		frame->port = port_id;
		if (unlikely(!xdp_mbuf_is_plain(frame)) || unlikely(frame->pool != pool)) {
			if (!adapt(burst, i, program.code, pool)) {
				begin_streak(burst, &streak, i, XDP_DROP);
				continue;
			}
			frame = frames[i];
		}
		xdp_run_begin(run, frame);
		if (run_frame(burst, &streak, i, &program, run) != XDP_DROP && writes)
			xdp_mbuf_commit(run, frames[i]);
	}
	end_streaks(burst);
	return bytes;
}

/* Each variant is a function of its own, so that its loop has all the registers. */

static __rte_noinline void
sort_read_only(struct xdp_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, false);
}

static __rte_noinline void
sort_writing(struct xdp_burst *burst, const struct xdp_code *code)
{
	sort(burst, code, true);
}

static __rte_noinline uint64_t
sort_foreign_read_only(struct xdp_burst *burst, const struct xdp_code *code,
		       struct rte_mempool *pool, uint16_t port_id)
{
	return sort_foreign(burst, code, pool, port_id, false);
}

static __rte_noinline uint64_t
sort_foreign_writing(struct xdp_burst *burst, const struct xdp_code *code, struct rte_mempool *pool,
		     uint16_t port_id)
{
	return sort_foreign(burst, code, pool, port_id, true);
}

void
xdp_burst_run(struct xdp_burst *burst, const struct xdp_code *code)
{
	code = unless_out_of_time(burst->run, code);
	burst->ran_program = true;
	burst->written = code->report.writes_frame;
	(burst->written ? sort_writing : sort_read_only)(burst, code);
}

uint64_t
xdp_burst_run_foreign(struct xdp_burst *burst, const struct xdp_code *code,
		      struct rte_mempool *pool, uint16_t port_id)
{
	code = unless_out_of_time(burst->run, code);
	burst->ran_program = true;
	burst->written = code->report.writes_frame;
	return (burst->written ? sort_foreign_writing : sort_foreign_read_only)(burst, code, pool,
										port_id);
}
