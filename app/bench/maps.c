/* SPDX-License-Identifier: BSD-3-Clause */

/* The time of map operations made by a program, and the memory of full maps. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include <rte_common.h>

#include "programs/tables.h"
#include "subject.h"

#define BATCH_NS 10000000
#define NAME_SIZE 64
/* Enough entries for the growth of the kernel's slabs to stand out. */
#define WEIGHED_ENTRIES 100000
#define SETTLING_WAIT_US 1000000
#define SETTLING_WAITS_MAX 30

static const struct kind {
	const char *name;
	const char *map;
	uint32_t slack;
	size_t operation_count;
} kinds[] = {
	{"hash", "hash", 0, 2},
	{"LRU", "lru", LRU_SLACK, 3},
	{"LPM", "lpm", 0, 2},
	{"LPM clustered", "cluster", 0, 2},
};

static const struct {
	const char *name;
	const char *program;
} operations[] = {{"look-up", "lookup"}, {"update", "update"}, {"insert and evict", "evict"}};

struct runner {
	struct subject *subject;
	enum side side;
	uint32_t runs;
	char program[NAME_SIZE];
};

static double
measure(void *context)
{
	static const struct frame any_frame = {.length = 64};
	const struct runner *runner = context;
	struct key_source source = {0};
	struct outcome outcome = {0};

	subject_run(runner->subject, runner->side, runner->program, &any_frame, runner->runs,
		    &outcome);
	subject_get(runner->subject, runner->side, "key_source", &(uint32_t){0}, &source);
	if (source.failures > 0 || source.counter == 0)
		die("%s: %u of %u operations failed in %s", runner->program, source.failures,
		    source.counter, side_names[runner->side]);
	return outcome.ns / OPERATIONS_PER_RUN;
}

static double
measure_empty(void *context)
{
	return subject_time_empty(((const struct runner *)context)->side) / OPERATIONS_PER_RUN;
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

/* In KiB. The kernel frees the maps of an earlier run late, which would hide the growth. */
static double
settled_slabs(void)
{
	double size = read_figure("/proc/meminfo", "SUnreclaim:");
	double before = size + 1;

	for (unsigned int i = 0; i < SETTLING_WAITS_MAX && size < before; i++) {
		before = size;
		usleep(batch_size(SETTLING_WAIT_US));
		size = read_figure("/proc/meminfo", "SUnreclaim:");
	}
	return size;
}

/*
 * What the kernel reports for a trie leaves out the branch nodes, half of all, so this watches its
 * slabs grow. The copies stay open, since their late freeing would spoil the next figure.
 */
static double
weigh_kernel_trie(struct xdpmd_map *map)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC);
	uint32_t entries = xdpmd_map_max_entries(map);
	uint32_t copies = RTE_MAX(WEIGHED_ENTRIES / entries, 1U);
	void *keys = must_allocate(entries, xdpmd_map_key_size(map));
	void *values = must_allocate(entries, xdpmd_map_value_size(map));

	must(xdpmd_map_lookup_batch(map, &(uint64_t){0}, keys, values, entries));

	double before = settled_slabs();

	for (uint32_t i = 0; i < copies; i++) {
		int fd = bpf_map_create(BPF_MAP_TYPE_LPM_TRIE, NULL, xdpmd_map_key_size(map),
					xdpmd_map_value_size(map), entries, &options);

		if (fd < 0 || bpf_map_update_batch(fd, keys, values, &entries, NULL) < 0)
			die("cannot copy a trie into the kernel: %s", strerror(errno));
	}
	free(keys);
	free(values);
	return (read_figure("/proc/meminfo", "SUnreclaim:") - before) * 1024 / copies;
}

