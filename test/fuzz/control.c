/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Requests to an application with one port, a line each. Those that take files get subject.bpf.o
 * and a small maps file.
 */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "control/request.h"
#include "fuzz.h"

static struct control_request blank;
static uint16_t port_id;

static void
start_application(void)
{
	static const char maps[] = "{\"prefixes\": [{\"key\": \"10.0.0.0/8\", \"value\": 1}]}";

	port_id = fuzz_port();
	blank = (struct control_request){
		.files = {open(fuzz_subject_path(), O_RDONLY), memfd_create("maps", 0)},
		.out = fopen("/dev/null", "w"),
		.connection = -1};
	REQUIRE(blank.out != NULL && write(blank.files[1], maps, strlen(maps)) > 0);
}

/* The line's first byte picks its files: none, the object, both, or the maps file. */
static void
execute(const char *line, size_t size)
{
	struct control_request request = blank;

	request.file_count = (uint8_t)line[0] % 4 % (CONTROL_FILES_MAX + 1);
	if ((uint8_t)line[0] % 4 == 3)
		request.files[request.file_count++] = blank.files[1];
	fuzz_outcome(control_execute(&request, line + 1, size - 1) >= 0);
}

void
fuzz_control(const uint8_t *data, size_t size)
{
	struct xdpmd_port_load load = {sizeof(load), fuzz_subject_path(),
				       .flags = XDPMD_LOAD_FRESH_MAPS};
	const char *line = (const char *)data, *end = line + size;

	if (blank.out == NULL)
		start_application();
	REQUIRE(xdpmd_port_load(port_id, &load) == 0);
	for (const char *stop; line < end; line = stop + (stop < end)) {
		stop = memchr(line, '\n', end - line) ?: end;
		if (stop > line)
			execute(line, stop - line);
	}
	REQUIRE(xdpmd_port_detach(port_id) == 0);
}
