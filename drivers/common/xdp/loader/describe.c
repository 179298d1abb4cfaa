/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs and maps as JSON, for the tool. */

#include "xdp/loader/loader.h"
#include "xdp/maps/map.h"
#include "xdp/loader/elf/parts.h"

static json_t *
describe_lookups(const struct xdp_code_report *report)
{
	json_t *list = json_array();

	for (uint32_t i = 0; i < report->lookup_count; i++) {
		const struct xdp_lookup_report *lookup = &report->lookups[i];
		json_t *map = lookup->map != NULL ? xdp_json_text(lookup->map->name) : json_null();

		list = xdp_json_append(list,
				       json_pack("{s:o, s:s, s:o, s:b, s:s*}", "place",
						 xdp_json_text(lookup->place), "helper",
						 lookup->helper, "map", map, "prefetched",
						 lookup->excuse == NULL, "reason", lookup->excuse));
	}
	return list;
}

static json_t *
describe_code(const struct xdp_code *code)
{
	static const char *const kinds[] = {[XDP_ATTACH_PORT] = "port",
					    [XDP_ATTACH_DEVMAP] = "devmap",
					    [XDP_ATTACH_CPUMAP] = "cpumap"};
	const struct xdp_code_report *report = &code->report;
	json_t *helpers = json_array(), *maps = json_array();

	for (uint32_t i = 0; i < report->helper_count; i++)
		helpers = xdp_json_append(helpers, xdp_json_text(report->helpers[i]));
	for (uint32_t i = 0; i < code->map_count; i++)
		maps = xdp_json_append(maps, xdp_json_text(code->maps[i]->name));
	/* clang-format off */
	return json_pack("{s:s, s:b, s:b, s:i, s:i, s:i, s:i, s:i, s:i, s:o, s:o, s:o, s:o*}",
			 "attaches_to", kinds[code->kind],
			 "frags", code->frags,
			 "jit", report->jit,
			 "instructions", report->source_insns,
			 "lowered_instructions", report->lowered_insns,
			 "fragments", report->fragments,
			 "loops", report->loops,
			 "accesses", report->accesses,
			 "checked_accesses", report->checked_accesses,
			 "helpers", helpers,
			 "maps", maps,
			 "lookups", describe_lookups(report),
			 "warning", *report->warning != '\0' ? xdp_json_text(report->warning) : NULL);
	/* clang-format on */
}

json_t *
xdp_describe_program(const struct xdpmd_program *program)
{
	const struct xdp_code *code = xdp_program_code(program);
	json_t *description =
		json_pack("{s:o, s:o}", "name", xdp_json_text(xdpmd_program_name(program)),
			  "section", xdp_json_text(xdp_program_section(program)));

	return code != NULL ? xdp_json_merge(description, describe_code(code)) : description;
}

static json_t *
describe_map(const struct xdpmd_map *map)
{
	/* clang-format off */
	return json_pack("{s:o, s:I, s:s, s:I, s:I, s:I}",
			 "name", xdp_json_text(map->name),
			 "id", (json_int_t)map->resource.id,
			 "type", xdp_map_type_name(map->attr.type),
			 "key_size", (json_int_t)map->attr.key_size,
			 "value_size", (json_int_t)map->attr.value_size,
			 "max_entries", (json_int_t)map->attr.max_entries);
	/* clang-format on */
}

json_t *
xdp_describe_maps(const struct xdpmd_object *object)
{
	json_t *list = json_array();

	for (const struct xdpmd_map *map = xdpmd_object_next_map(object, NULL); map != NULL;
	     map = xdpmd_object_next_map(object, map))
		list = xdp_json_append(list, describe_map(map));
	return list;
}

json_t *
xdp_describe_left_out(const struct xdpmd_object *object)
{
	json_t *list = json_array();

	for (uint32_t i = 0; i < object->left_out_count; i++) {
		const struct xdp_left_out *function = &object->left_out[i];

		list = xdp_json_append(list, json_pack("{s:s, s:o, s:o, s:s}", "kind", "function",
						       "name", xdp_json_text(function->name),
						       "section", xdp_json_text(function->section),
						       "reason", function->reason));
	}
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];

		if (entry->refusal != NULL)
			list = xdp_json_append(list,
					       json_pack("{s:s, s:o, s:o}", "kind", "map", "name",
							 xdp_json_text(entry->name), "reason",
							 xdp_json_text(entry->refusal)));
	}
	return list;
}
