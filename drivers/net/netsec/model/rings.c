/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The NETSEC model's two rings. It takes a descriptor as early as the device might, and looks again
 * when it uses it, so that a change in between shows.
 */

#include <string.h>

#include "model/ether.h"
#include "net/netsec/model/state.h"

#define WHOLE_FRAME (NETSEC_FIRST | NETSEC_LAST)
#define TSO_SEGMENT_MAX 1460
#define TSO_JUMBO_SEGMENT_MAX 8960
/* So much of an armed buffer is watched for changes. */
#define RX_WATCHED 64

static uint64_t
entry_address(const struct netsec_model_ring *ring, unsigned int index)
{
	return ((uint64_t)ring->base_hi << 32 | ring->base_lo) +
	       index * sizeof(struct netsec_descriptor);
}

static uint64_t
buffer_address(const struct netsec_descriptor *descriptor)
{
	return (uint64_t)descriptor->address_hi << 32 | descriptor->address_lo;
}

static uint32_t
buffer_length(const struct netsec_descriptor *descriptor)
{
	return descriptor->lengths & UINT16_MAX;
}

static unsigned int
after(const struct netsec_model_ring *ring, unsigned int index)
{
	return ring->entries[index].descriptor.flags & NETSEC_WRAP ? 0 : index + 1;
}

static bool
is_jumbo(const struct netsec_model *self)
{
	return self->engines.packet_control & NETSEC_PKT_CTRL_JUMBO;
}

static uint32_t
frame_limit(const struct netsec_model *self)
{
	return is_jumbo(self) ? NETSEC_JUMBO_MAX : NETSEC_FRAME_MAX;
}

/* After a violation a ring does nothing more until the next reset. Returns false. */
static bool
halt(struct netsec_model_ring *ring)
{
	ring->status |= NETSEC_STATUS_ERROR;
	return false;
}

static bool
works(const struct netsec_model *self, const struct netsec_model_ring *ring)
{
	return self->engines.running && self->engines.mode == NETSEC_NORMAL && !ring->stopped &&
	       !(ring->status & NETSEC_STATUS_ERROR);
}

/* The other words are read only if the device owns the descriptor. */
static bool
fetch(struct netsec_model *self, struct netsec_model_ring *ring, unsigned int index,
      struct netsec_descriptor *descriptor)
{
	uint64_t address = entry_address(ring, index);

	*descriptor = (struct netsec_descriptor){0};
	if (index >= NETSEC_RING_MAX) {
		model_violation(&self->model, "a ring runs past %u entries without LD",
				NETSEC_RING_MAX);
		return halt(ring);
	}
	if (!model_dma_read32(&self->model, address, &descriptor->flags) ||
	    ((descriptor->flags & NETSEC_OWN) &&
	     !model_dma_read(&self->model, address + 4, (uint8_t *)descriptor + 4,
			     sizeof(*descriptor) - 4)))
		return halt(ring);
	return true;
}

static uint32_t
digest(struct netsec_model *self, const struct netsec_model_ring *ring,
       const struct netsec_descriptor *descriptor)
{
	uint32_t length = buffer_length(descriptor);

	if (ring == &self->engines.rx && length > RX_WATCHED)
		length = RX_WATCHED;
	return model_dma_digest(&self->model, buffer_address(descriptor), length);
}

static void
take(struct netsec_model *self, struct netsec_model_ring *ring,
     const struct netsec_descriptor *descriptor)
{
	ring->entries[ring->next] =
		(struct netsec_model_entry){*descriptor, digest(self, ring, descriptor)};
	ring->next = after(ring, ring->next);
	ring->taken++;
}

static bool
is_full(const struct netsec_model_ring *ring)
{
	return ring->taken > 0 && ring->next == ring->head;
}

static bool
is_unchanged(struct netsec_model *self, struct netsec_model_ring *ring, unsigned int index)
{
	const struct netsec_model_entry *entry = &ring->entries[index];
	const char *name = ring == &self->engines.rx ? "armed Rx" : "kicked Tx";
	struct netsec_descriptor now;

	if (!fetch(self, ring, index, &now))
		return false;
	if (memcmp(&now, &entry->descriptor, sizeof(now)) != 0) {
		model_violation(&self->model, "%s descriptor %u was changed", name, index);
		return halt(ring);
	}
	/* Linux's stack may share a buffer that is being sent. */
	if (!self->model.lenient && digest(self, ring, &now) != entry->digest)
		model_violation(&self->model, "the buffer of %s descriptor %u was changed", name,
				index);
	return true;
}

