/* SPDX-License-Identifier: BSD-3-Clause */

/* Loading programs, and test runs. */

#include <string.h>

#include "calls.h"

#define UNSET_RESULT CODE(EXIT)
#define JUMP(offset) INSN(BPF_JMP | BPF_JA, 0, 0, offset, 0)
#define CONTEXT(field) offsetof(struct xdp_md, field)

static void
try_wrong_attributes(void)
{
	topic("wrong load");
	expect("no type", BPF(PROG_LOAD, .license = AT("GPL"), RETURNING(2)), -EINVAL);
	expect("unknown type",
	       BPF(PROG_LOAD, .prog_type = 1000, .license = AT("GPL"), RETURNING(2)), -EINVAL);
	expect("no licence", BPF(PROG_LOAD, .prog_type = BPF_PROG_TYPE_XDP, RETURNING(2)), -EFAULT);
	expect("no instructions", BPF(PROG_LOAD, XDP, .insns = AT(read_only)), -E2BIG);
	expect("too many", BPF(PROG_LOAD, XDP, .insns = AT(read_only), .insn_cnt = UINT32_MAX),
	       -E2BIG);
	expect("unmapped code", BPF(PROG_LOAD, XDP, .insns = AT(unmapped - 8), .insn_cnt = 2),
	       -EFAULT);
	expect("flag", BPF(PROG_LOAD, XDP, RETURNING(2), .prog_flags = 1U << 30), -EINVAL);
	expect("name", BPF(PROG_LOAD, XDP, RETURNING(2), .prog_name = "a b"), -EINVAL);
	expect("closed BTF",
	       BPF(PROG_LOAD, XDP, RETURNING(2), .prog_btf_fd = CLOSED_FD,
		   .func_info = AT(U32(0, TYPE_FUNCTION)), .func_info_rec_size = 8,
		   .func_info_cnt = 1),
	       -EBADF);

	int btf = load_btf();

	expect("a function that is none",
	       BPF(PROG_LOAD, XDP, RETURNING(2), .prog_btf_fd = btf,
		   .func_info = AT(U32(0, TYPE_U32)), .func_info_rec_size = 8, .func_info_cnt = 1),
	       -EINVAL);
	expect("short function records",
	       BPF(PROG_LOAD, XDP, RETURNING(2), .prog_btf_fd = btf,
		   .func_info = AT(U32(0, TYPE_FUNCTION)), .func_info_rec_size = 4,
		   .func_info_cnt = 1),
	       -EINVAL);
	expect("a line outside the strings",
	       BPF(PROG_LOAD, XDP, RETURNING(2), .prog_btf_fd = btf,
		   .func_info = AT(U32(0, TYPE_FUNCTION)), .func_info_rec_size = 8,
		   .func_info_cnt = 1, .line_info = AT(U32(0, 100000, 100000, 0)),
		   .line_info_rec_size = 16, .line_info_cnt = 1),
	       -EINVAL);
}

static void
try_wrong_code(void)
{
	int map = CREATE(ARRAY, 4, 4, 1, 0), hash = CREATE(HASH, 4, 4, 1, 0);

	topic("wrong code");
	expect("no exit", LOAD(MOVE(0, 2)), -EINVAL);
	expect("unknown opcode", LOAD(INSN(0xff, 0, 0, 0, 0), EXIT), -EINVAL);
	expect("jump outside", LOAD(JUMP(5), EXIT), -EINVAL);
	expect("half of a wide load",
	       LOAD(MOVE(0, 2), EXIT, INSN(BPF_LD | BPF_IMM | BPF_DW, 0, 0, 0, 0)), -EINVAL);
	expect("unknown helper", LOAD(INSN(BPF_JMP | BPF_CALL, 0, 0, 0, 9999), EXIT), -EINVAL);
	expect("another type's helper", LOAD(MOVE(2, 0), CALL(skb_pull_data), EXIT), -EINVAL);
	expect("unset result", BPF(PROG_LOAD, XDP, UNSET_RESULT), -EACCES);
	expect("store to the context", LOAD(STORE_WORD(1, 12, 0), MOVE(0, 2), EXIT), -EACCES);
	expect("store over the stack", LOAD(STORE_WORD(10, 8, 0), MOVE(0, 2), EXIT), -EACCES);
	expect("load past a value", LOAD(MAP_VALUE(1, map, 0), LOAD_WORD(0, 1, 8), EXIT), -EACCES);
	expect("unchecked frame",
	       LOAD(LOAD_WORD(1, 1, CONTEXT(data)), LOAD_WORD(0, 1, 0), EXIT) > 0, false);
	expect("closed map", LOAD(MAP_FD(1, CLOSED_FD), MOVE(0, 2), EXIT), -EBADF);
	expect("other descriptor as a map", LOAD(MAP_FD(1, other_fd), MOVE(0, 2), EXIT), -EINVAL);
	expect("value of a hash", LOAD(MAP_VALUE(1, hash, 0), MOVE(0, 2), EXIT), -EINVAL);
}

