/* SPDX-License-Identifier: BSD-3-Clause */

#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdalign.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <rte_common.h>

#include "fuzz.h"

#define FIRST_FD 3
#define FDS_MAX 32

alignas(uint64_t) uint8_t client_memory[CLIENT_MEMORY_SIZE];

static int files[FDS_MAX]; /* 0 where it has none */
static int root;

void
client_set_root(const char *path)
{
	root = open(path, O_PATH);
	REQUIRE(root >= 0);
}

static int
file_of(int fd)
{
	return fd >= 0 && fd < FDS_MAX && files[fd] != 0 ? files[fd] : -1;
}

void
client_close(int fd)
{
	if (file_of(fd) >= 0) {
		close(files[fd]);
		files[fd] = 0;
	}
}

void
client_close_all(void)
{
	for (int fd = 0; fd < FDS_MAX; fd++)
		client_close(fd);
}

static bool
is_mapped(uint64_t address, size_t size)
{
	return address > 0 && address <= CLIENT_MEMORY_SIZE && size <= CLIENT_MEMORY_SIZE - address;
}

int
call_read(const struct call *call __rte_unused, uint64_t address, void *bytes, size_t size)
{
	if (size > 0 && is_mapped(address, size))
		memcpy(bytes, client_memory + address, size);
	return size == 0 || is_mapped(address, size) ? 0 : -EFAULT;
}

int
call_write(const struct call *call __rte_unused, uint64_t address, const void *bytes, size_t size)
{
	if (size > 0 && is_mapped(address, size))
		memcpy(client_memory + address, bytes, size);
	return size == 0 || is_mapped(address, size) ? 0 : -EFAULT;
}

int
call_read_two(const struct call *call, const uint64_t addresses[2], void *bytes,
	      const size_t sizes[2])
{
	return call_read(call, addresses[0], bytes, sizes[0])
		       ?: call_read(call, addresses[1], (char *)bytes + sizes[0], sizes[1]);
}

int
call_read_text(const struct call *call, uint64_t address, char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (call_read(call, address + i, &text[i], 1) < 0)
			return -EFAULT;
		if (text[i] == '\0')
			return i;
	}
	return -ENAMETOOLONG;
}

int
call_stat(const struct call *call __rte_unused, int fd, struct stat *status)
{
	return fstat(file_of(fd), status) == 0 ? 0 : -EBADF;
}

int
call_access_mode(const struct call *call __rte_unused, int fd)
{
	return fcntl(file_of(fd), F_GETFL) & O_ACCMODE;
}

int
call_open_path(const struct call *call __rte_unused, int directory __rte_unused, const char *path,
	       int flags)
{
	const struct open_how how = {.flags = O_PATH | flags, .resolve = RESOLVE_IN_ROOT};
	int fd = syscall(SYS_openat2, root, path, &how, sizeof(how));

	return fd >= 0 ? fd : -errno;
}

int
call_borrow(const struct call *call __rte_unused, int fd)
{
	return file_of(fd) >= 0 ? dup(file_of(fd)) : -EBADF;
}

long
call_give(const struct call *call __rte_unused, int own, bool close_on_exec __rte_unused)
{
	for (int fd = FIRST_FD; fd < FDS_MAX; fd++) {
		if (files[fd] == 0) {
			files[fd] = dup(own);
			return fd;
		}
	}
	return -EMFILE;
}

bool
call_is_waiting(const struct call *call __rte_unused)
{
	return true;
}

bool
call_is_capable(const struct call *call __rte_unused, unsigned int capability __rte_unused)
{
	return true;
}

void
call_say(const struct call *call __rte_unused, const char *format, ...)
{
	REQUIRE(*format != '\0');
}
