/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's DMA channels: their registers, and how an engine walks its ring. */

#include "net/dwmac/model/state.h"

#define NORMAL_CAUSES                                                                              \
	(DWMAC_STATUS_SENT | DWMAC_STATUS_TX_EMPTY | DWMAC_STATUS_RECEIVED | DWMAC_STATUS_EARLY_RX)
#define ABNORMAL_CAUSES (DWMAC_BITS(13, 0) & ~NORMAL_CAUSES)

static const struct {
	uint32_t control, list_high, list_low, tail, length;
	uint32_t stopped, empty; /* in STATUS */
} layouts[DWMAC_DIRECTIONS] = {
	[DWMAC_TX] = {DWMAC_TX_CONTROL, DWMAC_TX_LIST_HIGH, DWMAC_TX_LIST_LOW, DWMAC_TX_TAIL,
		      DWMAC_TX_RING_LENGTH, DWMAC_STATUS_TX_STOPPED, DWMAC_STATUS_TX_EMPTY},
	[DWMAC_RX] = {DWMAC_RX_CONTROL, DWMAC_RX_LIST_HIGH, DWMAC_RX_LIST_LOW, DWMAC_RX_TAIL,
		      DWMAC_RX_RING_LENGTH, DWMAC_STATUS_RX_STOPPED, DWMAC_STATUS_RX_EMPTY},
};

#define RING_REG(mac, engine, name)                                                                \
	DWMAC_CHANNEL_REG(mac, (engine)->channel, layouts[(engine)->direction].name)

void
dwmac_channel_raise(struct dwmac_model *mac, unsigned int channel, uint32_t causes)
{
	uint32_t status = DWMAC_CHANNEL_REG(mac, channel, DWMAC_STATUS) | causes;
	uint32_t enabled = status & DWMAC_CHANNEL_REG(mac, channel, DWMAC_INT_ENABLE);

	if (enabled & NORMAL_CAUSES)
		status |= DWMAC_STATUS_NORMAL;
	if (enabled & ABNORMAL_CAUSES)
		status |= DWMAC_STATUS_ABNORMAL;
	DWMAC_CHANNEL_REG(mac, channel, DWMAC_STATUS) = status;
}

uint64_t
dwmac_slot_address(const struct dwmac_engine *engine, uint32_t slot)
{
	if (engine->length == 0)
		return 0;
	return engine->base +
	       (uint64_t)((engine->current + slot) % engine->length) * engine->stride;
}

static bool
has_long_descriptors(const struct dwmac_model *mac, const struct dwmac_engine *engine)
{
	return engine->direction == DWMAC_TX &&
	       (dwmac_engine_control(mac, engine) & DWMAC_TX_LONG_DESCRIPTORS);
}

/* A long descriptor starts with the launch time, which the model ignores. */
uint64_t
dwmac_descriptor_address(const struct dwmac_model *mac, const struct dwmac_engine *engine,
			 uint32_t slot)
{
	return dwmac_slot_address(engine, slot) +
	       (has_long_descriptors(mac, engine) ? sizeof(union dwmac_descriptor) : 0);
}

static bool
is_tail(const struct dwmac_model *mac, const struct dwmac_engine *engine, uint32_t slot)
{
	return (uint32_t)dwmac_slot_address(engine, slot) == RING_REG(mac, engine, tail);
}

void
dwmac_buffers_of(const struct dwmac_model *mac, const struct dwmac_engine *engine,
		 const union dwmac_descriptor *descriptor, struct dwmac_buffer buffers[2])
{
	const uint32_t *word = descriptor->word;
	bool wide = DWMAC_REG(mac, DWMAC_BUS_MODE) & DWMAC_BUS_WIDE_ADDRESSES;

	buffers[0] = (struct dwmac_buffer){wide ? descriptor->pair[0] : word[0]};
	buffers[1] = (struct dwmac_buffer){0};
	if (engine->direction == DWMAC_RX) {
		uint32_t size = dwmac_get(DWMAC_RX_BUFFER_SIZE, dwmac_engine_control(mac, engine));
		uint64_t high = wide ? dwmac_get(DWMAC_RX3_BUFFER2_HIGH, word[3]) : 0;

		buffers[1].address = high << 32 | word[2];
		for (int i = 0; i < 2; i++)
			if (word[3] & (i == 0 ? DWMAC_RX3_BUFFER1 : DWMAC_RX3_BUFFER2))
				buffers[i].length =
					size -
					(size > 0 ? buffers[i].address % mac->profile->bus_bytes
						  : 0);
	} else if (!(word[3] & DWMAC_CONTEXT)) {
		buffers[0].length = dwmac_get(DWMAC_TX2_LENGTH1, word[2]);
		if (!wide)
			buffers[1] = (struct dwmac_buffer){word[1],
							   dwmac_get(DWMAC_TX2_LENGTH2, word[2])};
	}
}

