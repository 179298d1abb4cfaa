/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs that run away, and changes that have to wait for bursts. */

#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>

#include "port/base/state.h"
#include "port/cases.h"
#include "xdp/base/clock.h"
#include "xdp/base/cpu.h"

/* Only a test that is about to fail holds a burst up for this long. */
#define HOLD_NS_MAX (30 * XDP_NS_PER_SECOND)

static struct frame *
play_stall(struct node *node, enum script_stall stall)
{
	return node_play(node, (struct script){.step.key = stall}, FRAME_MIN);
}

PORT_TEST(a_run_that_uses_up_its_time_ends_the_poll)
{
	struct node *node = fx_port(.program = "spin");
	const struct frame first = *play_stall(node, STALL_NOT);

	play_stall(node, STALL_IN_A_LOOP);
	play_stall(node, STALL_IN_A_LOOP);
	play_stall(node, STALL_NOT);
	expect_passed(node, &first);
	expect_xstat(node, "xdp_aborted", 3);
	assert_int_equal(node_xstat(node, "xdp_aborted_by_check"), 1);
	assert_int_equal(node_xstat(node, "xdp_aborted_out_of_time"), 2);
	expect_passed(node, play_stall(node, STALL_NOT));
}

static uint64_t
turns_made(void)
{
	uint64_t turns = 0;

	assert_ok(xdpmd_map_lookup(fx_map("tally"), &(uint32_t){0}, &turns));
	return turns;
}

/* Past rte_eth_rx_burst(), whose table ethdev overwrites at a stop. */
static void
poll_once(void *argument)
{
	const struct rte_eth_dev *dev = &rte_eth_devices[((struct node *)argument)->id];
	struct rte_mbuf *mbufs[FX_WINDOW];

	rte_pktmbuf_free_bulk(mbufs, dev->rx_pkt_burst(dev->data->rx_queues[0], mbufs, FX_WINDOW));
}

static void
swap(struct node *node)
{
	fx_attach(node, "pass");
}

static void
unload(struct node *node)
{
	assert_ok(xdpmd_port_detach(node->id));
}

static void
change_map(struct node *node)
{
	fx_set_target("ports", 0, node->ifindex, "at_port");
	assert_ok(xdpmd_map_delete(fx_map("ports"), &(uint32_t){0}));
}

/* Makes the change while another lcore runs away with two frames, and returns how far it got. */
static uint64_t
turns_until(struct node *node, void (*change)(struct node *node))
{
	const uint64_t aborted = node_xstat(node, "xdp_aborted");

	fx_attach(node, "stall");
	assert_ok(xdpmd_map_update(fx_map("tally"), &(uint32_t){0}, &(uint64_t){0}, BPF_ANY));
	play_stall(node, STALL_IN_HELPERS);
	play_stall(node, STALL_IN_HELPERS);
	platform_launch(poll_once, node);
	fx_until(turns_made() > 0);
	change(node);
	assert_int_equal(node_xstat(node, "xdp_aborted"), aborted + 2);
	platform_join();
	return turns_made();
}

/* Turns measure CPU time, so the load on the machine hardly matters. */
PORT_TEST(a_change_of_a_port_cuts_a_runaway_short_and_one_of_a_map_does_not)
{
	struct node *node = fx_port();

	node->polled = false;
	/* Compiling these must not count as the time that the change takes. */
	fx_program("pass");
	fx_program("at_port");

	const uint64_t uncut = turns_until(node, change_map);

	assert_in_range(turns_until(node, swap), 1, uncut / 2);
	assert_in_range(turns_until(node, unload), 1, uncut / 2);
	assert_in_range(turns_until(node, node_stop), 1, uncut / 2);
	assert_int_equal(node_xstat(node, "xdp_aborted_out_of_time"), 4);
}

static void *
run_away_on_the_shared_cpu(void *program)
{
	struct frame frame;

	frame_make(&frame, (struct script){.step.key = STALL_IN_HELPERS}, FRAME_MIN);
	xdpmd_program_test_run(program,
			       &(struct xdpmd_test_run){sizeof(struct xdpmd_test_run), frame.bytes,
							FRAME_MIN, .repeat = 1000});
	return NULL;
}

