/* SPDX-License-Identifier: BSD-3-Clause */

/* A change of program keeps the rules, or says which it loses. */

#include "port/filter.h"
#include "support/failing_alloc.h"
#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/loader/loader.h"

#define SWAPS 60

static struct node *
filtering_port(const char *maps)
{
	struct node *node = fx_port();

	assert_ok(filter_load(node, 1, maps, 0));
	platform_take_log();
	return node;
}

static void
expect_report(const char *const *parts)
{
	for (; *parts != NULL; parts++)
		assert_contains(filter_report, fx_format(" %s ", *parts));
}

#define EXPECT_REPORT(...) expect_report((const char *[]){__VA_ARGS__, NULL})

PORT_TEST(entries_are_carried_into_larger_maps_and_back)
{
	struct node *node = filtering_port(filter_entries);
	struct node *target = fx_port();

	assert_ok(filter_set(node, "ports", 3, target->ifindex));
	for (int version = 2; version >= 1; version--) {
		assert_ok(filter_load(node, version, NULL, XDPMD_LOAD_KEEP_MAPS));
		EXPECT_REPORT("blocked:resized", "flows:resized", "recent:resized",
			      "counts:resized", "prefixes:resized", "ports:resized",
			      "backlog:resized", "seen:kept", "pinned_extra:kept",
			      version == 2 ? "added:new" : "added:dropped");
		assert_int_equal(xdpmd_map_max_entries(filter_map(node, "blocked")),
				 version * UPGRADE_RULES);
		expect_filter_entries(node);
		expect_blocked(node, 7);

		struct frame *frame = node_play(
			node, (struct script){8, {UPGRADE_REDIRECT, .key = 3}}, FRAME_MIN);

		frame_script(frame)->stamp = version;
		expect_sent(target, frame);
	}
	assert_null(strstr(platform_take_log(), "lost"));
}

PORT_TEST(a_size_that_the_user_chose_stays)
{
	struct node *node =
		filtering_port("{'flows': {'max_entries': 3}, 'recent': {'max_entries': 4},"
			       " 'blocked': {'max_entries': 9, 'entries': "
			       "[{'key': 7, 'value': 1}]}}");

	for (int version = 1; version <= 2; version++) {
		assert_ok(filter_load(node, version, NULL, 0));
		EXPECT_REPORT("blocked:kept", "flows:kept", "recent:kept");
		assert_int_equal(xdpmd_map_max_entries(filter_map(node, "flows")), 3);
		assert_int_equal(xdpmd_map_max_entries(filter_map(node, "recent")), 4);
	}
	assert_ok(filter_load(node, 2, "{'blocked': {'max_entries': 20}}", 0));
	EXPECT_REPORT("blocked:resized");
	assert_ok(filter_load(node, 1, NULL, 0));
	assert_int_equal(xdpmd_map_max_entries(filter_map(node, "blocked")), 20);
	expect_blocked(node, 7);
}

static void
expect_refusal(struct node *node, int version, const char *maps, const char *loss)
{
	const struct xdpmd_object *object = filter_object(node);

	assert_int_equal(filter_load(node, version, maps, XDPMD_LOAD_KEEP_MAPS), -ENOTEMPTY);
	assert_contains(xdpmd_last_error(), fx_format("the load would lose %s", loss));
	assert_ptr_equal(filter_object(node), object);
	assert_ok(filter_load(node, version, maps, 0));
	assert_contains(platform_take_log(), fx_format("lost %s", loss));
}

PORT_TEST(each_loss_is_counted_or_refused)
{
	struct node *node = filtering_port("{'@globals': {'stamp': 9}}");

	expect_refusal(node, 1, NULL, "1 variable's value of map upgrade1.rodata");
	for (uint32_t key = 0; key < 3; key++)
		assert_ok(filter_set(node, "extra", key, 1));
	expect_refusal(node, 2, NULL, "3 entries of map extra: the new program has no map");
	EXPECT_REPORT("extra:dropped-3");

	for (uint32_t key = 0; key < 7; key++)
		assert_ok(filter_set(node, "recent", key, 1));
	expect_refusal(node, 1, NULL, "3 entries of map recent: they do not fit");
	assert_int_equal(filter_count(node, "recent"), 4);

	assert_ok(filter_load_maps(
		node, "{'counts': [{'key': 1, 'value': 1}, {'key': 2, 'value': 1}]}", false));
	expect_refusal(node, 1, "{'counts': {'max_entries': 2}}", "1 entry of map counts");
	assert_ok(xdpmd_map_update(filter_map(node, "seen"), NULL, &(uint32_t){1}, BPF_ANY));
	expect_refusal(node, 1, "{'seen': {'max_entries': 9000}}", "1 entry of map seen");
}

