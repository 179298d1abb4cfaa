/* SPDX-License-Identifier: BSD-3-Clause */

/* The control operations and faults of the soak. */

#include <unistd.h>

#include "model/host/bus.h"
#include "soak/round.h"

#define REPEATS 8

static void
pause_briefly(struct soak_round *round)
{
	usleep(round_random(round, 2000));
}

static void
swap_programs(struct soak_round *round, enum station port)
{
	static const char *const programs[] = {"obey", "obey_read_only", "pass", "bounce", NULL};

	for (int i = 0; i < REPEATS; i++) {
		const char *program = programs[round_random(round, RTE_DIM(programs))];

		if (program == NULL)
			assert_ok(xdpmd_port_detach(round->nodes[port]->id));
		else
			fx_attach(round->nodes[port], program);
		pause_briefly(round);
	}
	fx_attach(round->nodes[port], programs[round_random(round, 2)]);
}

static void
update_maps(struct soak_round *round, enum station port)
{
	for (int i = 0; i < REPEATS; i++) {
		const char *map = round_random(round, 2) == 0 ? "ports" : "hashed_ports";
		uint32_t key = round_random(round, PORT_KEYS);
		uint32_t cpu = CPU_QUEUE;

		xdpmd_map_delete(fx_map(map), &key);
		assert_ok(xdpmd_map_delete(fx_map("cpus"), &cpu));
		pause_briefly(round);
		fx_set_target(map, key, round->nodes[port ^ key]->ifindex,
			      round_random(round, 2) == 0 ? "at_port" : NULL);
		fx_set_target("cpus", cpu, 16 << round_random(round, 5),
			      round_random(round, 2) == 0 ? "at_cpu" : NULL);
	}
}

static void
restart_port(struct soak_round *round, enum station port)
{
	round_stop(round, port);
	pause_briefly(round);
	round_start(round, port);
}

static void
restart_socket(struct soak_round *round, enum station port __rte_unused)
{
	restart_port(round, SOCKET);
}

static void
replace_socket(struct soak_round *round, enum station port __rte_unused)
{
	round_replace(round, SOCKET);
}

/* The lcores go on using the queues. */
static void
restart_queues(struct soak_round *round, enum station port)
{
	uint16_t id = round->nodes[port]->id;
	uint16_t queue = round_random(round, CPU_QUEUE + 1);
	int rx = rte_eth_dev_rx_queue_stop(id, queue);
	int tx = rte_eth_dev_tx_queue_stop(id, 0);

	assert_true(rx == 0 || rx == -ENOTSUP);
	assert_true(tx == 0 || tx == -ENOTSUP || tx == -EBUSY);
	pause_briefly(round);
	if (rx == 0) {
		round_until((rx = rte_eth_dev_rx_queue_start(id, queue)) != -ENOMEM);
		assert_ok(rx);
	}
	if (tx == 0)
		assert_ok(rte_eth_dev_tx_queue_start(id, 0));
}

static void
empty_mempools(struct soak_round *round, enum station port)
{
	for (int i = 0; i < REPEATS; i++) {
		platform_exhaust(round->nodes[i % 2 == 0 ? port : SOCKET]->options.pool,
				 round_random(round, 8));
		pause_briefly(round);
	}
	platform_release_pools();
}

static struct model *
model_at(const struct soak_round *round, enum station port)
{
	return model_of_port(round->nodes[port]->id);
}

/* These stay until the next such event, or until the port is replaced. */
static void
spoil_frames(struct soak_round *round, enum station port)
{
	static const enum model_fault faults[] = {MODEL_FAULT_RX_OVERRUN, MODEL_FAULT_RX_ERROR,
						  MODEL_FAULT_RX_LENGTH};

	for (size_t i = 0; i < RTE_DIM(faults); i++)
		model_fault_inject(model_at(round, port), faults[i], round_random(round, 100),
				   2 + round_random(round, 2000));
}

