/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps as text, in the form of a maps file. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/base/progress.h"
#include "xdp/loader/loader.h"
#include "xdp/loader/maps_file/entry_list.h"
#include "xdp/maps/contents.h"
#include "xdp/maps/percpu.h"

struct dump {
	const struct xdpmd_object *object;
	struct xdpmd_map *map;
	FILE *out;
	unsigned int flags;
	const char *indent;
	struct xdp_entry_layout layout;
	uint64_t count;
	uint8_t *other; /* room for what other CPUs get, where that is shown */
};

static int dump_map(struct dump *dump, bool with_size);

bool
xdp_map_has_entries(const struct xdpmd_map *map)
{
	return xdp_map_value_kind(map) != XDP_VALUES_EVENTS &&
	       map->attr.type != BPF_MAP_TYPE_BLOOM_FILTER && !(map->attr.flags & BPF_F_WRONLY);
}

static size_t
cpu_stride(const struct xdpmd_map *map)
{
	return xdpmd_map_buffer_size(map) / xdpmd_cpu_count();
}

static void
show_each_cpu(const struct dump *dump, const uint8_t *values)
{
	fputs("\"values\": [", dump->out);
	for (unsigned int cpu = 0; cpu < xdpmd_cpu_count(); cpu++) {
		fprintf(dump->out, "%s{\"cpu\": %u, \"value\": ", cpu > 0 ? ", " : "", cpu);
		xdp_layout_show(&dump->layout.value, values + cpu * cpu_stride(dump->map),
				dump->out);
		putc('}', dump->out);
	}
	putc(']', dump->out);
}

static void
show_other_cpus(const struct dump *dump, const uint8_t *values)
{
	xdp_percpu_other(dump->other, values, xdpmd_cpu_count(), cpu_stride(dump->map));
	fputs(", \"other_cpus\": ", dump->out);
	xdp_layout_show(&dump->layout.value, dump->other, dump->out);
}

static void
show_data(const struct dump *dump, const uint8_t *value)
{
	bool per_cpu = xdp_map_is_percpu(dump->map);

	if (per_cpu && (dump->flags & XDP_DUMP_SUM)) {
		/* The mark comes first, so that it is what a load complains of. */
		fputs("\"summed\": true, \"value\": ", dump->out);
		xdp_layout_show_sum(&dump->layout.value, value, xdpmd_cpu_count(),
				    cpu_stride(dump->map), dump->out);
	} else if (per_cpu && !(dump->flags & XDP_DUMP_FIRST_CPU)) {
		show_each_cpu(dump, value);
		if (dump->other != NULL)
			show_other_cpus(dump, value);
	} else {
		fputs("\"value\": ", dump->out);
		xdp_layout_show(&dump->layout.value, value, dump->out);
	}
}

/* Empty where the entry has no program, or has just gone. */
static void
find_program_name(const struct dump *dump, const uint8_t *key, char name[XDP_PROGRAM_WORD_SIZE])
{
	uint32_t index;

	memcpy(&index, key, sizeof(index));

	struct xdp_code *code = xdp_map_read_slot(dump->map, index, &(uint32_t){0});

	*name = '\0';
	if (code != NULL)
		xdp_object_name_in_slot(dump->object, code, name);
	xdp_code_put(code);
}

static void
show_target(const struct dump *dump, const uint8_t *key, const uint8_t *value)
{
	bool ports = xdp_map_value_kind(dump->map) == XDP_VALUES_PORTS;
	char program[XDP_PROGRAM_WORD_SIZE];
	uint32_t number;

	memcpy(&number, value, sizeof(number));
	find_program_name(dump, key, program);
	if (*program != '\0')
		fprintf(dump->out, "{\"%s\": ", ports ? "port" : "qsize");
	if (ports)
		xdp_port_name_show(number, dump->out);
	else
		fprintf(dump->out, "%u", number);
	if (*program != '\0') {
		fputs(", \"program\": ", dump->out);
		xdp_json_print_text(dump->out, program);
		putc('}', dump->out);
	}
}

static const char *
name_in_object(const struct xdpmd_object *object, const struct xdpmd_map *map)
{
	for (uint32_t i = 0; i < object->map_count; i++)
		if (object->maps[i]->map == map)
			return object->maps[i]->name;
	return NULL;
}

static int
show_inner(const struct dump *outer, const uint8_t *key)
{
	struct dump dump = {outer->object, NULL, outer->out, outer->flags, "    "};
	struct xdp_run *run = xdp_cpu_enter();
	int result = 0;

	dump.map = xdp_map_inner(outer->map, key);
	if (dump.map != NULL)
		xdp_map_get(dump.map);
	xdp_cpu_leave(run);

	const char *name = name_in_object(outer->object, dump.map);

	if (name != NULL)
		xdp_json_print_text(dump.out, name);
	else if (dump.map == NULL || !xdp_map_has_entries(dump.map))
		fputs("[]", dump.out);
	else
		result = dump_map(&dump, dump.map->attr.max_entries !=
						 outer->map->inner->attr.max_entries);
	xdp_map_put(dump.map);
	return result;
}

static int
show_reference(const struct dump *dump, const uint8_t *key, const uint8_t *value)
{
	char program[XDP_PROGRAM_WORD_SIZE];

	fputs("\"value\": ", dump->out);
	switch (xdp_map_value_kind(dump->map)) {
	case XDP_VALUES_MAPS:
		return show_inner(dump, key);
	case XDP_VALUES_PROGRAMS:
		find_program_name(dump, key, program);
		xdp_json_print_text(dump->out, program);
		return 0;
	default:
		show_target(dump, key, value);
		return 0;
	}
}

