/* SPDX-License-Identifier: BSD-3-Clause */

/* The tsnep PTP clock, and the timestamps taken from it. */

#include <errno.h>
#include <string.h>

#include <rte_time.h>

#include "mac/io.h"
#include "net/tsnep/tsnep.h"
#include "port/port.h"
#include "xdp/base/error.h"

/* The high word changes every four seconds, so a second attempt all but always succeeds. */
#define READ_ATTEMPTS 4

bool
tsnep_rx_timestamp(struct mac_rx_ring *ring __rte_unused, uint32_t position __rte_unused,
		   const void *prefix, uint64_t *time)
{
	struct tsnep_rx_prefix times;

	memcpy(&times, prefix, sizeof(times));
	*time = rte_le_to_cpu_64(times.time);
	return true;
}

/* Reading latches nothing. */
int
tsnep_read_clock(struct mac_port *port, uint64_t *time)
{
	for (int i = 0; i < READ_ATTEMPTS; i++) {
		uint32_t high = mac_read32(port->device, TSNEP_TIME + TSNEP_HIGH_WORD);

		*time = (uint64_t)high << 32 | mac_read32(port->device, TSNEP_TIME);
		if (mac_read32(port->device, TSNEP_TIME + TSNEP_HIGH_WORD) == high &&
		    *time != UINT64_MAX)
			return 0;
	}
	return xdp_fail(EIO, "the PTP clock cannot be read");
}

/* The high word is held until the low one is written. */
static void
write_clock(struct mac_port *port, uint64_t time)
{
	mac_write32(port->device, TSNEP_TIME + TSNEP_HIGH_WORD, time >> 32);
	mac_write32(port->device, TSNEP_TIME, time);
}

/* The clock always runs, and every frame is stamped. */
int
tsnep_timesync_switch(struct rte_eth_dev *dev __rte_unused)
{
	return 0;
}

int
tsnep_timesync_read_time(struct rte_eth_dev *dev, struct timespec *time)
{
	uint64_t now;
	int result = tsnep_read_clock(mac_port_of(dev), &now);

	if (result == 0)
		*time = rte_ns_to_timespec(now);
	return port_report(port_of(dev), result);
}

int
tsnep_timesync_write_time(struct rte_eth_dev *dev, const struct timespec *time)
{
	port_lock();
	write_clock(mac_port_of(dev), rte_timespec_to_ns(time));
	port_unlock();
	return 0;
}

/* There is no offset register, so a step loses the time that these accesses take. */
int
tsnep_timesync_adjust_time(struct rte_eth_dev *dev, int64_t delta)
{
	uint64_t now;
	int result;

	port_lock();
	result = tsnep_read_clock(mac_port_of(dev), &now);
	if (result == 0)
		write_clock(mac_port_of(dev), now + delta);
	port_unlock();
	return port_report(port_of(dev), result);
}

int
tsnep_timesync_read_tx_timestamp(struct rte_eth_dev *dev, struct timespec *time)
{
	uint64_t sent;

	/* The time is picked up when the frame is reclaimed. */
	for (uint16_t queue = 0; queue < port_of(dev)->tx_ring_count; queue++)
		rte_eth_tx_done_cleanup(dev->data->port_id, queue, 0);
	sent = __atomic_exchange_n(&tsnep_of(mac_port_of(dev)->device)->tx_time, 0,
				   __ATOMIC_RELAXED);
	if (sent == 0)
		return -EINVAL;
	*time = rte_ns_to_timespec(sent);
	return 0;
}
