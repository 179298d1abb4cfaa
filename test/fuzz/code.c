/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Instructions for the verifier and the lowering. What they accept runs twice, as JIT code and
 * interpreted, with different bytes around the frame. Those bytes must stay as they are, and both
 * runs must end alike, which they would not if the program could read them. Before those, it runs
 * under audit, with little patience for its loops.
 */

#include <stdlib.h>
#include <string.h>

#include <rte_mbuf.h>

#include "compiler/audit.h"
#include "fuzz.h"
#include "instructions.h"
#include "xdp/base/cpu.h"
#include "xdp/compiler/compile.h"
#include "xdp/maps/map.h"
#include "xdp/vm/execute.h"

#define FRAME_SIZE 100
#define GUARD_SIZE 512

struct world {
	uint32_t verdict;
	uint64_t faults;
	uint8_t frame[FRAME_SIZE];
	uint8_t values[FUZZ_VALUE_SIZE * FUZZ_ENTRIES];
};

static struct xdpmd_map *maps[FUZZ_MAPS];

static void
create_maps(void)
{
	static const struct xdp_map_attr attrs[FUZZ_MAPS] = {
		[FUZZ_VARIABLES] = {BPF_MAP_TYPE_ARRAY, 4, FUZZ_VALUE_SIZE, 1},
		[FUZZ_CONSTANTS] = {BPF_MAP_TYPE_ARRAY, 4, FUZZ_VALUE_SIZE, 1, BPF_F_RDONLY_PROG},
		[FUZZ_ARRAY] = {BPF_MAP_TYPE_ARRAY, 4, FUZZ_VALUE_SIZE, FUZZ_ENTRIES},
		[FUZZ_HASH] = {BPF_MAP_TYPE_HASH, 8, FUZZ_VALUE_SIZE, FUZZ_ENTRIES, .lock_end = 4},
		[FUZZ_OUTER] = {BPF_MAP_TYPE_ARRAY_OF_MAPS, 4, 4, FUZZ_ENTRIES},
		[FUZZ_RING] = {BPF_MAP_TYPE_RINGBUF, 0, 0, 4096},
		[FUZZ_PROGRAMS] = {BPF_MAP_TYPE_PROG_ARRAY, 4, 4, FUZZ_ENTRIES},
	};

	for (int i = 0; i < FUZZ_MAPS; i++) {
		maps[i] = xdp_map_new("fuzz", &attrs[i]);
		REQUIRE(maps[i] != NULL);
		if (i == FUZZ_OUTER)
			maps[i]->inner = xdp_map_new("template", &attrs[FUZZ_ARRAY]);
		REQUIRE(xdp_map_create(maps[i]) == 0);
	}
	REQUIRE(xdpmd_map_update_inner(maps[FUZZ_OUTER], &(uint32_t){0}, maps[FUZZ_ARRAY]) == 0);
	xdp_map_freeze(maps[FUZZ_CONSTANTS]);
}

static bool
is_filled_with(const void *bytes, uint8_t value, size_t size)
{
	return size == 0 || (*(const uint8_t *)bytes == value &&
			     memcmp(bytes, (const uint8_t *)bytes + 1, size - 1) == 0);
}

static bool
calls_only(const struct xdp_code *code, const char *names)
{
	for (uint32_t i = 0; i < code->report.helper_count; i++)
		if (strstr(names, code->report.helpers[i]) == NULL)
			return false;
	return true;
}

/* These neither move the frame nor depend on the time or on earlier runs. */
static bool
is_repeatable(const struct xdp_code *code)
{
	return calls_only(code, "bpf_map_lookup_elem bpf_xdp_load_bytes bpf_xdp_store_bytes "
				"bpf_xdp_get_buff_len bpf_csum_diff bpf_loop bpf_tail_call "
				"bpf_get_smp_processor_id bpf_strncmp bpf_strtol bpf_snprintf");
}

