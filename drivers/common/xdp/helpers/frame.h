/* SPDX-License-Identifier: BSD-3-Clause */

/* The bytes of the running program's frame, over all its segments. */

#ifndef XDP_HELPERS_FRAME_H
#define XDP_HELPERS_FRAME_H

#include <rte_mbuf.h>

#include "xdp/base/run.h"

/* Whether nobody else sees this segment's buffer, so that it may be written and grown into. */
static inline bool
xdp_buffer_is_exclusive(const struct rte_mbuf *segment)
{
	if (rte_mbuf_refcnt_read(segment) != 1 || RTE_MBUF_CLONED(segment))
		return false;
	return !RTE_MBUF_HAS_EXTBUF(segment) || rte_mbuf_ext_refcnt_read(segment->shinfo) == 1;
}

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
