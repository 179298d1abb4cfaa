/* SPDX-License-Identifier: BSD-3-Clause */

/* The control side against the host kernel's maps, through bpf(2). */

#include <unistd.h>

#include <bpf/bpf.h>

#include "fixture.h"
#include "support/kernel.h"
#include "xdp/interface.h"

#define STEPS 3000

static int
kernel_map(const struct xdp_map_shape *shape)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = shape->flags);

	return bpf_map_create(shape->type, NULL, shape->key_size, shape->value_size,
			      shape->max_entries, &options);
}

static void
compare_creation(const struct xdp_map_shape *shape)
{
	struct xdpmd_map *map = xdp_map_new("compared", shape);
	int ours = xdp_map_create(map);
	int fd = kernel_map(shape);

	xdp_map_unuse(map);
	if (fd >= 0)
		close(fd);
	if (ours != RTE_MIN(fd, 0))
		fail_msg("%s, key %u, value %u, %u entries, flags %#x: %d, but %d in the kernel",
			 xdp_map_type_name(shape->type), shape->key_size, shape->value_size,
			 shape->max_entries, shape->flags, ours, fd);
}

static void
creation_gives_the_kernels_errors(void **state __rte_unused)
{
	const struct xdp_map_shape *shapes[] = {
		SHAPE(ARRAY, 4, 8, 1),
		SHAPE(PERCPU_ARRAY, 4, 8, 1),
		SHAPE(HASH, 4, 8, 1),
		SHAPE(PERCPU_HASH, 4, 8, 1),
		SHAPE(LRU_HASH, 4, 8, 1),
		SHAPE(LRU_PERCPU_HASH, 4, 8, 1),
		SHAPE(QUEUE, 0, 8, 1),
		SHAPE(STACK, 0, 8, 1),
		SHAPE(RINGBUF, 0, 0, 65536),
		SHAPE(PERF_EVENT_ARRAY, 4, 4, 1),
		SHAPE(PROG_ARRAY, 4, 4, 1),
		SHAPE(DEVMAP, 4, 4, 1),
		SHAPE(DEVMAP_HASH, 4, 4, 1),
		SHAPE(CPUMAP, 4, 4, 1),
		SHAPE(LPM_TRIE, 8, 8, 1, BPF_F_NO_PREALLOC),
	};
	const uint32_t sizes[] = {0, 1, 4, 5, 8, 12, 260, 261};

	kernel_require();
	for (size_t i = 0; i < RTE_DIM(shapes); i++) {
		struct xdp_map_shape shape;

		for (size_t size = 0; size < RTE_DIM(sizes); size++) {
			shape = *shapes[i];
			shape.key_size = sizes[size];
			compare_creation(&shape);
			shape = *shapes[i];
			shape.value_size = sizes[size];
			compare_creation(&shape);
		}
		for (uint32_t flag = 1; flag <= BPF_F_INNER_MAP; flag *= 2) {
			shape = *shapes[i];
			shape.flags ^= flag;
			compare_creation(&shape);
		}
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
				 xdp_map_type_name(pair->map->shape.type), our_result,             \
				 their_result);                                                    \
	} while (0)

static bool
has_its_own_order(uint32_t type)
{
	return type == BPF_MAP_TYPE_HASH || type == BPF_MAP_TYPE_LRU_HASH ||
	       type == BPF_MAP_TYPE_DEVMAP_HASH || type == BPF_MAP_TYPE_LPM_TRIE;
}

/* Keys and values are small numbers: indexes in and out of range, and ifindexes 0, 1 and 2. */
static void
compare_step(struct pair *pair)
{
	uint32_t type = pair->map->shape.type;
	uint64_t random = test_random(&pair->seed);
	uint32_t words[2] = {(random >> 8) % 11, (random >> 16) & 0x7c1};
	const void *key = pair->map->shape.key_size != 0 ? words : NULL;
	uint64_t value = (random >> 32) % (pair->map->shape.value_size == 4 ? 3 : 1000);
	uint64_t flags = (random >> 48) % 5;
	uint64_t ours = 0;
	uint64_t theirs = 0;

	switch (random % 8) {
	case 0:
		assert_same("delete", xdpmd_map_delete(pair->map, key),
			    bpf_map_delete_elem(pair->fd, key));
		break;
	case 1:
		assert_same("look-up-and-delete",
			    xdpmd_map_lookup_and_delete(pair->map, key, &ours),
			    bpf_map_lookup_and_delete_elem(pair->fd, key, &theirs));
		break;
	case 2:
	case 3:
		assert_same("look-up", xdpmd_map_lookup(pair->map, key, &ours),
			    bpf_map_lookup_elem(pair->fd, key, &theirs));
		break;
	case 4:
		if (!has_its_own_order(type))
			assert_same("next key", xdpmd_map_next_key(pair->map, key, &ours),
				    bpf_map_get_next_key(pair->fd, key, &theirs));
		break;
	default:
		assert_same("update", xdpmd_map_update(pair->map, key, &value, flags),
			    bpf_map_update_elem(pair->fd, key, &value, flags));
	}
	assert_int_equal(ours, theirs);
}

static void
operations_give_the_kernels_results(void **state __rte_unused)
{
	const struct xdp_map_shape *shapes[] = {
		SHAPE(ARRAY, 4, 8, 8),
		SHAPE(ARRAY, 4, 8, 8, BPF_F_RDONLY_PROG),
		SHAPE(HASH, 4, 5, 6),
		SHAPE(HASH, 5, 8, 12, BPF_F_NO_PREALLOC),
		SHAPE(LRU_HASH, 4, 8, 100000),
		SHAPE(LPM_TRIE, 5, 8, 12, BPF_F_NO_PREALLOC),
		SHAPE(LPM_TRIE, 6, 8, 500, BPF_F_NO_PREALLOC),
		SHAPE(QUEUE, 0, 8, 3),
		SHAPE(STACK, 0, 8, 3),
		SHAPE(DEVMAP, 4, 4, 8),
		SHAPE(DEVMAP_HASH, 4, 4, 4),
	};
	/* The test's network namespace has a loopback device. */
	struct xdp_interface loopback = {.ifindex = 1, .name = "lo"};

	kernel_require();
	assert_ok(xdp_interface_add(&loopback));
	for (size_t i = 0; i < RTE_DIM(shapes); i++) {
		struct pair pair = {make_map(shapes[i]), kernel_map(shapes[i]), i + 1};

		assert_true(pair.fd >= 0);
		for (int step = 0; step < STEPS; step++)
			compare_step(&pair);
		close(pair.fd);
		xdp_map_unuse(pair.map);
	}
	xdp_interface_remove(&loopback);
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
