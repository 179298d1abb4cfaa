/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/maps_file/routing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/values/address.h"
#include "xdp/base/progress.h"
#include "xdp/route/routes.h"

struct xdp_routing_entry {
	TAILQ_ENTRY(xdp_routing_entry) link;
	unsigned int line;
	struct xdp_port_name port;
	uint32_t source_family;
	/* The one with a size is in use. */
	struct xdpmd_route route;
	struct xdpmd_neighbour neighbour;
	size_t number; /* in the file */

	/* What storing it has replaced, if anything. The first route of a prefix stores them all.
	 */
	bool stored;
	uint32_t former_count;
	struct xdpmd_route *former_routes;
	struct xdpmd_neighbour former_neighbour;
};

static const char *const types[] = {
	[XDPMD_ROUTE_UNICAST] = "unicast",
	[XDPMD_ROUTE_BLACKHOLE] = "blackhole",
	[XDPMD_ROUTE_UNREACHABLE] = "unreachable",
	[XDPMD_ROUTE_PROHIBIT] = "prohibit",
	[XDPMD_ROUTE_LOCAL] = "local",
};

struct attribute {
	const char *name; /* NULL ends a table */
	int (*parse)(const json_t *value, struct xdp_routing_entry *entry);
	bool required;
};

static int
read_address(const json_t *value, struct xdp_address *address)
{
	if (!json_is_string(value))
		return xdp_fail(EINVAL, "is %s, not an address", xdp_json_kind(value));
	return xdp_address_parse(json_string_value(value), address);
}

/* Only a prefix has a `length`. */
static int
read_ip(const json_t *value, uint32_t *family, uint8_t *bytes, uint32_t *length)
{
	struct xdp_address address = {.size = 0};

	if (read_address(value, &address) < 0)
		return xdp_failure();
	if (address.size == XDP_MAC_SIZE || (address.is_prefix && length == NULL))
		return xdp_fail(EINVAL, "\"%s\" is not an IPv4 or IPv6 address",
				json_string_value(value));
	*family = address.size == XDP_IPV4_SIZE ? AF_INET : AF_INET6;
	memcpy(bytes, address.bytes, address.size);
	if (length != NULL)
		*length = address.prefix_length;
	return 0;
}

static int
parse_prefix(const json_t *value, struct xdp_routing_entry *entry)
{
	return read_ip(value, &entry->route.family, entry->route.prefix,
		       &entry->route.prefix_length);
}

static int
parse_gateway(const json_t *value, struct xdp_routing_entry *entry)
{
	return read_ip(value, &entry->route.gateway_family, entry->route.gateway, NULL);
}

static int
parse_source(const json_t *value, struct xdp_routing_entry *entry)
{
	return read_ip(value, &entry->source_family, entry->route.source, NULL);
}

static int
parse_port(const json_t *value, struct xdp_routing_entry *entry)
{
	return xdp_port_name_parse(value, &entry->port);
}

static int
parse_metric(const json_t *value, struct xdp_routing_entry *entry)
{
	return xdp_parse_u32(value, &entry->route.metric);
}

static int
parse_mtu(const json_t *value, struct xdp_routing_entry *entry)
{
	return xdp_parse_u32(value, &entry->route.mtu);
}

static int
parse_weight(const json_t *value, struct xdp_routing_entry *entry)
{
	if (xdp_parse_u32(value, &entry->route.weight) < 0)
		return xdp_failure();
	return entry->route.weight > 0 ? 0 : xdp_fail(EINVAL, "must be at least 1");
}

/* A list that the tool has printed loads as given entries. */
static int
parse_followed(const json_t *value, struct xdp_routing_entry *entry __rte_unused)
{
	return json_is_boolean(value)
		       ? 0
		       : xdp_fail(EINVAL, "is %s, not true or false", xdp_json_kind(value));
}

