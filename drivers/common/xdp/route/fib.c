/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The FIBs are of the tree type: the direct tables would take 32 MiB each for a single route.
 * IPv6 addresses pass as void pointers, which fit the types of every DPDK release.
 */

#include "xdp/route/fib.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include <rte_byteorder.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_fib.h>
#include <rte_fib6.h>
#include <rte_lcore.h>
#include <rte_memory.h>
#include <rte_rib.h>
#include <rte_rib6.h>

#include "xdp/base/error.h"
#include "xdp/base/helper.h"

/* One of the two is NULL. */
struct xdp_fib {
	struct rte_fib *v4;
	struct rte_fib6 *v6;
};

static void *
run_eal_init(void *error)
{
	static char lcores[32];
	static char *arguments[] = {"xdpmd",	      "--no-huge", "--no-shconf", "--no-pci",
				    "--no-telemetry", "-m",	   "512",	  "--log-level",
				    "*:critical",     "--lcores",  lcores};

	snprintf(lcores, sizeof(lcores), "0@%d", sched_getcpu());
	*(int *)error = rte_eal_init(RTE_DIM(arguments), arguments) < 0 ? rte_errno : 0;
	return NULL;
}

/* EAL pins the thread that starts it and makes that an lcore, so give it one to spoil. */
static int
need_eal(void)
{
	static int error;
	pthread_t thread;

	if (error == 0 && rte_lcore_count() == 0) {
		int result = pthread_create(&thread, NULL, run_eal_init, &error);

		if (result != 0)
			return xdp_fail(result, "cannot start a thread: %s", strerror(result));
		pthread_join(thread, NULL);
	}
	if (error != 0)
		return xdp_fail(error, "cannot start EAL for the routes: %s", rte_strerror(error));
	return 0;
}

struct xdp_fib *
xdp_fib_new(uint32_t family, uint32_t capacity)
{
	static unsigned int serial;
	char name[sizeof("xdpmd4294967295")];

	if (need_eal() < 0)
		return NULL;

	struct xdp_fib *fib = calloc(1, sizeof(*fib));

	if (fib == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	snprintf(name, sizeof(name), "xdpmd%u", serial++);
	if (family == AF_INET)
		fib->v4 = rte_fib_create(
			name, SOCKET_ID_ANY,
			&(struct rte_fib_conf){.type = RTE_FIB_DUMMY, .max_routes = capacity});
	else
		fib->v6 = rte_fib6_create(
			name, SOCKET_ID_ANY,
			&(struct rte_fib6_conf){.type = RTE_FIB6_DUMMY, .max_routes = capacity});
	if (fib->v4 == NULL && fib->v6 == NULL) {
		free(fib);
		xdp_fail(ENOMEM, "EAL has no memory for a table of %u routes: %s", capacity,
			 rte_strerror(rte_errno));
		return NULL;
	}
	return fib;
}

void
xdp_fib_free(struct xdp_fib *fib)
{
	if (fib == NULL)
		return;
	rte_fib_free(fib->v4);
	rte_fib6_free(fib->v6);
	free(fib);
}

static uint32_t
host_order(const void *address)
{
	rte_be32_t value;

	memcpy(&value, address, sizeof(value));
	return rte_be_to_cpu_32(value);
}

void
xdp_fib_set(struct xdp_fib *fib, const void *prefix, uint8_t length, const void *hop)
{
	if (fib->v4 != NULL && hop != NULL)
		rte_fib_add(fib->v4, host_order(prefix), length, (uintptr_t)hop);
	else if (fib->v4 != NULL)
		rte_fib_delete(fib->v4, host_order(prefix), length);
	else if (hop != NULL)
		rte_fib6_add(fib->v6, prefix, length, (uintptr_t)hop);
	else
		rte_fib6_delete(fib->v6, prefix, length);
}

void *
xdp_fib_get(const struct xdp_fib *fib, const void *prefix, uint8_t length)
{
	uint64_t hop = 0;

	/* Without a node these leave `hop` alone. */
	if (fib->v4 != NULL)
		rte_rib_get_nh(
			rte_rib_lookup_exact(rte_fib_get_rib(fib->v4), host_order(prefix), length),
			&hop);
	else
		rte_rib6_get_nh(rte_rib6_lookup_exact(rte_fib6_get_rib(fib->v6), prefix, length),
				&hop);
	return xdp_pointer(hop);
}

void *
xdp_fib_match(const struct xdp_fib *fib, const void *address)
{
	uint64_t hop = 0;

	if (fib->v4 != NULL)
		rte_fib_lookup_bulk(fib->v4, &(uint32_t){host_order(address)}, &hop, 1);
	else
		rte_fib6_lookup_bulk(fib->v6, (void *)(uintptr_t)address, &hop, 1);
	return xdp_pointer(hop);
}
