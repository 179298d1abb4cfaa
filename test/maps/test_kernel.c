/* SPDX-License-Identifier: BSD-3-Clause */

/* The control side against the host kernel's maps, through bpf(2). */

#include <unistd.h>

#include <bpf/bpf.h>

#include "fixture.h"
#include "support/kernel.h"
#include "xdp/base/interface.h"

#define STEPS 3000
#define CPUS_MAX 8192 /* of Linux */

static int
kernel_map(const struct xdp_map_attr *attr)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = attr->flags,
		    .map_extra = attr->extra);

	return bpf_map_create(attr->type, NULL, attr->key_size, attr->value_size, attr->max_entries,
			      &options);
}

static void
compare_creation(const struct xdp_map_attr *attr)
{
	struct xdpmd_map *map = xdp_map_new("compared", attr);
	int ours = xdp_map_create(map);
	int fd = kernel_map(attr);

	xdp_map_unuse(map);
	if (fd >= 0)
		close(fd);
	if (ours != RTE_MIN(fd, 0))
		fail_msg("%s, key %u, value %u, %u entries, flags %#x: %d, but %d in the kernel",
			 xdp_map_type_name(attr->type), attr->key_size, attr->value_size,
			 attr->max_entries, attr->flags, ours, fd);
}

static void
creation_gives_the_kernels_errors(void **state __rte_unused)
{
	const struct xdp_map_attr *attrs[] = {
		ATTR(ARRAY, 4, 8, 1),
		ATTR(PERCPU_ARRAY, 4, 8, 1),
		ATTR(HASH, 4, 8, 1),
		ATTR(PERCPU_HASH, 4, 8, 1),
		ATTR(LRU_HASH, 4, 8, 1),
		ATTR(LRU_PERCPU_HASH, 4, 8, 1),
		ATTR(QUEUE, 0, 8, 1),
		ATTR(STACK, 0, 8, 1),
		ATTR(BLOOM_FILTER, 0, 8, 1),
		ATTR(RINGBUF, 0, 0, 65536),
		ATTR(PERF_EVENT_ARRAY, 4, 4, 1),
		ATTR(PROG_ARRAY, 4, 4, 1),
		ATTR(DEVMAP, 4, 4, 1),
		ATTR(DEVMAP_HASH, 4, 4, 1),
		ATTR(CPUMAP, 4, 4, 1),
		ATTR(LPM_TRIE, 8, 8, 1, BPF_F_NO_PREALLOC),
	};
	const uint32_t sizes[] = {0, 1, 4, 5, 8, 12, 260, 261};

	kernel_require();
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		struct xdp_map_attr attr;

		for (size_t size = 0; size < RTE_DIM(sizes); size++) {
			attr = *attrs[i];
			attr.key_size = sizes[size];
			compare_creation(&attr);
			attr = *attrs[i];
			attr.value_size = sizes[size];
			compare_creation(&attr);
		}
		for (uint32_t flag = 1; flag <= BPF_F_INNER_MAP; flag *= 2) {
			attr = *attrs[i];
			attr.flags ^= flag;
			compare_creation(&attr);
		}
		attr = *attrs[i];
		for (attr.extra = 15; attr.extra <= 16; attr.extra++)
			compare_creation(&attr);
	}
}

struct pair {
	struct xdpmd_map *map;
	int fd;
	uint64_t seed;
};

#define assert_same(what, ours, theirs)                                                            \
	do {                                                                                       \
		int our_result = (ours);                                                           \
		int their_result = (theirs);                                                       \
                                                                                                   \
		if (our_result != their_result)                                                    \
			fail_msg("%s in type %s: %d, but %d in the kernel", what,                  \
				 xdp_map_type_name(pair->map->attr.type), our_result,              \
				 their_result);                                                    \
	} while (0)

static bool
has_its_own_order(uint32_t type)
{
	return type == BPF_MAP_TYPE_HASH || type == BPF_MAP_TYPE_LRU_HASH ||
	       type == BPF_MAP_TYPE_PERCPU_HASH || type == BPF_MAP_TYPE_LRU_PERCPU_HASH ||
	       type == BPF_MAP_TYPE_DEVMAP_HASH || type == BPF_MAP_TYPE_LPM_TRIE;
}

