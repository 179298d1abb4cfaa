/* SPDX-License-Identifier: BSD-3-Clause */

#include "subject.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_link.h>

#include "xdp/base/cpu.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/map.h"

#define LOW_ADDRESS 0x20000000
#define LOOPBACK_IFINDEX 1
#define EMPTY_RUNS 200000

const char *const side_names[SIDES] = {"xdpmd", "kernel", "native"};
const char *const empty_side_names[SIDE_NATIVE] = {"xdpmd empty", "kernel empty"};

/* The kernel's side works in a network namespace of its own, which ends with the process. */
static bool
may_use_kernel(void)
{
	static const struct bpf_insn drop[] = {
		{.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_DROP},
		{.code = BPF_JMP | BPF_EXIT},
	};
	static bool has_namespace;

	if (!has_namespace) {
		int fd = bpf_prog_load(BPF_PROG_TYPE_XDP, NULL, "", drop, RTE_DIM(drop), NULL);

		has_namespace = fd >= 0 && close(fd) == 0 && unshare(CLONE_NEWNET) == 0;
	}
	return has_namespace;
}

void
subject_open(struct subject *subject, const char *path)
{
	struct bpf_map *map;

	/* As an lcore has, and unlike a thread that shares the last CPU. */
	xdp_cpu_bind(0);
	*subject = (struct subject){.object = must_have(xdpmd_object_open(path))};
	if (!may_use_kernel())
		return;
	libbpf_set_print(NULL);
	subject->kernel = bpf_object__open(path);
	if (subject->kernel == NULL)
		die("libbpf cannot open %s: %s", path, strerror(errno));
	for (map = NULL; (map = bpf_object__next_map(subject->kernel, map)) != NULL;)
		bpf_map__set_pin_path(map, NULL);
}

void
subject_leave_out_kernel(struct subject *subject)
{
	bpf_object__close(subject->kernel);
	subject->kernel = NULL;
}

static struct bpf_map *
kernel_map(const struct subject *subject, const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(subject->kernel, name);

	if (map == NULL)
		die("libbpf finds no map %s", name);
	return map;
}

int
subject_kernel_map(const struct subject *subject, const char *map)
{
	return bpf_map__fd(kernel_map(subject, map));
}

int
subject_kernel_program(const struct subject *subject, const char *name)
{
	const struct bpf_program *program = bpf_object__find_program_by_name(subject->kernel, name);

	if (program == NULL)
		die("libbpf finds no program %s", name);
	return bpf_program__fd(program);
}

void
subject_resize(struct subject *subject, const char *map, uint32_t entries)
{
	must(xdpmd_object_set_map_size(subject->object, map, entries));
	if (subject->kernel != NULL)
		bpf_map__set_max_entries(kernel_map(subject, map), entries);
}

static void
load_module(struct subject *subject, const char *path)
{
	struct native_map *native = subject->native_maps;
	struct xdpmd_map *map = NULL;

	subject->module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (subject->module == NULL)
		die("%s", dlerror());
	subject->module_maps = must_have(xdpmd_object_open(xdp_object_name(subject->object)));
	must(xdpmd_object_load(subject->module_maps, NULL));

	struct xdp_run *run = xdp_cpu_enter();

	while ((map = xdpmd_object_next_map(subject->module_maps, map)) != NULL) {
		const struct native_map **definition = dlsym(subject->module, map->name);

		if (definition == NULL)
			continue;
		if (native == subject->native_maps + SUBJECT_MAPS_MAX)
			die("%s has too many maps", path);
		*native = (struct native_map){map->values, (uintptr_t)map, (uintptr_t)run,
					      map->program_lookup, map->program_update};
		*definition = native++;
	}
	xdp_cpu_leave(run);
}

void
subject_load(struct subject *subject, const char *module_path)
{
	must(xdpmd_object_load(subject->object, NULL));
	if (subject->kernel != NULL && bpf_object__load(subject->kernel) < 0)
		die("the kernel refuses %s: %s", xdp_object_name(subject->object), strerror(errno));
	if (module_path != NULL)
		load_module(subject, module_path);
}

void
subject_close(struct subject *subject)
{
	xdpmd_object_close(subject->object);
	xdpmd_object_close(subject->module_maps);
	bpf_object__close(subject->kernel);
	if (subject->module != NULL)
		dlclose(subject->module);
}

bool
subject_has(const struct subject *subject, enum side side)
{
	return side == SIDE_XDPMD ||
	       (side == SIDE_KERNEL ? subject->kernel != NULL : subject->module != NULL);
}

size_t
subject_cpu_count(void)
{
	return RTE_MAX((int)xdpmd_cpu_count(), libbpf_num_possible_cpus());
}

void
subject_put(struct subject *subject, const char *name, const void *key, const void *value)
{
	struct xdpmd_map *map = must_have(xdpmd_object_find_map(subject->object, name));
	size_t stride = RTE_ALIGN_CEIL(xdpmd_map_value_size(map), 8);
	char *values = must_allocate(subject_cpu_count(), stride);

	for (size_t cpu = 0; cpu < subject_cpu_count(); cpu++)
		memcpy(values + cpu * stride, value, xdpmd_map_value_size(map));
	must(xdpmd_map_update(map, key, values, BPF_ANY));
	if (subject->module != NULL)
		must(xdpmd_map_update(xdpmd_object_find_map(subject->module_maps, name), key,
				      values, BPF_ANY));
	if (subject->kernel != NULL &&
	    bpf_map_update_elem(subject_kernel_map(subject, name), key, values, BPF_ANY) < 0)
		die("cannot fill the kernel's map %s: %s", name, strerror(errno));
	free(values);
}

