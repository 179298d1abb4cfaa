/* SPDX-License-Identifier: BSD-3-Clause */

/* The registers of the dwmac model: access, reset, MDIO, the link, SerDes and interrupts. */

#include <linux/mii.h>

#include "mac/dwmac_bench.h"

#define PHY 1
#define READ dwmac_put(DWMAC_MDIO_OPERATION, DWMAC_MDIO_READ)
#define WRITE dwmac_put(DWMAC_MDIO_OPERATION, DWMAC_MDIO_WRITE)

static void
wrong_accesses_are_refused(void **state)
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
	struct rig *rig = *state;

	for (int lenient = 0; lenient <= 1; lenient++) {
		rig_reopen(rig, lenient);
		for (size_t i = 0; i < 2 * COUNT(cases); i++) {
			size_t n = i / 2;

			if (i % 2 == 0)
				model_read(rig->bench->model, 0, cases[n].offset, cases[n].width);
			else
				model_write(rig->bench->model, 0, cases[n].offset, cases[n].width,
					    0);
			if (lenient && cases[n].by_linux)
				bench_assert_clean(rig->bench);
			else
				bench_assert_refused(rig->bench, cases[n].words);
		}
	}
	dwmac_model_stop_clocks(rig->bench->model);
	bench_read(rig->bench, DWMAC_VERSION);
	bench_assert_refused(rig->bench, "clocks off");
}

static void
reset_erases_and_allows_no_write(void **state)
{
	struct rig *rig = *state;

	bench_write(rig->bench, DWMAC_ADDRESS_LOW(0), 0x12345678);
	bench_write(rig->bench, DWMAC_DMA_MODE, DWMAC_DMA_RESET);
	assert_int_equal(bench_read(rig->bench, DWMAC_DMA_MODE), DWMAC_DMA_RESET);
	bench_write(rig->bench, DWMAC_BUS_MODE, DWMAC_BUS_BURSTS_TO_16);
	bench_assert_refused(rig->bench, "while SWR is set");
	bench_wait(rig->bench, DWMAC_DMA_MODE, DWMAC_DMA_RESET, 0);
	assert_int_equal(bench_read(rig->bench, DWMAC_BUS_MODE), 0);
	assert_int_equal(bench_read(rig->bench, DWMAC_CONFIG), 0);
	assert_int_equal(bench_read(rig->bench, DWMAC_ADDRESS_LOW(0)), UINT32_MAX);
}

static void
assert_reset_hangs(struct rig *rig)
{
	bench_write(rig->bench, DWMAC_DMA_MODE, DWMAC_DMA_RESET);
	for (int polls = 0; polls < 100; polls++)
		assert_int_equal(bench_read(rig->bench, DWMAC_DMA_MODE), DWMAC_DMA_RESET);
}

static void
reset_needs_the_clock_of_the_phy(void **state)
{
	struct rig *rig = *state;

	rig_mdio(rig, WRITE, PHY, MII_BMCR, BMCR_PDOWN);
	assert_reset_hangs(rig);
	rig_mdio(rig, WRITE, PHY, MII_BMCR, BMCR_ANENABLE);
	bench_wait(rig->bench, DWMAC_DMA_MODE, DWMAC_DMA_RESET, 0);
}

static void
set_serdes(struct rig *rig, uint16_t control)
{
	uint16_t shown = DWMAC_SERDES_PLL | DWMAC_SERDES_LANE | DWMAC_SERDES_POWER;

	rig_mdio(rig, WRITE, DWMAC_SERDES, DWMAC_SERDES_CONTROL, control);
	for (int polls = 0;
	     rig_mdio(rig, READ, DWMAC_SERDES, DWMAC_SERDES_STATUS, 0) != (control & shown);
	     polls++)
		assert_true(polls < 10);
}

