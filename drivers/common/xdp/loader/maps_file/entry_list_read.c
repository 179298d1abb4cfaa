/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the entries of a map from JSON. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/progress.h"
#include "xdp/loader/maps_file/cpu_values.h"

/* What is the same for every entry of a map. */
struct form {
	struct xdp_reader *reader;
	const struct xdpmd_map *map;
	enum xdp_value_kind kind;
	struct xdp_entry_layout layout;
	struct xdp_cpu_values cpus;
	struct form *inner;
};

struct found {
	bool key;
	bool value;
	bool empty; /* bpftool lists the empty slots of a map too, with an error for a value */
};

static struct xdp_entry_list *read_list(struct form *form);

enum xdp_value_kind
xdp_map_value_kind(const struct xdpmd_map *map)
{
	switch (map->attr.type) {
	case BPF_MAP_TYPE_DEVMAP:
	case BPF_MAP_TYPE_DEVMAP_HASH:
	case BPF_MAP_TYPE_XSKMAP:
		return XDP_VALUES_PORTS;
	case BPF_MAP_TYPE_CPUMAP:
		return XDP_VALUES_QUEUES;
	case BPF_MAP_TYPE_PROG_ARRAY:
		return XDP_VALUES_PROGRAMS;
	case BPF_MAP_TYPE_RINGBUF:
	case BPF_MAP_TYPE_PERF_EVENT_ARRAY:
		return XDP_VALUES_EVENTS;
	default:
		return xdp_holds_maps(map) ? XDP_VALUES_MAPS : XDP_VALUES_DATA;
	}
}

static int
count_memory(struct xdp_reader *reader, size_t size)
{
	reader->memory += size;
	if (reader->memory > XDP_ENTRY_LIST_MEMORY_MAX)
		return xdp_fail(E2BIG, "the entries take more than the limit of %" PRIu64 " MiB",
				XDP_ENTRY_LIST_MEMORY_MAX >> 20);
	return 0;
}

static void *
allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (memory == NULL)
		xdp_fail_memory();
	return memory;
}

void *
xdp_reader_allocate(struct xdp_reader *reader, size_t size)
{
	return count_memory(reader, size) == 0 ? allocate(size) : NULL;
}

struct xdp_object_map *
xdp_reader_find_entry(struct xdp_reader *reader, const char *name)
{
	if (reader->scope != NULL)
		return xdp_scope_find_entry(reader->scope, name, &reader->object);
	return xdp_object_find_entry(reader->object, name);
}

static size_t
key_room(const struct xdpmd_map *map)
{
	return RTE_ALIGN_CEIL(RTE_MAX(map->attr.key_size, 1u), sizeof(uint64_t));
}

static size_t
entry_size(const struct xdpmd_map *map)
{
	return sizeof(struct xdp_entry) + key_room(map) +
	       RTE_MAX(xdpmd_map_buffer_size(map), sizeof(uint32_t));
}

struct xdp_entry *
xdp_entry_new(const struct xdpmd_map *map)
{
	struct xdp_entry *entry = allocate(entry_size(map));

	if (entry != NULL)
		entry->value = entry->key + key_room(map);
	return entry;
}

static void
free_entry(struct xdp_entry *entry)
{
	if (entry->reference != NULL) {
		free(entry->reference->key_port.name);
		free(entry->reference->port.name);
		xdp_entry_list_free(entry->reference->entries);
		xdpmd_object_close(entry->reference->guest);
		free(entry->reference);
	}
	free(entry);
}

void
xdp_entry_list_remove(struct xdp_entry_list *list, struct xdp_entry *entry)
{
	TAILQ_REMOVE(&list->entries, entry, link);
	list->count--;
	free_entry(entry);
}

struct xdp_entry_list *
xdp_entry_list_new(void)
{
	struct xdp_entry_list *list = allocate(sizeof(*list));

	if (list != NULL)
		TAILQ_INIT(&list->entries);
	return list;
}

void
xdp_entry_list_free(struct xdp_entry_list *list)
{
	if (list == NULL)
		return;
	for (struct xdp_entry *entry = TAILQ_FIRST(&list->entries), *next; entry != NULL;
	     entry = next) {
		next = TAILQ_NEXT(entry, link);
		free_entry(entry);
	}
	free(list->new_image);
	free(list->old_image);
	free(list);
}

