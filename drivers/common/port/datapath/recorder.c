/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/recorder.h"

#include <rte_mbuf.h>
#include <rte_ring.h>

#include "xdp/base/clock.h"

#define WORD sizeof(uint64_t)

bool
recorder_begin(struct recorder *recorder, const struct port_rx_queue *queue,
	       const struct xdp_run *run)
{
	*recorder = (struct recorder){queue->ring.index, run->cpu};
	for (unsigned int i = 0; i < PORT_CAPTURES_MAX; i++) {
		struct port_capture *capture = port_observe(queue->state->captures[i]);

		if (capture != NULL)
			recorder->takers[recorder->count++].capture = capture;
	}
	return recorder->count > 0;
}

static void
copy_frame(struct capture_buffer *draft, struct frame_view frame)
{
	struct capture_record *record = &draft->record;

	record->length = record->captured = 0;
	for (;;) {
		uint32_t size = RTE_MIN(frame.size, CAPTURE_SNAP_LENGTH - record->captured);

		memcpy(draft->rest + record->captured, frame.bytes, size);
		record->captured += size;
		record->length += frame.size;
		if (frame.rest == NULL)
			return;
		frame = (struct frame_view){rte_pktmbuf_mtod(frame.rest, const uint8_t *),
					    frame.rest->data_len, frame.rest->next};
	}
}

/* Returns whether the filter accepts the frame. With `keep`, it is then in the draft. */
static bool
take_frame(const struct port_capture *capture, struct capture_buffer *draft,
	   struct frame_view frame, bool keep)
{
	const struct capture_filter *filter = &capture->choice.filter;

	if (frame.rest != NULL) {
		copy_frame(draft, frame);
		return capture_filter_accepts(filter, draft->rest, draft->record.captured,
					      draft->record.length);
	}
	if (!capture_filter_accepts(filter, frame.bytes, frame.size, frame.size))
		return false;
	if (keep)
		copy_frame(draft, frame);
	return true;
}

/*
 * Records are taken only while the largest would fit. So a reader that has fallen behind costs
 * neither copies nor a witness, and short frames do not crowd out long ones.
 */
bool
recorder_before(struct recorder *recorder, struct frame_view frame)
{
	bool needs_reason = false;

	for (unsigned int i = 0; i < recorder->count; i++) {
		const struct port_capture *capture = recorder->takers[i].capture;
		bool has_room = rte_ring_free_count(capture->records) >=
				sizeof(struct capture_buffer) / WORD;
		bool wanted = capture->choice.after ||
			      take_frame(capture, &capture->drafts[recorder->cpu], frame, has_room);

		recorder->takers[i].has_room = has_room;
		recorder->takers[i].wanted = wanted;
		needs_reason |= wanted && has_room;
	}
	return needs_reason;
}

void
capture_seal(struct capture_buffer *buffer, const char *const texts[CAPTURE_TEXTS])
{
	size_t used = buffer->record.captured;

	for (unsigned int i = 0; i < CAPTURE_TEXTS; i++) {
		const char *text = texts[i] != NULL ? texts[i] : "";
		size_t length = strnlen(text, CAPTURE_TEXT_MAX - 1);

		memcpy(buffer->rest + used, text, length);
		buffer->rest[used + length] = '\0';
		used += length + 1;
	}
	while (used % WORD != 0)
		buffer->rest[used++] = 0;
	buffer->record.size = sizeof(buffer->record) + used;
}

/* The texts go along, since the program may be gone by the time that the record is read. */
static bool
queue_draft(const struct recorder *recorder, struct port_capture *capture, uint32_t verdict,
	    uint32_t result, const struct xdp_reason *reason)
{
	static const struct xdp_place nowhere = {.insn = CAPTURE_NO_INSN};
	const struct xdp_place *place = reason->place != NULL ? reason->place : &nowhere;
	struct capture_buffer *draft = &capture->drafts[recorder->cpu];

	draft->record = (struct capture_record){
		.time_ns = xdp_clock_ns(CLOCK_REALTIME),
		.lost = __atomic_load_n(&capture->lost, __ATOMIC_RELAXED),
		.length = draft->record.length,
		.captured = draft->record.captured,
		.result = result,
		.line = place->line,
		.insn = place->insn,
		.queue = recorder->queue,
		.cpu = recorder->cpu,
		.kind = CAPTURE_FRAME,
		.verdict = verdict,
	};
	capture_seal(draft, (const char *const[]){reason->program, place->file, place->text,
						  reason->fault});
	return rte_ring_mp_enqueue_bulk_elem(capture->records, draft, WORD,
					     draft->record.size / WORD, NULL) > 0;
}

void
recorder_after(struct recorder *recorder, struct frame_view frame, uint32_t result,
	       const struct xdp_reason *reason)
{
	uint32_t verdict = result <= XDP_REDIRECT ? result : XDP_ABORTED;

	for (unsigned int i = 0; i < recorder->count; i++) {
		struct port_capture *capture = recorder->takers[i].capture;
		bool has_room = recorder->takers[i].has_room;

		if (!recorder->takers[i].wanted || !(capture->choice.verdicts & RTE_BIT32(verdict)))
			continue;
		if (capture->choice.after &&
		    !take_frame(capture, &capture->drafts[recorder->cpu], frame, has_room))
			continue;
		if (!has_room || !queue_draft(recorder, capture, verdict, result, reason))
			__atomic_add_fetch(&capture->lost, 1, __ATOMIC_RELAXED);
	}
}

void
recorder_add_unseen(struct recorder *recorder, const struct rte_mbuf *frame, uint32_t verdict,
		    const char *cause)
{
	const struct frame_view view = {rte_pktmbuf_mtod(frame, const uint8_t *), frame->data_len,
					frame->next};

	recorder_before(recorder, view);
	recorder_after(recorder, view, verdict, &(struct xdp_reason){.fault = cause});
}
