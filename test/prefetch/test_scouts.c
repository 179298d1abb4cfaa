/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The programs of prefetch.bpf.c, loaded three times: scouted as JIT code, scouted in the
 * interpreter, and not scouted. All must end the same, and a scout must note the very keys whose
 * entries the program then counts a hit in.
 */

#include <stdlib.h>
#include <sys/socket.h>

#include "bpf/prefetch.h"
#include "prefetch/tests.h"
#include "support/burst.h"
#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/loader/elf/object.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/hash_table.h"
#include "xdp/vm/scout.h"

#define FRAMES 32
#define BURSTS 3

enum {
	UNSCOUTED,
	SCOUTED,
	INTERPRETED,
	TWINS
};

static struct twin {
	struct xdpmd_object *object;
	struct xdp_prefetch prefetch;
	struct test_burst burst;
} twins[TWINS];

static const char *const hash_maps[] = {"table", "second", "per_cpu"};

static struct xdpmd_map *
map_of(const struct twin *twin, const char *name)
{
	struct xdpmd_map *map = xdpmd_object_find_map(twin->object, name);

	assert_non_null(map);
	return map;
}

static struct xdp_code *
code_of(const struct twin *twin, const char *name)
{
	const struct xdpmd_program *program = xdpmd_object_find_program(twin->object, name);

	assert_non_null(program);
	return xdp_program_code(program);
}

static struct prefix
prefix_of(uint32_t key)
{
	return (struct prefix){PREFIX_BITS, rte_cpu_to_be_32(key << (32 - PREFIX_BITS))};
}

static void
fill_maps(const struct twin *twin)
{
	static const char *const callees[] = {"plain", "from_scratch", "from_metadata"};
	static struct entry values[RTE_MAX_LCORE + 1];

	for (uint32_t key = 0; key < KEYS; key++) {
		struct prefix prefix = prefix_of(key);

		values[0].other_key = key * 7919 % KEYS;
		for (size_t i = 0; i < RTE_DIM(hash_maps); i++)
			assert_ok(xdpmd_map_update(map_of(twin, hash_maps[i]), &key, values, 0));
		assert_ok(xdpmd_map_update(map_of(twin, "prefixes"), &prefix, values, 0));
	}
	for (uint32_t key = 0; key < 4; key++)
		assert_ok(xdpmd_map_update(map_of(twin, "small"), &key, &(uint32_t){key * 99}, 0));
	for (uint32_t key = 0; key < RTE_DIM(callees); key++)
		assert_ok(xdpmd_map_update_program(
			map_of(twin, "programs"), &key, NULL,
			xdpmd_object_find_program(twin->object, callees[key])));
	assert_ok(
		xdpmd_map_update(map_of(twin, "settings"), &(uint32_t){0}, &(uint32_t){0x155}, 0));
	assert_ok(xdpmd_map_update_inner(map_of(twin, "outer"), &(uint32_t){0},
					 map_of(twin, "second")));
}

static int
load_twins(void **state __rte_unused)
{
	for (int i = 0; i < TWINS; i++) {
		twins[i].object = xdpmd_object_open(built("test/bpf/prefetch.bpf.o"));
		assert_non_null(twins[i].object);
		if (i == INTERPRETED)
			xdp_object_interpret(twins[i].object);
		assert_ok(xdpmd_object_load(twins[i].object, NULL));
		fill_maps(&twins[i]);
	}
	return 0;
}

static int
close_twins(void **state __rte_unused)
{
	for (int i = 0; i < TWINS; i++)
		xdpmd_object_close(twins[i].object);
	return 0;
}

