/* SPDX-License-Identifier: BSD-3-Clause */

/* What the dwmac model does to frames: filters, offloads and faults. */

#include "model/dwmac/driver.h"
#include "model/ether.h"

#define TCP_HEADERS 54
#define MSS 500

static bool
accepts_address(const char *address)
{
	uint8_t frame[60];

	fixture_frame(frame, sizeof(frame), 0);
	memcpy(frame, address, 6);
	return accepts(frame, sizeof(frame));
}

MODEL_TEST(addresses_pass_by_entry_or_hash)
{
	const char *own = "\x02\x01\x02\x03\x04\x05";
	const char *bin_32 = "\x01\x00\x5e\x00\x00\x01";
	const char *bin_1 = "\x33\x33\x00\x00\x00\x01";

	start_rings();
	fixture_write(DWMAC_ADDRESS_LOW(3), 0x03020102);
	fixture_write(DWMAC_ADDRESS_HIGH(3), DWMAC_ADDRESS_ENABLE | 0x0504);
	assert_false(accepts_address(own));
	fixture_write(DWMAC_ADDRESS_LOW(3), 0x03020102);
	assert_true(accepts_address(own));

	fixture_write(DWMAC_HASH_TABLE(1), 1);
	assert_false(accepts_address(bin_32));
	fixture_write(DWMAC_FILTER, DWMAC_FILTER_HASH_MULTICAST);
	assert_true(accepts_address(bin_32));
	assert_false(accepts_address(bin_1));
	fixture_write(DWMAC_HASH_TABLE(0), 2);
	assert_true(accepts_address(bin_1));

	fixture_write(DWMAC_FILTER, DWMAC_FILTER_RECEIVE_ALL);
	assert_true(accepts_address(bin_1));
	assert_int_equal(slot_of(&rx_ring, rx_ring.armed - 1)[2], DWMAC_RX2_ADDRESS_FAILED);
}

MODEL_TEST(tags_are_filtered_stripped_and_inserted)
{
	uint8_t plain[60];
	uint8_t tagged[64];
	uint8_t sent[MODEL_FRAME_MAX];

	fixture_frame(plain, sizeof(plain), 0);
	memcpy(tagged, plain, 12);
	memcpy(tagged + 12, (uint8_t[]){0x81, 0, 0x60, 1}, 4);
	memcpy(tagged + 16, plain + 12, sizeof(plain) - 12);
	start_rings();
	fixture_write(DWMAC_FILTER, DWMAC_FILTER_VLAN);
	fixture_write(DWMAC_VLAN_TAG,
		      DWMAC_VLAN_TAG_HASH | DWMAC_VLAN_TAG_STRIP | DWMAC_VLAN_TAG_TO_DESCRIPTOR);
	fixture_write(DWMAC_VLAN_HASH, 0xfeff);
	assert_false(accepts(tagged, sizeof(tagged)));
	fixture_write(DWMAC_VLAN_HASH, 0x0100);
	assert_true(accepts(tagged, sizeof(tagged)));
	assert_int_equal(slot_of(&rx_ring, 0)[0], 0x6001);
	assert_memory_equal(fixture_pointer(buffer_of(&rx_ring, 0)), plain, sizeof(plain));

	fixture_write(DWMAC_VLAN_INSERT, DWMAC_VLAN_INSERT_FROM_CONTEXT);
	arm_context(0, DWMAC_CONTEXT3_TAG_VALID | 0x6001);
	arm_tx(sizeof(plain), 0)[2] |= dwmac_put(DWMAC_TX2_VLAN, DWMAC_TX2_VLAN_INSERT);
	publish();
	fixture_run();
	assert_int_equal(model_wire_pull(fixture.model, 0, sent), sizeof(tagged));
	assert_memory_equal(sent, tagged, sizeof(tagged));
}

