/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A guest may use the very map that holds it, or hold its own host, so counting references would
 * never end it. The list has the one reference that keeps a guest open. A trial then supposes that
 * all guests with no other were closed, counts the users that maps and programs would lose by that,
 * and reprieves each guest with a program that would have a user left.
 */

#include "xdp/loader/elf/guests.h"

#include <search.h>
#include <stdlib.h>

#include "xdp/loader/elf/parts.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/users.h"

#define READ(count) __atomic_load_n(&(count), __ATOMIC_ACQUIRE)

/* The users that a map, a program or a pin would lose. */
struct loss {
	const void *subject;
	uint32_t count;
};

static LIST_HEAD(guest_list, xdpmd_object) guests = LIST_HEAD_INITIALIZER(guests);
static unsigned int guest_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int
compare(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)((const struct loss *)left)->subject;
	const uintptr_t b = (uintptr_t)((const struct loss *)right)->subject;

	return (a > b) - (a < b);
}

static struct loss *
find_loss(void *const *losses, const void *subject)
{
	struct loss **found = tfind(&(struct loss){subject}, losses, compare);

	return found != NULL ? *found : NULL;
}

/* Returns whether that was the last user. Without memory it never is, and so guests stay. */
static bool
lose_user(void **losses, const void *subject, uint32_t users)
{
	struct loss *loss = find_loss(losses, subject);

	if (loss == NULL) {
		loss = malloc(sizeof(*loss));
		if (loss == NULL)
			return false;
		*loss = (struct loss){subject};
		if (tsearch(loss, losses, compare) == NULL) {
			free(loss);
			return false;
		}
	}
	return ++loss->count == users;
}

static bool
lose_held(void *losses, const struct xdp_code *code, const struct xdpmd_map *inner)
{
	if (code != NULL)
		return lose_user(losses, code, READ(code->users));
	return xdp_map_has_slots(inner) && lose_user(losses, inner, READ(inner->users));
}

static void
lose_map_user(void **losses, const struct xdpmd_map *map)
{
	if (lose_user(losses, map, READ(map->users)))
		xdp_map_each_held(map, lose_held, losses);
}

static void
suppose_closed(void **losses, const struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];

		if (!entry->created || !xdp_map_has_slots(entry->map))
			continue;
		lose_map_user(losses, entry->map);
		if (entry->pin != NULL && xdp_pin_names(entry->pin, entry->map) &&
		    lose_user(losses, entry->pin, xdp_pin_holders(entry->pin)))
			lose_map_user(losses, entry->map);
	}
}

static bool
keeps_a_user(void *const *losses, const struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->program_count; i++) {
		const struct xdp_code *code = object->programs[i].code;
		const struct loss *loss = code != NULL ? find_loss(losses, code) : NULL;

		if (code != NULL && READ(code->users) > (loss != NULL ? loss->count : 0))
			return true;
	}
	return false;
}

/* Under the lock: marks the guests that nothing needs, or would need without the pin `unpinned`. */
static void
hold_trial(struct xdp_pin *unpinned)
{
	struct xdpmd_object *object;

	LIST_FOREACH(object, &guests, guest.link)
		object->guest.is_spare = READ(object->references) == 1;
	for (bool reprieved = true; reprieved;) {
		void *losses = NULL;

		reprieved = false;
		LIST_FOREACH(object, &guests, guest.link)
			if (object->guest.is_spare)
				suppose_closed(&losses, object);
		if (unpinned != NULL) {
			struct xdpmd_map *map = xdp_pin_map(unpinned);

			if (xdp_map_has_slots(map))
				lose_map_user(&losses, map);
			xdp_map_put(map);
		}
		LIST_FOREACH(object, &guests, guest.link) {
			if (object->guest.is_spare && keeps_a_user(&losses, object)) {
				object->guest.is_spare = false;
				reprieved = true;
			}
		}
		tdestroy(losses, free);
	}
}

/* Under the lock. The list's reference passes to the caller. */
static void
dismiss(struct xdpmd_object *object)
{
	LIST_REMOVE(object, guest.link);
	object->guest.is_listed = false;
	__atomic_sub_fetch(&guest_count, 1, __ATOMIC_RELAXED);
}

bool
xdp_guests_exist(void)
{
	return READ(guest_count) > 0;
}

