/* SPDX-License-Identifier: BSD-3-Clause */

/* The test as an application that sleeps on Rx interrupts. fx_poll() leaves its ports alone. */

#ifndef TEST_PORT_SLEEPER_H
#define TEST_PORT_SLEEPER_H

#include "port/fixture.h"

#define SLEEPER_PATIENCE_MS 20000

/* As fx_port(), with Rx interrupts. */
#define fx_sleeper(...) node_listen(fx_port(.conf.intr_conf.rxq = 1, __VA_ARGS__))

/* Adds the queues of a started port to this thread's epoll instance. */
struct node *node_listen(struct node *node);

/* Polls the queue, and enables its interrupt, until that leaves it asleep. */
void node_sleep(struct node *node, uint16_t queue);

/* Whether the queue is woken within that time. It looks at no other queue. */
bool node_is_woken(const struct node *node, uint16_t queue, int milliseconds);

/* Fails unless rte_epoll_wait() names the queue in good time. It then disables the interrupt. */
void expect_woken(const struct node *node, uint16_t queue);

/* Sleeps and polls by turns until the frame has passed. It never polls without being woken. */
void expect_woken_for(struct node *node, uint16_t queue, const struct frame *frame);

#endif
