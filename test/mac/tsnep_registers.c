/* SPDX-License-Identifier: BSD-3-Clause */

/* The registers of the tsnep model: widths, link, MDIO, filters, counters and interrupts. */

#include <linux/mii.h>

#include "mac/tsnep_bench.h"

#define MDIO_TO(reg) (TSNEP_MODEL_PHY << TSNEP_MDIO_PHY_SHIFT | (reg) << TSNEP_MDIO_REGISTER_SHIFT)

static void
wrong_writes_are_refused(void **state)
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
	struct rig *rig = *state;

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		rig_write(rig, cases[i].offset, cases[i].width, cases[i].value);
		bench_assert_refused(rig->bench, cases[i].words);
	}
	rig_open(rig, &(struct model_config){.profile = "small"});
	rig_write(rig, TSNEP_GATE, 1, TSNEP_GATE_DISABLE);
	bench_assert_refused(rig->bench, "no 8-bit register to write");
}

static void
only_a_lenient_model_allows_what_linux_does(void **state)
{
	struct rig *rig = *state;

	for (int lenient = 0; lenient <= 1; lenient++) {
		rig_open(rig, &(struct model_config){.profile = "small", .lenient = lenient});
		for (uint32_t offset = 0; offset < TSNEP_FURTHER_PAIRS; offset += 4)
			bench_read(rig->bench, offset);
		if (!lenient)
			bench_assert_refused(rig->bench, "no 32-bit register to read");
		rig_write(rig, TSNEP_RULE_TYPE(0), 2, 0x88f7);
		rig_write(rig, TSNEP_RULE(0), 1, TSNEP_RULE_ACTIVE | 1 << TSNEP_RULE_QUEUE_SHIFT);
		if (!lenient)
			bench_assert_refused(rig->bench, "missing queue");
	}
}

static uint16_t
mdio(struct rig *rig, uint32_t command)
{
	bench_write(rig->bench, TSNEP_MDIO, command);
	assert_int_equal(bench_read(rig->bench, TSNEP_MDIO), TSNEP_MDIO_BUSY);
	bench_wait(rig->bench, TSNEP_MDIO, TSNEP_MDIO_BUSY, 0);
	return bench_read(rig->bench, TSNEP_MDIO) >> TSNEP_MDIO_DATA_SHIFT;
}

static void
phy_write(struct rig *rig, unsigned int reg, uint32_t value)
{
	mdio(rig, MDIO_TO(reg) | TSNEP_MDIO_PREAMBLE | TSNEP_MDIO_WRITE |
			  value << TSNEP_MDIO_DATA_SHIFT);
}

static void
phy_needs_the_preamble(void **state)
{
	struct rig *rig = *state;

	phy_write(rig, MII_ADVERTISE, 0x0101);
	assert_int_equal(mdio(rig, MDIO_TO(MII_ADVERTISE) | TSNEP_MDIO_READ | TSNEP_MDIO_PREAMBLE),
			 0x0101);
	assert_int_equal(mdio(rig, MDIO_TO(MII_ADVERTISE) | TSNEP_MDIO_READ), 0xffff);
	bench_assert_refused(rig->bench, "without the preamble");
}

static void
frames_pass_only_when_link_agrees_with_the_phy(void **state)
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
	struct rig *rig = *state;

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		rig_open(rig, NULL);
		phy_write(rig, MII_BMCR, cases[i].phy);
		bench_write(rig->bench, TSNEP_LINK, cases[i].link);
		rig_arm_rx(rig, &rig->rx);
		rig_arm_tx(rig, 60, 0);
		rig_command(rig, TSNEP_CTRL_RX_RUN | TSNEP_CTRL_TX_RUN);
		bench_receive(rig->bench, 0, 60, 0);
		assert_int_equal(rig_slot(rig, &rig->rx, 0)->result.status != 0, cases[i].passes);
		assert_int_equal(rig_slot(rig, &rig->tx, 0)->result.status,
				 TSNEP_OWNER_FIRST | TSNEP_DESC_USER_FLAG |
					 (cases[i].passes ? 0 : TSNEP_DESC_NO_LINK));
		assert_int_equal(model_counters(rig->bench->model).tx_dropped[0], !cases[i].passes);
	}
}

static bool
accepts(struct rig *rig, uint16_t filter, const char *destination)
{
	uint8_t frame[60];

	rig_open(rig, NULL);
	bench_write(rig->bench, TSNEP_ADDR_LO, 0x33221102);
	rig_write(rig, TSNEP_ADDR_HI, 2, 0x5544);
	rig_write(rig, TSNEP_FILTER, 2, filter);
	rig_arm_rx(rig, &rig->rx);
	rig_command(rig, TSNEP_CTRL_RX_RUN);
	bench_frame(frame, sizeof(frame), 0);
	memcpy(frame, destination, 6); /* NOLINT(bugprone-not-null-terminated-result) */
	assert_true(model_wire_push(rig->bench->model, 0, frame, sizeof(frame)));
	bench_run(rig->bench);
	return rig_slot(rig, &rig->rx, 0)->result.status != 0;
}

static void
filter_follows_its_two_bits(void **state)
{
	for (uint16_t filter = 0; filter < 4; filter++) {
		assert_true(accepts(*state, filter, "\x02\x11\x22\x33\x44\x55"));
		assert_true(accepts(*state, filter, "\xff\xff\xff\xff\xff\xff"));
		assert_int_equal(accepts(*state, filter, "\x01\x11\x22\x33\x44\x55"), filter & 1);
		assert_int_equal(accepts(*state, filter, "\x02\x11\x22\x33\x44\x56"), filter >> 1);
	}
}

