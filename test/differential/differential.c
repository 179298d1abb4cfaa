/* SPDX-License-Identifier: BSD-3-Clause */

#include "differential.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "support/kernel.h"
#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/vm/test_run.h"
#include "xdp/loader/loader.h"

/* For maps whose size the object leaves to its loader. */
#define OPEN_MAP_SIZE 64

const char *const diff_engine_names[DIFF_ENGINES] = {"JIT", "interpreter"};

/* libbpf puts the start of the object's name before that of a data section. */
struct xdpmd_map *
diff_counterpart(const struct xdpmd_object *object, const struct bpf_map *map)
{
	const char *name = bpf_map__name(map);

	return xdpmd_object_find_map(object, bpf_map__is_internal(map) ? strchr(name, '.') : name);
}

static bool
needs_size(uint32_t type)
{
	return type != BPF_MAP_TYPE_PERF_EVENT_ARRAY && type != BPF_MAP_TYPE_SK_STORAGE;
}

static int
load_ours(struct xdpmd_object **object, const struct diff_source *source, enum diff_engine engine)
{
	struct xdpmd_program *program = NULL;

	*object = xdpmd_object_open(source->path);
	if (*object == NULL)
		return -errno;
	if (engine == DIFF_INTERPRETER)
		xdp_object_interpret(*object);
	/* Pinned maps would be shared by the two engines. */
	for (uint32_t i = 0; i < (*object)->map_count; i++)
		(*object)->maps[i]->wants_pin = false;
	if (source->maps_file != NULL && xdpmd_object_set_maps_file(*object, source->maps_file) < 0)
		return -errno;
	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(*object, map)) != NULL;)
		if (xdpmd_map_max_entries(map) == 0 && needs_size(xdpmd_map_type(map)))
			xdpmd_object_set_map_size(*object, xdpmd_map_name(map), OPEN_MAP_SIZE);
	if (source->program != NULL) {
		program = xdpmd_object_find_program(*object, source->program);
		if (program == NULL)
			return -errno;
	}
	return xdpmd_object_load(*object, program);
}

static void
prepare_kernel_map(struct bpf_map *map, const struct xdpmd_object *loaded)
{
	struct xdpmd_map *ours = loaded == NULL ? NULL : diff_counterpart(loaded, map);
	size_t size;

	bpf_map__set_pin_path(map, NULL);
	if (bpf_map__is_internal(map)) {
		void *variables = (void *)(uintptr_t)bpf_map__initial_value(map, &size);

		/* The kernel folds constants, so they must be set before it loads. */
		if (ours != NULL && variables != NULL && xdpmd_map_value_size(ours) == size)
			xdpmd_map_lookup(ours, &(uint32_t){0}, variables);
	} else if (needs_size(bpf_map__type(map))) {
		if (ours != NULL)
			bpf_map__set_max_entries(map, xdpmd_map_max_entries(ours));
		else if (bpf_map__max_entries(map) == 0)
			bpf_map__set_max_entries(map, OPEN_MAP_SIZE);
	}
}

/* `configured` is the object whose sizes and variables the kernel's copy gets, or NULL. */
static int
load_kernel(struct differential *diff, const struct diff_source *source,
	    const struct xdpmd_object *configured)
{
	static char log[1 << 16];
	LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_buf = log,
		    .kernel_log_size = sizeof(log));
	struct bpf_program *program;
	struct bpf_map *map;

	log[0] = '\0';
	diff->kernel = bpf_object__open_file(source->kernel_path ?: source->path, &options);
	if (diff->kernel == NULL)
		return xdp_fail(errno, "libbpf cannot open it: %s", strerror(errno));
	bpf_object__for_each_program(program, diff->kernel) {
		if (bpf_program__type(program) == BPF_PROG_TYPE_UNSPEC)
			bpf_program__set_type(program, BPF_PROG_TYPE_XDP);
		bpf_program__set_autoload(
			program,
			bpf_program__type(program) == BPF_PROG_TYPE_XDP &&
				(source->program == NULL ||
				 strcmp(source->program, bpf_program__name(program)) == 0));
	}
	bpf_object__for_each_map(map, diff->kernel)
		prepare_kernel_map(map, configured);

	int result = bpf_object__load(diff->kernel);

	return result < 0 ? kernel_refusal(-result, log) : 0;
}

