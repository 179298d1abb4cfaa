/* SPDX-License-Identifier: BSD-3-Clause */

/* Compares a burst, with prefetching forced on, to the kernel's runs of one frame at a time. */

#include <errno.h>

#include "differential.h"
#include "support/burst.h"
#include "support/kernel.h"
#include "xdp/base/error.h"
#include "xdp/loader/elf/object.h"

static int
compare_frame(const struct test_burst *ours, uint16_t index, const struct xdpmd_test_run *kernels)
{
	const struct rte_mbuf *mbuf = &ours->mbufs[index];
	uint32_t verdict = kernels->verdict - XDP_DROP <= XDP_REDIRECT - XDP_DROP ? kernels->verdict
										  : XDP_DROP;

	if (ours->verdicts[index] != verdict)
		return xdp_fail(EINVAL, "the verdict is %u, but %u in the kernel",
				ours->verdicts[index], kernels->verdict);
	if (verdict == XDP_DROP)
		return 0;
	if (mbuf->data_len != kernels->out_length)
		return xdp_fail(EINVAL, "the frame has %u bytes, but %u in the kernel",
				mbuf->data_len, kernels->out_length);
	return diff_compare_bytes(rte_pktmbuf_mtod(mbuf, void *), kernels->out, mbuf->data_len);
}

int
diff_run_burst(struct differential *diff, const struct bpf_program *program,
	       const struct test_burst *frames)
{
	static struct test_burst bursts[DIFF_ENGINES];
	static uint8_t out[XDP_TEST_FRAME_MAX];
	uint32_t aborted = 0;

	for (int engine = 0; engine < DIFF_ENGINES; engine++) {
		struct test_burst *burst = &bursts[engine];
		struct xdp_prefetch prefetch = {0};

		burst->count = 0;
		for (uint16_t i = 0; i < frames->count; i++)
			test_burst_add(burst, frames->buffers[i] + XDP_HEADROOM,
				       frames->mbufs[i].data_len);
		test_burst_run(burst,
			       xdp_program_code(xdpmd_object_find_program(
				       diff->objects[engine], bpf_program__name(program))),
			       &prefetch, XDP_PREFETCH_ON);
		diff->prefetched += prefetch.keys;
	}
	for (uint16_t i = 0; i < frames->count; i++) {
		struct xdpmd_test_run kernels = {sizeof(kernels), frames->buffers[i] + XDP_HEADROOM,
						 frames->mbufs[i].data_len, .out = out,
						 .out_length = sizeof(out)};

		if (kernel_test_run(bpf_program__fd(program), &kernels) < 0)
			return -EINVAL;
		aborted += kernels.verdict == XDP_ABORTED || kernels.verdict > XDP_REDIRECT;
		for (int engine = 0; engine < DIFF_ENGINES; engine++)
			if (compare_frame(&bursts[engine], i, &kernels) < 0)
				return xdp_fail_in(-EINVAL, "%s, frame %u of a burst",
						   diff_engine_names[engine], i);
	}
	for (int engine = 0; engine < DIFF_ENGINES; engine++)
		if (bursts[engine].aborted != aborted || bursts[engine].faults != 0)
			return xdp_fail(EINVAL, "%s aborts %u frames, but the kernel %u",
					diff_engine_names[engine], bursts[engine].aborted, aborted);
	return diff_events_compare(diff);
}
