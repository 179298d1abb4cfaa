/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's transmitter: from the descriptors of the rings, in turn, to the wire. */

#include <netinet/in.h>
#include <string.h>

#include <linux/if_ether.h>

#include "net/dwmac/model/state.h"
#include "model/ether.h"

#define JABBER_LIMIT 2048
#define TCP_MIN_WORDS 5
#define TCP_FIN_AND_PSH 0x09
#define IPV6_HEADER 40

enum gathering {
	WAITING,
	GATHERED,
	MISTAKEN
};

static enum gathering
refuse(struct dwmac_model *mac, const struct dwmac_engine *engine, const char *mistake)
{
	model_violation(&mac->model, "Tx channel %u: %s", engine->channel, mistake);
	return MISTAKEN;
}

static void
apply_context(struct dwmac_model *mac, struct dwmac_engine *engine,
	      union dwmac_descriptor *descriptor)
{
	struct dwmac_channel *channel = &mac->core.channels[engine->channel];

	if (descriptor->word[3] & DWMAC_CONTEXT3_MSS_VALID)
		channel->mss = dwmac_get(DWMAC_CONTEXT2_MSS, descriptor->word[2]);
	if (descriptor->word[3] & DWMAC_CONTEXT3_TAG_VALID) {
		channel->tag = dwmac_get(DWMAC_CONTEXT3_TAG, descriptor->word[3]);
		channel->has_tag = true;
	}
	descriptor->word[3] &= ~DWMAC_OWN;
	dwmac_engine_complete(mac, engine, descriptor);
}

static enum gathering
append(struct dwmac_model *mac, struct dwmac_engine *engine,
       const union dwmac_descriptor *descriptor)
{
	struct dwmac_tx_job *job = &mac->core.tx;
	struct dwmac_buffer buffers[2];

	if (descriptor->word[3] & DWMAC_CONTEXT)
		return refuse(mac, engine, "a context descriptor inside a frame");
	if (!!(descriptor->word[3] & DWMAC_FIRST) != (job->slots == 1))
		return refuse(mac, engine,
			      job->slots == 1 ? "no FD at the start of a frame"
					      : "FD inside a frame");
	dwmac_buffers_of(mac, engine, descriptor, buffers);
	if (buffers[0].length + buffers[1].length == 0)
		return refuse(mac, engine, "a descriptor with no data");
	for (int i = 0; i < 2; i++) {
		if (buffers[i].length > sizeof(mac->tx_frame) - job->length)
			return refuse(mac, engine, "a frame beyond any length");
		if (buffers[i].length > 0 &&
		    !model_dma_read(&mac->model, buffers[i].address, mac->tx_frame + job->length,
				    buffers[i].length)) {
			dwmac_engine_bus_error(mac, engine);
			return WAITING;
		}
		job->length += buffers[i].length;
	}
	job->interrupts |= !!(descriptor->word[2] & DWMAC_TX2_INTERRUPT);
	return GATHERED;
}

static enum gathering
gather(struct dwmac_model *mac, struct dwmac_engine *engine, const union dwmac_descriptor *first)
{
	struct dwmac_tx_job *job = &mac->core.tx;
	union dwmac_descriptor descriptor = *first;

	*job = (struct dwmac_tx_job){.first = *first, .slots = 1};
	for (;; job->slots++) {
		enum gathering result = append(mac, engine, &descriptor);

		if (result != GATHERED || (descriptor.word[3] & DWMAC_LAST))
			return result;
		if (!dwmac_engine_fetch(mac, engine, job->slots, &descriptor))
			return WAITING;
	}
}

static uint32_t
tso_header(const struct dwmac_tx_job *job)
{
	return dwmac_get(DWMAC_TX2_LENGTH1, job->first.word[2]);
}

