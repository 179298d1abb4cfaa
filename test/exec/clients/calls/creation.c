/* SPDX-License-Identifier: BSD-3-Clause */

/* What every command checks of its attributes, and the making of maps and BTF. */

#include <string.h>

#include <linux/btf.h>

#include "calls.h"

#define NAMED(command) {#command, BPF_##command}

static void
try_unused_fields(void)
{
	static const struct {
		const char *name;
		int number;
	} commands[] = {
		NAMED(MAP_LOOKUP_ELEM),
		NAMED(MAP_UPDATE_ELEM),
		NAMED(MAP_DELETE_ELEM),
		NAMED(MAP_GET_NEXT_KEY),
		NAMED(MAP_LOOKUP_AND_DELETE_ELEM),
		NAMED(MAP_FREEZE),
		NAMED(MAP_LOOKUP_BATCH),
		NAMED(MAP_UPDATE_BATCH),
		NAMED(MAP_DELETE_BATCH),
		NAMED(MAP_LOOKUP_AND_DELETE_BATCH),
		NAMED(OBJ_PIN),
		NAMED(OBJ_GET),
		NAMED(PROG_TEST_RUN),
		NAMED(PROG_GET_NEXT_ID),
		NAMED(MAP_GET_NEXT_ID),
		NAMED(BTF_GET_NEXT_ID),
		NAMED(LINK_GET_NEXT_ID),
		NAMED(PROG_GET_FD_BY_ID),
		NAMED(MAP_GET_FD_BY_ID),
		NAMED(BTF_GET_FD_BY_ID),
		NAMED(LINK_GET_FD_BY_ID),
		NAMED(OBJ_GET_INFO_BY_FD),
		NAMED(LINK_CREATE),
		NAMED(LINK_UPDATE),
		NAMED(LINK_DETACH),
		NAMED(PROG_BIND_MAP),
	};

	/* Without the stray byte, each would fail in another way. */
	topic("a byte past the last field");
	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		uint32_t words[30] = {CLOSED_FD, [29] = 1};

		expect(commands[i].name, call_sized(commands[i].number, words, sizeof(words)),
		       -EINVAL);
	}
}

void
try_attributes(void)
{
	const uint32_t array[] = {BPF_MAP_TYPE_ARRAY, 4, 4, 1};
	uint8_t *page = unmapped - PAGE, *end = unmapped - sizeof(array);

	topic("attributes");
	expect("unknown command", call_sized(1000, page, 8), -EINVAL);
	expect("NULL", call_sized(BPF_MAP_CREATE, NULL, 16), -EFAULT);
	expect("unmapped", call_sized(BPF_MAP_CREATE, unmapped, 16), -EFAULT);
	expect("none", call_sized(BPF_MAP_CREATE, NULL, 0), -EINVAL);
	memcpy(page, array, sizeof(array));
	accepts("short", call_sized(BPF_MAP_CREATE, page, sizeof(array)));
	expect("too short", call_sized(BPF_MAP_CREATE, page, 12), -EINVAL);
	accepts("a tail of zeros", call_sized(BPF_MAP_CREATE, page, PAGE));
	expect("more than a page", call_sized(BPF_MAP_CREATE, page, PAGE + 1), -E2BIG);
	expect("the largest size", call_sized(BPF_MAP_CREATE, page, UINT32_MAX), -E2BIG);
	page[1000] = 1;
	expect("a tail that is not zero", call_sized(BPF_MAP_CREATE, page, 1001), -E2BIG);
	accepts("up to that byte", call_sized(BPF_MAP_CREATE, page, 1000));
	memcpy(end, array, sizeof(array));
	accepts("up to the end of a page", call_sized(BPF_MAP_CREATE, end, sizeof(array)));
	expect("over the end of a page", call_sized(BPF_MAP_CREATE, end, sizeof(array) + 1),
	       -EFAULT);
	expect("a result into read-only memory", call_sized(BPF_MAP_GET_NEXT_ID, read_only, 12) < 0,
	       true);
	try_unused_fields();
}

