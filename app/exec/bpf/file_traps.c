/* SPDX-License-Identifier: BSD-3-Clause */

/* The calls by which clients would find out that a pin or a descriptor is a plain file. */

#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "exec/bpf/bpf.h"
#include "exec/bpf/pins.h"
#include "exec/bpf/request.h"

/* No path of /proc that matters here is longer. */
#define PROC_PATH_SIZE 64

/* Takes over `file`. A client asks this before it looks for pins, so they are brought up to date.
 */
static long
describe_file_system(const struct call *call, int file)
{
	bool has_size = call->number == SCMP_SYS(statfs64) || call->number == SCMP_SYS(fstatfs64);
	struct statfs system;
	struct stat status;

	if (file < 0)
		return CALL_CONTINUE;

	bool is_ours =
		fstat(file, &status) == 0 && pins_contain(&status) && fstatfs(file, &system) == 0;

	close(file);
	if (!is_ours)
		return CALL_CONTINUE;
	pins_follow_application();
	system.f_type = BPF_FS_MAGIC;
	return call_write(call, call->args[has_size ? 2 : 1], &system,
			  has_size ? RTE_MIN((size_t)call->args[1], sizeof(system))
				   : sizeof(system));
}

static long
answer_statfs(struct call *call)
{
	char path[PATH_MAX];

	if (call_read_text(call, call->args[0], path, sizeof(path)) <= 0)
		return CALL_CONTINUE;
	return describe_file_system(call, call_open_path(call, AT_FDCWD, path, 0));
}

static long
answer_fstatfs(struct call *call)
{
	struct stat status;

	if (call_stat(call, call->args[0], &status) < 0 || !pins_contain(&status))
		return CALL_CONTINUE;
	return describe_file_system(call, call_borrow(call, call->args[0]));
}

static bool
read_proc_path(const struct call *call, uint64_t address, char path[PROC_PATH_SIZE])
{
	return call_read_text(call, address, path, PROC_PATH_SIZE) > 0 &&
	       strncmp(path, "/proc/", strlen("/proc/")) == 0;
}

/* A reference to the object of "/proc/PROCESS/folder/FD", or NULL. */
static struct object *
object_of_proc_path(const struct call *call, const char *given, const char *folder)
{
	char path[PROC_PATH_SIZE], process[16], named[8], digits[8], rest;
	struct stat file;

	if (sscanf(given, "/proc/%15[^/]/%7[a-z]/%7[0-9]%c", process, named, digits, &rest) != 3 ||
	    strcmp(named, folder) != 0)
		return NULL;
	if (strcmp(process, "self") == 0 || strcmp(process, "thread-self") == 0)
		snprintf(process, sizeof(process), "%d", call->thread);
	snprintf(path, sizeof(path), "/proc/%s/fd/%s", process, digits);
	return stat(path, &file) == 0 ? object_of_file(&file) : NULL;
}

static long
answer_readlink(struct call *call)
{
	const uint64_t *args = call->args + (call->number == SCMP_SYS(readlinkat));
	char path[PROC_PATH_SIZE], text[32];
	struct object *object;

	if ((int)args[2] <= 0 || !read_proc_path(call, args[0], path) ||
	    (object = object_of_proc_path(call, path, "fd")) == NULL)
		return CALL_CONTINUE;

	int length = snprintf(text, sizeof(text), "anon_inode:%s", object_file_name(object->kind));

	object_put(object);
	length = RTE_MIN(length, (int)args[2]);
	return call_write(call, args[1], text, length) < 0 ? -EFAULT : length;
}

/* This and the next return a file to stand for that of /proc, or -1. */
static int
write_fdinfo(const struct call *call, const char *path)
{
	struct object *object = object_of_proc_path(call, path, "fdinfo");
	const struct object_type *type = object != NULL ? object_types[object->kind] : NULL;
	int file = type != NULL ? memfd_create("fdinfo", MFD_CLOEXEC) : -1;

	if (file >= 0) {
		dprintf(file, "pos:\t0\nflags:\t0%o\n", O_RDWR | O_CLOEXEC);
		type->print_fdinfo(object, file);
	}
	object_put(object);
	return file;
}

/* bpftool looks for pins only where these show a bpffs, and others mount one if they show none. */
static int
write_mounts(const struct call *call, const char *path)
{
	const bool is_long = strcmp(path, "/proc/self/mountinfo") == 0;
	const char *type = is_long ? " - tmpfs " : " " PIN_FOLDER " tmpfs ";
	char real[PROC_PATH_SIZE], *line = NULL;
	size_t room = 0;

	if (!is_long && strcmp(path, "/proc/mounts") != 0 && strcmp(path, "/proc/self/mounts") != 0)
		return -1;
	snprintf(real, sizeof(real), "/proc/%d/%s", call->thread, basename(path));

	FILE *table = fopen(real, "re");
	int file = table != NULL ? memfd_create("mounts", MFD_CLOEXEC) : -1;

	while (file >= 0 && getline(&line, &room, table) > 0) {
		const char *found = strstr(line, " " PIN_FOLDER " ") ? strstr(line, type) : NULL;
		const char *rest = found != NULL ? found + strlen(type) : NULL;

		if (rest != NULL)
			dprintf(file, "%.*sbpf %s", (int)(rest - strlen("tmpfs ") - line), line,
				rest);
		else
			dprintf(file, "%s", line);
	}
	free(line);
	if (table != NULL)
		fclose(table);
	return file;
}

static long
answer_open(struct call *call)
{
	const uint64_t *args = call->args + (call->number == SCMP_SYS(openat));
	char path[PROC_PATH_SIZE];
	int file;

	if (!read_proc_path(call, args[0], path) ||
	    ((file = write_fdinfo(call, path)) < 0 && (file = write_mounts(call, path)) < 0))
		return CALL_CONTINUE;
	lseek(file, 0, SEEK_SET);

	long result = call_give(call, file, args[1] & O_CLOEXEC);

	close(file);
	return result;
}

#define ONLY_READS(argument)                                                                       \
	{argument, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_DIRECTORY | O_PATH, O_RDONLY}

/* The keeper's own struct statfs is that of the calls with 64 in their names, where those exist. */
const struct trap file_traps[] = {
	{sizeof(long) > 4 ? SCMP_SYS(statfs) : SCMP_SYS(statfs64), answer_statfs},
	{sizeof(long) > 4 ? SCMP_SYS(fstatfs) : SCMP_SYS(fstatfs64), answer_fstatfs},
	{SCMP_SYS(readlink), answer_readlink},
	{SCMP_SYS(readlinkat), answer_readlink},
	{SCMP_SYS(open), answer_open, {ONLY_READS(1)}},
	{SCMP_SYS(openat), answer_open, {ONLY_READS(2)}},
	{0},
};
