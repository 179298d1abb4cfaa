/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's receiver: from the wire, through a queue, into the buffers of a ring. */

#include <netinet/in.h>
#include <string.h>

#include <linux/if_ether.h>

#include "net/dwmac/model/state.h"
#include "model/ether.h"

#define BUS_BYTES_MAX 16

void
dwmac_rx_overflow(struct dwmac_model *mac, unsigned int queue)
{
	if (DWMAC_QUEUE_REG(mac, queue, DWMAC_RXQ_MISSED) < DWMAC_RXQ_MISSED_OVERFLOW)
		DWMAC_QUEUE_REG(mac, queue, DWMAC_RXQ_MISSED)++;
	DWMAC_QUEUE_REG(mac, queue, DWMAC_QUEUE_INT) |= DWMAC_QUEUE_INT_OVERFLOW;
	DWMAC_REG(mac, DWMAC_COUNT_RX_OVERFLOW)++;
}

static bool
stamps_all(const struct dwmac_model *mac)
{
	uint32_t both = DWMAC_TS_ENABLE | DWMAC_TS_STAMP_ALL;

	return (DWMAC_REG(mac, DWMAC_TS_CONTROL) & both) == both;
}

static bool
splits(const struct dwmac_model *mac, const struct dwmac_engine *engine)
{
	return DWMAC_CHANNEL_REG(mac, engine->channel, DWMAC_CONTROL) & DWMAC_CONTROL_SPLIT_HEADER;
}

static uint32_t
errors_of(struct dwmac_model *mac, const struct model_frame *frame)
{
	uint32_t config = DWMAC_REG(mac, DWMAC_CONFIG);
	uint32_t limit = config & DWMAC_CONFIG_JUMBO ? DWMAC_FRAME_JUMBO : DWMAC_FRAME_STANDARD;

	if (dwmac_tag_of(mac, frame) >= 0)
		limit += DWMAC_TAG;
	if ((config & (DWMAC_CONFIG_JUMBO | DWMAC_CONFIG_2K)) == DWMAC_CONFIG_2K)
		limit = DWMAC_FRAME_2K;
	if (frame->fault == MODEL_FAULT_RX_ERROR) {
		DWMAC_REG(mac, DWMAC_COUNT_RX_CRC)++;
		return DWMAC_ERROR | DWMAC_RX3_CRC_ERROR;
	}
	if (frame->length + DWMAC_FCS > limit) {
		DWMAC_REG(mac, DWMAC_COUNT_RX_OVERSIZE)++;
		return DWMAC_ERROR | DWMAC_RX3_GIANT;
	}
	return 0;
}

/* Copies the frame as DMA will store it. */
static void
load_frame(struct dwmac_model *mac, const struct model_frame *frame)
{
	struct dwmac_rx_job *job = &mac->core.rx;
	uint32_t vlan = DWMAC_REG(mac, DWMAC_VLAN_TAG);
	uint32_t config = DWMAC_REG(mac, DWMAC_CONFIG);
	uint32_t type = model_load16(frame->data + 2 * ETH_ALEN);
	int tag = dwmac_tag_of(mac, frame);
	bool strips =
		tag >= 0 && dwmac_get(DWMAC_VLAN_TAG_STRIP, vlan) == DWMAC_VLAN_TAG_STRIP_ALWAYS;
	uint32_t rest = 2 * ETH_ALEN + (strips ? DWMAC_TAG : 0);
	uint32_t kind = type >= ETH_P_802_3_MIN ? DWMAC_RX3_KIND_TYPE : DWMAC_RX3_KIND_LENGTH;

	memcpy(mac->rx_frame, frame->data, 2 * ETH_ALEN);
	memcpy(mac->rx_frame + 2 * ETH_ALEN, frame->data + rest, frame->length - rest);
	job->length = 2 * ETH_ALEN + frame->length - rest;
	job->status.word[3] |= dwmac_put(DWMAC_RX3_KIND, tag >= 0 ? DWMAC_RX3_KIND_TAGGED : kind);
	if (tag >= 0 && (vlan & DWMAC_VLAN_TAG_TO_DESCRIPTOR)) {
		job->status.word[0] = tag;
		job->status.word[3] |= DWMAC_RX3_WORD0_VALID;
	}
	if (kind == DWMAC_RX3_KIND_LENGTH && (config & DWMAC_CONFIG_STRIP_PAD)) {
		if (ETH_HLEN + type < job->length)
			job->length = ETH_HLEN + type;
	} else if (kind == DWMAC_RX3_KIND_LENGTH || !(config & DWMAC_CONFIG_STRIP_FCS)) {
		uint32_t fcs = model_crc32(frame->data, frame->length);

		memcpy(mac->rx_frame + job->length, &fcs, DWMAC_FCS);
		job->length += DWMAC_FCS;
	}
}

