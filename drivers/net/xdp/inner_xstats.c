/* SPDX-License-Identifier: BSD-3-Clause */

/* The extended statistics of the inner port's driver, which follow those of net_xdp. */

#include <fnmatch.h>

#include "net/xdp/xdp_port.h"

#define PREFIX "inner_"

/* NULL unless there is an inner port whose driver has any. */
static struct rte_eth_dev *
counting_port(struct rte_eth_dev *dev)
{
	const struct owned_port *inner = xdp_port_inner(port_of(dev));

	if (!inner->held || inner->dev->dev_ops->xstats_get == NULL ||
	    inner->dev->dev_ops->xstats_get_names == NULL)
		return NULL;
	return inner->dev;
}

int
xdp_port_get_xstats(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room)
{
	struct rte_eth_dev *inner = counting_port(dev);

	return inner == NULL ? 0
			     : inner->dev_ops->xstats_get(inner, room > 0 ? xstats : NULL, room);
}

static bool
is_taken(const struct port *port, const char *name)
{
	/* What ethdev adds to every port's, and what this file may have made of another name. */
	static const char *const patterns[] = {
		"[rt]x_good_packets",	     "[rt]x_good_bytes",	"[rt]x_errors",
		"rx_missed_errors",	     "[rt]x_q+([0-9])_packets", "[rt]x_q+([0-9])_bytes",
		"rx_mbuf_allocation_errors", "rx_q+([0-9])_errors",	(PREFIX "*"),
	};

	for (size_t i = 0; i < RTE_DIM(patterns); i++)
		if (fnmatch(patterns[i], name, FNM_EXTMATCH) == 0)
			return true;
	for (unsigned int id = 0; id < port_xstat_count(port); id++)
		if (strcmp(name, port_xstat_name(port, id)) == 0)
			return true;
	return false;
}

int
xdp_port_get_xstat_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names,
			 unsigned int room)
{
	struct rte_eth_dev *inner = counting_port(dev);

	if (inner == NULL)
		return 0;

	/* Some drivers fill in all their names, whatever the room. */
	int count = inner->dev_ops->xstats_get_names(inner, NULL, 0);

	if (count <= 0 || (unsigned int)count > room)
		return count;
	count = inner->dev_ops->xstats_get_names(inner, names, room);
	for (int i = 0; i < count && (unsigned int)count <= room; i++) {
		const struct rte_eth_xstat_name own = names[i];

		if (is_taken(port_of(dev), own.name))
			snprintf(names[i].name, sizeof(names[i].name), PREFIX "%.*s",
				 (int)(sizeof(own.name) - sizeof(PREFIX)), own.name);
	}
	return count;
}

int
xdp_port_reset_xstats(struct rte_eth_dev *dev)
{
	struct rte_eth_dev *inner = counting_port(dev);
	int result = inner == NULL ? 0 : rte_eth_xstats_reset(inner->data->port_id);

	return result == -ENOTSUP ? 0 : result;
}
