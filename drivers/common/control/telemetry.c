/* SPDX-License-Identifier: BSD-3-Clause */

#include "control/telemetry.h"

#include <errno.h>
#include <stdbool.h>

#include <rte_common.h>
#include <rte_telemetry.h>

#include "control/status.h"
#include "port/base/compat.h"

typedef int answer_fn(json_t *port, struct rte_tel_data *data);

/* Telemetry has no truth values, and nests little. */
static int
add_plain_members(json_t *object, struct rte_tel_data *data)
{
	const char *name;
	json_t *value;

	rte_tel_data_start_dict(data);
	json_object_foreach(object, name, value) {
		if (json_is_string(value))
			rte_tel_data_add_dict_string(data, name, json_string_value(value));
		else if (json_is_integer(value) || json_is_boolean(value))
			compat_tel_add_dict_uint(data, name,
						 json_integer_value(value) + json_is_true(value));
	}
	return 0;
}

static int
add_dict(struct rte_tel_data *data, const char *name, json_t *object)
{
	struct rte_tel_data *inner = rte_tel_data_alloc();

	if (inner == NULL)
		return -ENOMEM;
	add_plain_members(object, inner);

	int result = rte_tel_data_add_dict_container(data, name, inner, 0);

	if (result < 0)
		rte_tel_data_free(inner);
	return result;
}

static int
answer_info(json_t *port, struct rte_tel_data *data)
{
	json_t *program = json_object_get(port, "program");

	add_plain_members(port, data);
	return json_is_object(program) ? add_dict(data, "program", program) : 0;
}

static int
answer_stats(json_t *port, struct rte_tel_data *data)
{
	return add_plain_members(json_object_get(port, "counters"), data);
}

static int
answer_targets(json_t *port, struct rte_tel_data *data)
{
	json_t *target;
	size_t i;

	rte_tel_data_start_dict(data);
	json_array_foreach(json_object_get(port, "targets"), i, target) {
		char name[32];

		snprintf(name, sizeof(name), "%s_%d",
			 json_string_value(json_object_get(target, "kind")),
			 (int)json_integer_value(json_object_get(target, "index")));
		/* What was added is freed only with an answer. */
		if (add_dict(data, name, target) < 0)
			break;
	}
	return 0;
}

static int
answer_for_port(const char *parameter, struct rte_tel_data *data, answer_fn *answer)
{
	int port_id = parameter != NULL ? control_find_port(parameter) : -EINVAL;

	if (port_id < 0)
		return port_id;

	json_t *status = control_describe_ports(port_id);
	json_t *port = json_array_get(json_object_get(status, "ports"), 0);
	int result = port != NULL ? answer(port, data) : -ENODEV;

	json_decref(status);
	return result;
}

static int
handle_info(const char *command __rte_unused, const char *parameter, struct rte_tel_data *data)
{
	return answer_for_port(parameter, data, answer_info);
}

static int
handle_stats(const char *command __rte_unused, const char *parameter, struct rte_tel_data *data)
{
	return answer_for_port(parameter, data, answer_stats);
}

static int
handle_targets(const char *command __rte_unused, const char *parameter, struct rte_tel_data *data)
{
	return answer_for_port(parameter, data, answer_targets);
}

static int
handle_list(const char *command __rte_unused, const char *parameter __rte_unused,
	    struct rte_tel_data *data)
{
	json_t *status = control_describe_ports(-1), *port;
	size_t i;

	if (status == NULL)
		return -ENOMEM;
	rte_tel_data_start_array(data, RTE_TEL_STRING_VAL);
	json_array_foreach(json_object_get(status, "ports"), i, port)
		rte_tel_data_add_array_string(data,
					      json_string_value(json_object_get(port, "name")));
	json_decref(status);
	return 0;
}

void
control_register_telemetry(void)
{
	static bool registered;

	if (registered)
		return;
	registered = true;
	rte_telemetry_register_cmd("/xdpmd/list", handle_list,
				   "Returns the names of xdpmd's ports. Takes no parameters");
	rte_telemetry_register_cmd(
		"/xdpmd/info", handle_info,
		"Returns a port's state and program. Parameters: port name or id");
	rte_telemetry_register_cmd("/xdpmd/stats", handle_stats,
				   "Returns a port's counters. Parameters: port name or id");
	rte_telemetry_register_cmd(
		"/xdpmd/targets", handle_targets,
		"Returns frames by redirect target. Parameters: port name or id");
}
