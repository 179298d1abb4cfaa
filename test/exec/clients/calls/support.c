/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <bpf/btf.h>

#include "calls.h"

#define PATIENCE_MS 30000

static const char *current_topic;

void
topic(const char *name)
{
	current_topic = name;
}

static void
print_result(long result)
{
	const char *name = result == -ENOTSUPP ? "ENOTSUPP" : strerrorname_np(-result);

	if (result < 0 && name != NULL)
		fputs(name, stdout);
	else
		printf("%ld", result);
}

void
expect(const char *name, long result, long expected)
{
	printf("%s, %s: ", current_topic, name);
	print_result(result);
	if (result != expected) {
		fputs(", not ", stdout);
		print_result(expected);
	}
	putchar('\n');
}

int
expect_fd(const char *name, long result)
{
	expect(name, result > 0 ? 0 : result == 0 ? -EBADF : result, 0);
	return result;
}

void
accepts(const char *name, long result)
{
	close(expect_fd(name, result));
}

void
expect_soon(const char *name, long (*read)(uint32_t), uint32_t argument, long expected)
{
	for (int waited = 0; waited < PATIENCE_MS && read(argument) != expected; waited += 10)
		usleep(10000);
	expect(name, read(argument), expected);
}

long
checked(long result)
{
	return result < 0 ? -errno : result;
}

long
call_sized(int command, const void *attributes, unsigned int size)
{
	return checked(syscall(SYS_bpf, command, attributes, size));
}

long
call(int command, union bpf_attr *attributes)
{
	return call_sized(command, attributes, sizeof(*attributes));
}

long
update(int map, const void *key, const void *value, uint64_t flags)
{
	return BPF(MAP_UPDATE_ELEM, .map_fd = map, .key = AT(key), .value = AT(value),
		   .flags = flags);
}

long
lookup(int map, const void *key, void *value, uint64_t flags)
{
	return BPF(MAP_LOOKUP_ELEM, .map_fd = map, .key = AT(key), .value = AT(value),
		   .flags = flags);
}

long
erase(int map, const void *key)
{
	return BPF(MAP_DELETE_ELEM, .map_fd = map, .key = AT(key));
}

long
put(int map, uint32_t key, uint32_t value)
{
	return update(map, &key, &value, BPF_ANY);
}

long
get(int map, uint32_t key)
{
	uint32_t value = 0;
	long result = lookup(map, &key, &value, 0);

	return result < 0 ? result : (long)value;
}

long
get_info(int fd, void *info, uint32_t size)
{
	union bpf_attr attributes = {.info = {fd, size, AT(info)}};
	long result = call(BPF_OBJ_GET_INFO_BY_FD, &attributes);

	return result < 0 ? result : (long)attributes.info.info_len;
}

uint32_t
id_of(int fd)
{
	uint32_t type_and_id[2] = {0};

	get_info(fd, type_and_id, sizeof(type_and_id));
	return type_and_id[1];
}

static long
is_found(long fd)
{
	return fd < 0 ? fd : close(fd);
}

long
find_map(uint32_t id)
{
	return is_found(BPF(MAP_GET_FD_BY_ID, .map_id = id));
}

long
find_program(uint32_t id)
{
	return is_found(BPF(PROG_GET_FD_BY_ID, .prog_id = id));
}

long
map_memory(int fd, size_t size, int protection, void *memory)
{
	void *mapped = mmap(NULL, size, protection, MAP_SHARED, fd, 0);

	*(void **)memory = mapped == MAP_FAILED ? NULL : mapped;
	return mapped == MAP_FAILED ? -errno : 0;
}

int
returning(int verdict)
{
	return BPF(PROG_LOAD, XDP, RETURNING(verdict));
}

long
verdict_of(int program)
{
	uint8_t frame[64] = {0};
	union bpf_attr run = {
		.test = {.prog_fd = program, .data_in = AT(frame), .data_size_in = sizeof(frame)}};
	long result = call(BPF_PROG_TEST_RUN, &run);

	return result < 0 ? result : (long)run.test.retval;
}

int
load_btf(void)
{
	struct btf *btf = btf__new_empty();
	uint32_t size;

	btf__add_int(btf, "u32", 4, 0);
	btf__add_struct(btf, "bpf_spin_lock", 4);
	btf__add_field(btf, "val", TYPE_U32, 0, 0);
	btf__add_struct(btf, "locked", 8);
	btf__add_field(btf, "lock", TYPE_SPIN_LOCK, 0, 0);
	btf__add_field(btf, "number", TYPE_U32, 32, 0);
	btf__add_func_proto(btf, TYPE_U32);
	btf__add_func(btf, "whole_name_of_a_program", BTF_FUNC_GLOBAL, TYPE_PROTOTYPE);

	const void *bytes = btf__raw_data(btf, &size);
	int fd = BPF(BTF_LOAD, .btf = AT(bytes), .btf_size = size);

	btf__free(btf);
	return fd;
}
