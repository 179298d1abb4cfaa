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
#include "xdp/base/interface.h"

/* Runs between two chances for a grace period to end. */
#define RUNS_PER_VISIT 1024

static const struct xdp_test_buffers kernel_buffers = {XDP_HEADROOM, XDP_TEST_FIRST_BUFFER,
						       XDP_TEST_FRAGMENT_SIZE};

/* Makes a chain in `mbufs`, whose buffers follow one another in `memory`. */
static void
fill_chain(struct rte_mbuf *mbufs, char *memory, const struct xdp_test_buffers *buffers,
	   const char *bytes, uint32_t length)
{
	memset(memory, 0, buffers->headroom);
	for (struct rte_mbuf *mbuf = mbufs; length > 0; mbuf++) {
		uint16_t headroom = mbuf == mbufs ? buffers->headroom : 0;
		uint16_t room = mbuf == mbufs ? buffers->first_size : buffers->fragment_size;

		*mbuf = (struct rte_mbuf){
			.buf_addr = memory,
			.buf_len = headroom + room,
			.data_off = headroom,
			.data_len = RTE_MIN(length, (uint32_t)room),
			.pkt_len = length,
			.next = length > room ? mbuf + 1 : NULL,
			.nb_segs = 1,
		};
		rte_mbuf_refcnt_set(mbuf, 1);
		mbufs->nb_segs = mbuf - mbufs + 1;
		memcpy(memory + headroom, bytes, mbuf->data_len);
		memory += mbuf->buf_len;
		bytes += mbuf->data_len;
		length -= mbuf->data_len;
	}
}

/* As in the kernel, each run finds the frame and its metadata as the one before left them. */
static void
run_repeatedly(const struct xdp_code *code, struct rte_mbuf *mbuf, struct xdpmd_test_run *test,
	       struct xdp_test_context *context)
{
	const uint32_t ifindex = context->ifindex;
	const struct xdp_ifindexes ingress = {
		ifindex ?: 1, ifindex != 0 ? xdp_interface_twin_ifindex(ifindex) : 1};
	uint32_t left = RTE_MAX(test->repeat, 1u), verdict = XDP_ABORTED;
	uint64_t data = rte_pktmbuf_mtod(mbuf, uintptr_t);
	uint64_t data_end = data + mbuf->data_len, data_meta = data - context->metadata_length;
	uint64_t start = xdp_clock_ns(CLOCK_MONOTONIC);

	test->faults = 0;
	while (left > 0) {
		struct xdp_run *run = xdp_cpu_enter();
		uint32_t runs = RTE_MIN(left, (uint32_t)RUNS_PER_VISIT);
		uint64_t earlier_faults = run->fault_count;

		run->ingress = ingress;
		run->rx_queue_index = context->queue;
		run->egress = (struct xdp_ifindexes){0};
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
	context->metadata_length = data - data_meta;
}

/* Moves the start of the frame, by a negative length too. */
static void
skip_bytes(struct rte_mbuf *mbuf, int32_t length)
{
	mbuf->data_off += length;
	mbuf->data_len -= length;
	mbuf->pkt_len -= length;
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
check_test(const struct xdp_code *code, const struct xdpmd_test_run *test,
	   const struct xdp_test_buffers *buffers)
{
	const uint32_t longest =
		RTE_MIN(buffers->first_size + XDP_TEST_FRAGMENTS_MAX * buffers->fragment_size,
			XDP_TEST_FRAME_MAX);

	if (test->size < sizeof(*test))
		return xdp_fail(EINVAL, "the size field of the test run is not set");
	if (test->frame == NULL || test->frame_length < RTE_ETHER_HDR_LEN)
		return xdp_fail(EINVAL, "a frame of %u bytes is shorter than an Ethernet header",
				test->frame == NULL ? 0 : test->frame_length);
	if (test->frame_length > buffers->first_size && !code->frags)
		return xdp_fail(EMSGSIZE,
				"a frame of %u bytes needs an xdp.frags program: a buffer holds %d",
				test->frame_length, buffers->first_size);
	if (test->frame_length > longest)
		return xdp_fail(EMSGSIZE, "a frame of %u bytes is longer than the limit of %u",
				test->frame_length, longest);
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

/* Without a context, the metadata that the program leaves is not copied out. */
static int
test_run(struct xdp_code *code, struct xdpmd_test_run *test, const struct xdp_test_buffers *buffers,
	 struct xdp_test_context *context)
{
	struct xdp_test_context plain = {0};
	struct rte_mbuf mbufs[1 + XDP_TEST_FRAGMENTS_MAX];
	int result = check_test(code, test, buffers);

	if (result < 0)
		return result;

	/* Only the last buffer has room to spare. */
	size_t size = buffers->headroom + test->frame_length +
		      RTE_MAX(buffers->first_size, buffers->fragment_size);
	char *memory = aligned_alloc(RTE_CACHE_LINE_SIZE, RTE_CACHE_LINE_ROUNDUP(size));

	if (memory == NULL)
		return xdp_fail_memory();
	fill_chain(mbufs, memory, buffers, test->frame, test->frame_length);
	if (context != NULL)
		skip_bytes(mbufs, context->metadata_length);
	run_repeatedly(code, mbufs, test, context ?: &plain);
	if (context != NULL)
		skip_bytes(mbufs, -context->metadata_length);
	if (test->faults > 0)
		describe_fault(code);
	result = copy_out(mbufs, test);
	free(memory);
	return result;
}

int
xdp_code_test_run_in(struct xdp_code *code, struct xdpmd_test_run *test,
		     const struct xdp_test_buffers *buffers)
{
	return test_run(code, test, buffers, NULL);
}

int
xdp_code_test_run(struct xdp_code *code, struct xdpmd_test_run *test)
{
	return test_run(code, test, &kernel_buffers, NULL);
}

int
xdp_code_test_run_with(struct xdp_code *code, struct xdpmd_test_run *test,
		       struct xdp_test_context *context)
{
	if (context->metadata_length > XDP_HEADROOM ||
	    context->metadata_length + RTE_ETHER_HDR_LEN > test->frame_length)
		return xdp_fail(EINVAL, "%u bytes of metadata are too many, or leave no frame",
				context->metadata_length);
	return test_run(code, test, &kernel_buffers, context);
}
