/* SPDX-License-Identifier: BSD-3-Clause */

/* The keeper's namespaces, and the files that commands see in the place of the host's. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "exec/base/application.h"
#include "exec/bpf/bpf.h"
#include "exec/bpf/kernel_btf.h"
#include "exec/joining.h"

/* The sources of the other mounts lie in a tmpfs that the one for pins then covers. */
#define STAGE PIN_FOLDER
#define BTF_FOLDER "/sys/kernel/btf"
#define CPU_FOLDER "/sys/devices/system/cpu"

static int
fail_on(const char *action, const char *path)
{
	return xdp_fail(errno, "it cannot %s %s in a mount namespace of its own: %s", action, path,
			strerror(errno));
}

static bool
write_file(const char *path, const void *bytes, size_t size)
{
	int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0444);
	bool written = file >= 0 && write(file, bytes, size) == (ssize_t)size;

	if (file >= 0)
		close(file);
	return written;
}

static bool
map_to_root(const char *path, unsigned int id)
{
	char line[32];

	return write_file(path, line, snprintf(line, sizeof(line), "0 %u 1", id));
}

/* Root needs no user namespace, and would lose the other users' files in one. */
int
namespaces_make(struct welcome *welcome)
{
	const uid_t user = geteuid();
	const gid_t group = getegid();

	if (user == 0 && unshare(CLONE_NEWNS | CLONE_NEWNET) == 0)
		return 0;
	welcome->has_user_namespace = true;
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET) == 0 &&
	    write_file("/proc/self/setgroups", "deny", strlen("deny")) &&
	    map_to_root("/proc/self/uid_map", user) && map_to_root("/proc/self/gid_map", group))
		return 0;
	return xdp_fail(errno,
			"it needs user, mount and network namespaces, and may not have them: %s. "
			"Allow them (sysctl user.max_user_namespaces, "
			"kernel.apparmor_restrict_unprivileged_userns, or the container's seccomp "
			"profile), or run it with CAP_SYS_ADMIN as root",
			strerror(errno));
}

static int
stop_propagation(void)
{
	return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 ? 0 : fail_on("detach", "/");
}

