/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts. The Rx watchdog raises them, so that no descriptor has to ask for one. */

#include "dwmac.h"

#define SHORTEST_DELAY 1
#define RX_CAUSE (DWMAC_STATUS_RECEIVED | DWMAC_STATUS_NORMAL)

void
dwmac_rx_interrupt(struct mac_rx_ring *ring, bool on)
{
	struct mac_device *device = ring->device;
	uint32_t base = DWMAC_CHANNEL(ring->queue);

	if (on) {
		mac_write32(device, base + DWMAC_RX_WATCHDOG, SHORTEST_DELAY);
		mac_write32(device, base + DWMAC_STATUS, RX_CAUSE);
	}
	mac_write32(device, base + DWMAC_INT_ENABLE,
		    on ? DWMAC_STATUS_RECEIVED | dwmac_of(device)->summary_enable : 0);
	mac_read32(device, base + DWMAC_INT_ENABLE);
}

bool
dwmac_rx_interrupted(struct mac_rx_ring *ring)
{
	return mac_read32(ring->device, DWMAC_CHANNEL(ring->queue) + DWMAC_STATUS) &
	       DWMAC_STATUS_RECEIVED;
}