static int
show_entry(const struct dump *dump, const uint8_t *key, const uint8_t *value)
{
	putc('{', dump->out);
	if (dump->map->attr.key_size > 0) {
		fputs("\"key\": ", dump->out);
		xdp_layout_show(&dump->layout.key, key, dump->out);
		fputs(", ", dump->out);
	}
	if (xdp_map_value_kind(dump->map) == XDP_VALUES_DATA)
		show_data(dump, value);
	else if (show_reference(dump, key, value) < 0)
		return xdp_failure();
	putc('}', dump->out);
	return ferror(dump->out) ? xdp_fail(EPIPE, "the dump cannot be written") : 0;
}

static int
show_next_entry(void *context, const uint8_t *key, const uint8_t *value)
{
	struct dump *dump = context;

	if (xdp_progress("dumping", dump->count, 0) < 0)
		return xdp_failure();
	fprintf(dump->out, "%s\n%s  ", dump->count++ > 0 ? "," : "", dump->indent);
	return show_entry(dump, key, value);
}

static int
dump_map(struct dump *dump, bool with_size)
{
	/* Variables may start with other values than zeros. */
	bool sparse = (dump->flags & XDP_DUMP_SPARSE) && !dump->map->holds_variables;
	int result = xdp_entry_layout_init(&dump->layout, dump->map);

	if (result == 0 && xdp_map_is_percpu(dump->map)) {
		dump->other = malloc(cpu_stride(dump->map));
		result = dump->other != NULL ? 0 : xdp_fail_memory();
	}
	if (with_size)
		fprintf(dump->out,
			"{\"max_entries\": %u, \"entries\": ", dump->map->attr.max_entries);
	putc('[', dump->out);
	if (result == 0)
		result = (sparse ? xdp_map_walk_sparse : xdp_map_walk)(dump->map, show_next_entry,
								       dump);
	free(dump->other);
	xdp_entry_layout_free(&dump->layout);
	/* A dump that is cut short must not look whole. */
	if (result == 0)
		fprintf(dump->out, "%s%s]%s", dump->count > 0 ? "\n" : "",
			dump->count > 0 ? dump->indent : "", with_size ? "}" : "");
	return result;
}

/* A maps file that is being printed. */
struct listing {
	struct xdpmd_map *only; /* or NULL */
	unsigned int flags;
	FILE *out;
	bool has_begun;
};

static int
begin_listing(const struct listing *listing)
{
	const struct xdpmd_map *map = listing->only;

	if (map != NULL && map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER)
		return xdp_fail(EINVAL,
				"map %s, a bloom_filter, cannot list its values: look one up",
				map->name);
	if (map != NULL && !xdp_map_has_entries(map))
		return xdp_fail(EINVAL, "map %s, a %s, has no entries to show", map->name,
				xdp_map_type_name(map->attr.type));
	putc('{', listing->out);
	return 0;
}

static int
list_map(struct listing *listing, const struct xdpmd_object *object,
	 const struct xdp_object_map *entry, const char *name)
{
	struct dump dump = {object, entry->map, listing->out, listing->flags, "  "};

	if ((listing->only != NULL && entry->map != listing->only) || !entry->created ||
	    !xdp_map_has_entries(entry->map))
		return 0;
	fputs(listing->has_begun ? ",\n  " : "\n  ", listing->out);
	listing->has_begun = true;
	xdp_json_print_text(listing->out, name);
	fputs(": ", listing->out);
	return dump_map(&dump, entry->map->attr.max_entries != entry->usual_size);
}

int
xdp_dump_maps(const struct xdpmd_object *object, struct xdpmd_map *map, unsigned int flags,
	      FILE *out)
{
	struct listing listing = {map, flags, out};

	if (begin_listing(&listing) < 0)
		return xdp_failure();
	for (uint32_t i = 0; i < object->map_count; i++)
		if (list_map(&listing, object, object->maps[i], object->maps[i]->name) < 0)
			return xdp_failure();
	fputs("\n}\n", out);
	return 0;
}

static bool
has_earlier_user(const struct xdp_scope *scope, unsigned int index, const struct xdpmd_map *map)
{
	for (unsigned int i = 0; i < index; i++)
		if (xdp_object_entry_of(scope->items[i].program->object, map) != NULL)
			return true;
	return false;
}

int
xdp_dump_scope(const struct xdp_scope *scope, struct xdpmd_map *map, unsigned int flags, FILE *out)
{
	struct listing listing = {map, flags, out};

	if (begin_listing(&listing) < 0)
		return xdp_failure();
	for (unsigned int item = 0; item < scope->count; item++) {
		const struct xdpmd_object *object = scope->items[item].program->object;

		for (uint32_t i = 0; i < object->map_count; i++) {
			char name[XDP_MAP_WORD_SIZE];

			if ((map != NULL && object->maps[i]->map != map) ||
			    has_earlier_user(scope, item, object->maps[i]->map))
				continue;
			xdp_scope_name_entry(scope, item, object->maps[i], name);
			if (list_map(&listing, object, object->maps[i], name) < 0)
				return xdp_failure();
		}
	}
	fputs("\n}\n", out);
	return 0;
}

int
xdp_dump_entry(const struct xdpmd_object *object, struct xdpmd_map *map, const uint8_t *key,
	       const uint8_t *value, unsigned int flags, FILE *out)
{
	struct dump dump = {object, map, out, flags, ""};
	int result = xdp_entry_layout_init(&dump.layout, map);

	if (result == 0)
		result = show_entry(&dump, key, value);
	xdp_entry_layout_free(&dump.layout);
	return result;
}
