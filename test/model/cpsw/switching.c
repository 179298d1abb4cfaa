/* SPDX-License-Identifier: BSD-3-Clause */

/* What the cpsw model's MACs and ALE do to frames. */

#include "model/cpsw/driver.h"
#include "model/ether.h"

#define HOST_AND_PORT_1 3

static uint32_t
arm(void)
{
	uint32_t buffer = fill_rx(0, BUFFER_SIZE);

	run_from(RX_HDP, 0);
	return buffer;
}

static bool
has_arrived(void)
{
	return !(fixture_read(FIELD(0, FLAGS)) & CPSW_DESC_OWNER);
}

static void
store_entry(unsigned int index, uint32_t high, uint32_t middle, uint32_t low)
{
	fixture_write(CPSW_ALE_TBLW(2), high);
	fixture_write(CPSW_ALE_TBLW(1), middle);
	fixture_write(CPSW_ALE_TBLW(0), low);
	fixture_write(CPSW_ALE_TBLCTL, CPSW_ALE_TBLCTL_STORE | index);
}

MODEL_TEST(forwarding_between_the_ports_is_refused)
{
	arm();
	fixture_write(CPSW_ALE_CONTROL, CPSW_ALE_ENABLE);
	fixture_receive(0, 60, 1);
	fixture_assert_refused("forwards between ports 1 and 2");
}

MODEL_TEST(a_wrong_set_up_passes_no_frame)
{
	static const uint32_t writes[][2] = {
		{CPSW_ALE_CONTROL, CPSW_ALE_BYPASS},
		{CPSW_ALE_PORTCTL(0), CPSW_ALE_PORT_DISABLED},
		{CPSW_ALE_PORTCTL(1), CPSW_ALE_PORT_DISABLED},
		{CPSW_MAC_CONTROL(1), MAC_ON & ~CPSW_MAC_GMII_EN},
		{CPSW_MAC_CONTROL(1), MAC_ON & ~CPSW_MAC_GIG},
		{CPSW_MAC_CONTROL(1), MAC_ON & ~CPSW_MAC_FULL_DUPLEX},
	};

	for (size_t i = 0; i < COUNT(writes); i++) {
		bring_up(NULL);
		fixture_write(writes[i][0], writes[i][1]);
		arm();
		fixture_receive(0, 60, 1);
		assert_false(has_arrived());
		fill_tx(1, 60, 2);
		run_from(TX_HDP, 1);
		fixture_assert_silent(0);
		assert_int_equal(model_counters(fixture.model).tx_dropped[0], 1);
	}
}

MODEL_TEST(the_table_filters_by_vlan_and_address)
{
	uint8_t frame[64] = {2, 0, 0, 0, 0, 8, 2, 0, 0, 0, 0, 1};
	uint32_t buffer = arm();
	uint32_t vlan_word;

	fixture_write(CPSW_ALE_CONTROL, CPSW_ALE_ENABLE | CPSW_ALE_VLAN_AWARE);
	fixture_write(CPSW_CONTROL, CPSW_CONTROL_VLAN_AWARE | CPSW_CONTROL_RX_VLAN_ENCAP);
	fixture_write(CPSW_PORT_VLAN(1), 5);
	store_entry(0, 0, 2 << 28 | 5 << 16, HOST_AND_PORT_1 * 0x01010001);
	store_entry(1023, 0, 3 << 28 | 5 << 16 | 0x0200, 7);

	fixture_receive(0, 60, 1);
	assert_true(model_wire_push(fixture.model, 0, frame, sizeof(frame)));
	fixture_run();
	assert_int_equal(model_counters(fixture.model).rx_dropped[0], 2);

	frame[5] = 7;
	assert_true(model_wire_push(fixture.model, 0, frame, sizeof(frame)));
	fixture_run();
	assert_int_equal(fixture_read(FIELD(0, FLAGS)),
			 WHOLE | CPSW_DESC_EOQ | CPSW_DESC_RX_VLAN_WORD | FROM_PORT(1) | 68);
	memcpy(&vlan_word, fixture_pointer(buffer), sizeof(vlan_word));
	assert_int_equal(vlan_word, 5 << 16 | 3 << 8);
	assert_memory_equal(fixture_pointer(buffer + 4), frame, sizeof(frame));
}

MODEL_TEST(the_fcs_may_be_kept)
{
	bring_up(&(struct model_config){"keep_fcs"});

	uint32_t buffer = arm();
	uint32_t fcs;

	fixture_receive(0, 60, 1);
	assert_int_equal(fixture_read(FIELD(0, FLAGS)) & (CPSW_DESC_PASS_CRC | 0xffff),
			 CPSW_DESC_PASS_CRC | 64);
	memcpy(&fcs, fixture_pointer(buffer + 60), sizeof(fcs));
	assert_int_equal(fcs, model_crc32(fixture_pointer(buffer), 60));

	fixture_write(FIELD(0, FLAGS),
		      WHOLE | CPSW_DESC_OWNER | CPSW_DESC_PASS_CRC | TO_PORT(1) | 64);
	run_from(TX_HDP, 0);
	fixture_assert_sent(0, 60, 1);
}

MODEL_TEST(bad_frames_are_counted_and_passed_only_on_request)
{
	arm();
	fixture_receive(0, 1515, 1);
	model_fault_inject(fixture.model, MODEL_FAULT_RX_OVERRUN, 0, 0);
	fixture_receive(0, 60, 2);
	model_fault_inject(fixture.model, MODEL_FAULT_RX_ERROR, 0, 1);
	fixture_receive(0, 60, 3);
	assert_false(has_arrived());
	fixture_write(CPSW_MAC_CONTROL(1), MAC_ON | CPSW_MAC_PASS_ERRORS);
	fixture_receive(0, 60, 4);
	assert_true(fixture_read(FIELD(0, FLAGS)) & CPSW_DESC_RX_CRC_ERROR);
	assert_int_equal(fixture_read(CPSW_RX_OVERSIZE), 1);
	assert_int_equal(fixture_read(CPSW_RX_START_OVERRUNS), 1);
	assert_int_equal(fixture_read(CPSW_RX_CRC_ERRORS), 2);
}
