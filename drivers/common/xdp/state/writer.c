/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/state/writer.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/bloom.h"
#include "xdp/route/routes.h"
#include "xdp/state/waiting.h"

struct part {
	const void *bytes;
	size_t size;
};

#define NO_PART ((struct part){NULL, 0})
#define PART(value) ((struct part){&(value), sizeof(value)})

static int write_map(struct state_writer *writer, struct xdpmd_map *map);
static int write_object(struct state_writer *writer, const struct xdpmd_object *object);

static int
write_record(struct state_writer *writer, struct state_record record, struct part first,
	     struct part second)
{
	if (writer->folder == NULL)
		return 0;
	record.size = second.size > 0 ? RTE_ALIGN_CEIL(first.size, STATE_ALIGN) + second.size
				      : first.size;
	if (state_folder_append(writer->folder, &record, sizeof(record)) < 0 ||
	    state_folder_append(writer->folder, first.bytes, first.size) < 0)
		return xdp_failure();
	return state_folder_append(writer->folder, second.bytes, second.size);
}

static struct state_record
record_of(enum state_record_kind kind, uint32_t subject, uint32_t other)
{
	return (struct state_record){kind, .subject = subject, .other = other};
}

static int
compare(const void *left, const void *right)
{
	const struct state_known *a = left, *b = right;

	return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->id > b->id) - (a->id < b->id);
}

static struct state_known *
find(const struct state_writer *writer, const struct xdp_resource *resource)
{
	struct state_known **found =
		tfind(&(struct state_known){resource->kind, resource->id}, &writer->known, compare);

	return found != NULL ? *found : NULL;
}

struct state_known *
state_writer_find(const struct state_writer *writer, const struct xdpmd_map *map)
{
	return find(writer, &map->resource);
}

/* Returns 1 if the resource has yet to be defined, which it counts as from now on. */
static int
meet(struct state_writer *writer, const struct xdp_resource *resource)
{
	if (find(writer, resource) != NULL)
		return 0;

	struct state_known *known = malloc(sizeof(*known));

	if (known != NULL)
		*known = (struct state_known){resource->kind, resource->id};
	if (known == NULL || tsearch(known, &writer->known, compare) == NULL) {
		free(known);
		return xdp_fail_memory();
	}
	writer->definitions++;
	return 1;
}

static int
write_btf(struct state_writer *writer, const struct xdp_btf *btf)
{
	int is_new = meet(writer, &btf->resource);
	uint32_t size;

	if (is_new <= 0)
		return is_new;

	const void *bytes = btf__raw_data(btf->types, &size);

	if (bytes == NULL)
		return xdp_fail_memory();
	return write_record(writer, record_of(STATE_BTF, btf->resource.id, 0),
			    (struct part){bytes, size}, NO_PART);
}

static int
describe_shape(struct state_writer *writer, const struct xdpmd_map *map, struct state_shape *shape)
{
	const struct xdp_map_attr *attr = &map->attr;

	*shape = (struct state_shape){attr->type,	 attr->key_size, attr->value_size,
				      attr->max_entries, attr->flags,	 attr->lock_end,
				      attr->timer_end,	 attr->extra};
	if (map->btf == NULL)
		return 0;
	shape->btf = map->btf->id;
	shape->key_type = map->key_type_id;
	shape->value_type = map->value_type_id;
	return write_btf(writer, xdp_map_btf(map));
}

static int
write_file(struct state_writer *writer, const struct xdp_object_file *file)
{
	int is_new = meet(writer, &file->resource);
	size_t name_size = strlen(file->name) + 1;

	if (is_new <= 0)
		return is_new;
	return write_record(writer, record_of(STATE_FILE, file->resource.id, name_size),
			    (struct part){file->name, name_size},
			    (struct part){file->image, file->size});
}

static int
write_binding(struct state_writer *writer, const struct xdp_object_file *file, const char *name,
	      struct xdpmd_map *map, uint64_t flags)
{
	struct state_binding binding = {flags};

	snprintf(binding.name, sizeof(binding.name), "%s", name);
	if (write_map(writer, map) < 0)
		return xdp_failure();
	return write_record(writer, record_of(STATE_BINDING, file->resource.id, map->resource.id),
			    PART(binding), NO_PART);
}

