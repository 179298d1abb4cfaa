/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/interrupts.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <rte_interrupts.h>

#include "port/datapath/cpumap_queue.h"
#include "port/datapath/tx.h"
#include "port/datapath/wake.h"
#include "port/port.h"
#include "port/relay.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"

/* A Tx ring that does not empty is visited ever more seldom, down to once in 16 ms. */
#define PATIENCE_MAX 4

struct port_interrupts {
	struct port_source timer;
	struct port *port;
	struct rte_intr_handle *handle;
	bool started;
};

static bool
tx_needs_reclaim(const struct port *port)
{
	for (uint16_t i = 0; i < port->tx_ring_count; i++)
		if (__atomic_load_n(&port->state->tx[i]->ring.needs_reclaim, __ATOMIC_RELAXED))
			return true;
	return false;
}

static void
reclaim_for_sleepers(struct port_source *source)
{
	const struct port *port = container_of(source, struct port_interrupts, timer)->port;
	struct port_wakers *wakers = port->state->wakers;
	uint64_t expiries;

	(void)!read(wakers->timer, &expiries, sizeof(expiries));
	__atomic_store_n(&wakers->timer_set, false, __ATOMIC_RELAXED);
	rte_atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (uint16_t i = 0; i < port->tx_ring_count; i++)
		port_reclaim_if_needed(port->state->tx[i]);
	__atomic_store_n(&wakers->patience, RTE_MIN(wakers->patience + 1, PATIENCE_MAX),
			 __ATOMIC_RELAXED);
	if (tx_needs_reclaim(port))
		port_reclaim_soon(port->state);
	if (!__atomic_load_n(&wakers->timer_set, __ATOMIC_RELAXED))
		__atomic_store_n(&wakers->patience, 0, __ATOMIC_RELAXED);
}

/* Returns whether frames wait, for which no interrupt may come. */
static int
arm_ring(struct port_rx_queue *queue)
{
	const struct port_ops *ops = queue->ring.port->driver->ops;
	int result = ops->rx_interrupt != NULL ? ops->rx_interrupt(&queue->ring, true) : 0;

	if (result != 0)
		return result;
	return queue->backlog.next != queue->backlog.end || ops->rx_waiting(&queue->ring) > 0;
}

/* Behind a shut gate nothing is armed, and its opening wakes the queue. */
static int
fall_asleep(struct port_rx_queue *queue)
{
	const struct port *port = queue->ring.port;
	int waiting = port_observe(queue->ring_open) ? arm_ring(queue) : 0;

	if (waiting < 0 || !port_observe(queue->open))
		return RTE_MIN(waiting, 0);
	if (waiting || port_frames_held(queue) > 0)
		port_wake(port->state, queue->ring.index);
	if (queue->ring_owner != NULL)
		port_reclaim_if_needed(queue->ring_owner);
	if (tx_needs_reclaim(port))
		port_reclaim_soon(port->state);
	return 0;
}

/* It takes no port_lock(): the lcore that polls the queue calls it, as often as it runs dry. */
static int
set_interrupt(struct rte_eth_dev *dev, uint16_t index, bool on)
{
	const struct port *port = port_of(dev);
	struct port_rx_queue *queue = port->state->rx[index];
	int result = 0;

	if (dev->intr_handle == NULL)
		return -ENOTSUP;

	struct xdp_run *run = xdp_cpu_enter();

	__atomic_store_n(&port->state->wakers->queues[index].asleep, on, __ATOMIC_RELAXED);
	rte_atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (on)
		result = fall_asleep(queue);
	else if (port_observe(queue->ring_open) && port->driver->ops->rx_interrupt != NULL)
		result = port->driver->ops->rx_interrupt(&queue->ring, false);
	xdp_cpu_leave(run);
	return result;
}

static int
enable(struct rte_eth_dev *dev, uint16_t index)
{
	return set_interrupt(dev, index, true);
}

static int
disable(struct rte_eth_dev *dev, uint16_t index)
{
	return set_interrupt(dev, index, false);
}

void
port_set_interrupt_ops(struct eth_dev_ops *ops)
{
	ops->rx_queue_intr_enable = enable;
	ops->rx_queue_intr_disable = disable;
}

bool
port_rx_wake(struct port_rx_ring *ring)
{
	return port_wake(ring->port->state, ring->index);
}

static void
free_wakers(struct port_wakers *wakers)
{
	for (uint16_t i = 0; i < wakers->count; i++)
		close(wakers->queues[i].event);
	if (wakers->timer >= 0)
		close(wakers->timer);
	free(wakers);
}

