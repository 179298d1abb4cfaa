/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/maps_file/maps_file.h"

#include <errno.h>
#include <iconv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/loader/maps_file/cpu_values.h"
#include "xdp/loader/maps_file/routing.h"
#include "xdp/maps/change.h"
#include "xdp/maps/shared.h"

#define UTF8_BOM "\xef\xbb\xbf"

/* A counter that is in use never stays as it was stored. */
#define CONFIRMATIONS_MAX 8

struct contents {
	TAILQ_ENTRY(contents) link;
	struct xdp_object_map *owner;
	struct xdp_entry_list *list;
};

/* New bytes for one global variable or, without a symbol, for all of a section. */
struct setting {
	STAILQ_ENTRY(setting) link;
	struct xdp_object_map *owner;
	struct xdp_symbol *symbol;
	uint32_t offset;
	uint32_t size;
	struct setting *made_before; /* while it can be undone */
	uint8_t bytes[];	     /* the new ones, then room for those that they replace */
};

struct xdp_maps_file {
	char *name;
	TAILQ_HEAD(contents_list, contents) maps;
	STAILQ_HEAD(, setting) settings;
	struct xdp_routing routing;
	size_t name_count;
	size_t entry_count;
	bool replaces;
	bool sets_variables; /* in storing, as the object is loaded already */
	struct setting *last_made;
};

static void
drop_contents(struct xdp_maps_file *file, struct contents *contents)
{
	TAILQ_REMOVE(&file->maps, contents, link);
	xdp_entry_list_free(contents->list);
	free(contents);
}

void
xdp_maps_file_free(struct xdp_maps_file *file)
{
	if (file == NULL)
		return;
	while (!TAILQ_EMPTY(&file->maps))
		drop_contents(file, TAILQ_FIRST(&file->maps));
	for (struct setting *setting = STAILQ_FIRST(&file->settings), *next; setting != NULL;
	     setting = next) {
		next = STAILQ_NEXT(setting, link);
		free(setting);
	}
	xdp_routing_clear(&file->routing);
	free(file->name);
	free(file);
}

static int
count_name(struct xdp_maps_file *file)
{
	if (++file->name_count > XDP_MAPS_FILE_NAMES_MAX)
		return xdp_fail(E2BIG, "names more than the limit of %u maps and variables",
				XDP_MAPS_FILE_NAMES_MAX);
	return 0;
}

static struct setting *
add_setting(struct xdp_maps_file *file, struct xdp_reader *reader, struct xdp_object_map *owner,
	    struct xdp_symbol *symbol)
{
	uint32_t size = symbol != NULL ? symbol->size : owner->map->attr.value_size;
	struct setting *setting = xdp_reader_allocate(reader, sizeof(*setting) + (size_t)2 * size);

	if (setting == NULL)
		return NULL;
	setting->owner = owner;
	setting->symbol = symbol;
	setting->offset = symbol != NULL ? symbol->offset : 0;
	setting->size = size;
	STAILQ_INSERT_TAIL(&file->settings, setting, link);
	return setting;
}

/* A dump has the constants too, and may be loaded back. */
static int
check_setting(const struct setting *setting)
{
	const struct xdpmd_map *map = setting->owner->map;

	if (xdp_map_is_sealed(map) &&
	    memcmp(map->values + setting->offset, setting->bytes, setting->size) != 0)
		return xdp_fail(EPERM, "is constant once the object is loaded");
	return 0;
}

static int
read_global(struct xdp_maps_file *file, struct xdp_reader *reader, struct xdp_symbol *symbol)
{
	const struct xdp_btf *btf = reader->object->btf;
	struct setting *setting = add_setting(file, reader, symbol->map, symbol);
	struct xdp_layout layout;

	if (setting == NULL || xdp_layout_init(&layout, btf != NULL ? btf->types : NULL,
					       symbol->type_id, symbol->size) < 0)
		return xdp_failure();

	json_t *value = xdp_json_value(&reader->json);
	int result =
		value != NULL ? xdp_layout_parse(&layout, value, setting->bytes) : xdp_failure();

	json_decref(value);
	xdp_layout_free(&layout);
	return result < 0 ? result : check_setting(setting);
}