/* A guest comes back with all its maps, and not just with those that its programs use. */
static int
write_guest(struct state_writer *writer, const struct xdp_code *code)
{
	const struct xdpmd_program *guest = xdp_guest_find(code);
	int result = guest != NULL ? write_object(writer, guest->object) : 0;

	writer->met_guest = true;
	xdpmd_object_close(guest != NULL ? guest->object : NULL);
	return result;
}

/* Its own record comes before those of its maps, since one of them may hold it. */
static int
write_program(struct state_writer *writer, const struct xdp_code *code)
{
	const struct xdp_origin *origin = xdp_origin_of(code);

	if (origin == NULL)
		return xdp_fail(ENOTSUP, "program %s cannot be saved: no object file gave it",
				code->name);

	const enum xdp_guest_kind kind = xdp_guest_kind_of(code);
	const bool is_guest = kind != XDP_NO_GUEST;
	const struct state_program saved = {
		origin->first_insn, (is_guest ? STATE_PROGRAM_GUEST : 0) |
					    (kind == XDP_GUEST_ABROAD ? STATE_PROGRAM_ABROAD : 0)};
	int is_new = meet(writer, &code->resource);

	if (is_new <= 0)
		return is_new;
	if (write_file(writer, origin->file) < 0 ||
	    write_record(writer,
			 record_of(STATE_PROGRAM, code->resource.id, origin->file->resource.id),
			 PART(saved), NO_PART) < 0 ||
	    (is_guest && write_guest(writer, code) < 0))
		return xdp_failure();
	for (uint32_t i = 0; i < origin->map_count; i++)
		if (write_binding(writer, origin->file, origin->maps[i].name, origin->maps[i].map,
				  0) < 0)
			return xdp_failure();
	return 0;
}

static int
write_slot(struct state_writer *writer, const struct state_entry *entry)
{
	const struct xdp_change *change = &entry->change;
	struct state_target target = {.value = 0};
	uint32_t held = 0;

	if ((change->inner != NULL && write_map(writer, change->inner) < 0) ||
	    (change->code != NULL && write_program(writer, change->code) < 0))
		return xdp_failure();
	if (change->inner != NULL)
		held = change->inner->resource.id;
	else if (change->code != NULL)
		held = change->code->resource.id;
	if (change->value != NULL && change->map->attr.type != BPF_MAP_TYPE_PROG_ARRAY)
		memcpy(&target.value, change->value, sizeof(target.value));
	memcpy(target.port, entry->port, sizeof(target.port));
	return write_record(writer, record_of(STATE_STORE_SLOT, change->map->resource.id, held),
			    (struct part){change->key, change->map->attr.key_size}, PART(target));
}

static int
write_route(struct state_writer *writer, enum state_record_kind kind,
	    const struct state_entry *entry)
{
	const struct xdpmd_route *route = entry->change.value;
	struct state_route saved = {
		.family = route->family,
		.type = route->type,
		.prefix_length = route->prefix_length,
		.ifindex = route->ifindex,
		.gateway_family = route->gateway_family,
		.metric = route->metric,
		.mtu = route->mtu,
		.weight = route->weight,
	};

	memcpy(saved.port, entry->port, sizeof(saved.port));
	memcpy(saved.prefix, route->prefix, sizeof(saved.prefix));
	memcpy(saved.gateway, route->gateway, sizeof(saved.gateway));
	memcpy(saved.source, route->source, sizeof(saved.source));
	return write_record(writer, record_of(kind, 0, 0), PART(saved), NO_PART);
}

/* The first takes the place of the prefix's former routes, and the others join it. */
static int
write_routes(struct state_writer *writer, const struct state_entry *first)
{
	const struct xdpmd_route *routes = first->change.value;
	int result = write_route(
		writer, first->change.size > 0 ? STATE_ADD_ROUTE : STATE_DELETE_ROUTE, first);

	for (uint32_t i = 1; i < first->change.size && result >= 0; i++) {
		const struct state_entry entry = state_entry_of(
			&(struct xdp_change){XDP_CHANGE_INSERT_ROUTE, .value = &routes[i]});

		result = write_route(writer, STATE_INSERT_ROUTE, &entry);
	}
	return result;
}

