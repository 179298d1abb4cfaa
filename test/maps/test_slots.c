/* SPDX-License-Identifier: BSD-3-Clause */

/* Program arrays, maps of maps, redirect maps and the interfaces that they name. */

#include <stdlib.h>

#include "fixture.h"
#include "xdp/base/interface.h"
#include "xdp/compiler/compile.h"

#define PORT 7
#define OTHER_PORT (PORT + 256)
#define SOCKET 9

static struct xdp_interface interfaces[] = {
	{.ifindex = PORT, .name = "port"},
	{.ifindex = OTHER_PORT, .name = "other"},
	{.ifindex = SOCKET, .name = "socket", .is_socket = true, .queue = 3},
};

/* A map lets go of its BTF last, which shows when it is gone. */
static unsigned int maps_alive;

static void
count_release(struct xdp_resource *btf)
{
	free(btf);
	maps_alive--;
}

static struct xdpmd_map *
watched(struct xdpmd_map *map)
{
	map->btf = malloc(sizeof(*map->btf));
	xdp_resource_init(map->btf, XDP_RESOURCE_BTF, count_release);
	maps_alive++;
	return map;
}

static int
add_interfaces(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(interfaces); i++)
		assert_ok(xdp_interface_add(&interfaces[i]));
	return 0;
}

static int
remove_interfaces(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(interfaces); i++)
		xdp_interface_remove(&interfaces[i], xdp_maps_forget_interface);
	return maps_alive;
}

/* A program that looks key 0 up in `map`, and so holds it. */
static struct xdp_code *
make_code(enum xdp_attach_kind kind, bool frags, struct xdpmd_map *map)
{
	static const struct bpf_insn insns[] = {
		{BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, 0, -4, 0},
		{BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_10, 0, 0},
		{BPF_ALU64 | BPF_SUB | BPF_K, BPF_REG_2, 0, 0, 4},
		{BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_IDX, 0, 0},
		{0},
		{BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_map_lookup_elem},
		{BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, XDP_PASS},
		{BPF_JMP | BPF_EXIT},
	};
	uint32_t skip = map != NULL ? 0 : RTE_DIM(insns) - 2;
	struct xdp_code *code = xdp_compile(&(struct xdp_source){
		.name = "second",
		.insns = insns + skip,
		.insn_count = RTE_DIM(insns) - skip,
		.maps = &map,
		.map_count = map != NULL,
		.kind = kind,
		.frags = frags,
	});

	if (code == NULL)
		fail_msg("%s", xdpmd_last_error());
	return code;
}

static int
store_code(struct xdpmd_map *map, uint32_t key, const void *value, struct xdp_code *code)
{
	int result = xdp_map_update_code(map, &key, value, code);

	xdp_code_put(code);
	return result;
}

static int
redirect(struct xdpmd_map *map, uint64_t key, uint64_t flags)
{
	return call_helper(&xdp_helper_redirect_map, ADDRESS(map), key, flags, 0);
}

static void
interfaces_are_found_until_removed(void **state __rte_unused)
{
	struct xdp_interface twin = {.ifindex = PORT, .name = "twin"};

	assert_error(xdp_interface_add(&twin), EEXIST, "ifindex 7 is taken by port");
	xdp_interface_remove(&twin, xdp_maps_forget_interface);
	assert_ptr_equal(xdp_interface_find(PORT), &interfaces[0]);
	assert_ptr_equal(xdp_interface_find_name("other"), &interfaces[1]);
	xdp_interface_remove(&interfaces[0], xdp_maps_forget_interface);
	assert_null(xdp_interface_find(PORT));
	assert_null(xdp_interface_find_name("port"));
	assert_ptr_equal(xdp_interface_find(OTHER_PORT), &interfaces[1]);
}

