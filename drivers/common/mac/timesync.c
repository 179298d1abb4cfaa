/* SPDX-License-Identifier: BSD-3-Clause */

/* ethdev's view of a MAC's IEEE 1588 clock, and of the times of PTP messages. */

#include <errno.h>

#include <rte_time.h>

#include "mac/backend.h"
#include "xdp/base/error.h"

/*
 * testpmd passes only the two low bits of a ticket, and other applications pass 0. So tickets are
 * multiples of four, and 0 stands for the latest.
 */
#define TICKET_STEP 4

static struct mac_stamp *
stamp_for(struct mac_stamps *stamps, uint32_t ticket)
{
	return &stamps->received[ticket / TICKET_STEP % MAC_RX_STAMPS];
}

uint16_t
mac_stamps_keep(struct mac_stamps *stamps, uint64_t time)
{
	rte_spinlock_lock(&stamps->lock);

	uint16_t ticket = RTE_MAX((uint16_t)(stamps->latest + TICKET_STEP), TICKET_STEP);

	stamps->latest = ticket;
	*stamp_for(stamps, ticket) = (struct mac_stamp){time, ticket};
	rte_spinlock_unlock(&stamps->lock);
	return ticket;
}

void
mac_tx_stamped(struct mac_tx_ring *ring, uint64_t time)
{
	struct mac_stamps *stamps = &ring->device->bus->backends[ring->port->index]->stamps;

	rte_spinlock_lock(&stamps->lock);
	stamps->sent = (struct mac_stamp){time, TICKET_STEP};
	rte_spinlock_unlock(&stamps->lock);
}

static bool
has_clock(const struct rte_eth_dev *dev)
{
	return mac_port_of(dev)->device->capabilities.rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP;
}

/* A time is given out once. Applications poll for it, so its absence is not logged. */
static int
take(struct mac_stamp *stamp, uint32_t ticket, struct timespec *time)
{
	if (ticket == 0 || stamp->ticket != ticket)
		return -EINVAL;
	stamp->ticket = 0;
	*time = rte_ns_to_timespec(stamp->time);
	return 0;
}

static int
read_rx_timestamp(struct rte_eth_dev *dev, struct timespec *time, uint32_t ticket)
{
	struct mac_stamps *stamps = &mac_backend_of(port_of(dev))->stamps;

	if (!has_clock(dev))
		return -ENOTSUP;
	rte_spinlock_lock(&stamps->lock);
	if (ticket == 0)
		ticket = stamps->latest;

	int result = take(stamp_for(stamps, ticket), ticket, time);

	rte_spinlock_unlock(&stamps->lock);
	return result;
}

static int
read_tx_timestamp(struct rte_eth_dev *dev, struct timespec *time)
{
	struct mac_stamps *stamps = &mac_backend_of(port_of(dev))->stamps;

	if (!has_clock(dev))
		return -ENOTSUP;
	/* The time is picked up when the frame is reclaimed. */
	for (uint16_t queue = 0; queue < port_of(dev)->tx_ring_count; queue++)
		rte_eth_tx_done_cleanup(dev->data->port_id, queue, 0);
	rte_spinlock_lock(&stamps->lock);

	int result = take(&stamps->sent, TICKET_STEP, time);

	rte_spinlock_unlock(&stamps->lock);
	return result;
}

static int
apply(struct mac_backend *backend, bool on)
{
	const struct mac_driver *driver = backend->device->driver;
	struct mac_filters filters = backend->hardware->filters;

	filters.timesync = on;

	int result = mac_filters_change(backend, &filters);

	if (result < 0 || !backend->running || backend->failed || driver->set_timesync == NULL)
		return result;
	result = driver->set_timesync(backend->hardware);
	if (result < 0)
		mac_fail(backend);
	return result;
}

static int
switch_timesync(struct rte_eth_dev *dev, bool on)
{
	if (!has_clock(dev))
		return -ENOTSUP;
	port_lock_for_change();

	int result = port_report(port_of(dev), apply(mac_backend_of(port_of(dev)), on));

	port_unlock();
	return result;
}

static int
enable(struct rte_eth_dev *dev)
{
	return switch_timesync(dev, true);
}

static int
disable(struct rte_eth_dev *dev)
{
	return switch_timesync(dev, false);
}

static int
read_clock(struct rte_eth_dev *dev, uint64_t *time)
{
	struct mac_port *hardware = mac_port_of(dev);

	if (!has_clock(dev))
		return -ENOTSUP;
	port_lock();

	int result =
		port_report(port_of(dev), hardware->device->driver->read_clock(hardware, time));

	port_unlock();
	return result;
}

static int
read_time(struct rte_eth_dev *dev, struct timespec *time)
{
	uint64_t now = 0;
	int result = read_clock(dev, &now);

	if (result == 0)
		*time = rte_ns_to_timespec(now);
	return result;
}

static int
write_time(struct rte_eth_dev *dev, const struct timespec *time)
{
	struct mac_port *hardware = mac_port_of(dev);

	if (!has_clock(dev))
		return -ENOTSUP;
	/* Negative values have wrapped around, and fail too. */
	if ((uint64_t)time->tv_sec >= INT64_MAX / NSEC_PER_SEC ||
	    (uint64_t)time->tv_nsec >= NSEC_PER_SEC)
		return port_report(port_of(dev), xdp_fail(ERANGE, "the clock has no such time"));
	port_lock();

	int result = hardware->device->driver->write_clock(hardware, rte_timespec_to_ns(time));

	port_report(port_of(dev), result);
	port_unlock();
	return result;
}

static int
step(struct mac_port *hardware, int64_t nanoseconds)
{
	const struct mac_driver *driver = hardware->device->driver;
	uint64_t now = 0;
	int64_t then;
	int result = driver->read_clock(hardware, &now);

	if (result < 0)
		return result;
	if (__builtin_add_overflow(now, nanoseconds, &then) || then < 0)
		return xdp_fail(ERANGE, "the step leads out of the clock's range");
	return driver->step_clock != NULL ? driver->step_clock(hardware, nanoseconds)
					  : driver->write_clock(hardware, then);
}

static int
adjust_time(struct rte_eth_dev *dev, int64_t nanoseconds)
{
	if (!has_clock(dev))
		return -ENOTSUP;
	port_lock();

	int result = port_report(port_of(dev), step(mac_port_of(dev), nanoseconds));

	port_unlock();
	return result;
}

void
mac_add_timesync_ops(struct eth_dev_ops *ops)
{
	ops->read_clock = read_clock;
	ops->timesync_enable = enable;
	ops->timesync_disable = disable;
	ops->timesync_read_time = read_time;
	ops->timesync_write_time = write_time;
	ops->timesync_adjust_time = adjust_time;
	ops->timesync_read_rx_timestamp = read_rx_timestamp;
	ops->timesync_read_tx_timestamp = read_tx_timestamp;
}
