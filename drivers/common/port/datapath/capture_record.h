/* SPDX-License-Identifier: BSD-3-Clause */

/* What a capture is made of, from the burst to the tool. A 32-bit tool reads the same layout. */

#ifndef PORT_DATAPATH_CAPTURE_RECORD_H
#define PORT_DATAPATH_CAPTURE_RECORD_H

#include <assert.h>
#include <stdint.h>

#define CAPTURE_SNAP_LENGTH 65535
#define CAPTURE_TEXT_MAX 512 /* with the NUL */
#define CAPTURE_NO_INSN UINT32_MAX

enum capture_kind {
	CAPTURE_START, /* its subject is the port */
	CAPTURE_FRAME, /* its subject is the program, if there is one */
	CAPTURE_LOSS,  /* it only brings `lost` up to date */
	CAPTURE_WARNING,
};

enum capture_text {
	CAPTURE_SUBJECT,
	CAPTURE_FILE,
	CAPTURE_SOURCE,
	CAPTURE_CAUSE, /* where no program chose the verdict: why not. Or the warning. */
	CAPTURE_TEXTS,
};

/* The frame's bytes follow, then each text with its NUL, then zeros up to a multiple of 8. */
struct capture_record {
	uint64_t time_ns; /* since 1970 */
	uint64_t lost;	  /* all records so far that found no room */
	uint32_t size;	  /* with all that follows */
	uint32_t length;
	uint32_t captured;
	uint32_t result; /* what the program returned, which may be no verdict */
	uint32_t line;
	uint32_t insn;
	uint16_t queue;
	uint16_t cpu;
	uint8_t kind;
	uint8_t verdict;
	uint16_t unused;
};

static_assert(sizeof(struct capture_record) == 48, "the record has no padding");

/* Room for the largest. */
struct capture_buffer {
	struct capture_record record;
	uint8_t rest[CAPTURE_SNAP_LENGTH + 1 + CAPTURE_TEXTS * CAPTURE_TEXT_MAX];
};

#endif
