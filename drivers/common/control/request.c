/* SPDX-License-Identifier: BSD-3-Clause */

#include "control/request.h"

#include "control/session.h"
#include "control/routing.h"
#include "control/status.h"
#include "port/attachment.h"
#include "xdp/base/error.h"
#include "xdp/loader/loader.h"

/* Each includes those before it, which take the operands in turn. */
enum subject {
	NOTHING,
	PORT,
	OBJECT,
	MAP,
};

struct command {
	const char *name;
	int (*run)(struct control_request *request);
	enum subject subject;
	unsigned int operands_min;
	unsigned int operands_max;
};

int
control_print(FILE *out, json_t *value)
{
	if (value == NULL)
		return xdp_fail_memory();
	json_dumpf(value, out, 0);
	putc('\n', out);
	json_decref(value);
	return 0;
}

static int
find_object(struct control_request *request)
{
	struct xdp_scope *scope = &request->scope;

	xdp_scope_clear(scope);
	request->object = NULL;
	request->map = NULL;
	if (port_scope(request->port_id, scope) < 0)
		return xdp_failure();
	if (scope->count == 0)
		return xdp_fail(ENOENT, "port %s has no XDP program, and so no maps",
				request->operands[0]);
	if (request->program == NULL)
		return 0;

	int index = xdp_scope_find(scope, request->program);

	if (index < 0)
		return xdp_fail_in(index, "port %s", request->operands[0]);
	request->object = xdpmd_program_object(scope->items[index].program);
	return 0;
}

int
control_find_map(struct control_request *request)
{
	const char *name = request->operands[1];

	if (find_object(request) < 0)
		return xdp_failure();
	request->map = request->object != NULL
			       ? xdpmd_object_find_map(request->object, name)
			       : xdp_scope_find_map(&request->scope, name, &request->object);
	return request->map != NULL ? 0 : xdp_failure();
}

static int
find_subject(struct control_request *request, enum subject subject)
{
	if (subject == NOTHING)
		return 0;

	int port_id = control_find_port(request->operands[0]);

	if (port_id < 0)
		return port_id;
	request->port_id = port_id;
	if (subject == PORT)
		return 0;
	return subject == MAP ? control_find_map(request) : find_object(request);
}

static int
show_status(struct control_request *request)
{
	int port_id = request->operand_count > 0 ? control_find_port(request->operands[0]) : -1;

	if (request->operand_count > 0 && port_id < 0)
		return port_id;

	json_t *status = control_describe_ports(port_id);
	json_int_t time_ms = json_integer_value(json_object_get(request->message, "time_ms"));

	return control_print(request->out,
			     time_ms > 0 ? control_add_times(status, time_ms) : status);
}

/* Without memory, the warning is in the log only. */
static void
note_warning(void *warnings, const char *line)
{
	json_array_append_new(warnings, json_string(line));
}

int
control_print_change(const struct control_request *request, json_t *answer)
{
	if (json_array_size(request->warnings) > 0)
		answer = xdp_json_merge(answer, json_pack("{s:O}", "warnings", request->warnings));
	return control_print(request->out, answer);
}

static int
list_pins(struct control_request *request)
{
	return control_print(request->out, control_describe_pins());
}

static int
delete_pin(struct control_request *request)
{
	return xdpmd_pin_delete(request->operands[0]) < 0 ? xdp_failure() : list_pins(request);
}

static unsigned int
dump_flags(const struct control_request *request)
{
	return (request->sparse ? XDP_DUMP_SPARSE : 0) | (request->sum ? XDP_DUMP_SUM : 0);
}

static int
dump(struct control_request *request)
{
	if (request->operand_count > 1 && control_find_map(request) < 0)
		return xdp_failure();
	if (request->program == NULL)
		return xdp_dump_scope(&request->scope, request->map, dump_flags(request),
				      request->out);
	return xdp_dump_maps(request->object, request->map, dump_flags(request), request->out);
}

static int
apply_maps(struct control_request *request, bool replace)
{
	if (request->file_count != 1)
		return xdp_fail(EINVAL, "the request lacks its file");

	const char *name = request->operands[1];
	int fd = request->files[0];
	int count = request->object != NULL
			    ? xdp_object_apply_maps_fd(request->object, fd, name, replace)
			    : xdp_scope_apply_maps_fd(&request->scope, fd, name, replace);

	return count < 0 ? count
			 : control_print_change(request, json_pack("{s:i}", "entries", count));
}

static int
load_maps(struct control_request *request)
{
	return apply_maps(request, false);
}

static int
replace_maps(struct control_request *request)
{
	return apply_maps(request, true);
}

/* A queue or a stack has no keys, so one operand fewer. */
static int
find_key(const struct control_request *request, unsigned int values, const char **key)
{
	bool has_key = request->operand_count > 2 + values;

	/* A Bloom filter is asked about a value in the place of a key. */
	if (values == 0 && xdpmd_map_type(request->map) == BPF_MAP_TYPE_BLOOM_FILTER) {
		*key = has_key ? request->operands[2] : NULL;
		return 0;
	}
	if (has_key != (xdpmd_map_key_size(request->map) > 0))
		return xdp_fail(EINVAL, "map %s %s", xdpmd_map_name(request->map),
				has_key	     ? "has no keys"
				: values > 0 ? "needs a key and a value"
					     : "needs a key");
	*key = has_key ? request->operands[2] : NULL;
	return 0;
}

