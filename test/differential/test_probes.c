/* SPDX-License-Identifier: BSD-3-Clause */

/* The probes of test/bpf/differential, on inputs that favour the edges of each range. */

#include <stdio.h>

#include <rte_common.h>

#include "tests.h"
#include "xdp/vm/test_run.h"

#define ROUNDS 150
#define INPUTS 8
#define BURSTS 3
#define BURST_FRAMES 8

static uint64_t
edgy_word(uint64_t *seed)
{
	uint64_t random = test_random(seed), choice = test_random(seed) >> 32;
	uint64_t power = UINT64_C(1) << (random % 8 * 8 + 7 + (random >> 3) % 2) % 64;

	switch (choice % 8) {
	case 0:
		return (random >> 32) % 3 - 1;
	case 1:
		return power + (random >> 32) % 3 - 1;
	case 2:
		return -power;
	case 3:
		return random >> 32;
	default:
		return random;
	}
}

static uint32_t
make_frame(uint64_t *seed, uint64_t *words, bool frags)
{
	uint32_t choice = test_random(seed) >> 32;
	uint32_t longest = frags ? 16000 : choice % 4 == 0 ? XDP_TEST_FIRST_BUFFER : 300;
	uint32_t length = INPUTS * sizeof(*words);

	length += choice / 4 % (longest - length + 1);
	for (uint32_t i = 0; i <= length / sizeof(*words); i++)
		words[i] = i < INPUTS ? edgy_word(seed) : test_random(seed);
	if (choice / 4 % 4 == 0)
		words[1] = words[0];
	return length;
}

static void
probe(struct differential *diff, const struct bpf_program *program, uint64_t seed)
{
	static uint64_t words[XDP_TEST_FRAME_MAX / sizeof(uint64_t)];
	static struct test_burst burst;
	bool frags = bpf_program__flags(program) & BPF_F_XDP_HAS_FRAGS, completed = false;

	for (int round = 0; round < ROUNDS; round++) {
		uint32_t length = make_frame(&seed, words, frags);
		/* The kernel waits for grace periods around each repeated run. */
		uint32_t repeat = round == 0 && seed % 4 == 0 ? 3 : 1;

		if (diff_run(diff, program, words, length, repeat) < 0 ||
		    diff_compare_maps(diff, NULL) < 0)
			fail_msg("%s, %s, round %d: %s", bpf_object__name(diff->kernel),
				 bpf_program__name(program), round, xdpmd_last_error());
		completed |= diff->verdict == XDP_TX;
	}
	assert_true(completed);
	for (int round = 0; round < BURSTS; round++) {
		for (burst.count = 0; burst.count < BURST_FRAMES;)
			test_burst_add(&burst, words, make_frame(&seed, words, false));
		if (diff_run_burst(diff, program, &burst) < 0 || diff_compare_maps(diff, NULL) < 0)
			fail_msg("%s, %s, burst %d: %s", bpf_object__name(diff->kernel),
				 bpf_program__name(program), round, xdpmd_last_error());
	}
}

static void
probe_object(struct diff_source source, const char *maps, uint64_t seed)
{
	struct bpf_program *program;
	struct differential diff;

	require_loaded(&diff, source, maps);
	bpf_object__for_each_program(program, diff.kernel)
		if (diff_can_run(program))
			probe(&diff, program, test_random(&seed));
	diff_close(&diff);
}

static void
probe_each_cpu(const char *name, const char *maps)
{
	for (int cpu = 1; cpu <= 4; cpu++)
		probe_object(
			(struct diff_source){
				.path = built("test/bpf/differential/%s.v%d.bpf.o", name, cpu)},
			maps, cpu);
}

static void
probe_plain(void **name)
{
	probe_each_cpu(*name, NULL);
}

static void
events(void **state __rte_unused)
{
	probe_each_cpu("events",
		       "{\"ports\": [{\"key\": 1, \"value\": 1}, {\"key\": 3, \"value\": 1}],"
		       " \"ports_by_hash\": [{\"key\": 4, \"value\": {\"ifindex\": 1}}],"
		       " \"cpus\": [{\"key\": 0, \"value\": 64}]}");
}

static void
legacy_maps(void **state __rte_unused)
{
	probe_object((struct diff_source){.path = built("test/bpf/differential/legacy.bpf.o"),
					  .kernel_path =
						  built("test/bpf/differential/legacy.twin.bpf.o")},
		     NULL, 1);
}

int
test_probes(void)
{
	const struct CMUnitTest probes[] = {
		{"instructions", probe_plain, .initial_state = "instructions"},
		{"control", probe_plain, .initial_state = "control"},
		{"tail_calls", probe_plain, .initial_state = "tail_calls"},
		{"object", probe_plain, .initial_state = "object"},
		{"maps", probe_plain, .initial_state = "maps"},
		{"pointers", probe_plain, .initial_state = "pointers"},
		{"frame", probe_plain, .initial_state = "frame"},
		{"services", probe_plain, .initial_state = "services"},
		{"filters", probe_plain, .initial_state = "filters"},
		{"sequences", probe_plain, .initial_state = "sequences"},
		{"timers", probe_plain, .initial_state = "timers"},
		cmocka_unit_test(events),
		cmocka_unit_test(legacy_maps),
	};

	return cmocka_run_group_tests(probes, NULL, NULL);
}
