/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/registry/pins.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/maps/users.h"

static LIST_HEAD(, xdp_pin) pins = LIST_HEAD_INITIALIZER(pins);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t replacements;

static struct xdp_pin *
add_pin(const char *name, struct xdpmd_map *map)
{
	size_t size = strlen(name) + 1;
	struct xdp_pin *pin = calloc(1, sizeof(*pin) + size);

	if (pin == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	pin->map = xdp_map_use(map);
	memcpy(pin->name, name, size);
	LIST_INSERT_HEAD(&pins, pin, link);
	return pin;
}

struct xdp_pin *
xdp_pin_hold(const char *name, struct xdpmd_map *map)
{
	struct xdp_pin *pin;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(pin, &pins, link)
		if (strcmp(pin->name, name) == 0)
			break;
	if (pin == NULL && map != NULL)
		pin = add_pin(name, map);
	else if (pin == NULL)
		xdp_fail(ENOENT, "no map is pinned as %s", name);
	if (pin != NULL)
		pin->holders++;
	pthread_mutex_unlock(&lock);
	return pin;
}

struct xdp_pin *
xdp_pin_hold_next(const char *previous)
{
	struct xdp_pin *pin, *next = NULL;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(pin, &pins, link)
		if (strcmp(pin->name, previous) > 0 &&
		    (next == NULL || strcmp(pin->name, next->name) < 0))
			next = pin;
	if (next != NULL)
		next->holders++;
	pthread_mutex_unlock(&lock);
	return next;
}

void
xdp_pin_release(struct xdp_pin *pin)
{
	if (pin == NULL)
		return;
	pthread_mutex_lock(&lock);
	bool last = --pin->holders == 0;

	if (last)
		LIST_REMOVE(pin, link);
	pthread_mutex_unlock(&lock);
	if (!last) {
		xdp_users_changed();
		return;
	}
	/* Outside the lock, since the last user's leaving may wait for a grace period. */
	xdp_map_unuse(pin->map);
	free(pin);
}

struct xdpmd_map *
xdp_pin_map(struct xdp_pin *pin)
{
	pthread_mutex_lock(&lock);
	struct xdpmd_map *map = xdp_map_get(pin->map);
	pthread_mutex_unlock(&lock);

	return map;
}

bool
xdp_pin_names(struct xdp_pin *pin, const struct xdpmd_map *map)
{
	pthread_mutex_lock(&lock);
	bool names = pin->map == map;
	pthread_mutex_unlock(&lock);

	return names;
}

unsigned int
xdp_pin_holders(struct xdp_pin *pin)
{
	pthread_mutex_lock(&lock);
	unsigned int holders = pin->holders;
	pthread_mutex_unlock(&lock);

	return holders;
}

bool
xdp_pin_is_used(struct xdp_pin *pin)
{
	pthread_mutex_lock(&lock);
	bool used = __atomic_load_n(&pin->map->users, __ATOMIC_RELAXED) > 1;
	pthread_mutex_unlock(&lock);

	return used;
}

void
xdp_pin_replace(struct xdp_pin *pin, struct xdpmd_map *map)
{
	pthread_mutex_lock(&lock);
	struct xdpmd_map *former = pin->map;

	pin->map = xdp_map_use(map);
	pthread_mutex_unlock(&lock);
	__atomic_add_fetch(&replacements, 1, __ATOMIC_RELAXED);
	xdp_map_unuse(former);
}

uint64_t
xdp_pin_replacements(void)
{
	return __atomic_load_n(&replacements, __ATOMIC_RELAXED);
}

bool
xdp_pin_set_has(const struct xdp_pin_set *set, const struct xdp_pin *pin)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (set->pins[i] == pin)
			return true;
	return false;
}

int
xdp_pin_set_add(struct xdp_pin_set *set, struct xdp_pin *pin)
{
	if (pin == NULL || xdp_pin_set_has(set, pin))
		return 0;

	struct xdp_pin **grown = realloc(set->pins, (set->count + 1) * sizeof(*grown));

	if (grown == NULL)
		return xdp_fail_memory();
	set->pins = grown;
	set->pins[set->count++] = xdp_pin_hold(pin->name, NULL);
	return 0;
}

void
xdp_pin_set_remove(struct xdp_pin_set *set, struct xdp_pin *pin)
{
	for (unsigned int i = 0; i < set->count; i++) {
		if (set->pins[i] == pin) {
			set->pins[i] = set->pins[--set->count];
			xdp_pin_release(pin);
			return;
		}
	}
}

int
xdp_pin_set_merge(struct xdp_pin_set *set, const struct xdp_pin_set *other,
		  const struct xdp_pin *except)
{
	for (unsigned int i = 0; i < other->count; i++)
		if (other->pins[i] != except && xdp_pin_set_add(set, other->pins[i]) < 0)
			return xdp_failure();
	return 0;
}

void
xdp_pin_set_clear(struct xdp_pin_set *set)
{
	while (set->count > 0)
		xdp_pin_release(set->pins[--set->count]);
	free(set->pins);
	set->pins = NULL;
}