static int
write_neighbour(struct state_writer *writer, enum state_record_kind kind,
		const struct state_entry *entry)
{
	const struct xdpmd_neighbour *neighbour = entry->change.value;
	struct state_neighbour saved = {.family = neighbour->family, .ifindex = neighbour->ifindex};

	memcpy(saved.port, entry->port, sizeof(saved.port));
	memcpy(saved.address, neighbour->address, sizeof(saved.address));
	memcpy(saved.mac, neighbour->mac, sizeof(saved.mac));
	return write_record(writer, record_of(kind, 0, 0), PART(saved), NO_PART);
}

static int
write_entry(void *writer, const struct state_entry *entry)
{
	switch (entry->change.kind) {
	case XDP_CHANGE_SET_ROUTES:
		return write_routes(writer, entry);
	case XDP_CHANGE_INSERT_ROUTE:
		return write_route(writer, STATE_INSERT_ROUTE, entry);
	case XDP_CHANGE_REMOVE_ROUTE:
		return write_route(writer, STATE_REMOVE_ROUTE, entry);
	case XDP_CHANGE_ADD_NEIGHBOUR:
		return write_neighbour(writer, STATE_ADD_NEIGHBOUR, entry);
	case XDP_CHANGE_DELETE_NEIGHBOUR:
		return write_neighbour(writer, STATE_DELETE_NEIGHBOUR, entry);
	default:
		return write_slot(writer, entry);
	}
}

int
state_write_change(struct state_writer *writer, const struct xdp_change *change)
{
	const struct xdpmd_map *map = change->map;

	if (map == NULL || (change->kind == XDP_CHANGE_STORE && xdp_map_has_slots(map))) {
		const struct state_entry entry = state_entry_of(change);

		return write_entry(writer, &entry);
	}

	const struct part key = {change->key, map->attr.key_size};
	const uint32_t id = map->resource.id;

	if (change->kind == XDP_CHANGE_PATCH)
		return write_record(writer, record_of(STATE_PATCH, id, change->offset),
				    (struct part){change->value, change->size}, NO_PART);
	if (change->kind == XDP_CHANGE_REMOVE)
		return write_record(writer, record_of(STATE_REMOVE, id, 0), key, NO_PART);
	return write_record(writer, record_of(STATE_STORE, id, 0), key,
			    (struct part){change->value, xdpmd_map_buffer_size(map)});
}

static bool
loses_keys_to_programs(const struct xdpmd_map *map)
{
	return __atomic_load_n(&map->program_removes, __ATOMIC_RELAXED) && xdp_map_is_keyed(map) &&
	       !xdp_map_evicts(map);
}

/* Without the memory for it, every store counts as that of a new key. */
static struct xdpmd_map *
new_key_set(const struct xdpmd_map *map)
{
	bool is_trie = map->attr.type == BPF_MAP_TYPE_LPM_TRIE;
	struct xdpmd_map *keys = xdp_map_new(
		map->name,
		&(struct xdp_map_attr){is_trie ? BPF_MAP_TYPE_LPM_TRIE : BPF_MAP_TYPE_HASH,
				       map->attr.key_size, 1, map->attr.max_entries,
				       BPF_F_NO_PREALLOC});

	if (keys != NULL && xdp_map_create(keys) == 0)
		return keys;
	xdp_map_unuse(keys);
	return NULL;
}

static void
count_entry(struct state_known *known, const struct xdp_change *entry)
{
	const struct xdp_change insertion = {XDP_CHANGE_STORE, known->keys, entry->key, "",
					     BPF_NOEXIST};

	known->entries += known->keys == NULL || xdp_map_apply(&insertion) != -EEXIST;
}

bool
state_writer_has_room(struct state_writer *writer, const struct xdp_change *change)
{
	const struct xdpmd_map *map = change->map;
	struct state_known *known = state_writer_find(writer, map);

	if (change->kind == XDP_CHANGE_REMOVE && known->keys != NULL &&
	    xdp_map_apply(&(struct xdp_change){XDP_CHANGE_REMOVE, known->keys, change->key}) == 0) {
		known->entries--;
		writer->definitions++;
	}
	if (writer->met_guest)
		return false;
	if (change->kind != XDP_CHANGE_STORE)
		return true;
	count_entry(known, change);
	return known->entries <= map->attr.max_entries ||
	       !(loses_keys_to_programs(map) ||
		 (map->attr.key_size == 0 && xdp_map_can_carry(map)));
}

struct walk {
	struct state_writer *writer;
	struct state_known *known; /* NULL for routes */
};