/* An error may end a jumbo frame in any of its buffers. */
static void
cut_short(struct dwmac_model *mac)
{
	struct dwmac_rx_job *job = &mac->core.rx;

	if (job->length > DWMAC_FRAME_2K)
		job->length -= model_random(&mac->model, job->length - ETH_ZLEN);
}

static uint32_t
checksum_status(struct model_checksums sums)
{
	uint32_t status = sums.ip_version == 4 ? DWMAC_RX1_IPV4 : DWMAC_RX1_IPV6;

	if (sums.ip_version == 0)
		return DWMAC_RX1_UNCHECKED;
	if (sums.ip_bad)
		return status | DWMAC_RX1_IP_ERROR;
	if (sums.protocol != 0)
		status |= sums.protocol == IPPROTO_TCP ? DWMAC_RX1_TCP : DWMAC_RX1_UDP;
	return status | (sums.l4_bad ? DWMAC_RX1_PAYLOAD_ERROR : 0);
}

/* The bytes up to the payload of TCP or UDP, or 0 if the frame is not to be split. */
static uint32_t
header_to_split(const struct dwmac_model *mac)
{
	const struct dwmac_rx_job *job = &mac->core.rx;
	struct model_checksums sums = model_checksums_verify(mac->rx_frame, job->length);
	uint32_t limit =
		64 << dwmac_get(DWMAC_EXT_CONFIG_HEADER_SIZE, DWMAC_REG(mac, DWMAC_EXT_CONFIG));
	uint32_t header = sums.l4_offset + 8;

	if (sums.protocol == IPPROTO_TCP)
		header = sums.l4_offset + (mac->rx_frame[sums.l4_offset + 12] >> 4) * 4;
	return sums.protocol != 0 && header <= limit && header <= job->length ? header : 0;
}

/* Returns whether the queue keeps the frame. */
static bool
examine(struct dwmac_model *mac, const struct model_frame *frame, bool passed)
{
	struct dwmac_rx_job *job = &mac->core.rx;
	uint32_t mode = DWMAC_QUEUE_REG(mac, job->queue, DWMAC_RXQ_MODE);
	uint32_t *word = job->status.word;

	word[0] = dwmac_undefined(mac);
	word[2] = passed ? 0 : DWMAC_RX2_ADDRESS_FAILED;
	word[3] = DWMAC_LAST | DWMAC_RX3_WORD2_VALID | errors_of(mac, frame);
	if (DWMAC_REG(mac, DWMAC_CONFIG) & DWMAC_CONFIG_RX_CHECKSUM)
		word[1] = checksum_status(model_checksums_verify(frame->data, frame->length));
	if (stamps_all(mac)) {
		word[1] |= DWMAC_RX1_STAMP_FOLLOWS;
		job->time = dwmac_clock_now(mac);
	}
	if (word[1] != 0)
		word[3] |= DWMAC_RX3_WORD1_VALID;
	else
		word[1] = dwmac_undefined(mac);
	job->lies = frame->fault == MODEL_FAULT_RX_LENGTH;
	if ((word[3] & DWMAC_ERROR) && (mode & DWMAC_RXQ_STORE_AND_FORWARD) &&
	    !(mode & DWMAC_RXQ_KEEP_BAD))
		return false;
	return !(word[3] & DWMAC_RX3_WORD1_VALID) || (mode & DWMAC_RXQ_KEEP_BAD_CHECKSUM) ||
	       !(word[1] & (DWMAC_RX1_IP_ERROR | DWMAC_RX1_PAYLOAD_ERROR));
}

/* NULL if the driver has left the queue with nowhere to go. */
static struct dwmac_engine *
engine_of(struct dwmac_model *mac, unsigned int queue)
{
	unsigned int channel =
		dwmac_get(DWMAC_QUEUE_BYTE(queue), DWMAC_REG(mac, DWMAC_RXQ_CHANNEL_MAP(queue)));

	if (!dwmac_queue_is_on(mac, DWMAC_RX, queue))
		model_violation(&mac->model, "a frame for Rx queue %u, which is disabled", queue);
	else if (channel >= dwmac_queue_count(mac, DWMAC_RX))
		model_violation(&mac->model, "Rx queue %u is mapped to a missing channel", queue);
	else
		return &mac->core.channels[channel].engines[DWMAC_RX];
	return NULL;
}

