/* SPDX-License-Identifier: BSD-3-Clause */

/* The objects of Debian's libxdp1 and the examples, with rules, on generated traffic. */

#include <stdio.h>

#include <rte_common.h>

#include "tests.h"
#include "traffic.h"

#define FRAMES 1000
#define BURSTS 8
#define BURST_FRAMES 32

#define BIT(verdict) (1u << (verdict))

/* xdp-filter's values are flags: source 1, destination 2, TCP 4, UDP 8. */
#define ETHERNET_RULES                                                                             \
	"\"filter_ethernet\": [{\"key\": \"02:00:00:00:00:01\", \"value\": 1},"                    \
	" {\"key\": \"02:00:00:00:00:02\", \"value\": 2}]"
#define IP_RULES                                                                                   \
	"\"filter_ipv4\": [{\"key\": \"10.0.0.1\", \"value\": 1},"                                 \
	" {\"key\": \"10.0.0.2\", \"value\": 2}],"                                                 \
	" \"filter_ipv6\": [{\"key\": \"2001:db8::3\", \"value\": 3}]"
#define PORT_RULES                                                                                 \
	"\"filter_ports\": [{\"key\": [0, 53, 0, 0], \"value\": 11},"                              \
	" {\"key\": [0, 80, 0, 0], \"value\": 6}, {\"key\": [1, 187, 0, 0], \"value\": 13}]"

struct sample {
	const char *name;
	unsigned int verdicts; /* those that the traffic must bring about, and no others */
	const char *maps;
};

static void
compare_on_traffic(const char *path, const struct sample *sample)
{
	static struct test_burst burst;
	uint8_t frame[TRAFFIC_FRAME_MAX];
	struct bpf_program *program;
	unsigned int verdicts = 0;
	uint64_t seed = 1;
	struct differential diff;

	require_loaded(&diff, (struct diff_source){.path = path}, sample->maps);
	bpf_object__for_each_program(program, diff.kernel) {
		for (int i = 0; i < FRAMES && diff_can_run(program); i++) {
			if (diff_run(&diff, program, frame, traffic_next(&seed, frame), 1) < 0)
				fail_msg("%s, frame %d: %s", path, i, xdpmd_last_error());
			verdicts |= BIT(diff.verdict);
		}
		for (int i = 0; i < BURSTS && diff_can_run(program); i++) {
			for (burst.count = 0; burst.count < BURST_FRAMES;)
				test_burst_add(&burst, frame, traffic_next(&seed, frame));
			if (diff_run_burst(&diff, program, &burst) < 0)
				fail_msg("%s, burst %d: %s", path, i, xdpmd_last_error());
		}
	}
	if (diff_compare_maps(&diff, NULL) < 0)
		fail_msg("%s: %s", path, xdpmd_last_error());
	if (strstr(path, "xdpfilt") != NULL)
		assert_true(diff.prefetched > BURSTS * BURST_FRAMES / 4);
	diff_close(&diff);
	if (verdicts != sample->verdicts)
		fail_msg("%s: the set of verdicts is %#x", path, verdicts);
}

static void
compare_packaged(const char *prefix, const struct sample *sample)
{
	char path[128];

	snprintf(path, sizeof(path), LIBXDP_OBJECTS "/%s%s.o", prefix, sample->name);
	compare_on_traffic(path, sample);
}

static void
xdp_filter(void **state __rte_unused)
{
	/* It aborts on a header that is cut short. */
	const unsigned int all = BIT(XDP_ABORTED) | BIT(XDP_DROP) | BIT(XDP_PASS);
	const struct sample samples[] = {
		{"all", all, "{" ETHERNET_RULES ", " IP_RULES ", " PORT_RULES "}"},
		{"eth", BIT(XDP_DROP) | BIT(XDP_PASS), "{" ETHERNET_RULES "}"},
		{"ip", all, "{" IP_RULES "}"},
		{"tcp", all, "{" PORT_RULES "}"},
		{"udp", all, "{" PORT_RULES "}"},
	};

	for (size_t i = 0; i < RTE_DIM(samples); i++) {
		compare_packaged("xdpfilt_alw_", &samples[i]);
		compare_packaged("xdpfilt_dny_", &samples[i]);
	}
}

static void
rest_of_libxdp(void **state __rte_unused)
{
	static const struct sample samples[] = {
		{"xdp-dispatcher", BIT(XDP_PASS)},
		{"xdpdump_xdp", BIT(XDP_PASS)},
		{"xsk_def_xdp_prog", BIT(XDP_PASS)},
		{"xsk_def_xdp_prog_5.3", BIT(XDP_PASS)},
	};

	for (size_t i = 0; i < RTE_DIM(samples); i++)
		compare_packaged("", &samples[i]);
}

static void
examples(void **state __rte_unused)
{
	static const struct sample samples[] = {
		{"blocklist", BIT(XDP_PASS) | BIT(XDP_DROP),
		 "{\"blocked_ipv4\": [{\"key\": \"10.0.0.2/31\", \"value\": 0}]}"},
		{"bounce", BIT(XDP_TX)},
		{"broadcast", BIT(XDP_REDIRECT), "{\"ports\": [{\"key\": 0, \"value\": 1}]}"},
		{"drop_count", BIT(XDP_DROP)},
		{"redirect", BIT(XDP_REDIRECT)},
		{"redirect_cpu", BIT(XDP_PASS)},
		{"redirect_map", BIT(XDP_PASS) | BIT(XDP_REDIRECT),
		 "{\"port_by_type\": [{\"key\": 2048, \"value\": 1}]}"},
		{"socket", BIT(XDP_PASS)},
	};

	for (size_t i = 0; i < RTE_DIM(samples); i++)
		compare_on_traffic(built("examples/%s.bpf.o", samples[i].name), &samples[i]);
}

int
test_shipped_objects(void)
{
	const struct CMUnitTest shipped[] = {
		cmocka_unit_test(xdp_filter),
		cmocka_unit_test(rest_of_libxdp),
		cmocka_unit_test(examples),
	};

	return cmocka_run_group_tests(shipped, NULL, NULL);
}
