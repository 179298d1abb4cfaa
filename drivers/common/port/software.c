/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/software.h"

#include <stdlib.h>

#include "port/datapath/spread.h"
#include "xdp/base/cpu.h"
#include "xdpmd.h"

/* That of Microsoft's specification, which most of DPDK's drivers start with. */
static const uint8_t default_key[PORT_RSS_KEY_SIZE] = {
	0x6d, 0x5a, 0x56, 0xda, 0x25, 0x5b, 0x0e, 0xc2, 0x41, 0x67, 0x25, 0x3d, 0x43, 0xa3,
	0x8f, 0xb0, 0xd0, 0xca, 0x2b, 0xcb, 0xae, 0x7b, 0x30, 0xb4, 0x77, 0xcb, 0x2d, 0xa3,
	0x80, 0x30, 0xf2, 0x0c, 0x6a, 0x42, 0xb7, 0x3b, 0xbe, 0xac, 0x01, 0xfa,
};

void
port_offer_software(struct port *port, struct rte_eth_dev_info *info)
{
	uint64_t lacking = RTE_ETH_RX_OFFLOAD_CHECKSUM & ~info->rx_offload_capa;

	/* Several rings without RSS may have another way to share frames, as af_packet's do. */
	if (info->flow_type_rss_offloads == 0 &&
	    (info->max_rx_queues == 1 || port->driver->steers_by_rules)) {
		lacking |= RTE_ETH_RX_OFFLOAD_RSS_HASH;
		info->flow_type_rss_offloads = PORT_RSS_TYPES;
		info->hash_key_size = PORT_RSS_KEY_SIZE;
		info->reta_size = PORT_RSS_TABLE_SIZE;
	}
	info->rx_offload_capa |= lacking;
	port->software_offloads = lacking;
}

uint64_t
xdpmd_port_software_offloads(uint16_t port_id)
{
	port_lock();
	const struct port *port = port_find(port_id);
	uint64_t offloads = port != NULL ? port->software_offloads : 0;

	port_unlock();
	return offloads;
}

static bool
has_software_rss(const struct port *port)
{
	return port->software_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH;
}

/* Applications that know only keys of this size leave the length at 0. */
static int
check_key(const struct rte_eth_rss_conf *conf)
{
	if (conf->rss_key == NULL || conf->rss_key_len == 0 ||
	    conf->rss_key_len == PORT_RSS_KEY_SIZE)
		return 0;
	return xdp_fail(EINVAL, "an RSS key has %d bytes, not %u", PORT_RSS_KEY_SIZE,
			conf->rss_key_len);
}

static void
replace(struct port *port, struct port_rss *rss)
{
	struct port_rss *old = port->state->rss;

	port_publish(port->state->rss, rss);
	if (old != NULL)
		xdp_synchronize();
	free(old);
}

static int
configure_rss(struct port *port)
{
	const struct rte_eth_dev_data *data = port->dev->data;
	const struct rte_eth_rss_conf *conf = &data->dev_conf.rx_adv_conf.rss_conf;
	struct port_rx_queue *first = port->state->rx[0];

	if (check_key(conf) < 0)
		return xdp_failure();

	struct port_rss *rss = malloc(sizeof(*rss));

	if (rss == NULL)
		return xdp_fail_memory();
	rss->types = conf->rss_hf;
	for (unsigned int i = 0; i < PORT_RSS_TABLE_SIZE; i++)
		rss->table[i] = i % data->nb_rx_queues;
	port_rss_set_key(rss, conf->rss_key != NULL ? conf->rss_key : default_key);
	if (first != NULL)
		port_spread_count_kept(first);
	replace(port, rss);
	return 0;
}

int
port_configure_software(struct port *port)
{
	const struct rte_eth_dev_data *data = port->dev->data;
	const struct rte_eth_rxmode *mode = &data->dev_conf.rxmode;
	int result = 0;

	if (has_software_rss(port) && (mode->mq_mode & RTE_ETH_MQ_RX_RSS_FLAG) &&
	    data->nb_rx_queues > 0)
		result = configure_rss(port);
	else
		replace(port, NULL);
	if (result < 0)
		return result;
	port->state->software_checksums =
		mode->offloads & port->software_offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM;
	port->state->software_as_configured = port->software_offloads;
	return 0;
}

