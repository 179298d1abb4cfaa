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

/* Whether that member has ever returned something that is no verdict. */
bool xdp_chain_gave_no_verdict(const struct xdp_code *chain, uint32_t index);

#endif