PORT_TEST(the_entries_of_a_maps_file_get_room_first)
{
	struct node *node =
		filtering_port("{'flows': [{'key': 1, 'value': 1}, {'key': 2, 'value': 2},"
			       " {'key': 3, 'value': 3}], 'counts': [{'key': 0, 'value': 1}]}");
	static const char maps[] =
		"{'flows': {'max_entries': 2, 'entries': [{'key': 1, 'value': 5}, {'key': 9, "
		"'value': 9}]},"
		" 'blocked': [{'key': 4, 'value': 4}],"
		" 'counts': {'max_entries': 9, 'entries': [{'key': 0, 'value': 0}]}}";

	/* A refusal takes the file's entries out of the maps that stay. */
	assert_int_equal(filter_load(node, 1, maps, XDPMD_LOAD_KEEP_MAPS), -ENOTEMPTY);
	assert_int_equal(filter_count(node, "blocked"), 0);
	assert_ok(filter_load(node, 1, maps, 0));
	EXPECT_REPORT("flows:resized-2");
	assert_int_equal(filter_get(node, "flows", 1), 5);
	assert_int_equal(filter_get(node, "flows", 9), 9);
	assert_int_equal(filter_get(node, "counts", 0), 0);
}

static struct xdpmd_pin_info
pin_after(const char *name)
{
	struct xdpmd_pin_info pin = {.size = sizeof(pin)};

	snprintf(pin.name, sizeof(pin.name), "%s", name);
	return xdpmd_pin_next(&pin) == 0 ? pin : (struct xdpmd_pin_info){0};
}

PORT_TEST(pinned_maps_outlive_a_swap_and_an_unload)
{
	struct node *node = filtering_port(filter_entries);

	assert_ok(filter_set(node, "pinned_extra", 1, 2));
	assert_int_equal(xdpmd_pin_delete("pinned_extra"), -EBUSY);
	assert_ok(filter_load(node, 2, NULL, 0));
	assert_true(pin_after("").in_use);
	assert_string_equal(pin_after("blocked").name, "pinned_extra");
	assert_false(pin_after("blocked").in_use);
	fx_attach(node, "obey");
	assert_ok(xdpmd_port_detach(node->id));
	assert_ok(filter_load(node, 1, NULL, 0));
	expect_blocked(node, 7);
	assert_int_equal(filter_get(node, "pinned_extra", 1), 2);
	assert_int_equal(filter_count(node, "flows"), 0);

	assert_ok(xdpmd_port_detach(node->id));
	assert_ok(xdpmd_pin_delete("pinned_extra"));
	assert_int_equal(xdpmd_pin_delete("pinned_extra"), -ENOENT);
	assert_ok(filter_load(node, 1, NULL, 0));
	EXPECT_REPORT("blocked:kept", "pinned_extra:new");
	node_close(node);
	assert_string_equal(pin_after("").name, "");
}

PORT_TEST(a_pinned_map_gives_way_once_no_program_uses_it)
{
	struct node *node = filtering_port(filter_entries);

	assert_int_equal(filter_load(node, 3, NULL, 0), -EINVAL);
	assert_contains(xdpmd_last_error(), "--fresh-maps would replace it");
	assert_ok(xdpmd_port_detach(node->id));
	assert_int_equal(filter_load(node, 3, NULL, XDPMD_LOAD_KEEP_MAPS), -ENOTEMPTY);
	assert_true(filter_load(node, 3, "{'ports': [{'key': 0, 'value': 'net_none'}]}", 0) < 0);
	assert_int_equal(pin_after("").value_size, sizeof(uint64_t));

	assert_ok(filter_load(node, 3, NULL, 0));
	EXPECT_REPORT("blocked:dropped-1", "blocked:new");
	assert_contains(platform_take_log(),
			"pinned map blocked, which no program used, gives way");
	assert_int_equal(pin_after("").value_size, sizeof(uint32_t));

	/* So it does for an object that the application loads itself. */
	struct xdpmd_object *object = xdpmd_object_open(built("test/bpf/port/upgrade1.bpf.o"));

	assert_ok(xdpmd_port_detach(node->id));
	assert_ok(xdpmd_object_load(object, NULL));
	assert_contains(platform_take_log(), "gives way");
	assert_int_equal(pin_after("").value_size, sizeof(uint64_t));
	xdpmd_object_close(object);
}

