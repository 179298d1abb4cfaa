/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports that run the programs of bpf/port/chain.h, which sign each frame that they meet. */

#ifndef TEST_PORT_TRAIL_H
#define TEST_PORT_TRAIL_H

#include "bpf/port/chain.h"
#include "port/saved.h"

/* `file` is such as "chain1". */
const char *trail_path(const char *file);

/* Opens the file and loads one program. The caller closes its object. */
struct xdpmd_program *trail_program(const char *file, const char *name);

/* The script by which the program of that letter takes that action, and all others pass. */
#define BY(letter, ...) ((struct script){.stamp = (letter), .step = {__VA_ARGS__}})
#define BY_NONE ((struct script){0})

/* A frame with an empty trail arrives. Returns it as it should be once it has `trail`. */
struct frame *trail_play(struct node *node, struct script script, uint32_t length,
			 const char *trail);

/* Such a frame must pass. */
#define expect_trail(node, script, trail) trail_expect(node, script, trail, __FILE__, __LINE__)

void trail_expect(struct node *node, struct script script, const char *trail, const char *file,
		  int line);

/* A map by the tool's word for it. It lasts while its program stays on the port. */
struct xdpmd_map *trail_map(const struct node *node, const char *word);

/* 0 if there is no such entry. */
uint64_t trail_get(const struct node *node, const char *map, uint32_t key);
void trail_set(const struct node *node, const char *map, uint32_t key, uint64_t value);

/* How many programs and maps the process has. */
unsigned int count_resources(void);

/*
 * Calls `change` so many times while another lcore forwards frames. Each must leave in its turn,
 * with one of the `trails`, and each of those must be seen. NULL ends them.
 */
void expect_no_loss(struct node *node, void (*change)(struct node *node, unsigned int round),
		    unsigned int rounds, const char *const *trails);

#endif
