/* SPDX-License-Identifier: BSD-3-Clause */

/* XSKMAP and net_xsk. */

#include "port/cases.h"
#include "support/failing_alloc.h"

#define META 12

static struct script
to_socket(uint32_t number, uint16_t key)
{
	return (struct script){.number = number, .step = {SCRIPT_XSKMAP, XDP_PASS, key}};
}

static struct node *
bind_socket(struct node *socket, uint32_t key)
{
	node_resume(socket);
	fx_set_target("sockets", key, socket->ifindex, NULL);
	return socket;
}

static void
check_receiving(struct node *port, struct node *socket, const struct rte_mempool *pool)
{
	for (uint32_t i = 0; i < 3 * FX_RING; i++) {
		struct script script = to_socket(i, 0);

		script.head = i % 2 * -8;
		script.meta = i % 3 == 0 ? META : 0;

		const struct frame *frame =
			expect_passed(socket, node_play(port, script, 60 + 7 * i));

		assert_ptr_equal(frame->pool, pool);
		assert_int_equal(frame->meta, script.meta);
		assert_int_equal(frame->port, socket->id);
	}
}

static void
check_sending(struct node *port, struct node *socket)
{
	struct frame frame;

	for (uint32_t i = 0; i < 2 * FX_RING; i++) {
		frame_make(&frame, (struct script){.number = i}, frame_length_for(i));
		node_transmit(socket, 0, frame_to_mbuf(&frame, socket->options.pool, 0));
		expect_sent(port, &frame);
	}
	assert_int_equal(node_stats(socket).opackets, 2 * FX_RING);
	assert_int_equal(node_stats(socket).obytes, node_stats(port).obytes);
}

PORT_TEST(a_copy_socket_gets_and_sends_copies)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = bind_socket(fx_socket(port, .devargs = "mode=copy"), 0);

	assert_true(rte_mempool_full(socket->options.pool));
	/* A MAC re-arms the same buffer. */
	if (fx_row->type->is_mac)
		platform_exhaust(port->options.pool, 0);
	check_receiving(port, socket, socket->options.pool);
	platform_release_pools();
	check_sending(port, socket);
	assert_int_equal(node_target(port, XDPMD_TARGET_SOCKET, socket->id).frames, 3 * FX_RING);
	assert_int_equal(node_stats(socket).ipackets, 3 * FX_RING);
}

PORT_TEST(a_zero_copy_socket_lends_its_mempool_while_it_is_bound)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = bind_socket(fx_socket(port), 0);
	bool is_mac = fx_row->type->is_mac;
	struct script pass = {.step.action = XDP_PASS, .meta = META};

	assert_true(rte_mempool_full(port->options.pool));
	check_receiving(port, socket, is_mac ? socket->options.pool : port->options.pool);
	check_sending(port, socket);

	const struct frame *frame = expect_passed(port, node_play(port, pass, FRAME_FULL));

	assert_ptr_equal(frame->pool, port->options.pool);
	assert_int_equal(frame->meta, META);
	expect_sent(port, node_play(port, (struct script){.step.action = XDP_TX}, FRAME_FULL));

	node_stop(socket);
	assert_true(rte_mempool_full(socket->options.pool));
	node_play(port, to_socket(0, 0), FRAME_MIN);
	expect_passed(port, node_play(port, pass, FRAME_FULL));
	assert_int_equal(node_xstat(port, "xdp_lost_target_down"), 1);
}

static void
note_buffer(struct rte_mempool *pool __rte_unused, void *armed, void *mbuf, unsigned int index)
{
	((struct rte_mbuf **)armed)[index] = mbuf;
}

/* Lists the mbufs that are out of a pool. The other places stay NULL. */
static void
list_armed(struct rte_mempool *pool, struct rte_mbuf **armed)
{
	void *idle[PLATFORM_POOL_SIZE];
	unsigned int count = rte_mempool_avail_count(pool);

	rte_mempool_obj_iter(pool, note_buffer, armed);
	assert_int_equal(rte_mempool_get_bulk(pool, idle, count), 0);
	for (unsigned int i = 0; i < pool->size; i++)
		for (unsigned int j = 0; j < count && armed[i] != NULL; j++)
			if (armed[i] == idle[j])
				armed[i] = NULL;
	rte_mempool_put_bulk(pool, idle, count);
}

