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

	/* What storing it has replaced, if anything. */
	bool stored;
	bool replaced;
	union {
		struct xdpmd_route route;
		struct xdpmd_neighbour neighbour;
	} former;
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
parse_type(const json_t *value, struct xdp_routing_entry *entry)
{
	static const char *const types[] = {
		[XDPMD_ROUTE_UNICAST] = "unicast",
		[XDPMD_ROUTE_BLACKHOLE] = "blackhole",
		[XDPMD_ROUTE_UNREACHABLE] = "unreachable",
		[XDPMD_ROUTE_PROHIBIT] = "prohibit",
		[XDPMD_ROUTE_LOCAL] = "local",
	};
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
	{"type", parse_type},		{NULL},
};

static const struct attribute neighbour_attributes[] = {
	{"address", parse_address, true},
	{"port", parse_port, true},
	{"mac", parse_mac, true},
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
		routing->count++;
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
store_entry(struct xdp_routing_entry *entry)
{
	if (entry->route.size != 0) {
		entry->former.route = entry->route;
		entry->replaced = xdp_route_read(&entry->former.route);
		return xdpmd_route_add(&entry->route);
	}
	entry->former.neighbour = entry->neighbour;
	entry->replaced = xdp_neighbour_read(&entry->former.neighbour);
	return xdpmd_neighbour_add(&entry->neighbour);
}

/* From the last, since a file may name a prefix twice. */
void
xdp_routing_undo(struct xdp_routing *routing)
{
	struct xdp_routing_entry *entry;

	TAILQ_FOREACH_REVERSE(entry, &routing->entries, xdp_routing_entries, link) {
		if (entry->stored && entry->route.size != 0)
			(entry->replaced ? xdpmd_route_add
					 : xdpmd_route_delete)(&entry->former.route);
		else if (entry->stored)
			(entry->replaced ? xdpmd_neighbour_add
					 : xdpmd_neighbour_delete)(&entry->former.neighbour);
		entry->stored = false;
	}
}

int
xdp_routing_store(struct xdp_routing *routing, unsigned int *line)
{
	struct xdp_routing_entry *entry;
	size_t done = 0;

	/* A misspelt port is the likely failure, and no frame should see a route before it. */
	TAILQ_FOREACH(entry, &routing->entries, link) {
		*line = entry->line;
		if (xdp_port_name_resolve(&entry->port) < 0)
			return xdp_failure();
		entry->route.ifindex = entry->port.ifindex;
		entry->neighbour.ifindex = entry->port.ifindex;
	}
	TAILQ_FOREACH(entry, &routing->entries, link) {
		*line = entry->line;
		if (xdp_progress("storing", ++done, routing->count) < 0 || store_entry(entry) < 0)
			return xdp_failure();
		entry->stored = true;
	}
	return 0;
}

void
xdp_routing_clear(struct xdp_routing *routing)
{
	for (struct xdp_routing_entry *entry = TAILQ_FIRST(&routing->entries), *next; entry != NULL;
	     entry = next) {
		next = TAILQ_NEXT(entry, link);
		free(entry->port.name);
		free(entry);
	}
	TAILQ_INIT(&routing->entries);
	routing->count = 0;
}
