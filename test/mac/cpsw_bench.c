/* SPDX-License-Identifier: BSD-3-Clause */

#include "mac/cpsw_bench.h"

void
cpsw_reset_block(struct bench *bench, uint32_t offset)
{
	bench_write(bench, offset, CPSW_RESET);
	bench_wait(bench, offset, CPSW_RESET, 0);
}

void
cpsw_zero_pointers(struct bench *bench)
{
	for (uint32_t offset = TX_HDP; offset <= CPSW_DMA_CP(CPSW_RX, 7); offset += 4)
		bench_write(bench, offset, 0);
}

uint32_t
cpsw_mdio(struct bench *bench, uint32_t command, unsigned int phy, unsigned int reg)
{
	bench_write(bench, CPSW_MDIO_ACCESS,
		    CPSW_MDIO_GO | command | phy << CPSW_MDIO_PHY_SHIFT |
			    reg << CPSW_MDIO_REGISTER_SHIFT);
	bench_wait(bench, CPSW_MDIO_ACCESS, CPSW_MDIO_GO, 0);
	return bench_read(bench, CPSW_MDIO_ACCESS);
}

void
cpsw_tear_down(struct bench *bench, enum cpsw_direction direction)
{
	bench_write(bench, CPSW_DMA_TEARDOWN(direction), 0);
	bench_wait(bench, CPSW_DMA_CP(direction, 0), UINT32_MAX, CPSW_DMA_TORN_DOWN);
}

struct bench *
cpsw_create_running(const struct model_config *config)
{
	struct bench *bench = bench_create(model_find("cpsw"), config);

	cpsw_reset_block(bench, CPSW_SOFT_RESET);
	cpsw_reset_block(bench, CPSW_DMA_SOFT_RESET);
	cpsw_zero_pointers(bench);
	bench_write(bench, CPSW_ALE_CONTROL, CPSW_ALE_ENABLE | CPSW_ALE_BYPASS);
	bench_write(bench, CPSW_DMA_RX_CH_MAP, 0x11110000);
	bench_write(bench, CPSW_STAT_PORT_EN, 6);
	bench_write(bench, CPSW_MDIO_CONTROL, CPSW_MDIO_ENABLE | 124);
	bench_write(bench, CPSW_DMA_ENABLE(CPSW_TX), 1);
	bench_write(bench, CPSW_DMA_ENABLE(CPSW_RX), 1);
	bench_wait(bench, CPSW_MDIO_LINK, 3, 3);
	bench_write(bench, CPSW_MAC_CONTROL(1), MAC_ON);
	bench_write(bench, CPSW_MAC_CONTROL(2), MAC_ON);
	for (unsigned int port = 0; port < CPSW_PORTS; port++)
		bench_write(bench, CPSW_ALE_PORTCTL(port), CPSW_ALE_PORT_FORWARD);
	bench_assert_clean(bench);
	return bench;
}

void
cpsw_destroy_clean(struct bench *bench)
{
	bench_assert_clean(bench);
	bench_destroy(bench);
}

int
cpsw_powered(void **state)
{
	*state = bench_create(model_find("cpsw"), NULL);
	return 0;
}

int
cpsw_running(void **state)
{
	*state = cpsw_create_running(NULL);
	return 0;
}

int
cpsw_finish(void **state)
{
	cpsw_destroy_clean(*state);
	return 0;
}

uint32_t
cpsw_address(struct bench *bench, unsigned int descriptor)
{
	return bench->model->regions[0].address + FIELD(descriptor, NEXT);
}

void
cpsw_link(struct bench *bench, unsigned int from, unsigned int to)
{
	bench_write(bench, FIELD(from, NEXT), cpsw_address(bench, to));
}

uint32_t
cpsw_fill_rx(struct bench *bench, unsigned int descriptor, uint32_t size)
{
	uint32_t buffer = bench_alloc(bench, size, MODEL_CACHE_LINE);

	bench_write(bench, FIELD(descriptor, NEXT), 0);
	bench_write(bench, FIELD(descriptor, BUFFER), buffer);
	bench_write(bench, FIELD(descriptor, SIZE), size);
	bench_write(bench, FIELD(descriptor, FLAGS), CPSW_DESC_OWNER);
	return buffer;
}

uint32_t
cpsw_fill_tx(struct bench *bench, unsigned int descriptor, uint32_t length, unsigned int number)
{
	uint32_t buffer = cpsw_fill_rx(bench, descriptor, length);

	bench_frame(bench_pointer(bench, buffer), length, number);
	bench_write(bench, FIELD(descriptor, FLAGS), WHOLE | CPSW_DESC_OWNER | TO_PORT(1) | length);
	return buffer;
}

void
cpsw_run_from(struct bench *bench, uint32_t head_pointer, unsigned int descriptor)
{
	bench_write(bench, head_pointer, cpsw_address(bench, descriptor));
}

void
cpsw_assert_frame(struct bench *bench, uint64_t address, uint32_t length, unsigned int number)
{
	uint8_t expected[CPSW_FRAME_MAX];

	bench_frame(expected, length, number);
	assert_memory_equal(bench_pointer(bench, address), expected, length);
}

int
main(void)
{
	return cpsw_test_registers() + cpsw_test_queues() + cpsw_test_switching() != 0;
}
