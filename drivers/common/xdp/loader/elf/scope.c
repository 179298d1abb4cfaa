/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/elf/scope.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/maps/contents.h"

static struct xdpmd_object *
object_at(const struct xdp_scope *scope, unsigned int index)
{
	return scope->items[index].program->object;
}

static int
add_item(struct xdp_scope *scope, struct xdp_scope_item item)
{
	struct xdp_scope_item *items = realloc(scope->items, (scope->count + 1) * sizeof(*items));

	if (items == NULL)
		return xdp_fail_memory();
	scope->items = items;
	items[scope->count++] = item;
	xdp_object_get(item.program->object);
	return 0;
}

int
xdp_scope_add(struct xdp_scope *scope, struct xdpmd_program *program)
{
	return add_item(scope, (struct xdp_scope_item){program});
}

struct walk {
	struct xdp_scope *scope;
	const struct xdpmd_object *owner; /* of the slots */
};

static int
add_if_guest(void *context, const struct xdp_change *slot)
{
	const struct walk *walk = context;
	struct xdp_scope_item item = {xdp_guest_find(slot->code), slot->map};

	if (item.program == NULL)
		return 0;

	bool is_new = item.program->object != walk->owner;

	for (unsigned int i = 0; i < walk->scope->count; i++)
		is_new &= walk->scope->items[i].program != item.program;
	memcpy(&item.key, slot->key, sizeof(item.key));

	int result = is_new ? add_item(walk->scope, item) : 0;

	xdpmd_object_close(item.program->object);
	return result;
}

static int
add_guests_of(struct xdp_scope *scope, const struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->map_count && xdp_guests_exist(); i++) {
		const struct xdp_object_map *entry = object->maps[i];

		if (entry->created && xdp_holds_programs(entry->map) &&
		    xdp_map_each_entry(entry->map, add_if_guest, &(struct walk){scope, object}) < 0)
			return xdp_failure();
	}
	return 0;
}

int
xdp_scope_add_guests(struct xdp_scope *scope)
{
	for (unsigned int i = 0; i < scope->count; i++)
		if (!xdp_scope_repeats(scope, i) && add_guests_of(scope, object_at(scope, i)) < 0)
			return xdp_failure();
	return 0;
}

void
xdp_scope_clear(struct xdp_scope *scope)
{
	while (scope->count > 0)
		xdpmd_object_close(object_at(scope, --scope->count));
	free(scope->items);
	scope->items = NULL;
}

bool
xdp_scope_repeats(const struct xdp_scope *scope, unsigned int index)
{
	for (unsigned int i = 0; i < index; i++)
		if (object_at(scope, i) == object_at(scope, index))
			return true;
	return false;
}

static void
name_with_id(const struct xdp_code *code, char word[XDP_PROGRAM_WORD_SIZE])
{
	snprintf(word, XDP_PROGRAM_WORD_SIZE, "%s#%u", code->name, code->resource.id);
}

void
xdp_scope_name(const struct xdp_scope *scope, unsigned int index, char word[XDP_PROGRAM_WORD_SIZE])
{
	const struct xdp_code *code = scope->items[index].program->code;

	snprintf(word, XDP_PROGRAM_WORD_SIZE, "%s", code->name);
	for (unsigned int i = 0; i < scope->count; i++)
		if (i != index && strcmp(scope->items[i].program->code->name, code->name) == 0)
			name_with_id(code, word);
}

int
xdp_scope_find(const struct xdp_scope *scope, const char *word)
{
	struct xdp_names names = {.wanted = word}, matches = {0};
	int found = 0;

	for (unsigned int i = 0; i < scope->count; i++) {
		const struct xdpmd_program *program = scope->items[i].program;
		char full[XDP_PROGRAM_WORD_SIZE];

		name_with_id(program->code, full);
		xdp_names_add(&names, program->code->name);
		if (strcmp(word, program->name) == 0 || strcmp(word, program->code->name) == 0 ||
		    strcmp(word, full) == 0) {
			xdp_names_add(&matches, full);
			found = i;
		}
	}
	if (matches.count > 1)
		return xdp_fail(EINVAL, "several programs are called %s, so write one of: %s", word,
				matches.list);
	return matches.count == 1 ? found : xdp_fail_unknown(&names, "program");
}

typedef void *find_fn(const struct xdpmd_object *object, const char *name);

/* A kind of thing that objects have by name. */
struct kind {
	const char *noun;
	find_fn *find;	       /* it may take other spellings too, and says why it fails */
	find_fn *find_exactly; /* it need do neither */
	bool (*same)(const void *left, const void *right);
};

static void *
find_qualified(const struct xdp_scope *scope, const struct kind *kind, const char *word,
	       struct xdpmd_object **object)
{
	const char *slash = strrchr(word, '/');
	char program[XDP_MAP_WORD_SIZE];

	snprintf(program, sizeof(program), "%.*s", (int)(slash - word), word);

	int index = xdp_scope_find(scope, program);

	if (index < 0)
		return NULL;
	*object = object_at(scope, index);
	return kind->find(*object, slash + 1);
}

static void *
fail_unknown(const struct xdp_scope *scope, const struct kind *kind, const char *word)
{
	struct xdp_names programs = {0};

	for (unsigned int i = 0; i < scope->count; i++)
		xdp_names_add(&programs, scope->items[i].program->name);
	xdp_fail(ENOENT, "there is no %s \"%.100s\" in any of: %s", kind->noun, word,
		 programs.list);
	return NULL;
}

