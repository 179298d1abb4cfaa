/* SPDX-License-Identifier: BSD-3-Clause */

/* One port with two queues and one flow table, polled by one lcore and by two. */

#include <stdio.h>

#include <rte_cycles.h>
#include <rte_launch.h>
#include <rte_pause.h>

#include "traffic.h"
#include "workload.h"

#define LCORES 2
#define BURSTS_PER_SPAN 64
#define SPANS_PER_BATCH 31
/* How many new flows each queue may draw. */
#define NEW_FLOWS (UINT32_C(1) << 30)

/* As under RSS, the flows of a queue are its own. */
static struct share {
	struct flow_source source;
	uint16_t queue;
	double ns; /* for each of its frames */
} __rte_cache_aligned shares[LCORES];

static struct flow_port port;
static unsigned int arrivals __rte_cache_aligned;

static double
time_span(uint16_t queue)
{
	uint64_t start = rte_rdtsc();
	uint32_t frames = testbed_poll_queue(&port.testbed, queue, BURSTS_PER_SPAN);

	return (rte_rdtsc() - start) * 1e9 / rte_get_tsc_hz() / frames;
}

/* The cycle counter runs on while a thread does not, so both sides take medians of short spans. */
static double
measure_one(void *context __rte_unused)
{
	double times[LCORES * SPANS_PER_BATCH];

	for (size_t i = 0; i < RTE_DIM(times); i++)
		times[i] = time_span(shares[i % LCORES].queue);
	return median_of(times, RTE_DIM(times));
}

/* The lcores start each span together, or one might have the table to itself. */
static int
poll_share(void *context)
{
	struct share *share = context;
	double times[SPANS_PER_BATCH];

	for (size_t i = 0; i < RTE_DIM(times); i++) {
		__atomic_add_fetch(&arrivals, 1, __ATOMIC_RELAXED);
		while (__atomic_load_n(&arrivals, __ATOMIC_RELAXED) < LCORES * (i + 1))
			rte_pause();
		times[i] = time_span(share->queue);
	}
	share->ns = median_of(times, RTE_DIM(times));
	return 0;
}

static double
measure_two(void *context __rte_unused)
{
	arrivals = 0;
	if (rte_eal_remote_launch(poll_share, &shares[1], 1) < 0)
		die("cannot launch the second lcore");
	poll_share(&shares[0]);
	rte_eal_wait_lcore(1);
	return 1 / (1 / shares[0].ns + 1 / shares[1].ns);
}

static void
compare(const char *name, uint32_t entries, bool all_new)
{
	static const struct contender contenders[] = {{"two", measure_two}, {"one", measure_one}};

	for (uint32_t i = 0; i < LCORES; i++)
		shares[i].source = (struct flow_source){
			.first = all_new ? entries + i * NEW_FLOWS : i * entries / LCORES,
			.count = all_new ? 0 : entries / LCORES,
		};
	interleave(name, contenders, RTE_DIM(contenders));
}

static void
compare_workload(const struct workload *workload, const struct table_size *size, bool all_new)
{
	struct subject subject;
	char name[64];

	snprintf(name, sizeof(name), "%s, %s, %s", workload->name, size->name,
		 all_new ? "all new" : "uniform");
	if (!is_selected(name))
		return;
	workload_open(workload, &subject, size->entries, false);
	if (all_new)
		workload->admit_new_flows(&subject);
	workload_attach(workload, &subject, port.testbed.ports[0]);
	compare(name, size->entries, all_new);
	workload_check(name, &subject, SIDE_XDPMD, workload->known_verdict,
		       (uint64_t)shares[0].source.drawn + shares[1].source.drawn);
	subject_close(&subject);
}

void
bench_lcores(void)
{
	if (bench.other_cpu < 0)
		return;
	testbed_start_eal(LCORES);
	flow_port_open(&port, (struct testbed_plan){.queues = TESTBED_QUEUES_MAX});
	/* The counters of net_null's neighbouring queues share cache lines. */
	shares[1].queue = TESTBED_QUEUES_MAX - 1;
	for (size_t i = 0; i < LCORES; i++)
		port.sources[shares[i].queue] = &shares[i].source;
	if (is_selected("empty program")) {
		testbed_attach(&port.testbed, "pass");
		compare("empty program", table_sizes[0].entries, false);
	}
	for (size_t size = 0; size < (bench.quick ? 1 : TABLE_SIZES); size++) {
		compare_workload(&workloads[WORKLOAD_FIREWALL], &table_sizes[size], false);
		compare_workload(&workloads[WORKLOAD_FIREWALL], &table_sizes[size], true);
		compare_workload(&workloads[WORKLOAD_TRANSLATOR], &table_sizes[size], false);
	}
	flow_port_close(&port);
}
