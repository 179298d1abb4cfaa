/* SPDX-License-Identifier: BSD-3-Clause */

/* What only net_cpsw has: two ports on one switch, and descriptor lists that halt. */

#include <rte_mbuf.h>

#include "model/host/bus.h"
#include "net/cpsw/cpsw_regs.h"
#include "port/cases.h"
#include "port/sleeper.h"

#define FRAMES 2000
#define OVERSIZE 2000
#define SPARE_CHANNEL 5
#define SPARE_DESCRIPTOR (CPSW_RAM + CPSW_RAM_SIZE - CPSW_DESC_BYTES)

static struct script
bounce(uint32_t number)
{
	return (struct script){number, {XDP_TX}};
}

static void
check_bounces(struct node *node, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		expect_sent(node, node_play(node, bounce(i), frame_length_for(i)));
}

struct pair {
	struct node *first;
	struct node *second;
};

static struct pair
two_ports(void)
{
	struct node *first = fx_port(.program = "obey");

	return (struct pair){first, fx_port(.program = "obey", .sibling = first)};
}

struct bouncer {
	struct node *node;
	uint32_t injected;
	uint32_t returned; /* atomic, as the next is */
	uint32_t wrong;
};

static void
keep_bouncing(void *argument)
{
	struct bouncer *bouncer = argument;
	struct frame expected;
	struct frame frame;

	for (; bouncer->injected - bouncer->returned < FX_WINDOW; bouncer->injected++) {
		frame_make(&frame, bounce(bouncer->injected), frame_length_for(bouncer->injected));
		fifo_push(&bouncer->node->cable->in[0], &frame);
	}
	node_poll_queue(bouncer->node, 0);
	while (fifo_pop(&bouncer->node->cable->out, &frame)) {
		frame_make(&expected, bounce(bouncer->returned),
			   frame_length_for(bouncer->returned));
		if (frame.length != expected.length ||
		    memcmp(frame.bytes, expected.bytes, frame.length) != 0)
			__atomic_fetch_add(&bouncer->wrong, 1, __ATOMIC_RELAXED);
		__atomic_fetch_add(&bouncer->returned, 1, __ATOMIC_RELAXED);
	}
}

PORT_TEST(one_port_restarts_while_another_lcore_works_the_other)
{
	struct pair ports = two_ports();
	static struct bouncer bouncer;

	bouncer = (struct bouncer){.node = ports.second};
	ports.second->polled = false;
	platform_launch(keep_bouncing, &bouncer);
	for (int round = 0; round < 5; round++) {
		uint32_t goal = __atomic_load_n(&bouncer.returned, __ATOMIC_RELAXED) + FRAMES / 10;

		check_bounces(ports.first, FX_RING);
		fx_until(__atomic_load_n(&bouncer.returned, __ATOMIC_RELAXED) >= goal);
		node_stop(ports.first);
		node_resume(ports.first);
	}
	platform_join();
	assert_int_equal(bouncer.wrong, 0);
	assert_int_equal(node_stats(ports.first).ipackets, 5 * FX_RING);
}

PORT_TEST(frames_cross_between_the_ports_only_by_redirect)
{
	struct pair ports = two_ports();
	struct script script = {.step = {SCRIPT_IFINDEX, .key = ports.second->ifindex}};

	expect_passed(ports.first, node_play(ports.first, (struct script){0, {XDP_PASS}}, 100));
	for (; script.number < 2 * FX_RING; script.number++)
		expect_sent(ports.second, node_play(ports.first, script, 100));
	assert_int_equal(node_stats(ports.second).ipackets, 0);
	assert_int_equal(fifo_count(&ports.first->cable->out), 0);
}

/* The first revision of the AM335x does not keep to its masks. */
PORT_TEST(a_line_that_stays_high_wakes_the_sleeper_and_then_stays_masked)
{
	struct node *polled = fx_port(.program = "obey");
	struct node *node = fx_sleeper(.program = "obey", .sibling = polled);
	struct model *model = model_of_port(node->id);

	expect_passed(polled, node_play(polled, (struct script){0, {XDP_PASS}}, 100));
	node_sleep(node, 0);
	model_write(model, 0, CPSW_DMA_INTMASK_SET(CPSW_RX), 4, CPSW_BIT(0));
	expect_woken(node, 0);
	assert_int_equal(node_xstat(node, "rx_interrupts"), 1);

	model_write(model, 0, CPSW_DMA_INTMASK_CLEAR(CPSW_RX), 4, CPSW_BIT(0));
	node_sleep(node, 0);
	expect_woken_for(node, 0, node_play(node, (struct script){1, {XDP_PASS}}, 100));
}

PORT_TEST(a_closed_port_leaves_its_place_to_a_new_one)
{
	struct pair ports = two_ports();

	node_close(ports.first);
	check_bounces(ports.second, FX_RING);
	check_bounces(fx_port(.program = "obey", .sibling = ports.second), FX_RING);
	check_bounces(ports.second, FX_RING);
}

