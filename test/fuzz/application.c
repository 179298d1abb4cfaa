/* SPDX-License-Identifier: BSD-3-Clause */

/* The application that the targets for requests share. */

#include <sched.h>
#include <stdio.h>

#include <rte_bus_vdev.h>
#include <rte_eal.h>
#include <rte_ethdev.h>

#include "fuzz.h"
#include "xdp/registry/registry.h"

uint16_t
fuzz_port(void)
{
	static uint16_t port_id = RTE_MAX_ETHPORTS;
	char lcores[32];
	char *arguments[] = {"fuzz",	   "--no-huge",	     "--no-shconf",
			     "--no-pci",   "--no-telemetry", "--log-level",
			     "*:critical", "--lcores",	     lcores};

	if (port_id != RTE_MAX_ETHPORTS)
		return port_id;
	snprintf(lcores, sizeof(lcores), "0@%d", sched_getcpu());
	REQUIRE(rte_eal_init(RTE_DIM(arguments), arguments) >= 0);
	REQUIRE(rte_vdev_init("net_null0", "") == 0);
	REQUIRE(rte_vdev_init("net_xdp0", "port=net_null0") == 0);
	REQUIRE(rte_eth_dev_get_port_by_name("net_xdp0", &port_id) == 0);
	return port_id;
}

unsigned int
fuzz_count_loaded(void)
{
	unsigned int count = 0;

	for (int kind = XDP_RESOURCE_PROGRAM; kind <= XDP_RESOURCE_BTF; kind++)
		for (uint32_t id = 0; (id = xdp_registry_next_id(kind, id)) != 0;)
			count++;
	return count;
}
