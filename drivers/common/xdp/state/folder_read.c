/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens a state folder, and refuses one that is damaged, foreign or busy. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "xdp/base/error.h"
#include "xdp/base/input.h"
#include "xdp/state/folder_parts.h"

static int
lock_directory(struct state_folder *folder)
{
	if (mkdir(folder->path, 0700) < 0 && errno != EEXIST)
		return state_fail_errno("the folder cannot be created");
	folder->directory = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->directory < 0)
		return state_fail_errno("the folder cannot be opened");
	if (faccessat(folder->directory, ".", W_OK, AT_EACCESS) < 0)
		return state_fail_errno("the folder cannot be written");
	if (flock(folder->directory, LOCK_EX | LOCK_NB) == 0)
		return 0;
	if (errno == EWOULDBLOCK)
		return xdp_fail(EBUSY, "the folder is busy: another port or process uses it");
	return state_fail_errno("the folder cannot be locked");
}

/* A rewrite that was killed leaves its file, and the root of a file system has lost+found. */
static int
is_foreign(const struct dirent *entry)
{
	static const char *const own[] = {".", "..", STATE_NEW_FILE_NAME, "lost+found"};

	for (size_t i = 0; i < RTE_DIM(own); i++)
		if (strcmp(entry->d_name, own[i]) == 0)
			return false;
	return true;
}

static int
check_empty(const struct state_folder *folder)
{
	struct dirent **entries;
	int count = scandirat(folder->directory, ".", &entries, is_foreign, alphasort);

	if (count < 0)
		return state_fail_errno("the folder cannot be listed");

	int result = count == 0
			     ? 0
			     : xdp_fail(ENOTEMPTY,
					"this is no state folder: it has no file \"%s\", but has "
					"\"%s\"; give an empty or a new one",
					STATE_FILE_NAME, entries[0]->d_name);

	while (count > 0)
		free(entries[--count]);
	free(entries);
	return result;
}

static int
read_boot_id(struct state_header *header)
{
	FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");

	if (file == NULL)
		return state_fail_errno("the kernel's boot_id cannot be read from /proc");
	if (fgets(header->boot_id, sizeof(header->boot_id), file) == NULL)
		header->boot_id[0] = '\0';
	fclose(file);
	return 0;
}

static int
check_header(const struct state_header *header, size_t size, const char *port)
{
	if (memcmp(header->magic, STATE_MAGIC, RTE_MIN(size, sizeof(header->magic))) != 0)
		return xdp_fail(EINVAL, "its file \"%s\" is not xdpmd's", STATE_FILE_NAME);
	if (size >= offsetof(struct state_header, committed) && header->version != STATE_VERSION)
		return xdp_fail(EPROTO,
				"the state has format version %u, and this release reads only %u",
				header->version, STATE_VERSION);
	if (size < sizeof(*header))
		return state_fail_damaged("the file is cut short, to %zu bytes", size);
	if (header->crc != state_header_crc(header) ||
	    header->synced.size > header->committed.size ||
	    (header->synced.size | header->committed.size) % STATE_ALIGN != 0)
		return state_fail_damaged("the checksum of its header is wrong");
	if (strncmp(header->port, port, sizeof(header->port)) != 0)
		return xdp_fail(EINVAL, "the folder belongs to port %.*s", STATE_PORT_SIZE,
				header->port);
	if (header->committed.size > STATE_SIZE_MAX)
		return xdp_fail(EFBIG, "the state is over the limit of %" PRIu64 " GiB",
				STATE_SIZE_MAX >> 30);
	return 0;
}

static int
check_records(const struct state_contents *contents, struct state_mark mark)
{
	if (contents->size < mark.size)
		return state_fail_damaged("the file is cut short, by %" PRIu64 " bytes",
					  mark.size - contents->size);
	if (state_crc(0, contents->bytes, mark.size) != mark.crc)
		return state_fail_damaged("its checksum is wrong");
	return 0;
}

/* Only the end of a boot can lose what was written but not synced. */
static int
check_contents(const struct state_folder *folder, const struct state_header *header,
	       struct state_contents *contents)
{
	bool same_boot =
		memcmp(header->boot_id, folder->header.boot_id, sizeof(header->boot_id)) == 0;

	contents->stamp = header->stamp;
	if (check_records(contents, header->committed) == 0)
		return 0;
	if (same_boot || check_records(contents, header->synced) < 0)
		return xdp_failure();
	xdp_warn(
		folder->header.port,
		"xdp_state=%s: the machine went down before the last changes had reached the disk, "
		"and they are lost",
		folder->path);
	contents->size = header->synced.size;
	return 0;
}

static int
read_file(const struct state_folder *folder, int fd, struct state_contents *contents)
{
	struct state_header header = {0};
	struct stat status;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return xdp_fail(EINVAL, "its \"%s\" is not a regular file", STATE_FILE_NAME);

	size_t header_size = RTE_MIN((uint64_t)status.st_size, sizeof(header));

	if (xdp_input_read_at(fd, &header, header_size, 0) < 0 ||
	    check_header(&header, header_size, folder->header.port) < 0)
		return xdp_failure();
	contents->size = RTE_MIN(status.st_size - sizeof(header), header.committed.size);
	contents->bytes = malloc(contents->size + 1);
	if (contents->bytes == NULL)
		return xdp_fail_memory();
	if (xdp_input_read_at(fd, contents->bytes, contents->size, sizeof(header)) < 0)
		return xdp_failure();
	return check_contents(folder, &header, contents);
}

int
state_folder_open(struct state_folder *folder, const char *path, const char *port,
		  struct state_contents *contents)
{
	state_folder_init(folder, port);
	folder->path = strdup(path);
	if (folder->path == NULL)
		return xdp_fail_memory();
	if (lock_directory(folder) < 0 || read_boot_id(&folder->header) < 0)
		return xdp_failure();

	int fd = openat(folder->directory, STATE_FILE_NAME,
			O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);

	if (fd < 0)
		return errno == ENOENT ? check_empty(folder)
				       : state_fail_errno("its file cannot be opened");
	folder->has_file = true;

	int result = read_file(folder, fd, contents);

	close(fd);
	folder->read_size = sizeof(struct state_header) + contents->size;
	return result;
}