static int
look_up(struct control_request *request)
{
	const char *key = NULL;

	if (find_key(request, 0, &key) < 0)
		return xdp_failure();
	return xdp_cli_lookup(request->object, request->map, key, dump_flags(request),
			      request->out);
}

static int
update(struct control_request *request)
{
	const char *key = NULL;

	if (find_key(request, 1, &key) < 0)
		return xdp_failure();
	return xdp_cli_update(request->object, request->map, key,
			      request->operands[request->operand_count - 1]);
}

static int
delete_entry(struct control_request *request)
{
	const char *key = NULL;

	if (find_key(request, 0, &key) < 0)
		return xdp_failure();
	return xdp_cli_delete(request->object, request->map, key);
}

static const struct command commands[] = {
	{"status", show_status, NOTHING, 0, 1},
	{"load", control_load, PORT, 2, 2},
	{"unload", control_unload, PORT, 1, 1},
	{"map dump", dump, OBJECT, 1, 2},
	{"map load", load_maps, OBJECT, 2, 2},
	{"map lookup", look_up, MAP, 2, 3},
	{"map update", update, MAP, 3, 4},
	{"map delete", delete_entry, MAP, 2, 3},
	{"events", control_events, MAP, 2, 2},
	{"trace", control_trace, NOTHING, 0, 0},
	{"capture", control_capture, PORT, 1, 1},
	{"map replace", replace_maps, OBJECT, 2, 2},
	{"load keeping maps", control_load_keeping_maps, PORT, 2, 2},
	{"load adding", control_load_adding, PORT, 2, 2},
	{"load replacing", control_load_replacing, PORT, 2, 2},
	{"load into", control_load_into, PORT, 2, 2},
	{"unload one", control_unload_one, PORT, 1, 1},
	{"pin list", list_pins, NOTHING, 0, 0},
	{"pin delete", delete_pin, NOTHING, 1, 1},
	{"route list", control_list_routes, NOTHING, 0, 0},
	{"route add", control_add_route, NOTHING, 1, 2},
	{"route delete", control_delete_route, NOTHING, 1, 2},
	{"route feed", control_feed_routes, NOTHING, 0, 0},
	{"neighbour list", control_list_neighbours, NOTHING, 0, 0},
	{"neighbour add", control_add_neighbour, NOTHING, 2, 2},
	{"neighbour delete", control_delete_neighbour, NOTHING, 2, 2},
	{"session", control_session, NOTHING, 1, 1},
};

static int
read_operands(struct control_request *request, const struct command *command, const json_t *list)
{
	size_t count = json_array_size(list);

	if (!json_is_array(list) || count < command->operands_min || count > command->operands_max)
		return xdp_fail(EINVAL, "%s takes a list of %u to %u operands", command->name,
				command->operands_min, command->operands_max);
	for (size_t i = 0; i < count; i++) {
		request->operands[i] = json_string_value(json_array_get(list, i));
		if (request->operands[i] == NULL)
			return xdp_fail(EINVAL, "operand %zu is not a string", i + 1);
	}
	request->operand_count = count;
	return 0;
}

static int
dispatch(struct control_request *request, json_t *message)
{
	const char *name;
	json_t *operands;
	json_error_t error;

	if (json_integer_value(json_object_get(message, "version")) != CONTROL_VERSION)
		return xdp_fail(EPROTO, "the tool and the application's xdpmd differ in version");
	if (json_unpack_ex(message, &error, 0, "{s:s, s:o, s?s, s?s, s?b, s?I}", "command", &name,
			   "operands", &operands, "program", &request->program, "maps",
			   &request->maps, "fresh_maps", &request->fresh_maps, "count",
			   &request->count) < 0 ||
	    json_unpack_ex(message, &error, 0, "{s?b, s?b}", "sparse", &request->sparse, "sum",
			   &request->sum) < 0 ||
	    json_unpack_ex(message, &error, 0, "{s?b, s?I, s?s, s?s}", "keep_maps",
			   &request->keep_maps, "priority", &request->priority, "into",
			   &request->into, "key", &request->key) < 0)
		return xdp_fail(EINVAL, "the request is malformed: %s", error.text);
	request->message = message;
	for (size_t i = 0; i < RTE_DIM(commands); i++) {
		if (strcmp(commands[i].name, name) != 0)
			continue;
		if (read_operands(request, &commands[i], operands) < 0 ||
		    find_subject(request, commands[i].subject) < 0)
			return xdp_failure();
		return commands[i].run(request);
	}
	return xdp_fail(EINVAL, "the application knows no command \"%.100s\"", name);
}

int
control_execute(struct control_request *request, const char *message, size_t size)
{
	request->priority = -1;
	request->warnings = json_array();
	if (request->warnings == NULL)
		return xdp_fail_memory();
	xdp_warn_watch(note_warning, request->warnings);

	json_error_t error = {0};
	json_t *parsed = json_loadb(message, size, 0, &error);
	int result = parsed != NULL ? dispatch(request, parsed)
				    : xdp_fail(EINVAL, "the request is not JSON: %s", error.text);

	xdp_scope_clear(&request->scope);
	xdp_warn_watch(NULL, NULL);
	json_decref(request->warnings);
	json_decref(parsed);
	return result;
}
