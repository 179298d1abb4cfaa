/* SPDX-License-Identifier: BSD-3-Clause */

/* The application's end of `xdpmd route follow`. */

#include <errno.h>
#include <stdlib.h>

#include "control/feed_protocol.h"
#include "control/routing.h"
#include "xdp/base/error.h"

/* Returns how many records it has taken. */
static int
apply_routes(struct xdpmd_feed *feed, const struct control_feed_record *records, size_t left)
{
	struct xdpmd_route routes[XDPMD_PREFIX_ROUTES_MAX];
	const unsigned int taken = records->value > 0 ? records->value : 1;

	if (taken > left || taken > XDPMD_PREFIX_ROUTES_MAX)
		return xdp_fail(EPROTO, "a list of %u routes is cut short, or too long", taken);
	for (unsigned int i = 0; i < taken; i++) {
		routes[i].size = sizeof(*routes);
		control_feed_unpack(&routes[i], &records[i], sizeof(records->body));
	}
	return xdpmd_feed_set_routes(feed, routes, records->value) < 0 ? xdp_failure() : (int)taken;
}

/* A missing port or neighbour only leaves frames to the host, so neither ends the feed. */
static int
apply_record(struct xdpmd_feed *feed, const struct control_feed_record *record, FILE *out)
{
	struct xdpmd_neighbour neighbour = {.size = sizeof(neighbour)};
	int result;

	control_feed_unpack(&neighbour, record, CONTROL_FEED_NEIGHBOUR_SIZE);
	switch (record->kind) {
	case CONTROL_FEED_NEIGHBOUR:
		result = xdpmd_feed_set_neighbour(feed, &neighbour, record->value != 0);
		if (result == -ENOSPC)
			putc(CONTROL_FEED_FULL, out);
		return result < 0 && result != -ENOSPC ? result : 1;
	case CONTROL_FEED_USE:
		result = xdpmd_feed_take_use(feed, &neighbour);
		putc(result > 0 ? CONTROL_FEED_USED : CONTROL_FEED_UNUSED, out);
		return result < 0 ? result : 1;
	case CONTROL_FEED_INGRESS:
		result = xdpmd_feed_set_ingress(feed, neighbour.ifindex, neighbour.family,
						record->value);
		return result < 0 && result != -ENODEV ? result : 1;
	default:
		return xdp_fail(EPROTO, "a record is of the unknown kind %u", record->kind);
	}
}

static int
apply_message(struct xdpmd_feed *feed, const struct control_feed_record *records, size_t size,
	      FILE *out)
{
	const size_t count = size / sizeof(*records);

	if (size % sizeof(*records) != 0 || count > CONTROL_FEED_RECORDS_MAX)
		return xdp_fail(EPROTO, "a message of %zu bytes is no list of records", size);
	for (size_t i = 0; i < count;) {
		int taken = records[i].kind == CONTROL_FEED_ROUTES
				    ? apply_routes(feed, &records[i], count - i)
				    : apply_record(feed, &records[i], out);

		if (taken < 0)
			return taken;
		i += taken;
	}
	return 0;
}

static int
serve(const struct control_request *request, struct xdpmd_feed *feed,
      struct control_feed_record *records)
{
	for (;;) {
		ssize_t size;

		putc('\n', request->out);
		fflush(request->out);
		do
			size = recv(request->connection, records, CONTROL_MESSAGE_MAX, MSG_TRUNC);
		while (size < 0 && errno == EINTR);
		if (size <= 0)
			return 0;
		if (apply_message(feed, records, size, request->out) < 0)
			return xdp_failure();
	}
}

int
control_feed_routes(struct control_request *request)
{
	struct xdpmd_feed *feed = xdpmd_feed_open();

	if (feed == NULL)
		return xdp_failure();

	struct control_feed_record *records = malloc(CONTROL_MESSAGE_MAX);
	int result = records != NULL ? serve(request, feed, records) : xdp_fail_memory();
	char failure[XDP_ERROR_SIZE];

	snprintf(failure, sizeof(failure), "%s", xdpmd_last_error());
	free(records);
	xdpmd_feed_close(feed);
	return result < 0 ? xdp_fail(-result, "%s", failure) : 0;
}
