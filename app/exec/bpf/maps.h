/* SPDX-License-Identifier: BSD-3-Clause */

/* The application's maps, as clients hold them. */

#ifndef EXEC_MAPS_H
#define EXEC_MAPS_H

#include "exec/bpf/request.h"

struct map {
	struct object object; /* its file is the one that clients map, if they may */
	struct xdp_map_attr attr;
	size_t buffer_size; /* of a value, or of those of all CPUs */
	bool mappable;
	struct ring *ring; /* of a ring buffer */
};

static inline struct map *
map_of(struct object *object)
{
	return object != NULL ? container_of(object, struct map, object) : NULL;
}

/* A new reference, or NULL with errno set. */
static inline struct map *
map_of_descriptor(const struct call *call, int fd)
{
	return map_of(object_of_descriptor(call, fd, OBJECT_MAP));
}

/* Accepts NULL. */
static inline void
map_put(struct map *map)
{
	object_put(map != NULL ? &map->object : NULL);
}

static inline bool
map_is(const struct map *map, enum map_trait trait)
{
	return (map_type_of(map->attr.type)->traits & trait) != 0;
}

int map_describe(uint32_t id, struct session_map *description);

/* elements.c: stores one entry that lies at these addresses of the client. */
long map_update(const struct request *request, struct map *map, uint64_t key, uint64_t value,
		uint64_t flags);

/* Whether the flags of a look-up suit the map. */
static inline bool
map_takes_read_flags(const struct map *map, uint64_t flags)
{
	return flags == 0 || (flags == BPF_F_LOCK && map->attr.lock_end != 0);
}

#endif
