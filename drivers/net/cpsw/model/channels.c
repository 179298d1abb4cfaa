/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The model's side of the queue protocol: head and completion pointers, links and teardown.
 * Descriptors are checked when they are queued, and may not change until they are released.
 */

#include <inttypes.h>
#include <string.h>

#include "net/cpsw/model/state.h"

#define JUNK 0xdeadbeec
#define FUTILE_POLLS_MAX 100
/* Of an empty buffer; enough to notice that its old frame is still being worked on. */
#define RX_DIGEST_BYTES 64
#define DESC_WORDS (CPSW_DESC_BYTES / 4)

#define FOR_EACH_CHANNEL(state, channel)                                                           \
	for (unsigned int i = 0;                                                                   \
	     i < CPSW_DIRECTIONS * CPSW_CHANNELS &&                                                \
	     ((channel) = &(state)->channels[i / CPSW_CHANNELS][i % CPSW_CHANNELS]);               \
	     i++)

#define refuse(state, channel, format, ...)                                                        \
	model_violation(&(state)->model, "%s channel %u: " format,                                 \
			(channel)->direction == CPSW_TX ? "Tx" : "Rx", (channel)->number,          \
			##__VA_ARGS__)

static bool
has_failed(struct cpsw_state *state)
{
	return *cpsw_register(state, CPSW_DMA_STATUS) != 0;
}

static bool
is_enabled(struct cpsw_state *state, enum cpsw_direction direction)
{
	return *cpsw_register(state, CPSW_DMA_ENABLE(direction)) != 0;
}

static bool
is_running(struct cpsw_state *state, const struct cpsw_channel *channel)
{
	return channel->head != 0 && !channel->head_junk && !has_failed(state) &&
	       is_enabled(state, channel->direction);
}

static struct cpsw_channel **
holder(struct cpsw_state *state, uint32_t descriptor)
{
	return &state->holders[cpsw_ram_index(state, descriptor)];
}

static uint32_t
next_of(struct cpsw_state *state, uint32_t descriptor)
{
	return *cpsw_field(state, descriptor, CPSW_DESC_NEXT);
}

void
cpsw_channels_reset(struct cpsw_state *state)
{
	struct cpsw_channel *channel;

	FOR_EACH_CHANNEL(state, channel)
		*channel = (struct cpsw_channel){.direction = i / CPSW_CHANNELS,
						 .number = i % CPSW_CHANNELS,
						 .head = JUNK,
						 .completed = JUNK,
						 .head_junk = true,
						 .completed_junk = true};
	memset(state->holders, 0, sizeof(state->holders));
}

bool
cpsw_channels_running(struct cpsw_state *state)
{
	struct cpsw_channel *channel;

	FOR_EACH_CHANNEL(state, channel)
		if (is_running(state, channel))
			return true;
	return false;
}

uint32_t
cpsw_channels_pending(const struct cpsw_state *state, enum cpsw_direction direction)
{
	uint32_t pending = 0;

	for (unsigned int number = 0; number < CPSW_CHANNELS; number++)
		pending |= (uint32_t)state->channels[direction][number].pending << number;
	return pending;
}

/* Returns false, for the checks below. */
static bool
host_error(struct cpsw_state *state, const struct cpsw_channel *channel, enum cpsw_host_error code,
	   const char *what)
{
	refuse(state, channel, "host error %u, %s", code, what);
	*cpsw_register(state, CPSW_DMA_STATUS) |=
		code << CPSW_DMA_STATUS_ERROR_SHIFT(channel->direction) |
		channel->number << CPSW_DMA_STATUS_CHANNEL_SHIFT(channel->direction);
	return false;
}

/* Silicon would go on and do harm. The model stops, as it does after a host error. */
static bool
fatal(struct cpsw_state *state, const struct cpsw_channel *channel, const char *what,
      uint32_t value)
{
	refuse(state, channel, "%s (0x%" PRIx32 ")", what, value);
	*cpsw_register(state, CPSW_DMA_STATUS) |=
		0xf << CPSW_DMA_STATUS_ERROR_SHIFT(channel->direction);
	return false;
}

struct buffer {
	uint32_t address;
	uint32_t length;
};

static struct buffer
buffer_of(struct cpsw_state *state, uint32_t descriptor)
{
	uint32_t size = *cpsw_field(state, descriptor, CPSW_DESC_SIZE);

	return (struct buffer){*cpsw_field(state, descriptor, CPSW_DESC_BUFFER) + (size >> 16),
			       size & 0xffff};
}

static uint32_t
digest(struct cpsw_state *state, const struct cpsw_channel *channel, uint32_t descriptor)
{
	struct buffer buffer = buffer_of(state, descriptor);

	if (channel->direction == CPSW_RX && buffer.length > RX_DIGEST_BYTES)
		buffer.length = RX_DIGEST_BYTES;
	return model_dma_digest(&state->model, buffer.address, buffer.length);
}

static bool
check_place(struct cpsw_state *state, const struct cpsw_channel *channel, uint32_t descriptor)
{
	if (cpsw_ram_index(state, descriptor) > CPSW_RAM_WORDS - DESC_WORDS)
		return fatal(state, channel, "a descriptor is outside descriptor RAM", descriptor);
	if (descriptor % 4 != 0)
		return fatal(state, channel, "a descriptor is misaligned", descriptor);
	if (*holder(state, descriptor) != NULL)
		return fatal(state, channel, "a link leads to a descriptor that is already queued",
			     descriptor);
	return true;
}

static bool
check_descriptor(struct cpsw_state *state, const struct cpsw_channel *channel, uint32_t descriptor)
{
	uint32_t flags = *cpsw_field(state, descriptor, CPSW_DESC_FLAGS);
	struct buffer buffer = buffer_of(state, descriptor);

	if (*cpsw_field(state, descriptor, CPSW_DESC_BUFFER) == 0)
		return host_error(state, channel, CPSW_NO_BUFFER, "zero buffer address");
	if (buffer.length == 0)
		return host_error(state, channel, CPSW_NO_BYTES, "zero buffer length");
	if (buffer.length > CPSW_FRAME_MAX)
		return fatal(state, channel, "a buffer length is above 2047", buffer.length);
	if (!model_dma_mapped(&state->model, buffer.address, buffer.length))
		return fatal(state, channel, "a buffer is not mapped", buffer.address);
	if (flags & (CPSW_DESC_EOQ | CPSW_DESC_TORN_DOWN))
		refuse(state, channel, "stale EOQ or TDOWNCMPLT on a new descriptor");
	return true;
}

static bool
check_rx(struct cpsw_state *state, const struct cpsw_channel *channel, uint32_t descriptor)
{
	uint32_t flags = *cpsw_field(state, descriptor, CPSW_DESC_FLAGS);
	uint32_t size = *cpsw_field(state, descriptor, CPSW_DESC_SIZE);

	if (!(flags & CPSW_DESC_OWNER))
		return host_error(state, channel, CPSW_NOT_OWNED, "OWNER clear");
	if (size > CPSW_FRAME_MAX)
		return fatal(state, channel, "an offset on a fresh descriptor", size >> 16);
	if (size <= *cpsw_register(state, CPSW_DMA_RX_BUFFER_OFFSET))
		return host_error(state, channel, CPSW_TOO_FEW_BYTES,
				  "buffer not longer than the offset");
	if (flags != CPSW_DESC_OWNER && !state->model.lenient)
		refuse(state, channel, "SOP, EOP or a length on a fresh descriptor");
	return true;
}

/* What is known of the Tx frame whose descriptors are being queued. */
struct frame_sums {
	bool begun;
	uint32_t length;
	uint32_t bytes;
};

static bool
check_tx(struct cpsw_state *state, const struct cpsw_channel *channel, uint32_t descriptor,
	 struct frame_sums *frame)
{
	uint32_t flags = *cpsw_field(state, descriptor, CPSW_DESC_FLAGS);
	struct buffer buffer = buffer_of(state, descriptor);

	if (!frame->begun) {
		if (!(flags & CPSW_DESC_SOP))
			return host_error(state, channel, CPSW_NO_SOP, "SOP missing");
		if (!(flags & CPSW_DESC_OWNER))
			return host_error(state, channel, CPSW_NOT_OWNED, "OWNER clear on SOP");
		*frame = (struct frame_sums){.length = flags & 0xffff};
	}
	if (frame->length > CPSW_FRAME_MAX)
		return fatal(state, channel, "a frame length is above 2047", frame->length);
	if (model_dma_dirty(&state->model, buffer.address, buffer.length))
		refuse(state, channel, "a buffer is still dirty in the cache");
	frame->bytes += buffer.length;
	frame->begun = !(flags & CPSW_DESC_EOP);
	if (frame->begun && next_of(state, descriptor) == 0)
		return host_error(state, channel, CPSW_NO_EOP, "zero link without EOP");
	if (!frame->begun && frame->length > frame->bytes)
		return host_error(state, channel, CPSW_TOO_FEW_BYTES,
				  "frame length above the buffer sum");
	return true;
}

/* The chain must be finished by now: it is the engine's. */
static bool
adopt(struct cpsw_state *state, struct cpsw_channel *channel, uint32_t descriptor)
{
	struct frame_sums frame = {0};

	for (; descriptor != 0; descriptor = next_of(state, descriptor)) {
		if (!check_place(state, channel, descriptor) ||
		    !check_descriptor(state, channel, descriptor) ||
		    !(channel->direction == CPSW_RX ? check_rx(state, channel, descriptor)
						    : check_tx(state, channel, descriptor, &frame)))
			return false;
		*holder(state, descriptor) = channel;
		state->digests[cpsw_ram_index(state, descriptor)] =
			digest(state, channel, descriptor);
	}
	return true;
}

/* Half the time the link is read at once, long before the descriptor is used. */
static void
advance(struct cpsw_state *state, struct cpsw_channel *channel, uint32_t descriptor)
{
	channel->head = descriptor;
	channel->link_read = descriptor != 0 && model_random(&state->model, 2) == 0;
	if (channel->link_read)
		channel->link = next_of(state, descriptor);
}

static bool
awaits_acknowledgement(const struct cpsw_channel *channel)
{
	return channel->pending && channel->completed == CPSW_DMA_TORN_DOWN;
}

void
cpsw_channel_write_head(struct cpsw_state *state, struct cpsw_channel *channel, uint32_t value)
{
	if (channel->head_junk && value == 0) {
		channel->head_junk = false;
		channel->head = 0;
	} else if (has_failed(state)) {
		return;
	} else if (channel->teardown_steps > 0) {
		refuse(state, channel, "HDP written during a teardown");
	} else if (channel->head != 0) {
		refuse(state, channel, "HDP written while it holds an address");
	} else if (awaits_acknowledgement(channel)) {
		refuse(state, channel, "restarted before its teardown was acknowledged");
	} else if (channel->stranded != 0 && value != channel->stranded) {
		refuse(state, channel, "restarted past queued work");
	} else if (channel->stranded != 0 || adopt(state, channel, value)) {
		channel->stranded = 0;
		advance(state, channel, value);
	}
}

void
cpsw_channel_write_completed(struct cpsw_channel *channel, uint32_t value)
{
	if (channel->completed_junk && value == 0) {
		channel->completed_junk = false;
		channel->completed = 0;
	} else if (value == channel->completed) {
		channel->pending = false;
	}
}

bool
cpsw_channel_ready(struct cpsw_state *state, const struct cpsw_channel *channel)
{
	return is_running(state, channel) && channel->completion.first == 0 &&
	       channel->teardown_steps == 0;
}

uint32_t
cpsw_channel_link(struct cpsw_state *state, const struct cpsw_channel *channel, uint32_t descriptor)
{
	return descriptor == channel->head && channel->link_read ? channel->link
								 : next_of(state, descriptor);
}

static void
write_back(struct cpsw_state *state, struct cpsw_channel *channel)
{
	struct cpsw_completion done = channel->completion;
	uint32_t *first_flags = cpsw_field(state, done.first, CPSW_DESC_FLAGS);

	channel->completion.first = 0;
	for (uint32_t at = done.first; at != done.last; at = next_of(state, at))
		*holder(state, at) = NULL;
	*holder(state, done.last) = NULL;
	advance(state, channel, done.link);
	*first_flags = done.flags;
	*cpsw_field(state, done.last, CPSW_DESC_FLAGS) |=
		CPSW_DESC_EOP | (done.link == 0 ? CPSW_DESC_EOQ : 0);
	channel->completed = done.last;
	channel->pending = true;
	if (done.link == 0) {
		channel->halted_at = done.last;
		channel->stranded = next_of(state, done.last);
		channel->futile_polls = 0;
	}
}

void
cpsw_channel_check_buffer(struct cpsw_state *state, const struct cpsw_channel *channel,
			  uint32_t descriptor)
{
	if (state->digests[cpsw_ram_index(state, descriptor)] != digest(state, channel, descriptor))
		refuse(state, channel, "a queued buffer was changed");
}

/* Half of the Tx halts are shown late: the model goes idle first, so that the driver can append. */
void
cpsw_channel_complete(struct cpsw_state *state, struct cpsw_channel *channel, uint32_t last,
		      uint32_t flags)
{
	channel->completion = (struct cpsw_completion){
		.first = channel->head,
		.last = last,
		.link = cpsw_channel_link(state, channel, last),
		.flags = flags,
		.delay = 2,
	};
	if (channel->direction == CPSW_RX || channel->completion.link != 0 ||
	    model_random(&state->model, 2) == 0)
		write_back(state, channel);
}

static void
finish_teardown(struct cpsw_state *state, struct cpsw_channel *channel)
{
	if (channel->head != 0) {
		uint32_t *flags = cpsw_field(state, channel->head, CPSW_DESC_FLAGS);

		*flags = (*flags & ~CPSW_DESC_OWNER) | CPSW_DESC_TORN_DOWN;
	}
	for (unsigned int i = 0; i < CPSW_RAM_WORDS; i++)
		if (state->holders[i] == channel)
			state->holders[i] = NULL;
	channel->head = 0;
	channel->stranded = 0;
	channel->completed = CPSW_DMA_TORN_DOWN;
	channel->pending = true;
	if (channel->direction == CPSW_TX)
		model_tx_was_reset(&state->model);
}

bool
cpsw_channels_step(struct cpsw_state *state)
{
	struct cpsw_channel *channel;
	bool worked = false;

	if (has_failed(state))
		return false;
	FOR_EACH_CHANNEL(state, channel) {
		if (channel->completion.first != 0) {
			if (--channel->completion.delay > 0)
				continue;
			write_back(state, channel);
			worked = true;
		} else if (channel->teardown_steps > 0 && --channel->teardown_steps == 0) {
			finish_teardown(state, channel);
			worked = true;
		}
	}
	return worked;
}

void
cpsw_channels_teardown(struct cpsw_state *state, enum cpsw_direction direction, uint32_t number)
{
	struct cpsw_channel *channel;

	if (number >= CPSW_CHANNELS) {
		model_violation(&state->model, "teardown of channel %" PRIu32 ", above 7", number);
		return;
	}
	FOR_EACH_CHANNEL(state, channel) {
		if (channel->teardown_steps > 0)
			refuse(state, channel, "another teardown began during its own");
		else if (awaits_acknowledgement(channel))
			refuse(state, channel, "its teardown was never acknowledged");
	}
	channel = &state->channels[direction][number];
	if (is_enabled(state, direction))
		channel->teardown_steps = 1 + model_random(&state->model, 3);
	else
		refuse(state, channel, "teardown with its direction disabled");
}

void
cpsw_channels_enable(struct cpsw_state *state, enum cpsw_direction direction, bool on)
{
	struct cpsw_channel *channel;

	FOR_EACH_CHANNEL(state, channel) {
		if (on && (channel->head_junk || channel->completed_junk)) {
			refuse(state, channel, "DMA enabled before its HDP and CP were zeroed");
			return;
		}
		if (!on && awaits_acknowledgement(channel))
			refuse(state, channel, "its teardown was never acknowledged");
	}
	*cpsw_register(state, CPSW_DMA_ENABLE(direction)) = on;
}

/* A cleared enable bit is no halt: the list would be used as soon as it is set again. */
void
cpsw_channels_released(struct cpsw_state *state, uint64_t address, uint64_t length)
{
	struct cpsw_channel *channel;

	if (has_failed(state))
		return;
	FOR_EACH_CHANNEL(state, channel) {
		uint32_t at = channel->head_junk ? 0 : channel->head;

		for (; at != 0; at = next_of(state, at)) {
			struct buffer buffer = buffer_of(state, at);

			if (model_overlap(address, length, buffer.address, buffer.length)) {
				refuse(state, channel,
				       "a buffer was freed while it could reach it");
				return;
			}
		}
	}
}

/* A driver that has seen EOQ and then only waits for the next descriptor will wait for ever. */
uint32_t
cpsw_ram_read(struct cpsw_state *state, uint32_t offset)
{
	uint32_t descriptor = state->model.regions[0].address + offset - CPSW_DESC_FLAGS;
	struct cpsw_channel *channel;

	FOR_EACH_CHANNEL(state, channel) {
		if (channel->stranded == 0)
			continue;
		if (descriptor == channel->halted_at)
			channel->futile_polls = 1;
		else if (descriptor == channel->stranded && channel->futile_polls > 0 &&
			 channel->futile_polls++ == FUTILE_POLLS_MAX)
			refuse(state, channel, "left halted with queued work");
	}
	return state->ram[(offset - CPSW_RAM) / 4];
}

void
cpsw_ram_write(struct cpsw_state *state, uint32_t offset, uint32_t value)
{
	uint32_t index = (offset - CPSW_RAM) / 4;
	struct cpsw_channel *channel = NULL;
	unsigned int word = 0;

	while (word < DESC_WORDS && word <= index &&
	       (channel = state->holders[index - word]) == NULL)
		word++;
	if (channel == NULL || has_failed(state) || state->ram[index] == value)
		state->ram[index] = value;
	else if (word != 0 || state->ram[index] != 0)
		refuse(state, channel, "word %u of a queued descriptor was changed", word);
	else if (channel->teardown_steps > 0)
		refuse(state, channel, "appended to during a teardown");
	else if (adopt(state, channel, value))
		state->ram[index] = value;
}
