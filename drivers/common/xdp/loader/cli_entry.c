/* SPDX-License-Identifier: BSD-3-Clause */

/* An object's programs, and single entries of its maps, named on a command line. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/loader/loader.h"
#include "xdp/loader/maps_file/entry_list.h"

static bool
is_json(const char *word)
{
	const char *digits = word + (*word == '-');

	if (*word != '\0' && strchr("{\"", *word) != NULL)
		return true;
	/* An IPv6 address may be in brackets. */
	if (*word == '[')
		return strchr(word, ':') == NULL || strpbrk(word, "\"{") != NULL;
	return strcmp(word, "true") == 0 || strcmp(word, "false") == 0 ||
	       (*digits >= '1' && digits[strspn(digits, "0123456789")] == '\0');
}

static void
print_member(FILE *out, const char *name, const char *word)
{
	fprintf(out, "\"%s\": ", name);
	if (is_json(word))
		fputs(word, out);
	else
		xdp_json_print_text(out, word);
}

static char *
make_entry_text(const char *key, const char *value, size_t *size)
{
	char *text = NULL;
	FILE *out = open_memstream(&text, size);

	if (out == NULL)
		return NULL;
	putc('{', out);
	if (key != NULL)
		print_member(out, "key", key);
	fputs(key != NULL && value != NULL ? ", " : "", out);
	if (value != NULL)
		print_member(out, "value", value);
	putc('}', out);
	if (fclose(out) == 0)
		return text;
	free(text);
	return NULL;
}

/* Returns a list of exactly one entry, whose ports are resolved. */
static struct xdp_entry_list *
read_cli_entry(struct xdpmd_object *object, const struct xdpmd_map *map, const char *key,
	       const char *value)
{
	size_t size;
	char *text = make_entry_text(key, value, &size);

	if (text == NULL) {
		xdp_fail_memory();
		return NULL;
	}

	struct xdp_reader reader = {{text, 1}, object, text, size};
	struct xdp_entry_list *list = xdp_entry_list_read_one(&reader, map, value != NULL);
	int result = list != NULL ? xdp_json_end(&reader.json) : xdp_failure();

	free(text);
	if (list != NULL && result == 0)
		result = list->count > 0 ? xdp_entry_resolve(TAILQ_FIRST(&list->entries))
					 : xdp_fail(EINVAL, "an error is not a value");
	if (result == 0)
		return list;
	xdp_entry_list_free(list);
	xdp_fail_in(result, "map %s", map->name);
	return NULL;
}

/* The word is a key, but for a Bloom filter the value that is asked about. */
static struct xdp_entry_list *
read_question(struct xdpmd_object *object, const struct xdpmd_map *map, const char *word)
{
	if (map->attr.type != BPF_MAP_TYPE_BLOOM_FILTER)
		return read_cli_entry(object, map, word, NULL);
	if (word != NULL)
		return read_cli_entry(object, map, NULL, word);
	xdp_fail(EINVAL, "map %s, a bloom_filter, needs a value to look for", map->name);
	return NULL;
}

static int
look_up(struct xdpmd_map *map, struct xdp_entry *entry)
{
	if (map->attr.type != BPF_MAP_TYPE_XSKMAP)
		return xdpmd_map_lookup(map, map->attr.key_size > 0 ? entry->key : NULL,
					entry->value);

	/* As in the kernel, the API cannot look a socket up. */
	struct xdp_run *run = xdp_cpu_enter();
	const struct xdp_target *target = xdp_map_target(map, *(uint32_t *)entry->key);

	if (target != NULL)
		memcpy(entry->value, &target->value, sizeof(target->value));
	xdp_cpu_leave(run);
	return target != NULL ? 0 : xdp_fail(ENOENT, "map %s: no such entry", map->name);
}

int
xdp_cli_lookup(struct xdpmd_object *object, struct xdpmd_map *map, const char *key,
	       unsigned int flags, FILE *out)
{
	struct xdp_entry_list *list = read_question(object, map, key);

	if (list == NULL)
		return xdp_failure();

	struct xdp_entry *entry = TAILQ_FIRST(&list->entries);
	int result = look_up(map, entry);

	if (result == 0)
		result = xdp_dump_entry(object, map, entry->key, entry->value, flags, out);
	if (result == 0)
		putc('\n', out);
	xdp_entry_list_free(list);
	return result;
}

int
xdp_cli_update(struct xdpmd_object *object, struct xdpmd_map *map, const char *key,
	       const char *value)
{
	struct xdp_entry_list *list = read_cli_entry(object, map, key, value);
	unsigned int line;

	if (list == NULL)
		return xdp_failure();

	int result = xdp_entry_list_each_program(list, xdp_program_load);

	if (result == 0)
		result = xdp_entry_list_store(list, map, false, &line);
	xdp_entry_list_free(list);
	return result;
}

int
xdp_cli_delete(struct xdpmd_object *object, struct xdpmd_map *map, const char *key)
{
	struct xdp_entry_list *list = read_question(object, map, key);

	if (list == NULL)
		return xdp_failure();

	struct xdp_entry *entry = TAILQ_FIRST(&list->entries);
	bool pops = map->attr.key_size == 0 && map->attr.type != BPF_MAP_TYPE_BLOOM_FILTER;
	int result = pops ? xdpmd_map_lookup_and_delete(map, NULL, entry->value)
			  : xdpmd_map_delete(map, entry->key);

	xdp_entry_list_free(list);
	return result;
}

int
xdp_cli_slot_key(struct xdpmd_object *object, const struct xdpmd_map *map, const char *word,
		 uint32_t *key)
{
	if (!xdp_holds_programs(map))
		return xdp_fail(EINVAL, "map %s: type %s holds no programs", map->name,
				xdp_map_type_name(map->attr.type));

	struct xdp_entry_list *list = read_cli_entry(object, map, word, NULL);

	if (list == NULL)
		return xdp_failure();
	memcpy(key, TAILQ_FIRST(&list->entries)->key, sizeof(*key));
	xdp_entry_list_free(list);
	return 0;
}

struct xdpmd_program *
xdp_cli_find_program(struct xdpmd_object *object, const char *name)
{
	struct xdpmd_program *program = xdpmd_object_find_program(object, name);

	if (program == NULL && xdp_failure() == -EINVAL)
		xdp_fail(EINVAL, "%s (with --prog)", xdpmd_last_error());
	return program;
}
