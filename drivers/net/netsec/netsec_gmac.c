/* SPDX-License-Identifier: BSD-3-Clause */

/* The GMAC behind its register window: MDIO, link, filters and counters. */

#include "netsec.h"

#define PHY_ID_REGISTER 2
#define RESET_US 1000
#define MHZ 1000000
/* The levels that the board's firmware uses. */
#define PAUSE_LEVELS (48 << NETSEC_FLOW_TH_STOP_SHIFT | 36)

const struct mac_counter netsec_counters[] = {
	{"mac_tx_octets", NETSEC_MMC_TX_OCTETS},
	{"mac_tx_frames", NETSEC_MMC_TX_FRAMES},
	{"mac_tx_good_octets", NETSEC_MMC_TX_GOOD_OCTETS},
	{"mac_tx_good_frames", NETSEC_MMC_TX_GOOD_FRAMES},
	{"mac_tx_pause_frames", NETSEC_MMC_TX_PAUSE},
	{"mac_tx_underflow_errors", NETSEC_MMC_TX_UNDERFLOW, MAC_COUNTER_TX_ERROR},
	{"mac_rx_octets", NETSEC_MMC_RX_OCTETS},
	{"mac_rx_frames", NETSEC_MMC_RX_FRAMES},
	{"mac_rx_good_octets", NETSEC_MMC_RX_GOOD_OCTETS},
	{"mac_rx_unicast_frames", NETSEC_MMC_RX_UNICAST},
	{"mac_rx_multicast_frames", NETSEC_MMC_RX_MULTICAST},
	{"mac_rx_broadcast_frames", NETSEC_MMC_RX_BROADCAST},
	{"mac_rx_pause_frames", NETSEC_MMC_RX_PAUSE, MAC_COUNTER_RX_PAUSE},
	{"mac_rx_crc_errors", NETSEC_MMC_RX_CRC, MAC_COUNTER_RX_ERROR},
	{"mac_rx_alignment_errors", NETSEC_MMC_RX_ALIGNMENT, MAC_COUNTER_RX_ERROR},
	{"mac_rx_runt_errors", NETSEC_MMC_RX_RUNT, MAC_COUNTER_RX_ERROR},
	{"mac_rx_jabber_errors", NETSEC_MMC_RX_JABBER, MAC_COUNTER_RX_ERROR},
	{"mac_rx_undersize_errors", NETSEC_MMC_RX_UNDERSIZE, MAC_COUNTER_RX_ERROR},
	{"mac_rx_oversize_errors", NETSEC_MMC_RX_OVERSIZE, MAC_COUNTER_RX_ERROR},
	{"mac_rx_length_errors", NETSEC_MMC_RX_LENGTH, MAC_COUNTER_RX_ERROR},
	{"mac_rx_watchdog_errors", NETSEC_MMC_RX_WATCHDOG, MAC_COUNTER_RX_ERROR},
	{"mac_rx_fifo_overflows", NETSEC_MMC_RX_OVERFLOW, MAC_COUNTER_MISSED},
	{"mac_rx_missed_frames", NETSEC_MISSED, MAC_COUNTER_MISSED},
};

const unsigned int netsec_counter_count = RTE_DIM(netsec_counters);

static int
wait_for_window(struct mac_device *device)
{
	return mac_wait(device, NETSEC_MAC_CMD, NETSEC_MAC_CMD_BUSY, 0, NETSEC_TIMEOUT_MS,
			"the GMAC's register window");
}

static int
gmac_read(struct mac_device *device, uint32_t offset, uint32_t *value)
{
	int result = wait_for_window(device);

	if (result < 0)
		return result;
	mac_write32(device, NETSEC_MAC_CMD, offset);
	result = wait_for_window(device);
	if (result == 0)
		*value = mac_read32(device, NETSEC_MAC_DATA);
	return result;
}

static int
gmac_write(struct mac_device *device, uint32_t offset, uint32_t value)
{
	int result = wait_for_window(device);

	if (result < 0)
		return result;
	mac_write32(device, NETSEC_MAC_DATA, value);
	mac_write32(device, NETSEC_MAC_CMD, offset | NETSEC_MAC_CMD_WRITE);
	return wait_for_window(device);
}

struct setting {
	uint32_t offset;
	uint32_t value;
};

static int
gmac_write_all(struct mac_device *device, const struct setting *settings, size_t count)
{
	int result = 0;

	for (size_t i = 0; i < count && result == 0; i++)
		result = gmac_write(device, settings[i].offset, settings[i].value);
	return result;
}

