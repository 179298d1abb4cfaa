/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A twin is one end of a veth pair, which any user may make in a namespace of their own. The other
 * end lies in a further namespace, out of sight, and gives the twin its carrier.
 */

#include "exec/net/twins.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "exec/net/kernel.h"
#include "exec/net/message.h"
#include "xdp/base/error.h"

/* A twin has room for these, since it would lose its addresses if it were made anew for more. */
#define QUEUES_MIN 64

#define FLAGS_THAT_FOLLOW (IFF_UP | IFF_PROMISC | IFF_ALLMULTI | IFF_MULTICAST)

struct twin {
	uint32_t ifindex; /* 0 while there is none */
	uint32_t queues_max;
	char port_name[XDP_INTERFACE_NAME_SIZE];
};

/* What the kernel says of one. */
struct sighting {
	uint32_t flags;
	uint32_t mtu;
	struct rte_ether_addr address;
};

static struct twin twins[RTE_MAX_ETHPORTS];
static struct mnl_socket *near_side, *far_side;
static int far_namespace, ioctl_socket;

void
twin_name(const struct session_port *port, char name[IFNAMSIZ])
{
	if (strpbrk(port->name, "/:% \t\n\v\f\r\xa0") != NULL ||
	    rte_strscpy(name, port->name, IFNAMSIZ) < 0)
		snprintf(name, IFNAMSIZ, "dpdk%u", (uint16_t)port->port_id);
}

/* It is up also while its port is stopped: going down would cost it its routes and neighbours. */
uint32_t
twin_flags(const struct session_port *port)
{
	return IFF_UP | IFF_MULTICAST | (port->promiscuous ? IFF_PROMISC : 0) |
	       (port->all_multicast ? IFF_ALLMULTI : 0);
}

int
twin_find_port(const char *name, struct session_port *port)
{
	struct session_port ports[RTE_MAX_ETHPORTS];
	const int count = application_ports(ports);
	char short_name[IFNAMSIZ];

	for (int i = 0; i < count; i++) {
		twin_name(&ports[i], short_name);
		if (!ports[i].is_socket &&
		    (strcmp(name, ports[i].name) == 0 || strcmp(name, short_name) == 0)) {
			*port = ports[i];
			return 0;
		}
	}
	return count < 0 ? count : xdp_fail(ENODEV, "no xdpmd port is named \"%s\"", name);
}

int
twins_ioctl(unsigned long request, void *argument)
{
	return ioctl(ioctl_socket, request, argument) < 0 ? -errno : 0;
}

int
twins_set(const char *path, const char *value)
{
	char file[PATH_MAX];

	snprintf(file, sizeof(file), "/proc/sys/net/%s", path);

	int fd = open(file, O_WRONLY | O_CLOEXEC), result = 0;

	if (fd < 0 ? errno != ENOENT : write(fd, value, strlen(value)) < 0)
		result = xdp_fail(errno, "cannot write %s: %s", file, strerror(errno));
	if (fd >= 0)
		close(fd);
	return result;
}

static struct ifinfomsg *
put_link(struct nlmsghdr *request, uint32_t ifindex)
{
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));

	link->ifi_index = ifindex;
	return link;
}

static struct nlmsghdr *
begin(union kernel_request *room, uint16_t type, uint32_t ifindex)
{
	struct nlmsghdr *request =
		kernel_begin(room, type, type == RTM_NEWLINK ? NLM_F_CREATE | NLM_F_EXCL : 0);

	put_link(request, ifindex);
	return request;
}

static int
set_flags(struct mnl_socket *side, uint32_t ifindex, uint32_t flags, uint32_t mask)
{
	union kernel_request room;
	struct nlmsghdr *request = kernel_begin(&room, RTM_SETLINK, 0);
	struct ifinfomsg *link = put_link(request, ifindex);

	link->ifi_flags = flags;
	link->ifi_change = mask;
	return kernel_ask(side, request, NULL, NULL);
}

static int
set_attribute(uint32_t ifindex, uint16_t type, const void *value, size_t size)
{
	union kernel_request room;
	struct nlmsghdr *request = begin(&room, RTM_SETLINK, ifindex);

	mnl_attr_put(request, type, size, value);
	return kernel_ask(near_side, request, NULL, NULL);
}

/* The kernel reports a carrier at once only if the two ends differ in their ifindex. */
static uint32_t
far_ifindex(const struct session_port *port)
{
	return INT32_MAX - port->port_id;
}

