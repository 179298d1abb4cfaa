/* SPDX-License-Identifier: BSD-3-Clause */

/* What the dwmac model does to frames: filters, offloads and faults. */

#include "mac/dwmac_bench.h"
#include "model/ether.h"

#define TCP_HEADERS 54
#define MSS 500

static bool
accepts_address(struct rig *rig, const char *address)
{
	uint8_t frame[60];

	bench_frame(frame, sizeof(frame), 0);
	memcpy(frame, address, 6);
	return rig_accepts(rig, frame, sizeof(frame));
}

static void
addresses_pass_by_entry_or_hash(void **state)
{
	const char *own = "\x02\x01\x02\x03\x04\x05";
	const char *bin_32 = "\x01\x00\x5e\x00\x00\x01";
	const char *bin_1 = "\x33\x33\x00\x00\x00\x01";
	struct rig *rig = *state;

	rig_start(rig);
	bench_write(rig->bench, DWMAC_ADDRESS_LOW(3), 0x03020102);
	bench_write(rig->bench, DWMAC_ADDRESS_HIGH(3), DWMAC_ADDRESS_ENABLE | 0x0504);
	assert_false(accepts_address(rig, own));
	bench_write(rig->bench, DWMAC_ADDRESS_LOW(3), 0x03020102);
	assert_true(accepts_address(rig, own));

	bench_write(rig->bench, DWMAC_HASH_TABLE(1), 1);
	assert_false(accepts_address(rig, bin_32));
	bench_write(rig->bench, DWMAC_FILTER, DWMAC_FILTER_HASH_MULTICAST);
	assert_true(accepts_address(rig, bin_32));
	assert_false(accepts_address(rig, bin_1));
	bench_write(rig->bench, DWMAC_HASH_TABLE(0), 2);
	assert_true(accepts_address(rig, bin_1));

	bench_write(rig->bench, DWMAC_FILTER, DWMAC_FILTER_RECEIVE_ALL);
	assert_true(accepts_address(rig, bin_1));
	assert_int_equal(rig_slot(rig, &rig->rx, rig->rx.armed - 1)[2], DWMAC_RX2_ADDRESS_FAILED);
}

static void
tags_are_filtered_stripped_and_inserted(void **state)
{
	struct rig *rig = *state;
	uint8_t plain[60];
	uint8_t tagged[64];
	uint8_t sent[MODEL_FRAME_MAX];

	bench_frame(plain, sizeof(plain), 0);
	memcpy(tagged, plain, 12);
	memcpy(tagged + 12, (uint8_t[]){0x81, 0, 0x60, 1}, 4);
	memcpy(tagged + 16, plain + 12, sizeof(plain) - 12);
	rig_start(rig);
	bench_write(rig->bench, DWMAC_FILTER, DWMAC_FILTER_VLAN);
	bench_write(rig->bench, DWMAC_VLAN_TAG,
		    DWMAC_VLAN_TAG_HASH | DWMAC_VLAN_TAG_STRIP | DWMAC_VLAN_TAG_TO_DESCRIPTOR);
	bench_write(rig->bench, DWMAC_VLAN_HASH, 0xfeff);
	assert_false(rig_accepts(rig, tagged, sizeof(tagged)));
	bench_write(rig->bench, DWMAC_VLAN_HASH, 0x0100);
	assert_true(rig_accepts(rig, tagged, sizeof(tagged)));
	assert_int_equal(rig_slot(rig, &rig->rx, 0)[0], 0x6001);
	assert_memory_equal(bench_pointer(rig->bench, rig_buffer(&rig->rx, 0)), plain,
			    sizeof(plain));

	bench_write(rig->bench, DWMAC_VLAN_INSERT, DWMAC_VLAN_INSERT_FROM_CONTEXT);
	rig_arm_context(rig, 0, DWMAC_CONTEXT3_TAG_VALID | 0x6001);
	rig_arm_tx(rig, sizeof(plain), 0)[2] |= dwmac_put(DWMAC_TX2_VLAN, DWMAC_TX2_VLAN_INSERT);
	rig_publish(rig);
	bench_run(rig->bench);
	assert_int_equal(model_wire_pull(rig->bench->model, 0, sent), sizeof(tagged));
	assert_memory_equal(sent, tagged, sizeof(tagged));
}

