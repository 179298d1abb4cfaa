/* SPDX-License-Identifier: BSD-3-Clause */

/* The MDIO master, for clauses 22 and 45. */

#include "dwmac.h"

#define TIMEOUT_MS 10

uint32_t
dwmac_mdio_clock_range(uint32_t clock_hz)
{
	static const struct {
		uint32_t below_mhz;
		uint32_t range;
	} ranges[] = {{35, 2}, {60, 3}, {100, 0}, {150, 1}, {250, 4}};

	for (size_t i = 0; clock_hz != 0 && i < RTE_DIM(ranges); i++)
		if (clock_hz / 1000000 < ranges[i].below_mhz)
			return ranges[i].range;
	return DWMAC_MDIO_CLOCK_SLOWEST;
}

static int
wait_idle(struct mac_device *device)
{
	return mac_wait(device, DWMAC_MDIO_ADDRESS, DWMAC_MDIO_BUSY, 0, TIMEOUT_MS, "the MDIO bus");
}

static int
transfer(struct mac_device *device, uint32_t operation, uint32_t target, uint32_t data)
{
	int result = wait_idle(device);

	if (result < 0)
		return result;
	if (operation == DWMAC_MDIO_WRITE || (target & DWMAC_MDIO_CLAUSE_45))
		mac_write32(device, DWMAC_MDIO_DATA, data);
	mac_write32(device, DWMAC_MDIO_ADDRESS,
		    target | dwmac_put(DWMAC_MDIO_OPERATION, operation) | DWMAC_MDIO_BUSY |
			    dwmac_put(DWMAC_MDIO_CLOCK_RANGE, dwmac_of(device)->mdio_clock_range));
	result = wait_idle(device);
	if (result < 0 || operation == DWMAC_MDIO_WRITE)
		return result;
	return (int)dwmac_get(DWMAC_MDIO_DATA_VALUE, mac_read32(device, DWMAC_MDIO_DATA));
}

static uint32_t
target(unsigned int phy, unsigned int reg)
{
	return dwmac_put(DWMAC_MDIO_DEVICE, phy) | dwmac_put(DWMAC_MDIO_REGISTER, reg);
}

int
dwmac_mdio_read(struct mac_device *device, unsigned int phy, unsigned int reg)
{
	return transfer(device, DWMAC_MDIO_READ, target(phy, reg), 0);
}

int
dwmac_mdio_write(struct mac_device *device, unsigned int phy, unsigned int reg, uint16_t value)
{
	return transfer(device, DWMAC_MDIO_WRITE, target(phy, reg), value);
}

int
dwmac_mdio45_read(struct mac_device *device, unsigned int phy, unsigned int mmd, uint16_t reg)
{
	return transfer(device, DWMAC_MDIO_READ, target(phy, mmd) | DWMAC_MDIO_CLAUSE_45,
			dwmac_put(DWMAC_MDIO_DATA_REGISTER, reg));
}

int
dwmac_mdio45_write(struct mac_device *device, unsigned int phy, unsigned int mmd, uint16_t reg,
		   uint16_t value)
{
	return transfer(device, DWMAC_MDIO_WRITE, target(phy, mmd) | DWMAC_MDIO_CLAUSE_45,
			dwmac_put(DWMAC_MDIO_DATA_REGISTER, reg) | value);
}
