/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ports whose probe failed. EAL carries on without them, and would hand the application the very
 * ports that they were to filter. So each is remembered, and holds the ports that it names.
 * All is under port_lock(), and a change under port_lock_for_change().
 */

#ifndef PORT_FAILED_PORT_H
#define PORT_FAILED_PORT_H

#include "port/base/backend.h"

struct named_port {
	struct named_port *next;
	bool certain; /* or else a stray word of the devargs, which counts if a port is so called */
	char name[RTE_ETH_NAME_MAX_LEN];
};

struct failed_port {
	struct failed_port *next;
	char name[RTE_DEV_NAME_MAX_LEN];
	char cause[XDP_ERROR_SIZE];
	struct named_port *named; /* by any of its probes, since a later one may be worse */
	uintptr_t devargs;	  /* where EAL kept those of the last probe */
};

/* The oldest, or NULL. Whether there is one may be asked without the lock. */
struct failed_port *failed_port_first(void);
struct failed_port *failed_port_find(const char *name);

/* Records xdpmd_last_error() as the cause. With no `tables`, the devargs name no port. */
int failed_port_add(const char *name, const char *devargs, const struct port_arg *const *tables);

/* Gives back the ports that no other names, with a line of `level` in the log. Accepts NULL. */
void failed_port_forget(struct failed_port *failed, uint32_t level);

#endif