static int
parse_program(const struct form *form, const json_t *name, struct xdp_entry *entry)
{
	if (!json_is_string(name))
		return xdp_fail(EINVAL,
				"is %s, but a program goes by its name: "
				"the kernel's ids mean nothing here",
				xdp_json_kind(name));

	struct xdp_reference *reference = entry->reference;

	reference->program =
		xdp_object_find_for_slot(form->reader->object, json_string_value(name));
	if (reference->program == NULL)
		return xdp_failure();
	if (reference->program->object != form->reader->object)
		reference->guest = reference->program->object;
	return 0;
}

static int
parse_port(const json_t *value, struct xdp_port_name *port, uint8_t *bytes)
{
	if (xdp_port_name_parse(value, port) < 0)
		return xdp_failure();
	memcpy(bytes, &port->ifindex, sizeof(port->ifindex));
	return 0;
}

static int
parse_target_member(const struct form *form, const char *name, const json_t *value,
		    struct xdp_entry *entry)
{
	bool ports = form->kind == XDP_VALUES_PORTS;

	if (strcmp(name, "program") == 0)
		return parse_program(form, value, entry);
	if (ports && (strcmp(name, "port") == 0 || strcmp(name, "ifindex") == 0))
		return parse_port(value, &entry->reference->port, entry->value);
	if (!ports && strcmp(name, "qsize") == 0)
		return xdp_parse_u32(value, (uint32_t *)entry->value);
	if (strcmp(name, "bpf_prog") != 0)
		return xdp_fail(EINVAL, "is unknown: there are \"%s\" and \"program\"",
				ports ? "port" : "qsize");
	if (json_integer_value(json_object_get(value, "id")) > 0 ||
	    json_integer_value(json_object_get(value, "fd")) > 0)
		return xdp_fail(EINVAL,
				"the kernel's ids mean nothing here: write \"program\": NAME");
	return 0;
}

static int
parse_target(const struct form *form, json_t *value, struct xdp_entry *entry)
{
	const char *name;
	json_t *member;

	if (form->kind == XDP_VALUES_PORTS && xdp_is_port_name(value))
		return parse_port(value, &entry->reference->port, entry->value);
	if (!json_is_object(value))
		return xdp_layout_parse(&form->layout.value, value, entry->value);
	json_object_foreach(value, name, member)
		if (parse_target_member(form, name, member, entry) < 0)
			return xdp_fail_in(xdp_failure(), "%s", name);
	if (*(uint32_t *)entry->value == 0 && entry->reference->port.name == NULL &&
	    entry->reference->program != NULL)
		return xdp_fail(EINVAL, "a program needs a \"%s\" beside it",
				form->kind == XDP_VALUES_PORTS ? "port" : "qsize");
	return 0;
}

static int
parse_inner_name(const struct form *form, const json_t *name, struct xdp_entry *entry)
{
	if (!json_is_string(name))
		return xdp_fail(EINVAL,
				"is %s, but an inner map is the name of a map or its entries",
				xdp_json_kind(name));
	entry->reference->map =
		xdp_object_find_entry(form->reader->object, json_string_value(name));
	return entry->reference->map != NULL ? 0 : xdp_failure();
}

static bool
is_lookup_error(const struct form *form, const json_t *value)
{
	return form->kind != XDP_VALUES_DATA && json_object_size(value) == 1 &&
	       json_is_string(json_object_get(value, "error"));
}

static int
parse_value(const struct form *form, json_t *value, struct xdp_entry *entry)
{
	switch (form->kind) {
	case XDP_VALUES_DATA:
		return xdp_layout_parse(&form->layout.value, value,
					xdp_map_is_percpu(form->map) ? form->cpus.other
								     : entry->value);
	case XDP_VALUES_PROGRAMS:
		return parse_program(form, value, entry);
	case XDP_VALUES_MAPS:
		return parse_inner_name(form, value, entry);
	default:
		return parse_target(form, value, entry);
	}
}

static int
read_value(struct form *form, struct xdp_entry *entry, struct found *found)
{
	struct xdp_json *json = &form->reader->json;
	char first = xdp_json_peek(json);

	if (form->inner != NULL && (first == '[' || first == '{')) {
		entry->reference->entries = read_list(form->inner);
		return entry->reference->entries != NULL ? 0 : xdp_failure();
	}

	json_t *value = xdp_json_value(json);

	if (value == NULL)
		return xdp_failure();
	found->empty = is_lookup_error(form, value);

	int result = found->empty ? 0 : parse_value(form, value, entry);

	json_decref(value);
	return result;
}

