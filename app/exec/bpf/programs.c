/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/bpf/programs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

static LIST_HEAD(, program) programs = LIST_HEAD_INITIALIZER(programs);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void
programs_lock(void)
{
	pthread_mutex_lock(&lock);
}

void
programs_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

void
program_free(struct program *program)
{
	if (program == NULL)
		return;
	xdp_resource_put(program->btf != NULL ? &program->btf->resource : NULL);
	free(program->insns);
	free(program->functions);
	free(program->lines);
	free(program);
}

/* The application does not say when a program ends, so each is asked after. */
static void
forget_ended(void)
{
	for (struct program *program = LIST_FIRST(&programs), *next; program != NULL;
	     program = next) {
		struct exchange exchange = {
			{SESSION_NEXT_ID, .id = program->id - 1, .other = OBJECT_PROGRAM}};
		int result = application_ask(&exchange);

		next = LIST_NEXT(program, link);
		if (result == -ENOENT || (result == 0 && exchange.header.id != program->id)) {
			LIST_REMOVE(program, link);
			program_free(program);
		}
	}
}

/* Under the lock. */
static struct program *
find_listed(uint32_t id)
{
	struct program *program;

	LIST_FOREACH(program, &programs, link)
		if (program->id == id)
			break;
	return program;
}

static void
end_program(struct object *object)
{
	object_put(program_object_of(object)->target);
}

static struct object *
add_object(struct program *program, struct object *target)
{
	struct program_object *object = malloc(sizeof(*object));

	if (object == NULL) {
		object_put(target);
		return object_fail_to_open(OBJECT_PROGRAM, program->id, ENOMEM);
	}
	*object = (struct program_object){
		{OBJECT_PROGRAM, program->id, object_new_file(OBJECT_PROGRAM, 0), end_program},
		program,
		target};
	return object_add(&object->object);
}

/* A client that has met the id before this has taken it for a foreign program, and keeps that. */
struct object *
program_add(struct program *program, struct object *target)
{
	programs_lock();
	forget_ended();
	LIST_INSERT_HEAD(&programs, program, link);
	programs_unlock();

	struct object *object = add_object(program, target);

	if (object != NULL && program_of(object) != program)
		__atomic_store_n(&program_object_of(object)->program, program, __ATOMIC_RELEASE);
	return object;
}

/* Tools take a name that is too long for the kernel from the BTF of the first function. */
static void
name_function(struct program *program)
{
	program->btf = program->btf_id != 0 ? btf_copy(program->btf_id) : NULL;

	int id = program->btf != NULL
			 ? btf__find_by_name_kind(program->btf->types, program->name, BTF_KIND_FUNC)
			 : -1;

	if (id > 0 && (program->functions = malloc(sizeof(*program->functions))) != NULL)
		program->functions[program->function_count++] = (struct bpf_func_info){0, id};
}

static struct program *
describe_foreign(uint32_t id)
{
	struct exchange exchange = {{SESSION_PROGRAM_DESCRIBE, .id = id}};
	struct session_tables tables;

	if (application_ask(&exchange) < 0)
		return NULL;

	const struct session_program *given = exchange.body;
	struct program *program = malloc(sizeof(*program));
	struct bpf_insn *insns = calloc(given->insn_count + 1, sizeof(*insns));

	if (program == NULL || insns == NULL) {
		free(program);
		free(insns);
		return NULL;
	}
	session_program_tables(given, exchange.body, &tables);
	*program = (struct program){
		.id = id,
		.type = BPF_PROG_TYPE_XDP,
		.kind = given->kind,
		.frags = given->frags,
		.is_gpl = true, /* which is what lets it call every helper */
		.runs = true,
		.is_foreign = true,
		.insns = insns,
		.insn_count = given->insn_count,
		.btf_id = given->btf_id,
		.map_count = RTE_MIN(given->map_count, (uint32_t)PROGRAM_MAPS_MAX),
	};
	memcpy(insns, tables.insns, given->insn_count * sizeof(*insns));
	memcpy(program->map_ids, tables.map_ids, program->map_count * sizeof(uint32_t));
	rte_strlcpy(program->name, given->name, sizeof(program->name));
	rte_strscpy(program->short_name, given->name, sizeof(program->short_name));
	name_function(program);
	return program;
}

/* Takes over the session's hold. */
static struct object *
open_program(uint32_t id)
{
	programs_lock();
	struct program *program = find_listed(id);

	if (program == NULL && (program = describe_foreign(id)) != NULL) {
		forget_ended();
		LIST_INSERT_HEAD(&programs, program, link);
	}
	programs_unlock();
	return program != NULL ? add_object(program, NULL)
			       : object_fail_to_open(OBJECT_PROGRAM, id, errno);
}

static struct object *
find_program(uint32_t id)
{
	return object_find_or_open(OBJECT_PROGRAM, id, open_program);
}

struct object *
xdp_program_of_descriptor(const struct call *call, int fd)
{
	struct object *object = object_of_descriptor(call, fd, OBJECT_PROGRAM);

	if (object == NULL || program_of(object)->type == BPF_PROG_TYPE_XDP)
		return object;
	object_put(object);
	errno = EINVAL;
	return NULL;
}

int
program_enters_map(const struct request *request, struct object *object)
{
	struct program *program = program_of(object);

	if (program->type != BPF_PROG_TYPE_XDP)
		return -EINVAL;
	programs_lock();
	bool is_extended = !LIST_EMPTY(&program->extensions);

	program->is_in_map |= !is_extended;
	programs_unlock();
	if (is_extended)
		return request_refuse(
			request, EBUSY,
			"program %s has an extension, and so cannot be stored in a map",
			program->name);
	return 0;
}

int
program_note_map(struct program *program, uint32_t id)
{
	uint32_t index = 0;

	while (index < program->map_count && program->map_ids[index] != id)
		index++;
	if (index == PROGRAM_MAPS_MAX)
		return xdp_fail(E2BIG, "the program uses more than %u maps", XDP_PROGRAM_MAPS_MAX);
	if (index == program->map_count)
		program->map_ids[program->map_count++] = id;
	return index;
}

long
bpf_program_bind_command(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;
	struct object *program = NULL, *map = NULL;
	int result;

	if (attr->prog_bind_map.flags != 0)
		return -EINVAL;
	if ((program = object_of_descriptor(request->call, attr->prog_bind_map.prog_fd,
					    OBJECT_PROGRAM)) == NULL ||
	    (map = object_of_descriptor(request->call, attr->prog_bind_map.map_fd, OBJECT_MAP)) ==
		    NULL)
		result = -errno;
	else
		result = application_tell((struct session_header){
			SESSION_PROGRAM_BIND, .id = program->id, .other = map->id});
	if (result == 0) {
		programs_lock();
		result = RTE_MIN(program_note_map(program_of(program), map->id), 0);
		programs_unlock();
	}
	object_put(map);
	object_put(program);
	return request_outcome(request, result);
}

const struct object_type program_type = {find_program, program_write_info, program_print_fdinfo};
