/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow on the two tsnep rules, each of which steers one EtherType to an Rx queue. */

#include <errno.h>

#include <rte_flow_driver.h>

#include "mac/io.h"
#include "net/tsnep/tsnep.h"
#include "port/port.h"

static struct tsnep_rule *
rules_of(const struct rte_eth_dev *dev)
{
	return tsnep_of(mac_port_of(dev)->device)->rules;
}

static void
apply_rule(struct mac_port *port, unsigned int index)
{
	const struct tsnep_rule *rule = &tsnep_of(port->device)->rules[index];

	if (!port->started)
		return;
	mac_write8(port->device, TSNEP_RULE(index), 0);
	/* The port may have been configured with fewer queues since. */
	if (rule->used && rule->queue < port->rx_count) {
		mac_write16(port->device, TSNEP_RULE_TYPE(index), rule->ether_type);
		mac_write8(port->device, TSNEP_RULE(index),
			   TSNEP_RULE_ACTIVE | rule->queue << TSNEP_RULE_QUEUE_SHIFT);
	}
}

void
tsnep_rules_apply(struct mac_port *port)
{
	for (unsigned int i = 0; i < TSNEP_RULES; i++)
		apply_rule(port, i);
}

static int
parse_pattern(const struct rte_flow_item *item, struct tsnep_rule *rule,
	      struct rte_flow_error *error)
{
	const struct rte_flow_item_eth *spec, *mask;
	const struct rte_flow_item *eth = NULL;
	unsigned int count = 0;

	for (; item->type != RTE_FLOW_ITEM_TYPE_END; item++) {
		if (item->type != RTE_FLOW_ITEM_TYPE_VOID && count++ == 0)
			eth = item;
	}
	if (count != 1 || eth->type != RTE_FLOW_ITEM_TYPE_ETH || eth->spec == NULL ||
	    eth->mask == NULL || eth->last != NULL)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, eth,
					  "the pattern must be one Ethernet item with a mask");
	spec = eth->spec;
	mask = eth->mask;
	if (mask->hdr.ether_type != UINT16_MAX || mask->has_vlan ||
	    !rte_is_zero_ether_addr(&mask->hdr.dst_addr) ||
	    !rte_is_zero_ether_addr(&mask->hdr.src_addr))
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_MASK, mask,
					  "a rule matches a whole EtherType and nothing else");
	rule->ether_type = rte_be_to_cpu_16(spec->hdr.ether_type);
	return 0;
}

static int
parse_actions(const struct rte_eth_dev *dev, const struct rte_flow_action *action,
	      struct tsnep_rule *rule, struct rte_flow_error *error)
{
	const struct rte_flow_action *queue = NULL;
	unsigned int count = 0;

	for (; action->type != RTE_FLOW_ACTION_TYPE_END; action++) {
		if (action->type != RTE_FLOW_ACTION_TYPE_VOID && count++ == 0)
			queue = action;
	}
	if (count != 1 || queue->type != RTE_FLOW_ACTION_TYPE_QUEUE || queue->conf == NULL)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, queue,
					  "the one action must be a queue");
	rule->queue = ((const struct rte_flow_action_queue *)queue->conf)->index;
	if (rule->queue >= TSNEP_RULE_QUEUES || rule->queue >= port_of(dev)->rx_ring_count)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION_CONF,
					  queue->conf,
					  "rules reach only the MAC's configured queues 0 to 3");
	return 0;
}

/* Returns the index of a free rule. */
static int
find_room(const struct rte_eth_dev *dev, const struct tsnep_rule *rule,
	  struct rte_flow_error *error)
{
	const struct tsnep_rule *rules = rules_of(dev);
	int room = -1;

	for (int i = TSNEP_RULES - 1; i >= 0; i--) {
		if (!rules[i].used)
			room = i;
		else if (rules[i].ether_type == rule->ether_type)
			return rte_flow_error_set(error, EEXIST, RTE_FLOW_ERROR_TYPE_ITEM_SPEC,
						  NULL, "this EtherType already has a rule");
	}
	if (room < 0)
		return rte_flow_error_set(error, ENOSPC, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "both of the MAC's rules are in use");
	return room;
}

/* Fills in `rule`, and returns the index that it can have. */
static int
parse(const struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
      const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
      struct tsnep_rule *rule, struct rte_flow_error *error)
{
	int result;

	if (attr == NULL || pattern == NULL || actions == NULL)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "a rule needs attributes, a pattern and actions");
	if (!attr->ingress || attr->egress || attr->transfer || attr->group || attr->priority)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR, attr,
					  "only ingress rules without group or priority exist");
	result = parse_pattern(pattern, rule, error);
	if (result == 0)
		result = parse_actions(dev, actions, rule, error);
	return result < 0 ? result : find_room(dev, rule, error);
}

static void
set_rule(struct rte_eth_dev *dev, unsigned int index, struct tsnep_rule rule)
{
	port_lock();
	rules_of(dev)[index] = rule;
	apply_rule(mac_port_of(dev), index);
	port_unlock();
}

static int
flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	      const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	      struct rte_flow_error *error)
{
	struct tsnep_rule rule = {0};
	int index = parse(dev, attr, pattern, actions, &rule, error);

	return RTE_MIN(index, 0);
}

/* ethdev lets one flow call run at a time. */
static struct rte_flow *
flow_create(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	    const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	    struct rte_flow_error *error)
{
	struct tsnep_rule rule = {.used = true};
	int index = parse(dev, attr, pattern, actions, &rule, error);

	if (index < 0)
		return NULL;
	set_rule(dev, index, rule);
	return (struct rte_flow *)&rules_of(dev)[index];
}

static int
flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	for (unsigned int i = 0; i < TSNEP_RULES; i++) {
		if (flow == (struct rte_flow *)&rules_of(dev)[i] && rules_of(dev)[i].used) {
			set_rule(dev, i, (struct tsnep_rule){0});
			return 0;
		}
	}
	return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "no rule of this port");
}

static int
flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error __rte_unused)
{
	for (unsigned int i = 0; i < TSNEP_RULES; i++)
		set_rule(dev, i, (struct tsnep_rule){0});
	return 0;
}

int
tsnep_flow_ops_get(struct rte_eth_dev *dev __rte_unused, const struct rte_flow_ops **ops)
{
	static const struct rte_flow_ops flow_ops = {
		.validate = flow_validate,
		.create = flow_create,
		.destroy = flow_destroy,
		.flush = flow_flush,
	};

	*ops = &flow_ops;
	return 0;
}
