/* SPDX-License-Identifier: BSD-3-Clause */

/* The names that exist, for a message about one that does not. */

#ifndef XDP_BASE_NAMES_H
#define XDP_BASE_NAMES_H

#include <stdbool.h>

/* Start with {.wanted = NAME}, or with zeros just to list. */
struct xdp_names {
	const char *wanted;
	const char *closest;
	unsigned int distance;
	unsigned int count;
	bool cut;
	char list[320];
};

/* `name` must last until the message is made. */
void xdp_names_add(struct xdp_names *names, const char *name);

/* Fails with ENOENT: there is no KIND "WANTED"; did you mean ...? */
int xdp_fail_unknown(const struct xdp_names *names, const char *kind);

#endif
