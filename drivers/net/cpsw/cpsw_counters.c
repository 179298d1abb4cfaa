/* SPDX-License-Identifier: BSD-3-Clause */

/* The switch's counters. It has one set, so each running port reports the sum of both. */

#include <errno.h>

#include "cpsw.h"
#include "mac/io.h"
#include "xdp/base/error.h"

/* Damaged and long frames reach a descriptor, and add to their own port's ierrors there. */
const struct mac_counter cpsw_counters[CPSW_COUNTERS] = {
	{"mac_rx_good_frames", CPSW_RX_GOOD},
	{"mac_rx_broadcast_frames", CPSW_RX_BROADCAST},
	{"mac_rx_multicast_frames", CPSW_RX_MULTICAST},
	{"mac_rx_pause_frames", CPSW_RX_PAUSE, MAC_COUNTER_RX_PAUSE},
	{"mac_rx_bytes", CPSW_RX_OCTETS},
	{"mac_rx_crc_errors", CPSW_RX_CRC_ERRORS},
	{"mac_rx_code_errors", CPSW_RX_CODE_ERRORS},
	{"mac_rx_oversize_errors", CPSW_RX_OVERSIZE},
	{"mac_rx_jabber_errors", CPSW_RX_JABBER},
	{"mac_rx_undersize_errors", CPSW_RX_UNDERSIZE, MAC_COUNTER_RX_ERROR},
	{"mac_rx_fragment_errors", CPSW_RX_FRAGMENTS},
	{"mac_rx_start_overruns", CPSW_RX_START_OVERRUNS, MAC_COUNTER_MISSED},
	{"mac_rx_middle_overruns", CPSW_RX_MIDDLE_OVERRUNS, MAC_COUNTER_MISSED},
	{"mac_rx_dma_overruns", CPSW_RX_DMA_OVERRUNS},
	{"mac_tx_good_frames", CPSW_TX_GOOD},
	{"mac_tx_broadcast_frames", CPSW_TX_BROADCAST},
	{"mac_tx_multicast_frames", CPSW_TX_MULTICAST},
	{"mac_tx_bytes", CPSW_TX_OCTETS},
	{"mac_tx_deferred_frames", CPSW_TX_DEFERRED},
	{"mac_tx_collisions", CPSW_TX_COLLISIONS},
	{"mac_tx_excessive_collisions", CPSW_TX_EXCESSIVE_COLLISIONS, MAC_COUNTER_TX_ERROR},
	{"mac_tx_late_collisions", CPSW_TX_LATE_COLLISIONS, MAC_COUNTER_TX_ERROR},
	{"mac_tx_underruns", CPSW_TX_UNDERRUNS, MAC_COUNTER_TX_ERROR},
	{"mac_tx_carrier_errors", CPSW_TX_CARRIER_ERRORS, MAC_COUNTER_TX_ERROR},
	{"mac_tx_pause_frames", CPSW_TX_PAUSE},
};

int
cpsw_collect_counters(struct mac_device *device, const struct mac_port *except)
{
	for (unsigned int i = 0; i < CPSW_COUNTERS; i++) {
		uint32_t count = mac_read32(device, cpsw_counters[i].offset);

		if (count == 0)
			continue;
		if (count == UINT32_MAX && mac_read32(device, CPSW_IDVER) == UINT32_MAX)
			return xdp_fail(ENODEV, "the device reads as all ones");
		/* A write subtracts, so what was counted since the read stays. */
		mac_write32(device, cpsw_counters[i].offset, count);
		for (unsigned int port = 0; port < MAC_PORTS; port++)
			if (device->ports[port].started && &device->ports[port] != except)
				cpsw_of(device)->unreported[port][i] += count;
	}
	return 0;
}

int
cpsw_read_counters(struct mac_port *port, uint64_t *totals)
{
	uint64_t *unreported = cpsw_of(port->device)->unreported[port->index];
	int result = cpsw_collect_counters(port->device, NULL);

	for (unsigned int i = 0; i < CPSW_COUNTERS; i++) {
		totals[i] += unreported[i];
		unreported[i] = 0;
	}
	return result;
}