static void
try_logs(void)
{
	char log[4096] = "";

	topic("log");
	expect("of a refusal",
	       BPF(PROG_LOAD, XDP, UNSET_RESULT, .log_level = 1, .log_buf = AT(log),
		   .log_size = sizeof(log)),
	       -EACCES);
	expect("has text", strlen(log) > 10, true);
	memset(log, 'x', sizeof(log));
	expect("too small",
	       BPF(PROG_LOAD, XDP, UNSET_RESULT, .log_level = 1, .log_buf = AT(log), .log_size = 8),
	       -ENOSPC);
	expect("is cut and terminated", strnlen(log, 9) == 7 && log[8] == 'x', true);
	accepts("of a good program", BPF(PROG_LOAD, XDP, RETURNING(2), .log_level = 1,
					 .log_buf = AT(log), .log_size = sizeof(log)));
	expect("is terminated", strnlen(log, sizeof(log)) < sizeof(log), true);
	expect("without a level",
	       BPF(PROG_LOAD, XDP, RETURNING(2), .log_buf = AT(log), .log_size = sizeof(log)),
	       -EINVAL);
	expect("without a buffer",
	       BPF(PROG_LOAD, XDP, RETURNING(2), .log_level = 1, .log_size = sizeof(log)), -EINVAL);
	expect("unknown level",
	       BPF(PROG_LOAD, XDP, RETURNING(2), .log_level = 1 << 20, .log_buf = AT(log),
		   .log_size = sizeof(log)),
	       -EINVAL);
	expect("unmapped",
	       BPF(PROG_LOAD, XDP, UNSET_RESULT, .log_level = 1, .log_buf = AT(unmapped),
		   .log_size = PAGE),
	       -EFAULT);
}

void
try_loading(void)
{
	int map = CREATE(ARRAY, 4, 4, 1, 0);

	topic("load");
	accepts("plain", returning(XDP_PASS));
	accepts("for XDP", BPF(PROG_LOAD, XDP, RETURNING(2), .expected_attach_type = BPF_XDP));
	accepts("with fragments",
		BPF(PROG_LOAD, XDP, RETURNING(2), .prog_flags = BPF_F_XDP_HAS_FRAGS));
	accepts("any alignment",
		BPF(PROG_LOAD, XDP, RETURNING(2), .prog_flags = BPF_F_ANY_ALIGNMENT));
	accepts("a loader's probe", BPF(PROG_LOAD, .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
					.license = AT("GPL"), RETURNING(0)));
	expect("a call of a function",
	       verdict_of(LOAD(INSN(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 1), EXIT,
			       MOVE(0, XDP_TX), EXIT)),
	       XDP_TX);
	put(map, 0, XDP_DROP);
	expect("maps by index",
	       verdict_of(
		       BPF(PROG_LOAD, XDP,
			   CODE(INSN(BPF_LD | BPF_IMM | BPF_DW, 1, BPF_PSEUDO_MAP_IDX_VALUE, 0, 1),
				INSN(0, 0, 0, 0, 0), LOAD_WORD(0, 1, 0), EXIT),
			   .fd_array = AT(U32(other_fd, map)))),
	       XDP_DROP);
	try_wrong_attributes();
	try_wrong_code();
	try_logs();
}

static union bpf_attr last;

/* Returns the verdict, and leaves the attributes in `last`. */
static long
test_run(const union bpf_attr *attributes)
{
	last = *attributes;
	return call(BPF_PROG_TEST_RUN, &last) ?: (long)last.test.retval;
}

#define RUN(program, ...) test_run(&(union bpf_attr){.test = {.prog_fd = (program), __VA_ARGS__}})
#define IN(size) .data_in = AT(frame), .data_size_in = (size)
#define OUT(size) .data_out = AT(out), .data_size_out = (size)
#define WITH(...)                                                                                  \
	.ctx_in = AT((&(struct xdp_md){__VA_ARGS__})), .ctx_size_in = sizeof(struct xdp_md)

static uint8_t frame[9000], out[9000];