static bool
overflows(struct dwmac_model *mac, const struct model_frame *frame, unsigned int queue)
{
	uint32_t bytes = dwmac_queue_bytes(mac, DWMAC_RX, queue);

	if (!(DWMAC_QUEUE_REG(mac, queue, DWMAC_RXQ_MODE) & DWMAC_RXQ_STORE_AND_FORWARD) ||
	    frame->length + DWMAC_FCS <= bytes)
		return frame->fault == MODEL_FAULT_RX_OVERRUN;
	/* A driver cannot help what else the wire brings. */
	if (bytes < DWMAC_FRAME_STANDARD)
		model_violation(&mac->model, "a frame of %u bytes is above Rx queue %u of %u",
				frame->length, queue, bytes);
	return true;
}

static bool
any_ring_runs(const struct dwmac_model *mac)
{
	for (unsigned int channel = 0; channel < DWMAC_MAX_QUEUES; channel++)
		if (mac->core.channels[channel].engines[DWMAC_RX].state == DWMAC_RUNNING)
			return true;
	return false;
}

/* A frame for a stopped ring waits only as long as it holds up no other. */
static bool
must_wait(struct dwmac_model *mac, struct dwmac_engine *engine)
{
	union dwmac_descriptor descriptor;

	if (engine->state == DWMAC_STOPPED)
		return mac->model.lenient || !any_ring_runs(mac);
	return !dwmac_engine_fetch(mac, engine, 0, &descriptor) ||
	       (stamps_all(mac) && !dwmac_engine_fetch(mac, engine, 1, &descriptor));
}

static bool
drop(struct dwmac_model *mac)
{
	model_rx_drop(&mac->model, 0);
	return true;
}

/* Returns whether a frame left the wire. */
static bool
admit(struct dwmac_model *mac)
{
	struct dwmac_rx_job *job = &mac->core.rx;
	const struct model_frame *frame = model_rx_peek(&mac->model, 0);

	if (frame == NULL)
		return false;
	if (!dwmac_link_works(mac))
		return drop(mac);

	bool passed = dwmac_passes_filters(mac, frame);
	bool wanted = passed || (DWMAC_REG(mac, DWMAC_FILTER) & DWMAC_FILTER_RECEIVE_ALL);
	unsigned int queue = dwmac_queue_for(mac, frame);
	struct dwmac_engine *engine = wanted ? engine_of(mac, queue) : NULL;

	if (engine != NULL && must_wait(mac, engine)) {
		mac->core.blocked_queue = queue;
		return false;
	}
	dwmac_pause_receive(mac, frame);
	dwmac_count_frame(mac, DWMAC_RX, frame->data, frame->length + DWMAC_FCS);
	if (engine == NULL)
		return drop(mac);
	if (engine->state == DWMAC_STOPPED || overflows(mac, frame, queue)) {
		dwmac_rx_overflow(mac, queue);
		return drop(mac);
	}
	*job = (struct dwmac_rx_job){.queue = queue};
	if (!examine(mac, frame, passed))
		return drop(mac);
	load_frame(mac, frame);
	if (frame->fault == MODEL_FAULT_RX_ERROR)
		cut_short(mac);
	job->header = splits(mac, engine) ? header_to_split(mac) : 0;
	job->status.word[2] |= job->header;
	job->engine = engine;
	model_rx_take(&mac->model, 0);
	return true;
}

/* DMA writes whole bus words, and so spoils the bytes before an unaligned buffer. */
static bool
store(struct dwmac_model *mac, struct dwmac_buffer buffer, uint32_t end)
{
	static const uint8_t spoilt[BUS_BYTES_MAX];
	struct dwmac_rx_job *job = &mac->core.rx;
	uint32_t before = buffer.address % mac->profile->bus_bytes;
	uint32_t count = end - job->stored < buffer.length ? end - job->stored : buffer.length;
	const uint8_t *from = mac->rx_frame + job->stored;

	job->stored += count;
	return count == 0 || ((before == 0 || model_dma_write(&mac->model, buffer.address - before,
							      spoilt, before)) &&
			      model_dma_write(&mac->model, buffer.address, from, count));
}