static void
try_types(void)
{
	topic("new map");
	accepts("hash", CREATE(HASH, 4, 4, 8, 0));
	accepts("hash without preallocation", CREATE(HASH, 13, 7, 8, BPF_F_NO_PREALLOC));
	accepts("per-CPU hash", CREATE(PERCPU_HASH, 4, 4, 8, 0));
	accepts("LRU", CREATE(LRU_HASH, 4, 4, 8, 0));
	accepts("per-CPU LRU", CREATE(LRU_PERCPU_HASH, 4, 4, 8, BPF_F_NO_COMMON_LRU));
	accepts("array", CREATE(ARRAY, 4, 3, 8, 0));
	accepts("per-CPU array", CREATE(PERCPU_ARRAY, 4, 4, 8, 0));
	accepts("trie", CREATE(LPM_TRIE, 8, 4, 8, BPF_F_NO_PREALLOC));
	accepts("queue", CREATE(QUEUE, 0, 4, 8, 0));
	accepts("stack", CREATE(STACK, 0, 4, 8, 0));
	accepts("Bloom filter", BPF(MAP_CREATE, SHAPE(BLOOM_FILTER, 0, 4, 8), .map_extra = 3));
	accepts("ring buffer", CREATE(RINGBUF, 0, 0, PAGE, 0));
	accepts("perf event array", CREATE(PERF_EVENT_ARRAY, 4, 4, 2, 0));
	accepts("program array", CREATE(PROG_ARRAY, 4, 4, 8, 0));
	accepts("devmap", CREATE(DEVMAP, 4, 8, 8, 0));
	accepts("devmap hash", CREATE(DEVMAP_HASH, 4, 4, 8, 0));
	accepts("cpumap", CREATE(CPUMAP, 4, 8, 2, 0));
	accepts("xskmap", CREATE(XSKMAP, 4, 4, 8, 0));
	accepts("sockmap", CREATE(SOCKMAP, 4, 4, 8, 0));
	expect("no type", CREATE(UNSPEC, 4, 4, 8, 0), -EINVAL);
	expect("unknown type",
	       BPF(MAP_CREATE, .map_type = 1000, .key_size = 4, .value_size = 4, .max_entries = 1),
	       -EINVAL);
}

static void
try_sizes_and_flags(void)
{
	topic("wrong map");
	expect("no key", CREATE(HASH, 0, 4, 8, 0), -EINVAL);
	expect("no value", CREATE(HASH, 4, 0, 8, 0), -EINVAL);
	expect("no entries", CREATE(HASH, 4, 4, 0, 0), -EINVAL);
	expect("huge value", CREATE(HASH, 4, 1 << 30, 1, 0), -E2BIG);
	expect("huge per-CPU value", CREATE(PERCPU_ARRAY, 4, 1 << 20, 1, 0), -E2BIG);
	expect("most entries", CREATE(HASH, 4, 4, UINT32_MAX, 0), -E2BIG);
	expect("array with a long key", CREATE(ARRAY, 8, 4, 8, 0), -EINVAL);
	expect("array without preallocation", CREATE(ARRAY, 4, 4, 8, BPF_F_NO_PREALLOC), -EINVAL);
	expect("LRU without preallocation", CREATE(LRU_HASH, 4, 4, 8, BPF_F_NO_PREALLOC),
	       -ENOTSUPP);
	expect("preallocated trie", CREATE(LPM_TRIE, 8, 4, 8, 0), -EINVAL);
	expect("queue with a key", CREATE(QUEUE, 4, 4, 8, 0), -EINVAL);
	expect("ring of an odd size", CREATE(RINGBUF, 0, 0, 3 * PAGE, 0), -EINVAL);
	expect("devmap with a long value", CREATE(DEVMAP, 4, 12, 8, 0), -EINVAL);
	expect("program array with a long value", CREATE(PROG_ARRAY, 4, 8, 8, 0), -EINVAL);
	expect("unknown flag", CREATE(HASH, 4, 4, 8, 1U << 30), -EINVAL);
	expect("mappable hash", CREATE(HASH, 4, 4, 8, BPF_F_MMAPABLE), -EINVAL);
	expect("read-only and write-only", CREATE(HASH, 4, 4, 8, BPF_F_RDONLY | BPF_F_WRONLY),
	       -EINVAL);
	expect("the same for programs",
	       CREATE(HASH, 4, 4, 8, BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG), -EINVAL);
	expect("extra", BPF(MAP_CREATE, SHAPE(HASH, 4, 4, 8), .map_extra = 1), -EINVAL);

	topic("name of a map");
	accepts("longest", BPF(MAP_CREATE, SHAPE(HASH, 4, 4, 8), .map_name = "Az09_.789012345"));
	expect("unterminated",
	       BPF(MAP_CREATE, SHAPE(HASH, 4, 4, 8), .map_name = "0123456789abcdef"), -EINVAL);
	expect("with an escape", BPF(MAP_CREATE, SHAPE(HASH, 4, 4, 8), .map_name = "a\033[m"),
	       -EINVAL);
}

