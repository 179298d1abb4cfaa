/* SPDX-License-Identifier: BSD-3-Clause */

/* The sink for the tables of this process. */

#include <errno.h>
#include <stdlib.h>

#include "follow/error.h"
#include "follow/follow.h"
#include "follow/sink.h"

struct api_sink {
	struct follow_sink sink;
	struct xdpmd_feed *feed;
};

static struct xdpmd_feed *
feed_of(struct follow_sink *sink)
{
	return ((struct api_sink *)sink)->feed;
}

static int
pass_on(int result)
{
	return result < 0 ? follow_fail(-result, "%s", xdpmd_last_error()) : 0;
}

static int
set_routes(struct follow_sink *sink, const struct xdpmd_route *routes, uint32_t count)
{
	return pass_on(xdpmd_feed_set_routes(feed_of(sink), routes, count));
}

static int
set_neighbour(struct follow_sink *sink, const struct xdpmd_neighbour *neighbour, bool exists)
{
	int result = xdpmd_feed_set_neighbour(feed_of(sink), neighbour, exists);

	sink->has_refused_neighbour |= result == -ENOSPC;
	return result == -ENOSPC ? 0 : pass_on(result);
}

static int
set_ingress(struct follow_sink *sink, uint32_t port, uint32_t family, enum xdpmd_ingress ingress)
{
	int result = xdpmd_feed_set_ingress(feed_of(sink), port, family, ingress);

	return result == -ENODEV ? 0 : pass_on(result);
}

static int
take_uses(struct follow_sink *sink, const struct xdpmd_neighbour *const *neighbours, uint32_t count,
	  bool *used)
{
	for (uint32_t i = 0; i < count; i++) {
		int result = xdpmd_feed_take_use(feed_of(sink), neighbours[i]);

		if (result < 0)
			return pass_on(result);
		used[i] = result > 0;
	}
	return 0;
}

static int
flush(struct follow_sink *sink __attribute__((unused)))
{
	return 0;
}

static void
close_sink(struct follow_sink *sink)
{
	xdpmd_feed_close(feed_of(sink));
	free(sink);
}

struct follow_sink *
follow_sink_api(void)
{
	struct api_sink *api = malloc(sizeof(*api));

	if (api == NULL) {
		follow_fail_memory();
		return NULL;
	}
	*api = (struct api_sink){
		{set_routes, set_neighbour, set_ingress, take_uses, flush, close_sink},
		xdpmd_feed_open(),
	};
	if (api->feed != NULL)
		return &api->sink;
	pass_on(-errno);
	free(api);
	return NULL;
}
