/* SPDX-License-Identifier: BSD-3-Clause */

/* The seccomp filter that sends a command's calls to the keeper. It is no sandbox. */

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "exec/joining.h"

static int
add_trap(scmp_filter_ctx filter, const struct trap *trap)
{
	unsigned int count = 0;

	while (count < TRAP_CONDITIONS_MAX && trap->conditions[count].op != 0)
		count++;
	if (trap->number < 0)
		return 0;

	int result = seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, trap->number, count,
					    trap->conditions);

	return result == -EEXIST ? 0 : result;
}

/* The keeper cannot read the calls of a program for the 32-bit relative of this machine. */
static int
add_other_machine(scmp_filter_ctx filter)
{
	const uint32_t native = seccomp_arch_native();

	if (native != SCMP_ARCH_X86_64 && native != SCMP_ARCH_AARCH64)
		return 0;

	scmp_filter_ctx other = seccomp_init(SCMP_ACT_ALLOW);
	int result = other != NULL ? seccomp_arch_remove(other, SCMP_ARCH_NATIVE) : -ENOMEM;

	if (result == 0)
		result = seccomp_arch_add(other, native == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86
									    : SCMP_ARCH_ARM);
	if (result == 0)
		result = seccomp_rule_add(other, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(bpf), 0);
	if (result == 0)
		result = seccomp_merge(filter, other);
	if (result < 0)
		seccomp_release(other);
	return result;
}

static int
export_filter(int file)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter != NULL ? 0 : -ENOMEM;

	for (const struct trap *const *table = trap_tables; *table != NULL; table++)
		for (const struct trap *trap = *table; result == 0 && trap->answer != NULL; trap++)
			result = add_trap(filter, trap);
	if (result == 0)
		result = add_other_machine(filter);
	if (result == 0)
		result = seccomp_export_bpf(filter, file);
	seccomp_release(filter);
	return result;
}

/*
 * libseccomp 2.5 cannot ask for a wait that only SIGKILL ends. Without that, a signal makes the
 * kernel repeat a call that the keeper has carried out.
 */
int
filter_install(void)
{
	static struct sock_filter code[BPF_MAXINSNS];
	int file = memfd_create("filter", MFD_CLOEXEC);
	int result = file >= 0 ? export_filter(file) : -errno;
	ssize_t size = result == 0 ? pread(file, code, sizeof(code), 0) : 0;

	if (file >= 0)
		close(file);
	if (size <= 0)
		return xdp_fail(EINVAL, "it needs seccomp listeners, from Linux 5.19 on: %s",
				strerror(-result));

	int listener =
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
			&(struct sock_fprog){size / sizeof(*code), code});

	if (listener >= 0)
		return listener;
	if (errno == EBUSY)
		return xdp_fail(EBUSY, "this process has a seccomp listener already, perhaps its "
				       "container's, and can have only one");
	return xdp_fail(errno,
			"it needs Linux 5.19 or later with CONFIG_SECCOMP_FILTER, and leave to "
			"call seccomp(): %s",
			strerror(errno));
}
