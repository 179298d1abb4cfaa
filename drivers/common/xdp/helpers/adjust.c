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

/* The head room that the kernel has, and the driver did not leave. */
static int64_t
room_owed(const struct xdp_run *run)
{
	return RTE_MAX((int64_t)XDP_HEADROOM - run->mbuf->data_off, (int64_t)0);
}

/* The segment behind the first, with room for `length` more bytes at its front, or NULL. */
static struct rte_mbuf *
segment_with_room(struct rte_mbuf *head, uint16_t length)
{
	struct rte_mbuf *next = head->next;

	if (xdp_buffer_is_exclusive(next) && next->data_off >= length)
		return next;
	next = head->nb_segs < RTE_MBUF_MAX_NB_SEGS ? rte_pktmbuf_alloc(head->pool) : NULL;
	if (next == NULL || next->buf_len < length) {
		rte_pktmbuf_free(next);
		return NULL;
	}
	next->data_off = length;
	next->next = head->next;
	head->next = next;
	head->nb_segs++;
	return next;
}

/* Hands the last bytes of a chain's first segment to the second. No frame becomes a chain so. */
static bool
spill(struct xdp_run *run, uint16_t length)
{
	if (run->mbuf->next == NULL ||
	    run->data_end - run->data < RTE_ETHER_HDR_LEN + (uint64_t)length)
		return false;

	struct rte_mbuf *next = segment_with_room(run->mbuf, length);

	if (next == NULL)
		return false;
	run->data_end -= length;
	next->data_off -= length;
	next->data_len += length;
	run->mbuf->pkt_len += length;
	memcpy(rte_pktmbuf_mtod(next, void *), xdp_pointer(run->data_end), length);
	return true;
}

static void
shift_frame(struct xdp_run *run, int64_t shift)
{
	memmove(xdp_pointer(run->data_meta + shift), xdp_pointer(run->data_meta),
		run->data_end - run->data_meta);
	run->data_meta += shift;
	run->data += shift;
	run->data_end += shift;
	run->mbuf->data_off += shift;
}

/*
 * Makes up the head room that the driver did not leave, by moving the frame up. A buffer that is
 * too full for that gives the bytes that are otherwise reserved, and then what a chain can spill.
 */
static __rte_noinline bool
make_head_room(struct xdp_run *run, int64_t growth)
{
	int64_t owed = room_owed(run);
	int64_t needed = growth - room_before(run) - XDP_HEADROOM_RESERVED;
	int64_t shift = RTE_MIN(owed, room_after(run));

	if (growth > room_before(run) + owed || (needed > shift && !spill(run, needed - shift)))
		return false;
	shift_frame(run, RTE_MAX(shift, needed));
	return true;
}

/* Whether the frame can grow by `growth` at the front. It may have moved if so. */
static inline bool
has_head_room(struct xdp_run *run, int64_t growth)
{
	if (growth <= 0)
		return true;
	return likely(xdp_buffer_is_exclusive(run->mbuf)) &&
	       (likely(growth <= room_before(run)) || make_head_room(run, growth));
}

static __rte_noinline XDP_CALLED_BY_JIT uint64_t
adjust_any_head(struct xdp_run *run, int64_t delta)
{
	uint32_t metadata = run->data - run->data_meta;

	if ((int64_t)(run->data_end - run->data) - delta < RTE_ETHER_HDR_LEN ||
	    !has_head_room(run, -delta))
		return -EINVAL;
	if (unlikely(metadata > 0))
		memmove(xdp_pointer(run->data_meta + delta), xdp_pointer(run->data_meta), metadata);
	run->data_meta += delta;
	run->data += delta;
	return 0;
}

/* The usual case calls nothing, and so needs no stack frame. */
XDP_HELPER(xdp_adjust_head)
{
	struct xdp_run *run = xdp_pointer(r1);
	int64_t delta = (int32_t)r2;

	if (unlikely(run->data_meta != run->data ||
		     (int64_t)(run->data_end - run->data) - delta < RTE_ETHER_HDR_LEN) ||
	    (delta < 0 && unlikely(!xdp_mbuf_is_plain(run->mbuf) || -delta > room_before(run))))
		return adjust_any_head(run, delta);
	/* Merged into vector stores, these would take longer to reach the program. */
	*(volatile uint64_t *)&run->data_meta = run->data + delta;
	*(volatile uint64_t *)&run->data = run->data + delta;
	return 0;
}

XDP_HELPER(xdp_adjust_meta)
{
	struct xdp_run *run = xdp_pointer(r1);
	int64_t delta = (int32_t)r2;
	int64_t metadata = (int64_t)(run->data - run->data_meta) - delta;

	/* As in the kernel, a lack of room is reported before a bad length. */
	if (metadata < 0 || (delta < 0 && -delta > room_before(run) + room_owed(run)))
		return -EINVAL;
	if (metadata % sizeof(uint32_t) != 0 || metadata > METADATA_MAX)
		return -EACCES;
	if (!has_head_room(run, -delta))
		return -EINVAL;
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
