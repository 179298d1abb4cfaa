/* SPDX-License-Identifier: BSD-3-Clause */

#include "network.h"

#include <arpa/inet.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/kernel.h"
#include "xdp/base/cpu.h"
#include "xdp/base/interface.h"
#include "xdp/helpers/calls.h"

#define PORTS 2

struct follower *follower;
char warnings[4096];

static struct xdp_interface ports[PORTS] = {
	{.ifindex = PORT(1), .mtu = 1500, .name = "port1"},
	{.ifindex = PORT(2), .mtu = 1500, .name = "port2"},
};

static int kernel_program = -1;

bool
try_ip(const char *lines)
{
	FILE *pipe = popen("PATH=$PATH:/usr/sbin:/sbin exec ip -force -batch - 2>/dev/null", "w");

	assert_non_null(pipe);
	fprintf(pipe, "%s\n", lines);
	return pclose(pipe) == 0;
}

void
process(void)
{
	/* On a busy machine even small tables are slow to read, which would put the next reading
	 * off. */
	follower->reading_ns = 0;
	if (follow_process(follower) < 0)
		fail_msg("%s", follow_last_error());
}

void
ip(const char *format, ...)
{
	char lines[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(lines, sizeof(lines), format, arguments);
	va_end(arguments);
	if (!try_ip(lines))
		fail_msg("ip has refused:\n%s", lines);
	if (follower != NULL)
		process();
}

void
set_sysctl(const char *name, const char *value)
{
	char path[128];

	snprintf(path, sizeof(path), "/proc/sys/net/%s", name);

	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(value, file);
	assert_int_equal(fclose(file), 0);
}

#define MOVE(mode, to, from, offset) {BPF_MEM | BPF_DW | (mode), to, from, offset}
#define COPY(to, from, offset) MOVE(BPF_LDX, 1, from, offset), MOVE(BPF_STX, to, 1, offset)
#define COPY_LOOKUP(to, from)                                                                      \
	COPY(to, from, 0), COPY(to, from, 8), COPY(to, from, 16), COPY(to, from, 24),              \
		COPY(to, from, 32), COPY(to, from, 40), COPY(to, from, 48), COPY(to, from, 56)

/* The frame is the parameters, and the verdict is the result. */
static void
load_kernel_program(void)
{
	static const struct bpf_insn program[] = {
		{BPF_ALU64 | BPF_MOV | BPF_X, 6, 1},
		{BPF_LDX | BPF_MEM | BPF_W, 7, 6, offsetof(struct xdp_md, data)},
		{BPF_LDX | BPF_MEM | BPF_W, 2, 6, offsetof(struct xdp_md, data_end)},
		{BPF_ALU64 | BPF_MOV | BPF_X, 1, 7},
		{BPF_ALU64 | BPF_ADD, 1, .imm = 64},
		{BPF_ALU64 | BPF_MOV | BPF_K, 0, .imm = -1},
		{BPF_JMP | BPF_JLE | BPF_X, 1, 2, 1},
		{BPF_JMP | BPF_EXIT},
		{BPF_ALU64 | BPF_MOV | BPF_X, 8, 10},
		{BPF_ALU64 | BPF_ADD, 8, .imm = -64},
		COPY_LOOKUP(8, 7),
		{BPF_ALU64 | BPF_MOV | BPF_X, 1, 6},
		{BPF_ALU64 | BPF_MOV | BPF_X, 2, 8},
		{BPF_ALU64 | BPF_MOV | BPF_K, 3, .imm = 64},
		{BPF_ALU64 | BPF_MOV | BPF_K, 4, .imm = 0},
		{BPF_JMP | BPF_CALL, .imm = BPF_FUNC_fib_lookup},
		COPY_LOOKUP(7, 8),
		{BPF_JMP | BPF_EXIT},
	};

	kernel_program = kernel_load_insns(program, RTE_DIM(program));
	assert_ok(kernel_program);
	for (int i = 0; i < PORTS; i++)
		assert_ok(xdp_interface_add(&ports[i]));
}

static void
note_warning(void *context __rte_unused, const char *line)
{
	snprintf(warnings + strlen(warnings), sizeof(warnings) - strlen(warnings), "%s\n", line);
}

void
network_follow(struct follow_sink *sink)
{
	static const struct follow_pair pairs[] = {{INTERFACE(1), PORT(1)},
						   {INTERFACE(2), PORT(2)}};

	follow_close(follower);
	follower = follow_open(sink, note_warning, NULL);
	assert_non_null(follower);
	assert_int_equal(follow_set_pairs(follower, pairs, RTE_DIM(pairs)), 0);
	process();
}

void
network_open(void)
{
	kernel_require();
	assert_int_equal(unshare(CLONE_NEWNET), 0);
	assert_ok(xdp_cpu_init());
	if (kernel_program < 0)
		load_kernel_program();
	set_sysctl("ipv4/conf/all/forwarding", "1");
	set_sysctl("ipv6/conf/all/forwarding", "1");
	/* Such addresses would appear in their own time. */
	set_sysctl("ipv6/conf/default/addr_gen_mode", "1");
	ip("link set lo up");
	for (int n = 1; n <= PORTS + 1; n++) {
		const char name[] = {n <= PORTS ? 'p' : 'x', '0' + n, '\0'};

		ip("link add name %s index %d type veth peer name %sfar index %d\n"
		   "link set %sfar up\nlink set %s up\n"
		   "address add 192.168.%d.1/24 dev %s\naddress add fd00:%d::1/64 dev %s nodad",
		   name, INTERFACE(n), name, 100 + n, name, name, n, name, n, name);
	}
	/* Linux takes its time to see the carrier, unless it is asked for the link. */
	ip("link show p1 master lo\nlink show p2 master lo\nlink show x3 master lo");
	*warnings = '\0';
	network_follow(follow_sink_api());
}

int
network_close(void **state __rte_unused)
{
	follow_close(follower);
	follower = NULL;
	return 0;
}

uint32_t
parse_address(const char *text, void *bytes)
{
	uint32_t family = strchr(text, ':') != NULL ? AF_INET6 : AF_INET;

	assert_int_equal(inet_pton(family, text, bytes), 1);
	return family;
}

static struct bpf_fib_lookup
question(const char *address, uint32_t flow, uint32_t ifindex)
{
	struct bpf_fib_lookup lookup;

	memset(&lookup, 0, sizeof(lookup));
	lookup.ifindex = ifindex;
	lookup.family = parse_address(address, lookup.ipv6_dst);
	lookup.ipv6_src[0] = htonl(0x2f000000 + flow);
	return lookup;
}

static struct verdict
verdict_of(int result, const struct bpf_fib_lookup *lookup, uint32_t port)
{
	struct verdict verdict = {result};

	if (result != BPF_FIB_LKUP_RET_SUCCESS && result != BPF_FIB_LKUP_RET_NO_NEIGH)
		return verdict;
	if (port != PORT(1) && port != PORT(2))
		return (struct verdict){BPF_FIB_LKUP_RET_NOT_FWDED};
	verdict.port = port;
	verdict.metric = lookup->rt_metric;
	memcpy(verdict.next_hop, lookup->ipv6_dst, follow_address_size(lookup->family));
	memcpy(verdict.mac, lookup->dmac, sizeof(lookup->dmac));
	return verdict;
}

struct verdict
ask_xdpmd(const char *address, uint32_t flow)
{
	struct bpf_fib_lookup lookup = question(address, flow, PORT(1));
	struct xdp_run *run = xdp_cpu_enter();
	int result = xdp_fib_lookup((uintptr_t)run, (uintptr_t)&lookup, sizeof(lookup), 0, 0);

	xdp_cpu_leave(run);
	if (result == BPF_FIB_LKUP_RET_SUCCESS || result == BPF_FIB_LKUP_RET_NO_NEIGH)
		assert_in_range(lookup.ifindex, PORT(1), PORT(PORTS));
	return verdict_of(result, &lookup, lookup.ifindex);
}

struct verdict
ask_kernel(const char *address, uint32_t flow)
{
	struct bpf_fib_lookup lookup = question(address, flow, INTERFACE(1));
	struct xdpmd_test_run run = {sizeof(run), &lookup, sizeof(lookup),
				     1,		  &lookup, sizeof(lookup)};

	assert_ok(kernel_test_run(kernel_program, &run));
	return verdict_of(run.verdict, &lookup, lookup.ifindex - INTERFACE(0) + PORT(0));
}

struct lines {
	char list[512][160];
	size_t count;
};

static int
add_line(void *context, const struct xdpmd_route *route, bool from_feed)
{
	struct lines *lines = context;
	char prefix[INET6_ADDRSTRLEN], gateway[INET6_ADDRSTRLEN] = "-", source[INET6_ADDRSTRLEN];

	/* Linux adds the routes for its own IPv6 addresses in its own time. */
	if (!from_feed || route->prefix_length == 128)
		return 0;
	assert_true(lines->count < RTE_DIM(lines->list));
	inet_ntop(route->family, route->prefix, prefix, sizeof(prefix));
	inet_ntop(route->family, route->source, source, sizeof(source));
	if (route->gateway_family != 0)
		inet_ntop(route->gateway_family, route->gateway, gateway, sizeof(gateway));
	return snprintf(lines->list[lines->count++], sizeof(*lines->list),
			"%s/%u metric %u type %u via %s port %u weight %u mtu %u src %s\n", prefix,
			route->prefix_length, route->metric, route->type, gateway, route->ifindex,
			route->weight, route->mtu, source) < 0;
}

static int
compare_lines(const void *left, const void *right)
{
	return strcmp(left, right);
}

char *
list_routes(void)
{
	static struct lines lines;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	lines.count = 0;
	assert_ok(xdpmd_route_each(add_line, &lines));
	qsort(lines.list, lines.count, sizeof(*lines.list), compare_lines);
	for (size_t i = 0; i < lines.count; i++)
		fputs(lines.list[i], out);
	assert_int_equal(fclose(out), 0);
	return text;
}
