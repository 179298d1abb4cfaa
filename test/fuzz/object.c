/* SPDX-License-Identifier: BSD-3-Clause */

/* An object file: ELF, BTF and CO-RE, then what is left of its programs and the text of its maps.
 */

#include <stdio.h>

#include "fuzz.h"
#include "xdp/loader/loader.h"

/* Larger maps only make the fuzzer slow. */
#define ENTRIES_MAX 4096
#define VALUE_SIZE_MAX 4096

static bool
has_small_maps(const struct xdpmd_object *object)
{
	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(object, map)) != NULL;)
		if (xdpmd_map_max_entries(map) > ENTRIES_MAX ||
		    xdpmd_map_value_size(map) > VALUE_SIZE_MAX)
			return false;
	return true;
}

static void
use(struct xdpmd_object *object)
{
	static const uint8_t frame[128] = {[12] = 0x08, [14] = 0x45, [23] = 6};
	static FILE *nowhere;
	bool loaded = false;

	for (struct xdpmd_program *program = NULL;
	     (program = xdpmd_object_next_program(object, program)) != NULL;) {
		struct xdpmd_test_run run = {sizeof(run), frame, sizeof(frame)};

		if (!fuzz_outcome(xdpmd_object_load(object, program) == 0))
			continue;
		REQUIRE(xdpmd_program_test_run(program, &run) == 0);
		loaded = true;
	}
	nowhere = nowhere ?: fopen("/dev/null", "w");
	if (loaded)
		fuzz_outcome(xdp_dump_maps(object, NULL, 0, nowhere) >= 0);
}

void
fuzz_object(const uint8_t *data, size_t size)
{
	struct xdpmd_object *object = xdpmd_object_open_memory(data, size, "fuzz.o");

	if (fuzz_outcome(object != NULL) && has_small_maps(object))
		use(object);
	xdpmd_object_close(object);
}