static int
read_globals(struct xdp_maps_file *file, struct xdp_reader *reader)
{
	char name[XDP_JSON_NAME_SIZE];
	int more;

	for (size_t i = 0; (more = xdp_json_member(&reader->json, i, name)) > 0; i++) {
		struct xdp_symbol *symbol =
			reader->scope != NULL
				? xdp_scope_find_global(reader->scope, name, &reader->object)
				: xdp_object_find_global(reader->object, name);

		if (symbol == NULL || count_name(file) < 0)
			return xdp_failure();
		if (read_global(file, reader, symbol) < 0)
			return xdp_fail_in(xdp_failure(), "%s", name);
		file->entry_count++;
	}
	return more;
}

/* The one entry of .data and its like must be in place before the programs are compiled. */
static int
turn_into_settings(struct xdp_maps_file *file, struct xdp_reader *reader, struct contents *contents)
{
	const struct xdp_entry *entry;

	TAILQ_FOREACH(entry, &contents->list->entries, link) {
		struct setting *setting = add_setting(file, reader, contents->owner, NULL);

		if (setting == NULL)
			return xdp_failure();
		if (*(const uint32_t *)entry->key != 0)
			return xdp_fail(EINVAL, "its only key is 0");
		memcpy(setting->bytes, entry->value, setting->size);
		if (check_setting(setting) < 0)
			return xdp_failure();
	}
	drop_contents(file, contents);
	return 0;
}

/* A client's constants have no section here, but its loader has frozen them. */
static bool
is_one_value(const struct xdp_object_map *owner)
{
	const struct xdpmd_map *map = owner->map;

	return owner->section != NULL ||
	       (xdp_map_is_sealed(map) && map->attr.type == BPF_MAP_TYPE_ARRAY &&
		map->attr.max_entries == 1);
}

static int
read_map(struct xdp_maps_file *file, struct xdp_reader *reader, struct xdp_object_map *owner)
{
	struct contents *contents = xdp_reader_allocate(reader, sizeof(*contents));

	if (contents == NULL)
		return xdp_failure();
	TAILQ_INSERT_TAIL(&file->maps, contents, link);
	contents->owner = owner;
	reader->cpu_choice = xdp_cpu_choice_for(reader->cpu_choices, owner);
	contents->list = xdp_entry_list_read(reader, owner->map);
	if (contents->list == NULL)
		return xdp_failure();
	file->entry_count += contents->list->count;
	if (contents->list->max_entries != 0 &&
	    xdp_object_check_size(owner, contents->list->max_entries) < 0)
		return xdp_failure();
	if (is_one_value(owner) && contents->list->count > 0)
		return turn_into_settings(file, reader, contents);
	return 0;
}

static int
read_cpu_choices(const struct xdp_maps_file *file, struct xdp_reader *reader)
{
	if (reader->cpu_choices != NULL)
		return xdp_fail(EINVAL, "is given twice");
	if (!TAILQ_EMPTY(&file->maps))
		return xdp_fail(EINVAL, "must come before the maps");
	reader->cpu_choices = xdp_cpu_choices_read(reader);
	return reader->cpu_choices != NULL ? 0 : xdp_failure();
}

/* Names that start with @ cannot be those of maps. */
static int
read_directive(struct xdp_maps_file *file, struct xdp_reader *reader, const char *name)
{
	if (strcmp(name, "@globals") == 0)
		return read_globals(file, reader);
	if (strcmp(name, "@routes") == 0)
		return xdp_routing_read_routes(&file->routing, reader);
	if (strcmp(name, "@neighbours") == 0 || strcmp(name, "@neighbors") == 0)
		return xdp_routing_read_neighbours(&file->routing, reader);
	if (strcmp(name, "@other_cpus") == 0)
		return read_cpu_choices(file, reader);
	if (strcmp(name, "@comment") == 0)
		return xdp_json_skip(&reader->json);
	return xdp_fail(
		EINVAL,
		"is unknown: there are @globals, @routes, @neighbours, @other_cpus and @comment");
}