static void
complete(struct netsec_model *self, struct netsec_model_ring *ring, uint32_t flags)
{
	model_dma_write32(&self->model, entry_address(ring, ring->head), flags & ~NETSEC_OWN);
	ring->head = after(ring, ring->head);
	ring->taken--;
	if ((flags & NETSEC_LAST) && ring->done++ == 0 && ring->irq_time != 0)
		ring->first_done_at = model_now(&self->model);
}

static const char *
tso_mistake(const struct netsec_model *self, const struct netsec_descriptor *descriptor)
{
	uint32_t segment = descriptor->lengths >> 16;

	if (!(descriptor->flags & NETSEC_TX_TSO))
		return segment != 0 ? "has a segment size without TSO" : NULL;
	if (!(descriptor->flags & NETSEC_TX_CHECKSUM))
		return "asks for TSO without the checksum";
	if (segment == 0 || segment > (is_jumbo(self) ? TSO_JUMBO_SEGMENT_MAX : TSO_SEGMENT_MAX))
		return "has a bad TSO segment size";
	return "asks for TSO, which no driver uses and the model does not carry out";
}

static const char *
tx_mistake(struct netsec_model *self, const struct netsec_descriptor *descriptor, bool first)
{
	uint32_t flags = descriptor->flags;

	if (!(flags & NETSEC_OWN))
		return "lacks OWN: the kick counts more frames than are ready";
	if (!(flags & NETSEC_TX_PASS_THROUGH) || !(flags & NETSEC_TX_TRS) ||
	    (flags & NETSEC_TX_TARGET) != NETSEC_TX_TARGET_GMAC)
		return "lacks pass-through, target 15 or bit 4";
	if (first != ((flags & NETSEC_FIRST) != 0))
		return "breaks the order of first and last buffers";
	if (buffer_length(descriptor) == 0)
		return "has length 0";
	if (!model_dma_mapped(&self->model, buffer_address(descriptor), buffer_length(descriptor)))
		return "points at memory that is not mapped, or beyond 40 bits";
	if (model_dma_dirty(&self->model, buffer_address(descriptor), buffer_length(descriptor)))
		return "points at data that is still in the CPU's cache";
	return tso_mistake(self, descriptor);
}

static bool
take_tx_frame(struct netsec_model *self)
{
	struct netsec_model_ring *ring = &self->engines.tx;
	struct netsec_descriptor descriptor;
	uint32_t length = 0;

	do {
		if (!fetch(self, ring, ring->next, &descriptor))
			return false;

		const char *mistake = is_full(ring) ? "is kicked twice"
						    : tx_mistake(self, &descriptor, length == 0);

		length += buffer_length(&descriptor);
		if (mistake == NULL && length > MODEL_FRAME_MAX)
			mistake = "makes a frame over the limit";
		if (mistake != NULL) {
			model_violation(&self->model, "Tx descriptor %u %s", ring->next, mistake);
			ring->status |= descriptor.flags & NETSEC_OWN ? 0 : NETSEC_STATUS_EMPTY;
			return halt(ring);
		}
		take(self, ring, &descriptor);
	} while (!(descriptor.flags & NETSEC_LAST));
	if (length > frame_limit(self))
		model_strict_violation(&self->model, "a Tx frame of %u bytes is over the limit",
				       length);
	ring->frames++;
	return true;
}

void
netsec_model_kick(struct netsec_model *self, uint32_t frames)
{
	if (!self->engines.running || self->engines.mode != NETSEC_NORMAL)
		model_violation(&self->model, "a kick before MODE_DONE");
	while (frames > 0 && works(self, &self->engines.tx) && take_tx_frame(self))
		frames--;
}

