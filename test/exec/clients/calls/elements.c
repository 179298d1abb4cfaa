/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands on one element. */

#include <stdlib.h>
#include <string.h>

#include <bpf/libbpf.h>

#include "calls.h"

static long
next_key(int map, const void *key, void *next)
{
	return BPF(MAP_GET_NEXT_KEY, .map_fd = map, .key = AT(key), .next_key = AT(next));
}

static long
take(int map, const void *key, void *value)
{
	return BPF(MAP_LOOKUP_AND_DELETE_ELEM, .map_fd = map, .key = AT(key), .value = AT(value));
}

static void
try_hash(void)
{
	int map = CREATE(HASH, 4, 4, 2, 0);
	uint32_t first = 0, second = 0;

	topic("hash");
	expect("first key of none", next_key(map, NULL, &first), -ENOENT);
	expect("absent", get(map, 1), -ENOENT);
	expect("replace an absent one", update(map, U32(1), U32(10), BPF_EXIST), -ENOENT);
	expect("insert", update(map, U32(1), U32(10), BPF_NOEXIST), 0);
	expect("insert again", update(map, U32(1), U32(11), BPF_NOEXIST), -EEXIST);
	expect("replace", update(map, U32(1), U32(12), BPF_EXIST), 0);
	expect("value", get(map, 1), 12);
	expect("fill", put(map, 2, 20), 0);
	expect("overfill", put(map, 3, 30), -E2BIG);
	expect("replace in a full one", put(map, 2, 21), 0);
	expect("first key", next_key(map, NULL, &first), 0);
	expect("second key", next_key(map, &first, &second), 0);
	expect("both keys", first * second, 2);
	expect("third key", next_key(map, &second, &second), -ENOENT);
	expect("after an absent key", next_key(map, U32(9), &second) == 0 && second == first, true);
	expect("take", take(map, U32(2), &second), 0);
	expect("taken", second, 21);
	expect("take again", take(map, U32(2), &second), -ENOENT);
	expect("delete", erase(map, U32(1)), 0);
	expect("delete again", erase(map, U32(1)), -ENOENT);
}

static void
try_wrong_arguments(void)
{
	int map = CREATE(HASH, 4, 4, 2, 0), program = returning(XDP_PASS);
	uint32_t value;

	put(map, 1, 10);
	topic("wrong element call");
	expect("closed descriptor", get(CLOSED_FD, 1), -EBADF);
	expect("negative descriptor", get(-1, 1), -EBADF);
	expect("other descriptor", get(other_fd, 1), -EINVAL);
	expect("a program's descriptor", put(program, 1, 1), -EINVAL);
	expect("update flag", update(map, U32(1), U32(1), 3), -EINVAL);
	expect("high update flag", update(map, U32(1), U32(1), 1 << 20), -EINVAL);
	expect("look-up flag", lookup(map, U32(1), &value, BPF_EXIST), -EINVAL);
	expect("NULL key", lookup(map, NULL, &value, 0), -EFAULT);
	expect("unmapped key", lookup(map, unmapped, &value, 0), -EFAULT);
	expect("half of a key", erase(map, unmapped - 2), -EFAULT);
	expect("NULL value", lookup(map, U32(1), NULL, 0), -EFAULT);
	expect("NULL value of an absent key", lookup(map, U32(2), NULL, 0), -ENOENT);
	expect("into read-only memory", lookup(map, U32(1), (void *)read_only, 0), -EFAULT);
	expect("which is unchanged", read_only[0], 0);
	expect("next key into unmapped memory", next_key(map, NULL, unmapped), -EFAULT);
	expect("half of a value", update(map, U32(1), unmapped - 2, 0), -EFAULT);
	expect("the entry is unchanged", get(map, 1), 10);
	expect("up to the end of a page", lookup(map, U32(1), unmapped - 4, 0), 0);
	expect("from read-only memory", update(map, read_only, read_only, 0), 0);
}

