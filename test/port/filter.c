/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/filter.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "xdp/loader/loader.h"
#include "xdp/maps/contents.h"

const char filter_entries[] =
	"{'blocked': [{'key': 7, 'value': 70}], 'flows': [{'key': 1, 'value': 10}],"
	" 'recent': [{'key': 2, 'value': 20}], 'counts': [{'key': 3, 'value': 30}],"
	" 'prefixes': [{'key': '10.0.0.0/8', 'value': 8}, {'key': '10.1.0.0/16', 'value': 16}],"
	" 'backlog': [{'value': 5}, {'value': 6}], 'seen': [{'value': 9}],"
	" 'tenant': [{'key': 4, 'value': 40}], '@globals': {'mode': 11},"
	" 'tenants': [{'key': 0, 'value': 'tenant'}, {'key': 1, 'value': [{'key': 5, 'value': "
	"50}]}]}";

char filter_report[2048];

static const char *
maps_file(const char *maps)
{
	char text[4096];

	assert_true(snprintf(text, sizeof(text), "%s", maps) < (int)sizeof(text));
	for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
		*quote = '"';
	return platform_file(text);
}

static void
note_map(void *context __rte_unused, const struct xdpmd_map_report *map)
{
	size_t used = strlen(filter_report);

	snprintf(filter_report + used, sizeof(filter_report) - used, "%s:%s%s ", map->name,
		 xdp_map_outcome_name(map->outcome),
		 map->lost > 0 ? fx_format("-%" PRIu64, map->lost) : "");
}

int
filter_load(const struct node *node, int version, const char *maps, uint32_t flags)
{
	const struct xdpmd_port_load load = {
		sizeof(load), built("test/bpf/port/upgrade%d.bpf.o", version),
		"filter",     maps != NULL ? maps_file(maps) : NULL,
		flags,	      note_map};

	snprintf(filter_report, sizeof(filter_report), " ");
	return xdpmd_port_load(node->id, &load);
}

int
filter_load_maps(const struct node *node, const char *maps, bool replace)
{
	int fd = open(maps_file(maps), O_RDONLY);
	int result = xdp_object_apply_maps_fd(filter_object(node), fd, "maps", replace);

	close(fd);
	return result;
}

struct xdpmd_object *
filter_object(const struct node *node)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};

	assert_ok(xdpmd_port_query(node->id, &info));
	assert_non_null(info.object);
	xdpmd_object_close(info.object);
	return info.object;
}

struct xdpmd_map *
filter_map(const struct node *node, const char *name)
{
	struct xdpmd_map *map = xdpmd_object_find_map(filter_object(node), name);

	assert_non_null(map);
	return map;
}

int
filter_set(const struct node *node, const char *map, uint32_t key, uint64_t value)
{
	return xdpmd_map_update(filter_map(node, map), &key, &value, BPF_ANY);
}

static uint64_t
value_of(struct xdpmd_map *map, const void *key)
{
	uint64_t values[RTE_MAX_LCORE + 1] = {0};

	return xdpmd_map_lookup(map, key, values) == 0 ? values[0] : 0;
}

uint64_t
filter_get(const struct node *node, const char *map, uint32_t key)
{
	return value_of(filter_map(node, map), &key);
}

uint64_t
filter_count(const struct node *node, const char *map)
{
	uint64_t count;

	assert_ok(xdp_map_count_entries(filter_map(node, map), &count));
	return count;
}

void
expect_filter_entries(const struct node *node)
{
	const struct xdpmd_map *tenants = filter_map(node, "tenants");
	const uint8_t address[][8] = {{32, 0, 0, 0, 10, 2, 3, 4}, {32, 0, 0, 0, 10, 1, 3, 4}};
	uint32_t backlog[3];

	assert_int_equal(filter_get(node, "blocked", 7), 70);
	assert_int_equal(filter_get(node, "flows", 1), 10);
	assert_int_equal(filter_get(node, "recent", 2), 20);
	assert_int_equal(filter_get(node, "counts", 3), 30);
	assert_int_equal(filter_get(node, "tenant", 4), 40);
	assert_int_equal(filter_get(node, ".bss", 0), 11);
	assert_int_equal(value_of(filter_map(node, "prefixes"), address[0]), 8);
	assert_int_equal(value_of(filter_map(node, "prefixes"), address[1]), 16);
	assert_int_equal(xdpmd_map_lookup_batch(filter_map(node, "backlog"), &(uint64_t){0}, NULL,
						backlog, 3),
			 2);
	assert_memory_equal(backlog, ((uint32_t[]){5, 6}), 2 * sizeof(backlog[0]));
	assert_ok(xdpmd_map_lookup(filter_map(node, "seen"), NULL, &(uint32_t){9}));
	assert_int_equal(xdpmd_map_lookup(filter_map(node, "seen"), NULL, &(uint32_t){10}),
			 -ENOENT);
	assert_ptr_equal(xdp_map_inner(tenants, &(uint32_t){0}), filter_map(node, "tenant"));
	assert_int_equal(value_of(xdp_map_inner(tenants, &(uint32_t){1}), &(uint32_t){5}), 50);
}

void
expect_blocked(struct node *node, uint32_t number)
{
	uint64_t dropped = node_xstat(node, "xdp_drop");

	node_play(node, (struct script){number}, FRAME_MIN);
	expect_xstat(node, "xdp_drop", dropped + 1);
	assert_int_equal(fifo_count(&node->passed), 0);
}

void
expect_stamped(struct node *node, struct script script, uint8_t stamp)
{
	struct frame *frame = node_play(node, script, FRAME_MIN);

	frame_script(frame)->stamp = stamp;
	expect_passed(node, frame);
}