PORT_TEST(fresh_maps_are_empty_unless_another_port_uses_them)
{
	struct node *node = filtering_port(filter_entries), *other = filtering_port(NULL);

	assert_int_equal(filter_load(node, 2, NULL, 0), -EINVAL);
	assert_contains(xdpmd_last_error(), fx_format("which port %s uses", other->name));
	assert_ok(filter_set(node, "pinned_extra", 1, 2));
	assert_ok(filter_load(node, 1, NULL, XDPMD_LOAD_FRESH_MAPS));
	assert_contains(
		platform_take_log(),
		fx_format("pinned map blocked is kept and not emptied, since port %s uses it",
			  other->name));
	EXPECT_REPORT("blocked:kept", "flows:dropped-1", "flows:new");
	expect_blocked(node, 7);
	expect_blocked(other, 7);

	node_close(other);
	assert_ok(filter_load(node, 2, NULL, 0));
	assert_ok(filter_load(node, 2, NULL, XDPMD_LOAD_FRESH_MAPS));
	EXPECT_REPORT("blocked:dropped-1", "blocked:new", "pinned_extra:dropped-1");
	expect_stamped(node, (struct script){7}, 2);
	assert_string_equal(pin_after("blocked").name, "");
	assert_int_equal(filter_load(node, 2, NULL, XDPMD_LOAD_FRESH_MAPS | XDPMD_LOAD_KEEP_MAPS),
			 -EINVAL);
}

PORT_TEST(fresh_maps_leave_a_pin_that_another_port_keeps)
{
	struct node *node = filtering_port(NULL), *other = filtering_port(NULL);

	assert_ok(filter_set(node, "pinned_extra", 1, 2));
	assert_ok(xdpmd_port_detach(other->id));
	assert_ok(filter_load(node, 2, NULL, XDPMD_LOAD_FRESH_MAPS));
	EXPECT_REPORT("pinned_extra:kept", "blocked:new");
	assert_contains(platform_take_log(), fx_format("since port %s keeps it", other->name));
}

static int
refuse(void *context __rte_unused)
{
	return xdp_fail(ENOSPC, "refused");
}

static const struct xdpmd_map *
home_of(const struct node *node)
{
	return xdp_map_inner(filter_map(node, "homes"), &(uint32_t){0});
}

PORT_TEST(initial_values_reach_a_kept_map_only_if_the_load_succeeds)
{
	struct node *node = filtering_port(NULL);
	struct xdpmd_object *next = xdpmd_object_open(built("test/bpf/port/upgrade3.bpf.o"));
	struct xdp_handover handover = {node->name, filter_object(node), .commit = refuse};

	xdp_object_find_entry(next, "blocked")->wants_pin = false;
	assert_ok(xdp_handover_plan(&handover, next));
	assert_int_equal(xdp_object_load_over(next, NULL, &handover), -ENOSPC);
	assert_string_equal(xdpmd_last_error(), "refused");
	assert_ptr_equal(home_of(node), filter_map(node, "home"));
	xdp_handover_free(&handover, false);

	handover = (struct xdp_handover){node->name, filter_object(node)};
	assert_ok(xdp_object_load_over(next, NULL, &handover));
	assert_ptr_equal(home_of(node), filter_map(node, "new_home"));
	xdp_handover_free(&handover, true);
	xdpmd_object_close(next);
}

PORT_TEST(an_inner_map_that_a_user_has_stored_wins_over_an_initial_value)
{
	struct node *node =
		filtering_port("{'homes': [{'key': 0, 'value': [{'key': 1, 'value': 2}]}]}");
	const struct xdpmd_map *own = home_of(node);

	assert_ptr_not_equal(own, filter_map(node, "home"));
	assert_ok(filter_load(node, 1, NULL, XDPMD_LOAD_KEEP_MAPS));
	assert_ptr_equal(home_of(node), own);
	assert_ok(filter_load(node, 1, "{'homes': {'max_entries': 3}}", XDPMD_LOAD_KEEP_MAPS));
	assert_ptr_equal(home_of(node), own);
}

