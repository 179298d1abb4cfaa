/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow control. Each Rx queue asks for a pause by its own level, and the MAC sends the frames. */

#include "dwmac.h"

void
dwmac_pause_apply(struct mac_port *port)
{
	struct mac_device *device = port->device;
	uint32_t send = DWMAC_TX_PAUSE_SEND | dwmac_put(DWMAC_TX_PAUSE_QUANTA, port->pause.quanta);

	for (unsigned int queue = 0; queue < device->capabilities.tx_queues; queue++)
		mac_write32(device, DWMAC_TX_PAUSE(queue), port->link.sends_pause ? send : 0);
	mac_write32(device, DWMAC_RX_PAUSE, port->link.obeys_pause ? DWMAC_RX_PAUSE_OBEY : 0);
	dwmac_modify(device, DWMAC_FILTER, DWMAC_FILTER_CONTROL, dwmac_control_frame_filter(port));
}

static uint32_t
level(uint32_t field, uint32_t bytes_below_full)
{
	return dwmac_put(field, bytes_below_full / DWMAC_RXQ_PAUSE_STEP - 2);
}

/*
 * A pause starts at half full, and ends at a quarter. The queue of a stopped ring stays full, and
 * must not hold up the frames of the others.
 */
void
dwmac_pause_for_ring(struct mac_rx_ring *ring, bool running)
{
	uint32_t offset = DWMAC_QUEUE(ring->queue) + DWMAC_RXQ_MODE;
	uint32_t mode = mac_read32(ring->device, offset) &
			~(DWMAC_RXQ_PAUSES | DWMAC_RXQ_PAUSE_ON | DWMAC_RXQ_PAUSE_OFF);
	/* The fields of the levels reach no further. */
	uint32_t bytes = RTE_MIN((dwmac_get(DWMAC_RXQ_UNITS, mode) + 1) * DWMAC_FIFO_UNIT, 32768u);

	if (running && bytes >= DWMAC_RXQ_PAUSE_MIN_BYTES)
		mode |= DWMAC_RXQ_PAUSES | level(DWMAC_RXQ_PAUSE_ON, bytes / 2) |
			level(DWMAC_RXQ_PAUSE_OFF, bytes * 3 / 4);
	mac_write32(ring->device, offset, mode);
}
