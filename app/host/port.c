/* SPDX-License-Identifier: BSD-3-Clause */

#include "port.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_cycles.h>
#include <rte_errno.h>
#include <rte_rcu_qsbr.h>
#include <rte_string_fns.h>

#include "log.h"
#include "xdpmd.h"
#include "xdpmd_config.h"

/* The Rx ring holds what arrives while its lcore sleeps. net_tap has Linux's queue for that. */
#define RX_DESCRIPTORS 1024
#define TX_DESCRIPTORS 512
#define TAP_DESCRIPTORS 16

/* In DPDK 22.11, net_tap's start overruns a message that has to hold a file for each queue. */
#define TAP_QUEUES_MAX (RTE_MP_MAX_FD_NUM / 2u)

#define RETRY_DOUBLINGS_MAX 6u

static int
check(const struct port *port, const char *action, int result)
{
	if (result == 0)
		return 0;
	return fail("%s cannot %s: %s", port->name, action, rte_strerror(abs(result)));
}

static bool
has_driver(const struct port *port, const char *driver)
{
	struct rte_eth_dev_info info;

	return rte_eth_dev_info_get(port->id, &info) == 0 && strcmp(info.driver_name, driver) == 0;
}

/*
 * net_xdp has interrupts too, but over net_tap they can come before the signal without which that
 * driver reads nothing, and a NIC may have to give up queues or its link's vector for them.
 */
static bool
is_mac(const struct port *port)
{
	static const char *const drivers[] = {XDPMD_MACS, "net_dwmac_pci"};

	for (size_t i = 0; i < RTE_DIM(drivers); i++)
		if (has_driver(port, drivers[i]))
			return true;
	return false;
}

static void
set_needs_reset(struct port *port, bool needs)
{
	__atomic_store_n(&port->needs_reset, needs, __ATOMIC_RELAXED);
}

static int
on_reset_event(uint16_t id __rte_unused, enum rte_eth_event_type event __rte_unused, void *port,
	       void *details __rte_unused)
{
	set_needs_reset(port, true);
	return 0;
}

uint32_t
port_ifindex(uint16_t id)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};

	if (xdpmd_port_query(id, &info) < 0)
		return 0;
	xdpmd_object_close(info.object);
	return info.ifindex;
}

int
port_init(struct port *port, uint16_t id, const char *name, const struct resources *resources)
{
	struct rte_eth_dev_info info;

	*port = (struct port){.id = id, .resources = resources, .mtu = RTE_ETHER_MTU};
	rte_strlcpy(port->name, name, sizeof(port->name));
	pthread_mutex_init(&port->tx_lock, NULL);
	port->ifindex = port_ifindex(id);
	port->has_interrupts = is_mac(port);
	if (check(port, "describe itself", rte_eth_dev_info_get(id, &info)) < 0)
		return -1;

	unsigned int most = RTE_MIN(info.max_rx_queues, info.max_tx_queues);

	if (strcmp(info.driver_name, "net_tap") == 0)
		most = RTE_MIN(most, TAP_QUEUES_MAX);
	if (most == 0)
		return fail("%s cannot both receive and send", name);
	port->queues = RTE_MIN(rte_lcore_count(), most);
	return check(
		port, "be watched",
		rte_eth_dev_callback_register(id, RTE_ETH_EVENT_INTR_RESET, on_reset_event, port));
}

unsigned int
port_mbufs(const struct port *port)
{
	return port->queues * (port->is_tap ? TAP_DESCRIPTORS : RX_DESCRIPTORS + TX_DESCRIPTORS);
}

static int
configure(const struct port *port)
{
	struct rte_eth_conf conf = {.rxmode.mtu = port->mtu};
	struct rte_eth_dev_info info;
	int result = rte_eth_dev_info_get(port->id, &info);

	if (result != 0)
		return result;

	uint64_t hashes =
		info.flow_type_rss_offloads & (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP);

	/* RSS in software would not spread the program, and its queues overflow during a nap. */
	if (port->queues > 1 && hashes != 0 &&
	    !(xdpmd_port_software_offloads(port->id) & RTE_ETH_RX_OFFLOAD_RSS_HASH)) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf.rss_hf = hashes;
	}
	/* xdpmd watches its links anyway, and reading one then costs no access to the PHY. */
	conf.intr_conf.lsc = port->ifindex != 0 && (*info.dev_flags & RTE_ETH_DEV_INTR_LSC);
	conf.intr_conf.rxq = port->has_interrupts;
	return rte_eth_dev_configure(port->id, port->queues, port->queues, &conf);
}

static int
set_up_queues(const struct port *port)
{
	uint16_t rx = port->is_tap ? TAP_DESCRIPTORS : RX_DESCRIPTORS, tx = TX_DESCRIPTORS;
	int socket = rte_eth_dev_socket_id(port->id);
	int result = rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &rx, &tx);

	for (uint16_t i = 0; i < port->queues && result == 0; i++) {
		result = rte_eth_rx_queue_setup(port->id, i, rx, socket, NULL,
						port->resources->pool);
		if (result == 0)
			result = rte_eth_tx_queue_setup(port->id, i, tx, socket, NULL);
	}
	return result;
}

