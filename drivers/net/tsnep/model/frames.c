/* SPDX-License-Identifier: BSD-3-Clause */

/* The way of frames through the tsnep model, and the interrupts that they raise. */

#include <string.h>

#include "model/ether.h"
#include "net/tsnep/model/state.h"

#define IRQ_DELAY_STEP_NS 16000

/* An event is lost while its bit is disabled. Lines pulse, since Linux acknowledges only one. */
void
tsnep_model_interrupt(struct tsnep_model *mac, unsigned int line, uint32_t events)
{
	if ((events & mac->irq_enabled) == 0)
		return;
	mac->irq_active |= events & mac->irq_enabled;
	model_irq_pulse(&mac->model, line);
}

static void
delay_interrupt(struct tsnep_model *mac, struct tsnep_pair *pair, uint32_t control, uint32_t event)
{
	if (!(control & TSNEP_DESC_INTERRUPT) || !(mac->irq_enabled & event))
		return;
	if (pair->irq_waiting == 0)
		pair->irq_due = model_now(&mac->model) + (pair->irq_delay >> 4) * IRQ_DELAY_STEP_NS;
	pair->irq_waiting |= event;
}

static bool
link_passes_frames(struct tsnep_model *mac)
{
	struct model_link link = model_link(&mac->model, 0);

	return link.up && link.full_duplex &&
	       ((link.speed == 100 && mac->link == TSNEP_LINK_100) ||
		(link.speed == 1000 && mac->link == TSNEP_LINK_1000));
}

/* Collects the oldest frame in mac->frame, and returns its first slot or NULL. */
static const struct tsnep_model_slot *
gather(struct tsnep_model *mac, struct tsnep_engine *tx)
{
	const struct tsnep_model_slot *first = NULL;
	const struct tsnep_model_slot *slot;
	uint8_t *end = mac->frame;

	do {
		slot = tsnep_engine_take(mac, tx);
		if (slot == NULL)
			return NULL;
		if (first == NULL)
			first = slot;
		if (slot->request.control & TSNEP_DESC_INLINE)
			memcpy(end, slot->request.inline_data, slot->request.fragment_length);
		else
			model_dma_read(&mac->model, slot->request.buffer, end,
				       slot->request.fragment_length);
		end += slot->request.fragment_length;
	} while (!(slot->request.control & TSNEP_DESC_LAST));
	tx->whole_frames--;
	return first;
}

static void
send_frame(struct tsnep_model *mac, unsigned int queue, bool linked)
{
	const struct tsnep_model_slot *first = gather(mac, &mac->pairs[queue].tx);
	uint32_t control, status;

	if (first == NULL)
		return;
	control = first->request.control;
	status = control & (TSNEP_DESC_TX_TAG | TSNEP_DESC_TIMESTAMP);
	if (control & TSNEP_DESC_TIMESTAMP) {
		struct tsnep_rx_prefix times = tsnep_model_times(mac);

		model_dma_write(&mac->model,
				first->address + offsetof(struct tsnep_result, free_time), &times,
				sizeof(times));
	}
	if (linked)
		model_tx_send(&mac->model, 0, mac->frame,
			      model_pad(mac->frame, control & TSNEP_DESC_LENGTH));
	else
		model_tx_drop(&mac->model, 0);
	model_dma_write32(&mac->model, first->address,
			  linked ? status : status | TSNEP_DESC_NO_LINK);
	delay_interrupt(mac, &mac->pairs[queue], control, TSNEP_IRQ_TX(queue));
}

static bool
transmit(struct tsnep_model *mac, unsigned int queue)
{
	struct tsnep_engine *tx = &mac->pairs[queue].tx;
	bool linked;

	/* A running engine needs no doorbell, and waits for a half-published chain. */
	if (tx->running && tx->whole_frames == 0) {
		tsnep_engine_fetch(mac, tx);
		if (tx->fetched == 0)
			tsnep_engine_halt(mac, tx);
	}
	if (!tx->running || tx->whole_frames == 0)
		return false;
	if (mac->has_gates && !(mac->open_gates & 1u << queue)) {
		model_violation(&mac->model, "Tx on queue %u, whose gate is closed for good",
				queue);
		tx->failed = true;
		tx->running = false;
		return false;
	}
	linked = link_passes_frames(mac);
	if (linked ? !model_tx_ready(&mac->model, 0) : model_tx_stalled(&mac->model))
		return false;
	send_frame(mac, queue, linked);
	return true;
}

static bool
passes_filter(const struct tsnep_model *mac, const uint8_t *frame)
{
	if (model_is_multicast(frame))
		return model_is_broadcast(frame) || (mac->filter & TSNEP_FILTER_ALL_MULTICAST);
	return (mac->filter & TSNEP_FILTER_ALL_UNICAST) ||
	       memcmp(frame, mac->address, sizeof(mac->address)) == 0;
}