static bool
link_is_up(const struct soak_round *round, enum station port)
{
	return node_link(round->nodes[port]).link_status == RTE_ETH_LINK_UP;
}

/* Some flaps are over before the driver looks. */
static void
flap_link(struct soak_round *round, enum station port)
{
	model_fault_inject(model_at(round, port), MODEL_FAULT_LINK_FLAP, 0, 0);
	pause_briefly(round);
	if (round_random(round, 2) == 0)
		link_is_up(round, port);
	pause_briefly(round);
	model_fault_heal(model_at(round, port), MODEL_FAULT_LINK_FLAP);
	round_until(link_is_up(round, FIRST) && link_is_up(round, SECOND));
}

static void
hold_link_down(struct soak_round *round, enum station port)
{
	assert_ok(rte_eth_dev_set_link_down(round->nodes[port]->id));
	pause_briefly(round);
	assert_ok(rte_eth_dev_set_link_up(round->nodes[port]->id));
	round_until(link_is_up(round, port));
}

/* A MAC may halt without waiting for a busy bit. */
static void
stop_stuck_port(struct soak_round *round, enum station station)
{
	traffic_leave(station);
	round->nodes[station]->polled = false;

	int result = rte_eth_dev_stop(round->nodes[station]->id);

	assert_true(result == 0 || result == -ETIMEDOUT);
}

/* As an application does: waits to be told, then stops, resets, configures and starts. */
static void
break_and_reset(struct soak_round *round, enum station port, enum model_fault fault)
{
	enum station from = round->siblings ? FIRST : port;
	enum station to = round->siblings ? SECOND : port;
	unsigned int before = node_events(round->nodes[port], RTE_ETH_EVENT_INTR_RESET);

	model_fault_inject(model_at(round, port), fault, round_random(round, 100), 0);
	round_until(node_events(round->nodes[port], RTE_ETH_EVENT_INTR_RESET) > before);
	for (enum station each = from; each <= to; each++) {
		if (fault == MODEL_FAULT_VANISH)
			ledger_note_vanishing(&round->ledger, round->nodes[each]);
		if (fault == MODEL_FAULT_STUCK)
			stop_stuck_port(round, each);
		else
			round_stop(round, each);
	}
	/* The driver has to end a stall by itself. */
	if (fault != MODEL_FAULT_TX_STALL)
		model_fault_heal(model_at(round, port), fault);
	for (enum station each = from; each <= to; each++)
		assert_ok(rte_eth_dev_reset(round->nodes[each]->id));
	for (enum station each = from; each <= to; each++) {
		node_configure(round->nodes[each]);
		round_start(round, each);
	}
}

static void
vanish(struct soak_round *round, enum station port)
{
	break_and_reset(round, port, MODEL_FAULT_VANISH);
}

static void
stall_tx(struct soak_round *round, enum station port)
{
	break_and_reset(round, port, MODEL_FAULT_TX_STALL);
}

static void
stick_registers(struct soak_round *round, enum station port)
{
	break_and_reset(round, port, MODEL_FAULT_STUCK);
}

const struct event events[EVENTS] = {
	{"swap programs", swap_programs, ANY_PORT},
	{"update maps", update_maps, ANY_PORT},
	{"restart port", restart_port, ANY_PORT},
	{"replace port", round_replace, ANY_PORT},
	{"restart socket", restart_socket, ANY_PORT},
	{"replace socket", replace_socket, ANY_PORT},
	{"restart queues", restart_queues, ANY_PORT},
	{"empty mempools", empty_mempools, ANY_PORT},
	{"hold link down", hold_link_down, ANY_PORT},
	{"spoil frames", spoil_frames, MAC_PORT},
	{"flap link", flap_link, MAC_PORT},
	{"vanish", vanish, MAC_PORT},
	{"stall Tx", stall_tx, MAC_PORT_SLOWLY},
	{"stick registers", stick_registers, MAC_PORT_SLOWLY},
};