void
try_creation(void)
{
	try_types();
	try_sizes_and_flags();
}

static long
create_typed(int btf, uint32_t key_type, uint32_t value_type, uint32_t value_size)
{
	return BPF(MAP_CREATE, SHAPE(HASH, 4, value_size, 8), .btf_fd = btf,
		   .btf_key_type_id = key_type, .btf_value_type_id = value_type);
}

static void
try_damaged_btf(const uint8_t *good, uint32_t size)
{
	union {
		uint8_t bytes[512];
		struct {
			struct btf_header header;
			struct btf_type first;
		};
	} copy;
	char log[4096] = "";

	topic("wrong BTF");
	expect("empty", BPF(BTF_LOAD, .btf = AT(good)), -EINVAL);
	expect("cut short", BPF(BTF_LOAD, .btf = AT(good), .btf_size = size - 1), -EINVAL);
	expect("unmapped", BPF(BTF_LOAD, .btf = AT(unmapped), .btf_size = size), -EFAULT);
	expect("huge", BPF(BTF_LOAD, .btf = AT(good), .btf_size = UINT32_MAX), -E2BIG);
	memcpy(&copy, good, sizeof(copy));
	copy.header.magic = 1;
	expect("magic",
	       BPF(BTF_LOAD, .btf = AT(&copy), .btf_size = size, .btf_log_buf = AT(log),
		   .btf_log_size = sizeof(log), .btf_log_level = 1),
	       -EINVAL);
	expect("has a log", log[0] != '\0', true);
	memcpy(&copy, good, sizeof(copy));
	copy.first.name_off = 10000;
	expect("name", BPF(BTF_LOAD, .btf = AT(&copy), .btf_size = size), -EINVAL);
	memcpy(&copy, good, sizeof(copy));
	copy.first.info = 31 << 24;
	expect("kind", BPF(BTF_LOAD, .btf = AT(&copy), .btf_size = size), -EINVAL);
}

void
try_btf(void)
{
	uint8_t bytes[512] = {0}, start[9] = {[8] = 0xaa};
	struct bpf_btf_info info = {.btf = AT(bytes), .btf_size = sizeof(bytes)};
	struct bpf_btf_info part = {.btf = AT(start), .btf_size = 8};
	struct bpf_map_info map_info = {0};

	topic("BTF");

	int btf = expect_fd("load", load_btf());

	expect("info", get_info(btf, &info, sizeof(info)), sizeof(info));
	expect("size", info.btf_size, 190);
	expect("magic", ((struct btf_header *)bytes)->magic, BTF_MAGIC);
	expect("is the kernel's", info.kernel_btf, false);
	get_info(btf, &part, sizeof(part));
	expect("size, into a small buffer", part.btf_size, info.btf_size);
	expect("what fits", memcmp(start, bytes, 8) == 0 && start[8] == 0xaa, true);
	part.btf = AT(read_only);
	expect("into read-only memory", get_info(btf, &part, sizeof(part)), -EFAULT);
	accepts("its bytes load again", BPF(BTF_LOAD, .btf = AT(bytes), .btf_size = info.btf_size));
	try_damaged_btf(bytes, info.btf_size);

	topic("map with BTF");
	expect("wrong size", create_typed(btf, TYPE_U32, TYPE_LOCKED, 4), -EINVAL);
	expect("absent type", create_typed(btf, TYPE_U32, 99, 4), -EINVAL);
	expect("a function as value", create_typed(btf, TYPE_U32, TYPE_FUNCTION, 4), -EINVAL);
	expect("only a key", create_typed(btf, TYPE_U32, 0, 4), -EINVAL);
	expect("closed descriptor", create_typed(CLOSED_FD, TYPE_U32, TYPE_U32, 4), -EBADF);
	expect("other descriptor", create_typed(other_fd, TYPE_U32, TYPE_U32, 4), -EINVAL);

	int map = expect_fd("good", create_typed(btf, TYPE_U32, TYPE_LOCKED, 8));

	close(btf);
	get_info(map, &map_info, sizeof(map_info));
	expect("id", map_info.btf_id == info.id, true);
	expect("key type", map_info.btf_key_type_id, TYPE_U32);
	expect("value type", map_info.btf_value_type_id, TYPE_LOCKED);
	accepts("holds it", BPF(BTF_GET_FD_BY_ID, .btf_id = info.id));
}
