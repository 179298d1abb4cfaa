/* SPDX-License-Identifier: BSD-3-Clause */

/* The bytes of a file that a user named. */

#ifndef XDP_BASE_INPUT_H
#define XDP_BASE_INPUT_H

#include <stddef.h>

/* Opens a regular file, without ever waiting. Returns the descriptor. */
int xdp_input_open(const char *path);

/* Both return memory to free(), or NULL. A zero byte follows the contents. */
char *xdp_input_read(int fd, size_t limit, size_t *size);
char *xdp_input_read_path(const char *path, size_t limit, size_t *size);

int xdp_input_check_size(unsigned long long size, size_t limit);

/* Reads exactly that many bytes. */
int xdp_input_read_at(int fd, void *bytes, size_t size, size_t offset);

#endif