/* Sets `*found`, which starts as NULL, unless nobody has the name. Fails if several do. */
static int
search(const struct xdp_scope *scope, const struct kind *kind, find_fn *find, const char *word,
       struct xdpmd_object **object, void **found)
{
	struct xdp_names choices = {0};
	bool is_ambiguous = false, in_guest = false;

	for (unsigned int i = 0; i < scope->count; i++) {
		if (*found != NULL && !in_guest && scope->items[i].host != NULL)
			break;

		void *other = xdp_scope_repeats(scope, i) ? NULL : find(object_at(scope, i), word);
		char program[XDP_PROGRAM_WORD_SIZE], choice[XDP_MAP_WORD_SIZE];

		if (other == NULL)
			continue;
		xdp_scope_name(scope, i, program);
		snprintf(choice, sizeof(choice), "%s/%.127s", program, word);
		xdp_names_add(&choices, choice);
		if (*found != NULL) {
			is_ambiguous |= !kind->same(*found, other);
			continue;
		}
		*found = other;
		in_guest = scope->items[i].host != NULL;
		*object = object_at(scope, i);
	}
	if (is_ambiguous)
		return xdp_fail(EINVAL,
				"several programs have a %s \"%.100s\", so write one of: %s",
				kind->noun, word, choices.list);
	return 0;
}

/* Other spellings come last, since "a.bss" and even "a/.bss" are among those of any .bss. */
static void *
find(const struct xdp_scope *scope, const struct kind *kind, const char *word,
     struct xdpmd_object **object)
{
	void *found = NULL;

	*object = object_at(scope, 0);
	if (search(scope, kind, kind->find_exactly, word, object, &found) < 0)
		return NULL;
	if (found == NULL && strchr(word, '/') != NULL)
		return find_qualified(scope, kind, word, object);
	if (found == NULL && search(scope, kind, kind->find, word, object, &found) < 0)
		return NULL;
	/* A single object has left a better message. */
	return found != NULL || scope->count == 1 ? found : fail_unknown(scope, kind, word);
}

static void *
find_entry_exactly(const struct xdpmd_object *object, const char *name)
{
	for (uint32_t i = 0; i < object->map_count; i++)
		if (strcmp(object->maps[i]->name, name) == 0)
			return object->maps[i];
	return NULL;
}

static void *
find_entry(const struct xdpmd_object *object, const char *name)
{
	return xdp_object_find_entry(object, name);
}

static bool
same_map(const void *left, const void *right)
{
	const struct xdp_object_map *a = left, *b = right;

	return a->map == b->map;
}

struct xdp_object_map *
xdp_scope_find_entry(const struct xdp_scope *scope, const char *word, struct xdpmd_object **object)
{
	return find(scope, &(struct kind){"map", find_entry, find_entry_exactly, same_map}, word,
		    object);
}

struct xdpmd_map *
xdp_scope_find_map(const struct xdp_scope *scope, const char *word, struct xdpmd_object **object)
{
	const struct xdp_object_map *entry = xdp_scope_find_entry(scope, word, object);

	if (entry == NULL && scope->count == 1)
		xdp_fail_in(xdp_failure(), "%s", (*object)->name);
	return entry != NULL ? xdpmd_object_find_map(*object, entry->name) : NULL;
}

static void *
find_global(const struct xdpmd_object *object, const char *name)
{
	return xdp_object_find_global(object, name);
}

static bool
same_global(const void *left, const void *right)
{
	const struct xdp_symbol *a = left, *b = right;

	return same_map(a->map, b->map) && a->offset == b->offset;
}

struct xdp_symbol *
xdp_scope_find_global(const struct xdp_scope *scope, const char *word, struct xdpmd_object **object)
{
	return find(scope, &(struct kind){"global variable", find_global, find_global, same_global},
		    word, object);
}

void
xdp_scope_name_entry(const struct xdp_scope *scope, unsigned int index,
		     const struct xdp_object_map *entry, char word[XDP_MAP_WORD_SIZE])
{
	struct xdpmd_object *object;
	const struct xdp_object_map *found = xdp_scope_find_entry(scope, entry->name, &object);
	char program[XDP_PROGRAM_WORD_SIZE];

	xdp_scope_name(scope, index, program);
	if (found != NULL && (found->map == entry->map || object == object_at(scope, index)))
		snprintf(word, XDP_MAP_WORD_SIZE, "%s", entry->name);
	else
		snprintf(word, XDP_MAP_WORD_SIZE, "%s/%s", program, entry->name);
}

struct xdpmd_program *
xdp_object_find_for_slot(const struct xdpmd_object *object, const char *word)
{
	struct xdpmd_program *program = xdp_object_find_program(object, word);
	struct xdp_scope guests = {0};

	if (program == NULL && add_guests_of(&guests, object) == 0 && guests.count > 0) {
		int index = xdp_scope_find(&guests, word);

		if (index >= 0) {
			program = guests.items[index].program;
			xdp_object_get(program->object);
		} else if (index == -ENOENT) {
			/* For its message. */
			xdp_object_find_program(object, word);
		}
	}
	xdp_scope_clear(&guests);
	return program;
}

void
xdp_object_name_in_slot(const struct xdpmd_object *object, const struct xdp_code *code,
			char word[XDP_PROGRAM_WORD_SIZE])
{
	snprintf(word, XDP_PROGRAM_WORD_SIZE, "%s", code->name);
	if (xdp_guest_kind_of(code) == XDP_NO_GUEST || xdp_origin_of(code)->file == object->file)
		return;

	const struct xdpmd_program *found = xdp_object_find_for_slot(object, word);

	if (found == NULL || found->object == object)
		name_with_id(code, word);
	else
		xdpmd_object_close(found->object);
}
