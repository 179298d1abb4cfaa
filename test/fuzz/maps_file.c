/* SPDX-License-Identifier: BSD-3-Clause */

/* A maps file for subject.bpf.o. Whatever it stores must dump as a file that is accepted too. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "xdp/loader/loader.h"

/* Larger maps only make the fuzzer slow. */
#define ENTRIES_MAX 4096

static struct xdpmd_object *
open_subject(void)
{
	struct xdpmd_object *object = xdpmd_object_open(fuzz_subject_path());

	REQUIRE(object != NULL);
	return object;
}

/* Takes over `text`. */
static bool
load(struct xdpmd_object *object, char *text, size_t size)
{
	if (!fuzz_outcome(xdp_object_set_maps_text(object, text, size, "fuzz.json") == 0))
		return false;
	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(object, map)) != NULL;)
		if (xdpmd_map_max_entries(map) > ENTRIES_MAX)
			return false;
	return fuzz_outcome(xdpmd_object_load(object, NULL) == 0);
}

static void
reload(const struct xdpmd_object *object)
{
	struct xdpmd_object *copy = open_subject();
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	REQUIRE(stream != NULL && xdp_dump_maps(object, NULL, 0, stream) >= 0);
	REQUIRE(fclose(stream) == 0);
	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(object, map)) != NULL;)
		xdpmd_object_set_map_size(copy, xdpmd_map_name(map), xdpmd_map_max_entries(map));
	REQUIRE(load(copy, text, size));
	xdpmd_object_close(copy);
}

void
fuzz_maps_file(const uint8_t *data, size_t size)
{
	struct xdpmd_object *object = open_subject();
	char *text = calloc(1, size + 1);

	REQUIRE(text != NULL);
	if (load(object, memcpy(text, data, size), size))
		reload(object);
	xdpmd_object_close(object);
}