static int
parse_type(const json_t *value, struct xdp_routing_entry *entry)
{
	struct xdp_names names = {.wanted = json_is_string(value) ? json_string_value(value) : ""};

	for (entry->route.type = 0; entry->route.type < RTE_DIM(types); entry->route.type++) {
		if (strcmp(names.wanted, types[entry->route.type]) == 0)
			return 0;
		xdp_names_add(&names, types[entry->route.type]);
	}
	return xdp_fail_unknown(&names, "type of route");
}

static int
parse_address(const json_t *value, struct xdp_routing_entry *entry)
{
	return read_ip(value, &entry->neighbour.family, entry->neighbour.address, NULL);
}

static int
parse_mac(const json_t *value, struct xdp_routing_entry *entry)
{
	struct xdp_address address = {.size = 0};

	if (read_address(value, &address) < 0)
		return xdp_failure();
	if (address.size != XDP_MAC_SIZE || address.is_prefix)
		return xdp_fail(EINVAL, "\"%s\" is not a MAC address", json_string_value(value));
	memcpy(entry->neighbour.mac, address.bytes, XDP_MAC_SIZE);
	return 0;
}

static const struct attribute route_attributes[] = {
	{"prefix", parse_prefix, true}, {"port", parse_port},
	{"gateway", parse_gateway},	{"source", parse_source},
	{"metric", parse_metric},	{"mtu", parse_mtu},
	{"type", parse_type},		{"weight", parse_weight},
	{"followed", parse_followed},	{NULL},
};

static const struct attribute neighbour_attributes[] = {
	{"address", parse_address, true},
	{"port", parse_port, true},
	{"mac", parse_mac, true},
	{"followed", parse_followed},
	{NULL},
};

static int
parse_attribute(const struct attribute *table, const char *name, const json_t *value,
		struct xdp_routing_entry *entry)
{
	struct xdp_names names = {.wanted = name};

	for (const struct attribute *attribute = table; attribute->name != NULL; attribute++)
		if (strcmp(attribute->name, name) == 0)
			return attribute->parse(value, entry) < 0
				       ? xdp_fail_in(xdp_failure(), "%s", name)
				       : 0;
	for (; table->name != NULL; table++)
		xdp_names_add(&names, table->name);
	return xdp_fail_unknown(&names, "attribute");
}

/* A port that goes by its name gets its ifindex later. */
static int
check_entry(struct xdp_routing_entry *entry)
{
	entry->route.ifindex = entry->port.name != NULL ? UINT32_MAX : entry->port.ifindex;
	entry->neighbour.ifindex = entry->route.ifindex;
	return entry->route.size != 0 ? xdp_route_check(&entry->route)
				      : xdp_neighbour_check(&entry->neighbour);
}

static int
parse_entry(const struct attribute *table, json_t *object, struct xdp_routing_entry *entry)
{
	const char *name;
	json_t *value;

	if (!json_is_object(object))
		return xdp_fail(EINVAL, "is %s, not an object", xdp_json_kind(object));
	json_object_foreach(object, name, value)
		if (parse_attribute(table, name, value, entry) < 0)
			return xdp_failure();
	for (; table->name != NULL; table++)
		if (table->required && json_object_get(object, table->name) == NULL)
			return xdp_fail(EINVAL, "has no \"%s\"", table->name);
	if (entry->route.type == XDPMD_ROUTE_UNICAST && json_object_get(object, "port") == NULL)
		return xdp_fail(EINVAL, "has no \"port\"");
	if (entry->source_family != 0 && entry->source_family != entry->route.family)
		return xdp_fail(EINVAL, "its source and its prefix differ in their IP version");
	return check_entry(entry);
}

