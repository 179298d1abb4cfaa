/* SPDX-License-Identifier: BSD-3-Clause */

/* Copies and compares the contents of maps. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf.h>
#include <rte_common.h>

#include "differential.h"
#include "xdp/base/error.h"

#define BATCH 256

/* Room for a batch of entries in either layout. */
struct batch {
	uint32_t key_size;
	size_t our_size;
	size_t kernel_size;
	char *keys;
	char *values;
	char *single; /* one more value */
};

static bool
is_per_cpu(enum bpf_map_type type)
{
	return type == BPF_MAP_TYPE_PERCPU_ARRAY || type == BPF_MAP_TYPE_PERCPU_HASH ||
	       type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
}

static bool
holds_data(enum bpf_map_type type)
{
	return is_per_cpu(type) || type == BPF_MAP_TYPE_ARRAY || type == BPF_MAP_TYPE_HASH ||
	       type == BPF_MAP_TYPE_LRU_HASH || type == BPF_MAP_TYPE_LPM_TRIE;
}

static bool
holds_targets(enum bpf_map_type type)
{
	return type == BPF_MAP_TYPE_DEVMAP || type == BPF_MAP_TYPE_DEVMAP_HASH ||
	       type == BPF_MAP_TYPE_CPUMAP;
}

static int
batch_init(struct batch *batch, const struct xdpmd_map *ours)
{
	batch->key_size = xdpmd_map_key_size(ours);
	batch->our_size = xdpmd_map_buffer_size(ours);
	batch->kernel_size = batch->our_size;
	if (is_per_cpu(xdpmd_map_type(ours)))
		batch->kernel_size =
			batch->our_size / xdpmd_cpu_count() * libbpf_num_possible_cpus();

	size_t value_size = RTE_MAX(batch->our_size, batch->kernel_size);

	batch->keys = malloc(BATCH * (batch->key_size + value_size) + value_size);
	if (batch->keys == NULL)
		return xdp_fail_memory();
	batch->values = batch->keys + BATCH * batch->key_size;
	batch->single = batch->values + BATCH * value_size;
	return 0;
}

static int
copy_entry(const struct batch *batch, int index, const struct bpf_map *to)
{
	size_t size = holds_targets(bpf_map__type(to)) ? sizeof(uint32_t) : batch->our_size;
	const char *value = batch->values + index * batch->our_size;

	/* This leaves out the second program of a target. */
	memset(batch->single, 0, batch->kernel_size);
	if (bpf_map__type(to) == BPF_MAP_TYPE_ARRAY && memcmp(value, batch->single, size) == 0)
		return 0;
	memcpy(batch->single, value, RTE_MIN(size, batch->kernel_size));
	if (bpf_map_update_elem(bpf_map__fd(to), batch->keys + index * batch->key_size,
				batch->single, BPF_ANY) < 0)
		return xdp_fail(errno, "the kernel refuses an entry: %s", strerror(errno));
	return 0;
}

int
diff_copy_map(struct xdpmd_map *from, const struct bpf_map *to)
{
	struct batch batch;
	uint64_t cursor = 0;
	int result = 0, count = 0;

	if (!holds_data(bpf_map__type(to)) && !holds_targets(bpf_map__type(to)))
		return 0;
	if (batch_init(&batch, from) < 0)
		return -ENOMEM;
	while (result == 0 &&
	       (count = xdpmd_map_lookup_batch(from, &cursor, batch.keys, batch.values, BATCH)) > 0)
		for (int i = 0; i < count && result == 0; i++)
			result = copy_entry(&batch, i, to);
	free(batch.keys);
	return RTE_MIN(result, count);
}

