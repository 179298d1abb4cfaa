/* SPDX-License-Identifier: BSD-3-Clause */

/* Opening, loading and attaching an object file in one step. */

#include "port/attachment.h"
#include "xdp/base/cpu.h"
#include "xdp/loader/loader.h"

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

/* Takes the maps of `old` over, unless that is NULL. */
static struct port_attachment *
prepare(struct xdpmd_object *object, const char *name, struct xdpmd_object *old)
{
	struct xdpmd_program *program = xdpmd_object_find_program(object, name);

	if (program == NULL ||
	    port_check_kind(xdp_program_kind(program), xdpmd_program_name(program)) < 0)
		return NULL;
	if (old != NULL)
		xdp_object_inherit_maps(object, old);
	if (xdp_program_load(program) < 0)
		return NULL;

	struct port_attachment *attachment =
		port_attachment_new(xdp_program_code(program), program);

	/* Entries are stored last, since the present program may be using the maps. */
	if (attachment == NULL || xdpmd_object_load(object, program) < 0) {
		port_attachment_free(attachment);
		return NULL;
	}
	attachment->lists_sockets = !xdp_object_has_maps_file(object);
	attachment->keeps_maps = old != NULL && !xdp_object_has_maps_file(object);
	return attachment;
}

int
port_load_at_probe(struct port *port, const struct xdpmd_port_load *load)
{
	struct xdpmd_object *object = open_files(load);

	if (object == NULL)
		return xdp_failure();
	xdp_object_defer_interfaces(object);

	struct port_attachment *attachment = prepare(object, load->program, NULL);

	if (attachment == NULL) {
		xdpmd_object_close(object);
		return xdp_failure();
	}
	attachment->unresolved = object;
	port_set_attachment(port, attachment);
	return 0;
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
port_load_object(uint16_t port_id, struct xdpmd_object *object, const char *program, uint32_t flags)
{
	const struct port_condition condition = {.if_none = flags & XDPMD_ATTACH_IF_NONE};
	struct xdpmd_object *old = NULL;

	/* Refuses before the load where it can, since a load stores into the maps that it takes
	 * over. */
	xdp_hurry_begin();
	port_lock_for_change();
	struct port *port = port_find_attachable(port_id, condition);

	/* The older entries go in first, so that those of the new maps file win. */
	if (port != NULL)
		port_resolve_interfaces(port);
	if (port != NULL && port_object(port) != NULL && !(flags & XDPMD_LOAD_FRESH_MAPS))
		old = xdp_object_get(port_object(port));
	port_unlock();

	/* Loading can take a second, and runs without the lock. */
	struct port_attachment *attachment = port != NULL ? prepare(object, program, old) : NULL;
	int result =
		attachment != NULL ? port_attach(port_id, attachment, condition) : xdp_failure();

	xdpmd_object_close(old);
	xdp_hurry_end();
	return result;
}

int
xdpmd_port_load(uint16_t port_id, const struct xdpmd_port_load *load)
{
	struct xdpmd_object *object;

	if (load == NULL || load->size < sizeof(*load))
		return xdp_fail(EINVAL, "struct xdpmd_port_load or its size is missing");
	if (port_check_request(load->path, load->flags,
			       XDPMD_ATTACH_IF_NONE | XDPMD_LOAD_FRESH_MAPS) < 0 ||
	    (object = open_files(load)) == NULL)
		return xdp_failure();

	int result = port_load_object(port_id, object, load->program, load->flags);

	xdpmd_object_close(object);
	return result < 0 ? xdp_failure() : 0;
}
