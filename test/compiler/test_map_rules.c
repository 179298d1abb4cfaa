/* SPDX-License-Identifier: BSD-3-Clause */

/* What a map allows holds however little the verifier knows of which map it is. */

#include "compiler/program.h"
#include "compiler/tests.h"
#include "xdp/compiler/compile.h"
#include "xdp/maps/map.h"
#include "xdp/vm/execute.h"

enum {
	PLAIN,
	READ_ONLY,
	WRITE_ONLY,
	SHORT_KEYS,
	LONG_KEYS,
	QUEUE,
	BLOOM,
	FOR_PORTS,
	FOR_DEVMAPS,
	FOR_FRAGS,
	RULE_MAP_COUNT
};

static struct xdpmd_map *maps[RULE_MAP_COUNT];

static int
set_up(void **state)
{
	static const struct xdp_map_attr attrs[RULE_MAP_COUNT] = {
		[PLAIN] = {BPF_MAP_TYPE_ARRAY, 4, 8, 3},
		[READ_ONLY] = {BPF_MAP_TYPE_ARRAY, 4, 8, 1, BPF_F_RDONLY_PROG},
		[WRITE_ONLY] = {BPF_MAP_TYPE_ARRAY, 4, 8, 1, BPF_F_WRONLY_PROG},
		[SHORT_KEYS] = {BPF_MAP_TYPE_HASH, 4, 8, 1},
		[LONG_KEYS] = {BPF_MAP_TYPE_HASH, 520, 8, 1},
		[QUEUE] = {BPF_MAP_TYPE_QUEUE, 0, 8, 1},
		[BLOOM] = {BPF_MAP_TYPE_BLOOM_FILTER, 0, 8, 1},
		[FOR_PORTS] = {BPF_MAP_TYPE_PROG_ARRAY, 4, 4, 1},
		[FOR_DEVMAPS] = {BPF_MAP_TYPE_PROG_ARRAY, 4, 4, 1},
		[FOR_FRAGS] = {BPF_MAP_TYPE_PROG_ARRAY, 4, 4, 1},
	};

	world_set_up(state);
	world_create_maps(maps, attrs, RULE_MAP_COUNT);
	assert_ok(xdp_map_bind_programs(maps[FOR_DEVMAPS], XDP_ATTACH_DEVMAP, false));
	assert_ok(xdp_map_bind_programs(maps[FOR_FRAGS], XDP_ATTACH_PORT, true));
	return 0;
}

static int
tear_down(void **state)
{
	for (int i = 0; i < RULE_MAP_COUNT; i++)
		xdp_map_unuse(maps[i]);
	return world_tear_down(state);
}

enum way {
	WAY_EXACT,
	WAY_ONE_OF_TWO,
	WAY_THROUGH_STACK,
	WAY_COUNT
};

/* The use finds the map in r1. It may also have been `other`, for all that the verifier knows. */
struct rule {
	const char *name;
	int map;
	int other;
	bool is_allowed;
	const struct bpf_insn *use;
	size_t count;
};

/* clang-format off */
#define KEY PUT(BPF_W, R10, -4, 0), STACK(R2, -4)
#define VALUE KEY, HELPER(map_lookup_elem), OR_RETURN(BPF_JNE, R0, 0)
#define TAIL_CALL INSNS(MOVE(R2, R1), MOVE(R1, R6), SET(R3, 0), HELPER(tail_call))
#define UPDATE INSNS(KEY, STACK(R3, -16), SET(R4, 0), HELPER(map_update_elem))
#define WALK INSNS(WIDE(R2, BPF_PSEUDO_FUNC, 6, 0), SET(R3, 0), SET(R4, 0), \
		   HELPER(for_each_map_elem), RETURN(XDP_PASS))
#define PEEK_INTO_CONSTANT INSNS(VARIABLE(R2, READ_ONLY, 0), HELPER(map_peek_elem))
#define FIELD_IS(size, offset, value) \
	INSNS(LOAD(size, R0, R1, offset), OR_RETURN(BPF_JEQ, R0, value))

