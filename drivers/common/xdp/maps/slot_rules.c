/* SPDX-License-Identifier: BSD-3-Clause */

/* What program arrays, maps of maps and redirect maps accept, in the kernel's order of checks. */

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/maps/control.h"
#include "xdp/maps/populate.h"
#include "xdp/maps/slots.h"
#include "xdp/maps/storage.h"

#define CPUMAP_QUEUE_SIZE_MAX 16384

static int
explain(const struct xdpmd_map *map, const void *key, int result)
{
	return map_explain(map, "update", key, result);
}

static bool
out_of_range(const struct xdpmd_map *map, const void *key)
{
	return !map_has(map, MAP_HASHED) && map_read_u32(key) >= map->attr.max_entries;
}

static int
store(struct xdpmd_map *map, const void *key, const struct map_slot_content *content)
{
	return explain(map, key, map_slots_store(map, key, content));
}

/* Checks the ifindex in `target`, and notes a socket's queue there. */
static int
resolve_interface(const struct xdpmd_map *map, struct xdp_target *target)
{
	bool wants_socket = map->attr.type == BPF_MAP_TYPE_XSKMAP;
	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_interface *interface = xdp_interface_find(target->value);
	bool known = interface != NULL;
	bool is_socket = known && interface->is_socket;

	target->queue = is_socket ? interface->queue : 0;
	xdp_cpu_leave(run);
	if (xdp_interface_is_standalone() && target->value != 0)
		return 0;
	if (!known)
		return xdp_fail(wants_socket ? EBADF : EINVAL, "map %s: no %s has ifindex %u",
				map->name, wants_socket ? "socket" : "port", target->value);
	if (is_socket != wants_socket)
		return xdp_fail(wants_socket ? EOPNOTSUPP : EINVAL,
				"map %s: ifindex %u is %s net_xsk socket", map->name, target->value,
				is_socket ? "a" : "no");
	return 0;
}

static int
check_queue(const struct xdpmd_map *map, const struct xdp_target *target)
{
	if (target->value > CPUMAP_QUEUE_SIZE_MAX)
		return xdp_fail(EOVERFLOW, "map %s: a queue of %u frames is over the limit of %u",
				map->name, target->value, CPUMAP_QUEUE_SIZE_MAX);
	if (target->key >= RTE_MAX_QUEUES_PER_PORT)
		return xdp_fail(ENODEV, "map %s: no port can have a queue %u", map->name,
				target->key);
	return 0;
}

static int
check_second_program(const struct xdpmd_map *map, const struct xdp_target *target)
{
	bool is_cpumap = map->attr.type == BPF_MAP_TYPE_CPUMAP;

	if (map->attr.value_size == sizeof(uint32_t))
		return xdp_fail(EINVAL, "map %s: its 4-byte values have no room for a program",
				map->name);
	if (target->code->kind != (is_cpumap ? XDP_ATTACH_CPUMAP : XDP_ATTACH_DEVMAP))
		return xdp_fail(EINVAL, "map %s: program %s is not in a section xdp/%s", map->name,
				target->code->name, is_cpumap ? "cpumap" : "devmap");
	if (target->value == 0 && !is_cpumap)
		return xdp_fail(EINVAL, "map %s: a program needs a port beside it", map->name);
	return 0;
}

static int
check_target_flags(const struct xdpmd_map *map, const void *key, uint64_t flags)
{
	bool is_xskmap = map->attr.type == BPF_MAP_TYPE_XSKMAP;
	bool present = map_slots_contain(map, key);

	if (flags == BPF_NOEXIST && (present || (!is_xskmap && !map_has(map, MAP_HASHED))))
		return explain(map, key, -EEXIST);
	if (flags == BPF_EXIST && !present && is_xskmap)
		return explain(map, key, -ENOENT);
	return 0;
}

static int
check_and_store_target(struct xdpmd_map *map, const void *key, struct map_slot_content *content,
		       uint64_t flags)
{
	struct xdp_target *target = &content->target;
	uint32_t type = map->attr.type;
	bool clears =
		target->value == 0 && (type == BPF_MAP_TYPE_DEVMAP || type == BPF_MAP_TYPE_CPUMAP);
	int result = 0;

	if (out_of_range(map, key))
		return explain(map, key, -E2BIG);
	if (type == BPF_MAP_TYPE_XSKMAP || (type == BPF_MAP_TYPE_DEVMAP_HASH && target->value == 0))
		result = resolve_interface(map, target);
	if (result == 0)
		result = check_target_flags(map, key, flags);
	if (result == 0 && type == BPF_MAP_TYPE_CPUMAP)
		result = check_queue(map, target);
	else if (result == 0 && type != BPF_MAP_TYPE_XSKMAP && !clears)
		result = resolve_interface(map, target);
	if (result == 0 && target->code != NULL)
		result = check_second_program(map, target);
	if (result < 0)
		return result;
	return clears ? map_slots_remove(map, key) : store(map, key, content);
}

/* The lock keeps an interface from being swept out between the check and the store. */
static int
store_target(struct xdpmd_map *map, const void *key, const void *value, struct xdp_code *code,
	     uint64_t flags)
{
	struct map_slot_content content = {
		.target.value = map_read_u32(value),
		.target.program_id = code != NULL ? code->resource.id : 0,
		.target.key = map_read_u32(key),
		.target.map_type = map->attr.type,
		.target.code = code,
	};

	return check_and_store_target(map, key, &content, flags);
}

