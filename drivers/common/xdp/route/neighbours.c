/* SPDX-License-Identifier: BSD-3-Clause */

/* Neighbours: one hash table for both families. */

#include <errno.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/route/routes.h"
#include "xdp/route/table.h"

struct key {
	uint32_t ifindex;
	uint32_t family;
	uint8_t address[16];
};

static struct route_table table = {"neighbour",
				   {BPF_MAP_TYPE_HASH, sizeof(struct key),
				    sizeof(struct xdpmd_neighbour), XDP_NEIGHBOURS_MAX}};

/* In place, since a look-up would have to wait for a copy. */
static inline void
make_key(struct key *key, uint32_t ifindex, uint32_t family, const void *address)
{
	*key = (struct key){ifindex, family};
	xdp_address_copy(key->address, address, family);
}

const struct xdpmd_neighbour *
xdp_neighbour_find(uint32_t ifindex, uint32_t family, const void *address)
{
	struct key key;

	make_key(&key, ifindex, family, address);
	return route_table_find(&table, &key, NULL);
}

bool
xdp_neighbour_note(uint32_t ifindex, uint32_t family, const void *address, struct map_notes *notes)
{
	struct key key;

	make_key(&key, ifindex, family, address);
	return route_table_note(&table, &key, notes);
}

bool
xdp_neighbour_read(struct xdpmd_neighbour *neighbour)
{
	struct key key;

	make_key(&key, xdp_interface_own_ifindex(neighbour->ifindex), neighbour->family,
		 neighbour->address);
	return route_table_read(&table, &key, neighbour);
}

int
xdp_neighbour_check(const struct xdpmd_neighbour *neighbour)
{
	if (route_check_header("neighbour", neighbour->size, sizeof(*neighbour),
			       neighbour->family) < 0)
		return xdp_failure();
	return neighbour->ifindex != 0 ? 0 : xdp_fail(EINVAL, "a neighbour needs an ifindex");
}

int
route_change_neighbour(const struct xdpmd_neighbour *neighbour, bool adds)
{
	if (xdp_neighbour_check(neighbour) < 0)
		return xdp_failure();

	struct key key;

	make_key(&key, neighbour->ifindex, neighbour->family, neighbour->address);
	return route_table_change(&table, &key, adds ? neighbour : NULL);
}

int
route_each_neighbour(xdp_entry_fn *callback, void *context)
{
	return route_table_each(&table, XDP_CHANGE_ADD_NEIGHBOUR, callback, context);
}
