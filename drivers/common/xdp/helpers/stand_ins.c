/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/helpers/stand_ins.h"

#include <errno.h>

#include "xdp/helpers/calls.h"
#include "xdp/route/routes.h"
#include "xdp/vm/scout.h"

#define TYPE(name) XDP_MAP_TYPE_BIT(BPF_MAP_TYPE_##name)
#define DATA_TYPES                                                                                 \
	(TYPE(ARRAY) | TYPE(PERCPU_ARRAY) | TYPE(HASH) | TYPE(PERCPU_HASH) | TYPE(LRU_HASH) |      \
	 TYPE(LRU_PERCPU_HASH) | TYPE(LPM_TRIE))
#define LOOKUP_TYPES                                                                               \
	(DATA_TYPES | TYPE(DEVMAP) | TYPE(DEVMAP_HASH) | TYPE(XSKMAP) | TYPE(ARRAY_OF_MAPS) |      \
	 TYPE(HASH_OF_MAPS))

#define LOOKUP(function, types, ...)                                                               \
	{"bpf_map_lookup_elem",                                                                    \
	 function,                                                                                 \
	 {{XDP_ARG_MAP}, {XDP_ARG_KEY}, {XDP_ARG_RUN}},                                            \
	 .map_types = (types),                                                                     \
	 __VA_ARGS__}

/* A slow call is a stop, at which the machine can wait or change its code. */
#define STOPS XDP_HELPER_SLOW

static XDP_HELPER(note)
{
	const struct xdp_run *run = xdp_pointer(r3);

	map_note(xdp_pointer(r1), xdp_pointer(r2), run->notes);
	return 0;
}

const struct xdp_helper scout_helper_note = LOOKUP(note, LOOKUP_TYPES);

static XDP_HELPER(peek)
{
	return map_peek(xdp_pointer(r1), xdp_pointer(r2), xdp_pointer(r3));
}

const struct xdp_helper scout_helper_peek = LOOKUP(peek, LOOKUP_TYPES, .result = XDP_RESULT_LOOKUP);

static XDP_HELPER(lookup)
{
	struct xdp_run *run = xdp_pointer(r3);
	struct scout_machine *machine = scout_machine_of(run);

	if (machine->waits == 0 && map_note(xdp_pointer(r1), xdp_pointer(r2), run->notes)) {
		machine->request = SCOUT_WAIT;
		return 0;
	}

	uint64_t value = map_peek(xdp_pointer(r1), xdp_pointer(r2), run);

	machine->request = value != 0 ? SCOUT_GO_ON : SCOUT_MISSED;
	return value;
}

const struct xdp_helper scout_helper_lookup =
	LOOKUP(lookup, LOOKUP_TYPES, .result = XDP_RESULT_LOOKUP, .flags = STOPS);

static XDP_HELPER(scratch)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	struct scout_machine *machine = scout_machine_of(xdp_pointer(r3));
	const void *original = xdp_pointer(map->program_lookup(r1, r2, r3, 0, 0));
	char *copies = (char *)machine->scratch_words;
	uint32_t start = 0;
	unsigned int i = 0;

	for (; i < machine->scratch_count; start = machine->scratch[i++].end)
		if (machine->scratch[i].original == original)
			return (uintptr_t)(copies + start);
	if (original == NULL || i == SCOUT_SCRATCH_VALUES ||
	    map->value_stride > SCOUT_SCRATCH_BYTES - start)
		return 0;
	machine->scratch[i].original = original;
	machine->scratch[i].end = start + map->value_stride;
	machine->scratch_count++;
	return (uintptr_t)memcpy(copies + start, original, map->value_stride);
}

const struct xdp_helper scout_helper_scratch =
	LOOKUP(scratch, TYPE(PERCPU_ARRAY), .result = XDP_RESULT_LOOKUP);

static bool
note_neighbour(uint8_t family, const void *address, const struct xdp_run *run)
{
	const struct xdp_prefix *prefix = xdp_route_find(family, address, run);

	/* Gateways are few, and stay in the cache. */
	return prefix != NULL && prefix->first.type == XDPMD_ROUTE_UNICAST &&
	       prefix->first.gateway_family == 0 &&
	       xdp_neighbour_note(prefix->first.ifindex, family, address, run->notes);
}

