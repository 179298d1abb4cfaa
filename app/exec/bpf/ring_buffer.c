/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A ring buffer's file: a page with the reader's position, one with the writer's, and the data
 * twice. The kernel maps the same pages twice; here a record that wraps is written twice.
 */

#include <string.h>
#include <unistd.h>

#include "exec/bpf/rings.h"

static uint64_t
file_size(const struct map *map)
{
	return UINT64_C(2) * (getpagesize() + (uint64_t)map->attr.max_entries);
}

int
ring_buffer_open(struct map *map)
{
	map->ring = ring_new(&map->object);
	return map->ring != NULL ? object_new_file(OBJECT_MAP, file_size(map)) : -errno;
}

/* Records leave the application only once somebody is there to read them. */
int
ring_buffer_map(struct map *map, uint64_t offset, uint64_t length, bool writes)
{
	struct ring *ring = map->ring;
	int result = 0;

	if (writes && (offset != 0 || length > (uint64_t)getpagesize()))
		return -EPERM;
	if (offset > file_size(map) || length > file_size(map) - offset)
		return -EINVAL;
	rings_lock();
	if (ring->memory == NULL &&
	    (result = ring_map_file(ring, file_size(map), map->attr.max_entries)) == 0)
		result = feed_start(&(struct feed){ring, map});
	rings_unlock();
	rings_catch_up();
	return result;
}

size_t
ring_buffer_unread(const struct ring *ring)
{
	/* Pairs with the reader's release: it is done with what lies before. */
	return (unsigned long)ring->produced -
	       __atomic_load_n((unsigned long *)ring->memory, __ATOMIC_ACQUIRE);
}

void
ring_buffer_write(struct ring *ring, const void *data, uint32_t size)
{
	char *start = ring->memory + 2 * (size_t)getpagesize();
	const size_t offset = ring->produced & (ring->size - 1);
	const size_t end = offset + BPF_RINGBUF_HDR_SZ + RTE_ALIGN_CEIL((size_t)size, 8);
	const uint32_t header[] = {size, 0};

	memcpy(start + offset, header, sizeof(header));
	memcpy(start + offset + sizeof(header), data, size);
	/* libbpf reads on past the end, and cilium/ebpf goes back to the start. */
	if (end > ring->size)
		memcpy(start, start + ring->size, end - ring->size);
	ring->produced += end - offset;
	__atomic_store_n((unsigned long *)(ring->memory + getpagesize()), ring->produced,
			 __ATOMIC_RELEASE);
}
