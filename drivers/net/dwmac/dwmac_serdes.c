/* SPDX-License-Identifier: BSD-3-Clause */

/* The SerDes lane and the PCS between the MAC and the PHY of Intel's SGMII parts. */

#include <errno.h>

#include "dwmac.h"
#include "xdp/base/error.h"

#define TIMEOUT_MS 10

/* Gives the bits of `field` the values that they have in `bits`. */
struct change {
	uint16_t field;
	uint16_t bits;
	uint16_t reg; /* of the PCS */
};

static int
pcs_read(struct dwmac *dwmac, uint16_t reg)
{
	return dwmac_mdio45_read(&dwmac->device, DWMAC_PCS, DWMAC_PCS_MMD, reg);
}

int
dwmac_serdes_identify(struct dwmac *dwmac)
{
	if (!(dwmac->board & DWMAC_BOARD_SERDES))
		return 0;

	int global = dwmac_mdio_read(&dwmac->device, DWMAC_SERDES, DWMAC_SERDES_GLOBAL);
	int high = global < 0 ? global : pcs_read(dwmac, DWMAC_PCS_ID_HIGH);
	int low = high < 0 ? high : pcs_read(dwmac, DWMAC_PCS_ID_LOW);

	if (low < 0)
		return low;
	if (((uint32_t)high << 16 | low) != DWMAC_PCS_ID)
		return xdp_fail(ENODEV, "the PCS has the unknown ID 0x%04x%04x", high, low);
	dwmac->lane_is_2g5 = dwmac_get(DWMAC_SERDES_MODE, global) == DWMAC_SERDES_MODE_2G5;
	return 0;
}

static int
status_follows(struct mac_device *device, void *argument)
{
	const struct change *change = argument;
	int status = dwmac_mdio_read(device, DWMAC_SERDES, DWMAC_SERDES_STATUS);
	uint16_t shown = DWMAC_SERDES_PLL | DWMAC_SERDES_LANE | DWMAC_SERDES_POWER;

	return status < 0 ? status : ((status ^ change->bits) & change->field & shown) == 0;
}

static int
change_serdes(struct dwmac *dwmac, const struct change *changes, size_t count)
{
	struct mac_device *device = &dwmac->device;
	int result = 0;

	if ((dwmac->board & (DWMAC_BOARD_SERDES | DWMAC_BOARD_SERDES_STAYS_ON)) !=
	    DWMAC_BOARD_SERDES)
		return 0;
	for (size_t i = 0; i < count && result >= 0; i++) {
		struct change change = changes[i];

		if (change.field == 0)
			continue;
		result = dwmac_mdio_read(device, DWMAC_SERDES, DWMAC_SERDES_CONTROL);
		if (result >= 0)
			result = dwmac_mdio_write(device, DWMAC_SERDES, DWMAC_SERDES_CONTROL,
						  (result & ~change.field) | change.bits);
		if (result >= 0)
			result = mac_wait_for(device, status_follows, &change, TIMEOUT_MS,
					      "the SerDes");
	}
	return RTE_MIN(result, 0);
}

static uint16_t
rx_clock_gate(const struct dwmac *dwmac)
{
	return dwmac->board & DWMAC_BOARD_GATES_RX_CLOCK ? DWMAC_SERDES_RX_CLOCK : 0;
}

int
dwmac_serdes_up(struct dwmac *dwmac)
{
	const struct change changes[] = {
		{DWMAC_SERDES_RATE | DWMAC_SERDES_PCLK,
		 dwmac_put(dwmac->lane_is_2g5 ? DWMAC_SERDES_RATE : DWMAC_SERDES_PCLK, 1)},
		{DWMAC_SERDES_PLL, DWMAC_SERDES_PLL},
		{DWMAC_SERDES_LANE, DWMAC_SERDES_LANE},
		{DWMAC_SERDES_POWER, 0},
		{rx_clock_gate(dwmac), rx_clock_gate(dwmac)},
	};

	return change_serdes(dwmac, changes, RTE_DIM(changes));
}

int
dwmac_serdes_down(struct dwmac *dwmac)
{
	const struct change changes[] = {
		{rx_clock_gate(dwmac), 0},
		{DWMAC_SERDES_POWER, dwmac_put(DWMAC_SERDES_POWER, DWMAC_SERDES_POWER_OFF)},
		{DWMAC_SERDES_PLL, 0},
		{DWMAC_SERDES_LANE, 0},
	};

	return change_serdes(dwmac, changes, RTE_DIM(changes));
}

static int
change_pcs(struct dwmac *dwmac, const struct change *changes, size_t count)
{
	int result = 0;

	for (const struct change *change = changes; change < changes + count && result >= 0;
	     change++) {
		result = pcs_read(dwmac, change->reg);
		if (result >= 0)
			result = dwmac_mdio45_write(&dwmac->device, DWMAC_PCS, DWMAC_PCS_MMD,
						    change->reg,
						    (result & ~change->field) | change->bits);
	}
	return result;
}

int
dwmac_pcs_configure(struct dwmac *dwmac)
{
	const uint16_t rate = DWMAC_PCS_2G5 | DWMAC_PCS_FOLLOW_SPEED;
	const struct change sgmii[] = {
		{DWMAC_PCS_NEGOTIATE, 0, DWMAC_PCS_CONTROL},
		{DWMAC_PCS_MODE | DWMAC_PCS_PHY_SIDE,
		 dwmac_put(DWMAC_PCS_MODE, DWMAC_PCS_MODE_SGMII), DWMAC_PCS_SIDE},
		{rate, DWMAC_PCS_FOLLOW_SPEED, DWMAC_PCS_DIGITAL},
		{DWMAC_PCS_NEGOTIATE, DWMAC_PCS_NEGOTIATE, DWMAC_PCS_CONTROL},
	};
	const struct change fixed_2g5[] = {
		{rate, DWMAC_PCS_2G5, DWMAC_PCS_DIGITAL},
		{DWMAC_PCS_NEGOTIATE | DWMAC_PCS_SPEED_HIGH | DWMAC_PCS_SPEED_LOW,
		 DWMAC_PCS_SPEED_HIGH, DWMAC_PCS_CONTROL},
	};

	if (!(dwmac->board & DWMAC_BOARD_SERDES))
		return 0;
	if (dwmac->lane_is_2g5)
		return change_pcs(dwmac, fixed_2g5, RTE_DIM(fixed_2g5));
	return change_pcs(dwmac, sgmii, RTE_DIM(sgmii));
}