static int
read_key(const struct form *form, struct xdp_entry *entry)
{
	json_t *key = xdp_json_value(&form->reader->json);
	int result;

	if (key == NULL)
		return xdp_failure();
	if (form->kind == XDP_VALUES_PORTS && xdp_is_port_name(key))
		result = parse_port(key, &entry->reference->key_port, entry->key);
	else if (form->map->attr.key_size == 0 && !json_is_array(key))
		result = xdp_fail(EINVAL, "a queue, a stack or a Bloom filter has no keys");
	else
		result = xdp_layout_parse(&form->layout.key, key, entry->key);
	json_decref(key);
	return result;
}

static int
read_member(struct form *form, const char *name, struct xdp_entry *entry, struct found *found)
{
	bool is_key = strcmp(name, "key") == 0, per_cpu = strcmp(name, "values") == 0;
	bool other_cpus = strcmp(name, "other_cpus") == 0;
	bool *seen = is_key ? &found->key : &found->value;

	/* bpftool repeats the bytes there, as BTF lays them out. */
	if (strcmp(name, "formatted") == 0)
		return xdp_json_skip(&form->reader->json);
	if (strcmp(name, "inner_map_id") == 0)
		return xdp_fail(EINVAL,
				"the kernel's ids mean nothing here: write \"value\": NAME");
	if (strcmp(name, "summed") == 0)
		return xdp_fail(EINVAL, "sums cannot be loaded: dump without --sum");
	if ((per_cpu || other_cpus) && !xdp_map_is_percpu(form->map))
		return xdp_fail(EINVAL, "the map is not per-CPU: write \"value\"");
	if (other_cpus)
		return xdp_cpu_values_read_other(&form->cpus, &form->reader->json);
	if (!is_key && !per_cpu && strcmp(name, "value") != 0)
		return xdp_fail(EINVAL,
				"is unknown: an entry has \"key\", and \"value\" or \"values\"");
	if (*seen)
		return xdp_fail(EINVAL, "is given twice");
	*seen = true;
	if (is_key)
		return read_key(form, entry);
	if (per_cpu)
		return xdp_cpu_values_read_list(&form->cpus, &form->reader->json, entry->value);
	return read_value(form, entry, found);
}

static int
read_members(struct form *form, struct xdp_entry *entry, bool with_value, struct found *found)
{
	char name[XDP_JSON_NAME_SIZE];
	int more;

	for (size_t i = 0; (more = xdp_json_member(&form->reader->json, i, name)) > 0; i++)
		if (read_member(form, name, entry, found) < 0)
			return xdp_fail_in(xdp_failure(), "%s", name);
	if (more < 0)
		return more;
	if (form->cpus.has_other && !form->cpus.has_values)
		return xdp_fail(EINVAL, "has \"other_cpus\", but no \"values\"");
	if (xdp_map_is_percpu(form->map))
		xdp_cpu_values_finish(&form->cpus, entry->value);
	/* An array of one entry, such as .bss, has only one key. */
	if (!found->key && form->map->attr.key_size > 0 &&
	    (form->map->attr.type != BPF_MAP_TYPE_ARRAY || form->map->attr.max_entries != 1))
		return xdp_fail(EINVAL, "has no \"key\"");
	return found->value || !with_value ? 0 : xdp_fail(EINVAL, "has no \"value\"");
}

static struct xdp_entry *
new_entry(const struct form *form)
{
	if (count_memory(form->reader, entry_size(form->map)) < 0)
		return NULL;

	struct xdp_entry *entry = xdp_entry_new(form->map);

	if (entry == NULL)
		return NULL;
	xdp_json_peek(&form->reader->json);
	entry->line = form->reader->json.line;
	if (form->kind == XDP_VALUES_DATA)
		return entry;
	entry->reference = xdp_reader_allocate(form->reader, sizeof(*entry->reference));
	if (entry->reference != NULL)
		return entry;
	free(entry);
	return NULL;
}

static int
read_entry(struct form *form, struct xdp_entry_list *list, bool with_value)
{
	struct found found = {false};

	if (form->kind == XDP_VALUES_EVENTS)
		return xdp_fail(EINVAL, "a %s holds events, not entries",
				xdp_map_type_name(form->map->attr.type));

	struct xdp_entry *entry = new_entry(form);

	if (entry == NULL)
		return xdp_failure();

	int result = read_members(form, entry, with_value, &found);

	if (result < 0 || found.empty) {
		free_entry(entry);
		return result;
	}
	TAILQ_INSERT_TAIL(&list->entries, entry, link);
	list->count++;
	return 0;
}

static int
read_entries(struct form *form, struct xdp_entry_list *list)
{
	struct xdp_reader *reader = form->reader;
	int more;

	for (size_t i = 0; (more = xdp_json_element(&reader->json, i)) > 0; i++) {
		if (read_entry(form, list, true) < 0)
			return xdp_fail_in(xdp_failure(), "entry %zu", i + 1);
		if (xdp_progress("reading", reader->json.next - reader->text, reader->size) < 0)
			return xdp_failure();
	}
	return more;
}