static void
reset_needs_the_serdes(void **state)
{
	struct rig *rig = *state;
	uint16_t control = dwmac_put(DWMAC_SERDES_PCLK, 1) | DWMAC_SERDES_PLL | DWMAC_SERDES_LANE;

	bench_destroy(rig->bench);
	rig->bench = bench_create(model_find("dwmac"),
				  &(struct model_config){.profile = "elkhart_lake_pse"});
	assert_reset_hangs(rig);
	set_serdes(rig, control);
	bench_assert_refused(rig->bench, "before its PLL runs");
	assert_reset_hangs(rig);
	set_serdes(rig, (control ^ DWMAC_SERDES_PCLK) | DWMAC_SERDES_RX_CLOCK);
	assert_reset_hangs(rig);
	set_serdes(rig, control | DWMAC_SERDES_RX_CLOCK);
	rig_reset(rig);

	assert_int_equal(rig_mdio(rig, READ | DWMAC_MDIO_CLAUSE_45, DWMAC_PCS, DWMAC_PCS_MMD,
				  DWMAC_PCS_ID_LOW << 16),
			 0xced0);
	rig_mdio(rig, WRITE | DWMAC_MDIO_CLAUSE_45, DWMAC_PCS, DWMAC_PCS_MMD, DWMAC_PCS_NEGOTIATE);
	rig_mdio(rig, WRITE | DWMAC_MDIO_CLAUSE_45, DWMAC_PCS, DWMAC_PCS_MMD,
		 dwmac_put(DWMAC_MDIO_DATA_REGISTER, DWMAC_PCS_SIDE) | DWMAC_PCS_PHY_SIDE);
	bench_assert_refused(rig->bench, "while it negotiates");
}

static void
mdio_has_to_be_idle_and_slow(void **state)
{
	struct rig *rig = *state;
	uint32_t command = READ | DWMAC_MDIO_BUSY | dwmac_put(DWMAC_MDIO_DEVICE, PHY);

	assert_true(rig_mdio(rig, READ, PHY, MII_BMSR, 0) & BMSR_LSTATUS);
	assert_int_equal(rig_mdio(rig, READ, PHY + 1, MII_BMSR, 0), UINT16_MAX);
	assert_int_equal(rig_mdio(rig, READ, DWMAC_SERDES, DWMAC_SERDES_GLOBAL, 0), UINT16_MAX);
	bench_write(rig->bench, DWMAC_MDIO_ADDRESS, command);
	bench_assert_refused(rig->bench, "MDC above 2.5 MHz");
	bench_read(rig->bench, DWMAC_MDIO_DATA);
	bench_assert_refused(rig->bench, "data read while busy");
	bench_write(rig->bench, DWMAC_MDIO_DATA, 0);
	bench_assert_refused(rig->bench, "write while busy");
	bench_write(rig->bench, DWMAC_MDIO_ADDRESS, command);
	bench_assert_refused(rig->bench, "write while busy");
}

static void
set_speed(struct rig *rig, uint32_t bits)
{
	bench_write(rig->bench, DWMAC_CONFIG,
		    bench_read(rig->bench, DWMAC_CONFIG) & DWMAC_CONFIG_LINK);
	bench_write(rig->bench, DWMAC_CONFIG, bits);
	bench_write(rig->bench, DWMAC_CONFIG, bits | DWMAC_CONFIG_RX | DWMAC_CONFIG_TX);
}

static void
assert_frames_cross(struct rig *rig, bool cross)
{
	uint8_t frame[60];

	bench_frame(frame, sizeof(frame), 0);
	rig_arm_tx(rig, 60, 1);
	assert_int_equal(rig_accepts(rig, frame, sizeof(frame)), cross);
	if (cross)
		bench_assert_sent(rig->bench, 0, 60, 1);
	bench_assert_silent(rig->bench, 0);
}

