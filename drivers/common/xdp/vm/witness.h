/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A program's witness is the same program on the same maps, compiled again so that it tells where
 * it chose its verdict. It runs in the program's place, and only on frames that someone asks about.
 */

#ifndef XDP_VM_WITNESS_H
#define XDP_VM_WITNESS_H

#include "xdp/base/code.h"
#include "xdp/base/helper.h"

/* An instruction of the source. The texts last as long as the program. */
struct xdp_place {
	const char *program;
	const char *file; /* NULL without line information */
	const char *text;
	uint32_t line;
	uint32_t insn;
};

struct xdp_reason {
	const char *program;	       /* after tail calls, the one that gave the verdict */
	const struct xdp_place *place; /* NULL if that program has no witness */
	const char *fault;	       /* what ended the run, or NULL */
};

/* Hears of a run's whole way, which makes the run many times slower. */
struct xdp_explainer {
	/* A line may be named several times in a row. */
	void (*reaches)(struct xdp_explainer *explainer, const struct xdp_place *place);
	/* A call from the last place has returned. `map` is NULL unless it is always that one. */
	void (*returns)(struct xdp_explainer *explainer, const struct xdp_helper *helper,
			const struct xdpmd_map *map, uint64_t result);
	void (*ends)(struct xdp_explainer *explainer, const struct xdp_reason *reason);
};

/* xdp_code_run(), through the witness of each program on the way that has one. Not for a chain. */
uint32_t xdp_witness_run(const struct xdp_code *code, struct xdp_run *run,
			 struct xdp_reason *reason);

/* NULL if it has none. One with an explainer can be run like any code, as in a test run. */
struct xdp_code *xdp_witness_of(const struct xdp_code *code);

/* For the compiler: the entry of a witness with an explainer, and the functions that it calls. */
uint64_t xdp_witness_enter(struct xdp_run *run, const struct xdp_code *witness);
xdp_helper_fn xdp_witness_reaches; /* (explainer, place) */
xdp_helper_fn xdp_witness_returns; /* (explainer, helper, map, result) */

#endif
