/* SPDX-License-Identifier: BSD-3-Clause */

/* The tsnep PTP clock, which always runs, and the timestamp that it gives every frame. */

#include <errno.h>
#include <string.h>

#include "mac/io.h"
#include "net/tsnep/tsnep.h"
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
int
tsnep_write_clock(struct mac_port *port, uint64_t time)
{
	mac_write32(port->device, TSNEP_TIME + TSNEP_HIGH_WORD, time >> 32);
	mac_write32(port->device, TSNEP_TIME, time);
	return 0;
}
