/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands that change a port's programs. */

#include "control/request.h"
#include "control/status.h"
#include "port/load.h"
#include "xdp/loader/loader.h"

/* Without memory, the list becomes NULL. */
static void
note_map(void *list, const struct xdpmd_map_report *report)
{
	json_t *map = json_pack("{s:o, s:s, s:I, s:I}", "name", xdp_json_text(report->name),
				"outcome", xdp_map_outcome_name(report->outcome), "max_entries",
				(json_int_t)report->max_entries, "lost", (json_int_t)report->lost);

	*(json_t **)list = xdp_json_append(*(json_t **)list, map);
}

static int
put_on_port(const struct control_request *request, struct xdpmd_object *object,
	    const struct xdpmd_port_load *options)
{
	if (request->maps != NULL &&
	    xdp_object_set_maps_fd(object, request->files[1], request->maps) < 0)
		return xdp_failure();
	if (request->into != NULL)
		return port_load_guest(request->port_id, object, options, request->into,
				       request->key);
	if (xdp_cli_find_program(object, request->program) == NULL)
		return xdp_failure();
	return port_load_object(request->port_id, object, options);
}

static int
load(struct control_request *request, uint32_t flags)
{
	if (request->file_count != 1u + (request->maps != NULL))
		return xdp_fail(EINVAL, "the request lacks its files");
	if (request->priority < -1 || request->priority > UINT32_MAX)
		return xdp_fail(EINVAL, "the priority is out of range");
	if ((request->into != NULL) != (request->key != NULL) ||
	    (request->into != NULL && flags != 0))
		return xdp_fail(EINVAL, "a load into a map needs a key, and changes no chain");

	struct xdpmd_object *object = xdp_object_open_fd(request->files[0], request->operands[1]);

	if (object == NULL)
		return xdp_failure();

	json_t *maps = json_array();
	const struct xdpmd_port_load options = {
		.program = request->program,
		.flags = flags | (request->fresh_maps ? XDPMD_LOAD_FRESH_MAPS : 0) |
			 (request->keep_maps ? XDPMD_LOAD_KEEP_MAPS : 0) |
			 (request->priority >= 0 ? XDPMD_ADD_PRIORITY : 0),
		.report = note_map,
		.context = &maps,
		.priority = request->priority,
	};
	int result = put_on_port(request, object, &options);

	xdpmd_object_close(object);
	if (result < 0) {
		json_decref(maps);
		return result;
	}
	return control_print_change(request,
				    xdp_json_merge(control_describe_ports(request->port_id),
						   json_pack("{s:o}", "map_changes", maps)));
}

int
control_load(struct control_request *request)
{
	return load(request, 0);
}

int
control_load_keeping_maps(struct control_request *request)
{
	request->keep_maps = true;
	return load(request, 0);
}

int
control_load_adding(struct control_request *request)
{
	return load(request, XDPMD_LOAD_ADD);
}

int
control_load_replacing(struct control_request *request)
{
	return load(request, XDPMD_LOAD_REPLACE);
}

int
control_load_into(struct control_request *request)
{
	return request->into != NULL ? load(request, 0) : xdp_fail(EINVAL, "no map is given");
}

static int
show_port(const struct control_request *request, int result)
{
	return result < 0 ? result
			  : control_print_change(request, control_describe_ports(request->port_id));
}

int
control_unload(struct control_request *request)
{
	return show_port(request, xdpmd_port_detach(request->port_id));
}

int
control_unload_one(struct control_request *request)
{
	return show_port(request, xdpmd_port_remove(request->port_id, request->program));
}
