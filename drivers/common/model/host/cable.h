/* SPDX-License-Identifier: BSD-3-Clause */

/* Cables one port of a model to a DPDK port. One thread may receive while another sends. */

#ifndef MODEL_HOST_CABLE_H
#define MODEL_HOST_CABLE_H

#include "model/host.h"
#include "port/owned_port.h"

#define MODEL_CABLE_BURST 32

struct model_cable {
	struct owned_port owned;
	struct model *model;
	unsigned int port;
	bool loop;

	struct rte_mempool *pool;
	uint16_t mtu; /* that the DPDK port was started for; 0 if it was not */

	/* Sent by the model, and not yet taken by the DPDK port. */
	uint16_t unsent_count;
	struct rte_mbuf *unsent[MODEL_CABLE_BURST];
	uint64_t discarded; /* of those, the ones whose pool had to go first */
	uint8_t leaving[MODEL_FRAME_MAX];
	uint8_t arriving[MODEL_FRAME_MAX];
};

/* `cable` is zeroed, and may be closed even if this fails. `name` is a port's, or "loop". */
int model_cable_open(struct model_cable *cable, struct model *model, unsigned int port,
		     struct port *owner, const char *name);
void model_cable_close(struct model_cable *cable);

/* The DPDK port then runs until the cable is closed, since a restart would replay a capture. */
int model_cable_start(struct model_cable *cable, uint16_t mtu);

/* On a started cable: they move what frames they can, and return how many. */
unsigned int model_cable_receive(struct model_cable *cable);
unsigned int model_cable_send(struct model_cable *cable);

#endif