static struct port_wakers *
new_wakers(uint16_t count)
{
	struct port_wakers *wakers = aligned_alloc(
		RTE_CACHE_LINE_SIZE, sizeof(*wakers) + count * sizeof(wakers->queues[0]));

	if (wakers == NULL) {
		xdp_fail_memory();
		return NULL;
	}

	int file = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);

	*wakers = (struct port_wakers){.timer = file};
	while (file >= 0 && wakers->count < count) {
		file = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
		if (file >= 0)
			wakers->queues[wakers->count++] = (struct port_sleeper){file};
	}
	if (file >= 0)
		return wakers;
	xdp_fail(errno, "no file descriptor is left: %s", strerror(errno));
	free_wakers(wakers);
	return NULL;
}

static int
fill_handle(struct rte_intr_handle *handle, const struct port_wakers *wakers)
{
	if (rte_intr_type_set(handle, RTE_INTR_HANDLE_VDEV) < 0 ||
	    rte_intr_fd_set(handle, -1) < 0 ||
	    rte_intr_efd_counter_size_set(handle, sizeof(eventfd_t)) < 0 ||
	    rte_intr_vec_list_alloc(handle, "xdpmd vectors", wakers->count) < 0 ||
	    rte_intr_nb_efd_set(handle, wakers->count) < 0)
		return xdp_fail(ENOMEM, "EAL has no room for %u vectors", wakers->count);
	for (uint16_t i = 0; i < wakers->count; i++) {
		rte_intr_efds_index_set(handle, i, wakers->queues[i].event);
		rte_intr_vec_list_index_set(handle, i, RTE_INTR_VEC_RXTX_OFFSET + i);
	}
	return 0;
}

static int
create(struct port *port)
{
	struct port_interrupts *interrupts = calloc(1, sizeof(*interrupts));
	int result = interrupts != NULL ? port_relay_hold() : xdp_fail_memory();

	if (result < 0 || interrupts == NULL) {
		free(interrupts);
		return result;
	}
	port->state->interrupts = interrupts;
	interrupts->timer.handle = reclaim_for_sleepers;
	interrupts->port = port;
	interrupts->handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (interrupts->handle == NULL)
		return xdp_fail_memory();
	port->state->wakers = new_wakers(port->dev->data->nb_rx_queues);
	if (port->state->wakers == NULL)
		return xdp_failure();
	port->dev->intr_handle = interrupts->handle;
	return fill_handle(interrupts->handle, port->state->wakers);
}

int
port_configure_interrupts(struct port *port)
{
	port_free_interrupts(port);
	if (!port->dev->data->dev_conf.intr_conf.rxq || port->dev->data->nb_rx_queues == 0)
		return 0;

	int result = create(port);

	if (result == 0)
		return 0;
	port_free_interrupts(port);
	return xdp_fail_in(result, "Rx interrupts");
}

void
port_free_interrupts(struct port *port)
{
	struct port_state *state = port->state;

	if (state->interrupts == NULL)
		return;
	port->dev->intr_handle = NULL;
	if (state->interrupts->handle != NULL) {
		rte_intr_free_epoll_fd(state->interrupts->handle);
		rte_intr_vec_list_free(state->interrupts->handle);
		rte_intr_instance_free(state->interrupts->handle);
	}
	if (state->wakers != NULL)
		free_wakers(state->wakers);
	free(state->interrupts);
	state->wakers = NULL;
	state->interrupts = NULL;
	port_relay_release();
}

static int
connect_backend(struct port *port)
{
	struct port_interrupts *interrupts = port->state->interrupts;
	const struct port_ops *ops = port->driver->ops;
	int result = port_relay_watch(&interrupts->timer, port->state->wakers->timer);

	if (result < 0 || ops->connect_interrupts == NULL)
		return result;
	result = ops->connect_interrupts(port);
	if (result < 0)
		port_relay_forget(&interrupts->timer);
	return result;
}

int
port_start_interrupts(struct port *port)
{
	struct port_interrupts *interrupts = port->state->interrupts;
	int result = interrupts != NULL ? connect_backend(port) : 0;
	bool started = interrupts != NULL && result == 0;

	for (uint16_t i = 0; i < port->tx_ring_count; i++)
		port->state->tx[i]->may_sleep = started && port->state->tx[i]->ring.reclaim != NULL;
	if (interrupts == NULL)
		return 0;
	interrupts->started = started;

	struct rte_intr_handle *handle = result == -ENOTSUP ? NULL : interrupts->handle;

	/* A queue may be falling asleep. */
	if (port->dev->intr_handle != handle)
		port->dev->intr_handle = handle;
	if (result != -ENOTSUP)
		return result < 0 ? xdp_fail_in(result, "Rx interrupts") : 0;
	port_log(port, RTE_LOG_WARNING, "%s, so the port has to be polled", xdpmd_last_error());
	return 0;
}

void
port_stop_interrupts(struct port *port)
{
	struct port_interrupts *interrupts = port->state->interrupts;

	if (interrupts == NULL || !interrupts->started)
		return;
	interrupts->started = false;
	if (port->driver->ops->disconnect_interrupts != NULL)
		port->driver->ops->disconnect_interrupts(port);
	port_relay_forget(&interrupts->timer);
}
