/* SPDX-License-Identifier: BSD-3-Clause */

#include "soak/ledger.h"

#include "model/host/bus.h"
#include "model/core.h"

/* What the MAC's own counters have added to ethdev's. */
static uint64_t
hardware_count(const struct node *node, enum mac_counter_kind kind)
{
	const struct mac_capabilities *capabilities =
		&mac_port_of(&rte_eth_devices[node->id])->device->capabilities;
	uint64_t sum = 0;

	for (unsigned int i = 0; i < capabilities->counter_count; i++)
		if (capabilities->counters[i].kind == kind)
			sum += node_xstat(node, capabilities->counters[i].name);
	return sum;
}

/* Hardware counters are narrow, and vanish with the device, so the model's count stands in. */
static void
add_model(struct ledger *ledger, const struct node *node)
{
	unsigned int port = mac_port_of(&rte_eth_devices[node->id])->index;
	struct model *model = model_of_port(node->id);
	uint64_t dropped = node_xstat(node, "model_rx_dropped");
	uint64_t counted = hardware_count(node, MAC_COUNTER_MISSED) +
			   hardware_count(node, MAC_COUNTER_RX_ERROR);

	assert_int_equal(node_xstat(node, "model_violations"), 0);
	/* The ports of one device share its counters. */
	if (!ledger->one_device)
		assert_in_range(counted, 0, dropped);
	ledger->in_rx += dropped - counted;
	ledger->tx_dropped += node_xstat(node, "model_tx_dropped");
	ledger->on_wire += MODEL_QUEUE_FRAMES - model_wire_room(model, port);
	assert_int_equal(model_wire_waiting(model, port), 0);
}

void
ledger_add(struct ledger *ledger, const struct node *node)
{
	struct rte_eth_stats stats = node_stats(node);

	ledger->by_verdict += node_xstat(node, "xdp_drop") + node_xstat(node, "xdp_aborted");
	ledger->after_verdict += node_xstat(node, "xdp_pass_errors") +
				 node_xstat(node, "xdp_tx_errors") +
				 node_xstat(node, "xdp_redirect_errors");
	ledger->in_rx += stats.imissed + stats.ierrors + stats.rx_nombuf -
			 node_xstat(node, "xdp_lost_no_mbuf");
	ledger->tx_errors += stats.oerrors;
	assert_int_equal(node_xstat(node, "xdp_lost_refused"), 0);
	assert_int_equal(node_xstat(node, "xdp_aborted_by_check"), 0);
	if (node->cable != NULL && node->options.row->type->is_mac)
		add_model(ledger, node);
}

void
ledger_note_vanishing(struct ledger *ledger, const struct node *node)
{
	const struct mac_port *port = mac_port_of(&rte_eth_devices[node->id]);

	if (port->device->capabilities.descriptor_size == 0) {
		ledger->unknown_rx += port->rx[0]->size;
		ledger->unknown_tx += port->tx[0]->size;
	}
}

uint64_t
ledger_settle(const struct ledger *ledger, struct traffic_counts counts)
{
	uint64_t in = counts.arrived[FIRST] + counts.arrived[SECOND] + counts.transmitted;
	uint64_t out = counts.left[FIRST] + counts.left[SECOND] + counts.received;
	uint64_t rest = in - out - ledger->by_verdict - ledger->after_verdict - ledger->in_rx -
			ledger->on_wire;

	assert_int_equal(counts.damaged, 0);
	assert_int_equal(counts.repeated, 0);
	if (rest + ledger->unknown_tx < RTE_MAX(ledger->tx_errors, ledger->tx_dropped) ||
	    rest > ledger->tx_errors + ledger->tx_dropped + ledger->unknown_rx)
		fail_msg("of %" PRIu64 " frames, %" PRId64 " are left for %" PRIu64
			 " Tx errors and %" PRIu64 " sent without a link",
			 in, (int64_t)rest, ledger->tx_errors, ledger->tx_dropped);
	return in;
}
