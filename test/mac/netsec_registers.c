/* SPDX-License-Identifier: BSD-3-Clause */

/* Mistakes with the netsec's registers, and in its bring-up. */

#include <linux/mii.h>

#include "mac/netsec_bench.h"

static bool
engines_started(void)
{
	return bench_read(bench, NETSEC_TOP_STATUS) & NETSEC_TOP_STARTED;
}

NETSEC_TEST(accesses_must_be_listed_words)
{
	model_read(bench->model, 0, NETSEC_HW_VER, 2);
	bench_assert_refused(bench, "access of 16 bits");
	model_write(bench->model, 0, NETSEC_CLK_EN, 1, 0x27);
	bench_assert_refused(bench, "access of 8 bits");
	bench_read(bench, NETSEC_HW_VER + 2);
	bench_assert_refused(bench, "unaligned");
	bench_read(bench, 0x300);
	bench_assert_refused(bench, "no such register");
	bench_write(bench, NETSEC_HW_VER, 0);
	bench_assert_refused(bench, "no such register");
	bench_write(bench, NETSEC_RX(NETSEC_TX_KICK), 1);
	bench_assert_refused(bench, "no such register");
	gmac_write(0x0800, 0);
	bench_assert_refused(bench, "GMAC offset 0x800");
	gmac_read(0x1ffc);
	bench_assert_refused(bench, "GMAC offset 0x1ffc");
	model_write(bench->model, NETSEC_EEPROM, 0, 4, 0);
	bench_assert_refused(bench, "boot flash");
}

NETSEC_TEST(the_clock_must_be_on)
{
	take_steps(QUIET_PHY, TICK, NO_STEP);
	bench_write(bench, NETSEC_CLK_EN, 0);
	gmac_read(NETSEC_VERSION);
	bench_assert_refused(bench, "window is used with its clock off");
	take_steps(CORE_ON, CORE_ON, NO_STEP);
	bench_assert_refused(bench, "started with their clock off");

	power_on(&(struct model_config){.lenient = true});
	bench_write(bench, NETSEC_CLK_EN, 0);
	assert_int_equal(gmac_read(NETSEC_VERSION), 0x1036);
}

NETSEC_TEST(the_window_must_be_idle)
{
	bench_write(bench, NETSEC_MAC_CMD, NETSEC_VERSION);
	assert_true(bench_read(bench, NETSEC_MAC_CMD) & NETSEC_MAC_CMD_BUSY);
	bench_read(bench, NETSEC_MAC_DATA);
	bench_assert_refused(bench, "MAC_DATA is read while");
	bench_write(bench, NETSEC_MAC_DATA, 0);
	bench_assert_refused(bench, "window is busy");
	bench_write(bench, NETSEC_MAC_CMD, NETSEC_VERSION);
	bench_assert_refused(bench, "window is busy");
}

NETSEC_TEST(mdio_must_be_idle_and_slow_enough)
{
	mdio_start(MII_BMSR, 0);
	gmac_read(NETSEC_GDR);
	bench_assert_refused(bench, "GDR is read while MDIO is busy");
	gmac_write(NETSEC_GDR, 0);
	bench_assert_refused(bench, "written while MDIO is busy");
	mdio_start(MII_BMSR, 0);
	bench_assert_refused(bench, "written while MDIO is busy");
	mdio_finish();
	gmac_write(NETSEC_GAR, 4 << NETSEC_GAR_CLOCK_SHIFT | NETSEC_GAR_BUSY);
	bench_assert_refused(bench, "clock range 4");
}

NETSEC_TEST(an_mdio_write_waits_for_the_next_operation)
{
	gmac_write(NETSEC_GDR, BMCR_PDOWN);
	mdio_start(MII_BMCR, NETSEC_GAR_WRITE);
	mdio_finish();
	bench_run(bench);
	assert_false(model_phy_powered_down(bench->model, 0));
	mdio_read(MII_PHYSID1);
	assert_true(model_phy_powered_down(bench->model, 0));
}