static void
a_removed_port_leaves_every_map(void **state __rte_unused)
{
	struct xdpmd_map *maps[] = {make_map(ATTR(DEVMAP, 4, 4, 4)),
				    make_map(ATTR(DEVMAP_HASH, 4, 4, 3))};
	struct xdpmd_map *cpus = make_map(ATTR(CPUMAP, 4, 4, 4));

	for (size_t i = 0; i < RTE_DIM(maps); i++)
		assert_ok(xdpmd_map_update_batch(maps[i], (uint32_t[]){0, 2, 3},
						 (uint32_t[]){PORT, OTHER_PORT, PORT}, U32(3), 0));
	assert_ok(xdpmd_map_update(cpus, U32(0), U32(PORT), 0));
	xdp_interface_remove(&interfaces[0], xdp_maps_forget_interface);
	for (size_t i = 0; i < RTE_DIM(maps); i++) {
		uint32_t keys[4];
		uint32_t values[4];
		uint32_t cursor = 0;

		assert_int_equal(xdp_map_next_target(maps[i], &cursor)->key, 2);
		assert_null(xdp_map_next_target(maps[i], &cursor));
		assert_int_equal(xdpmd_map_lookup_batch(maps[i], U64(0), keys, values, 4), 1);
		assert_int_equal(values[0], OTHER_PORT);
		assert_error(xdpmd_map_update(maps[i], U32(0), U32(PORT), 0), EINVAL,
			     "no port has ifindex 7");
		assert_ok(xdpmd_map_update(maps[i], U32(1), U32(OTHER_PORT), 0));
		xdp_map_unuse(maps[i]);
	}
	assert_int_equal(value_of(cpus, U32(0)), PORT);
	xdp_map_unuse(cpus);
}

static void
redirect_map_records_the_last_target(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(DEVMAP, 4, 4, 2));
	struct xdpmd_map *cpus = make_map(ATTR(CPUMAP, 4, 4, 2));
	const struct xdp_redirect *recorded = &this_run()->redirect;

	assert_ok(xdpmd_map_update(map, U32(1), U32(PORT), 0));
	assert_int_equal(redirect(map, UINT64_C(0x500000001), XDP_PASS), XDP_REDIRECT);
	assert_int_equal(xdp_destination_entry(recorded->destination)->value, PORT);
	assert_int_equal(redirect(map, 0, 4), XDP_ABORTED);
	assert_int_equal(redirect(cpus, 0, BPF_F_BROADCAST), XDP_ABORTED);
	assert_int_equal(xdp_destination_entry(recorded->destination)->key, 1);
	assert_int_equal(redirect(map, 2, XDP_TX | BPF_F_EXCLUDE_INGRESS), XDP_TX);
	assert_int_equal(recorded->destination, XDP_DESTINATION_NONE);
	assert_int_equal(redirect(map, 1, BPF_F_BROADCAST), XDP_REDIRECT);
	assert_int_equal(recorded->destination, XDP_DESTINATION_BROADCAST);
	assert_ptr_equal(recorded->map, map);

	const uint32_t *value = program_lookup(map, U32(1));

	assert_int_equal(*value, PORT);
	assert_true(xdp_map_owns(map, ADDRESS(value), 4));
	assert_false(xdp_map_owns(map, ADDRESS(value), 5));
	assert_false(xdp_map_values_writable(map));
	xdp_map_unuse(map);
	xdp_map_unuse(cpus);
}