/* Their marks of use included. */
static void
assert_same_maps(const struct twin *twin)
{
	static const char *const names[] = {"table",	"second",  "per_cpu", "small", "prefixes",
					    "counters", "scratch", ".bss",    ".data"};

	for (size_t i = 0; i < RTE_DIM(names); i++) {
		const struct xdpmd_map *ours = map_of(twin, names[i]);
		const struct xdpmd_map *theirs = map_of(&twins[UNSCOUTED], names[i]);
		const struct hash_table *tables[] = {ours->storage, theirs->storage};
		size_t cpus = xdp_map_is_percpu(ours) ? xdpmd_cpu_count() : 1;

		if (ours->type->ops == &map_hash_ops &&
		    memcmp(tables[0]->elements, tables[1]->elements,
			   (size_t)ours->area.count * tables[0]->element_size) != 0)
			fail_msg("the elements of %s differ", names[i]);
		for (size_t cpu = 0; cpu < cpus; cpu++)
			for (uint32_t index = 0; index < ours->area.count; index++)
				if (memcmp(map_value(ours, index, cpu),
					   map_value(theirs, index, cpu),
					   ours->attr.value_size) != 0)
					fail_msg("the values of %s differ", names[i]);
	}
}

static void
make_frames(struct test_burst *burst, uint64_t seed)
{
	burst->count = 0;
	for (int i = 0; i < FRAMES; i++) {
		uint64_t words[sizeof(struct header) / sizeof(uint64_t)];

		for (size_t word = 0; word < RTE_DIM(words); word++)
			words[word] = test_random(&seed);
		((uint8_t *)words)[offsetof(struct header, magic)] = MAGIC;
		test_burst_add(burst, words, sizeof(words));
	}
}

typedef void check_fn(const struct twin *twin, const void *context);

static void
run_twins(const char *program, uint64_t seed, check_fn *check, const void *context)
{
	for (int i = 0; i < TWINS; i++) {
		struct twin *twin = &twins[i];

		make_frames(&twin->burst, seed * 2 + 1);
		test_burst_run(&twin->burst, code_of(twin, program), &twin->prefetch,
			       i == UNSCOUTED ? XDP_PREFETCH_OFF : XDP_PREFETCH_ON);
		assert_int_equal(twin->burst.notes == NULL, i == UNSCOUTED);
		if (i == UNSCOUTED)
			continue;
		assert_true(test_bursts_agree(&twin->burst, &twins[UNSCOUTED].burst));
		assert_same_maps(twin);
		if (check != NULL)
			check(twin, context);
	}
}

/* Other keys may share its bucket. */
static uint32_t
count_notes(const struct map_notes *notes, const struct xdpmd_map *map, uint32_t key)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < notes->chains_fetched; i++)
		count += notes->chains[i].bucket == hash_place(map->storage, &key, 1).bucket;
	return count;
}

/* This leaves no mark of use. */
static struct entry *
entry_of(const struct xdpmd_map *map, uint32_t key)
{
	struct xdp_run *run = xdp_cpu_enter();
	struct entry *entry = xdp_pointer(map_peek(map, &key, run));

	xdp_cpu_leave(run);
	return entry;
}

static void
clear_hits(void)
{
	for (int twin = 0; twin < TWINS; twin++)
		for (size_t i = 0; i < RTE_DIM(hash_maps); i++) {
			const struct xdpmd_map *map = map_of(&twins[twin], hash_maps[i]);

			for (uint32_t key = 0; key < KEYS; key++)
				entry_of(map, key)->hits = 0;
		}
}

struct shape {
	const char *program;
	uint32_t least_hits; /* in hash maps, of a burst */
	uint32_t other_keys; /* for each frame */
};

static void
check_keys(const struct twin *twin, const void *context)
{
	const struct shape *shape = context;
	const struct map_notes *notes = twin->burst.notes;
	uint32_t hits = 0;

	for (size_t i = 0; i < RTE_DIM(hash_maps); i++) {
		const struct xdpmd_map *map = map_of(twin, hash_maps[i]);

		for (uint32_t key = 0; key < KEYS; key++) {
			uint32_t count = entry_of(map, key)->hits;

			if (count > 0)
				assert_true(count_notes(notes, map, key) >= count);
			hits += count;
		}
	}
	assert_true(hits >= shape->least_hits);
	assert_int_equal(notes->key_count, hits + shape->other_keys * FRAMES);
}