bool
dwmac_descriptor_read(struct dwmac_model *mac, const struct dwmac_engine *engine, uint32_t slot,
		      union dwmac_descriptor *descriptor)
{
	uint64_t address = dwmac_descriptor_address(mac, engine, slot);

	*descriptor = (union dwmac_descriptor){0};
	return model_dma_read32(&mac->model, address + 12, &descriptor->word[3]) &&
	       (!(descriptor->word[3] & DWMAC_OWN) ||
		model_dma_read(&mac->model, address, descriptor->word, 12));
}

bool
dwmac_engine_fetch(struct dwmac_model *mac, struct dwmac_engine *engine, uint32_t slot,
		   union dwmac_descriptor *descriptor)
{
	if (engine->state == DWMAC_STOPPED || engine->at_tail || engine->suspended ||
	    slot >= engine->length || (slot > 0 && is_tail(mac, engine, slot)))
		return false;
	if (!dwmac_descriptor_read(mac, engine, slot, descriptor)) {
		dwmac_engine_bus_error(mac, engine);
		return false;
	}
	dwmac_audit_unchanged(mac, engine, slot, descriptor);
	if (descriptor->word[3] & DWMAC_OWN)
		return true;
	engine->suspended = true;
	dwmac_channel_raise(mac, engine->channel, layouts[engine->direction].empty);
	return false;
}

static void
note_tail(struct dwmac_model *mac, struct dwmac_engine *engine)
{
	engine->at_tail = is_tail(mac, engine, 0);
	if (engine->at_tail)
		dwmac_channel_raise(mac, engine->channel, layouts[engine->direction].empty);
}

void
dwmac_engine_complete(struct dwmac_model *mac, struct dwmac_engine *engine,
		      const union dwmac_descriptor *status)
{
	uint64_t address = dwmac_descriptor_address(mac, engine, 0);

	if (!model_dma_write(&mac->model, address, status->word, 12) ||
	    !model_dma_write32(&mac->model, address + 12, status->word[3]))
		dwmac_engine_bus_error(mac, engine);
	engine->current = (engine->current + 1) % engine->length;
	if (engine->published > 0)
		engine->published--;
	note_tail(mac, engine);
}

static void
abandon(struct dwmac_model *mac, struct dwmac_engine *engine)
{
	engine->state = DWMAC_STOPPED;
	if (mac->core.tx.engine == engine)
		mac->core.tx.engine = NULL;
	if (mac->core.rx.engine == engine) {
		mac->core.rx.engine = NULL;
		dwmac_rx_overflow(mac, mac->core.rx.queue);
	}
}

void
dwmac_engine_halt(struct dwmac_model *mac, struct dwmac_engine *engine)
{
	abandon(mac, engine);
	dwmac_channel_raise(mac, engine->channel, layouts[engine->direction].stopped);
}

void
dwmac_engine_bus_error(struct dwmac_model *mac, struct dwmac_engine *engine)
{
	abandon(mac, engine);
	dwmac_channel_raise(mac, engine->channel, DWMAC_STATUS_BUS_ERROR);
}