MODEL_TEST(the_fcs_stays_unless_it_is_stripped)
{
	uint8_t frame[60];

	start_rings();
	fixture_frame(frame, sizeof(frame), 0);
	assert_true(accepts(frame, sizeof(frame)));
	/* The CRC of any frame followed by its FCS. */
	assert_int_equal(model_crc32(fixture_pointer(buffer_of(&rx_ring, 0)), 64), 0x2144df1c);
	modify(DWMAC_CONFIG, 0, DWMAC_CONFIG_STRIP_FCS | DWMAC_CONFIG_STRIP_PAD);
	assert_true(accepts(frame, sizeof(frame)));
	assert_int_equal(slot_of(&rx_ring, 1)[3] & DWMAC_FRAME_LENGTH, 60);
	model_store16(frame + 12, 3);
	assert_true(accepts(frame, sizeof(frame)));
	assert_int_equal(slot_of(&rx_ring, 2)[3] & DWMAC_FRAME_LENGTH, 17);
}

MODEL_TEST(long_frames_span_slots_or_are_giants)
{
	uint32_t shown = DWMAC_OWN | DWMAC_FIRST | DWMAC_LAST | DWMAC_ERROR | DWMAC_FRAME_LENGTH;

	start_rings();
	for (int i = 0; i < 3; i++)
		arm_rx();
	publish();
	fixture_receive(0, 1515, 0);
	assert_int_equal(fixture_read(DWMAC_COUNT_RX_OVERSIZE), 1);
	modify(DWMAC_CONFIG, 0, DWMAC_CONFIG_JUMBO);
	fixture_receive(0, 3100, 0);
	assert_int_equal(slot_of(&rx_ring, 0)[3] & shown, DWMAC_FIRST | BUFFER_SIZE);
	assert_int_equal(slot_of(&rx_ring, 1)[3] & shown, 2 * BUFFER_SIZE);
	assert_int_equal(slot_of(&rx_ring, 2)[3] & shown, DWMAC_LAST | 3104);
}

MODEL_TEST(wrong_sums_are_dropped_unless_kept)
{
	uint8_t frame[100];

	start_rings();
	modify(DWMAC_CONFIG, 0, DWMAC_CONFIG_RX_CHECKSUM);
	tcp_frame(frame, sizeof(frame));
	assert_true(accepts(frame, sizeof(frame)));
	assert_int_equal(slot_of(&rx_ring, 0)[1], DWMAC_RX1_IPV4 | DWMAC_RX1_TCP);
	frame[99]++;
	assert_false(accepts(frame, sizeof(frame)));
	modify(Q(DWMAC_RXQ_MODE), 0, DWMAC_RXQ_KEEP_BAD_CHECKSUM);
	assert_true(accepts(frame, sizeof(frame)));
	assert_true(slot_of(&rx_ring, 1)[1] & DWMAC_RX1_PAYLOAD_ERROR);
}

/* As Linux on armv7 has it, the first buffer starts two bytes into a bus word. */
MODEL_TEST(headers_are_split_off)
{
	uint64_t payload = fixture_alloc(BUFFER_SIZE, 64);
	uint8_t *header = fixture_pointer(buffer_of(&rx_ring, 0));
	uint8_t frame[300];

	fixture_write(C(DWMAC_CONTROL), DWMAC_CONTROL_SPLIT_HEADER);
	start_rings();

	uint32_t *word = arm_rx();

	word[0] += 2;
	word[2] = payload;
	word[3] |= DWMAC_RX3_BUFFER2;
	memset(header, 0xaa, 2 + TCP_HEADERS + 1);
	tcp_frame(frame, sizeof(frame));
	assert_true(accepts(frame, sizeof(frame)));
	assert_int_equal(word[2], TCP_HEADERS);
	assert_int_not_equal(header[1], 0xaa);
	assert_memory_equal(header + 2, frame, TCP_HEADERS);
	assert_int_equal(header[2 + TCP_HEADERS], 0xaa);
	assert_memory_equal(fixture_pointer(payload), frame + TCP_HEADERS,
			    sizeof(frame) - TCP_HEADERS);
}