static void
try_frames(void)
{
	int pass = returning(XDP_PASS), counter = CREATE(ARRAY, 4, 4, 1, 0);
	int shrink = LOAD(MOVE(2, 4), CALL(xdp_adjust_head), MOVE(0, XDP_TX), EXIT);
	int count = LOAD(MAP_VALUE(1, counter, 0), MOVE(0, 1),
			 INSN(BPF_STX | BPF_ATOMIC | BPF_W, 1, 0, 0, BPF_ADD), EXIT);
	int length = BPF(PROG_LOAD, XDP, CODE(CALL(xdp_get_buff_len), EXIT),
			 .prog_flags = BPF_F_XDP_HAS_FRAGS);

	topic("test run");
	expect("any result", RUN(returning(77), IN(64)), 77);
	expect("size without a buffer", last.test.data_size_out, 64);
	expect("a changed frame", RUN(shrink, IN(64), OUT(64)), XDP_TX);
	expect("size", last.test.data_size_out, 60);
	expect("bytes", memcmp(out, frame + 4, 60) == 0 && out[60] == 0, true);
	memset(out, 0, sizeof(out));
	expect("a small buffer", RUN(pass, IN(64), OUT(10)), -ENOSPC);
	expect("size that it needs", last.test.data_size_out, 64);
	expect("verdict all the same", last.test.retval, XDP_PASS);
	expect("what fits", memcmp(out, frame, 10) == 0 && out[10] == 0, true);
	expect("a buffer without a size",
	       RUN(pass, IN(64), OUT(0)) == XDP_PASS && memcmp(out, frame, 64) == 0, true);
	expect("repeated", RUN(count, IN(64), .repeat = 1000) == 1 ? get(counter, 0) : -1, 1000);
	expect("shortest frame", RUN(pass, IN(14)), XDP_PASS);
	expect("jumbo frame", RUN(length, IN(9000), OUT(9000)), 9000);
	expect("its bytes", memcmp(out, frame, 9000), 0);

	topic("wrong test run");
	expect("too short a frame", RUN(pass, IN(13)), -EINVAL);
	expect("no frame", RUN(pass, IN(0)), -EINVAL);
	expect("unmapped frame", RUN(pass, .data_in = AT(unmapped - 20), .data_size_in = 64),
	       -EFAULT);
	expect("into read-only memory", RUN(pass, IN(64), .data_out = AT(read_only)), -EFAULT);
	expect("flag", RUN(pass, IN(64), .flags = 1 << 20), -EINVAL);
	expect("batch size", RUN(pass, IN(64), .batch_size = 8), -EINVAL);
	expect("closed descriptor", RUN(CLOSED_FD, IN(64)), -EBADF);
	expect("a map", RUN(counter, IN(64)), -EINVAL);
}

static void
try_contexts(void)
{
	int ifindex = LOAD(LOAD_WORD(0, 1, CONTEXT(ingress_ifindex)), EXIT);
	int metadata = LOAD(LOAD_WORD(0, 1, CONTEXT(data)), LOAD_WORD(2, 1, CONTEXT(data_meta)),
			    INSN(BPF_ALU64 | BPF_SUB | BPF_X, 0, 2, 0, 0), EXIT);
	uint32_t longer[8] = {0, 64};
	struct xdp_md after = {0};

	topic("context");
	expect("default ifindex", RUN(ifindex, IN(64)), 1);
	expect("a port's ifindex",
	       RUN(ifindex, IN(64), WITH(.data_end = 64, .ingress_ifindex = ports[1])) ==
		       (long)ports[1],
	       true);
	expect("metadata",
	       RUN(metadata, IN(64), OUT(64), WITH(.data = 8, .data_end = 64),
		   .ctx_out = AT(&after), .ctx_size_out = sizeof(after)),
	       8);
	expect("it comes back with the frame",
	       last.test.data_size_out == 64 && memcmp(out, frame, 64) == 0, true);
	expect("size", last.test.ctx_size_out, sizeof(after));
	expect("data", after.data, 8);
	expect("data_end", after.data_end, 64);
	expect("with a tail of zeros",
	       RUN(metadata, IN(64), .ctx_in = AT(longer), .ctx_size_in = sizeof(longer)), 0);

	topic("wrong context");
	longer[7] = 1;
	expect("a tail that is not zero",
	       RUN(metadata, IN(64), .ctx_in = AT(longer), .ctx_size_in = sizeof(longer)), -E2BIG);
	expect("no size", RUN(ifindex, IN(64), .ctx_in = AT(longer)), -EINVAL);
	expect("only a size", RUN(ifindex, IN(64), .ctx_size_in = sizeof(after)), -EINVAL);
	expect("unmapped",
	       RUN(ifindex, IN(64), .ctx_in = AT(unmapped), .ctx_size_in = sizeof(after)), -EFAULT);
	expect("an end past the frame", RUN(ifindex, IN(64), WITH(.data_end = 65)), -EINVAL);
	expect("a start past the end", RUN(ifindex, IN(64), WITH(.data = 68, .data_end = 64)),
	       -EINVAL);
	expect("data_meta", RUN(ifindex, IN(64), WITH(.data_meta = 4, .data = 8, .data_end = 64)),
	       -EINVAL);
	expect("odd metadata", RUN(ifindex, IN(64), WITH(.data = 3, .data_end = 64)), -EINVAL);
	expect("egress", RUN(ifindex, IN(64), WITH(.data_end = 64, .egress_ifindex = ports[0])),
	       -EINVAL);
	expect("a queue of no port",
	       RUN(ifindex, IN(64), WITH(.data_end = 64, .rx_queue_index = 1)), -EINVAL);
	expect("an absent port",
	       RUN(ifindex, IN(64), WITH(.data_end = 64, .ingress_ifindex = ABSENT_IFINDEX)),
	       -ENODEV);
	expect("a small buffer",
	       RUN(ifindex, IN(64), WITH(.data_end = 64), .ctx_out = AT(&after), .ctx_size_out = 4),
	       -ENOSPC);
}

void
try_test_runs(void)
{
	/* The kernel takes an ifindex only if that interface has a program. */
	int link = BPF(LINK_CREATE, .link_create = {.prog_fd = returning(XDP_PASS),
						    .target_ifindex = ports[1],
						    .attach_type = BPF_XDP});

	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = 1 + i % 251;
	try_frames();
	try_contexts();
	close(link);
}