static void
start(struct dwmac_model *mac, struct dwmac_engine *engine)
{
	uint32_t skip = dwmac_get(DWMAC_CONTROL_SKIP,
				  DWMAC_CHANNEL_REG(mac, engine->channel, DWMAC_CONTROL));

	engine->base =
		(uint64_t)RING_REG(mac, engine, list_high) << 32 | RING_REG(mac, engine, list_low);
	engine->length = dwmac_get(DWMAC_RING_LAST, RING_REG(mac, engine, length)) + 1;
	engine->stride = sizeof(union dwmac_descriptor) * (1 + has_long_descriptors(mac, engine)) +
			 skip * mac->profile->bus_bytes;
	if (!engine->resumes)
		engine->current = 0;
	engine->published = 0;
	engine->suspended = false;
	if (!dwmac_audit_start(mac, engine))
		return;
	engine->has_list = false;
	engine->resumes = mac->model.lenient;
	engine->state = DWMAC_RUNNING;
	dwmac_audit_tail(mac, engine, RING_REG(mac, engine, tail));
	note_tail(mac, engine);
}

static void
audit_idle(struct dwmac_model *mac, const struct dwmac_engine *engine, const char *what)
{
	if (engine->state != DWMAC_STOPPED)
		model_violation(&mac->model, "%s of channel %u changed while the ring runs", what,
				engine->channel);
}

static void
write_control(struct dwmac_model *mac, struct dwmac_engine *engine, uint32_t value)
{
	uint32_t changed = RING_REG(mac, engine, control) ^ value;

	if (engine->direction == DWMAC_RX && (changed & DWMAC_RX_BUFFER_SIZE))
		audit_idle(mac, engine, "RBSZ");
	if (engine->direction == DWMAC_TX && (changed & DWMAC_TX_LONG_DESCRIPTORS))
		audit_idle(mac, engine, "EDSE");
	RING_REG(mac, engine, control) = value;
	if (changed & value & DWMAC_RING_START)
		start(mac, engine);
	else if (!(changed & DWMAC_RING_START))
		return;
	/* Linux frees its rings without waiting. */
	else if (engine->state == DWMAC_RUNNING && !mac->model.lenient)
		engine->state = DWMAC_STOPPING;
	else
		dwmac_engine_halt(mac, engine);
}

/* A tail that equals the current slot says nothing new: Linux writes one on a full ring. */
static void
write_tail(struct dwmac_model *mac, struct dwmac_engine *engine, uint32_t value)
{
	RING_REG(mac, engine, tail) = value;
	if (engine->state == DWMAC_STOPPED)
		return;
	dwmac_audit_tail(mac, engine, value);
	engine->suspended = false;
	engine->at_tail &= is_tail(mac, engine, 0);
}

/* Returns whether the register is one of the engine's. */
static bool
write_engine(struct dwmac_model *mac, struct dwmac_engine *engine, uint32_t offset, uint32_t value)
{
	const __typeof__(layouts[0]) *layout = &layouts[engine->direction];

	if (offset == layout->control) {
		write_control(mac, engine, value);
		return true;
	}
	if (offset == layout->tail) {
		write_tail(mac, engine, value);
		return true;
	}
	if (offset == layout->list_high || offset == layout->list_low) {
		audit_idle(mac, engine, "the list address");
		engine->has_list = offset == layout->list_low;
		engine->resumes = false;
	} else if (offset == layout->length) {
		audit_idle(mac, engine, "the ring length");
		engine->has_length = true;
	}
	return false;
}

void
dwmac_channel_write(struct dwmac_model *mac, unsigned int channel, uint32_t offset, uint32_t value)
{
	struct dwmac_channel *state = &mac->core.channels[channel];
	uint32_t old = DWMAC_CHANNEL_REG(mac, channel, offset);

	for (enum dwmac_direction way = DWMAC_TX; way < DWMAC_DIRECTIONS; way++) {
		if (write_engine(mac, &state->engines[way], offset, value))
			return;
		if (offset == DWMAC_CONTROL && ((old ^ value) & DWMAC_CONTROL_SKIP))
			audit_idle(mac, &state->engines[way], "DSL");
	}
	if (offset == DWMAC_CONTROL && ((old ^ value) & DWMAC_CONTROL_MSS))
		state->mss = dwmac_get(DWMAC_CONTROL_MSS, value);
	if (offset == DWMAC_INT_ENABLE && (value & NORMAL_CAUSES) && !(value & DWMAC_STATUS_NORMAL))
		model_strict_violation(&mac->model,
				       "channel %u: an interrupt is enabled without its summary",
				       channel);
	DWMAC_CHANNEL_REG(mac, channel, offset) = offset == DWMAC_STATUS ? old & ~value : value;
	dwmac_channel_raise(mac, channel, 0);
}
