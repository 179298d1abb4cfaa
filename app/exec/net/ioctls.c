/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/ioctls.h"

#include <errno.h>
#include <linux/capability.h>
#include <net/if_arp.h>
#include <net/route.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "exec/net/links.h"
#include "exec/net/routes.h"
#include "exec/net/sockets.h"
#include "exec/net/twins.h"
#include "xdpmd.h"

/* These need struct ifreq. */
#include <linux/ethtool.h>
#include <linux/sockios.h>

#define LISTED_MAX 4096

static uint32_t
request_of(const struct call *call)
{
	return call->args[1];
}

static int
refuse(const struct call *call)
{
	call_say(call, "ioctl %#x is not supported on xdpmd ports", request_of(call));
	return -EOPNOTSUPP;
}

/* In an ioctl, Linux ends a name at a colon, which the name of a PCI device has. */
static void
use_twin_name(char name[IFNAMSIZ])
{
	struct session_port port;

	name[IFNAMSIZ - 1] = '\0';
	if (strchr(name, ':') != NULL && twin_find_port(name, &port) == 0)
		twin_name(&port, name);
}

static int
read_request(const struct call *call, struct ifreq *request)
{
	if (call_read(call, call->args[2], request, sizeof(*request)) < 0)
		return -EFAULT;
	use_twin_name(request->ifr_name);
	return 0;
}

static int
get(const struct call *call)
{
	struct ifreq request;
	int result = call_read(call, call->args[2], &request, sizeof(request));
	/* Only one of them changes the name. */
	const size_t start = request_of(call) == SIOCGIFNAME ? 0 : IFNAMSIZ;

	if (result < 0)
		return result;
	if (start > 0)
		use_twin_name(request.ifr_name);
	result = twins_ioctl(request_of(call), &request);
	return result < 0 ? result
			  : call_write(call, call->args[2] + start, RTE_PTR_ADD(&request, start),
				       sizeof(request) - start);
}

static int
list(const struct call *call)
{
	struct ifconf theirs, own = {0};

	if (call_read(call, call->args[2], &theirs, sizeof(theirs)) < 0)
		return -EFAULT;
	if (theirs.ifc_buf != NULL) {
		own.ifc_len =
			RTE_MIN(RTE_MAX(theirs.ifc_len, 0), LISTED_MAX * (int)sizeof(struct ifreq));
		own.ifc_buf = calloc(1, own.ifc_len + 1);
		if (own.ifc_buf == NULL)
			return -ENOMEM;
	}

	int result = twins_ioctl(SIOCGIFCONF, &own);

	if (result == 0 && own.ifc_buf != NULL)
		result = call_write(call, (uintptr_t)theirs.ifc_buf, own.ifc_buf, own.ifc_len);
	free(own.ifc_buf);
	return result < 0 ? result : call_write(call, call->args[2], &own.ifc_len, sizeof(int));
}

static int
set_link(const struct call *call)
{
	struct link_change change = {0};
	struct ifreq request;

	if (read_request(call, &request) < 0)
		return -EFAULT;
	rte_strlcpy(change.name, request.ifr_name, sizeof(change.name));
	change.name[strcspn(change.name, ":")] = '\0';
	change.flags = (uint16_t)request.ifr_flags;
	change.flags_mask = request_of(call) == SIOCSIFFLAGS ? UINT16_MAX : 0;
	change.has_mtu = request_of(call) == SIOCSIFMTU;
	change.mtu = request.ifr_mtu;
	change.has_address = request_of(call) == SIOCSIFHWADDR;
	memcpy(change.address, request.ifr_hwaddr.sa_data, sizeof(change.address));

	int result = link_apply(call, &change);

	/* An ioctl has no other way to give a reason. */
	if (result < 0 && result != -ENODEV)
		call_say(call, "%s", xdpmd_last_error());
	return result;
}

static int
set_address(const struct call *call)
{
	struct ifreq request;

	return read_request(call, &request) < 0 ? -EFAULT : twins_ioctl(request_of(call), &request);
}

static int
set_route(const struct call *call)
{
	struct rtentry route;
	char name[IFNAMSIZ];

	if (call_read(call, call->args[2], &route, sizeof(route)) < 0)
		return -EFAULT;
	if (route.rt_dev != NULL) {
		if (call_read_text(call, (uintptr_t)route.rt_dev, name, sizeof(name)) == -EFAULT)
			return -EFAULT;
		use_twin_name(name);
		route.rt_dev = name;
	}
	return twins_ioctl(request_of(call), &route);
}

static int
use_neighbour(const struct call *call)
{
	struct arpreq request;

	if (call_read(call, call->args[2], &request, sizeof(request)) < 0)
		return -EFAULT;
	use_twin_name(request.arp_dev);

	int result = twins_ioctl(request_of(call), &request);

	return result < 0 || request_of(call) != SIOCGARP
		       ? result
		       : call_write(call, call->args[2], &request, sizeof(request));
}

