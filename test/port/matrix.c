/* SPDX-License-Identifier: BSD-3-Clause */

/* Holds the table of doc/features.md against what each MAC reports. */

#include "mac/mac.h"
#include "port/base/state.h"
#include "port/cases.h"

#define LINE_SIZE 256

struct feature {
	const char *name;
	const char *value;
};

static const char *
yes_if(bool offered)
{
	return offered ? "yes" : "no";
}

static const char *
where(const struct node *node, uint64_t rx_offload)
{
	if (port_find(node->id)->software_offloads & rx_offload)
		return "in software";
	return yes_if(node->info.rx_offload_capa & rx_offload);
}

static const char *
list_speeds(uint32_t capabilities)
{
	static const uint32_t speeds[] = {10, 100, 1000, 2500, 10000};
	static char list[LINE_SIZE];
	size_t used = 0;

	for (size_t i = 0; i < RTE_DIM(speeds); i++)
		if (capabilities & rte_eth_speed_bitflag(speeds[i], RTE_ETH_LINK_FULL_DUPLEX))
			used += snprintf(list + used, sizeof(list) - used, "%s%u",
					 used > 0 ? ", " : "", speeds[i]);
	return list;
}

/* Returns the trimmed cell in a column of a table's line, which it cuts up, or NULL. */
static char *
cell(char *line, unsigned int column)
{
	char *text = NULL;

	for (unsigned int i = 0; i <= column + 1 && line != NULL; i++)
		text = strsep(&line, "|");
	if (line == NULL)
		return NULL;
	text += strspn(text, " `");
	for (char *end = text + strlen(text); end > text && strchr(" `", end[-1]) != NULL;)
		*--end = '\0';
	return text;
}

static bool
cell_is(const char *line, unsigned int column, const char *text)
{
	char copy[LINE_SIZE];

	snprintf(copy, sizeof(copy), "%s", line);

	const char *found = cell(copy, column);

	return found != NULL && strcmp(found, text) == 0;
}

static void
check_table(const struct feature *features, size_t count)
{
	FILE *page = fopen(SOURCE_ROOT "/doc/features.md", "r");
	const char *driver = fx_row->type->driver;
	unsigned int column = 0, row = 0, wrong = 0;
	char line[LINE_SIZE];

	assert_non_null(page);
	while (column == 0 && fgets(line, sizeof(line), page) != NULL)
		for (unsigned int i = 1; row_of_type(i) != NULL; i++)
			if (cell_is(line, 0, "Feature") && cell_is(line, i, driver))
				column = i;
	while (fgets(line, sizeof(line), page) != NULL && line[0] == '|') {
		if (line[1] == '-')
			continue;
		if (row < count && !(cell_is(line, 0, features[row].name) &&
				     cell_is(line, column, features[row].value))) {
			print_error("%s reports: %s: %s\n", driver, features[row].name,
				    features[row].value);
			wrong++;
		}
		row++;
	}
	fclose(page);
	assert_int_equal(row, count);
	assert_int_equal(wrong, 0);
}

static unsigned int
count_hardware_counters(const struct node *node)
{
	struct rte_eth_xstat_name names[512];
	int count = rte_eth_xstats_get_names(node->id, names, RTE_DIM(names));
	unsigned int found = 0;

	for (int i = 0; i < count; i++)
		found += strncmp(names[i].name, "mac_", strlen("mac_")) == 0;
	return found;
}

PORT_TEST(the_feature_matrix_is_true)
{
	struct node *node = fx_port();
	const struct rte_eth_dev_info *info = &node->info;
	const struct port_state *rings = port_find(node->id)->state;
	uint64_t rx = info->rx_offload_capa, tx = info->tx_offload_capa;
	const struct rte_flow_ops *flow_ops = NULL;
	const struct eth_dev_ops *ops = rte_eth_devices[node->id].dev_ops;

	if (ops->flow_ops_get != NULL)
		assert_ok(ops->flow_ops_get(&rte_eth_devices[node->id], &flow_ops));

	const struct feature features[] = {
		{"Rx rings", fx_format("%u", rings->rx_rings_max)},
		{"Tx rings", fx_format("%u", rings->tx_rings_max)},
		{"Descriptors in a ring",
		 fx_format("%u to %u", info->rx_desc_lim.nb_min, info->rx_desc_lim.nb_max)},
		{"Speeds, Mbit/s", list_speeds(info->speed_capa)},
		{"Link status event", yes_if(*info->dev_flags & RTE_ETH_DEV_INTR_LSC)},
		{"Rx interrupts",
		 yes_if(mac_port_of(&rte_eth_devices[node->id])->device->driver->rx_interrupt !=
			NULL)},
		{"Largest MTU", fx_format("%u", info->max_mtu)},
		{"Unicast addresses", fx_format("%u", info->max_mac_addrs)},
		{"Promiscuous mode", yes_if(rte_eth_promiscuous_disable(node->id) == 0)},
		{"All-multicast mode", yes_if(rte_eth_allmulticast_enable(node->id) == 0)},
		{"Multicast list", yes_if(rte_eth_dev_set_mc_addr_list(node->id, NULL, 0) == 0)},
		{"Rx IPv4 checksum", where(node, RTE_ETH_RX_OFFLOAD_IPV4_CKSUM)},
		{"Rx TCP and UDP checksum", where(node, RTE_ETH_RX_OFFLOAD_UDP_CKSUM)},
		{"RSS", where(node, RTE_ETH_RX_OFFLOAD_RSS_HASH)},
		{"Tx IPv4 checksum", yes_if(tx & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM)},
		{"Tx TCP and UDP checksum", yes_if(tx & RTE_ETH_TX_OFFLOAD_UDP_CKSUM)},
		{"Scattered Rx", yes_if(rx & RTE_ETH_RX_OFFLOAD_SCATTER)},
		{"Multi-segment Tx", yes_if(tx & RTE_ETH_TX_OFFLOAD_MULTI_SEGS)},
		{"VLAN filter", yes_if(rx & RTE_ETH_RX_OFFLOAD_VLAN_FILTER)},
		{"VLAN stripping", yes_if(rx & RTE_ETH_RX_OFFLOAD_VLAN_STRIP)},
		{"VLAN insertion", yes_if(tx & RTE_ETH_TX_OFFLOAD_VLAN_INSERT)},
		{"Rx timestamp", yes_if(rx & RTE_ETH_RX_OFFLOAD_TIMESTAMP)},
		{"IEEE 1588 clock", yes_if(ops->timesync_read_time != NULL)},
		{"Flow control",
		 yes_if(rte_eth_dev_flow_ctrl_get(node->id, &(struct rte_eth_fc_conf){0}) == 0)},
		{"Flow rules", yes_if(flow_ops != NULL)},
		{"Descriptor status", yes_if(rte_eth_rx_descriptor_status(node->id, 0, 0) >= 0)},
		{"Tx cleanup", yes_if(rte_eth_tx_done_cleanup(node->id, 0, 0) >= 0)},
		{"Queue start and stop", yes_if(rte_eth_dev_tx_queue_stop(node->id, 0) == 0)},
		{"Hardware counters", yes_if(count_hardware_counters(node) > 0)},
	};

	check_table(features, RTE_DIM(features));
}

const struct port_case matrix_cases[] = {
	CASE(the_feature_matrix_is_true, ON_EVERY_MAC),
	{NULL},
};
