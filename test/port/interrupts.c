/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts, and all that must go on while an lcore sleeps. */

#include <dirent.h>
#include <unistd.h>

#include <rte_cycles.h>

#include "port/base/state.h"
#include "port/cases.h"
#include "port/packets.h"
#include "port/sleeper.h"

#define QUIET_MS 10

static struct frame *
play(struct node *node, uint32_t number)
{
	return node_play(node, (struct script){number, {XDP_PASS}}, frame_length_for(number));
}

static void
check_waking(struct node *node, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		node_sleep(node, 0);
		expect_woken_for(node, 0, play(node, i));
	}
}

PORT_TEST(a_frame_wakes_its_queue_and_nothing_else_does)
{
	struct node *node = fx_sleeper(.program = "obey", .rx_ring = 16);

	node_sleep(node, 0);
	assert_false(node_is_woken(node, 0, QUIET_MS));
	check_waking(node, 40);
	if (fx_row->type->is_mac)
		assert_in_range(node_xstat(node, "rx_interrupts"), 40, 80);

	/* The program has to run, whatever its verdict. */
	node_sleep(node, 0);
	node_play(node, (struct script){0, {XDP_DROP}}, FRAME_MIN);
	expect_woken(node, 0);
	node->polled = true;
	expect_xstat(node, "xdp_drop", 1);
}

PORT_TEST(only_the_first_frame_of_a_sleep_interrupts)
{
	struct node *node = fx_sleeper(.program = "obey");

	node_sleep(node, 0);
	for (uint32_t i = 0; i < FX_WINDOW; i++)
		play(node, i);
	assert_true(node_is_woken(node, 0, SLEEPER_PATIENCE_MS));
	fx_until(rte_eth_rx_queue_count(node->id, 0) == FX_WINDOW);
	assert_false(node_is_woken(node, 0, QUIET_MS));
	assert_int_equal(node_xstat(node, "rx_interrupts"), 1);

	/* Those frames will raise no interrupt, and so must not let the queue sleep. */
	assert_ok(rte_eth_dev_rx_intr_enable(node->id, 0));
	assert_true(node_is_woken(node, 0, 0));

	node_sleep(node, 0);
	assert_int_equal(fifo_count(&node->passed), FX_WINDOW);
	assert_ok(rte_eth_dev_rx_intr_disable(node->id, 0));
	play(node, 0);
	fx_until(rte_eth_rx_queue_count(node->id, 0) == 1);
	assert_false(node_is_woken(node, 0, QUIET_MS));
}

/* Each frame is the last for good unless it is received, and comes a little later than the last. */
PORT_TEST(a_frame_that_races_with_the_sleep_is_not_slept_through)
{
	struct node *node = fx_sleeper(.program = "obey");

	for (uint32_t i = 0; i < 200; i++) {
		const struct frame *frame = play(node, i);

		rte_delay_us_block(i);
		assert_ok(rte_eth_dev_rx_intr_enable(node->id, 0));
		expect_woken_for(node, 0, frame);
	}
}

static struct frame *
play_to(struct node *node, uint32_t number, uint8_t action, uint16_t key)
{
	return node_play(node, (struct script){number, {action, .key = key}},
			 frame_length_for(number));
}

/* Queue 0 of `from` is polled until it has redirected the frame. */
static void
expect_handed_over(struct node *from, uint8_t action, uint16_t key, struct node *to, uint16_t queue)
{
	uint64_t before = node_xstat(from, "xdp_redirect");
	const struct frame *frame = play_to(from, before, action, key);

	fx_until((node_poll_queue(from, 0), node_xstat(from, "xdp_redirect") > before));
	if (before % 2 == 1)
		assert_ok(rte_eth_dev_rx_intr_enable(to->id, queue));
	expect_woken_for(to, queue, frame);
}

/* Every other frame is there before the queue falls asleep. */
static void
check_handing_over(struct node *from, uint8_t action, uint16_t key, struct node *to, uint16_t queue)
{
	for (uint32_t i = 0; i < 10; i++) {
		if (i % 2 == 0)
			node_sleep(to, queue);
		expect_handed_over(from, action, key, to, queue);
	}
}

PORT_TEST(a_cpumap_wakes_the_queue_that_it_feeds)
{
	struct node *node = fx_sleeper(.program = "obey", .rx_queues = 12);

	fx_set_target("cpus", 1, FX_RING, NULL);
	node_sleep(node, 11);
	check_handing_over(node, SCRIPT_CPUMAP, 1, node, 1);
	assert_false(node_is_woken(node, 11, 0));
}

