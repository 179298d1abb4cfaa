/* SPDX-License-Identifier: BSD-3-Clause */

/* The registers of the dwmac model: access, reset, MDIO, the link, SerDes and interrupts. */

#include <linux/mii.h>

#include "model/dwmac/driver.h"

#define PHY 1
#define READ dwmac_put(DWMAC_MDIO_OPERATION, DWMAC_MDIO_READ)
#define WRITE dwmac_put(DWMAC_MDIO_OPERATION, DWMAC_MDIO_WRITE)

MODEL_TEST(wrong_accesses_are_refused)
{
	static const struct {
		uint32_t offset, width;
		const char *words;
		bool by_linux;
	} cases[] = {
		{DWMAC_CONFIG, 2, "not 32 bits wide"},
		{DWMAC_CONFIG, 1, "not 32 bits wide"},
		{DWMAC_CONFIG + 2, 4, "unaligned"},
		{DWMAC_QUEUE(2), 4, "missing queue or channel"},
		{DWMAC_CHANNEL(2), 4, "missing queue or channel"},
		{DWMAC_ADDRESS_HIGH(4), 4, "missing address entry", true},
		{DWMAC_ADDRESS_LOW(127), 4, "missing address entry", true},
		{DWMAC_HASH_TABLE(2), 4, "missing feature", true},
		{0x054, 4, "missing feature", true}, /* the indexed VLAN filters */
		{0x0e0, 4, "missing feature", true}, /* the built-in PCS */
	};

	for (int lenient = 0; lenient <= 1; lenient++) {
		bring_up_rk3588(lenient);
		for (size_t i = 0; i < 2 * COUNT(cases); i++) {
			size_t n = i / 2;

			if (i % 2 == 0)
				model_read(fixture.model, 0, cases[n].offset, cases[n].width);
			else
				model_write(fixture.model, 0, cases[n].offset, cases[n].width, 0);
			if (lenient && cases[n].by_linux)
				fixture_assert_clean();
			else
				fixture_assert_refused(cases[n].words);
		}
	}
	dwmac_model_stop_clocks(fixture.model);
	fixture_read(DWMAC_VERSION);
	fixture_assert_refused("clocks off");
}

MODEL_TEST(reset_erases_and_allows_no_write)
{
	fixture_write(DWMAC_ADDRESS_LOW(0), 0x12345678);
	fixture_write(DWMAC_DMA_MODE, DWMAC_DMA_RESET);
	assert_int_equal(fixture_read(DWMAC_DMA_MODE), DWMAC_DMA_RESET);
	fixture_write(DWMAC_BUS_MODE, DWMAC_BUS_BURSTS_TO_16);
	fixture_assert_refused("while SWR is set");
	fixture_wait(DWMAC_DMA_MODE, DWMAC_DMA_RESET, 0);
	assert_int_equal(fixture_read(DWMAC_BUS_MODE), 0);
	assert_int_equal(fixture_read(DWMAC_CONFIG), 0);
	assert_int_equal(fixture_read(DWMAC_ADDRESS_LOW(0)), UINT32_MAX);
}

static void
assert_reset_hangs(void)
{
	fixture_write(DWMAC_DMA_MODE, DWMAC_DMA_RESET);
	for (int polls = 0; polls < 100; polls++)
		assert_int_equal(fixture_read(DWMAC_DMA_MODE), DWMAC_DMA_RESET);
}

MODEL_TEST(reset_needs_the_clock_of_the_phy)
{
	mdio(WRITE, PHY, MII_BMCR, BMCR_PDOWN);
	assert_reset_hangs();
	mdio(WRITE, PHY, MII_BMCR, BMCR_ANENABLE);
	fixture_wait(DWMAC_DMA_MODE, DWMAC_DMA_RESET, 0);
}

static void
set_serdes(uint16_t control)
{
	uint16_t shown = DWMAC_SERDES_PLL | DWMAC_SERDES_LANE | DWMAC_SERDES_POWER;

	mdio(WRITE, DWMAC_SERDES, DWMAC_SERDES_CONTROL, control);
	for (int polls = 0; mdio(READ, DWMAC_SERDES, DWMAC_SERDES_STATUS, 0) != (control & shown);
	     polls++)
		assert_true(polls < 10);
}