static void
speed_has_to_match_the_link_and_the_tx_clock(void **state)
{
	uint32_t fast = DWMAC_CONFIG_FULL_DUPLEX | DWMAC_CONFIG_PS | DWMAC_CONFIG_FES;
	struct rig *rig = *state;

	rig_modify(rig, DWMAC_CONFIG, 0, DWMAC_CONFIG_PS);
	bench_assert_refused(rig->bench, "changed with TE or RE set");
	rig_reopen(rig, true);
	rig_modify(rig, DWMAC_CONFIG, 0, DWMAC_CONFIG_PS);

	for (int follows = 0; follows <= 1; follows++) {
		rig_open(rig, &(struct model_config){.profile = follows ? "stm32mp1" : "imx8mp"});
		rig_start(rig);
		assert_frames_cross(rig, true);
		set_speed(rig, fast);
		assert_frames_cross(rig, false);
		rig_mdio(rig, WRITE, PHY, MII_BMCR, BMCR_SPEED100 | BMCR_FULLDPLX);
		bench_run(rig->bench);
		assert_frames_cross(rig, follows);
	}
}

static void
interrupt_follows_enabled_causes(void **state)
{
	struct rig *rig = *state;
	struct bench *bench = rig->bench;
	uint32_t causes = DWMAC_STATUS_SENT | DWMAC_STATUS_RECEIVED;

	rig_start(rig);
	rig_arm_tx(rig, 60, 1)[2] |= DWMAC_TX2_INTERRUPT;
	rig_publish(rig);
	bench_assert_sent(bench, 0, 60, 1);
	assert_int_equal(bench_read(bench, C(DWMAC_STATUS)) & causes, DWMAC_STATUS_SENT);
	assert_int_equal(model_irq_lines(bench->model), 0);
	bench_write(bench, C(DWMAC_INT_ENABLE), causes | DWMAC_STATUS_NORMAL);
	assert_int_equal(model_irq_lines(bench->model), 1);
	assert_int_equal(bench_read(bench, DWMAC_DMA_INT_STATUS), 1);
	bench_write(bench, C(DWMAC_STATUS), DWMAC_STATUS_NORMAL);
	assert_int_equal(model_irq_lines(bench->model), 1);

	/* Without IOC, only the watchdog reports a frame. */
	for (unsigned int way = 0; way < 3; way++) {
		bench_write(bench, C(DWMAC_STATUS), causes | DWMAC_STATUS_NORMAL);
		bench_write(bench, C(DWMAC_RX_WATCHDOG), way == 1 ? 0xa0 : 0);
		assert_int_equal(model_irq_lines(bench->model), 0);
		rig_arm_rx(rig)[3] |= way == 2 ? DWMAC_RX3_INTERRUPT : 0;
		rig_publish(rig);
		bench_receive(bench, 0, 60, way);
		assert_int_equal(model_irq_lines(bench->model), way > 0);
	}
}

static void
counters_clear_on_read_if_asked(void **state)
{
	struct rig *rig = *state;

	rig_start(rig);
	assert_frames_cross(rig, true);
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_RX_OCTETS), 64);
	bench_write(rig->bench, DWMAC_COUNTER_CONTROL, DWMAC_COUNTER_CLEAR_ON_READ);
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_RX_OCTETS), 64);
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_RX_OCTETS), 0);
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_TX_SIZE(0)), 1);
	bench_write(rig->bench, DWMAC_COUNTER_CONTROL, 0x35);
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_TX_FRAMES), 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(wrong_accesses_are_refused),
		rig_test(reset_erases_and_allows_no_write),
		rig_test(reset_needs_the_clock_of_the_phy),
		rig_test(reset_needs_the_serdes),
		rig_test(mdio_has_to_be_idle_and_slow),
		rig_test(speed_has_to_match_the_link_and_the_tx_clock),
		rig_test(interrupt_follows_enabled_causes),
		rig_test(counters_clear_on_read_if_asked),
	};
	int failed = cmocka_run_group_tests_name("dwmac registers", tests, NULL, NULL);

	return failed + dwmac_ring_tests() + dwmac_frame_tests();
}
