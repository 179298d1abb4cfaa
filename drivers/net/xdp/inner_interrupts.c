/* SPDX-License-Identifier: BSD-3-Clause */

/* The Rx interrupts of the inner port, which the relay passes on. */

#include <stdlib.h>

#include <rte_errno.h>

#include "net/xdp/xdp_port.h"
#include "port/relay.h"
#include "xdp/base/error.h"

struct xdp_port_source {
	struct port_source source;
	struct port_rx_ring *ring;
	bool unheard; /* it has fired while the queue was awake; atomic */
};

static void
pass_on(struct port_source *source)
{
	struct xdp_port_source *self = container_of(source, struct xdp_port_source, source);

	if (port_rx_wake(self->ring))
		return;
	__atomic_store_n(&self->unheard, true, __ATOMIC_RELAXED);
	/* The queue may have fallen asleep just before it could see that. */
	port_rx_wake(self->ring);
}

/* Some ports, such as net_tap, signal every frame, and can neither be masked nor be asked. */
int
xdp_port_rx_interrupt(struct port_rx_ring *ring, bool on)
{
	struct xdp_port *self = (struct xdp_port *)ring->port;
	uint16_t id = self->inner.port_id;
	int result = on ? rte_eth_dev_rx_intr_enable(id, ring->index)
			: rte_eth_dev_rx_intr_disable(id, ring->index);

	if (result < 0 && result != -ENOTSUP)
		return result;
	if (!on)
		return 0;

	bool unheard =
		__atomic_exchange_n(&self->sources[ring->index].unheard, false, __ATOMIC_RELAXED);
	int status = rte_eth_rx_descriptor_status(id, ring->index, 0);

	return status < 0 ? unheard : status == RTE_ETH_RX_DESC_DONE;
}

static void
forget(struct xdp_port *self, uint16_t count)
{
	/* A port that was removed has taken its events along. */
	for (uint16_t i = 0; i < count && self->inner.held; i++)
		port_relay_watch_queue(&self->sources[i].source, self->inner.port_id, i, false);
	free(self->sources);
	self->sources = NULL;
}

int
xdp_port_connect_interrupts(struct port *port)
{
	struct xdp_port *self = (struct xdp_port *)port;

	if (self->inner.dev->intr_handle == NULL)
		return xdp_fail(ENOTSUP, "%s has no Rx interrupts", self->inner.name);
	self->sources = calloc(port->rx_ring_count, sizeof(*self->sources));
	if (self->sources == NULL)
		return xdp_fail_memory();
	for (uint16_t i = 0; i < port->rx_ring_count; i++) {
		struct xdp_port_source *source = &self->sources[i];

		*source = (struct xdp_port_source){{pass_on}, port_rx_ring(port, i)};

		int result = port_relay_watch_queue(&source->source, self->inner.port_id, i, true);

		if (result < 0) {
			forget(self, i);
			return xdp_fail(ENOTSUP, "%s has no interrupt for Rx queue %u: %s",
					self->inner.name, i, rte_strerror(-result));
		}
	}
	return 0;
}

void
xdp_port_disconnect_interrupts(struct port *port)
{
	forget((struct xdp_port *)port, port->rx_ring_count);
}
