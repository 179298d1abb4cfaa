/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/claim.h"

#include <rte_string_fns.h>

#include "port/state.h"
#include "xdp/error.h"

static struct port_claim *claims;

static void
tell_owner(struct port_claim *claim)
{
	if (claim->changed != NULL)
		claim->changed(claim);
}

static int
take(struct port_claim *claim, uint16_t port_id)
{
	const struct rte_eth_dev_data *data = rte_eth_devices[port_id].data;
	struct rte_eth_dev_owner owner = {.id = claim->owner_id};
	struct port *ours = port_find(port_id);

	if (ours != NULL && port_rests_on(ours, claim->owner))
		return xdp_fail(ELOOP, "%s=%s: that port already uses this one", claim->key,
				claim->name);
	if (data->owner.id != RTE_ETH_DEV_NO_OWNER)
		return xdp_fail(EBUSY, "%s=%s: that port belongs to %s", claim->key, claim->name,
				data->owner.name);
	if (data->dev_started)
		return xdp_fail(EBUSY, "%s=%s: stop that port first", claim->key, claim->name);

	rte_strlcpy(owner.name, claim->owner->interface.name, sizeof(owner.name));
	int result = rte_eth_dev_owner_set(port_id, &owner);

	if (result < 0)
		return xdp_fail(-result, "%s=%s: cannot own that port", claim->key, claim->name);
	claim->port_id = port_id;
	port_publish(claim->held, true);
	claim->owner->state->below = ours;
	tell_owner(claim);
	return 0;
}

static void
lose(struct port_claim *claim)
{
	const struct port_state *state = claim->owner->state;

	port_publish(claim->held, false);
	claim->owner->state->below = NULL;
	if (state->running && rte_eth_dev_stop(state->port_id) == 0)
		port_log(claim->owner, RTE_LOG_INFO, "stopped, as %s is gone", claim->name);
	tell_owner(claim);
}

static int
on_event(uint16_t port_id, enum rte_eth_event_type event, void *argument __rte_unused,
	 void *details __rte_unused)
{
	const char *name = rte_eth_devices[port_id].data->name;

	port_lock();
	for (struct port_claim *claim = claims; claim != NULL; claim = claim->next) {
		if (strcmp(claim->name, name) != 0)
			continue;
		if (event == RTE_ETH_EVENT_NEW && !claim->held)
			port_report(claim->owner, take(claim, port_id));
		else if (event == RTE_ETH_EVENT_DESTROY && claim->held)
			lose(claim);
	}
	port_unlock();
	return 0;
}

/* ethdev ignores a callback that it has already. */
static int
watch_ports(void)
{
	if (rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_NEW, on_event, NULL) < 0 ||
	    rte_eth_dev_callback_register(RTE_ETH_ALL, RTE_ETH_EVENT_DESTROY, on_event, NULL) < 0)
		return xdp_fail_memory();
	return 0;
}

int
port_claim_open(struct port_claim *claim, struct port *owner, const char *key)
{
	if (strcmp(claim->name, owner->interface.name) == 0)
		return xdp_fail(ELOOP, "%s=%s: a port cannot use itself", key, claim->name);
	for (const struct port_claim *other = claims; other != NULL; other = other->next)
		if (strcmp(other->name, claim->name) == 0)
			return xdp_fail(EBUSY, "%s=%s: that port belongs to %s", key, claim->name,
					other->owner->interface.name);
	if (watch_ports() < 0 || rte_eth_dev_owner_new(&claim->owner_id) < 0)
		return xdp_fail_memory();

	const struct rte_eth_dev *dev = rte_eth_dev_allocated(claim->name);

	claim->owner = owner;
	claim->key = key;
	if (dev != NULL) {
		int result = take(claim, dev->data->port_id);

		if (result < 0)
			return result;
	}
	claim->next = claims;
	claims = claim;
	return 0;
}

int
port_claim_require(const struct port_claim *claim)
{
	if (claim->held)
		return claim->port_id;
	if (rte_eth_dev_allocated(claim->name) != NULL)
		return xdp_fail(EBUSY, "%s=%s: that port could not be taken", claim->key,
				claim->name);
	return xdp_fail(ENODEV, "%s=%s: there is no port of that name", claim->key, claim->name);
}

void
port_claim_close(struct port_claim *claim)
{
	struct port_claim **link = &claims;

	while (*link != NULL && *link != claim)
		link = &(*link)->next;
	if (*link != NULL)
		*link = claim->next;
	if (!claim->held)
		return;

	claim->held = false;
	claim->owner->state->below = NULL;
	/* A probe that fails gives the port back as it found it. */
	if (claim->owner->dev->state == RTE_ETH_DEV_UNUSED) {
		rte_eth_dev_owner_unset(claim->port_id, claim->owner_id);
		return;
	}
	if (rte_eth_devices[claim->port_id].data->dev_started)
		rte_eth_dev_stop(claim->port_id);
	rte_eth_dev_close(claim->port_id);
}
