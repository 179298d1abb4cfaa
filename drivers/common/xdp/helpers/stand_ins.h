/* SPDX-License-Identifier: BSD-3-Clause */

/* What a scout calls in place of a program's helpers. None of them changes what is not its own. */

#ifndef XDP_HELPERS_STAND_INS_H
#define XDP_HELPERS_STAND_INS_H

#include "xdp/base/helper.h"

/* (map, key): notes the key, and returns 0. */
extern const struct xdp_helper scout_helper_note;

/* (map, key): a look-up that first notes the key, and waits for it. */
extern const struct xdp_helper scout_helper_lookup;

/* (map, key): a look-up at once. */
extern const struct xdp_helper scout_helper_peek;

/* (map, key): a look-up that returns the machine's own copy of the value, or NULL. */
extern const struct xdp_helper scout_helper_scratch;

/* bpf_fib_lookup(), which waits for the route and then for the neighbour. */
extern const struct xdp_helper scout_helper_fib_lookup;

/* bpf_tail_call(), which goes to the callee's scout. */
extern const struct xdp_helper scout_helper_tail_call;

/*
 * What a scout calls for any other helper: a stand-in, the helper itself if that changes only the
 * frame and its output arguments, or NULL.
 */
const struct xdp_helper *scout_stand_in(const struct xdp_helper *helper);

#endif
