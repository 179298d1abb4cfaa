/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/route/table.h"

#include <errno.h>

#include "xdp/base/error.h"

static struct xdpmd_map *
map_of(const struct route_table *table)
{
	return __atomic_load_n(&table->map, __ATOMIC_ACQUIRE);
}

static int
create(struct route_table *table)
{
	struct xdpmd_map *map = xdp_map_new(table->what, &table->attr);

	if (map == NULL || xdp_map_create(map) < 0) {
		xdp_map_unuse(map);
		return xdp_failure();
	}
	__atomic_store_n(&table->map, map, __ATOMIC_RELEASE);
	return 0;
}

bool
route_table_read(const struct route_table *table, const void *key, void *value)
{
	return map_of(table) != NULL && xdpmd_map_lookup(map_of(table), key, value) == 0;
}

static int
store(struct route_table *table, const void *key, const void *value)
{
	if (map_of(table) == NULL && create(table) < 0)
		return xdp_failure();

	int result = xdpmd_map_update(map_of(table), key, value, BPF_ANY);
	if (result == -ENOSPC || result == -E2BIG)
		return xdp_fail(ENOSPC, "more than %u %ss%s", table->attr.max_entries, table->what,
				table->attr.type == BPF_MAP_TYPE_LPM_TRIE ? " of one family" : "");
	return result;
}

int
route_table_change(struct route_table *table, const void *key, const void *value)
{
	if (value != NULL)
		return store(table, key, value);
	if (map_of(table) == NULL || xdpmd_map_delete(map_of(table), key) < 0)
		return xdp_fail(ENOENT, "no such %s", table->what);
	return 0;
}

int
route_table_each(const struct route_table *table, xdp_entry_fn *callback, void *context)
{
	return map_of(table) != NULL ? xdp_map_each_entry(map_of(table), callback, context) : 0;
}
