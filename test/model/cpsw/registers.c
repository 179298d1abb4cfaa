/* SPDX-License-Identifier: BSD-3-Clause */

/* The cpsw model's registers, resets, MDIO and interrupts. */

#include "model/cpsw/driver.h"

#define PHY_ID 2

MODEL_TEST(access_without_the_clock_is_refused)
{
	fixture_open("cpsw", &(struct model_config){"unclocked"});
	assert_int_equal(fixture_read(CPSW_IDVER), 0);
	fixture_assert_refused("module clock off");
}

MODEL_TEST(malformed_accesses_are_refused)
{
	fixture_open("cpsw", NULL);
	assert_int_equal(fixture_read(CPSW_IDVER), CPSW_IDVER_1_12);
	fixture_write(0x400, 1);
	fixture_assert_refused("no register");
	fixture_read(CPSW_CONTROL + 2);
	fixture_assert_refused("unaligned");
	model_write(fixture.model, 0, CPSW_CONTROL, 2, 0);
	fixture_assert_refused("not 32 bits wide");
}

MODEL_TEST(use_during_a_reset_is_refused)
{
	static const uint32_t uses[][2] = {
		{CPSW_SOFT_RESET, CPSW_ALE_CONTROL},
		{CPSW_DMA_SOFT_RESET, TX_HDP},
		{CPSW_MAC_SOFT_RESET(1), CPSW_MAC_CONTROL(1)},
		{CPSW_MAC_SOFT_RESET(2), CPSW_MAC_RX_MAXLEN(2)},
		{CPSW_WR_SOFT_RESET, CPSW_WR_ENABLE(CPSW_LINE_RX)},
	};

	fixture_open("cpsw", NULL);
	for (size_t i = 0; i < COUNT(uses); i++) {
		fixture_write(uses[i][0], CPSW_RESET);
		assert_int_equal(fixture_read(uses[i][0]), CPSW_RESET);
		fixture_write(uses[i][1], 0);
		fixture_assert_refused("before the reset");
		fixture_wait(uses[i][0], CPSW_RESET, 0);
		fixture_write(uses[i][1], 0);
		fixture_assert_clean();
	}
}

MODEL_TEST(dma_on_junk_pointers_is_refused)
{
	fixture_open("cpsw", NULL);
	for (uint32_t forgotten = TX_HDP; forgotten <= CPSW_DMA_CP(CPSW_RX, 7); forgotten += 4) {
		reset_block(CPSW_DMA_SOFT_RESET);
		for (uint32_t offset = TX_HDP; offset <= CPSW_DMA_CP(CPSW_RX, 7); offset += 4)
			if (offset != forgotten)
				fixture_write(offset, 0);
		assert_int_not_equal(fixture_read(forgotten), 0);
		fixture_write(CPSW_DMA_ENABLE(CPSW_RX), 1);
		fixture_assert_refused("before its HDP and CP were zeroed");
	}
}

MODEL_TEST(shared_resets_under_a_running_port_are_refused)
{
	static const uint32_t writes[][2] = {
		{CPSW_SOFT_RESET, CPSW_RESET},
		{CPSW_DMA_SOFT_RESET, CPSW_RESET},
		{CPSW_ALE_CONTROL, CPSW_ALE_ENABLE | CPSW_ALE_CLEAR_TABLE},
		{CPSW_ALE_CONTROL, 0},
	};

	for (size_t i = 0; i < COUNT(writes); i++) {
		bring_up(NULL);
		fill_rx(0, BUFFER_SIZE);
		run_from(CPSW_DMA_HDP(CPSW_RX, 1), 0);
		fixture_write(CPSW_ALE_PORTCTL(1), CPSW_ALE_PORT_DISABLED);
		reset_block(CPSW_MAC_SOFT_RESET(1));
		fixture_assert_clean();
		fixture_write(writes[i][0], writes[i][1]);
		fixture_assert_refused("while port 2 runs");
	}
}

