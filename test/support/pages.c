/* SPDX-License-Identifier: BSD-3-Clause */

#include "support/pages.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/check.h"

size_t
resident_bytes(void *start, size_t size)
{
	size_t page = getpagesize();
	size_t pages = (size + page - 1) / page;
	unsigned char *resident = malloc(pages);
	size_t bytes = 0;

	assert_int_equal(mincore(start, size, resident), 0);
	for (size_t i = 0; i < pages; i++)
		bytes += (resident[i] & 1) * page;
	free(resident);
	return bytes;
}

long
page_faults(void)
{
	struct rusage usage;

	assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_minflt + usage.ru_majflt;
}

void
need_populating(void)
{
	size_t size = getpagesize();
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool works =
		madvise(page, size, MADV_POPULATE_WRITE) == 0 && resident_bytes(page, size) > 0;

	munmap(page, size);
	if (!works)
		skip_because("this kernel or emulator does not populate memory");
}

void
need_page_faults(void)
{
	need_populating();
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	skip_because("the sanitizer's shadow memory takes page faults");
#endif
}
