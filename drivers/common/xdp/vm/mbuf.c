/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/mbuf.h"

#include <rte_errno.h>

#include "xdp/base/error.h"
#include "xdpmd.h"

uint64_t xdp_metadata_flag;
int xdp_metadata_offset;

int
xdp_mbuf_init(void)
{
	static const struct rte_mbuf_dynflag flag = {.name = "xdpmd_dynflag_metadata"};
	static const struct rte_mbuf_dynfield field = {
		.name = "xdpmd_dynfield_metadata_length",
		.size = sizeof(uint8_t),
		.align = sizeof(uint8_t),
	};

	if (xdp_metadata_flag != 0)
		return 0;
	xdp_metadata_offset = rte_mbuf_dynfield_register(&field);

	int bit = xdp_metadata_offset < 0 ? -1 : rte_mbuf_dynflag_register(&flag);

	if (bit < 0)
		return xdp_fail(rte_errno, "mbufs have no dynamic field or flag left for metadata");
	xdp_metadata_flag = RTE_BIT64(bit);
	return 0;
}

uint32_t
xdpmd_metadata_length(const struct rte_mbuf *frame)
{
	return xdp_metadata_length(frame);
}

bool
xdp_mbuf_fits(const struct rte_mbuf *frame, struct rte_mempool *pool)
{
	return frame->pkt_len + xdp_metadata_length(frame) <= rte_pktmbuf_data_room_size(pool);
}

/* The metadata goes along if DPDK's usual head room holds it. */
static __rte_noinline struct rte_mbuf *
copy_to_chain(const struct rte_mbuf *frame, struct rte_mempool *pool)
{
	struct rte_mbuf *chain = rte_pktmbuf_copy(frame, pool, 0, UINT32_MAX);
	uint32_t metadata = xdp_metadata_length(frame);

	if (chain == NULL)
		return NULL;
	chain->timesync = frame->timesync;
	if (metadata > 0 && metadata <= chain->data_off)
		memcpy(rte_pktmbuf_mtod(chain, char *) - metadata,
		       rte_pktmbuf_mtod(frame, const char *) - metadata, metadata);
	else
		chain->ol_flags &= ~xdp_metadata_flag;
	return chain;
}

struct rte_mbuf *
xdp_mbuf_copy(const struct rte_mbuf *frame, struct rte_mempool *pool)
{
	if (unlikely(!xdp_mbuf_fits(frame, pool)))
		return copy_to_chain(frame, pool);

	struct rte_mbuf *copy = rte_pktmbuf_alloc(pool);

	if (unlikely(copy == NULL))
		return NULL;
	__rte_pktmbuf_copy_hdr(copy, frame);
	copy->ol_flags |= frame->ol_flags & ~XDP_BUFFER_FLAGS;
	copy->timesync = frame->timesync;
	copy->pkt_len = frame->pkt_len;
	copy->data_len = frame->pkt_len;
	/* A program finds the same head room in the copy, and the application no less than usual.
	 */
	copy->data_off = RTE_MIN((uint32_t)RTE_MAX(frame->data_off, copy->data_off),
				 copy->buf_len - frame->pkt_len);

	uint32_t before = xdp_metadata_length(frame);
	char *next = rte_pktmbuf_mtod(copy, char *) - before;

	for (; frame != NULL; frame = frame->next, before = 0) {
		memcpy(next, rte_pktmbuf_mtod(frame, const char *) - before,
		       before + frame->data_len);
		next += before + frame->data_len;
	}
	return copy;
}

static bool
is_shared(const struct rte_mbuf *frame)
{
	while (frame != NULL && xdp_buffer_is_exclusive(frame))
		frame = frame->next;
	return frame != NULL;
}

static bool
joins_in_place(const struct rte_mbuf *frame)
{
	return xdp_buffer_is_exclusive(frame) &&
	       frame->pkt_len - frame->data_len <= rte_pktmbuf_tailroom(frame);
}

bool
xdp_mbuf_adapt(struct rte_mbuf **frame, const struct xdp_code *code, struct rte_mempool *pool)
{
	bool must_join = (*frame)->nb_segs > 1 && !code->frags;

	if (must_join && joins_in_place(*frame))
		return rte_pktmbuf_linearize(*frame) == 0;
	if (must_join && !xdp_mbuf_fits(*frame, pool))
		return false;
	if (must_join || (code->report.writes_frame && is_shared(*frame))) {
		struct rte_mbuf *copy = xdp_mbuf_copy(*frame, pool);

		if (copy == NULL)
			return false;
		rte_pktmbuf_free(*frame);
		*frame = copy;
	}
	return true;
}

uint32_t
xdp_mbuf_run_second(struct rte_mbuf **frame, const struct xdp_code *code, struct xdp_run *run,
		    struct rte_mempool *pool)
{
	if (unlikely(run->out_of_time) ||
	    (!xdp_mbuf_is_plain(*frame) && !xdp_mbuf_adapt(frame, code, pool)))
		return XDP_ABORTED;

	(*frame)->ol_flags &= XDP_BUFFER_FLAGS | xdp_metadata_flag;
	xdp_run_begin(run, *frame);
	run->data_meta -= xdp_metadata_length(*frame);

	uint32_t verdict = xdp_code_run(code, run);

	xdp_mbuf_commit(run, *frame);
	return verdict;
}