static uint64_t
scout_route(xdp_helper_fn *look_up, uint64_t r1, uint64_t r2, uint64_t r3, uint64_t r4)
{
	struct xdp_run *run = xdp_pointer(r1);
	struct scout_machine *machine = scout_machine_of(run);
	const uint8_t *family = xdp_pointer(r2 + offsetof(struct bpf_fib_lookup, family));
	const void *address = xdp_pointer(r2 + offsetof(struct bpf_fib_lookup, ipv6_dst));

	if ((uint32_t)r3 < sizeof(struct bpf_fib_lookup))
		return -EINVAL;
	if (machine->waits == 0 && !xdp_route_note(*family, address, run->notes))
		machine->waits++;
	if (machine->waits > 1 || (machine->waits == 1 && !note_neighbour(*family, address, run)))
		return look_up(r1, r2, r3, r4, 0);
	machine->request = SCOUT_WAIT;
	return 0;
}

static XDP_HELPER(fib_lookup)
{
	return scout_route(xdp_fib_lookup, r1, r2, r3, r4);
}

static XDP_HELPER(fib_lookup_for_twins)
{
	return scout_route(xdp_fib_lookup_for_twins, r1, r2, r3, r4);
}

#define FIB_LOOKUP(call)                                                                           \
	"bpf_fib_lookup", call,                                                                    \
		{{XDP_ARG_CONTEXT}, {XDP_ARG_OUT}, {XDP_ARG_SIZE}, {XDP_ARG_NUMBER}},              \
		.flags = STOPS

const struct xdp_helper scout_helper_fib_lookup = {
	FIB_LOOKUP(fib_lookup),
	.for_twins = &(const struct xdp_helper){FIB_LOOKUP(fib_lookup_for_twins)},
};

static XDP_HELPER(tail_call)
{
	struct scout_machine *machine = scout_machine_of(xdp_pointer(r1));

	machine->callee = xdp_map_code(xdp_pointer(r2), r3);
	if (machine->callee != NULL)
		machine->request = SCOUT_TAIL_CALL;
	return TAIL_CALL_FAILED;
}

const struct xdp_helper scout_helper_tail_call = {
	"bpf_tail_call",
	tail_call,
	{{XDP_ARG_CONTEXT}, {XDP_ARG_MAP}, {XDP_ARG_NUMBER}},
	.flags = STOPS,
	.map_types = TYPE(PROG_ARRAY),
};

static uint64_t
read_once(const struct xdp_run *run, xdp_helper_fn *clock)
{
	struct scout_memory *memory = scout_memory_of(run);

	if (memory->clock != clock) {
		memory->clock = clock;
		memory->time = clock(0, 0, 0, 0, 0);
	}
	return memory->time;
}

#define CLOCKS(X)                                                                                  \
	X(ktime_get_ns) X(ktime_get_boot_ns) X(ktime_get_coarse_ns) X(ktime_get_tai_ns) X(jiffies64)

#define DEFINE_CLOCK(name)                                                                         \
	static XDP_HELPER(name)                                                                    \
	{                                                                                          \
		return read_once(xdp_pointer(r1), xdp_##name);                                     \
	}

CLOCKS(DEFINE_CLOCK)

#define CLOCK_ROW(name) {xdp_##name, {"bpf_" #name, name, {{XDP_ARG_RUN}}}},

const struct xdp_helper *
scout_stand_in(const struct xdp_helper *helper)
{
	static const struct {
		xdp_helper_fn *real;
		struct xdp_helper stand_in;
	} clocks[] = {CLOCKS(CLOCK_ROW)};
	/* None of these may use xdp_current_run(), which is the program's own. */
	static xdp_helper_fn *const harmless[] = {
		xdp_adjust_head,   xdp_adjust_meta,	 xdp_adjust_tail,   xdp_get_buff_len,
		xdp_load_bytes,	   xdp_store_bytes,	 xdp_csum_diff,	    xdp_check_mtu,
		xdp_rx_timestamp,  xdp_rx_hash,		 xdp_rx_vlan_tag,   xdp_dynptr_from_xdp,
		xdp_dynptr_slice,  xdp_dynptr_size,	 xdp_dynptr_adjust, xdp_iter_num_new,
		xdp_iter_num_next, xdp_get_numa_node_id,
	};

	for (size_t i = 0; i < RTE_DIM(clocks); i++)
		if (clocks[i].real == helper->call)
			return &clocks[i].stand_in;
	for (size_t i = 0; i < RTE_DIM(harmless); i++)
		if (harmless[i] == helper->call)
			return helper;
	return NULL;
}
