/* SPDX-License-Identifier: BSD-3-Clause */

/* Compiles a program so that its runs assert all that the verifier believed of it. */

#ifndef TEST_AUDIT_H
#define TEST_AUDIT_H

#include "xdp/compiler/verify/verify.h"

/* Limits for widening that small loops reach. Each seed has its own. */
struct patience audit_patience(uint64_t seed);

/* Only the code that was compiled last may run. */
struct xdp_code *audit_compile(struct xdp_source source, struct patience patience);

/*
 * Call it after each run. Returns the belief that was false, or NULL. The run was aborted at that
 * point, as is one that takes more than AUDIT_STEPS_MAX steps.
 */
const char *audit_finding(void);

#define AUDIT_STEPS_MAX 20000

#endif