NETSEC_TEST(a_reset_needs_stopped_engines)
{
	bring_up();
	command(NETSEC_H2M_CTRL, NETSEC_CTRL_STOP);
	bench_write(bench, NETSEC_SOFT_RST, 0);
	bench_assert_refused(bench, "SOFT_RST while the engines run");
}

NETSEC_TEST(a_command_must_be_waited_for)
{
	static const struct {
		uint32_t offset;
		uint32_t bits;
		const char *refusal;
	} commands[] = {
		{NETSEC_COM_INIT, 6, "before COM_INIT has cleared"},
		{NETSEC_H2M_CTRL, 1, "before H2M_CTRL has cleared"},
		{NETSEC_M2H_CTRL, 1, "before M2H_CTRL has cleared"},
		{NETSEC_MAC_DESC_RST, 1, "before MAC_DESC_RST has cleared"},
		{NETSEC_MAC_DESC_INIT, 1, "before MAC_DESC_INIT has cleared"},
	};

	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		bench_write(bench, commands[i].offset, commands[i].bits);
		assert_int_equal(bench_read(bench, commands[i].offset), commands[i].bits);
		bench_write(bench, NETSEC_TICK, 249);
		bench_assert_refused(bench, commands[i].refusal);
		bench_wait(bench, commands[i].offset, commands[i].bits, 0);
	}
}

NETSEC_TEST(running_engines_take_no_microcode)
{
	bring_up();
	bench_write(bench, NETSEC_PKT_UCODE, image_word(2, 0));
	bench_assert_refused(bench, "packet microcode is written to a running engine");
}

NETSEC_TEST(microcode_must_be_whole_and_right)
{
	const unsigned int words = image_words(0);
	const struct {
		unsigned int engine;
		unsigned int count;
		uint32_t flipped;
		const char *refusal;
	} loads[] = {
		{0, words, 0x100, "is not the EEPROM's image"},
		{1, words, 0, "is not the EEPROM's image"},
		{0, 2 * words, 0, "goes on after its end"},
		{0, words - 1, 0, "without whole microcode"},
	};

	for (size_t i = 0; i < sizeof(loads) / sizeof(loads[0]); i++) {
		power_on(NULL);
		take_steps(QUIET_PHY, MICROCODE, NO_STEP);
		take_steps(RESET, TICK, MICROCODE);
		for (unsigned int word = 0; word < loads[i].count; word++)
			bench_write(bench, NETSEC_H2M_UCODE,
				    image_word(loads[i].engine, word % words) ^ loads[i].flipped);
		take_steps(CORE_ON, CORE_ON, NO_STEP);
		bench_assert_refused(bench, loads[i].refusal);
		assert_false(engines_started());
	}
}

NETSEC_TEST(microcode_survives_a_reset)
{
	bring_up();
	take_steps(QUIET_PHY, CORE_ON, MICROCODE);
	assert_true(engines_started());
}

NETSEC_TEST(no_step_of_the_bring_up_may_be_left_out)
{
	static const struct {
		enum step omitted;
		enum step last;
		const char *refusal;
	} cases[] = {
		{QUIET_PHY, CORE_ON, "without a PHY in power-down or loopback"},
		{RESET, CORE_ON, "without SOFT_RST and COM_INIT"},
		{RING_BASES, CORE_ON, "without both ring bases"},
		{RING_CONFIGURATION, CORE_ON, "without little-endian rings"},
		{MICROCODE, CORE_ON, "without whole microcode"},
		{TICK, CORE_ON, "without the right TICK"},
		{MODE_REQUEST, NORMAL_MODE, "before the request in M2H_CTRL"},
		{GMAC_RESET, DIRECTIONS, "without its reset"},
		{DESCRIPTOR_RESET, DIRECTIONS, "without its reset"},
		{DESCRIPTOR_INIT, DIRECTIONS, "without its reset"},
		{BUS_MODE, DIRECTIONS, "wrong BMR, RDLAR or TDLAR"},
		{INTERNAL_LISTS, DIRECTIONS, "wrong BMR, RDLAR or TDLAR"},
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		power_on(NULL);
		take_steps(QUIET_PHY, cases[i].last, cases[i].omitted);
		bench_assert_refused(bench, cases[i].refusal);
		assert_int_equal(engines_started(), cases[i].last > CORE_ON);
	}
}

