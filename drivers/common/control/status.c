/* SPDX-License-Identifier: BSD-3-Clause */

#include "control/status.h"

#include <stdlib.h>
#include <unistd.h>

#include "port/attachment.h"
#include "port/base/state.h"
#include "port/failed_port.h"
#include "port/held_port.h"
#include "port/port.h"
#include "port/watchers.h"
#include "xdp/base/clock.h"
#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/map.h"

#define XSTATS_MAX (PORT_XDP_COUNTERS + PORT_EXTRA_COUNTERS_MAX)

/* ethdev knows a port a little later than the list does. */
static struct port *
find_probed(uint16_t port_id)
{
	return rte_eth_dev_is_valid_port(port_id) ? port_find(port_id) : NULL;
}

static int
find_port(const char *word)
{
	struct xdp_names names = {.wanted = word};

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		const struct port *port = find_probed(id);
		char number[8];

		if (port == NULL)
			continue;
		snprintf(number, sizeof(number), "%u", id);
		if (strcmp(word, port->interface.name) == 0 || strcmp(word, number) == 0)
			return id;
		xdp_names_add(&names, port->interface.name);
	}
	if (failed_port_find(word) != NULL)
		return xdp_fail(ENODEV, "the probe of %s failed: %s", word,
				failed_port_find(word)->cause);
	return xdp_fail_unknown(&names, "xdpmd port");
}

int
control_find_port(const char *word)
{
	port_lock();
	int result = find_port(word);

	port_unlock();
	return result;
}

/* `origin` may be NULL. */
static json_t *
describe_program(const struct xdp_code *code, const struct xdpmd_program *origin)
{
	if (origin == NULL)
		return json_pack("{s:o, s:I}", "name", xdp_json_text(code->name), "id",
				 (json_int_t)code->resource.id);
	return xdp_json_merge(
		xdp_describe_program(origin),
		json_pack("{s:I, s:o}", "id", (json_int_t)code->resource.id, "object",
			  xdp_json_text(xdp_object_name(xdpmd_program_object(origin)))));
}

static json_t *
describe_member(const struct port_program *member)
{
	json_t *verdicts = json_array();

	for (uint32_t verdict = 0; verdict <= XDP_REDIRECT; verdict++)
		if (member->config.goes_on & 1u << verdict)
			verdicts =
				xdp_json_append(verdicts, json_string(xdp_verdict_words[verdict]));
	return xdp_json_merge(describe_program(member->code, member->origin),
			      json_pack("{s:I, s:o}", "priority",
					(json_int_t)member->config.priority, "goes_on", verdicts));
}

static json_t *
describe_guest(const struct xdp_scope_item *guest)
{
	return xdp_json_merge(describe_program(xdp_program_code(guest->program), guest->program),
			      json_pack("{s:o, s:I}", "map", xdp_json_text(guest->host->name),
					"key", (json_int_t)guest->key));
}

/* Among several programs, each map says whose it is. */
static json_t *
describe_maps(const struct xdp_scope *scope)
{
	json_t *list = json_array();

	for (unsigned int item = 0; item < scope->count; item++) {
		char program[XDP_PROGRAM_WORD_SIZE];
		json_t *map;
		size_t i;

		if (xdp_scope_repeats(scope, item))
			continue;

		json_t *maps = xdp_describe_maps(xdpmd_program_object(scope->items[item].program));

		if (maps == NULL || scope->count == 1) {
			json_decref(list);
			return maps;
		}
		xdp_scope_name(scope, item, program);
		json_array_foreach(maps, i, map)
			list = xdp_json_append(list,
					       xdp_json_merge(json_incref(map),
							      json_pack("{s:o}", "program",
									xdp_json_text(program))));
		json_decref(maps);
	}
	return list;
}

/* The lists that only a port with several programs has. */
static json_t *
describe_several(const struct port_attachment *attachment, const struct xdp_scope *scope)
{
	const unsigned int count = port_attachment_count(attachment);
	json_t *lists = json_object();

	if (port_attachment_is_chain(attachment)) {
		json_t *chain = json_array();

		for (unsigned int i = 0; i < count; i++)
			chain = xdp_json_append(chain, describe_member(&attachment->programs[i]));
		lists = xdp_json_merge(lists, json_pack("{s:o}", "chain", chain));
	}
	if (scope->count > count) {
		json_t *guests = json_array();

		for (unsigned int i = count; i < scope->count; i++)
			guests = xdp_json_append(guests, describe_guest(&scope->items[i]));
		lists = xdp_json_merge(lists, json_pack("{s:o}", "guests", guests));
	}
	return lists;
}

