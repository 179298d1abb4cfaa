/* SPDX-License-Identifier: BSD-3-Clause */

/* The cpsw model's registers, resets, MDIO and interrupts. */

#include "mac/cpsw_bench.h"

#define PHY_ID 2

static void
access_without_the_clock_is_refused(void **state)
{
	struct bench *bench = bench_create(model_find("cpsw"), &(struct model_config){"unclocked"});

	(void)state;
	assert_int_equal(bench_read(bench, CPSW_IDVER), 0);
	bench_assert_refused(bench, "module clock off");
	bench_destroy(bench);
}

static void
malformed_accesses_are_refused(void **state)
{
	struct bench *bench = *state;

	assert_int_equal(bench_read(bench, CPSW_IDVER), CPSW_IDVER_1_12);
	bench_write(bench, 0x400, 1);
	bench_assert_refused(bench, "no register");
	bench_read(bench, CPSW_CONTROL + 2);
	bench_assert_refused(bench, "unaligned");
	model_write(bench->model, 0, CPSW_CONTROL, 2, 0);
	bench_assert_refused(bench, "not 32 bits wide");
}

static void
use_during_a_reset_is_refused(void **state)
{
	static const uint32_t uses[][2] = {
		{CPSW_SOFT_RESET, CPSW_ALE_CONTROL},
		{CPSW_DMA_SOFT_RESET, TX_HDP},
		{CPSW_MAC_SOFT_RESET(1), CPSW_MAC_CONTROL(1)},
		{CPSW_MAC_SOFT_RESET(2), CPSW_MAC_RX_MAXLEN(2)},
		{CPSW_WR_SOFT_RESET, CPSW_WR_ENABLE(CPSW_LINE_RX)},
	};
	struct bench *bench = *state;

	for (size_t i = 0; i < sizeof(uses) / sizeof(uses[0]); i++) {
		bench_write(bench, uses[i][0], CPSW_RESET);
		assert_int_equal(bench_read(bench, uses[i][0]), CPSW_RESET);
		bench_write(bench, uses[i][1], 0);
		bench_assert_refused(bench, "before the reset");
		bench_wait(bench, uses[i][0], CPSW_RESET, 0);
		bench_write(bench, uses[i][1], 0);
		bench_assert_clean(bench);
	}
}

static void
dma_on_junk_pointers_is_refused(void **state)
{
	struct bench *bench = *state;

	for (uint32_t forgotten = TX_HDP; forgotten <= CPSW_DMA_CP(CPSW_RX, 7); forgotten += 4) {
		cpsw_reset_block(bench, CPSW_DMA_SOFT_RESET);
		for (uint32_t offset = TX_HDP; offset <= CPSW_DMA_CP(CPSW_RX, 7); offset += 4)
			if (offset != forgotten)
				bench_write(bench, offset, 0);
		assert_int_not_equal(bench_read(bench, forgotten), 0);
		bench_write(bench, CPSW_DMA_ENABLE(CPSW_RX), 1);
		bench_assert_refused(bench, "before its HDP and CP were zeroed");
	}
}

static void
shared_resets_under_a_running_port_are_refused(void **state)
{
	static const uint32_t writes[][2] = {
		{CPSW_SOFT_RESET, CPSW_RESET},
		{CPSW_DMA_SOFT_RESET, CPSW_RESET},
		{CPSW_ALE_CONTROL, CPSW_ALE_ENABLE | CPSW_ALE_CLEAR_TABLE},
		{CPSW_ALE_CONTROL, 0},
	};

	(void)state;
	for (size_t i = 0; i < sizeof(writes) / sizeof(writes[0]); i++) {
		struct bench *bench = cpsw_create_running(NULL);

		cpsw_fill_rx(bench, 0, BUFFER_SIZE);
		cpsw_run_from(bench, CPSW_DMA_HDP(CPSW_RX, 1), 0);
		bench_write(bench, CPSW_ALE_PORTCTL(1), CPSW_ALE_PORT_DISABLED);
		cpsw_reset_block(bench, CPSW_MAC_SOFT_RESET(1));
		bench_assert_clean(bench);
		bench_write(bench, writes[i][0], writes[i][1]);
		bench_assert_refused(bench, "while port 2 runs");
		bench_destroy(bench);
	}
}