static int
read_hash(const struct port_rss *rss, struct rte_eth_rss_conf *conf)
{
	if (conf->rss_key != NULL && conf->rss_key_len > 0 && conf->rss_key_len < PORT_RSS_KEY_SIZE)
		return check_key(conf);
	if (conf->rss_key != NULL)
		memcpy(conf->rss_key, rss != NULL ? (const uint8_t *)rss->key : default_key,
		       PORT_RSS_KEY_SIZE);
	conf->rss_key_len = PORT_RSS_KEY_SIZE;
	conf->rss_hf = rss != NULL ? rss->types : 0;
	return 0;
}

static int
require_rss(const struct port *port)
{
	if (port->state->rss == NULL)
		return xdp_fail(ENOTSUP, "the port is not configured with RTE_ETH_MQ_RX_RSS");
	return 0;
}

static int
require_table(const struct port *port, uint16_t size)
{
	if (size != PORT_RSS_TABLE_SIZE)
		return xdp_fail(EINVAL, "the RSS table has %d entries, not %u", PORT_RSS_TABLE_SIZE,
				size);
	return require_rss(port);
}

/* Bursts see the old settings or the new, and never a mixture. */
static struct port_rss *
copy_rss(const struct port *port)
{
	struct port_rss *copy = malloc(sizeof(*copy));

	if (copy == NULL)
		xdp_fail_memory();
	else
		*copy = *port->state->rss;
	return copy;
}

static int
write_hash(struct port *port, const struct rte_eth_rss_conf *conf)
{
	struct port_rss *rss = require_rss(port) < 0 || check_key(conf) < 0 ? NULL : copy_rss(port);

	if (rss == NULL)
		return xdp_failure();
	rss->types = conf->rss_hf;
	if (conf->rss_key != NULL)
		port_rss_set_key(rss, conf->rss_key);
	replace(port, rss);
	return 0;
}

static bool
is_chosen(const struct rte_eth_rss_reta_entry64 *groups, unsigned int index)
{
	return groups[index / RTE_ETH_RETA_GROUP_SIZE].mask >> index % RTE_ETH_RETA_GROUP_SIZE & 1;
}

static uint16_t *
entry_of(struct rte_eth_rss_reta_entry64 *groups, unsigned int index)
{
	return &groups[index / RTE_ETH_RETA_GROUP_SIZE].reta[index % RTE_ETH_RETA_GROUP_SIZE];
}

static int
read_table(const struct port *port, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	if (require_table(port, size) < 0)
		return xdp_failure();
	for (unsigned int i = 0; i < size; i++)
		if (is_chosen(groups, i))
			*entry_of(groups, i) = port->state->rss->table[i];
	return 0;
}

/* ethdev has checked that the entries are queues. */
static int
write_table(struct port *port, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	struct port_rss *rss = require_table(port, size) < 0 ? NULL : copy_rss(port);

	if (rss == NULL)
		return xdp_failure();
	for (unsigned int i = 0; i < size; i++)
		if (is_chosen(groups, i))
			rss->table[i] = *entry_of(groups, i);
	replace(port, rss);
	return 0;
}

/* Ends an operation with the backend's own `member`, which logs for itself. */
#define LEAVE_TO_BACKEND(member, ...)                                                              \
	(port_unlock(), port->driver->eth_ops->member != NULL                                      \
				? port->driver->eth_ops->member(dev, __VA_ARGS__)                  \
				: -ENOTSUP)

static int
get_hash(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	struct port *port = port_of(dev);

	port_lock();
	if (!has_software_rss(port))
		return LEAVE_TO_BACKEND(rss_hash_conf_get, conf);
	return port_finish(port, read_hash(port->state->rss, conf));
}

static int
set_hash(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	if (!has_software_rss(port))
		return LEAVE_TO_BACKEND(rss_hash_update, conf);
	return port_finish(port, write_hash(port, conf));
}

static int
get_table(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	struct port *port = port_of(dev);

	port_lock();
	if (!has_software_rss(port))
		return LEAVE_TO_BACKEND(reta_query, groups, size);
	return port_finish(port, read_table(port, groups, size));
}

static int
set_table(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	struct port *port = port_of(dev);

	port_lock_for_change();
	if (!has_software_rss(port))
		return LEAVE_TO_BACKEND(reta_update, groups, size);
	return port_finish(port, write_table(port, groups, size));
}

void
port_set_rss_ops(struct eth_dev_ops *ops)
{
	ops->rss_hash_conf_get = get_hash;
	ops->rss_hash_update = set_hash;
	ops->reta_query = get_table;
	ops->reta_update = set_table;
}
