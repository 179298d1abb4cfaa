/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Ring buffers and perf buffers, in the kernel's layout.
 *
 * The application's rings are never shared. A thread of the keeper copies their records into files
 * that clients map, and reads back nothing but the reader's position. What finds no room stays in
 * the application's ring, so that the program sees the overflow.
 */

#ifndef EXEC_RINGS_H
#define EXEC_RINGS_H

#include "exec/bpf/maps.h"

/* A client's ring. Its owner is a ring buffer or a perf event. */
struct ring {
	const struct object *owner;
	int wake; /* the eventfd that stands for it in a client's epoll set */

	/* Under rings_lock(). */
	char *memory; /* NULL until a client maps it */
	size_t memory_size;
	size_t size; /* of the data, a power of two */
	uint64_t produced;
	bool has_times;
	uint64_t unreported_losses;
};

/* Where records go from one ring of the application. */
struct feed {
	struct ring *ring;
	struct map *map;
	uint32_t index;
	uint64_t lost; /* in the application's ring, as of the last look */
	LIST_ENTRY(feed) link;
};

/* Put no object under it. */
void rings_lock(void);
void rings_unlock(void);

/* NULL with errno set. */
struct ring *ring_new(const struct object *owner);

/* Accepts NULL. It ends the feeds of a ring buffer. */
void ring_free(struct ring *ring);

/* Under the lock. */
int ring_map_file(struct ring *ring, size_t memory_size, size_t size);
int feed_start(const struct feed *feed);

/* Under the lock: takes the first feed to that ring, or else of that slot, off the list. */
struct feed *feed_take(const struct ring *ring, const struct map *map, uint32_t index);

/* Moves what the application has now, which a client expects after a test run. */
void rings_catch_up(void);

/* ring_buffer.c: gives the map its ring, and returns its file. */
int ring_buffer_open(struct map *map);
int ring_buffer_map(struct map *map, uint64_t offset, uint64_t length, bool writes);
size_t ring_buffer_unread(const struct ring *ring);
void ring_buffer_write(struct ring *ring, const void *data, uint32_t size);

/* perf_buffer.c */
long perf_event_answer_open(struct call *call);
struct ring *perf_event_ring(struct object *event);
int perf_event_map(struct object *event, uint64_t offset, uint64_t length);
int perf_slot_set(const struct call *call, struct map *map, uint32_t index, int fd);
int perf_slot_clear(struct map *map, uint32_t index);
size_t perf_buffer_unread(const struct ring *ring);
void perf_buffer_write(struct ring *ring, const void *data, uint32_t size);
void perf_buffer_report_losses(struct ring *ring);

#endif
