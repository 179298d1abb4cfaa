/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/kernel.h"
#include "tests.h"
#include "xdp/base/interface.h"
#include "xdp/maps/notes.h"

void
require_loaded(struct differential *diff, struct diff_source source, const char *maps)
{
	char path[32];

	kernel_require();

	int fd = memfd_create("maps", 0);

	assert_true(fd >= 0);
	if (maps != NULL) {
		assert_int_equal(write(fd, maps, strlen(maps)), strlen(maps));
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		source.maps_file = path;
	}

	enum diff_outcome outcome = diff_load(diff, &source);

	close(fd);
	if (outcome != DIFF_LOADED)
		fail_msg("%s: %s", source.path, xdpmd_last_error());
}

int
main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	if (xdp_interface_standalone() < 0)
		return EXIT_FAILURE;
	/* So that bursts are scouted however small their maps are. */
	map_large_size = 0;
	return test_probes() + test_shipped_objects() + test_routes() > 0;
}