static int
bit_0_is_clear(struct mac_device *device, void *offset)
{
	uint32_t value = 0;
	int result = gmac_read(device, *(uint32_t *)offset, &value);

	return result < 0 ? result : !(value & 1);
}

static int
wait_for_bit_0(struct mac_device *device, uint32_t offset, const char *what)
{
	return mac_wait_for(device, bit_0_is_clear, &offset, NETSEC_TIMEOUT_MS, what);
}

static uint32_t
mdio_clock_range(uint32_t hz)
{
	static const struct {
		uint32_t below;
		uint32_t range;
	} ranges[] = {{35 * MHZ, 2}, {60 * MHZ, 3}, {100 * MHZ, 0}, {150 * MHZ, 1}, {250 * MHZ, 4}};

	for (size_t i = 0; i < RTE_DIM(ranges); i++)
		if (hz < ranges[i].below)
			return ranges[i].range;
	return 5;
}

static int
mdio_run(struct mac_device *device, unsigned int phy, unsigned int reg, uint32_t direction)
{
	int result =
		gmac_write(device, NETSEC_GAR,
			   phy << NETSEC_GAR_PHY_SHIFT | reg << NETSEC_GAR_REGISTER_SHIFT |
				   mdio_clock_range(device->clock_hz) << NETSEC_GAR_CLOCK_SHIFT |
				   direction | NETSEC_GAR_BUSY);

	return result < 0 ? result : wait_for_bit_0(device, NETSEC_GAR, "MDIO");
}

int
netsec_mdio_read(struct mac_device *device, unsigned int phy, unsigned int reg)
{
	uint32_t value = 0;
	int result = wait_for_bit_0(device, NETSEC_GAR, "MDIO");

	if (result == 0)
		result = mdio_run(device, phy, reg, 0);
	if (result == 0)
		result = gmac_read(device, NETSEC_GDR, &value);
	return result < 0 ? result : (uint16_t)value;
}

int
netsec_mdio_write(struct mac_device *device, unsigned int phy, unsigned int reg, uint16_t value)
{
	int result = wait_for_bit_0(device, NETSEC_GAR, "MDIO");

	if (result == 0)
		result = gmac_write(device, NETSEC_GDR, value);
	if (result == 0)
		result = mdio_run(device, phy, reg, NETSEC_GAR_WRITE);
	/* The RTL8211E finishes a write only on further MDC cycles. */
	return result < 0 ? result : mdio_run(device, phy, PHY_ID_REGISTER, 0);
}

static int
set_directions(struct mac_device *device, uint32_t directions)
{
	uint32_t mode = 0;
	int result = gmac_read(device, NETSEC_OMR, &mode);

	if (result < 0)
		return result;
	return gmac_write(device, NETSEC_OMR,
			  (mode & ~(NETSEC_OMR_RX | NETSEC_OMR_TX)) | directions);
}

int
netsec_gmac_stop(struct mac_device *device)
{
	return set_directions(device, 0);
}

static int
reset_gmac(struct mac_port *port)
{
	struct mac_device *device = port->device;
	/* The first selects the clock that the reset runs on. */
	const struct setting reset[] = {
		{NETSEC_MCR, port->link.speed == 1000 ? 0 : NETSEC_MCR_SLOW_RESET},
		{NETSEC_BMR, NETSEC_BMR_RESET},
	};
	int result = gmac_write_all(device, reset, RTE_DIM(reset));

	if (result < 0)
		return result;
	mac_delay_us(device, RESET_US);
	result =
		wait_for_bit_0(device, NETSEC_BMR, "the GMAC's reset, which needs the PHY's clock");
	if (result == 0)
		result = netsec_command(device, NETSEC_MAC_DESC_RST, 1,
					"the GMAC's descriptor reset");
	if (result == 0)
		result = netsec_command(device, NETSEC_MAC_DESC_INIT, 1, "the GMAC's descriptors");
	return result;
}

static uint32_t
configuration(const struct mac_port *port)
{
	uint32_t value = NETSEC_MCR_STRIP_FCS | NETSEC_MCR_JUMBO | NETSEC_MCR_NOT_OWN |
			 NETSEC_MCR_TX | NETSEC_MCR_RX;

	value |= port->link.full_duplex ? NETSEC_MCR_FULL_DUPLEX : NETSEC_MCR_IGNORE_CARRIER;
	if (port->link.speed != 1000)
		value |= NETSEC_MCR_10_100;
	if (port->link.speed == 100 && strcmp(port->phy_mode, "gmii") != 0)
		value |= NETSEC_MCR_100;
	if (netsec_is_rgmii(port))
		value |= NETSEC_MCR_IGNORE_IN_BAND;
	return port->loopback ? value | NETSEC_MCR_LOOPBACK : value;
}

