/* SPDX-License-Identifier: BSD-3-Clause */

/* What the cpsw model's MACs and ALE do to frames. */

#include "mac/cpsw_bench.h"
#include "model/ether.h"

#define HOST_AND_PORT_1 3

static uint32_t
arm(struct bench *bench)
{
	uint32_t buffer = cpsw_fill_rx(bench, 0, BUFFER_SIZE);

	cpsw_run_from(bench, RX_HDP, 0);
	return buffer;
}

static bool
has_arrived(struct bench *bench)
{
	return !(bench_read(bench, FIELD(0, FLAGS)) & CPSW_DESC_OWNER);
}

static void
store_entry(struct bench *bench, unsigned int index, uint32_t high, uint32_t middle, uint32_t low)
{
	bench_write(bench, CPSW_ALE_TBLW(2), high);
	bench_write(bench, CPSW_ALE_TBLW(1), middle);
	bench_write(bench, CPSW_ALE_TBLW(0), low);
	bench_write(bench, CPSW_ALE_TBLCTL, CPSW_ALE_TBLCTL_STORE | index);
}

static void
forwarding_between_the_ports_is_refused(void **state)
{
	struct bench *bench = *state;

	arm(bench);
	bench_write(bench, CPSW_ALE_CONTROL, CPSW_ALE_ENABLE);
	bench_receive(bench, 0, 60, 1);
	bench_assert_refused(bench, "forwards between ports 1 and 2");
}

static void
a_wrong_set_up_passes_no_frame(void **state)
{
	static const uint32_t writes[][2] = {
		{CPSW_ALE_CONTROL, CPSW_ALE_BYPASS},
		{CPSW_ALE_PORTCTL(0), CPSW_ALE_PORT_DISABLED},
		{CPSW_ALE_PORTCTL(1), CPSW_ALE_PORT_DISABLED},
		{CPSW_MAC_CONTROL(1), MAC_ON & ~CPSW_MAC_GMII_EN},
		{CPSW_MAC_CONTROL(1), MAC_ON & ~CPSW_MAC_GIG},
		{CPSW_MAC_CONTROL(1), MAC_ON & ~CPSW_MAC_FULL_DUPLEX},
	};

	(void)state;
	for (size_t i = 0; i < sizeof(writes) / sizeof(writes[0]); i++) {
		struct bench *bench = cpsw_create_running(NULL);

		bench_write(bench, writes[i][0], writes[i][1]);
		arm(bench);
		bench_receive(bench, 0, 60, 1);
		assert_false(has_arrived(bench));
		cpsw_fill_tx(bench, 1, 60, 2);
		cpsw_run_from(bench, TX_HDP, 1);
		bench_assert_silent(bench, 0);
		assert_int_equal(model_counters(bench->model).tx_dropped[0], 1);
		cpsw_destroy_clean(bench);
	}
}

static void
the_table_filters_by_vlan_and_address(void **state)
{
	struct bench *bench = *state;
	uint8_t frame[64] = {2, 0, 0, 0, 0, 8, 2, 0, 0, 0, 0, 1};
	uint32_t buffer = arm(bench);
	uint32_t vlan_word;

	bench_write(bench, CPSW_ALE_CONTROL, CPSW_ALE_ENABLE | CPSW_ALE_VLAN_AWARE);
	bench_write(bench, CPSW_CONTROL, CPSW_CONTROL_VLAN_AWARE | CPSW_CONTROL_RX_VLAN_ENCAP);
	bench_write(bench, CPSW_PORT_VLAN(1), 5);
	store_entry(bench, 0, 0, 2 << 28 | 5 << 16, HOST_AND_PORT_1 * 0x01010001);
	store_entry(bench, 1023, 0, 3 << 28 | 5 << 16 | 0x0200, 7);

	bench_receive(bench, 0, 60, 1);
	assert_true(model_wire_push(bench->model, 0, frame, sizeof(frame)));
	bench_run(bench);
	assert_int_equal(model_counters(bench->model).rx_dropped[0], 2);

	frame[5] = 7;
	assert_true(model_wire_push(bench->model, 0, frame, sizeof(frame)));
	bench_run(bench);
	assert_int_equal(bench_read(bench, FIELD(0, FLAGS)),
			 WHOLE | CPSW_DESC_EOQ | CPSW_DESC_RX_VLAN_WORD | FROM_PORT(1) | 68);
	memcpy(&vlan_word, bench_pointer(bench, buffer), sizeof(vlan_word));
	assert_int_equal(vlan_word, 5 << 16 | 3 << 8);
	assert_memory_equal(bench_pointer(bench, buffer + 4), frame, sizeof(frame));
}

static void
the_fcs_may_be_kept(void **state)
{
	struct bench *bench = cpsw_create_running(&(struct model_config){"keep_fcs"});
	uint32_t buffer = arm(bench);
	uint32_t fcs;

	(void)state;
	bench_receive(bench, 0, 60, 1);
	assert_int_equal(bench_read(bench, FIELD(0, FLAGS)) & (CPSW_DESC_PASS_CRC | 0xffff),
			 CPSW_DESC_PASS_CRC | 64);
	memcpy(&fcs, bench_pointer(bench, buffer + 60), sizeof(fcs));
	assert_int_equal(fcs, model_crc32(bench_pointer(bench, buffer), 60));

	bench_write(bench, FIELD(0, FLAGS),
		    WHOLE | CPSW_DESC_OWNER | CPSW_DESC_PASS_CRC | TO_PORT(1) | 64);
	cpsw_run_from(bench, TX_HDP, 0);
	bench_assert_sent(bench, 0, 60, 1);
	cpsw_destroy_clean(bench);
}

static void
bad_frames_are_counted_and_passed_only_on_request(void **state)
{
	struct bench *bench = *state;

	arm(bench);
	bench_receive(bench, 0, 1515, 1);
	model_fault_inject(bench->model, MODEL_FAULT_RX_OVERRUN, 0, 0);
	bench_receive(bench, 0, 60, 2);
	model_fault_inject(bench->model, MODEL_FAULT_RX_ERROR, 0, 1);
	bench_receive(bench, 0, 60, 3);
	assert_false(has_arrived(bench));
	bench_write(bench, CPSW_MAC_CONTROL(1), MAC_ON | CPSW_MAC_PASS_ERRORS);
	bench_receive(bench, 0, 60, 4);
	assert_true(bench_read(bench, FIELD(0, FLAGS)) & CPSW_DESC_RX_CRC_ERROR);
	assert_int_equal(bench_read(bench, CPSW_RX_OVERSIZE), 1);
	assert_int_equal(bench_read(bench, CPSW_RX_START_OVERRUNS), 1);
	assert_int_equal(bench_read(bench, CPSW_RX_CRC_ERRORS), 2);
}

int
cpsw_test_switching(void)
{
	static const struct CMUnitTest switching[] = {
		running_test(forwarding_between_the_ports_is_refused),
		cmocka_unit_test(a_wrong_set_up_passes_no_frame),
		running_test(the_table_filters_by_vlan_and_address),
		cmocka_unit_test(the_fcs_may_be_kept),
		running_test(bad_frames_are_counted_and_passed_only_on_request),
	};

	return cmocka_run_group_tests(switching, NULL, NULL);
}
