/* SPDX-License-Identifier: BSD-3-Clause */

/* The references to an object. */

#include <errno.h>

#include "xdp/loader/elf/guests.h"
#include "xdp/loader/elf/parts.h"

struct xdpmd_object *
xdp_object_get(struct xdpmd_object *object)
{
	__atomic_add_fetch(&object->references, 1, __ATOMIC_RELAXED);
	return object;
}

void
xdpmd_object_close(struct xdpmd_object *object)
{
	if (object == NULL)
		return;

	/* Callers close on their way out of a failure. */
	const int error = errno;
	const unsigned int left = __atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL);

	if (left == 0)
		object->destroy(object);
	else if (left == 1) /* which may be the one that keeps a guest */
		xdp_guests_collect();
	errno = error;
}
