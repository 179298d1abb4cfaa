/* SPDX-License-Identifier: BSD-3-Clause */

/* A client that is no process: it takes the place of app/exec/base/call.c. */

#ifndef TEST_FUZZ_CLIENT_H
#define TEST_FUZZ_CLIENT_H

#include "exec/base/call.h"

/* Its addresses run from 1 to this. */
#define CLIENT_MEMORY_SIZE 8192

extern uint8_t client_memory[CLIENT_MEMORY_SIZE];

/* All of its paths lie in this folder. */
void client_set_root(const char *path);

void client_close(int fd);
void client_close_all(void);

#endif
