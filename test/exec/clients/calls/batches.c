/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands on many elements. */

#include <string.h>

#include <bpf/libbpf.h>

#include "calls.h"

/* A hash of so many has more buckets than 16 bits count. */
#define MANY 200000

static uint32_t keys[MANY], values[MANY];

/* How many elements the last batch says that it did. */
static uint32_t done;

static long
run_batch(int command, union bpf_attr *attributes)
{
	long result = call(command, attributes);

	done = attributes->batch.count;
	return result;
}

#define BATCH(command, map, number, ...)                                                           \
	run_batch(BPF_MAP_##command##_BATCH,                                                       \
		  &(union bpf_attr){.batch = {.map_fd = (map), .count = (number), __VA_ARGS__}})
#define ARRAYS .keys = AT(keys), .values = AT(values)

static long
fill(int map, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		keys[i] = i;
		values[i] = 3 * i + 1;
	}
	return BATCH(UPDATE, map, count, ARRAYS);
}

/* Counts the entries that come exactly once, and as fill() made them. */
static long
walk(int command, int map, uint32_t step)
{
	static uint8_t seen[MANY];
	/* A cursor has 32 bits, and no more memory follows it. */
	uint32_t *cursor = (uint32_t *)unmapped - 1;
	long result = 0, count = 0;

	memset(seen, 0, sizeof(seen));
	for (void *from = NULL; result == 0; from = cursor) {
		result = run_batch(command, &(union bpf_attr){.batch = {.in_batch = AT(from),
									.out_batch = AT(cursor),
									ARRAYS,
									.count = step,
									.map_fd = map}});
		if (result < 0 && result != -ENOENT)
			return result;
		for (uint32_t i = 0; i < done; i++) {
			if (keys[i] >= MANY || values[i] != 3 * keys[i] + 1 || seen[keys[i]]++)
				return -EILSEQ;
			count++;
		}
	}
	return count;
}

static void
try_walks(const char *name, int map, uint32_t count, uint32_t step)
{
	topic(name);
	expect("update", fill(map, count), 0);
	expect("updated", done, count);
	expect("in steps", walk(BPF_MAP_LOOKUP_BATCH, map, step), count);
	expect("at once", walk(BPF_MAP_LOOKUP_BATCH, map, MANY), count);
}

static void
try_partial_batches(void)
{
	int map = CREATE(HASH, 4, 4, 4, 0), array = CREATE(ARRAY, 4, 4, 4, 0);
	uint32_t cursor;

	topic("partial batch");
	expect("of an empty map", BATCH(LOOKUP, map, 8, ARRAYS, .out_batch = AT(&cursor)), -ENOENT);
	expect("found", done, 0);
	expect("overfill", fill(map, 6), -E2BIG);
	expect("stored", done, 4);
	expect("past an array's end", fill(array, 6), -E2BIG);
	expect("stored in the array", done, 4);
	expect("an absent key", BATCH(DELETE, map, 3, .keys = AT(U32(0, 9, 1))), -ENOENT);
	expect("deleted", done, 1);
	expect("the key after it", get(map, 1), 4);
	expect("the rest", BATCH(DELETE, map, 3, .keys = AT(U32(1, 2, 3))), 0);
	memcpy(unmapped - 8, U32(7, 8), 8);
	expect("keys that break off",
	       BATCH(UPDATE, map, 3, .keys = AT(unmapped - 8), .values = AT(values)), -EFAULT);
	expect("stored before that", done, 2);
	expect("from an array's middle",
	       BATCH(LOOKUP, array, 2, ARRAYS, .in_batch = AT(U32(0)), .out_batch = AT(&cursor)),
	       0);
	expect("first key", keys[0], 1);
	expect("cursor", cursor, 2);
}

