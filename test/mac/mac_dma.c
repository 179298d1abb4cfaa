/* SPDX-License-Identifier: BSD-3-Clause */

/* Cache maintenance, bounce buffers, and the kinds of memory that frames lie in. */

#include <rte_malloc.h>
#include <rte_memzone.h>

#include "mac/mac_cases.h"

#define POLLS_MAX 100
#define PINNED_MBUFS 255

static bool
comes_out_whole(struct fifo *fifo, const struct frame *expected)
{
	static struct frame frame;

	/* An inline model does not depend on time. */
	for (int polls = 0; !fifo_pop(fifo, &frame); polls++) {
		if (polls == POLLS_MAX)
			return false;
		fx_poll();
	}
	return frame.length == expected->length &&
	       memcmp(frame.bytes, expected->bytes, frame.length) == 0;
}

/* Buffers come back to the ring dirty: from a program that drops, and from the application. */
static bool
survives_traffic(struct node *node)
{
	for (unsigned int i = 0; i < 6 * FX_RING; i++) {
		static const uint8_t verdicts[] = {XDP_DROP, XDP_PASS, XDP_TX, XDP_DROP, XDP_PASS};
		struct script script = {i, {verdicts[i % RTE_DIM(verdicts)]}};

		script.options = script.step.action == XDP_DROP ? SCRIPT_SCRIBBLE : 0;
		script.head = script.step.action == XDP_TX ? -8 : 0;

		const struct frame *frame = node_play(node, script, 100 + i * 37 % 1000);

		if (script.step.action != XDP_DROP &&
		    !comes_out_whole(script.step.action == XDP_TX ? &node->cable->out
								  : &node->passed,
				     frame))
			return false;
	}
	return node_xstat(node, "model_violations") == 0;
}

static bool
works_without(int operation)
{
	struct node *node =
		node_probe(NODE_OPTIONS(.program = "obey", .devargs = "model_dma=noncoherent"));
	void *mbufs[PLATFORM_POOL_SIZE];

	assert_ok(rte_mempool_get_bulk(node->options.pool, mbufs, RTE_DIM(mbufs)));
	for (size_t i = 0; i < RTE_DIM(mbufs); i++)
		memset(((struct rte_mbuf *)mbufs[i])->buf_addr, 0xee, RTE_MBUF_DEFAULT_BUF_SIZE);
	rte_mempool_put_bulk(node->options.pool, mbufs, RTE_DIM(mbufs));
	if (operation >= 0)
		model_omit_cache_operation(node->id, operation);

	node->polled = rte_eth_dev_start(node_configure(node)->id) == 0;

	bool works = node->polled && survives_traffic(node);

	/* Past the fixture, which would hold the violations against the test. */
	node_stop(node);
	assert_ok(rte_eth_dev_close(node->id));
	node->open = false;
	assert_int_equal(fx_teardown(NULL), 0);
	fx_setup(&(void *){(void *)(uintptr_t)fx_row});
	return works;
}

PORT_TEST(every_cache_operation_is_needed)
{
	/* The others have their descriptors in uncached memory. */
	bool cached_descriptors = strcmp(fx_row->type->driver, "net_tsnep") == 0;

	assert_true(works_without(-1));
	for (int operation = 0; operation < MAC_CACHE_OPERATIONS; operation++) {
		bool on_descriptors = operation == MAC_CACHE_CLEAN_DESCRIPTOR ||
				      operation == MAC_CACHE_INVALIDATE_DESCRIPTOR;

		if ((cached_descriptors || !on_descriptors) && works_without(operation))
			fail_msg("cache operation %d is not missed", operation);
	}
}

static void
expect_short_chain(struct node *node)
{
	struct frame frame;

	frame_make(&frame, (struct script){0}, 57);
	node_transmit(node, 0, frame_to_mbuf(&frame, platform_pool(POOL_APPLICATION), 19));
	expect_sent(node, &frame);
}

PORT_TEST(bounce_buffers_need_no_cache_operation)
{
	struct node *node =
		node_probe(NODE_OPTIONS(.program = "obey", .devargs = "model_dma=bounce"));

	for (int operation = 0; operation < MAC_CACHE_OPERATIONS; operation++)
		model_omit_cache_operation(node->id, operation);
	expect_traffic(node_start(node), 4 * FX_RING);
	expect_short_chain(node);
}

static void
note_free(void *address __rte_unused, void *freed)
{
	*(bool *)freed = true;
}

