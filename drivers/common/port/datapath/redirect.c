/* SPDX-License-Identifier: BSD-3-Clause */

/* Finding the target of each frame that leaves: a port, several ports, a CPU or a socket. */

#include "port/datapath/burst.h"
#include "port/datapath/redirect_batch.h"
#include "xdp/maps/map.h"
#include "xdp/vm/mbuf.h"

/* A device takes its MTU, a header and one VLAN tag. */
#define MTU_SLACK (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

/* In the place of a cause of loss. */
#define ACCEPTED PORT_COUNTERS

struct router {
	struct port_burst *burst;
	/* Where the last frame went, if further frames with its redirect may simply follow it. */
	struct port_batch *lane;
	uint32_t lane_max_length;
	uint64_t lane_exceptions;
	struct port_batches batches;
};

static struct port *
find_port(uint32_t ifindex)
{
	struct xdp_interface *interface = xdp_interface_find(ifindex);

	return interface == NULL ? NULL : container_of(interface, struct port, interface);
}

/* `target` may be NULL, and so may `frame`. */
static __rte_noinline void
lose(struct router *router, struct rte_mbuf *frame, enum port_counter cause,
     const struct port *target)
{
	struct port_rx_queue *source = router->batches.source;

	rte_pktmbuf_free(frame);
	port_count_lost(source, PORT_REDIRECT_ERRORS, cause, 1);
	if (target != NULL)
		port_count(&source->targets[target->state->port_id].errors, 1);
}

static bool
refuses_chains(const struct router *router, const struct port *port)
{
	const struct port_tx_queue *ring_owner =
		port_ring_owner(port, router->batches.source->ring.index);

	return ring_owner == NULL || ring_owner->ring.refuses_chains;
}

static uint32_t
max_length(const struct port *port)
{
	return __atomic_load_n(&port->interface.mtu, __ATOMIC_RELAXED) + MTU_SLACK;
}

static inline enum port_counter
check_device(const struct router *router, const struct port *port, const struct rte_mbuf *frame)
{
	if (unlikely(port == NULL || port->interface.is_socket))
		return PORT_LOST_NO_TARGET;
	if (unlikely(!port_observe(port->state->up)))
		return PORT_LOST_TARGET_DOWN;
	if (unlikely(frame->pkt_len > max_length(port)))
		return PORT_LOST_TOO_LONG;
	if (unlikely(frame->nb_segs > 1) && refuses_chains(router, port))
		return PORT_LOST_CHAINED;
	return ACCEPTED;
}

static inline void
add_frame(struct port_batch *batch, struct rte_mbuf *frame)
{
	batch->frames[batch->count++] = frame;
}

static __rte_noinline bool
passes_second(struct router *router, struct rte_mbuf **frame, const struct port *port,
	      const struct xdp_code *code)
{
	const struct port_rx_queue *source = router->batches.source;
	struct xdp_run *run = router->burst->xdp.run;

	run->ingress = xdp_interface_ifindexes(&source->ring.port->interface);
	run->rx_queue_index = 0;
	run->egress = xdp_interface_ifindexes(&port->interface);
	if (xdp_mbuf_run_second(frame, code, run, source->own_pool) == XDP_PASS)
		return true;
	lose(router, *frame, PORT_LOST_SECOND_PROGRAM, port);
	return false;
}

static inline void
open_lane(struct router *router, struct port_batch *batch, uint32_t length, uint64_t exceptions)
{
	router->lane = batch;
	router->lane_max_length = length;
	router->lane_exceptions = exceptions;
}

static inline struct port_batch *
device_batch(struct router *router, struct port *port)
{
	return port_batch_for(&router->batches, PORT_BATCH_DEVICE, port, NULL);
}

static void
to_checked_device(struct router *router, struct rte_mbuf *frame, struct port *port,
		  const struct xdp_code *code)
{
	if (code == NULL || passes_second(router, &frame, port, code))
		add_frame(device_batch(router, port), frame);
}

static inline void
to_device(struct router *router, struct rte_mbuf *frame, uint32_t ifindex,
	  const struct xdp_code *code)
{
	struct port *port = find_port(ifindex);
	enum port_counter cause = check_device(router, port, frame);

	if (unlikely(cause != ACCEPTED)) {
		lose(router, frame, cause, port);
	} else if (code != NULL) {
		to_checked_device(router, frame, port, code);
	} else {
		open_lane(router, device_batch(router, port), max_length(port), 0);
		add_frame(router->lane, frame);
	}
}

static void
copy_to_device(struct router *router, const struct rte_mbuf *frame, struct port *port,
	       const struct xdp_code *code)
{
	struct port_rx_queue *source = router->batches.source;
	struct rte_mbuf *copy = xdp_mbuf_copy(frame, source->own_pool);

	port_count(&source->counters[PORT_BROADCAST_COPIES], 1);
	if (copy == NULL)
		lose(router, NULL, PORT_LOST_NO_MBUF, port);
	else
		to_checked_device(router, copy, port, code);
}