NETSEC_TEST(no_frame_moves_before_the_mode_has_changed)
{
	take_steps(QUIET_PHY, DIRECTIONS, MODE_DONE);
	arm(0);
	bench_receive(bench, 0, 60, 1);
	assert_true(descriptor(rx_ring, 0)->flags & NETSEC_OWN);
	post(0, 60, 1);
	bench_write(bench, NETSEC_TX_KICK, 1);
	bench_assert_refused(bench, "kick before MODE_DONE");
	bench_assert_silent(bench, 0);
}

NETSEC_TEST(the_gmac_reset_needs_the_phy)
{
	mdio_write(MII_BMCR, BMCR_PDOWN);
	gmac_write(NETSEC_BMR, NETSEC_BMR_RESET);
	assert_true(gmac_read(NETSEC_BMR) & NETSEC_BMR_RESETTING);
	mdio_write(MII_BMCR, BMCR_ANENABLE);
	assert_false(gmac_read(NETSEC_BMR) & NETSEC_BMR_RESETTING);
}

NETSEC_TEST(a_gmac_at_odds_with_the_link_passes_nothing)
{
	bring_up();
	gmac_write(NETSEC_MCR, 0x4210e80c);
	arm(0);
	bench_receive(bench, 0, 60, 1);
	post(0, 60, 1);
	bench_write(bench, NETSEC_TX_KICK, 1);
	bench_assert_silent(bench, 0);
	assert_true(descriptor(rx_ring, 0)->flags & NETSEC_OWN);
	assert_int_equal(model_counters(bench->model).rx_dropped[0], 1);
	assert_int_equal(model_counters(bench->model).tx_dropped[0], 1);
}

NETSEC_TEST(the_line_follows_status_and_enables)
{
	bring_up();
	arm(0);
	arm(1);
	bench_write(bench, NETSEC_RX(NETSEC_TX_IRQ_COUNT), 2);
	bench_write(bench, NETSEC_RX(NETSEC_TX_IEN_SET), NETSEC_STATUS_COUNT);
	bench_write(bench, NETSEC_TOP_IEN_SET, NETSEC_TOP_RX);
	bench_receive(bench, 0, 60, 1);
	assert_int_equal(model_irq_lines(bench->model), 0);
	bench_receive(bench, 0, 60, 2);
	assert_int_equal(model_irq_lines(bench->model), 1);
	assert_int_equal(bench_read(bench, NETSEC_RX(NETSEC_TX_DONE)), 2);
	assert_int_equal(model_irq_lines(bench->model), 0);
}

int
run_register_tests(void)
{
	const struct CMUnitTest tests[] = {
		NETSEC_CASE(accesses_must_be_listed_words),
		NETSEC_CASE(the_clock_must_be_on),
		NETSEC_CASE(the_window_must_be_idle),
		NETSEC_CASE(mdio_must_be_idle_and_slow_enough),
		NETSEC_CASE(an_mdio_write_waits_for_the_next_operation),
		NETSEC_CASE(a_reset_needs_stopped_engines),
		NETSEC_CASE(a_command_must_be_waited_for),
		NETSEC_CASE(running_engines_take_no_microcode),
		NETSEC_CASE(microcode_must_be_whole_and_right),
		NETSEC_CASE(microcode_survives_a_reset),
		NETSEC_CASE(no_step_of_the_bring_up_may_be_left_out),
		NETSEC_CASE(no_frame_moves_before_the_mode_has_changed),
		NETSEC_CASE(the_gmac_reset_needs_the_phy),
		NETSEC_CASE(a_gmac_at_odds_with_the_link_passes_nothing),
		NETSEC_CASE(the_line_follows_status_and_enables),
	};

	return cmocka_run_group_tests_name("netsec registers", tests, NULL, NULL);
}
