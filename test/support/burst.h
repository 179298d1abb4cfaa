/* SPDX-License-Identifier: BSD-3-Clause */

/* A burst that needs no port and no EAL, in buffers like those of the kernel's test run. */

#ifndef TEST_BURST_H
#define TEST_BURST_H

#include <rte_mbuf.h>

#include "xdp/vm/prefetch.h"
#include "xdp/vm/test_run.h"

struct test_burst {
	uint16_t count;
	struct rte_mbuf mbufs[XDP_BURST_MAX];
	uint8_t buffers[XDP_BURST_MAX][XDP_HEADROOM + XDP_TEST_FIRST_BUFFER];

	/* Of the last run. An aborted frame is dropped. */
	uint32_t verdicts[XDP_BURST_MAX];
	uint32_t aborted;
	uint32_t faults;
	const struct map_notes *notes; /* NULL unless it was scouted; valid until the next */
};

void test_burst_add(struct test_burst *burst, const void *frame, uint32_t length);

/* As a port does it, with ifindex 1 and queue 0. */
void test_burst_run(struct test_burst *burst, const struct xdp_code *code,
		    struct xdp_prefetch *prefetch, enum xdp_prefetch_mode mode);

/* Whether two runs left the same verdicts, counts and buffers. */
bool test_bursts_agree(const struct test_burst *a, const struct test_burst *b);

#endif
