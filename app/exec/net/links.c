/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/links.h"

#include <errno.h>
#include <net/if.h>

#include "exec/bpf/attach.h"
#include "exec/net/twins.h"
#include "xdp/base/error.h"

#define SETTABLE_FLAGS                                                                             \
	(IFF_UP | IFF_DEBUG | IFF_NOTRAILERS | IFF_NOARP | IFF_PROMISC | IFF_ALLMULTI |            \
	 IFF_MULTICAST | IFF_PORTSEL | IFF_AUTOMEDIA | IFF_DYNAMIC)

static bool
renames(const struct link_change *change, const char *name)
{
	return change->ifindex > 0 && *change->name != '\0' && strcmp(change->name, name) != 0;
}

/* What it would change, or NULL. */
static const char *
difference(const struct link_change *change, const struct session_port *port)
{
	const uint32_t flags = (change->flags ^ twin_flags(port)) & change->flags_mask;
	char name[IFNAMSIZ];

	twin_name(port, name);
	if (renames(change, name))
		return "name";
	if (change->has_mtu && change->mtu != port->mtu)
		return "MTU";
	if (change->has_address && memcmp(change->address, &port->address, RTE_ETHER_ADDR_LEN) != 0)
		return "address";
	if (flags & IFF_UP)
		return "state";
	if (flags & IFF_PROMISC)
		return "promiscuous mode";
	return (flags & SETTABLE_FLAGS) || change->other != 0 ? "settings" : NULL;
}

static int
apply_to_port(const struct call *call, const struct link_change *change,
	      const struct session_port *port)
{
	const char *what = difference(change, port);

	if (change->must_create)
		return xdp_fail(EEXIST, "%s exists", port->name);
	if (what != NULL)
		return xdp_fail(EOPNOTSUPP, "only its application changes the %s of %s", what,
				port->name);
	if ((change->flags & change->flags_mask & IFF_UP) && !port->started)
		return xdp_fail(ENETDOWN, "%s is stopped, and only its application starts it",
				port->name);
	if (!change->has_program)
		return 0;
	return attach_by_netlink(call,
				 &(struct attach_request){port->twin_ifindex, change->fd,
							  change->expected_fd, change->xdp_flags});
}

/* Scripts bring it up, and tools detach from every interface. */
static int
check_loopback(const struct link_change *change)
{
	if (change->other != 0 || renames(change, "lo") || (change->has_program && change->fd >= 0))
		return xdp_fail(EOPNOTSUPP, "lo is no xdpmd port");
	return 0;
}

int
link_apply(const struct call *call, const struct link_change *change)
{
	const bool by_name = change->ifindex <= 0;
	struct session_port port;

	if (by_name ? strcmp(change->name, "lo") == 0 : change->ifindex == TWINS_LOOPBACK)
		return check_loopback(change);

	int result = by_name ? twin_find_port(change->name, &port)
			     : application_find_port(change->ifindex, &port);

	if (result == -ENODEV && change->may_create)
		return xdp_fail(EOPNOTSUPP, "the only interfaces here are the application's ports");
	return result < 0 ? result : apply_to_port(call, change, &port);
}
