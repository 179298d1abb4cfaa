/* SPDX-License-Identifier: BSD-3-Clause */

/* A frame in its mbuf: before a program, after it, and copied. */

#ifndef XDP_VM_MBUF_H
#define XDP_VM_MBUF_H

#include <rte_mbuf.h>
#include <rte_mbuf_dyn.h>

#include "xdp/vm/execute.h"

/* What a rewrite makes untrue. */
#define XDP_CHECKSUM_MARKS                                                                         \
	(RTE_MBUF_F_RX_IP_CKSUM_MASK | RTE_MBUF_F_RX_L4_CKSUM_MASK |                               \
	 RTE_MBUF_F_RX_OUTER_IP_CKSUM_BAD | RTE_MBUF_F_RX_OUTER_L4_CKSUM_MASK)

/* The flags that describe the buffer rather than the frame. */
#define XDP_BUFFER_FLAGS (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL)

/* A dynamic flag says that a frame has metadata, and a dynamic field how much. */
extern uint64_t xdp_metadata_flag;
extern int xdp_metadata_offset;

int xdp_mbuf_init(void);

static inline uint32_t
xdp_metadata_length(const struct rte_mbuf *frame)
{
	if (likely((frame->ol_flags & xdp_metadata_flag) == 0))
		return 0;

	uint32_t length = *RTE_MBUF_DYNFIELD(frame, xdp_metadata_offset, const uint8_t *);

	/* An application that prepends to the frame leaves the mark behind. */
	return length <= frame->data_off ? length : 0;
}

/* Whether nobody else sees this segment's buffer, so that it may be written and grown into. */
static inline bool
xdp_buffer_is_exclusive(const struct rte_mbuf *segment)
{
	if (rte_mbuf_refcnt_read(segment) != 1 || RTE_MBUF_CLONED(segment))
		return false;
	return !RTE_MBUF_HAS_EXTBUF(segment) || rte_mbuf_ext_refcnt_read(segment->shinfo) == 1;
}

/* Whether any program can run on it as it is, and it can go back to its pool so. */
static inline bool
xdp_mbuf_is_plain(const struct rte_mbuf *frame)
{
	uint32_t counts; /* refcnt and nb_segs, in one comparison */

	RTE_BUILD_BUG_ON(offsetof(struct rte_mbuf, nb_segs) !=
			 offsetof(struct rte_mbuf, refcnt) + 2);
	memcpy(&counts, (const char *)frame + offsetof(struct rte_mbuf, refcnt), sizeof(counts));
	return likely(counts == 0x00010001) && likely((frame->ol_flags & XDP_BUFFER_FLAGS) == 0);
}

/*
 * Makes a frame that is not plain fit for `code`, or says that it cannot be. A frame that others
 * share, or a chain that must be joined and outgrows its first buffer, becomes a copy from `pool`.
 */
bool xdp_mbuf_adapt(struct rte_mbuf **frame, const struct xdp_code *code, struct rte_mempool *pool);

/* After a program that may have changed the frame. */
static inline void
xdp_mbuf_commit(const struct xdp_run *run, struct rte_mbuf *frame)
{
	xdp_run_commit(run, frame);
	frame->ol_flags &= ~(XDP_CHECKSUM_MARKS | xdp_metadata_flag);
	frame->packet_type = RTE_PTYPE_UNKNOWN;
	if (unlikely(run->data_meta != run->data)) {
		frame->ol_flags |= xdp_metadata_flag;
		*RTE_MBUF_DYNFIELD(frame, xdp_metadata_offset, uint8_t *) =
			run->data - run->data_meta;
	}
}

/* Runs the program of a DEVMAP or CPUMAP entry. Metadata reaches it, and offload results do not. */
uint32_t xdp_mbuf_run_second(struct rte_mbuf **frame, const struct xdp_code *code,
			     struct xdp_run *run, struct rte_mempool *pool);

/* Whether one buffer of `pool` holds the frame and its metadata. */
bool xdp_mbuf_fits(const struct rte_mbuf *frame, struct rte_mempool *pool);

/* Copies a frame, with its metadata and marks. Returns NULL if the pool is empty. */
struct rte_mbuf *xdp_mbuf_copy(const struct rte_mbuf *frame, struct rte_mempool *pool);

#endif
