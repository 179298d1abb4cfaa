/* SPDX-License-Identifier: BSD-3-Clause */

/* Several programs that run on a frame in turn. To a burst they are one piece of code. */

#ifndef XDP_VM_CHAIN_H
#define XDP_VM_CHAIN_H

#include "xdp/base/code.h"

struct xdp_chain_member {
	struct xdp_code *code;
	uint32_t goes_on;     /* bit v: after verdict v the next program runs */
	bool gave_no_verdict; /* bursts set it */
};

/* Code with one reference, which the registry does not list. It holds each of the members. */
struct xdp_code *xdp_chain_new(const struct xdp_chain_member *members, uint32_t count);

bool xdp_code_is_chain(const struct xdp_code *code);

/* Takes the place of xdp_code_run() for the member at `index`. */
typedef uint32_t xdp_member_fn(void *context, uint32_t index, const struct xdp_code *member,
			       struct xdp_run *run);

/* xdp_code_run(), with each member's run left to a callback. Other code is its own only member. */
uint32_t xdp_chain_run_by(const struct xdp_code *code, struct xdp_run *run, xdp_member_fn *callback,
			  void *context);

/* Whether that member has ever returned something that is no verdict. */
bool xdp_chain_gave_no_verdict(const struct xdp_code *chain, uint32_t index);

#endif
