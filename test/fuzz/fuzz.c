/* SPDX-License-Identifier: BSD-3-Clause */

#include "fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/error.h"

const struct fuzz_target fuzz_targets[] = {
	{"code", fuzz_code},
	{"maps_file", fuzz_maps_file},
	{"object", fuzz_object},
	{NULL},
};

void
fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: %s is false; the last error: %s\n", file, line, condition,
		xdpmd_last_error());
	abort();
}

bool
fuzz_outcome(bool succeeded)
{
	char printable[2 * XDP_ERROR_SIZE];

	if (succeeded)
		return true;
	xdp_printable(printable, sizeof(printable), xdpmd_last_error());
	REQUIRE(printable[0] != '\0' && strcmp(printable, xdpmd_last_error()) == 0);
	return false;
}

struct xdpmd_object *
fuzz_open_subject(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/test/fuzz/subject.bpf.o",
		 getenv("XDPMD_BUILD") ?: "build");

	struct xdpmd_object *object = xdpmd_object_open(path);

	REQUIRE(object != NULL);
	return object;
}
