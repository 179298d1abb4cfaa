/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What follows the request "route feed", which opens a feed for as long as the connection lasts.
 *
 * Each message of the client is a list of records. The application answers the request and each
 * message with one line of output, which has the characters below.
 */

#ifndef CONTROL_FEED_PROTOCOL_H
#define CONTROL_FEED_PROTOCOL_H

#include <string.h>

#include "control/protocol.h"
#include "xdpmd.h"

/* The comments say what `value` is. */
enum control_feed_kind {
	CONTROL_FEED_ROUTES,	/* how many; those after the first have a record each */
	CONTROL_FEED_NEIGHBOUR, /* whether it exists */
	CONTROL_FEED_USE,	/* nothing */
	CONTROL_FEED_INGRESS,	/* an enum xdpmd_ingress, for a neighbour's family and ifindex */
};

#define CONTROL_FEED_USED 'u' /* for each CONTROL_FEED_USE, this or the next */
#define CONTROL_FEED_UNUSED '-'
#define CONTROL_FEED_FULL 'f' /* for each neighbour that has found no room */

/* The body is a route or a neighbour without its `size`, which 32-bit hosts lay out differently. */
struct control_feed_record {
	uint16_t kind;
	uint16_t value;
	uint8_t body[80];
};

#define CONTROL_FEED_RECORDS_MAX (CONTROL_MESSAGE_MAX / sizeof(struct control_feed_record))
#define CONTROL_FEED_NEIGHBOUR_SIZE 30

_Static_assert(sizeof(struct xdpmd_route) == sizeof(size_t) + 80 &&
		       offsetof(struct xdpmd_neighbour, mac) + 6 ==
			       sizeof(size_t) + CONTROL_FEED_NEIGHBOUR_SIZE,
	       "a structure that grows needs a new kind of record");

static inline void
control_feed_pack(struct control_feed_record *record, const void *structure, size_t size)
{
	memcpy(record->body, (const char *)structure + sizeof(size_t), size);
}

static inline void
control_feed_unpack(void *structure, const struct control_feed_record *record, size_t size)
{
	memcpy((char *)structure + sizeof(size_t), record->body, size);
}

#endif
