/* SPDX-License-Identifier: BSD-3-Clause */

/* The bytes of the running program's frame, over all its segments. */

#ifndef XDP_HELPERS_FRAME_H
#define XDP_HELPERS_FRAME_H

#include "xdp/vm/mbuf.h"

static inline uint32_t
xdp_frame_length(const struct xdp_run *run)
{
	return run->data_end - run->data + run->mbuf->pkt_len - run->mbuf->data_len;
}

/* The bytes must lie within the frame. */
void xdp_frame_copy(const struct xdp_run *run, uint32_t offset, void *to, uint32_t length);

/* These return 0 or the kernel's negative error, and then have copied nothing. */
int xdp_frame_load(const struct xdp_run *run, uint32_t offset, void *to, uint32_t length);
int xdp_frame_store(const struct xdp_run *run, uint32_t offset, const void *from, uint32_t length);

#endif