/* Returns the length of the frame at the head, or 0. */
static uint32_t
gather(struct netsec_model *self)
{
	struct netsec_model_ring *ring = &self->engines.tx;
	uint32_t length = 0;

	for (unsigned int index = ring->head;; index = after(ring, index)) {
		const struct netsec_descriptor *descriptor = &ring->entries[index].descriptor;

		if (!is_unchanged(self, ring, index) ||
		    !model_dma_read(&self->model, buffer_address(descriptor), self->frame + length,
				    buffer_length(descriptor)))
			return halt(ring);
		length += buffer_length(descriptor);
		if (descriptor->flags & NETSEC_LAST)
			return length;
	}
}

static bool
send_frame(struct netsec_model *self)
{
	struct netsec_model_ring *ring = &self->engines.tx;

	if (ring->frames == 0 || !works(self, ring) ||
	    !netsec_model_gmac_runs(self, NETSEC_OMR_TX, NETSEC_MCR_TX) ||
	    !model_tx_ready(&self->model, 0))
		return false;

	uint32_t flags = ring->entries[ring->head].descriptor.flags;
	uint32_t length = gather(self);

	if (length == 0)
		return false;
	if (flags & NETSEC_TX_CHECKSUM)
		model_checksums_insert(self->frame, length, false, true);
	length = model_pad(self->frame, length);
	netsec_model_gmac_count_tx(self, length);
	if (length <= frame_limit(self) && netsec_model_gmac_fits_link(self))
		model_tx_send(&self->model, 0, self->frame, length);
	else
		model_tx_drop(&self->model, 0);
	do {
		flags = ring->entries[ring->head].descriptor.flags;
		complete(self, ring, flags);
	} while (!(flags & NETSEC_LAST));
	ring->frames--;
	return true;
}

static bool
take_rx_descriptor(struct netsec_model *self)
{
	struct netsec_model_ring *ring = &self->engines.rx;
	struct netsec_descriptor descriptor;

	if (is_full(ring) || !fetch(self, ring, ring->next, &descriptor) ||
	    !(descriptor.flags & NETSEC_OWN))
		return false;

	uint32_t size = buffer_length(&descriptor);

	if (size == 0 || descriptor.lengths >> 16 != 0) {
		model_violation(&self->model, "Rx descriptor %u has OWN before its size, or size 0",
				ring->next);
		return halt(ring);
	}
	if (!model_dma_mapped(&self->model, buffer_address(&descriptor), size)) {
		model_violation(&self->model,
				"Rx descriptor %u has OWN and an address that is not mapped, or "
				"beyond 40 bits",
				ring->next);
		return halt(ring);
	}
	if (size < frame_limit(self) + NETSEC_RX_BUFFER_EXTRA)
		model_strict_violation(&self->model,
				       "an Rx buffer of %u bytes is smaller than the largest frame",
				       size);
	take(self, ring, &descriptor);
	return true;
}

/* Linux sets OWN with no barrier before it, so its descriptors are taken only for a frame. */
static void
take_armed(struct netsec_model *self)
{
	while (!self->model.lenient && works(self, &self->engines.rx) && take_rx_descriptor(self))
		continue;
}

static uint32_t
rx_flags(const struct model_frame *frame)
{
	struct model_checksums sums = model_checksums_verify(frame->data, frame->length);
	uint32_t verdict =
		sums.ip_bad || sums.l4_bad ? NETSEC_RX_CHECKSUM_BAD : NETSEC_RX_CHECKSUM_GOOD;

	if (frame->fault == MODEL_FAULT_RX_ERROR)
		return WHOLE_FRAME | NETSEC_RX_ERROR | NETSEC_RX_BAD_HEADER;
	return WHOLE_FRAME | (sums.protocol != 0 ? verdict << NETSEC_RX_CHECKSUM_SHIFT : 0);
}

static uint32_t
stored_length(struct netsec_model *self, const struct model_frame *frame)
{
	bool strips = *netsec_model_gmac(self, NETSEC_MCR) & NETSEC_MCR_STRIP_FCS;

	return frame->length + (strips ? 0 : MODEL_ETHER_FCS);
}