static void *
enter_in_a_hurry(void *argument __rte_unused)
{
	xdp_hurry_begin();
	xdp_cpu_leave(xdp_cpu_enter());
	xdp_hurry_end();
	return NULL;
}

/* The thousand runs would take half an hour. */
PORT_TEST(a_change_that_needs_the_shared_cpu_cuts_a_runaway_short_there)
{
	pthread_t runaway, change;

	assert_int_equal(
		pthread_create(&runaway, NULL, run_away_on_the_shared_cpu, fx_program("stall")), 0);
	fx_until(turns_made() > 0);
	assert_int_equal(pthread_create(&change, NULL, enter_in_a_hurry, NULL), 0);
	fx_until(pthread_tryjoin_np(change, NULL) == 0);
	pthread_join(runaway, NULL);
}

static struct {
	bool began;
	bool released;
	bool gave_up;
} hold;

/* Stands for a burst that nothing can cut short, such as that of a preempted lcore. */
static void
hold_burst(void *argument __rte_unused)
{
	const uint64_t deadline = xdp_clock_ns(CLOCK_MONOTONIC) + HOLD_NS_MAX;
	struct xdp_run *run = xdp_cpu_enter();

	port_publish(hold.began, true);
	while (!port_observe(hold.released) && !hold.gave_up) {
		hold.gave_up = xdp_clock_ns(CLOCK_MONOTONIC) > deadline;
		sched_yield();
	}
	xdp_cpu_leave(run);
}

static void *
detach(void *node)
{
	xdpmd_port_detach(((struct node *)node)->id);
	return NULL;
}

static void *
stop(void *node)
{
	rte_eth_dev_stop(((struct node *)node)->id);
	return NULL;
}

static void *
delete_target(void *map)
{
	xdpmd_map_delete(map, &(uint32_t){0});
	return NULL;
}

static uint32_t
program_id(const struct node *node)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};

	assert_ok(xdpmd_port_query(node->id, &info));
	xdpmd_object_close(info.object);
	return info.program_id;
}

PORT_TEST(changes_that_wait_for_a_burst_hold_nobody_up)
{
	struct node *unloaded = fx_port(.program = "pass"), *stopped = fx_port(),
		    *other = fx_port();
	const struct xdpmd_route route = {sizeof(route), AF_INET, XDPMD_ROUTE_BLACKHOLE};
	pthread_t threads[3];
	uint64_t value;

	fx_set_target("ports", 0, other->ifindex, NULL);
	stopped->polled = false;
	memset(&hold, 0, sizeof(hold));
	platform_launch(hold_burst, NULL);
	fx_until(port_observe(hold.began));

	assert_int_equal(pthread_create(&threads[0], NULL, detach, unloaded), 0);
	fx_until(program_id(unloaded) == 0);
	assert_int_equal(pthread_create(&threads[1], NULL, stop, stopped), 0);
	fx_until(!port_observe(port_find(stopped->id)->state->up));
	assert_int_equal(pthread_create(&threads[2], NULL, delete_target, fx_map("ports")), 0);
	fx_until(xdpmd_map_lookup(fx_map("ports"), &(uint32_t){0}, &value) == -ENOENT);

	expect_passed(other, play_stall(other, STALL_NOT));
	assert_int_equal(node_stats(other).ipackets, 1);
	assert_true(node_link(other).link_status);
	fx_set_target("hashed_ports", 0, other->ifindex, NULL);
	assert_ok(xdpmd_route_add(&route));
	assert_ok(xdpmd_route_delete(&route));

	port_publish(hold.released, true);
	for (size_t i = 0; i < RTE_DIM(threads); i++)
		pthread_join(threads[i], NULL);
	platform_join();
	assert_false(hold.gave_up);
}

const struct port_case wait_cases[] = {
	CASE(a_run_that_uses_up_its_time_ends_the_poll, ON_EVERY_TYPE),
	CASE(a_change_of_a_port_cuts_a_runaway_short_and_one_of_a_map_does_not, ON_NET_XDP),
	CASE(a_change_that_needs_the_shared_cpu_cuts_a_runaway_short_there, ON_NET_XDP),
	CASE(changes_that_wait_for_a_burst_hold_nobody_up, ON_EVERY_TYPE),
	{NULL},
};
