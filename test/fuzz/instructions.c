/* SPDX-License-Identifier: BSD-3-Clause */

#include "instructions.h"

#include <stdbool.h>
#include <string.h>

#include <rte_common.h>

/* From RFC 9669, and younger than the oldest <linux/bpf.h> that this builds with. */
#define MODE_SIGN_EXTEND 0x80

#define STEP_INSNS_MAX 8

/* Each eight bytes of input make one step of the program. */
struct step {
	uint8_t kind;
	uint8_t variant;
	uint8_t dst : 4, src : 4;
	int8_t offset;
	int32_t imm;
};

const char *const fuzz_kfuncs[FUZZ_KFUNCS] = {
	"bpf_dynptr_from_xdp", "bpf_dynptr_slice",  "bpf_dynptr_adjust",
	"bpf_iter_num_new",    "bpf_iter_num_next", "bpf_xdp_metadata_rx_hash",
};

static struct bpf_insn *next;

static void
emit(uint8_t code, uint8_t dst, uint8_t src, int16_t offset, int32_t imm)
{
	*next++ = (struct bpf_insn){code, dst, src, offset, imm};
}

static void
emit_wide(uint8_t dst, uint8_t kind, int32_t low, int32_t high)
{
	emit(BPF_LD | BPF_DW, dst, kind, 0, low);
	emit(0, 0, 0, 0, high);
}

static void
emit_stack_address(uint8_t dst, int32_t offset)
{
	emit(BPF_ALU64 | BPF_MOV | BPF_X, dst, BPF_REG_10, 0, 0);
	emit(BPF_ALU64 | BPF_ADD, dst, 0, 0, offset);
}

/* After a call these would be unreadable, which refuses most programs at once. */
static void
emit_arguments_reset(void)
{
	for (int reg = BPF_REG_1; reg <= BPF_REG_5; reg++)
		emit(BPF_ALU64 | BPF_MOV | BPF_K, reg, 0, 0, 4 * (reg - 1));
}

static void
emit_arithmetic(const struct step *step, uint8_t dst, uint8_t src)
{
	uint8_t class = step->variant & 1 ? BPF_ALU : BPF_ALU64;
	uint8_t operation = (step->variant >> 2) % 14 << 4;
	bool by_register = step->variant & 2;
	int32_t imm = step->imm;
	int16_t offset = 0;

	if (operation == BPF_DIV || operation == BPF_MOD)
		offset = step->offset & 1;
	if (operation == BPF_MOV && by_register && step->offset < 0)
		offset = 8 << (step->offset & 1);
	if (operation == BPF_LSH || operation == BPF_RSH || operation == BPF_ARSH)
		imm &= class == BPF_ALU ? 31 : 63;
	if (operation == BPF_NEG)
		emit(class | BPF_NEG, dst, 0, 0, 0);
	else if (operation == BPF_END)
		emit(class | BPF_END | (class == BPF_ALU && by_register ? BPF_X : 0), dst, 0, 0,
		     16 << (uint32_t)imm % 3);
	else if (by_register)
		emit(class | operation | BPF_X, dst, src, offset, 0);
	else
		emit(class | operation | BPF_K, dst, 0, offset, imm);
}

static void
emit_access(const struct step *step, uint8_t dst, uint8_t src)
{
	static const int32_t atomics[] = {BPF_ADD, BPF_OR | BPF_FETCH,	BPF_AND,     BPF_XCHG,
					  BPF_XOR, BPF_ADD | BPF_FETCH, BPF_CMPXCHG, BPF_OR};
	uint8_t size = (step->variant & 3) << 3;
	uint8_t base = step->src > BPF_REG_10 ? BPF_REG_10 : src;
	int16_t offset = base == BPF_REG_10 ? (step->offset | -64) & ~7 : step->offset;

	switch ((step->variant >> 2) % 6) {
	case 0:
	case 1:
		return emit(BPF_LDX | BPF_MEM | size, dst, base, offset, 0);
	case 2:
		return emit(BPF_LDX | MODE_SIGN_EXTEND | size, dst, base, offset, 0);
	case 3:
		return emit(BPF_STX | BPF_MEM | size, base, dst, offset, 0);
	case 4:
		return emit(BPF_ST | BPF_MEM | size, base, 0, offset, step->imm);
	default:
		return emit(BPF_STX | BPF_ATOMIC | (size & BPF_B ? BPF_DW : BPF_W), base, dst,
			    offset, atomics[step->imm & 7]);
	}
}

/* link_step() sets its offset. */
static void
emit_jump(const struct step *step, uint8_t dst, uint8_t src)
{
	static const uint8_t tests[] = {BPF_JEQ,  BPF_JGT, BPF_JGE, BPF_JSET, BPF_JNE, BPF_JSGT,
					BPF_JSGE, BPF_JLT, BPF_JLE, BPF_JSLT, BPF_JSLE};
	uint8_t code = (step->variant & 1 ? BPF_JMP32 : BPF_JMP) |
		       tests[(step->variant >> 2) % RTE_DIM(tests)];

	if (step->variant & 2)
		emit(code | BPF_X, dst, src, 0, 0);
	else
		emit(code | BPF_K, dst, 0, 0, step->imm);
}

