/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The passes over the records. The first creates the maps and fills those of plain data. The second
 * finds the pins, since a map that the process has pinned already stands for the folder's. Only
 * then can the third compile programs, and gather the entries that refer to something.
 */

#include "xdp/state/restore.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "xdp/base/error.h"
#include "xdp/loader/loader.h"
#include "xdp/registry/registry.h"
#include "xdp/route/routes.h"

static uint64_t
span_of(const struct state_record *record)
{
	return sizeof(*record) + RTE_ALIGN_CEIL((uint64_t)record->size, STATE_ALIGN);
}

static int
check_bounds(const struct state_contents *contents)
{
	for (size_t at = 0; at < contents->size;) {
		const struct state_record *record = (const void *)(contents->bytes + at);

		if (contents->size - at < sizeof(*record) || span_of(record) > contents->size - at)
			return state_fail_damaged("the record at byte %zu ends outside it", at);
		at += span_of(record);
	}
	return 0;
}

const struct state_record *
state_next_record(const struct state_restoration *restoration, const struct state_record *record)
{
	const struct state_contents *contents = restoration->contents;
	size_t at =
		record != NULL ? (const uint8_t *)record - contents->bytes + span_of(record) : 0;

	return at < contents->size ? (const void *)(contents->bytes + at) : NULL;
}

const void *
state_last_part(const struct state_record *record, size_t offset, size_t size)
{
	uint64_t start = size > 0 ? RTE_ALIGN_CEIL((uint64_t)offset, STATE_ALIGN) : offset;

	if (record->size == start + size)
		return (const uint8_t *)(record + 1) + start;
	state_fail_damaged("a record of kind %u has %u bytes", record->kind, record->size);
	return NULL;
}

int
state_check_text(const char *text, size_t size)
{
	return strnlen(text, size) < size ? 0 : state_fail_damaged("a name has no end");
}

static int
compare(const void *left, const void *right)
{
	const struct state_item *a = left, *b = right;

	return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->id > b->id) - (a->id < b->id);
}

struct state_item *
state_find_item(const struct state_restoration *restoration, enum state_record_kind kind,
		uint32_t id)
{
	const struct state_item wanted = {kind, id};
	struct state_item **found = tfind(&wanted, &restoration->tree, compare);

	if (found == NULL)
		state_fail_damaged("no record of kind %u defines the id %u", kind, id);
	return found != NULL ? *found : NULL;
}

static int
define(struct state_restoration *restoration, const struct state_record *record)
{
	struct state_item *item = calloc(1, sizeof(*item)), **found;

	if (item == NULL)
		return xdp_fail_memory();
	*item = (struct state_item){record->kind, record->subject, restoration->items, record};
	restoration->items = item;
	found = tsearch(item, &restoration->tree, compare);
	if (found == NULL)
		return xdp_fail_memory();
	if (*found != item)
		return state_fail_damaged("the id %u is defined twice", item->id);
	if (record->kind == STATE_MAP)
		return state_restore_map(restoration, item);
	if (record->kind == STATE_BTF)
		item->btf = xdp_registry_load_btf(record + 1, record->size);
	return record->kind != STATE_BTF || item->btf != NULL ? 0 : xdp_failure();
}

static int
read_process(struct state_restoration *restoration, const struct state_record *record)
{
	if (record == NULL || record->kind != STATE_PROCESS || record->subject == 0 ||
	    record->subject > UINT16_MAX)
		return state_fail_damaged("its first record is wrong");

	const uint64_t *stamp = state_last_part(record, 0, sizeof(*stamp));

	if (stamp == NULL)
		return xdp_failure();
	restoration->cpu_count = record->subject;
	restoration->routing_stamp = *stamp;
	return 0;
}

static int
change_map(struct state_restoration *restoration, const struct state_record *record,
	   bool in_journal)
{
	struct state_item *item = state_find_item(restoration, STATE_MAP, record->subject);

	if (item == NULL)
		return xdp_failure();
	if (in_journal)
		item->map->watch.stamp = restoration->contents->stamp;
	if (xdp_map_has_slots(item->map) &&
	    (record->kind == STATE_STORE_SLOT || record->kind == STATE_REMOVE))
		return 0;
	return state_restore_data(restoration, item, record);
}

static int
note_binding(const struct state_restoration *restoration, const struct state_record *record)
{
	const struct state_binding *binding = state_last_part(record, 0, sizeof(*binding));
	struct state_item *map = state_find_item(restoration, STATE_MAP, record->other);

	if (binding == NULL || map == NULL)
		return xdp_failure();
	map->is_needed = true;
	return state_check_text(binding->name, sizeof(binding->name));
}