/* Keys and values are small numbers: indexes in and out of range, and ifindexes 0, 1 and 2. */
static void
compare_step(struct pair *pair)
{
	uint32_t type = pair->map->attr.type;
	uint64_t random = test_random(&pair->seed);
	uint32_t words[2] = {(random >> 8) % 11, (random >> 16) & 0x7c1};
	const void *key = pair->map->attr.key_size != 0 ? words : NULL;
	uint64_t flags = (random >> 48) % 13 % 8; /* higher ones came after Linux 6.12 */
	/* A Bloom filter reads the buffer of a look-up. */
	static uint64_t value[CPUS_MAX], ours[CPUS_MAX], theirs[CPUS_MAX];

	value[0] = (random >> 32) % (pair->map->attr.value_size == 4 ? 3 : 1000);
	ours[0] = theirs[0] = type == BPF_MAP_TYPE_BLOOM_FILTER ? value[0] : 0;
	switch (random % 8) {
	case 0:
		assert_same("delete", xdpmd_map_delete(pair->map, key),
			    bpf_map_delete_elem(pair->fd, key));
		break;
	case 1:
		assert_same("look-up-and-delete", xdpmd_map_lookup_and_delete(pair->map, key, ours),
			    bpf_map_lookup_and_delete_elem(pair->fd, key, theirs));
		break;
	case 2:
	case 3:
		assert_same("look-up", xdpmd_map_lookup(pair->map, key, ours),
			    bpf_map_lookup_elem(pair->fd, key, theirs));
		break;
	case 4:
		if (!has_its_own_order(type))
			assert_same("next key", xdpmd_map_next_key(pair->map, key, ours),
				    bpf_map_get_next_key(pair->fd, key, theirs));
		break;
	default:
		assert_same("update", xdpmd_map_update(pair->map, key, value, flags),
			    bpf_map_update_elem(pair->fd, key, value, flags));
	}
	assert_int_equal(ours[0], theirs[0]);
}

static void
operations_give_the_kernels_results(void **state __rte_unused)
{
	const struct xdp_map_attr *attrs[] = {
		ATTR(ARRAY, 4, 8, 8),
		ATTR(ARRAY, 4, 8, 8, BPF_F_RDONLY_PROG),
		ATTR(HASH, 4, 5, 6),
		ATTR(HASH, 5, 8, 12, BPF_F_NO_PREALLOC),
		ATTR(LRU_HASH, 4, 8, 100000),
		ATTR(LPM_TRIE, 5, 8, 12, BPF_F_NO_PREALLOC),
		ATTR(LPM_TRIE, 6, 8, 500, BPF_F_NO_PREALLOC),
		ATTR(PERCPU_ARRAY, 4, 8, 8),
		ATTR(PERCPU_HASH, 4, 8, 6),
		ATTR(LRU_PERCPU_HASH, 4, 8, 100000),
		ATTR(BLOOM_FILTER, 0, 8, 100, BPF_F_ZERO_SEED, .extra = 2),
		ATTR(QUEUE, 0, 8, 3),
		ATTR(STACK, 0, 8, 3),
		ATTR(DEVMAP, 4, 4, 8),
		ATTR(DEVMAP_HASH, 4, 4, 4),
	};
	/* The test's network namespace has a loopback device. */
	struct xdp_interface loopback = {.ifindex = 1, .name = "lo"};

	kernel_require();
	assert_ok(xdp_interface_add(&loopback));
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		struct pair pair = {make_map(attrs[i]), kernel_map(attrs[i]), i + 1};

		assert_true(pair.fd >= 0);
		for (int step = 0; step < STEPS; step++)
			compare_step(&pair);
		close(pair.fd);
		xdp_map_unuse(pair.map);
	}
	xdp_interface_remove(&loopback, xdp_maps_forget_interface);
}

int
run_kernel_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(creation_gives_the_kernels_errors),
		cmocka_unit_test(operations_give_the_kernels_results),
	};

	return cmocka_run_group_tests_name("kernel", tests, NULL, NULL);
}
