/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports that net_null feeds without end, and the application loop that polls them. */

#ifndef BENCH_RIG_H
#define BENCH_RIG_H

#include "bench.h"

#define RIG_BURST 32
#define RIG_PORTS_MAX 2

struct rig_plan {
	const char *driver;
	uint32_t frame_length;
	const char *program;	 /* of trivial.bpf.c, or NULL */
	bool second_port;	 /* of the same driver: the target of `redirect` */
	const char *socket_mode; /* of a socket, which the application then uses; or NULL */
	bool transmits;		 /* the application sends what it receives, and does not free it */
	const char *pool_ops;	 /* for pools without a cache; or NULL */
};

struct rig {
	struct rig_plan plan;
	unsigned int number;
	unsigned int port_count;
	uint16_t ports[RIG_PORTS_MAX];
	struct rte_mempool *pools[RIG_PORTS_MAX];
	struct xdpmd_object *object;
};

void rig_start_eal(void);

/* Also runs it until it is in a steady state. */
void rig_open(struct rig *rig, const struct rig_plan *plan);

/* Dies if a frame was lost, or if a model saw a mistake. */
void rig_close(struct rig *rig);

/* NULL detaches. */
void rig_attach(struct rig *rig, const char *program);

void rig_poll(const struct rig *rig, unsigned int bursts);

/* Frames that the first port has received. */
uint64_t rig_received(const struct rig *rig);

#endif
