/* SPDX-License-Identifier: BSD-3-Clause */

/* Attaching, replacing and detaching programs. */

#include <rte_bpf.h>
#include <rte_malloc.h>

#include "port/cases.h"
#include "port/attachment.h"
#include "support/pages.h"
#include "xdp/loader/elf/object.h"
#include "xdp/registry/registry.h"

#define SWAPS 1000

static void
expect_stamp(struct node *node, uint8_t stamp)
{
	struct frame *frame = node_play(node, (struct script){.number = stamp}, FRAME_MIN);

	frame_script(frame)->stamp = stamp;
	expect_passed(node, frame);
}

static struct xdpmd_port_info
query(const struct node *node)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};

	assert_ok(xdpmd_port_query(node->id, &info));
	/* The port still holds it. */
	xdpmd_object_close(info.object);
	return info;
}

PORT_TEST(attaching_follows_the_rules_of_the_kernel)
{
	struct node *node = fx_port();
	const struct xdpmd_program *a = fx_program("stamp_a");
	const struct xdpmd_program *b = fx_program("stamp_b");

	assert_int_equal(query(node).program_id, 0);
	assert_int_equal(query(node).ifindex, node->id + 1);
	assert_int_equal(xdpmd_port_replace(node->id, a, b), -EEXIST);
	assert_ok(xdpmd_port_attach(node->id, a, XDPMD_ATTACH_IF_NONE));
	assert_ptr_equal(query(node).program, a);

	assert_int_equal(xdpmd_port_attach(node->id, b, XDPMD_ATTACH_IF_NONE), -EBUSY);
	assert_contains(xdpmd_last_error(), "already runs stamp_a");
	assert_int_equal(xdpmd_port_replace(node->id, b, NULL), -EEXIST);
	assert_int_equal(xdpmd_port_replace(node->id, NULL, b), -EEXIST);
	assert_int_equal(xdpmd_port_attach(node->id, fx_program("at_cpu"), 0), -EINVAL);
	assert_int_equal(xdpmd_port_attach(node->id, fx_program("at_port"), 0), -EINVAL);
	assert_int_equal(xdpmd_port_attach(node->id, b, 0x100), -EINVAL);
	assert_int_equal(xdpmd_port_attach(node->id, NULL, 0), -EINVAL);
	assert_int_equal(
		xdpmd_port_attach(node->id,
				  xdpmd_object_find_program(xdpmd_program_object(a), "pass"), 0),
		-EINVAL);
	assert_contains(xdpmd_last_error(), "not loaded");
	assert_int_equal(xdpmd_port_attach(UINT16_MAX, b, 0), -ENODEV);
	assert_int_equal(xdpmd_port_attach(fx_socket(node)->id, b, 0), -ENODEV);
	expect_stamp(node, 'a');

	assert_ok(xdpmd_port_replace(node->id, b, a));
	fx_close_programs();
	expect_stamp(node, 'b');
	assert_ok(xdpmd_port_replace(node->id, NULL, b));
	assert_ok(xdpmd_port_detach(node->id));
	expect_stamp(node, 0);
}

PORT_TEST(a_program_of_the_registry_needs_no_object)
{
	static const struct bpf_insn insns[] = {{BPF_ALU64 | BPF_MOV, .imm = XDP_TX},
						{BPF_JMP | BPF_EXIT}};
	struct node *node = fx_port(.program = "stamp_a");
	struct xdp_code *code =
		xdp_registry_load_program(&(struct xdp_source){"bare", insns, RTE_DIM(insns)});
	const uint32_t id = code->resource.id;

	assert_ok(
		port_attach(node->id, port_attachment_new(code, NULL), (struct port_condition){0}));
	xdp_code_put(code);
	assert_int_equal(query(node).program_id, id);
	assert_null(query(node).object);
	expect_sent(node, node_play(node, (struct script){0}, FRAME_MIN));
	assert_int_equal(xdp_registry_next_id(XDP_RESOURCE_PROGRAM, id - 1), id);

	assert_ok(xdpmd_port_detach(node->id));
	assert_null(xdp_registry_find(XDP_RESOURCE_PROGRAM, id));
	expect_stamp(node, 0);
}

