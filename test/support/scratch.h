/* SPDX-License-Identifier: BSD-3-Clause */

/* Files that a test makes. A failure here fails the test. */

#ifndef TEST_SCRATCH_H
#define TEST_SCRATCH_H

#include <stddef.h>
#include <stdint.h>

struct scratch_file {
	uint8_t *bytes; /* to free() */
	size_t size;
};

/* The process's own folder, which is removed when it exits. */
const char *scratch_folder(void);

/* Removes a file or a whole folder, if it exists. */
void scratch_remove(const char *path);

struct scratch_file scratch_read(const char *path);
void scratch_write(const char *path, const void *bytes, size_t size);

#endif
