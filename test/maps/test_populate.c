/* SPDX-License-Identifier: BSD-3-Clause */

/* Which pages maps take before bursts reach them, counted in page faults and resident bytes. */

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fixture.h"
#include "support/pages.h"
#include "xdp/base/error.h"
#include "xdp/base/memory.h"
#include "xdp/maps/populate.h"

#define ENTRIES 100000
#define MIB (UINT64_C(1) << 20)

static size_t
resident(const struct xdpmd_map *map)
{
	return resident_bytes(map->storage, map->storage_size);
}

static void
a_populated_map_fills_without_a_page_fault(void **state __rte_unused)
{
	const struct xdp_map_attr *attrs[] = {
		ATTR(ARRAY, 4, 8, ENTRIES),    ATTR(PERCPU_ARRAY, 4, 8, ENTRIES),
		ATTR(HASH, 4, 8, ENTRIES),     ATTR(PERCPU_HASH, 4, 8, ENTRIES / 10),
		ATTR(LRU_HASH, 4, 8, ENTRIES), ATTR(LRU_PERCPU_HASH, 4, 8, ENTRIES / 10),
	};

	need_page_faults();
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		long faults = 0;

		/* The first turn is for the pages of the code and the stack. */
		for (int turn = 0; turn < 2; turn++) {
			struct xdpmd_map *map = make_map(attrs[i]);

			xdp_map_populate(map);
			faults = page_faults();
			for (uint32_t key = 0; key < attrs[i]->max_entries; key++)
				assert_int_equal(program_update(map, &key, U64(key), BPF_ANY), 0);
			faults = page_faults() - faults;
			xdp_map_unuse(map);
		}
		assert_int_equal(faults, 0);
	}
}

static void
populating_keeps_the_entries(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(HASH, 4, 8, ENTRIES));

	assert_ok(xdpmd_map_update(map, U32(7), U64(49), BPF_ANY));
	xdp_map_populate(map);
	assert_int_equal(value_of(map, U32(7)), 49);
	xdp_map_unuse(map);
}

static void
sparse_and_huge_maps_take_only_their_index(void **state __rte_unused)
{
	const struct {
		const struct xdp_map_attr *attr;
		size_t least;
	} cases[] = {
		{ATTR(HASH, 8, 256, 1 << 18, BPF_F_NO_PREALLOC), 4 * MIB},
		{ATTR(LPM_TRIE, 8, 256, 1 << 18, BPF_F_NO_PREALLOC), MIB},
		{ATTR(LRU_HASH, 8, XDP_MAP_POPULATED_MAX >> 18, 1 << 18), 4 * MIB},
		{ATTR(ARRAY, 4, XDP_MAP_POPULATED_MAX >> 17, 1 << 18), 0},
	};

	need_populating();
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct xdpmd_map *map = make_map(cases[i].attr);

		xdp_map_populate(map);
		assert_in_range(resident(map), cases[i].least, cases[i].least + 4 * MIB);
		xdp_map_unuse(map);
	}
}

static void
inner_maps_are_populated_whenever_they_come(void **state __rte_unused)
{
	const struct xdp_map_attr *attr = ATTR(LRU_HASH, 4, 8, 4 * ENTRIES);

	need_populating();

	struct xdpmd_map *outer = make_outer_map(ATTR(ARRAY_OF_MAPS, 4, 4, 4), attr);
	struct xdpmd_map *early = make_map(attr);
	struct xdpmd_map *late = make_map(attr);

	assert_ok(xdpmd_map_update_inner(outer, U32(2), early));
	assert_true(resident(early) < early->storage_size / 2);
	xdp_map_populate(outer);
	assert_int_equal(resident(early), early->storage_size);
	assert_ok(xdpmd_map_update_inner(outer, U32(0), late));
	assert_int_equal(resident(late), late->storage_size);
	xdp_map_unuse(outer);
	xdp_map_unuse(early);
	xdp_map_unuse(late);
}

static void
keep_warning(void *context, const char *line)
{
	snprintf(context, XDP_ERROR_SIZE, "%s", line);
}

static void
a_map_that_does_not_fit_is_named_and_still_works(void **state __rte_unused)
{
	need_populating();

	struct xdpmd_map *first = make_map(ATTR(ARRAY, 4, 8, MIB));
	struct xdpmd_map *second = make_map(ATTR(ARRAY, 4, 8, MIB));
	char warning[XDP_ERROR_SIZE] = "";
	uint64_t budget = 12 * MIB;

	xdp_warn_watch(keep_warning, warning);
	xdp_map_populate_within(first, &budget);
	assert_string_equal(warning, "");
	xdp_map_populate_within(second, &budget);
	xdp_warn_watch(NULL, NULL);
	assert_contains(warning, second->name);
	assert_contains(warning, "needs 8 MiB, and 4 MiB can be spared");
	assert_int_equal(resident(first), 8 * MIB);
	assert_int_equal(resident(second), 0);
	assert_int_equal(program_update(second, U32(5), U64(25), BPF_ANY), 0);
	assert_int_equal(value_of(second, U32(5)), 25);
	xdp_map_unuse(first);
	xdp_map_unuse(second);
}

static void
put_file(const char *root, const char *name, const char *text)
{
	char path[256];
	int length = snprintf(path, sizeof(path), "%s/%s", root, name);

	for (int i = strlen(root) + 1; i < length; i++)
		if (path[i] == '/') {
			path[i] = '\0';
			mkdir(path, 0700);
			path[i] = '/';
		}

	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

static int
remove_file(const char *path, const struct stat *status __rte_unused, int kind __rte_unused,
	    struct FTW *place __rte_unused)
{
	return remove(path);
}

static void
the_tightest_limit_decides_what_is_available(void **state __rte_unused)
{
	char root[] = "/tmp/xdpmd-memory.XXXXXX";

	assert_non_null(mkdtemp(root));
	assert_int_equal(xdp_memory_available(root), UINT64_MAX);
	put_file(root, "proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:   8000 kB\n");
	put_file(root, "proc/self/cgroup", "10:cpu:/x\n4:memory:/outside/box\n0::/slice/unit\n");
	put_file(root, "sys/fs/cgroup/slice/unit/memory.max", "max\n");
	put_file(root, "sys/fs/cgroup/slice/unit/memory.stat", "anon 1000\n");
	assert_int_equal(xdp_memory_available(root), 8000 << 10);
	put_file(root, "sys/fs/cgroup/slice/memory.max", "700000\n");
	put_file(root, "sys/fs/cgroup/slice/memory.stat", "active_anon 1\nanon 200000\nfile 9\n");
	assert_int_equal(xdp_memory_available(root), 500000);
	put_file(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "400000\n");
	put_file(root, "sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 100000\n");
	assert_int_equal(xdp_memory_available(root), 300000);
	put_file(root, "sys/fs/cgroup/memory/memory.stat", "total_rss 400001\n");
	assert_int_equal(xdp_memory_available(root), 0);
	assert_int_equal(nftw(root, remove_file, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int
run_populate_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_populated_map_fills_without_a_page_fault),
		cmocka_unit_test(populating_keeps_the_entries),
		cmocka_unit_test(sparse_and_huge_maps_take_only_their_index),
		cmocka_unit_test(inner_maps_are_populated_whenever_they_come),
		cmocka_unit_test(a_map_that_does_not_fit_is_named_and_still_works),
		cmocka_unit_test(the_tightest_limit_decides_what_is_available),
	};

	return cmocka_run_group_tests_name("populate", tests, NULL, NULL);
}
