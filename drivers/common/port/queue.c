/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/queue.h"

#include <stdlib.h>

#include <rte_malloc.h>

#include "port/datapath/cpumap_queue.h"
#include "port/datapath/redirect_batch.h"
#include "port/datapath/tx.h"
#include "port/datapath/wake.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"

struct port_rx_ring *
port_rx_ring(const struct port *port, uint16_t index)
{
	struct port_rx_queue *queue = index < port->rx_ring_count ? port->state->rx[index] : NULL;

	return queue != NULL && queue->setup.ring_done ? &queue->ring : NULL;
}

struct port_tx_ring *
port_tx_ring(const struct port *port, uint16_t index)
{
	struct port_tx_queue *queue = index < port->tx_ring_count ? port->state->tx[index] : NULL;

	return queue != NULL && queue->setup.ring_done ? &queue->ring : NULL;
}

static void *
allocate(size_t size, unsigned int socket)
{
	void *memory = rte_zmalloc_socket("xdpmd queue", size, RTE_CACHE_LINE_SIZE, socket);

	if (memory == NULL)
		xdp_fail_memory();
	return memory;
}

static struct port_rx_queue *
obtain_rx_queue(struct port *port, uint16_t index, unsigned int socket)
{
	struct port_rx_queue *queue = port->state->rx[index];

	if (queue != NULL)
		return queue;
	queue = allocate(sizeof(*queue), socket);
	if (queue == NULL)
		return NULL;
	queue->cpumap_queue = port_cpumap_new();
	if (queue->cpumap_queue == NULL) {
		rte_free(queue);
		return NULL;
	}
	queue->state = port->state;
	queue->ring.port = port;
	queue->ring.index = index;
	port_publish(port->state->rx[index], queue);
	return queue;
}

static struct port_tx_queue *
obtain_tx_queue(struct port *port, uint16_t index, unsigned int socket)
{
	struct port_tx_queue *queue = port->state->tx[index];

	if (queue != NULL)
		return queue;
	queue = allocate(sizeof(*queue), socket);
	if (queue == NULL)
		return NULL;
	queue->ring_owner = queue;
	queue->ring.port = port;
	queue->ring.index = index;
	rte_spinlock_init(&queue->ring.lock);
	port_publish(port->state->tx[index], queue);
	return queue;
}

static void
release_rx_ring(struct port_rx_queue *queue)
{
	const struct port_ops *ops = queue->ring.port->driver->ops;

	if (queue->setup.ring_done && ops->rx_release != NULL)
		ops->rx_release(&queue->ring);
	queue->setup.ring_done = false;
}

static void
release_tx_ring(struct port_tx_queue *queue)
{
	const struct port_ops *ops = queue->ring.port->driver->ops;

	if (queue->setup.ring_done && ops->tx_release != NULL)
		ops->tx_release(&queue->ring);
	queue->setup.ring_done = false;
}

static int
set_up_rx_ring(struct port_rx_queue *queue)
{
	struct port_rx_ring *ring = &queue->ring;
	const struct port_ops *ops = ring->port->driver->ops;

	if (queue->setup.ring_done || ring->index >= ring->port->rx_ring_count)
		return 0;
	ring->pool = queue->own_pool;

	int result =
		ops->rx_setup(ring, queue->setup.descriptors, queue->setup.socket, &queue->conf);

	queue->setup.ring_done = result == 0;
	if (result == 0 && ops->rx_accept_pool != NULL)
		result = ops->rx_accept_pool(ring, ring->pool);
	if (result == 0)
		return 0;
	release_rx_ring(queue);
	return xdp_fail_in(result, "Rx queue %u", ring->index);
}

static int
set_up_tx_ring(struct port_tx_queue *queue)
{
	struct port_tx_ring *ring = &queue->ring;

	if (queue->setup.ring_done || ring->index >= ring->port->tx_ring_count)
		return 0;

	int result = ring->port->driver->ops->tx_setup(ring, queue->setup.descriptors,
						       queue->setup.socket, &queue->conf);

	queue->setup.ring_done = result == 0;
	return result < 0 ? xdp_fail_in(result, "Tx queue %u", ring->index) : 0;
}

static int
set_up_rx_queue(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors, unsigned int socket,
		const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	if (pool == NULL)
		return port_finish(port, xdp_fail(EINVAL, "an Rx queue takes a single mempool"));
	port_warn_of_pool(port, pool);

	struct port_rx_queue *queue = obtain_rx_queue(port, index, socket);

	if (queue == NULL)
		return port_finish(port, -ENOMEM);
	release_rx_ring(queue);
	queue->setup = (struct port_queue_setup){.descriptors = descriptors, .socket = socket};
	queue->conf = *conf;
	queue->own_pool = pool;

	int result = set_up_rx_ring(queue);

	queue->setup.done = result == 0;
	dev->data->rx_queues[index] = result == 0 ? queue : NULL;
	return port_finish(port, result);
}

