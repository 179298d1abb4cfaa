/* SPDX-License-Identifier: BSD-3-Clause */

#include "model/cpsw/driver.h"

void
reset_block(uint32_t offset)
{
	fixture_write(offset, CPSW_RESET);
	fixture_wait(offset, CPSW_RESET, 0);
}

void
zero_pointers(void)
{
	for (uint32_t offset = TX_HDP; offset <= CPSW_DMA_CP(CPSW_RX, 7); offset += 4)
		fixture_write(offset, 0);
}

uint32_t
mdio(uint32_t command, unsigned int phy, unsigned int reg)
{
	fixture_write(CPSW_MDIO_ACCESS, CPSW_MDIO_GO | command | phy << CPSW_MDIO_PHY_SHIFT |
						reg << CPSW_MDIO_REGISTER_SHIFT);
	fixture_wait(CPSW_MDIO_ACCESS, CPSW_MDIO_GO, 0);
	return fixture_read(CPSW_MDIO_ACCESS);
}

void
tear_down_channel(enum cpsw_direction direction)
{
	fixture_write(CPSW_DMA_TEARDOWN(direction), 0);
	fixture_wait(CPSW_DMA_CP(direction, 0), UINT32_MAX, CPSW_DMA_TORN_DOWN);
}

void
bring_up(const struct model_config *config)
{
	fixture_open("cpsw", config);
	reset_block(CPSW_SOFT_RESET);
	reset_block(CPSW_DMA_SOFT_RESET);
	zero_pointers();
	fixture_write(CPSW_ALE_CONTROL, CPSW_ALE_ENABLE | CPSW_ALE_BYPASS);
	fixture_write(CPSW_DMA_RX_CH_MAP, 0x11110000);
	fixture_write(CPSW_STAT_PORT_EN, 6);
	fixture_write(CPSW_MDIO_CONTROL, CPSW_MDIO_ENABLE | 124);
	fixture_write(CPSW_DMA_ENABLE(CPSW_TX), 1);
	fixture_write(CPSW_DMA_ENABLE(CPSW_RX), 1);
	fixture_wait(CPSW_MDIO_LINK, 3, 3);
	fixture_write(CPSW_MAC_CONTROL(1), MAC_ON);
	fixture_write(CPSW_MAC_CONTROL(2), MAC_ON);
	for (unsigned int port = 0; port < CPSW_PORTS; port++)
		fixture_write(CPSW_ALE_PORTCTL(port), CPSW_ALE_PORT_FORWARD);
	fixture_assert_clean();
}

void
set_up(void)
{
	bring_up(NULL);
}

uint32_t
address_of(unsigned int descriptor)
{
	return fixture.model->regions[0].address + FIELD(descriptor, NEXT);
}

void
link_to(unsigned int from, unsigned int to)
{
	fixture_write(FIELD(from, NEXT), address_of(to));
}

uint32_t
fill_rx(unsigned int descriptor, uint32_t size)
{
	uint32_t buffer = fixture_alloc(size, MODEL_CACHE_LINE);

	fixture_write(FIELD(descriptor, NEXT), 0);
	fixture_write(FIELD(descriptor, BUFFER), buffer);
	fixture_write(FIELD(descriptor, SIZE), size);
	fixture_write(FIELD(descriptor, FLAGS), CPSW_DESC_OWNER);
	return buffer;
}

uint32_t
fill_tx(unsigned int descriptor, uint32_t length, unsigned int number)
{
	uint32_t buffer = fill_rx(descriptor, length);

	fixture_frame(fixture_pointer(buffer), length, number);
	fixture_write(FIELD(descriptor, FLAGS), WHOLE | CPSW_DESC_OWNER | TO_PORT(1) | length);
	return buffer;
}

void
run_from(uint32_t head_pointer, unsigned int descriptor)
{
	fixture_write(head_pointer, address_of(descriptor));
}

void
assert_frame(uint64_t address, uint32_t length, unsigned int number)
{
	uint8_t expected[CPSW_FRAME_MAX];

	fixture_frame(expected, length, number);
	assert_memory_equal(fixture_pointer(address), expected, length);
}
