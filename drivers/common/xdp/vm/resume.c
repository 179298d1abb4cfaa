/* SPDX-License-Identifier: BSD-3-Clause */

/* The loop that chains fragments: backward jumps, tail calls, faults and the budget. */

#include <assert.h>
#include <string.h>

#include "xdp/base/clock.h"
#include "xdp/base/cpu.h"
#include "xdp/maps/helpers.h"
#include "xdp/maps/map.h"
#include "xdp/vm/compiled.h"

#define CPU_TIME_MAX (2 * XDP_NS_PER_SECOND)
#define CPU_TIME_WHEN_HURRIED (XDP_NS_PER_SECOND / 50)
#define CPU_TIME_INTERVAL (XDP_NS_PER_SECOND / 10)

/* How much loops may spend between two looks at the budget and the clock. */
#define LOOK_INTERVAL 4096

/* A tail call from a function parks its callers' state behind the one in use. */
static_assert((TAIL_CALLS_MAX + 1) * sizeof(struct vm_state) <= XDP_CPU_STATES_SIZE,
	      "a CPU's states");

/* Shared by all programs that run on one frame. */
struct tally {
	uint64_t spent;
	uint64_t next_look;
	uint64_t budget;       /* the largest so far, since a callee inherits what was spent */
	uint64_t next_reading; /* of the CPU time, on the coarse clock; 0 before the first look */
	uint64_t deadline;     /* in the thread's CPU time, or 0 */
	uint32_t tail_calls;
	bool faulted;
};

typedef uint32_t finish_fn(const struct compiled *compiled, struct vm_state *vm, uint64_t result,
			   struct tally *tally);

static finish_fn run_to_verdict, run_witness_to_verdict;

static __rte_cold uint32_t
record_fault(const struct compiled *compiled, const struct stop *stop, struct vm_state *vm,
	     struct tally *tally)
{
	struct compiled *record = compiled_of(&compiled->code);

	__atomic_store_n(&record->last_fault, stop - compiled->stops, __ATOMIC_RELAXED);
	__atomic_add_fetch(&record->fault_count, 1, __ATOMIC_RELEASE);
	vm->run.fault = XDP_FAULT_NONE;
	vm->run.fault_count++;
	vm->testimony.compiled = compiled;
	vm->testimony.fault = stop;
	tally->faulted = true;
	return XDP_ABORTED;
}

static __rte_cold uint32_t
run_out_of_time(const struct compiled *compiled, const struct stop *stop, struct vm_state *vm,
		struct tally *tally)
{
	vm->run.out_of_time = true;
	return record_fault(compiled, stop, vm, tally);
}

/* The deadline is for all the runs of a poll together, since the change waits for them all. */
static bool
holds_up_change(struct xdp_run *run)
{
	uint8_t hurry = __atomic_load_n(&run->hurry, __ATOMIC_RELAXED);

	if (likely(hurry == XDP_HURRY_NONE))
		return false;

	uint64_t now = xdp_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (hurry == XDP_HURRY_ASKED) {
		run->hurry_deadline = now + CPU_TIME_WHEN_HURRIED;
		__atomic_store_n(&run->hurry, XDP_HURRY_NOTED, __ATOMIC_RELAXED);
	}
	return now > run->hurry_deadline;
}

/*
 * CPU time, so that preemption ends no run. Reading it is a system call, which only a run that
 * has gone on for long makes.
 */
static __rte_noinline bool
is_overdue(struct tally *tally)
{
	uint64_t coarse = xdp_clock_ns(CLOCK_MONOTONIC_COARSE);

	if (tally->next_reading == 0)
		tally->next_reading = coarse + CPU_TIME_INTERVAL;
	if (coarse < tally->next_reading)
		return false;
	tally->next_reading = coarse + CPU_TIME_INTERVAL;

	uint64_t now = xdp_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (tally->deadline == 0)
		tally->deadline = now + CPU_TIME_MAX;
	return now > tally->deadline;
}

static __rte_noinline bool
has_run_away(const struct compiled *compiled, struct xdp_run *run, struct tally *tally)
{
	tally->next_look = tally->spent + LOOK_INTERVAL;
	tally->budget = RTE_MAX(tally->budget, compiled->budget);
	return tally->spent > tally->budget || holds_up_change(run) ||
	       (compiled->makes_calls && is_overdue(tally));
}

/* No program array is an inner map. */
static bool
is_own_program_array(const struct compiled *compiled, uint64_t address)
{
	for (uint32_t i = 0; i < compiled->code.map_count; i++)
		if ((uintptr_t)compiled->code.maps[i] == address)
			return compiled->code.maps[i]->attr.type == BPF_MAP_TYPE_PROG_ARRAY;
	return false;
}

