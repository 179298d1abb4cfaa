/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs of other objects in a port's slots: how long they live, and how they are saved. */

#include "port/load.h"
#include "port/trail.h"

#define ROUNDS 24

static int
load_root(const struct node *node, uint32_t flags)
{
	const struct xdpmd_port_load request = {sizeof(request), trail_path("root1"),
						.flags = flags};

	return xdpmd_port_load(node->id, &request);
}

static struct node *
with_root(struct node *node)
{
	assert_ok(load_root(node, 0));
	return node;
}

/* As the tool does it. `maps` may be NULL. */
static int
load_into(const struct node *node, const char *file, const char *name, const char *map,
	  const char *key, const char *maps)
{
	struct xdpmd_object *object = xdpmd_object_open(trail_path(file));

	assert_non_null(object);
	if (maps != NULL)
		assert_ok(xdpmd_object_set_maps_file(object, platform_file(maps)));

	int result = port_load_guest(node->id, object, &(struct xdpmd_port_load){.program = name},
				     map, key);

	xdpmd_object_close(object);
	return result;
}

/* As an application does it. `value` may be NULL. */
static void
store(struct xdpmd_map *map, uint32_t key, const void *value, const char *file, const char *name)
{
	struct xdpmd_program *program = trail_program(file, name);

	assert_ok(xdpmd_map_update_program(map, &key, value, program));
	xdpmd_object_close(xdpmd_program_object(program));
}

static void
empty_slot(const struct node *node, const char *map, uint32_t key)
{
	assert_ok(xdpmd_map_delete(trail_map(node, map), &key));
}

PORT_TEST(a_guest_lives_as_long_as_its_slot)
{
	struct node *node = with_root(fx_port());
	const unsigned int resources = count_resources();

	for (int pinned = false; pinned <= true; pinned++) {
		const char *array = pinned ? "root_array" : "private_array";

		store(trail_map(node, array), 0, NULL, "guest1", "guest");
		expect_trail(node, BY('g', CHAIN_TAIL_CALL), "rgs");
		assert_int_equal(trail_get(node, "guest/seen", 0), 2);
		assert_int_equal(trail_get(node, "seen", 0), 1 + 2 * pinned);
		assert_int_equal(xdpmd_pin_delete("guest_book"), -EBUSY);
		empty_slot(node, array, 0);
		expect_trail(node, BY('g', CHAIN_TAIL_CALL), "r");
		assert_int_equal(count_resources(), resources);
	}
}

static void
look_at_guests(void *node)
{
	struct xdp_scope scope = {0};

	port_scope(((const struct node *)node)->id, &scope);
	xdp_scope_clear(&scope);
}

/* Whichever thread lets go of a guest last must end it. */
PORT_TEST(guests_come_and_go_while_another_thread_looks_at_them)
{
	struct node *node = with_root(fx_port());
	const unsigned int resources = count_resources();

	platform_launch(look_at_guests, node);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		store(trail_map(node, "root_array"), 0, NULL, "guest1", "guest");
		expect_trail(node, BY('g', CHAIN_TAIL_CALL), "rgs");
		if (round % 2 == 1)
			empty_slot(node, "root_array", 0);
	}
	platform_join();
	assert_int_equal(count_resources(), resources);
}

PORT_TEST(guests_that_hold_each_other_end_with_their_port)
{
	const unsigned int resources = count_resources();
	struct node *node = with_root(fx_port()), *target = fx_port();
	struct xdpmd_program *guest = trail_program("guest1", "guest");
	struct xdpmd_object *object = xdpmd_program_object(guest);
	struct xdpmd_program *leaving = xdpmd_object_find_program(object, "leaving");
	struct script script = BY('g', CHAIN_TAIL_CALL, .key = 1);

	assert_ok(xdpmd_object_load(object, leaving));
	assert_ok(xdpmd_map_update_program(trail_map(node, "root_array"), &(uint32_t){0}, NULL,
					   guest));
	assert_ok(xdpmd_map_update_program(trail_map(node, "guest_ports"), &(uint32_t){0},
					   &target->ifindex, leaving));
	store(trail_map(node, "own_array"), 1, NULL, "chain1", "caller");
	assert_ok(xdpmd_map_update_program(trail_map(node, "stages"), &(uint32_t){0}, NULL,
					   xdpmd_object_find_program(object, "stage")));
	xdpmd_object_close(object);
	script.meta = 'c';
	script.second.action = CHAIN_TAIL_CALL;
	expect_trail(node, script, "rgcs");

	/* The port's pin keeps the array, and so all that can be reached from it. */
	assert_ok(xdpmd_port_detach(node->id));
	expect_trail(with_root(node), script, "rgcs");
	node_close(target);
	node_close(node);
	assert_int_equal(count_resources(), resources);
}

