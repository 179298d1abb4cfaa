/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * One object loaded three times: in the host kernel, as JIT code and for the interpreter. Call
 * kernel_enter() first. A difference is a failure, and xdpmd_last_error() says where it lies.
 */

#ifndef TEST_TRIO_H
#define TEST_TRIO_H

#include <bpf/libbpf.h>

#include "xdpmd.h"

enum trio_engine {
	TRIO_JIT,
	TRIO_INTERPRETER,
	TRIO_ENGINES,
};

struct trio_source {
	const char *path;
	const char *kernel_path; /* a twin with BTF maps, where libbpf cannot open `path` */
	const char *maps_file;	 /* xdpmd reads it, and the kernel gets a copy of the result */
	const char *program;	 /* NULL for all XDP programs */
};

struct trio {
	struct bpf_object *kernel;
	struct xdpmd_object *objects[TRIO_ENGINES];
	struct trio_events *events;
	uint32_t verdict; /* of the last run */
};

enum trio_outcome {
	TRIO_LOADED,
	TRIO_KERNEL_REFUSES,
	TRIO_XDPMD_REFUSES, /* although the kernel loads it */
};

/* Call trio_close() whatever the outcome. */
enum trio_outcome trio_load(struct trio *trio, const struct trio_source *source);
void trio_close(struct trio *trio);

/* Whether the program is loaded, and of the kind that the kernel can test-run. */
bool trio_can_run(const struct bpf_program *program);

/* Compares the verdict, the frame, and the records of ring buffers and perf event arrays. */
int trio_run(struct trio *trio, const struct bpf_program *program, const void *frame,
	     uint32_t length, uint32_t repeat);

/* Empties queues and stacks. `ignored` names a map to leave out, or is NULL. */
int trio_compare_maps(struct trio *trio, const char *ignored);

/* Between the parts of the implementation. */
extern const char *const trio_engine_names[TRIO_ENGINES];
struct xdpmd_map *trio_counterpart(const struct xdpmd_object *object, const struct bpf_map *map);
int trio_compare_bytes(const void *ours, const void *kernels, size_t size);
int trio_copy_map(struct xdpmd_map *from, const struct bpf_map *to);
int trio_events_open(struct trio *trio);
int trio_events_compare(struct trio *trio);
void trio_events_close(struct trio *trio);

#endif
