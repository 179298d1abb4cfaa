/* SPDX-License-Identifier: BSD-3-Clause */

#include <pcap/pcap.h>

#include "port/datapath/capture_filter.h"

#include <assert.h>
#include <errno.h>

#include "xdp/base/error.h"

static_assert(sizeof(struct sock_filter) == sizeof(struct bpf_insn), "both are classic BPF");

/* bpf_filter() aborts the process on any other, and bpf_validate() lets some of those through. */
static bool
is_known(uint16_t code)
{
	switch (code) {
	case BPF_LD | BPF_W | BPF_ABS:
	case BPF_LD | BPF_H | BPF_ABS:
	case BPF_LD | BPF_B | BPF_ABS:
	case BPF_LD | BPF_W | BPF_IND:
	case BPF_LD | BPF_H | BPF_IND:
	case BPF_LD | BPF_B | BPF_IND:
	case BPF_LD | BPF_IMM:
	case BPF_LD | BPF_LEN:
	case BPF_LD | BPF_MEM:
	case BPF_LDX | BPF_IMM:
	case BPF_LDX | BPF_LEN:
	case BPF_LDX | BPF_MEM:
	case BPF_LDX | BPF_B | BPF_MSH:
	case BPF_ST:
	case BPF_STX:
	case BPF_ALU | BPF_NEG:
	case BPF_JMP | BPF_JA:
	case BPF_RET | BPF_K:
	case BPF_RET | BPF_A:
	case BPF_MISC | BPF_TAX:
	case BPF_MISC | BPF_TXA:
		return true;
	default:
		break;
	}
	if (code > UINT8_MAX)
		return false;
	if (BPF_CLASS(code) == BPF_ALU)
		return BPF_OP(code) != BPF_NEG && BPF_OP(code) <= BPF_XOR;
	return BPF_CLASS(code) == BPF_JMP && BPF_OP(code) != BPF_JA && BPF_OP(code) <= BPF_JSET;
}

int
capture_filter_check(const struct capture_filter *filter)
{
	bool known = true;

	for (size_t i = 0; i < filter->count; i++) {
		const struct sock_filter *insn = &filter->insns[i];

		if (insn->code == (BPF_JMP | BPF_JA) && insn->k > INT32_MAX)
			return xdp_fail(EINVAL, "the filter has a loop, as protochain does: "
						"a port cannot run that");
		known &= is_known(insn->code);
	}
	if (filter->count > 0 &&
	    !(known && bpf_validate((const struct bpf_insn *)filter->insns, filter->count)))
		return xdp_fail(EINVAL, "the filter is not sound classic BPF");
	return 0;
}

bool
capture_filter_accepts(const struct capture_filter *filter, const uint8_t *bytes, uint32_t size,
		       uint32_t length)
{
	return filter->count == 0 ||
	       bpf_filter((const struct bpf_insn *)filter->insns, bytes, length, size) != 0;
}