static void
mdio_mistakes_are_refused(void **state)
{
	struct bench *bench = *state;

	assert_true(bench_read(bench, CPSW_MDIO_CONTROL) & CPSW_MDIO_IDLE);
	bench_write(bench, CPSW_MDIO_ACCESS, CPSW_MDIO_GO);
	bench_assert_refused(bench, "controller disabled");
	for (int polls = 0; polls < 100; polls++)
		assert_true(bench_read(bench, CPSW_MDIO_ACCESS) & CPSW_MDIO_GO);
	bench_write(bench, CPSW_MDIO_CONTROL, CPSW_MDIO_ENABLE | 48);
	bench_wait(bench, CPSW_MDIO_ACCESS, CPSW_MDIO_GO, 0);
	bench_assert_refused(bench, "above 2.5 MHz");
	bench_write(bench, CPSW_MDIO_CONTROL, CPSW_MDIO_ENABLE | 49);
	bench_write(bench, CPSW_MDIO_ACCESS, CPSW_MDIO_GO);
	bench_assert_clean(bench);
	bench_write(bench, CPSW_MDIO_ACCESS, CPSW_MDIO_GO);
	bench_assert_refused(bench, "while GO is set");
}

static void
mdio_data_is_junk_before_the_end_and_without_ack(void **state)
{
	struct bench *bench = *state;
	uint32_t answer = cpsw_mdio(bench, 0, 1, PHY_ID);

	assert_true(answer & CPSW_MDIO_ACK);
	assert_int_equal(bench_read(bench, CPSW_MDIO_ALIVE), 3);
	bench_write(bench, CPSW_MDIO_ACCESS, CPSW_MDIO_GO | (answer & 0x03ff0000));
	assert_int_not_equal(bench_read(bench, CPSW_MDIO_ACCESS) & CPSW_MDIO_DATA,
			     answer & CPSW_MDIO_DATA);
	bench_wait(bench, CPSW_MDIO_ACCESS, UINT32_MAX, answer);

	answer = cpsw_mdio(bench, 0, 9, PHY_ID);
	assert_false(answer & CPSW_MDIO_ACK);
	assert_int_not_equal(answer & CPSW_MDIO_DATA, 0xffff);
}

static void
a_line_needs_its_masks_and_fires_again_after_eoi(void **state)
{
	struct bench *bench = *state;

	cpsw_fill_rx(bench, 0, BUFFER_SIZE);
	cpsw_run_from(bench, RX_HDP, 0);
	bench_receive(bench, 0, 60, 1);
	assert_int_equal(bench_read(bench, CPSW_DMA_INTSTAT_RAW(CPSW_RX)), 1);
	bench_write(bench, CPSW_DMA_INTMASK_SET(CPSW_RX), 1);
	assert_int_equal(model_irq_lines(bench->model), 0);
	bench_write(bench, CPSW_WR_ENABLE(CPSW_LINE_RX), 0xff);
	assert_int_equal(model_irq_lines(bench->model), CPSW_BIT(CPSW_LINE_RX));

	bench_write(bench, CPSW_DMA_CP(CPSW_RX, 0), cpsw_address(bench, 1));
	bench_write(bench, CPSW_DMA_EOI_VECTOR, CPSW_LINE_RX);
	assert_int_equal(model_irq_lines(bench->model), CPSW_BIT(CPSW_LINE_RX));
	bench_write(bench, CPSW_DMA_CP(CPSW_RX, 0), cpsw_address(bench, 0));
	bench_write(bench, CPSW_DMA_EOI_VECTOR, CPSW_LINE_RX);
	assert_int_equal(model_irq_lines(bench->model), 0);
}

static void
counters_sum_both_ports_and_writes_subtract(void **state)
{
	struct bench *bench = *state;

	for (unsigned int port = 0; port < 2; port++) {
		cpsw_fill_rx(bench, port, BUFFER_SIZE);
		cpsw_run_from(bench, CPSW_DMA_HDP(CPSW_RX, port), port);
		bench_receive(bench, port, 100, port);
	}
	assert_int_equal(bench_read(bench, CPSW_RX_BROADCAST), 2);
	assert_int_equal(bench_read(bench, CPSW_RX_OCTETS), 208);
	bench_write(bench, CPSW_RX_OCTETS, 200);
	assert_int_equal(bench_read(bench, CPSW_RX_OCTETS), 8);
}

int
cpsw_test_registers(void)
{
	static const struct CMUnitTest registers[] = {
		cmocka_unit_test(access_without_the_clock_is_refused),
		powered_test(malformed_accesses_are_refused),
		powered_test(use_during_a_reset_is_refused),
		powered_test(dma_on_junk_pointers_is_refused),
		cmocka_unit_test(shared_resets_under_a_running_port_are_refused),
		powered_test(mdio_mistakes_are_refused),
		running_test(mdio_data_is_junk_before_the_end_and_without_ack),
		running_test(a_line_needs_its_masks_and_fires_again_after_eoi),
		running_test(counters_sum_both_ports_and_writes_subtract),
	};

	return cmocka_run_group_tests(registers, NULL, NULL);
}