PORT_TEST(rss_wakes_the_queue_that_it_feeds)
{
	struct node *node = node_reserve(NODE_OPTIONS(.rx_queues = 4, .conf.intr_conf.rxq = 1));
	struct frame frame;

	node->cable->is_simple = true;
	node->options.conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
	node->options.conf.rx_adv_conf.rss_conf.rss_hf = RTE_ETH_RSS_IP;
	node_listen(node_start(node_plug(node)));
	/* Its hash is 0x323e8fc2. */
	packet_make(&frame, (struct packet){"66.9.149.187", "161.142.100.80", IPPROTO_UDP});
	node_sleep(node, 2);
	node_sleep(node, 0);
	node_inject(node, &frame);
	expect_woken(node, 0);
	assert_false(node_is_woken(node, 2, 0));
	node_poll_queue(node, 0);
	expect_woken_for(node, 2, &frame);
}

/* A burst of two leaves the last frame, which has passed already, outside the ring. */
PORT_TEST(frames_left_over_from_a_burst_keep_the_queue_awake)
{
	struct node *node = fx_sleeper(.program = "obey");
	struct rte_mbuf *mbufs[2];

	for (uint32_t i = 0; i < 4; i++)
		node_play(node, (struct script){i, {i == 0 ? XDP_DROP : XDP_PASS}}, FRAME_MIN);
	fx_until(rte_eth_rx_queue_count(node->id, 0) == 4);
	assert_int_equal(rte_eth_rx_burst(node->id, 0, mbufs, 2), 2);
	rte_pktmbuf_free_bulk(mbufs, 2);
	assert_int_equal(node_xstat(node, "xdp_pass"), 3);
	assert_ok(rte_eth_dev_rx_intr_enable(node->id, 0));
	assert_true(node_is_woken(node, 0, 0));
}

static struct node *
sleeping_socket(struct node *port, const char *devargs)
{
	struct node *socket = fx_socket(port, .devargs = devargs, .conf.intr_conf.rxq = 1);

	node_resume(socket);
	fx_set_target("sockets", 0, socket->ifindex, NULL);
	return node_listen(socket);
}

PORT_TEST(an_xskmap_wakes_its_socket)
{
	struct node *port = fx_port(.program = "obey");

	check_handing_over(port, SCRIPT_XSKMAP, 0, sleeping_socket(port, "mode=copy"), 0);
}

PORT_TEST(a_ring_that_changes_pools_wakes_its_queue)
{
	struct node *port = fx_sleeper(.program = "obey");

	node_sleep(port, 0);

	struct node *socket = sleeping_socket(port, "mode=zerocopy");

	expect_woken(port, 0);
	check_waking(port, 2);
	node_sleep(port, 0);
	node_stop(socket);
	expect_woken(port, 0);
	check_waking(port, 2);
}

/* port_lock() keeps the tick away, so only the relay can bring the buffers back. */
PORT_TEST(a_tx_ring_is_reclaimed_while_its_lcore_sleeps)
{
	struct node *from = fx_port(.program = "obey");
	struct node *to = fx_sleeper();
	struct rte_mempool *pool = from->options.pool;
	unsigned int available = rte_mempool_avail_count(pool);
	struct frame frame;

	for (unsigned int asleep_first = 0; asleep_first < 2; asleep_first++) {
		uint64_t deadline = rte_get_timer_cycles() + 20 * rte_get_timer_hz();
		uint64_t redirected = node_xstat(from, "xdp_redirect");

		assert_ok(rte_eth_dev_rx_intr_disable(to->id, 0));
		if (asleep_first)
			node_sleep(to, 0);
		frame = *play_to(from, asleep_first, SCRIPT_IFINDEX, to->ifindex);
		port_lock();
		while (node_xstat(from, "xdp_redirect") == redirected &&
		       rte_get_timer_cycles() < deadline)
			node_poll_queue(from, 0);
		if (!asleep_first)
			rte_eth_dev_rx_intr_enable(to->id, 0);
		while (rte_mempool_avail_count(pool) != available &&
		       rte_get_timer_cycles() < deadline)
			usleep(100);

		unsigned int after = rte_mempool_avail_count(pool);

		port_unlock();
		assert_int_equal(after, available);
		expect_sent(to, &frame);
		assert_false(node_is_woken(to, 0, 0));
	}
}

static unsigned int
count_event_files(void)
{
	DIR *folder = opendir("/proc/self/fd");
	unsigned int count = 0;

	for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
		char target[64] = "";

		count += readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
			 (strstr(target, "[eventfd]") != NULL ||
			  strstr(target, "[timerfd]") != NULL);
	}
	closedir(folder);
	return count;
}

