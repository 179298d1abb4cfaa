/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * One object loaded three times: in the host kernel, as JIT code and for the interpreter. Call
 * kernel_enter() first. A difference is a failure, and xdpmd_last_error() says where it lies.
 */

#ifndef TEST_DIFFERENTIAL_H
#define TEST_DIFFERENTIAL_H

#include <bpf/libbpf.h>

#include "xdpmd.h"

enum diff_engine {
	DIFF_JIT,
	DIFF_INTERPRETER,
	DIFF_ENGINES,
};

struct diff_source {
	const char *path;
	const char *kernel_path; /* a twin with BTF maps, where libbpf cannot open `path` */
	const char *maps_file;	 /* xdpmd reads it, and the kernel gets a copy of the result */
	const char *program;	 /* NULL for all XDP programs */
};

struct differential {
	struct bpf_object *kernel;
	struct xdpmd_object *objects[DIFF_ENGINES];
	struct diff_events *events;
	uint32_t verdict;    /* of the last run */
	uint64_t prefetched; /* keys, in all bursts */
};

enum diff_outcome {
	DIFF_LOADED,
	DIFF_KERNEL_REFUSES,
	DIFF_XDPMD_REFUSES, /* although the kernel loads it */
};

/* Call diff_close() whatever the outcome. */
enum diff_outcome diff_load(struct differential *diff, const struct diff_source *source);
void diff_close(struct differential *diff);

/* Whether the program is loaded, and of the kind that the kernel can test-run. */
bool diff_can_run(const struct bpf_program *program);

/* Compares the verdict, the frame, and the records of ring buffers and perf event arrays. */
int diff_run(struct differential *diff, const struct bpf_program *program, const void *frame,
	     uint32_t length, uint32_t repeat);

/* The same for frames that xdpmd runs as one burst, with prefetching forced on. */
struct test_burst;
int diff_run_burst(struct differential *diff, const struct bpf_program *program,
		   const struct test_burst *frames);

/* Empties queues and stacks. `ignored` names a map to leave out, or is NULL. */
int diff_compare_maps(struct differential *diff, const char *ignored);

/* Between the parts of the implementation. */
extern const char *const diff_engine_names[DIFF_ENGINES];
struct xdpmd_map *diff_counterpart(const struct xdpmd_object *object, const struct bpf_map *map);
int diff_compare_bytes(const void *ours, const void *kernels, size_t size);
int diff_copy_map(struct xdpmd_map *from, const struct bpf_map *to);
int diff_events_open(struct differential *diff);
int diff_events_compare(struct differential *diff);
void diff_events_close(struct differential *diff);

#endif
