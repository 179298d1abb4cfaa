/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/watch.h"

#include <rte_cycles.h>
#include <rte_mbuf.h>

#include "xdp/vm/chain.h"

/* One burst in so many is timed. */
#define TIMING_INTERVAL 16

static struct frame_view
view_of(const struct xdp_run *run)
{
	return (struct frame_view){xdp_pointer(run->data), run->data_end - run->data,
				   run->mbuf->next};
}

/* The loop passes over frames that cannot run. `next` is the one at hand, or NULL at the end. */
static void
record_skipped(struct port_watch *watch, const struct rte_mbuf *next)
{
	const struct xdp_burst *burst = watch->burst;

	for (; watch->seen < burst->count && burst->frames[watch->seen] != next; watch->seen++)
		recorder_add_unseen(&watch->recorder, burst->frames[watch->seen], XDP_ABORTED,
				    burst->run->out_of_time
					    ? "not run: an earlier frame has used up the time"
					    : "not run: it is too long for one buffer, or no "
					      "mbuf was free for a copy");
}

static uint32_t
run_member(struct port_watch *watch, const struct xdp_code *member, struct xdp_run *run)
{
	return watch->last_result = watch->needs_reason
					    ? xdp_witness_run(member, run, &watch->reason)
					    : xdp_code_run(member, run);
}

/* Reading the clock takes as long as a small program, so that time is measured and taken off. */
static uint32_t
watch_member(void *context, uint32_t index, const struct xdp_code *member, struct xdp_run *run)
{
	struct port_watch *watch = context;

	if (!watch->times_members)
		return run_member(watch, member, run);

	uint64_t idle = rte_rdtsc_precise(), start = rte_rdtsc_precise();
	uint32_t result = run_member(watch, member, run);

	watch->members[index].cycles += rte_rdtsc_precise() - start - (start - idle);
	watch->members[index].frames++;
	return result;
}

static uint64_t
run_watched(struct xdp_run *run, const struct xdp_code *stand_in)
{
	struct port_watch *watch =
		container_of((struct xdp_code *)(uintptr_t)stand_in, struct port_watch, stand_in);

	if (unlikely(watch->burst->frames[watch->seen] != run->mbuf))
		record_skipped(watch, run->mbuf);
	watch->seen++;
	watch->needs_reason = recorder_before(&watch->recorder, view_of(run));

	uint32_t result = xdp_chain_run_by(watch->code, run, watch_member, watch);

	if (result != watch->last_result)
		watch->reason = (struct xdp_reason){.fault = "no program has ended the chain"};
	recorder_after(&watch->recorder, view_of(run), result, &watch->reason);
	return result;
}

static bool
takes_time(struct port_rx_queue *queue, const struct xdp_code *code)
{
	struct port_timing *timing = &queue->timing;

	if (__atomic_load_n(&queue->state->timed_until, __ATOMIC_RELAXED) == 0)
		return false;
	if (timing->code_id != code->resource.id) {
		for (unsigned int i = 0; i < XDPMD_CHAIN_MAX; i++) {
			__atomic_store_n(&timing->programs[i].frames, 0, __ATOMIC_RELAXED);
			__atomic_store_n(&timing->programs[i].cycles, 0, __ATOMIC_RELAXED);
		}
		port_publish(timing->code_id, code->resource.id);
		timing->bursts = 0;
	}
	return timing->bursts++ % TIMING_INTERVAL == 0;
}

const struct xdp_code *
port_watch_begin(struct port_watch *watch, struct port_rx_queue *queue,
		 const struct xdp_burst *burst, const struct xdp_code *code)
{
	bool timed = takes_time(queue, code);

	watch->queue = queue;
	watch->burst = burst;
	watch->code = code;
	watch->seen = 0;
	watch->times_members = timed && xdp_code_is_chain(code);
	if (watch->times_members)
		memset(watch->members, 0, sizeof(watch->members));
	if (recorder_begin(&watch->recorder, queue, burst->run) || watch->times_members) {
		watch->stand_in = (struct xdp_code){
			.entry = run_watched,
			.frags = code->frags,
			.report = {.accesses = 1, .writes_frame = code->report.writes_frame},
		};
		code = &watch->stand_in;
	}
	watch->start = timed && !watch->times_members ? rte_rdtsc() : 0;
	return code;
}

/* What was taken off may have been more than the runs took. */
static void
add_samples(struct port_samples *sum, struct port_samples samples)
{
	port_count(&sum->cycles, RTE_MAX((int64_t)samples.cycles, INT64_C(0)));
	port_count(&sum->frames, samples.frames);
}

void
port_watch_end(struct port_watch *watch)
{
	struct port_samples *sums = watch->queue->timing.programs;

	if (watch->start != 0)
		add_samples(sums,
			    (struct port_samples){watch->burst->count, rte_rdtsc() - watch->start});
	for (unsigned int i = 0; watch->times_members && i < XDPMD_CHAIN_MAX; i++)
		add_samples(&sums[i], watch->members[i]);
	if (watch->recorder.count > 0)
		record_skipped(watch, NULL);
}

void
port_watch_unprocessed(const struct port_rx_queue *queue, const struct xdp_run *run,
		       struct rte_mbuf *const *frames, uint16_t count)
{
	bool drops = queue->state->needs_program;
	struct recorder recorder;

	if (!recorder_begin(&recorder, queue, run))
		return;
	for (uint16_t i = 0; i < count; i++)
		recorder_add_unseen(&recorder, frames[i], drops ? XDP_DROP : XDP_PASS,
				    drops ? "no program, but the port requires one" : "no program");
}
