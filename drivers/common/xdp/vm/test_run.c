/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/test_run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_ether.h>
#include <rte_mbuf.h>

#include "xdp/base/clock.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"

/* Runs between two chances for a grace period to end. */
#define RUNS_PER_VISIT 1024

struct segment {
	struct rte_mbuf mbuf;
	char buffer[XDP_TEST_FRAGMENT_SIZE];
};

static void
fill_segment(struct segment *segment, uint16_t headroom, uint16_t room, const char *bytes,
	     uint32_t length)
{
	segment->mbuf = (struct rte_mbuf){
		.buf_addr = segment->buffer,
		.buf_len = headroom + room,
		.data_off = headroom,
		.data_len = RTE_MIN(length, (uint32_t)room),
		.pkt_len = length,
		.nb_segs = 1,
	};
	rte_mbuf_refcnt_set(&segment->mbuf, 1);
	memset(segment->buffer, 0, headroom);
	memcpy(segment->buffer + headroom, bytes, segment->mbuf.data_len);
}

static void
fill_chain(struct segment *head, struct segment *fragments, const char *bytes, uint32_t length)
{
	struct segment *last = head;

	fill_segment(head, XDP_HEADROOM, XDP_TEST_FIRST_BUFFER, bytes, length);
	for (uint32_t done = head->mbuf.data_len; done < length; done += last->mbuf.data_len) {
		fill_segment(fragments, 0, XDP_TEST_FRAGMENT_SIZE, bytes + done, length - done);
		last->mbuf.next = &fragments->mbuf;
		last = fragments++;
		head->mbuf.nb_segs++;
	}
}

/* As in the kernel, each run finds the frame and its metadata as the one before left them. */
static void
run_repeatedly(const struct xdp_code *code, struct rte_mbuf *mbuf, struct xdpmd_test_run *test)
{
	uint32_t left = RTE_MAX(test->repeat, 1u), verdict = XDP_ABORTED;
	uint64_t data = rte_pktmbuf_mtod(mbuf, uintptr_t);
	uint64_t data_end = data + mbuf->data_len, data_meta = data;
	uint64_t start = xdp_clock_ns(CLOCK_MONOTONIC);

	test->faults = 0;
	while (left > 0) {
		struct xdp_run *run = xdp_cpu_enter();
		uint32_t runs = RTE_MIN(left, (uint32_t)RUNS_PER_VISIT);
		uint64_t earlier_faults = run->fault_count;

		run->ingress_ifindex = 1;
		run->rx_queue_index = 0;
		run->egress_ifindex = 0;
		xdp_run_begin(run, mbuf);
		run->data = data;
		run->data_end = data_end;
		run->data_meta = data_meta;
		for (left -= runs; runs > 0; runs--)
			verdict = xdp_code_run(code, run);
		data = run->data;
		data_end = run->data_end;
		data_meta = run->data_meta;
		if (left == 0)
			xdp_run_commit(run, mbuf);
		test->faults += run->fault_count - earlier_faults;
		test->cpu = run->cpu;
		xdp_cpu_leave(run);
	}
	test->duration_ns = xdp_clock_ns(CLOCK_MONOTONIC) - start;
	test->verdict = verdict;
}

static int
copy_out(const struct rte_mbuf *mbuf, struct xdpmd_test_run *test)
{
	uint32_t room = test->out_length;
	char *out = test->out;

	test->out_length = mbuf->pkt_len;
	if (out == NULL)
		return 0;
	if (mbuf->pkt_len > room)
		return xdp_fail(ENOSPC, "the program left %u bytes, but there is room for %u",
				mbuf->pkt_len, room);
	for (; mbuf != NULL; out += mbuf->data_len, mbuf = mbuf->next)
		memcpy(out, rte_pktmbuf_mtod(mbuf, char *), mbuf->data_len);
	return 0;
}

static int
check_test(const struct xdp_code *code, const struct xdpmd_test_run *test)
{
	if (test->size < sizeof(*test))
		return xdp_fail(EINVAL, "the size field of the test run is not set");
	if (test->frame == NULL || test->frame_length < RTE_ETHER_HDR_LEN)
		return xdp_fail(EINVAL, "a frame of %u bytes is shorter than an Ethernet header",
				test->frame == NULL ? 0 : test->frame_length);
	if (test->frame_length > XDP_TEST_FIRST_BUFFER && !code->frags)
		return xdp_fail(EMSGSIZE,
				"a frame of %u bytes needs an xdp.frags program: a buffer holds %d",
				test->frame_length, XDP_TEST_FIRST_BUFFER);
	if (test->frame_length > XDP_TEST_FRAME_MAX)
		return xdp_fail(EMSGSIZE, "a frame of %u bytes is longer than the limit of %d",
				test->frame_length, XDP_TEST_FRAME_MAX);
	return 0;
}

static void
describe_fault(struct xdp_code *code)
{
	char message[XDP_ERROR_SIZE];

	/* The code that faulted may be one that this one tail-called. */
	if (xdp_code_take_faults(code, message, sizeof(message)) == 0)
		strcpy(message, "a run-time check failed");
	xdp_fail(EFAULT, "%s", message);
}

int
xdp_code_test_run(struct xdp_code *code, struct xdpmd_test_run *test)
{
	struct segment head, *fragments = NULL;
	int result = check_test(code, test);

	if (result < 0)
		return result;
	if (test->frame_length > XDP_TEST_FIRST_BUFFER) {
		fragments = aligned_alloc(_Alignof(struct segment),
					  XDP_TEST_FRAGMENTS_MAX * sizeof(*fragments));
		if (fragments == NULL)
			return xdp_fail_memory();
	}
	fill_chain(&head, fragments, test->frame, test->frame_length);
	run_repeatedly(code, &head.mbuf, test);
	if (test->faults > 0)
		describe_fault(code);
	result = copy_out(&head.mbuf, test);
	free(fragments);
	return result;
}
