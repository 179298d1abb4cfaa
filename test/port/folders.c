/* SPDX-License-Identifier: BSD-3-Clause */

/* What a state folder brings back, and what it refuses. test/state kills whole processes. */

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rte_bus_vdev.h>

#include "port/filter.h"
#include "port/saved.h"
#include "support/failing_alloc.h"
#include "support/scratch.h"
#include "xdp/base/error.h"
#include "xdp/loader/loader.h"
#include "xdp/route/routes.h"
#include "xdp/state/folder_parts.h"

static struct node *
new_port(int version, const char *maps)
{
	struct node *node = plug_new();

	assert_ok(filter_load(node, version, maps, 0));
	return node;
}

PORT_TEST(every_kind_of_entry_comes_back)
{
	struct node *node = new_port(1, "{'@globals': {'stamp': 9}, 'flows': {'max_entries': 5}}");

	assert_ok(filter_load_maps(node, filter_entries, false));
	assert_ok(filter_load_maps(node, "{'stages': [{'key': 2, 'value': 'stage'}]}", false));
	assert_ok(xdpmd_map_update(filter_map(node, "backlog"), NULL, &(uint32_t){7}, BPF_ANY));
	assert_ok(xdpmd_map_lookup_and_delete(filter_map(node, "backlog"), NULL, &(uint32_t){0}));
	assert_ok(filter_load_maps(
		node, "{'backlog': [{'value': 5}, {'value': 6}], 'seen': [{'value': 9}]}", true));
	assert_ok(filter_set(node, "blocked", 8, 1));
	assert_ok(xdpmd_map_delete(filter_map(node, "blocked"), &(uint32_t){8}));
	/* First from the journal, and then from a checkpoint. */
	for (int round = 0; round < 2; round++) {
		(round == 0 ? kill_port : node_close)(node);
		expect_filter_entries(plug(node));
		expect_blocked(node, 7);
		expect_stamped(node, (struct script){8}, 9);
		expect_stamped(node, (struct script){8, {UPGRADE_TAIL_CALL, .key = 2}}, 109);
	}
	assert_ok(filter_load(node, 2, NULL, 0));
	assert_int_equal(xdpmd_map_max_entries(filter_map(node, "flows")), 5);
	expect_filter_entries(restart(node));
	expect_stamped(node, (struct script){8}, 2);
}

PORT_TEST(a_program_in_a_slot_outlives_its_object)
{
	struct node *node = new_port(1, "{'@globals': {'stamp': 9}}");

	assert_ok(filter_load_maps(node, "{'stages': [{'key': 2, 'value': 'stage'}]}", false));
	assert_ok(filter_load(node, 2, NULL, 0));
	for (int round = 0; round < 2; round++) {
		(round == 0 ? kill_port : node_close)(node);
		expect_stamped(plug(node), (struct script){8}, 2);
		expect_stamped(node, (struct script){8, {UPGRADE_TAIL_CALL, .key = 2}}, 109);
	}
}

PORT_TEST(an_unload_and_the_pins_come_back)
{
	struct node *node = new_port(1, filter_entries);

	assert_ok(filter_set(node, "pinned_extra", 1, 2));
	assert_ok(xdpmd_port_detach(node->id));
	expect_stamped(restart(node), (struct script){7}, 0);
	assert_ok(xdpmd_pin_delete("pinned_extra"));
	assert_ok(filter_load(restart(node), 1, NULL, 0));
	expect_blocked(node, 7);
	assert_int_equal(filter_count(node, "pinned_extra"), 0);
}

PORT_TEST(what_programs_wrote_comes_back_after_a_close)
{
	struct node *node = new_port(1, "{'@globals': {'mode': 3}}");

	expect_stamped(node, (struct script){40, {UPGRADE_REMEMBER}}, 1);
	node_close(node);
	assert_int_equal(filter_get(plug(node), "flows", 40), 3);
}

