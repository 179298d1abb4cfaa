/* SPDX-License-Identifier: BSD-3-Clause */

#include <sched.h>
#include <stdlib.h>

#include "tests.h"
#include "xdp/base/interface.h"

#define POOL_SIZE 16

struct rte_mempool *pool;

int
pool_is_full(void **state __rte_unused)
{
	return rte_mempool_avail_count(pool) == POOL_SIZE ? 0 : -1;
}

struct rte_mbuf *
make_chain(uint16_t headroom, const uint16_t *lengths)
{
	struct rte_mbuf *head = NULL;

	for (uint32_t offset = 0; *lengths != 0; offset += *lengths++) {
		struct rte_mbuf *segment = rte_pktmbuf_alloc(pool);

		assert_non_null(segment);
		memset(segment->buf_addr, 0xee, segment->buf_len);
		segment->data_off = headroom;

		char *bytes = rte_pktmbuf_append(segment, *lengths);

		assert_non_null(bytes);
		for (uint32_t i = 0; i < *lengths; i++)
			bytes[i] = frame_byte(offset + i);
		if (head == NULL)
			head = segment;
		else
			assert_int_equal(rte_pktmbuf_chain(head, segment), 0);
	}
	return head;
}

int
main(void)
{
	if (xdp_interface_standalone() < 0)
		return EXIT_FAILURE;

	/* Before EAL starts, since routes must do without. */
	int failed = test_routing();
	char lcores[32];
	char *arguments[] = {"helpers",	       "--no-huge", "--no-shconf", "--no-pci",
			     "--no-telemetry", "-m",	    "512",	   "--log-level",
			     "*:critical",     "--lcores",  lcores};

	snprintf(lcores, sizeof(lcores), "0@%d", sched_getcpu());
	if (rte_eal_init(RTE_DIM(arguments), arguments) < 0)
		return EXIT_FAILURE;
	pool = rte_pktmbuf_pool_create("frames", POOL_SIZE, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
				       SOCKET_ID_ANY);
	return pool == NULL || failed + test_buffers() + test_programs() + test_table() > 0;
}
