/* SPDX-License-Identifier: BSD-3-Clause */

/* The address entries, the multicast hash, and the filtering and stripping of VLAN tags. */

#include <string.h>

#include <rte_ether.h>

#include "dwmac.h"

/* Firmware may have left one in entry 0. The device tree's takes precedence. */
void
dwmac_read_address(struct mac_device *device, uint8_t *address)
{
	const rte_le32_t words[] = {
		rte_cpu_to_le_32(mac_read32(device, DWMAC_ADDRESS_LOW(0))),
		rte_cpu_to_le_32(mac_read32(device, DWMAC_ADDRESS_HIGH(0))),
	};
	struct rte_ether_addr given;
	struct rte_ether_addr found;

	memcpy(&given, address, sizeof(given));
	memcpy(&found, words, sizeof(found));
	if (rte_is_zero_ether_addr(&given) && rte_is_valid_assigned_ether_addr(&found))
		memcpy(address, &found, sizeof(found));
}

/* NULL disables the entry. The low word commits the pair. */
void
dwmac_write_address(struct mac_device *device, unsigned int entry, const uint8_t *address)
{
	rte_le32_t words[2] = {0};

	if (address != NULL)
		memcpy(words, address, MAC_ADDRESS_SIZE);
	mac_write32(device, DWMAC_ADDRESS_HIGH(entry),
		    rte_le_to_cpu_32(words[1]) | (address != NULL ? DWMAC_ADDRESS_ENABLE : 0));
	mac_write32(device, DWMAC_ADDRESS_LOW(entry), rte_le_to_cpu_32(words[0]));
}

/* Groups take the entries that unicast leaves. Returns how many got one. */
static unsigned int
write_entries(struct mac_port *port)
{
	const struct mac_filters *filters = &port->filters;
	unsigned int groups = 0;

	for (unsigned int entry = 0; entry < port->device->capabilities.unicast_addresses;
	     entry++) {
		const uint8_t *address = NULL;

		if (entry < filters->unicast_count)
			address = filters->unicast[entry];
		else if (groups < filters->multicast_count)
			address = filters->multicast[groups++];
		dwmac_write_address(port->device, entry, address);
	}
	return groups;
}

/* Returns the bits of the filter register that let the groups from `first` on pass. */
static uint32_t
write_hash(struct mac_port *port, unsigned int first)
{
	const struct mac_filters *filters = &port->filters;
	unsigned int size =
		dwmac_get(DWMAC_FEATURE1_HASH_BINS, dwmac_of(port->device)->features[1]);
	uint32_t table[DWMAC_HASH_WORDS] = {0};

	if (size == 0)
		return first < filters->multicast_count ? DWMAC_FILTER_ALL_MULTICAST : 0;
	for (unsigned int i = first; i < filters->multicast_count; i++) {
		unsigned int bin = mac_address_hash(filters->multicast[i], 5 + size);

		table[bin / 32] |= DWMAC_BIT(bin % 32);
	}
	for (unsigned int i = 0; i < 1u << size; i++)
		mac_write32(port->device, DWMAC_HASH_TABLE(i), table[i]);
	return DWMAC_FILTER_HASH_MULTICAST | DWMAC_FILTER_HASH_OR_EXACT;
}

static uint32_t
vlan_bins(const struct mac_filters *filters)
{
	uint32_t bins = 0;

	for (unsigned int id = 0; id < MAC_VLANS; id++)
		if (mac_vlan_passes(filters, id))
			bins |= DWMAC_BIT(mac_hash((uint8_t[]){id & UINT8_MAX, id >> 8},
						   DWMAC_VLAN_ID_BITS, DWMAC_VLAN_HASH_BITS));
	return bins;
}

/* Returns the bit of the filter register that turns the VLAN hash on, if that is to be used. */
static uint32_t
write_vlans(struct mac_port *port)
{
	const struct mac_filters *filters = &port->filters;
	bool hashes = filters->checks_vlan &&
		      (dwmac_of(port->device)->features[0] & DWMAC_FEATURE0_VLAN_HASH);
	uint32_t control = hashes ? DWMAC_VLAN_TAG_HASH | DWMAC_VLAN_TAG_ID_ONLY : 0;

	/* The two go together, so a descriptor has a tag only if its frame has lost it. */
	if (filters->strips_tags)
		control |= dwmac_put(DWMAC_VLAN_TAG_STRIP, DWMAC_VLAN_TAG_STRIP_ALWAYS) |
			   DWMAC_VLAN_TAG_TO_DESCRIPTOR;
	if (hashes)
		mac_write32(port->device, DWMAC_VLAN_HASH, vlan_bins(filters));
	mac_write32(port->device, DWMAC_VLAN_TAG, control);
	return hashes ? DWMAC_FILTER_VLAN : 0;
}

/* A pause that the MAC has obeyed must not be forwarded to another link. */
uint32_t
dwmac_control_frame_filter(const struct mac_port *port)
{
	bool passes = port->filters.promiscuous && !port->link.obeys_pause;

	return passes ? dwmac_put(DWMAC_FILTER_CONTROL, DWMAC_FILTER_CONTROL_PASS) : 0;
}

int
dwmac_set_filters(struct mac_port *port)
{
	const struct mac_filters *filters = &port->filters;
	unsigned int exact = write_entries(port);
	uint32_t mode = write_hash(port, exact);

	mode |= write_vlans(port);
	if (filters->promiscuous)
		mode |= DWMAC_FILTER_PROMISCUOUS | dwmac_control_frame_filter(port);
	if (filters->all_multicast)
		mode |= DWMAC_FILTER_ALL_MULTICAST;
	mac_write32(port->device, DWMAC_FILTER, mode);
	port->filter_in_software = exact < filters->multicast_count && !filters->promiscuous &&
				   !filters->all_multicast;
	return 0;
}