static void
compare_memory(const struct subject *subject, const struct kind *kind, uint32_t entries,
	       const char *name)
{
	struct xdpmd_map *map = xdpmd_object_find_map(subject->object, kind->map);
	char path[NAME_SIZE];

	emit(name, side_names[SIDE_XDPMD], (double)xdpmd_map_memory(map) / entries);
	if (!subject_has(subject, SIDE_KERNEL))
		return;
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d",
		 subject_kernel_map(subject, kind->map));

	double bytes = read_figure(path, "memlock:");

	if (xdpmd_map_type(map) == BPF_MAP_TYPE_LPM_TRIE) {
		/* The first copies fill the holes that the slabs already had. */
		weigh_kernel_trie(map);
		bytes = RTE_MAX(bytes, weigh_kernel_trie(map));
	}
	emit(name, side_names[SIDE_KERNEL], bytes / entries);
}

static void
fill(struct subject *subject, const struct kind *kind, uint32_t entries)
{
	struct runner runner = {subject, .runs = entries / OPERATIONS_PER_RUN + 1};

	snprintf(runner.program, sizeof(runner.program), "%s_update", kind->map);
	subject_put(subject, "key_source", &(uint32_t){0}, &(struct key_source){0, entries, true});
	for (; runner.side < SIDES; runner.side++)
		if (subject_has(subject, runner.side))
			measure(&runner);
	subject_put(subject, "key_source", &(uint32_t){0}, &(struct key_source){0, entries, false});
}

/* Both sides make the same operations, as many as the slower one does in a batch's time. */
static void
compare_time(struct subject *subject, const struct kind *kind, size_t operation, const char *name)
{
	size_t count = subject_has(subject, SIDE_KERNEL) ? 2 : 1;
	struct contender contenders[4];
	struct runner runners[2];
	double slowest = 0;

	for (enum side side = 0; side < count; side++) {
		runners[side] = (struct runner){subject, side, .runs = 64};
		snprintf(runners[side].program, NAME_SIZE, "%s_%s", kind->map,
			 operations[operation].program);
		slowest = RTE_MAX(slowest, measure(&runners[side]));
		contenders[side] = (struct contender){side_names[side], measure, &runners[side]};
		contenders[count + side] =
			(struct contender){empty_side_names[side], measure_empty, &runners[side]};
	}
	for (size_t side = 0; side < count; side++)
		runners[side].runs = batch_size(BATCH_NS) / slowest / OPERATIONS_PER_RUN + 2;
	interleave(name, contenders, 2 * count);
}

/* Memory comes first and eviction last, since that empties the map of the known keys. */
static void
compare_kind(struct subject *subject, const struct kind *kind, const struct table_size *size)
{
	bool filled = false;

	for (size_t row = 0; row <= kind->operation_count; row++) {
		char name[NAME_SIZE];

		snprintf(name, sizeof(name), "%s %s, %s", kind->name,
			 row == 0 ? "memory" : operations[row - 1].name, size->name);
		if (!is_selected(name))
			continue;
		if (!filled)
			fill(subject, kind, size->entries);
		filled = true;
		if (row == 0)
			compare_memory(subject, kind, size->entries, name);
		else
			compare_time(subject, kind, row - 1, name);
	}
}

void
bench_maps(void)
{
	struct subject subjects[TABLE_SIZES];
	size_t count = bench.quick ? 1 : TABLE_SIZES;

	for (size_t i = 0; i < count; i++) {
		subject_open(&subjects[i], built("app/bench", "maps", ".bpf.o"));
		for (size_t kind = 0; kind < RTE_DIM(kinds); kind++)
			subject_resize(&subjects[i], kinds[kind].map,
				       table_sizes[i].entries + kinds[kind].slack);
		subject_load(&subjects[i], NULL);
		for (size_t kind = 0; kind < RTE_DIM(kinds); kind++)
			compare_kind(&subjects[i], &kinds[kind], &table_sizes[i]);
	}
	/* Only now, for the sake of weigh_kernel_trie(). */
	for (size_t i = 0; i < count; i++)
		subject_close(&subjects[i]);
}
