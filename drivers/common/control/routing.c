/* SPDX-License-Identifier: BSD-3-Clause */

/* The first operand of a change is an entry of a maps file, and the second its port, if any. */

#include "control/routing.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>

#include "control/status.h"
#include "xdp/base/error.h"
#include "xdp/loader/maps_file/routing.h"
#include "xdp/route/routes.h"

#define BY_IFINDEX "ifindex="

struct row {
	union {
		struct xdpmd_route route;
		struct xdpmd_neighbour neighbour;
	};
	uint32_t number;
	bool is_followed;
};

struct listing {
	struct row *rows;
	size_t count;
	size_t room;
};

static int
add_row(struct listing *listing, struct row row)
{
	if (listing->count == listing->room) {
		const size_t room = 2 * listing->room + 64;
		struct row *rows = reallocarray(listing->rows, room, sizeof(*rows));

		if (rows == NULL)
			return xdp_fail_memory();
		listing->rows = rows;
		listing->room = room;
	}
	row.number = listing->count;
	listing->rows[listing->count++] = row;
	return 0;
}

static int
collect_route(void *listing, const struct xdpmd_route *route, bool from_feed)
{
	return add_row(listing, (struct row){.route = *route, .is_followed = from_feed});
}

static int
collect_neighbour(void *listing, const struct xdpmd_neighbour *neighbour, bool from_feed)
{
	return add_row(listing, (struct row){.neighbour = *neighbour, .is_followed = from_feed});
}

static int
order(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

static int
compare_routes(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int result = order(a->route.family, b->route.family);

	if (result == 0)
		result = memcmp(a->route.prefix, b->route.prefix, sizeof(a->route.prefix));
	if (result == 0)
		result = order(a->route.prefix_length, b->route.prefix_length);
	return result != 0 ? result : order(a->number, b->number);
}

static int
compare_neighbours(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int result = order(a->neighbour.family, b->neighbour.family);

	if (result == 0)
		result = memcmp(a->neighbour.address, b->neighbour.address,
				sizeof(a->neighbour.address));
	if (result == 0)
		result = order(a->neighbour.ifindex, b->neighbour.ifindex);
	return result != 0 ? result : order(a->number, b->number);
}

static void
print_address(FILE *out, const char *before, uint32_t family, const void *bytes, const char *after)
{
	char text[INET6_ADDRSTRLEN];

	fprintf(out, "%s%s%s", before, inet_ntop(family, bytes, text, sizeof(text)), after);
}

static void
print_port(FILE *out, uint32_t ifindex)
{
	fputs(", \"port\": ", out);
	xdp_port_name_show(ifindex, out);
}

static void
print_route(FILE *out, const struct row *row)
{
	static const uint8_t no_source[sizeof(row->route.source)];
	const struct xdpmd_route *route = &row->route;

	print_address(out, "\"prefix\": \"", route->family, route->prefix, "/");
	fprintf(out, "%u\", \"type\": \"%s\"", route->prefix_length,
		xdp_route_type_name(route->type));
	if (route->gateway_family != 0)
		print_address(out, ", \"gateway\": \"", route->gateway_family, route->gateway,
			      "\"");
	if (route->ifindex != 0)
		print_port(out, route->ifindex);
	if (memcmp(route->source, no_source, sizeof(no_source)) != 0)
		print_address(out, ", \"source\": \"", route->family, route->source, "\"");
	fprintf(out, ", \"metric\": %u", route->metric);
	if (route->weight != 0)
		fprintf(out, ", \"weight\": %u", route->weight);
	if (route->mtu != 0)
		fprintf(out, ", \"mtu\": %u", route->mtu);
}

static void
print_neighbour(FILE *out, const struct row *row)
{
	const uint8_t *mac = row->neighbour.mac;

	print_address(out, "\"address\": \"", row->neighbour.family, row->neighbour.address, "\"");
	print_port(out, row->neighbour.ifindex);
	fprintf(out, ", \"mac\": \"%02x:%02x:%02x:%02x:%02x:%02x\"", mac[0], mac[1], mac[2], mac[3],
		mac[4], mac[5]);
}

/* A maps file with an entry on each line, so that the tool need not hold it whole. */
static void
print_listing(FILE *out, const char *name, struct listing *listing,
	      int (*compare)(const void *, const void *), void (*print)(FILE *, const struct row *))
{
	if (listing->count > 0)
		qsort(listing->rows, listing->count, sizeof(*listing->rows), compare);
	fprintf(out, "{\"%s\": [\n", name);
	for (size_t i = 0; i < listing->count && !ferror(out); i++) {
		putc('{', out);
		print(out, &listing->rows[i]);
		fprintf(out, ", \"followed\": %s}%s\n",
			listing->rows[i].is_followed ? "true" : "false",
			i + 1 < listing->count ? "," : "");
	}
	fputs("]}\n", out);
}

int
control_list_routes(struct control_request *request)
{
	struct listing listing = {NULL};
	int result = xdpmd_route_each(collect_route, &listing);

	if (result == 0)
		print_listing(request->out, "@routes", &listing, compare_routes, print_route);
	free(listing.rows);
	return result;
}

int
control_list_neighbours(struct control_request *request)
{
	struct listing listing = {NULL};
	int result = xdpmd_neighbour_each(collect_neighbour, &listing);

	if (result == 0)
		print_listing(request->out, "@neighbours", &listing, compare_neighbours,
			      print_neighbour);
	free(listing.rows);
	return result;
}

/* To the tool a number is a port's id, and to a maps file its ifindex. */
static int
set_port(json_t *entry, const char *port)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};
	json_t *value;

	if (strncmp(port, BY_IFINDEX, strlen(BY_IFINDEX)) == 0) {
		value = json_string(port + strlen(BY_IFINDEX));
	} else {
		int port_id = control_find_port(port);

		if (port_id < 0 || xdpmd_port_query(port_id, &info) < 0)
			return xdp_failure();
		xdpmd_object_close(info.object);
		value = json_integer(info.ifindex);
	}
	return json_object_set_new(entry, "port", value) == 0 ? 0 : xdp_fail_memory();
}

