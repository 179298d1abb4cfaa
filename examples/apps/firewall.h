/* SPDX-License-Identifier: BSD-3-Clause */

/* What the firewall's program and its control plane agree on. */

#ifndef EXAMPLE_FIREWALL_H
#define EXAMPLE_FIREWALL_H

#include <linux/types.h>

/* A key of the map `blocked`, whose 64-bit values count the dropped frames. */
struct firewall_prefix {
	__u32 length;
	__be32 address;
};

#endif