PORT_TEST(clones_and_external_buffers_are_sent_and_given_back)
{
	struct node *node = fx_port();
	struct rte_mempool *pool = platform_pool(POOL_APPLICATION);
	struct frame frame;

	frame_make(&frame, (struct script){1}, 200);

	struct rte_mbuf *mbuf = frame_to_mbuf(&frame, platform_pool(POOL_SOCKETS), 0);

	node_transmit(node, 0, rte_pktmbuf_clone(mbuf, pool));
	rte_pktmbuf_free(mbuf);
	expect_sent(node, &frame);

	uint8_t *memory = rte_malloc(NULL, frame.length, 0);
	bool freed = false;
	struct rte_mbuf_ext_shared_info shared = {note_free, &freed, 1};

	mbuf = rte_pktmbuf_alloc(pool);
	rte_pktmbuf_attach_extbuf(mbuf, memory, rte_malloc_virt2iova(memory), frame.length,
				  &shared);
	memcpy(rte_pktmbuf_append(mbuf, frame.length), frame.bytes, frame.length);
	node_transmit(node, 0, mbuf);
	expect_sent(node, &frame);
	node_stop(node);
	assert_true(freed);
	rte_free(memory);
}

PORT_TEST(a_frame_that_cannot_be_sent_is_counted)
{
	struct node *node = fx_port();
	struct frame frame;
	struct rte_mbuf *mbufs[5];

	frame_make(&frame, (struct script){1}, 1000);
	for (size_t i = 0; i < RTE_DIM(mbufs); i++)
		mbufs[i] = frame_to_mbuf(&frame, node->options.pool, i == 0 ? 10 : 0);
	rte_pktmbuf_trim(mbufs[1], 1000 - 13);
	rte_pktmbuf_append(mbufs[2], 519);

	rte_iova_t iova = rte_mbuf_iova_get(mbufs[3]);

	rte_mbuf_iova_set(mbufs[3], RTE_BAD_IOVA);
	mbufs[3]->buf_addr = RTE_PTR_ADD(mbufs[3]->buf_addr, UINT32_C(1) << 30);
	rte_mbuf_refcnt_update(mbufs[3], 1);
	assert_int_equal(rte_eth_tx_burst(node->id, 0, mbufs, RTE_DIM(mbufs)), RTE_DIM(mbufs));
	rte_mbuf_iova_set(mbufs[3], iova);
	mbufs[3]->buf_addr = RTE_PTR_SUB(mbufs[3]->buf_addr, UINT32_C(1) << 30);
	rte_pktmbuf_free(mbufs[3]);
	expect_sent(node, &frame);
	assert_int_equal(node_stats(node).opackets, 1);
	assert_int_equal(node_stats(node).oerrors, 4);
}

/* Each half lies in memory of its own, so no one offset leads to all the bus addresses. */
PORT_TEST(a_pool_of_pinned_buffers_in_two_heaps_fills_the_ring)
{
	size_t half = (PINNED_MBUFS / 2 + 1) * RTE_MBUF_DEFAULT_BUF_SIZE;
	int sockets[] = {SOCKET_ID_ANY, platform_pool(POOL_PORTS)->socket_id};
	struct rte_pktmbuf_extmem areas[RTE_DIM(sockets)];

	for (size_t i = 0; i < RTE_DIM(sockets); i++) {
		void *memory = rte_malloc_socket(NULL, half, 4096, sockets[i]);

		areas[i] = (struct rte_pktmbuf_extmem){memory, rte_malloc_virt2iova(memory), half,
						       RTE_MBUF_DEFAULT_BUF_SIZE};
	}

	struct rte_mempool *pool = rte_pktmbuf_pool_create_extbuf(
		"pinned", PINNED_MBUFS, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY, areas,
		RTE_DIM(areas));
	struct node *node = fx_port(.program = "obey", .pool = pool);

	expect_traffic(node, 2 * PINNED_MBUFS);
	node_close(node);
	assert_true(rte_mempool_full(pool));
	rte_mempool_free(pool);
	for (size_t i = 0; i < RTE_DIM(areas); i++)
		rte_free(areas[i].buf_ptr);
}

PORT_TEST(smaller_buffers_give_less_head_room)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create("small", 127, 0, 0, 1700, SOCKET_ID_ANY);
	struct node *node = fx_port(.pool = pool);
	struct rte_mbuf *mbuf;

	node->polled = false;
	node_play(node, (struct script){0}, FRAME_FULL);
	fx_until(rte_eth_rx_burst(node->id, 0, &mbuf, 1) == 1);
	assert_int_equal(mbuf->data_off, 128);
	assert_int_equal(mbuf->pkt_len, FRAME_FULL);
	rte_pktmbuf_free(mbuf);
	node_close(node);
	rte_mempool_free(pool);
}

const struct port_case dma_cases[] = {
	CASE(every_cache_operation_is_needed, ON_EVERY_MAC),
	CASE(bounce_buffers_need_no_cache_operation, ON_EVERY_MAC_ROW),
	CASE(clones_and_external_buffers_are_sent_and_given_back, ON_EVERY_MAC),
	CASE(a_frame_that_cannot_be_sent_is_counted, ON_EVERY_MAC),
	CASE(a_pool_of_pinned_buffers_in_two_heaps_fills_the_ring, ON_EVERY_MAC),
	CASE(smaller_buffers_give_less_head_room, ON_EVERY_MAC),
	{NULL},
};