static int
load(const struct node *node, const char *program, const char *maps, uint32_t flags)
{
	const struct xdpmd_port_load request = {sizeof(request), built(FX_PROGRAMS), program,
						maps != NULL ? platform_file(maps) : NULL, flags};

	return xdpmd_port_load(node->id, &request);
}

static uint64_t
tally(const struct node *node)
{
	uint32_t key = 0;
	uint64_t count = 0;

	assert_ok(
		xdpmd_map_lookup(xdpmd_object_find_map(query(node).object, "tally"), &key, &count));
	return count;
}

PORT_TEST(loading_keeps_maps_unless_told_otherwise)
{
	struct node *node = fx_port();

	assert_ok(load(node, "stamp_a", "{\"tally\": [{\"key\": 0, \"value\": 40}]}", 0));
	expect_stamp(node, 'a');
	assert_ok(load(node, "stamp_b", NULL, 0));
	expect_stamp(node, 'b');
	assert_int_equal(tally(node), 42);
	assert_ok(load(node, "stamp_a", NULL, XDPMD_LOAD_FRESH_MAPS));
	assert_int_equal(tally(node), 0);
}

PORT_TEST(a_failed_load_changes_nothing)
{
	static const char five[] = "{\"tally\": [{\"key\": 0, \"value\": 5}]}";
	struct node *node = fx_port(.program = "stamp_a");
	uint32_t id = query(node).program_id;

	assert_int_equal(load(node, "stamp_b", five, XDPMD_ATTACH_IF_NONE), -EBUSY);
	assert_int_equal(load(node, "at_cpu", five, 0), -EINVAL);
	assert_true(load(node, "missing", five, 0) < 0);
	assert_true(load(node, NULL, five, 0) < 0);
	assert_true(load(node, "stamp_b",
			 "{\"tally\": [{\"key\": 0, \"value\": 5}, {\"key\": 1,"
			 " \"value\": 5}]}",
			 0) < 0);
	assert_true(load(node, "stamp_b",
			 "{\"tally\": [{\"key\": 0, \"value\": 5}], \"ports\": "
			 "[{\"key\": 0, \"value\": \"net_none\"}]}",
			 0) < 0);
	assert_int_equal(query(node).program_id, id);
	assert_int_equal(tally(node), 0);
	expect_stamp(node, 'a');
}

/* Returns the action of the frame's script. */
static struct rte_bpf *
load_own_program(void)
{
	static const struct ebpf_insn code[] = {
		{EBPF_ALU64 | EBPF_MOV | BPF_X, EBPF_REG_6, EBPF_REG_1},
		{BPF_LD | BPF_ABS | BPF_B,
		 .imm = SCRIPT_OFFSET + offsetof(struct script, step.action)},
		{BPF_JMP | EBPF_EXIT},
	};
	const struct rte_bpf_prm parameters = {
		.ins = code,
		.nb_ins = RTE_DIM(code),
		.prog_arg = {RTE_BPF_ARG_PTR_MBUF, sizeof(struct rte_mbuf),
			     RTE_MBUF_DEFAULT_BUF_SIZE},
	};
	struct rte_bpf *bpf = rte_bpf_load(&parameters);

	assert_non_null(bpf);
	return bpf;
}

