/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/slots.h"

#include <pthread.h>
#include <stddef.h>
#include <sys/queue.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/maps/storage.h"
#include "xdp/maps/users.h"

#define NO_SLOT UINT32_MAX

/* How many slots are searched for callees under the lock. */
#define CALLEE_SEARCH_MAX 65536

struct slots {
	/* For each slot NULL, or a struct xdp_code, xdpmd_map or xdp_target. */
	void **entries;
	/* Where keys are no slot numbers: a hash map from the one to the other. */
	struct xdpmd_map *index;
	uint32_t end; /* no slot from here on has been used */
	/* An inner map that has left its slot, but that running programs may still hold. */
	struct xdpmd_map *leaving;

	/* Two for each slot: one is filled while programs may still read the other. */
	struct xdp_target *targets;
	/* Entries that were taken out, and are let go once the grace period of `token` is over. */
	void **retired;
	uint32_t retired_count;
	uint64_t token; /* 0 once the map has settled */
	uint32_t first_free;
	bool lost_program; /* and nobody has heard of that yet */

	/* The map has lost its users, and holds its inner maps by plain references. */
	bool abandoned;
	bool bound;
	bool frags;
	enum xdp_attach_kind kind;

	struct xdpmd_map *map;
	LIST_ENTRY(slots) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(slots_list, slots) all_slots = LIST_HEAD_INITIALIZER(all_slots);
static uint64_t program_changes;

static inline uint32_t
slot_of(const struct xdpmd_map *map, const void *key)
{
	const struct slots *slots = map->storage;

	if (likely(slots->index == NULL))
		return map_read_u32(key);

	const unsigned long *slot = map_hash_find(slots->index, key);

	return slot != NULL ? LOAD(slot, RELAXED) : NO_SLOT;
}

static inline void *
entry_in(const struct xdpmd_map *map, uint32_t slot)
{
	const struct slots *slots = map->storage;

	return slot < map->attr.max_entries ? LOAD(&slots->entries[slot], ACQUIRE) : NULL;
}

static void *
next_entry(const struct xdpmd_map *map, uint32_t *cursor)
{
	const struct slots *slots = map->storage;
	void *entry = NULL;

	while (entry == NULL && *cursor < LOAD(&slots->end, RELAXED))
		entry = entry_in(map, (*cursor)++);
	return entry;
}

struct xdpmd_map *
xdp_map_inner(const struct xdpmd_map *map, const void *key)
{
	return entry_in(map, slot_of(map, key));
}

const struct xdp_target *
xdp_map_target(const struct xdpmd_map *map, uint32_t key)
{
	return entry_in(map, slot_of(map, &key));
}

struct xdpmd_map *
xdp_map_next_inner(const struct xdpmd_map *map, uint32_t *cursor)
{
	const struct slots *slots = map->storage;
	struct xdpmd_map *inner = next_entry(map, cursor);

	if (inner != NULL || *cursor == NO_SLOT)
		return inner;
	/* Last: whoever has seen its slot change sees it here. */
	*cursor = NO_SLOT;
	return LOAD(&slots->leaving, ACQUIRE);
}

const struct xdp_target *
xdp_map_next_target(const struct xdpmd_map *map, uint32_t *cursor)
{
	return next_entry(map, cursor);
}

bool
map_slots_contain(const struct xdpmd_map *map, const void *key)
{
	return entry_in(map, slot_of(map, key)) != NULL;
}

uint64_t
map_program_changes(void)
{
	pthread_mutex_lock(&lock);
	uint64_t changes = program_changes;
	pthread_mutex_unlock(&lock);

	return changes;
}

void
map_hold_callees(const struct xdpmd_map *map, int32_t key, struct map_callees *callees)
{
	const struct slots *slots = map->storage;
	uint32_t count = 0;

	pthread_mutex_lock(&lock);

	uint32_t end = key >= 0 ? key + 1U : slots->end <= CALLEE_SEARCH_MAX ? slots->end : 0;

	for (uint32_t slot = RTE_MAX(key, 0); slot < end; slot++)
		if (entry_in(map, slot) != NULL && count++ < MAP_CALLEES_MAX)
			callees->keys[count - 1] = slot;
	callees->version = map->version;
	callees->count = count <= MAP_CALLEES_MAX ? count : 0;
	for (uint32_t i = 0; i < callees->count; i++)
		callees->codes[i] = xdp_code_get(entry_in(map, callees->keys[i]));
	pthread_mutex_unlock(&lock);
}

static size_t
visible_offset(const struct xdpmd_map *map)
{
	return map->attr.type == BPF_MAP_TYPE_XSKMAP ? offsetof(struct xdp_target, queue) : 0;
}

static XDP_HELPER(program_lookup)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	const char *entry = entry_in(map, slot_of(map, xdp_pointer(r2)));