static unsigned int
steer(const struct tsnep_model *mac, const uint8_t *frame)
{
	uint16_t type = frame[12] << 8 | frame[13];

	for (unsigned int i = 0; i < TSNEP_RULES; i++) {
		unsigned int queue = mac->rules[i] >> TSNEP_RULE_QUEUE_SHIFT;

		if ((mac->rules[i] & TSNEP_RULE_ACTIVE) && mac->rule_types[i] == type &&
		    queue < mac->pair_count)
			return queue;
	}
	return 0;
}

static void
count(const struct tsnep_model *mac, uint8_t *counter)
{
	if (!mac->counters_stick || *counter != UINT8_MAX)
		++*counter;
}

static void
drop(struct tsnep_model *mac, struct tsnep_pair *pair, enum tsnep_rx_drop cause)
{
	count(mac, &pair->drops[cause]);
	if (cause == TSNEP_DROP_INVALID_FRAME)
		count(mac, &mac->port_errors[TSNEP_ERROR_INVALID_FRAME]);
	model_rx_drop(&mac->model, 0);
}

static void
store_frame(struct tsnep_model *mac, unsigned int queue, const struct model_frame *frame)
{
	const struct tsnep_model_slot *slot = tsnep_engine_take(mac, &mac->pairs[queue].rx);
	struct tsnep_rx_prefix times = tsnep_model_times(mac);
	uint32_t fcs = model_crc32(frame->data, frame->length);
	uint32_t stored = frame->length + TSNEP_RX_OVERHEAD;
	uint32_t control;

	if (slot == NULL)
		return;
	control = slot->request.control;
	memcpy(mac->frame, &times, TSNEP_RX_PREFIX);
	memcpy(mac->frame + TSNEP_RX_PREFIX, frame->data, frame->length);
	memcpy(mac->frame + TSNEP_RX_PREFIX + frame->length, &fcs, TSNEP_RX_FCS);
	model_dma_write(&mac->model, slot->request.buffer, mac->frame, stored);
	if (frame->fault == MODEL_FAULT_RX_LENGTH)
		stored = model_impossible_length(&mac->model, control & TSNEP_DESC_LENGTH,
						 TSNEP_DESC_LENGTH);
	model_rx_take(&mac->model, 0);
	model_dma_write32(&mac->model, slot->address, (control & TSNEP_DESC_OWNER) | stored);
	delay_interrupt(mac, &mac->pairs[queue], control, TSNEP_IRQ_RX(queue));
}

/* The size of the next Rx buffer, or 0 if there is none. */
static uint32_t
rx_room(struct tsnep_model *mac, struct tsnep_engine *rx)
{
	if (rx->running && !rx->dry && rx->fetched == 0) {
		tsnep_engine_fetch(mac, rx);
		rx->dry = rx->fetched == 0;
	}
	if (!rx->running || rx->dry)
		return 0;
	return rx->slots[rx->head_slot].request.control & TSNEP_DESC_LENGTH;
}

static bool
receive(struct tsnep_model *mac)
{
	const struct model_frame *frame = model_rx_peek(&mac->model, 0);
	struct tsnep_pair *pair;
	uint32_t room;

	if (frame == NULL || !link_passes_frames(mac))
		return false;
	pair = &mac->pairs[steer(mac, frame->data)];
	room = rx_room(mac, &pair->rx);
	if (room == 0)
		return false;
	if (!passes_filter(mac, frame->data))
		model_rx_drop(&mac->model, 0);
	else if (frame->fault == MODEL_FAULT_RX_OVERRUN)
		drop(mac, pair, TSNEP_DROP_FIFO_OVERFLOW);
	else if (frame->fault == MODEL_FAULT_RX_ERROR)
		drop(mac, pair, TSNEP_DROP_INVALID_FRAME);
	else if (frame->length + TSNEP_RX_OVERHEAD > room)
		drop(mac, pair, TSNEP_DROP_BUFFER_TOO_SMALL);
	else
		store_frame(mac, pair - mac->pairs, frame);
	return true;
}

bool
tsnep_model_step(struct model *model)
{
	struct tsnep_model *mac = (struct tsnep_model *)model;
	bool worked = receive(mac);

	for (unsigned int i = 0; i < mac->pair_count; i++) {
		struct tsnep_pair *pair = &mac->pairs[i];

		worked |= transmit(mac, i);
		if (pair->irq_waiting != 0 && model_now(model) >= pair->irq_due) {
			tsnep_model_interrupt(mac, i, pair->irq_waiting);
			pair->irq_waiting = 0;
		}
	}
	return worked;
}
