/* SPDX-License-Identifier: BSD-3-Clause */

/* The statistics that ethdev and the API make of the counters. */

#include <rte_ring.h>
#include <rte_string_fns.h>

#include "port/ethdev.h"
#include "xdp/base/error.h"
#include "xdpmd.h"

static const char *const names[PORT_XDP_COUNTERS] = {
	[PORT_XDP_PASS] = "xdp_pass",
	[PORT_XDP_DROP] = "xdp_drop",
	[PORT_XDP_TX] = "xdp_tx",
	[PORT_XDP_REDIRECT] = "xdp_redirect",
	[PORT_XDP_ABORTED] = "xdp_aborted",
	[PORT_PASS_ERRORS] = "xdp_pass_errors",
	[PORT_TX_ERRORS] = "xdp_tx_errors",
	[PORT_REDIRECT_ERRORS] = "xdp_redirect_errors",
	[PORT_LOST_NO_MBUF] = "xdp_lost_no_mbuf",
	[PORT_LOST_NO_TARGET] = "xdp_lost_no_target",
	[PORT_LOST_TARGET_DOWN] = "xdp_lost_target_down",
	[PORT_LOST_TARGET_FULL] = "xdp_lost_target_full",
	[PORT_LOST_TOO_LONG] = "xdp_lost_too_long",
	[PORT_LOST_CHAINED] = "xdp_lost_chained",
	[PORT_LOST_REFUSED] = "xdp_lost_refused",
	[PORT_LOST_SECOND_PROGRAM] = "xdp_lost_second_program",
	[PORT_ABORTED_BY_CHECK] = "xdp_aborted_by_check",
	[PORT_ABORTED_BAD_VERDICT] = "xdp_aborted_bad_verdict",
	[PORT_ABORTED_UNFIT_FRAME] = "xdp_aborted_unfit_frame",
	[PORT_BROADCAST_COPIES] = "xdp_broadcast_copies",
	[PORT_BROADCAST_UNHEARD] = "xdp_broadcast_unheard",
	[PORT_ABORTED_OUT_OF_TIME] = "xdp_aborted_out_of_time",
	[PORT_NO_PROGRAM] = "xdp_no_program",
};