/* The GMAC's reset has turned it off. */
static int
set_flow_control(struct mac_port *port)
{
	uint32_t directions = (port->link.obeys_pause ? NETSEC_FCR_OBEY : 0) |
			      (port->link.sends_pause ? NETSEC_FCR_SEND : 0);

	if (directions == 0)
		return 0;
	mac_write32(port->device, NETSEC_FLOW_TH, PAUSE_LEVELS);
	return gmac_write(port->device, NETSEC_FCR,
			  (uint32_t)port->pause.quanta << NETSEC_FCR_QUANTA_SHIFT | directions);
}

int
netsec_set_link(struct mac_port *port)
{
	struct mac_device *device = port->device;
	const struct setting settings[] = {
		{NETSEC_BMR, NETSEC_BMR_RUN},	       {NETSEC_RDLAR, NETSEC_RDLAR_INTERNAL},
		{NETSEC_TDLAR, NETSEC_TDLAR_INTERNAL}, {NETSEC_MMC_CTRL, NETSEC_MMC_CLEAR_ON_READ},
		{NETSEC_MCR, configuration(port)},
	};

	if (!port->link.up)
		return netsec_gmac_stop(device);

	int result = reset_gmac(port);

	if (result == 0)
		result = gmac_write_all(device, settings, RTE_DIM(settings));
	if (result == 0)
		result = set_flow_control(port);
	if (result == 0)
		result = netsec_set_filters(port);
	netsec_of(port)->counting = result == 0;
	if (result < 0)
		return result;
	return set_directions(device, NETSEC_OMR_TX | (port->rx_count > 0 ? NETSEC_OMR_RX : 0));
}

static int
set_address(struct mac_device *device, unsigned int slot, const uint8_t *address)
{
	uint32_t words[2] = {0};

	if (address != NULL)
		memcpy(words, address, MAC_ADDRESS_SIZE);

	const struct setting settings[] = {
		{NETSEC_ADDR_HI(slot),
		 rte_le_to_cpu_32(words[1]) | (address != NULL ? NETSEC_ADDR_ENABLE : 0)},
		{NETSEC_ADDR_LO(slot), rte_le_to_cpu_32(words[0])},
	};

	return gmac_write_all(device, settings, RTE_DIM(settings));
}

int
netsec_set_filters(struct mac_port *port)
{
	const struct mac_filters *filters = &port->filters;
	uint32_t mode =
		filters->all_multicast ? NETSEC_MFFR_ALL_MULTICAST : NETSEC_MFFR_HASH_MULTICAST;
	uint64_t hash = 0;
	int result = 0;

	port->filter_in_software = !filters->all_multicast && filters->multicast_count > 0;
	/* This is all that Linux and the firmware ever ask of the filters. */
	if (filters->promiscuous) {
		/* The first address is also the source of pause frames. */
		if (port->link.sends_pause)
			result = set_address(port->device, 0, filters->unicast[0]);
		return result < 0 ? result
				  : gmac_write(port->device, NETSEC_MFFR,
					       NETSEC_MFFR_ALL | NETSEC_MFFR_PROMISCUOUS);
	}
	for (unsigned int i = 0; i < NETSEC_ADDRESSES && result == 0; i++)
		result = set_address(port->device, i,
				     i < filters->unicast_count ? filters->unicast[i] : NULL);
	for (unsigned int i = 0; i < filters->multicast_count; i++)
		hash |= UINT64_C(1) << mac_address_hash(filters->multicast[i], NETSEC_HASH_BITS);

	const struct setting settings[] = {
		{NETSEC_HASH_HI, hash >> 32},
		{NETSEC_HASH_LO, hash},
		{NETSEC_MFFR, mode},
	};

	return result < 0 ? result : gmac_write_all(port->device, settings, RTE_DIM(settings));
}

int
netsec_read_counters(struct mac_port *port, uint64_t *totals)
{
	for (size_t i = 0; i < RTE_DIM(netsec_counters) && netsec_of(port)->counting; i++) {
		uint32_t value = 0;
		int result = gmac_read(port->device, netsec_counters[i].offset, &value);

		if (result < 0)
			return result;
		/* The rest of that register repeats the overflows. */
		totals[i] += netsec_counters[i].offset == NETSEC_MISSED ? (uint16_t)value : value;
	}
	return 0;
}
