/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/scout.h"

#include <assert.h>

#include <rte_mbuf.h>
#include <rte_prefetch.h>

#include "xdp/base/cpu.h"

#define PREFETCH_DISTANCE 4

/* In instructions, for the loops and tail calls of one frame. More could not pay. */
#define BUDGET 4096
#define TAIL_CALL_COST 256

/* Keys come from headers. The rest of a copy holds what earlier frames left there. */
#define COPIED_BYTES 192

static_assert(XDP_CPU_STATES_SIZE + sizeof(struct scout_memory) <= XDP_CPU_MEMORY,
	      "a CPU's memory");

static __rte_noinline void
copy_frame(struct scout_machine *machine)
{
	struct xdp_run *run = &machine->vm.run;
	struct rte_mbuf *mbuf = &machine->mbuf;

	if (run->mbuf == mbuf)
		return;
	mbuf->buf_addr = machine->buffer;
	mbuf->buf_len = sizeof(machine->buffer);
	mbuf->data_off = XDP_HEADROOM;
	mbuf->data_len = RTE_MIN(run->mbuf->data_len, SCOUT_FRAME_MAX);
	mbuf->pkt_len = mbuf->data_len;
	rte_mbuf_refcnt_set(mbuf, 1);
	memcpy(machine->buffer + XDP_HEADROOM, xdp_pointer(run->data),
	       RTE_MIN(mbuf->data_len, COPIED_BYTES));
	xdp_run_begin(run, mbuf);
}

static __rte_always_inline uint64_t
enter(struct scout_machine *machine, const struct xdp_code *scout)
{
	if (unlikely(scout->report.writes_frame))
		copy_frame(machine);
	machine->compiled = compiled_of(scout);
	return scout->entry(&machine->vm.run, scout);
}

static inline bool
spend(struct scout_machine *machine, uint32_t cost)
{
	if (cost > machine->budget)
		return false;
	machine->budget -= cost;
	return true;
}

/* Goes on from a stop. Returns whether the machine waits; if not, it has ended. */
static bool
go_on(struct scout_machine *machine, const struct stop *stop)
{
	uint64_t *reg = machine->vm.carried;

	for (uint64_t result;; stop = &machine->compiled->stops[STOP_INDEX(result)]) {
		machine->request = SCOUT_GO_ON;
		if (stop->kind == STOP_CALL)
			reg[0] = stop->function(reg[1], reg[2], reg[3], reg[4], reg[5]);
		else if (stop->kind != STOP_JUMP || !spend(machine, stop->cost))
			return false;
		if (machine->request == SCOUT_WAIT) {
			machine->stop = stop;
			machine->waits++;
			return true;
		}
		machine->waits = 0;
		if (machine->request == SCOUT_GO_ON)
			result = compiled_continue(machine->compiled, stop, &machine->vm);
		else if (machine->callee->scout != NULL && spend(machine, TAIL_CALL_COST))
			result = enter(machine, machine->callee->scout);
		else
			return false;
		if (result <= UINT32_MAX)
			return false;
	}
}

static __rte_always_inline void
prepare(struct scout_machine *machine, const struct xdp_run *real)
{
	struct xdp_run *run = &machine->vm.run;

	run->ingress_ifindex = real->ingress_ifindex;
	run->rx_queue_index = real->rx_queue_index;
	run->cpu = real->cpu;
	run->notes = real->notes;
}

/* Returns how many machines wait. One that has ended serves the next frame. */
static size_t
run_first_stage(const struct xdp_burst *burst, const struct xdp_code *scout,
		struct scout_machine *machines)
{
	struct scout_machine *machine = machines;
	struct rte_mbuf *const *frames = burst->frames;
	const size_t count = burst->count;

	for (size_t i = 0; i < RTE_MIN(count, (size_t)PREFETCH_DISTANCE); i++)
		rte_prefetch0(rte_pktmbuf_mtod(frames[i], const void *));
	prepare(machine, burst->run);
	for (size_t i = 0; i < count; i++) {
		if (i + PREFETCH_DISTANCE < count)
			rte_prefetch0(
				rte_pktmbuf_mtod(frames[i + PREFETCH_DISTANCE], const void *));
		xdp_run_begin(&machine->vm.run, frames[i]);
		machine->vm.run.fault = XDP_FAULT_NONE;
		machine->scratch_count = 0;

		uint64_t result = enter(machine, scout);

		if (result <= UINT32_MAX)
			continue;
		machine->budget = BUDGET;
		machine->waits = 0;
		if (go_on(machine, &compiled_of(scout)->stops[STOP_INDEX(result)]) &&
		    ++machine < machines + XDP_BURST_MAX)
			prepare(machine, burst->run);
	}
	return machine - machines;
}

unsigned int
xdp_scout_burst(const struct xdp_burst *burst, const struct xdp_code *scout, unsigned int stages)
{
	struct scout_memory *memory = RTE_PTR_ADD(burst->run, XDP_CPU_STATES_SIZE);
	struct map_notes *notes = &memory->notes;
	uint32_t keys_fetched = 0;
	unsigned int last_stage = 0;

	map_notes_begin(notes, burst->run->cpu);
	memory->clock = NULL;
	burst->run->notes = notes;

	size_t count = run_first_stage(burst, scout, memory->machines);
	uint64_t waiting = count > 0 ? UINT64_MAX >> (XDP_BURST_MAX - count) : 0;

	for (unsigned int stage = 1; notes->key_count > keys_fetched; stage++) {
		map_notes_fetch(notes);
		keys_fetched = notes->key_count;
		last_stage = stage;
		if (stage == stages)
			break;
		XDP_FOREACH_FRAME(i, waiting)
			if (!go_on(&memory->machines[i], memory->machines[i].stop))
				waiting &= ~RTE_BIT64(i);
	}
	return last_stage;
}
