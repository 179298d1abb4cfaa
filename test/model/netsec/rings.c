/* SPDX-License-Identifier: BSD-3-Clause */

/* The netsec's rings, used rightly and wrongly. */

#include "model/netsec/driver.h"

static void
kick(uint32_t frames)
{
	fixture_write(NETSEC_TX_KICK, frames);
}

static void
start_anew(const struct model_config *config)
{
	power_on(config);
	bring_up();
}

MODEL_TEST(frames_go_round_both_rings)
{
	bring_up();
	for (unsigned int number = 0; number < 3 * SLOTS; number++) {
		uint32_t length = 20 + 65 * number;
		const struct netsec_descriptor *rx = arm(number % SLOTS);
		const struct netsec_descriptor *tx = post(number % SLOTS, length, number);

		fixture_assert_silent(0);
		kick(1);
		fixture_assert_sent(0, length, number);
		assert_false(tx->flags & NETSEC_OWN);
		fixture_receive(0, length, number);
		assert_int_equal(rx->flags & ~NETSEC_WRAP, NETSEC_FIRST | NETSEC_LAST);
		assert_int_equal(rx->lengths >> 16, length);
		assert_memory_equal(fixture_pointer(buffer_of(rx)), fixture_pointer(buffer_of(tx)),
				    length);
	}
	assert_int_equal(fixture_read(NETSEC_TX_DONE), 3 * SLOTS);
	assert_int_equal(gmac_read(NETSEC_MMC_RX_BROADCAST), 3 * SLOTS);
}

MODEL_TEST(a_frame_waits_for_a_descriptor)
{
	bring_up();
	fixture_receive(0, 100, 1);
	arm(0);
	fixture_run();
	assert_int_equal(descriptor(rx_ring, 0)->lengths >> 16, 100);
}

MODEL_TEST(a_long_frame_is_dropped_and_counted)
{
	bring_up();
	arm(0);
	fixture_receive(0, NETSEC_FRAME_MAX + 1, 1);
	assert_true(descriptor(rx_ring, 0)->flags & NETSEC_OWN);
	assert_int_equal(fixture_read(NETSEC_PKT_STATUS), NETSEC_PKT_STATUS_JUMBO_ERROR);
}

MODEL_TEST(the_fcs_stays_unless_it_is_stripped)
{
	bring_up();
	gmac_write(NETSEC_MCR, GIGABIT_MCR & ~NETSEC_MCR_STRIP_FCS);
	arm(0);
	fixture_receive(0, 100, 1);
	assert_int_equal(descriptor(rx_ring, 0)->lengths >> 16, 104);
}

MODEL_TEST(a_running_ring_keeps_its_base)
{
	bring_up();
	fixture_write(NETSEC_TX_BASE_LO, rx_ring);
	fixture_assert_refused("ring base is written while");
	fixture_write(NETSEC_RX(NETSEC_TX_BASE_HI), 0);
	fixture_assert_refused("ring base is written while");
}

MODEL_TEST(a_ring_must_be_within_reach)
{
	tx_ring |= UINT64_C(1) << NETSEC_DMA_BITS;
	rx_ring += FIXTURE_MEMORY;
	take_steps(QUIET_PHY, DIRECTIONS, NO_STEP);
	kick(1);
	fixture_run();
	assert_contains(fixture.violations, "beyond 40 address bits");
	fixture_assert_refused("not mapped");
}

static void
post_two_buffers(uint32_t first_flags, uint32_t second_flags)
{
	struct netsec_descriptor *first = post(0, 100, 1);

	first->flags = (TX_FLAGS & ~(NETSEC_FIRST | NETSEC_LAST)) | first_flags;
	first->lengths = 40;
	*descriptor(tx_ring, 1) = (struct netsec_descriptor){
		(TX_FLAGS & ~(NETSEC_FIRST | NETSEC_LAST)) | second_flags, first->address_hi,
		first->address_lo + 40, 60};
}

MODEL_TEST(a_kick_counts_frames_and_not_descriptors)
{
	bring_up();
	post_two_buffers(NETSEC_FIRST, NETSEC_LAST);
	kick(1);
	fixture_assert_sent(0, 100, 1);
	assert_false((descriptor(tx_ring, 0)->flags | descriptor(tx_ring, 1)->flags) & NETSEC_OWN);

	start_anew(NULL);
	post_two_buffers(NETSEC_FIRST, NETSEC_LAST);
	kick(2);
	fixture_assert_refused("more frames than are ready");
	assert_true(fixture_read(NETSEC_TX_STATUS) & NETSEC_STATUS_EMPTY);
}

MODEL_TEST(a_frame_has_one_first_buffer)
{
	bring_up();
	post_two_buffers(NETSEC_FIRST, NETSEC_FIRST | NETSEC_LAST);
	kick(1);
	fixture_assert_refused("descriptor 1 breaks the order");
}

MODEL_TEST(a_kick_needs_visible_descriptors_and_data)
{
	start_anew(&(struct model_config){.noncoherent = true});
	post(0, 60, 1);
	kick(1);
	fixture_assert_refused("lacks OWN");

	start_anew(&(struct model_config){.noncoherent = true});
	post(0, 60, 1);
	model_cache_clean(fixture.model, tx_ring, sizeof(struct netsec_descriptor));
	kick(1);
	fixture_assert_refused("still in the CPU's cache");
}

