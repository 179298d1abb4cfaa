/* SPDX-License-Identifier: BSD-3-Clause */

/* Stopping, closing and plugging ports, also while frames flow. */

#include <rte_bus_vdev.h>
#include <rte_malloc.h>

#include "port/cases.h"
#include "support/failing_alloc.h"

#define ROUNDS 6

static const struct script bounce = {.step.action = XDP_TX};

PORT_TEST(a_port_restarts_with_its_program_and_counters)
{
	struct node *node = fx_port(.program = "obey");

	for (uint32_t round = 0; round < 3; round++) {
		for (uint32_t i = 0; i < FX_WINDOW + 1; i++)
			expect_sent(node, node_play(node, bounce, frame_length_for(i)));
		node_stop(node);
		assert_true(rte_mempool_full(node->options.pool));
		if (round == 1) {
			/* Queues outlast a reconfiguration that leaves their number alone. */
			assert_ok(rte_eth_dev_configure(node->id, 1, 1, &node->options.conf));
		} else if (round == 2) {
			assert_ok(rte_eth_dev_reset(node->id));
			node->options.rx_queues = node->options.tx_queues = 2;
			node_configure(node);
		}
		node_resume(node);
	}
	expect_sent(node, node_play(node, bounce, FRAME_MIN));
	assert_int_equal(node_xstat(node, "xdp_tx"), 3 * (FX_WINDOW + 1) + 1);
}

PORT_TEST(a_port_does_not_start_with_a_queue_missing)
{
	struct node *node = node_configure(node_probe(NODE_OPTIONS()));

	assert_ok(rte_eth_dev_configure(node->id, 2, 1, &node->options.conf));
	assert_int_equal(rte_eth_dev_start(node->id), -EINVAL);
	assert_contains(platform_take_log(), "Rx queue 1 is not set up");
}

struct load {
	struct node *from;
	struct script script;
};

/* Past rte_eth_rx_burst(), whose table ethdev overwrites at a stop with no regard for readers. */
static void
push_load(void *argument)
{
	struct load *load = argument;
	const struct rte_eth_dev *dev = &rte_eth_devices[load->from->id];
	struct rte_mbuf *mbufs[FX_WINDOW];
	struct frame frame;

	frame_make(&frame, load->script, FRAME_MIN);
	for (unsigned int i = 0; i < FX_WINDOW; i++)
		fifo_push(&load->from->cable->in[0], &frame);
	rte_pktmbuf_free_bulk(mbufs, dev->rx_pkt_burst(dev->data->rx_queues[0], mbufs, FX_WINDOW));
}

static void
start_load(struct node *from, struct script_step step)
{
	static struct load load;

	load = (struct load){.from = from, .script.step = step};
	from->polled = false;
	platform_launch(push_load, &load);
}

static void
await_more(const struct node *node, const char *counter)
{
	uint64_t before = node_xstat(node, counter);

	fx_until(node_xstat(node, counter) > before);
}

PORT_TEST(a_target_that_stops_or_closes_loses_counted_frames)
{
	struct node *from = fx_port(.program = "obey_read_only");
	struct node *to = fx_port();

	to->cable->discards = true;
	fx_set_target("ports", 0, to->ifindex, NULL);
	start_load(from, (struct script_step){SCRIPT_DEVMAP, XDP_DROP});
	for (unsigned int round = 0; round < ROUNDS; round++) {
		await_more(to, "tx_good_packets");
		node_stop(to);
		await_more(from, "xdp_lost_target_down");
		node_resume(to);
	}
	node_stop(to);

	uint64_t sent = node_stats(to).opackets;

	node_close(to);
	/* It has left the map, so the fallback verdict applies. */
	await_more(from, "xdp_drop");
	platform_join();
	assert_int_equal(node_stats(from).ipackets,
			 sent + node_xstat(from, "xdp_drop") +
				 node_xstat(from, "xdp_redirect_errors"));
}

