/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/swap.h"

#include <pthread.h>
#include <stdlib.h>

#include <rte_string_fns.h>

#include "port/folder.h"
#include "port/watchers.h"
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

/* `program` and `pins` may be NULL. */
static int
note_other(struct port_swap *swap, const char *kind, const char *name,
	   const struct xdpmd_program *program, const struct xdp_pin_set *pins)
{
	struct xdp_other_user *others =
		realloc(swap->others, (swap->other_count + 1) * sizeof(*others));

	if (others == NULL)
		return xdp_fail_memory();
	swap->others = others;

	struct xdp_other_user *noted = &others[swap->other_count++];

	*noted = (struct xdp_other_user){
		.object = program != NULL ? xdp_object_get(xdpmd_program_object(program)) : NULL};
	snprintf(noted->name, sizeof(noted->name), "%s %s", kind, name);
	return pins != NULL ? xdp_pin_set_merge(&noted->pins, pins, NULL) : 0;
}

static int
note_other_port(struct port_swap *swap, const struct port *port)
{
	const char *name = port->interface.name;
	struct xdp_scope scope = {0};
	int result = note_other(swap, "port", name, NULL, &port->state->pins);

	if (result == 0)
		result = port_attachment_scope(port->state->attachment, &scope);
	for (unsigned int i = 0; i < scope.count && result == 0; i++)
		result = note_other(swap, "port", name, scope.items[i].program, NULL);
	xdp_scope_clear(&scope);
	return result;
}

static int
note_ports(struct port_swap *swap, const struct port *port)
{
	rte_strlcpy(swap->name, port->interface.name, sizeof(swap->name));
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		const struct port *other = port_find(id);

		if (other != NULL && other != port && note_other_port(swap, other) < 0)
			return xdp_failure();
	}
	return xdp_pin_set_merge(&swap->pins, &port->state->pins, NULL);
}

int
port_swap_note_staying(struct port_swap *swap, unsigned int first,
		       const struct xdpmd_program *except)
{
	for (unsigned int i = first; i < swap->scope.count; i++) {
		const struct xdpmd_program *program = swap->scope.items[i].program;

		if (program != except &&
		    note_other(swap, "program", xdpmd_program_name(program), program, NULL) < 0)
			return xdp_failure();
	}
	return swap->fresh_pins ? 0 : note_other(swap, "port", swap->name, NULL, &swap->pins);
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
	if (port->state->attachment != NULL &&
	    (swap->before = port_attachment_copy(port->state->attachment)) == NULL)
		return xdp_failure();
	return port_attachment_scope(swap->before, &swap->scope) < 0 ? xdp_failure()
								     : note_ports(swap, port);
}

int
port_swap_begin(struct port_swap *swap, bool takes_turn)
{
	xdp_hurry_begin();
	swap->has_turn = takes_turn || has_folder(swap->port_id);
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
	if (swap->guest != NULL)
		return xdp_object_add_pins(swap->guest, &swap->next_pins);
	return port_attachment_add_pins(swap->attachment, &swap->next_pins);
}

int
port_swap_save(void *argument)
{
	struct port_swap *swap = argument;

	if (gather_pins(swap, &swap->pins) < 0)
		return xdp_failure();
	if (!swap->has_folder)
		return 0;
	return port_folder_save(swap->name, swap->guest != NULL ? swap->before : swap->attachment,
				&swap->next_pins);
}

static void
end_turn(struct port_swap *swap)
{
	if (swap->has_turn)
		port_swaps_release();
	swap->has_turn = false;
}

int
port_swap_publish(struct port_swap *swap, struct xdp_handover *handover,
		  struct xdpmd_object *object)
{
	port_prepare_captures(swap->port_id, swap->attachment);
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

int
port_swap_publish_pins(struct port_swap *swap)
{
	port_lock_for_change();
	struct port *port = port_require(swap->port_id);
	int result = port != NULL ? gather_pins(swap, &port->state->pins) : xdp_failure();

	if (result == 0) {
		struct xdp_pin_set old_pins = port->state->pins;

		port->state->pins = swap->next_pins;
		swap->next_pins = old_pins;
	}
	port_unlock();
	return result;
}

void
port_swap_end(struct port_swap *swap)
{
	end_turn(swap);
	port_attachment_free(swap->attachment);
	port_attachment_free(swap->before);
	xdp_scope_clear(&swap->scope);
	xdp_pin_set_clear(&swap->pins);
	xdp_pin_set_clear(&swap->next_pins);
	for (unsigned int i = 0; i < swap->other_count; i++) {
		xdpmd_object_close(swap->others[i].object);
		xdp_pin_set_clear(&swap->others[i].pins);
	}
	free(swap->others);
	xdp_hurry_end();
}

int
port_swap_finish(struct port_swap *swap, int result)
{
	if (result == 0) {
		xdp_transaction_begin();
		result = xdp_transaction_settle(port_swap_save(swap));
		xdp_transaction_end();
	}
	if (result == 0)
		result = port_swap_publish(swap, NULL, NULL);
	port_swap_end(swap);
	return result < 0 ? xdp_failure() : 0;
}

int
port_attach(uint16_t port_id, struct port_attachment *attachment, struct port_condition condition)
{
	struct port_swap swap = {port_id, condition, .attachment = attachment};

	return port_swap_finish(&swap, port_swap_begin(&swap, false));
}