static void
the_fcs_stays_unless_it_is_stripped(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[60];

	rig_start(rig);
	bench_frame(frame, sizeof(frame), 0);
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	/* The CRC of any frame followed by its FCS. */
	assert_int_equal(model_crc32(bench_pointer(rig->bench, rig_buffer(&rig->rx, 0)), 64),
			 0x2144df1c);
	rig_modify(rig, DWMAC_CONFIG, 0, DWMAC_CONFIG_STRIP_FCS | DWMAC_CONFIG_STRIP_PAD);
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	assert_int_equal(rig_slot(rig, &rig->rx, 1)[3] & DWMAC_FRAME_LENGTH, 60);
	model_store16(frame + 12, 3);
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	assert_int_equal(rig_slot(rig, &rig->rx, 2)[3] & DWMAC_FRAME_LENGTH, 17);
}

static void
long_frames_span_slots_or_are_giants(void **state)
{
	uint32_t shown = DWMAC_OWN | DWMAC_FIRST | DWMAC_LAST | DWMAC_ERROR | DWMAC_FRAME_LENGTH;
	struct rig *rig = *state;

	rig_start(rig);
	for (int i = 0; i < 3; i++)
		rig_arm_rx(rig);
	rig_publish(rig);
	bench_receive(rig->bench, 0, 1515, 0);
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_RX_OVERSIZE), 1);
	rig_modify(rig, DWMAC_CONFIG, 0, DWMAC_CONFIG_JUMBO);
	bench_receive(rig->bench, 0, 3100, 0);
	assert_int_equal(rig_slot(rig, &rig->rx, 0)[3] & shown, DWMAC_FIRST | BUFFER_SIZE);
	assert_int_equal(rig_slot(rig, &rig->rx, 1)[3] & shown, 2 * BUFFER_SIZE);
	assert_int_equal(rig_slot(rig, &rig->rx, 2)[3] & shown, DWMAC_LAST | 3104);
}

static void
wrong_sums_are_dropped_unless_kept(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[100];

	rig_start(rig);
	rig_modify(rig, DWMAC_CONFIG, 0, DWMAC_CONFIG_RX_CHECKSUM);
	rig_tcp_frame(frame, sizeof(frame));
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	assert_int_equal(rig_slot(rig, &rig->rx, 0)[1], DWMAC_RX1_IPV4 | DWMAC_RX1_TCP);
	frame[99]++;
	assert_false(rig_accepts(rig, frame, sizeof(frame)));
	rig_modify(rig, Q(DWMAC_RXQ_MODE), 0, DWMAC_RXQ_KEEP_BAD_CHECKSUM);
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	assert_true(rig_slot(rig, &rig->rx, 1)[1] & DWMAC_RX1_PAYLOAD_ERROR);
}

/* As Linux on armv7 has it, the first buffer starts two bytes into a bus word. */
static void
headers_are_split_off(void **state)
{
	struct rig *rig = *state;
	uint64_t payload = bench_alloc(rig->bench, BUFFER_SIZE, 64);
	uint8_t *header = bench_pointer(rig->bench, rig_buffer(&rig->rx, 0));
	uint8_t frame[300];

	bench_write(rig->bench, C(DWMAC_CONTROL), DWMAC_CONTROL_SPLIT_HEADER);
	rig_start(rig);

	uint32_t *word = rig_arm_rx(rig);

	word[0] += 2;
	word[2] = payload;
	word[3] |= DWMAC_RX3_BUFFER2;
	memset(header, 0xaa, 2 + TCP_HEADERS + 1);
	rig_tcp_frame(frame, sizeof(frame));
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	assert_int_equal(word[2], TCP_HEADERS);
	assert_int_not_equal(header[1], 0xaa);
	assert_memory_equal(header + 2, frame, TCP_HEADERS);
	assert_int_equal(header[2 + TCP_HEADERS], 0xaa);
	assert_memory_equal(bench_pointer(rig->bench, payload), frame + TCP_HEADERS,
			    sizeof(frame) - TCP_HEADERS);
}

static void
long_descriptors_have_their_words_second(void **state)
{
	struct rig *rig = *state;

	rig->tx.stride = 32;
	rig_modify(rig, C(DWMAC_TX_CONTROL), 0, DWMAC_TX_LONG_DESCRIPTORS);
	rig_start(rig);
	for (unsigned int i = 0; i < 2 * SLOTS; i++) {
		rig_arm_tx(rig, 60, i);
		rig_publish(rig);
		bench_assert_sent(rig->bench, 0, 60, i);
	}
}

/* The payload starts in buffer 2 of the first descriptor, as Linux has it on a 32-bit core. */
static void
send_segmented(struct rig *rig, const uint8_t *frame, uint32_t payload, uint32_t mss,
	       uint32_t words)
{
	rig_modify(rig, C(DWMAC_TX_CONTROL), 0, DWMAC_TX_TSO);
	rig_start(rig);
	rig_arm_context(rig, mss, DWMAC_CONTEXT3_MSS_VALID);

	uint32_t *word = rig_arm_data(rig, frame, TCP_HEADERS + 100,
				      DWMAC_FIRST | DWMAC_TX3_TSO |
					      dwmac_put(DWMAC_TX3_TCP_WORDS, words) | payload);

	word[1] = word[0] + TCP_HEADERS;
	word[2] = TCP_HEADERS | dwmac_put(DWMAC_TX2_LENGTH2, 100);
	rig_arm_data(rig, frame + TCP_HEADERS + 100, payload - 100, DWMAC_LAST);
	rig_publish(rig);
	bench_run(rig->bench);
}

