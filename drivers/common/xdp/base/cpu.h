/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * CPUs, and the grace periods that let programs and map entries be replaced under them.
 *
 * A thread is a reader only between xdp_cpu_enter() and xdp_cpu_leave(), so an application
 * reports no quiescent states and an lcore that has stopped polling holds up nobody.
 */

#ifndef XDP_BASE_CPU_H
#define XDP_BASE_CPU_H

#include <rte_rcu_qsbr.h>

#include "xdp/base/run.h"

/* Room behind each struct xdp_run for the stacks and saved registers of compiled code. */
#define XDP_CPU_STATES_SIZE (256 * 1024)
/* The rest is for scouts. */
#define XDP_CPU_MEMORY (1024 * 1024)

/* Allocates the CPUs once. Whoever creates a map, a program or a port calls it. */
int xdp_cpu_init(void);

/* Makes the calling thread, which is no lcore, the only user of `cpu`. For tools and tests. */
void xdp_cpu_bind(unsigned int cpu);

/* These nest. Threads that have no CPU of their own take turns on the last one. */
struct xdp_run *xdp_cpu_enter(void);
void xdp_cpu_leave(struct xdp_run *run);

/*
 * A grace period is over once each thread that was inside at its start has left. Later ones have
 * larger tokens. Never wait from inside, nor with a lock held.
 */
uint64_t xdp_grace_start(void);
bool xdp_grace_is_over(uint64_t token);
void xdp_grace_wait(uint64_t token);

static inline void
xdp_synchronize(void)
{
	xdp_grace_wait(xdp_grace_start());
}

/* Lets a layer above give its lock away for each wait. Call it before EAL starts. */
void xdp_grace_watch(void (*callback)(bool waiting));

/*
 * These nest around a change that must not sit out a runaway program. Meanwhile a grace period that
 * is overdue asks the runs under way to end. Other changes, such as those of maps, abort no frame.
 */
void xdp_hurry_begin(void);
void xdp_hurry_end(void);

#endif