PORT_TEST(zero_copy_frames_lie_in_the_buffers_that_the_mac_had)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = bind_socket(fx_socket(port), 0);
	struct rte_mbuf *armed[PLATFORM_POOL_SIZE];
	struct rte_mbuf *mbuf = NULL;

	list_armed(socket->options.pool, armed);
	/* With nothing in it, no copy can come from or go to the port's own pool. */
	platform_exhaust(port->options.pool, 0);
	socket->polled = false;
	for (uint32_t i = 0; i < FX_WINDOW; i++) {
		const struct frame *frame = node_play(port, to_socket(i, 0), frame_length_for(i));
		unsigned int place = 0;

		fx_until(rte_eth_rx_burst(socket->id, 0, &mbuf, 1) == 1);
		while (place < PLATFORM_POOL_SIZE && armed[place] != mbuf)
			place++;
		assert_in_range(place, 0, PLATFORM_POOL_SIZE - 1);
		armed[place] = NULL;
		node_transmit(socket, 0, mbuf);
		expect_sent(port, frame);
	}
}

PORT_TEST(zero_copy_frames_keep_their_address_from_wire_to_wire)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = bind_socket(fx_socket(port), 0);
	struct rte_mbuf *mbuf = NULL;
	struct frame frame;

	frame_make(&frame, to_socket(1, 0), 100);
	port->cable->handout = frame_to_mbuf(&frame, port->options.pool, 0);

	const void *address = rte_pktmbuf_mtod(port->cable->handout, void *);

	socket->polled = false;
	fx_until(rte_eth_rx_burst(socket->id, 0, &mbuf, 1) == 1);
	node_transmit(socket, 0, mbuf);
	assert_ptr_equal(expect_sent(port, &frame)->address, address);
}

/* Leaves frames in the Rx ring and on the wire, calls `change`, and sees them all pass. */
static int
change_under_traffic(struct node *port, int (*change)(uint16_t), uint16_t socket, int allocations)
{
	static uint32_t number;
	struct script script = {.number = number, .step.action = XDP_PASS};
	struct frame frame;

	port->polled = false;
	for (uint32_t i = 0; i < FX_RING + FX_WINDOW; i++, script.number++)
		node_play(port, script, frame_length_for(script.number));
	fx_until(!fx_row->type->is_mac || rte_eth_rx_queue_count(port->id, 0) >= FX_WINDOW);
	if (allocations >= 0)
		failing_alloc_arm(allocations);

	int result = change(socket);

	failing_alloc_disarm();
	port->polled = true;
	for (; number < script.number; number++) {
		frame_make(&frame, (struct script){number, script.step}, frame_length_for(number));
		expect_passed(port, &frame);
	}
	return result;
}

PORT_TEST(a_bind_loses_no_frame_whichever_allocation_fails)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = fx_socket(port);
	int allocations = 0;

	if (fx_row->type->is_mac) {
		platform_exhaust(socket->options.pool, FX_WINDOW);
		assert_int_equal(change_under_traffic(port, rte_eth_dev_start, socket->id, -1),
				 -ENOBUFS);
		assert_contains(platform_take_log(), "lacks the");
		platform_release_pools();
	}
	while (change_under_traffic(port, rte_eth_dev_start, socket->id, allocations) < 0) {
		assert_true(rte_mempool_full(socket->options.pool));
		assert_in_range(++allocations, 1, 100);
	}
	assert_true(allocations > 0 || !fx_row->type->is_mac);
	assert_ok(change_under_traffic(port, rte_eth_dev_stop, socket->id, -1));
	assert_true(rte_mempool_full(socket->options.pool));
	assert_int_equal(node_stats(port).ipackets, node_xstat(port, "xdp_pass"));
}

PORT_TEST(a_mempool_with_small_buffers_cannot_be_lent)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = fx_socket(port, .pool = platform_pool(POOL_TINY_BUFFERS));

	assert_int_equal(change_under_traffic(port, rte_eth_dev_start, socket->id, -1), -EINVAL);
	assert_contains(platform_take_log(), "do not fit");
}

