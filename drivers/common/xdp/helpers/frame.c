/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/helpers/frame.h"

#include <errno.h>
#include <string.h>

#include "xdp/helpers/calls.h"

/* A run of bytes within one segment. */
struct span {
	char *bytes;
	uint32_t length;
	const struct rte_mbuf *segment;
};

static struct span
whole_segment(const struct rte_mbuf *segment)
{
	return (struct span){rte_pktmbuf_mtod(segment, char *), segment->data_len, segment};
}

/* From `offset` to the end of the segment that holds it. */
static struct span
span_at(const struct xdp_run *run, uint32_t offset)
{
	struct span span = {xdp_pointer(run->data), run->data_end - run->data, run->mbuf};

	while (offset >= span.length && span.segment->next != NULL) {
		offset -= span.length;
		span = whole_segment(span.segment->next);
	}
	span.bytes += offset;
	span.length -= offset;
	return span;
}

static int
check_range(const struct xdp_run *run, uint32_t offset, uint32_t length)
{
	if (offset > UINT16_MAX || length > UINT16_MAX)
		return -EFAULT;
	return offset + length > xdp_frame_length(run) ? -EINVAL : 0;
}

void
xdp_frame_copy(const struct xdp_run *run, uint32_t offset, void *to, uint32_t length)
{
	struct span span = span_at(run, offset);

	while (unlikely(length > span.length)) {
		memmove(to, span.bytes, span.length);
		to = RTE_PTR_ADD(to, span.length);
		length -= span.length;
		span = whole_segment(span.segment->next);
	}
	memmove(to, span.bytes, length);
}

int
xdp_frame_load(const struct xdp_run *run, uint32_t offset, void *to, uint32_t length)
{
	int result = check_range(run, offset, length);

	if (result == 0 && length > 0)
		xdp_frame_copy(run, offset, to, length);
	return result;
}

static bool
is_writable(struct span span, uint32_t length)
{
	while (xdp_buffer_is_exclusive(span.segment)) {
		if (length <= span.length)
			return true;
		length -= span.length;
		span = whole_segment(span.segment->next);
	}
	return false;
}

int
xdp_frame_store(const struct xdp_run *run, uint32_t offset, const void *from, uint32_t length)
{
	int result = check_range(run, offset, length);

	if (result < 0 || length == 0)
		return result;

	struct span span = span_at(run, offset);

	if (!is_writable(span, length))
		return -EINVAL;
	while (unlikely(length > span.length)) {
		memmove(span.bytes, from, span.length);
		from = RTE_PTR_ADD(from, span.length);
		length -= span.length;
		span = whole_segment(span.segment->next);
	}
	memmove(span.bytes, from, length);
	return 0;
}

XDP_HELPER(xdp_get_buff_len)
{
	return xdp_frame_length(xdp_pointer(r1));
}

XDP_HELPER(xdp_load_bytes)
{
	return xdp_frame_load(xdp_pointer(r1), r2, xdp_pointer(r3), r4);
}

XDP_HELPER(xdp_store_bytes)
{
	return xdp_frame_store(xdp_pointer(r1), r2, xdp_pointer(r3), r4);
}