static bool
is_within(const char *path, const char *folder)
{
	return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

/* A command gets each mount with all that lies below it. */
static void
list_mount(struct welcome *welcome, const char *path)
{
	for (unsigned int i = 0; i < welcome->mount_count; i++)
		if (is_within(path, welcome->mounts[i]))
			return;
	rte_strlcpy(welcome->mounts[welcome->mount_count++], path, MOUNT_PATH_SIZE);
}

static int
mount_tmpfs(const char *path, const char *mode)
{
	return mount("xdpmd", path, "tmpfs", MS_NOSUID | MS_NODEV, mode) == 0
		       ? 0
		       : fail_on("mount a tmpfs on", path);
}

static int
bind_mount(struct welcome *welcome, const char *source, const char *path)
{
	if (mount(source, path, NULL, MS_BIND, NULL) < 0)
		return fail_on("replace", path);
	list_mount(welcome, path);
	return 0;
}

/* An entry that cannot be reached is one that commands could not have reached either. */
static void
carry_entry(int former, const char *folder, const char *name)
{
	char source[PATH_MAX], path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	if (fstatat(former, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	if (S_ISLNK(status.st_mode)) {
		memset(source, 0, sizeof(source));
		if (readlinkat(former, name, source, sizeof(source) - 1) > 0 &&
		    symlink(source, path))
			return;
	} else if (S_ISDIR(status.st_mode) ? mkdir(path, 0755) == 0 : write_file(path, "", 0)) {
		snprintf(source, sizeof(source), "/proc/self/fd/%d/%s", former, name);
		mount(source, path, NULL, MS_BIND | MS_REC, NULL);
	}
}

/* Covers a folder with one that has the same entries, and can be written. */
static int
open_up(struct welcome *welcome, const char *folder)
{
	DIR *former = opendir(folder);

	if (former == NULL)
		return fail_on("read", folder);

	int result = mount_tmpfs(folder, "mode=755");

	for (const struct dirent *entry; result == 0 && (entry = readdir(former)) != NULL;)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			carry_entry(dirfd(former), folder, entry->d_name);
	closedir(former);
	list_mount(welcome, folder);
	return result;
}

/* A kernel without BPF, or without BTF, has no such folder. */
static int
provide_folder(struct welcome *welcome, const char *parent, const char *path)
{
	if (access(path, F_OK) == 0)
		return 0;
	if (open_up(welcome, parent) < 0)
		return xdp_failure();
	return mkdir(path, 0755) == 0 ? 0 : fail_on("make", path);
}

/* Clients size per-CPU values and perf buffers by these files. */
static int
mount_cpus(struct welcome *welcome)
{
	char range[32];
	int length = snprintf(range, sizeof(range), "0-%u\n", application_cpu_count() - 1);

	if (!write_file(STAGE "/cpus", range, length))
		return fail_on("write", STAGE "/cpus");
	if (bind_mount(welcome, STAGE "/cpus", CPU_FOLDER "/possible") < 0)
		return xdp_failure();
	return bind_mount(welcome, STAGE "/cpus", CPU_FOLDER "/online");
}

static int
mount_btf(struct welcome *welcome)
{
	uint32_t size = 0;
	const void *bytes = kernel_btf() != NULL ? btf__raw_data(kernel_btf(), &size) : NULL;

	if (bytes == NULL)
		return xdp_fail_memory();
	if (mkdir(STAGE "/btf", 0755) < 0 || !write_file(STAGE "/btf/vmlinux", bytes, size))
		return fail_on("write", STAGE "/btf/vmlinux");
	return bind_mount(welcome, STAGE "/btf", BTF_FOLDER);
}

/* A container that hides parts of /sys forbids a new one, and few clients read these folders. */
static int
mount_interfaces(struct welcome *welcome)
{
	if (mkdir(STAGE "/sys", 0755) < 0 ||
	    (mount("sysfs", STAGE "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_RDONLY,
		   NULL) < 0)) {
		snprintf(
			welcome->text, sizeof(welcome->text),
			"/sys/class/net does not show the ports, since no sysfs can be mounted: %s",
			strerror(errno));
		return 0;
	}
	if (bind_mount(welcome, STAGE "/sys/class/net", "/sys/class/net") < 0)
		return xdp_failure();
	return bind_mount(welcome, STAGE "/sys/devices/virtual/net", "/sys/devices/virtual/net");
}

int
namespaces_mount(struct welcome *welcome)
{
	if (stop_propagation() < 0 || provide_folder(welcome, "/sys/fs", PIN_FOLDER) < 0 ||
	    provide_folder(welcome, "/sys/kernel", BTF_FOLDER) < 0 ||
	    mount_tmpfs(STAGE, "mode=700") < 0 || mount_cpus(welcome) < 0 ||
	    mount_btf(welcome) < 0 || mount_interfaces(welcome) < 0 ||
	    mount_tmpfs(PIN_FOLDER, "mode=700") < 0)
		return xdp_failure();
	list_mount(welcome, PIN_FOLDER);
	/* The tools of libxdp take their locks there. */
	return access("/run", W_OK) == 0 || errno == ENOENT ? 0 : open_up(welcome, "/run");
}

int
namespaces_share(const struct welcome *welcome, int fds[JOINING_FDS_MAX])
{
	unsigned int count = 0;

	while (count < welcome->mount_count + welcome->has_user_namespace) {
		fds[count] = count < welcome->mount_count
				     ? open_tree(AT_FDCWD, welcome->mounts[count],
						 OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE)
				     : open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
		if (fds[count] < 0) {
			xdp_fail(errno, "the keeper cannot share its mounts: %s", strerror(errno));
			while (count > 0)
				close(fds[--count]);
			return xdp_failure();
		}
		count++;
	}
	return count;
}

int
namespaces_join(const struct welcome *welcome, const int *fds)
{
	if ((welcome->has_user_namespace && setns(fds[welcome->mount_count], CLONE_NEWUSER) < 0) ||
	    unshare(CLONE_NEWNS) < 0)
		return xdp_fail(errno, "it cannot join the keeper's namespaces: %s",
				strerror(errno));
	if (stop_propagation() < 0)
		return xdp_failure();
	for (unsigned int i = 0; i < welcome->mount_count; i++)
		if (move_mount(fds[i], "", AT_FDCWD, welcome->mounts[i], MOVE_MOUNT_F_EMPTY_PATH) <
		    0)
			return fail_on("replace", welcome->mounts[i]);
	return 0;
}
