/* SPDX-License-Identifier: BSD-3-Clause */

/* How the tsnep model fetches descriptors by their owner counter, and which ones it refuses. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "net/tsnep/model/state.h"

#define SLOTS_MAX 65536
#define REQUEST offsetof(struct tsnep_slot, request)

#define RX_CONTROL (TSNEP_DESC_OWNER | TSNEP_DESC_INTERRUPT | TSNEP_DESC_LENGTH)
#define TX_CONTROL (TSNEP_DESC_TX_TAG | TSNEP_DESC_INLINE | TSNEP_DESC_LAST)
#define TX_FIRST_CONTROL                                                                           \
	(TX_CONTROL | TSNEP_DESC_TIMESTAMP | TSNEP_DESC_INTERRUPT | TSNEP_DESC_LENGTH)

static const char *
direction(const struct tsnep_engine *engine)
{
	return engine->transmits ? "Tx" : "Rx";
}

/* A refused descriptor halts the engine until it gets a new ring. Returns false. */
static bool
refuse(struct tsnep_model *mac, struct tsnep_engine *engine, uint64_t slot, const char *mistake)
{
	model_violation(&mac->model, "%s slot at 0x%" PRIx64 ": %s", direction(engine), slot,
			mistake);
	engine->failed = true;
	engine->running = false;
	return false;
}

static bool
is_active(const struct tsnep_engine *engine)
{
	return engine->running || engine->halting.reads != 0;
}

static struct tsnep_model_slot *
slot_at(const struct tsnep_engine *engine, uint32_t distance)
{
	uint32_t index = engine->head_slot + distance;

	return &engine->slots[index < engine->size ? index : index - engine->size];
}

void
tsnep_engine_forget(struct tsnep_engine *engine)
{
	free(engine->slots);
	*engine = (struct tsnep_engine){.transmits = engine->transmits};
}

void
tsnep_engine_halt(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	if (engine->running)
		model_busy_start(&mac->model, &engine->halting);
	engine->running = false;
}

void
tsnep_engine_set_head(struct tsnep_model *mac, struct tsnep_engine *engine, bool high,
		      uint32_t value)
{
	if (is_active(engine)) {
		model_violation(&mac->model, "%s head written while it runs", direction(engine));
		return;
	}
	/* The list stays: as on silicon, restarting a ring cannot run out of memory. */
	if (engine->size != 0 || engine->failed)
		*engine = (struct tsnep_engine){.transmits = engine->transmits,
						.slots = engine->slots,
						.capacity = engine->capacity};
	if (high) {
		engine->head = (uint32_t)engine->head | (uint64_t)value << 32;
		engine->head_high_written = true;
	} else if (value & TSNEP_HEAD_RESTART) {
		engine->head = (engine->head >> 32 << 32) | (value & ~TSNEP_HEAD_RESTART);
		engine->head_low_written = true;
	} else {
		model_violation(&mac->model, "new %s ring without the restart bit",
				direction(engine));
	}
}

/* Checks a slot of a new ring, and replaces `address` by that of the next. */
static bool
follow_link(struct tsnep_model *mac, struct tsnep_engine *engine, uint64_t *address)
{
	uint32_t status;

	if (*address % TSNEP_SLOT_SIZE != 0)
		return refuse(mac, engine, *address, "a head or link is not 256-byte aligned");
	if (!model_dma_mapped(&mac->model, *address, TSNEP_SLOT_SIZE))
		return refuse(mac, engine, *address, "a head or link leads outside mapped memory");
	if (model_dma_dirty(&mac->model, *address, TSNEP_SLOT_SIZE))
		return refuse(mac, engine, *address, "not cleaned to memory");
	if (model_dma_read32(&mac->model, *address, &status) && status != 0)
		return refuse(mac, engine, *address, "stale status in a restarted ring");
	return model_dma_read(&mac->model, *address + offsetof(struct tsnep_slot, request.next),
			      address, sizeof(*address));
}