/* The last port that can take the frame gets the frame itself, and those before it copies. */
static __rte_noinline void
broadcast(struct router *router, struct rte_mbuf *frame, const struct xdp_redirect *redirect)
{
	struct port_rx_queue *source = router->batches.source;
	const struct xdp_target *entry;
	const struct xdp_code *last_code = NULL;
	struct port *last = NULL;
	uint32_t cursor = 0;

	while ((entry = xdp_map_next_target(redirect->map, &cursor)) != NULL) {
		struct port *port = find_port(entry->value);

		if (check_device(router, port, frame) != ACCEPTED ||
		    ((redirect->flags & BPF_F_EXCLUDE_INGRESS) && port == source->ring.port))
			continue;
		if (last != NULL && frame->nb_segs > 1) {
			lose(router, frame, PORT_LOST_CHAINED, NULL);
			return;
		}
		if (last != NULL)
			copy_to_device(router, frame, last, last_code);
		last = port;
		last_code = entry->code;
	}
	if (last != NULL) {
		to_checked_device(router, frame, last, last_code);
	} else {
		rte_pktmbuf_free(frame);
		port_count(&source->counters[PORT_BROADCAST_UNHEARD], 1);
	}
}

static void
to_cpu(struct router *router, struct rte_mbuf *frame, const struct xdp_target *entry)
{
	struct port_state *state = router->batches.source->state;
	struct port_rx_queue *queue =
		entry->key < RTE_MAX_QUEUES_PER_PORT ? port_observe(state->rx[entry->key]) : NULL;

	if (unlikely(queue == NULL)) {
		lose(router, frame, PORT_LOST_NO_TARGET, NULL);
	} else if (unlikely(!port_observe(queue->open))) {
		lose(router, frame, PORT_LOST_TARGET_DOWN, NULL);
		__atomic_fetch_add(&queue->cpumap_counters.errors, 1, __ATOMIC_RELAXED);
	} else {
		struct port_batch *batch =
			port_batch_for(&router->batches, PORT_BATCH_CPU, queue, entry->code);

		open_lane(router, batch, UINT32_MAX, 0);
		batch->limit = entry->value;
		add_frame(batch, frame);
	}
}

static inline enum port_counter
check_socket(const struct port_burst *burst, const struct port *port)
{
	const struct port_socket *socket = (const struct port_socket *)port;

	if (unlikely(port == NULL || !port->interface.is_socket))
		return PORT_LOST_NO_TARGET;

	const struct port *bound = port_observe(socket->bound);

	if (unlikely(bound == NULL || socket->frames == NULL))
		return PORT_LOST_TARGET_DOWN;
	/* To the second program of a CPU, every frame has arrived on queue 0. */
	if (unlikely(bound != burst->queue->ring.port ||
		     port->interface.queue !=
			     (burst->xdp.ran_program ? burst->queue->ring.index : 0)))
		return PORT_LOST_NO_TARGET;
	return ACCEPTED;
}

struct port_socket *
port_redirect_socket(const struct port_burst *burst, unsigned int index)
{
	const struct xdp_target *entry =
		xdp_destination_entry(xdp_burst_redirect(&burst->xdp, index)->destination);

	if (entry == NULL || entry->map_type != BPF_MAP_TYPE_XSKMAP)
		return NULL;

	struct port *port = find_port(entry->value);

	return check_socket(burst, port) == ACCEPTED ? (struct port_socket *)port : NULL;
}

/* For frames that port_refill() has not copied already. */
static __rte_noinline enum port_counter
copy_for_socket(struct rte_mbuf **frame, const struct port_socket *socket)
{
	if (!socket->takes_chains && !xdp_mbuf_fits(*frame, socket->pool))
		return PORT_LOST_TOO_LONG;

	struct rte_mbuf *copy = xdp_mbuf_copy(*frame, socket->pool);

	if (copy == NULL)
		return PORT_LOST_NO_MBUF;
	rte_pktmbuf_free(*frame);
	*frame = copy;
	return ACCEPTED;
}

static inline void
to_socket(struct router *router, struct rte_mbuf *frame, uint32_t ifindex, bool copied)
{
	struct port *port = find_port(ifindex);
	const struct port_socket *socket = (const struct port_socket *)port;
	enum port_counter cause = check_socket(router->burst, port);

	if (likely(cause == ACCEPTED)) {
		if (socket->mode == PORT_SOCKET_COPY && !copied)
			cause = copy_for_socket(&frame, socket);
		else if (unlikely(frame->nb_segs > 1) && !socket->takes_chains)
			cause = PORT_LOST_CHAINED;
	}
	if (unlikely(cause != ACCEPTED)) {
		lose(router, frame, cause, port);
		return;
	}

	struct port_batch *batch = port_batch_for(&router->batches, PORT_BATCH_SOCKET, port, NULL);

	open_lane(router, batch, UINT32_MAX,
		  socket->mode == PORT_SOCKET_COPY ? ~router->burst->copied : 0);
	add_frame(batch, frame);
}

