/* SPDX-License-Identifier: BSD-3-Clause */

/* Which destination addresses a port receives. */

#include <errno.h>

#include "mac/backend.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"

#define CRC_POLYNOMIAL 0x04c11db7

unsigned int
mac_hash(const uint8_t *data, unsigned int length, unsigned int bits)
{
	uint32_t crc = UINT32_MAX;

	/* Shifting this way round gives the CRC with its bits already reversed. */
	for (unsigned int bit = 0; bit < length; bit++) {
		bool feedback = (crc >> 31) != (data[bit / 8] >> bit % 8 & 1u);

		crc = crc << 1 ^ (feedback ? CRC_POLYNOMIAL : 0);
	}
	return ~crc >> (32 - bits);
}

unsigned int
mac_address_hash(const uint8_t *address, unsigned int bits)
{
	return mac_hash(address, 8 * MAC_ADDRESS_SIZE, bits);
}

static bool
is_listed(const uint8_t (*list)[MAC_ADDRESS_SIZE], unsigned int count, const uint8_t *address)
{
	for (unsigned int i = 0; i < count; i++)
		if (memcmp(list[i], address, MAC_ADDRESS_SIZE) == 0)
			return true;
	return false;
}

bool
mac_filters_pass(const struct mac_filters *filters, const uint8_t *destination)
{
	if (filters->promiscuous ||
	    is_listed(filters->unicast, filters->unicast_count, destination))
		return true;
	if (!(destination[0] & RTE_ETHER_GROUP_ADDR))
		return false;
	return filters->all_multicast ||
	       rte_is_broadcast_ether_addr((const struct rte_ether_addr *)destination) ||
	       is_listed(filters->multicast, filters->multicast_count, destination);
}

int
mac_filters_apply(struct mac_backend *backend)
{
	struct mac_port *hardware = backend->hardware;
	const struct mac_filters *old = backend->software_filters;
	struct mac_filters *copy = &backend->filter_copies[old == &backend->filter_copies[0]];
	int result = backend->device->driver->set_filters(hardware);

	if (result < 0)
		return result;
	*copy = hardware->filters;

	bool screens = (hardware->filter_in_software && !copy->promiscuous) || copy->checks_vlan ||
		       copy->has_stripped || copy->timesync;

	__atomic_store_n(&backend->software_filters, screens ? copy : NULL, __ATOMIC_RELEASE);
	return 0;
}

int
mac_filters_change(struct mac_backend *backend, const struct mac_filters *filters)
{
	struct mac_port *hardware = backend->hardware;
	struct mac_filters old = hardware->filters;
	int result = 0;

	hardware->filters = *filters;
	if (backend->running && !backend->failed)
		result = mac_filters_apply(backend);
	if (result < 0)
		hardware->filters = old;
	/* A burst may still be reading the copy that the next change overwrites. */
	xdp_synchronize();
	return result;
}

/* Takes the lock, which finish() gives back. */
static struct mac_filters
begin(struct rte_eth_dev *dev)
{
	port_lock_for_change();
	return mac_port_of(dev)->filters;
}

static int
finish(struct rte_eth_dev *dev, const struct mac_filters *filters)
{
	int result = port_report(port_of(dev),
				 mac_filters_change(mac_backend_of(port_of(dev)), filters));

	port_unlock();
	return result;
}

/* ethdev's list as it will be with `address`, which may be NULL, at `index`. */
static void
list_addresses(struct rte_eth_dev *dev, struct mac_filters *filters, uint32_t index,
	       const struct rte_ether_addr *address)
{
	filters->unicast_count = 0;
	for (uint32_t i = 0; i < mac_port_of(dev)->device->capabilities.unicast_addresses; i++) {
		const struct rte_ether_addr *entry =
			i == index ? address : &dev->data->mac_addrs[i];

		if (entry != NULL && !rte_is_zero_ether_addr(entry))
			memcpy(filters->unicast[filters->unicast_count++], entry, MAC_ADDRESS_SIZE);
	}
}

int
mac_set_address(struct port *port, struct rte_ether_addr *address)
{
	struct mac_backend *backend = mac_backend_of(port);
	struct mac_filters filters = backend->hardware->filters;

	list_addresses(port->dev, &filters, 0, address);

	int result = mac_filters_change(backend, &filters);

	if (result == 0)
		memcpy(backend->hardware->address, address, MAC_ADDRESS_SIZE);
	return result;
}

static int
add_address(struct rte_eth_dev *dev, struct rte_ether_addr *address, uint32_t index,
	    uint32_t pool __rte_unused)
{
	struct mac_filters filters = begin(dev);

	list_addresses(dev, &filters, index, address);
	return finish(dev, &filters);
}

static void
remove_address(struct rte_eth_dev *dev, uint32_t index)
{
	add_address(dev, NULL, index, 0);
}

static int
set_multicast_list(struct rte_eth_dev *dev, struct rte_ether_addr *addresses, uint32_t count)
{
	if (count > MAC_MULTICAST_MAX)
		return port_report(
			port_of(dev),
			xdp_fail(ENOSPC, "more than %u multicast addresses: use all-multicast mode",
				 MAC_MULTICAST_MAX));
	for (uint32_t i = 0; i < count; i++)
		if (!rte_is_multicast_ether_addr(&addresses[i]))
			return port_report(
				port_of(dev),
				xdp_fail(EINVAL, "the multicast list holds a unicast address"));

	struct mac_filters filters = begin(dev);

	filters.multicast_count = count;
	for (uint32_t i = 0; i < count; i++)
		memcpy(filters.multicast[i], &addresses[i], MAC_ADDRESS_SIZE);
	return finish(dev, &filters);
}

#define MODE_SETTER(name, member, value)                                                           \
	static int name(struct rte_eth_dev *dev)                                                   \
	{                                                                                          \
		struct mac_filters filters = begin(dev);                                           \
                                                                                                   \
		filters.member = (value);                                                          \
		return finish(dev, &filters);                                                      \
	}

MODE_SETTER(promiscuous_enable, promiscuous, true)
MODE_SETTER(promiscuous_disable, promiscuous, false)
MODE_SETTER(allmulticast_enable, all_multicast, true)
MODE_SETTER(allmulticast_disable, all_multicast, false)

void
mac_add_filter_ops(struct eth_dev_ops *ops)
{
	ops->promiscuous_enable = promiscuous_enable;
	ops->promiscuous_disable = promiscuous_disable;
	ops->allmulticast_enable = allmulticast_enable;
	ops->allmulticast_disable = allmulticast_disable;
	ops->mac_addr_add = add_address;
	ops->mac_addr_remove = remove_address;
	ops->set_mc_addr_list = set_multicast_list;
}
