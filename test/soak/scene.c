/* SPDX-License-Identifier: BSD-3-Clause */

#include "soak/scene.h"

#include <unistd.h>

#define NAP_US 500
#define PATIENCE_NAPS (60 * 1000000 / NAP_US)
#define QUEUE_SIZE 256

void
scene_nap(unsigned int *naps, const char *condition)
{
	if (++*naps == PATIENCE_NAPS)
		fail_msg("waited in vain for %s", condition);
	usleep(NAP_US);
}

void
scene_expect_flow(enum station port, uint64_t frames)
{
	struct traffic_counts before = traffic_counts();

	scene_until(traffic_counts().arrived[port] - before.arrived[port] >= frames);
	scene_until(traffic_counts().left[port] > before.left[port]);
}

void
scene_start(struct scene *scene, enum station station)
{
	struct node *node = scene->nodes[station];
	int result;

	/* The other port may hold the buffers that this one needs, for a moment. */
	scene_until((result = rte_eth_dev_start(node->id)) != -ENOMEM);
	assert_ok(result);
	traffic_use(station, node);
}

void
scene_stop(struct scene *scene, enum station station)
{
	traffic_leave(station);
	node_stop(scene->nodes[station]);
}

static void
bring_up(struct scene *scene, enum station station)
{
	struct node *node = scene->nodes[station];

	if (station != SOCKET) {
		traffic_take_cable(station, node);
		assert_ok(rte_eth_dev_callback_register(node->id, RTE_ETH_EVENT_INTR_RESET,
							fx_count_event,
							&scene->reset_events[station]));
		node->options.rx_ring = 64 << scene_random(scene, 3);
		node->options.tx_ring = 64 << scene_random(scene, 3);
	}
	node_configure(node);
	scene_start(scene, station);
	if (station == SOCKET) {
		fx_set_target("sockets", SOCKET_KEY, node->ifindex, NULL);
	} else {
		fx_set_target("ports", station, node->ifindex, NULL);
		fx_set_target("hashed_ports", station, node->ifindex, "at_port");
	}
}

static void
take_down(struct scene *scene, enum station station)
{
	struct node *node = scene->nodes[station];

	scene_stop(scene, station);
	ledger_add(&scene->ledger, node);
	if (station != SOCKET)
		rte_eth_dev_callback_unregister(node->id, RTE_ETH_EVENT_INTR_RESET, fx_count_event,
						&scene->reset_events[station]);
	node_close(node);
}

static void
replace_socket(struct scene *scene)
{
	take_down(scene, SOCKET);
	assert_ok(node_try_probe(scene->nodes[SOCKET],
				 fx_format("port=%s,mode=%s", scene->nodes[FIRST]->name,
					   scene_random(scene, 3) == 0 ? "copy" : "zerocopy")));
	bring_up(scene, SOCKET);
}

/* A device stays as long as one of its ports does, and with it the counts of its model. */
void
scene_replace(struct scene *scene, enum station station)
{
	if (station != SOCKET) {
		enum station from = scene->siblings ? FIRST : station;
		enum station to = scene->siblings ? SECOND : station;

		for (enum station port = from; port <= to; port++)
			take_down(scene, port);
		for (enum station port = from; port <= to; port++) {
			node_plug(scene->nodes[port]);
			bring_up(scene, port);
		}
		station = from;
	}
	if (station != SECOND)
		replace_socket(scene);
}

void
scene_open(struct scene *scene, unsigned int lcores)
{
	scene->siblings = fx_row->type->sibling_key != NULL && scene_random(scene, 2) == 0;
	scene->ledger.one_device = scene->siblings;
	traffic_begin(scene->random, lcores);
	for (enum station port = FIRST; port < PORTS; port++) {
		scene->nodes[port] = node_probe(
			NODE_OPTIONS(.program = "obey", .rx_queues = CPU_QUEUE + 1,
				     .sibling = scene->siblings ? scene->nodes[FIRST] : NULL));
		bring_up(scene, port);
	}
	scene->nodes[SOCKET] = node_probe_socket(scene->nodes[FIRST], NODE_OPTIONS());
	bring_up(scene, SOCKET);
	fx_set_target("cpus", CPU_QUEUE, QUEUE_SIZE, "at_cpu");
}

uint64_t
scene_close(struct scene *scene)
{
	for (enum station station = FIRST; station < STATIONS; station++)
		take_down(scene, station);
	traffic_end();
	return ledger_settle(&scene->ledger, traffic_counts());
}
