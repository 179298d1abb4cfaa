/* SPDX-License-Identifier: BSD-3-Clause */

/* Opening, loading and attaching an object file in one step. */

#include "port/load.h"

#include "port/chain.h"
#include "xdp/loader/loader.h"

#define CHAIN_FLAGS (XDPMD_LOAD_ADD | XDPMD_LOAD_REPLACE)
#define LOAD_FLAGS                                                                                 \
	(XDPMD_ATTACH_IF_NONE | XDPMD_LOAD_FRESH_MAPS | XDPMD_LOAD_KEEP_MAPS | CHAIN_FLAGS |       \
	 XDPMD_ADD_PRIORITY)

struct loading {
	struct port_swap swap;
	const struct xdpmd_port_load *load;
	struct xdpmd_object *object;
	struct xdp_handover handover;
	int predecessor; /* in `swap.before`: the program whose maps it takes over */
	const struct xdpmd_object *leaving[XDPMD_CHAIN_MAX];
};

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

int
port_load_check_flags(uint32_t flags)
{
	if ((flags & XDPMD_LOAD_FRESH_MAPS) && (flags & XDPMD_LOAD_KEEP_MAPS))
		return xdp_fail(EINVAL, "a load cannot both keep the maps and have fresh ones");
	if ((flags & CHAIN_FLAGS) == CHAIN_FLAGS)
		return xdp_fail(EINVAL, "a load cannot both add a program and replace one");
	if ((flags & XDPMD_ADD_PRIORITY) && !(flags & CHAIN_FLAGS))
		return xdp_fail(EINVAL, "a priority is for a load that adds or replaces a program");
	return 0;
}

struct xdp_handover
port_load_handover(struct port_swap *swap, const struct xdpmd_program *old, uint32_t flags)
{
	return (struct xdp_handover){
		.port = swap->name,
		.old = old != NULL ? xdpmd_program_object(old) : NULL,
		.fresh = flags & XDPMD_LOAD_FRESH_MAPS,
		.lossless = flags & XDPMD_LOAD_KEEP_MAPS,
		.pins = swap->fresh_pins ? &swap->pins : NULL,
		.others = swap->others,
		.other_count = swap->other_count,
		.commit = port_swap_save,
		.context = swap,
	};
}

int
port_load_compile(struct xdpmd_program *program, const struct xdp_handover *handover)
{
	struct xdpmd_object *object = xdpmd_program_object(program);

	if (xdp_handover_plan(handover, object) < 0)
		return xdp_fail_in(xdp_failure(), "%s", xdp_object_name(object));
	return xdp_program_load(program);
}

static const struct port_program *
predecessor_of(const struct loading *loading)
{
	return loading->predecessor != PORT_NO_MEMBER
		       ? &loading->swap.before->programs[loading->predecessor]
		       : NULL;
}

/* The program joins the others, or takes the place of its namesake among them. */
static int
plan_beside(struct loading *loading, const struct xdpmd_program *program)
{
	struct port_swap *swap = &loading->swap;
	const struct xdpmd_program *old = NULL;

	if (port_chain_open(swap) < 0)
		return xdp_failure();
	if (loading->load->flags & XDPMD_LOAD_REPLACE) {
		loading->predecessor = port_chain_find_namesake(swap, program);
		if (loading->predecessor < 0)
			return xdp_failure();
		old = predecessor_of(loading)->origin;
	}
	if (port_chain_check(swap, loading->predecessor, program) < 0 ||
	    port_swap_note_staying(swap, 0, old) < 0)
		return xdp_failure();
	loading->handover = port_load_handover(swap, old, loading->load->flags);
	return 0;
}

/* The program takes the place of all. Guests stay with the maps that hold them, unless those go. */
static int
plan_alone(struct loading *loading, const struct xdpmd_program *program)
{
	struct port_swap *swap = &loading->swap;
	const int count = port_attachment_count(swap->before);

	if (count > 0) {
		int namesake = count > 1 ? port_chain_find_namesake(swap, program) : 0;

		loading->predecessor = RTE_MAX(namesake, 0);
	}
	if (!swap->fresh_pins && port_swap_note_staying(swap, count, NULL) < 0)
		return xdp_failure();
	loading->handover = port_load_handover(
		swap, count > 0 ? predecessor_of(loading)->origin : NULL, loading->load->flags);
	loading->handover.leaving = loading->leaving;
	for (int i = 0; i < count; i++)
		if (i != loading->predecessor)
			loading->leaving[loading->handover.leaving_count++] =
				port_program_object(&swap->before->programs[i]);
	return 0;
}