MODEL_TEST(reset_needs_the_serdes)
{
	uint16_t control = dwmac_put(DWMAC_SERDES_PCLK, 1) | DWMAC_SERDES_PLL | DWMAC_SERDES_LANE;

	fixture_open("dwmac", &(struct model_config){.profile = "elkhart_lake_pse"});
	assert_reset_hangs();
	set_serdes(control);
	fixture_assert_refused("before its PLL runs");
	assert_reset_hangs();
	set_serdes((control ^ DWMAC_SERDES_PCLK) | DWMAC_SERDES_RX_CLOCK);
	assert_reset_hangs();
	set_serdes(control | DWMAC_SERDES_RX_CLOCK);
	reset_dma();

	assert_int_equal(
		mdio(READ | DWMAC_MDIO_CLAUSE_45, DWMAC_PCS, DWMAC_PCS_MMD, DWMAC_PCS_ID_LOW << 16),
		0xced0);
	mdio(WRITE | DWMAC_MDIO_CLAUSE_45, DWMAC_PCS, DWMAC_PCS_MMD, DWMAC_PCS_NEGOTIATE);
	mdio(WRITE | DWMAC_MDIO_CLAUSE_45, DWMAC_PCS, DWMAC_PCS_MMD,
	     dwmac_put(DWMAC_MDIO_DATA_REGISTER, DWMAC_PCS_SIDE) | DWMAC_PCS_PHY_SIDE);
	fixture_assert_refused("while it negotiates");
}

MODEL_TEST(mdio_has_to_be_idle_and_slow)
{
	uint32_t command = READ | DWMAC_MDIO_BUSY | dwmac_put(DWMAC_MDIO_DEVICE, PHY);

	assert_true(mdio(READ, PHY, MII_BMSR, 0) & BMSR_LSTATUS);
	assert_int_equal(mdio(READ, PHY + 1, MII_BMSR, 0), UINT16_MAX);
	assert_int_equal(mdio(READ, DWMAC_SERDES, DWMAC_SERDES_GLOBAL, 0), UINT16_MAX);
	fixture_write(DWMAC_MDIO_ADDRESS, command);
	fixture_assert_refused("MDC above 2.5 MHz");
	fixture_read(DWMAC_MDIO_DATA);
	fixture_assert_refused("data read while busy");
	fixture_write(DWMAC_MDIO_DATA, 0);
	fixture_assert_refused("write while busy");
	fixture_write(DWMAC_MDIO_ADDRESS, command);
	fixture_assert_refused("write while busy");
}

static void
set_speed(uint32_t bits)
{
	fixture_write(DWMAC_CONFIG, fixture_read(DWMAC_CONFIG) & DWMAC_CONFIG_LINK);
	fixture_write(DWMAC_CONFIG, bits);
	fixture_write(DWMAC_CONFIG, bits | DWMAC_CONFIG_RX | DWMAC_CONFIG_TX);
}

static void
assert_frames_cross(bool cross)
{
	uint8_t frame[60];

	fixture_frame(frame, sizeof(frame), 0);
	arm_tx(60, 1);
	assert_int_equal(accepts(frame, sizeof(frame)), cross);
	if (cross)
		fixture_assert_sent(0, 60, 1);
	fixture_assert_silent(0);
}

MODEL_TEST(speed_has_to_match_the_link_and_the_tx_clock)
{
	uint32_t fast = DWMAC_CONFIG_FULL_DUPLEX | DWMAC_CONFIG_PS | DWMAC_CONFIG_FES;

	modify(DWMAC_CONFIG, 0, DWMAC_CONFIG_PS);
	fixture_assert_refused("changed with TE or RE set");
	bring_up_rk3588(true);
	modify(DWMAC_CONFIG, 0, DWMAC_CONFIG_PS);

	for (int follows = 0; follows <= 1; follows++) {
		bring_up(&(struct model_config){.profile = follows ? "stm32mp1" : "imx8mp"});
		start_rings();
		assert_frames_cross(true);
		set_speed(fast);
		assert_frames_cross(false);
		mdio(WRITE, PHY, MII_BMCR, BMCR_SPEED100 | BMCR_FULLDPLX);
		fixture_run();
		assert_frames_cross(follows);
	}
}