	return entry != NULL ? (uintptr_t)(entry + visible_offset(map)) : 0;
}

static struct xdp_code *
code_of(const struct xdpmd_map *map, void *entry)
{
	if (map_has(map, MAP_OF_TARGETS))
		return ((struct xdp_target *)entry)->code;
	return map_has(map, MAP_OF_MAPS) ? NULL : entry;
}

struct xdp_code *
xdp_map_next_code(const struct xdpmd_map *map, uint32_t *cursor)
{
	for (void *entry; (entry = next_entry(map, cursor)) != NULL;)
		if (code_of(map, entry) != NULL)
			return code_of(map, entry);
	return NULL;
}

static void *
hold(struct xdpmd_map *map, uint32_t slot, const struct map_slot_content *content)
{
	struct slots *slots = map->storage;

	if (map_has(map, MAP_OF_MAPS))
		return slots->abandoned ? xdp_map_get(content->inner) : xdp_map_use(content->inner);
	xdp_code_use(content->target.code);
	if (!map_has(map, MAP_OF_TARGETS))
		return content->target.code;

	struct xdp_target *target = &slots->targets[(size_t)slot * 2];

	if (target == slots->entries[slot])
		target++;
	*target = content->target;
	return target;
}

/* Returns the old entry. */
static void *
publish(struct xdpmd_map *map, uint32_t slot, void *entry)
{
	struct slots *slots = map->storage;
	void *old = slots->entries[slot];

	if (map_has(map, MAP_OF_MAPS))
		STORE(&slots->leaving, old, RELEASE);
	if (map->attr.type == BPF_MAP_TYPE_PROG_ARRAY)
		STORE(&map->version, ++program_changes, RELAXED);
	if (entry == NULL)
		slots->first_free = RTE_MIN(slots->first_free, slot);
	else if (slot >= slots->end)
		STORE(&slots->end, slot + 1, RELAXED);
	/* Last, so that a program that has found the entry finds it in a walk too. */
	STORE(&slots->entries[slot], entry, RELEASE);
	return old;
}

static void
retire(struct xdpmd_map *map, void *old)
{
	struct slots *slots = map->storage;

	if (old == NULL)
		return;
	/* A retired inner map is always held as by a user. */
	if (map_has(map, MAP_OF_MAPS) && slots->abandoned)
		xdp_map_put(xdp_map_use(old));
	slots->retired[slots->retired_count++] = old;
	slots->token = xdp_grace_start();
}

/* Gives the lock away meanwhile, since this may be the end of other maps. */
static void
let_go_of_retired(struct xdpmd_map *map)
{
	struct slots *slots = map->storage;
	void *entry = slots->retired[--slots->retired_count];
	struct xdp_code *code = code_of(map, entry);

	slots->lost_program |= code != NULL;
	pthread_mutex_unlock(&lock);
	xdp_code_unuse_quietly(code);
	xdp_map_unuse(map_has(map, MAP_OF_MAPS) ? entry : NULL);
	pthread_mutex_lock(&lock);
}

/*
 * Finishes the changes that have been made to the map, by any thread. It is called with the lock
 * and returns with it, but waits without.
 */
static void
settle(struct xdpmd_map *map)
{
	struct slots *slots = map->storage;

	for (uint64_t token; (token = slots->token) != 0;) {
		if (!xdp_grace_is_over(token)) {
			pthread_mutex_unlock(&lock);
			xdp_grace_wait(token);
			pthread_mutex_lock(&lock);
		} else if (slots->leaving != NULL) {
			/* The checks of later runs may be looking at it. */
			STORE(&slots->leaving, NULL, RELAXED);
			slots->token = xdp_grace_start();
		} else if (slots->retired_count > 0) {
			let_go_of_retired(map);
		} else {
			slots->token = 0;
		}
	}
}

void
map_slots_begin(struct xdpmd_map *map)
{
	pthread_mutex_lock(&lock);
	settle(map);
}

void
map_slots_end(struct xdpmd_map *map)
{
	struct slots *slots = map->storage;

	settle(map);

	const bool lost_program = slots->lost_program;

	slots->lost_program = false;
	pthread_mutex_unlock(&lock);
	if (lost_program)
		xdp_users_changed();
}

static void
each_held(const struct xdpmd_map *map, xdp_held_fn *callback, void *context)
{
	const struct slots *slots = map->storage;
	uint32_t cursor = 0, retired = slots->retired_count;
	void *entry;

	while ((entry = retired > 0 ? slots->retired[--retired] : next_entry(map, &cursor)) != NULL)
		if (code_of(map, entry) != NULL)
			callback(context, code_of(map, entry), NULL);
		else if (map_has(map, MAP_OF_MAPS) && callback(context, NULL, entry))
			each_held(entry, callback, context);
}