static int
make_pair(const struct session_port *port, const char *name, uint32_t queues)
{
	union kernel_request room;
	struct nlmsghdr *request = begin(&room, RTM_NEWLINK, port->twin_ifindex);

	mnl_attr_put_strz(request, IFLA_IFNAME, name);
	mnl_attr_put_u32(request, IFLA_NUM_RX_QUEUES, queues);
	mnl_attr_put_u32(request, IFLA_NUM_TX_QUEUES, queues);

	struct nlattr *info = mnl_attr_nest_start(request, IFLA_LINKINFO);

	mnl_attr_put_strz(request, IFLA_INFO_KIND, "veth");

	struct nlattr *data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	struct nlattr *peer = mnl_attr_nest_start(request, VETH_INFO_PEER);

	put_link(request, far_ifindex(port));
	mnl_attr_put_u32(request, IFLA_NET_NS_FD, far_namespace);
	mnl_attr_put_u32(request, IFLA_NUM_RX_QUEUES, 1);
	mnl_attr_put_u32(request, IFLA_NUM_TX_QUEUES, 1);
	mnl_attr_nest_end(request, peer);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);

	int result = kernel_ask(near_side, request, NULL, NULL);

	return result == -EOPNOTSUPP ? xdp_fail(EOPNOTSUPP, "the kernel lacks the veth driver")
				     : result;
}

static int
add_name(const struct session_port *port)
{
	union kernel_request room;
	struct nlmsghdr *request = begin(&room, RTM_NEWLINKPROP, port->twin_ifindex);
	struct nlattr *list = mnl_attr_nest_start(request, IFLA_PROP_LIST);

	mnl_attr_put_strz(request, IFLA_ALT_IFNAME, port->name);
	mnl_attr_nest_end(request, list);
	return kernel_ask(near_side, request, NULL, NULL);
}

static uint32_t
queues_of(const struct session_port *port)
{
	return RTE_MAX(port->rx_queues, port->tx_queues);
}

static int
make(struct twin *twin, const struct session_port *port)
{
	char name[IFNAMSIZ];

	twin_name(port, name);
	twin->queues_max = RTE_MAX(queues_of(port), (uint32_t)QUEUES_MIN);
	if (make_pair(port, name, twin->queues_max) < 0)
		return xdp_failure();
	twin->ifindex = port->twin_ifindex;
	/* Without its name it fits no port, and the next call removes it. */
	*twin->port_name = '\0';
	if (strcmp(name, port->name) != 0 && add_name(port) < 0)
		return xdp_failure();
	rte_strlcpy(twin->port_name, port->name, sizeof(twin->port_name));
	return 0;
}

static int
note_sighting(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);
	struct sighting *seen = context;

	seen->flags = link->ifi_flags;
	message_read(message_find(message, sizeof(*link), IFLA_MTU), &seen->mtu, sizeof(seen->mtu));
	message_read(message_find(message, sizeof(*link), IFLA_ADDRESS), &seen->address,
		     sizeof(seen->address));
	return MNL_CB_OK;
}

static int
look_at(uint32_t ifindex, struct sighting *seen)
{
	union kernel_request room;

	return kernel_ask(near_side, begin(&room, RTM_GETLINK, ifindex), note_sighting, seen);
}

/* For the folders of the queues in /sys. The kernel does nothing if they are so already. */
static int
set_queues(const struct session_port *port)
{
	struct ethtool_channels channels = {ETHTOOL_SCHANNELS,
					    .rx_count = RTE_MAX(port->rx_queues, 1),
					    .tx_count = RTE_MAX(port->tx_queues, 1)};
	struct ifreq request = {.ifr_data = (void *)&channels};

	twin_name(port, request.ifr_name);

	int result = twins_ioctl(SIOCETHTOOL, &request);

	return result < 0 ? xdp_fail(-result, "cannot set its queues: %s", strerror(-result)) : 0;
}

