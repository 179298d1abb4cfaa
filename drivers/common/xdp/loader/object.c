/* SPDX-License-Identifier: BSD-3-Clause */

/* The life of an object: opening, loading and closing. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/input.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/loader/maps_file/maps_file.h"

static int
read_object(struct xdpmd_object *object, char *image, size_t size)
{
	if (xdp_elf_open(&object->elf, image, size) < 0 ||
	    xdp_types_read(&object->elf, &object->types) < 0 || xdp_read_code(object) < 0 ||
	    xdp_read_code_notes(object) < 0 || xdp_read_btf_maps(object) < 0 ||
	    xdp_read_legacy_maps(object) < 0)
		return -errno;
	return xdp_read_globals(object);
}

/* Takes over `image`. A NULL one passes its error on. */
static struct xdpmd_object *
open_image(char *image, size_t size, const char *name)
{
	if (image == NULL) {
		xdp_fail_in(-errno, "%s", name);
		return NULL;
	}

	struct xdpmd_object *object = calloc(1, sizeof(*object));
	char *copy = strdup(name);

	if (object == NULL || copy == NULL) {
		free(object);
		free(copy);
		free(image);
		xdp_fail_memory();
		return NULL;
	}
	object->references = 1;
	pthread_mutex_init(&object->load_lock, NULL);
	object->name = copy;

	int result = read_object(object, image, size);

	if (result == 0)
		return object;
	xdpmd_object_close(object);
	xdp_fail_in(result, "%s", name);
	return NULL;
}

struct xdpmd_object *
xdpmd_object_open(const char *path)
{
	size_t size = 0;
	char *image = xdp_input_read_path(path, XDP_OBJECT_SIZE_MAX, &size);

	return open_image(image, size, path);
}

struct xdpmd_object *
xdp_object_open_fd(int fd, const char *name)
{
	size_t size = 0;
	char *image = xdp_input_read(fd, XDP_OBJECT_SIZE_MAX, &size);

	return open_image(image, size, name);
}

struct xdpmd_object *
xdpmd_object_open_memory(const void *bytes, size_t size, const char *name)
{
	char *image = NULL;

	if (xdp_input_check_size(size, XDP_OBJECT_SIZE_MAX) == 0) {
		image = malloc(size);
		if (image != NULL)
			memcpy(image, bytes, size);
		else
			xdp_fail_memory();
	}
	return open_image(image, size, name != NULL ? name : "object");
}

struct xdpmd_object *
xdp_object_get(struct xdpmd_object *object)
{
	__atomic_add_fetch(&object->references, 1, __ATOMIC_RELAXED);
	return object;
}

void
xdpmd_object_close(struct xdpmd_object *object)
{
	if (object == NULL || __atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL) > 0)
		return;

	/* Callers close on their way out of a failure. */
	int error = errno;

	xdp_maps_file_free(object->maps_file);
	xdp_object_free_maps(object);
	for (uint32_t i = 0; i < object->program_count; i++)
		xdp_code_put(object->programs[i].code);
	for (uint32_t i = 0; i < object->insn_count; i++)
		free(object->notes[i].refusal);
	free(object->programs);
	free(object->notes);
	free(object->insns);
	xdp_types_put(object->types);
	xdp_elf_close(&object->elf);
	pthread_mutex_destroy(&object->load_lock);
	free(object->name);
	free(object);
	errno = error;
}

const char *
xdp_object_name(const struct xdpmd_object *object)
{
	return object->name;
}

bool
xdp_object_has_maps_file(const struct xdpmd_object *object)
{
	return object->maps_file != NULL;
}

void
xdp_object_interpret(struct xdpmd_object *object)
{
	object->interpret = true;
}

void
xdp_object_defer_interfaces(struct xdpmd_object *object)
{
	object->defer_interfaces = true;
}

int
xdp_object_resolve_interfaces(struct xdpmd_object *object)
{
	pthread_mutex_lock(&object->load_lock);
	object->defer_interfaces = false;

	int result = object->maps_filled ? xdp_maps_file_store(object->maps_file, true) : 0;

	pthread_mutex_unlock(&object->load_lock);
	return result;
}

int
xdp_object_check_unloaded(const struct xdpmd_object *object)
{
	if (object->loading_began)
		return xdp_fail(EBUSY, "%s: too late, since its maps are created", object->name);
	return 0;
}

static int
fill_slots(const struct xdp_object_map *entry)
{
	const struct xdp_slot *slot;

	SLIST_FOREACH(slot, &entry->slots, next) {
		int result = 0;

		if (slot->program != NULL)
			result = xdpmd_map_update_program(entry->map, &slot->key, NULL,
							  slot->program);
		else if (slot->inner->created)
			result = xdpmd_map_update_inner(entry->map, &slot->key, slot->inner->map);
		if (result < 0)
			return xdp_fail_in(result, "initial value %u", slot->key);
	}
	return 0;
}

static int
fill_maps(struct xdpmd_object *object)
{
	for (uint32_t i = 0; i < object->map_count; i++)
		if (object->maps[i]->created && fill_slots(object->maps[i]) < 0)
			return xdp_fail_in(-errno, "%s", object->name);
	if (xdp_maps_file_store(object->maps_file, !object->defer_interfaces) < 0)
		return -errno;
	object->maps_filled = true;
	return 0;
}

static int
compile_programs(struct xdpmd_object *object, const struct xdpmd_program *wanted)
{
	if (wanted != NULL && wanted->object != object)
		return xdp_fail(EINVAL, "program %s belongs to another object", wanted->name);
	if (xdp_object_create_maps(object) < 0)
		return -errno;
	for (uint32_t i = 0; i < object->program_count; i++) {
		struct xdpmd_program *program = &object->programs[i];

		if ((wanted == NULL || program == wanted || program->in_map) &&
		    xdp_program_compile(program) < 0)
			return -errno;
	}
	return 0;
}

/* Entries are stored last, when little can fail any more: others may be using the maps. */
int
xdpmd_object_load(struct xdpmd_object *object, struct xdpmd_program *program)
{
	pthread_mutex_lock(&object->load_lock);

	int result = compile_programs(object, program);

	if (result < 0)
		xdp_fail_in(result, "%s", object->name);
	else if (!object->maps_filled)
		result = fill_maps(object);
	pthread_mutex_unlock(&object->load_lock);
	return result;
}

int
xdp_program_load(struct xdpmd_program *program)
{
	return xdpmd_object_load(program->object, program);
}

int
xdpmd_map_update_program(struct xdpmd_map *map, const void *key, const void *value,
			 const struct xdpmd_program *program)
{
	if (program->code == NULL)
		return xdp_fail(EINVAL, "program %s is not loaded", program->name);
	return xdp_map_update_code(map, key, value, program->code);
}
