/* SPDX-License-Identifier: BSD-3-Clause */

#include "workload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include <rte_ethdev.h>

/* A prime. Filling in such steps keeps the busy flows, which have low numbers, apart in memory. */
#define FILL_STEP 7919

static void
make_traffic(uint32_t number, void *key, void *value)
{
	*(struct flow *)key = flow_of(number);
	*(struct traffic *)value = (struct traffic){0};
}

static void
make_translation(uint32_t number, void *key, void *value)
{
	*(struct flow *)key = flow_of(number);
	*(struct flow *)value = flow_of(~number);
}

static void
make_connection(uint32_t number, void *key, void *value)
{
	*(struct flow *)key = flow_of(number);
	*(uint32_t *)value = number % BALANCER_SERVERS;
}

static void
make_spread_prefix(uint32_t number, void *key, void *value)
{
	*(struct prefix *)key = prefix_of(number);
	*(uint32_t *)value = XDP_PASS;
}

static void
make_clustered_prefix(uint32_t number, void *key, void *value)
{
	*(struct clustered_prefix *)key = clustered(prefix_of(number));
	*(uint32_t *)value = XDP_PASS;
}

static void
allow_every_source(struct subject *subject)
{
	subject_put(subject, "rules", &(struct prefix){0}, &(uint32_t){XDP_PASS});
}

static void
fill_ring(struct subject *subject)
{
	for (uint32_t i = 0; i < BALANCER_RING_SIZE; i++)
		subject_put(subject, "ring", &i, &(uint32_t){i % BALANCER_SERVERS});
}

/* clang-format off */
const struct workload workloads[WORKLOADS] = {
	{"firewall", "firewall", "firewall", "flows", make_traffic,
	 XDP_PASS, XDP_PASS, allow_every_source},
	{"translator", "translator", "translator", "translations", make_translation,
	 XDP_TX, XDP_DROP},
	{"balancer", "balancer", "balancer", "connections", make_connection,
	 XDP_TX, XDP_TX, fill_ring},
	{"spread prefixes", "prefixes", "by_spread_prefix", "spread", make_spread_prefix, XDP_PASS},
	{"clustered prefixes", "prefixes", "by_clustered_prefix", "cluster", make_clustered_prefix,
	 XDP_PASS},
	{"routes", "routes", "by_route", NULL, NULL, XDP_PASS},
};
/* clang-format on */

static void
fill_table(const struct workload *workload, struct subject *subject, uint32_t entries)
{
	const struct xdpmd_map *map = xdpmd_object_find_map(subject->object, workload->table);
	size_t key_size = xdpmd_map_key_size(map);
	size_t value_size = xdpmd_map_value_size(map);
	char *keys = must_allocate(entries, key_size);
	char *values = must_allocate(entries, value_size);

	for (size_t i = 0; i < entries; i++)
		workload->make_entry((uint64_t)i * FILL_STEP % entries, keys + i * key_size,
				     values + i * value_size);
	subject_put_many(subject, workload->table, keys, values, entries);
	free(keys);
	free(values);
}

/* The ring names no server yet. */
static void
set_up_balancer(struct subject *subject)
{
	struct endpoint service = {bpf_htonl(SERVICE_ADDRESS), bpf_htons(SERVICE_PORT),
				   PROTOCOL_UDP};

	subject_put(subject, "services", &service, &(uint32_t){0});
	for (uint32_t i = 0; i < BALANCER_SERVERS; i++)
		subject_put(subject, "servers", &i, &(struct server){mix(i), {2, 0, 0, 0, 1, i}});
	for (uint32_t i = 0; i < BALANCER_RING_SIZE; i++)
		subject_put(subject, "ring", &i, &(uint32_t){BALANCER_SERVERS});
}

/* They lead to any port. The process has one table, so a larger size must follow a smaller. */
static void
add_routes(uint32_t entries)
{
	struct xdpmd_port_info port = {.size = sizeof(port)};

	must(xdpmd_port_query(rte_eth_find_next_owned_by(0, RTE_ETH_DEV_NO_OWNER), &port));
	xdpmd_object_close(port.object);

	struct xdpmd_neighbour gateway = {
		sizeof(gateway), AF_INET, port.ifindex, {192, 0, 2, 254}, {2, 0, 0, 0, 0, 1}};
	struct xdpmd_route route = {sizeof(route), AF_INET, .ifindex = port.ifindex,
				    .gateway_family = AF_INET};

	must(xdpmd_neighbour_add(&gateway));
	memcpy(route.gateway, gateway.address, sizeof(route.gateway));
	for (uint32_t i = 0; i < entries; i++) {
		struct prefix prefix = prefix_of((uint64_t)i * FILL_STEP % entries);

		memcpy(route.prefix, &prefix.address, sizeof(prefix.address));
		route.prefix_length = prefix.length;
		must(xdpmd_route_add(&route));
	}
}

void
workload_open(const struct workload *workload, struct subject *subject, uint32_t entries,
	      bool with_kernel)
{
	subject_open(subject, built("app/bench", workload->object, ".bpf.o"));
	if (!with_kernel || workload->table == NULL)
		subject_leave_out_kernel(subject);
	if (workload->table != NULL)
		subject_resize(subject, workload->table,
			       entries + (workload->admit_new_flows != NULL ? LRU_SLACK : 0));
	subject_load(subject, NULL);
	if (workload->table != NULL)
		fill_table(workload, subject, entries);
	else
		add_routes(entries);
	if (workload == &workloads[WORKLOAD_BALANCER])
		set_up_balancer(subject);
}

void
workload_attach(const struct workload *workload, struct subject *subject, uint16_t port)
{
	for (uint32_t verdict = 0; verdict <= XDP_REDIRECT; verdict++)
		subject_put(subject, "verdicts", &verdict, &(struct traffic){0});
	must(xdpmd_port_attach(port, xdpmd_object_find_program(subject->object, workload->program),
			       0));
}

void
workload_check(const char *name, struct subject *subject, enum side side, uint32_t verdict,
	       uint64_t frames)
{
	struct traffic *counts = must_allocate(subject_cpu_count(), sizeof(*counts));
	uint64_t counted = 0;

	subject_get(subject, side, "verdicts", &verdict, counts);
	for (size_t cpu = 0; cpu < subject_cpu_count(); cpu++)
		counted += counts[cpu].frames;
	free(counts);
	if (counted != frames)
		die("%s: %s counted the right verdict %" PRIu64 " times in %" PRIu64 " frames",
		    name, side_names[side], counted, frames);
}
