/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes the file of a state folder, and syncs it on a thread of its own. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <rte_hash_crc.h>
#include <rte_log.h>

#include "xdp/base/error.h"
#include "xdp/state/folder_parts.h"
#include "xdpmd.h"

#define SYNC_DELAY_SECONDS 1
#define CRC_CHUNK (UINT64_C(1) << 30)

uint32_t
state_crc(uint32_t crc, const void *bytes, uint64_t size)
{
	for (uint64_t done = 0; done < size; done += CRC_CHUNK)
		crc = rte_hash_crc((const char *)bytes + done, RTE_MIN(size - done, CRC_CHUNK),
				   crc);
	return crc;
}

int
state_fail_errno(const char *what)
{
	return xdp_fail(errno, "%s: %s", what, strerror(errno));
}

int
state_fail_damaged(const char *format, ...)
{
	char reason[XDP_ERROR_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	return xdp_fail(EBADMSG, "the state is damaged: %s", reason);
}

void
state_folder_init(struct state_folder *folder, const char *port)
{
	pthread_condattr_t monotonic;

	folder->directory = folder->fd = -1;
	memcpy(folder->header.magic, STATE_MAGIC, sizeof(folder->header.magic));
	folder->header.version = STATE_VERSION;
	snprintf(folder->header.port, sizeof(folder->header.port), "%s", port);
	pthread_mutex_init(&folder->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&folder->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);
}

static int
write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, offset + done);

		if (count >= 0)
			done += count;
		else if (errno != EINTR)
			return state_fail_errno("the state cannot be written");
	}
	return 0;
}

/* Under the lock. */
static int
write_header(struct state_folder *folder)
{
	folder->header.crc = state_header_crc(&folder->header);
	return write_at(folder->fd, &folder->header, sizeof(folder->header), 0);
}

/* Under the lock, which it gives away while the disk works. */
static void
sync_file(struct state_folder *folder)
{
	const struct state_mark mark = folder->header.committed;
	const uint64_t rewrites = folder->rewrites;
	int fd = fcntl(folder->fd, F_DUPFD_CLOEXEC, 0);

	pthread_mutex_unlock(&folder->lock);

	int result = fd >= 0 && fdatasync(fd) == 0 ? 0 : state_fail_errno("it cannot be synced");

	if (fd >= 0)
		close(fd);
	pthread_mutex_lock(&folder->lock);
	if (rewrites != folder->rewrites)
		return;
	if (result == 0) {
		folder->header.synced = mark;
		result = write_header(folder);
	}
	folder->sync_failed = result < 0;
	if (result < 0)
		xdp_log(folder->header.port, RTE_LOG_ERR,
			"xdp_state=%s: %s; the next change writes it anew", folder->path,
			xdpmd_last_error());
}

static bool
needs_sync(const struct state_folder *folder)
{
	return folder->fd >= 0 && !folder->sync_failed &&
	       folder->header.synced.size != folder->header.committed.size;
}

static void *
keep_syncing(void *argument)
{
	struct state_folder *folder = argument;
	struct timespec due;

	pthread_mutex_lock(&folder->lock);
	while (!folder->closing) {
		if (!needs_sync(folder)) {
			pthread_cond_wait(&folder->wake, &folder->lock);
			continue;
		}
		clock_gettime(CLOCK_MONOTONIC, &due);
		due.tv_sec += SYNC_DELAY_SECONDS;
		while (!folder->closing &&
		       pthread_cond_timedwait(&folder->wake, &folder->lock, &due) == 0)
			continue;
		if (needs_sync(folder))
			sync_file(folder);
	}
	pthread_mutex_unlock(&folder->lock);
	return NULL;
}

/* Signals are the application's, so the thread takes none. */
static int
start_thread(struct state_folder *folder)
{
	sigset_t all, former;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);

	int error = pthread_create(&folder->thread, NULL, keep_syncing, folder);

	pthread_sigmask(SIG_SETMASK, &former, NULL);
	if (error != 0)
		return xdp_fail(error, "the thread that syncs it cannot start: %s",
				strerror(error));
	pthread_setname_np(folder->thread, "xdpmd-state");
	folder->has_thread = true;
	return 0;
}

void
state_folder_close(struct state_folder *folder)
{
	pthread_mutex_lock(&folder->lock);
	folder->closing = true;
	pthread_cond_signal(&folder->wake);
	pthread_mutex_unlock(&folder->lock);
	if (folder->has_thread)
		pthread_join(folder->thread, NULL);
	if (folder->fd >= 0)
		close(folder->fd);
	if (folder->directory >= 0)
		close(folder->directory);
	pthread_cond_destroy(&folder->wake);
	pthread_mutex_destroy(&folder->lock);
	free(folder->path);
}

bool
state_folder_is_sound(struct state_folder *folder)
{
	pthread_mutex_lock(&folder->lock);
	bool sound = folder->fd >= 0 && !folder->sync_failed;
	pthread_mutex_unlock(&folder->lock);

	return sound;
}

/* What lies past the end that counts may be all the room that the disk has. It does no other harm.
 */