PORT_TEST(a_running_target_may_be_removed)
{
	struct node *from = fx_port(.program = "obey_read_only");
	struct node *to = fx_port();

	to->cable->discards = true;
	start_load(from, (struct script_step){SCRIPT_IFINDEX, .key = to->ifindex});
	await_more(to, "tx_good_packets");
	to->polled = to->open = false;
	assert_int_equal(rte_vdev_uninit(to->name), 0);
	await_more(from, "xdp_lost_no_target");
	assert_int_equal(node_target(from, XDPMD_TARGET_PORT, to->id).frames, 0);
}

PORT_TEST(a_stop_waits_for_the_burst_that_is_under_way)
{
	struct node *node = fx_port(.program = "obey_read_only");

	node->cable->discards = true;
	start_load(node, bounce.step);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		await_more(node, "tx_good_packets");
		node_stop(node);
		assert_true(rte_mempool_full(node->options.pool));
		assert_ok(rte_eth_dev_start(node->id));
	}
	platform_join();
	assert_int_equal(node_stats(node).ipackets,
			 node_stats(node).opackets + node_xstat(node, "xdp_tx_errors"));
}

PORT_TEST(a_late_burst_finds_a_stopped_port_shut)
{
	struct node *node = fx_port(.program = "pass");
	const struct rte_eth_fp_ops running = rte_eth_fp_ops[node->id];
	struct rte_mbuf *mbuf = NULL;

	node_stop(node);
	assert_int_equal(running.rx_pkt_burst(running.rxq.data[0], &mbuf, 1), 0);
	assert_int_equal(running.tx_pkt_burst(running.txq.data[0], &mbuf, 1), 0);
	assert_int_equal(running.rx_descriptor_status(running.rxq.data[0], 0), -EINVAL);
	assert_int_equal(running.tx_descriptor_status(running.txq.data[0], 0), -EINVAL);
}

PORT_TEST(a_socket_comes_and_goes_under_load)
{
	struct node *port = fx_port(.program = "obey_read_only");
	struct node *socket = fx_socket(port);

	fx_set_target("sockets", 0, socket->ifindex, NULL);
	start_load(port, (struct script_step){SCRIPT_XSKMAP, XDP_DROP});
	for (unsigned int round = 0; round < ROUNDS; round++) {
		node_resume(socket);
		fifo_init(&socket->passed);
		await_more(socket, "rx_good_packets");
		node_stop(socket);
		assert_true(rte_mempool_full(socket->options.pool));
		await_more(port, "xdp_lost_target_down");
	}

	struct rte_eth_stats stats = node_stats(socket);

	node_close(socket);
	await_more(port, "xdp_drop");
	platform_join();
	assert_int_equal(node_xstat(port, "xdp_redirect"),
			 stats.ipackets + stats.imissed + node_xstat(port, "xdp_redirect_errors"));
}

static size_t
heap_in_use(void)
{
	struct rte_malloc_socket_stats stats;
	size_t total = 0;

	for (unsigned int i = 0; i < rte_socket_count(); i++)
		if (rte_malloc_get_socket_stats(rte_socket_id_by_idx(i), &stats) == 0)
			total += stats.alloc_count;
	return total;
}

static const char *
cabled(const struct node *node)
{
	return fx_format("%s=%s,%s", fx_row->type->cable_key, node->cable->name, fx_row->devargs);
}

PORT_TEST(a_port_is_plugged_before_or_after_its_cable_and_leaks_nothing)
{
	struct node *node = node_reserve(NODE_OPTIONS());
	size_t in_use = 0;

	for (unsigned int round = 0; round < 4; round++) {
		if (round % 2 == 0)
			cable_plug(node->cable);
		assert_ok(node_try_probe(node, cabled(node)));
		assert_int_equal(rte_eth_dev_info_get(node->id, &node->info), 0);
		if (round % 2 == 1)
			cable_plug(node->cable);
		assert_int_equal(rte_eth_dev_count_avail(), 1);
		assert_int_equal(rte_eth_find_next_owned_by(0, RTE_ETH_DEV_NO_OWNER), node->id);
		fx_attach(node_start(node), "bounce");
		expect_sent(node, node_play(node, bounce, FRAME_MIN));
		node_close(node);
		assert_int_equal(rte_eth_dev_count_total(), 0);
		if (round > 0)
			assert_int_equal(heap_in_use(), in_use);
		in_use = heap_in_use();
	}
}