static uint64_t
read_counter(const uint64_t *counter)
{
	return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

/* For structures of counters, which are `size` bytes long. */
static void
add_counters(void *sums, const void *counters, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		((uint64_t *)sums)[i] += read_counter((const uint64_t *)counters + i);
}

uint64_t *
port_add_counter(struct port *port, const char *name)
{
	struct port_statistics *statistics = &port->state->statistics;

	if (statistics->extra_count == PORT_EXTRA_COUNTERS_MAX) {
		xdp_fail(ENOSPC, "a driver may add %d counters", PORT_EXTRA_COUNTERS_MAX);
		return NULL;
	}
	rte_strlcpy(statistics->extra_names[statistics->extra_count], name,
		    RTE_ETH_XSTATS_NAME_SIZE);
	return &statistics->extras[statistics->extra_count++];
}

uint64_t
port_counter_total(const struct port *port, enum port_counter counter)
{
	uint64_t total = 0;

	for (unsigned int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++)
		if (port->state->rx[i] != NULL)
			total += read_counter(&port->state->rx[i]->counters[counter]);
	return total;
}

static void
add_tx_traffic(struct port_basic_totals *basic, const struct port_tx_ring *ring)
{
	add_counters(&basic->tx, &ring->traffic, sizeof(ring->traffic));
	if (ring->index < RTE_ETHDEV_QUEUE_STAT_CNTRS)
		add_counters(&basic->tx_queues[ring->index], &ring->traffic, sizeof(ring->traffic));
}

/* RSS in software counts a frame for the queue that it went to, as a NIC's does. */
static void
add_rx_traffic(struct port_basic_totals *basic, const struct port_rx_queue *queue)
{
	struct port_traffic own = {0};

	add_counters(&own, &queue->ring.traffic, sizeof(own));
	add_counters(&basic->rx, &own, sizeof(own));
	if (queue->ring.index >= RTE_ETHDEV_QUEUE_STAT_CNTRS)
		return;
	if (queue->ring.index == 0 && queue->state->rss != NULL) {
		own.packets = read_counter(&queue->spread.kept.packets);
		own.bytes = read_counter(&queue->spread.kept.bytes);
	} else {
		own.packets -= read_counter(&queue->spread.moved.packets);
		own.bytes -= read_counter(&queue->spread.moved.bytes);
	}
	add_counters(&own, &queue->from_rss, sizeof(own));
	basic->rx_queues[queue->ring.index] = own;
}

static void
read_totals(const struct port *port, struct port_totals *totals)
{
	const struct port_state *state = port->state;
	struct port_basic_totals *basic = &totals->basic;

	/* A secondary process sees the backend's counters as of the last tick. */
	if (rte_eal_process_type() == RTE_PROC_PRIMARY &&
	    port->driver->ops->update_counters != NULL)
		port->driver->ops->update_counters(port_of(port->dev));

	memset(totals, 0, sizeof(*totals));
	for (unsigned int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++) {
		if (state->tx[i] != NULL)
			add_tx_traffic(basic, &state->tx[i]->ring);
		if (state->rx[i] == NULL)
			continue;
		add_rx_traffic(basic, state->rx[i]);
		add_counters(totals->extended, state->rx[i]->counters,
			     PORT_XDP_COUNTERS * sizeof(uint64_t));
		basic->device.no_mbuf += read_counter(&state->rx[i]->counters[PORT_PLAIN_NO_MBUF]);
		basic->device.missed += read_counter(&state->rx[i]->counters[PORT_PLAIN_MISSED]);
	}
	basic->device.no_mbuf += totals->extended[PORT_LOST_NO_MBUF];
	add_counters(&basic->device, &port->device_counters, sizeof(basic->device));
	add_counters(&totals->extended[PORT_XDP_COUNTERS], state->statistics.extras,
		     sizeof(state->statistics.extras));
}

static void
read_since_reset(const struct port *port, struct port_totals *totals)
{
	const uint64_t *baseline = (const uint64_t *)&port->state->statistics.baseline;

	port_lock();
	read_totals(port, totals);
	for (size_t i = 0; i < sizeof(*totals) / sizeof(uint64_t); i++)
		((uint64_t *)totals)[i] -= baseline[i];
	port_unlock();
}

static int
get_stats(struct rte_eth_dev *dev, struct rte_eth_stats *stats COMPAT_QUEUE_STATS_PARAMETER)
{
	compat_queue_stats_t *queues = COMPAT_QUEUE_STATS(stats);
	struct port_totals totals;
	const struct port_basic_totals *basic = &totals.basic;

	read_since_reset(port_of(dev), &totals);
	stats->ipackets = basic->rx.packets;
	stats->ibytes = basic->rx.bytes;
	stats->ierrors = basic->rx.errors + basic->device.rx_errors;
	stats->imissed = basic->device.missed;
	stats->rx_nombuf = basic->device.no_mbuf;
	stats->opackets = basic->tx.packets;
	stats->obytes = basic->tx.bytes;
	stats->oerrors = basic->tx.errors + basic->device.tx_errors;
	for (unsigned int i = 0; queues != NULL && i < RTE_ETHDEV_QUEUE_STAT_CNTRS; i++) {
		queues->q_ipackets[i] = basic->rx_queues[i].packets;
		queues->q_ibytes[i] = basic->rx_queues[i].bytes;
		queues->q_errors[i] = basic->rx_queues[i].errors;
		queues->q_opackets[i] = basic->tx_queues[i].packets;
		queues->q_obytes[i] = basic->tx_queues[i].bytes;
	}
	return 0;
}

static int
reset(struct rte_eth_dev *dev, size_t size)
{
	struct port *port = port_of(dev);
	struct port_totals totals;

	port_lock();
	read_totals(port, &totals);
	memcpy(&port->state->statistics.baseline, &totals, size);
	port_unlock();
	return 0;
}

static int
reset_stats(struct rte_eth_dev *dev)
{
	return reset(dev, sizeof(struct port_basic_totals));
}

/* A backend's further extended statistics, which a secondary process cannot reach. Or NULL. */
static const struct eth_dev_ops *
further_xstats(const struct rte_eth_dev *dev)
{
	if (rte_eal_process_type() != RTE_PROC_PRIMARY)
		return NULL;

	const struct eth_dev_ops *ops = port_of(dev)->driver->eth_ops;

	return ops->xstats_get != NULL ? ops : NULL;
}

static int
reset_xstats(struct rte_eth_dev *dev)
{
	const struct eth_dev_ops *further = further_xstats(dev);

	port_lock();
	int result = further != NULL ? further->xstats_reset(dev) : 0;

	reset(dev, sizeof(struct port_totals));
	port_unlock();
	return result;
}

unsigned int
port_xstat_count(const struct port *port)
{
	return PORT_XDP_COUNTERS + port->state->statistics.extra_count;
}

const char *
port_xstat_name(const struct port *port, unsigned int id)
{
	return id < PORT_XDP_COUNTERS ? names[id]
				      : port->state->statistics.extra_names[id - PORT_XDP_COUNTERS];
}

void
port_read_xstats(const struct port *port, struct rte_eth_xstat *xstats)
{
	struct port_totals totals;

	read_since_reset(port, &totals);
	for (unsigned int i = 0; i < port_xstat_count(port); i++)
		xstats[i] = (struct rte_eth_xstat){.id = i, .value = totals.extended[i]};
}

static int
get_xstats(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room)
{
	const struct eth_dev_ops *further = further_xstats(dev);
	const unsigned int own = port_xstat_count(port_of(dev));
	const bool fits = xstats != NULL && room >= own;
	int more = 0;

	port_lock();
	if (fits)
		port_read_xstats(port_of(dev), xstats);
	if (further != NULL)
		more = further->xstats_get(dev, fits ? xstats + own : NULL, fits ? room - own : 0);
	port_unlock();
	for (int i = 0; fits && own + more <= room && i < more; i++)
		xstats[own + i].id += own;
	return more < 0 ? more : (int)own + more;
}

static int
get_xstat_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *out, unsigned int room)
{
	const struct eth_dev_ops *further = further_xstats(dev);
	const unsigned int own = port_xstat_count(port_of(dev));
	const bool fits = out != NULL && room >= own;
	int more = 0;

	for (unsigned int i = 0; fits && i < own; i++)
		rte_strlcpy(out[i].name, port_xstat_name(port_of(dev), i), sizeof(out[i].name));
	if (further != NULL) {
		port_lock();
		more = further->xstats_get_names(dev, fits ? out + own : NULL,
						 fits ? room - own : 0);
		port_unlock();
	}
	return more < 0 ? more : (int)own + more;
}