PORT_TEST(a_rule_fits_where_a_program_has_made_room)
{
	struct node *node = new_port(1, "{'flows': {'max_entries': 1}, '@globals': {'mode': 3}}");

	expect_stamped(node, (struct script){40, {UPGRADE_REMEMBER}}, 1);
	assert_ok(filter_load(node, 1, NULL, 0));
	expect_stamped(node, (struct script){40, {UPGRADE_FORGET}}, 1);
	assert_ok(filter_set(node, "flows", 41, 5));
	assert_int_equal(filter_get(restart(node), "flows", 41), 5);
}

static uint32_t
route_ifindex(struct xdpmd_route route)
{
	return xdp_route_read(&route) ? route.ifindex : 0;
}

PORT_TEST(entries_and_routes_follow_a_port_by_its_name)
{
	struct node *node = new_port(1, NULL), *target = fx_port();
	struct xdpmd_route route = {sizeof(route), AF_INET, .prefix = {10, 9}, .prefix_length = 16,
				    .ifindex = target->ifindex};
	struct xdpmd_neighbour neighbour = {
		sizeof(neighbour), AF_INET, target->ifindex, {10, 9, 0, 1}, {2, 0, 0, 0, 0, 9}};

	assert_ok(
		filter_load_maps(node,
				 fx_format("{'ports': [{'key': 1, 'value': {'port': '%s', "
					   "'program': 'on_egress'}}, {'key': 2, 'value': '%s'}]}",
					   target->name, target->name),
				 false));
	assert_ok(xdpmd_route_add(&route));
	assert_ok(xdpmd_neighbour_add(&neighbour));
	/* The target is closed before the port, and comes back after it, with another ifindex. */
	node_close(target);
	assert_int_equal(route_ifindex(route), 0);
	node_close(node);
	platform_take_log();
	plug(node);
	assert_contains(platform_take_log(), fx_format("such as %s: 4 of them", target->name));
	assert_ok(filter_load(node, 2, NULL, XDPMD_LOAD_KEEP_MAPS));
	assert_ok(xdpmd_map_delete(filter_map(node, "ports"), &(uint32_t){2}));
	restart(node);
	target->options.devargs = "ifindex=77";
	node_start(node_plug(target));

	struct frame *frame =
		node_play(node, (struct script){8, {UPGRADE_REDIRECT, .key = 1}}, 100);

	frame_script(frame)->stamp = 2;
	expect_sent(target, frame);
	assert_int_not_equal(filter_get(node, "ports", 1) >> 32, 0);
	assert_int_equal(filter_count(node, "ports"), 1);
	assert_int_equal(route_ifindex(route), 77);
	neighbour.ifindex = 77;
	assert_ok(xdpmd_neighbour_delete(&neighbour));
	assert_ok(xdpmd_route_delete(&route));
	assert_int_equal(route_ifindex(route), 0);
	restart(node);
	assert_int_equal(route_ifindex(route), 0);
}

/* The metrics of that prefix's routes as digits, once the folder alone has given them. */
static uint32_t
saved_metrics(struct node *node, const struct xdpmd_route *prefix)
{
	struct xdpmd_route routes[4];
	uint32_t digits = 0;

	kill_port(node);
	xdpmd_route_delete(prefix);
	plug(node);

	const uint32_t count = xdp_routes_read(prefix, routes, RTE_DIM(routes));

	for (uint32_t i = 0; i < count; i++) {
		assert_int_equal(routes[i].weight, routes[i].gateway[0]);
		digits = digits * 10 + routes[i].metric;
	}
	return digits;
}

