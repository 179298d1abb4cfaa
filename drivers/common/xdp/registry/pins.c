/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/registry/registry.h"

static LIST_HEAD(, xdp_pin) pins = LIST_HEAD_INITIALIZER(pins);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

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
	if (!last)
		return;
	/* Outside the lock, since the last user's leaving may wait for a grace period. */
	xdp_map_unuse(pin->map);
	free(pin);
}
