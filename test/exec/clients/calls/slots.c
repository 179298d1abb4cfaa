/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps whose values are descriptors or ports. */

#include "calls.h"

#define STACK_KEY(key)                                                                             \
	STORE_WORD(10, -4, key), INSN(BPF_ALU64 | BPF_MOV | BPF_X, 2, 10, 0, 0),                   \
		INSN(BPF_ALU64 | BPF_ADD | BPF_K, 2, 0, 0, -4)
#define SKIP_IF_NULL(count) INSN(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, count, 0)

static int
second_program(enum bpf_attach_type type)
{
	return BPF(PROG_LOAD, XDP, RETURNING(XDP_PASS), .expected_attach_type = type);
}

static void
try_program_array(void)
{
	int array = CREATE(PROG_ARRAY, 4, 4, 2, 0), leaf = returning(XDP_TX);
	int root = LOAD(MAP_FD(2, array), MOVE(3, 1), CALL(tail_call), MOVE(0, XDP_PASS), EXIT);
	uint32_t id = id_of(leaf);

	topic("program array");
	expect("empty", get(array, 1), -ENOENT);
	expect("falls through", verdict_of(root), XDP_PASS);
	expect("store", put(array, 1, leaf), 0);
	expect("reads as the id", get(array, 1) == (long)id, true);
	close(leaf);
	expect("jumps", verdict_of(root), XDP_TX);
	expect("past the end", put(array, 2, root), -E2BIG);
	expect("flag", update(array, U32(0), &root, BPF_NOEXIST), -EINVAL);
	expect("closed descriptor", put(array, 0, CLOSED_FD), -EBADF);
	expect("a map", put(array, 0, array), -EINVAL);
	expect("with fragments",
	       put(array, 0, BPF(PROG_LOAD, XDP, RETURNING(2), .prog_flags = BPF_F_XDP_HAS_FRAGS)),
	       -EINVAL);
	expect("another type",
	       put(array, 0,
		   BPF(PROG_LOAD, .prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .license = AT("GPL"),
		       RETURNING(0))),
	       -EINVAL);
	expect("replace", put(array, 1, returning(XDP_DROP)), 0);
	expect("jumps to the new one", verdict_of(root), XDP_DROP);
	expect_soon("the old one ends", find_program, id, -ENOENT);
	expect("delete", erase(array, U32(1)), 0);
	expect("delete again", erase(array, U32(1)), -ENOENT);
	expect("itself", put(array, 1, root), 0);
	expect("the loop ends", verdict_of(root), XDP_PASS);

	leaf = returning(XDP_TX);
	id = id_of(leaf);
	put(array, 1, leaf);
	close(leaf);
	close(array);
	expect_soon("emptied with its last descriptor", find_program, id, -ENOENT);
	expect("falls through again", verdict_of(root), XDP_PASS);
}

static void
try_map_of_maps(const char *name, enum bpf_map_type type)
{
	int model = CREATE(ARRAY, 4, 4, 1, 0), inner = CREATE(ARRAY, 4, 4, 1, 0);
	uint32_t id = id_of(inner), model_id = id_of(model);
	union bpf_attr shape = {.map_type = type, .key_size = 4, .value_size = 4, .max_entries = 2};

	topic(name);
	shape.inner_map_fd = CLOSED_FD;
	expect("closed model", call(BPF_MAP_CREATE, &shape), -EBADF);
	shape.inner_map_fd = model;

	int outer = expect_fd("create", call(BPF_MAP_CREATE, &shape));

	close(model);
	expect_soon("the model is not held", find_map, model_id, -ENOENT);
	shape.inner_map_fd = outer;
	expect("three levels", call(BPF_MAP_CREATE, &shape), -EINVAL);

	int program = LOAD(MAP_FD(1, outer), STACK_KEY(1), CALL(map_lookup_elem), SKIP_IF_NULL(7),
			   INSN(BPF_ALU64 | BPF_MOV | BPF_X, 1, 0, 0, 0), STACK_KEY(0),
			   CALL(map_lookup_elem), SKIP_IF_NULL(1), LOAD_WORD(0, 0, 0), EXIT);

	expect("empty", verdict_of(program), 0);
	put(inner, 0, 42);
	expect("store", put(outer, 1, inner), 0);
	expect("reads as the id", get(outer, 1) == (long)id, true);
	close(inner);
	expect("a program reads through it", verdict_of(program), 42);
	expect("another type", put(outer, 0, CREATE(HASH, 4, 4, 1, 0)), -EINVAL);
	expect("another value", put(outer, 0, CREATE(ARRAY, 4, 8, 1, 0)), -EINVAL);
	expect("another length", put(outer, 0, CREATE(ARRAY, 4, 4, 2, 0)), -EINVAL);
	expect("a program", put(outer, 0, program), -EINVAL);
	expect("delete", erase(outer, U32(1)), 0);
	expect_soon("the inner map ends", find_map, id, -ENOENT);
}