static void
cpumaps_and_xskmaps_have_their_own_rules(void **state __rte_unused)
{
	struct xdpmd_map *cpus = make_map(ATTR(CPUMAP, 4, 4, 2));
	struct xdpmd_map *sockets = make_map(ATTR(XSKMAP, 4, 4, 2));

	assert_error(xdpmd_map_update(cpus, U32(0), U32(16385), 0), EOVERFLOW, "limit of 16384");
	assert_error(xdpmd_map_update(cpus, U32(0), U32(64), BPF_NOEXIST), EEXIST, "exists");
	assert_error(xdpmd_map_update(cpus, U32(2), U32(64), 0), E2BIG, "past its 2");
	assert_error(xdpmd_map_delete(cpus, U32(2)), EINVAL, "past its 2");
	assert_ok(xdpmd_map_update(cpus, U32(1), U32(64), 0));
	assert_ok(xdpmd_map_update(cpus, U32(1), U32(0), 0));
	assert_null(xdp_map_target(cpus, 1));

	assert_error(xdpmd_map_update(sockets, U32(0), U32(PORT), 0), EOPNOTSUPP, "no net_xsk");
	assert_error(xdpmd_map_update(sockets, U32(0), U32(99), 0), EBADF, "no socket has");
	assert_error(xdpmd_map_update(sockets, U32(0), U32(SOCKET), BPF_EXIST), ENOENT, "no such");
	assert_ok(xdpmd_map_update(sockets, U32(0), U32(SOCKET), BPF_NOEXIST));
	assert_error(xdpmd_map_update(sockets, U32(0), U32(SOCKET), BPF_NOEXIST), EEXIST, "exists");
	assert_error(xdpmd_map_lookup(sockets, U32(0), U32(0)), EOPNOTSUPP, "has no look-up");
	assert_ok(xdpmd_map_delete(sockets, U32(1)));

	const struct bpf_xdp_sock *socket = program_lookup(sockets, U32(0));

	assert_int_equal(socket->queue_id, 3);
	assert_true(xdp_map_owns(sockets, ADDRESS(socket), sizeof(*socket)));
	xdp_interface_remove(&interfaces[2], xdp_maps_forget_interface);
	assert_null(program_lookup(sockets, U32(0)));
	xdp_map_unuse(cpus);
	xdp_map_unuse(sockets);
}

static int
store_inner(struct xdpmd_map *outer, const void *key, const struct xdp_map_attr *attr)
{
	struct xdpmd_map *inner = watched(make_map(attr));
	int result = xdpmd_map_update_inner(outer, key, inner);

	xdp_map_unuse(inner);
	return result;
}

static void
inner_maps_match_their_template(void **state __rte_unused)
{
	const struct xdp_map_attr *array = ATTR(ARRAY, 4, 8, 2);
	struct xdpmd_map *arrays = make_outer_map(ATTR(ARRAY_OF_MAPS, 4, 4, 2), array);
	struct xdpmd_map *hashes = make_outer_map(ATTR(HASH_OF_MAPS, 8, 4, 1), ATTR(HASH, 4, 8, 2));

	assert_error(store_inner(arrays, U32(0), ATTR(HASH, 4, 8, 2)), EINVAL, "its type");
	assert_error(store_inner(arrays, U32(0), ATTR(ARRAY, 4, 4, 2)), EINVAL, "value size");
	assert_error(store_inner(arrays, U32(0), ATTR(ARRAY, 4, 8, 3)), EINVAL, "max_entries");
	assert_error(store_inner(arrays, U32(0), ATTR(ARRAY, 4, 8, 2, BPF_F_RDONLY_PROG)), EINVAL,
		     "flags");
	assert_error(store_inner(arrays, U32(2), array), E2BIG, "past its 2");
	assert_error(xdpmd_map_update(arrays, U32(0), U32(1), 0), EINVAL, "holds maps");
	assert_error(xdpmd_map_delete(arrays, U32(0)), ENOENT, "no such");
	assert_ok(store_inner(arrays, U32(1), array));
	assert_int_equal(value_of(arrays, U32(1)), xdp_map_inner(arrays, U32(1))->resource.id);

	assert_ok(store_inner(hashes, U64(50), ATTR(HASH, 4, 8, 9)));
	assert_ok(store_inner(hashes, U64(50), ATTR(HASH, 4, 8, 10)));
	assert_error(store_inner(hashes, U64(51), ATTR(HASH, 4, 8, 2)), E2BIG, "is full");
	assert_int_equal(xdpmd_map_max_entries(program_lookup(hashes, U64(50))), 10);
	assert_int_equal(maps_alive, 2);
	assert_ok(xdpmd_map_delete(hashes, U64(50)));
	assert_null(program_lookup(hashes, U64(50)));
	assert_int_equal(maps_alive, 1);
	assert_ok(store_inner(hashes, U64(51), ATTR(HASH, 4, 8, 2)));
	xdp_map_unuse(arrays);
	xdp_map_unuse(hashes);
}