static void
drop_counters_wrap_or_stick(void **state)
{
	struct rig *rig = *state;

	for (int stick = 0; stick <= 1; stick++) {
		rig_open(rig, &(struct model_config){.profile = stick ? "small" : "standard"});
		rig_arm_rx(rig, &rig->rx);
		rig_command(rig, TSNEP_CTRL_RX_RUN);
		for (int i = 0; i < 258; i++)
			bench_receive(rig->bench, 0, BUFFER_SIZE - 19, 0);
		model_fault_inject(rig->bench->model, MODEL_FAULT_RX_OVERRUN, 0, 0);
		bench_receive(rig->bench, 0, 60, 0);
		model_fault_inject(rig->bench->model, MODEL_FAULT_RX_ERROR, 0, 0);
		bench_receive(rig->bench, 0, 60, 0);
		assert_int_equal(bench_read(rig->bench, TSNEP_RX_DROPS),
				 stick ? 0x0101ff00 : 0x01010200);
		assert_int_equal(bench_read(rig->bench, TSNEP_PORT_ERRORS), 0x0100);
		/* The descriptor has stayed armed. */
		bench_receive(rig->bench, 0, BUFFER_SIZE - 20, 0);
		assert_int_equal(rig_slot(rig, &rig->rx, 0)->result.status,
				 TSNEP_OWNER_FIRST | BUFFER_SIZE);
	}
}

static void
disabled_events_are_lost(void **state)
{
	struct rig *rig = *state;
	struct model *model = rig->bench->model;

	model_set_carrier(model, 0, false);
	bench_write(rig->bench, TSNEP_IRQ_MASK, TSNEP_IRQ_LINK | TSNEP_IRQ_TX(0));
	assert_int_equal(model_irq_lines(model), 0);
	model_set_carrier(model, 0, true);
	assert_int_equal(model_irq_lines(model), 1);
	assert_int_equal(bench_read(rig->bench, TSNEP_IRQ_ACTIVE), TSNEP_IRQ_LINK);
	bench_write(rig->bench, TSNEP_IRQ_ACTIVE, TSNEP_IRQ_LINK);

	/* The line pulses only for a descriptor that asks, and only while the event is enabled. */
	for (unsigned int i = 0; i < 3; i++) {
		if (i == 2)
			bench_write(rig->bench, TSNEP_IRQ_MASK,
				    TSNEP_IRQ_DISABLE | TSNEP_IRQ_TX(0));
		rig_arm_tx(rig, 60, i)->control |= i > 0 ? TSNEP_DESC_INTERRUPT : 0;
		rig_command(rig, TSNEP_CTRL_TX_RUN);
		bench_assert_sent(rig->bench, 0, 60, i);
		assert_int_equal(model_irq_lines(model), i == 1);
	}
	assert_int_equal(bench_read(rig->bench, TSNEP_IRQ_ACTIVE), TSNEP_IRQ_TX(0));
}

static void
steered_frames_pulse_their_own_line_after_the_delay(void **state)
{
	struct rig *rig = *state;
	struct model *model = rig->bench->model;
	struct ring ring = rig_ring(rig, TSNEP_PAIR(2) + TSNEP_RX_HEAD);

	rig_write(rig, TSNEP_RULE_TYPE(1), 2, 0x88b5);
	rig_write(rig, TSNEP_RULE(1), 1, TSNEP_RULE_ACTIVE | 2 << TSNEP_RULE_QUEUE_SHIFT);
	rig_write(rig, TSNEP_IRQ_DELAY(2), 1, 0x40);
	bench_write(rig->bench, TSNEP_IRQ_MASK, TSNEP_IRQ_RX(2));
	/* Nothing is acknowledged, as in Linux. */
	for (unsigned int i = 0; i < 2; i++) {
		uint64_t start = model_now(model);
		uint32_t lines;

		rig_arm_rx(rig, &ring)->control |= TSNEP_DESC_INTERRUPT;
		bench_write(rig->bench, TSNEP_PAIR(2) + TSNEP_CTRL, TSNEP_CTRL_RX_RUN);
		bench_receive(rig->bench, 0, 60, i);
		while ((lines = model_irq_lines(model)) == 0) {
			assert_true(model_now(model) - start < UINT64_C(60000000000));
			model_step(model);
		}
		assert_int_equal(lines, 1 << 2);
		assert_true(model_now(model) - start >= 64000);
		assert_int_equal(rig_slot(rig, &ring, i)->result.status, TSNEP_OWNER_FIRST | 80);
	}
	rig_write(rig, TSNEP_RULE_TYPE(1), 2, 0x88f7);
	bench_assert_refused(rig->bench, "changed while it is active");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(wrong_writes_are_refused),
		rig_test(only_a_lenient_model_allows_what_linux_does),
		rig_test(phy_needs_the_preamble),
		rig_test(frames_pass_only_when_link_agrees_with_the_phy),
		rig_test(filter_follows_its_two_bits),
		rig_test(drop_counters_wrap_or_stick),
		rig_test(disabled_events_are_lost),
		rig_test(steered_frames_pulse_their_own_line_after_the_delay),
	};
	int failed = cmocka_run_group_tests_name("tsnep registers", tests, NULL, NULL);

	return failed + tsnep_ring_tests() + tsnep_time_tests();
}