static void
the_scout_finds_the_keys(void **state)
{
	const struct shape *shape = *state;
	const struct xdp_code_report *report = &code_of(&twins[SCOUTED], shape->program)->report;

	for (uint32_t i = 0; i < report->lookup_count; i++)
		assert_int_equal(report->lookups[i].excuse != NULL,
				 report->lookups[i].map == map_of(&twins[SCOUTED], "small"));
	for (uint64_t seed = 1; seed <= BURSTS; seed++) {
		clear_hits();
		run_twins(shape->program, seed, check_keys, shape);
	}
}

static void
routes_and_neighbours_are_prefetched(void **state __rte_unused)
{
	for (uint32_t key = 0; key < KEYS; key++) {
		struct xdpmd_route route = {sizeof(route), AF_INET, .prefix_length = PREFIX_BITS,
					    .ifindex = 1, .metric = key * 3};
		struct xdpmd_neighbour neighbour = {sizeof(neighbour), AF_INET, 1, .mac = {2, key}};
		struct prefix prefix = prefix_of(key);

		memcpy(route.prefix, &prefix.address, sizeof(prefix.address));
		memcpy(neighbour.address, &prefix.address, sizeof(prefix.address));
		neighbour.address[3] = 1;
		assert_ok(xdpmd_route_add(&route));
		assert_ok(xdpmd_neighbour_add(&neighbour));
	}
	the_scout_finds_the_keys(&(void *){&(struct shape){"routed", FRAMES, 2}});
}

static void
check_key_count(const struct twin *twin, const void *count)
{
	assert_int_equal(twin->burst.notes->key_count, *(const uint32_t *)count);
}

static void
a_scout_that_goes_astray_leaves_no_mark(void **state __rte_unused)
{
	run_twins("misled", 9, check_key_count, &(uint32_t){2 * FRAMES});
	assert_int_equal(twins[SCOUTED].burst.verdicts[0], XDP_DROP);
}

/* Expects so many keys for each frame. */
static void
run_with_setting(const char *program, uint32_t setting, uint32_t keys)
{
	for (int i = 0; i < TWINS; i++)
		assert_ok(xdpmd_map_update(map_of(&twins[i], "settings"), &(uint32_t){0}, &setting,
					   0));
	run_twins(program, 1, check_key_count, &(uint32_t){keys * FRAMES});
}

static void
learn_next_time(void)
{
	for (int i = 0; i < TWINS; i++)
		twins[i].prefetch.scouted = 0;
}

static void
a_wait_that_is_in_vain_is_left_out_until_it_pays_again(void **state __rte_unused)
{
	for (int burst = 0; burst < 3; burst++)
		run_with_setting("again_if_set", 0, 1);
	run_with_setting("again_if_set", 1, 1);
	learn_next_time();
	run_with_setting("again_if_set", 1, 2);
	run_with_setting("again_if_set", 1, 2);
}

static void
a_look_up_that_keeps_missing_is_not_waited_for(void **state __rte_unused)
{
	for (int burst = 0; burst < 3; burst++)
		run_with_setting("again_on_miss", KEYS, 2);
	run_with_setting("again_on_miss", 0, 2);
	learn_next_time();
	run_with_setting("again_on_miss", 0, 1);
	run_with_setting("again_on_miss", 0, 1);
}

static void
a_failed_check_counts_once(void **state __rte_unused)
{
	char message[XDP_ERROR_SIZE];

	run_twins("strays", 1, NULL, NULL);

	uint32_t faults = twins[SCOUTED].burst.faults;

	assert_in_range(faults, 1, FRAMES - 1);
	assert_int_equal(twins[INTERPRETED].burst.notes->key_count, FRAMES - faults);
	assert_int_equal(
		xdp_code_take_faults(code_of(&twins[SCOUTED], "strays"), message, sizeof(message)),
		faults);
}