void
subject_put_many(struct subject *subject, const char *name, const void *keys, const void *values,
		 uint32_t count)
{
	must(xdpmd_map_update_batch(must_have(xdpmd_object_find_map(subject->object, name)), keys,
				    values, &count, BPF_ANY));
	if (subject->kernel != NULL &&
	    bpf_map_update_batch(subject_kernel_map(subject, name), keys, values, &count, NULL) < 0)
		die("cannot fill the kernel's map %s: %s", name, strerror(errno));
}

void
subject_get(struct subject *subject, enum side side, const char *map, const void *key, void *value)
{
	struct xdpmd_object *object = side == SIDE_NATIVE ? subject->module_maps : subject->object;

	if (side != SIDE_KERNEL)
		must(xdpmd_map_lookup(xdpmd_object_find_map(object, map), key, value));
	else if (bpf_map_lookup_elem(subject_kernel_map(subject, map), key, value) < 0)
		die("cannot read the kernel's map %s: %s", map, strerror(errno));
}

static void
run_in_xdpmd(struct subject *subject, const char *name, const struct frame *frame, uint32_t repeat,
	     struct outcome *outcome)
{
	struct xdpmd_program *program = must_have(xdpmd_object_find_program(subject->object, name));
	struct xdpmd_test_run run = {
		.size = sizeof(run),
		.frame = frame->bytes,
		.frame_length = frame->length,
		.repeat = repeat,
		.out = outcome->frame.bytes,
		.out_length = FRAME_MAX,
	};
	double start = thread_ns();

	must(xdpmd_program_test_run(program, &run));
	outcome->ns = (thread_ns() - start) / repeat;
	if (run.faults > 0)
		die("%s", xdpmd_last_error());
	outcome->verdict = run.verdict;
	outcome->frame.length = run.out_length;
}

/*
 * The kernel's own figure is in whole nanoseconds, so this times the system call. That would patch
 * the kernel's dispatcher twice, which takes long, unless the program is attached somewhere: here,
 * to the idle loopback of the namespace.
 */
static void
run_in_kernel(struct subject *subject, const char *name, const struct frame *frame, uint32_t repeat,
	      struct outcome *outcome)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame->bytes, .data_size_in = frame->length,
		    .data_out = outcome->frame.bytes, .data_size_out = FRAME_MAX, .repeat = repeat);
	int fd = subject_kernel_program(subject, name);

	if (bpf_xdp_attach(LOOPBACK_IFINDEX, fd, XDP_FLAGS_SKB_MODE, NULL) < 0)
		die("the kernel cannot attach %s: %s", name, strerror(errno));

	double start = thread_ns();

	if (bpf_prog_test_run_opts(fd, &run) < 0)
		die("the kernel's test run failed: %s", strerror(errno));
	outcome->ns = (thread_ns() - start) / repeat;
	outcome->verdict = run.retval;
	outcome->frame.length = run.data_size_out;
}

static struct native_frame *
low_frame(void)
{
	static struct native_frame *frame;

	if (frame == NULL)
		frame = mmap((void *)LOW_ADDRESS, sizeof(*frame), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (frame == MAP_FAILED || (uint32_t)(uintptr_t)frame != (uintptr_t)frame)
		die("there is no memory in the lowest 4 GiB");
	return frame;
}

static void
run_natively(struct subject *subject, const char *name, const struct frame *frame, uint32_t repeat,
	     struct outcome *outcome)
{
	int (*program)(struct xdp_md *) = (int (*)(struct xdp_md *))dlsym(subject->module, name);
	struct native_frame *native = low_frame();
	struct xdp_md *context = &native->context;
	uint32_t verdict = XDP_ABORTED;

	if (program == NULL)
		die("%s", dlerror());
	memcpy(native->buffer + NATIVE_HEADROOM, frame->bytes, frame->length);
	context->data = (uintptr_t)native->buffer + NATIVE_HEADROOM;
	context->data_end = context->data + frame->length;

	double start = thread_ns();

	for (uint32_t i = 0; i < repeat; i++)
		verdict = program(context);
	outcome->ns = (thread_ns() - start) / repeat;
	outcome->verdict = verdict;
	outcome->frame.length = context->data_end - context->data;
	memcpy(outcome->frame.bytes, xdp_pointer(context->data), outcome->frame.length);
}

void
subject_run(struct subject *subject, enum side side, const char *program, const struct frame *frame,
	    uint32_t repeat, struct outcome *outcome)
{
	if (side == SIDE_XDPMD)
		run_in_xdpmd(subject, program, frame, repeat, outcome);
	else if (side == SIDE_KERNEL)
		run_in_kernel(subject, program, frame, repeat, outcome);
	else
		run_natively(subject, program, frame, repeat, outcome);
}

struct subject *
subject_trivial(void)
{
	static struct subject trivial;

	if (trivial.object == NULL) {
		subject_open(&trivial, built("app/bench", "trivial", ".bpf.o"));
		subject_load(&trivial, NULL);
	}
	return &trivial;
}

double
subject_time_empty(enum side side)
{
	static const struct frame any_frame = {.length = 64};
	struct outcome outcome = {0};

	subject_run(subject_trivial(), side, "drop", &any_frame, batch_size(EMPTY_RUNS), &outcome);
	return outcome.ns;
}