PORT_TEST(a_port_stops_when_its_cable_is_removed)
{
	struct node *node = fx_port(.program = "bounce");

	expect_sent(node, node_play(node, bounce, FRAME_MIN));
	node->polled = false;
	cable_unplug(node->cable);
	assert_false(node->cable->used_when_gone);
	assert_false(rte_eth_devices[node->id].data->dev_started);
	assert_true(rte_eth_dev_start(node->id) < 0);
	assert_contains(platform_take_log(), node->cable->name);

	cable_plug(node->cable);
	node_start(node);
	expect_sent(node, node_play(node, bounce, FRAME_MIN));
}

static void
poll_as_an_application(void *argument)
{
	const struct node *node = argument;
	struct rte_mbuf *mbufs[FX_WINDOW];

	rte_pktmbuf_free_bulk(mbufs, rte_eth_rx_burst(node->id, 0, mbufs, FX_WINDOW));
}

PORT_TEST(a_cable_may_go_while_an_lcore_polls_its_port)
{
	struct node *node = fx_port(.program = "bounce");

	for (unsigned int round = 0; round < ROUNDS; round++) {
		const eth_rx_burst_t burst = rte_eth_fp_ops[node->id].rx_pkt_burst;

		node->polled = false;
		platform_launch(poll_as_an_application, node);
		expect_sent(node, node_play(node, bounce, FRAME_MIN));
		cable_unplug(node->cable);
		platform_join();
		assert_true(rte_eth_fp_ops[node->id].rx_pkt_burst == burst);
		assert_true(rte_mempool_full(node->options.pool));
		assert_contains(platform_take_log(), "is gone");
		cable_plug(node->cable);
		node_resume(node);
	}
}

static int
bring_up(struct node *node)
{
	int result = node_try_probe(node, cabled(node));

	if (result == 0)
		result = rte_eth_dev_configure(node->id, 1, 1, &node->options.conf);
	if (result == 0)
		result = rte_eth_rx_queue_setup(node->id, 0, FX_RING, SOCKET_ID_ANY, NULL,
						node->options.pool);
	if (result == 0)
		result = rte_eth_tx_queue_setup(node->id, 0, FX_RING, SOCKET_ID_ANY, NULL);
	return result == 0 ? rte_eth_dev_start(node->id) : result;
}

PORT_TEST(each_allocation_of_a_bring_up_may_fail)
{
	struct node *node = node_reserve(NODE_OPTIONS());
	unsigned int allocations = 0;
	size_t in_use = 0;

	for (bool struck = true; struck; allocations++) {
		cable_plug(node->cable);
		failing_alloc_arm(allocations);

		int result = bring_up(node);

		struck = failing_alloc_disarm();
		assert_int_equal(result < 0, struck);
		if (struck)
			assert_contains(platform_take_log(), node->name);
		node_close(node);
		assert_true(rte_mempool_full(node->options.pool));
		if (allocations > 0 && !struck)
			assert_int_equal(heap_in_use(), in_use);
		in_use = heap_in_use();
	}
	assert_true(allocations > 5);
}

const struct port_case lifecycle_cases[] = {
	CASE(a_port_restarts_with_its_program_and_counters, ON_EVERY_ROW),
	CASE(a_port_does_not_start_with_a_queue_missing, ON_NET_XDP),
	CASE(a_target_that_stops_or_closes_loses_counted_frames, ON_EVERY_ROW),
	CASE(a_running_target_may_be_removed, ON_EVERY_ROW),
	CASE(a_stop_waits_for_the_burst_that_is_under_way, ON_EVERY_ROW),
	CASE(a_late_burst_finds_a_stopped_port_shut, ON_EVERY_TYPE),
	CASE(a_socket_comes_and_goes_under_load, ON_EVERY_ROW),
	CASE(a_port_is_plugged_before_or_after_its_cable_and_leaks_nothing, ON_EVERY_ROW),
	CASE(a_port_stops_when_its_cable_is_removed, ON_EVERY_ROW),
	CASE(a_cable_may_go_while_an_lcore_polls_its_port, ON_EVERY_ROW),
	CASE(each_allocation_of_a_bring_up_may_fail, ON_EVERY_TYPE),
	{NULL},
};