/* A port that lacks a mode has no filter to open. */
static int
check_filter(const struct port *port, int result)
{
	return check(port, "set its filter", result == -ENOTSUP ? 0 : result);
}

/* Linux announces no change of an interface's groups, and IPv6 needs its own at once. */
static int
set_filters(const struct port *port)
{
	if (port->is_tap)
		return 0;

	int result = rte_eth_allmulticast_enable(port->id);

	if (check_filter(port, result) < 0)
		return -1;
	return check_filter(port, port->promiscuous || result == -ENOTSUP
					  ? rte_eth_promiscuous_enable(port->id)
					  : rte_eth_promiscuous_disable(port->id));
}

static void
open_gate(struct port *port)
{
	__atomic_store_n(&port->open, true, __ATOMIC_RELEASE);
}

static void
shut_gate(struct port *port)
{
	__atomic_store_n(&port->open, false, __ATOMIC_RELAXED);
	rte_rcu_qsbr_synchronize(port->resources->lcores, RTE_QSBR_THRID_INVALID);
}

static int
prepare(const struct port *port)
{
	if (check(port, "be configured", configure(port)) < 0)
		return -1;
	return check(port, "set up its queues", set_up_queues(port));
}

int
port_start(struct port *port)
{
	if (prepare(port) < 0)
		return -1;

	int result = rte_eth_dev_start(port->id);

	/* The kernel does not lend its line, and the driver has said why. */
	if (result == -ENXIO && port->has_interrupts) {
		say("%s goes without interrupts", port->name);
		port->has_interrupts = false;
		if (prepare(port) < 0)
			return -1;
		result = rte_eth_dev_start(port->id);
	}
	if (check(port, "start", result) < 0 || set_filters(port) < 0)
		return -1;
	open_gate(port);
	return 0;
}

void
port_stop(struct port *port)
{
	shut_gate(port);
	check(port, "stop", rte_eth_dev_stop(port->id));
}

bool
port_has_link(const struct port *port)
{
	struct rte_eth_link link;

	return port_is_open(port) && rte_eth_link_get_nowait(port->id, &link) == 0 &&
	       link.link_status == RTE_ETH_LINK_UP;
}

int
port_set_mtu(struct port *port, uint16_t mtu)
{
	uint16_t old = port->mtu;

	port->mtu = mtu;
	/* The next start applies it. */
	if (!port_is_open(port))
		return 0;

	int result = rte_eth_dev_set_mtu(port->id, mtu);

	if (result != -EBUSY && result != -ENOTSUP) {
		port->mtu = result == 0 ? mtu : old;
		return check(port, "take that MTU", result);
	}
	say("%s restarts for its new MTU", port->name);
	port_stop(port);
	if (port_start(port) == 0)
		return 0;
	port->mtu = old;
	set_needs_reset(port, true);
	return -1;
}

void
port_set_promiscuous(struct port *port, bool promiscuous)
{
	port->promiscuous = promiscuous;
	if (port_is_open(port))
		set_filters(port);
}

/* As under Linux, a port that is down runs no program, and takes no redirected frame. */
void
port_set_disabled(struct port *port, bool disabled)
{
	port->disabled = disabled;
	if (disabled)
		port_stop(port);
	else if (port_start(port) < 0)
		set_needs_reset(port, true);
}

static void
reset(struct port *port)
{
	set_needs_reset(port, false);

	int result = rte_eth_dev_reset(port->id);

	/* A stop and a start are all that can be done for a port without a reset. */
	if (check(port, "be reset", result == -ENOTSUP ? 0 : result) == 0 &&
	    (port->disabled || port_start(port) == 0)) {
		port->failures = 0;
		say("%s has been reset", port->name);
		return;
	}

	unsigned int seconds = 1u << RTE_MIN(port->failures, RETRY_DOUBLINGS_MAX);

	port->failures++;
	port->next_reset_time = rte_get_timer_cycles() + seconds * rte_get_timer_hz();
	set_needs_reset(port, true);
	say("%s is out of service, and is tried again in %u s", port->name, seconds);
}

static bool
is_due(const struct port *port)
{
	return __atomic_load_n(&port->needs_reset, __ATOMIC_RELAXED) &&
	       rte_get_timer_cycles() >= port->next_reset_time;
}

/*
 * The two ports of a cpsw share its DMA engine, which is reset only while both are stopped. ethdev
 * does not tell which two those are. A retry spares the others, which may be of a sound device.
 */
static bool
is_reset_with(const struct port *port, const struct port *failed)
{
	return port == failed || (failed->failures == 0 && has_driver(failed, "net_cpsw") &&
				  has_driver(port, "net_cpsw"));
}

void
ports_recover(struct port *ports, unsigned int count)
{
	for (const struct port *failed = ports; failed < ports + count; failed++) {
		struct port *group[RTE_MAX_ETHPORTS];
		unsigned int size = 0;

		if (!is_due(failed))
			continue;
		for (unsigned int i = 0; i < count; i++)
			if (is_reset_with(&ports[i], failed))
				group[size++] = &ports[i];
		for (unsigned int i = 0; i < size; i++)
			port_stop(group[i]);
		for (unsigned int i = 0; i < size; i++)
			reset(group[i]);
	}
}
