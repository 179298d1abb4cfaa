/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_ethdev.h>
#include <rte_mbuf.h>

#include "forward.h"

#define BURST 32
#define DESCRIPTORS 512
#define MBUFS_PER_PORT 4096
#define MEMPOOL_CACHE 256

static uint16_t ports[RTE_MAX_ETHPORTS];
static uint16_t port_count;
static bool stopped;

static int
start_port(uint16_t port, struct rte_mempool *pool)
{
	const struct rte_eth_conf conf = {0};
	int result = rte_eth_dev_configure(port, 1, 1, &conf);

	if (result == 0)
		result = rte_eth_rx_queue_setup(port, 0, DESCRIPTORS, rte_socket_id(), NULL, pool);
	if (result == 0)
		result = rte_eth_tx_queue_setup(port, 0, DESCRIPTORS, rte_socket_id(), NULL);
	if (result == 0)
		result = rte_eth_promiscuous_enable(port);
	return result == 0 ? rte_eth_dev_start(port) : result;
}

void
forward_start_ports(void)
{
	struct rte_mempool *pool;
	uint16_t port;

	RTE_ETH_FOREACH_DEV(port)
		ports[port_count++] = port;
	if (port_count == 0)
		rte_exit(EXIT_FAILURE, "there is no port: name one with --vdev\n");
	pool = rte_pktmbuf_pool_create("frames", port_count * MBUFS_PER_PORT, MEMPOOL_CACHE, 0,
				       RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
	if (pool == NULL)
		rte_exit(EXIT_FAILURE, "no mempool: %s\n", rte_strerror(rte_errno));
	for (uint16_t i = 0; i < port_count; i++) {
		int result = start_port(ports[i], pool);

		if (result != 0)
			rte_exit(EXIT_FAILURE, "port %u: %s\n", ports[i], rte_strerror(-result));
	}
}

int
forward_loop(void *unused __rte_unused)
{
	struct rte_mbuf *frames[BURST];

	while (!__atomic_load_n(&stopped, __ATOMIC_RELAXED)) {
		for (uint16_t i = 0; i < port_count; i++) {
			uint16_t partner = ports[(i ^ 1) < port_count ? i ^ 1 : i];
			/* A port's program runs inside this call, which returns what it passes. */
			uint16_t received = rte_eth_rx_burst(ports[i], 0, frames, BURST);
			uint16_t sent = rte_eth_tx_burst(partner, 0, frames, received);

			rte_pktmbuf_free_bulk(frames + sent, received - sent);
		}
	}
	return 0;
}

void
forward_stop(int unused __rte_unused)
{
	__atomic_store_n(&stopped, true, __ATOMIC_RELAXED);
}

void
forward_print_counters(void)
{
	static const char *const names[] = {"xdp_pass", "xdp_drop", "xdp_tx", "xdp_redirect",
					    "xdp_aborted"};

	for (uint16_t i = 0; i < port_count; i++) {
		printf("port %u:", ports[i]);
		for (size_t name = 0; name < RTE_DIM(names); name++) {
			uint64_t id, value;

			if (rte_eth_xstats_get_id_by_name(ports[i], names[name], &id) == 0 &&
			    rte_eth_xstats_get_by_id(ports[i], &id, &value, 1) == 1)
				printf(" %s=%" PRIu64, names[name], value);
		}
		printf("\n");
	}
}

void
forward_close_ports(void)
{
	for (uint16_t i = 0; i < port_count; i++) {
		rte_eth_dev_stop(ports[i]);
		rte_eth_dev_close(ports[i]);
	}
}