/* It goes by what the kernel has, so that it also takes back what was written to /sys. */
static int
adjust(const struct session_port *port, const struct sighting *seen)
{
	const uint32_t ifindex = port->twin_ifindex, flags = twin_flags(port);
	const uint32_t mtu = RTE_MIN(RTE_MAX(port->mtu, (uint32_t)ETH_MIN_MTU), ETH_MAX_MTU);
	int result = set_queues(port);

	if (result == 0 && seen->mtu != mtu)
		result = set_attribute(ifindex, IFLA_MTU, &mtu, sizeof(mtu));
	if (result == 0 && !rte_is_same_ether_addr(&seen->address, &port->address) &&
	    rte_is_valid_assigned_ether_addr(&port->address))
		result = set_attribute(ifindex, IFLA_ADDRESS, &port->address, RTE_ETHER_ADDR_LEN);
	if (result == 0 && (seen->flags & FLAGS_THAT_FOLLOW) != flags)
		result = set_flags(near_side, ifindex, flags, FLAGS_THAT_FOLLOW);
	if (result < 0 || port->link_up == ((seen->flags & IFF_LOWER_UP) != 0))
		return result;
	if (set_flags(far_side, far_ifindex(port), port->link_up ? IFF_UP : 0, IFF_UP) < 0)
		return xdp_failure();
	/* Asking makes the kernel take note of the carrier now, and not a moment later. */
	return look_at(ifindex, &(struct sighting){0});
}

static int
match(struct twin *twin, const struct session_port *port)
{
	struct sighting seen = {0};

	if (twin->ifindex == 0 && make(twin, port) < 0)
		return xdp_failure();

	int result = look_at(twin->ifindex, &seen);

	if (result == -ENODEV)
		twin->ifindex = 0;
	return result < 0 ? result : adjust(port, &seen);
}

static bool
is_wanted(const struct twin *twin, const struct session_port *ports, size_t count)
{
	for (const struct session_port *port = ports; port < ports + count; port++)
		if (twin - twins == (ptrdiff_t)port->port_id)
			return !port->is_socket && twin->ifindex == port->twin_ifindex &&
			       strcmp(twin->port_name, port->name) == 0 &&
			       queues_of(port) <= twin->queues_max;
	return false;
}

int
twins_match(const struct session_port *ports, size_t count)
{
	union kernel_request room;
	int result = 0;

	/* These go first, since a new twin may need the name or the ifindex of an old one. */
	for (struct twin *twin = twins; twin < twins + RTE_DIM(twins); twin++) {
		if (twin->ifindex == 0 || is_wanted(twin, ports, count))
			continue;

		int outcome =
			kernel_ask(near_side, begin(&room, RTM_DELLINK, twin->ifindex), NULL, NULL);

		if (outcome == 0 || outcome == -ENODEV)
			twin->ifindex = 0;
	}
	for (const struct session_port *port = ports; port < ports + count; port++)
		if (!port->is_socket && port->port_id < RTE_DIM(twins) &&
		    match(&twins[port->port_id], port) < 0)
			result = xdp_fail_in(xdp_failure(), "the interface for %s", port->name);
	return result;
}

/* Without IPv6, the far ends say nothing that would give the twins neighbours. */
static int
open_far_side(int near_namespace)
{
	if (unshare(CLONE_NEWNET) < 0)
		return xdp_fail(errno, "cannot make a network namespace: %s", strerror(errno));
	twins_set("ipv6/conf/default/disable_ipv6", "1");
	far_side = kernel_open(NETLINK_ROUTE);
	if (setns(near_namespace, CLONE_NEWNET) < 0)
		return xdp_fail(errno, "cannot enter a network namespace: %s", strerror(errno));
	return far_side != NULL ? 0 : xdp_failure();
}

static int
namespace_of(const struct mnl_socket *side)
{
	int fd = ioctl(mnl_socket_get_fd(side), SIOCGSKNS);

	return fd >= 0 ? fd
		       : xdp_fail(errno, "cannot open a network namespace: %s", strerror(errno));
}

int
twins_start(void)
{
	ioctl_socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (ioctl_socket < 0)
		return xdp_fail(errno, "cannot open an IPv4 socket: %s", strerror(errno));
	near_side = kernel_open(NETLINK_ROUTE);

	int near_namespace = near_side != NULL ? namespace_of(near_side) : xdp_failure();

	if (near_namespace < 0)
		return near_namespace;

	int result = open_far_side(near_namespace);

	close(near_namespace);
	if (result < 0 || (far_namespace = namespace_of(far_side)) < 0)
		return xdp_failure();
	/* A twin has only the addresses that it is given, and at once. Neither is vital. */
	twins_set("ipv6/conf/default/addr_gen_mode", "1");
	twins_set("ipv6/conf/default/accept_dad", "0");
	return set_flags(near_side, TWINS_LOOPBACK, IFF_UP, IFF_UP);
}