void
xdp_guests_collect(void)
{
	struct guest_list spare = LIST_HEAD_INITIALIZER(spare);
	struct xdpmd_object *object, *next;

	if (!xdp_guests_exist())
		return;
	pthread_mutex_lock(&lock);
	hold_trial(NULL);
	for (object = LIST_FIRST(&guests); object != NULL; object = next) {
		next = LIST_NEXT(object, guest.link);
		if (!object->guest.is_spare)
			continue;
		dismiss(object);
		LIST_INSERT_HEAD(&spare, object, guest.link);
	}
	pthread_mutex_unlock(&lock);
	/* Closing waits for bursts, and comes back here. */
	for (object = LIST_FIRST(&spare); object != NULL; object = next) {
		next = LIST_NEXT(object, guest.link);
		xdpmd_object_close(object);
	}
}

RTE_INIT(watch_users)
{
	xdp_users_watch(xdp_guests_collect);
}

void
xdp_guest_admit(struct xdpmd_object *object, enum xdp_guest_kind kind)
{
	pthread_mutex_lock(&lock);
	object->guest.is_abroad |= kind == XDP_GUEST_ABROAD;
	if (!object->guest.is_listed && (object->guest.is_abroad || !object->guest.was_attached)) {
		xdp_object_get(object);
		LIST_INSERT_HEAD(&guests, object, guest.link);
		object->guest.is_listed = true;
		__atomic_add_fetch(&guest_count, 1, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&lock);
}

void
xdp_guest_note_attached(struct xdpmd_object *object)
{
	pthread_mutex_lock(&lock);
	const bool leaves = object->guest.is_listed && !object->guest.is_abroad;

	object->guest.was_attached = true;
	if (leaves)
		dismiss(object);
	pthread_mutex_unlock(&lock);
	xdpmd_object_close(leaves ? object : NULL);
}

/* Under the lock. */
static struct xdpmd_object *
guest_of(const struct xdp_code *code)
{
	const struct xdp_origin *origin = code != NULL ? xdp_origin_of(code) : NULL;
	struct xdpmd_object *object;

	LIST_FOREACH(object, &guests, guest.link)
		if (origin != NULL && origin->file == object->file)
			break;
	return object;
}

enum xdp_guest_kind
xdp_guest_kind_of(const struct xdp_code *code)
{
	enum xdp_guest_kind kind = XDP_NO_GUEST;

	pthread_mutex_lock(&lock);
	const struct xdpmd_object *object = guest_of(code);

	if (object != NULL)
		kind = object->guest.is_abroad ? XDP_GUEST_ABROAD : XDP_GUEST_AT_HOME;
	pthread_mutex_unlock(&lock);
	return kind;
}

struct xdpmd_program *
xdp_guest_find(const struct xdp_code *code)
{
	struct xdpmd_program *program = NULL;

	pthread_mutex_lock(&lock);
	struct xdpmd_object *object = guest_of(code);

	if (object != NULL) {
		program = xdp_object_program_at(object, xdp_origin_of(code)->first_insn);
		xdp_object_get(object);
	}
	pthread_mutex_unlock(&lock);
	return program;
}

/* By the ids of their files, since the list may change between two steps. */
struct xdpmd_object *
xdp_guest_next(struct xdpmd_object *previous)
{
	const uint32_t after = previous != NULL ? previous->file->resource.id : 0;
	struct xdpmd_object *object, *next = NULL;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(object, &guests, guest.link)
		if (object->file->resource.id > after &&
		    (next == NULL || object->file->resource.id < next->file->resource.id))
			next = object;
	if (next != NULL)
		xdp_object_get(next);
	pthread_mutex_unlock(&lock);
	xdpmd_object_close(previous);
	return next;
}

bool
xdp_guests_alone_use(struct xdp_pin *pin)
{
	struct xdpmd_map *map = xdp_pin_map(pin);
	struct xdpmd_object *object;
	uint32_t users = 1; /* the pin */

	pthread_mutex_lock(&lock);
	hold_trial(pin);
	LIST_FOREACH(object, &guests, guest.link)
		users += object->guest.is_spare && xdp_object_entry_of(object, map) != NULL;
	pthread_mutex_unlock(&lock);

	const bool alone = users == READ(map->users);

	xdp_map_put(map);
	return alone;
}
