/* SPDX-License-Identifier: BSD-3-Clause */

#include "support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/check.h"
#include "xdp/base/input.h"

#define OPEN_FOLDERS_MAX 8

static char folder[] = "/tmp/xdpmd-XXXXXX";
static pid_t owner;

static int
remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

void
scratch_remove(const char *path)
{
	nftw(path, remove_one, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

static void
remove_folder(void)
{
	if (getpid() == owner)
		scratch_remove(folder);
}

const char *
scratch_folder(void)
{
	if (owner == 0) {
		assert_non_null(mkdtemp(folder));
		owner = getpid();
		atexit(remove_folder);
	}
	return folder;
}

struct scratch_file
scratch_read(const char *path)
{
	FILE *file = fopen(path, "rb");
	struct stat status;

	assert_non_null(file);
	assert_int_equal(fstat(fileno(file), &status), 0);

	struct scratch_file contents = {malloc(status.st_size + 1), status.st_size};

	assert_non_null(contents.bytes);
	assert_ok(xdp_input_read_at(fileno(file), contents.bytes, contents.size, 0));
	fclose(file);
	return contents;
}

void
scratch_write(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "wb");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}
