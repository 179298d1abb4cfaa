/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/percpu.h"

#include <string.h>

void
xdp_percpu_other(uint8_t *other, const uint8_t *values, unsigned int count, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		uint8_t common = UINT8_MAX;

		for (unsigned int cpu = 0; cpu < count; cpu++)
			common &= values[cpu * size + i];
		other[i] = common;
	}
}

void
xdp_percpu_fit(uint8_t *to, unsigned int to_count, const uint8_t *from, unsigned int from_count,
	       size_t size)
{
	unsigned int kept = from_count <= to_count ? from_count : to_count - 1;

	memcpy(to, from, kept * size);
	if (kept < to_count)
		xdp_percpu_other(to + kept * size, from, from_count, size);
	for (unsigned int cpu = kept + 1; cpu < to_count; cpu++)
		memcpy(to + cpu * size, to + kept * size, size);
}
