/* SPDX-License-Identifier: BSD-3-Clause */

#include "lcores.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <time.h>

#include <rte_cycles.h>
#include <rte_launch.h>
#include <rte_rcu_qsbr.h>

#include "xdpmd.h"

#define BURST 64

/*
 * An idle lcore spins for a while. If any of its queues has no interrupt, it then naps for
 * a share of the time for which all lcores have been idle, since a frame on one is soon
 * followed by its answer on another. Each waking costs the same, so the longest nap grows with the
 * lcores.
 */
#define SPIN_US 200
#define NAP_SHARE 16
#define NAP_MIN_US 20
#define NAP_MAX_US_PER_LCORE 5000
/* With an interrupt for each queue, it wakes unasked only to see whether the service stops. */
#define SLEEP_US 100000

/* An Rx queue of one lcore. */
struct lane {
	struct port *port;
	uint16_t queue;
	uint32_t progress;
};

struct work {
	struct port *ports;
	unsigned int count;
};

static bool stopping;

/* When any lcore last had frames, in timer cycles. */
static uint64_t last_traffic __rte_cache_aligned;

static uint16_t
transmit(struct port *port, uint16_t queue, struct rte_mbuf **frames, uint16_t count)
{
	uint16_t done = 0, unsent = 0;

	/* net_tap is never full, but gives up at a frame that Linux refuses. */
	while ((done += rte_eth_tx_burst(port->id, queue, frames + done, count - done)) < count) {
		uint16_t refused = port->is_tap ? 1 : count - done;

		rte_pktmbuf_free_bulk(frames + done, refused);
		unsent += refused;
		if ((done += refused) == count)
			break;
	}
	return unsent;
}

/* Waiting for room would hold up this lcore's other queues, and the programs on them. */
static void
send_or_drop(struct port *port, unsigned int lcore, struct rte_mbuf **frames, uint16_t count)
{
	uint16_t unsent = count;

	if (!port_is_open(port)) {
		rte_pktmbuf_free_bulk(frames, count);
	} else if (port->queues == rte_lcore_count()) {
		unsent = transmit(port, lcore, frames, count);
	} else {
		pthread_mutex_lock(&port->tx_lock);
		unsent = transmit(port, lcore % port->queues, frames, count);
		pthread_mutex_unlock(&port->tx_lock);
	}
	if (unlikely(unsent > 0))
		__atomic_fetch_add(&port->unsent, unsent, __ATOMIC_RELAXED);
}

/* Returns whether the queue had frames, be it only for its program. */
static bool
poll_lane(struct lane *lane, unsigned int lcore)
{
	const struct port *port = lane->port;
	struct rte_mbuf *frames[BURST];

	if (!port_is_open(port))
		return false;

	uint16_t count = rte_eth_rx_burst(port->id, lane->queue, frames, BURST);
	uint32_t before = lane->progress;

	lane->progress = xdpmd_port_progress(port->id, lane->queue);
	if (count == 0)
		return lane->progress != before;
	if (port->peer != NULL)
		send_or_drop(port->peer, lcore, frames, count);
	else
		rte_pktmbuf_free_bulk(frames, count);
	return true;
}

/*
 * Each port's queue 0 is on the next lcore, which spreads ports with a single ring. Linux answers a
 * flow on the tap's queue that brought it, so there an lcore polls the queue that it sends on.
 */
static unsigned int
choose_lanes(const struct work *work, unsigned int lcore, struct lane *lanes)
{
	unsigned int lcores = rte_lcore_count(), count = 0, first = 0;

	for (struct port *port = work->ports; port < work->ports + work->count; port++) {
		unsigned int queue = port->is_tap ? lcore : (lcore + lcores - first) % lcores;

		if (queue < port->queues)
			lanes[count++] = (struct lane){port, queue};
		if (!port->is_tap)
			first = (first + 1) % lcores;
	}
	return count;
}