static int
read_list(struct xdp_routing *routing, struct xdp_reader *reader, const struct attribute *table)
{
	int more;

	for (size_t i = 0; (more = xdp_json_element(&reader->json, i)) > 0; i++) {
		struct xdp_routing_entry *entry = xdp_reader_allocate(reader, sizeof(*entry));

		if (entry == NULL)
			return xdp_failure();
		TAILQ_INSERT_TAIL(&routing->entries, entry, link);
		entry->number = routing->count++;
		entry->line = reader->json.line;
		if (table == route_attributes)
			entry->route.size = sizeof(entry->route);
		else
			entry->neighbour.size = sizeof(entry->neighbour);

		json_t *object = xdp_json_value(&reader->json);
		int result = object != NULL ? parse_entry(table, object, entry) : xdp_failure();

		json_decref(object);
		if (result < 0)
			return xdp_fail_in(result, "entry %zu", i + 1);
		if (xdp_progress("reading", reader->json.next - reader->text, reader->size) < 0)
			return xdp_failure();
	}
	return more;
}

int
xdp_routing_read_routes(struct xdp_routing *routing, struct xdp_reader *reader)
{
	return read_list(routing, reader, route_attributes);
}

int
xdp_routing_read_neighbours(struct xdp_routing *routing, struct xdp_reader *reader)
{
	return read_list(routing, reader, neighbour_attributes);
}

static int
resolve_port(struct xdp_routing_entry *entry)
{
	if (xdp_port_name_resolve(&entry->port) < 0)
		return xdp_failure();
	entry->route.ifindex = entry->port.ifindex;
	entry->neighbour.ifindex = entry->port.ifindex;
	return 0;
}

static int
parse_alone(const struct attribute *table, json_t *object, struct xdp_routing_entry *entry)
{
	int result = parse_entry(table, object, entry) < 0 ? xdp_failure() : resolve_port(entry);

	free(entry->port.name);
	return result;
}

int
xdp_routing_parse_route(json_t *object, struct xdpmd_route *route)
{
	struct xdp_routing_entry entry = {.route.size = sizeof(*route)};
	int result = parse_alone(route_attributes, object, &entry);

	*route = entry.route;
	return result;
}

int
xdp_routing_parse_neighbour(json_t *object, struct xdpmd_neighbour *neighbour)
{
	struct xdp_routing_entry entry = {.neighbour.size = sizeof(*neighbour)};
	int result = parse_alone(neighbour_attributes, object, &entry);

	*neighbour = entry.neighbour;
	return result;
}

const char *
xdp_route_type_name(enum xdpmd_route_type type)
{
	return types[type];
}

static int
store_neighbour(struct xdp_routing_entry *entry)
{
	entry->former_neighbour = entry->neighbour;
	entry->former_count = xdp_neighbour_read(&entry->former_neighbour);
	return xdpmd_neighbour_add(&entry->neighbour);
}

static int
store_routes(struct xdp_routing_entry *first, const struct xdpmd_route *routes, uint32_t count)
{
	struct xdpmd_route former[XDPMD_PREFIX_ROUTES_MAX];

	first->former_count = xdp_routes_read(&first->route, former, RTE_DIM(former));
	if (first->former_count > 0) {
		free(first->former_routes);
		first->former_routes = malloc(first->former_count * sizeof(*former));
		if (first->former_routes == NULL)
			return xdp_fail_memory();
		memcpy(first->former_routes, former, first->former_count * sizeof(*former));
	}
	return xdpmd_route_set(routes, count);
}

struct storing {
	struct xdp_routing_entry **sorted;
	size_t count;
	size_t done;
	size_t overridden;
	unsigned int overriding_line; /* the first */
};