static void
store(struct netsec_model *self, const struct model_frame *frame)
{
	struct netsec_model_ring *ring = &self->engines.rx;
	const struct netsec_descriptor *descriptor = &ring->entries[ring->head].descriptor;
	uint32_t length = stored_length(self, frame);
	uint32_t size = buffer_length(descriptor);

	model_dma_write(&self->model, buffer_address(descriptor), frame->data, frame->length);
	if (length > frame->length) {
		uint32_t fcs = model_crc32(frame->data, frame->length);

		model_dma_write(&self->model, buffer_address(descriptor) + frame->length, &fcs,
				sizeof(fcs));
	}
	if (frame->fault == MODEL_FAULT_RX_LENGTH)
		length = model_impossible_length(&self->model, size, UINT16_MAX);
	model_dma_write32(&self->model,
			  entry_address(ring, ring->head) +
				  offsetof(struct netsec_descriptor, lengths),
			  length << 16 | size);
	complete(self, ring, rx_flags(frame) | (descriptor->flags & NETSEC_WRAP));
}

/* Whether a frame ends without using the descriptor at the head. It is counted here. */
static bool
is_discarded(struct netsec_model *self, const struct model_frame *frame)
{
	const struct netsec_model_ring *ring = &self->engines.rx;

	if (!netsec_model_gmac_fits_link(self) || !netsec_model_gmac_accepts(self, frame->data))
		return true;
	if (frame->fault == MODEL_FAULT_RX_OVERRUN) {
		++*netsec_model_gmac(self, NETSEC_MMC_RX_OVERFLOW);
		return true;
	}
	if (frame->length <= frame_limit(self) &&
	    stored_length(self, frame) <= buffer_length(&ring->entries[ring->head].descriptor))
		return false;
	self->engines.packet_status |= NETSEC_PKT_STATUS_JUMBO_ERROR;
	++*netsec_model_gmac(self, NETSEC_MMC_RX_OVERSIZE);
	return true;
}

static bool
receive_frame(struct netsec_model *self)
{
	struct netsec_model_ring *ring = &self->engines.rx;

	if (!works(self, ring) || !netsec_model_gmac_runs(self, NETSEC_OMR_RX, NETSEC_MCR_RX))
		return false;
	take_armed(self);

	const struct model_frame *frame = model_rx_peek(&self->model, 0);

	if (frame != NULL && netsec_model_gmac_takes_pause(self, frame)) {
		model_rx_drop(&self->model, 0);
		return true;
	}
	if (frame == NULL || (ring->taken == 0 && !take_rx_descriptor(self)))
		return false;
	if (is_discarded(self, frame)) {
		model_rx_drop(&self->model, 0);
		return true;
	}
	if (!is_unchanged(self, ring, ring->head))
		return false;
	netsec_model_gmac_count_rx(self, frame);
	store(self, frame);
	model_rx_take(&self->model, 0);
	return true;
}

bool
netsec_model_move_frames(struct netsec_model *self)
{
	if (!(self->clocks & NETSEC_CLK_EN_MAC))
		return false;

	bool sent = send_frame(self);
	bool received = receive_frame(self);

	netsec_model_gmac_send_pause(self, !received);
	return received || sent;
}

static bool
reaches(const struct netsec_model_ring *ring, uint64_t address, uint64_t length)
{
	unsigned int index = ring->head;

	if (ring->stopped && ring->stopping.reads == 0)
		return false;
	for (unsigned int i = 0; i < ring->taken; i++, index = after(ring, index)) {
		const struct netsec_descriptor *descriptor = &ring->entries[index].descriptor;

		if (model_overlap(address, length, buffer_address(descriptor),
				  buffer_length(descriptor)))
			return true;
	}
	return ring->base_lo_set &&
	       model_overlap(address, length, entry_address(ring, ring->head), 1);
}

void
netsec_model_released(struct model *model, uint64_t address, uint64_t length)
{
	struct netsec_model *self = (struct netsec_model *)model;
	bool gmac_runs = *netsec_model_gmac(self, NETSEC_OMR) & (NETSEC_OMR_RX | NETSEC_OMR_TX);

	if (!self->engines.running || (model->lenient && !gmac_runs))
		return;
	take_armed(self);
	if (reaches(&self->engines.tx, address, length) ||
	    reaches(&self->engines.rx, address, length))
		model_violation(model, "memory is freed while an engine can still reach it");
}