void
port_set_statistics_ops(struct eth_dev_ops *ops)
{
	ops->stats_get = get_stats;
	ops->stats_reset = reset_stats;
	ops->xstats_get = get_xstats;
	ops->xstats_get_names = get_xstat_names;
	ops->xstats_reset = reset_xstats;
}

void
port_forget_target(uint16_t port_id)
{
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		const struct port *port = port_find(id);

		for (unsigned int i = 0; port != NULL && i < RTE_MAX_QUEUES_PER_PORT; i++)
			if (port->state->rx[i] != NULL)
				port->state->rx[i]->targets[port_id] =
					(struct port_target_counters){0};
	}
}

/* Positions are the port ids, followed by the Rx queues. */
static void
read_target(const struct port_state *state, uint32_t position, struct xdpmd_target_stats *stats)
{
	struct port_target_counters sum = {0};

	if (position >= RTE_MAX_ETHPORTS) {
		stats->kind = XDPMD_TARGET_CPU;
		stats->index = position - RTE_MAX_ETHPORTS;
		if (state->rx[stats->index] != NULL)
			add_counters(&sum, &state->rx[stats->index]->cpumap_counters, sizeof(sum));
	} else if (port_find(position) != NULL) {
		stats->kind = port_find(position)->driver->is_socket ? XDPMD_TARGET_SOCKET
								     : XDPMD_TARGET_PORT;
		stats->index = position;
		for (unsigned int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++)
			if (state->rx[i] != NULL)
				add_counters(&sum, &state->rx[i]->targets[position], sizeof(sum));
	}
	stats->frames = sum.frames;
	stats->errors = sum.errors;
}

static int
next_target(uint16_t port_id, uint32_t *cursor, struct xdpmd_target_stats *stats)
{
	const struct port *port = port_require(port_id);

	if (port == NULL)
		return xdp_failure();
	while (*cursor < RTE_MAX_ETHPORTS + RTE_MAX_QUEUES_PER_PORT) {
		read_target(port->state, (*cursor)++, stats);
		if (stats->frames > 0 || stats->errors > 0)
			return 0;
	}
	return xdp_fail(ENOENT, "there are no more targets");
}

int
xdpmd_port_next_target(uint16_t port_id, uint32_t *cursor, struct xdpmd_target_stats *stats)
{
	if (cursor == NULL || stats == NULL || stats->size < sizeof(*stats))
		return xdp_fail(EINVAL, "struct xdpmd_target_stats or its size is missing");
	port_lock();
	int result = next_target(port_id, cursor, stats);

	port_unlock();
	return result;
}

uint32_t
xdpmd_port_progress(uint16_t port_id, uint16_t queue_id)
{
	const struct port *port = port_find(port_id);
	const struct port_rx_queue *queue = port != NULL && queue_id < RTE_MAX_QUEUES_PER_PORT
						    ? port->state->rx[queue_id]
						    : NULL;

	if (queue == NULL)
		return 0;
	/* The caller has written all of these, so bursts need no counter for it. */
	return queue->ring.traffic.packets + queue->ring.traffic.errors +
	       queue->cpumap_queue->cons.tail;
}
