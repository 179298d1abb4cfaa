/* SPDX-License-Identifier: BSD-3-Clause */

/* bpf_perf_event_output(): the caller's data, followed by the start of the frame. */

#include <errno.h>
#include <linux/bpf.h>
#include <string.h>

#include "xdp/helpers/calls.h"
#include "xdp/helpers/frame.h"
#include "xdp/maps/helpers.h"

XDP_HELPER(xdp_perf_event_output)
{
	const struct xdp_run *run = xdp_pointer(r1);
	uint32_t frame_size = (r3 & BPF_F_CTXLEN_MASK) >> 32, size = r5;
	void *record;

	if ((r3 & ~(BPF_F_CTXLEN_MASK | BPF_F_INDEX_MASK)) != 0)
		return -EINVAL;
	if (frame_size > xdp_frame_length(run))
		return -EFAULT;

	int result =
		xdp_perf_reserve(xdp_pointer(r2), run, r3, (uint64_t)size + frame_size, &record);

	if (result < 0)
		return result;
	if (size > 0)
		memcpy(record, xdp_pointer(r4), size);
	xdp_frame_copy(run, 0, RTE_PTR_ADD(record, size), frame_size);
	xdp_perf_submit(xdp_pointer(r2), run, record);
	return 0;
}
