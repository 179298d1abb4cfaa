/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Bringing the switch and its MACs up and down.
 *
 * The switch is made transparent: the ALE's bypass sends whatever arrives to the host alone, and
 * every frame of the host names its port. Its table could keep the ports apart only by reserving
 * VLANs, and would drop the tagged frames of all others before a program saw them.
 */

#include <errno.h>
#include <string.h>

#include "cpsw.h"
#include "mac/io.h"
#include "xdp/base/error.h"

/* All four queues of port 1 lead to Rx channel 0, and those of port 2 to channel 1. */
#define ONE_CHANNEL_PER_PORT 0x11110000
#define EXTERNAL_PORTS (CPSW_BIT(1) | CPSW_BIT(2))

int
cpsw_reset(struct mac_device *device, uint32_t offset, const char *what)
{
	mac_write32(device, offset, CPSW_RESET);
	return mac_wait(device, offset, CPSW_RESET, 0, CPSW_TIMEOUT_MS, what);
}

static void
set_port_state(struct mac_device *device, unsigned int number, uint32_t state)
{
	mac_write32(device, CPSW_ALE_PORTCTL(number), CPSW_ALE_PORT_NO_LEARN | state);
}

/* An earlier owner may have left channels running. The reset that follows ends a stuck one. */
static void
silence(struct mac_device *device)
{
	for (unsigned int number = 0; number < CPSW_PORTS; number++)
		set_port_state(device, number, CPSW_ALE_PORT_DISABLED);
	for (unsigned int direction = 0; direction < CPSW_DIRECTIONS; direction++)
		for (unsigned int channel = 0; channel < CPSW_CHANNELS; channel++)
			if (mac_read32(device, CPSW_DMA_HDP(direction, channel)) != 0 &&
			    cpsw_dma_teardown(device, direction, channel) < 0)
				return;
}

/* The wrapper is not reset: it holds idle settings that belong to the kernel's bus driver. */
int
cpsw_start(struct mac_device *device)
{
	int result;

	silence(device);
	result = cpsw_reset(device, CPSW_SOFT_RESET, "the reset of the switch");
	if (result == 0)
		result = cpsw_dma_reset(device);
	if (result < 0)
		return result;

	mac_write32(device, CPSW_ALE_CONTROL,
		    CPSW_ALE_ENABLE | CPSW_ALE_CLEAR_TABLE | CPSW_ALE_BYPASS);
	mac_write32(device, CPSW_CONTROL, 0);
	mac_write32(device, CPSW_TX_IN_CTL(CPSW_HOST_PORT), CPSW_TX_IN_DUAL_MAC);
	mac_write32(device, CPSW_DMA_TX_PRI_MAP, CPSW_PRIORITIES_UNCHANGED);
	mac_write32(device, CPSW_DMA_RX_CH_MAP, ONE_CHANNEL_PER_PORT);
	mac_write32(device, CPSW_PTYPE, 0);
	/* With the host port, a frame would count on entering and again on leaving. */
	mac_write32(device, CPSW_STAT_PORT_EN, EXTERNAL_PORTS);
	/* Back-pressure would let a slow port block the other's transmission. */
	mac_write32(device, CPSW_FLOW_CONTROL, 0);
	set_port_state(device, CPSW_HOST_PORT, CPSW_ALE_PORT_FORWARD);
	cpsw_dma_enable(device, true);
	return 0;
}

int
cpsw_stop(struct mac_device *device)
{
	cpsw_dma_enable(device, false);
	mac_write32(device, CPSW_ALE_CONTROL, 0);
	return 0;
}

int
cpsw_port_start(struct mac_port *port)
{
	struct mac_device *device = port->device;
	unsigned int number = cpsw_port_number(port);
	int result = cpsw_dma_check(device);

	if (result < 0)
		return xdp_fail_in(result, "stop the switch's other port too");
	result = cpsw_collect_counters(device, port);
	if (result == 0)
		result = cpsw_reset(device, CPSW_MAC_SOFT_RESET(number), "the reset of the MAC");
	if (result < 0)
		return result;
	mac_write32(device, CPSW_MAC_RX_PRI_MAP(number), CPSW_PRIORITIES_UNCHANGED);
	mac_write32(device, CPSW_TX_PRI_MAP(number), CPSW_PRIORITIES_PAIRED);
	mac_write32(device, CPSW_MAX_BLKS(number), CPSW_MAX_BLKS_VALUE(15, 5));
	mac_write32(device, CPSW_MAC_RX_MAXLEN(number), port->max_frame + CPSW_FCS);
	return 0;
}

/* Only a reset halts a channel that ignores its teardown, and that would hit the other port. */
int
cpsw_port_stop(struct mac_port *port)
{
	struct mac_device *device = port->device;
	unsigned int unhalted = cpsw_of(device)->unhalted;
	unsigned int other = 1 - port->index;

	if (!(unhalted & CPSW_BIT(port->index)))
		return 0;
	if (device->ports[other].started && !(unhalted & CPSW_BIT(other)))
		return xdp_fail(EBUSY,
				"a DMA channel does not halt, and the other port is running");
	return cpsw_dma_reset(device);
}

static uint32_t
mac_control(const struct mac_port *port)
{
	/* The switch counts both ports' errors together; descriptors tell them apart. */
	uint32_t control = CPSW_MAC_GMII_EN | CPSW_MAC_PASS_ERRORS;

	if (port->link.full_duplex)
		control |= CPSW_MAC_FULL_DUPLEX;
	if (port->loopback)
		control |= CPSW_MAC_LOOPBACK;
	if (port->link.obeys_pause)
		control |= CPSW_MAC_OBEY_PAUSE;
	if (port->link.sends_pause)
		control |= CPSW_MAC_SEND_PAUSE;
	if (port->link.speed == 1000)
		control |= CPSW_MAC_GIG;
	else if (port->link.speed == 100)
		control |= CPSW_MAC_IFCTL_A;
	else if (strncmp(port->phy_mode, "rgmii", 5) == 0)
		control |= CPSW_MAC_EXT_EN;
	return control;
}

int
cpsw_set_link(struct mac_port *port)
{
	struct mac_device *device = port->device;
	unsigned int number = cpsw_port_number(port);
	int result;

	if (port->link.up) {
		mac_write32(device, CPSW_MAC_CONTROL(number), mac_control(port));
		set_port_state(device, number, CPSW_ALE_PORT_FORWARD);
		return 0;
	}
	set_port_state(device, number, CPSW_ALE_PORT_DISABLED);
	result = mac_wait(device, CPSW_MAC_STATUS(number), CPSW_MAC_IDLE, CPSW_MAC_IDLE,
			  CPSW_TIMEOUT_MS, "the MAC to go idle");
	mac_write32(device, CPSW_MAC_CONTROL(number), 0);
	return result;
}

int
cpsw_set_filters(struct mac_port *port)
{
	const uint8_t *own = port->filters.unicast[0];
	unsigned int number = cpsw_port_number(port);

	/* The source of pause frames; no filter reads it. */
	mac_write32(port->device, CPSW_SA_HI(number),
		    own[0] | own[1] << 8 | own[2] << 16 | (uint32_t)own[3] << 24);
	mac_write32(port->device, CPSW_SA_LO(number), own[4] | own[5] << 8);
	port->filter_in_software = !port->filters.promiscuous;
	return 0;
}