static void
cut(const struct state_folder *folder, int fd, uint64_t size)
{
	if (fd < 0 || ftruncate(fd, size) < 0)
		xdp_log(folder->header.port, RTE_LOG_INFO,
			"xdp_state=%s: cannot shorten the file: %s", folder->path, strerror(errno));
}

/* Starts an empty file or, with -1, leaves none to append to. */
static void
set_file(struct state_folder *folder, int fd)
{
	pthread_mutex_lock(&folder->lock);
	/* The rewrite may fail, and then the old file is still the one that counts. */
	if (needs_sync(folder))
		sync_file(folder);
	if (folder->fd >= 0) {
		cut(folder, folder->fd, sizeof(folder->header) + folder->header.committed.size);
		close(folder->fd);
	}
	folder->fd = fd;
	folder->rewrites++;
	folder->sync_failed = false;
	folder->header.committed = folder->header.synced = folder->end = (struct state_mark){0};
	folder->written = 0;
	pthread_mutex_unlock(&folder->lock);
}

static void
cut_file_that_was_read(struct state_folder *folder)
{
	int fd = openat(folder->directory, STATE_FILE_NAME, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

	cut(folder, fd, folder->read_size);
	folder->read_size = 0;
	if (fd >= 0)
		close(fd);
}

int
state_folder_begin_rewrite(struct state_folder *folder)
{
	if (!folder->has_thread && start_thread(folder) < 0)
		return xdp_failure();
	if (folder->read_size > 0)
		cut_file_that_was_read(folder);
	unlinkat(folder->directory, STATE_NEW_FILE_NAME, 0);

	int fd = openat(folder->directory, STATE_NEW_FILE_NAME,
			O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return state_fail_errno("the state cannot be written");
	set_file(folder, fd);
	return 0;
}

static int
replace_file(struct state_folder *folder)
{
	if (state_folder_flush(folder) < 0)
		return xdp_failure();
	pthread_mutex_lock(&folder->lock);
	folder->header.committed = folder->header.synced = folder->end;
	folder->header.stamp = 0;

	int result = write_header(folder);

	pthread_mutex_unlock(&folder->lock);
	if (result < 0)
		return result;
	if (fdatasync(folder->fd) < 0 || renameat(folder->directory, STATE_NEW_FILE_NAME,
						  folder->directory, STATE_FILE_NAME) < 0)
		return state_fail_errno("the state cannot be written");
	folder->has_file = true;
	if (fsync(folder->directory) < 0)
		xdp_warn(folder->header.port, "xdp_state=%s: the folder cannot be synced: %s",
			 folder->path, strerror(errno));
	return 0;
}

int
state_folder_end_rewrite(struct state_folder *folder, int result)
{
	if (result == 0)
		result = replace_file(folder);
	if (result < 0) {
		set_file(folder, -1);
		unlinkat(folder->directory, STATE_NEW_FILE_NAME, 0);
	}
	return result;
}

/* A write past the process's own limit would end it with SIGXFSZ. */
static int
check_size(uint64_t size)
{
	struct rlimit limit;

	if (size > STATE_SIZE_MAX)
		return xdp_fail(EFBIG, "the state would pass the limit of %" PRIu64 " GiB",
				STATE_SIZE_MAX >> 30);
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
	    sizeof(struct state_header) + size > limit.rlim_cur)
		return xdp_fail(EFBIG, "the state would pass the process's limit on a file's size");
	return 0;
}

int
state_folder_flush(struct state_folder *folder)
{
	if (check_size(folder->end.size) < 0 ||
	    write_at(folder->fd, folder->buffer, folder->end.size - folder->written,
		     sizeof(struct state_header) + folder->written) < 0)
		return xdp_failure();
	folder->written = folder->end.size;
	return 0;
}

int
state_folder_append(struct state_folder *folder, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		if (folder->end.size - folder->written == STATE_BUFFER_SIZE &&
		    state_folder_flush(folder) < 0)
			return xdp_failure();

		size_t used = folder->end.size - folder->written;
		size_t count = RTE_MIN(size - done, STATE_BUFFER_SIZE - used);
		size_t padded = RTE_ALIGN_CEIL(count, STATE_ALIGN);
		uint64_t *to = &folder->buffer[used / sizeof(*to)];

		to[padded / sizeof(*to) - 1] = 0;
		memcpy(to, (const char *)bytes + done, count);
		folder->end.crc = state_crc(folder->end.crc, to, padded);
		folder->end.size += padded;
		done += count;
	}
	return 0;
}

int
state_folder_commit(struct state_folder *folder, uint64_t stamp)
{
	pthread_mutex_lock(&folder->lock);
	if (!needs_sync(folder))
		pthread_cond_signal(&folder->wake);
	folder->header.committed = folder->end;
	folder->header.stamp = RTE_MAX(folder->header.stamp, stamp);

	int result = write_header(folder);

	folder->sync_failed |= result < 0;
	pthread_mutex_unlock(&folder->lock);
	return result;
}

void
state_folder_rewind(struct state_folder *folder, struct state_mark mark)
{
	folder->end = mark;
	folder->written = RTE_MIN(folder->written, mark.size);
}

void
state_folder_give_back(struct state_folder *folder)
{
	if (folder->fd >= 0)
		cut(folder, folder->fd, sizeof(folder->header) + folder->written);
}