PORT_TEST(a_ring_waits_for_its_own_mempool_after_an_unbind)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = bind_socket(fx_socket(port), 0);

	platform_exhaust(port->options.pool, 0);
	node_stop(socket);
	assert_true(rte_mempool_full(socket->options.pool));
	platform_release_pools();
	fx_until(!rte_mempool_full(port->options.pool));
	expect_passed(port, node_play(port, (struct script){.step.action = XDP_PASS}, FRAME_MIN));
}

PORT_TEST(a_stopped_port_forgets_the_mempool_of_a_socket_that_is_gone)
{
	struct node *port = fx_port(.pool = platform_pool(POOL_JUMBO));
	struct node *socket = fx_socket(port);

	node_resume(socket);
	node_stop(port);
	node_close(socket);
	assert_ok(rte_eth_dev_set_mtu(port->id, RTE_MIN(port->info.max_mtu, 4000)));
}

PORT_TEST(a_socket_may_start_before_its_port_and_outlast_it)
{
	struct node *port = node_probe(NODE_OPTIONS(.program = "obey"));
	struct node *socket = bind_socket(fx_socket(port), 0);
	struct rte_mempool *pool = fx_row->type->is_mac ? socket->options.pool : port->options.pool;
	struct frame frame;

	node_start(port);
	check_receiving(port, socket, pool);
	node_stop(port);
	node_resume(port);
	fx_attach(port, "obey_read_only");
	assert_ptr_equal(expect_passed(socket, node_play(port, to_socket(1, 0), 100))->pool, pool);

	node_close(port);
	frame_make(&frame, to_socket(1, 0), 100);

	struct rte_mbuf *mbuf = frame_to_mbuf(&frame, socket->options.pool, 0);

	assert_int_equal(rte_eth_tx_burst(socket->id, 0, &mbuf, 1), 0);
	rte_pktmbuf_free(mbuf);
}

PORT_TEST(a_socket_takes_only_what_it_is_bound_to_and_has_room_for)
{
	struct node *port = fx_port(.program = "obey");
	struct node *other = fx_port(.program = "obey");
	struct node *socket = bind_socket(fx_socket(port, .devargs = "mode=copy", .rx_ring = 8,
						    .pool = platform_pool(POOL_TINY_BUFFERS)),
					  5);

	node_play(other, to_socket(0, 5), FRAME_MIN);
	expect_xstat(other, "xdp_lost_no_target", 1);
	node_play(port, to_socket(0, 5), FRAME_FULL);
	expect_xstat(port, "xdp_lost_too_long", 1);

	platform_exhaust(socket->options.pool, 0);
	node_play(port, to_socket(0, 5), FRAME_MIN);
	expect_xstat(port, "xdp_lost_no_mbuf", 1);
	platform_release_pools();

	socket->polled = false;
	for (uint32_t i = 0; i < 11; i++)
		node_play(port, to_socket(i, 5), FRAME_MIN);
	expect_xstat(port, "xdp_lost_target_full", 3);
	assert_int_equal(rte_eth_rx_queue_count(socket->id, 0), 8);
	node_stop(socket);
	assert_int_equal(node_stats(socket).imissed, 8);
}

PORT_TEST(a_socket_counts_no_bytes_of_a_frame_that_its_port_refuses)
{
	struct node *port = fx_port();
	struct node *socket = fx_socket(port);
	struct frame frame;

	node_resume(socket);
	frame_make(&frame, (struct script){0}, FRAME_FULL + 100);
	node_transmit(socket, 0, frame_to_mbuf(&frame, socket->options.pool, 0));
	assert_int_equal(node_stats(socket).oerrors, 1);
	assert_int_equal(node_stats(socket).opackets, 0);
	assert_int_equal(node_stats(socket).obytes, 0);
}

/* Or a copy of the frame would start with bytes of its mbuf's header, and land on another's. */
PORT_TEST(metadata_ends_when_the_application_takes_its_room)
{
	struct node *port = fx_port(.program = "obey");
	struct node *socket = fx_socket(port, .devargs = "mode=copy");
	struct rte_mbuf *mbuf = NULL;
	struct frame frame;

	node_resume(socket);
	port->polled = false;
	node_play(port, (struct script){.step.action = XDP_PASS, .meta = 200}, 100);
	fx_until(rte_eth_rx_burst(port->id, 0, &mbuf, 1) == 1);
	assert_int_equal(xdpmd_metadata_length(mbuf), 200);
	assert_non_null(rte_pktmbuf_prepend(mbuf, 120));
	assert_int_equal(xdpmd_metadata_length(mbuf), 0);
	frame_from_mbuf(&frame, mbuf);
	node_transmit(socket, 0, mbuf);
	expect_sent(port, &frame);
}

