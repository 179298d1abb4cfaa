/* SPDX-License-Identifier: BSD-3-Clause */

/* Programs with one large table, which holds the flows or prefixes from number 0 on. */

#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "programs/keys.h"
#include "subject.h"

struct workload {
	const char *name;
	const char *object;
	const char *program;
	const char *table; /* NULL for the routes, which the kernel's side lacks */
	/* Sets the key and the value of an entry. */
	void (*make_entry)(uint32_t number, void *key, void *value);
	uint32_t known_verdict;
	/* The verdict on a new flow, or XDP_ABORTED where the table holds no flows. */
	uint32_t new_verdict;
	/* Until this is called, a flow that is not in the table is dropped. NULL if it always is.
	 */
	void (*admit_new_flows)(struct subject *subject);
};

enum {
	WORKLOAD_FIREWALL,
	WORKLOAD_TRANSLATOR,
	WORKLOAD_BALANCER,
	WORKLOAD_SPREAD,
	WORKLOAD_CLUSTERED,
	WORKLOAD_ROUTES,
	WORKLOADS
};

extern const struct workload workloads[WORKLOADS];

void workload_open(const struct workload *workload, struct subject *subject, uint32_t entries,
		   bool with_kernel);

/* Also clears the counts of verdicts. */
void workload_attach(const struct workload *workload, struct subject *subject, uint16_t port);

/* Dies unless one side has counted `verdict` for just so many frames. */
void workload_check(const char *name, struct subject *subject, enum side side, uint32_t verdict,
		    uint64_t frames);

#endif