MODEL_TEST(a_spoilt_tx_descriptor_is_refused)
{
	static const struct {
		uint32_t flipped_flags;
		uint32_t lengths;
		uint32_t flipped_high;
		const char *refusal;
	} cases[] = {
		{NETSEC_OWN, 60, 0, "lacks OWN"},
		{NETSEC_TX_PASS_THROUGH, 60, 0, "lacks pass-through"},
		{1 << 16, 60, 0, "target 15"},
		{NETSEC_TX_TRS, 60, 0, "bit 4"},
		{NETSEC_FIRST, 60, 0, "breaks the order"},
		{0, 0, 0, "has length 0"},
		{0, NETSEC_FRAME_MAX + 1, 0, "over the limit"},
		{0, 20000, 0, "over the limit"},
		{NETSEC_TX_TSO, 1000 << 16 | 60, 0, "TSO without the checksum"},
		{NETSEC_TX_TSO | NETSEC_TX_CHECKSUM, 60, 0, "bad TSO segment size"},
		{NETSEC_TX_TSO | NETSEC_TX_CHECKSUM, 1461 << 16 | 60, 0, "bad TSO segment size"},
		{0, 1000 << 16 | 60, 0, "segment size without TSO"},
		{0, 60, 0x100, "beyond 40 bits"},
		{0, 60, 0x1, "not mapped"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		start_anew(NULL);

		struct netsec_descriptor *entry = post(0, 60, 1);

		entry->flags ^= cases[i].flipped_flags;
		entry->lengths = cases[i].lengths;
		entry->address_hi ^= cases[i].flipped_high;
		kick(1);
		fixture_assert_refused(cases[i].refusal);
		fixture_assert_silent(0);
	}
}

MODEL_TEST(a_ring_needs_its_last_entry_marked)
{
	bring_up();
	arm(0);
	for (unsigned int slot = 1; slot <= NETSEC_RING_MAX; slot++)
		*descriptor(rx_ring, slot) = *descriptor(rx_ring, 0);
	fixture_run();
	fixture_assert_refused("past 2047 entries without LD");

	power_on(NULL);
	rx_ring = fixture.address + FIXTURE_MEMORY - sizeof(struct netsec_descriptor);
	bring_up();
	arm(0);
	fixture_run();
	fixture_assert_refused("not mapped");
}

MODEL_TEST(an_rx_descriptor_must_be_complete_before_own)
{
	static const struct {
		uint32_t lengths;
		bool has_address;
		const char *refusal;
	} cases[] = {
		{0, true, "size 0"},
		{60 << 16 | BUFFER_SIZE, true, "OWN before its size"},
		{BUFFER_SIZE, false, "an address that is not mapped"},
		{NETSEC_FRAME_MAX, true, "smaller than the largest frame"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		start_anew(NULL);

		struct netsec_descriptor *entry = arm(0);

		entry->lengths = cases[i].lengths;
		entry->address_hi *= cases[i].has_address;
		fixture_run();
		fixture_assert_refused(cases[i].refusal);
	}
}

MODEL_TEST(linux_may_use_small_buffers_in_jumbo_mode)
{
	for (int lenient = 0; lenient < 2; lenient++) {
		start_anew(&(struct model_config){.lenient = lenient});
		fixture_write(NETSEC_PKT_CTRL, NETSEC_PKT_CTRL_NORMAL | NETSEC_PKT_CTRL_JUMBO);
		arm(0);
		fixture_receive(0, BUFFER_SIZE + 1, 1);
		assert_true(descriptor(rx_ring, 0)->flags & NETSEC_OWN);
		if (!lenient)
			fixture_assert_refused("smaller than the largest frame");
	}
}

MODEL_TEST(what_the_device_has_must_not_change)
{
	bring_up();
	arm(0);
	arm(1);
	fixture_run();
	*(uint8_t *)fixture_pointer(buffer_of(descriptor(rx_ring, 0))) = 1;
	fixture_receive(0, 60, 1);
	fixture_assert_refused("buffer of armed Rx descriptor 0 was changed");
	arm(1);
	fixture_receive(0, 60, 2);
	fixture_assert_refused("armed Rx descriptor 1 was changed");

	uint8_t *bytes = fixture_pointer(buffer_of(post(0, 1000, 1)));

	post(1, 60, 2);
	kick(2);
	bytes[999]++;
	post(1, 60, 3);
	fixture_run();
	assert_contains(fixture.violations, "buffer of kicked Tx descriptor 0 was changed");
	fixture_assert_refused("kicked Tx descriptor 1 was changed");
}

MODEL_TEST(memory_is_the_devices_until_the_reset)
{
	bring_up();

	const uint64_t taken[] = {buffer_of(arm(0)), buffer_of(post(0, 60, 1)), rx_ring, tx_ring};

	kick(1);
	gmac_write(NETSEC_OMR, 0);
	for (size_t i = 0; i < COUNT(taken); i++) {
		model_release(fixture.model, taken[i], 60);
		fixture_assert_refused("memory is freed while");
	}
	model_release(fixture.model, fixture_alloc(60, 64), 60);
	reset_engines();
	model_unmap(fixture.model, fixture.address);
}

MODEL_TEST(linux_may_free_memory_once_the_gmac_has_stopped)
{
	start_anew(&(struct model_config){.lenient = true});
	model_release(fixture.model, rx_ring, 16);
	fixture_assert_refused("memory is freed while");
	gmac_write(NETSEC_OMR, 0);
	model_unmap(fixture.model, fixture.address);
}
