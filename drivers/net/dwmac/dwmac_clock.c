/* SPDX-License-Identifier: BSD-3-Clause */

/* The clock that stamps received frames. It counts nanoseconds from the port's start. */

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

/*
 * Each cycle adds the addend to 32 bits, and each carry adds the increment to the time. An
 * increment of about two cycles keeps the addend near the middle of its range.
 */
int
dwmac_clock_start(struct mac_port *port)
{
	struct mac_device *device = port->device;
	uint32_t control = DWMAC_TS_ENABLE | DWMAC_TS_FINE | DWMAC_TS_NANOSECONDS;

	/* A stamp takes a slot of the ring, so frames get one only on request. */
	if (!(port->rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP))
		return 0;

	uint64_t hz = dwmac_of(device)->ptp_clock_hz;
	uint64_t increment = 2 * DWMAC_NS_PER_S / hz;

	mac_write32(device, DWMAC_TS_CONTROL, control);
	mac_write32(device, DWMAC_TS_INCREMENT, dwmac_put(DWMAC_TS_INCREMENT_NS, increment));
	mac_write32(device, DWMAC_TS_ADDEND, (DWMAC_NS_PER_S << 32) / (increment * hz));

	int result = load(device, control | DWMAC_TS_LOAD_ADDEND);

	if (result < 0)
		return result;
	mac_write32(device, DWMAC_TS_NEW_S, 0);
	mac_write32(device, DWMAC_TS_NEW_NS, 0);
	return load(device, control | DWMAC_TS_LOAD_TIME | DWMAC_TS_STAMP_ALL);
}

int
dwmac_read_clock(struct mac_port *port, uint64_t *time)
{
	struct mac_device *device = port->device;

	if (!port->started || !(port->rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP))
		return xdp_fail(ENOTSUP,
				"the clock runs only on a started port with Rx time stamps");

	uint32_t before = mac_read32(device, DWMAC_TS_NOW_S);
	uint32_t nanoseconds = mac_read32(device, DWMAC_TS_NOW_NS);
	uint32_t seconds = mac_read32(device, DWMAC_TS_NOW_S);

	if (seconds != before)
		nanoseconds = mac_read32(device, DWMAC_TS_NOW_NS);
	*time = seconds * DWMAC_NS_PER_S + nanoseconds;
	return dwmac_check_present(device);
}