PORT_TEST(the_routes_of_a_prefix_come_back_together_but_for_followed_ones)
{
	struct node *node = new_port(1, NULL), *target = fx_port();
	struct xdpmd_feed *feed = xdpmd_feed_open();
	struct xdpmd_route routes[4];

	for (uint8_t i = 0; i < RTE_DIM(routes); i++)
		routes[i] = (struct xdpmd_route){sizeof(*routes),
						 AF_INET,
						 .prefix = {10, 8},
						 16,
						 i == 1 ? target->ifindex : node->ifindex,
						 AF_INET,
						 {i + 1},
						 .metric = i < 2 ? 1 : i,
						 .weight = i + 1};
	assert_ok(xdpmd_route_set(routes, 3));
	assert_ok(xdpmd_feed_set_routes(feed, &routes[3], 1));
	assert_int_equal(saved_metrics(node, routes), 112);
	assert_ok(xdpmd_route_remove(&routes[2]));
	xdpmd_feed_close(feed);
	assert_int_equal(saved_metrics(node, routes), 11);
	assert_ok(xdpmd_route_insert(&routes[3]));

	/* One next hop waits for its port, and the others do not. */
	node_close(target);
	assert_int_equal(saved_metrics(node, routes), 13);
	node_plug(target);
	assert_int_equal(saved_metrics(node, routes), 113);
	assert_ok(xdpmd_route_set(&routes[2], 1));
	assert_int_equal(saved_metrics(node, routes), 2);
	assert_ok(xdpmd_route_delete(routes));
}

PORT_TEST(of_two_folders_with_one_pin_the_later_change_wins)
{
	struct node *stale = new_port(1, filter_entries), *current = new_port(1, NULL);

	kill_port(stale);
	assert_ok(xdpmd_map_delete(filter_map(current, "blocked"), &(uint32_t){7}));
	assert_ok(filter_set(current, "blocked", 8, 1));
	kill_port(current);
	for (int order = 0; order < 2; order++) {
		struct node *nodes[] = {order ? stale : current, order ? current : stale};

		plug(nodes[0]);
		plug(nodes[1]);
		assert_ptr_equal(filter_map(stale, "blocked"), filter_map(current, "blocked"));
		expect_blocked(stale, 8);
		expect_stamped(stale, (struct script){7}, 1);
		kill_port(nodes[0]);
		kill_port(nodes[1]);
	}
	/* A change then reaches both folders. */
	plug(stale);
	assert_ok(filter_set(plug(current), "blocked", 9, 1));
	kill_port(current);
	expect_blocked(restart(stale), 9);
	expect_blocked(stale, 8);
}

PORT_TEST(an_entry_that_waits_for_its_port_can_be_removed)
{
	struct node *node = new_port(1, NULL), *target = fx_port();
	struct xdpmd_route route = {sizeof(route), AF_INET, .prefix = {10, 7}, .prefix_length = 16,
				    .ifindex = target->ifindex};

	assert_ok(filter_set(node, "ports", 1, target->ifindex));
	assert_ok(xdpmd_route_add(&route));
	node_close(target);
	assert_ok(filter_load_maps(node, "{'ports': []}", true));
	assert_ok(xdpmd_route_delete(&route));
	assert_int_equal(xdpmd_route_delete(&route), -ENOENT);
	node_plug(target);
	for (int round = 0; round < 2; round++, restart(node)) {
		assert_int_equal(filter_count(node, "ports"), 0);
		assert_int_equal(route_ifindex(route), 0);
	}
}

PORT_TEST(a_pin_of_a_port_without_a_folder_keeps_its_rules)
{
	struct node *node = new_port(1, "{'blocked': [{'key': 7, 'value': 1}]}"),
		    *other = fx_port();

	kill_port(node);
	assert_ok(filter_load(other, 1, "{'blocked': [{'key': 8, 'value': 1}]}", 0));
	plug(node);
	expect_blocked(other, 7);
	expect_blocked(other, 8);

	/* The folder has stood behind the map since, so this change is the later one. */
	kill_port(node);
	assert_ok(xdpmd_map_delete(filter_map(other, "blocked"), &(uint32_t){7}));
	expect_stamped(plug(node), (struct script){7}, 1);
}

PORT_TEST(a_pin_that_another_port_replaces_is_saved)
{
	struct node *node = new_port(1, filter_entries), *other = fx_port();

	assert_ok(xdpmd_port_detach(node->id));
	assert_ok(filter_load(other, 2, NULL, 0));
	assert_ok(filter_set(other, "blocked", 8, 1));
	assert_ok(xdpmd_map_delete(filter_map(other, "blocked"), &(uint32_t){7}));
	kill_port(node);
	node_close(other);
	assert_ok(filter_load(plug(node), 2, NULL, 0));
	assert_contains(filter_report, " blocked:kept ");
	expect_blocked(node, 8);
	expect_stamped(node, (struct script){7}, 2);
}

