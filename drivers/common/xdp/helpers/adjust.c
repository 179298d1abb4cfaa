/* SPDX-License-Identifier: BSD-3-Clause */

/* The helpers that move the bounds of a frame. A failed call changes nothing. */

#include <errno.h>
#include <string.h>

#include <rte_ether.h>

#include "xdp/helpers/calls.h"
#include "xdp/helpers/frame.h"

#define METADATA_MAX 255

static int64_t
room_before(const struct xdp_run *run)
{
	return run->data_meta - (uintptr_t)run->mbuf->buf_addr - XDP_HEADROOM_RESERVED;
}

static int64_t
room_after(const struct xdp_run *run)
{
	return (uintptr_t)run->mbuf->buf_addr + run->mbuf->buf_len - run->data_end;
}

/*
 * How far the frame must move up to grow by `growth` at the front, or -1 if it cannot grow. It
 * moves only to make up head room that the driver did not leave.
 */
static int64_t
shift_for(const struct xdp_run *run, int64_t growth)
{
	if (growth <= 0)
		return 0;
	if (unlikely(!xdp_buffer_is_exclusive(run->mbuf)))
		return -1;
	if (likely(growth <= room_before(run)))
		return 0;

	int64_t shift = RTE_MIN((int64_t)XDP_HEADROOM - run->mbuf->data_off, room_after(run));

	return growth <= room_before(run) + shift ? shift : -1;
}

static void
shift_frame(struct xdp_run *run, int64_t shift)
{
	if (likely(shift == 0))
		return;
	memmove(xdp_pointer(run->data_meta + shift), xdp_pointer(run->data_meta),
		run->data_end - run->data_meta);
	run->data_meta += shift;
	run->data += shift;
	run->data_end += shift;
	run->mbuf->data_off += shift;
}

XDP_HELPER(xdp_adjust_head)
{
	struct xdp_run *run = xdp_pointer(r1);
	int64_t delta = (int32_t)r2;
	int64_t shift = shift_for(run, -delta);
	uint32_t metadata = run->data - run->data_meta;

	if (shift < 0 || (int64_t)(run->data_end - run->data) - delta < RTE_ETHER_HDR_LEN)
		return -EINVAL;
	shift_frame(run, shift);
	if (unlikely(metadata > 0))
		memmove(xdp_pointer(run->data_meta + delta), xdp_pointer(run->data_meta), metadata);
	run->data_meta += delta;
	run->data += delta;
	return 0;
}

XDP_HELPER(xdp_adjust_meta)
{
	struct xdp_run *run = xdp_pointer(r1);
	int64_t delta = (int32_t)r2;
	int64_t shift = shift_for(run, -delta);
	int64_t metadata = (int64_t)(run->data - run->data_meta) - delta;

	if (shift < 0 || metadata < 0)
		return -EINVAL;
	if (metadata % sizeof(uint32_t) != 0 || metadata > METADATA_MAX)
		return -EACCES;
	shift_frame(run, shift);
	run->data_meta += delta;
	return 0;
}

static int
grow_last_segment(struct xdp_run *run, uint32_t growth)
{
	struct rte_mbuf *last = rte_pktmbuf_lastseg(run->mbuf);

	if (!xdp_buffer_is_exclusive(last) || growth > rte_pktmbuf_tailroom(last))
		return -EINVAL;
	memset(rte_pktmbuf_mtod_offset(last, char *, last->data_len), 0, growth);
	last->data_len += growth;
	run->mbuf->pkt_len += growth;
	return 0;
}

/* Cuts a chain down to `length` bytes, and frees the segments that are left empty. */
static int
truncate_chain(struct xdp_run *run, uint32_t length)
{
	struct rte_mbuf *head = run->mbuf, *last = head;
	uint32_t head_length = run->data_end - run->data;
	uint32_t kept = head_length;
	uint16_t segments = 1;

	for (; kept < length; segments++) {
		last = last->next;
		kept += last->data_len;
	}
	/* Another holder of that mbuf would see it change. */
	if (rte_mbuf_refcnt_read(last) != 1)
		return -EINVAL;
	if (last == head)
		run->data_end = run->data + length;
	else
		last->data_len -= kept - length;
	head->pkt_len = head->data_len + length - RTE_MIN(length, head_length);
	head->nb_segs = segments;
	/* The segments of a test run belong to no pool. */
	if (last->next != NULL && last->next->pool != NULL)
		rte_pktmbuf_free(last->next);
	last->next = NULL;
	return 0;
}

static int
adjust_chain(struct xdp_run *run, int64_t delta)
{
	int64_t length = xdp_frame_length(run) + delta;

	if (delta >= 0)
		return grow_last_segment(run, delta);
	return length < RTE_ETHER_HDR_LEN ? -EINVAL : truncate_chain(run, length);
}

/* The mbuf's end only rises during a run, so that a driver knows how far the buffer was written. */
static void
raise_extent(struct rte_mbuf *mbuf, uint64_t end)
{
	int64_t rise = end - rte_pktmbuf_mtod(mbuf, uintptr_t) - mbuf->data_len;

	if (rise > 0) {
		mbuf->data_len += rise;
		mbuf->pkt_len += rise;
	}
}

XDP_HELPER(xdp_adjust_tail)
{
	struct xdp_run *run = xdp_pointer(r1);
	int64_t delta = (int32_t)r2;

	if (unlikely(run->mbuf->next != NULL))
		return adjust_chain(run, delta);
	if ((int64_t)(run->data_end - run->data) + delta < RTE_ETHER_HDR_LEN)
		return -EINVAL;
	if (delta > 0) {
		if (delta > room_after(run) || !xdp_buffer_is_exclusive(run->mbuf))
			return -EINVAL;
		memset(xdp_pointer(run->data_end), 0, delta);
		raise_extent(run->mbuf, run->data_end + delta);
	}
	run->data_end += delta;
	return 0;
}
