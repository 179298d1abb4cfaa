/* SPDX-License-Identifier: BSD-3-Clause */

/* Pinned maps: the objects of a process share them by name, while any of them is open. */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"

struct xdp_pin {
	LIST_ENTRY(xdp_pin) link;
	struct xdpmd_map *map; /* kept alive by its holders */
	unsigned int holders;
};

static LIST_HEAD(, xdp_pin) pins = LIST_HEAD_INITIALIZER(pins);
static pthread_mutex_t pins_lock = PTHREAD_MUTEX_INITIALIZER;

static int
join_pin(struct xdp_object_map *entry, struct xdp_pin *pin)
{
	if (!xdp_object_can_borrow(entry, pin->map))
		return xdp_fail_unlike(entry, pin->map, "pinned");
	xdp_object_borrow_map(entry, pin->map);
	pin->holders++;
	entry->pin = pin;
	return 0;
}

static int
create_pin(struct xdp_object_map *entry)
{
	struct xdp_pin *pin = malloc(sizeof(*pin));

	if (pin == NULL)
		return xdp_fail_memory();

	int result = xdp_object_create_map(entry);

	if (result < 0) {
		free(pin);
		return result;
	}
	*pin = (struct xdp_pin){.map = entry->map, .holders = 1};
	LIST_INSERT_HEAD(&pins, pin, link);
	entry->pin = pin;
	return 0;
}

int
xdp_pin_acquire(struct xdp_object_map *entry)
{
	struct xdp_pin *pin;

	pthread_mutex_lock(&pins_lock);
	LIST_FOREACH(pin, &pins, link)
		if (strcmp(pin->map->name, entry->name) == 0)
			break;

	int result = pin != NULL ? join_pin(entry, pin) : create_pin(entry);

	pthread_mutex_unlock(&pins_lock);
	return result;
}

void
xdp_pin_release(struct xdp_pin *pin)
{
	if (pin == NULL)
		return;
	pthread_mutex_lock(&pins_lock);
	if (--pin->holders == 0) {
		LIST_REMOVE(pin, link);
		free(pin);
	}
	pthread_mutex_unlock(&pins_lock);
}