MODEL_TEST(interrupt_follows_enabled_causes)
{
	uint32_t causes = DWMAC_STATUS_SENT | DWMAC_STATUS_RECEIVED;

	start_rings();
	arm_tx(60, 1)[2] |= DWMAC_TX2_INTERRUPT;
	publish();
	fixture_assert_sent(0, 60, 1);
	assert_int_equal(fixture_read(C(DWMAC_STATUS)) & causes, DWMAC_STATUS_SENT);
	assert_int_equal(model_irq_lines(fixture.model), 0);
	fixture_write(C(DWMAC_INT_ENABLE), causes | DWMAC_STATUS_NORMAL);
	assert_int_equal(model_irq_lines(fixture.model), 1);
	assert_int_equal(fixture_read(DWMAC_DMA_INT_STATUS), 1);
	fixture_write(C(DWMAC_STATUS), DWMAC_STATUS_NORMAL);
	assert_int_equal(model_irq_lines(fixture.model), 1);

	/* Without IOC, only the watchdog reports a frame. */
	for (unsigned int way = 0; way < 3; way++) {
		fixture_write(C(DWMAC_STATUS), causes | DWMAC_STATUS_NORMAL);
		fixture_write(C(DWMAC_RX_WATCHDOG), way == 1 ? 0xa0 : 0);
		assert_int_equal(model_irq_lines(fixture.model), 0);
		arm_rx()[3] |= way == 2 ? DWMAC_RX3_INTERRUPT : 0;
		publish();
		fixture_receive(0, 60, way);
		assert_int_equal(model_irq_lines(fixture.model), way > 0);
	}
	fixture_write(C(DWMAC_INT_ENABLE), DWMAC_STATUS_RECEIVED);
	fixture_assert_refused("without its summary");
}

MODEL_TEST(counters_clear_on_read_if_asked)
{
	start_rings();
	assert_frames_cross(true);
	assert_int_equal(fixture_read(DWMAC_COUNT_RX_OCTETS), 64);
	fixture_write(DWMAC_COUNTER_CONTROL, DWMAC_COUNTER_CLEAR_ON_READ);
	assert_int_equal(fixture_read(DWMAC_COUNT_RX_OCTETS), 64);
	assert_int_equal(fixture_read(DWMAC_COUNT_RX_OCTETS), 0);
	assert_int_equal(fixture_read(DWMAC_COUNT_TX_SIZE(0)), 1);
	fixture_write(DWMAC_COUNTER_CONTROL, 0x35);
	assert_int_equal(fixture_read(DWMAC_COUNT_TX_FRAMES), 0);
}

MODEL_TEST(pause_frames_need_levels_a_time_and_full_duplex)
{
	const uint32_t levels = DWMAC_RXQ_PAUSES | dwmac_put(DWMAC_RXQ_PAUSE_OFF, 2);

	/* A queue of 4 KiB, which no ring empties. */
	modify(Q(DWMAC_RXQ_MODE), DWMAC_RXQ_UNITS,
	       DWMAC_RXQ_PAUSES | dwmac_put(DWMAC_RXQ_UNITS, 15));
	for (unsigned int i = 0; i < 3; i++)
		fixture_receive(0, 1500, i);
	fixture_assert_silent(0);
	fixture_write(DWMAC_TX_PAUSE(0), DWMAC_TX_PAUSE_SEND);
	model_step(fixture.model);
	fixture_assert_refused("pause levels that do not fit Rx queue 0");
	modify(Q(DWMAC_RXQ_MODE), 0, levels);
	model_step(fixture.model);
	fixture_assert_refused("with a time of 0");

	modify(DWMAC_CONFIG, DWMAC_CONFIG_RX | DWMAC_CONFIG_TX, 0);
	fixture_write(DWMAC_TX_PAUSE(0), DWMAC_TX_PAUSE_SEND | DWMAC_TX_PAUSE_QUANTA);
	model_phy_write(fixture.model, fixture.model->phy_addresses[0], MII_BMCR, BMCR_SPEED1000);
	fixture_write(DWMAC_CONFIG, 0);
	fixture_write(DWMAC_CONFIG, DWMAC_CONFIG_RX | DWMAC_CONFIG_TX);
	model_step(fixture.model);
	fixture_assert_refused("flow control on a half-duplex link");
	assert_int_equal(fixture_read(DWMAC_COUNT_TX_PAUSE), 1);
}

MODEL_TEST(the_clock_takes_less_than_a_second_of_nanoseconds)
{
	fixture_write(DWMAC_TS_NEW_NS, DWMAC_NS_PER_S);
	fixture_write(DWMAC_TS_CONTROL, DWMAC_TS_ENABLE | DWMAC_TS_ADD_TIME);
	fixture_assert_refused("a time with 1000000000 nanoseconds");
}