static void
emit_helper_call(const struct step *step)
{
	/* clang-format off */
	static const uint8_t helpers[] = {
		BPF_FUNC_map_lookup_elem, BPF_FUNC_map_update_elem, BPF_FUNC_map_delete_elem,
		BPF_FUNC_ringbuf_reserve, BPF_FUNC_ringbuf_submit, BPF_FUNC_ringbuf_output,
		BPF_FUNC_spin_lock, BPF_FUNC_spin_unlock, BPF_FUNC_tail_call, BPF_FUNC_loop,
		BPF_FUNC_xdp_adjust_head, BPF_FUNC_xdp_adjust_meta, BPF_FUNC_xdp_adjust_tail,
		BPF_FUNC_xdp_load_bytes, BPF_FUNC_xdp_store_bytes, BPF_FUNC_csum_diff,
		BPF_FUNC_fib_lookup, BPF_FUNC_check_mtu, BPF_FUNC_trace_printk, BPF_FUNC_snprintf,
		BPF_FUNC_strncmp, BPF_FUNC_strtol, BPF_FUNC_probe_read_kernel_str,
		BPF_FUNC_dynptr_from_mem, BPF_FUNC_dynptr_read, BPF_FUNC_dynptr_write,
		BPF_FUNC_dynptr_data, BPF_FUNC_tcp_raw_gen_syncookie_ipv6,
		BPF_FUNC_ringbuf_reserve_dynptr, BPF_FUNC_ringbuf_submit_dynptr,
		BPF_FUNC_for_each_map_elem,
	};
	/* clang-format on */
	uint32_t choice = step->variant % (RTE_DIM(helpers) + FUZZ_KFUNCS);

	if (choice < RTE_DIM(helpers))
		emit(BPF_JMP | BPF_CALL, 0, 0, 0, helpers[choice]);
	else
		emit(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_KFUNC_CALL, 0, choice - RTE_DIM(helpers));
	emit_arguments_reset();
}

enum step_kind {
	STEP_ARITHMETIC,
	STEP_ACCESS = 8,
	STEP_JUMP = 14,
	STEP_FUNCTION = 18,
	STEP_CALLBACK,
	STEP_HELPER,
	STEP_LOOKUP = 22,
	STEP_COPY,
	STEP_STACK_ADDRESS = 26,
	STEP_MAP,
	STEP_VALUE,
	STEP_CONSTANT,
	STEP_EXIT,
	STEP_RAW,
	/* Idioms that mutation would seldom put together. */
	STEP_CELL_MOVE,
	STEP_CELL_BOUND,
	STEP_CELL_LOOP,
	STEP_SLOT,
	STEP_KINDS,
};

/* Eight cells of the step's size. The first holds the key of a look-up. */
static int16_t
cell_offset(uint8_t cell)
{
	return -8 * (1 + cell % 8);
}

/* Those that branch end in a jump, whose offset link_step() sets. */
static void
emit_cell_step(const struct step *step, enum step_kind kind, uint8_t dst)
{
	uint8_t size = (step->variant & 3) << 3;

	emit(BPF_LDX | BPF_MEM | size, BPF_REG_3, BPF_REG_10, cell_offset(step->src), 0);
	if (kind == STEP_CELL_MOVE) {
		emit(BPF_STX | BPF_MEM | size, BPF_REG_10, BPF_REG_3, cell_offset(step->dst), 0);
		if (step->variant & 4)
			emit(BPF_ST | BPF_MEM | size, BPF_REG_10, 0, cell_offset(step->src),
			     step->imm);
	} else if (kind == STEP_CELL_BOUND) {
		emit_wide(BPF_REG_4, 0, step->imm, step->dst % 4 - 1);
		emit((step->variant & 4 ? BPF_JSGT : BPF_JGT) | BPF_JMP | BPF_X, BPF_REG_3,
		     BPF_REG_4, 0, 0);
	} else if (kind == STEP_CELL_LOOP) {
		emit(BPF_ALU64 | BPF_ADD, BPF_REG_3, 0, 0, 1);
		emit(BPF_STX | BPF_MEM | size, BPF_REG_10, BPF_REG_3, cell_offset(step->src), 0);
		emit(BPF_JMP | BPF_JLT, BPF_REG_3, 0, 0, step->imm & 15);
	} else {
		/* The cell chooses among four words, which may hold pointers. */
		emit(BPF_ALU64 | BPF_AND, BPF_REG_3, 0, 0, 24);
		emit(BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_3, BPF_REG_10, 0, 0);
		if (step->variant & 4)
			emit(BPF_STX | BPF_MEM | BPF_DW, BPF_REG_3, dst, -64, 0);
		else
			emit(BPF_LDX | BPF_MEM | BPF_DW, dst, BPF_REG_3, -64, 0);
	}
}