PORT_TEST(a_program_that_the_application_loaded_gives_verdicts)
{
	if (sizeof(void *) < 8)
		skip_because("32-bit librte_bpf takes no mbuf as an argument");

	struct node *node = fx_port(.program = "stamp_a");
	struct rte_bpf *bpf = load_own_program();

	assert_int_equal(xdpmd_port_attach_bpf(node->id, bpf, XDPMD_ATTACH_IF_NONE), -EBUSY);
	assert_ok(xdpmd_port_attach_bpf(node->id, bpf, 0));
	assert_null(query(node).object);
	assert_int_not_equal(query(node).program_id, 0);
	node_play(node, (struct script){1, {XDP_DROP}}, 100);
	expect_passed(node, node_play(node, (struct script){2, {XDP_PASS}}, 100));
	expect_sent(node, node_play(node, (struct script){3, {XDP_TX}}, 100));
	assert_int_equal(node_xstat(node, "xdp_drop"), 1);
	assert_ok(xdpmd_port_detach(node->id));
	rte_bpf_destroy(bpf);
}

/* testpmd's bpf-load is such a callback. */
PORT_TEST(rx_callbacks_see_the_frames_that_pass)
{
	struct node *node = fx_port(.program = "obey");
	static unsigned int total;
	const struct rte_eth_rxtx_callback *callback =
		rte_eth_add_rx_callback(node->id, 0, fx_count_frames, &total);

	total = 0;
	node_play(node, (struct script){1, {XDP_DROP}}, 100);
	expect_passed(node, node_play(node, (struct script){2, {XDP_PASS}}, 100));
	assert_ok(rte_eth_remove_rx_callback(node->id, 0, callback));
	rte_free((void *)(uintptr_t)callback);
	assert_int_equal(total, 1);
}

PORT_TEST(a_failed_check_is_counted_and_logged_once)
{
	struct node *node = fx_port(.program = "overread");

	for (uint32_t i = 0; i < 5; i++)
		node_play(node, (struct script){i, {.key = 100}}, FRAME_MIN);
	expect_passed(node, node_play(node, (struct script){5, {.key = 40}}, FRAME_MIN));
	assert_int_equal(node_xstat(node, "xdp_aborted"), 5);
	assert_int_equal(node_xstat(node, "xdp_aborted_by_check"), 5);
	node_stop(node);
	assert_contains(platform_take_log(), "port.bpf.c:");
	node_resume(node);
	node_stop(node);
	assert_string_equal(platform_take_log(), "");
}

/* Returns the stamp of the next frame, which must have this number. */
static uint8_t
take_stamp(struct node *node, uint32_t number)
{
	struct frame frame, expected;

	fx_until(fifo_pop(&node->cable->out, &frame));

	uint8_t stamp = frame_script(&frame)->stamp;

	frame_make(&expected, (struct script){number, .stamp = stamp}, FRAME_MIN);
	assert_int_equal(frame.length, FRAME_MIN);
	assert_memory_equal(frame.bytes, expected.bytes, FRAME_MIN);
	return stamp;
}

PORT_TEST(a_thousand_swaps_lose_no_frame)
{
	struct node *node = fx_port(.conf.intr_conf.lsc = 1);
	const struct xdpmd_program *programs[] = {fx_program("stamp_a"), fx_program("stamp_b"),
						  fx_program("stamp_a"), NULL};
	uint64_t stamps[UINT8_MAX + 1] = {0};
	uint32_t played = 0, taken = 0;
	struct rte_eth_rxq_info before, after;

	assert_ok(rte_eth_rx_queue_info_get(node->id, 0, &before));
	node_watch(node, RTE_ETH_EVENT_INTR_LSC);
	node->polled = false;
	platform_launch(fx_forward, node);
	for (uint32_t swap = 0; swap < SWAPS; swap++) {
		const struct xdpmd_program *old = programs[(swap + 3) % RTE_DIM(programs)];

		/* An uneven load, so that a swap does not always find the same phase. */
		for (uint32_t i = 0; i <= swap % 3; i++)
			node_play(node, (struct script){played++}, FRAME_MIN);
		assert_ok(xdpmd_port_replace(node->id, programs[swap % RTE_DIM(programs)], old));
		if (played - taken > FX_WINDOW + swap % 7)
			while (taken < played - 2)
				stamps[take_stamp(node, taken++)]++;
	}
	while (taken < played)
		stamps[take_stamp(node, taken++)]++;
	platform_join();

	assert_true(stamps['a'] > 0 && stamps['b'] > 0 && stamps[0] > 0);
	assert_int_equal(stamps['a'] + stamps['b'] + stamps[0], played);
	assert_int_equal(node_xstat(node, "xdp_pass"), stamps['a'] + stamps['b']);
	assert_int_equal(node_events(node, RTE_ETH_EVENT_INTR_LSC), 0);
	assert_ok(rte_eth_rx_queue_info_get(node->id, 0, &after));
	assert_memory_equal(&before, &after, sizeof(before));
}

