/* SPDX-License-Identifier: BSD-3-Clause */

/* The IEEE 1588 clock. A reset clears it, so it counts from 0 when a started port first needs it.
 */

#include <errno.h>

#include <rte_ethdev.h>

#include "dwmac.h"
#include "xdp/base/error.h"

#define TIMEOUT_MS 100

static int
load(struct mac_device *device, uint32_t control)
{
	mac_write32(device, DWMAC_TS_CONTROL, control);
	return mac_wait(device, DWMAC_TS_CONTROL, DWMAC_TS_LOADS, 0, TIMEOUT_MS, "the PTP clock");
}

/* `command` says what becomes of the time. */
static int
load_time(struct mac_device *device, uint32_t command, uint64_t time)
{
	mac_write32(device, DWMAC_TS_NEW_S, time / DWMAC_NS_PER_S);
	mac_write32(device, DWMAC_TS_NEW_NS, time % DWMAC_NS_PER_S);
	return load(device, mac_read32(device, DWMAC_TS_CONTROL) | command);
}

/*
 * Each cycle adds the addend to 32 bits, and each carry adds the increment to the time. An
 * increment of about two cycles keeps the addend near the middle of its range.
 */
static int
run(struct mac_device *device)
{
	uint64_t hz = dwmac_of(device)->ptp_clock_hz;
	uint64_t increment = 2 * DWMAC_NS_PER_S / hz;
	uint32_t control = DWMAC_TS_ENABLE | DWMAC_TS_FINE | DWMAC_TS_NANOSECONDS;

	mac_write32(device, DWMAC_TS_CONTROL, control);
	mac_write32(device, DWMAC_TS_INCREMENT, dwmac_put(DWMAC_TS_INCREMENT_NS, increment));
	mac_write32(device, DWMAC_TS_ADDEND, (DWMAC_NS_PER_S << 32) / (increment * hz));

	int result = load(device, control | DWMAC_TS_LOAD_ADDEND);

	if (result == 0)
		result = load_time(device, DWMAC_TS_LOAD_TIME, 0);
	dwmac_of(device)->clock_runs = result == 0;
	return result;
}

void
dwmac_rx_expect_extras(struct mac_rx_ring *ring)
{
	__atomic_store_n(&((struct dwmac_rx_ring *)ring)->has_extras,
			 dwmac_of(ring->device)->clock_runs ||
				 (ring->port->rx_offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM),
			 __ATOMIC_RELAXED);
}

/* A stamp takes a slot of the ring, so frames get one only on request. */
int
dwmac_set_timesync(struct mac_port *port)
{
	struct mac_device *device = port->device;
	bool stamps = (port->rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) || port->filters.timesync;
	int result = stamps && !dwmac_of(device)->clock_runs ? run(device) : 0;

	if (!dwmac_of(device)->clock_runs)
		return result;
	for (unsigned int i = 0; i < port->rx_count; i++)
		dwmac_rx_expect_extras(port->rx[i]);
	dwmac_modify(device, DWMAC_TS_CONTROL, DWMAC_TS_STAMP_ALL, stamps ? DWMAC_TS_STAMP_ALL : 0);
	return 0;
}

int
dwmac_clock_start(struct mac_port *port)
{
	dwmac_of(port->device)->clock_runs = false;
	return dwmac_set_timesync(port);
}

static int
check_runs(struct mac_port *port)
{
	if (!port->started || !dwmac_of(port->device)->clock_runs)
		return xdp_fail(ENOTSUP,
				"the clock runs only on a started port with Rx time stamps "
				"or timesync");
	return 0;
}

int
dwmac_read_clock(struct mac_port *port, uint64_t *time)
{
	struct mac_device *device = port->device;
	int result = check_runs(port);

	if (result < 0)
		return result;

	uint32_t before = mac_read32(device, DWMAC_TS_NOW_S);
	uint32_t nanoseconds = mac_read32(device, DWMAC_TS_NOW_NS);
	uint32_t seconds = mac_read32(device, DWMAC_TS_NOW_S);

	if (seconds != before)
		nanoseconds = mac_read32(device, DWMAC_TS_NOW_NS);
	*time = seconds * DWMAC_NS_PER_S + nanoseconds;
	return dwmac_check_present(device);
}

static int
check_range(uint64_t time)
{
	return time < DWMAC_TS_WRAP ? 0 : xdp_fail(ERANGE, "the clock ends at 2^32 seconds");
}

int
dwmac_write_clock(struct mac_port *port, uint64_t time)
{
	int result = check_runs(port);

	if (result == 0)
		result = check_range(time);
	return result < 0 ? result : load_time(port->device, DWMAC_TS_LOAD_TIME, time);
}

/* The device adds, so no time is lost. A step back is one forward and round the wrap. */
int
dwmac_step_clock(struct mac_port *port, int64_t nanoseconds)
{
	uint64_t now = 0;
	int result = dwmac_read_clock(port, &now);

	if (result == 0)
		result = check_range(now + nanoseconds);
	if (result < 0)
		return result;
	return load_time(port->device, DWMAC_TS_ADD_TIME,
			 nanoseconds + (nanoseconds < 0 ? DWMAC_TS_WRAP : 0));
}