static json_t *
add_counter(json_t *counters, const char *name, uint64_t value)
{
	if (json_object_set_new(counters, name, json_integer(value & INT64_MAX)) == 0)
		return counters;
	json_decref(counters);
	return NULL;
}

/* The extended statistics of ethdev and of an inner port are left out: their number changes. */
static json_t *
describe_counters(const struct port *port)
{
	struct rte_eth_xstat xstats[XSTATS_MAX];
	struct rte_eth_stats stats = {0};
	json_t *counters = json_object();

	rte_eth_stats_get(port->state->port_id, &stats);

	const struct {
		const char *name;
		uint64_t value;
	} basics[] = {
		{"ipackets", stats.ipackets}, {"ibytes", stats.ibytes},
		{"opackets", stats.opackets}, {"obytes", stats.obytes},
		{"imissed", stats.imissed},   {"ierrors", stats.ierrors},
		{"oerrors", stats.oerrors},   {"rx_nombuf", stats.rx_nombuf},
	};

	port_read_xstats(port, xstats);
	for (size_t i = 0; i < RTE_DIM(basics); i++)
		counters = add_counter(counters, basics[i].name, basics[i].value);
	for (unsigned int i = 0; i < port_xstat_count(port); i++)
		counters = add_counter(counters, port_xstat_name(port, i), xstats[i].value);
	return counters;
}

static json_t *
describe_target(const struct xdpmd_target_stats *target)
{
	static const char *const kinds[] = {[XDPMD_TARGET_PORT] = "port",
					    [XDPMD_TARGET_SOCKET] = "socket",
					    [XDPMD_TARGET_CPU] = "cpu"};
	char name[XDP_INTERFACE_NAME_SIZE];

	if (target->kind == XDPMD_TARGET_CPU)
		snprintf(name, sizeof(name), "queue %u", target->index);
	else
		snprintf(name, sizeof(name), "%s", port_find(target->index)->interface.name);
	return json_pack("{s:s, s:i, s:o, s:I, s:I}", "kind", kinds[target->kind], "index",
			 target->index, "name", xdp_json_text(name), "frames",
			 (json_int_t)target->frames, "errors", (json_int_t)target->errors);
}

static json_t *
describe_targets(uint16_t port_id)
{
	struct xdpmd_target_stats target = {.size = sizeof(target)};
	json_t *list = json_array();
	uint32_t cursor = 0;

	while (xdpmd_port_next_target(port_id, &cursor, &target) == 0)
		list = xdp_json_append(list, describe_target(&target));
	return list;
}

static json_t *
describe_prefetch(const struct port *port)
{
	const struct xdp_code *code = port->state->code;
	json_t *queues = json_array();
	uint64_t keys = 0;

	for (int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++) {
		const struct port_rx_queue *queue = port->state->rx[i];

		if (queue == NULL)
			continue;
		keys += __atomic_load_n(&queue->prefetch.keys, __ATOMIC_RELAXED);
		if (code != NULL &&
		    xdp_prefetch_is_on(&queue->prefetch, port->devargs.prefetch, code))
			queues = xdp_json_append(queues, json_integer(i));
	}
	return json_pack("{s:s, s:I, s:o}", "mode", xdp_prefetch_modes[port->devargs.prefetch],
			 "keys", (json_int_t)(keys & INT64_MAX), "queues", queues);
}

static json_t *
describe_with(const struct port *port, const struct xdp_scope *scope)
{
	const struct port_state *state = port->state;
	const struct port_program *first =
		state->attachment != NULL ? state->attachment->programs : NULL;
	struct rte_eth_link link = {0};

	if (state->running && rte_eth_link_get_nowait(state->port_id, &link) < 0)
		link.link_status = RTE_ETH_LINK_DOWN;

	bool has_speed = link.link_status && link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN;

	/* clang-format off */
	return json_pack("{s:o, s:i, s:I, s:b, s:b, s:b, s:I, s:i, s:b, s:o, s:o, s:o, s:o, s:o}",
			 "name", xdp_json_text(port->interface.name),
			 "id", state->port_id,
			 "ifindex", (json_int_t)port->interface.ifindex,
			 "socket", port->driver->is_socket,
			 "started", state->running,
			 "link_up", link.link_status,
			 "speed_mbps", (json_int_t)(has_speed ? link.link_speed : 0),
			 "mtu", port->interface.mtu,
			 "program_required", state->needs_program,
			 "program", first != NULL ? describe_program(first->code, first->origin) : json_null(),
			 "maps", describe_maps(scope),
			 "prefetch", describe_prefetch(port),
			 "counters", describe_counters(port),
			 "targets", describe_targets(state->port_id));
	/* clang-format on */
}

