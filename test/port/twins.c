/* SPDX-License-Identifier: BSD-3-Clause */

/* The second ifindex of the port whose ifindex is 1, by which clients of `xdpmd exec` know it. */

#include <sys/socket.h>

#include "port/attachment.h"
#include "port/cases.h"
#include "xdp/base/interface.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/registry/listing.h"
#include "xdp/registry/registry.h"
#include "xdp/vm/test_run.h"

#define TWIN xdp_interface_twin_ifindex(1)

/* Compiles a program of the suite once more, as a client's. */
static struct xdp_code *
as_client(const char *name)
{
	struct xdp_source source = xdp_listing_of(fx_program(name)->code)->source;

	source.sees_twins = true;

	struct xdp_code *code = xdp_registry_load_program(&source);

	assert_non_null(code);
	return code;
}

static void
attach_as_client(const struct node *node, const char *name)
{
	struct xdp_code *code = as_client(name);

	assert_ok(
		port_attach(node->id, port_attachment_new(code, NULL), (struct port_condition){0}));
	xdp_code_put(code);
}

static void
set_client_target(const char *map, uint32_t value, const char *name)
{
	struct xdp_code *code = as_client(name);

	assert_ok(xdp_map_update_code(fx_map(map), &(uint32_t){0}, (uint32_t[2]){value}, code));
	xdp_code_put(code);
}

/* The frame as it is once a program has reported these. */
static struct frame *
play_seen(struct node *node, struct script script, uint16_t ingress, uint16_t egress)
{
	struct frame *frame = node_play(node, script, FRAME_MIN);

	frame_script(frame)->seen = (struct script_seen){FRAME_MIN, ingress, egress};
	return frame;
}

PORT_TEST(only_programs_of_clients_see_the_second_ifindex)
{
	const struct script script = {.step = {XDP_PASS}, .options = SCRIPT_REPORT};
	struct node *first = fx_port(.devargs = "ifindex=1", .program = "obey");
	struct node *other = fx_port(.devargs = "ifindex=7");

	assert_in_range(TWIN, RTE_MAX_ETHPORTS + 1, UINT16_MAX);
	expect_passed(first, play_seen(first, script, 1, 0));
	attach_as_client(first, "obey");
	attach_as_client(other, "obey");
	expect_passed(first, play_seen(first, script, TWIN, 0));
	expect_passed(other, play_seen(other, script, 7, 0));
}

PORT_TEST(second_programs_of_clients_see_the_second_ifindex)
{
	struct node *node = fx_port(.devargs = "ifindex=1", .program = "obey");
	struct script script = {.step = {SCRIPT_DEVMAP}, .second = {XDP_PASS}};

	fx_set_target("ports", 0, TWIN, "at_port");
	expect_sent(node, play_seen(node, script, 1, 1));
	set_client_target("ports", 1, "at_port");
	expect_sent(node, play_seen(node, script, TWIN, TWIN));
	set_client_target("cpus", FX_RING, "at_cpu");
	script.step.action = SCRIPT_CPUMAP;
	expect_passed(node, play_seen(node, script, TWIN, 0));
}

PORT_TEST(a_test_run_of_a_client_comes_from_the_loopback_device)
{
	struct xdp_code *code = as_client("obey");
	static struct frame frame;
	struct xdpmd_test_run run = {.size = sizeof(run),
				     .frame = frame.bytes,
				     .frame_length = FRAME_MIN,
				     .out = frame.bytes,
				     .out_length = FRAME_MIN};

	frame_make(&frame, (struct script){.options = SCRIPT_REPORT}, FRAME_MIN);
	assert_ok(xdp_code_test_run(code, &run));
	assert_int_equal(frame_script(&frame)->seen.ingress, 1);
	xdp_code_put(code);
}

PORT_TEST(redirects_take_either_ifindex)
{
	struct node *first = fx_port(.devargs = "ifindex=1", .program = "obey");
	struct node *other = fx_port(.devargs = "ifindex=7", .program = "obey");
	struct script script = {.step = {SCRIPT_IFINDEX, .key = TWIN}};
	uint32_t value[2];

	expect_sent(first, node_play(other, script, FRAME_MIN));
	fx_set_target("ports", 0, TWIN, NULL);
	fx_set_target("ports", 1, 7, NULL);
	script.step = (struct script_step){SCRIPT_DEVMAP};
	expect_sent(first, node_play(other, script, FRAME_MIN));
	assert_ok(xdpmd_map_lookup(fx_map("ports"), &(uint32_t){0}, value));
	assert_int_equal(value[0], TWIN);

	script.step.flags = BPF_F_BROADCAST | BPF_F_EXCLUDE_INGRESS;
	expect_sent(other, node_play(first, script, FRAME_MIN));
	assert_int_equal(node_stats(first).opackets, 2);

	node_close(first);
	assert_int_equal(xdpmd_map_lookup(fx_map("ports"), &(uint32_t){0}, value), -ENOENT);
	assert_ok(xdpmd_map_lookup(fx_map("ports"), &(uint32_t){1}, value));
}

PORT_TEST(routes_take_either_ifindex_and_give_each_program_its_own)
{
	struct node *node = fx_port(.devargs = "ifindex=1", .program = "find_way");
	struct xdpmd_route route = {sizeof(route), AF_INET, .ifindex = TWIN};
	struct xdpmd_neighbour neighbour = {sizeof(neighbour), AF_INET, TWIN, {10, 0, 0, 1}};
	const struct script by_own = {.step.key = 1}, by_twin = {.step.key = TWIN};

	assert_ok(xdpmd_route_add(&route));
	assert_ok(xdpmd_neighbour_add(&neighbour));
	expect_passed(node, play_seen(node, by_own, 1, 1));
	expect_passed(node, play_seen(node, by_twin, 1, 1));
	attach_as_client(node, "find_way");
	expect_passed(node, play_seen(node, by_own, TWIN, TWIN));
	expect_passed(node, play_seen(node, by_twin, TWIN, TWIN));
	neighbour.ifindex = 1;
	assert_ok(xdpmd_neighbour_delete(&neighbour));
	assert_ok(xdpmd_route_delete(&route));
}

PORT_TEST(no_port_gets_the_second_ifindex)
{
	struct node *node = node_reserve(NODE_OPTIONS());

	assert_true(node_try_probe(node, fx_format("%s=%s,ifindex=%u", fx_row->type->cable_key,
						   node->cable->name, TWIN)) < 0);
	assert_contains(xdpmd_last_error(), "xdpmd exec uses it for ifindex 1");
}

const struct port_case twin_cases[] = {
	CASE(only_programs_of_clients_see_the_second_ifindex, ON_EVERY_TYPE),
	CASE(second_programs_of_clients_see_the_second_ifindex, ON_NET_XDP),
	CASE(a_test_run_of_a_client_comes_from_the_loopback_device, ON_NET_XDP),
	CASE(redirects_take_either_ifindex, ON_NET_XDP),
	CASE(routes_take_either_ifindex_and_give_each_program_its_own, ON_NET_XDP),
	CASE(no_port_gets_the_second_ifindex, ON_NET_XDP),
	{NULL},
};
