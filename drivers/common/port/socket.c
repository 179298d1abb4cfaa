/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/socket.h"

#include <rte_cycles.h>

#include "port/attachment.h"
#include "port/datapath/redirect_batch.h"
#include "port/datapath/tx.h"
#include "port/queue.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/maps/map.h"
#include "xdp/vm/mbuf.h"

/* The map of libxdp's default program, which libxdp fills in as sockets come and go. */
#define DEFAULT_MAP "xsks_map"

/* How long unbinding waits for the socket's buffers to leave the Tx ring. */
#define DRAIN_POLLS 200
#define DRAIN_POLL_US 100

static uint32_t
queue_of(const struct port_socket *socket)
{
	return socket->port.interface.queue;
}

static bool
lends_pool(const struct port_socket *socket, const struct port *port)
{
	return socket->mode == PORT_SOCKET_ZERO_COPY && socket->frames != NULL &&
	       port->driver->ops->rx_switch_pool != NULL;
}

struct rte_mempool *
port_socket_pool(const struct port *port, uint16_t queue)
{
	for (const struct port_socket *socket = port->state->sockets; socket != NULL;
	     socket = socket->next)
		if (queue_of(socket) == queue && lends_pool(socket, port))
			return socket->pool;
	return NULL;
}

/* NULL unless the ring runs. */
static struct port_rx_queue *
running_queue(const struct port *port, uint32_t index)
{
	if (!port->state->running || index >= port->rx_ring_count)
		return NULL;
	return port->state->rx[index]->ring.started ? port->state->rx[index] : NULL;
}

static void
follow(struct port_socket *socket)
{
	const struct port *port = socket->bound;
	struct port_tx_ring *ring = port_tx_ring(&socket->port, 0);
	bool runs = port != NULL && port->state->running && queue_of(socket) < port->rx_ring_count;

	rte_spinlock_lock(&ring->lock);
	socket->ring_owner = runs ? port_ring_owner(port, queue_of(socket)) : NULL;
	socket->copy_pool = runs ? port->state->rx[queue_of(socket)]->own_pool : NULL;
	rte_spinlock_unlock(&ring->lock);
}

void
port_sockets_follow(struct port *port)
{
	for (struct port_socket *socket = port->state->sockets; socket != NULL;
	     socket = socket->next) {
		if (port->state->running && queue_of(socket) >= port->rx_ring_count)
			port_log(&socket->port, RTE_LOG_WARNING, "%s has no ring for queue %u",
				 port->interface.name, queue_of(socket));
		follow(socket);
	}
}

static struct xdpmd_map *
default_map(const struct port_program *program)
{
	if (program->origin == NULL)
		return NULL;

	struct xdpmd_map *map = xdpmd_object_find_map(port_program_object(program), DEFAULT_MAP);

	return map != NULL && xdpmd_map_type(map) == BPF_MAP_TYPE_XSKMAP ? map : NULL;
}

/* The ifindex in the socket's slot of the map, or 0. */
static uint32_t
slot_holder(const struct xdpmd_map *map, const struct port_socket *socket)
{
	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_target *entry = xdp_map_target(map, queue_of(socket));
	uint32_t ifindex = entry != NULL ? entry->value : 0;

	xdp_cpu_leave(run);
	return ifindex;
}

static int
list(struct port_socket *socket, const struct port_program *program)
{
	struct xdpmd_map *map = default_map(program);
	uint32_t key = queue_of(socket);

	if (map == NULL || !program->terms.lists_sockets || socket->frames == NULL ||
	    slot_holder(map, socket) != 0)
		return 0;

	int result = xdpmd_map_update(map, &key, &socket->port.interface.ifindex, BPF_ANY);

	socket->listed |= result == 0;
	return result;
}

static void
unlist(struct port_socket *socket, const struct port *port)
{
	const struct port_attachment *attachment = port->state->attachment;
	uint32_t key = queue_of(socket);

	for (unsigned int i = 0; socket->listed && i < port_attachment_count(attachment); i++) {
		struct xdpmd_map *map = default_map(&attachment->programs[i]);

		if (map != NULL && slot_holder(map, socket) == socket->port.interface.ifindex) {
			xdpmd_map_delete(map, &key);
			xdp_synchronize();
		}
	}
	socket->listed = false;
}

void
port_sockets_list(struct port *port, const struct port_program *program)
{
	for (struct port_socket *socket = port->state->sockets; socket != NULL;
	     socket = socket->next)
		port_report(&socket->port, list(socket, program));
}

struct port *
port_socket_find_port(const char *name)
{
	struct port *port = port_find_name(name);

	if (port != NULL && !port->driver->is_socket)
		return port;
	if (port != NULL)
		xdp_fail(EINVAL, "port=%s: that is a socket", name);
	else if (rte_eth_dev_allocated(name) != NULL)
		xdp_fail(EINVAL, "port=%s: not an xdpmd port; put a net_xdp over it", name);
	else
		xdp_fail(ENODEV, "port=%s: there is no port of that name", name);
	return NULL;
}