PORT_TEST(guests_end_with_a_pin_or_with_fresh_maps)
{
	const unsigned int resources = count_resources();
	struct node *node = with_root(fx_port());

	assert_ok(load_into(node, "guest1", "guest", "root_array", "0", NULL));
	assert_ok(load_root(node, XDPMD_LOAD_KEEP_MAPS));
	expect_trail(node, BY_NONE, "rg");
	assert_ok(load_root(node, XDPMD_LOAD_FRESH_MAPS));
	expect_trail(node, BY_NONE, "r");

	assert_ok(load_into(node, "guest1", "guest", "root_array", "0", NULL));
	assert_int_equal(xdpmd_pin_delete("root_array"), -EBUSY);
	assert_ok(xdpmd_port_detach(node->id));
	assert_int_equal(xdpmd_pin_delete("guest_book"), -EBUSY);
	assert_ok(xdpmd_pin_delete("root_array"));
	assert_ok(xdpmd_pin_delete("guest_book"));
	assert_int_equal(count_resources(), resources);
}

PORT_TEST(a_guest_runs_at_an_entry_of_a_devmap)
{
	struct node *node = with_root(fx_port()), *target = fx_port();
	const uint32_t entry[2] = {target->ifindex};

	assert_int_equal(load_into(node, "guest1", "leaving", "egress", "1", NULL), -ENOENT);
	assert_ok(xdpmd_map_update(trail_map(node, "egress"), &(uint32_t){1}, entry, BPF_ANY));
	assert_int_equal(load_into(node, "guest1", "guest", "egress", "1", NULL), -EINVAL);
	assert_ok(load_into(node, "guest1", "leaving", "egress", "1", NULL));
	expect_sent(target, trail_play(node, BY('r', CHAIN_EGRESS, .key = 1), FRAME_MIN, "rl"));
	assert_int_equal(trail_get(node, "leaving/seen", 0), 1);
}

PORT_TEST(a_refused_guest_leaves_the_one_before_it_whole)
{
	static const char entries[] = "{\"rules\": [{\"key\": 1, \"value\": 9}]}";
	struct node *node = with_root(plug_new());

	assert_ok(load_into(node, "guest1", "guest", "root_array", "0", NULL));
	trail_set(node, "rules", 1, 5);

	const unsigned int resources = count_resources();

	assert_int_equal(load_into(node, "guest1", "guest", "root_array", "3", NULL), -E2BIG);
	assert_int_equal(load_into(node, "guest1", "guest", "seen", "0", NULL), -EINVAL);
	assert_int_equal(load_into(node, "guest1", "guest", "no_array", "0", NULL), -ENOENT);
	assert_int_equal(load_into(node, "chain1", "frags", "root_array", "0", entries), -EINVAL);
	assert_contains(xdpmd_last_error(), "without xdp.frags");
	/* With little room the store fails, and with more only the checkpoint that follows it. */
	for (rlim_t size = 64;; size += 8192) {
		limit_files(size);

		int result = load_into(node, "guest2", "guest", "root_array", "0", entries);

		limit_files(RLIM_INFINITY);
		if (result == 0)
			break;
		assert_int_equal(result, -EFBIG);
		expect_trail(node, BY('g', CHAIN_TAIL_CALL), "rgs");
		assert_int_equal(trail_get(node, "rules", 1), 5);
		assert_int_equal(count_resources(), resources);
	}
	expect_trail(restart(node), BY('G', CHAIN_TAIL_CALL), "rGS");
	assert_int_equal(trail_get(node, "rules", 1), 9);
}

