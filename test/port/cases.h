/* SPDX-License-Identifier: BSD-3-Clause */

/* The cases of the port suite, and the rows that they run on. */

#ifndef TEST_PORT_CASES_H
#define TEST_PORT_CASES_H

#include "port/fixture.h"

enum case_scope {
	ON_EVERY_ROW,
	ON_EVERY_MAC_ROW,
	ON_EVERY_TYPE, /* in its first mode */
	ON_EVERY_MAC,  /* likewise */
	ON_NET_XDP,    /* also for what no type does differently */
	ON_EVERY_TSNEP_ROW,
};

/* A table ends with an empty entry. */
struct port_case {
	const char *name;
	CMUnitTestFunction run;
	enum case_scope scope;
};

#define CASE(function, scope) {#function, function, scope}

/* The definition of a case, which finds its row in fx_row. */
#define PORT_TEST(name) static void name(void **state __rte_unused)

extern const struct port_case verdict_cases[];
extern const struct port_case redirect_cases[];
extern const struct port_case socket_cases[];
extern const struct port_case program_cases[];
extern const struct port_case chain_cases[];
extern const struct port_case guest_cases[];
extern const struct port_case upgrade_cases[];
extern const struct port_case folder_cases[];
extern const struct port_case wait_cases[];
extern const struct port_case lifecycle_cases[];
extern const struct port_case devargs_cases[];
extern const struct port_case feature_cases[];
extern const struct port_case offload_cases[];
extern const struct port_case pause_cases[];
extern const struct port_case vlan_cases[];
extern const struct port_case timesync_cases[];
extern const struct port_case matrix_cases[];
extern const struct port_case inner_port_cases[];
extern const struct port_case interrupt_cases[];
extern const struct port_case ownership_cases[];
extern const struct port_case failed_probe_cases[];
extern const struct port_case required_cases[];
extern const struct port_case stack_cases[];
extern const struct port_case capture_cases[];
extern const struct port_case room_cases[];
extern const struct port_case twin_cases[];
extern const struct port_case tsnep_cases[];
extern const struct port_case scatter_cases[];
extern const struct port_case scatter_fault_cases[];
extern const struct port_case poll_cases[];
extern const struct port_case checksum_cases[];
extern const struct port_case rss_cases[];

/* Each type in its first mode. NULL follows the last. */
const struct fx_row *row_of_type(unsigned int index);

#endif
