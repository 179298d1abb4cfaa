/* SPDX-License-Identifier: BSD-3-Clause */

/* Perf events of the kind that bpf_perf_event_output() writes to. Others are the kernel's. */

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec/bpf/rings.h"
#include "xdp/base/clock.h"

#define DATA_SIZE_MAX (1u << 30)

struct perf_event {
	struct object object;
	struct ring *ring;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t count;
};

struct ring *
perf_event_ring(struct object *event)
{
	return container_of(event, struct perf_event, object)->ring;
}

/* Under the lock. */
static int
listen_to(struct feed *feed, bool listens)
{
	struct exchange exchange = {
		{SESSION_MAP_LISTEN, 0, feed->map->object.id, feed->index, listens}};
	int result = application_ask(&exchange);

	feed->lost = exchange.header.flags;
	return result;
}

/* A slot's feed has a reference to its map, and ends with the event. */
static bool
end_feed(const struct ring *ring, const struct map *map, uint32_t index)
{
	rings_lock();
	struct feed *feed = feed_take(ring, map, index);

	if (feed != NULL)
		listen_to(feed, false);
	rings_unlock();
	if (feed == NULL)
		return false;
	map_put(feed->map);
	free(feed);
	return true;
}

static void
end_event(struct object *event)
{
	struct ring *ring = perf_event_ring(event);

	while (end_feed(ring, NULL, 0))
		continue;
	ring_free(ring);
}

long
perf_event_answer_open(struct call *call)
{
	struct perf_event_attr attr = {0};
	const int cpu = call->args[2];

	if (call_read(call, call->args[0], &attr, PERF_ATTR_SIZE_VER0) < 0 ||
	    attr.type != PERF_TYPE_SOFTWARE || attr.config != PERF_COUNT_SW_BPF_OUTPUT)
		return CALL_CONTINUE;
	if (cpu < 0 || (unsigned int)cpu >= application_cpu_count())
		return -EINVAL;
	if ((attr.sample_type & ~(uint64_t)PERF_SAMPLE_TIME) != PERF_SAMPLE_RAW ||
	    attr.write_backward) {
		call_say(call,
			 "a perf buffer is written forwards, and its samples have raw data and "
			 "perhaps a time");
		return -EINVAL;
	}

	struct perf_event *event = calloc(1, sizeof(*event));

	if (event == NULL || (event->ring = ring_new(&event->object)) == NULL) {
		free(event);
		return -ENOMEM;
	}
	event->ring->has_times = attr.sample_type & PERF_SAMPLE_TIME;
	/* Only the mapping tells the size. */
	event->object = (struct object){OBJECT_PERF_EVENT, 0,
					object_new_file(OBJECT_PERF_EVENT, -1), end_event};
	return object_give(call, object_add(&event->object), O_RDWR);
}

static int
make_buffer(struct ring *ring, uint64_t length)
{
	const int file = ring->owner->file;
	const uint64_t size = length - getpagesize();
	struct stat status;

	/* Until it is sealed, the client can resize the file too, and so the size is read back. */
	if (length <= (uint64_t)getpagesize() || size > DATA_SIZE_MAX || (size & (size - 1)) != 0 ||
	    ftruncate(file, length) < 0 ||
	    fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0 ||
	    fstat(file, &status) < 0 || (uint64_t)status.st_size != length)
		return -EINVAL;
	if (ring_map_file(ring, length, size) < 0)
		return -ENOMEM;

	struct perf_event_mmap_page *page = (void *)ring->memory;

	page->data_offset = getpagesize();
	page->data_size = size;
	return 0;
}

int
perf_event_map(struct object *event, uint64_t offset, uint64_t length)
{
	struct ring *ring = perf_event_ring(event);
	int result = -EINVAL;

	rings_lock();
	if (offset == 0 && ring->memory == NULL)
		result = make_buffer(ring, length);
	else if (offset == 0 && length == ring->memory_size)
		result = 0;
	rings_unlock();
	return result;
}

int
perf_slot_set(const struct call *call, struct map *map, uint32_t index, int fd)
{
	if (index >= map->attr.max_entries)
		return -E2BIG;

	struct object *event = object_of_descriptor(call, fd, OBJECT_PERF_EVENT);

	if (event == NULL)
		return -EBADF;

	struct feed feed = {perf_event_ring(event), map, index};

	end_feed(NULL, map, index);
	rings_lock();
	int result = listen_to(&feed, true);

	if (result == 0 && (result = feed_start(&feed)) == 0)
		object_get(&map->object);
	rings_unlock();
	object_put(event);
	return result;
}

int
perf_slot_clear(struct map *map, uint32_t index)
{
	if (index >= map->attr.max_entries)
		return -E2BIG;
	return end_feed(NULL, map, index) ? 0 : -ENOENT;
}

size_t
perf_buffer_unread(const struct ring *ring)
{
	const struct perf_event_mmap_page *page = (const void *)ring->memory;

	/* Pairs with the reader's release: it is done with what lies before. */
	return RTE_MIN(ring->produced - __atomic_load_n(&page->data_tail, __ATOMIC_ACQUIRE),
		       (uint64_t)ring->size);
}

static void
append(struct ring *ring, const void *bytes, size_t size)
{
	char *data = ring->memory + getpagesize();
	size_t offset = ring->produced & (ring->size - 1),
	       first = RTE_MIN(size, ring->size - offset);

	memcpy(data + offset, bytes, first);
	memcpy(data, (const char *)bytes + first, size - first);
	ring->produced += size;
}

static void
publish(struct ring *ring)
{
	struct perf_event_mmap_page *page = (void *)ring->memory;

	__atomic_store_n(&page->data_head, ring->produced, __ATOMIC_RELEASE);
}

static bool
has_room(const struct ring *ring, size_t size)
{
	return size <= UINT16_MAX && size < ring->size - perf_buffer_unread(ring);
}

void
perf_buffer_write(struct ring *ring, const void *data, uint32_t size)
{
	const uint32_t padded = RTE_ALIGN_CEIL(size + sizeof(size), 8) - sizeof(size);
	const uint64_t time = ring->has_times ? xdp_clock_ns(CLOCK_MONOTONIC) : 0, zeros = 0;
	const size_t time_size = ring->has_times ? sizeof(time) : 0;
	const size_t whole = sizeof(struct perf_event_header) + time_size + sizeof(size) + padded;

	if (!has_room(ring, whole)) {
		ring->unreported_losses++;
		return;
	}
	append(ring, &(struct perf_event_header){PERF_RECORD_SAMPLE, .size = whole},
	       sizeof(struct perf_event_header));
	append(ring, &time, time_size);
	append(ring, &padded, sizeof(padded));
	append(ring, data, size);
	append(ring, &zeros, padded - size);
	publish(ring);
}

void
perf_buffer_report_losses(struct ring *ring)
{
	const struct lost_record record = {{PERF_RECORD_LOST, .size = sizeof(record)},
					   .count = ring->unreported_losses};

	if (record.count == 0 || !has_room(ring, sizeof(record)))
		return;
	append(ring, &record, sizeof(record));
	publish(ring);
	ring->unreported_losses = 0;
}