static const struct rule rules[] = {
	{"a tail call", FOR_PORTS, PLAIN, true, TAIL_CALL},
	{"a tail call to another kind", FOR_DEVMAPS, FOR_PORTS, false, TAIL_CALL},
	{"a tail call to xdp.frags", FOR_FRAGS, FOR_PORTS, false, TAIL_CALL},
	{"a tail call through an array", PLAIN, FOR_PORTS, false, TAIL_CALL},
	{"a look-up in a queue", QUEUE, PLAIN, false, INSNS(VALUE)},
	{"an update", WRITE_ONLY, READ_ONLY, true, UPDATE},
	{"an update of a read-only map", READ_ONLY, PLAIN, false, UPDATE},
	{"a load", READ_ONLY, WRITE_ONLY, true, INSNS(VALUE, LOAD(BPF_W, R0, R0, 0))},
	{"a store", WRITE_ONLY, READ_ONLY, true, INSNS(VALUE, PUT(BPF_W, R0, 0, 1))},
	{"a store to a read-only map", READ_ONLY, PLAIN, false, INSNS(VALUE, PUT(BPF_W, R0, 0, 1))},
	{"a lock in a read-only map", READ_ONLY, PLAIN, false,
	 INSNS(VALUE, MOVE(R1, R0), HELPER(spin_lock))},
	{"a load from a write-only map", WRITE_ONLY, PLAIN, false,
	 INSNS(VALUE, LOAD(BPF_W, R0, R0, 0))},
	{"an atomic in a write-only map", WRITE_ONLY, PLAIN, false,
	 INSNS(VALUE, SET(R1, 1), ATOMIC(BPF_W, BPF_XCHG, R0, 0, R1))},
	{"a helper that reads a write-only map", WRITE_ONLY, PLAIN, false,
	 INSNS(VALUE, MOVE(R2, R0), MAP(R1, PLAIN), HELPER(map_lookup_elem))},
	{"a test of a constant in a Bloom filter", BLOOM, QUEUE, true, PEEK_INTO_CONSTANT},
	{"a peek from a queue into a constant", QUEUE, BLOOM, false, PEEK_INTO_CONSTANT},
	{"a walk", SHORT_KEYS, PLAIN, true, WALK},
	{"a walk with keys that no stack holds", LONG_KEYS, SHORT_KEYS, false, WALK},
	{"map_type", QUEUE, PLAIN, true, FIELD_IS(BPF_W, 24, BPF_MAP_TYPE_QUEUE)},
	{"a part of key_size", LONG_KEYS, PLAIN, true, FIELD_IS(BPF_B, 29, 520 >> 8)},
	{"max_entries", PLAIN, PLAIN, true, FIELD_IS(BPF_W, 36, 3)},
	{"map_flags", WRITE_ONLY, PLAIN, true, FIELD_IS(BPF_W, 48, BPF_F_WRONLY_PROG)},
	{"a store to max_entries", PLAIN, QUEUE, false, INSNS(PUT(BPF_W, R1, 36, 9))},
	{"a map's first pointer", PLAIN, QUEUE, false, INSNS(LOAD(BPF_DW, R0, R1, 0))},
	{"a load across the last field", PLAIN, QUEUE, false, INSNS(LOAD(BPF_DW, R0, R1, 52))},
	{"a load before a map", PLAIN, QUEUE, false, INSNS(LOAD(BPF_DW, R0, R1, -8))},
	{"a map as a key", PLAIN, QUEUE, false,
	 INSNS(MOVE(R2, R1), ADD(R2, 24), MAP(R1, PLAIN), HELPER(map_lookup_elem))},
};
/* clang-format on */

static void
write_program(struct program *program, const struct rule *rule, enum way way)
{
	program->count = 0;
	EMIT(program, MOVE(R6, R1), MAP(R1, rule->map), OPAQUE(R2, 1));
	if (way == WAY_ONE_OF_TWO)
		EMIT(program, IF_IMM(BPF_JEQ, R2, 1, 2), MAP(R1, rule->other));
	if (way == WAY_THROUGH_STACK)
		EMIT(program, ALU_IMM(BPF_AND, R2, 1), ALU_IMM(BPF_LSH, R2, 3), STACK(R3, -64),
		     ALU(BPF_ADD, R3, R2), STORE(BPF_DW, R3, 0, R1), LOAD(BPF_DW, R1, R10, -56));
	program_append(program, rule->use, rule->count);
	EMIT(program, RETURN(XDP_PASS));
}

/* A program that breaks the rule may be refused or aborted. */
static bool
is_kept(const struct rule *rule, enum way way)
{
	static struct program program;
	struct outcome outcome;

	write_program(&program, rule, way);

	struct xdp_code *code =
		xdp_compile(&(struct xdp_source){"test", program.insns, program.count, .maps = maps,
						 .map_count = RULE_MAP_COUNT, .merge_paths = true});

	if (code == NULL)
		return !rule->is_allowed;
	run_code(code, 1, &outcome);
	xdp_code_put(code);
	return rule->is_allowed ? outcome.verdict == XDP_PASS : outcome.faulted;
}

static void
rules_hold_on_every_way_to_a_map(void **state __rte_unused)
{
	int broken = 0;

	for (size_t i = 0; i < RTE_DIM(rules); i++) {
		for (int way = 0; way < WAY_COUNT; way++) {
			if (is_kept(&rules[i], way))
				continue;
			print_error("%s, way %d\n", rules[i].name, way);
			broken++;
		}
	}
	assert_int_equal(broken, 0);
}

int
test_map_rules(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_hold_on_every_way_to_a_map),
	};

	return cmocka_run_group_tests_name("map rules", tests, set_up, tear_down);
}