static inline const struct compiled *
find_tail_callee(struct vm_state *vm, struct tally *tally, bool witnessed)
{
	const struct xdp_code *callee = xdp_map_code(xdp_pointer(vm->carried[2]), vm->carried[3]);

	if (callee == NULL || tally->tail_calls == TAIL_CALLS_MAX)
		return NULL;
	tally->tail_calls++;
	return witnessed ? compiled_call_witness(compiled_of(callee), vm) : compiled_of(callee);
}

static __rte_noinline uint32_t
run_nested(const struct compiled *callee, struct vm_state *vm, struct tally *tally,
	   finish_fn *finish)
{
	const size_t start = offsetof(struct vm_state, entry);
	char *parked = (char *)(vm + tally->tail_calls);

	memcpy(parked, (char *)vm + start, sizeof(*vm) - start);

	uint32_t verdict =
		finish(callee, vm, callee->unlinked_entry(&vm->run, &callee->code), tally);

	memcpy((char *)vm + start, parked, sizeof(*vm) - start);
	return verdict;
}

/* `witnessed` is a constant, so that other runs do not pay for it. */
static __rte_always_inline uint32_t
follow_stops(const struct compiled *compiled, struct vm_state *vm, uint64_t result,
	     struct tally *tally, bool witnessed)
{
	uint64_t *reg = vm->carried;

	while (result > UINT32_MAX) {
		const struct stop *stop = &compiled->stops[STOP_INDEX(result)];
		const struct compiled *callee;

		if (stop->kind == STOP_JUMP) {
			tally->spent += stop->cost;
			if (unlikely(tally->spent > tally->next_look) &&
			    has_run_away(compiled, &vm->run, tally))
				return run_out_of_time(compiled, stop, vm, tally);
		} else if (stop->kind == STOP_FAULT ||
			   (stop->checks_map && !is_own_program_array(compiled, reg[2]))) {
			return record_fault(compiled, stop, vm, tally);
		} else if (stop->kind == STOP_CALL) {
			reg[0] = stop->function(reg[1], reg[2], reg[3], reg[4], reg[5]);
		} else if ((callee = find_tail_callee(vm, tally, witnessed)) == NULL) {
			reg[0] = TAIL_CALL_FAILED;
		} else if (stop->kind == STOP_FINAL_TAIL_CALL) {
			compiled = callee;
			result = callee->unlinked_entry(&vm->run, &callee->code);
			continue;
		} else {
			reg[0] = run_nested(callee, vm, tally,
					    witnessed ? run_witness_to_verdict : run_to_verdict);
			if (tally->faulted)
				return XDP_ABORTED;
		}
		if (unlikely(stop->timed) && (holds_up_change(&vm->run) || is_overdue(tally)))
			return run_out_of_time(compiled, stop, vm, tally);
		result = compiled_continue(compiled, stop, vm);
	}
	return result;
}

static uint32_t
run_to_verdict(const struct compiled *compiled, struct vm_state *vm, uint64_t result,
	       struct tally *tally)
{
	return follow_stops(compiled, vm, result, tally, false);
}

static uint32_t
run_witness_to_verdict(const struct compiled *compiled, struct vm_state *vm, uint64_t result,
		       struct tally *tally)
{
	return follow_stops(compiled, vm, result, tally, true);
}

static inline uint32_t
end_run(struct xdp_run *run, uint32_t verdict)
{
	if (unlikely(run->held_lock != NULL || run->reservation_count > 0))
		xdp_run_release(run);
	return verdict;
}

uint32_t
xdp_code_resume(const struct xdp_code *code, struct xdp_run *run, uint64_t result)
{
	struct vm_state *vm = (struct vm_state *)run;
	struct tally tally = {.next_look = LOOK_INTERVAL, .tail_calls = (uint32_t)result};
	const struct compiled *stopped =
		tally.tail_calls > 0 ? xdp_pointer(vm->code) : compiled_of(code);

	return end_run(run, run_to_verdict(stopped, vm, result, &tally));
}

uint32_t
compiled_run_witness(const struct compiled *compiled, struct vm_state *vm)
{
	struct tally tally = {.next_look = LOOK_INTERVAL};
	uint64_t result = compiled->unlinked_entry(&vm->run, &compiled->code);

	return end_run(&vm->run, run_witness_to_verdict(compiled, vm, result, &tally));
}
