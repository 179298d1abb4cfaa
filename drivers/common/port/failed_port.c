/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/failed_port.h"

#include <stdlib.h>

#include <rte_string_fns.h>

#include "port/base/state.h"
#include "port/held_port.h"
#include "xdpmd.h"

static struct failed_port *failed_ports;

struct failed_port *
failed_port_first(void)
{
	return port_observe(failed_ports);
}

/* These two give the link to the entry of that name, or else the one that ends the list. */

static struct failed_port **
link_to_failed(const char *name)
{
	struct failed_port **link = &failed_ports;

	while (*link != NULL && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	return link;
}

static struct named_port **
link_to_named(struct failed_port *failed, const char *name)
{
	struct named_port **link = &failed->named;

	while (*link != NULL && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	return link;
}

struct failed_port *
failed_port_find(const char *name)
{
	return *link_to_failed(name);
}

static const struct failed_port *
find_one_that_names(uint16_t port_id)
{
	struct failed_port *failed = failed_ports;

	while (failed != NULL &&
	       *link_to_named(failed, rte_eth_devices[port_id].data->name) == NULL)
		failed = failed->next;
	return failed;
}

/* An owner that waits for the port takes it over, whether it hears of it before or after this. */
static int
on_new_port(uint16_t port_id, enum rte_eth_event_type event __rte_unused,
	    void *argument __rte_unused, void *details __rte_unused)
{
	port_lock_for_change();
	const struct failed_port *failed = find_one_that_names(port_id);

	if (failed != NULL)
		held_port_take(port_id, failed->name);
	port_unlock();
	return 0;
}

/* A running port cannot be stopped under the application's bursts. */
static void
hold(const struct failed_port *failed, const char *name)
{
	const struct rte_eth_dev *dev = rte_eth_dev_allocated(name);

	if (dev == NULL)
		return;
	held_port_take(dev->data->port_id, failed->name);
	if (dev->data->dev_started && dev->data->owner.id == RTE_ETH_DEV_NO_OWNER)
		xdp_log(name, RTE_LOG_WARNING, "is running, and goes on without %s", failed->name);
}

static int
add_name(const char *name, bool certain, void *context)
{
	struct failed_port *failed = context;
	struct named_port **link = link_to_named(failed, name);

	if (name[0] == '\0' || strlen(name) >= RTE_ETH_NAME_MAX_LEN ||
	    strcmp(name, failed->name) == 0)
		return 0;
	if (*link == NULL && (*link = calloc(1, sizeof(**link))) == NULL)
		return xdp_fail_memory();
	rte_strlcpy((*link)->name, name, sizeof((*link)->name));
	(*link)->certain |= certain;
	return 0;
}

int
failed_port_add(const char *name, const char *devargs, const struct port_arg *const *tables)
{
	struct failed_port **link = link_to_failed(name);
	struct failed_port *failed = *link != NULL ? *link : calloc(1, sizeof(*failed));

	if (failed == NULL)
		return xdp_fail_memory();
	rte_strlcpy(failed->name, name, sizeof(failed->name));
	rte_strlcpy(failed->cause, xdpmd_last_error(), sizeof(failed->cause));
	failed->devargs = (uintptr_t)devargs;
	port_publish(*link, failed);
	port_note_list_change();

	int result = tables != NULL ? port_args_find_ports(devargs, tables, add_name, failed) : 0;

	for (const struct named_port *named = failed->named; named != NULL; named = named->next)
		hold(failed, named->name);
	if (rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_NEW, on_new_port, NULL) < 0)
		return xdp_fail_memory();
	return result;
}

void
failed_port_forget(struct failed_port *failed, uint32_t level)
{
	if (failed == NULL)
		return;
	port_publish(*link_to_failed(failed->name), failed->next);
	port_note_list_change();
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		if (!rte_eth_dev_is_valid_port(id) || !port_is_held(id) ||
		    find_one_that_names(id) != NULL)
			continue;
		held_port_release(id);
		xdp_log(rte_eth_devices[id].data->name, level,
			"is the application's again, as %s no longer names it", failed->name);
	}
	while (failed->named != NULL) {
		struct named_port *named = failed->named;

		failed->named = named->next;
		free(named);
	}
	free(failed);
}