PORT_TEST(the_program_of_a_cpu_entry_reaches_a_socket)
{
	struct node *port = fx_port(.program = "obey", .rx_queues = 2);
	struct node *socket = bind_socket(fx_socket(port, .devargs = "mode=copy"), 0);
	struct script script = {.step = {SCRIPT_CPUMAP, .key = 1}, .second = {SCRIPT_XSKMAP}};

	fx_set_target("cpus", 1, FX_RING, "at_cpu");

	struct frame *frame = node_play(port, script, 100);

	frame_script(frame)->seen = (struct script_seen){100, port->ifindex};
	assert_ptr_equal(expect_passed(socket, frame)->pool, socket->options.pool);
}

PORT_TEST(a_bind_to_no_such_queue_or_a_second_mempool_is_refused)
{
	struct node *port = fx_port();
	struct node *socket = fx_socket(port, .devargs = "queue=1");
	struct node *second = fx_socket(port, .pool = platform_pool(POOL_APPLICATION));

	assert_int_equal(rte_eth_dev_start(socket->id), -EINVAL);
	assert_contains(platform_take_log(), "no queue 1");
	if (!fx_row->type->is_mac)
		return;
	node_close(socket);
	node_resume(second);
	assert_ok(node_try_probe(socket, fx_format("port=%s", port->name)));
	node_configure(socket);
	assert_int_equal(rte_eth_dev_start(socket->id), -EBUSY);
	assert_contains(platform_take_log(), "another mempool");
}

PORT_TEST(the_default_program_of_libxdp_finds_its_socket_unasked)
{
	struct node *port = fx_port(.devargs = "xdp=" LIBXDP_OBJECTS "/xsk_def_xdp_prog.o");
	struct node *socket = fx_socket(port);

	expect_passed(port, node_play(port, to_socket(1, 0), 100));
	node_resume(socket);
	expect_passed(socket, node_play(port, to_socket(2, 0), 100));
	node_stop(socket);
	expect_passed(port, node_play(port, to_socket(3, 0), 100));
}

const struct port_case socket_cases[] = {
	CASE(a_copy_socket_gets_and_sends_copies, ON_EVERY_ROW),
	CASE(a_zero_copy_socket_lends_its_mempool_while_it_is_bound, ON_EVERY_ROW),
	CASE(zero_copy_frames_lie_in_the_buffers_that_the_mac_had, ON_EVERY_MAC_ROW),
	CASE(zero_copy_frames_keep_their_address_from_wire_to_wire, ON_NET_XDP),
	CASE(a_bind_loses_no_frame_whichever_allocation_fails, ON_EVERY_ROW),
	CASE(a_mempool_with_small_buffers_cannot_be_lent, ON_EVERY_MAC),
	CASE(a_ring_waits_for_its_own_mempool_after_an_unbind, ON_EVERY_MAC),
	CASE(a_stopped_port_forgets_the_mempool_of_a_socket_that_is_gone, ON_EVERY_MAC),
	CASE(a_socket_may_start_before_its_port_and_outlast_it, ON_EVERY_ROW),
	CASE(a_socket_takes_only_what_it_is_bound_to_and_has_room_for, ON_EVERY_ROW),
	CASE(a_socket_counts_no_bytes_of_a_frame_that_its_port_refuses, ON_EVERY_MAC),
	CASE(metadata_ends_when_the_application_takes_its_room, ON_EVERY_TYPE),
	CASE(the_program_of_a_cpu_entry_reaches_a_socket, ON_EVERY_TYPE),
	CASE(a_bind_to_no_such_queue_or_a_second_mempool_is_refused, ON_EVERY_TYPE),
	CASE(the_default_program_of_libxdp_finds_its_socket_unasked, ON_EVERY_TYPE),
	{NULL},
};
