/* SPDX-License-Identifier: BSD-3-Clause */

#include "support/burst.h"

#include "support/check.h"
#include "xdp/base/cpu.h"
#include "xdp/vm/mbuf.h"

void
test_burst_add(struct test_burst *burst, const void *frame, uint32_t length)
{
	assert_true(burst->count < XDP_BURST_MAX && length <= XDP_TEST_FIRST_BUFFER);

	uint8_t *buffer = burst->buffers[burst->count];
	struct rte_mbuf *mbuf = &burst->mbufs[burst->count++];

	memset(buffer, 0, sizeof(burst->buffers[0]));
	memcpy(buffer + XDP_HEADROOM, frame, length);
	*mbuf = (struct rte_mbuf){
		.buf_addr = buffer,
		.buf_len = sizeof(burst->buffers[0]),
		.data_off = XDP_HEADROOM,
		.data_len = length,
		.pkt_len = length,
		.nb_segs = 1,
	};
	rte_mbuf_refcnt_set(mbuf, 1);
}

void
test_burst_run(struct test_burst *burst, const struct xdp_code *code, struct xdp_prefetch *prefetch,
	       enum xdp_prefetch_mode mode)
{
	struct xdp_run *run = xdp_cpu_enter();
	struct rte_mbuf *frames[XDP_BURST_MAX];
	uint64_t earlier_faults = run->fault_count;
	struct xdp_burst sorted;

	/* Without EAL, no field can be registered. */
	if (xdp_metadata_flag == 0)
		xdp_metadata_offset = offsetof(struct rte_mbuf, dynfield1);
	for (uint16_t i = 0; i < burst->count; i++)
		frames[i] = &burst->mbufs[i];
	run->ingress.own = 1;
	run->rx_queue_index = 0;
	xdp_burst_begin(&sorted, run, frames, burst->count);
	if (code->scout != NULL)
		xdp_prefetch_begin(prefetch, mode, &sorted, code);
	burst->notes = run->notes;
	xdp_burst_run(&sorted, code);
	xdp_prefetch_end(prefetch, &sorted);
	for (uint16_t i = 0; i < burst->count; i++) {
		burst->verdicts[i] = XDP_DROP;
		for (uint32_t verdict = XDP_PASS; verdict <= XDP_REDIRECT; verdict++)
			if (sorted.by_verdict[verdict - XDP_DROP] & RTE_BIT64(i))
				burst->verdicts[i] = verdict;
	}
	burst->aborted = sorted.aborted;
	burst->faults = run->fault_count - earlier_faults;
	xdp_cpu_leave(run);
}

bool
test_bursts_agree(const struct test_burst *a, const struct test_burst *b)
{
	for (uint16_t i = 0; i < a->count; i++)
		if (a->verdicts[i] != b->verdicts[i] ||
		    a->mbufs[i].data_off != b->mbufs[i].data_off ||
		    a->mbufs[i].data_len != b->mbufs[i].data_len ||
		    memcmp(a->buffers[i], b->buffers[i], sizeof(a->buffers[i])) != 0)
			return false;
	return a->count == b->count && a->aborted == b->aborted && a->faults == b->faults;
}
