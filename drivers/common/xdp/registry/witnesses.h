/* SPDX-License-Identifier: BSD-3-Clause */

/* Compiles witnesses from the listings of loaded programs. Not inside xdp_cpu_enter(). */

#ifndef XDP_REGISTRY_WITNESSES_H
#define XDP_REGISTRY_WITNESSES_H

#include "xdp/vm/witness.h"

/*
 * Gives one to `code` and to each program that it can now reach by tail calls, unless they have
 * theirs. A program keeps it for life, so `explainer` is NULL in a process with ports.
 *
 * A program whose witness cannot be made does without, and is not tried again. The others still
 * get theirs, and the result is that failure.
 */
int xdp_registry_add_witnesses(struct xdp_code *code, struct xdp_explainer *explainer);

#endif