static int
read_first(struct state_restoration *restoration, const struct state_record *record,
	   bool *in_journal)
{
	switch (record->kind) {
	case STATE_BTF:
	case STATE_MAP:
	case STATE_FILE:
	case STATE_PROGRAM:
		return define(restoration, record);
	case STATE_BINDING:
		return note_binding(restoration, record);
	case STATE_STORE:
	case STATE_STORE_SLOT:
	case STATE_REMOVE:
	case STATE_PATCH:
		return change_map(restoration, record, *in_journal);
	case STATE_ATTACHMENT:
		if (restoration->attachment_count == XDPMD_CHAIN_MAX)
			return state_fail_damaged("its chain is too long");
		restoration->attachments[restoration->attachment_count++] = record;
		return 0;
	case STATE_JOURNAL:
		*in_journal = true;
		return 0;
	case STATE_PIN:
		return 0;
	case STATE_ADD_ROUTE:
	case STATE_DELETE_ROUTE:
	case STATE_INSERT_ROUTE:
	case STATE_REMOVE_ROUTE:
	case STATE_ADD_NEIGHBOUR:
	case STATE_DELETE_NEIGHBOUR:
		if (*in_journal)
			restoration->routing_stamp = restoration->contents->stamp;
		return 0;
	default:
		return state_fail_damaged("a record is of the unknown kind %u", record->kind);
	}
}

static int
create_maps(struct state_restoration *restoration)
{
	const struct state_record *record = state_next_record(restoration, NULL);
	bool in_journal = false;

	if (read_process(restoration, record) < 0)
		return xdp_failure();
	while ((record = state_next_record(restoration, record)) != NULL)
		if (read_first(restoration, record, &in_journal) < 0)
			return xdp_failure();
	if (!in_journal || restoration->attachment_count == 0)
		return state_fail_damaged("its checkpoint is not whole");
	for (const struct state_item *item = restoration->items; item != NULL; item = item->next) {
		if (item->unfit > 0)
			xdp_warn(restoration->port,
				 "map %s was changing while it was saved, and has no room for "
				 "%" PRIu64 " of its entries",
				 item->map->name, item->unfit);
		if (item->map != NULL && xdp_map_is_percpu(item->map) &&
		    restoration->cpu_count > xdpmd_cpu_count())
			xdp_warn(restoration->port,
				 "map %s: what was counted on CPUs that this process lacks is left "
				 "out",
				 item->map->name);
		if (item->map != NULL &&
		    (((const struct state_map *)(item->record + 1))->flags & STATE_MAP_FROZEN))
			xdp_map_freeze(item->map);
	}
	return 0;
}

static int
attach(struct state_restoration *restoration, const struct state_record *record)
{
	struct xdp_state_subject *subject = &restoration->subject;
	struct xdp_terms terms = {record->other & STATE_LISTS_SOCKETS, record->other & STATE_ADDED,
				  record->other & STATE_PRIORITY_CHOSEN};

	subject->own_program = record->other & STATE_OWN_PROGRAM;
	if (record->other & STATE_UNRESOLVED)
		xdp_warn(restoration->port,
			 "its state was saved before the routes of xdp_maps= and the entries that "
			 "name ports were stored: store them with xdpmd map load");
	if (record->subject == 0)
		return 0;
	if (terms.has_priority) {
		const uint32_t *priority = state_last_part(record, 0, sizeof(*priority));

		if (priority == NULL)
			return xdp_failure();
		terms.priority = *priority;
	}

	struct xdpmd_program *program = state_restore_program(restoration, record->subject);

	if (program == NULL)
		return xdp_failure();
	subject->programs[subject->count++] = (struct xdp_state_program){program, terms};
	return 0;
}

static int
build(struct state_restoration *restoration)
{
	const struct state_record *record = NULL;

	if (check_bounds(restoration->contents) < 0 || create_maps(restoration) < 0)
		return xdp_failure();
	restoration->routing_wins = restoration->routing_stamp > xdp_routing_watch.stamp ||
				    xdp_routing_watch.stamp == 0;
	while ((record = state_next_record(restoration, record)) != NULL)
		if (record->kind == STATE_PIN && state_restore_pin(restoration, record) < 0)
			return xdp_failure();
	for (unsigned int i = 0; i < restoration->attachment_count; i++)
		if (attach(restoration, restoration->attachments[i]) < 0)
			return xdp_failure();
	while ((record = state_next_record(restoration, record)) != NULL)
		if (record->kind > STATE_STORE && record->kind != STATE_PATCH &&
		    state_restore_entry(restoration, record) < 0)
			return xdp_failure();
	return 0;
}

struct state_restoration *
state_restore(const struct state_contents *contents, const char *port)
{
	struct state_restoration *restoration = calloc(1, sizeof(*restoration));

	if (restoration == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	restoration->port = port;
	restoration->contents = contents;

	int result = build(restoration);

	restoration->contents = NULL;
	if (result == 0)
		return restoration;
	state_restoration_free(restoration);
	return NULL;
}

static void
keep_item(void *item __rte_unused)
{
}

void
state_restoration_free(struct state_restoration *restoration)
{
	if (restoration == NULL)
		return;
	state_entries_clear(&restoration->entries);
	xdp_pin_set_clear(&restoration->subject.pins);
	tdestroy(restoration->tree, keep_item);
	for (struct state_item *item = restoration->items, *next; item != NULL; item = next) {
		next = item->next;
		xdpmd_object_close(item->object);
		xdp_pin_release(item->pin);
		xdp_map_unuse(item->pinned);
		xdp_map_unuse(item->map);
		xdp_resource_put(item->btf != NULL ? &item->btf->resource : NULL);
		free(item);
	}
	free(restoration);
}
