/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/scatter_port.h"

struct node *
scatter_probe(const struct node_options *options)
{
	struct node *node = node_probe(options);
	struct rte_eth_rxmode *mode = &node->options.conf.rxmode;

	if (!(node->info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_SCATTER))
		skip_because("the MAC cannot scatter");
	mode->offloads = (mode->offloads & node->info.rx_offload_capa) | RTE_ETH_RX_OFFLOAD_SCATTER;
	mode->mtu = RTE_MIN(node->info.max_mtu, SCATTER_MTU);
	if (mode->mtu < SCATTER_MTU && options->pool == NULL)
		node->options.pool = platform_pool(POOL_TINY_BUFFERS);
	return node;
}

uint32_t
scatter_longest(const struct node *node)
{
	return node->options.conf.rxmode.mtu + RTE_ETHER_HDR_LEN;
}

uint32_t
scatter_piece(const struct node *node)
{
	struct rte_eth_rxq_info info;

	assert_ok(rte_eth_rx_queue_info_get(node->id, 0, &info));
	return info.rx_buf_size;
}

uint32_t
scatter_length_for(const struct node *node, uint32_t number)
{
	uint32_t longest = scatter_longest(node);

	if (number % 3 == 0)
		return longest;
	if (number % 3 == 1)
		return RTE_MIN((number % 4 + 1) * scatter_piece(node) + 1 - number % 7, longest);
	return FRAME_MIN + number * 997 % (longest - FRAME_MIN);
}

void
scatter_expect_traffic(struct node *node)
{
	for (uint32_t i = 0; i < FX_RING / 2; i++)
		expect_passed(node, node_play(node, (struct script){i, {XDP_PASS}},
					      scatter_length_for(node, i)));
}
