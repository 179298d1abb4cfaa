/* SPDX-License-Identifier: BSD-3-Clause */

#include "kernel.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "check.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"

#define LOG_TAIL 400

int
kernel_refusal(int code, const char *log)
{
	size_t length = strlen(log);

	return xdp_fail(code, "the kernel refuses it (%s): %s", strerror(code),
			log + length - RTE_MIN(length, (size_t)LOG_TAIL));
}

int
kernel_load_insns(const struct bpf_insn *insns, size_t count)
{
	static char log[1 << 16];
	LIBBPF_OPTS(bpf_prog_load_opts, options, .log_buf = log, .log_size = sizeof(log));

	log[0] = '\0';

	int fd = bpf_prog_load(BPF_PROG_TYPE_XDP, NULL, "Dual BSD/GPL", insns, count, &options);

	return fd < 0 ? kernel_refusal(-fd, log) : fd;
}

static int
bind_to_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t cpus;

	/* This fixes the number of CPUs before the affinity shrinks. */
	if (xdp_cpu_init() < 0)
		return -errno;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0)
		return xdp_fail(errno, "cannot bind to CPU %d: %s", cpu, strerror(errno));
	xdp_cpu_bind(cpu);
	return 0;
}

int
kernel_enter(void)
{
	static const struct bpf_insn pass[] = {
		{.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_PASS},
		{.code = BPF_JMP | BPF_EXIT},
	};
	int fd = kernel_load_insns(pass, RTE_DIM(pass));

	if (fd < 0)
		return xdp_fail(-fd, "cannot load XDP programs into the kernel: %s", strerror(-fd));
	close(fd);
	if (unshare(CLONE_NEWNET) < 0)
		return xdp_fail(errno, "cannot make a network namespace: %s", strerror(errno));
	return bind_to_cpu();
}

void
kernel_require(void)
{
	static bool entered;
	const char *ci = getenv("CI");

	entered = entered || kernel_enter() == 0;
	if (entered)
		return;
	if (ci != NULL && strcmp(ci, "true") == 0)
		fail_msg("may not be skipped in CI: %s", xdpmd_last_error());
	skip_because(xdpmd_last_error());
}

int
kernel_test_run(int program_fd, struct xdpmd_test_run *run)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = run->frame,
		    .data_size_in = run->frame_length, .data_out = run->out,
		    .data_size_out = run->out == NULL ? 0 : run->out_length, .repeat = run->repeat);
	int result = bpf_prog_test_run_opts(program_fd, &options);

	if (result < 0)
		return xdp_fail(-result, "the kernel's test run failed: %s", strerror(-result));
	run->out_length = options.data_size_out;
	run->verdict = options.retval;
	run->cpu = sched_getcpu();
	run->faults = 0;
	run->duration_ns = (uint64_t)options.duration * RTE_MAX(run->repeat, 1u);
	return 0;
}