static const char *
tso_mistake(const struct dwmac_model *mac, const struct dwmac_engine *engine)
{
	const struct dwmac_tx_job *job = &mac->core.tx;
	uint32_t control = dwmac_engine_control(mac, engine);
	uint32_t words = dwmac_get(DWMAC_TX3_TCP_WORDS, job->first.word[3]);
	uint32_t mss = mac->core.channels[engine->channel].mss;
	struct model_checksums layout = model_checksums_verify(mac->tx_frame, job->length);

	if (!(control & DWMAC_TX_TSO) || !(mac->features[1] & DWMAC_FEATURE1_TSO))
		return "TSE on a channel without it";
	if (control & DWMAC_TX_LONG_DESCRIPTORS)
		return "TSE with EDSE";
	if (mss == 0 || tso_header(job) + mss + DWMAC_TAG > MODEL_FRAME_MAX)
		return "TSE without a valid MSS";
	if (layout.protocol == IPPROTO_TCP && words < TCP_MIN_WORDS)
		return "TSE with THL below 5";
	if (layout.protocol == 0 || tso_header(job) != layout.l4_offset + 4 * words)
		return "TSE with a first buffer that is not the headers";
	if (dwmac_get(DWMAC_TX3_TSO_LENGTH, job->first.word[3]) != job->length - tso_header(job))
		return "a payload length unequal to the buffer sum";
	return NULL;
}

static bool
inserts_tag(const struct dwmac_tx_job *job)
{
	return dwmac_get(DWMAC_TX2_VLAN, job->first.word[2]) == DWMAC_TX2_VLAN_INSERT;
}

static const char *
frame_mistake(const struct dwmac_model *mac, const struct dwmac_engine *engine)
{
	const struct dwmac_tx_job *job = &mac->core.tx;
	uint32_t control = job->first.word[3];
	bool stores =
		DWMAC_QUEUE_REG(mac, engine->channel, DWMAC_TXQ_MODE) & DWMAC_TXQ_STORE_AND_FORWARD;

	if (!dwmac_queue_is_on(mac, DWMAC_TX, engine->channel))
		return "a frame for a queue that is disabled";
	if (inserts_tag(job) &&
	    (!mac->core.channels[engine->channel].has_tag ||
	     !(DWMAC_REG(mac, DWMAC_VLAN_INSERT) & DWMAC_VLAN_INSERT_FROM_CONTEXT)))
		return "tag insertion without a context";
	if (control & DWMAC_TX3_TSO)
		return tso_mistake(mac, engine);
	if (dwmac_get(DWMAC_FRAME_LENGTH, control) != job->length)
		return "a frame length unequal to the buffer sum";
	if (job->length < ETH_HLEN || job->length + DWMAC_TAG > MODEL_FRAME_MAX)
		return "a frame beyond any length";
	if ((control & DWMAC_TX3_CHECKSUM) && !stores)
		return "CIC without TSF";
	if (stores && job->length > dwmac_queue_bytes(mac, DWMAC_TX, engine->channel))
		return "a store-and-forward frame above its queue";
	return NULL;
}

static void
add_time(struct dwmac_model *mac, union dwmac_descriptor *status)
{
	if (!(mac->core.tx.first.word[2] & DWMAC_TX2_STAMP) ||
	    !(DWMAC_REG(mac, DWMAC_TS_CONTROL) & DWMAC_TS_ENABLE))
		return;

	uint64_t time = dwmac_clock_now(mac);

	status->word[0] = time % DWMAC_NS_PER_S;
	status->word[1] = time / DWMAC_NS_PER_S;
	status->word[3] |= DWMAC_TX3_STAMPED;
}

static void
complete(struct dwmac_model *mac, struct dwmac_engine *engine, uint32_t errors)
{
	struct dwmac_tx_job *job = &mac->core.tx;
	uint32_t undefined = dwmac_undefined(mac);

	job->engine = NULL;
	for (uint32_t slot = 0; slot < job->slots; slot++) {
		union dwmac_descriptor status = {{undefined, undefined, undefined}};

		if (slot == 0)
			status.word[3] |= DWMAC_FIRST;
		if (slot == job->slots - 1)
			status.word[3] |= DWMAC_LAST | errors | (errors != 0 ? DWMAC_ERROR : 0);
		if (slot == job->slots - 1 && errors == 0)
			add_time(mac, &status);
		dwmac_engine_complete(mac, engine, &status);
	}
	if (job->interrupts)
		dwmac_channel_raise(mac, engine->channel, DWMAC_STATUS_SENT);
	if (errors & DWMAC_TX3_DESCRIPTOR_ERROR)
		dwmac_channel_raise(mac, engine->channel, DWMAC_STATUS_DESCRIPTOR_ERROR);
	if (engine->state == DWMAC_STOPPING)
		dwmac_engine_halt(mac, engine);
}

