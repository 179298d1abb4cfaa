/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives each target the files in its folder under the one named: seeds, and earlier findings. */

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "xdp/base/input.h"
#include "xdp/base/interface.h"

#define CASE_SIZE_MAX (1 << 20)

static void
replay(const char *folder, const struct fuzz_target *target)
{
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/%s/*", folder, target->name);
	REQUIRE(glob(pattern, 0, NULL, &found) == 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		size_t size;
		char *data = xdp_input_read_path(found.gl_pathv[i], CASE_SIZE_MAX, &size);

		fprintf(stderr, "%s\n", found.gl_pathv[i]);
		REQUIRE(data != NULL);
		target->run((const uint8_t *)data, size);
		free(data);
	}
	globfree(&found);
}

int
main(int argc, char **argv)
{
	REQUIRE(argc == 2 && xdp_interface_standalone() == 0);
	for (const struct fuzz_target *target = fuzz_targets; target->name != NULL; target++)
		replay(argv[1], target);
	return EXIT_SUCCESS;
}