static long
faults_of_bursts(struct node *node)
{
	uint64_t dropped = node_xstat(node, "xdp_drop");
	long faults = 0;

	for (uint32_t number = 0; number < FIFO_SIZE; number++) {
		node_play(node, (struct script){number}, FRAME_MIN);
		faults -= page_faults();
		node_poll_queue(node, 0);
		faults += page_faults();
	}
	assert_int_equal(node_xstat(node, "xdp_drop"), dropped + FIFO_SIZE);
	return faults;
}

static void
store_successor(void)
{
	const struct xdpmd_program *program = fx_program("learn");

	assert_ok(xdpmd_map_update_program(fx_map("successor"), &(uint32_t){0}, NULL, program));
}

PORT_TEST(a_fresh_large_map_costs_the_bursts_no_page_fault)
{
	need_page_faults();

	struct node *node = fx_port(.program = "hand_over");

	/* This is for the pages of the port and the code. */
	store_successor();
	faults_of_bursts(node);

	fx_close_programs();
	fx_attach(node, "learn");
	assert_int_equal(faults_of_bursts(node), 0);

	fx_close_programs();
	store_successor();
	fx_attach(node, "hand_over");
	assert_int_equal(faults_of_bursts(node), 0);

	fx_close_programs();
	fx_attach(node, "hand_over");
	store_successor();
	assert_int_equal(faults_of_bursts(node), 0);
}

PORT_TEST(the_tick_links_tail_calls_again_after_each_change)
{
	struct node *node = fx_port(.program = "hand_over");
	const struct xdp_code *code = xdp_program_code(fx_program("hand_over"));

	if (!code->report.jit)
		skip_because("the interpreter links nothing");
	for (char name[] = "stamp_a"; name[6] <= 'b'; name[6]++) {
		const void *before = __atomic_load_n(&code->entry, __ATOMIC_RELAXED);

		assert_ok(xdpmd_map_update_program(fx_map("successor"), &(uint32_t){0}, NULL,
						   fx_program(name)));
		expect_stamp(node, name[6]);
		fx_until(__atomic_load_n(&code->entry, __ATOMIC_RELAXED) != before);
		expect_stamp(node, name[6]);
	}
}

const struct port_case program_cases[] = {
	CASE(attaching_follows_the_rules_of_the_kernel, ON_NET_XDP),
	CASE(a_program_of_the_registry_needs_no_object, ON_EVERY_TYPE),
	CASE(loading_keeps_maps_unless_told_otherwise, ON_EVERY_TYPE),
	CASE(a_failed_load_changes_nothing, ON_NET_XDP),
	CASE(a_program_that_the_application_loaded_gives_verdicts, ON_NET_XDP),
	CASE(rx_callbacks_see_the_frames_that_pass, ON_NET_XDP),
	CASE(a_failed_check_is_counted_and_logged_once, ON_EVERY_TYPE),
	CASE(a_fresh_large_map_costs_the_bursts_no_page_fault, ON_NET_XDP),
	CASE(the_tick_links_tail_calls_again_after_each_change, ON_NET_XDP),
	CASE(a_thousand_swaps_lose_no_frame, ON_EVERY_ROW),
	{NULL},
};
