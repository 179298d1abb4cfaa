/* SPDX-License-Identifier: BSD-3-Clause */

/* The control operations and faults of the soak. */

#include <unistd.h>

#include "model/bus.h"
#include "soak/scene.h"

#define REPEATS 8

static void
pause_briefly(struct scene *scene)
{
	usleep(scene_random(scene, 2000));
}

static void
swap_programs(struct scene *scene, enum station port)
{
	static const char *const programs[] = {"obey", "obey_read_only", "pass", "bounce", NULL};

	for (int i = 0; i < REPEATS; i++) {
		const char *program = programs[scene_random(scene, RTE_DIM(programs))];

		if (program == NULL)
			assert_ok(xdpmd_port_detach(scene->nodes[port]->id));
		else
			fx_attach(scene->nodes[port], program);
		pause_briefly(scene);
	}
	fx_attach(scene->nodes[port], programs[scene_random(scene, 2)]);
}

static void
update_maps(struct scene *scene, enum station port)
{
	for (int i = 0; i < REPEATS; i++) {
		const char *map = scene_random(scene, 2) == 0 ? "ports" : "hashed_ports";
		uint32_t key = scene_random(scene, PORT_KEYS);
		uint32_t cpu = CPU_QUEUE;

		xdpmd_map_delete(fx_map(map), &key);
		assert_ok(xdpmd_map_delete(fx_map("cpus"), &cpu));
		pause_briefly(scene);
		fx_set_target(map, key, scene->nodes[port ^ key]->ifindex,
			      scene_random(scene, 2) == 0 ? "at_port" : NULL);
		fx_set_target("cpus", cpu, 16 << scene_random(scene, 5),
			      scene_random(scene, 2) == 0 ? "at_cpu" : NULL);
	}
}

static void
restart_port(struct scene *scene, enum station port)
{
	scene_stop(scene, port);
	pause_briefly(scene);
	scene_start(scene, port);
}

static void
restart_socket(struct scene *scene, enum station port __rte_unused)
{
	restart_port(scene, SOCKET);
}

static void
replace_socket(struct scene *scene, enum station port __rte_unused)
{
	scene_replace(scene, SOCKET);
}

/* The lcores go on using the queues. */
static void
restart_queues(struct scene *scene, enum station port)
{
	uint16_t id = scene->nodes[port]->id;
	uint16_t queue = scene_random(scene, CPU_QUEUE + 1);
	int rx = rte_eth_dev_rx_queue_stop(id, queue);
	int tx = rte_eth_dev_tx_queue_stop(id, 0);

	assert_true(rx == 0 || rx == -ENOTSUP);
	assert_true(tx == 0 || tx == -ENOTSUP || tx == -EBUSY);
	pause_briefly(scene);
	if (rx == 0) {
		scene_until((rx = rte_eth_dev_rx_queue_start(id, queue)) != -ENOMEM);
		assert_ok(rx);
	}
	if (tx == 0)
		assert_ok(rte_eth_dev_tx_queue_start(id, 0));
}

static void
empty_mempools(struct scene *scene, enum station port)
{
	for (int i = 0; i < REPEATS; i++) {
		platform_exhaust(scene->nodes[i % 2 == 0 ? port : SOCKET]->options.pool,
				 scene_random(scene, 8));
		pause_briefly(scene);
	}
	platform_release_pools();
}

static struct model *
model_at(const struct scene *scene, enum station port)
{
	return model_of_port(scene->nodes[port]->id);
}

/* These stay until the next such event, or until the port is replaced. */
static void
spoil_frames(struct scene *scene, enum station port)
{
	static const enum model_fault faults[] = {MODEL_FAULT_RX_OVERRUN, MODEL_FAULT_RX_ERROR,
						  MODEL_FAULT_RX_LENGTH};

	for (size_t i = 0; i < RTE_DIM(faults); i++)
		model_fault_inject(model_at(scene, port), faults[i], scene_random(scene, 100),
				   2 + scene_random(scene, 2000));
}

static bool
link_is_up(const struct scene *scene, enum station port)
{
	struct rte_eth_link link;

	assert_ok(rte_eth_link_get_nowait(scene->nodes[port]->id, &link));
	return link.link_status == RTE_ETH_LINK_UP;
}

/* Some flaps are over before the driver looks. */
static void
flap_link(struct scene *scene, enum station port)
{
	model_fault_inject(model_at(scene, port), MODEL_FAULT_LINK_FLAP, 0, 0);
	pause_briefly(scene);
	if (scene_random(scene, 2) == 0)
		link_is_up(scene, port);
	pause_briefly(scene);
	model_fault_heal(model_at(scene, port), MODEL_FAULT_LINK_FLAP);
	scene_until(link_is_up(scene, FIRST) && link_is_up(scene, SECOND));
}

static void
hold_link_down(struct scene *scene, enum station port)
{
	assert_ok(rte_eth_dev_set_link_down(scene->nodes[port]->id));
	pause_briefly(scene);
	assert_ok(rte_eth_dev_set_link_up(scene->nodes[port]->id));
	scene_until(link_is_up(scene, port));
}

/* As an application does: waits to be told, then stops, resets, configures and starts. */
static void
break_and_reset(struct scene *scene, enum station port, enum model_fault fault)
{
	enum station from = scene->siblings ? FIRST : port;
	enum station to = scene->siblings ? SECOND : port;
	unsigned int before = __atomic_load_n(&scene->reset_events[port], __ATOMIC_RELAXED);

	model_fault_inject(model_at(scene, port), fault, scene_random(scene, 100), 0);
	scene_until(__atomic_load_n(&scene->reset_events[port], __ATOMIC_RELAXED) > before);
	for (enum station each = from; each <= to; each++) {
		if (fault == MODEL_FAULT_VANISH)
			ledger_note_vanishing(&scene->ledger, scene->nodes[each]);
		scene_stop(scene, each);
	}
	/* The driver has to end a stall by itself. */
	if (fault != MODEL_FAULT_TX_STALL)
		model_fault_heal(model_at(scene, port), fault);
	for (enum station each = from; each <= to; each++)
		assert_ok(rte_eth_dev_reset(scene->nodes[each]->id));
	for (enum station each = from; each <= to; each++) {
		node_configure(scene->nodes[each]);
		scene_start(scene, each);
	}
}

static void
vanish(struct scene *scene, enum station port)
{
	break_and_reset(scene, port, MODEL_FAULT_VANISH);
}

static void
stall_tx(struct scene *scene, enum station port)
{
	break_and_reset(scene, port, MODEL_FAULT_TX_STALL);
}

static void
stick_registers(struct scene *scene, enum station port)
{
	break_and_reset(scene, port, MODEL_FAULT_STUCK);
}

const struct event events[EVENTS] = {
	{"swap programs", swap_programs, ANY_PORT},
	{"update maps", update_maps, ANY_PORT},
	{"restart port", restart_port, ANY_PORT},
	{"replace port", scene_replace, ANY_PORT},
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