static json_t *
describe_port(const struct port *port)
{
	const struct port_attachment *attachment = port->state->attachment;
	struct xdp_scope scope = {0};
	json_t *description = NULL;

	if (port_attachment_scope(attachment, &scope) == 0)
		description = xdp_json_merge(describe_with(port, &scope),
					     describe_several(attachment, &scope));
	xdp_scope_clear(&scope);
	return description;
}

/* `dev` is NULL if there is no port of that name. */
static json_t *
describe_named(const char *name, const struct rte_eth_dev *dev)
{
	const char *state = "visible";
	json_t *owner = json_null();

	if (dev == NULL) {
		state = "absent";
	} else if (port_is_held(dev->data->port_id)) {
		state = "hidden";
	} else if (dev->data->owner.id != RTE_ETH_DEV_NO_OWNER) {
		state = "owned";
		owner = xdp_json_text(dev->data->owner.name);
	}
	return json_pack("{s:o, s:s, s:o}", "name", xdp_json_text(name), "state", state, "owner",
			 owner);
}

static json_t *
describe_failed(const struct failed_port *failed)
{
	json_t *ports = json_array();

	for (const struct named_port *named = failed->named; named != NULL; named = named->next) {
		const struct rte_eth_dev *dev = rte_eth_dev_allocated(named->name);

		if (dev != NULL || named->certain)
			ports = xdp_json_append(ports, describe_named(named->name, dev));
	}
	return json_pack("{s:o, s:o, s:o}", "name", xdp_json_text(failed->name), "cause",
			 xdp_json_text(failed->cause), "ports", ports);
}

json_t *
control_describe_ports(int port_id)
{
	json_t *ports = json_array();
	json_t *failed_ports = json_array();

	port_lock();
	json_int_t time = xdp_clock_ns(CLOCK_MONOTONIC);

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if ((port_id < 0 || port_id == id) && find_probed(id) != NULL)
			ports = xdp_json_append(ports, describe_port(port_find(id)));
	for (const struct failed_port *failed = failed_port_first(); port_id < 0 && failed != NULL;
	     failed = failed->next)
		failed_ports = xdp_json_append(failed_ports, describe_failed(failed));
	port_unlock();
	return json_pack("{s:i, s:I, s:o, s:o}", "pid", getpid(), "time_ns", time, "ports", ports,
			 "failed", failed_ports);
}

static json_t *
describe_times(const struct port *port)
{
	const struct port_attachment *attachment = port->state->attachment;
	json_t *times = json_array();

	for (unsigned int i = 0; i < port_attachment_count(attachment); i++) {
		const struct xdp_code *code = attachment->programs[i].code;
		struct port_time time = port_program_time(port, i);

		times = xdp_json_append(times, json_pack("{s:o, s:I, s:I, s:I}", "name",
							 xdp_json_text(code->name), "attachment",
							 (json_int_t)attachment->code->resource.id,
							 "frames", (json_int_t)time.frames, "ns",
							 (json_int_t)time.nanoseconds));
	}
	return times;
}

json_t *
control_add_times(json_t *status, uint64_t milliseconds)
{
	json_t *described;
	bool complete = true;
	size_t i;

	port_lock();
	json_array_foreach(json_object_get(status, "ports"), i, described) {
		struct port *port = port_find(json_integer_value(json_object_get(described, "id")));

		if (port == NULL)
			continue;
		port_time_programs(port, RTE_MIN(milliseconds, UINT64_C(2) * UINT32_MAX));
		complete &= json_object_set_new(described, "times", describe_times(port)) == 0;
	}
	port_unlock();
	if (complete)
		return status;
	json_decref(status);
	return NULL;
}

json_t *
control_describe_pins(void)
{
	struct xdpmd_pin_info pin = {.size = sizeof(pin)};
	json_t *list = json_array();

	while (xdpmd_pin_next(&pin) == 0)
		/* clang-format off */
		list = xdp_json_append(list, json_pack("{s:o, s:I, s:s, s:I, s:I, s:I, s:b}",
			"name", xdp_json_text(pin.name),
			"id", (json_int_t)pin.map_id,
			"type", xdp_map_type_name(pin.type),
			"key_size", (json_int_t)pin.key_size,
			"value_size", (json_int_t)pin.value_size,
			"max_entries", (json_int_t)pin.max_entries,
			"in_use", pin.in_use));
	/* clang-format on */
	return json_pack("{s:o}", "pins", list);
}