static void
try_array(void)
{
	int map = CREATE(ARRAY, 4, 3, 2, 0), large = CREATE(ARRAY, 4, 1 << 20, 1, 0);
	uint8_t *in = malloc(1 << 20), *out = calloc(1, 1 << 20);
	uint32_t value = UINT32_MAX;

	topic("array");
	expect("zeros", get(map, 1), 0);
	expect("past the end", get(map, 2), -ENOENT);
	expect("update past the end", put(map, 2, 1), -E2BIG);
	expect("insert", update(map, U32(0), U32(1), BPF_NOEXIST), -EEXIST);
	expect("update", update(map, U32(0), "abcd", BPF_EXIST), 0);
	lookup(map, U32(0), &value, 0);
	expect("a value is not padded", memcmp(&value, "abc\xff", 4), 0);
	expect("delete", erase(map, U32(0)), -EINVAL);
	expect("take", take(map, U32(0), &value), -ENOTSUPP);
	expect("after the last key", next_key(map, U32(1), &value), -ENOENT);
	expect("after an absent key", next_key(map, U32(7), &value) ?: (long)value, 0);
	for (int i = 0; i < 1 << 20; i++)
		in[i] = i % 251;
	expect("update of a megabyte", update(large, U32(0), in, 0), 0);
	expect("look-up of a megabyte", lookup(large, U32(0), out, 0), 0);
	expect("the same bytes", memcmp(in, out, 1 << 20), 0);
	free(in);
	free(out);
}

/* Each CPU's value is padded to 8 bytes. The buffer ends where the memory does. */
static void
try_per_cpu(const char *name, int map)
{
	int cpus = libbpf_num_possible_cpus(), right = 0;
	uint32_t(*values)[2] = (void *)(unmapped - 8 * cpus);

	topic(name);
	for (int cpu = 0; cpu < cpus; cpu++)
		values[cpu][0] = 100 + cpu;
	expect("update", update(map, U32(0), values, 0), 0);
	memset(values, 0, 8 * cpus);
	expect("look-up", lookup(map, U32(0), values, 0), 0);
	for (int cpu = 0; cpu < cpus; cpu++)
		right += values[cpu][0] == 100U + cpu;
	expect("each CPU's value", right == cpus, true);
	expect("room for one CPU less", lookup(map, U32(0), values + 1, 0), -EFAULT);
}

static void
try_trie(void)
{
	int map = CREATE(LPM_TRIE, 8, 4, 2, BPF_F_NO_PREALLOC);
	uint32_t value = 0;

	topic("trie");
	expect("short prefix", update(map, U32(8, 0x0a0a0a0a), U32(8), 0), 0);
	expect("long prefix", update(map, U32(24, 0x0a0a0a0a), U32(24), 0), 0);
	expect("overfill", update(map, U32(16, 0), U32(16), 0), -ENOSPC);
	expect("too long a prefix", update(map, U32(33, 0), U32(1), 0), -EINVAL);
	expect("longest match", lookup(map, U32(32, 0x0a0a0a0a), &value, 0) ?: (long)value, 24);
	expect("shorter match", lookup(map, U32(32, 0x0a00000a), &value, 0) ?: (long)value, 8);
	expect("no match", lookup(map, U32(32, 0), &value, 0), -ENOENT);
	expect("delete what only matches", erase(map, U32(32, 0x0a0a0a0a)), -ENOENT);
}

