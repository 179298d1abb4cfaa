/* SPDX-License-Identifier: BSD-3-Clause */

/* The hardware's counters, which clear when they are read. */

#include "dwmac.h"

/* A core without the counter block offers the first alone, from its queues. */
static const struct mac_counter counters[] = {
	{"mac_rx_overflows", DWMAC_COUNT_RX_OVERFLOW, MAC_COUNTER_MISSED},
	{"mac_rx_frames", DWMAC_COUNT_RX_FRAMES},
	{"mac_rx_octets", DWMAC_COUNT_RX_OCTETS},
	{"mac_rx_broadcast_frames", DWMAC_COUNT_RX_BROADCAST},
	{"mac_rx_multicast_frames", DWMAC_COUNT_RX_MULTICAST},
	{"mac_rx_crc_errors", DWMAC_COUNT_RX_CRC},
	{"mac_rx_oversize_frames", DWMAC_COUNT_RX_OVERSIZE},
	{"mac_rx_size_64_frames", DWMAC_COUNT_RX_SIZE(0)},
	{"mac_rx_size_65_to_127_frames", DWMAC_COUNT_RX_SIZE(1)},
	{"mac_rx_size_128_to_255_frames", DWMAC_COUNT_RX_SIZE(2)},
	{"mac_rx_size_256_to_511_frames", DWMAC_COUNT_RX_SIZE(3)},
	{"mac_rx_size_512_to_1023_frames", DWMAC_COUNT_RX_SIZE(4)},
	{"mac_rx_size_1024_to_max_frames", DWMAC_COUNT_RX_SIZE(5)},
	{"mac_tx_frames", DWMAC_COUNT_TX_FRAMES},
	{"mac_tx_octets", DWMAC_COUNT_TX_OCTETS},
	{"mac_tx_broadcast_frames", DWMAC_COUNT_TX_BROADCAST},
	{"mac_tx_multicast_frames", DWMAC_COUNT_TX_MULTICAST},
	{"mac_tx_underflows", DWMAC_COUNT_TX_UNDERFLOW},
	{"mac_tx_late_collisions", DWMAC_COUNT_TX_LATE_COLLISION},
	{"mac_tx_carrier_errors", DWMAC_COUNT_TX_CARRIER},
	{"mac_tx_size_64_frames", DWMAC_COUNT_TX_SIZE(0)},
	{"mac_tx_size_65_to_127_frames", DWMAC_COUNT_TX_SIZE(1)},
	{"mac_tx_size_128_to_255_frames", DWMAC_COUNT_TX_SIZE(2)},
	{"mac_tx_size_256_to_511_frames", DWMAC_COUNT_TX_SIZE(3)},
	{"mac_tx_size_512_to_1023_frames", DWMAC_COUNT_TX_SIZE(4)},
	{"mac_tx_size_1024_to_max_frames", DWMAC_COUNT_TX_SIZE(5)},
	{"mac_rx_pause_frames", DWMAC_COUNT_RX_PAUSE, MAC_COUNTER_RX_PAUSE},
	{"mac_tx_pause_frames", DWMAC_COUNT_TX_PAUSE},
};

static bool
has_block(const struct dwmac *dwmac)
{
	return dwmac->features[0] & DWMAC_FEATURE0_COUNTERS;
}

void
dwmac_counters_describe(struct dwmac *dwmac)
{
	dwmac->device.capabilities.counters = counters;
	dwmac->device.capabilities.counter_count = has_block(dwmac) ? RTE_DIM(counters) : 1;
}

/* Nothing but their own masks keeps the counters from raising the interrupt. */
void
dwmac_counters_start(struct dwmac *dwmac)
{
	struct mac_device *device = &dwmac->device;

	if (!has_block(dwmac))
		return;
	mac_write32(device, DWMAC_COUNTER_RX_MASK, UINT32_MAX);
	mac_write32(device, DWMAC_COUNTER_TX_MASK, UINT32_MAX);
	mac_write32(device, DWMAC_COUNTER_CHECKSUM_MASK, UINT32_MAX);
	mac_write32(device, DWMAC_COUNTER_CONTROL,
		    DWMAC_COUNTER_RESET | DWMAC_COUNTER_CLEAR_ON_READ);
}

static uint32_t
queue_overflows(struct mac_port *port)
{
	uint32_t sum = 0;

	for (unsigned int queue = 0; queue < port->rx_count; queue++)
		sum += dwmac_get(DWMAC_RXQ_MISSED_OVERFLOW,
				 mac_read32(port->device, DWMAC_QUEUE(queue) + DWMAC_RXQ_MISSED));
	return sum;
}

int
dwmac_read_counters(struct mac_port *port, uint64_t *totals)
{
	struct mac_device *device = port->device;
	unsigned int count = device->capabilities.counter_count;
	uint32_t values[RTE_DIM(counters)];

	for (unsigned int i = 0; i < count; i++)
		values[i] = has_block(dwmac_of(device)) ? mac_read32(device, counters[i].offset)
							: queue_overflows(port);

	/* What a vanished device reads as must not be counted. */
	int result = dwmac_check_present(device);

	for (unsigned int i = 0; i < count && result == 0; i++)
		totals[i] += values[i];
	return result;
}