static inline void
route(struct router *router, unsigned int index)
{
	const struct port_burst *burst = router->burst;
	const struct xdp_redirect *redirect = xdp_burst_redirect(&burst->xdp, index);
	const struct xdp_target *entry = xdp_destination_entry(redirect->destination);
	struct rte_mbuf *frame = burst->xdp.frames[index];

	if (unlikely(redirect->destination == XDP_DESTINATION_BROADCAST))
		broadcast(router, frame, redirect);
	else if (entry == NULL)
		to_device(router, frame, xdp_destination_ifindex(redirect->destination), NULL);
	else if (entry->map_type == BPF_MAP_TYPE_XSKMAP)
		to_socket(router, frame, entry->value, burst->copied & RTE_BIT64(index));
	else if (entry->map_type == BPF_MAP_TYPE_CPUMAP)
		to_cpu(router, frame, entry);
	else
		to_device(router, frame, entry->value, entry->code);
}

static inline uint32_t
longest_possible(const struct port_burst *burst)
{
	const struct port_rx_ring *ring = &burst->queue->ring;

	/* Frames from the CPUMAP queue have met no program here, and another program may have grown
	 * them.
	 */
	return burst->xdp.ran_program && !burst->xdp.written && ring->refill != NULL
		       ? ring->max_length
		       : UINT32_MAX;
}

/* Adds to the lane the frames of `rest` that need no check of their own. Returns the others. */
static inline uint64_t
follow_lane(struct router *router, uint64_t rest, uint64_t turns)
{
	const struct port_burst *burst = router->burst;
	struct port_batch *batch = router->lane;
	const uint32_t length = router->lane_max_length;
	uint64_t stops = turns | (rest & (burst->xdp.xdp_tx | router->lane_exceptions));
	uint64_t followers = rest & (stops - 1) & ~stops;
	struct rte_mbuf *const *frames = burst->xdp.frames;
	struct rte_mbuf **next = &batch->frames[batch->count];

	if (followers == 0 || batch->count + __builtin_popcountll(followers) > PORT_BURST)
		return rest;
	rest &= ~followers;
	if (longest_possible(burst) <= length) {
		unsigned int first = __builtin_ctzll(followers);

		batch->count += port_gather(next, frames + first, followers >> first);
		return rest;
	}
	for (; followers != 0; followers &= followers - 1) {
		struct rte_mbuf *frame = frames[__builtin_ctzll(followers)];

		if (unlikely(frame->pkt_len > length))
			break;
		*next++ = frame;
	}
	batch->count = next - batch->frames;
	return rest | followers;
}

static void
send_back(struct router *router, struct rte_mbuf *frame)
{
	struct port_rx_queue *source = router->batches.source;
	struct port *port = source->ring.port;

	if (unlikely(frame->nb_segs > 1) && refuses_chains(router, port)) {
		rte_pktmbuf_free(frame);
		port_count_lost(source, PORT_TX_ERRORS, PORT_LOST_CHAINED, 1);
		return;
	}

	struct port_batch *batch = device_batch(router, port);

	batch->xdp_tx |= RTE_BIT64(batch->count);
	add_frame(batch, frame);
}

static void
send_all_back(struct router *router)
{
	const struct port_burst *burst = router->burst;
	struct port_batch *batch = device_batch(router, burst->queue->ring.port);

	batch->count = port_gather(batch->frames, burst->xdp.frames, burst->xdp.xdp_tx);
	batch->xdp_tx = UINT64_MAX >> (PORT_BURST - batch->count);
}

static void
route_all(struct router *router)
{
	const struct port_burst *burst = router->burst;
	uint64_t rest = burst->xdp.xdp_tx | burst->xdp.redirected;

	while (rest != 0) {
		unsigned int index = __builtin_ctzll(rest);

		rest &= rest - 1;
		router->lane = NULL;
		if (burst->xdp.redirected & RTE_BIT64(index))
			route(router, index);
		else
			send_back(router, burst->xdp.frames[index]);
		if (router->lane != NULL && likely(!burst->xdp.mixed))
			rest = follow_lane(router, rest,
					   burst->xdp.turns & (UINT64_MAX << index << 1));
	}
}

void
port_forward(struct port_burst *burst)
{
	struct router router;

	router.burst = burst;
	router.batches.source = burst->queue;
	router.batches.used = 0;
	if (burst->xdp.redirected == 0 && likely(!burst->xdp.mixed))
		send_all_back(&router);
	else
		route_all(&router);
	port_batches_flush(&router.batches);
}
