/* SPDX-License-Identifier: BSD-3-Clause */

/* A compiled program, as maps and ports hold it. */

#ifndef XDP_BASE_CODE_H
#define XDP_BASE_CODE_H

#include <linux/bpf.h>

#include "xdp/base/resource.h"
#include "xdp/base/run.h"

#define XDP_NAME_SIZE 128
#define XDP_PROGRAM_MAPS_MAX 256

enum xdp_attach_kind {
	XDP_ATTACH_PORT,
	XDP_ATTACH_DEVMAP,
	XDP_ATTACH_CPUMAP,
};

#define XDP_PROGRAM_HELPERS_MAX 96
#define XDP_WARNING_SIZE 512

/* A call that may have to wait for memory. */
struct xdp_lookup_report {
	char place[XDP_NAME_SIZE]; /* "file.c:12" */
	const char *helper;
	const struct xdpmd_map *map; /* NULL if it has none, or not always the same */
	const char *excuse;	     /* why it is not prefetched, or NULL */
};

/* What compiling found out, about the code that is reachable. */
struct xdp_code_report {
	uint32_t source_insns;
	uint32_t lowered_insns;
	uint32_t fragments;
	uint32_t loops;
	uint32_t accesses; /* loads, stores, atomics and helper calls with pointer arguments */
	uint32_t checked_accesses; /* those left to a check at run time */
	bool jit;
	bool writes_frame; /* may change the bytes or the bounds of the frame */
	/* The first instruction that aborts every run that reaches it, or "". */
	char warning[XDP_WARNING_SIZE];
	uint32_t helper_count;
	const char *helpers[XDP_PROGRAM_HELPERS_MAX];
	uint32_t lookup_count;
	struct xdp_lookup_report *lookups;
};

struct xdp_code {
	/* Returns a verdict in its lower half, or work for xdp_code_resume() in its upper. */
	uint64_t (*entry)(struct xdp_run *run, const struct xdp_code *code);
	struct xdp_code *scout; /* its own, or NULL */
	enum xdp_attach_kind kind;
	bool frags;
	char name[XDP_NAME_SIZE];
	struct xdp_code_report report;
	uint32_t map_count;
	struct xdpmd_map *maps[XDP_PROGRAM_MAPS_MAX]; /* those it uses, each with a reference */
	struct xdp_resource *origin;  /* a reference to where the loader had it from, or NULL */
	struct xdp_resource *listing; /* a reference to the registry's copy of its source */
	uint32_t users;		      /* see xdp_code_use() */
	struct xdp_resource resource;
};

static inline struct xdp_code *
xdp_code_get(struct xdp_code *code)
{
	xdp_resource_get(&code->resource);
	return code;
}

/* Accepts NULL. */
static inline void
xdp_code_put(struct xdp_code *code)
{
	xdp_resource_put(code != NULL ? &code->resource : NULL);
}

#endif
