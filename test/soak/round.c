/* SPDX-License-Identifier: BSD-3-Clause */

#include "soak/round.h"

#include <unistd.h>

#define NAP_US 500
#define PATIENCE_NAPS (60 * 1000000 / NAP_US)
#define QUEUE_SIZE 256

void
round_nap(unsigned int *naps, const char *condition)
{
	if (++*naps == PATIENCE_NAPS)
		fail_msg("waited in vain for %s", condition);
	usleep(NAP_US);
}

void
round_expect_flow(enum station port, uint64_t frames)
{
	struct traffic_counts before = traffic_counts();

	round_until(traffic_counts().arrived[port] - before.arrived[port] >= frames);
	round_until(traffic_counts().left[port] > before.left[port]);
}

void
round_start(struct soak_round *round, enum station station)
{
	struct node *node = round->nodes[station];
	int result;

	/* The other port may hold the buffers that this one needs, for a moment. */
	round_until((result = rte_eth_dev_start(node->id)) != -ENOMEM);
	assert_ok(result);
	traffic_use(station, node);
}

void
round_stop(struct soak_round *round, enum station station)
{
	traffic_leave(station);
	node_stop(round->nodes[station]);
}

static void
bring_up(struct soak_round *round, enum station station)
{
	struct node *node = round->nodes[station];

	if (station != SOCKET) {
		traffic_take_cable(station, node);
		node_watch(node, RTE_ETH_EVENT_INTR_RESET);
		node->options.rx_ring = 64 << round_random(round, 3);
		node->options.tx_ring = 64 << round_random(round, 3);
	}
	node_configure(node);
	round_start(round, station);
	if (station == SOCKET) {
		fx_set_target("sockets", SOCKET_KEY, node->ifindex, NULL);
	} else {
		fx_set_target("ports", station, node->ifindex, NULL);
		fx_set_target("hashed_ports", station, node->ifindex, "at_port");
	}
}

static void
take_down(struct soak_round *round, enum station station)
{
	struct node *node = round->nodes[station];

	round_stop(round, station);
	ledger_add(&round->ledger, node);
	node_close(node);
}

static void
replace_socket(struct soak_round *round)
{
	take_down(round, SOCKET);
	assert_ok(node_try_probe(round->nodes[SOCKET],
				 fx_format("port=%s,mode=%s", round->nodes[FIRST]->name,
					   round_random(round, 3) == 0 ? "copy" : "zerocopy")));
	bring_up(round, SOCKET);
}

/* A device stays as long as one of its ports does, and with it the counts of its model. */
void
round_replace(struct soak_round *round, enum station station)
{
	if (station != SOCKET) {
		enum station from = round->siblings ? FIRST : station;
		enum station to = round->siblings ? SECOND : station;

		for (enum station port = from; port <= to; port++)
			take_down(round, port);
		for (enum station port = from; port <= to; port++) {
			node_plug(round->nodes[port]);
			bring_up(round, port);
		}
		station = from;
	}
	if (station != SECOND)
		replace_socket(round);
}

void
round_open(struct soak_round *round, unsigned int lcores)
{
	round->siblings = fx_row->type->sibling_key != NULL && round_random(round, 2) == 0;
	round->ledger.one_device = round->siblings;
	traffic_begin(round->random, lcores);
	for (enum station port = FIRST; port < PORTS; port++) {
		round->nodes[port] = node_probe(
			NODE_OPTIONS(.program = "obey", .rx_queues = CPU_QUEUE + 1,
				     .sibling = round->siblings ? round->nodes[FIRST] : NULL));
		bring_up(round, port);
	}
	round->nodes[SOCKET] = node_probe_socket(round->nodes[FIRST], NODE_OPTIONS());
	bring_up(round, SOCKET);
	fx_set_target("cpus", CPU_QUEUE, QUEUE_SIZE, "at_cpu");
}

uint64_t
round_close(struct soak_round *round)
{
	for (enum station station = FIRST; station < STATIONS; station++)
		take_down(round, station);
	traffic_end();
	return ledger_settle(&round->ledger, traffic_counts());
}
