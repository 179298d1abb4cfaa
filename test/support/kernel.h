/* SPDX-License-Identifier: BSD-3-Clause */

/* The host kernel's XDP, as the reference. Nothing here attaches a program to an interface. */

#ifndef TEST_KERNEL_H
#define TEST_KERNEL_H

#include <linux/bpf.h>

#include "xdpmd.h"

/*
 * Moves the calling thread into a network namespace of its own, and binds it to one CPU, which
 * then has the same number in the kernel and in xdpmd. Fails without the privileges.
 */
int kernel_enter(void);

/* kernel_enter(), or else skips the test. With CI=true it fails the test instead. */
void kernel_require(void);

/* Returns a file descriptor. After a refusal xdpmd_last_error() has the end of the kernel's log. */
int kernel_load_insns(const struct bpf_insn *insns, size_t count);

/* Sets the error message to the end of a verifier log. */
int kernel_refusal(int code, const char *log);

/* Like xdpmd_program_test_run(). The frame that comes back starts with any metadata. */
int kernel_test_run(int program_fd, struct xdpmd_test_run *run);

#endif
