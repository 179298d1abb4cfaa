/* SPDX-License-Identifier: BSD-3-Clause */

/* The registry, with no object file in sight. */

#include <pthread.h>

#include "maps/fixture.h"
#include "xdp/base/error.h"
#include "xdp/registry/pins.h"
#include "xdp/registry/registry.h"
#include "xdp/vm/test_run.h"

#define RACE_ROUNDS 20000

static struct xdpmd_map *
new_array(void)
{
	return xdp_map_new("verdict", ATTR(ARRAY, 4, 4, 1));
}

static struct xdpmd_map *
created(struct xdpmd_map *map)
{
	assert_ok(xdp_registry_create_map(map));
	return map;
}

static bool
is_found(enum xdp_resource_kind kind, uint32_t id)
{
	struct xdp_resource *resource = xdp_registry_find(kind, id);

	xdp_resource_put(resource);
	return resource != NULL;
}

static struct xdp_btf *
load_integer_type(void)
{
	struct btf *types = btf__new_empty();
	uint32_t size;

	assert_int_equal(btf__add_int(types, "u32", 4, 0), 1);

	const void *bytes = btf__raw_data(types, &size);
	struct xdp_btf *btf = xdp_registry_load_btf(bytes, size);

	assert_null(xdp_registry_load_btf(bytes, size / 2));
	assert_error(xdp_failure(), ENOEXEC, "BTF is unreadable");
	btf__free(types);
	return btf;
}

static void
a_program_keeps_its_map_and_types_listed(void **state __rte_unused)
{
	static const struct bpf_insn insns[] = {
		{BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_IDX_VALUE},
		{0},
		{BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_1},
		{BPF_JMP | BPF_EXIT},
	};
	struct xdpmd_test_run run = {sizeof(run), (char[64]){0}, 64};
	struct xdp_btf *btf = load_integer_type();
	struct xdpmd_map *map = created(new_array());
	struct xdp_code *code = xdp_registry_load_program(
		&(struct xdp_source){"reader", insns, RTE_DIM(insns), &map, 1});
	const uint32_t ids[] = {code->resource.id, map->resource.id, btf->resource.id};

	xdp_map_set_types(map, btf, 1, 1);
	xdp_resource_put(&btf->resource);
	xdp_map_unuse(map);

	assert_ptr_equal(xdp_registry_find(XDP_RESOURCE_MAP, ids[XDP_RESOURCE_MAP]),
			 &map->resource);
	assert_ok(xdpmd_map_update(map, U32(0), U32(XDP_TX), BPF_ANY));
	xdp_map_put(map);
	assert_ok(xdp_code_test_run(code, &run));
	assert_int_equal(run.verdict, XDP_TX);

	for (int kind = 0; kind <= XDP_RESOURCE_BTF; kind++)
		assert_true(is_found(kind, ids[kind]));
	xdp_code_put(code);
	for (int kind = 0; kind <= XDP_RESOURCE_BTF; kind++)
		assert_false(is_found(kind, ids[kind]));
	assert_error(xdp_failure(), ENOENT, "no BTF has id");
}

static void
a_walk_shows_what_is_loaded_in_the_order_of_ids(void **state __rte_unused)
{
	struct xdpmd_map *maps[] = {new_array(), new_array(), new_array()};
	const uint32_t first = maps[0]->resource.id;

	created(maps[2]);
	created(created(maps[0]));
	assert_int_equal(xdp_registry_next_id(XDP_RESOURCE_MAP, 0), first);
	assert_int_equal(xdp_registry_next_id(XDP_RESOURCE_MAP, first), first + 2);
	assert_int_equal(xdp_registry_next_id(XDP_RESOURCE_MAP, first + 2), 0);
	assert_false(is_found(XDP_RESOURCE_MAP, first + 1));
	assert_false(is_found(XDP_RESOURCE_MAP, 0));
	for (size_t i = 0; i < RTE_DIM(maps); i++)
		xdp_map_unuse(maps[i]);
	assert_int_equal(xdp_registry_next_id(XDP_RESOURCE_MAP, 0), 0);
}

static void
a_pin_keeps_the_first_map_until_its_last_holder_leaves(void **state __rte_unused)
{
	struct xdpmd_map *first = created(new_array()), *second = created(new_array());
	const uint32_t id = first->resource.id;
	struct xdp_pin *pin = xdp_pin_hold("rules", first);

	assert_ptr_equal(xdp_pin_hold("rules", second), pin);
	xdp_map_unuse(first);
	xdp_map_unuse(second);
	xdp_pin_release(pin);
	assert_int_equal(pin->map->resource.id, id);
	assert_true(is_found(XDP_RESOURCE_MAP, id));

	xdp_pin_release(pin);
	assert_false(is_found(XDP_RESOURCE_MAP, id));
	assert_null(xdp_pin_hold("rules", NULL));
	assert_error(xdp_failure(), ENOENT, "no map is pinned as rules");
}

static void *
find_until_told(void *done)
{
	while (!__atomic_load_n((bool *)done, __ATOMIC_RELAXED))
		is_found(XDP_RESOURCE_MAP, xdp_registry_next_id(XDP_RESOURCE_MAP, 0));
	return NULL;
}

/* A map that came back from its last reference would be freed twice. */
static void
a_map_may_end_while_another_thread_looks_for_it(void **state __rte_unused)
{
	pthread_t finder;
	bool done = false;

	assert_int_equal(pthread_create(&finder, NULL, find_until_told, &done), 0);
	for (int round = 0; round < RACE_ROUNDS; round++)
		xdp_map_unuse(created(new_array()));
	__atomic_store_n(&done, true, __ATOMIC_RELAXED);
	pthread_join(finder, NULL);
	assert_int_equal(xdp_registry_next_id(XDP_RESOURCE_MAP, 0), 0);
}

int
run_registry_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_program_keeps_its_map_and_types_listed),
		cmocka_unit_test(a_walk_shows_what_is_loaded_in_the_order_of_ids),
		cmocka_unit_test(a_pin_keeps_the_first_map_until_its_last_holder_leaves),
		cmocka_unit_test(a_map_may_end_while_another_thread_looks_for_it),
	};

	return cmocka_run_group_tests_name("registry", tests, NULL, NULL);
}
