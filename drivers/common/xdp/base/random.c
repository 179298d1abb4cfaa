/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/random.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>

#include "xdp/base/clock.h"

/*
 * Early in a board's boot the kernel's pool is not ready, and waiting could take minutes. So the
 * secret is first filled from what the process got at its start, and the kernel writes over that.
 */
void
xdp_make_secret(void *secret, size_t size)
{
	uint64_t seed;

	memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof(seed));
	seed ^= xdp_clock_ns(CLOCK_REALTIME);
	for (size_t i = 0; i < size; i++)
		((uint8_t *)secret)[i] = xdp_next_random(&seed);
	while (getrandom(secret, size, GRND_NONBLOCK) < 0 && errno == EINTR)
		continue;
}
