/* SPDX-License-Identifier: BSD-3-Clause */

#include "model/host/lines.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "xdp/base/error.h"

int
model_lines_open(struct model_lines *lines, unsigned int line)
{
	lines->events[line] = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (lines->events[line] < 0)
		return xdp_fail(errno, "no file descriptor is left: %s", strerror(errno));
	return lines->events[line];
}

void
model_lines_close(struct model_lines *lines, unsigned int line)
{
	pthread_mutex_lock(&lines->lock);
	lines->unmasked &= ~(UINT32_C(1) << line);
	close(lines->events[line]);
	pthread_mutex_unlock(&lines->lock);
}

void
model_lines_unmask(struct model_lines *lines, unsigned int line)
{
	pthread_mutex_lock(&lines->lock);
	lines->unmasked |= UINT32_C(1) << line;
	pthread_mutex_unlock(&lines->lock);
}

void
model_lines_deliver(struct model_lines *lines, struct model *model)
{
	pthread_mutex_lock(&lines->lock);

	uint32_t fired = lines->unmasked != 0 ? model_irq_take(model, lines->unmasked) : 0;

	lines->unmasked &= ~fired;
	for (; fired != 0; fired &= fired - 1)
		eventfd_write(lines->events[__builtin_ctz(fired)], 1);
	pthread_mutex_unlock(&lines->lock);
}
