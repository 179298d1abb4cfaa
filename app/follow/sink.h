/* SPDX-License-Identifier: BSD-3-Clause */

/* Where a follower puts its tables: the calls on a feed in xdpmd.h, which a sink may put off. */

#ifndef FOLLOW_SINK_H
#define FOLLOW_SINK_H

#include "xdpmd.h"

#define FOLLOW_USES_MAX 256

/* Changes take effect in their order, at the latest with `flush`. Failures are follow_fail()'s. */
struct follow_sink {
	int (*set_routes)(struct follow_sink *sink, const struct xdpmd_route *routes,
			  uint32_t count);
	int (*set_neighbour)(struct follow_sink *sink, const struct xdpmd_neighbour *neighbour,
			     bool exists);
	/* It is no failure if the port is missing. */
	int (*set_ingress)(struct follow_sink *sink, uint32_t port, uint32_t family,
			   enum xdpmd_ingress ingress);
	/* For up to FOLLOW_USES_MAX neighbours. */
	int (*take_uses)(struct follow_sink *sink, const struct xdpmd_neighbour *const *neighbours,
			 uint32_t count, bool *used);
	int (*flush)(struct follow_sink *sink);
	void (*close)(struct follow_sink *sink);

	bool has_refused_neighbour; /* for want of room, which is no failure either */
};

#endif
