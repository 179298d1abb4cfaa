/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/scout.h"

#include <assert.h>

#include <rte_mbuf.h>
#include <rte_prefetch.h>

#include "xdp/base/cpu.h"

#define PREFETCH_DISTANCE 4

/* How often the frames of a burst may wait. */
#define STAGES_MAX 8

/* So many waits with one outcome make a habit. */
#define HABIT 64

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

static inline struct scout_habit *
habit_at(struct scout_memory *memory, const struct stop *stop)
{
	return &memory->habits[(uintptr_t)stop / sizeof(*stop) % SCOUT_HABITS];
}

static inline uint8_t
extend_streak(uint8_t streak, bool again)
{
	return again ? streak + (streak < HABIT) : 0;
}

/* Makes the call of a stop, if it has one. Returns whether the scout may go on. */
static inline bool
act(struct scout_machine *machine, const struct stop *stop)
{
	uint64_t *reg = machine->vm.carried;

	machine->request = SCOUT_GO_ON;
	if (stop->kind != STOP_CALL)
		return stop->kind == STOP_JUMP && !stop->timed && spend(machine, stop->cost);
	reg[0] = stop->function(reg[1], reg[2], reg[3], reg[4], reg[5]);
	return true;
}

/*
 * Goes on after act(). Returns whether the machine waits; if not, it has ended. It does not wait
 * where that has been in vain, and takes a look-up that has been missing to miss again.
 */
static bool
go_on(struct scout_memory *memory, struct scout_machine *machine, const struct stop *stop)
{
	do {
		uint64_t result;

		if (machine->request == SCOUT_WAIT) {
			const struct scout_habit *habit = habit_at(memory, stop);

			if (!memory->learns && habit->in_vain == HABIT)
				return false;
			if (memory->learns || habit->in_miss < HABIT) {
				machine->stop = stop;
				machine->waits++;
				return true;
			}
		}
		machine->waits = 0;
		if (machine->request != SCOUT_TAIL_CALL)
			result = compiled_continue(machine->compiled, stop, &machine->vm);
		else if (machine->callee->scout != NULL && spend(machine, TAIL_CALL_COST))
			result = enter(machine, machine->callee->scout);
		else
			return false;
		if (result <= UINT32_MAX)
			return false;
		stop = &machine->compiled->stops[STOP_INDEX(result)];
	} while (act(machine, stop));
	return false;
}

/* Ends a wait, and returns whether the machine waits again. */
static bool
wake(struct scout_memory *memory, struct scout_machine *machine)
{
	struct scout_habit *habit = habit_at(memory, machine->stop);
	uint32_t keys = memory->notes.key_count;

	act(machine, machine->stop);
	habit->in_miss = extend_streak(habit->in_miss, machine->request == SCOUT_MISSED);

	bool waits = go_on(memory, machine, machine->stop);

	habit->in_vain = extend_streak(habit->in_vain, memory->notes.key_count == keys);
	return waits;
}

static __rte_always_inline void
prepare(struct scout_machine *machine, const struct xdp_run *real)
{
	struct xdp_run *run = &machine->vm.run;

	run->ingress = real->ingress;
	run->rx_queue_index = real->rx_queue_index;
	run->cpu = real->cpu;
	run->notes = real->notes;
}

/* Returns how many machines wait. One that has ended serves the next frame. */
static size_t
run_first_stage(const struct xdp_burst *burst, const struct xdp_code *scout,
		struct scout_memory *memory)
{
	struct scout_machine *machine = memory->machines;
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

		const struct stop *stop = &compiled_of(scout)->stops[STOP_INDEX(result)];

		machine->budget = BUDGET;
		machine->waits = 0;
		if (act(machine, stop) && go_on(memory, machine, stop) &&
		    ++machine < memory->machines + XDP_BURST_MAX)
			prepare(machine, burst->run);
	}
	return machine - memory->machines;
}

static void
run_stages(const struct xdp_burst *burst, const struct xdp_code *scout, struct scout_memory *memory)
{
	size_t count = run_first_stage(burst, scout, memory);
	uint64_t waiting = count > 0 ? UINT64_MAX >> (XDP_BURST_MAX - count) : 0;

	map_notes_fetch(&memory->notes);
	for (int stage = 1; stage < STAGES_MAX && waiting != 0; stage++) {
		XDP_FOREACH_FRAME(i, waiting)
			if (!wake(memory, &memory->machines[i]))
				waiting &= ~RTE_BIT64(i);
		map_notes_fetch(&memory->notes);
	}
}

void
xdp_scout_burst(const struct xdp_burst *burst, const struct xdp_code *scout, bool learns)
{
	struct scout_memory *memory = RTE_PTR_ADD(burst->run, XDP_CPU_STATES_SIZE);
	const struct compiled *chain = compiled_of(scout);
	uint32_t next = 0;

	map_notes_begin(&memory->notes, burst->run->cpu);
	memory->clock = NULL;
	memory->learns = learns;
	burst->run->notes = &memory->notes;
	/* Each scout of a chain sees all frames as they came, whatever earlier programs will do. */
	do
		run_stages(burst, chain->members != NULL ? chain->members[next].code : scout,
			   memory);
	while (++next < chain->member_count);
}
