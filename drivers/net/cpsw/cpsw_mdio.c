/* SPDX-License-Identifier: BSD-3-Clause */

/* The MDIO bus of both PHYs. */

#include "cpsw.h"
#include "mac/io.h"

#define MDC_HZ 1000000
/* On all three SoCs. */
#define MODULE_CLOCK_HZ 125000000

static int
wait_until_free(struct mac_device *device)
{
	return mac_wait(device, CPSW_MDIO_ACCESS, CPSW_MDIO_GO, 0, CPSW_TIMEOUT_MS, "the MDIO bus");
}

static int
transfer(struct mac_device *device, unsigned int phy, unsigned int reg, uint32_t command)
{
	uint32_t clock = device->clock_hz != 0 ? device->clock_hz : MODULE_CLOCK_HZ;
	int result;

	/* It is off at first, and a reset of the module stops it again. */
	if (mac_read32(device, CPSW_MDIO_CONTROL) & CPSW_MDIO_IDLE)
		mac_write32(device, CPSW_MDIO_CONTROL, CPSW_MDIO_ENABLE | (clock - 1) / MDC_HZ);
	result = wait_until_free(device);
	if (result < 0)
		return result;
	mac_write32(device, CPSW_MDIO_ACCESS,
		    CPSW_MDIO_GO | command | reg << CPSW_MDIO_REGISTER_SHIFT |
			    phy << CPSW_MDIO_PHY_SHIFT);
	return wait_until_free(device);
}

int
cpsw_mdio_read(struct mac_device *device, unsigned int phy, unsigned int reg)
{
	int result = transfer(device, phy, reg, 0);
	uint32_t answer;

	if (result < 0)
		return result;
	answer = mac_read32(device, CPSW_MDIO_ACCESS);
	return answer & CPSW_MDIO_ACK ? answer & CPSW_MDIO_DATA : 0xffff;
}

int
cpsw_mdio_write(struct mac_device *device, unsigned int phy, unsigned int reg, uint16_t value)
{
	return transfer(device, phy, reg, CPSW_MDIO_WRITE | value);
}