static void
run_among(uint8_t filler, const struct xdp_code *code, struct world *world)
{
	static uint8_t memory[GUARD_SIZE + 2 * XDP_HEADROOM + FRAME_SIZE + GUARD_SIZE];
	uint8_t *frame = memory + GUARD_SIZE + XDP_HEADROOM;
	struct rte_mbuf mbuf = {.buf_addr = memory + GUARD_SIZE,
				.buf_len = sizeof(memory) - 2 * GUARD_SIZE,
				.data_off = XDP_HEADROOM,
				.data_len = FRAME_SIZE,
				.pkt_len = FRAME_SIZE,
				.nb_segs = 1};
	size_t guarded = GUARD_SIZE + (is_repeatable(code) ? XDP_HEADROOM : 0);
	struct xdp_run *run = xdp_cpu_enter();
	uint64_t faults = run->fault_count;

	rte_mbuf_refcnt_set(&mbuf, 1);
	memset(memory, filler, sizeof(memory));
	for (int i = 0; i < FRAME_SIZE; i++)
		frame[i] = i * 37;
	memset(maps[FUZZ_VARIABLES]->values, 1, FUZZ_VALUE_SIZE);
	memset(maps[FUZZ_ARRAY]->values, 2, sizeof(world->values));
	xdp_run_begin(run, &mbuf);
	world->verdict = xdp_code_run(code, run);
	world->faults = run->fault_count - faults;
	REQUIRE(run->held_lock == NULL && run->reservation_count == 0);
	xdp_cpu_leave(run);

	REQUIRE(is_filled_with(memory, filler, guarded));
	REQUIRE(is_filled_with(memory + sizeof(memory) - guarded, filler, guarded));
	REQUIRE(is_filled_with(maps[FUZZ_CONSTANTS]->values, 0, FUZZ_VALUE_SIZE));
	memcpy(world->frame, frame, FRAME_SIZE);
	memcpy(world->values, maps[FUZZ_ARRAY]->values, sizeof(world->values));
}

static void
ignore_event(void *context __rte_unused, unsigned int cpu __rte_unused,
	     const void *data __rte_unused, size_t size __rte_unused)
{
}

static void
compare_with_interpreter(struct xdp_source *source, const struct world *expected)
{
	struct world world;

	source->interpret = true;

	struct xdp_code *code = xdp_compile(source);

	REQUIRE(code != NULL);
	run_among(0x5a, code, &world);
	REQUIRE(world.verdict == expected->verdict && world.faults == 0);
	REQUIRE(memcmp(world.frame, expected->frame, sizeof(world.frame)) == 0);
	REQUIRE(memcmp(world.values, expected->values, sizeof(world.values)) == 0);
	xdp_code_put(code);
}

static void
audit_run(const struct xdp_source *source, size_t size)
{
	struct xdp_code *code = audit_compile(*source, audit_patience(size));
	struct world world;

	if (code != NULL)
		run_among(0x3c, code, &world);

	const char *finding = audit_finding();

	if (finding != NULL)
		fuzz_fail(finding, __FILE__, __LINE__);
	xdp_code_put(code);
}

void
fuzz_code(const uint8_t *data, size_t size)
{
	static struct bpf_insn insns[FUZZ_INSNS_MAX];
	struct xdp_source source = {.name = "fuzz",
				    .insns = insns,
				    .insn_count = fuzz_instructions(data, size, insns),
				    .maps = maps,
				    .map_count = FUZZ_MAPS,
				    .symbols = fuzz_kfuncs,
				    .symbol_count = FUZZ_KFUNCS};
	struct world world;

	if (maps[0] == NULL)
		create_maps();

	struct xdp_code *code = xdp_compile(&source);

	if (!fuzz_outcome(code != NULL)) {
		/* Whatever the verifier accepts, librte_bpf must accept. */
		REQUIRE(strstr(xdpmd_last_error(), "librte_bpf") == NULL);
		return;
	}
	audit_run(&source, size);
	run_among(0xa5, code, &world);
	if (world.faults == 0 && is_repeatable(code))
		compare_with_interpreter(&source, &world);
	xdpmd_map_read_events(maps[FUZZ_RING], ignore_event, NULL, UINT16_MAX);
	xdp_code_put(code);
}