static void
try_wrong_batches(void)
{
	int map = CREATE(HASH, 4, 4, 4, 0), array = CREATE(ARRAY, 4, 4, 4, 0);
	uint32_t cursor;

	fill(map, 4);
	topic("wrong batch");
	expect("update of none", BATCH(UPDATE, map, 0, .keys = 0), 0);
	expect("look-up of none", BATCH(LOOKUP, map, 0, .keys = 0), 0);
	expect("closed descriptor", BATCH(UPDATE, CLOSED_FD, 1, ARRAYS), -EBADF);
	expect("other descriptor", BATCH(UPDATE, other_fd, 1, ARRAYS), -EINVAL);
	expect("element flag", BATCH(UPDATE, map, 1, ARRAYS, .elem_flags = 1 << 20), -EINVAL);
	expect("BPF_F_LOCK", BATCH(UPDATE, map, 1, ARRAYS, .elem_flags = BPF_F_LOCK), -EINVAL);
	expect("flag", BATCH(LOOKUP, map, 8, ARRAYS, .out_batch = AT(&cursor), .flags = 1),
	       -EINVAL);
	expect("NULL values", BATCH(UPDATE, map, 1, .keys = AT(keys)), -EFAULT);
	expect("the largest count",
	       BATCH(UPDATE, map, UINT32_MAX, .keys = AT(unmapped), .values = AT(unmapped)),
	       -EFAULT);
	expect("room for the largest count",
	       BATCH(LOOKUP, map, UINT32_MAX, ARRAYS, .out_batch = AT(&cursor)), -ENOENT);
	expect("found", done, 4);
	expect("into read-only memory",
	       BATCH(LOOKUP, map, 8, .keys = AT(keys), .values = AT(read_only),
		     .out_batch = AT(&cursor)),
	       -EFAULT);
	expect("no cursor", BATCH(LOOKUP, map, 8, ARRAYS), -EFAULT);
	expect("unmapped cursor",
	       BATCH(LOOKUP, map, 8, ARRAYS, .in_batch = AT(unmapped), .out_batch = AT(&cursor)),
	       -EFAULT);
	expect("cursor past the end",
	       BATCH(LOOKUP, map, 8, ARRAYS, .in_batch = AT(U32(UINT32_MAX)),
		     .out_batch = AT(&cursor)),
	       -ENOENT);
	expect("delete from an array", BATCH(DELETE, array, 1, ARRAYS), -ENOTSUPP);
	expect("take from an array",
	       BATCH(LOOKUP_AND_DELETE, array, 1, ARRAYS, .out_batch = AT(&cursor)), -ENOTSUPP);
	BPF(MAP_FREEZE, .map_fd = map);
	expect("update of a frozen map", fill(map, 1), -EPERM);
	expect("take from a frozen map", walk(BPF_MAP_LOOKUP_AND_DELETE_BATCH, map, 8), -EPERM);
}

static void
try_per_cpu_batch(void)
{
	int map = CREATE(PERCPU_ARRAY, 4, 4, 2, 0);
	size_t words = 2 * libbpf_num_possible_cpus();
	uint32_t cursor;

	topic("per-CPU batch");
	for (size_t i = 0; i < 2 * words; i++)
		values[i] = i;
	expect("update", BATCH(UPDATE, map, 2, .keys = AT(U32(0, 1)), .values = AT(values)), 0);
	memset(values, 0xff, (2 * words + 1) * sizeof(values[0]));
	expect("look-up", BATCH(LOOKUP, map, 3, ARRAYS, .out_batch = AT(&cursor)), -ENOENT);
	expect("the last CPU's last value", values[2 * words - 2] == 2 * words - 2, true);
	expect("nothing after it", values[2 * words] == UINT32_MAX, true);
}

void
try_batches(void)
{
	int hash = CREATE(HASH, 4, 4, MANY, 0);

	try_walks("small hash", CREATE(HASH, 4, 4, 100, 0), 100, 16);
	try_walks("LRU", CREATE(LRU_HASH, 4, 4, 10000, 0), 100, 16);
	try_walks("large array", CREATE(ARRAY, 4, 4, MANY, 0), MANY, 7777);
	try_walks("large hash", hash, MANY, 7777);
	expect("take all", walk(BPF_MAP_LOOKUP_AND_DELETE_BATCH, hash, 7777), MANY);
	expect("none is left", walk(BPF_MAP_LOOKUP_BATCH, hash, 7777), 0);
	try_partial_batches();
	try_wrong_batches();
	try_per_cpu_batch();
}
