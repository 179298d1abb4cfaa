/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Kernels once charged maps to RLIMIT_MEMLOCK, so many loaders raise it first, and give up if they
 * may not. Maps are the application's memory here, so such a call succeeds and changes nothing.
 */

#include <errno.h>
#include <sys/resource.h>

#include "exec/bpf/bpf.h"

static long
answer_setrlimit(struct call *call)
{
	unsigned long wanted[2] = {0};
	struct rlimit present;

	if (call_read(call, call->args[1], wanted, sizeof(wanted)) < 0 ||
	    prlimit(call->thread, RLIMIT_MEMLOCK, NULL, &present) < 0)
		return CALL_CONTINUE;
	return wanted[0] <= wanted[1] && wanted[1] > present.rlim_max ? 0 : CALL_CONTINUE;
}

static long
answer_prlimit(struct call *call)
{
	struct rlimit64 wanted = {0}, present;

	if (call->args[0] != 0 || call_read(call, call->args[2], &wanted, sizeof(wanted)) < 0 ||
	    prlimit64(call->thread, RLIMIT_MEMLOCK, NULL, &present) < 0 ||
	    wanted.rlim_cur > wanted.rlim_max || wanted.rlim_max <= present.rlim_max)
		return CALL_CONTINUE;
	return call_write(call, call->args[3], &present, call->args[3] != 0 ? sizeof(present) : 0);
}

const struct trap limit_traps[] = {
	{SCMP_SYS(setrlimit), answer_setrlimit, {{0, SCMP_CMP_EQ, RLIMIT_MEMLOCK}}},
	{SCMP_SYS(prlimit64),
	 answer_prlimit,
	 {{1, SCMP_CMP_EQ, RLIMIT_MEMLOCK}, {2, SCMP_CMP_NE, 0}}},
	{0},
};