static int
read_size(struct xdp_json *json, uint32_t *max_entries)
{
	json_t *value = xdp_json_value(json);
	int result = value != NULL ? xdp_parse_u32(value, max_entries) : xdp_failure();

	json_decref(value);
	if (result == 0 && *max_entries == 0)
		result = xdp_fail(EINVAL, "0 leaves no room");
	return result < 0 ? xdp_fail_in(result, "max_entries") : 0;
}

static int
read_settings(struct form *form, struct xdp_entry_list *list)
{
	struct xdp_json *json = &form->reader->json;
	char name[XDP_JSON_NAME_SIZE];
	int more;

	for (size_t i = 0; (more = xdp_json_member(json, i, name)) > 0; i++) {
		if (strcmp(name, "entries") == 0)
			more = read_entries(form, list);
		else if (strcmp(name, "max_entries") == 0)
			more = read_size(json, &list->max_entries);
		else
			more = xdp_fail(EINVAL,
					"\"%s\" is unknown here: a map takes a list of "
					"entries, or \"max_entries\" and \"entries\"",
					name);
		if (more < 0)
			break;
	}
	return more;
}

static struct xdp_entry_list *
new_list(struct xdp_reader *reader)
{
	struct xdp_entry_list *list =
		count_memory(reader, sizeof(*list)) == 0 ? xdp_entry_list_new() : NULL;

	xdp_json_peek(&reader->json);
	if (list != NULL)
		list->line = reader->json.line;
	return list;
}

static struct xdp_entry_list *
finish_list(struct xdp_entry_list *list, int result)
{
	if (result >= 0)
		return list;
	xdp_entry_list_free(list);
	return NULL;
}

static struct xdp_entry_list *
read_list(struct form *form)
{
	struct xdp_entry_list *list = new_list(form->reader);

	if (list == NULL)
		return NULL;
	return finish_list(list, xdp_json_peek(&form->reader->json) == '{'
					 ? read_settings(form, list)
					 : read_entries(form, list));
}

/* The map is not created yet, and so its sizes are still as its file gave them. */
static int
init_form(struct form *form, struct xdp_reader *reader, const struct xdpmd_map *map)
{
	*form = (struct form){reader, map, xdp_map_value_kind(map)};
	if (map->attr.key_size > XDP_MAP_KEY_MAX ||
	    map->attr.value_size >
		    (xdp_map_is_percpu(map) ? XDP_MAP_PERCPU_VALUE_MAX : XDP_MAP_VALUE_MAX))
		return xdp_fail(E2BIG, "its keys or values are larger than maps allow");
	if (xdp_entry_layout_init(&form->layout, map) < 0)
		return xdp_failure();
	if (!xdp_map_is_percpu(map))
		return 0;
	return xdp_cpu_values_init(&form->cpus, &form->layout.value, reader->cpu_choice);
}

/* `forms` is for the map and its inner maps. */
static int
init_forms(struct form forms[2], struct xdp_reader *reader, const struct xdpmd_map *map)
{
	if (init_form(&forms[0], reader, map) < 0)
		return xdp_failure();
	if (map->inner == NULL)
		return 0;
	forms[0].inner = &forms[1];
	return init_form(&forms[1], reader, map->inner);
}

static void
free_forms(struct form forms[2])
{
	for (unsigned int i = 0; i < 2; i++) {
		xdp_entry_layout_free(&forms[i].layout);
		xdp_cpu_values_free(&forms[i].cpus);
	}
}

struct xdp_entry_list *
xdp_entry_list_read(struct xdp_reader *reader, const struct xdpmd_map *map)
{
	struct form forms[2] = {{NULL}};
	struct xdp_entry_list *list = init_forms(forms, reader, map) == 0 ? read_list(forms) : NULL;

	if (list != NULL)
		xdp_cpu_values_warn(&forms[map->inner != NULL].cpus, reader->name, map->name);
	free_forms(forms);
	return list;
}

struct xdp_entry_list *
xdp_entry_list_read_one(struct xdp_reader *reader, const struct xdpmd_map *map, bool with_value)
{
	struct form forms[2] = {{NULL}};
	struct xdp_entry_list *list = init_forms(forms, reader, map) == 0 ? new_list(reader) : NULL;

	if (list != NULL)
		list = finish_list(list, read_entry(forms, list, with_value));
	free_forms(forms);
	return list;
}
