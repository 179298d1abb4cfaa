/* SPDX-License-Identifier: BSD-3-Clause */

/* The side of a capture that bursts run: it chooses frames, and queues copies for its reader. */

#ifndef PORT_DATAPATH_RECORDER_H
#define PORT_DATAPATH_RECORDER_H

#include "port/base/state.h"
#include "port/datapath/capture_filter.h"
#include "port/datapath/capture_record.h"
#include "xdp/vm/witness.h"

struct capture_choice {
	uint32_t verdicts; /* a bit for each */
	bool after;	   /* frames as the program left them, for the filter too */
	struct capture_filter filter;
};

struct port_capture {
	struct capture_choice choice;
	struct rte_ring *records;      /* in words of 8 bytes */
	struct capture_buffer *drafts; /* one for each CPU */

	/* The reader's. */
	uint16_t port_id;
	uint64_t tail_calls_seen; /* map_program_changes(), when it last gave out witnesses */

	uint64_t lost __rte_cache_aligned;
};

/* A frame's first buffer as it is at this moment, and the others. */
struct frame_view {
	const uint8_t *bytes;
	uint32_t size;
	const struct rte_mbuf *rest;
};

/* One burst's work for the captures of its port. */
struct recorder {
	uint16_t queue;
	uint16_t cpu;
	unsigned int count;
	struct {
		struct port_capture *capture;
		bool wanted;   /* the frame at hand, for all that is known so far */
		bool has_room; /* and it is worth a copy */
	} takers[PORT_CAPTURES_MAX];
};

/* False if the port has no capture. */
bool recorder_begin(struct recorder *recorder, const struct port_rx_queue *queue,
		    const struct xdp_run *run);

/* These two go around each frame's run. The first says whether anyone may need the reason. */
bool recorder_before(struct recorder *recorder, struct frame_view frame);
void recorder_after(struct recorder *recorder, struct frame_view frame, uint32_t result,
		    const struct xdp_reason *reason);

/* Both, for a frame on which no program ran. */
void recorder_add_unseen(struct recorder *recorder, const struct rte_mbuf *frame, uint32_t verdict,
			 const char *cause);

/* Puts the texts behind a record's frame, and sets its size. NULL stands for an empty one. */
void capture_seal(struct capture_buffer *buffer, const char *const texts[CAPTURE_TEXTS]);

#endif
