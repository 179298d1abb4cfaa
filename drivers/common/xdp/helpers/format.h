/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel's printf for programs, which reads only memory that is the program's. */

#ifndef XDP_HELPERS_FORMAT_H
#define XDP_HELPERS_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define XDP_FORMAT_VALUES_MAX 12

/* The most text that a message, a format or a string value may have, with its terminator. */
#define XDP_TEXT_SIZE 1024

struct xdp_format {
	uint64_t address;
	uint32_t size; /* the format ends within this many bytes */
	const void *values;
	uint32_t values_size; /* 8 bytes for each */
};

/* Like snprintf(), but returns -EINVAL for what the kernel refuses. */
int xdp_format(char *text, size_t size, const struct xdp_format *format);

/*
 * Copies a string of the running program, cut to fit `size`, which is not 0. Returns its size
 * with the terminator, or -EFAULT if it runs out of the program's memory.
 */
int xdp_copy_string(char *out, size_t size, uint64_t address);

#endif