static int
copy_maps(const struct differential *diff)
{
	const struct bpf_map *map;

	bpf_object__for_each_map(map, diff->kernel) {
		struct xdpmd_map *ours = diff_counterpart(diff->objects[DIFF_JIT], map);
		int result =
			ours == NULL || bpf_map__is_internal(map) ? 0 : diff_copy_map(ours, map);

		if (result < 0)
			return xdp_fail_in(result, "map %s", bpf_map__name(map));
	}
	return 0;
}

enum diff_outcome
diff_load(struct differential *diff, const struct diff_source *source)
{
	char refusal[XDP_ERROR_SIZE];
	int result = 0;

	*diff = (struct differential){0};
	libbpf_set_print(NULL);
	for (int engine = 0; engine < DIFF_ENGINES && result == 0; engine++)
		result = load_ours(&diff->objects[engine], source, engine);
	snprintf(refusal, sizeof(refusal), "%s", xdpmd_last_error());

	/* Without a maps file the kernel's copy owes nothing to xdpmd's reading of the object. */
	bool configured = result == 0 && source->maps_file != NULL;

	if (load_kernel(diff, source, configured ? diff->objects[DIFF_JIT] : NULL) < 0) {
		xdp_fail_in(-errno, result == 0 ? "xdpmd loads it" : "xdpmd refuses it too");
		return DIFF_KERNEL_REFUSES;
	}
	if (result < 0) {
		xdp_fail(-result, "%s", refusal);
		return DIFF_XDPMD_REFUSES;
	}
	if ((configured && copy_maps(diff) < 0) || diff_events_open(diff) < 0)
		return DIFF_KERNEL_REFUSES;
	return DIFF_LOADED;
}

void
diff_close(struct differential *diff)
{
	diff_events_close(diff);
	bpf_object__close(diff->kernel);
	for (int engine = 0; engine < DIFF_ENGINES; engine++)
		xdpmd_object_close(diff->objects[engine]);
}

bool
diff_can_run(const struct bpf_program *program)
{
	enum bpf_attach_type kind = bpf_program__expected_attach_type(program);

	return bpf_program__autoload(program) && kind != BPF_XDP_DEVMAP && kind != BPF_XDP_CPUMAP;
}

int
diff_compare_bytes(const void *ours, const void *kernels, size_t size)
{
	const uint8_t *a = ours, *b = kernels;
	size_t at = 0;

	if (memcmp(a, b, size) == 0)
		return 0;
	while (a[at] == b[at])
		at++;
	return xdp_fail(EINVAL, "byte %zu (word %zu) is 0x%02x, but 0x%02x in the kernel", at,
			at / sizeof(uint64_t), a[at], b[at]);
}

static int
compare_runs(const struct xdpmd_test_run *ours, const struct xdpmd_test_run *kernels)
{
	if (ours->verdict != kernels->verdict)
		return xdp_fail(EINVAL, "the verdict is %u, but %u in the kernel", ours->verdict,
				kernels->verdict);
	if (ours->out_length != kernels->out_length)
		return xdp_fail(EINVAL, "the frame has %u bytes, but %u in the kernel",
				ours->out_length, kernels->out_length);
	return diff_compare_bytes(ours->out, kernels->out, ours->out_length);
}

int
diff_run(struct differential *diff, const struct bpf_program *program, const void *frame,
	 uint32_t length, uint32_t repeat)
{
	static uint8_t out[DIFF_ENGINES + 1][XDP_TEST_FRAME_MAX];
	struct xdpmd_test_run runs[DIFF_ENGINES + 1], *kernels = &runs[DIFF_ENGINES];

	for (size_t i = 0; i < RTE_DIM(runs); i++)
		runs[i] = (struct xdpmd_test_run){sizeof(runs[i]), frame,  length,
						  repeat,	   out[i], sizeof(out[i])};
	/* The kernel goes last, so that it never runs what has proved endless here. */
	for (int engine = 0; engine < DIFF_ENGINES; engine++) {
		const struct xdpmd_program *ours = xdpmd_object_find_program(
			diff->objects[engine], bpf_program__name(program));

		if (ours == NULL || xdpmd_program_test_run(ours, &runs[engine]) < 0 ||
		    runs[engine].faults > 0)
			return xdp_fail_in(-EINVAL, "%s", diff_engine_names[engine]);
	}
	if (kernel_test_run(bpf_program__fd(program), kernels) < 0)
		return -EINVAL;
	diff->verdict = kernels->verdict;
	for (int engine = 0; engine < DIFF_ENGINES; engine++)
		if (compare_runs(&runs[engine], kernels) < 0)
			return xdp_fail_in(-EINVAL, "%s", diff_engine_names[engine]);
	return diff_events_compare(diff);
}