static int
fail_unknown_map(const struct xdpmd_object *object, const char *name)
{
	const struct xdp_symbol *symbol =
		xdp_elf_find_symbol(&object->elf, name, XDP_ELF_ANY_SECTION);

	if (symbol != NULL && symbol->map != NULL)
		return xdp_fail(ENOENT, "%s is a variable, not a map: put it under \"@globals\"",
				name);
	return xdp_failure();
}

static int
read_member(struct xdp_maps_file *file, struct xdp_reader *reader, const char *name)
{
	if (count_name(file) < 0)
		return xdp_failure();
	if (*name == '@')
		return read_directive(file, reader, name) < 0
			       ? xdp_fail_in(xdp_failure(), "%s", name)
			       : 0;

	struct xdp_object_map *owner = xdp_reader_find_entry(reader, name);

	if (owner == NULL)
		return fail_unknown_map(reader->object, name);
	return read_map(file, reader, owner) < 0 ? xdp_fail_in(xdp_failure(), "map %s", name) : 0;
}

static int
read_members(struct xdp_maps_file *file, struct xdp_reader *reader)
{
	char name[XDP_JSON_NAME_SIZE];
	int more;

	if (memchr(reader->text, '\0', reader->size) != NULL)
		return xdp_fail(EINVAL, "is binary, not JSON text");
	if (strncmp(reader->text, UTF8_BOM, strlen(UTF8_BOM)) == 0)
		reader->json.next += strlen(UTF8_BOM);
	if (xdp_json_peek(&reader->json) == '[')
		return xdp_fail(EINVAL, "a list of entries needs the name of its map: "
					"write {\"NAME\": [...]}");
	for (size_t i = 0; (more = xdp_json_member(&reader->json, i, name)) > 0; i++)
		if (read_member(file, reader, name) < 0)
			return xdp_failure();
	return more < 0 ? more : xdp_json_end(&reader->json);
}

/* Windows PowerShell saves output that way. */
static int
convert_utf16(char **text, size_t *size)
{
	if (strncmp(*text, "\xff\xfe", 2) != 0 && strncmp(*text, "\xfe\xff", 2) != 0)
		return 0;

	size_t room = *size / 2 * 3, left = *size;
	char *converted = calloc(1, room + 1), *in = *text, *out = converted;

	if (converted == NULL)
		return xdp_fail_memory();

	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool opened = (intptr_t)converter != -1;
	bool done = opened && iconv(converter, &in, &left, &out, &room) == 0;

	if (opened)
		iconv_close(converter);
	free(*text);
	*text = converted;
	*size = out - converted;
	return done ? 0 : xdp_fail(EINVAL, "is UTF-16 that cannot be read: save it as UTF-8");
}

static int
read_text(struct xdp_maps_file *file, struct xdpmd_object *object, const struct xdp_scope *scope,
	  const char *text, size_t size)
{
	struct xdp_reader reader = {{text, 1},		object,	       text, size,
				    .name = file->name, .scope = scope};
	int result = read_members(file, &reader);

	json_decref(reader.cpu_choices);
	return result < 0 ? xdp_fail_in(result, "%s:%u", file->name, reader.json.line) : 0;
}

static struct xdp_maps_file *
read_file(struct xdpmd_object *object, const struct xdp_scope *scope, char *text, size_t size,
	  const char *name)
{
	if (text == NULL || convert_utf16(&text, &size) < 0) {
		xdp_fail_in(xdp_failure(), "%s", name);
		free(text);
		return NULL;
	}

	struct xdp_maps_file *file = calloc(1, sizeof(*file));

	if (file != NULL) {
		TAILQ_INIT(&file->maps);
		STAILQ_INIT(&file->settings);
		xdp_routing_clear(&file->routing);
		file->name = strdup(name);
	}

	int result = file != NULL && file->name != NULL ? read_text(file, object, scope, text, size)
							: xdp_fail_memory();

	free(text);
	if (result == 0)
		return file;
	xdp_maps_file_free(file);
	return NULL;
}

struct xdp_maps_file *
xdp_maps_file_read(struct xdpmd_object *object, char *text, size_t size, const char *name)
{
	return read_file(object, NULL, text, size, name);
}

