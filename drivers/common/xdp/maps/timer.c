/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The states of a timer, from bpf_timer_init() to its callback.
 *
 * A timer's address picks one of several queues, whose lock guards all its fields. Nobody waits for
 * anything under that lock, so it may be taken under any other.
 */

#include <sched.h>

#include "xdp/base/clock.h"
#include "xdp/base/cpu.h"
#include "xdp/maps/mutex.h"
#include "xdp/maps/storage.h"
#include "xdp/maps/timer_parts.h"

#define QUEUE_COUNT 16

/* The thread of the callback may have lost its CPU to the very lcore that waits for it. */
#define CANCEL_PATIENCE_NS (XDP_NS_PER_SECOND / 1000)

struct timer_queue {
	/* No timer here has an earlier position. 0 stands for an empty queue. */
	uint64_t earliest;
	struct xdp_timer *root;
	struct map_mutex mutex;
} __rte_cache_aligned;

static struct timer_queue queues[QUEUE_COUNT];

/* The map whose callback is running, or NULL. */
static const struct xdpmd_map *serving;

static struct timer_queue *
lock_queue_of(const struct xdp_timer *timer)
{
	struct timer_queue *queue = &queues[(uintptr_t)timer / sizeof(*timer) % QUEUE_COUNT];

	map_mutex_lock(&queue->mutex);
	return queue;
}

static int
unlock_with(struct timer_queue *queue, int result)
{
	map_mutex_unlock(&queue->mutex);
	return result;
}

/* Returns whether the timer was queued. */
static bool
dequeue(struct timer_queue *queue, struct xdp_timer *timer)
{
	if (!timer->queued)
		return false;
	timer_tree_remove(&queue->root, timer);
	timer->queued = false;
	return true;
}

static void
requeue(struct timer_queue *queue, struct xdp_timer *timer)
{
	dequeue(queue, timer);
	timer->position = timer->expiry;
	timer->queued = true;
	timer_tree_add(&queue->root, timer);
	if (queue->earliest == 0 || timer->position < queue->earliest)
		STORE(&queue->earliest, timer->position, RELAXED);
}

static void
change_callback(struct xdp_timer *timer, const struct xdp_callback *callback)
{
	struct xdp_code *old = timer->callback != NULL ? timer->callback->program : NULL;
	struct xdp_code *program = callback != NULL ? callback->program : NULL;

	timer->callback = callback;
	if (program == old)
		return;
	if (program != NULL)
		xdp_code_get(program);
	if (old != NULL)
		xdp_resource_put_later(&old->resource);
}

int
xdp_timer_init(struct xdp_timer *timer, struct xdpmd_map *map, uint64_t flags)
{
	if (flags != CLOCK_MONOTONIC && flags != CLOCK_REALTIME && flags != CLOCK_BOOTTIME)
		return -EINVAL;

	struct timer_queue *queue = lock_queue_of(timer);

	if (timer->map != NULL)
		return unlock_with(queue, -EBUSY);
	if (LOAD(&map->timers_ended, RELAXED))
		return unlock_with(queue, -EPERM);
	/* Linux runs a timer of CLOCK_REALTIME on the monotonic clock, even to an absolute time. */
	timer->counts_suspension = flags == CLOCK_BOOTTIME;
	STORE(&timer->map, map, RELAXED);
	return unlock_with(queue, 0);
}

int
xdp_timer_set_callback(struct xdp_timer *timer, const struct xdp_callback *callback)
{
	struct timer_queue *queue = lock_queue_of(timer);

	if (timer->map == NULL)
		return unlock_with(queue, -EINVAL);
	change_callback(timer, callback);
	return unlock_with(queue, 0);
}

/* Linux takes times as signed: a negative delay never ends, and a negative date has passed. */
static uint64_t
expiry_of(const struct xdp_timer *timer, uint64_t nanoseconds, bool absolute, uint64_t now)
{
	uint64_t delay = nanoseconds;

	if (absolute) {
		uint64_t date = timer->counts_suspension ? xdp_clock_ns(CLOCK_BOOTTIME) : now;

		delay = (int64_t)nanoseconds > (int64_t)date ? nanoseconds - date : 0;
	}
	return delay < TIMER_NEVER - now ? now + delay : TIMER_NEVER;
}

int
xdp_timer_start(struct xdp_timer *timer, uint64_t nanoseconds, uint64_t flags)
{
	if ((flags & ~(uint64_t)(XDP_TIMER_ABSOLUTE | XDP_TIMER_PINNED)) != 0)
		return -EINVAL;

	uint64_t now = xdp_clock_ns(CLOCK_MONOTONIC);
	struct timer_queue *queue = lock_queue_of(timer);

	if (timer->callback == NULL)
		return unlock_with(queue, -EINVAL);
	timer->expiry = expiry_of(timer, nanoseconds, flags & XDP_TIMER_ABSOLUTE, now);
	/* Each frame of a flow puts its timer off. The timer moves only once its old time comes. */
	if (!timer->queued || timer->expiry < timer->position)
		requeue(queue, timer);
	return unlock_with(queue, 0);
}