PORT_TEST(a_program_in_a_slot_follows_a_resized_map)
{
	struct node *node = filtering_port("{'stages': [{'key': 1, 'value': 'guard'}]}");
	const struct script script = {5, {UPGRADE_TAIL_CALL, .key = 1}};

	assert_ok(filter_load(node, 2, NULL, XDPMD_LOAD_KEEP_MAPS));
	EXPECT_REPORT("flows:resized", "stages:kept");
	expect_stamped(node, script, 2);
	assert_ok(filter_set(node, "flows", 5, 1));
	node_play(node, script, FRAME_MIN);
	expect_xstat(node, "xdp_drop", 1);

	/* Version 2 has no program of this name. */
	assert_ok(filter_load(node, 1, "{'stages': [{'key': 1, 'value': 'old_guard'}]}", 0));
	assert_int_equal(filter_load(node, 2, NULL, XDPMD_LOAD_KEEP_MAPS), -ENOTEMPTY);
	platform_take_log();
	assert_ok(filter_load(node, 2, NULL, 0));
	assert_contains(
		platform_take_log(),
		"program old_guard stays in map stages, and will not see the new map flows");
}

PORT_TEST(an_old_handle_has_the_room_and_the_keys_of_the_resized_map)
{
	struct node *node = filtering_port("{'flows': {'max_entries': 1}}");
	struct xdpmd_object *first = xdp_object_get(filter_object(node));
	struct xdpmd_map *flows = filter_map(node, "flows");

	assert_ok(filter_load(node, 1, "{'flows': {'max_entries': 3}}", 0));
	for (uint32_t key = 0; key < 4; key++)
		assert_int_equal(xdpmd_map_update(flows, &key, &(uint64_t){1}, BPF_NOEXIST),
				 key < 3 ? 0 : -E2BIG);
	assert_ok(xdpmd_map_delete(flows, &(uint32_t){2}));
	assert_int_equal(filter_count(node, "flows"), 2);
	xdpmd_object_close(first);
}

PORT_TEST(the_structure_of_the_first_release_still_loads)
{
	struct first_load {
		size_t size;
		const char *path, *program, *maps_file;
		uint32_t flags;
	} *load = test_malloc(sizeof(*load));
	struct node *node = fx_port();

	*load = (struct first_load){sizeof(*load), built("test/bpf/port/upgrade2.bpf.o"), "filter"};
	assert_ok(xdpmd_port_load(node->id, (const void *)load));
	expect_stamped(node, (struct script){1}, 2);
	test_free(load);
}

PORT_TEST(a_resize_that_runs_out_of_memory_changes_nothing)
{
	struct node *node = filtering_port(filter_entries);
	unsigned int failures = 0;

	/* The compiler's own allocations have their tests, and are most of them. */
	for (unsigned int skipped = 0;; skipped += 1 + skipped / 64, failures++) {
		failing_alloc_arm(skipped);

		int result = filter_load(node, 2, "{'blocked': [{'key': 8, 'value': 1}]}", 0);

		failing_alloc_disarm();
		if (result == 0)
			break;
		expect_filter_entries(node);
		assert_int_equal(filter_count(node, "blocked"), 1);
		assert_int_equal(pin_after("").max_entries, UPGRADE_RULES);
	}
	assert_true(failures > 50);
	expect_blocked(node, 7);
}

/* The other lcore is both the application's poller and a control plane with an old handle. */
struct contender {
	const struct node *node;
	struct xdpmd_map *blocked;
	uint32_t rules;
	uint32_t flows;
	uint32_t crossed;
	bool polling;
};

static void
contend(void *argument)
{
	struct contender *contender = argument;
	const struct node *node = contender->node;
	struct rte_mbuf *mbufs[FX_WINDOW];
	uint16_t count = rte_eth_rx_burst(node->id, 0, mbufs, RTE_DIM(mbufs));
	struct frame frame;

	for (uint16_t i = 0; i < count; i++) {
		frame_from_mbuf(&frame, mbufs[i]);
		contender->crossed += frame_script(&frame)->step.action != UPGRADE_REMEMBER;
	}
	rte_pktmbuf_free_bulk(mbufs, count);
	if (fifo_count(&node->cable->in[0]) > 0 ||
	    !__atomic_load_n(&contender->polling, __ATOMIC_RELAXED))
		return;
	if (contender->rules < UPGRADE_RULES &&
	    xdpmd_map_update(contender->blocked, &contender->rules, &(uint64_t){1}, BPF_ANY) == 0)
		contender->rules++;
	frame_make(&frame, (struct script){contender->flows % contender->rules}, FRAME_MIN);
	fifo_push(&node->cable->in[0], &frame);
	if (contender->flows == UPGRADE_RULES)
		return;
	frame_make(&frame, (struct script){1000 + contender->flows++, {UPGRADE_REMEMBER}},
		   FRAME_MIN);
	fifo_push(&node->cable->in[0], &frame);
	/* So the changes spread over many swaps. */
	rte_delay_us_sleep(100);
}