PORT_TEST(a_blocked_or_unplugged_port_does_not_hold_up_the_other)
{
	struct pair ports = two_ports();

	__atomic_store_n(&ports.first->cable->blocked, true, __ATOMIC_RELAXED);
	while (node_xstat(ports.first, "xdp_tx_errors") == 0) {
		node_play(ports.first, bounce(0), FRAME_MIN);
		fx_poll();
	}
	check_bounces(ports.second, 2 * FX_RING);
	model_set_carrier(model_of_port(ports.first->id), 0, false);
	fx_until(!node_link(ports.first).link_status);
	check_bounces(ports.second, 2 * FX_RING);
}

/* The long frames span two slots, wherever the ring wraps and a burst ends. */
PORT_TEST(errors_are_each_ports_own_and_hardware_counters_are_shared)
{
	struct pair ports = two_ports();

	for (uint32_t i = 0; i < FX_RING; i++) {
		node_play(ports.second, bounce(i), OVERSIZE);
		check_bounces(ports.second, 1);
	}
	assert_int_equal(node_stats(ports.second).ierrors, FX_RING);
	assert_int_equal(node_stats(ports.first).ierrors, 0);
	expect_xstat(ports.first, "mac_rx_oversize_errors", FX_RING);
	expect_xstat(ports.second, "mac_rx_oversize_errors", FX_RING);
}

/* A burst of one ends inside every such frame. */
PORT_TEST(a_frame_that_spans_slots_may_span_bursts)
{
	struct node *node = fx_port(.rx_ring = 16);
	struct rte_mbuf *mbuf;
	struct frame frame;

	node->polled = false;
	for (uint32_t i = 0; i < FX_RING; i++) {
		node_play(node, bounce(i), OVERSIZE);
		frame = *node_play(node, bounce(i), 100);
		fx_until(rte_eth_rx_burst(node->id, 0, &mbuf, 1) == 1);
		assert_int_equal(mbuf->pkt_len, frame.length);
		assert_memory_equal(rte_pktmbuf_mtod(mbuf, void *), frame.bytes, frame.length);
		rte_pktmbuf_free(mbuf);
	}
	assert_int_equal(node_stats(node).ierrors, FX_RING);
}

/* Each append races with the end of the list; short frames take two slots. */
PORT_TEST(no_frame_is_stranded_or_sent_twice_after_a_halt)
{
	static struct frame frames[FX_WINDOW];
	struct node *node = fx_port();
	uint64_t random = 1;

	for (uint32_t number = 0; number < FRAMES;) {
		uint32_t count = 1 + test_random(&random) % FX_WINDOW;

		for (uint32_t i = 0; i < count; i++) {
			frame_make(&frames[i], bounce(number++), 50 + test_random(&random) % 20);
			node_transmit(node, 0, frame_to_mbuf(&frames[i], node->options.pool, 0));
		}
		for (uint32_t i = 0; i < count; i++)
			expect_sent(node, &frames[i]);
	}
	assert_int_equal(fifo_count(&node->cable->out), 0);
}

PORT_TEST(every_board_forwards)
{
	static const char *const profiles[] = {"am437x", "dra7", "keep_fcs"};

	for (size_t i = 0; i < RTE_DIM(profiles); i++) {
		struct node *node = fx_port(.program = "obey",
					    .devargs = fx_format("model_profile=%s", profiles[i]));

		check_bounces(node, FX_RING);
		expect_sent(node, node_play(node, bounce(0), FRAME_FULL));
	}
}

/* Starts a channel that the driver does not use, on one descriptor. */
static void
run_spare_channel(struct model *model, uint32_t buffer)
{
	const uint32_t words[] = {0, buffer, 64, CPSW_DESC_OWNER};

	for (uint32_t i = 0; i < RTE_DIM(words); i++)
		model_write(model, 0, SPARE_DESCRIPTOR + 4 * i, 4, words[i]);
	model_write(model, 0, CPSW_DMA_HDP(CPSW_RX, SPARE_CHANNEL), 4,
		    model->regions[0].address + SPARE_DESCRIPTOR);
}

PORT_TEST(dma_that_an_earlier_owner_left_running_is_torn_down)
{
	static uint8_t buffer[64];
	struct node *node = node_probe(NODE_OPTIONS(.program = "obey"));
	struct model *model = model_of_port(node->id);

	assert_ok(model_map(model, 0x1000, buffer, sizeof(buffer), false));
	for (uint32_t at = CPSW_DMA_HDP(CPSW_TX, 0); at <= CPSW_DMA_CP(CPSW_RX, 7); at += 4)
		model_write(model, 0, at, 4, 0);
	model_write(model, 0, CPSW_DMA_ENABLE(CPSW_RX), 4, 1);
	model_write(model, 0, CPSW_ALE_PORTCTL(2), 4, CPSW_ALE_PORT_FORWARD);
	run_spare_channel(model, 0x1000);
	check_bounces(node_start(node), FX_RING);
	model_unmap(model, 0x1000);
}