static void
await_callback(const struct xdp_timer *timer)
{
	uint64_t deadline = xdp_clock_ns(CLOCK_MONOTONIC) + CANCEL_PATIENCE_NS;

	while (LOAD(&timer->running, ACQUIRE) && xdp_clock_ns(CLOCK_MONOTONIC) < deadline)
		rte_pause();
}

int
xdp_timer_cancel(struct xdp_timer *timer, const struct xdp_run *run)
{
	struct timer_queue *queue = lock_queue_of(timer);
	bool running = timer->running;

	if (timer->map == NULL)
		return unlock_with(queue, -EINVAL);
	/* Callbacks run one at a time, so this is the timer's own. */
	if (running && run->firing != NULL)
		return unlock_with(queue, -EDEADLK);
	change_callback(timer, NULL);

	int was_queued = unlock_with(queue, dequeue(queue, timer));

	if (running)
		await_callback(timer);
	return was_queued;
}

void
timer_reset(struct xdp_timer *timer)
{
	if (LOAD(&timer->map, RELAXED) == NULL)
		return;

	struct timer_queue *queue = lock_queue_of(timer);

	dequeue(queue, timer);
	change_callback(timer, NULL);
	STORE(&timer->running, false, RELAXED);
	STORE(&timer->map, NULL, RELAXED);
	map_mutex_unlock(&queue->mutex);
}

void
timer_reset_all(struct xdpmd_map *map)
{
	/* Once each lock has been free, any bpf_timer_init() is either visible or refused. */
	for (unsigned int i = 0; i < QUEUE_COUNT; i++) {
		map_mutex_lock(&queues[i].mutex);
		map_mutex_unlock(&queues[i].mutex);
	}
	for (uint32_t i = 0; i < map->area.count; i++)
		timer_reset(&map->timers[i]);
	if (LOAD(&serving, ACQUIRE) != map)
		return;
	xdp_hurry_begin();
	xdp_synchronize();
	xdp_hurry_end();
}

static struct timer_queue *
first_queue(uint64_t *time)
{
	struct timer_queue *first = queues;

	*time = TIMER_NEVER;
	for (struct timer_queue *queue = queues; queue < queues + QUEUE_COUNT; queue++) {
		uint64_t earliest = LOAD(&queue->earliest, RELAXED);

		if (earliest != 0 && earliest < *time) {
			*time = earliest;
			first = queue;
		}
	}
	return first;
}

uint64_t
timer_next_due(void)
{
	uint64_t time;

	first_queue(&time);
	return time;
}

/* The thread of the callbacks may have taken the CPU of the lcore that holds the lock. */
static void
lock_politely(struct timer_queue *queue)
{
	while (!map_mutex_trylock(&queue->mutex))
		sched_yield();
}

/* Takes out the timer that expires at the queue's earliest time, or else corrects that time. */
static struct xdp_timer *
take_earliest(struct timer_queue *queue)
{
	struct xdp_timer *timer = timer_tree_first(queue->root);
	bool expired = timer != NULL && timer->expiry == queue->earliest;

	if (expired)
		dequeue(queue, timer);
	else if (timer != NULL && timer->position != timer->expiry)
		requeue(queue, timer);

	const struct xdp_timer *next = timer_tree_first(queue->root);

	STORE(&queue->earliest, next != NULL ? next->position : 0, RELAXED);
	return expired ? timer : NULL;
}

/* Returns false for a timer that a program armed as its element was leaving the map. */
static bool
describe_element(const struct xdp_timer *timer, struct xdp_firing *firing)
{
	uint32_t index = timer - timer->map->timers;

	firing->map = timer->map;
	firing->value = map_value(timer->map, index, 0);
	return timer->map->type->ops->key_of(timer->map, index, firing->key);
}

/* Gives the lock away meanwhile. The references outlast whatever becomes of the timer. */
static void
fire(struct timer_queue *queue, struct xdp_timer *timer, const struct xdp_firing *firing,
     struct xdp_run *run)
{
	const struct xdp_callback *callback = timer->callback;
	struct xdp_code *program = xdp_code_get(callback->program);
	struct xdpmd_map *map = xdp_map_get(timer->map);

	STORE(&timer->running, true, RELAXED);
	STORE(&serving, map, RELAXED);
	map_mutex_unlock(&queue->mutex);

	STORE(&run->firing, firing, RELAXED);
	callback->run(callback, run);
	STORE(&run->firing, NULL, RELAXED);
	STORE(&serving, NULL, RELEASE);

	lock_politely(queue);
	STORE(&timer->running, false, RELEASE);
	xdp_resource_put_later(&map->resource);
	xdp_resource_put_later(&program->resource);
}

void
timer_serve(uint64_t now)
{
	uint64_t time;
	struct timer_queue *queue = first_queue(&time);
	/* First, so that the control side cannot reuse the value once the timer has been taken. */
	struct xdp_run *run = xdp_cpu_enter();
	struct xdp_firing firing;

	lock_politely(queue);

	struct xdp_timer *timer = queue->earliest <= now ? take_earliest(queue) : NULL;

	if (timer != NULL && describe_element(timer, &firing))
		fire(queue, timer, &firing, run);
	map_mutex_unlock(&queue->mutex);
	xdp_cpu_leave(run);
}
