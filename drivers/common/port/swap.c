/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/swap.h"

#include <pthread.h>

#include <rte_string_fns.h>

#include "port/folder.h"
#include "xdp/base/cpu.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/change.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

void
port_swaps_hold(void)
{
	pthread_mutex_lock(&turn);
}

void
port_swaps_release(void)
{
	pthread_mutex_unlock(&turn);
}

static int
note_ports(struct port_swap *swap, const struct port *port)
{
	rte_strlcpy(swap->name, port->interface.name, sizeof(swap->name));
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		const struct port *other = port_find(id);

		if (other == NULL || other == port)
			continue;

		struct xdp_other_port *noted = &swap->others[swap->other_count++];

		rte_strlcpy(noted->name, other->interface.name, sizeof(noted->name));
		noted->object =
			port_object(other) != NULL ? xdp_object_get(port_object(other)) : NULL;
		if (xdp_pin_set_merge(&noted->pins, &other->state->pins, NULL) < 0)
			return xdp_failure();
	}
	return xdp_pin_set_merge(&swap->pins, &port->state->pins, NULL);
}

static bool
has_folder(uint16_t port_id)
{
	port_lock();
	const struct port *port = port_require(port_id);
	bool has = port != NULL && port->state->folder != NULL;

	port_unlock();
	return has;
}

static int
look_at_port(struct port_swap *swap)
{
	struct port *port = port_find_attachable(swap->port_id, swap->condition);

	if (port == NULL)
		return xdp_failure();
	/* The older entries go in first, so that those of a new maps file win. */
	port_resolve_interfaces(port);
	swap->has_folder = port->state->folder != NULL;
	swap->old = port_object(port) != NULL ? xdp_object_get(port_object(port)) : NULL;
	return note_ports(swap, port);
}

int
port_swap_begin(struct port_swap *swap, bool is_load)
{
	xdp_hurry_begin();
	swap->has_turn = is_load || has_folder(swap->port_id);
	if (!swap->has_turn)
		return 0;
	port_swaps_hold();
	port_lock_for_change();

	int result = look_at_port(swap);

	port_unlock();
	return result;
}

int
port_swap_begin_at_probe(struct port_swap *swap, const struct port *port)
{
	xdp_hurry_begin();
	return note_ports(swap, port);
}

/* A second call allocates nothing, unless the port has got further pins since. */
static int
gather_pins(struct port_swap *swap, const struct xdp_pin_set *kept)
{
	if (!swap->fresh_pins && xdp_pin_set_merge(&swap->next_pins, kept, NULL) < 0)
		return xdp_failure();
	return port_attachment_add_pins(swap->attachment, &swap->next_pins);
}

int
port_swap_save(void *argument)
{
	struct port_swap *swap = argument;

	if (gather_pins(swap, &swap->pins) < 0)
		return xdp_failure();
	return swap->has_folder ? port_folder_save(swap->name, swap->attachment, &swap->next_pins)
				: 0;
}

static void
end_turn(struct port_swap *swap)
{
	if (swap->has_turn)
		port_swaps_release();
	swap->has_turn = false;
}

int
port_swap_publish(struct port_swap *swap, struct xdp_handover *handover)
{
	port_lock_for_change();
	struct port *port = port_find_attachable(swap->port_id, swap->condition);

	if (port == NULL || gather_pins(swap, &port->state->pins) < 0) {
		port_unlock();
		return xdp_failure();
	}
	port_settle_devargs(port, swap->attachment);
	xdp_transaction_begin();
	if (handover != NULL)
		xdp_handover_hold(handover);

	struct xdpmd_object *object = port_attachment_object(swap->attachment);
	struct port_attachment *old = port_exchange(port, swap->attachment);
	struct xdp_pin_set old_pins = port->state->pins;

	swap->attachment = NULL;
	port->state->pins = swap->next_pins;
	swap->next_pins = (struct xdp_pin_set){0};
	port_unlock();
	if (handover != NULL && xdp_handover_resizes(handover)) {
		xdp_synchronize();
		xdp_handover_catch_up(handover, object);
	}
	if (xdp_transaction_settle(0) < 0)
		xdp_warn(swap->name, "%s", xdpmd_last_error());
	xdp_transaction_end();
	end_turn(swap);
	port_retire(old);
	xdp_pin_set_clear(&old_pins);
	return 0;
}

void
port_swap_end(struct port_swap *swap)
{
	end_turn(swap);
	port_attachment_free(swap->attachment);
	xdpmd_object_close(swap->old);
	xdp_pin_set_clear(&swap->pins);
	xdp_pin_set_clear(&swap->next_pins);
	for (unsigned int i = 0; i < swap->other_count; i++) {
		xdpmd_object_close(swap->others[i].object);
		xdp_pin_set_clear(&swap->others[i].pins);
	}
	xdp_hurry_end();
}

int
port_attach(uint16_t port_id, struct port_attachment *attachment, struct port_condition condition)
{
	struct port_swap swap = {port_id, condition, .attachment = attachment};
	int result = port_swap_begin(&swap, false);

	if (result == 0) {
		xdp_transaction_begin();
		result = xdp_transaction_settle(port_swap_save(&swap));
		xdp_transaction_end();
	}
	if (result == 0)
		result = port_swap_publish(&swap, NULL);
	port_swap_end(&swap);
	return result < 0 ? xdp_failure() : 0;
}