/* Makes the ring's next frame the job. Returns whether it used a descriptor. */
static bool
begin(struct dwmac_model *mac, struct dwmac_engine *engine)
{
	union dwmac_descriptor descriptor;

	if (!dwmac_engine_fetch(mac, engine, 0, &descriptor))
		return false;
	if (descriptor.word[3] & DWMAC_CONTEXT) {
		apply_context(mac, engine, &descriptor);
		return true;
	}

	enum gathering result = gather(mac, engine, &descriptor);
	const char *mistake = result == GATHERED ? frame_mistake(mac, engine) : NULL;

	if (mistake != NULL)
		result = refuse(mac, engine, mistake);
	if (result == MISTAKEN)
		complete(mac, engine, DWMAC_TX3_DESCRIPTOR_ERROR);
	else if (result == GATHERED)
		mac->core.tx.engine = engine;
	return result != WAITING;
}

static void
add32(uint8_t *bytes, uint32_t amount)
{
	uint32_t sum = ((uint32_t)model_load16(bytes) << 16 | model_load16(bytes + 2)) + amount;

	model_store16(bytes, sum >> 16);
	model_store16(bytes + 2, sum);
}

/* Builds the next segment of the job, and returns its length. */
static uint32_t
cut_segment(struct dwmac_model *mac, uint8_t *frame)
{
	struct dwmac_tx_job *job = &mac->core.tx;
	struct model_checksums layout = model_checksums_verify(mac->tx_frame, job->length);
	uint32_t mss = mac->core.channels[job->engine->channel].mss;
	uint32_t header = tso_header(job);
	uint32_t offset = job->sent > 0 ? job->sent - header : 0;
	uint32_t left = job->length - header - offset;
	uint32_t length = header + (left < mss ? left : mss);
	uint8_t *ip = frame + layout.ip_offset;
	uint8_t *l4 = frame + layout.l4_offset;

	memcpy(frame, mac->tx_frame, header);
	memcpy(frame + header, mac->tx_frame + header + offset, length - header);
	job->sent = offset + length;
	if (layout.ip_version == 4) {
		model_store16(ip + 2, length - layout.ip_offset);
		model_store16(ip + 4, model_load16(ip + 4) + offset / mss);
	} else {
		model_store16(ip + 4, length - layout.ip_offset - IPV6_HEADER);
	}
	if (layout.protocol == IPPROTO_UDP) {
		model_store16(l4 + 4, length - layout.l4_offset);
	} else {
		add32(l4 + 4, offset);
		if (job->sent < job->length)
			l4[13] &= ~TCP_FIN_AND_PSH;
	}
	model_checksums_insert(frame, length, true, true);
	return length;
}

static uint32_t
copy_frame(struct dwmac_model *mac, uint8_t *frame)
{
	struct dwmac_tx_job *job = &mac->core.tx;
	uint32_t checksums = dwmac_get(DWMAC_TX3_CHECKSUM, job->first.word[3]);

	memcpy(frame, mac->tx_frame, job->length);
	job->sent = job->length;
	if (checksums != 0)
		model_checksums_insert(frame, job->length, true,
				       checksums != DWMAC_TX3_CHECKSUM_IP);
	return job->length;
}

static uint32_t
insert_tag(const struct dwmac_model *mac, uint8_t *frame, uint32_t length)
{
	bool service = DWMAC_REG(mac, DWMAC_VLAN_INSERT) & DWMAC_VLAN_INSERT_S_TAG;
	uint8_t *tag = frame + 2 * ETH_ALEN;

	memmove(tag + DWMAC_TAG, tag, length - 2 * ETH_ALEN);
	model_store16(tag, service ? ETH_P_8021AD : ETH_P_8021Q);
	model_store16(tag + 2, mac->core.channels[mac->core.tx.engine->channel].tag);
	return length + DWMAC_TAG;
}

