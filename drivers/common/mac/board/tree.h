/* SPDX-License-Identifier: BSD-3-Clause */

/* The device tree, as the kernel shows it: a node is a folder, and a property a file. */

#ifndef MAC_BOARD_TREE_H
#define MAC_BOARD_TREE_H

#include "mac/board/files.h"

#define TREE_ROOT "/sys/firmware/devicetree/base"

/* Whether the property exists. Its first cell, or 0, goes to `value`. */
bool tree_cell(const char *node, const char *name, uint32_t *value);

/* The first of `wanted`, which ends with NULL, that is among the node's compatible strings. */
const char *tree_match(const char *node, const char *const *wanted);

/* The node below `top` to which a property's first cell refers; empty if there is none. */
struct board_path tree_reference(const char *node, const char *name, const char *top);

bool tree_is_coherent(const char *node);

/* An entry of `reg`, with the address as the CPU sees it. */
bool tree_register(const char *node, unsigned int index, uint64_t *address, uint64_t *size);

#endif