static void
programs_in_an_array_agree(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(PROG_ARRAY, 4, 4, 2));

	assert_error(store_code(map, 2, NULL, make_code(XDP_ATTACH_PORT, true, NULL)), E2BIG,
		     "past its 2");
	assert_ok(store_code(map, 1, NULL, make_code(XDP_ATTACH_PORT, false, NULL)));
	assert_error(store_code(map, 0, NULL, make_code(XDP_ATTACH_PORT, true, NULL)), EINVAL,
		     "without xdp.frags");
	assert_error(store_code(map, 0, NULL, make_code(XDP_ATTACH_CPUMAP, false, NULL)), EINVAL,
		     "attach elsewhere");
	assert_null(xdp_map_code(map, 0));
	assert_null(xdp_map_code(map, UINT32_MAX));
	assert_int_equal(value_of(map, U32(1)), xdp_map_code(map, 1)->resource.id);
	assert_error(xdpmd_map_delete(map, U32(2)), E2BIG, "past its 2");
	assert_ok(xdpmd_map_delete(map, U32(1)));
	assert_null(xdp_map_code(map, 1));
	xdp_map_unuse(map);
}

static void
second_programs_fit_their_map(void **state __rte_unused)
{
	struct xdpmd_map *narrow = make_map(ATTR(DEVMAP, 4, 4, 1));
	struct xdpmd_map *wide = make_map(ATTR(DEVMAP, 4, 8, 1));

	assert_error(store_code(narrow, 0, U32(PORT), make_code(XDP_ATTACH_DEVMAP, false, NULL)),
		     EINVAL, "no room for a program");
	assert_error(store_code(wide, 0, U32(PORT), make_code(XDP_ATTACH_PORT, false, NULL)),
		     EINVAL, "xdp/devmap");
	assert_error(store_code(wide, 0, U32(0), make_code(XDP_ATTACH_DEVMAP, false, NULL)), EINVAL,
		     "needs a port");
	assert_error(xdpmd_map_update(wide, U32(0), (uint32_t[]){PORT, 3}, 0), EINVAL,
		     "cannot name a program");
	assert_ok(store_code(wide, 0, U32(PORT), make_code(XDP_ATTACH_DEVMAP, false, NULL)));
	assert_int_equal(value_of(wide, U32(0)),
			 (uint64_t)xdp_map_target(wide, 0)->code->resource.id << 32 | PORT);
	xdp_map_unuse(narrow);
	xdp_map_unuse(wide);
}

static void
programs_that_hold_their_own_map_are_freed(void **state __rte_unused)
{
	const struct xdp_map_attr *attr = ATTR(DEVMAP, 4, 8, 2);
	struct xdpmd_map *outer = watched(make_outer_map(ATTR(ARRAY_OF_MAPS, 4, 4, 1), attr));
	struct xdpmd_map *inner = watched(make_map(attr));

	assert_ok(store_code(inner, 0, U32(PORT), make_code(XDP_ATTACH_DEVMAP, false, inner)));
	assert_ok(store_code(inner, 1, U32(PORT), make_code(XDP_ATTACH_DEVMAP, false, outer)));
	assert_ok(xdpmd_map_update_inner(outer, U32(0), inner));
	xdp_map_unuse(inner);
	assert_non_null(xdp_map_target(inner, 1));
	xdp_map_unuse(outer);
	assert_int_equal(maps_alive, 0);
}

#define slot_test(name) cmocka_unit_test_setup_teardown(name, add_interfaces, remove_interfaces)

int
run_slot_tests(void)
{
	const struct CMUnitTest tests[] = {
		slot_test(interfaces_are_found_until_removed),
		slot_test(a_removed_port_leaves_every_map),
		slot_test(redirect_map_records_the_last_target),
		slot_test(cpumaps_and_xskmaps_have_their_own_rules),
		slot_test(inner_maps_match_their_template),
		slot_test(programs_in_an_array_agree),
		slot_test(second_programs_fit_their_map),
		slot_test(programs_that_hold_their_own_map_are_freed),
	};

	return cmocka_run_group_tests_name("slots", tests, NULL, NULL);
}