static uint32_t
stamp_source(const struct dwmac_model *mac, uint8_t *frame, uint32_t length)
{
	uint32_t by_frame = dwmac_get(DWMAC_TX3_SOURCE, mac->core.tx.first.word[3]);
	uint32_t for_all = dwmac_get(DWMAC_CONFIG_SOURCE, DWMAC_REG(mac, DWMAC_CONFIG));
	uint32_t mode = for_all & 2 ? for_all - 1 : by_frame;
	uint32_t address[] = {DWMAC_REG(mac, DWMAC_ADDRESS_LOW(mode / 4)),
			      DWMAC_REG(mac, DWMAC_ADDRESS_HIGH(mode / 4))};
	uint8_t *source = frame + ETH_ALEN;

	if (mode % 4 == 1 && length + ETH_ALEN + DWMAC_TAG <= MODEL_FRAME_MAX) {
		memmove(source + ETH_ALEN, source, length - ETH_ALEN);
		length += ETH_ALEN;
	}
	if (mode % 4 != 0)
		memcpy(source, address, ETH_ALEN);
	return length;
}

static void
send_next(struct dwmac_model *mac)
{
	struct dwmac_tx_job *job = &mac->core.tx;
	bool segments = job->first.word[3] & DWMAC_TX3_TSO;
	uint8_t frame[MODEL_FRAME_MAX];
	uint32_t length = segments ? cut_segment(mac, frame) : copy_frame(mac, frame);

	length = stamp_source(mac, frame, length);
	if (inserts_tag(job))
		length = insert_tag(mac, frame, length);
	if (segments || !(job->first.word[3] & DWMAC_TX3_PADDING))
		length = model_pad(frame, length);
	if (length + DWMAC_FCS > JABBER_LIMIT &&
	    !(DWMAC_REG(mac, DWMAC_CONFIG) & (DWMAC_CONFIG_JUMBO | DWMAC_CONFIG_NO_JABBER))) {
		complete(mac, job->engine, DWMAC_TX3_JABBER);
		return;
	}
	dwmac_count_frame(mac, DWMAC_TX, frame, length + DWMAC_FCS);
	if (dwmac_link_works(mac))
		model_tx_send(&mac->model, 0, frame, length);
	else
		model_tx_drop(&mac->model, 0);
	if (job->sent == job->length)
		complete(mac, job->engine, 0);
}

static bool
begin_any(struct dwmac_model *mac)
{
	unsigned int count = dwmac_queue_count(mac, DWMAC_TX);

	for (unsigned int i = 0; i < count; i++) {
		unsigned int channel = (mac->core.next_sender + i) % count;

		if (begin(mac, &mac->core.channels[channel].engines[DWMAC_TX])) {
			mac->core.next_sender = channel + 1;
			return true;
		}
	}
	return false;
}

/* A ring that was told to stop does so once it has no frame under way. */
static bool
settle(struct dwmac_model *mac)
{
	bool changed = false;

	for (unsigned int channel = 0; channel < dwmac_queue_count(mac, DWMAC_TX); channel++) {
		struct dwmac_engine *engine = &mac->core.channels[channel].engines[DWMAC_TX];

		if (engine->state == DWMAC_STOPPING && mac->core.tx.engine != engine &&
		    (engine->at_tail || engine->suspended)) {
			dwmac_engine_halt(mac, engine);
			changed = true;
		}
	}
	return changed;
}

bool
dwmac_tx_step(struct dwmac_model *mac)
{
	bool worked = false;

	if ((DWMAC_REG(mac, DWMAC_CONFIG) & DWMAC_CONFIG_TX) && model_tx_ready(&mac->model, 0)) {
		worked = mac->core.tx.engine != NULL || begin_any(mac);
		if (mac->core.tx.engine != NULL)
			send_next(mac);
	}
	return settle(mac) || worked;
}

/* The model has no FIFO, so the frame under way is the ring's next one. */
void
dwmac_tx_flush(struct dwmac_model *mac, unsigned int queue)
{
	struct dwmac_engine *engine = &mac->core.channels[queue].engines[DWMAC_TX];

	if (mac->core.tx.engine == NULL && engine->state == DWMAC_STOPPING)
		begin(mac, engine);
	if (mac->core.tx.engine == engine)
		complete(mac, engine, DWMAC_TX3_FLUSHED);
	else if (engine->state == DWMAC_STOPPING)
		dwmac_engine_halt(mac, engine);
}
