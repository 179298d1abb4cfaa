/* SPDX-License-Identifier: BSD-3-Clause */

/* cmocka with the headers that it needs first. */

#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "xdpmd.h"

/* For calls that return a negative errno value and leave a message. */
#define assert_ok(call)                                                                            \
	do {                                                                                       \
		if ((call) < 0)                                                                    \
			fail_msg("%s: %s", #call, xdpmd_last_error());                             \
	} while (0)

#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		if (strstr((text), (part)) == NULL)                                                \
			fail_msg("\"%s\" lacks \"%s\"", (text), (part));                           \
	} while (0)

/* The path of a file in the build folder. Valid until the fourth call from now. */
const char *built(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* xorshift64*: the same sequence on every machine. The state must not be 0. */
static inline uint64_t
test_random(uint64_t *state)
{
	*state ^= *state >> 12;
	*state ^= *state << 25;
	*state ^= *state >> 27;
	return *state * UINT64_C(0x2545f4914f6cdd1d);
}

static inline void
skip_because(const char *reason)
{
	print_message("skipped: %s\n", reason);
	skip();
}

#endif