struct xdp_maps_file *
xdp_maps_file_read_in(const struct xdp_scope *scope, char *text, size_t size, const char *name)
{
	return read_file(scope->items[0].program->object, scope, text, size, name);
}

static int
apply_settings(struct xdp_maps_file *file)
{
	struct setting *setting;

	STAILQ_FOREACH(setting, &file->settings, link) {
		const struct xdpmd_map *map = setting->owner->map;

		if (xdp_map_is_sealed(map))
			continue;
		if (file->sets_variables)
			memcpy(setting->bytes + setting->size, map->values + setting->offset,
			       setting->size);
		if (xdp_global_set(setting->owner, setting->symbol, setting->bytes) < 0)
			return xdp_failure();
		setting->made_before = file->last_made;
		file->last_made = setting;
	}
	return 0;
}

static void
undo_settings(const struct xdp_maps_file *file)
{
	for (const struct setting *setting = file->last_made; setting != NULL;
	     setting = setting->made_before)
		xdp_global_set(setting->owner, setting->symbol, setting->bytes + setting->size);
}

static int
mark_program(struct xdpmd_program *program)
{
	program->in_map = true;
	return 0;
}

int
xdp_maps_file_prepare(struct xdp_maps_file *file)
{
	const struct contents *contents;

	if (apply_settings(file) < 0)
		return xdp_failure();
	file->last_made = NULL;
	TAILQ_FOREACH(contents, &file->maps, link) {
		if (contents->list->max_entries != 0 && !contents->owner->created) {
			contents->owner->map->attr.max_entries = contents->list->max_entries;
			contents->owner->map->size_chosen = true;
		}
		xdp_entry_list_each_program(contents->list, mark_program);
		contents->owner->gets_programs |=
			contents->list->count > 0 &&
			xdp_map_value_kind(contents->owner->map) == XDP_VALUES_PROGRAMS;
	}
	return 0;
}

static bool
is_due(const struct contents *contents, bool with_ports)
{
	return with_ports || !xdp_entry_list_needs_ports(contents->owner->map);
}

static int
confirm(const struct xdp_maps_file *file)
{
	const struct contents *contents;
	bool again = true;

	for (unsigned int round = 0; again && round < CONFIRMATIONS_MAX; round++) {
		xdp_synchronize();
		again = false;
		TAILQ_FOREACH(contents, &file->maps, link) {
			int count = xdp_entry_list_confirm(contents->list, contents->owner->map);

			if (count < 0)
				return xdp_fail_in(count, "%s:%u", file->name,
						   contents->list->line);
			again |= count > 0;
		}
	}
	return 0;
}

static int
store_due(struct xdp_maps_file *file, bool with_ports, bool in_use)
{
	struct contents *contents;
	unsigned int line = 0;

	TAILQ_FOREACH(contents, &file->maps, link) {
		const struct xdp_object_map *owner = contents->owner;

		if (!is_due(contents, with_ports))
			continue;
		if (owner->refusal != NULL && contents->list->count > 0)
			return xdp_fail(EOPNOTSUPP, "%s: %s", file->name, owner->refusal);
		if (xdp_entry_list_store(contents->list, owner->map, in_use || owner->borrowed,
					 &line) < 0)
			return xdp_fail_in(xdp_failure(), "%s:%u", file->name, line);
	}
	if (file->replaces && confirm(file) < 0)
		return xdp_failure();
	if (with_ports && xdp_routing_store(&file->routing, &line) < 0)
		return xdp_fail_in(xdp_failure(), "%s:%u", file->name, line);
	return file->sets_variables ? apply_settings(file) : 0;
}

