/* SPDX-License-Identifier: BSD-3-Clause */

/* Pause frames, as IEEE 802.3 annex 31B has them. */

#include <string.h>

#include <linux/if_ether.h>

#include "model/core.h"
#include "model/ether.h"

#define QUANTUM_BITS 512
#define TYPE_AT (2 * ETH_ALEN)
#define OPCODE_AT ETH_HLEN
#define QUANTA_AT (OPCODE_AT + 2)
#define OPCODE_PAUSE 1

static const uint8_t pause_address[ETH_ALEN] = {0x01, 0x80, 0xc2, 0, 0, 0x01};

static uint64_t
nanoseconds_of(struct model *model, unsigned int port, uint16_t quanta)
{
	unsigned int speed = model_link(model, port).speed;

	/* The MAC's loopback may run without a link. */
	return UINT64_C(1000) * quanta * QUANTUM_BITS / (speed != 0 ? speed : 1000);
}

static void
audit_duplex(struct model *model, unsigned int port)
{
	struct model_link link = model_link(model, port);

	if (link.up && !link.full_duplex)
		model_strict_violation(model, "flow control on a half-duplex link");
}

bool
model_pause_receive(struct model *model, unsigned int port, const struct model_frame *frame,
		    bool obeys)
{
	if (frame->length < QUANTA_AT + 2 || model_load16(frame->data + TYPE_AT) != ETH_P_PAUSE ||
	    model_load16(frame->data + OPCODE_AT) != OPCODE_PAUSE ||
	    memcmp(frame->data, pause_address, ETH_ALEN) != 0 ||
	    frame->fault == MODEL_FAULT_RX_ERROR)
		return false;
	if (obeys) {
		audit_duplex(model, port);
		model->core->ports[port].paused_until =
			model_now(model) +
			nanoseconds_of(model, port, model_load16(frame->data + QUANTA_AT));
	}
	return true;
}

bool
model_is_paused(struct model *model, unsigned int port)
{
	struct model_port *state = &model->core->ports[port];

	if (state->paused_until != 0 && model_now(model) >= state->paused_until)
		state->paused_until = 0;
	return state->paused_until != 0;
}

/* It leaves even while the port itself is paused, and is renewed after half its time. */
static bool
send(struct model *model, unsigned int port, const uint8_t *source, uint16_t quanta)
{
	uint8_t frame[MODEL_ETHER_MIN] = {0};

	if (!model_tx_has_room(model, port))
		return false;
	audit_duplex(model, port);
	memcpy(frame, pause_address, ETH_ALEN);
	memcpy(frame + ETH_ALEN, source, ETH_ALEN);
	model_store16(frame + TYPE_AT, ETH_P_PAUSE);
	model_store16(frame + OPCODE_AT, OPCODE_PAUSE);
	model_store16(frame + QUANTA_AT, quanta);
	model_tx_send(model, port, frame, sizeof(frame));
	model->core->ports[port].renewal =
		quanta == 0 ? 0 : model_now(model) + nanoseconds_of(model, port, quanta) / 2;
	return true;
}

bool
model_pause_send(struct model *model, unsigned int port, const struct model_pause *pause)
{
	struct model_port *state = &model->core->ports[port];

	if (!pause->sends) {
		state->renewal = 0;
		return false;
	}

	uint32_t level = model_rx_bytes_waiting(model, port);

	if (state->renewal != 0 && level <= pause->off_level)
		return send(model, port, pause->source, 0);
	if (state->renewal != 0 ? model_now(model) < state->renewal
				: !pause->blocked || level < pause->on_level)
		return false;
	if (pause->quanta != 0)
		return send(model, port, pause->source, pause->quanta);
	model_violation(model, "pause frames are on, with a time of 0");
	return false;
}