/* Stores the routes of the next prefix in one step, so that no frame sees only some of them. */
static int
store_prefix(struct storing *storing, unsigned int *line)
{
	struct xdp_routing_entry *first = storing->sorted[storing->done];
	struct xdpmd_route routes[XDPMD_PREFIX_ROUTES_MAX + 1];
	uint32_t count = 0;

	for (; storing->done < storing->count && count < RTE_DIM(routes); storing->done++) {
		const struct xdp_routing_entry *entry = storing->sorted[storing->done];
		uint32_t kept = 0;

		if (xdp_route_compare_prefixes(&entry->route, &first->route) != 0)
			break;
		*line = entry->line;
		for (uint32_t i = 0; i < count; i++)
			if (!xdp_routes_clash(&entry->route, &routes[i]))
				routes[kept++] = routes[i];
			else if (storing->overridden++ == 0)
				storing->overriding_line = entry->line;
		routes[kept] = entry->route;
		count = kept + 1;
	}
	return store_routes(first, routes, count);
}

/*
 * Longer prefixes come before shorter, so that no frame takes a less specific route meanwhile.
 * Neighbours have no prefix, and come first.
 */
static int
compare_entries(const void *left, const void *right)
{
	const struct xdp_routing_entry *a = *(struct xdp_routing_entry *const *)left;
	const struct xdp_routing_entry *b = *(struct xdp_routing_entry *const *)right;
	int result = xdp_route_compare_prefixes(&a->route, &b->route);

	return result != 0 ? result : (a->number > b->number) - (a->number < b->number);
}

static int
store_sorted(struct storing *storing, unsigned int *line)
{
	qsort((void *)storing->sorted, storing->count, sizeof(*storing->sorted), compare_entries);
	while (storing->done < storing->count) {
		struct xdp_routing_entry *entry = storing->sorted[storing->done];

		*line = entry->line;
		if (xdp_progress("storing", storing->done + 1, storing->count) < 0 ||
		    (entry->route.size != 0 ? store_prefix(storing, line)
					    : store_neighbour(entry)) < 0)
			return xdp_failure();
		entry->stored = true;
		storing->done += entry->route.size == 0;
	}
	if (storing->overridden > 0)
		xdp_warn("@routes",
			 "later routes with the same prefix and metric have replaced %zu, as on "
			 "line %u; next hops that are to share the flows need a weight each",
			 storing->overridden, storing->overriding_line);
	return 0;
}

/* From the last, since a file may name a neighbour twice. */
void
xdp_routing_undo(struct xdp_routing *routing)
{
	struct xdp_routing_entry *entry;

	TAILQ_FOREACH_REVERSE(entry, &routing->entries, xdp_routing_entries, link) {
		if (entry->stored && entry->route.size != 0)
			xdpmd_route_set(entry->former_count > 0 ? entry->former_routes
								: &entry->route,
					entry->former_count);
		else if (entry->stored)
			(entry->former_count > 0 ? xdpmd_neighbour_add : xdpmd_neighbour_delete)(
				&entry->former_neighbour);
		entry->stored = false;
	}
}

int
xdp_routing_store(struct xdp_routing *routing, unsigned int *line)
{
	struct storing storing = {.count = routing->count};
	struct xdp_routing_entry *entry;

	if (routing->count == 0)
		return 0;
	/* A misspelt port is the likely failure, and no frame should see a route before it. */
	TAILQ_FOREACH(entry, &routing->entries, link) {
		*line = entry->line;
		if (resolve_port(entry) < 0)
			return xdp_failure();
	}
	storing.sorted =
		(struct xdp_routing_entry **)calloc(routing->count, sizeof(*storing.sorted));
	if (storing.sorted == NULL)
		return xdp_fail_memory();
	TAILQ_FOREACH(entry, &routing->entries, link)
		storing.sorted[entry->number] = entry;

	int result = store_sorted(&storing, line);

	free((void *)storing.sorted);
	return result;
}

void
xdp_routing_clear(struct xdp_routing *routing)
{
	for (struct xdp_routing_entry *entry = TAILQ_FIRST(&routing->entries), *next; entry != NULL;
	     entry = next) {
		next = TAILQ_NEXT(entry, link);
		free(entry->port.name);
		free(entry->former_routes);
		free(entry);
	}
	TAILQ_INIT(&routing->entries);
	routing->count = 0;
}