MODEL_TEST(mdio_mistakes_are_refused)
{
	fixture_open("cpsw", NULL);
	assert_true(fixture_read(CPSW_MDIO_CONTROL) & CPSW_MDIO_IDLE);
	fixture_write(CPSW_MDIO_ACCESS, CPSW_MDIO_GO);
	fixture_assert_refused("controller disabled");
	for (int polls = 0; polls < 100; polls++)
		assert_true(fixture_read(CPSW_MDIO_ACCESS) & CPSW_MDIO_GO);
	fixture_write(CPSW_MDIO_CONTROL, CPSW_MDIO_ENABLE | 48);
	fixture_wait(CPSW_MDIO_ACCESS, CPSW_MDIO_GO, 0);
	fixture_assert_refused("above 2.5 MHz");
	fixture_write(CPSW_MDIO_CONTROL, CPSW_MDIO_ENABLE | 49);
	fixture_write(CPSW_MDIO_ACCESS, CPSW_MDIO_GO);
	fixture_assert_clean();
	fixture_write(CPSW_MDIO_ACCESS, CPSW_MDIO_GO);
	fixture_assert_refused("while GO is set");
}

MODEL_TEST(mdio_data_is_junk_before_the_end_and_without_ack)
{
	uint32_t answer = mdio(0, 1, PHY_ID);

	assert_true(answer & CPSW_MDIO_ACK);
	assert_int_equal(fixture_read(CPSW_MDIO_ALIVE), 3);
	fixture_write(CPSW_MDIO_ACCESS, CPSW_MDIO_GO | (answer & 0x03ff0000));
	assert_int_not_equal(fixture_read(CPSW_MDIO_ACCESS) & CPSW_MDIO_DATA,
			     answer & CPSW_MDIO_DATA);
	fixture_wait(CPSW_MDIO_ACCESS, UINT32_MAX, answer);

	answer = mdio(0, 9, PHY_ID);
	assert_false(answer & CPSW_MDIO_ACK);
	assert_int_not_equal(answer & CPSW_MDIO_DATA, 0xffff);
}

MODEL_TEST(a_line_needs_its_masks_and_fires_again_after_eoi)
{
	fill_rx(0, BUFFER_SIZE);
	run_from(RX_HDP, 0);
	fixture_receive(0, 60, 1);
	assert_int_equal(fixture_read(CPSW_DMA_INTSTAT_RAW(CPSW_RX)), 1);
	fixture_write(CPSW_DMA_INTMASK_SET(CPSW_RX), 1);
	assert_int_equal(model_irq_lines(fixture.model), 0);
	fixture_write(CPSW_WR_ENABLE(CPSW_LINE_RX), 0xff);
	assert_int_equal(model_irq_lines(fixture.model), CPSW_BIT(CPSW_LINE_RX));

	fixture_write(CPSW_DMA_CP(CPSW_RX, 0), address_of(1));
	fixture_write(CPSW_DMA_EOI_VECTOR, CPSW_LINE_RX);
	assert_int_equal(model_irq_lines(fixture.model), CPSW_BIT(CPSW_LINE_RX));
	fixture_write(CPSW_DMA_CP(CPSW_RX, 0), address_of(0));
	fixture_write(CPSW_DMA_EOI_VECTOR, CPSW_LINE_RX);
	assert_int_equal(model_irq_lines(fixture.model), 0);
	fixture_write(CPSW_DMA_EOI_VECTOR, CPSW_LINES);
	fixture_assert_refused("EOI for line 4");
}

MODEL_TEST(counters_sum_both_ports_and_writes_subtract)
{
	for (unsigned int port = 0; port < 2; port++) {
		fill_rx(port, BUFFER_SIZE);
		run_from(CPSW_DMA_HDP(CPSW_RX, port), port);
		fixture_receive(port, 100, port);
	}
	assert_int_equal(fixture_read(CPSW_RX_BROADCAST), 2);
	assert_int_equal(fixture_read(CPSW_RX_OCTETS), 208);
	fixture_write(CPSW_RX_OCTETS, 200);
	assert_int_equal(fixture_read(CPSW_RX_OCTETS), 8);
}