PORT_TEST(interrupts_outlast_a_stop_and_end_with_the_configuration)
{
	struct node *node = fx_port(.program = "obey");
	unsigned int files = count_event_files();

	assert_int_equal(rte_eth_dev_rx_intr_enable(node->id, 0), -ENOTSUP);
	node_stop(node);
	node->options.conf.intr_conf.rxq = 1;
	node_listen(node_start(node));
	check_waking(node, 2);

	node_sleep(node, 0);
	node_stop(node);
	expect_woken(node, 0);
	assert_ok(rte_eth_dev_rx_intr_enable(node->id, 0));
	node_resume(node);
	node->polled = false;
	expect_woken(node, 0);
	check_waking(node, 2);

	node_sleep(node, 0);
	assert_ok(rte_eth_dev_rx_queue_stop(node->id, 0));
	expect_woken(node, 0);
	assert_ok(rte_eth_dev_rx_intr_enable(node->id, 0));
	assert_ok(rte_eth_dev_rx_queue_start(node->id, 0));
	expect_woken(node, 0);
	check_waking(node, 2);

	node_stop(node);
	node->options.conf.intr_conf.rxq = 0;
	node_start(node);
	assert_int_equal(rte_eth_dev_rx_intr_enable(node->id, 0), -ENOTSUP);
	assert_int_equal(count_event_files(), files);
	expect_passed(node, play(node, 0));
}

/* On cpsw they are the two ports of one device, and share a line. */
PORT_TEST(two_ports_sleep_apart)
{
	struct node *nodes[2] = {fx_sleeper(.program = "obey")};

	nodes[1] = fx_sleeper(.program = "obey", .sibling = nodes[0]);
	for (unsigned int i = 0; i < 2; i++) {
		node_sleep(nodes[1 - i], 0);
		check_waking(nodes[i], 4);
		if (fx_row->type->sibling_key != NULL)
			assert_false(node_is_woken(nodes[1 - i], 0, QUIET_MS));
	}
	node_sleep(nodes[1], 0);
	node_close(nodes[0]);
	expect_woken_for(nodes[1], 0, play(nodes[1], 0));
}

PORT_TEST(net_xdp_passes_on_the_interrupts_of_a_mac)
{
	struct node *upper =
		node_reserve(NODE_OPTIONS(.row = row_of_type(0), .conf.intr_conf.rxq = 1));
	struct node *lower = node_probe(NODE_OPTIONS());

	assert_ok(node_try_probe(upper, fx_format("port=%s", lower->name)));
	lower->open = false;
	fx_attach(node_listen(node_start(upper)), "obey");
	for (uint32_t i = 0; i < 10; i++) {
		node_sleep(upper, 0);
		expect_woken_for(upper, 0, play(lower, i));
	}
	assert_in_range(node_xstat(lower, "rx_interrupts"), 10, 20);
}

PORT_TEST(an_inner_port_without_interrupts_is_polled)
{
	struct node *node = node_probe(NODE_OPTIONS(.program = "obey", .conf.intr_conf.rxq = 1));

	node->cable->lacks_interrupts = true;
	node_start(node);
	assert_contains(platform_take_log(), "has no Rx interrupts, so the port has to be polled");
	assert_int_equal(rte_eth_dev_rx_intr_ctl_q(node->id, 0, RTE_EPOLL_PER_THREAD,
						   RTE_INTR_EVENT_ADD, NULL),
			 -ENOTSUP);
	assert_int_equal(rte_eth_dev_rx_intr_enable(node->id, 0), -ENOTSUP);
	expect_passed(node, play(node, 0));
}

PORT_TEST(an_inner_port_may_go_and_return_under_a_sleeper)
{
	struct node *node = fx_sleeper(.program = "obey");

	node_sleep(node, 0);
	cable_unplug(node->cable);
	expect_woken(node, 0);
	cable_plug(node->cable);
	node_resume(node);
	node->polled = false;
	check_waking(node, 2);
}

const struct port_case interrupt_cases[] = {
	CASE(a_frame_wakes_its_queue_and_nothing_else_does, ON_EVERY_TYPE),
	CASE(only_the_first_frame_of_a_sleep_interrupts, ON_EVERY_MAC_ROW),
	CASE(a_frame_that_races_with_the_sleep_is_not_slept_through, ON_EVERY_ROW),
	CASE(a_cpumap_wakes_the_queue_that_it_feeds, ON_EVERY_TYPE),
	CASE(rss_wakes_the_queue_that_it_feeds, ON_EVERY_TYPE),
	CASE(frames_left_over_from_a_burst_keep_the_queue_awake, ON_EVERY_MAC),
	CASE(an_xskmap_wakes_its_socket, ON_EVERY_TYPE),
	CASE(a_ring_that_changes_pools_wakes_its_queue, ON_EVERY_MAC_ROW),
	CASE(a_tx_ring_is_reclaimed_while_its_lcore_sleeps, ON_EVERY_MAC_ROW),
	CASE(interrupts_outlast_a_stop_and_end_with_the_configuration, ON_EVERY_ROW),
	CASE(two_ports_sleep_apart, ON_EVERY_TYPE),
	CASE(net_xdp_passes_on_the_interrupts_of_a_mac, ON_EVERY_MAC),
	CASE(an_inner_port_without_interrupts_is_polled, ON_NET_XDP),
	CASE(an_inner_port_may_go_and_return_under_a_sleeper, ON_NET_XDP),
	{NULL},
};