static void
try_devmap(const char *name, int map)
{
	int second = second_program(BPF_XDP_DEVMAP);
	int redirect =
		LOAD(MAP_FD(1, map), MOVE(2, 1), MOVE(3, XDP_DROP), CALL(redirect_map), EXIT);
	uint32_t value[2] = {0}, id = id_of(second);

	topic(name);
	expect("empty", lookup(map, U32(1), value, 0), -ENOENT);
	expect("the fallback", verdict_of(redirect), XDP_DROP);
	expect("a port", update(map, U32(1), U32(ports[1], 0), 0), 0);
	expect("redirects", verdict_of(redirect), XDP_REDIRECT);
	expect("absent port", update(map, U32(0), U32(ABSENT_IFINDEX, 0), 0), -EINVAL);
	expect("a port's program", update(map, U32(0), U32(ports[0], redirect), 0), -EINVAL);
	expect("closed descriptor", update(map, U32(0), U32(ports[0], CLOSED_FD), 0), -EINVAL);
	expect("no program", update(map, U32(0), U32(ports[0], -1), 0), 0);
	expect("a second program", update(map, U32(1), U32(ports[0], second), 0), 0);
	close(second);
	lookup(map, U32(1), value, 0);
	expect("reads as ifindex and id", value[0] == ports[0] && value[1] == id, true);
	expect("holds the program", find_program(id), 0);
	expect("delete", erase(map, U32(1)), 0);
	expect_soon("the program ends", find_program, id, -ENOENT);
}

static void
try_other_targets(void)
{
	int cpus = CREATE(CPUMAP, 4, 8, 2, 0), second = second_program(BPF_XDP_CPUMAP);
	int events = CREATE(PERF_EVENT_ARRAY, 4, 4, 2, 0), sockets = CREATE(XSKMAP, 4, 4, 2, 0);
	uint32_t value[2] = {0};

	topic("cpumap");
	expect("a second program", update(cpus, U32(0), U32(64, second), 0), 0);
	lookup(cpus, U32(0), value, 0);
	expect("reads as size and id", value[0] == 64 && value[1] == id_of(second), true);
	expect("a DEVMAP program", update(cpus, U32(0), U32(64, second_program(BPF_XDP_DEVMAP)), 0),
	       -EINVAL);
	expect("past the end", update(cpus, U32(2), U32(64, 0), 0), -E2BIG);
	topic("perf event array");
	expect("other descriptor", put(events, 0, other_fd), -EBADF);
	expect("look-up", get(events, 0), -ENOTSUPP);
	expect("delete", erase(events, U32(0)), -ENOENT);
	topic("xskmap");
	expect("other descriptor", put(sockets, 0, other_fd), -ENOTSOCK);
	expect("look-up", get(sockets, 0), -EOPNOTSUPP);
}

void
try_slots(void)
{
	try_program_array();
	try_map_of_maps("array of maps", BPF_MAP_TYPE_ARRAY_OF_MAPS);
	try_map_of_maps("hash of maps", BPF_MAP_TYPE_HASH_OF_MAPS);
	try_devmap("devmap", CREATE(DEVMAP, 4, 8, 2, 0));
	try_devmap("devmap hash", CREATE(DEVMAP_HASH, 4, 8, 2, 0));
	try_other_targets();
}