static int
describe_driver(const struct call *call, uint64_t address, const struct session_port *port)
{
	struct ethtool_drvinfo info = {ETHTOOL_GDRVINFO, "xdpmd", XDPMD_VERSION};

	rte_strscpy(info.bus_info, port->name, sizeof(info.bus_info));
	return call_write(call, address, &info, sizeof(info));
}

/* As many as programs see in rx_queue_index. Loaders size their maps by these. */
static int
describe_channels(const struct call *call, uint64_t address, const struct session_port *port)
{
	const uint32_t count = RTE_MAX(port->rx_queues, 1);
	const struct ethtool_channels channels = {ETHTOOL_GCHANNELS, .max_combined = count,
						  .combined_count = count};

	return call_write(call, address, &channels, sizeof(channels));
}

/* The twin's own answers would be about veth. */
static int
ethtool(const struct call *call)
{
	struct session_port port;
	struct ifreq request;
	uint32_t command;

	if (read_request(call, &request) < 0)
		return -EFAULT;

	const uint64_t address = (uintptr_t)request.ifr_data;
	int result = strcmp(request.ifr_name, "lo") == 0 ? -EOPNOTSUPP
							 : twin_find_port(request.ifr_name, &port);

	if (result < 0)
		return result;
	if (call_read(call, address, &command, sizeof(command)) < 0)
		return -EFAULT;
	switch (command) {
	case ETHTOOL_GDRVINFO:
		return describe_driver(call, address, &port);
	case ETHTOOL_GCHANNELS:
		return describe_channels(call, address, &port);
	case ETHTOOL_GLINK:
		return call_write(call, address, &(struct ethtool_value){command, port.link_up},
				  sizeof(struct ethtool_value));
	default:
		/* As from any driver that lacks one, so callers expect it. */
		return -EOPNOTSUPP;
	}
}

enum effect {
	READS,
	CHANGES,
	ROUTES, /* of IPv4: on a socket of another family, the argument is another structure */
};

static const struct service {
	uint32_t request;
	enum effect effect;
	int (*serve)(const struct call *call);
} services[] = {
	{SIOCGIFINDEX, READS, get},
	{SIOCGIFNAME, READS, get},
	{SIOCGIFFLAGS, READS, get},
	{SIOCGIFMTU, READS, get},
	{SIOCGIFHWADDR, READS, get},
	{SIOCGIFADDR, READS, get},
	{SIOCGIFDSTADDR, READS, get},
	{SIOCGIFBRDADDR, READS, get},
	{SIOCGIFNETMASK, READS, get},
	{SIOCGIFMETRIC, READS, get},
	{SIOCGIFTXQLEN, READS, get},
	{SIOCGIFMAP, READS, get},
	{SIOCGIFCONF, READS, list},
	{SIOCGARP, READS, use_neighbour},
	{SIOCETHTOOL, READS, ethtool},
	{SIOCSIFFLAGS, CHANGES, set_link},
	{SIOCSIFMTU, CHANGES, set_link},
	{SIOCSIFHWADDR, CHANGES, set_link},
	{SIOCSIFADDR, ROUTES, set_address},
	{SIOCSIFDSTADDR, ROUTES, set_address},
	{SIOCSIFBRDADDR, ROUTES, set_address},
	{SIOCSIFNETMASK, ROUTES, set_address},
	{SIOCADDRT, ROUTES, set_route},
	{SIOCDELRT, ROUTES, set_route},
	{SIOCSARP, ROUTES, use_neighbour},
	{SIOCDARP, ROUTES, use_neighbour},
};

static bool
is_about_socket(uint32_t request)
{
	return (request >= IOCTL_TYPE_SOCKET && request < SIOCADDRT) || request == SIOCOUTQNSD ||
	       request == SIOCGSKNS || (request >= SIOCPROTOPRIVATE && request < SIOCDEVPRIVATE);
}

static long
change_routing(const struct call *call, const struct service *service)
{
	if (!call->may_wait)
		return CALL_WAITS;

	const int socket = call_borrow(call, call->args[0]);

	if (socket < 0)
		return socket;

	const int family = socket_option(socket, SOL_SOCKET, SO_DOMAIN);

	close(socket);
	if (family != AF_INET)
		return refuse(call);

	int result = service->serve(call);

	if (result == 0)
		routes_changed(call);
	return result;
}

long
interface_ioctl(struct call *call)
{
	struct stat status;

	if (is_about_socket(request_of(call)) || call_stat(call, call->args[0], &status) < 0 ||
	    !S_ISSOCK(status.st_mode))
		return CALL_CONTINUE;
	for (const struct service *service = services; service < services + RTE_DIM(services);
	     service++) {
		if (service->request != request_of(call))
			continue;
		if (service->effect != READS && !call_is_capable(call, CAP_NET_ADMIN))
			return -EPERM;
		return service->effect == ROUTES ? change_routing(call, service)
						 : service->serve(call);
	}
	/* Tools try the wireless ones on any interface. */
	return (request_of(call) & IOCTL_TYPE_MASK) == IOCTL_TYPE_WIRELESS ? -EOPNOTSUPP
									   : refuse(call);
}