static int
write_walked(void *context, const struct xdp_change *entry)
{
	struct walk *walk = context;

	if (walk->known != NULL)
		count_entry(walk->known, entry);
	return state_write_change(walk->writer, entry);
}

static int
write_bloom(struct state_writer *writer, const struct xdpmd_map *map)
{
	uint32_t *image = xdp_bloom_image(map, false);
	int result =
		image != NULL
			? write_record(writer, record_of(STATE_PATCH, map->resource.id, 0),
				       (struct part){image, xdp_bloom_image_size(map)}, NO_PART)
			: xdp_failure();

	free(image);
	return result;
}

static int
write_contents(struct state_writer *writer, struct xdpmd_map *map)
{
	struct walk walk = {writer, state_writer_find(writer, map)};

	if (writer->folder != NULL && loses_keys_to_programs(map))
		walk.known->keys = new_key_set(map);
	if (map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER)
		return write_bloom(writer, map);
	if (state_map_names_ports(map) && state_waiting_each(map, write_entry, writer) < 0)
		return xdp_failure();
	if ((writer->folder != NULL || xdp_map_has_slots(map)) &&
	    xdp_map_each_entry(map, write_walked, &walk) < 0)
		return xdp_failure();
	return 0;
}

static int
write_map(struct state_writer *writer, struct xdpmd_map *map)
{
	int is_new = meet(writer, &map->resource);

	if (is_new <= 0)
		return is_new;
	xdp_watch(&map->watch);
	writer->map_memory += xdpmd_map_memory(map);

	struct state_map saved = {
		.stamp = map->watch.stamp,
		.flags = (map->frozen ? STATE_MAP_FROZEN : 0) |
			 (map->holds_variables ? STATE_MAP_OF_VARIABLES : 0) |
			 (map->size_chosen ? STATE_MAP_SIZE_CHOSEN : 0),
	};

	snprintf(saved.name, sizeof(saved.name), "%s", map->name);
	if (describe_shape(writer, map, &saved.shape) < 0 ||
	    (map->inner != NULL && describe_shape(writer, map->inner, &saved.inner) < 0) ||
	    write_record(writer, record_of(STATE_MAP, map->resource.id, 0), PART(saved), NO_PART) <
		    0)
		return xdp_failure();
	return write_contents(writer, map);
}

static int
write_object(struct state_writer *writer, const struct xdpmd_object *object)
{
	if (write_file(writer, object->file) < 0)
		return xdp_failure();
	for (uint32_t i = 0; i < object->map_count; i++) {
		const struct xdp_object_map *entry = object->maps[i];
		uint64_t flags = (entry->image_changed ? STATE_BINDING_SET : 0) |
				 (entry->gets_programs ? STATE_BINDING_PROGRAMS : 0) |
				 (entry->pin != NULL ? STATE_BINDING_PINNED : 0);

		if (entry->created &&
		    write_binding(writer, object->file, entry->name, entry->map, flags) < 0)
			return xdp_failure();
	}
	return 0;
}

static int
write_attachment(struct state_writer *writer, const struct xdp_state_program *attached)
{
	const struct xdpmd_program *program = attached->program;
	const struct xdp_terms *terms = &attached->terms;
	uint32_t flags = (terms->lists_sockets ? STATE_LISTS_SOCKETS : 0) |
			 (terms->added ? STATE_ADDED : 0) |
			 (terms->has_priority ? STATE_PRIORITY_CHOSEN : 0);

	if (write_object(writer, program->object) < 0 || write_program(writer, program->code) < 0)
		return xdp_failure();
	if (__atomic_load_n(&program->object->awaits_ports, __ATOMIC_RELAXED))
		flags |= STATE_UNRESOLVED;
	return write_record(writer, record_of(STATE_ATTACHMENT, program->code->resource.id, flags),
			    terms->has_priority ? PART(terms->priority) : NO_PART, NO_PART);
}

static int
write_attachments(struct state_writer *writer, const struct xdp_state_subject *subject)
{
	const uint32_t flags = subject->own_program ? STATE_OWN_PROGRAM : 0;

	if (subject->count == 0)
		return write_record(writer, record_of(STATE_ATTACHMENT, 0, flags), NO_PART,
				    NO_PART);
	for (unsigned int i = 0; i < subject->count; i++)
		if (write_attachment(writer, &subject->programs[i]) < 0)
			return xdp_failure();
	return 0;
}