static bool
fill_buffers(struct dwmac_model *mac, const union dwmac_descriptor *descriptor)
{
	struct dwmac_rx_job *job = &mac->core.rx;
	bool split = splits(mac, job->engine);
	struct dwmac_buffer buffers[2];

	dwmac_buffers_of(mac, job->engine, descriptor, buffers);
	if (buffers[split].length == 0) {
		model_violation(&mac->model, "Rx channel %u: %s", job->engine->channel,
				split ? "SPH without buffer 2"
				      : "a descriptor has no valid buffer");
		dwmac_channel_raise(mac, job->engine->channel, DWMAC_STATUS_DESCRIPTOR_ERROR);
		dwmac_engine_halt(mac, job->engine);
		return false;
	}
	if (split && job->stored > 0)
		buffers[0].length = 0;
	job->capacity += buffers[0].length + buffers[1].length;
	if (store(mac, buffers[0],
		  job->header > 0 && job->stored == 0 ? job->header : job->length) &&
	    store(mac, buffers[1], job->length))
		return true;
	dwmac_engine_bus_error(mac, job->engine);
	return false;
}

static void
finish(struct dwmac_model *mac, struct dwmac_engine *engine,
       const union dwmac_descriptor *descriptor)
{
	mac->core.rx.engine = NULL;
	if (descriptor->word[3] & DWMAC_RX3_INTERRUPT)
		dwmac_channel_raise(mac, engine->channel, DWMAC_STATUS_RECEIVED);
	else if (DWMAC_CHANNEL_REG(mac, engine->channel, DWMAC_RX_WATCHDOG) &
		 DWMAC_RX_WATCHDOG_DELAY)
		mac->core.watchdogs |= DWMAC_BIT(engine->channel);
	if (engine->state == DWMAC_STOPPING)
		dwmac_engine_halt(mac, engine);
}

static union dwmac_descriptor
stamp_of(const struct dwmac_model *mac)
{
	uint64_t time = mac->core.rx.time;

	return (union dwmac_descriptor){{time % DWMAC_NS_PER_S, time / DWMAC_NS_PER_S,
					 dwmac_undefined(mac), DWMAC_CONTEXT}};
}

/* Only the last descriptor of a frame has a status. The length counts from the first. */
static union dwmac_descriptor
status_of(struct dwmac_model *mac, bool first)
{
	const struct dwmac_rx_job *job = &mac->core.rx;
	uint32_t undefined = dwmac_undefined(mac);
	union dwmac_descriptor status = {{undefined, undefined, job->header}};
	uint32_t length = job->stored;

	if (job->stored == job->length) {
		status = job->status;
		if (job->lies)
			length = model_impossible_length(&mac->model, job->capacity,
							 DWMAC_FRAME_LENGTH);
	}
	status.word[3] |= (first ? DWMAC_FIRST : 0) | length;
	return status;
}

/* Returns whether it used a descriptor. */
static bool
deliver(struct dwmac_model *mac)
{
	struct dwmac_rx_job *job = &mac->core.rx;
	struct dwmac_engine *engine = job->engine;
	bool stamped = (job->status.word[3] & DWMAC_RX3_WORD1_VALID) &&
		       (job->status.word[1] & DWMAC_RX1_STAMP_FOLLOWS);
	bool first = job->stored == 0;
	bool stamp_is_due = job->stored == job->length;
	union dwmac_descriptor descriptor;

	if (!dwmac_engine_fetch(mac, engine, 0, &descriptor))
		return false;
	if (!stamp_is_due && !fill_buffers(mac, &descriptor))
		return true;

	union dwmac_descriptor status = stamp_is_due ? stamp_of(mac) : status_of(mac, first);

	dwmac_engine_complete(mac, engine, &status);
	if (stamp_is_due || (job->stored == job->length && !stamped))
		finish(mac, engine, &descriptor);
	return true;
}

/* With nothing more to receive, watchdogs expire and rings that were told to stop do. */
static bool
settle(struct dwmac_model *mac)
{
	bool changed = mac->core.watchdogs != 0;

	for (unsigned int channel = 0; channel < dwmac_queue_count(mac, DWMAC_RX); channel++) {
		struct dwmac_engine *engine = &mac->core.channels[channel].engines[DWMAC_RX];

		if (mac->core.watchdogs & DWMAC_BIT(channel))
			dwmac_channel_raise(mac, channel, DWMAC_STATUS_RECEIVED);
		if (engine->state == DWMAC_STOPPING) {
			dwmac_engine_halt(mac, engine);
			changed = true;
		}
	}
	mac->core.watchdogs = 0;
	return changed;
}

bool
dwmac_rx_step(struct dwmac_model *mac)
{
	bool worked = mac->core.rx.engine == NULL &&
		      (DWMAC_REG(mac, DWMAC_CONFIG) & DWMAC_CONFIG_RX) && admit(mac);

	while (mac->core.rx.engine != NULL && deliver(mac))
		worked = true;
	dwmac_pause_step(mac, !worked);
	return settle(mac) || worked;
}
