/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A model's interrupt controller, which behaves as VFIO does: a line that fires signals an eventfd,
 * and is masked until the driver unmasks it. One that is still high then fires again.
 */

#ifndef MODEL_HOST_LINES_H
#define MODEL_HOST_LINES_H

#include <pthread.h>

#include "model/host.h"

#define MODEL_LINES 32

struct model_lines {
	pthread_mutex_t lock; /* taken before the model's own */
	uint32_t unmasked;
	int events[MODEL_LINES];
};

/* Returns the eventfd of the line, which starts masked, or an error. */
int model_lines_open(struct model_lines *lines, unsigned int line);
void model_lines_close(struct model_lines *lines, unsigned int line);
void model_lines_unmask(struct model_lines *lines, unsigned int line);

/* Fires the unmasked lines that are high, or have pulsed. */
void model_lines_deliver(struct model_lines *lines, struct model *model);

#endif
