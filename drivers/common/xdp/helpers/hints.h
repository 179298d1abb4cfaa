/* SPDX-License-Identifier: BSD-3-Clause */

/* The Rx metadata kfuncs, which answer from the mbuf. */

#ifndef XDP_HELPERS_HINTS_H
#define XDP_HELPERS_HINTS_H

/* Looks for the mbuf field of Rx timestamps. Call it once a driver may have registered that. */
void xdp_hints_find_timestamp(void);

#endif