static void
emit_other(const struct step *step, enum step_kind kind, uint8_t dst)
{
	switch (kind) {
	case STEP_FUNCTION:
		emit(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
		return emit_arguments_reset();
	case STEP_CALLBACK:
		return emit_wide(BPF_REG_2, BPF_PSEUDO_FUNC, 0, 0);
	case STEP_LOOKUP:
		emit_wide(BPF_REG_1, BPF_PSEUDO_MAP_IDX, FUZZ_ARRAY + step->variant % 3, 0);
		emit_stack_address(BPF_REG_2, -8);
		return emit(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_map_lookup_elem);
	case STEP_STACK_ADDRESS:
		return emit_stack_address(dst, step->offset);
	case STEP_MAP:
		return emit_wide(dst, BPF_PSEUDO_MAP_IDX, step->variant % FUZZ_MAPS, 0);
	case STEP_VALUE:
		return emit_wide(dst, BPF_PSEUDO_MAP_IDX_VALUE, step->variant % 2, step->offset);
	case STEP_CONSTANT:
		return emit_wide(dst, 0, step->offset, step->imm);
	case STEP_EXIT:
		return emit(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	case STEP_RAW:
		return emit(step->variant, step->dst, step->src, step->offset, step->imm);
	default:
		return emit(BPF_ALU64 | BPF_MOV | BPF_X, dst, step->src % (BPF_REG_10 + 1), 0, 0);
	}
}

static void
emit_step(const struct step *step)
{
	enum step_kind kind = step->kind % STEP_KINDS;
	uint8_t dst = step->dst % BPF_REG_10, src = step->src % BPF_REG_10;

	if (kind < STEP_ACCESS)
		emit_arithmetic(step, dst, src);
	else if (kind < STEP_JUMP)
		emit_access(step, dst, src);
	else if (kind < STEP_FUNCTION)
		emit_jump(step, dst, src);
	else if (kind >= STEP_HELPER && kind < STEP_LOOKUP)
		emit_helper_call(step);
	else if (kind >= STEP_CELL_MOVE)
		emit_cell_step(step, kind, dst);
	else
		emit_other(step, kind, dst);
}

/* r6 is the context, r7 and r8 bound the frame, and r9 points to a map value. */
static void
emit_prologue(void)
{
	emit(BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1, 0, 0);
	emit(BPF_LDX | BPF_MEM | BPF_W, BPF_REG_7, BPF_REG_1, offsetof(struct xdp_md, data), 0);
	emit(BPF_LDX | BPF_MEM | BPF_W, BPF_REG_8, BPF_REG_1, offsetof(struct xdp_md, data_end), 0);
	emit_wide(BPF_REG_9, BPF_PSEUDO_MAP_IDX_VALUE, FUZZ_VARIABLES, 0);
	emit(BPF_LDX | BPF_MEM | BPF_W, BPF_REG_0, BPF_REG_9, 0, 0);
	emit_arguments_reset();
}

/* Makes jumps, calls and callbacks lead to the start of a step. Few jumps go backwards. */
static void
link_step(const struct step *step, struct bpf_insn *const *starts, int index, int count)
{
	enum step_kind kind = step->kind % STEP_KINDS;
	int distance = step->offset < -120 ? -128 - step->offset : 1 + (step->offset & 15);
	int target =
		RTE_MIN(RTE_MAX(index + (kind == STEP_CELL_LOOP ? -distance : distance), 0), count);

	if ((kind >= STEP_JUMP && kind < STEP_FUNCTION) || kind == STEP_CELL_BOUND ||
	    kind == STEP_CELL_LOOP)
		starts[index + 1][-1].off = starts[target] - starts[index + 1];
	else if (kind == STEP_FUNCTION || kind == STEP_CALLBACK)
		starts[index]->imm = starts[target] - starts[index] - 1;
}

uint32_t
fuzz_instructions(const uint8_t *data, size_t size, struct bpf_insn insns[FUZZ_INSNS_MAX])
{
	struct step steps[FUZZ_INSNS_MAX / STEP_INSNS_MAX - 2];
	struct bpf_insn *starts[RTE_DIM(steps) + 1];
	int count = RTE_MIN(size, sizeof(steps)) / sizeof(*steps);

	memcpy(steps, data, count * sizeof(*steps));
	next = insns;
	emit_prologue();
	for (int i = 0; i < count; i++) {
		starts[i] = next;
		emit_step(&steps[i]);
	}
	starts[count] = next;
	emit(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	for (int i = 0; i < count; i++)
		link_step(&steps[i], starts, i, count);
	return next - insns;
}
