/* SPDX-License-Identifier: BSD-3-Clause */

/* Ring buffers, and perf event arrays, which have one such ring for each CPU. */

#include "xdp/maps/events.h"

#include <limits.h>
#include <pthread.h>

#include "xdp/base/error.h"
#include "xdp/maps/control.h"
#include "xdp/maps/helpers.h"
#include "xdp/maps/mutex.h"
#include "xdp/maps/storage.h"

#define PERF_RING_SIZE (1 << 20)
#define UNIT BPF_RINGBUF_HDR_SZ
#define LENGTH_MASK (~(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT))

/*
 * Positions advance as the kernel's do, but headers lie in a table of their own, where a stale
 * pointer to a record cannot reach them. `data` is twice the ring's size, so that a record runs
 * on past the end and need not wrap.
 */
struct ring {
	char *data;
	uint32_t *headers; /* one for each UNIT of the ring */
	uint32_t size;
	bool has_reader;

	struct map_mutex producers __rte_cache_aligned;
	unsigned long produced;
	uint64_t lost;

	unsigned long consumed __rte_cache_aligned;
};

struct events {
	pthread_mutex_t consumers;
	unsigned int ring_count;
	unsigned int next_ring;
	struct ring rings[];
};

static int
create_rings(struct xdpmd_map *map, unsigned int count, uint32_t ring_size)
{
	uint64_t size = sizeof(struct events) + count * sizeof(struct ring);
	uint64_t header_size = ring_size / UNIT * sizeof(uint32_t);
	uint64_t headers_at = map_plan(&size, count, header_size);
	uint64_t data_at = map_plan(&size, count, UINT64_C(2) * ring_size);
	int result = map_allocate(map, size);

	if (result < 0)
		return result;

	struct events *events = map->storage;

	/* A callback that reads its own map then gets an error, where it would hang. */
	events->consumers = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	events->ring_count = count;
	for (unsigned int i = 0; i < count; i++) {
		events->rings[i].data = map_at(map, data_at + UINT64_C(2) * ring_size * i);
		events->rings[i].headers = map_at(map, headers_at + header_size * i);
		events->rings[i].size = ring_size;
	}
	return 0;
}

static int
ringbuf_create(struct xdpmd_map *map)
{
	return create_rings(map, 1, map->attr.max_entries);
}

static int
perf_create(struct xdpmd_map *map)
{
	return create_rings(map, RTE_MIN(xdpmd_cpu_count(), map->attr.max_entries), PERF_RING_SIZE);
}

static void
events_destroy(struct xdpmd_map *map)
{
	struct events *events = map->storage;

	pthread_mutex_destroy(&events->consumers);
}

static struct ring *
ring_of(const struct xdpmd_map *map, unsigned int index)
{
	return &((struct events *)map->storage)->rings[index];
}

static uint32_t
footprint(uint32_t length)
{
	return RTE_ALIGN_CEIL(length, UNIT) + UNIT;
}

static void *
reserve(struct ring *ring, uint64_t length)
{
	void *record = NULL;

	map_mutex_lock(&ring->producers);

	/* Pairs with the release in consume(): the reader is done with what lies before. */
	unsigned long used = ring->produced - LOAD(&ring->consumed, ACQUIRE);

	if (length < ring->size && footprint(length) < ring->size - used) {
		uint32_t offset = ring->produced & (ring->size - 1);

		STORE(&ring->headers[offset / UNIT], length | BPF_RINGBUF_BUSY_BIT, RELAXED);
		STORE(&ring->produced, ring->produced + footprint(length), RELEASE);
		record = ring->data + offset;
	} else {
		STORE(&ring->lost, ring->lost + 1, RELAXED);
	}
	map_mutex_unlock(&ring->producers);
	return record;
}

static void
commit(struct ring *ring, const char *record, bool discard)
{
	uint32_t *header = &ring->headers[(record - ring->data) / UNIT];
	uint32_t length = LOAD(header, RELAXED) & LENGTH_MASK;

	STORE(header, length | (discard ? BPF_RINGBUF_DISCARD_BIT : 0), RELEASE);
}

void *
map_ringbuf_reserve(struct xdpmd_map *map, uint64_t size)
{
	return reserve(ring_of(map, 0), size);
}

void
map_ringbuf_commit(struct xdpmd_map *map, void *record, bool discard)
{
	commit(ring_of(map, 0), record, discard);
}

uint64_t
map_ringbuf_query(const struct xdpmd_map *map, uint64_t what)
{
	const struct ring *ring = ring_of(map, 0);
	unsigned long consumed = LOAD(&ring->consumed, ACQUIRE);
	unsigned long produced = LOAD(&ring->produced, RELAXED);

	switch (what) {
	case BPF_RB_AVAIL_DATA:
		return produced - consumed;
	case BPF_RB_RING_SIZE:
		return ring->size;
	case BPF_RB_CONS_POS:
		return consumed;
	case BPF_RB_PROD_POS:
		return produced;
	default:
		return 0;
	}
}

int
xdp_perf_reserve(struct xdpmd_map *map, const struct xdp_run *run, uint32_t slot, uint64_t size,
		 void **record)
{
	const struct events *events = map->storage;

	if (slot == (uint32_t)BPF_F_CURRENT_CPU)
		slot = run->cpu;
	if (slot >= map->attr.max_entries)
		return -E2BIG;
	if (slot >= events->ring_count || !LOAD(&events->rings[slot].has_reader, RELAXED))
		return -ENOENT;
	if (slot != run->cpu)
		return -EOPNOTSUPP;
	*record = reserve(ring_of(map, slot), size);
	return *record != NULL ? 0 : -ENOSPC;
}

