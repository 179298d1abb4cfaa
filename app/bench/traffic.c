/* SPDX-License-Identifier: BSD-3-Clause */

#include "traffic.h"

#include <errno.h>
#include <string.h>

#include <bpf/bpf.h>

#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_malloc.h>

/* The counterpart of wrapper.bpf.c. */
static uint16_t
write_flows(uint16_t port_id __rte_unused, uint16_t queue, struct rte_mbuf **frames, uint16_t count,
	    uint16_t room __rte_unused, void *context)
{
	static const struct rte_ether_hdr ethernet = {.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4)};
	const struct flow_port *port = context;
	struct flow_source source = *port->sources[queue];

	for (uint16_t i = 0; i < count; i++) {
		struct flow_headers headers = headers_of(flow_of(draw_flow(&source)));
		char *bytes = rte_pktmbuf_mtod(frames[i], char *);

		memcpy(bytes, &ethernet, sizeof(ethernet));
		memcpy(bytes + sizeof(ethernet), &headers, sizeof(headers));
	}
	*port->sources[queue] = source;
	return count;
}

void
flow_port_open(struct flow_port *port, struct testbed_plan plan)
{
	plan.driver = "net_xdp";
	plan.frame_length = FLOW_FRAME_LENGTH;
	plan.transmits = true;
	plan.queues = RTE_MAX(plan.queues, 1);
	testbed_open(&port->testbed, &plan);
	for (uint16_t queue = 0; queue < plan.queues; queue++) {
		port->callbacks[queue] =
			rte_eth_add_rx_callback(port->testbed.feeder, queue, write_flows, port);
		if (port->callbacks[queue] == NULL)
			die("cannot add an Rx callback: %s", rte_strerror(rte_errno));
	}
}

void
flow_port_close(struct flow_port *port)
{
	for (uint16_t queue = 0; queue < port->testbed.plan.queues; queue++) {
		rte_eth_remove_rx_callback(port->testbed.feeder, queue, port->callbacks[queue]);
		rte_free((void *)(uintptr_t)port->callbacks[queue]);
	}
	testbed_close(&port->testbed);
}

static uint16_t
copy_frames(uint16_t port_id __rte_unused, uint16_t queue __rte_unused, struct rte_mbuf **frames,
	    uint16_t count, void *context)
{
	struct frame **next = context;

	for (uint16_t i = 0; i < count; i++, (*next)++) {
		(*next)->length = frames[i]->data_len;
		memcpy((*next)->bytes, rte_pktmbuf_mtod(frames[i], void *), frames[i]->data_len);
	}
	return count;
}

/* Ends a poll after its first burst, before further flows are drawn. */
static uint16_t
let_one_burst_in(uint16_t port_id __rte_unused, uint16_t queue __rte_unused,
		 struct rte_mbuf **frames, uint16_t count, uint16_t room __rte_unused, void *calls)
{
	if ((*(unsigned int *)calls)++ == 0)
		return count;
	rte_pktmbuf_free_bulk(frames, count);
	return 0;
}

void
flow_port_capture(struct flow_port *port, struct frame frames[TESTBED_BURST])
{
	const uint16_t feeder = port->testbed.feeder;
	struct frame *next = frames;
	unsigned int calls = 0;
	const struct rte_eth_rxtx_callback *gate =
		rte_eth_add_first_rx_callback(feeder, 0, let_one_burst_in, &calls);
	const struct rte_eth_rxtx_callback *callback =
		rte_eth_add_tx_callback(feeder, 0, copy_frames, &next);

	if (gate == NULL || callback == NULL)
		die("cannot add a callback: %s", rte_strerror(rte_errno));
	memset(frames, 0, TESTBED_BURST * sizeof(*frames));
	testbed_poll(&port->testbed, 1);
	rte_eth_remove_rx_callback(feeder, 0, gate);
	rte_eth_remove_tx_callback(feeder, 0, callback);
	rte_free((void *)(uintptr_t)gate);
	rte_free((void *)(uintptr_t)callback);
}

void
flows_run_in_kernel(int program, struct flow_source *source, uint32_t count,
		    struct outcome *outcome)
{
	static const struct frame any_frame = {.length = FLOW_FRAME_LENGTH};
	static struct subject wrapper;
	const uint32_t first = 0;

	if (wrapper.object == NULL) {
		subject_open(&wrapper, built("app/bench", "wrapper", ".bpf.o"));
		subject_load(&wrapper, NULL);
	}
	if (bpf_map_update_elem(subject_kernel_map(&wrapper, "program"), &first, &program, 0) < 0)
		die("the kernel's wrapper refuses a program: %s", strerror(errno));
	subject_put(&wrapper, "source", &first, source);
	subject_run(&wrapper, SIDE_KERNEL, "wrapper", &any_frame, count, outcome);
	subject_get(&wrapper, SIDE_KERNEL, "source", &first, source);
}
