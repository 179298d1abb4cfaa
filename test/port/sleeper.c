/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/sleeper.h"

#include <poll.h>
#include <sys/eventfd.h>

#define EVENTS_MAX 16
/* An interrupt that was on its way may wake a queue for nothing, but only so often. */
#define FALSE_ALARMS_MAX 8

static void *
token(const struct node *node, uint16_t queue)
{
	return (void *)(uintptr_t)(node->id << 16 | queue);
}

struct node *
node_listen(struct node *node)
{
	node->polled = false;
	for (uint16_t i = 0; i < node->options.rx_queues; i++)
		assert_ok(rte_eth_dev_rx_intr_ctl_q(node->id, i, RTE_EPOLL_PER_THREAD,
						    RTE_INTR_EVENT_ADD, token(node, i)));
	return node;
}

bool
node_is_woken(const struct node *node, uint16_t queue, int milliseconds)
{
	struct pollfd file = {rte_eth_dev_rx_intr_ctl_q_get_fd(node->id, queue), POLLIN};
	eventfd_t count;

	assert_true(file.fd >= 0);
	return poll(&file, 1, milliseconds) == 1 && eventfd_read(file.fd, &count) == 0;
}

void
node_sleep(struct node *node, uint16_t queue)
{
	unsigned int tries = 0;

	do {
		assert_true(tries++ < FIFO_SIZE);
		assert_ok(rte_eth_dev_rx_intr_disable(node->id, queue));
		node_poll_queue(node, queue);
		assert_ok(rte_eth_dev_rx_intr_enable(node->id, queue));
	} while (node_is_woken(node, queue, 0));
}

void
expect_woken(const struct node *node, uint16_t queue)
{
	struct rte_epoll_event events[EVENTS_MAX];

	for (bool woken = false; !woken;) {
		int count = rte_epoll_wait(RTE_EPOLL_PER_THREAD, events, EVENTS_MAX,
					   SLEEPER_PATIENCE_MS);

		if (count <= 0)
			fail_msg("queue %u of %s was never woken", queue, node->name);
		for (int i = 0; i < count; i++)
			woken |= events[i].epdata.data == token(node, queue);
	}
	assert_ok(rte_eth_dev_rx_intr_disable(node->id, queue));
}

void
expect_woken_for(struct node *node, uint16_t queue, const struct frame *frame)
{
	for (unsigned int alarms = 0; fifo_count(&node->passed) == 0; alarms++) {
		assert_true(alarms < FALSE_ALARMS_MAX);
		if (alarms > 0)
			assert_ok(rte_eth_dev_rx_intr_enable(node->id, queue));
		expect_woken(node, queue);
		node_poll_queue(node, queue);
	}
	assert_int_equal(expect_passed(node, frame)->queue, queue);
}