static ino_t
file_number(const struct node *node)
{
	struct stat status;

	assert_ok(stat(file_of(node), &status));
	return status.st_ino;
}

PORT_TEST(changes_within_a_full_map_need_no_checkpoint)
{
	struct node *node = new_port(1, "{'flows': {'max_entries': 1}}");

	expect_stamped(node, (struct script){40, {UPGRADE_FORGET}}, 1);
	assert_ok(filter_set(node, "flows", 1, 1));
	assert_ok(filter_set(node, "flows", 1, 2));

	const ino_t first = file_number(node);

	for (uint32_t key = 1; key < 4; key++) {
		assert_ok(filter_set(node, "flows", key, 3));
		assert_int_equal(file_number(node), first);
		assert_ok(xdpmd_map_delete(filter_map(node, "flows"), &key));
		assert_ok(filter_set(node, "flows", key + 1, 4));
		assert_int_equal(file_number(node), first);
	}
	assert_int_equal(filter_get(restart(node), "flows", 4), 4);
}

static int
try_probe(struct node *node, const char *devargs)
{
	return node_try_probe(node, fx_format("port=%s,%s", node->cable->name, devargs));
}

PORT_TEST(a_pin_that_is_too_small_fails_the_probe_and_stays_as_it_was)
{
	struct node *node =
		new_port(1, "{'blocked': [{'key': 7, 'value': 1}, {'key': 9, 'value': 1}]}");
	struct node *other = fx_port();

	node_close(node);
	assert_ok(filter_load(
		other, 1, "{'blocked': {'max_entries': 2, 'entries': [{'key': 8, 'value': 1}]}}",
		0));
	platform_take_log();
	assert_true(try_probe(node, devargs_of(node)) < 0);
	assert_contains(platform_take_log(), "do not fit into pinned map blocked");
	node_close(node);
	assert_int_equal(filter_count(other, "blocked"), 1);

	assert_ok(filter_load(other, 1, "{'blocked': {'max_entries': 3}}", 0));
	assert_int_equal(filter_count(plug(node), "blocked"), 3);
	assert_contains(platform_take_log(), "to keep the size, probe this port first");
}

static void
expect_refused(struct node *node, const void *bytes, size_t size, const char *cause)
{
	scratch_write(file_of(node), bytes, size);
	platform_take_log();
	assert_true(try_probe(node, devargs_of(node)) < 0);
	assert_contains(platform_take_log(), cause);

	struct scratch_file after = scratch_read(file_of(node));

	assert_int_equal(after.size, size);
	assert_memory_equal(after.bytes, bytes, size);
	free(after.bytes);
	node_close(node);
}

PORT_TEST(a_damaged_foreign_or_busy_folder_is_refused_and_left_alone)
{
	struct node *node = new_port(1, filter_entries), *other = node_reserve(NODE_OPTIONS(0));

	assert_true(try_probe(other, devargs_of(node)) < 0);
	assert_contains(platform_take_log(), "the folder is busy");
	node_close(other);
	node_close(node);
	assert_true(try_probe(other, devargs_of(node)) < 0);
	assert_contains(platform_take_log(), fx_format("belongs to port %s", node->name));
	node_close(other);
	assert_true(try_probe(other, fx_format("xdp_state=%s", scratch_folder())) < 0);
	assert_contains(platform_take_log(), "this is no state folder");

	struct scratch_file file = scratch_read(file_of(node));
	struct state_header *header = (struct state_header *)file.bytes;

	expect_refused(node, "{\"rules\": []}", strlen("{\"rules\": []}"), "is not xdpmd's");
	for (size_t size = 0; size < file.size; size += 1 + size / 2)
		expect_refused(node, file.bytes, size, "cut short");
	for (size_t at = offsetof(struct state_header, committed); at < file.size;
	     at += 1 + at / 4) {
		file.bytes[at] ^= 4;
		expect_refused(node, file.bytes, file.size, "the state is damaged");
		file.bytes[at] ^= 4;
	}
	header->version++;
	expect_refused(node, file.bytes, file.size, "has format version 2");
	header->version--;
	scratch_write(file_of(node), file.bytes, file.size);
	expect_filter_entries(plug(node));
	free(file.bytes);
}