static int64_t
nap_us(uint64_t now, uint64_t cycles_per_us)
{
	int64_t quiet = now - __atomic_load_n(&last_traffic, __ATOMIC_RELAXED);
	int64_t longest = (int64_t)NAP_MAX_US_PER_LCORE * rte_lcore_count();
	int64_t us = RTE_MAX(quiet / (int64_t)(cycles_per_us * NAP_SHARE), (int64_t)NAP_MIN_US);

	return RTE_MIN(us, longest);
}

/* The lane's eventfd, or -1. A port that restarts gets others, so ask again after each wait. */
static int
event_of(const struct lane *lane)
{
	if (!port_is_open(lane->port) || !lane->port->has_interrupts)
		return -1;
	return rte_eth_dev_rx_intr_ctl_q_get_fd(lane->port->id, lane->queue);
}

static void
rest(const struct lane *lanes, unsigned int count, struct rte_rcu_qsbr *lcores, int64_t nap)
{
	struct pollfd events[RTE_MAX_ETHPORTS];
	int64_t us = SLEEP_US;

	for (unsigned int i = 0; i < count; i++) {
		events[i] = (struct pollfd){event_of(&lanes[i]), POLLIN};
		if (events[i].fd < 0 ||
		    rte_eth_dev_rx_intr_enable(lanes[i].port->id, lanes[i].queue) < 0)
			us = nap;
	}
	rte_rcu_qsbr_thread_offline(lcores, rte_lcore_index(-1));
	/* net_tap's signal, which says that Linux has sent a frame, cuts this short. */
	ppoll(events, count, &(struct timespec){us / US_PER_S, us % US_PER_S * 1000}, NULL);
	rte_rcu_qsbr_thread_online(lcores, rte_lcore_index(-1));
	for (unsigned int i = 0; i < count; i++) {
		int event = event_of(&lanes[i]);

		if (event < 0)
			continue;
		rte_eth_dev_rx_intr_disable(lanes[i].port->id, lanes[i].queue);
		if (events[i].revents != 0)
			eventfd_read(event, &(eventfd_t){0});
	}
}

static int
serve(void *argument)
{
	const struct work *work = argument;
	struct rte_rcu_qsbr *lcores = work->ports->resources->lcores;
	const unsigned int lcore = rte_lcore_index(-1);
	const uint64_t cycles_per_us = RTE_MAX(rte_get_timer_hz() / US_PER_S, UINT64_C(1));
	const int64_t spin = SPIN_US * cycles_per_us;
	struct lane lanes[RTE_MAX_ETHPORTS];
	unsigned int count = choose_lanes(work, lcore, lanes);
	uint64_t last_busy = 0;

	rte_rcu_qsbr_thread_register(lcores, lcore);
	rte_rcu_qsbr_thread_online(lcores, lcore);
	while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED)) {
		bool busy = false;

		for (unsigned int i = 0; i < count; i++)
			busy |= poll_lane(&lanes[i], lcore);
		rte_rcu_qsbr_quiescent(lcores, lcore);

		uint64_t now = rte_get_timer_cycles();

		if (busy) {
			last_busy = now;
			/* Seldom, so that busy lcores do not fight for the cache line. */
			if ((int64_t)(now - __atomic_load_n(&last_traffic, __ATOMIC_RELAXED)) >
			    spin)
				__atomic_store_n(&last_traffic, now, __ATOMIC_RELAXED);
		} else if ((int64_t)(now - last_busy) > spin) {
			rest(lanes, count, lcores, nap_us(now, cycles_per_us));
		}
	}
	rte_rcu_qsbr_thread_offline(lcores, lcore);
	return 0;
}

void
lcores_run(struct port *ports, unsigned int count)
{
	struct work work = {ports, count};

	rte_eal_mp_remote_launch(serve, &work, CALL_MAIN);
	rte_eal_mp_wait_lcore();
}

void
lcores_stop(void)
{
	__atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
}