/* `defaults` is JSON too, and has what the command does not need. */
static json_t *
read_entry(const struct control_request *request, const char *defaults)
{
	json_t *given = json_loads(request->operands[0], 0, NULL);

	if (!json_is_object(given)) {
		json_decref(given);
		xdp_fail(EINVAL, "the entry is no JSON object");
		return NULL;
	}

	json_t *entry = xdp_json_merge(json_loads(defaults, 0, NULL), given);

	if (entry == NULL)
		xdp_fail_memory();
	else if (request->operand_count < 2 || set_port(entry, request->operands[1]) == 0)
		return entry;
	json_decref(entry);
	return NULL;
}

static int
report(const struct control_request *request, int count)
{
	return count < 0 ? count
			 : control_print(request->out, json_pack("{s:i}", "entries", count));
}

int
control_add_route(struct control_request *request)
{
	json_t *entry = read_entry(request, "{}");
	struct xdpmd_route route;
	int result = entry != NULL ? xdp_routing_parse_route(entry, &route) : xdp_failure();

	json_decref(entry);
	return report(request, result < 0 || xdpmd_route_insert(&route) < 0 ? xdp_failure() : 1);
}

static bool
matches(const struct xdpmd_route *route, const struct xdpmd_route *pattern, bool by_metric)
{
	return (!by_metric || route->metric == pattern->metric) &&
	       (pattern->ifindex == 0 || route->ifindex == pattern->ifindex) &&
	       (pattern->gateway_family == 0 ||
		(route->gateway_family == pattern->gateway_family &&
		 memcmp(route->gateway, pattern->gateway, sizeof(route->gateway)) == 0));
}

/* Returns how many. Deleting all of a prefix also reaches those that wait in a state folder. */
static int
delete_matching(const struct xdpmd_route *pattern, bool by_metric)
{
	struct xdpmd_route routes[XDPMD_PREFIX_ROUTES_MAX];
	const uint32_t count = xdp_routes_read(pattern, routes, RTE_DIM(routes));
	int deleted = 0;

	if (!by_metric && pattern->ifindex == 0 && pattern->gateway_family == 0)
		return xdpmd_route_delete(pattern) < 0 ? xdp_failure() : (int)RTE_MAX(count, 1U);
	for (uint32_t i = 0; i < count; i++) {
		if (!matches(&routes[i], pattern, by_metric))
			continue;
		if (xdpmd_route_remove(&routes[i]) < 0)
			return xdp_failure();
		deleted++;
	}
	return deleted > 0 ? deleted : xdp_fail(ENOENT, "no such route, other than followed ones");
}

int
control_delete_route(struct control_request *request)
{
	json_t *entry = read_entry(request, "{\"type\": \"local\"}");
	struct xdpmd_route pattern;
	int result = entry != NULL ? xdp_routing_parse_route(entry, &pattern) : xdp_failure();

	if (result == 0)
		result = delete_matching(&pattern, json_object_get(entry, "metric") != NULL);
	json_decref(entry);
	return report(request, result);
}

static int
change_neighbour(const struct control_request *request, const char *defaults,
		 int (*change)(const struct xdpmd_neighbour *))
{
	json_t *entry = read_entry(request, defaults);
	struct xdpmd_neighbour neighbour;
	int result = entry != NULL ? xdp_routing_parse_neighbour(entry, &neighbour) : xdp_failure();

	json_decref(entry);
	return report(request, result < 0 || change(&neighbour) < 0 ? xdp_failure() : 1);
}

int
control_add_neighbour(struct control_request *request)
{
	return change_neighbour(request, "{}", xdpmd_neighbour_add);
}

int
control_delete_neighbour(struct control_request *request)
{
	return change_neighbour(request, "{\"mac\": \"00:00:00:00:00:00\"}",
				xdpmd_neighbour_delete);
}