static int
compare_entry(const struct batch *batch, uint32_t index, struct xdpmd_map *ours)
{
	const char *key = batch->keys + index * batch->key_size;
	int result = xdpmd_map_lookup(ours, key, batch->single);
	char text[64] = "";

	if (result == 0)
		result = diff_compare_bytes(batch->single,
					    batch->values + index * batch->kernel_size,
					    RTE_MIN(batch->our_size, batch->kernel_size));
	if (result == 0)
		return 0;
	for (uint32_t i = 0; i < batch->key_size && 2 * i + 2 < sizeof(text); i++)
		sprintf(text + 2 * i, "%02x", (uint8_t)key[i]);
	return xdp_fail_in(result, "key %s", text);
}

static int
compare_entries(const struct batch *batch, struct xdpmd_map *ours, int fd)
{
	char position[512];
	uint64_t cursor = 0, kernel_count = 0, our_count = 0;
	int end = 0, count;

	for (void *from = NULL; end == 0; from = position) {
		uint32_t read = BATCH;

		end = bpf_map_lookup_batch(fd, from, position, batch->keys, batch->values, &read,
					   NULL);
		if (end < 0 && end != -ENOENT)
			return xdp_fail(-end, "cannot read the kernel's map: %s", strerror(-end));
		for (uint32_t i = 0; i < read; i++)
			if (compare_entry(batch, i, ours) < 0)
				return -EINVAL;
		kernel_count += read;
	}
	while ((count = xdpmd_map_lookup_batch(ours, &cursor, batch->keys, batch->values, BATCH)) >
	       0)
		our_count += count;
	if (our_count != kernel_count)
		return xdp_fail(EINVAL, "it has %ju entries, but %ju in the kernel",
				(uintmax_t)our_count, (uintmax_t)kernel_count);
	return 0;
}

/* Takes one value from all three, and returns whether there was one. */
static int
compare_pop(const struct batch *batch, struct xdpmd_map *ours[DIFF_ENGINES], int fd)
{
	bool present = bpf_map_lookup_and_delete_elem(fd, NULL, batch->values) == 0;

	for (int engine = 0; engine < DIFF_ENGINES; engine++) {
		if ((xdpmd_map_lookup_and_delete(ours[engine], NULL, batch->single) == 0) !=
		    present)
			return xdp_fail(EINVAL, "its length differs from the kernel's");
		if (present &&
		    diff_compare_bytes(batch->single, batch->values, batch->our_size) < 0)
			return -EINVAL;
	}
	return present;
}

static int
compare_map(const struct differential *diff, const struct bpf_map *map)
{
	enum bpf_map_type type = bpf_map__type(map);
	struct xdpmd_map *ours[DIFF_ENGINES];
	struct batch batch;
	int result = 0;

	for (int engine = 0; engine < DIFF_ENGINES; engine++) {
		ours[engine] = diff_counterpart(diff->objects[engine], map);
		if (ours[engine] == NULL)
			return -ENOENT;
	}
	if (batch_init(&batch, ours[DIFF_JIT]) < 0)
		return -ENOMEM;
	for (int engine = 0; holds_data(type) && engine < DIFF_ENGINES && result == 0; engine++) {
		result = compare_entries(&batch, ours[engine], bpf_map__fd(map));
		if (result < 0)
			xdp_fail_in(result, "%s", diff_engine_names[engine]);
	}
	if (type == BPF_MAP_TYPE_QUEUE || type == BPF_MAP_TYPE_STACK)
		do
			result = compare_pop(&batch, ours, bpf_map__fd(map));
		while (result > 0);
	free(batch.keys);
	return result;
}

int
diff_compare_maps(struct differential *diff, const char *ignored)
{
	const struct bpf_map *map;

	bpf_object__for_each_map(map, diff->kernel) {
		enum bpf_map_type type = bpf_map__type(map);
		const char *name = bpf_map__name(map);

		if ((!holds_data(type) && type != BPF_MAP_TYPE_QUEUE &&
		     type != BPF_MAP_TYPE_STACK) ||
		    strstr(name, ".kconfig") != NULL ||
		    (ignored != NULL && strcmp(name, ignored) == 0))
			continue;
		if (compare_map(diff, map) < 0)
			return xdp_fail_in(-EINVAL, "map %s", name);
	}
	return 0;
}
