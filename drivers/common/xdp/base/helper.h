/* SPDX-License-Identifier: BSD-3-Clause */

/* The functions that programs call, described so that the verifier can guard their arguments. */

#ifndef XDP_BASE_HELPER_H
#define XDP_BASE_HELPER_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_common.h>

#define XDP_HELPER_ARGS 5

/* The rate of bpf_jiffies64(). */
#define XDP_JIFFIES_HZ 250

struct xdp_run;

typedef uint64_t xdp_helper_fn(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* librte_bpf's x86 JIT calls with a misaligned stack. */
#ifdef __x86_64__
#define XDP_CALLED_BY_JIT __attribute__((force_align_arg_pointer))
#else
#define XDP_CALLED_BY_JIT
#endif

/* Heads the definition of an xdp_helper_fn whose arguments are r1 to r5. */
#define XDP_HELPER(name)                                                                           \
	XDP_CALLED_BY_JIT uint64_t name(uint64_t r1 __rte_unused, uint64_t r2 __rte_unused,        \
					uint64_t r3 __rte_unused, uint64_t r4 __rte_unused,        \
					uint64_t r5 __rte_unused)

static inline void *
xdp_pointer(uint64_t value)
{
	return (void *)(uintptr_t)value;
}

/* A helper may rely on all that is said here, and on nothing else: not even on alignment. */
enum xdp_arg_kind {
	XDP_ARG_NONE,
	XDP_ARG_NUMBER,	   /* any value */
	XDP_ARG_CONTEXT,   /* the program passes its context; the helper gets the struct xdp_run */
	XDP_ARG_RUN,	   /* the program passes nothing; the helper gets the struct xdp_run */
	XDP_ARG_MAP,	   /* a struct xdpmd_map of one of `map_types` */
	XDP_ARG_KEY,	   /* readable, with that map's key size */
	XDP_ARG_KEY_OUT,   /* writable, with that map's key size */
	XDP_ARG_VALUE_IN,  /* readable, with that map's value size */
	XDP_ARG_VALUE_OUT, /* writable, with that map's value size */
	XDP_ARG_IN,	   /* readable: `size` bytes or, if that is 0, as the next argument says */
	XDP_ARG_OUT,	   /* the same, readable and writable */
	XDP_ARG_SIZE, /* its lower 32 bits size the argument before, which 0 leaves unchecked */
	XDP_ARG_OUT_OR_NULL,
};

struct xdp_arg {
	uint8_t kind;
	uint16_t size;
};

enum xdp_result_kind {
	XDP_RESULT_NUMBER,
	XDP_RESULT_LOOKUP,    /* NULL, or a value of the map; for a map of maps, the inner map */
	XDP_RESULT_RECORD,    /* NULL, or r2 bytes that are listed in run->reservations */
	XDP_RESULT_UNTRUSTED, /* any address: each access through it is checked at run time */
	XDP_RESULT_TIMER_MAP, /* the map whose timer has fired */
};

enum xdp_helper_flag {
	XDP_HELPER_MOVES_FRAME = 1 << 0,  /* may change data, data_end or data_meta */
	XDP_HELPER_WRITES_FRAME = 1 << 1, /* other than through an XDP_ARG_OUT */
	XDP_HELPER_WRITES_MAP = 1 << 2,	  /* not for frozen or BPF_F_RDONLY_PROG maps */
	XDP_HELPER_MAY_FAULT = 1 << 3,	  /* may set run->fault */
	XDP_HELPER_ACQUIRES = 1 << 4,	  /* xdp_run_release() must follow the run */
	XDP_HELPER_ENDS_RECORD = 1 << 5,  /* that at r1, or of the dynptr there; checks it itself */
	XDP_HELPER_FOLLOWS_POINTERS = 1 << 6, /* may use any memory that xdp_run_owns() */
	XDP_HELPER_COUNTS_LOOP = 1 << 7,      /* a loop that it drives may run for long */
	XDP_HELPER_SLOW = 1 << 8,	      /* may take long however small its buffers are */
	XDP_HELPER_TAKES_TIMER = 1 << 9, /* at r1; checks it itself, and needs the running code */
};

#define XDP_MAP_TYPE_BIT(type) (UINT64_C(1) << (type))

struct xdp_helper {
	const char *name;    /* as the program's author writes it: "bpf_redirect" */
	xdp_helper_fn *call; /* NULL if xdpmd does not offer it */
	struct xdp_arg args[XDP_HELPER_ARGS];
	uint8_t result;
	uint16_t flags;
	uint64_t map_types;
	const struct xdp_helper *for_twins; /* if it differs for a source with `sees_twins` */
};

#endif