static bool
walk_ring(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	uint64_t address = engine->head;
	uint32_t size = 0;

	do {
		if (!follow_link(mac, engine, &address))
			return false;
		if (++size > SLOTS_MAX)
			return refuse(mac, engine, engine->head, "the links do not form a circle");
	} while (address != engine->head);

	if (size > engine->capacity) {
		free(engine->slots);
		engine->slots = calloc(size, sizeof(*engine->slots));
		engine->capacity = engine->slots != NULL ? size : 0;
	}
	if (engine->slots == NULL) {
		engine->failed = true;
		return false;
	}
	engine->size = size;
	engine->owner = TSNEP_OWNER_FIRST;
	for (uint32_t i = 0; i < size; i++) {
		engine->slots[i] = (struct tsnep_model_slot){.address = address};
		follow_link(mac, engine, &address);
	}
	return true;
}

static const char *
rx_mistake(struct tsnep_model *mac, const struct tsnep_request *request)
{
	uint32_t size = request->control & TSNEP_DESC_LENGTH;

	if ((request->control & ~RX_CONTROL) != 0 || request->fragment_length != 0)
		return "reserved bits are set";
	if (size % TSNEP_RX_SIZE_STEP != 0)
		return "the buffer size is not a multiple of 4";
	if (size < TSNEP_RX_SIZE_MIN)
		return "the buffer is too small for any frame";
	if (!model_dma_mapped(&mac->model, request->buffer, size))
		return "the buffer is outside mapped memory";
	return NULL;
}

static const char *
tx_data_mistake(struct tsnep_model *mac, struct tsnep_model_slot *slot)
{
	const struct tsnep_request *request = &slot->request;

	if (request->control & TSNEP_DESC_INLINE)
		return request->fragment_length > TSNEP_INLINE_MAX ? "over 40 inline bytes" : NULL;
	if (!model_dma_mapped(&mac->model, request->buffer, request->fragment_length))
		return "the buffer is outside mapped memory";
	if (model_dma_dirty(&mac->model, request->buffer, request->fragment_length))
		return "the data is not cleaned to memory";
	slot->digest = model_dma_digest(&mac->model, request->buffer, request->fragment_length);
	return NULL;
}

/* Also follows the chain of fragments. */
static const char *
tx_mistake(struct tsnep_model *mac, struct tsnep_engine *engine, struct tsnep_model_slot *slot)
{
	uint32_t control = slot->request.control;
	uint32_t length = slot->request.fragment_length;
	bool first = engine->missing == 0;
	bool last = control & TSNEP_DESC_LAST;
	uint32_t status;

	if ((control & ~(first ? TX_FIRST_CONTROL : TX_CONTROL)) != 0 || length > TSNEP_DESC_LENGTH)
		return "reserved bits are set";
	if (length == 0)
		return "the fragment has zero length";
	if (first) {
		model_dma_read32(&mac->model, slot->address, &status);
		if (((status ^ control) & TSNEP_DESC_TX_TAG) == 0)
			return "the frame already looks done, as its user flag was not inverted";
		engine->missing = control & TSNEP_DESC_LENGTH;
	}
	if (length > engine->missing || last != (length == engine->missing))
		return "the fragments do not add up to the frame length";
	engine->missing -= length;
	engine->whole_frames += last;
	return tx_data_mistake(mac, slot);
}

/* Returns whether the next slot was valid, and is now fetched. */
static bool
fetch_slot(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	struct tsnep_model_slot *slot = slot_at(engine, engine->fetched);
	uint32_t control, owner;
	const char *mistake;

	if (!model_dma_read32(&mac->model, slot->address + REQUEST, &control))
		return refuse(mac, engine, slot->address, "the ring is gone");
	owner = control & TSNEP_DESC_OWNER;
	if (owner != engine->owner && owner != tsnep_owner_after(engine->owner)) {
		if (owner != 0 && owner != (slot->request.control & TSNEP_DESC_OWNER))
			refuse(mac, engine, slot->address, "the owner counter skips a value");
		return false;
	}
	if (engine->fetched == engine->size || owner == (slot->request.control & TSNEP_DESC_OWNER))
		return refuse(mac, engine, slot->address, "the owner counter has it taken twice");

	model_dma_read(&mac->model, slot->address + REQUEST, &slot->request, sizeof(slot->request));
	if (slot->request.reserved != 0)
		mistake = "reserved bits are set";
	else if (slot->request.next != slot_at(engine, engine->fetched + 1)->address)
		mistake = "the link was overwritten";
	else if (engine->transmits)
		mistake = tx_mistake(mac, engine, slot);
	else
		mistake = rx_mistake(mac, &slot->request);
	if (mistake != NULL)
		return refuse(mac, engine, slot->address, mistake);
	engine->owner = owner;
	engine->fetched++;
	return true;
}

