/* SPDX-License-Identifier: BSD-3-Clause */

/* The settings of net_xdp that are the inner port's alone. */

#include <rte_flow_driver.h>

#include "net/xdp/xdp_port.h"

/* An id that ethdev refuses, while there is no inner port. */
static uint16_t
inner_of(const struct rte_eth_dev *dev)
{
	const struct owned_port *inner = xdp_port_inner(port_of(dev));

	return inner->held ? inner->port_id : RTE_MAX_ETHPORTS;
}

bool
xdp_port_read_link(struct port *port, bool wait)
{
	struct rte_eth_link link = {0};
	uint16_t id = inner_of(port->dev);

	if (id < RTE_MAX_ETHPORTS &&
	    (wait ? rte_eth_link_get(id, &link) : rte_eth_link_get_nowait(id, &link)) < 0)
		return false;
	return rte_eth_linkstatus_set(port->dev, &link) == 0;
}

static int
update_link(struct rte_eth_dev *dev, int wait)
{
	port_lock();
	bool changed = xdp_port_read_link(port_of(dev), wait);

	port_unlock();
	return changed ? 0 : -1;
}

/* Defines the operation `name`, whose work is `call` on the port id `inner`. */
#define PASS(name, call, ...)                                                                      \
	static int name(struct rte_eth_dev *dev, ##__VA_ARGS__)                                    \
	{                                                                                          \
		port_lock();                                                                       \
		uint16_t inner = inner_of(dev);                                                    \
		int result = (call);                                                               \
                                                                                                   \
		port_unlock();                                                                     \
		return result;                                                                     \
	}

/* clang-format off */
PASS(set_link_up, rte_eth_dev_set_link_up(inner))
PASS(set_link_down, rte_eth_dev_set_link_down(inner))
PASS(is_removed, inner < RTE_MAX_ETHPORTS && rte_eth_dev_is_removed(inner))
PASS(enable_promiscuous, rte_eth_promiscuous_enable(inner))
PASS(disable_promiscuous, rte_eth_promiscuous_disable(inner))
PASS(enable_allmulticast, rte_eth_allmulticast_enable(inner))
PASS(disable_allmulticast, rte_eth_allmulticast_disable(inner))
PASS(add_address, rte_eth_dev_mac_addr_add(inner, address, pool),
     struct rte_ether_addr *address, uint32_t index __rte_unused, uint32_t pool)
PASS(drop_address, rte_eth_dev_mac_addr_remove(inner, &dev->data->mac_addrs[index]),
     uint32_t index)
PASS(set_multicast_list, rte_eth_dev_set_mc_addr_list(inner, addresses, count),
     struct rte_ether_addr *addresses, uint32_t count)
PASS(set_vlan_filter, rte_eth_dev_vlan_filter(inner, vlan, on), uint16_t vlan, int on)
PASS(set_vlan_offloads,
     rte_eth_dev_set_vlan_offload(inner, rte_eth_dev_get_vlan_offload(dev->data->port_id)),
     int changed __rte_unused)
PASS(get_flow_control, rte_eth_dev_flow_ctrl_get(inner, conf), struct rte_eth_fc_conf *conf)
PASS(set_flow_control, rte_eth_dev_flow_ctrl_set(inner, conf), struct rte_eth_fc_conf *conf)
PASS(get_rss_hash, rte_eth_dev_rss_hash_conf_get(inner, conf), struct rte_eth_rss_conf *conf)
PASS(set_rss_hash, rte_eth_dev_rss_hash_update(inner, conf), struct rte_eth_rss_conf *conf)
PASS(get_rss_table, rte_eth_dev_rss_reta_query(inner, table, size),
     struct rte_eth_rss_reta_entry64 *table, uint16_t size)
PASS(set_rss_table, rte_eth_dev_rss_reta_update(inner, table, size),
     struct rte_eth_rss_reta_entry64 *table, uint16_t size)
PASS(get_firmware, rte_eth_dev_fw_version_get(inner, version, size), char *version, size_t size)
PASS(read_clock, rte_eth_read_clock(inner, clock), uint64_t *clock)
PASS(enable_timesync, rte_eth_timesync_enable(inner))
PASS(disable_timesync, rte_eth_timesync_disable(inner))
PASS(read_rx_time, rte_eth_timesync_read_rx_timestamp(inner, time, flags),
     struct timespec *time, uint32_t flags)
PASS(read_tx_time, rte_eth_timesync_read_tx_timestamp(inner, time), struct timespec *time)
PASS(read_time, rte_eth_timesync_read_time(inner, time), struct timespec *time)
PASS(write_time, rte_eth_timesync_write_time(inner, time), const struct timespec *time)
PASS(adjust_time, rte_eth_timesync_adjust_time(inner, delta), int64_t delta)
#if COMPAT_HAS_ADJUST_FREQUENCY
PASS(adjust_frequency, rte_eth_timesync_adjust_freq(inner, ppm), int64_t ppm)
#endif
PASS(set_packet_types, rte_eth_dev_set_ptypes(inner, mask, NULL, 0), uint32_t mask)
PASS(validate_flow, rte_flow_validate(inner, attr, pattern, actions, error),
     const struct rte_flow_attr *attr, const struct rte_flow_item *pattern,
     const struct rte_flow_action *actions, struct rte_flow_error *error)
PASS(destroy_flow, rte_flow_destroy(inner, flow, error),
     struct rte_flow *flow, struct rte_flow_error *error)
PASS(flush_flows, rte_flow_flush(inner, error), struct rte_flow_error *error)
PASS(query_flow, rte_flow_query(inner, flow, action, data, error),
     struct rte_flow *flow, const struct rte_flow_action *action, void *data,
     struct rte_flow_error *error)
/* clang-format on */

static void
remove_address(struct rte_eth_dev *dev, uint32_t index)
{
	drop_address(dev, index);
}

static struct rte_flow *
create_flow(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	    const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	    struct rte_flow_error *error)
{
	port_lock();
	struct rte_flow *flow = rte_flow_create(inner_of(dev), attr, pattern, actions, error);

	port_unlock();
	return flow;
}

static const struct eth_dev_ops *
inner_ops(const struct rte_eth_dev *dev)
{
	static const struct eth_dev_ops none;
	uint16_t id = inner_of(dev);

	return id < RTE_MAX_ETHPORTS ? rte_eth_devices[id].dev_ops : &none;
}

static int
get_flow_ops(struct rte_eth_dev *dev, const struct rte_flow_ops **ops)
{
	static const struct rte_flow_ops flow_ops = {
		.validate = validate_flow,
		.create = create_flow,
		.destroy = destroy_flow,
		.flush = flush_flows,
		.query = query_flow,
	};

	*ops = inner_ops(dev)->flow_ops_get != NULL ? &flow_ops : NULL;
	return 0;
}

static const uint32_t *
get_packet_types(struct rte_eth_dev *dev COMPAT_PTYPES_COUNT_PARAMETER)
{
	const struct eth_dev_ops *ops = inner_ops(dev);

	if (ops->dev_supported_ptypes_get == NULL)
		return NULL;
	return ops->dev_supported_ptypes_get(
		&rte_eth_devices[inner_of(dev)] COMPAT_PTYPES_COUNT_ARGUMENT);
}

const struct eth_dev_ops xdp_port_eth_ops = {
	.link_update = update_link,
	.dev_set_link_up = set_link_up,
	.dev_set_link_down = set_link_down,
	.is_removed = is_removed,
	.promiscuous_enable = enable_promiscuous,
	.promiscuous_disable = disable_promiscuous,
	.allmulticast_enable = enable_allmulticast,
	.allmulticast_disable = disable_allmulticast,
	.mac_addr_add = add_address,
	.mac_addr_remove = remove_address,
	.set_mc_addr_list = set_multicast_list,
	.vlan_filter_set = set_vlan_filter,
	.vlan_offload_set = set_vlan_offloads,
	.flow_ctrl_get = get_flow_control,
	.flow_ctrl_set = set_flow_control,
	.rss_hash_conf_get = get_rss_hash,
	.rss_hash_update = set_rss_hash,
	.reta_query = get_rss_table,
	.reta_update = set_rss_table,
	.fw_version_get = get_firmware,
	.read_clock = read_clock,
	.timesync_enable = enable_timesync,
	.timesync_disable = disable_timesync,
	.timesync_read_rx_timestamp = read_rx_time,
	.timesync_read_tx_timestamp = read_tx_time,
	.timesync_read_time = read_time,
	.timesync_write_time = write_time,
	.timesync_adjust_time = adjust_time,
#if COMPAT_HAS_ADJUST_FREQUENCY
	.timesync_adjust_freq = adjust_frequency,
#endif
	.xstats_get = xdp_port_get_xstats,
	.xstats_get_names = xdp_port_get_xstat_names,
	.xstats_reset = xdp_port_reset_xstats,
	.dev_ptypes_set = set_packet_types,
	.flow_ops_get = get_flow_ops,
	.dev_supported_ptypes_get = get_packet_types,
};