static int
set_up_tx_queue(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors, unsigned int socket,
		const struct rte_eth_txconf *conf)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	struct port_tx_queue *queue = obtain_tx_queue(port, index, socket);

	if (queue == NULL)
		return port_finish(port, -ENOMEM);
	release_tx_ring(queue);
	queue->setup = (struct port_queue_setup){.descriptors = descriptors, .socket = socket};
	queue->conf = *conf;

	int result = set_up_tx_ring(queue);

	queue->setup.done = result == 0;
	dev->data->tx_queues[index] = result == 0 ? queue : NULL;
	return port_finish(port, result);
}

static void
release_rx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	struct port_rx_queue *queue = port_of(dev)->state->rx[index];

	port_lock_for_change();
	release_rx_ring(queue);
	queue->setup.done = false;
	port_unlock();
}

static void
release_tx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	struct port_tx_queue *queue = port_of(dev)->state->tx[index];

	port_lock_for_change();
	release_tx_ring(queue);
	queue->setup.done = false;
	port_unlock();
}

void
port_release_rings(struct port *port)
{
	for (unsigned int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++) {
		if (port->state->rx[i] != NULL)
			release_rx_ring(port->state->rx[i]);
		if (port->state->tx[i] != NULL)
			release_tx_ring(port->state->tx[i]);
	}
}

void
port_free_queues(struct port *port)
{
	for (unsigned int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++) {
		if (port->state->rx[i] != NULL)
			free(port->state->rx[i]->cpumap_queue);
		rte_free(port->state->rx[i]);
		rte_free(port->state->tx[i]);
	}
}

/* A ring runs while any of its queues does. Without queues, it runs for programs alone. */
static bool
tx_ring_is_wanted(const struct port *port, uint16_t index)
{
	uint16_t count = port->dev->data->nb_tx_queues;

	for (unsigned int i = index; i < count; i += port->tx_ring_count)
		if (port->state->tx[i]->setup.started)
			return true;
	return count == 0;
}

static int
prepare_ring_for_programs(struct port *port)
{
	const struct rte_eth_dev_info *info = &port->state->info;
	struct port_tx_queue *queue = obtain_tx_queue(port, 0, SOCKET_ID_ANY);

	if (queue == NULL)
		return -ENOMEM;
	queue->setup.socket = SOCKET_ID_ANY;
	queue->setup.descriptors = info->default_txportconf.ring_size > 0
					   ? info->default_txportconf.ring_size
					   : RTE_ETH_DEV_FALLBACK_TX_RINGSIZE;
	queue->conf = info->default_txconf;
	return 0;
}

static int
prepare_tx(struct port *port)
{
	uint16_t count = port->dev->data->nb_tx_queues;
	int result = count == 0 && port->tx_ring_count > 0 ? prepare_ring_for_programs(port) : 0;

	for (uint16_t i = 0; i < count; i++) {
		struct port_tx_queue *queue = port->state->tx[i];

		if (queue == NULL || !queue->setup.done)
			return xdp_fail(EINVAL, "Tx queue %u is not set up", i);
		queue->setup.started = !queue->conf.tx_deferred_start;
		port_publish(queue->ring_owner, port_ring_owner(port, i));
	}
	for (uint16_t i = 0; i < port->tx_ring_count && result == 0; i++) {
		port->state->tx[i]->ring.started = tx_ring_is_wanted(port, i);
		result = set_up_tx_ring(port->state->tx[i]);
	}
	return result;
}

int
port_prepare_queues(struct port *port)
{
	int result = prepare_tx(port);

	for (uint16_t i = 0; i < port->dev->data->nb_rx_queues && result == 0; i++) {
		struct port_rx_queue *queue = port->state->rx[i];

		if (queue == NULL || !queue->setup.done)
			return xdp_fail(EINVAL, "Rx queue %u is not set up", i);
		queue->setup.started = !queue->conf.rx_deferred_start;
		queue->ring.started = queue->setup.started && i < port->rx_ring_count;
		queue->ring_owner = port_ring_owner(port, i);
		result = set_up_rx_ring(queue);
		queue->in_software = port->state->software_checksums != 0 ||
				     port->state->rss != NULL || queue->ring.refill_chains != NULL;
		if (result == 0 && i < port->rx_ring_count)
			result = port_choose_pool(queue);
	}
	return result;
}

static uint8_t
ethdev_state(bool started)
{
	return started ? RTE_ETH_QUEUE_STATE_STARTED : RTE_ETH_QUEUE_STATE_STOPPED;
}

static void
update_tx_gates(struct port *port)
{
	struct rte_eth_dev_data *data = port->dev->data;
	bool running = port->state->running;

	for (uint16_t i = 0; i < RTE_MAX(data->nb_tx_queues, port->tx_ring_count); i++) {
		struct port_tx_queue *queue = port->state->tx[i];
		struct port_tx_ring *ring = &queue->ring_owner->ring;

		rte_spinlock_lock(&ring->lock);
		queue->ring_open = running && ring == &queue->ring && ring->started;
		queue->open = running && ring->started && queue->setup.started;
		rte_spinlock_unlock(&ring->lock);
		data->tx_queue_state[i] = ethdev_state(running && queue->setup.started);
	}
}