static void
a_trie_that_changes_in_a_burst_is_walked_again(void **state __rte_unused)
{
	for (uint64_t seed = 1; seed <= BURSTS; seed++)
		run_twins("changes_prefixes", seed, NULL, NULL);
}

/* Earlier tests have marked some entries as used, which the hand passes. */
static void
victims_stay_the_same(void **state __rte_unused)
{
	const uint32_t bursts = 20;
	uint32_t gone = 0;

	/* The update has the key of the look-up. */
	for (uint64_t seed = 1; seed <= bursts; seed++)
		run_twins("new_flows", seed, check_key_count, &(uint32_t){FRAMES});
	for (uint32_t key = 0; key < KEYS; key++)
		gone += entry_of(map_of(&twins[SCOUTED], "second"), key) == NULL;
	assert_int_equal(gone, bursts * FRAMES);
}

enum frame_kind {
	ALONE,
	CHAINED,
	SHARED,
	CLONED,
	FRAME_KINDS
};

/* Its buffer has no room at either end, so that a sanitizer sees any access beside the frame. */
static struct rte_mbuf
tight_segment(uint16_t length)
{
	char *buffer = malloc(RTE_MAX(length, 1));

	assert_non_null(buffer);
	memset(buffer, MAGIC, length);
	return (struct rte_mbuf){.buf_addr = buffer,
				 .buf_len = length,
				 .data_len = length,
				 .pkt_len = length,
				 .nb_segs = 1,
				 .refcnt = 1};
}

static void
scout_odd_frame(struct twin *twin, enum frame_kind kind, uint16_t length, uint32_t key)
{
	struct rte_mbuf segments[] = {tight_segment(length), tight_segment(1)};
	struct rte_mbuf before[RTE_DIM(segments)];
	struct rte_mbuf *frame = segments;
	struct xdp_burst burst;

	if (kind == CHAINED) {
		frame->next = &segments[1];
		frame->nb_segs++;
		frame->pkt_len++;
	}
	rte_mbuf_refcnt_set(frame, kind == SHARED ? 2 : 1);
	frame->ol_flags = kind == CLONED ? RTE_MBUF_F_INDIRECT : 0;
	memcpy(before, segments, sizeof(before));

	struct xdp_run *run = xdp_cpu_enter();

	xdp_burst_begin(&burst, run, &frame, 1);
	xdp_prefetch_begin(&twin->prefetch, XDP_PREFETCH_ON, &burst, code_of(twin, "moves_bounds"));

	const struct map_notes *notes = run->notes;

	xdp_prefetch_end(&twin->prefetch, &burst);
	xdp_cpu_leave(run);
	assert_int_equal(notes->key_count, 1);
	/* A scout's copy holds only the start of a long frame. */
	if (length < SCOUT_FRAME_MAX)
		assert_int_equal(count_notes(notes, map_of(twin, "table"), key), 1);
	assert_memory_equal(segments, before, sizeof(before));
	for (size_t i = 0; i < RTE_DIM(segments); i++) {
		for (size_t at = 0; at < segments[i].buf_len; at++)
			assert_int_equal(((uint8_t *)segments[i].buf_addr)[at], MAGIC);
		free(segments[i].buf_addr);
	}
}

/* A port scouts frames before it joins or copies them. The key is that of a plain frame's run. */
static void
scouts_that_move_bounds_leave_odd_frames_alone(void **state __rte_unused)
{
	static const uint16_t lengths[] = {0, 1, 13, 14, 15, 64, 191, 193, 1514, 2048, 3000};
	static const int32_t deltas[] = {INT32_MIN, -4096, -216, -32, -4, 0, 1, 50, 4096};
	static const uint8_t bytes[3000];
	const size_t count = RTE_DIM(deltas);
	struct twin *plain = &twins[UNSCOUTED];

	for (size_t i = 0; i < count * count * count; i++) {
		struct moves moves = {deltas[i % count], deltas[i / count % count],
				      deltas[i / count / count]};
		uint16_t length = lengths[i % RTE_DIM(lengths)];

		for (int twin = 0; twin < TWINS; twin++)
			assert_ok(xdpmd_map_update(map_of(&twins[twin], "moves"), &(uint32_t){0},
						   &moves, 0));
		plain->burst.count = 0;
		test_burst_add(&plain->burst, bytes, length);
		test_burst_run(&plain->burst, code_of(plain, "moves_bounds"), &plain->prefetch,
			       XDP_PREFETCH_OFF);
		for (int twin = SCOUTED; twin < TWINS; twin++)
			for (enum frame_kind kind = 0; kind < FRAME_KINDS; kind++)
				scout_odd_frame(&twins[twin], kind, length,
						plain->burst.mbufs[0].data_len);
	}
}