void
xdp_map_each_held(const struct xdpmd_map *map, xdp_held_fn *callback, void *context)
{
	pthread_mutex_lock(&lock);
	each_held(map, callback, context);
	pthread_mutex_unlock(&lock);
}

/* Loading unchanged rules again then waits for nothing. */
static bool
holds_already(const struct xdpmd_map *map, const void *entry,
	      const struct map_slot_content *content)
{
	const struct xdp_target *target = entry;

	if (!map_has(map, MAP_OF_TARGETS))
		return entry ==
		       (map_has(map, MAP_OF_MAPS) ? (void *)content->inner : content->target.code);
	return target != NULL && target->value == content->target.value &&
	       target->queue == content->target.queue && target->code == content->target.code;
}

static uint32_t
free_slot(const struct xdpmd_map *map)
{
	struct slots *slots = map->storage;

	while (entry_in(map, slots->first_free) != NULL)
		slots->first_free++;
	return slots->first_free;
}

int
map_slots_store(struct xdpmd_map *map, const void *key, const struct map_slot_content *content)
{
	struct slots *slots = map->storage;
	unsigned long slot = slot_of(map, key);
	bool is_new_key = slots->index != NULL && slot == NO_SLOT;

	if (is_new_key)
		slot = free_slot(map);
	if (slot >= map->attr.max_entries)
		return -E2BIG;
	if (holds_already(map, slots->entries[slot], content))
		return 0;
	retire(map, publish(map, slot, hold(map, slot, content)));
	/* The index has as much room as the slots have. */
	return is_new_key ? map_hash_ops.update(slots->index, key, &slot, BPF_NOEXIST) : 0;
}

int
map_slots_remove(struct xdpmd_map *map, const void *key)
{
	struct slots *slots = map->storage;
	bool is_target_array = map_has(map, MAP_OF_TARGETS) && slots->index == NULL;

	if (slots->index == NULL && map_read_u32(key) >= map->attr.max_entries)
		return is_target_array ? -EINVAL : -E2BIG;

	uint32_t slot = slot_of(map, key);
	void *old = slot != NO_SLOT ? publish(map, slot, NULL) : NULL;

	if (slots->index != NULL)
		map_hash_ops.remove(slots->index, key);
	retire(map, old);
	return old != NULL || is_target_array ? 0 : -ENOENT;
}

static int
slots_remove(struct xdpmd_map *map, const void *key)
{
	map_slots_begin(map);
	int result = map_slots_remove(map, key);
	map_slots_end(map);

	return result;
}

/* Takes out the targets that name an interface or, with ifindex 0, all that holds a program. */
static void
sweep(struct xdpmd_map *map, uint32_t ifindex)
{
	struct slots *slots = map->storage;
	void *entry;

	for (uint32_t cursor = 0; (entry = next_entry(map, &cursor)) != NULL;) {
		const struct xdp_target *target = entry;

		if (ifindex != 0 ? target->value != ifindex : code_of(map, entry) == NULL)
			continue;
		if (slots->index != NULL)
			map_hash_ops.remove(slots->index, &target->key);
		retire(map, publish(map, cursor - 1, NULL));
	}
}

/* Each map settles at its next change, or when its last user leaves. */
void
xdp_maps_forget_interface(uint32_t ifindex)
{
	struct slots *slots;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(slots, &all_slots, link)
		if (map_has(slots->map, MAP_OF_TARGETS) &&
		    slots->map->attr.type != BPF_MAP_TYPE_CPUMAP)
			sweep(slots->map, ifindex);
	pthread_mutex_unlock(&lock);
}

int
map_slots_bind(struct xdpmd_map *map, enum xdp_attach_kind kind, bool frags)
{
	struct slots *slots = map->storage;

	if (slots->bound && slots->frags != frags)
		return xdp_fail(EINVAL, "map %s is for programs %s xdp.frags", map->name,
				slots->frags ? "with" : "without");
	if (slots->bound && slots->kind != kind)
		return xdp_fail(EINVAL, "map %s is for programs that attach elsewhere", map->name);
	slots->bound = true;
	slots->kind = kind;
	slots->frags = frags;
	return 0;
}

int
xdp_map_bind_programs(struct xdpmd_map *map, enum xdp_attach_kind kind, bool frags)
{
	pthread_mutex_lock(&lock);
	int result = map_slots_bind(map, kind, frags);
	pthread_mutex_unlock(&lock);

	return result;
}

/* Running programs may still look inner maps up, so these stay, but lose their programs. */
static void
slots_abandon(struct xdpmd_map *map)
{
	struct slots *slots = map->storage;
	struct xdpmd_map *inner;

	map_slots_begin(map);
	if (!map_has(map, MAP_OF_MAPS))
		sweep(map, 0);
	else if (!slots->abandoned)
		for (uint32_t cursor = 0; (inner = next_entry(map, &cursor)) != NULL;)
			retire(map, xdp_map_get(inner));
	slots->abandoned = true;
	map_slots_end(map);
}

