/* SPDX-License-Identifier: BSD-3-Clause */

/* Opening, loading and attaching an object file in one step. */

#include "port/swap.h"
#include "xdp/loader/loader.h"

#define LOAD_FLAGS (XDPMD_ATTACH_IF_NONE | XDPMD_LOAD_FRESH_MAPS | XDPMD_LOAD_KEEP_MAPS)

static struct xdpmd_object *
open_files(const struct xdpmd_port_load *load)
{
	struct xdpmd_object *object = xdpmd_object_open(load->path);

	if (object == NULL || load->maps_file == NULL ||
	    xdpmd_object_set_maps_file(object, load->maps_file) == 0)
		return object;
	xdpmd_object_close(object);
	return NULL;
}

static struct xdp_handover
handover_of(struct port_swap *swap, uint32_t flags)
{
	return (struct xdp_handover){
		.port = swap->name,
		.old = swap->old,
		.fresh = flags & XDPMD_LOAD_FRESH_MAPS,
		.lossless = flags & XDPMD_LOAD_KEEP_MAPS,
		.pins = &swap->pins,
		.others = swap->others,
		.other_count = swap->other_count,
		.commit = port_swap_save,
		.context = swap,
	};
}

/* Gives the swap its attachment. */
static int
prepare(struct port_swap *swap, struct xdpmd_object *object, const char *name,
	struct xdp_handover *handover)
{
	struct xdpmd_program *program = xdpmd_object_find_program(object, name);

	if (program == NULL ||
	    port_check_kind(xdp_program_kind(program), xdpmd_program_name(program)) < 0)
		return xdp_failure();
	if (xdp_handover_plan(handover, object) < 0)
		return xdp_fail_in(xdp_failure(), "%s", xdp_object_name(object));
	if (xdp_program_load(program) < 0 ||
	    (swap->attachment = port_attachment_new(xdp_program_code(program), program)) == NULL)
		return xdp_failure();
	swap->attachment->lists_sockets = !xdp_object_has_maps_file(object);
	swap->attachment->keeps_maps =
		swap->old != NULL && !handover->fresh && !xdp_object_has_maps_file(object);
	/* Entries are stored last, since the present program may be using the maps. */
	return xdp_object_load_over(object, program, handover);
}

int
port_load_at_probe(struct port *port, const struct xdpmd_port_load *load)
{
	struct xdpmd_object *object = open_files(load);
	struct port_swap swap = {0};

	if (object == NULL)
		return xdp_failure();
	xdp_object_defer_interfaces(object);

	int result = port_swap_begin_at_probe(&swap, port);
	struct xdp_handover handover = handover_of(&swap, 0);

	if (result == 0)
		result = prepare(&swap, object, load->program, &handover);
	if (result == 0)
		result = port_attachment_add_pins(swap.attachment, &port->state->pins);
	if (result == 0) {
		swap.attachment->unresolved = xdp_object_get(object);
		port_set_attachment(port, swap.attachment);
		swap.attachment = NULL;
		xdp_handover_report(&handover, object, NULL, NULL);
	}
	xdp_handover_free(&handover, result == 0);
	port_swap_end(&swap);
	xdpmd_object_close(object);
	return result;
}

int
port_resolve_interfaces(struct port *port)
{
	struct port_attachment *attachment = port->state->attachment;

	if (attachment == NULL || attachment->unresolved == NULL)
		return 0;
	if (xdp_object_resolve_interfaces(attachment->unresolved) < 0)
		return xdp_failure();
	xdpmd_object_close(attachment->unresolved);
	attachment->unresolved = NULL;
	return 0;
}

int
port_load_object(uint16_t port_id, struct xdpmd_object *object, const struct xdpmd_port_load *load)
{
	struct port_swap swap = {port_id,
				 {.if_none = load->flags & XDPMD_ATTACH_IF_NONE},
				 .fresh_pins = load->flags & XDPMD_LOAD_FRESH_MAPS};

	if ((load->flags & XDPMD_LOAD_FRESH_MAPS) && (load->flags & XDPMD_LOAD_KEEP_MAPS))
		return xdp_fail(EINVAL, "a load cannot both keep the maps and have fresh ones");

	int result = port_swap_begin(&swap, true);
	struct xdp_handover handover = handover_of(&swap, load->flags);

	/* Loading can take a second, and runs without the lock. */
	if (result == 0)
		result = prepare(&swap, object, load->program, &handover);
	if (result == 0)
		result = port_swap_publish(&swap, &handover);
	if (result == 0)
		xdp_handover_report(&handover, object, load->report, load->context);
	xdp_handover_free(&handover, result == 0);
	port_swap_end(&swap);
	return result;
}

int
xdpmd_port_load(uint16_t port_id, const struct xdpmd_port_load *load)
{
	struct xdpmd_port_load whole = {0};
	struct xdpmd_object *object;

	/* The first release's structure ends before `report`. */
	if (load == NULL || load->size < offsetof(struct xdpmd_port_load, report))
		return xdp_fail(EINVAL, "struct xdpmd_port_load or its size is missing");
	memcpy(&whole, load, RTE_MIN(load->size, sizeof(whole)));
	if (port_check_request(whole.path, whole.flags, LOAD_FLAGS) < 0 ||
	    (object = open_files(&whole)) == NULL)
		return xdp_failure();

	int result = port_load_object(port_id, object, &whole);

	xdpmd_object_close(object);
	return result < 0 ? xdp_failure() : 0;
}