static void
the_report_says_why_not(void **state __rte_unused)
{
	static const char *const excuses[][2] = {
		{"small_first", "small enough"},
		{"random_key", "its key comes from a helper"},
		{"behind_record", "the way to it has a step"},
		{"writes_either", "the way to it has a step"},
		{"sums_much", "the way to it has a step"},
		{"searches_long", "the way to it has a step"},
		{"long_key", "more than 32 bytes"},
		{"on_egress", "one frame at a time"},
	};

	for (size_t i = 0; i < RTE_DIM(excuses); i++) {
		const struct xdp_code *code = code_of(&twins[SCOUTED], excuses[i][0]);

		assert_int_equal(code->scout != NULL, i == 0);
		assert_non_null(code->report.lookups[0].excuse);
		assert_contains(code->report.lookups[0].excuse, excuses[i][1]);
		assert_contains(code->report.lookups[0].place, "prefetch.bpf.c:");
	}
}

#define SHAPE(name, ...)                                                                           \
	{                                                                                          \
		#name, the_scout_finds_the_keys, .initial_state = &(struct shape)                  \
		{                                                                                  \
			#name, __VA_ARGS__                                                         \
		}                                                                                  \
	}

int
test_scouts(void)
{
	const struct CMUnitTest tests[] = {
		SHAPE(plain, FRAMES),
		SHAPE(in_frame, FRAMES),
		SHAPE(each_cpu, FRAMES),
		SHAPE(setting, FRAMES),
		SHAPE(small_first, FRAMES),
		SHAPE(clock_first, FRAMES),
		SHAPE(counter_first, FRAMES),
		SHAPE(effects_first, FRAMES),
		SHAPE(sorted, FRAMES),
		SHAPE(computed, FRAMES),
		SHAPE(loaded, FRAMES),
		SHAPE(unwrapped, FRAMES),
		SHAPE(twice, 2 * FRAMES),
		SHAPE(chained, 2 * FRAMES),
		SHAPE(on_some_hits, FRAMES + 1),
		SHAPE(in_loop, 3 * FRAMES),
		SHAPE(inner, FRAMES),
		SHAPE(tail_call, FRAMES),
		SHAPE(through_scratch, FRAMES),
		SHAPE(through_metadata, FRAMES),
		SHAPE(by_prefix, FRAMES, 1),
		SHAPE(in_array, 0, 1),
		SHAPE(only_updates, FRAMES),
		cmocka_unit_test(routes_and_neighbours_are_prefetched),
		cmocka_unit_test(a_scout_that_goes_astray_leaves_no_mark),
		cmocka_unit_test(a_wait_that_is_in_vain_is_left_out_until_it_pays_again),
		cmocka_unit_test(a_look_up_that_keeps_missing_is_not_waited_for),
		cmocka_unit_test(a_failed_check_counts_once),
		cmocka_unit_test(a_trie_that_changes_in_a_burst_is_walked_again),
		cmocka_unit_test(scouts_that_move_bounds_leave_odd_frames_alone),
		cmocka_unit_test(the_report_says_why_not),
		/* Last, since it takes keys out of a table. */
		cmocka_unit_test(victims_stay_the_same),
	};

	return cmocka_run_group_tests_name("scouts", tests, load_twins, close_twins);
}
