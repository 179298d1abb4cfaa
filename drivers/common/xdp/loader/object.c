/* SPDX-License-Identifier: BSD-3-Clause */

/* The life of an object: opening, loading and closing. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/input.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/loader/loader.h"
#include "xdp/loader/maps_file/maps_file.h"

static int
read_object(struct xdpmd_object *object)
{
	const struct xdp_object_file *file = object->file;

	if (xdp_elf_open(&object->elf, file->image, file->size) < 0 || xdp_read_btf(object) < 0 ||
	    xdp_read_code(object) < 0 || xdp_read_code_notes(object) < 0 ||
	    xdp_read_btf_maps(object) < 0 || xdp_read_legacy_maps(object) < 0)
		return xdp_failure();
	return xdp_read_globals(object);
}

static void
destroy(struct xdpmd_object *object)
{
	xdp_maps_file_free(object->maps_file);
	xdp_object_free_maps(object);
	for (uint32_t i = 0; i < object->program_count; i++)
		xdp_code_put(object->programs[i].code);
	for (uint32_t i = 0; i < object->insn_count; i++)
		free(object->notes[i].refusal);
	free(object->programs);
	free(object->left_out);
	free(object->notes);
	free(object->insns);
	xdp_resource_put(object->btf != NULL ? &object->btf->resource : NULL);
	xdp_elf_close(&object->elf);
	pthread_mutex_destroy(&object->load_lock);
	xdp_resource_put(&object->file->resource);
	free(object);
}

struct xdpmd_object *
xdp_object_new(char *image, size_t size, const char *name)
{
	struct xdp_object_file *file = xdp_object_file_new(image, size, name);
	struct xdpmd_object *object = file != NULL ? calloc(1, sizeof(*object)) : NULL;

	if (object == NULL) {
		xdp_resource_put(file != NULL ? &file->resource : NULL);
		xdp_fail_memory();
		return NULL;
	}
	object->references = 1;
	object->destroy = destroy;
	pthread_mutex_init(&object->load_lock, NULL);
	object->file = file;
	object->name = file->name;
	return object;
}

/* Takes over `image`. A NULL one passes its error on. */
static struct xdpmd_object *
open_image(char *image, size_t size, const char *name)
{
	if (image == NULL) {
		xdp_fail_in(xdp_failure(), "%s", name);
		return NULL;
	}

	struct xdpmd_object *object = xdp_object_new(image, size, name);

	if (object == NULL)
		return NULL;

	int result = read_object(object);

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

const char *
xdp_object_name(const struct xdpmd_object *object)
{
	return object->name;
}

const struct xdp_btf *
xdp_object_btf(const struct xdpmd_object *object)
{
	return object->btf;
}

bool
xdp_object_same_file(const struct xdpmd_object *a, const struct xdpmd_object *b)
{
	return strcmp(a->name, b->name) == 0 ||
	       (a->file->size == b->file->size &&
		memcmp(a->file->image, b->file->image, a->file->size) == 0);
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

static void
note_awaiting(struct xdpmd_object *object, bool awaits)
{
	__atomic_store_n(&object->awaits_ports, awaits, __ATOMIC_RELAXED);
}

static int
end_awaiting(void *object)
{
	note_awaiting(object, false);
	return 0;
}

int
xdp_object_resolve_interfaces(struct xdpmd_object *object)
{
	int result = 0;

	pthread_mutex_lock(&object->load_lock);
	object->defer_interfaces = false;
	if (object->maps_filled)
		result = xdp_maps_file_store(object->maps_file, true, true, end_awaiting, object);
	note_awaiting(object, result < 0);
	pthread_mutex_unlock(&object->load_lock);
	return result;
}

struct filling {
	struct xdpmd_object *object;
	struct xdp_handover *handover;
};

static int
complete(void *context)
{
	const struct filling *filling = context;

	return xdp_handover_complete(filling->handover, filling->object);
}

static int
fill_maps(struct xdpmd_object *object, struct xdp_handover *handover)
{
	int result = xdp_handover_begin(handover, object);

	if (result == 0)
		result = xdp_maps_file_store(object->maps_file, !object->defer_interfaces, false,
					     complete, &(struct filling){object, handover});
	xdp_handover_settle(object, result == 0);
	object->maps_filled = result == 0;
	note_awaiting(object, !xdp_maps_file_is_stored(object->maps_file));
	return result;
}

/* Entries are stored last, when little can fail any more: others may be using the maps. */
int
xdp_object_load_over(struct xdpmd_object *object, struct xdpmd_program *program,
		     struct xdp_handover *handover)
{
	pthread_mutex_lock(&object->load_lock);

	int result = xdp_object_compile(object, program);

	if (result == 0 && !object->maps_filled)
		result = fill_maps(object, handover);
	pthread_mutex_unlock(&object->load_lock);
	return result;
}

int
xdpmd_object_load(struct xdpmd_object *object, struct xdpmd_program *program)
{
	struct xdp_handover handover = {0};
	int result = xdp_object_load_over(object, program, &handover);

	if (result == 0)
		xdp_handover_report(&handover, object, NULL, NULL);
	xdp_handover_free(&handover, result == 0);
	return result;
}

int
xdp_object_set_maps_text(struct xdpmd_object *object, char *text, size_t size, const char *name)
{
	struct xdp_maps_file *file = xdp_maps_file_read(object, text, size, name);
	int result = file != NULL ? xdp_object_check_unloaded(object) : xdp_failure();

	if (result == 0 && object->maps_file != NULL)
		result = xdp_fail(EEXIST, "%s already has a maps file", object->name);
	if (result == 0)
		result = xdp_maps_file_prepare(file);
	if (result < 0) {
		xdp_maps_file_free(file);
		return result;
	}
	object->maps_file = file;
	return 0;
}

int
xdp_object_set_maps_fd(struct xdpmd_object *object, int fd, const char *name)
{
	size_t size = 0;
	char *text = xdp_input_read(fd, XDP_MAPS_FILE_SIZE_MAX, &size);

	return xdp_object_set_maps_text(object, text, size, name);
}

int
xdpmd_object_set_maps_file(struct xdpmd_object *object, const char *path)
{
	size_t size = 0;
	char *text = xdp_input_read_path(path, XDP_MAPS_FILE_SIZE_MAX, &size);

	return xdp_object_set_maps_text(object, text, size, path);
}

/* Takes over `file`. A NULL one passes its error on. */
static int
apply_maps(struct xdp_maps_file *file, bool replace)
{
	int result = file == NULL ? xdp_failure()
		     : replace	  ? xdp_maps_file_replace(file)
				  : xdp_maps_file_apply(file);

	xdp_maps_file_free(file);
	return result;
}

int
xdp_object_apply_maps_fd(struct xdpmd_object *object, int fd, const char *name, bool replace)
{
	size_t size = 0;
	char *text = xdp_input_read(fd, XDP_MAPS_FILE_SIZE_MAX, &size);

	return apply_maps(xdp_maps_file_read(object, text, size, name), replace);
}

int
xdp_scope_apply_maps_fd(const struct xdp_scope *scope, int fd, const char *name, bool replace)
{
	size_t size = 0;
	char *text = xdp_input_read(fd, XDP_MAPS_FILE_SIZE_MAX, &size);

	return apply_maps(xdp_maps_file_read_in(scope, text, size, name), replace);
}