static int
store_number(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags)
{
	if (map_has(map, MAP_OF_MAPS))
		return xdp_fail(EINVAL, "map %s holds maps, which a number cannot name", map->name);
	if (!map_has(map, MAP_OF_TARGETS) || (map->attr.value_size > sizeof(uint32_t) &&
					      (int32_t)map_read_u32((const char *)value + 4) > 0))
		return xdp_fail(EINVAL, "map %s: a number cannot name a program", map->name);
	return store_target(map, key, value, NULL, flags);
}

static int
store_program(struct xdpmd_map *map, const void *key, struct xdp_code *code)
{
	struct map_slot_content content = {.target.code = code};

	if (out_of_range(map, key))
		return explain(map, key, -E2BIG);

	int result = map_slots_bind(map, code->kind, code->frags);

	return result < 0 ? xdp_fail_in(result, "program %s", code->name)
			  : store(map, key, &content);
}

static int
store_code(struct xdpmd_map *map, const void *key, const void *value, struct xdp_code *code)
{
	if (map_has(map, MAP_OF_MAPS))
		return xdp_fail(EINVAL, "map %s: type %s holds no programs", map->name,
				map->type->name);
	if (LOAD(&map->users, RELAXED) == 0)
		return xdp_fail(EINVAL, "map %s: its object is closed", map->name);
	if (map_has(map, MAP_OF_TARGETS))
		return store_target(map, key, value, code, BPF_ANY);
	return store_program(map, key, code);
}

int
xdp_map_update_code(struct xdpmd_map *map, const void *key, const void *value,
		    struct xdp_code *code)
{
	int result = map_admit(map, MAP_NEEDS_KEY | MAP_NEEDS_WRITE, key, NULL);

	if (result < 0)
		return result;
	if (code == NULL)
		return xdp_fail(EINVAL, "map %s: the program is not loaded", map->name);
	if (map->type->ops != &map_slot_ops)
		return xdp_fail(EINVAL, "map %s: type %s holds no programs", map->name,
				map->type->name);
	if (map_has(map, MAP_OF_TARGETS) && value == NULL)
		return xdp_fail(EINVAL, "map %s: no value was given", map->name);
	return xdp_map_change(
		&(struct xdp_change){XDP_CHANGE_STORE, map, key, value, .code = code});
}

/* Programs are compiled against the template, so all that they rely on has to agree. */
static const char *
difference(const struct xdpmd_map *inner, const struct xdp_map_attr *wanted)
{
	const struct xdp_map_attr *attr = &inner->attr;
	bool fixed_length =
		(inner->type->ops == &map_array_ops || attr->type == BPF_MAP_TYPE_XSKMAP) &&
		!(attr->flags & BPF_F_INNER_MAP);

	if (attr->type != wanted->type)
		return "type";
	if (attr->key_size != wanted->key_size)
		return "key size";
	if (attr->value_size != wanted->value_size)
		return "value size";
	if (attr->flags != wanted->flags)
		return "flags";
	if (attr->lock_end != wanted->lock_end)
		return "spin lock";
	if (attr->timer_end != wanted->timer_end)
		return "timer";
	if (fixed_length && attr->max_entries != wanted->max_entries)
		return "max_entries";
	if (inner->frozen && !(wanted->flags & BPF_F_RDONLY_PROG))
		return "writability";
	return NULL;
}

static int
check_holds_maps(const struct xdpmd_map *map)
{
	if (!map_has(map, MAP_OF_MAPS))
		return xdp_fail(EINVAL, "map %s: type %s holds no maps", map->name,
				map->type->name);
	return 0;
}

static int
store_inner(struct xdpmd_map *map, const void *key, struct xdpmd_map *inner)
{
	if (check_holds_maps(map) < 0)
		return xdp_failure();
	if (out_of_range(map, key))
		return explain(map, key, -E2BIG);

	const char *differing = difference(inner, &map->inner->attr);

	if (differing != NULL)
		return xdp_fail(EINVAL, "map %s differs in its %s from the inner maps of %s",
				inner->name, differing, map->name);
	return store(map, key, &(struct map_slot_content){.inner = inner});
}

int
xdpmd_map_update_inner(struct xdpmd_map *map, const void *key, struct xdpmd_map *inner)
{
	if (map_admit(map, MAP_NEEDS_KEY | MAP_NEEDS_WRITE, key, NULL) < 0 ||
	    map_admit(inner, 0, NULL, NULL) < 0 || check_holds_maps(map) < 0)
		return xdp_failure();
	return xdp_map_change(&(struct xdp_change){XDP_CHANGE_STORE, map, key, .inner = inner});
}

int
map_slot_store(const struct xdp_change *change)
{
	struct xdpmd_map *map = change->map;
	int result;

	if (change->inner != NULL && LOAD(&map->meets_bursts, RELAXED))
		xdp_map_populate(change->inner);
	if (change->code != NULL && LOAD(&map->meets_bursts, RELAXED))
		xdp_code_populate(change->code);
	map_slots_begin(map);
	if (change->inner != NULL)
		result = store_inner(map, change->key, change->inner);
	else if (change->code != NULL)
		result = store_code(map, change->key, change->value, change->code);
	else
		result = store_number(map, change->key, change->value, change->flags);
	map_slots_end(map);
	return result;
}
