/* SPDX-License-Identifier: BSD-3-Clause */

#include "host.h"

#include <stdlib.h>
#include <string.h>

#include <rte_devargs.h>
#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_rcu_qsbr.h>

#include "log.h"

#define POOL_CACHE 256
/* For frames that wait in CPUMAP queues and sockets. */
#define SPARE_MBUFS 4096
/* Beside the MTU: a MAC's head room, the Ethernet header with two tags, and a NIC's rounding. */
#define BUFFER_OVERHEAD (256 + 64)
#define BUFFER_STEP 1024

static bool
has_port(const struct rte_devargs *devargs)
{
	struct rte_eth_dev_info info;
	uint16_t id;

	if (rte_eth_dev_get_port_by_name(devargs->name, &id) == 0)
		return true;
	/* Some drivers name their ports otherwise, and a PCI address has a short form. */
	for (id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (rte_eth_dev_is_valid_port(id) && rte_eth_dev_info_get(id, &info) == 0 &&
		    rte_dev_devargs(info.device) == devargs)
			return true;
	return false;
}

/* EAL carries on without a device that it cannot probe. */
static int
require_devices(void)
{
	const struct rte_devargs *devargs = NULL;
	int result = 0;

	while ((devargs = rte_devargs_next(NULL, devargs)) != NULL)
		if (devargs->policy != RTE_DEV_BLOCKED && !has_port(devargs))
			result = fail("%s gave no port: it is missing, or its probe failed",
				      devargs->name);
	return result;
}

static struct port *
add_port(struct host *host, uint16_t id)
{
	struct port *port = &host->ports[host->port_count];
	char name[RTE_ETH_NAME_MAX_LEN] = "";

	rte_eth_dev_get_name_by_port(id, name);
	if (port_init(port, id, name, &host->resources) < 0)
		return NULL;
	host->port_count++;
	return port;
}

static int
add_our_ports(struct host *host)
{
	uint16_t id;

	RTE_ETH_FOREACH_DEV(id)
		if (port_ifindex(id) != 0 && add_port(host, id) == NULL)
			return -1;
	return host->port_count > 0 ? 0 : fail("there is no xdpmd port: give one with --vdev");
}

static int
find_id(const struct host *host, const char *word)
{
	char known[256] = "", *end;
	unsigned long number = strtoul(word, &end, 10);
	uint16_t id;

	if (rte_eth_dev_get_port_by_name(word, &id) == 0)
		return id;
	if (*end == '\0' && number < RTE_MAX_ETHPORTS && rte_eth_dev_is_valid_port(number))
		return number;
	for (unsigned int i = 0; i < host->port_count && strlen(known) + 1 < sizeof(known); i++)
		if (host->ports[i].ifindex != 0)
			snprintf(known + strlen(known), sizeof(known) - strlen(known), " %s",
				 host->ports[i].name);
	return fail("there is no port %s; xdpmd's are:%s", word, known);
}

/* A port that has no peer yet. One of another driver is used only if it is named. */
static struct port *
claim(struct host *host, const char *word)
{
	struct rte_eth_dev_owner owner;
	int id = find_id(host, word);

	if (id < 0)
		return NULL;
	if (rte_eth_dev_owner_get(id, &owner) == 0 && owner.id != RTE_ETH_DEV_NO_OWNER) {
		say("%s belongs to another port: name that one", word);
		return NULL;
	}
	for (struct port *port = host->ports; port < host->ports + host->port_count; port++) {
		if (port->id == id && port->peer == NULL)
			return port;
		if (port->id == id) {
			say("%s is named twice: a port has one --tap or one --join", port->name);
			return NULL;
		}
	}
	return add_port(host, id);
}

static int
join(struct host *host, struct port *port, const char *word)
{
	/* Taken, so that it is not joined to itself. */
	port->peer = port;
	port->peer = claim(host, word);
	if (port->peer == NULL)
		return -1;
	port->peer->peer = port;
	return 0;
}

static int
add_tap(struct host *host, struct port *port, const char *name)
{
	if (port->ifindex == 0)
		return fail("%s is not an xdpmd port: put net_xdp over it", port->name);
	if (tap_create(&host->taps[host->tap_count++], port, &host->ports[host->port_count], name) <
	    0)
		return -1;
	host->port_count++;
	return 0;
}

static int
pair_ports(struct host *host, const struct options *options)
{
	for (unsigned int i = 0; i < options->pairing_count; i++) {
		const struct pairing *pairing = &options->pairings[i];
		struct port *port = claim(host, pairing->port);

		if (port == NULL ||
		    (pairing->is_tap ? add_tap : join)(host, port, pairing->other) < 0)
			return -1;
	}
	return 0;
}

static int
allocate(struct host *host, const struct options *options)
{
	struct resources *resources = &host->resources;
	unsigned int lcores = rte_lcore_count();
	unsigned int mbufs = SPARE_MBUFS + lcores * 2 * POOL_CACHE;
	uint16_t room = RTE_ALIGN_CEIL(options->mtu + BUFFER_OVERHEAD, BUFFER_STEP);

	for (unsigned int i = 0; i < host->port_count; i++)
		mbufs += port_mbufs(&host->ports[i]);
	if (options->mbufs != 0)
		mbufs = options->mbufs;
	room = RTE_PKTMBUF_HEADROOM + RTE_MAX(room, (uint16_t)RTE_MBUF_DEFAULT_DATAROOM);
	resources->lcores =
		rte_zmalloc(NULL, rte_rcu_qsbr_get_memsize(lcores), RTE_CACHE_LINE_SIZE);
	if (resources->lcores != NULL && rte_rcu_qsbr_init(resources->lcores, lcores) == 0)
		resources->pool = rte_pktmbuf_pool_create("xdpmd_host", mbufs, POOL_CACHE, 0, room,
							  rte_socket_id());
	if (resources->pool == NULL)
		return fail("no memory for %u mbufs of %u bytes: give EAL more, or lower --mbufs",
			    mbufs, room);
	return 0;
}

static int
start_ports(struct host *host, const struct options *options)
{
	for (struct port *port = host->ports; port < host->ports + host->port_count; port++) {
		if (port->is_tap)
			continue;
		port->mtu = options->mtu;
		/* Only a port with a tap is a station with an address of its own. */
		port->promiscuous = port->peer == NULL || !port->peer->is_tap;
		if (port_start(port) < 0)
			return -1;
		if (port->peer == NULL)
			say("%s has no --tap or --join, so the frames that it passes are dropped",
			    port->name);
	}
	for (unsigned int i = 0; i < host->tap_count; i++)
		if (tap_start(&host->taps[i]) < 0)
			return -1;
	return 0;
}

int
host_open(struct host *host, const struct options *options)
{
	if (require_devices() < 0 || add_our_ports(host) < 0 || pair_ports(host, options) < 0 ||
	    allocate(host, options) < 0)
		return -1;
	return start_ports(host, options);
}

void
host_close(struct host *host)
{
	struct rte_mempool *pool = host->resources.pool;

	/* Every port first, since the rings of each hold frames that the others have redirected. */
	for (unsigned int i = 0; pool != NULL && i < host->port_count; i++)
		port_stop(&host->ports[i]);
	for (unsigned int i = 0; i < host->port_count; i++)
		rte_eth_dev_close(host->ports[i].id);
	for (unsigned int i = 0; i < host->tap_count; i++)
		interface_close(&host->taps[i].interface);
	rte_free(host->resources.lcores);
	if (pool != NULL && !rte_mempool_full(pool))
		say("the ports have kept %u mbufs", rte_mempool_in_use_count(pool));
	else
		rte_mempool_free(pool);
}
