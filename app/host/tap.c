/* SPDX-License-Identifier: BSD-3-Clause */

#include "tap.h"

#include <errno.h>
#include <net/if.h>
#include <string.h>

#include <rte_dev.h>

#include "log.h"
#include "options.h"

static const char *
name_of(const struct tap *tap)
{
	return tap->port->peer->name;
}

static int
check(const struct tap *tap, int result)
{
	if (result == -ENODEV)
		return fail("%s has been deleted, or moved to another namespace", name_of(tap));
	return result < 0 ? fail("%s: netlink: %s", name_of(tap), strerror(-result)) : 0;
}

int
tap_create(struct tap *tap, struct port *port, struct port *own, const char *name)
{
	char device[RTE_ETH_NAME_MAX_LEN], arguments[sizeof("iface=") + IF_NAMESIZE];
	uint16_t id;

	/* net_tap would join a tap of that name, and take a share of its frames. */
	if (if_nametoindex(name) != 0)
		return fail("there is already an interface named %s", name);
	snprintf(device, sizeof(device), "net_tap_host%u", port->id);
	snprintf(arguments, sizeof(arguments), "iface=%s", name);
	if (rte_eal_hotplug_add("vdev", device, arguments) != 0 ||
	    rte_eth_dev_get_port_by_name(device, &id) != 0)
		return fail(
			"cannot create the interface %s, which takes CAP_NET_ADMIN, /dev/net/tun "
			"and DPDK's net_tap driver",
			name);
	if (port_init(own, id, name, port->resources) < 0)
		return -1;
	own->is_tap = true;
	own->peer = port;
	port->peer = own;
	tap->port = port;
	return check(tap, interface_open(&tap->interface, name));
}

int
tap_start(struct tap *tap)
{
	struct port *own = tap->port->peer;

	/* First, since the link-local IPv6 address is made of it as the interface comes up. */
	if (rte_eth_macaddr_get(tap->port->id, &tap->address) != 0 ||
	    rte_eth_dev_default_mac_addr_set(own->id, &tap->address) != 0)
		return fail("%s cannot take the address of %s", own->name, tap->port->name);
	if (port_start(own) < 0 ||
	    check(tap, interface_set_mtu(&tap->interface, tap->port->mtu)) < 0)
		return -1;
	return tap_keep_in_step(tap);
}

static int
agree_on_address(struct tap *tap, struct rte_ether_addr *of_linux)
{
	const struct port *port = tap->port;

	if (!rte_is_same_ether_addr(of_linux, &tap->address)) {
		int result = rte_eth_dev_default_mac_addr_set(port->id, of_linux);

		if (result != 0)
			say("%s keeps its address, as %s refuses the new one: %s", name_of(tap),
			    port->name, strerror(-result));
	}
	if (rte_eth_macaddr_get(port->id, &tap->address) != 0 ||
	    rte_is_same_ether_addr(of_linux, &tap->address))
		return 0;
	return interface_set_address(&tap->interface, &tap->address);
}

static int
agree_on_mtu(const struct tap *tap, uint32_t of_linux)
{
	struct port *port = tap->port;

	if (of_linux == port->mtu)
		return 0;
	if (of_linux > TAP_MTU_MAX)
		say("%s: net_tap carries an MTU of at most %d", name_of(tap), TAP_MTU_MAX);
	else if (port_set_mtu(port, of_linux) == 0)
		return 0;
	say("%s keeps its MTU of %u", name_of(tap), port->mtu);
	return interface_set_mtu(&tap->interface, port->mtu);
}

static int
show_link(const struct tap *tap, bool carrier)
{
	bool link = port_has_link(tap->port);

	if (link == carrier)
		return 0;
	say("%s: the link of %s is %s", name_of(tap), tap->port->name, link ? "up" : "down");
	return interface_set_carrier(&tap->interface, link);
}

int
tap_keep_in_step(struct tap *tap)
{
	struct port *port = tap->port;
	struct interface_state state;

	if (check(tap, interface_read(&tap->interface, &state)) < 0 ||
	    check(tap, agree_on_address(tap, &state.address)) < 0)
		return -1;
	/* Before the MTU, which only a running port can refuse. */
	if (state.up == port->disabled)
		port_set_disabled(port, !state.up);
	if (state.promiscuous != port->promiscuous)
		port_set_promiscuous(port, state.promiscuous);
	if (check(tap, agree_on_mtu(tap, state.mtu)) < 0)
		return -1;
	return check(tap, show_link(tap, state.carrier));
}
