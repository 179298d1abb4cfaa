/* SPDX-License-Identifier: BSD-3-Clause */

/* The registers of the tsnep model: widths, link, MDIO, filters, counters and interrupts. */

#include <linux/mii.h>

#include "model/tsnep/driver.h"

#define MDIO_TO(reg) (TSNEP_MODEL_PHY << TSNEP_MDIO_PHY_SHIFT | (reg) << TSNEP_MDIO_REGISTER_SHIFT)

MODEL_TEST(wrong_writes_are_refused)
{
	static const struct {
		uint32_t offset, width, value;
		const char *words;
	} cases[] = {
		{TSNEP_TYPE, 4, 0, "no 32-bit register to write"},
		{TSNEP_FREE_TIME, 4, 0, "no 32-bit register to write"},
		{TSNEP_RX_DROPS, 4, 0, "no 32-bit register to write"},
		{0x0020, 4, 1, "no 32-bit register to write"},
		{TSNEP_PAIR(4) + TSNEP_CTRL, 4, 0, "no 32-bit register to write"},
		{TSNEP_PAIR(1) + TSNEP_LINK, 4, TSNEP_LINK_OFF, "no 32-bit register to write"},
		{TSNEP_ADDR_HI, 4, 0, "no 32-bit register to write"},
		{TSNEP_IRQ_DELAY(0), 4, 0x40, "no 32-bit register to write"},
		{TSNEP_RULE_TYPE(0), 4, 0x88f7, "no 32-bit register to write"},
		{TSNEP_CTRL, 2, 0, "no 16-bit register to write"},
		{TSNEP_IRQ_DELAY(4), 1, 0x40, "absent pair"},
		{TSNEP_RULE(0), 4, 1, "may only clear"},
		{TSNEP_RULE(1), 1, TSNEP_RULE_ACTIVE, "before its type is written"},
		{TSNEP_CTRL, 4, TSNEP_CTRL_RX_RUN | TSNEP_CTRL_RX_STOP, "starts and stops"},
		{TSNEP_CTRL, 4, TSNEP_CTRL_RX_ERRORS, "error or reset bits"},
		{TSNEP_CTRL, 4, TSNEP_CTRL_TX_RESET, "error or reset bits"},
		{TSNEP_LINK, 4, 0, "exactly one mode bit"},
		{TSNEP_LINK, 4, TSNEP_LINK_100 | TSNEP_LINK_1000, "exactly one mode bit"},
		{TSNEP_MDIO, 4, TSNEP_MDIO_PREAMBLE, "both or neither"},
		{TSNEP_MDIO, 4, TSNEP_MDIO_PREAMBLE | TSNEP_MDIO_READ, "while busy"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		fixture_write_sized(cases[i].offset, cases[i].width, cases[i].value);
		fixture_assert_refused(cases[i].words);
	}
	bring_up(&(struct model_config){.profile = "small"});
	fixture_write_sized(TSNEP_GATE, 1, TSNEP_GATE_DISABLE);
	fixture_assert_refused("no 8-bit register to write");
}

MODEL_TEST(only_a_lenient_model_allows_what_linux_does)
{
	for (int lenient = 0; lenient <= 1; lenient++) {
		bring_up(&(struct model_config){.profile = "small", .lenient = lenient});
		for (uint32_t offset = 0; offset < TSNEP_FURTHER_PAIRS; offset += 4)
			fixture_read(offset);
		if (!lenient)
			fixture_assert_refused("no 32-bit register to read");
		fixture_write_sized(TSNEP_RULE_TYPE(0), 2, 0x88f7);
		fixture_write_sized(TSNEP_RULE(0), 1,
				    TSNEP_RULE_ACTIVE | 1 << TSNEP_RULE_QUEUE_SHIFT);
		if (!lenient)
			fixture_assert_refused("missing queue");
	}
}

static uint16_t
mdio(uint32_t command)
{
	fixture_write(TSNEP_MDIO, command);
	assert_int_equal(fixture_read(TSNEP_MDIO), TSNEP_MDIO_BUSY);
	fixture_wait(TSNEP_MDIO, TSNEP_MDIO_BUSY, 0);
	return fixture_read(TSNEP_MDIO) >> TSNEP_MDIO_DATA_SHIFT;
}

static void
phy_write(unsigned int reg, uint32_t value)
{
	mdio(MDIO_TO(reg) | TSNEP_MDIO_PREAMBLE | TSNEP_MDIO_WRITE |
	     value << TSNEP_MDIO_DATA_SHIFT);
}

MODEL_TEST(phy_needs_the_preamble)
{
	phy_write(MII_ADVERTISE, 0x0101);
	assert_int_equal(mdio(MDIO_TO(MII_ADVERTISE) | TSNEP_MDIO_READ | TSNEP_MDIO_PREAMBLE),
			 0x0101);
	assert_int_equal(mdio(MDIO_TO(MII_ADVERTISE) | TSNEP_MDIO_READ), 0xffff);
	fixture_assert_refused("without the preamble");
}

MODEL_TEST(frames_pass_only_when_link_agrees_with_the_phy)
{
	static const struct {
		uint16_t phy;
		uint32_t link;
		bool passes;
	} cases[] = {
		{BMCR_SPEED100 | BMCR_FULLDPLX, TSNEP_LINK_100, true},
		{BMCR_SPEED100 | BMCR_FULLDPLX, TSNEP_LINK_1000, false},
		{BMCR_SPEED100 | BMCR_FULLDPLX, TSNEP_LINK_OFF, false},
		{BMCR_SPEED100, TSNEP_LINK_100, false},
		{BMCR_FULLDPLX, TSNEP_LINK_100, false},
		{BMCR_PDOWN, TSNEP_LINK_1000, false},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		bring_up(NULL);
		phy_write(MII_BMCR, cases[i].phy);
		fixture_write(TSNEP_LINK, cases[i].link);
		arm_rx(&rx_ring);
		arm_tx(60, 0);
		command(TSNEP_CTRL_RX_RUN | TSNEP_CTRL_TX_RUN);
		fixture_receive(0, 60, 0);
		assert_int_equal(slot_of(&rx_ring, 0)->result.status != 0, cases[i].passes);
		assert_int_equal(slot_of(&tx_ring, 0)->result.status,
				 TSNEP_OWNER_FIRST | TSNEP_DESC_USER_FLAG |
					 (cases[i].passes ? 0 : TSNEP_DESC_NO_LINK));
		assert_int_equal(model_counters(fixture.model).tx_dropped[0], !cases[i].passes);
	}
}

static bool
accepts(uint16_t filter, const char *destination)
{
	uint8_t frame[60];

	bring_up(NULL);
	fixture_write(TSNEP_ADDR_LO, 0x33221102);
	fixture_write_sized(TSNEP_ADDR_HI, 2, 0x5544);
	fixture_write_sized(TSNEP_FILTER, 2, filter);
	arm_rx(&rx_ring);
	command(TSNEP_CTRL_RX_RUN);
	fixture_frame(frame, sizeof(frame), 0);
	memcpy(frame, destination, 6); /* NOLINT(bugprone-not-null-terminated-result) */
	assert_true(model_wire_push(fixture.model, 0, frame, sizeof(frame)));
	fixture_run();
	return slot_of(&rx_ring, 0)->result.status != 0;
}

MODEL_TEST(filter_follows_its_two_bits)
{
	for (uint16_t filter = 0; filter < 4; filter++) {
		assert_true(accepts(filter, "\x02\x11\x22\x33\x44\x55"));
		assert_true(accepts(filter, "\xff\xff\xff\xff\xff\xff"));
		assert_int_equal(accepts(filter, "\x01\x11\x22\x33\x44\x55"), filter & 1);
		assert_int_equal(accepts(filter, "\x02\x11\x22\x33\x44\x56"), filter >> 1);
	}
}

MODEL_TEST(drop_counters_wrap_or_stick)
{
	for (int stick = 0; stick <= 1; stick++) {
		bring_up(&(struct model_config){.profile = stick ? "small" : "standard"});
		arm_rx(&rx_ring);
		command(TSNEP_CTRL_RX_RUN);
		for (int i = 0; i < 258; i++)
			fixture_receive(0, BUFFER_SIZE - 19, 0);
		model_fault_inject(fixture.model, MODEL_FAULT_RX_OVERRUN, 0, 0);
		fixture_receive(0, 60, 0);
		model_fault_inject(fixture.model, MODEL_FAULT_RX_ERROR, 0, 0);
		fixture_receive(0, 60, 0);
		assert_int_equal(fixture_read(TSNEP_RX_DROPS), stick ? 0x0101ff00 : 0x01010200);
		assert_int_equal(fixture_read(TSNEP_PORT_ERRORS), 0x0100);
		/* The descriptor has stayed armed. */
		fixture_receive(0, BUFFER_SIZE - 20, 0);
		assert_int_equal(slot_of(&rx_ring, 0)->result.status,
				 TSNEP_OWNER_FIRST | BUFFER_SIZE);
	}
}

MODEL_TEST(disabled_events_are_lost)
{
	struct model *model = fixture.model;

	model_set_carrier(model, 0, false);
	fixture_write(TSNEP_IRQ_MASK, TSNEP_IRQ_LINK | TSNEP_IRQ_TX(0));
	assert_int_equal(model_irq_lines(model), 0);
	model_set_carrier(model, 0, true);
	assert_int_equal(model_irq_lines(model), 1);
	assert_int_equal(fixture_read(TSNEP_IRQ_ACTIVE), TSNEP_IRQ_LINK);
	fixture_write(TSNEP_IRQ_ACTIVE, TSNEP_IRQ_LINK);

	/* The line pulses only for a descriptor that asks, and only while the event is enabled. */
	for (unsigned int i = 0; i < 3; i++) {
		if (i == 2)
			fixture_write(TSNEP_IRQ_MASK, TSNEP_IRQ_DISABLE | TSNEP_IRQ_TX(0));
		arm_tx(60, i)->control |= i > 0 ? TSNEP_DESC_INTERRUPT : 0;
		command(TSNEP_CTRL_TX_RUN);
		fixture_assert_sent(0, 60, i);
		assert_int_equal(model_irq_lines(model), i == 1);
	}
	assert_int_equal(fixture_read(TSNEP_IRQ_ACTIVE), TSNEP_IRQ_TX(0));
}

MODEL_TEST(steered_frames_pulse_their_own_line_after_the_delay)
{
	struct model *model = fixture.model;
	struct ring ring = add_ring(TSNEP_PAIR(2) + TSNEP_RX_HEAD);

	fixture_write_sized(TSNEP_RULE_TYPE(1), 2, 0x88b5);
	fixture_write_sized(TSNEP_RULE(1), 1, TSNEP_RULE_ACTIVE | 2 << TSNEP_RULE_QUEUE_SHIFT);
	fixture_write_sized(TSNEP_IRQ_DELAY(2), 1, 0x40);
	fixture_write(TSNEP_IRQ_MASK, TSNEP_IRQ_RX(2));
	/* Nothing is acknowledged, as in Linux. */
	for (unsigned int i = 0; i < 2; i++) {
		uint64_t start = model_now(model);
		uint32_t lines;

		arm_rx(&ring)->control |= TSNEP_DESC_INTERRUPT;
		fixture_write(TSNEP_PAIR(2) + TSNEP_CTRL, TSNEP_CTRL_RX_RUN);
		fixture_receive(0, 60, i);
		while ((lines = model_irq_lines(model)) == 0) {
			assert_true(model_now(model) - start < UINT64_C(60000000000));
			model_step(model);
		}
		assert_int_equal(lines, 1 << 2);
		assert_true(model_now(model) - start >= 64000);
		assert_int_equal(slot_of(&ring, i)->result.status, TSNEP_OWNER_FIRST | 80);
	}
	fixture_write_sized(TSNEP_RULE_TYPE(1), 2, 0x88f7);
	fixture_assert_refused("changed while it is active");
	fixture_write(TSNEP_IRQ_MASK, TSNEP_IRQ_RX(TSNEP_MAX_PAIRS));
	fixture_assert_refused("enables an event that is missing");
}