PORT_TEST(a_power_cut_loses_only_what_was_not_synced)
{
	struct node *node = new_port(1, filter_entries);
	struct scratch_file before = scratch_read(file_of(node));

	assert_ok(filter_set(node, "blocked", 8, 1));
	kill_port(node);

	struct scratch_file file = scratch_read(file_of(node));
	struct state_header *header = (struct state_header *)file.bytes;

	/* The header has reached the disk, but the record has not. */
	header->synced = ((struct state_header *)before.bytes)->committed;
	header->crc = state_header_crc(header);
	memset(file.bytes + before.size, 0, file.size - before.size);
	expect_refused(node, file.bytes, file.size, "its checksum is wrong");
	header->boot_id[0] ^= 1;
	header->crc = state_header_crc(header);
	expect_refused(node, file.bytes, before.size - 1, "cut short");
	scratch_write(file_of(node), file.bytes, file.size);
	expect_filter_entries(plug(node));
	assert_contains(platform_take_log(), "the machine went down");
	assert_int_equal(filter_get(node, "blocked", 8), 0);
	free(before.bytes);
	free(file.bytes);
}

static bool
is_synced(const struct node *node)
{
	struct scratch_file file = scratch_read(file_of(node));
	bool synced = ((struct state_header *)file.bytes)->synced.size ==
		      file.size - sizeof(struct state_header);

	free(file.bytes);
	return synced;
}

PORT_TEST(changes_are_synced_and_the_file_does_not_grow_for_ever)
{
	struct node *node = new_port(1, NULL);
	struct xdpmd_map *counts = filter_map(node, "counts");
	uint64_t values[RTE_MAX_LCORE + 1] = {0};
	const size_t journal_max = 4 << 20;
	struct stat status;
	off_t largest = 0;

	while (values[0]++ < 2 * journal_max / (xdpmd_map_buffer_size(counts) + 24)) {
		assert_ok(xdpmd_map_update(counts, &(uint32_t){1}, values, BPF_ANY));
		if (values[0] % 1024 == 0 && stat(file_of(node), &status) == 0)
			largest = RTE_MAX(largest, status.st_size);
	}
	assert_in_range(largest, journal_max / 2, journal_max + (256 << 10));
	fx_until(is_synced(node));
	assert_int_equal(filter_get(restart(node), "counts", 1), values[0] - 1);
}

PORT_TEST(a_change_that_cannot_be_written_is_not_made)
{
	struct node *node = new_port(1, filter_entries);
	struct xdpmd_route route = {sizeof(route), AF_INET, .prefix = {10, 8}, .prefix_length = 16};
	struct stat status;
	int results[6];

	assert_ok(stat(file_of(node), &status));
	limit_files(status.st_size - 64);
	results[0] = filter_set(node, "blocked", 8, 1);
	results[1] = xdpmd_map_delete(filter_map(node, "blocked"), &(uint32_t){7});
	results[2] =
		filter_load_maps(node,
				 "{'blocked': [{'key': 8, 'value': 1}], '@globals': {'mode': 1},"
				 " '@routes': [{'prefix': '10.8.0.0/16', 'port': 5}]}",
				 false);
	results[3] = filter_load(node, 1, "{'blocked': [{'key': 8, 'value': 1}]}", 0);
	results[4] = filter_load(node, 2, "{'blocked': [{'key': 8, 'value': 1}]}", 0);
	limit_files(64);
	results[5] = xdpmd_port_detach(node->id);
	limit_files(RLIM_INFINITY);

	assert_contains(xdpmd_last_error(), "the process's limit on a file's size");
	for (size_t i = 0; i < RTE_DIM(results); i++)
		assert_int_equal(results[i], -EFBIG);
	assert_int_equal(route_ifindex(route), 0);
	expect_stamped(node, (struct script){8}, 1);
	expect_filter_entries(node);
	expect_filter_entries(restart(node));
	expect_stamped(node, (struct script){8}, 1);
	assert_ok(filter_set(node, "blocked", 8, 1));
	expect_blocked(restart(node), 8);
}