static void
tcp_is_segmented(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[TCP_HEADERS + 2 * MSS + 30];
	uint8_t sent[MODEL_FRAME_MAX];
	uint32_t payload = sizeof(frame) - TCP_HEADERS;

	rig_tcp_frame(frame, sizeof(frame));
	send_segmented(rig, frame, payload, MSS, 5);
	for (uint32_t i = 0; i < 3; i++) {
		uint32_t length = TCP_HEADERS + (i < 2 ? MSS : 30);

		assert_int_equal(model_wire_pull(rig->bench->model, 0, sent), length);

		struct model_checksums sums = model_checksums_verify(sent, length);

		assert_true(sums.protocol == 6 && !sums.ip_bad && !sums.l4_bad);
		assert_int_equal(model_load16(sent + 16), length - MODEL_ETHER_HEADER);
		assert_int_equal(model_load16(sent + 18), 7 + i);
		assert_int_equal(model_load16(sent + 38) << 16 | model_load16(sent + 40),
				 0xff00 + i * MSS);
		assert_int_equal(sent[47], i < 2 ? 0x10 : 0x19);
		assert_memory_equal(sent + TCP_HEADERS, frame + TCP_HEADERS + i * MSS,
				    length - TCP_HEADERS);
	}
	bench_assert_silent(rig->bench, 0);

	rig_reopen(rig, false);
	send_segmented(rig, frame, payload, 0, 5);
	bench_assert_refused(rig->bench, "without a valid MSS");
	rig_reopen(rig, false);
	send_segmented(rig, frame, payload, MSS, 4);
	bench_assert_refused(rig->bench, "THL below 5");
	rig_reopen(rig, false);
	rig->tx.stride = 32;
	rig_modify(rig, C(DWMAC_TX_CONTROL), 0, DWMAC_TX_LONG_DESCRIPTORS);
	send_segmented(rig, frame, payload, MSS, 5);
	bench_assert_refused(rig->bench, "TSE with EDSE");
}

static void
faults_show_as_on_silicon(void **state)
{
	struct rig *rig = *state;
	uint8_t frame[60];

	rig_start(rig);
	bench_frame(frame, sizeof(frame), 0);
	model_fault_inject(rig->bench->model, MODEL_FAULT_RX_OVERRUN, 0, 0);
	assert_false(rig_accepts(rig, frame, sizeof(frame)));
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_RX_OVERFLOW), 1);
	assert_int_equal(bench_read(rig->bench, Q(DWMAC_RXQ_MISSED)), 1);
	assert_int_equal(bench_read(rig->bench, Q(DWMAC_RXQ_MISSED)), 0);

	model_fault_inject(rig->bench->model, MODEL_FAULT_RX_ERROR, 0, 1);
	assert_false(rig_accepts(rig, frame, sizeof(frame)));
	rig_modify(rig, Q(DWMAC_RXQ_MODE), 0, DWMAC_RXQ_KEEP_BAD);
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	assert_true(rig_slot(rig, &rig->rx, 0)[3] & DWMAC_ERROR);
	assert_int_equal(bench_read(rig->bench, DWMAC_COUNT_RX_CRC), 2);
	model_fault_heal(rig->bench->model, MODEL_FAULT_RX_ERROR);

	model_fault_inject(rig->bench->model, MODEL_FAULT_RX_LENGTH, 0, 0);
	assert_true(rig_accepts(rig, frame, sizeof(frame)));
	assert_not_in_range(rig_slot(rig, &rig->rx, 1)[3] & DWMAC_FRAME_LENGTH, 14, BUFFER_SIZE);
}

int
dwmac_frame_tests(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(addresses_pass_by_entry_or_hash),
		rig_test(tags_are_filtered_stripped_and_inserted),
		rig_test(the_fcs_stays_unless_it_is_stripped),
		rig_test(long_frames_span_slots_or_are_giants),
		rig_test(wrong_sums_are_dropped_unless_kept),
		rig_test(headers_are_split_off),
		rig_test(long_descriptors_have_their_words_second),
		rig_test(tcp_is_segmented),
		rig_test(faults_show_as_on_silicon),
	};

	return cmocka_run_group_tests_name("dwmac frames", tests, NULL, NULL);
}
