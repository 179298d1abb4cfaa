/* SPDX-License-Identifier: BSD-3-Clause */

/* Neighbours: one hash table for both families. */

#include <errno.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/route/routes.h"
#include "xdp/route/table.h"

struct key {
	uint32_t ifindex;
	uint32_t family;
	uint8_t address[16];
};

struct value {
	struct xdp_neighbour best; /* of the first owner */
	uint8_t owners;		   /* a bit for each */
	uint8_t macs[1 + XDP_FEEDS_MAX][6];
};

static struct route_table table = {
	"neighbour",
	{BPF_MAP_TYPE_HASH, sizeof(struct key), sizeof(struct value), XDP_NEIGHBOURS_MAX}};

/* A change reads a value before it writes one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* In place, since a look-up would have to wait for a copy. */
static inline void
make_key(struct key *key, uint32_t ifindex, uint32_t family, const void *address)
{
	*key = (struct key){ifindex, family};
	xdp_address_copy(key->address, address, family);
}

struct xdp_neighbour *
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
	struct value value;

	make_key(&key, xdp_interface_own_ifindex(neighbour->ifindex), neighbour->family,
		 neighbour->address);
	if (!route_table_read(&table, &key, &value) || (value.owners & 1 << XDP_GIVEN) == 0)
		return false;
	memcpy(neighbour->mac, value.macs[XDP_GIVEN], sizeof(neighbour->mac));
	return true;
}

bool
route_take_use(const struct xdpmd_neighbour *neighbour)
{
	struct xdp_run *run = xdp_cpu_enter();
	struct xdp_neighbour *found =
		xdp_neighbour_find(neighbour->ifindex, neighbour->family, neighbour->address);
	bool used = found != NULL && __atomic_exchange_n(&found->used, false, __ATOMIC_RELAXED);

	xdp_cpu_leave(run);
	return used;
}

int
xdp_neighbour_check(const struct xdpmd_neighbour *neighbour)
{
	if (route_check_header("neighbour", neighbour->size, sizeof(*neighbour),
			       neighbour->family) < 0)
		return xdp_failure();
	return neighbour->ifindex != 0 ? 0 : xdp_fail(EINVAL, "a neighbour needs an ifindex");
}

/* A NULL `mac` deletes. */
static int
change_value(const struct key *key, uint8_t owner, const uint8_t *mac)
{
	struct value value = {.owners = 0};

	route_table_read(&table, key, &value);
	if (mac != NULL) {
		value.owners |= 1 << owner;
		memcpy(value.macs[owner], mac, sizeof(value.macs[owner]));
	} else if (value.owners & 1 << owner) {
		value.owners &= ~(1 << owner);
	} else {
		return xdp_fail(ENOENT, value.owners != 0 ? "that neighbour is followed from Linux"
							  : "no such neighbour");
	}
	if (value.owners == 0)
		return route_table_change(&table, key, NULL);
	memcpy(value.best.mac, value.macs[__builtin_ctz(value.owners)], sizeof(value.best.mac));
	return route_table_change(&table, key, &value);
}

int
route_change_neighbour(uint8_t owner, const struct xdpmd_neighbour *neighbour, bool adds)
{
	if (xdp_neighbour_check(neighbour) < 0)
		return xdp_failure();

	struct key key;

	make_key(&key, neighbour->ifindex, neighbour->family, neighbour->address);
	pthread_mutex_lock(&lock);

	int result = change_value(&key, owner, adds ? neighbour->mac : NULL);

	pthread_mutex_unlock(&lock);
	return result;
}

struct walk {
	neighbour_visit_fn *callback;
	void *context;
};

static int
visit_value(void *context, const struct xdp_change *entry)
{
	const struct walk *walk = context;
	const struct key *key = entry->key;
	const struct value *value = entry->value;
	struct xdpmd_neighbour neighbour = {sizeof(neighbour), key->family, key->ifindex};
	int result = 0;

	memcpy(neighbour.address, key->address, sizeof(neighbour.address));
	for (uint8_t owner = 0; owner <= XDP_FEEDS_MAX && result == 0; owner++) {
		memcpy(neighbour.mac, value->macs[owner], sizeof(neighbour.mac));
		if (value->owners & 1 << owner)
			result = walk->callback(walk->context, &neighbour, owner);
	}
	return result;
}

int
route_each_neighbour(neighbour_visit_fn *callback, void *context)
{
	return route_table_each(&table, visit_value, &(struct walk){callback, context});
}