PORT_TEST(a_refused_change_gives_its_room_back)
{
	struct node *node = new_port(1, filter_entries);
	/* Finding it takes the ports' lock, which must not be asked for within a transaction. */
	struct xdpmd_map *blocked = filter_map(node, "blocked");
	struct stat before, after;

	assert_ok(stat(file_of(node), &before));
	limit_files(before.st_size + 3 * STATE_BUFFER_SIZE);
	xdp_transaction_begin();
	while (xdpmd_map_update(blocked, &(uint32_t){7}, &(uint64_t){70}, BPF_ANY) == 0)
		continue;

	int result = xdp_transaction_settle(xdp_failure());

	xdp_transaction_end();
	limit_files(RLIM_INFINITY);
	assert_int_equal(result, -EFBIG);
	assert_ok(stat(file_of(node), &after));
	assert_int_equal(after.st_size, before.st_size);
	expect_filter_entries(restart(node));
}

PORT_TEST(a_restore_that_runs_out_of_memory_fails_whole)
{
	struct node *node = new_port(1, filter_entries);
	unsigned int failures = 0;

	assert_ok(filter_load_maps(node, "{'stages': [{'key': 2, 'value': 'stage'}]}", false));
	kill_port(node);
	for (unsigned int skipped = 0;; skipped += 1 + skipped / 64, failures++) {
		const char *devargs = devargs_of(node);

		failing_alloc_arm(skipped);

		int result = rte_vdev_init(node->name, fx_format("port=net_none,%s", devargs));

		failing_alloc_disarm();
		rte_vdev_uninit(node->name);
		xdpmd_port_forget_failed(node->name);
		if (result == 0)
			break;
	}
	assert_true(failures > 50);
	expect_filter_entries(plug(node));
	expect_stamped(node, (struct script){8, {UPGRADE_TAIL_CALL, .key = 2}}, 101);
}

const struct port_case folder_cases[] = {
	CASE(every_kind_of_entry_comes_back, ON_EVERY_TYPE),
	CASE(a_program_in_a_slot_outlives_its_object, ON_NET_XDP),
	CASE(an_unload_and_the_pins_come_back, ON_NET_XDP),
	CASE(what_programs_wrote_comes_back_after_a_close, ON_NET_XDP),
	CASE(a_rule_fits_where_a_program_has_made_room, ON_NET_XDP),
	CASE(entries_and_routes_follow_a_port_by_its_name, ON_NET_XDP),
	CASE(the_routes_of_a_prefix_come_back_together_but_for_followed_ones, ON_NET_XDP),
	CASE(of_two_folders_with_one_pin_the_later_change_wins, ON_NET_XDP),
	CASE(an_entry_that_waits_for_its_port_can_be_removed, ON_NET_XDP),
	CASE(a_pin_of_a_port_without_a_folder_keeps_its_rules, ON_NET_XDP),
	CASE(a_pin_that_another_port_replaces_is_saved, ON_NET_XDP),
	CASE(changes_within_a_full_map_need_no_checkpoint, ON_NET_XDP),
	CASE(a_pin_that_is_too_small_fails_the_probe_and_stays_as_it_was, ON_NET_XDP),
	CASE(a_refused_change_gives_its_room_back, ON_NET_XDP),
	CASE(a_damaged_foreign_or_busy_folder_is_refused_and_left_alone, ON_NET_XDP),
	CASE(a_power_cut_loses_only_what_was_not_synced, ON_NET_XDP),
	CASE(changes_are_synced_and_the_file_does_not_grow_for_ever, ON_NET_XDP),
	CASE(a_change_that_cannot_be_written_is_not_made, ON_NET_XDP),
	CASE(a_restore_that_runs_out_of_memory_fails_whole, ON_NET_XDP),
	{NULL},
};
