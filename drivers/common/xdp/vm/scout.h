/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Running a scout over a burst. A scout is a slice of a program that finds the keys of its
 * look-ups in large maps. Each frame has a machine of its own, which waits at a look-up until all
 * frames have come to one and the entries are fetched. A scout writes only to that machine.
 */

#ifndef XDP_VM_SCOUT_H
#define XDP_VM_SCOUT_H

#include "xdp/maps/notes.h"
#include "xdp/vm/burst.h"
#include "xdp/vm/compiled.h"

#define SCOUT_HABITS 256
#define SCOUT_FRAME_MAX 2048
#define SCOUT_SCRATCH_VALUES 4
#define SCOUT_SCRATCH_BYTES 1024

/* What a helper asks for at its stop. */
enum scout_request {
	SCOUT_GO_ON,
	SCOUT_WAIT,	 /* and then make the same call again */
	SCOUT_MISSED,	 /* the same as the first, after a look-up that found nothing */
	SCOUT_TAIL_CALL, /* of `callee` */
};

struct scout_machine {
	const struct compiled *compiled;
	const struct stop *stop; /* where it waits */
	const struct xdp_code *callee;
	uint8_t request;
	uint8_t waits; /* how often the present call has waited */
	uint8_t scratch_count;
	uint32_t budget;
	struct vm_state vm __rte_cache_aligned;

	/* Its own copies of the frame and of per-CPU values, if it writes to them. */
	struct {
		const void *original;
		uint32_t end;
	} scratch[SCOUT_SCRATCH_VALUES];
	uint64_t scratch_words[SCOUT_SCRATCH_BYTES / 8];
	struct rte_mbuf mbuf;
	char buffer[XDP_HEADROOM + SCOUT_FRAME_MAX];
};

/* How often in a row the wait at a stop has ended so. */
struct scout_habit {
	uint8_t in_miss;
	uint8_t in_vain; /* no further key was found */
};

/* Part of each CPU's memory. */
struct scout_memory {
	/* A clock is read once for the burst. */
	xdp_helper_fn *clock;
	uint64_t time;
	bool learns;
	struct scout_habit habits[SCOUT_HABITS]; /* stops may share one */
	struct map_notes notes;
	struct scout_machine machines[XDP_BURST_MAX];
};

/* For the `run` that a scout's helper gets. */
static inline struct scout_machine *
scout_machine_of(struct xdp_run *run)
{
	return container_of(run, struct scout_machine, vm.run);
}

static inline struct scout_memory *
scout_memory_of(const struct xdp_run *run)
{
	return container_of(run->notes, struct scout_memory, notes);
}

/*
 * Prefetches for `burst`. If it `learns`, it follows no habit, and so finds those that no longer
 * hold. It sets burst->run->notes, which the caller clears before it leaves the CPU.
 */
void xdp_scout_burst(const struct xdp_burst *burst, const struct xdp_code *scout, bool learns);

#endif
