/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/base/call.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <rte_jhash.h>

#include "exec/base/listener.h"
#include "xdp/base/error.h"

#define PROC_PATH_SIZE 64
#define SAY_TIMEOUT_MS 1000

bool
call_is_waiting(const struct call *call)
{
	return ioctl(call->listener->fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

static struct iovec
client_part(uint64_t address, size_t size)
{
	return (struct iovec){address <= UINTPTR_MAX ? (void *)(uintptr_t)address : NULL, size};
}

int
call_read(const struct call *call, uint64_t address, void *bytes, size_t size)
{
	const struct iovec own = {bytes, size}, theirs = client_part(address, size);

	if (size == 0)
		return 0;
	return process_vm_readv(call->thread, &own, 1, &theirs, 1, 0) == (ssize_t)size ? 0
										       : -EFAULT;
}

int
call_read_two(const struct call *call, const uint64_t addresses[2], void *bytes,
	      const size_t sizes[2])
{
	const struct iovec own = {bytes, sizes[0] + sizes[1]};
	const struct iovec theirs[] = {client_part(addresses[0], sizes[0]),
				       client_part(addresses[1], sizes[1])};

	return process_vm_readv(call->thread, &own, 1, theirs, 2, 0) == (ssize_t)own.iov_len
		       ? 0
		       : -EFAULT;
}

int
call_write(const struct call *call, uint64_t address, const void *bytes, size_t size)
{
	const struct iovec own = {(void *)(uintptr_t)bytes, size};
	const struct iovec theirs = client_part(address, size);

	if (size == 0)
		return 0;
	/* A client that was killed has left its id to whichever process comes next. */
	if (!call_is_waiting(call))
		return -EFAULT;
	return process_vm_writev(call->thread, &own, 1, &theirs, 1, 0) == (ssize_t)size ? 0
											: -EFAULT;
}

int
call_read_text(const struct call *call, uint64_t address, char *text, size_t size)
{
	const size_t page = getpagesize();

	/* The page after the text's last may not exist. */
	for (size_t done = 0, piece; done < size; done += piece) {
		piece = RTE_MIN(size - done, page - (size_t)((address + done) % page));
		if (call_read(call, address + done, text + done, piece) < 0)
			return -EFAULT;

		const char *end = memchr(text + done, '\0', piece);

		if (end != NULL)
			return end - text;
	}
	return -ENAMETOOLONG;
}

static void
name_descriptor(char *path, const struct call *call, int fd)
{
	snprintf(path, PROC_PATH_SIZE, "/proc/%d/fd/%d", call->thread, fd);
}

/* The folder of a thread that has ended is empty, also once another has its id. */
static bool
stat_by_folder(const struct call *call, int fd, struct stat *status)
{
	struct listener *listener = call->listener;
	char path[PROC_PATH_SIZE];

	if (listener->descriptors_of != call->thread) {
		if (listener->descriptors >= 0)
			close(listener->descriptors);
		snprintf(path, sizeof(path), "/proc/%d/fd", call->thread);
		listener->descriptors = open(path, O_PATH | O_CLOEXEC);
		listener->descriptors_of = call->thread;
	}
	snprintf(path, sizeof(path), "%d", fd);
	return fstatat(listener->descriptors, path, status, 0) == 0;
}

int
call_stat(const struct call *call, int fd, struct stat *status)
{
	char path[PROC_PATH_SIZE];

	if (!call->may_wait && stat_by_folder(call, fd, status))
		return 0;
	name_descriptor(path, call, fd);
	return stat(path, status) == 0 ? 0 : -EBADF;
}

int
call_access_mode(const struct call *call, int fd)
{
	char path[PROC_PATH_SIZE];
	struct stat link;

	name_descriptor(path, call, fd);
	if (lstat(path, &link) < 0)
		return -EBADF;
	return !(link.st_mode & S_IWUSR) ? O_RDONLY : !(link.st_mode & S_IRUSR) ? O_WRONLY : O_RDWR;
}

int
call_open_path(const struct call *call, int directory, const char *path, int flags)
{
	const struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags,
				     .resolve = *path == '/' ? RESOLVE_IN_ROOT : 0};
	char start[PROC_PATH_SIZE];

	if (*path == '/' || directory == AT_FDCWD)
		snprintf(start, sizeof(start), "/proc/%d/%s", call->thread,
			 *path == '/' ? "root" : "cwd");
	else
		name_descriptor(start, call, directory);

	int base = open(start, O_PATH | O_CLOEXEC);

	if (base < 0)
		return -EBADF;

	int fd = syscall(SYS_openat2, base, path, &how, sizeof(how));

	fd = fd >= 0 ? fd : -errno;
	close(base);
	return fd;
}

/* Before Linux 6.9, only a process has a pidfd, and none of its other threads. */
static int
open_process(const struct call *call)
{
	char path[PROC_PATH_SIZE], status[512] = "";
	int process = pidfd_open(call->thread, 0);

	if (process >= 0)
		return process;
	snprintf(path, sizeof(path), "/proc/%d/status", call->thread);

	int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return -1;

	const char *field =
		read(file, status, sizeof(status) - 1) > 0 ? strstr(status, "\nTgid:") : NULL;

	close(file);
	return field != NULL ? pidfd_open(strtol(field + strlen("\nTgid:"), NULL, 10), 0) : -1;
}

int
call_borrow(const struct call *call, int fd)
{
	int process = open_process(call);

	if (process < 0)
		return -ESRCH;

	int own = call_is_waiting(call) ? pidfd_getfd(process, fd, 0) : -1;

	own = own >= 0 ? own : -errno;
	close(process);
	return own;
}

static long
add_descriptor(const struct call *call, int own, int wanted, bool close_on_exec, uint32_t flags)
{
	const struct seccomp_notif_addfd request = {
		.id = call->id,
		.flags = flags | (wanted >= 0 ? SECCOMP_ADDFD_FLAG_SETFD : 0),
		.srcfd = own,
		.newfd = RTE_MAX(wanted, 0),
		.newfd_flags = close_on_exec ? O_CLOEXEC : 0,
	};
	int fd = ioctl(call->listener->fd, SECCOMP_IOCTL_NOTIF_ADDFD, &request);

	return fd >= 0 ? fd : -errno;
}

long
call_answer_with(const struct call *call, int own, int wanted, bool close_on_exec)
{
	long result = add_descriptor(call, own, wanted, close_on_exec, SECCOMP_ADDFD_FLAG_SEND);

	return result >= 0 ? CALL_ANSWERED : result;
}

long
call_give(const struct call *call, int own, bool close_on_exec)
{
	return add_descriptor(call, own, -1, close_on_exec, 0);
}

long
call_give_as(const struct call *call, int own, int wanted, bool close_on_exec)
{
	return add_descriptor(call, own, wanted, close_on_exec, 0);
}

bool
call_is_capable(const struct call *call, unsigned int capability)
{
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, call->thread};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	struct stat own, theirs;
	char path[PROC_PATH_SIZE];

	/* Anybody has every capability in a user namespace of their own. */
	snprintf(path, sizeof(path), "/proc/%d/ns/user", call->thread);
	if (stat("/proc/self/ns/user", &own) == 0 &&
	    (stat(path, &theirs) < 0 || own.st_ino != theirs.st_ino))
		return false;
	return syscall(SYS_capget, &header, sets) == 0 &&
	       ((sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) ||
		(sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)));
}

static bool
is_news(struct listener *listener, const char *line)
{
	uint32_t hash = rte_jhash(line, strlen(line), 0) | 1;

	return __atomic_exchange_n(&listener->said[hash / 2 % LISTENER_LINES], hash,
				   __ATOMIC_RELAXED) != hash;
}

void
call_say(const struct call *call, const char *format, ...)
{
	char text[XDP_ERROR_SIZE], line[XDP_ERROR_SIZE] = {0};
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	xdp_printable(line, sizeof(line), text);
	if (!is_news(call->listener, line))
		return;

	struct pollfd output = {call_borrow(call, STDERR_FILENO), POLLOUT};

	if (output.fd < 0)
		return;
	if (poll(&output, 1, SAY_TIMEOUT_MS) > 0)
		dprintf(output.fd, "xdpmd: %s\n", line);
	close(output.fd);
}
