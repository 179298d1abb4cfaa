/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's address lookup engine. It never learns, as no dual-EMAC set-up lets it. */

#include "net/cpsw/model/state.h"
#include "model/ether.h"

#define ALL_PORTS 7
#define VID_MASK 0xfff
#define TAGGED_HEADER (MODEL_ETHER_HEADER + 4)

enum entry_type {
	ENTRY_FREE,
	ENTRY_ADDRESS,
	ENTRY_VLAN,
	ENTRY_ADDRESS_IN_VLAN,
};

/* In an entry's highest word. */
#define ENTRY_SECURE CPSW_BIT(0)
#define ENTRY_BLOCK CPSW_BIT(1)
#define ENTRY_PORTS_SHIFT 2

/* A VLAN's port masks, laid out alike in its entry and in UNKNOWN_VLAN. */
#define MEMBERS(vlan) ((vlan) & ALL_PORTS)
#define UNREGISTERED(vlan) ((vlan) >> 8 & ALL_PORTS)
#define REGISTERED(vlan) ((vlan) >> 16 & ALL_PORTS)
#define UNTAGGED(vlan) ((vlan) >> 24 & ALL_PORTS)
#define VLAN_UNAWARE 0x070707

static enum entry_type
type_of(const struct cpsw_ale_entry *entry)
{
	return entry->words[1] >> 28 & 3;
}

static unsigned int
vid_of(const struct cpsw_ale_entry *entry)
{
	return entry->words[1] >> 16 & VID_MASK;
}

static bool
is_set(struct cpsw_state *state, uint32_t control)
{
	return *cpsw_register(state, CPSW_ALE_CONTROL) & control;
}

static uint32_t
find_vlan(struct cpsw_state *state, unsigned int vid)
{
	if (!is_set(state, CPSW_ALE_VLAN_AWARE))
		return VLAN_UNAWARE;
	for (unsigned int i = 0; i < CPSW_ALE_ENTRIES; i++)
		if (type_of(&state->table[i]) == ENTRY_VLAN && vid_of(&state->table[i]) == vid)
			return state->table[i].words[0];
	return *cpsw_register(state, CPSW_ALE_UNKNOWN_VLAN);
}

static const struct cpsw_ale_entry *
find_address(const struct cpsw_state *state, const uint8_t *address, unsigned int vid)
{
	uint32_t high = address[0] << 8 | address[1];
	uint32_t low = (uint32_t)address[2] << 24 | address[3] << 16 | address[4] << 8 | address[5];

	for (unsigned int i = 0; i < CPSW_ALE_ENTRIES; i++) {
		const struct cpsw_ale_entry *entry = &state->table[i];

		if (entry->words[0] == low && (entry->words[1] & 0xffff) == high &&
		    (type_of(entry) == ENTRY_ADDRESS ||
		     (type_of(entry) == ENTRY_ADDRESS_IN_VLAN && vid_of(entry) == vid)))
			return entry;
	}
	return NULL;
}

static unsigned int
unicast_port(const struct cpsw_ale_entry *entry)
{
	return entry->words[2] >> ENTRY_PORTS_SHIFT & 3;
}

static bool
source_is_barred(const struct cpsw_ale_entry *entry, unsigned int from)
{
	return entry != NULL && ((entry->words[2] & ENTRY_BLOCK) ||
				 ((entry->words[2] & ENTRY_SECURE) && unicast_port(entry) != from));
}

static unsigned int
multicast_ports(const struct cpsw_ale_entry *entry, uint32_t vlan, uint32_t port_state)
{
	unsigned int needed = entry != NULL ? entry->words[1] >> 30 : 0;

	if (port_state < (needed != 0 ? needed : CPSW_ALE_PORT_FORWARD))
		return 0;
	return entry != NULL ? entry->words[2] >> ENTRY_PORTS_SHIFT & REGISTERED(vlan)
			     : UNREGISTERED(vlan);
}

static unsigned int
look_up(struct cpsw_state *state, unsigned int from, const uint8_t *frame,
	const struct cpsw_route *route, uint32_t vlan)
{
	uint32_t control = *cpsw_register(state, CPSW_ALE_PORTCTL(from));
	unsigned int vid = route->tci & VID_MASK;
	const struct cpsw_ale_entry *entry = find_address(state, frame, vid);

	if (((control & CPSW_ALE_PORT_DROP_UNTAGGED) && !route->tagged) ||
	    ((control & CPSW_ALE_PORT_CHECK_VLAN) && !(MEMBERS(vlan) & CPSW_BIT(from))) ||
	    source_is_barred(find_address(state, frame + 6, vid), from))
		return 0;
	if (model_is_multicast(frame))
		return multicast_ports(entry, vlan, cpsw_port_state(state, from));
	if (cpsw_port_state(state, from) != CPSW_ALE_PORT_FORWARD)
		return 0;
	if (entry != NULL)
		return entry->words[2] & ENTRY_BLOCK ? 0 : CPSW_BIT(unicast_port(entry));
	return is_set(state, CPSW_ALE_HOST_FLOOD) ? ALL_PORTS
						  : ALL_PORTS & ~CPSW_BIT(CPSW_HOST_PORT);
}

static unsigned int
enabled_ports(struct cpsw_state *state)
{
	unsigned int ports = 0;

	for (unsigned int port = 0; port < CPSW_PORTS; port++)
		if (cpsw_port_state(state, port) != CPSW_ALE_PORT_DISABLED)
			ports |= CPSW_BIT(port);
	return is_set(state, CPSW_ALE_ENABLE) ? ports : 0;
}

struct cpsw_route
cpsw_ale_route(struct cpsw_state *state, unsigned int from, unsigned int directed,
	       const uint8_t *frame, uint32_t length)
{
	struct cpsw_route route = {.tci = *cpsw_register(state, CPSW_PORT_VLAN(from))};
	unsigned int enabled = enabled_ports(state);
	uint32_t vlan;

	route.tagged = length >= TAGGED_HEADER && frame[12] == 0x81 && frame[13] == 0;
	if (route.tagged) {
		uint16_t tci = frame[14] << 8 | frame[15];

		route.tci = tci & VID_MASK ? tci : tci | (route.tci & VID_MASK);
	}
	if (!(enabled & CPSW_BIT(from)))
		return route;
	vlan = find_vlan(state, route.tci & VID_MASK);
	route.untagged = UNTAGGED(vlan);
	if (directed != 0)
		route.ports = CPSW_BIT(directed);
	else if (from != CPSW_HOST_PORT && is_set(state, CPSW_ALE_BYPASS))
		route.ports = CPSW_BIT(CPSW_HOST_PORT);
	else
		route.ports = look_up(state, from, frame, &route, vlan) & MEMBERS(vlan);
	route.ports &= enabled & ~CPSW_BIT(from);
	return route;
}