void
tsnep_engine_fetch(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	while (fetch_slot(mac, engine))
		;
}

static void
check_unarmed_slots(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	for (uint32_t i = engine->fetched; i < engine->size && !engine->failed; i++) {
		uint64_t address = slot_at(engine, i)->address;
		uint32_t control;

		if (model_dma_read32(&mac->model, address + REQUEST, &control) && control != 0)
			refuse(mac, engine, address, "stale control word in a restarted ring");
	}
}

void
tsnep_engine_doorbell(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	bool first = engine->size == 0;
	uint64_t next;

	if (!engine->head_low_written || !engine->head_high_written) {
		model_violation(&mac->model,
				"%s doorbell before both halves of the head are written",
				direction(engine));
		return;
	}
	if (engine->failed || (first && !walk_ring(mac, engine)))
		return;
	engine->running = true;
	engine->dry = false;
	tsnep_engine_fetch(mac, engine);
	if (first)
		check_unarmed_slots(mac, engine);
	if (engine->failed)
		return;
	next = slot_at(engine, engine->fetched)->address;
	if (model_dma_dirty(&mac->model, next + REQUEST, sizeof(struct tsnep_request)))
		refuse(mac, engine, next, "not cleaned to memory");
	else if (engine->missing != 0)
		refuse(mac, engine, next, "the chain lacks its last fragment at the doorbell");
}

const struct tsnep_model_slot *
tsnep_engine_take(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	struct tsnep_model_slot *slot = slot_at(engine, 0);
	const struct tsnep_request *request = &slot->request;
	uint8_t now[sizeof(*request)];

	model_dma_read(&mac->model, slot->address + REQUEST, now, sizeof(now));
	if (memcmp(now, (const uint8_t *)request, sizeof(now)) != 0) {
		/* With an empty AF_XDP fill ring, Linux arms a slot twice. */
		if (engine->transmits || !mac->model.lenient) {
			refuse(mac, engine, slot->address, "changed after its control word");
			return NULL;
		}
		memcpy(&slot->request, now, sizeof(now));
	}
	if (engine->transmits && !(request->control & TSNEP_DESC_INLINE) &&
	    slot->digest !=
		    model_dma_digest(&mac->model, request->buffer, request->fragment_length)) {
		refuse(mac, engine, slot->address, "the data changed after the control word");
		return NULL;
	}
	engine->head_slot = slot_at(engine, 1) - engine->slots;
	engine->fetched--;
	return slot;
}

static uint32_t
buffer_length(const struct tsnep_engine *engine, const struct tsnep_request *request)
{
	if (!engine->transmits)
		return request->control & TSNEP_DESC_LENGTH;
	return request->control & TSNEP_DESC_INLINE ? 0 : request->fragment_length;
}

void
tsnep_engine_released(struct tsnep_model *mac, const struct tsnep_engine *engine, uint64_t address,
		      uint64_t length)
{
	for (uint32_t i = 0; i < engine->size && is_active(engine); i++) {
		const struct tsnep_model_slot *slot = slot_at(engine, i);
		uint32_t armed = i < engine->fetched ? buffer_length(engine, &slot->request) : 0;

		if (model_overlap(address, length, slot->address, TSNEP_SLOT_SIZE)) {
			model_violation(&mac->model, "%s ring released while CTRL shows it running",
					direction(engine));
			return;
		}
		if (armed != 0 && model_overlap(address, length, slot->request.buffer, armed)) {
			model_violation(&mac->model,
					"%s buffer at 0x%" PRIx64 " released while armed",
					direction(engine), slot->request.buffer);
			return;
		}
	}
}
