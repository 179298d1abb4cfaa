/* SPDX-License-Identifier: BSD-3-Clause */

#include "fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"

/* "control" starts EAL, so it comes before "maps_file", whose routes would start one too. */
const struct fuzz_target fuzz_targets[] = {
	{"code", fuzz_code},	   {"control", fuzz_control},
	{"bpf", fuzz_bpf},	   {"session", fuzz_session},
	{"devargs", fuzz_devargs}, {"maps_file", fuzz_maps_file},
	{"netlink", fuzz_netlink}, {"object", fuzz_object},
	{"state", fuzz_state},	   {NULL},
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

const char *
fuzz_subject_path(void)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/test/fuzz/subject.bpf.o",
		 getenv("XDPMD_BUILD") ?: "build");
	return path;
}
