/* SPDX-License-Identifier: BSD-3-Clause */

/* One object, loaded in xdpmd, in the kernel and as host code, each with maps of its own. */

#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include "bench.h"
#include "native/native.h"

#define SUBJECT_MAPS_MAX 16
#define FRAME_MAX 1514

enum side {
	SIDE_XDPMD,
	SIDE_KERNEL,
	SIDE_NATIVE,
	SIDES
};

extern const char *const side_names[SIDES];
extern const char *const empty_side_names[SIDE_NATIVE];

struct subject {
	struct xdpmd_object *object;
	struct bpf_object *kernel; /* NULL without the privileges */
	void *module;		   /* NULL without the source */
	struct xdpmd_object *module_maps;
	struct native_map native_maps[SUBJECT_MAPS_MAX];
};

struct frame {
	uint32_t length;
	uint8_t bytes[FRAME_MAX];
};

struct outcome {
	uint32_t verdict;
	struct frame frame;
	double ns; /* for one run */
};

void subject_open(struct subject *subject, const char *path);
void subject_leave_out_kernel(struct subject *subject);
void subject_resize(struct subject *subject, const char *map, uint32_t entries);

/* `module_path` may be NULL. */
void subject_load(struct subject *subject, const char *module_path);
void subject_close(struct subject *subject);

bool subject_has(const struct subject *subject, enum side side);

/* Stores an entry on every side, and for every CPU. */
void subject_put(struct subject *subject, const char *name, const void *key, const void *value);

/* For maps that are not per-CPU, and subjects without host code. */
void subject_put_many(struct subject *subject, const char *name, const void *keys,
		      const void *values, uint32_t count);

/* The most values that a per-CPU map has for a key, on any side. */
size_t subject_cpu_count(void);

void subject_get(struct subject *subject, enum side side, const char *map, const void *key,
		 void *value);

int subject_kernel_map(const struct subject *subject, const char *map);
int subject_kernel_program(const struct subject *subject, const char *name);

/* Runs a program `repeat` times without restoring the frame. */
void subject_run(struct subject *subject, enum side side, const char *program,
		 const struct frame *frame, uint32_t repeat, struct outcome *outcome);

/* trivial.bpf.c, which stays loaded. */
struct subject *subject_trivial(void);

/* The time of a run of a program that does nothing, which is that of the loop around it. */
double subject_time_empty(enum side side);

#endif
