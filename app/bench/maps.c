/* SPDX-License-Identifier: BSD-3-Clause */

/* The time of map operations made by a program, and the memory of full maps. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>

#include "programs/tables.h"
#include "subject.h"

#define RUNS_PER_BATCH 1024
/* The kernel's LRU maps evict before they are full, by up to two batches of 128. */
#define LRU_SLACK 512

static const struct frame any_frame = {.length = 64};

static const struct {
	const char *name;
	const char *map;
	const char *fill;
	struct operation {
		const char *name;
		const char *program;
	} operations[3];
} kinds[] = {
	{"LPM", "lpm", "lpm_update", {{"look-up", "lpm_lookup"}, {"update", "lpm_update"}}},
	{"hash", "hash", "hash_update", {{"look-up", "hash_lookup"}, {"update", "hash_update"}}},
	{"LRU",
	 "lru",
	 "lru_update",
	 {{"look-up", "lru_lookup"}, {"update", "lru_update"}, {"insert and evict", "lru_evict"}}},
};

struct runner {
	struct subject *subject;
	enum side side;
	const char *program;
	uint32_t runs;
};

static double
measure(void *context)
{
	const struct runner *runner = context;
	struct key_source source;
	struct outcome outcome;

	subject_run(runner->subject, runner->side, runner->program, &any_frame, runner->runs,
		    &outcome);
	subject_get(runner->subject, runner->side, "key_source", &(uint32_t){0}, &source);
	if (source.failures > 0 || source.counter == 0)
		die("%s: %u of %u operations failed in %s", runner->program, source.failures,
		    source.counter, side_names[runner->side]);
	return outcome.ns / OPERATIONS_PER_RUN;
}

/* The number after `label` in a file of /proc. */
static double
read_figure(const char *path, const char *label)
{
	FILE *file = fopen(path, "r");
	char line[256];

	if (file == NULL)
		die("cannot open %s: %s", path, strerror(errno));
	while (fgets(line, sizeof(line), file) != NULL)
		if (strncmp(line, label, strlen(label)) == 0) {
			fclose(file);
			return strtod(line + strlen(label), NULL);
		}
	die("%s lacks %s", path, label);
}

static double
slab_bytes(void)
{
	return read_figure("/proc/meminfo", "SUnreclaim:") * 1024;
}

static double
reported_bytes(const struct subject *subject, const char *map)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", subject_kernel_map(subject, map));
	return read_figure(path, "memlock:");
}

static void
fill(struct subject *subject, const char *map, const char *program, uint32_t entries,
     const char *name)
{
	struct runner runner = {subject, SIDE_XDPMD, program, entries / OPERATIONS_PER_RUN + 1};

	subject_put(subject, "key_source", &(uint32_t){0}, &(struct key_source){0, entries, true});
	measure(&runner);
	if (is_selected(name))
		emit(name, side_names[SIDE_XDPMD],
		     xdpmd_map_memory(xdpmd_object_find_map(subject->object, map)));
	if (subject_has(subject, SIDE_KERNEL)) {
		double before = slab_bytes();

		runner.side = SIDE_KERNEL;
		measure(&runner);

		/* What the kernel reports for a trie leaves out the branch nodes, half of all. */
		double grown = slab_bytes() - before;

		if (is_selected(name))
			emit(name, side_names[SIDE_KERNEL],
			     RTE_MAX(reported_bytes(subject, map), grown));
	}
	subject_put(subject, "key_source", &(uint32_t){0}, &(struct key_source){0, entries, false});
}

static void
compare(struct subject *subject, const char *program, const char *name)
{
	struct runner ours = {subject, SIDE_XDPMD, program, batch_size(RUNS_PER_BATCH)};
	struct runner theirs = {subject, SIDE_KERNEL, program, ours.runs};
	const struct contender contenders[] = {{side_names[SIDE_XDPMD], measure, &ours},
					       {side_names[SIDE_KERNEL], measure, &theirs}};

	interleave(name, contenders, subject_has(subject, SIDE_KERNEL) ? 2 : 1);
}

static void
compare_kind(struct subject *subject, size_t kind, uint32_t entries)
{
	char memory_name[64];
	bool filled = false;

	snprintf(memory_name, sizeof(memory_name), "%s memory, %u", kinds[kind].name, entries);
	if (is_selected(memory_name)) {
		fill(subject, kinds[kind].map, kinds[kind].fill, entries, memory_name);
		filled = true;
	}
	for (size_t i = 0; i < RTE_DIM(kinds[kind].operations); i++) {
		const struct operation *operation = &kinds[kind].operations[i];
		char name[64];

		if (operation->name == NULL)
			break;
		snprintf(name, sizeof(name), "%s %s, %u", kinds[kind].name, operation->name,
			 entries);
		if (!is_selected(name))
			continue;
		if (!filled)
			fill(subject, kinds[kind].map, kinds[kind].fill, entries, memory_name);
		filled = true;
		compare(subject, operation->program, name);
	}
}

void
bench_maps(void)
{
	static const uint32_t sizes[] = {1000, 100000, 1000000};
	struct subject subjects[RTE_DIM(sizes)];
	size_t count = bench.quick ? 1 : RTE_DIM(sizes);

	for (size_t i = 0; i < count; i++) {
		subject_open(&subjects[i], built("app/bench", "maps", ".bpf.o"));
		subject_resize(&subjects[i], "hash", sizes[i]);
		subject_resize(&subjects[i], "lru", sizes[i] + LRU_SLACK);
		subject_resize(&subjects[i], "lpm", sizes[i]);
		subject_load(&subjects[i], NULL);
		for (size_t kind = 0; kind < RTE_DIM(kinds); kind++)
			compare_kind(&subjects[i], kind, sizes[i]);
	}
	/* Only now, since the kernel frees late, which would hide the growth of its slabs. */
	for (size_t i = 0; i < count; i++)
		subject_close(&subjects[i]);
}