static int
check(const struct port_socket *socket, struct port *port)
{
	struct rte_eth_dev_info info = {0};
	int result = port->driver->ops->info(port, &info);

	if (result < 0)
		return result;
	if (port_rests_on(port, &socket->port))
		return xdp_fail(ELOOP, "it already uses this socket");

	unsigned int rings = port->state->running ? port->rx_ring_count : info.max_rx_queues;

	if (queue_of(socket) >= rings)
		return xdp_fail(EINVAL, "no queue %u: the port has %u", queue_of(socket), rings);

	const struct rte_mempool *lent = port_socket_pool(port, queue_of(socket));

	if (lends_pool(socket, port) && lent != NULL && lent != socket->pool)
		return xdp_fail(EBUSY, "queue %u has a zero-copy socket with another mempool",
				queue_of(socket));
	return 0;
}

static void
note_copy_sockets(struct port_state *state)
{
	bool any = false;

	for (const struct port_socket *socket = state->sockets; socket != NULL;
	     socket = socket->next)
		any |= socket->mode == PORT_SOCKET_COPY;
	port_publish(state->has_copy_socket, any);
}

static void
attach(struct port_socket *socket, struct port *port)
{
	socket->next = port->state->sockets;
	port->state->sockets = socket;
	socket->port.state->below = port;
	note_copy_sockets(port->state);
	port_publish(socket->bound, port);
	follow(socket);
}

static void
detach(struct port_socket *socket, struct port *port)
{
	struct port_socket **link = &port->state->sockets;

	while (*link != socket)
		link = &(*link)->next;
	*link = socket->next;
	socket->port.state->below = NULL;
	port_publish(socket->bound, NULL);
	follow(socket);
	note_copy_sockets(port->state);
	xdp_synchronize();
}

static int
bind_to(struct port_socket *socket, struct port *port)
{
	struct port_rx_queue *queue = running_queue(port, queue_of(socket));
	int result = check(socket, port);

	if (result == 0 && queue != NULL && lends_pool(socket, port) &&
	    queue->ring.pool != socket->pool)
		result = port_switch_pool(queue, socket->pool);
	if (result < 0)
		return result;
	attach(socket, port);
	for (unsigned int i = 0; i < port_attachment_count(port->state->attachment) && result == 0;
	     i++)
		result = list(socket, &port->state->attachment->programs[i]);
	if (result < 0)
		port_socket_unbind(socket);
	return result;
}

int
port_socket_bind(struct port_socket *socket, struct port *port)
{
	int result = bind_to(socket, port);

	return result < 0 ? xdp_fail_in(result, "cannot bind to %s", port->interface.name) : 0;
}

static void
drain(struct port_tx_queue *ring_owner)
{
	for (unsigned int i = 0; i < DRAIN_POLLS && port_reclaim(ring_owner) > 0; i++)
		rte_delay_us_sleep(DRAIN_POLL_US);
}

/* Also from a ring that is stopped, which would go on checking MTUs against it. */
static void
take_back_pool(const struct port *port, uint32_t index)
{
	struct port_rx_queue *queue = port->state->rx[index];

	if (queue == NULL || queue->ring.pool == queue->own_pool ||
	    port_socket_pool(port, index) != NULL)
		return;
	if (running_queue(port, index) != NULL)
		port_restore_pool(queue);
	else
		queue->ring.pool = queue->own_pool;
}

void
port_socket_unbind(struct port_socket *socket)
{
	struct port *port = socket->bound;
	struct port_tx_queue *ring_owner = socket->ring_owner;

	if (port == NULL)
		return;
	unlist(socket, port);
	detach(socket, port);
	take_back_pool(port, queue_of(socket));
	if (ring_owner != NULL && socket->mode == PORT_SOCKET_ZERO_COPY)
		drain(ring_owner);
}

static uint16_t
send_copies(const struct port_socket *socket, struct rte_mbuf **frames, uint16_t count,
	    struct port_traffic *traffic)
{
	struct rte_mbuf *copies[PORT_BURST];
	uint16_t made = 0;

	port_reclaim_if_needed(socket->ring_owner);
	while (made < count &&
	       (copies[made] = xdp_mbuf_copy(frames[made], socket->copy_pool)) != NULL)
		made++;

	uint16_t taken = port_send_counted(socket->ring_owner, copies, made, traffic);

	rte_pktmbuf_free_bulk(&copies[taken], made - taken);
	rte_pktmbuf_free_bulk(frames, taken);
	return taken;
}

uint16_t
port_socket_send(struct port_tx_ring *ring, struct rte_mbuf **frames, uint16_t count)
{
	const struct port_socket *socket = (const struct port_socket *)ring->port;
	uint16_t total = 0;

	if (socket->ring_owner == NULL)
		return 0;
	if (socket->mode == PORT_SOCKET_ZERO_COPY)
		return port_send_counted(socket->ring_owner, frames, count, &ring->traffic);
	for (uint16_t taken = PORT_BURST; taken == PORT_BURST && total < count; total += taken)
		taken = send_copies(socket, &frames[total], RTE_MIN(count - total, PORT_BURST),
				    &ring->traffic);
	return total;
}
