/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/bpf/object.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <unistd.h>

#include "xdp/base/clock.h"
#include "xdp/base/error.h"

#define BUCKETS 1024

/* The kernel reports a close just before it drops the lock, so the lock is tried for this long. */
#define SUSPECT_NS (2 * UINT64_C(1000000000))

LIST_HEAD(object_list, object);

static struct object_list by_inode[BUCKETS], all;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t last_ids[OBJECT_ANY];
static dev_t memfd_device;
static int closes = -1;

/* It is held until what was closed has ended, so that a second caller sees the whole of it. */
static pthread_mutex_t settling = PTHREAD_MUTEX_INITIALIZER;
static bool has_suspects;

const char *
object_file_name(enum object_kind kind)
{
	static const char *const names[] = {[OBJECT_PROGRAM] = "bpf-prog",
					    [OBJECT_MAP] = "bpf-map",
					    [OBJECT_BTF] = "btf",
					    [OBJECT_LINK] = "bpf-link",
					    [OBJECT_PERF_EVENT] = "[perf_event]"};

	return names[kind];
}

int
object_new_file(enum object_kind kind, off_t size)
{
	int file = memfd_create(object_file_name(kind), MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (file < 0)
		return -errno;
	if (size < 0 || (ftruncate(file, size) == 0 &&
			 fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0))
		return file;
	close(file);
	return -ENOMEM;
}

int
objects_start(void)
{
	int file = object_new_file(OBJECT_MAP, 0);
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return xdp_fail(errno, "it needs memfd_create(): %s", strerror(errno));
	close(file);
	memfd_device = status.st_dev;
	closes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (closes < 0)
		return xdp_fail(errno, "it needs inotify (see fs.inotify.max_user_instances): %s",
				strerror(errno));
	return 0;
}

static void
end(struct object *object)
{
	int error = errno;

	if (object->end != NULL)
		object->end(object);
	if (object->kind <= OBJECT_BTF)
		application_tell((struct session_header){SESSION_RELEASE, .id = object->id,
							 .other = object->kind});
	if (object->file >= 0)
		close(object->file);
	free(object);
	errno = error;
}

static struct object *
find(enum object_kind kind, uint32_t id)
{
	struct object *object;

	LIST_FOREACH(object, &all, of_all)
		if (object->kind == kind && object->id == id)
			break;
	if (object != NULL)
		object->references++;
	return object;
}

struct object *
object_find(enum object_kind kind, uint32_t id)
{
	pthread_mutex_lock(&lock);
	struct object *object = find(kind, id);
	pthread_mutex_unlock(&lock);

	errno = ENOENT;
	return object;
}

static void
name_own_file(char *path, size_t size, const struct object *object)
{
	snprintf(path, size, "/proc/self/fd/%d", object->file);
}

/* Under the lock. */
static bool
enter(struct object *object)
{
	struct stat status;
	char path[32];

	if (object->file < 0) {
		errno = -object->file;
		return false;
	}
	name_own_file(path, sizeof(path), object);
	if (fstat(object->file, &status) < 0 ||
	    (object->watch = inotify_add_watch(closes, path, IN_CLOSE)) < 0)
		return false;
	if (object->id == 0)
		object->id = ++last_ids[object->kind];
	object->references = 1;
	object->inode = status.st_ino;
	LIST_INSERT_HEAD(&by_inode[object->inode % BUCKETS], object, by_inode);
	LIST_INSERT_HEAD(&all, object, of_all);
	return true;
}

struct object *
object_add(struct object *object)
{
	pthread_mutex_lock(&lock);
	struct object *listed = find(object->kind, object->id);

	if (listed == NULL && enter(object))
		listed = object;
	pthread_mutex_unlock(&lock);
	if (listed != object)
		end(object);
	return listed;
}

struct object *
object_get(struct object *object)
{
	pthread_mutex_lock(&lock);
	object->references++;
	pthread_mutex_unlock(&lock);
	return object;
}

void
object_put(struct object *object)
{
	if (object == NULL)
		return;
	pthread_mutex_lock(&lock);
	bool last = --object->references == 0;

	if (last) {
		LIST_REMOVE(object, by_inode);
		LIST_REMOVE(object, of_all);
		inotify_rm_watch(closes, object->watch);
	}
	pthread_mutex_unlock(&lock);
	if (last)
		end(object);
}

struct object *
object_of_file(const struct stat *file)
{
	struct object *object;

	if (file->st_dev != memfd_device)
		return NULL;
	pthread_mutex_lock(&lock);
	LIST_FOREACH(object, &by_inode[file->st_ino % BUCKETS], by_inode)
		if (object->inode == file->st_ino)
			break;
	if (object != NULL)
		object->references++;
	pthread_mutex_unlock(&lock);
	return object;
}

struct object *
object_of_descriptor(const struct call *call, int fd, enum object_kind kind)
{
	struct stat file;

	if (call_stat(call, fd, &file) < 0) {
		errno = EBADF;
		return NULL;
	}

	struct object *object = object_of_file(&file);

	if (object != NULL && (kind == OBJECT_ANY || object->kind == kind))
		return object;
	object_put(object);
	errno = EINVAL;
	return NULL;
}

uint32_t
object_next_id(enum object_kind kind, uint32_t id)
{
	const struct object *object;
	uint32_t next = 0;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(object, &all, of_all)
		if (object->kind == kind && object->id > id && (next == 0 || object->id < next))
			next = object->id;
	pthread_mutex_unlock(&lock);
	return next;
}

long
object_give(const struct call *call, struct object *object, int access_mode)
{
	char path[32];

	if (object == NULL)
		return -errno;
	name_own_file(path, sizeof(path), object);

	int own = open(path, access_mode | O_CLOEXEC);
	/* A client that holds an exclusive lock on its descriptor must not hold up the others. */
	long result = own < 0 || flock(own, LOCK_SH | LOCK_NB) < 0 ? -errno : 0;

	for (int tries = 0; result == -EWOULDBLOCK && tries < 100; tries++, usleep(1000))
		result = flock(own, LOCK_SH | LOCK_NB) < 0 ? -errno : 0;
	if (result == 0) {
		pthread_mutex_lock(&lock);
		object->references += !object->has_descriptors;
		__atomic_store_n(&object->has_descriptors, true, __ATOMIC_RELAXED);
		if (access_mode != O_RDWR)
			__atomic_store_n(&object->has_one_way_descriptors, true, __ATOMIC_RELAXED);
		pthread_mutex_unlock(&lock);
		result = call_give(call, own, true);
	}
	if (own >= 0)
		close(own);
	object_put(object);
	return result;
}

bool
object_allows(const struct object *object, const struct call *call, int fd, int access_mode)
{
	if (!__atomic_load_n(&object->has_one_way_descriptors, __ATOMIC_RELAXED))
		return true;

	int granted = call_access_mode(call, fd);

	return granted == O_RDWR || granted == access_mode;
}

bool
object_has_descriptors(const struct object *object)
{
	return __atomic_load_n(&object->has_descriptors, __ATOMIC_RELAXED);
}

int
objects_wake_fd(void)
{
	return closes;
}

static void
note_closes(uint64_t now)
{
	/* An event on a file has no name after it. */
	struct inotify_event events[64];
	struct object *object;

	for (ssize_t size; (size = read(closes, events, sizeof(events))) > 0;) {
		pthread_mutex_lock(&lock);
		LIST_FOREACH(object, &all, of_all)
			for (size_t i = 0; i < size / sizeof(*events); i++)
				if (events[i].wd == object->watch ||
				    (events[i].mask & IN_Q_OVERFLOW))
					object->suspect_until_ns = now + SUSPECT_NS;
		pthread_mutex_unlock(&lock);
		has_suspects = true;
	}
}

/* Returns the reference of an object's descriptors, which have all gone, or NULL. */
static struct object *
take_closed(uint64_t now)
{
	struct object *object;

	has_suspects = false;
	pthread_mutex_lock(&lock);
	LIST_FOREACH(object, &all, of_all) {
		if (object->suspect_until_ns == 0 || !object->has_descriptors)
			continue;
		if (flock(object->file, LOCK_EX | LOCK_NB) == 0) {
			flock(object->file, LOCK_UN);
			__atomic_store_n(&object->has_descriptors, false, __ATOMIC_RELAXED);
			object->suspect_until_ns = 0;
			has_suspects = true;
			break;
		}
		if (object->suspect_until_ns < now)
			object->suspect_until_ns = 0;
		has_suspects = true;
	}
	pthread_mutex_unlock(&lock);
	return object;
}

bool
objects_settle(void)
{
	uint64_t now = xdp_clock_ns(CLOCK_MONOTONIC);

	pthread_mutex_lock(&settling);
	note_closes(now);
	for (struct object *closed; has_suspects && (closed = take_closed(now)) != NULL;)
		object_put(closed);

	bool again = has_suspects;

	pthread_mutex_unlock(&settling);
	return again;
}
