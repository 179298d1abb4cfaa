/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/bpf/rings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exec/base/listener.h"

/* Between two looks at the application's rings, and after QUIET_LOOKS that found nothing. */
#define BUSY_PAUSE_US 1000
#define QUIET_PAUSE_US 10000
#define QUIET_LOOKS 1000

#define CATCH_UP_LOOKS_MAX 64

static LIST_HEAD(, feed) feeds = LIST_HEAD_INITIALIZER(feeds);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_thread;

void
rings_lock(void)
{
	pthread_mutex_lock(&lock);
}

void
rings_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

struct ring *
ring_new(const struct object *owner)
{
	struct ring *ring = malloc(sizeof(*ring));

	if (ring == NULL)
		return NULL;
	*ring = (struct ring){owner, eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
	if (ring->wake >= 0)
		return ring;
	free(ring);
	return NULL;
}

void
ring_free(struct ring *ring)
{
	if (ring == NULL)
		return;
	rings_lock();
	free(feed_take(ring, NULL, 0));
	rings_unlock();
	if (ring->memory != NULL)
		munmap(ring->memory, ring->memory_size);
	close(ring->wake);
	free(ring);
}

int
ring_map_file(struct ring *ring, size_t memory_size, size_t size)
{
	void *memory =
		mmap(NULL, memory_size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->owner->file, 0);

	if (memory == MAP_FAILED)
		return -ENOMEM;
	ring->memory = memory;
	ring->memory_size = memory_size;
	ring->size = size;
	return 0;
}

static bool
is_perf(const struct ring *ring)
{
	return ring->owner->kind == OBJECT_PERF_EVENT;
}

/* A reader's position that makes no sense only makes its ring seem full. */
static size_t
unread(const struct ring *ring)
{
	return RTE_MIN(is_perf(ring) ? perf_buffer_unread(ring) : ring_buffer_unread(ring),
		       ring->size);
}

/* Returns how many bytes have come. */
static size_t
move_records(struct feed *feed)
{
	struct ring *ring = feed->ring;
	const size_t used = unread(ring);
	/* A record that is too long for an empty perf buffer must still leave the application. */
	struct exchange exchange = {{SESSION_MAP_EVENTS, 0, feed->map->object.id, feed->index,
				     RTE_MAX(ring->size - used, (size_t)1) - 1,
				     is_perf(ring) && used == 0 ? SESSION_TAKE : 0}};

	if (application_ask(&exchange) < 0)
		return 0;

	const char *record = exchange.body;

	for (uint64_t i = 0, length; i < exchange.header.count; i++) {
		memcpy(&length, record, sizeof(length));
		record += sizeof(length);
		(is_perf(ring) ? perf_buffer_write : ring_buffer_write)(ring, record, length);
		record += RTE_ALIGN_CEIL(length, sizeof(length));
	}
	if (is_perf(ring)) {
		ring->unreported_losses += exchange.header.flags - feed->lost;
		feed->lost = exchange.header.flags;
		perf_buffer_report_losses(ring);
	}
	return exchange.header.size;
}

/* Under the lock. A reader is woken for as long as it has records, as by a level. */
static size_t
look(void)
{
	struct feed *feed;
	size_t most = 0;

	LIST_FOREACH(feed, &feeds, link) {
		struct ring *ring = feed->ring;

		if (ring->memory == NULL || !object_has_descriptors(ring->owner))
			continue;

		size_t moved = move_records(feed);

		most = RTE_MAX(most, moved);
		if (unread(ring) > 0)
			eventfd_write(ring->wake, 1);
	}
	return most;
}

void
rings_catch_up(void)
{
	rings_lock();
	for (int i = 0; i < CATCH_UP_LOOKS_MAX && look() >= SESSION_CHUNK / 2; i++)
		continue;
	rings_unlock();
}

static void *
follow_feeds(void *argument __rte_unused)
{
	for (unsigned int quiet = 0;;) {
		rings_lock();
		size_t moved = look();
		bool goes_on = has_thread = !LIST_EMPTY(&feeds);

		rings_unlock();
		if (!goes_on)
			return NULL;
		quiet = moved > 0 ? 0 : quiet + (quiet < QUIET_LOOKS);
		/* Even the shortest pause lets others have the lock. */
		usleep(moved >= SESSION_CHUNK / 16 ? 1
		       : quiet < QUIET_LOOKS	   ? BUSY_PAUSE_US
						   : QUIET_PAUSE_US);
	}
}

int
feed_start(const struct feed *feed)
{
	struct feed *copy = malloc(sizeof(*copy));

	if (copy == NULL || (!has_thread && start_thread(follow_feeds, NULL) < 0)) {
		free(copy);
		return -ENOMEM;
	}
	has_thread = true;
	*copy = *feed;
	LIST_INSERT_HEAD(&feeds, copy, link);
	return 0;
}

struct feed *
feed_take(const struct ring *ring, const struct map *map, uint32_t index)
{
	struct feed *feed;

	LIST_FOREACH(feed, &feeds, link)
		if (ring != NULL ? feed->ring == ring : feed->map == map && feed->index == index)
			break;
	if (feed != NULL)
		LIST_REMOVE(feed, link);
	return feed;
}