void
port_update_gates(struct port *port)
{
	struct port_state *state = port->state;

	/* Frames of the bursts that are under way still leave a port that stops. */
	if (state->running)
		update_tx_gates(port);
	port_publish(state->up, state->running);
	for (uint16_t i = 0; i < port->dev->data->nb_rx_queues; i++) {
		struct port_rx_queue *queue = state->rx[i];
		bool open = state->running && queue->setup.started;
		bool ring_open = open && queue->ring.started && !queue->switching;
		bool changes = open != queue->open || ring_open != queue->ring_open;

		port_publish(queue->ring_open, ring_open);
		port_publish(queue->open, open);
		/* A ring that starts anew has forgotten that its queue sleeps. */
		if (changes)
			port_wake_if_needed(state, i);
		port->dev->data->rx_queue_state[i] = ethdev_state(open);
	}
	xdp_synchronize();
	if (!state->running)
		update_tx_gates(port);
}

static void
empty_rx_queue(struct port_rx_queue *queue)
{
	port_cpumap_discard(queue);
	port_discard_backlog(queue);
	queue->ring.started = false;
	queue->starved = false;
}

void
port_empty_queues(struct port *port)
{
	for (uint16_t i = 0; i < port->dev->data->nb_rx_queues; i++)
		empty_rx_queue(port->state->rx[i]);
	for (uint16_t i = 0; i < port->tx_ring_count; i++)
		port->state->tx[i]->ring.started = false;
}

static int
start_rx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	struct port *port = port_of(dev);
	struct port_rx_queue *queue = port->state->rx[index];
	int result = 0;

	port_lock_for_change();
	if (index < port->rx_ring_count) {
		result = port_choose_pool(queue);
		if (result == 0)
			result = port->driver->ops->rx_set_started(&queue->ring, true);
		queue->ring.started = result == 0;
	}
	queue->setup.started = result == 0;
	port_update_gates(port);
	return port_finish(port, result);
}

static int
stop_rx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	struct port *port = port_of(dev);
	struct port_rx_queue *queue = port->state->rx[index];
	int result = 0;

	port_lock_for_change();
	queue->setup.started = false;
	port_update_gates(port);
	if (queue->ring.started)
		result = port->driver->ops->rx_set_started(&queue->ring, false);
	if (result == 0) {
		empty_rx_queue(queue);
	} else {
		queue->setup.started = true;
		port_update_gates(port);
	}
	return port_finish(port, result);
}

static int
set_tx_queue_started(struct rte_eth_dev *dev, uint16_t index, bool started)
{
	struct port *port = port_of(dev);
	struct port_tx_queue *queue = port->state->tx[index];
	struct port_tx_ring *ring = &queue->ring_owner->ring;
	int result = 0;

	port_lock_for_change();
	queue->setup.started = started;
	if (tx_ring_is_wanted(port, ring->index) != ring->started) {
		ring->started = false;
		port_update_gates(port);
		result = port->driver->ops->tx_set_started(ring, started);
		ring->started = result == 0 ? started : !started;
		queue->setup.started = ring->started;
	}
	port_update_gates(port);
	return port_finish(port, result);
}

static int
start_tx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	return set_tx_queue_started(dev, index, true);
}

static int
stop_tx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	return set_tx_queue_started(dev, index, false);
}

static void
describe_rx_queue(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct port_rx_queue *queue = port_of(dev)->state->rx[index];

	info->mp = queue->own_pool;
	info->conf = queue->conf;
	info->conf.offloads |= dev->data->dev_conf.rxmode.offloads;
	info->scattered_rx = (info->conf.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	info->nb_desc = queue->setup.descriptors;
	info->rx_buf_size = queue->ring.buffer_size;
	if (info->rx_buf_size == 0)
		info->rx_buf_size =
			rte_pktmbuf_data_room_size(queue->own_pool) - RTE_PKTMBUF_HEADROOM;
}

static void
describe_tx_queue(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info)
{
	const struct port_tx_queue *queue = port_of(dev)->state->tx[index];

	info->conf = queue->conf;
	info->conf.offloads |= dev->data->dev_conf.txmode.offloads;
	info->nb_desc = queue->setup.descriptors;
}

void
port_set_queue_ops(const struct port *port, struct eth_dev_ops *ops)
{
	ops->rxq_info_get = describe_rx_queue;
	ops->txq_info_get = describe_tx_queue;
	if (rte_eal_process_type() != RTE_PROC_PRIMARY)
		return;

	const struct port_ops *backend = port->driver->ops;

	ops->rx_queue_setup = set_up_rx_queue;
	ops->tx_queue_setup = set_up_tx_queue;
	ops->rx_queue_release = release_rx_queue;
	ops->tx_queue_release = release_tx_queue;
	ops->rx_queue_start = backend->rx_set_started != NULL ? start_rx_queue : NULL;
	ops->rx_queue_stop = backend->rx_set_started != NULL ? stop_rx_queue : NULL;
	ops->tx_queue_start = backend->tx_set_started != NULL ? start_tx_queue : NULL;
	ops->tx_queue_stop = backend->tx_set_started != NULL ? stop_tx_queue : NULL;
	ops->tx_done_cleanup = backend->tx_cleanup != NULL ? port_tx_cleanup : NULL;
}