static struct xdpmd_map *
find_repinned(const struct xdpmd_object *object, const struct xdp_pin *pin)
{
	for (uint32_t i = 0; i < object->map_count; i++)
		if (object->maps[i]->pin == pin && object->maps[i]->repins)
			return xdp_map_get(object->maps[i]->map);
	return NULL;
}

/* A load is saved just before its maps take the place of the pinned ones. */
static struct xdpmd_map *
map_of_pin(const struct state_writer *writer, const struct xdp_state_subject *subject,
	   struct xdp_pin *pin)
{
	struct xdpmd_map *map = NULL;

	for (unsigned int i = 0; i < subject->count && map == NULL; i++)
		map = find_repinned(subject->programs[i].program->object, pin);
	for (struct xdpmd_object *guest = NULL; (guest = xdp_guest_next(guest)) != NULL;)
		if (map == NULL && find(writer, &guest->file->resource) != NULL)
			map = find_repinned(guest, pin);
	return map != NULL ? map : xdp_pin_map(pin);
}

static int
write_pin(struct state_writer *writer, const struct xdp_state_subject *subject, struct xdp_pin *pin)
{
	struct xdpmd_map *map = map_of_pin(writer, subject, pin);
	char name[STATE_NAME_SIZE] = "";
	int result = write_map(writer, map);

	snprintf(name, sizeof(name), "%s", pin->name);
	if (result == 0)
		result = write_record(writer, record_of(STATE_PIN, map->resource.id, 0), PART(name),
				      NO_PART);
	xdp_map_put(map);
	return result;
}

static int
write_pins_of_guests(struct state_writer *writer, const struct xdp_state_subject *subject)
{
	int result = 0;

	for (struct xdpmd_object *guest = NULL; (guest = xdp_guest_next(guest)) != NULL;) {
		if (find(writer, &guest->file->resource) == NULL)
			continue;
		for (uint32_t i = 0; i < guest->map_count && result == 0; i++) {
			struct xdp_pin *pin = guest->maps[i]->pin;

			if (pin != NULL && !xdp_pin_set_has(&subject->pins, pin))
				result = write_pin(writer, subject, pin);
		}
	}
	return result;
}

int
state_write_checkpoint(struct state_writer *writer, const struct xdp_state_subject *subject)
{
	xdp_watch(&xdp_routing_watch);
	if (write_record(writer, record_of(STATE_PROCESS, xdpmd_cpu_count(), 0),
			 PART(xdp_routing_watch.stamp), NO_PART) < 0 ||
	    write_attachments(writer, subject) < 0)
		return xdp_failure();
	for (unsigned int i = 0; i < subject->pins.count; i++)
		if (write_pin(writer, subject, subject->pins.pins[i]) < 0)
			return xdp_failure();
	if (write_pins_of_guests(writer, subject) < 0)
		return xdp_failure();
	writer->met_guest = false;
	if (writer->folder != NULL && (state_waiting_each(NULL, write_entry, writer) < 0 ||
				       xdp_routing_each(write_walked, &(struct walk){writer}) < 0))
		return xdp_failure();
	return write_record(writer, record_of(STATE_JOURNAL, 0, 0), NO_PART, NO_PART);
}

struct map_walk {
	void (*callback)(void *context, struct xdpmd_map *map);
	void *context;
};

static void
visit_known(const void *node, VISIT visit, void *argument)
{
	const struct state_known *known = *(const struct state_known *const *)node;
	const struct map_walk *walk = argument;

	if ((visit != postorder && visit != leaf) || known->kind != XDP_RESOURCE_MAP)
		return;

	struct xdp_resource *resource = xdp_registry_find(XDP_RESOURCE_MAP, known->id);

	if (resource != NULL)
		walk->callback(walk->context, container_of(resource, struct xdpmd_map, resource));
	xdp_resource_put(resource);
}

void
state_writer_each_map(const struct state_writer *writer,
		      void (*callback)(void *context, struct xdpmd_map *map), void *context)
{
	twalk_r(writer->known, visit_known, &(struct map_walk){callback, context});
}

static void
free_known(void *known)
{
	xdp_map_unuse(((struct state_known *)known)->keys);
	free(known);
}

void
state_writer_free(struct state_writer *writer)
{
	tdestroy(writer->known, free_known);
	writer->known = NULL;
}