/* Only maps that running programs may be using are worth putting back as they were. */
static int
settle(struct xdp_maps_file *file, bool with_ports, bool in_use, int result)
{
	char failure[XDP_ERROR_SIZE];
	const char *spoilt = NULL;

	snprintf(failure, sizeof(failure), "%s", xdpmd_last_error());
	if (result < 0) {
		undo_settings(file);
		xdp_routing_undo(&file->routing);
	}
	for (struct contents *contents = TAILQ_LAST(&file->maps, contents_list), *previous;
	     contents != NULL; contents = previous) {
		previous = TAILQ_PREV(contents, contents_list, link);
		if ((in_use || contents->owner->borrowed) &&
		    !xdp_entry_list_settle(contents->list, contents->owner->map, result < 0))
			spoilt = contents->owner->name;
		if (result == 0 && is_due(contents, with_ports))
			drop_contents(file, contents);
	}
	if (result < 0 && file->replaces)
		confirm(file);
	if (result == 0 && with_ports)
		xdp_routing_clear(&file->routing);
	if (spoilt != NULL)
		return xdp_fail(-result, "%s; and map %s could not be put back as it was", failure,
				spoilt);
	return result < 0 ? xdp_fail(-result, "%s", failure) : 0;
}

int
xdp_maps_file_store(struct xdp_maps_file *file, bool with_ports, bool in_use,
		    int (*last_step)(void *context), void *context)
{
	xdp_transaction_begin();

	int result = file != NULL ? store_due(file, with_ports, in_use) : 0;

	if (result == 0 && last_step != NULL)
		result = last_step(context);
	result = xdp_transaction_settle(result);
	if (file != NULL)
		result = settle(file, with_ports, in_use, result);
	xdp_transaction_end();
	return result;
}

bool
xdp_maps_file_is_stored(const struct xdp_maps_file *file)
{
	return file == NULL || (TAILQ_EMPTY(&file->maps) && file->routing.count == 0);
}

int
xdp_maps_file_apply(struct xdp_maps_file *file)
{
	const size_t count = file->entry_count + file->routing.count;
	const struct contents *contents;

	TAILQ_FOREACH(contents, &file->maps, link)
		if (xdp_entry_list_each_program(contents->list, xdp_program_load) < 0)
			return xdp_failure();
	file->sets_variables = true;
	if (xdp_maps_file_store(file, true, true, NULL, NULL) < 0)
		return xdp_failure();
	return RTE_MIN(count, (size_t)INT32_MAX);
}

/* A file may name a map several times. */
static void
gather(struct xdp_maps_file *file, struct contents *first)
{
	for (struct contents *other = TAILQ_NEXT(first, link), *next; other != NULL; other = next) {
		next = TAILQ_NEXT(other, link);
		if (other->owner->map != first->owner->map)
			continue;
		TAILQ_CONCAT(&first->list->entries, &other->list->entries, link);
		first->list->count += other->list->count;
		drop_contents(file, other);
	}
}

/* Where there is room, stale entries stay until every map has its new ones: they join `last`. */
static int
add_stale(struct xdp_maps_file *file, struct contents *contents, struct contents_list *last)
{
	struct xdpmd_map *map = contents->owner->map;
	struct contents *stale = calloc(1, sizeof(*stale));
	unsigned int line = contents->list->line;

	if (stale == NULL)
		return xdp_fail_memory();
	stale->owner = contents->owner;
	stale->list = xdp_entry_list_new();

	int result = stale->list != NULL
			     ? xdp_entry_list_find_stale(contents->list, map, stale->list, &line)
			     : xdp_failure();

	if (result == 0 && xdp_entry_list_needs_room(contents->list, map, stale->list))
		TAILQ_INSERT_BEFORE(contents, stale, link);
	else
		TAILQ_INSERT_TAIL(last, stale, link);
	return result < 0 ? xdp_fail_in(result, "%s:%u", file->name, line) : 0;
}

int
xdp_maps_file_replace(struct xdp_maps_file *file)
{
	/* Two at once could leave a map with the entries of neither file. */
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	struct contents_list last = TAILQ_HEAD_INITIALIZER(last);
	int result = 0;

	pthread_mutex_lock(&turn);
	file->replaces = true;
	for (struct contents *contents = TAILQ_FIRST(&file->maps); contents != NULL && result == 0;
	     contents = TAILQ_NEXT(contents, link)) {
		gather(file, contents);
		if (contents->owner->created &&
		    xdp_map_value_kind(contents->owner->map) != XDP_VALUES_EVENTS)
			result = add_stale(file, contents, &last);
	}
	TAILQ_CONCAT(&file->maps, &last, link);
	if (result == 0)
		result = xdp_maps_file_apply(file);
	pthread_mutex_unlock(&turn);
	return result;
}