MODEL_TEST(long_descriptors_have_their_words_second)
{
	tx_ring.stride = 32;
	modify(C(DWMAC_TX_CONTROL), 0, DWMAC_TX_LONG_DESCRIPTORS);
	start_rings();
	for (unsigned int i = 0; i < 2 * SLOTS; i++) {
		arm_tx(60, i);
		publish();
		fixture_assert_sent(0, 60, i);
	}
}

/* The payload starts in buffer 2 of the first descriptor, as Linux has it on a 32-bit core. */
static void
send_segmented(const uint8_t *frame, uint32_t payload, uint32_t mss, uint32_t words)
{
	modify(C(DWMAC_TX_CONTROL), 0, DWMAC_TX_TSO);
	start_rings();
	arm_context(mss, DWMAC_CONTEXT3_MSS_VALID);

	uint32_t *word = arm_data(frame, TCP_HEADERS + 100,
				  DWMAC_FIRST | DWMAC_TX3_TSO |
					  dwmac_put(DWMAC_TX3_TCP_WORDS, words) | payload);

	word[1] = word[0] + TCP_HEADERS;
	word[2] = TCP_HEADERS | dwmac_put(DWMAC_TX2_LENGTH2, 100);
	arm_data(frame + TCP_HEADERS + 100, payload - 100, DWMAC_LAST);
	publish();
	fixture_run();
}

MODEL_TEST(tcp_is_segmented)
{
	uint8_t frame[TCP_HEADERS + 2 * MSS + 30];
	uint8_t sent[MODEL_FRAME_MAX];
	uint32_t payload = sizeof(frame) - TCP_HEADERS;

	tcp_frame(frame, sizeof(frame));
	send_segmented(frame, payload, MSS, 5);
	for (uint32_t i = 0; i < 3; i++) {
		uint32_t length = TCP_HEADERS + (i < 2 ? MSS : 30);

		assert_int_equal(model_wire_pull(fixture.model, 0, sent), length);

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
	fixture_assert_silent(0);

	bring_up_rk3588(false);
	send_segmented(frame, payload, 0, 5);
	fixture_assert_refused("without a valid MSS");
	bring_up_rk3588(false);
	send_segmented(frame, payload, MSS, 4);
	fixture_assert_refused("THL below 5");
	bring_up_rk3588(false);
	tx_ring.stride = 32;
	modify(C(DWMAC_TX_CONTROL), 0, DWMAC_TX_LONG_DESCRIPTORS);
	send_segmented(frame, payload, MSS, 5);
	fixture_assert_refused("TSE with EDSE");
}

MODEL_TEST(faults_show_as_on_silicon)
{
	uint8_t frame[60];

	start_rings();
	fixture_frame(frame, sizeof(frame), 0);
	model_fault_inject(fixture.model, MODEL_FAULT_RX_OVERRUN, 0, 0);
	assert_false(accepts(frame, sizeof(frame)));
	assert_int_equal(fixture_read(DWMAC_COUNT_RX_OVERFLOW), 1);
	assert_int_equal(fixture_read(Q(DWMAC_RXQ_MISSED)), 1);
	assert_int_equal(fixture_read(Q(DWMAC_RXQ_MISSED)), 0);

	model_fault_inject(fixture.model, MODEL_FAULT_RX_ERROR, 0, 1);
	assert_false(accepts(frame, sizeof(frame)));
	modify(Q(DWMAC_RXQ_MODE), 0, DWMAC_RXQ_KEEP_BAD);
	assert_true(accepts(frame, sizeof(frame)));
	assert_true(slot_of(&rx_ring, 0)[3] & DWMAC_ERROR);
	assert_int_equal(fixture_read(DWMAC_COUNT_RX_CRC), 2);
	model_fault_heal(fixture.model, MODEL_FAULT_RX_ERROR);

	model_fault_inject(fixture.model, MODEL_FAULT_RX_LENGTH, 0, 0);
	assert_true(accepts(frame, sizeof(frame)));
	assert_not_in_range(slot_of(&rx_ring, 1)[3] & DWMAC_FRAME_LENGTH, 14, BUFFER_SIZE);
}
