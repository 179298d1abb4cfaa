/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What clients find in the place of the kernel's BTF. They do CO-RE themselves, and name kfuncs and
 * tracepoints by their ids in it.
 */

#ifndef EXEC_KERNEL_BTF_H
#define EXEC_KERNEL_BTF_H

#include <bpf/btf.h>
#include <stdint.h>

/* The first call makes it, and must not overlap with another. NULL without memory. */
const struct btf *kernel_btf(void);

/* The kfuncs, numbered from 0. NULL follows the last. */
const char *kernel_function_name(uint32_t number);

/* Gives -1 for an id that is no kfunc's. */
int kernel_function_number(uint32_t id);

/* "xdp_exception", or NULL for an id that is no tracepoint's. */
const char *kernel_tracepoint_name(uint32_t id);

#endif