/* The map has been abandoned, so all that it still holds are references to inner maps. */
static void
slots_destroy(struct xdpmd_map *map)
{
	struct slots *slots = map->storage;
	void *entry;

	pthread_mutex_lock(&lock);
	LIST_REMOVE(slots, link);
	pthread_mutex_unlock(&lock);
	for (uint32_t cursor = 0;
	     map_has(map, MAP_OF_MAPS) && (entry = next_entry(map, &cursor)) != NULL;)
		xdp_map_put(entry);
	xdp_map_unuse(slots->index);
}

static int
create_index(const struct xdpmd_map *map, struct slots *slots)
{
	struct xdp_map_attr attr = {BPF_MAP_TYPE_HASH, map->attr.key_size, sizeof(unsigned long),
				    map->attr.max_entries};

	slots->index = xdp_map_new(map->name, &attr);
	if (slots->index == NULL)
		return -ENOMEM;
	slots->index->is_index = true;
	return map_hash_ops.create(slots->index);
}

static int
slots_create(struct xdpmd_map *map)
{
	uint64_t count = map->attr.max_entries;
	uint64_t targets = map_has(map, MAP_OF_TARGETS) ? 2 * count : 0;
	uint64_t size = sizeof(struct slots);
	uint64_t entries_at = map_plan(&size, count, sizeof(void *));
	/* One entry may have been replaced just before a sweep takes them all. */
	uint64_t retired_at = map_plan(&size, count + 1, sizeof(void *));
	uint64_t targets_at = map_plan(&size, targets, sizeof(struct xdp_target));
	int result = map_allocate(map, size);

	if (result < 0)
		return result;

	struct slots *slots = map->storage;

	result = map_has(map, MAP_HASHED) ? create_index(map, slots) : 0;
	if (result < 0) {
		xdp_map_unuse(slots->index);
		map_release_storage(map);
		return result;
	}
	slots->map = map;
	slots->entries = map_at(map, entries_at);
	slots->retired = map_at(map, retired_at);
	slots->targets = map_at(map, targets_at);
	map->area.base = map_at(map, targets_at + visible_offset(map));
	map->area.stride = sizeof(struct xdp_target);
	map->area.count = targets;
	map->slots = slots->entries;
	map->slot_count = slots->index == NULL ? count : 0;
	map->program_lookup = program_lookup;
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&all_slots, slots, link);
	pthread_mutex_unlock(&lock);
	return 0;
}

/* Programs and inner maps read as their ids. */
static int
read_value(struct xdpmd_map *map, const void *key, void *value)
{
	struct xdp_run *run = xdp_cpu_enter();
	const void *entry = entry_in(map, slot_of(map, key));

	if (entry != NULL && map_has(map, MAP_OF_MAPS))
		entry = &((const struct xdpmd_map *)entry)->resource.id;
	else if (entry != NULL && !map_has(map, MAP_OF_TARGETS))
		entry = &((const struct xdp_code *)entry)->resource.id;
	if (entry != NULL)
		memcpy(value, entry, map->attr.value_size);
	xdp_cpu_leave(run);
	return entry != NULL ? 0 : -ENOENT;
}

static int
slots_lookup(struct xdpmd_map *map, const void *key, void *value)
{
	return map->attr.type == BPF_MAP_TYPE_XSKMAP ? -EOPNOTSUPP : read_value(map, key, value);
}

static int
slots_next_key(struct xdpmd_map *map, const void *key, void *next_key)
{
	const struct slots *slots = map->storage;

	if (slots->index != NULL)
		return map_hash_ops.next_key(slots->index, key, next_key);
	return map_next_index(map, key, next_key);
}

static int
next_used_key(struct xdpmd_map *map, uint64_t *cursor, void *key)
{
	const struct slots *slots = map->storage;
	uint32_t slot = RTE_MIN(*cursor, (uint64_t)NO_SLOT);

	if (slots->index != NULL)
		return map_hash_ops.next_entry(slots->index, cursor, key, NULL);
	if (next_entry(map, &slot) == NULL)
		return -ENOENT;
	*cursor = slot--;
	memcpy(key, &slot, sizeof(slot));
	return 0;
}

static int
slots_next_entry(struct xdpmd_map *map, uint64_t *cursor, void *key, void *value)
{
	while (next_used_key(map, cursor, key) == 0)
		if (read_value(map, key, value) == 0)
			return 0;
	return -ENOENT;
}

const struct map_ops map_slot_ops = {
	.create = slots_create,
	.abandon = slots_abandon,
	.destroy = slots_destroy,
	.lookup = slots_lookup,
	.remove = slots_remove,
	.next_key = slots_next_key,
	.next_entry = slots_next_entry,
};
