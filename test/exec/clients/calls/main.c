/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "calls.h"

uint8_t *unmapped;
const uint8_t *read_only;
int other_fd;
uint32_t ports[2];

static const struct {
	const char *name;
	void (*run)(void);
} groups[] = {
	{"attributes", try_attributes},
	{"batches", try_batches},
	{"btf", try_btf},
	{"creation", try_creation},
	{"descriptors", try_descriptors},
	{"elements", try_elements},
	{"ids", try_ids},
	{"info", try_info},
	{"links", try_links},
	{"loading", try_loading},
	{"mappings", try_mappings},
	{"pins", try_pins},
	{"runs", try_test_runs},
	{"slots", try_slots},
};

static bool
prepare(void)
{
	uint8_t *pages =
		mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return false;
	unmapped = pages + PAGE;
	read_only = pages + 2 * PAGE;
	other_fd = open("/dev/null", O_RDWR);
	ports[0] = if_nametoindex("net_xdp0");
	ports[1] = if_nametoindex("net_xdp1");
	return mprotect(unmapped, PAGE, PROT_NONE) == 0 &&
	       mprotect(unmapped + PAGE, PAGE, PROT_READ) == 0 && other_fd >= 0;
}

int
main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (!prepare()) {
		perror("calls");
		return 1;
	}
	for (size_t i = 0; argc == 2 && i < sizeof(groups) / sizeof(groups[0]); i++)
		if (strcmp(argv[1], groups[i].name) == 0) {
			groups[i].run();
			return 0;
		}
	fputs("usage: calls GROUP\n", stderr);
	return 2;
}