PORT_TEST(resizing_under_traffic_lets_no_frame_through_and_loses_no_change)
{
	struct node *node = filtering_port(NULL);
	struct xdpmd_object *first = xdp_object_get(filter_object(node));
	struct contender contender = {node, filter_map(node, "blocked"), .polling = true};

	node->polled = false;
	platform_launch(contend, &contender);
	for (int swap = 0; swap < SWAPS || node_xstat(node, "xdp_drop") == 0; swap++)
		assert_ok(filter_load(node, 2 - swap % 2, NULL, XDPMD_LOAD_KEEP_MAPS));
	__atomic_store_n(&contender.polling, false, __ATOMIC_RELAXED);
	fx_until(fifo_count(&node->cable->in[0]) == 0);
	platform_join();

	assert_int_equal(contender.crossed, 0);
	assert_int_equal(filter_count(node, "blocked"), contender.rules);
	assert_int_equal(filter_count(node, "flows"), node_xstat(node, "xdp_pass"));
	xdpmd_object_close(first);
}

static int
remember_during_commit(void *node)
{
	expect_stamped(node, (struct script){77, {UPGRADE_REMEMBER}}, 1);
	return 0;
}

PORT_TEST(a_flow_that_comes_during_the_copy_is_caught_up)
{
	struct node *node = filtering_port(NULL);
	struct xdpmd_object *next = xdpmd_object_open(built("test/bpf/port/upgrade2.bpf.o"));
	struct xdp_handover handover = {node->name, filter_object(node),
					.commit = remember_during_commit, .context = node};
	uint64_t value;

	assert_ok(xdp_handover_plan(&handover, next));
	assert_ok(xdp_object_load_over(next, NULL, &handover));

	struct xdpmd_map *flows = xdpmd_object_find_map(next, "flows");

	assert_int_equal(xdpmd_map_lookup(flows, &(uint32_t){77}, &value), -ENOENT);
	xdp_handover_catch_up(&handover, next);
	assert_ok(xdpmd_map_lookup(flows, &(uint32_t){77}, &value));
	xdp_handover_free(&handover, true);
	xdpmd_object_close(next);
}

const struct port_case upgrade_cases[] = {
	CASE(entries_are_carried_into_larger_maps_and_back, ON_EVERY_TYPE),
	CASE(a_size_that_the_user_chose_stays, ON_NET_XDP),
	CASE(each_loss_is_counted_or_refused, ON_NET_XDP),
	CASE(the_entries_of_a_maps_file_get_room_first, ON_NET_XDP),
	CASE(pinned_maps_outlive_a_swap_and_an_unload, ON_NET_XDP),
	CASE(a_pinned_map_gives_way_once_no_program_uses_it, ON_NET_XDP),
	CASE(fresh_maps_are_empty_unless_another_port_uses_them, ON_NET_XDP),
	CASE(fresh_maps_leave_a_pin_that_another_port_keeps, ON_NET_XDP),
	CASE(initial_values_reach_a_kept_map_only_if_the_load_succeeds, ON_NET_XDP),
	CASE(an_inner_map_that_a_user_has_stored_wins_over_an_initial_value, ON_NET_XDP),
	CASE(a_program_in_a_slot_follows_a_resized_map, ON_NET_XDP),
	CASE(an_old_handle_has_the_room_and_the_keys_of_the_resized_map, ON_NET_XDP),
	CASE(the_structure_of_the_first_release_still_loads, ON_NET_XDP),
	CASE(a_resize_that_runs_out_of_memory_changes_nothing, ON_NET_XDP),
	CASE(resizing_under_traffic_lets_no_frame_through_and_loses_no_change, ON_NET_XDP),
	CASE(a_flow_that_comes_during_the_copy_is_caught_up, ON_NET_XDP),
	{NULL},
};
