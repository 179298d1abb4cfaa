/* SPDX-License-Identifier: BSD-3-Clause */

/* A port that scatters: 9,000 bytes over default mbufs, or else its largest MTU over tiny ones. */

#ifndef TEST_PORT_SCATTER_PORT_H
#define TEST_PORT_SCATTER_PORT_H

#include "port/cases.h"

#define SCATTER_MTU 9000
#define SCATTER_SMALL_RING 16

/* As fx_port(). It skips the case on a MAC that cannot scatter. */
#define scatter_port(...) node_start(scatter_probe(NODE_OPTIONS(__VA_ARGS__)))

struct node *scatter_probe(const struct node_options *options);

/* The longest untagged frame, and what one buffer holds. */
uint32_t scatter_longest(const struct node *node);
uint32_t scatter_piece(const struct node *node);

/* A length that follows from a number: the longest, one near the end of a buffer, or any. */
uint32_t scatter_length_for(const struct node *node, uint32_t number);

/* Frames of such lengths must pass whole, for more than a lap of the ring. */
void scatter_expect_traffic(struct node *node);

#endif
