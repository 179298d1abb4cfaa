/* SPDX-License-Identifier: BSD-3-Clause */

/* The time per frame of programs with large tables, under bursts of random flows. */

#include <stdio.h>
#include <string.h>

#include <rte_bitops.h>

#include "traffic.h"
#include "workload.h"
#include "xdp/route/routes.h"

#define BATCH_BURSTS 2048
#define WARM_UP_BURSTS 256
/* A larger table does not stay in any cache. */
#define CACHED_ENTRIES_MAX 100000
#define BUSY_FLOWS 1000

/* New flows come last, since they evict the known ones. */
enum pattern {
	UNIFORM,
	ZIPF,
	BUSY,
	ALL_NEW,
	PATTERNS
};

static const char *const pattern_names[PATTERNS] = {"uniform", "Zipf", "10^3 busy", "all new"};

static const char *const empty_programs[] = {
	[XDP_DROP] = "drop", [XDP_PASS] = "pass", [XDP_TX] = "tx"};

static struct flow_port port;
static struct flow_port plain_port; /* which never prefetches */
static struct flow_port empty_port;

/* The contender before has had the caches, so each first draws its table's worth of flows twice. */
static uint32_t warm_up_bursts;

struct kernel_runner {
	int program;
	struct flow_source source;
};

static double
measure_port(void *context)
{
	const struct testbed *testbed = &((const struct flow_port *)context)->testbed;
	uint32_t bursts = batch_size(BATCH_BURSTS);

	testbed_poll(testbed, warm_up_bursts);

	double start = thread_ns();
	uint32_t frames = testbed_poll(testbed, bursts);

	return (thread_ns() - start) / frames;
}

/* The kernel has no state that needs long batches, and takes the longest. */
static double
measure_kernel(void *context)
{
	struct kernel_runner *runner = context;
	struct outcome outcome = {0};

	flows_run_in_kernel(runner->program, &runner->source, warm_up_bursts * TESTBED_BURST,
			    &outcome);
	flows_run_in_kernel(runner->program, &runner->source,
			    batch_size(BATCH_BURSTS) * TESTBED_BURST / 2, &outcome);
	return outcome.ns;
}

static struct flow_source
source_for(enum pattern pattern, uint32_t entries)
{
	if (pattern == ALL_NEW)
		return (struct flow_source){.first = entries};
	return (struct flow_source){.count = pattern == BUSY ? BUSY_FLOWS : entries,
				    .octaves = pattern == ZIPF ? rte_log2_u32(entries) : 0};
}

static uint32_t
verdict_on(const struct workload *workload, const struct flow_source *source)
{
	return source->count == 0 ? workload->new_verdict : workload->known_verdict;
}

/* The payload is whatever the buffer held. */
static void
check_frames(const char *name, struct kernel_runner *kernel)
{
	static struct frame ours[TESTBED_BURST];
	struct outcome theirs = {0};

	flow_port_capture(&port, ours);
	for (size_t i = 0; i < TESTBED_BURST; i++) {
		flows_run_in_kernel(kernel->program, &kernel->source, 1, &theirs);

		uint32_t length = theirs.verdict == XDP_DROP ? 0 : theirs.frame.length;

		if (ours[i].length != length ||
		    (length > 0 &&
		     memcmp(ours[i].bytes, theirs.frame.bytes, length - FLOW_PAYLOAD_LENGTH) != 0))
			die("%s: xdpmd and the kernel leave different frames", name);
	}
}

static void
check_side(const char *name, const struct workload *workload, struct subject *subject,
	   enum side side, const struct flow_source *source)
{
	workload_check(name, subject, side, verdict_on(workload, source), source->drawn);
	if (source->count == 0 && workload->admit_new_flows != NULL) {
		struct flow last = flow_of(source->first + source->drawn - 1);
		struct traffic value;

		/* This dies unless the flow has been inserted. */
		subject_get(subject, side, workload->table, &last, &value);
	}
}

