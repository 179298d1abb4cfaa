/* SPDX-License-Identifier: BSD-3-Clause */

/* What the reading and the writing of a state folder share. */

#ifndef XDP_STATE_FOLDER_PARTS_H
#define XDP_STATE_FOLDER_PARTS_H

#include <rte_common.h>

#include "xdp/state/folder.h"

#define STATE_FILE_NAME "state"
#define STATE_NEW_FILE_NAME "state.new"

void state_folder_init(struct state_folder *folder, const char *port);

/* The bytes are aligned to STATE_ALIGN. */
uint32_t state_crc(uint32_t crc, const void *bytes, uint64_t size);

static inline uint32_t
state_header_crc(const struct state_header *header)
{
	return state_crc(0, header, offsetof(struct state_header, crc));
}

/* Fails with "WHAT: " and the text of errno. */
int state_fail_errno(const char *what);

#endif