void
xdp_perf_submit(struct xdpmd_map *map, const struct xdp_run *run, void *record)
{
	commit(ring_of(map, run->cpu), record, false);
}

/* Stops at what was there when it began, so that endless discards cannot hold it. */
static void
consume(struct ring *ring, xdp_record_fn *take, void *context)
{
	unsigned long end = LOAD(&ring->produced, ACQUIRE);

	while (ring->consumed != end) {
		uint32_t offset = ring->consumed & (ring->size - 1);
		uint32_t header = LOAD(&ring->headers[offset / UNIT], ACQUIRE);

		if ((header & BPF_RINGBUF_BUSY_BIT) ||
		    (!(header & BPF_RINGBUF_DISCARD_BIT) &&
		     !take(context, ring->data + offset, header)))
			break;
		STORE(&ring->consumed, ring->consumed + footprint(header & LENGTH_MASK), RELEASE);
	}
}

static bool
has_events(const struct xdpmd_map *map)
{
	return map->type->ops == &map_ringbuf_ops || map->type->ops == &map_perf_ops;
}

/* Returns the events with their lock for consumers, or NULL. */
static struct events *
begin_reading(struct xdpmd_map *map, uint32_t ring)
{
	if (map_admit(map, 0, NULL, NULL) < 0)
		return NULL;

	struct events *events = map->storage;

	if (!has_events(map))
		xdp_fail(EINVAL, "map %s: type %s has no events", map->name, map->type->name);
	else if (ring >= events->ring_count)
		xdp_fail(E2BIG, "map %s: there is no CPU %u to write events", map->name, ring);
	else if (pthread_mutex_lock(&events->consumers) != 0)
		xdp_fail(EDEADLK, "map %s: its own callback cannot read it", map->name);
	else
		return events;
	return NULL;
}

struct reader {
	xdpmd_event_fn *callback;
	void *context;
	unsigned int cpu;
	unsigned int count;
	unsigned int limit;
};

static bool
give_to_reader(void *context, const void *data, uint32_t size)
{
	struct reader *reader = context;

	if (reader->count == reader->limit)
		return false;
	reader->callback(reader->context, reader->cpu, data, size);
	reader->count++;
	return true;
}

int
xdpmd_map_read_events(struct xdpmd_map *map, xdpmd_event_fn *callback, void *context,
		      unsigned int limit)
{
	struct reader reader = {callback, context, .limit = RTE_MIN(limit, (unsigned int)INT_MAX)};
	struct events *events = begin_reading(map, 0);

	if (events == NULL)
		return xdp_failure();
	if (callback == NULL) {
		pthread_mutex_unlock(&events->consumers);
		return xdp_fail(EINVAL, "map %s: no callback was given", map->name);
	}
	for (unsigned int i = 0; i < events->ring_count; i++)
		if (!events->rings[i].has_reader)
			STORE(&events->rings[i].has_reader, true, RELAXED);
	/* The next call starts at the next ring, so that a busy CPU starves no other. */
	for (unsigned int i = 0; i < events->ring_count && reader.count < reader.limit; i++) {
		reader.cpu = events->next_ring;
		events->next_ring = (reader.cpu + 1) % events->ring_count;
		consume(&events->rings[reader.cpu], give_to_reader, &reader);
	}
	pthread_mutex_unlock(&events->consumers);
	return reader.count;
}

int
xdp_events_read_ring(struct xdpmd_map *map, uint32_t ring, xdp_record_fn *take, void *context,
		     uint64_t *lost)
{
	struct events *events = begin_reading(map, ring);

	if (events == NULL)
		return xdp_failure();
	consume(&events->rings[ring], take, context);
	*lost = LOAD(&events->rings[ring].lost, RELAXED);
	pthread_mutex_unlock(&events->consumers);
	return 0;
}

static bool
discard_record(void *context __rte_unused, const void *data __rte_unused,
	       uint32_t size __rte_unused)
{
	return true;
}

int
xdp_events_listen(struct xdpmd_map *map, uint32_t ring, bool listens, uint64_t *lost)
{
	struct events *events = begin_reading(map, ring);

	if (events == NULL)
		return xdp_failure();
	if (listens)
		consume(&events->rings[ring], discard_record, NULL);
	*lost = LOAD(&events->rings[ring].lost, RELAXED);
	STORE(&events->rings[ring].has_reader, listens, RELAXED);
	pthread_mutex_unlock(&events->consumers);
	return 0;
}

uint64_t
xdpmd_map_lost_events(const struct xdpmd_map *map)
{
	const struct events *events = map->storage;
	uint64_t lost = 0;

	if (events == NULL || !has_events(map))
		return 0;
	for (unsigned int i = 0; i < events->ring_count; i++)
		lost += LOAD(&events->rings[i].lost, RELAXED);
	return lost;
}

const struct map_ops map_ringbuf_ops = {
	.create = ringbuf_create,
	.destroy = events_destroy,
};

const struct map_ops map_perf_ops = {
	.create = perf_create,
	.destroy = events_destroy,
	.next_key = map_next_index,
};
