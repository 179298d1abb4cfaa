/* SPDX-License-Identifier: BSD-3-Clause */

#include "fixture.h"

struct xdpmd_map *
make_outer_map(const struct xdp_map_attr *attr, const struct xdp_map_attr *inner)
{
	struct xdpmd_map *map = xdp_map_new("tested", attr);

	assert_non_null(map);
	map->inner = inner != NULL ? xdp_map_new("template", inner) : NULL;
	assert_ok(xdp_map_create(map));
	return map;
}

struct xdpmd_map *
make_map(const struct xdp_map_attr *attr)
{
	return make_outer_map(attr, NULL);
}

struct xdp_run *
this_run(void)
{
	struct xdp_run *run = xdp_cpu_enter();

	xdp_cpu_leave(run);
	return run;
}

int64_t
call_helper(const struct xdp_helper *helper, uint64_t r1, uint64_t r2, uint64_t r3, uint64_t r4)
{
	struct xdp_run *run = xdp_cpu_enter();
	uint64_t args[XDP_HELPER_ARGS] = {r1, r2, r3, r4};

	for (int i = 0; i < XDP_HELPER_ARGS; i++)
		if (helper->args[i].kind == XDP_ARG_RUN)
			args[i] = ADDRESS(run);

	int64_t result = helper->call(args[0], args[1], args[2], args[3], args[4]);

	xdp_cpu_leave(run);
	return result;
}

void *
program_lookup(struct xdpmd_map *map, const void *key)
{
	return xdp_pointer(
		call_helper(&xdp_helper_map_lookup_elem, ADDRESS(map), ADDRESS(key), 0, 0));
}

int
program_update(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags)
{
	return call_helper(&xdp_helper_map_update_elem, ADDRESS(map), ADDRESS(key), ADDRESS(value),
			   flags);
}

int
program_delete(struct xdpmd_map *map, const void *key)
{
	return call_helper(&xdp_helper_map_delete_elem, ADDRESS(map), ADDRESS(key), 0, 0);
}

uint64_t
value_of(struct xdpmd_map *map, const void *key)
{
	uint64_t value = 0;

	assert_in_range(xdpmd_map_buffer_size(map), 1, sizeof(value));
	assert_ok(xdpmd_map_lookup(map, key, &value));
	return value;
}
