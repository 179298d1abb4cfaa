/* SPDX-License-Identifier: BSD-3-Clause */

/* Which frames the model's MAC accepts, and the queue that each goes to. */

#include <string.h>

#include <linux/if_ether.h>

#include "net/dwmac/model/state.h"
#include "model/ether.h"

#define CRC_POLYNOMIAL UINT32_C(0xedb88320)
#define TAG_PRIORITY DWMAC_BITS(15, 13)

int
dwmac_tag_of(const struct dwmac_model *mac, const struct model_frame *frame)
{
	uint16_t type = model_load16(frame->data + 2 * ETH_ALEN);
	bool service_tags = DWMAC_REG(mac, DWMAC_VLAN_TAG) & DWMAC_VLAN_TAG_S_TAGS;

	if (frame->length < ETH_HLEN + DWMAC_TAG ||
	    (type != ETH_P_8021Q && !(type == ETH_P_8021AD && service_tags)))
		return -1;
	return model_load16(frame->data + ETH_HLEN);
}

static bool
matches_entry(const struct dwmac_model *mac, const uint8_t *address)
{
	unsigned int extra = dwmac_get(DWMAC_FEATURE0_EXTRA_ADDRESSES, mac->features[0]);

	for (unsigned int i = 0; i <= extra; i++)
		if ((i == 0 || (DWMAC_REG(mac, DWMAC_ADDRESS_HIGH(i)) & DWMAC_ADDRESS_ENABLE)) &&
		    memcmp(mac->core.addresses[i], address, ETH_ALEN) == 0)
			return true;
	return false;
}

static bool
matches_hash(const struct dwmac_model *mac, const uint8_t *address)
{
	unsigned int bin = model_address_hash(
		address, 5 + dwmac_get(DWMAC_FEATURE1_HASH_BINS, mac->features[1]));

	return DWMAC_REG(mac, DWMAC_HASH_TABLE(bin / 32)) & DWMAC_BIT(bin % 32);
}

static bool
passes_address(const struct dwmac_model *mac, const uint8_t *address)
{
	uint32_t filter = DWMAC_REG(mac, DWMAC_FILTER);
	bool multicast = model_is_multicast(address);

	if (filter & DWMAC_FILTER_PROMISCUOUS)
		return true;
	if (model_is_broadcast(address))
		return !(filter & DWMAC_FILTER_NO_BROADCAST);
	if (multicast && (filter & DWMAC_FILTER_ALL_MULTICAST))
		return true;
	if (!(filter & (multicast ? DWMAC_FILTER_HASH_MULTICAST : DWMAC_FILTER_HASH_UNICAST)))
		return matches_entry(mac, address);
	return matches_hash(mac, address) ||
	       ((filter & DWMAC_FILTER_HASH_OR_EXACT) && matches_entry(mac, address));
}

static unsigned int
vlan_bin(uint32_t id)
{
	uint32_t crc = UINT32_MAX;
	unsigned int bin = 0;

	for (int bit = 0; bit < DWMAC_VLAN_ID_BITS; bit++)
		crc = crc >> 1 ^ ((crc ^ id >> bit) & 1 ? CRC_POLYNOMIAL : 0);
	for (int bit = 0; bit < DWMAC_VLAN_HASH_BITS; bit++)
		bin = bin << 1 | (~crc >> bit & 1);
	return bin;
}

static bool
passes_tag(const struct dwmac_model *mac, int tag)
{
	uint32_t control = DWMAC_REG(mac, DWMAC_VLAN_TAG);
	uint32_t id = dwmac_get(DWMAC_VLAN_TAG_ID, tag);

	if (tag < 0 || !(DWMAC_REG(mac, DWMAC_FILTER) & DWMAC_FILTER_VLAN))
		return true;
	return id == dwmac_get(DWMAC_VLAN_TAG_ID, control) ||
	       ((control & DWMAC_VLAN_TAG_HASH) &&
		(DWMAC_REG(mac, DWMAC_VLAN_HASH) & DWMAC_BIT(vlan_bin(id))));
}

bool
dwmac_passes_filters(const struct dwmac_model *mac, const struct model_frame *frame)
{
	uint32_t filter = DWMAC_REG(mac, DWMAC_FILTER);

	if (model_load16(frame->data + 2 * ETH_ALEN) == ETH_P_PAUSE)
		return dwmac_get(DWMAC_FILTER_CONTROL, filter) == DWMAC_FILTER_CONTROL_PASS;
	return passes_address(mac, frame->data) && passes_tag(mac, dwmac_tag_of(mac, frame));
}

unsigned int
dwmac_queue_for(const struct dwmac_model *mac, const struct model_frame *frame)
{
	uint32_t route = DWMAC_REG(mac, DWMAC_RXQ_ROUTE);
	int tag = dwmac_tag_of(mac, frame);

	if ((route & DWMAC_RXQ_ROUTE_MULTICAST_ON) && model_is_multicast(frame->data))
		return dwmac_get(DWMAC_RXQ_ROUTE_MULTICAST, route);
	if (tag < 0)
		return dwmac_get(DWMAC_RXQ_ROUTE_UNTAGGED, route);
	for (unsigned int queue = 0; queue < DWMAC_MAX_QUEUES; queue++)
		if (dwmac_get(DWMAC_QUEUE_BYTE(queue),
			      DWMAC_REG(mac, DWMAC_RXQ_PRIORITIES(queue))) &
		    DWMAC_BIT(dwmac_get(TAG_PRIORITY, tag)))
			return queue;
	return 0;
}