static void
try_keyless(void)
{
	int queue = CREATE(QUEUE, 0, 4, 2, 0), stack = CREATE(STACK, 0, 4, 2, 0);
	int bloom = CREATE(BLOOM_FILTER, 0, 4, 100, 0), ring = CREATE(RINGBUF, 0, 0, PAGE, 0);
	uint32_t value = 0;

	topic("queue");
	expect("empty", take(queue, NULL, &value), -ENOENT);
	for (uint32_t i = 1; i <= 2; i++) {
		update(queue, NULL, &i, 0);
		update(stack, NULL, &i, 0);
	}
	expect("full", update(queue, NULL, U32(3), 0), -E2BIG);
	expect("push out the oldest", update(queue, NULL, U32(3), BPF_EXIST), 0);
	expect("peek", lookup(queue, NULL, &value, 0) ?: (long)value, 2);
	expect("pop", take(queue, NULL, &value) ?: (long)value, 2);
	expect("pop again", take(queue, NULL, &value) ?: (long)value, 3);
	expect("with a key", update(queue, U32(0), U32(1), 0), -EINVAL);
	expect("next key", next_key(queue, NULL, &value), -EINVAL);
	topic("stack");
	expect("pop", take(stack, NULL, &value) ?: (long)value, 2);
	topic("Bloom filter");
	expect("never added", lookup(bloom, NULL, U32(5), 0), -ENOENT);
	expect("add", update(bloom, NULL, U32(5), 0), 0);
	expect("added", lookup(bloom, NULL, U32(5), 0), 0);
	expect("delete", erase(bloom, NULL), -EOPNOTSUPP);
	topic("ring buffer");
	expect("look-up", lookup(ring, NULL, &value, 0), -ENOTSUPP);
	expect("next key", next_key(ring, NULL, &value), -ENOTSUPP);
}

static void
try_locks(void)
{
	int plain = CREATE(ARRAY, 4, 8, 1, 0);
	int map = BPF(MAP_CREATE, SHAPE(HASH, 4, 8, 2), .btf_fd = load_btf(),
		      .btf_key_type_id = TYPE_U32, .btf_value_type_id = TYPE_LOCKED);
	uint32_t value[2] = {9, 9};

	topic("BPF_F_LOCK");
	expect("update without a lock", update(plain, U32(0), value, BPF_F_LOCK), -EINVAL);
	expect("look-up without a lock", lookup(plain, U32(0), value, BPF_F_LOCK), -EINVAL);
	expect("insert", update(map, U32(0), U32(1, 5), BPF_F_LOCK | BPF_NOEXIST), 0);
	expect("insert again", update(map, U32(0), U32(1, 6), BPF_F_LOCK | BPF_NOEXIST), -EEXIST);
	expect("replace", update(map, U32(0), U32(1, 7), BPF_F_LOCK), 0);
	expect("look-up", lookup(map, U32(0), value, BPF_F_LOCK), 0);
	expect("the lock reads as zero", value[0], 0);
	expect("the rest", value[1], 7);
}

static void
try_freezing(void)
{
	int map = CREATE(HASH, 4, 4, 2, 0), counter = CREATE(ARRAY, 4, 4, 1, 0);
	uint32_t value;

	topic("frozen");
	put(map, 1, 10);
	expect("freeze", BPF(MAP_FREEZE, .map_fd = map), 0);
	expect("freeze again", BPF(MAP_FREEZE, .map_fd = map), -EPERM);
	expect("update", put(map, 1, 11), -EPERM);
	expect("delete", erase(map, U32(1)), -EPERM);
	expect("take", take(map, U32(1), &value), -EPERM);
	expect("look-up", get(map, 1), 10);
	expect("next key", next_key(map, NULL, &value), 0);
	expect("other descriptor", BPF(MAP_FREEZE, .map_fd = other_fd), -EINVAL);
	BPF(MAP_FREEZE, .map_fd = counter);
	expect("a program still writes",
	       verdict_of(LOAD(MAP_VALUE(1, counter, 0), LOAD_WORD(0, 1, 0), STORE_WORD(1, 0, 7),
			       EXIT)),
	       0);
	expect("what it wrote", get(counter, 0), 7);
}

void
try_elements(void)
{
	try_hash();
	try_wrong_arguments();
	try_array();
	try_per_cpu("per-CPU array", CREATE(PERCPU_ARRAY, 4, 4, 1, 0));
	try_per_cpu("per-CPU hash", CREATE(PERCPU_HASH, 4, 4, 1, 0));
	try_trie();
	try_keyless();
	try_locks();
	try_freezing();
}