static void
change_guest(struct node *node, unsigned int round)
{
	assert_ok(load_into(node, round % 2 == 0 ? "guest2" : "guest1", "guest", "root_array", "0",
			    NULL));
}

PORT_TEST(a_new_guest_takes_over_the_maps_and_loses_no_frame)
{
	struct node *node = with_root(fx_port());

	change_guest(node, 1);
	trail_set(node, "rules", 1, 5);
	trail_set(node, "guest_book", 2, 6);

	const unsigned int resources = count_resources();

	platform_take_log();
	expect_no_loss(node, change_guest, ROUNDS, (const char *[]){"rg", "rG", NULL});
	assert_string_equal(platform_take_log(), "");
	assert_int_equal(trail_get(node, "guest/seen", 0), node_xstat(node, "xdp_pass"));
	assert_int_equal(trail_get(node, "rules", 1), 5);
	assert_int_equal(trail_get(node, "guest_book", 2), 6);
	assert_int_equal(count_resources(), resources);
}

PORT_TEST(guests_come_back_from_the_folder_with_all_their_maps)
{
	const unsigned int resources = count_resources();
	struct node *node = with_root(plug_new());
	struct script script = BY('g', CHAIN_BACK, .key = 2);

	store(trail_map(node, "root_array"), 0, NULL, "guest1", "guest");
	assert_ok(load_into(node, "chain1", "apple", "root_array", "2", NULL));
	trail_set(node, "guest/rules", 1, 5);
	trail_set(node, "apple/rules", 1, 6);
	trail_set(node, "guest_book", 2, 7);
	for (int round = 0; round < 2; round++) {
		(round == 0 ? kill_port : node_close)(node);
		assert_int_equal(count_resources(), resources);
		expect_trail(plug(node), script, "rga");
		expect_trail(node, BY('g', CHAIN_TAIL_CALL), "rgs");
		assert_int_equal(trail_get(node, "guest/rules", 1), 5);
		assert_int_equal(trail_get(node, "apple/rules", 1), 6);
	}
	assert_ok(load_into(node, "guest2", "guest", "root_array", "0", NULL));
	expect_trail(restart(node), BY('G', CHAIN_TAIL_CALL), "rGS");
	assert_int_equal(xdpmd_map_max_entries(trail_map(node, "guest_book")), 8);
	assert_int_equal(trail_get(node, "guest_book", 2), 7);
	empty_slot(node, "root_array", 0);
	expect_trail(restart(node), script, "r");
	assert_ok(xdpmd_pin_delete("guest_book"));
}

PORT_TEST(a_stored_guest_and_its_pins_outlast_a_kill)
{
	struct node *node = with_root(plug_new());

	store(trail_map(node, "private_array"), 0, NULL, "guest1", "guest");
	trail_set(node, "guest_book", 2, 7);
	expect_trail(restart(node), BY('g', CHAIN_TAIL_CALL), "rgs");
	store(trail_map(node, "private_array"), 0, NULL, "guest1", "stage");
	expect_trail(node, BY_NONE, "rs");
	assert_int_equal(trail_get(node, "guest_book", 2), 7);
}

const struct port_case guest_cases[] = {
	CASE(a_guest_lives_as_long_as_its_slot, ON_NET_XDP),
	CASE(guests_come_and_go_while_another_thread_looks_at_them, ON_NET_XDP),
	CASE(guests_that_hold_each_other_end_with_their_port, ON_NET_XDP),
	CASE(guests_end_with_a_pin_or_with_fresh_maps, ON_NET_XDP),
	CASE(a_guest_runs_at_an_entry_of_a_devmap, ON_NET_XDP),
	CASE(a_refused_guest_leaves_the_one_before_it_whole, ON_NET_XDP),
	CASE(a_new_guest_takes_over_the_maps_and_loses_no_frame, ON_NET_XDP),
	CASE(guests_come_back_from_the_folder_with_all_their_maps, ON_NET_XDP),
	CASE(a_stored_guest_and_its_pins_outlast_a_kill, ON_NET_XDP),
	{NULL},
};