static void
reset_both(struct pair ports, void (*strike)(struct model *model),
	   void (*heal)(struct model *model))
{
	struct node *nodes[] = {ports.first, ports.second};
	struct model *model = model_of_port(ports.first->id);

	for (size_t i = 0; i < RTE_DIM(nodes); i++)
		node_watch(nodes[i], RTE_ETH_EVENT_INTR_RESET);
	strike(model);
	for (size_t i = 0; i < RTE_DIM(nodes); i++)
		fx_until(node_events(nodes[i], RTE_ETH_EVENT_INTR_RESET) == 1);
	if (heal != NULL)
		heal(model);
	/* Only a reset of the engine ends a host error, and that has to wait for the second port.
	 */
	ports.first->polled = false;
	assert_int_equal(rte_eth_dev_stop(ports.first->id), heal == NULL ? -EBUSY : 0);
	node_stop(ports.second);
	for (size_t i = 0; i < RTE_DIM(nodes); i++)
		assert_ok(rte_eth_dev_reset(nodes[i]->id));
	for (size_t i = 0; i < RTE_DIM(nodes); i++)
		check_bounces(node_start(nodes[i]), FX_RING);
}

static void
cause_host_error(struct model *model)
{
	run_spare_channel(model, 0);
}

PORT_TEST(a_host_error_is_reported_on_both_ports_and_mended_by_a_reset)
{
	struct pair ports = two_ports();

	reset_both(ports, cause_host_error, NULL);
	assert_contains(platform_take_log(), "host error 4 on Rx channel 5");
	/* The test's own. */
	assert_int_equal(node_xstat(ports.first, "model_violations"), 1);
	assert_ok(rte_eth_xstats_reset(ports.first->id));
	assert_ok(rte_eth_xstats_reset(ports.second->id));
}

static void
vanish(struct model *model)
{
	model_fault_inject(model, MODEL_FAULT_VANISH, 0, 0);
}

static void
come_back_blank(struct model *model)
{
	model_fault_heal(model, MODEL_FAULT_VANISH);
}

PORT_TEST(a_switch_that_lost_its_state_is_mended_by_a_reset)
{
	reset_both(two_ports(), vanish, come_back_blank);
}

PORT_TEST(a_port_cannot_be_the_wire_of_its_sibling)
{
	struct node *first = node_probe(NODE_OPTIONS(.program = "obey"));
	struct node *second = node_reserve(NODE_OPTIONS());
	const char *devargs = fx_format("wire=%s,sibling=%s", first->name, first->name);

	assert_int_equal(node_try_probe(second, devargs), -ELOOP);
	assert_contains(platform_take_log(), "already uses this one, or its device");
	assert_ok(xdpmd_port_forget_failed(second->name));
	check_bounces(node_start(first), FX_WINDOW);
}

int
main(void)
{
#define ROW_CASE(test) cmocka_unit_test_prestate_setup_teardown(test, fx_setup, fx_teardown, &row)
	static const struct fx_type type = {"net_cpsw", "wire", "sibling", true};
	static const char *const modes[] = {"model=inline", "model=thread", "model_dma=bounce"};
	static struct fx_row row = {&type};
	const struct CMUnitTest tests[] = {
		ROW_CASE(one_port_restarts_while_another_lcore_works_the_other),
		ROW_CASE(frames_cross_between_the_ports_only_by_redirect),
		ROW_CASE(a_line_that_stays_high_wakes_the_sleeper_and_then_stays_masked),
		ROW_CASE(a_closed_port_leaves_its_place_to_a_new_one),
		ROW_CASE(a_blocked_or_unplugged_port_does_not_hold_up_the_other),
		ROW_CASE(errors_are_each_ports_own_and_hardware_counters_are_shared),
		ROW_CASE(a_frame_that_spans_slots_may_span_bursts),
		ROW_CASE(no_frame_is_stranded_or_sent_twice_after_a_halt),
		ROW_CASE(a_port_cannot_be_the_wire_of_its_sibling),
		ROW_CASE(every_board_forwards),
		ROW_CASE(dma_that_an_earlier_owner_left_running_is_torn_down),
		ROW_CASE(a_host_error_is_reported_on_both_ports_and_mended_by_a_reset),
		ROW_CASE(a_switch_that_lost_its_state_is_mended_by_a_reset),
	};
	int failed = 0;

	platform_start();
	for (size_t i = 0; i < RTE_DIM(modes); i++) {
		row.devargs = modes[i];
		print_message("With %s\n", modes[i]);
		failed += cmocka_run_group_tests(tests, NULL, NULL);
	}
	platform_stop();
	return failed > 0;
}
