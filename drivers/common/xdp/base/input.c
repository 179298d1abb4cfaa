/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "xdp/base/error.h"

static int
check_regular(const struct stat *status)
{
	if (S_ISDIR(status->st_mode))
		return xdp_fail(EISDIR, "is a directory, not a file");
	if (S_ISFIFO(status->st_mode))
		return xdp_fail(EINVAL, "is a pipe (FIFO), not a regular file");
	if (!S_ISREG(status->st_mode))
		return xdp_fail(EINVAL, "is a device or a socket, not a regular file");
	return 0;
}

int
xdp_input_open(const char *path)
{
	struct stat status;

	/* Merely opening a device can set it off. */
	if (stat(path, &status) < 0)
		return xdp_fail(errno, "%s", strerror(errno));

	int result = check_regular(&status);

	if (result < 0)
		return result;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	return fd < 0 ? xdp_fail(errno, "%s", strerror(errno)) : fd;
}

int
xdp_input_check_size(unsigned long long size, size_t limit)
{
	if (size == 0)
		return xdp_fail(EINVAL, "the file is empty");
	if (size > limit)
		return xdp_fail(EFBIG, "the file has %llu bytes, over the limit of %zu MiB", size,
				limit >> 20);
	return 0;
}

int
xdp_input_read_at(int fd, void *bytes, size_t size, size_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(fd, (char *)bytes + done, size - done, offset + done);

		if (count > 0)
			done += count;
		else if (count == 0)
			return xdp_fail(EIO, "the file shrank while it was read");
		else if (errno != EINTR)
			return xdp_fail(errno, "%s", strerror(errno));
	}
	return 0;
}

char *
xdp_input_read(int fd, size_t limit, size_t *size)
{
	struct stat status;

	if (fstat(fd, &status) < 0) {
		xdp_fail(errno, "%s", strerror(errno));
		return NULL;
	}
	if (check_regular(&status) < 0 || xdp_input_check_size(status.st_size, limit) < 0)
		return NULL;

	char *bytes = malloc(status.st_size + 1);

	if (bytes == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	if (xdp_input_read_at(fd, bytes, status.st_size, 0) < 0) {
		free(bytes);
		return NULL;
	}
	bytes[status.st_size] = '\0';
	*size = status.st_size;
	return bytes;
}

char *
xdp_input_read_path(const char *path, size_t limit, size_t *size)
{
	int fd = xdp_input_open(path);

	if (fd < 0)
		return NULL;

	char *bytes = xdp_input_read(fd, limit, size);

	close(fd);
	return bytes;
}