static int
make_attachment(struct loading *loading, struct xdpmd_program *program)
{
	const struct xdpmd_port_load *load = loading->load;
	const struct port_program *predecessor = predecessor_of(loading);
	const bool has_maps_file = xdp_object_has_maps_file(loading->object);
	const struct port_program coming = {
		.code = xdp_program_code(program),
		.origin = program,
		.terms = {.lists_sockets = !has_maps_file,
			  .has_priority = load->flags & XDPMD_ADD_PRIORITY,
			  .priority = load->priority},
		.has_devargs_maps = predecessor != NULL && predecessor->has_devargs_maps &&
				    !loading->handover.fresh && !has_maps_file,
	};

	if (load->flags & CHAIN_FLAGS)
		return port_chain_edit(&loading->swap, loading->predecessor, &coming);
	loading->swap.attachment = port_attachment_of(&coming, 1);
	return loading->swap.attachment != NULL ? 0 : xdp_failure();
}

/* Gives the swap its attachment. */
static int
prepare(struct loading *loading)
{
	struct xdpmd_program *program =
		xdpmd_object_find_program(loading->object, loading->load->program);

	loading->predecessor = PORT_NO_MEMBER;
	if (program == NULL ||
	    port_check_kind(xdp_program_kind(program), xdpmd_program_name(program)) < 0 ||
	    (loading->load->flags & CHAIN_FLAGS ? plan_beside : plan_alone)(loading, program) < 0 ||
	    port_load_compile(program, &loading->handover) < 0 ||
	    make_attachment(loading, program) < 0)
		return xdp_failure();
	/* Entries are stored last, since the present program may be using the maps. */
	return xdp_object_load_over(loading->object, program, &loading->handover);
}

int
port_load_at_probe(struct port *port, const struct xdpmd_port_load *load)
{
	struct loading loading = {.load = load, .object = open_files(load)};
	struct port_swap *swap = &loading.swap;

	if (loading.object == NULL)
		return xdp_failure();
	xdp_object_defer_interfaces(loading.object);

	int result = port_swap_begin_at_probe(swap, port);

	if (result == 0)
		result = prepare(&loading);
	if (result == 0)
		result = port_attachment_add_pins(swap->attachment, &port->state->pins);
	if (result == 0) {
		swap->attachment->unresolved = xdp_object_get(loading.object);
		swap->attachment->programs[0].has_devargs_maps = true;
		port_set_attachment(port, swap->attachment);
		swap->attachment = NULL;
		xdp_handover_report(&loading.handover, loading.object, NULL, NULL);
	}
	xdp_handover_free(&loading.handover, result == 0);
	port_swap_end(swap);
	xdpmd_object_close(loading.object);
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
	const uint32_t flags = load->flags;
	struct loading loading = {
		.swap = {port_id,
			 {.if_none = flags & XDPMD_ATTACH_IF_NONE},
			 .fresh_pins = (flags & XDPMD_LOAD_FRESH_MAPS) && !(flags & CHAIN_FLAGS)},
		.load = load,
		.object = object,
	};
	struct port_swap *swap = &loading.swap;

	if (port_load_check_flags(flags) < 0)
		return xdp_failure();

	int result = port_swap_begin(swap, true);

	/* Loading can take a second, and runs without the lock. */
	if (result == 0)
		result = prepare(&loading);
	if (result == 0)
		result = port_swap_publish(swap, &loading.handover, object);
	if (result == 0 && loading.handover.leaving_count > 0)
		xdp_warn(swap->name,
			 "its whole chain has given way (%s); --add or --replace would keep it",
			 swap->before->code->name);
	if (result == 0)
		xdp_handover_report(&loading.handover, object, load->report, load->context);
	xdp_handover_free(&loading.handover, result == 0);
	port_swap_end(swap);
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