static void
compare(const char *name, const struct workload *workload, struct subject *subject,
	struct flow_source source)
{
	uint32_t verdict = verdict_on(workload, &source);
	bool has_kernel = subject_has(subject, SIDE_KERNEL);
	struct kernel_runner kernel = {.source = source};
	struct kernel_runner empty_kernel = {.source = source};
	struct flow_source empty_source = source;
	const struct contender contenders[] = {
		{side_names[SIDE_XDPMD], measure_port, &port},
		{"prefetching off", measure_port, &plain_port},
		{empty_side_names[SIDE_XDPMD], measure_port, &empty_port},
		{side_names[SIDE_KERNEL], measure_kernel, &kernel},
		{empty_side_names[SIDE_KERNEL], measure_kernel, &empty_kernel},
	};

	/* These two share the table, so neither may draw the flows that the other has just fetched.
	 */
	port.sources[0] = plain_port.sources[0] = &source;
	empty_port.sources[0] = &empty_source;
	workload_attach(workload, subject, port.testbed.ports[0]);
	workload_attach(workload, subject, plain_port.testbed.ports[0]);
	testbed_attach(&empty_port.testbed, empty_programs[verdict]);
	if (has_kernel) {
		kernel.program = subject_kernel_program(subject, workload->program);
		empty_kernel.program =
			subject_kernel_program(subject_trivial(), empty_programs[verdict]);
		check_frames(name, &kernel);
	}
	interleave(name, contenders, RTE_DIM(contenders) - (has_kernel ? 0 : 2));
	check_side(name, workload, subject, SIDE_XDPMD, &source);
	if (has_kernel)
		check_side(name, workload, subject, SIDE_KERNEL, &kernel.source);
}

static bool
has_row(const struct workload *workload, uint32_t entries, enum pattern pattern)
{
	uint32_t most =
		workload->table != NULL ? table_sizes[TABLE_SIZES - 1].entries : XDP_ROUTES_MAX;

	if (pattern == BUSY)
		return entries == most;
	return entries <= most && (pattern == UNIFORM || workload->new_verdict != XDP_ABORTED);
}

static void
compare_patterns(const struct workload *workload, const struct table_size *size)
{
	struct subject subject = {0};

	warm_up_bursts = WARM_UP_BURSTS;
	if (size->entries <= CACHED_ENTRIES_MAX)
		warm_up_bursts += 2 * size->entries / TESTBED_BURST;
	for (enum pattern pattern = 0; pattern < PATTERNS; pattern++) {
		char name[64];

		snprintf(name, sizeof(name), "%s, %s, %s", workload->name, size->name,
			 pattern_names[pattern]);
		if (!has_row(workload, size->entries, pattern) || !is_selected(name))
			continue;
		if (subject.object == NULL)
			workload_open(workload, &subject, size->entries, true);
		if (pattern == ALL_NEW && workload->admit_new_flows != NULL)
			workload->admit_new_flows(&subject);
		compare(name, workload, &subject, source_for(pattern, size->entries));
	}
	subject_close(&subject);
}

void
bench_flows(void)
{
	testbed_start_eal(1);
	flow_port_open(&port, (struct testbed_plan){0});

	/* Where the mbufs lie changes a port's time, so all use the same ones. */
	struct rte_mempool *pool = port.testbed.pools[0];

	flow_port_open(&plain_port,
		       (struct testbed_plan){.devargs = ",xdp_prefetch=off", .pool = pool});
	flow_port_open(&empty_port, (struct testbed_plan){.pool = pool});
	for (size_t i = 0; i < WORKLOADS; i++)
		for (size_t size = 0; size < (bench.quick ? 1 : TABLE_SIZES); size++)
			compare_patterns(&workloads[i], &table_sizes[size]);
	flow_port_close(&plain_port);
	flow_port_close(&empty_port);
	flow_port_close(&port);
}
