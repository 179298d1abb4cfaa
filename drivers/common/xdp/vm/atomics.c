/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/vm/atomics.h"

#include <linux/bpf.h>

/* Without a result, a CPU may need no loop. */
#define DEFINE_OPERATION(name, bits)                                                               \
	static XDP_HELPER(name##bits)                                                              \
	{                                                                                          \
		__atomic_fetch_##name((uint##bits##_t *)xdp_pointer(r1), r2, __ATOMIC_SEQ_CST);    \
		return 0;                                                                          \
	}                                                                                          \
	static XDP_HELPER(fetch_##name##bits)                                                      \
	{                                                                                          \
		return __atomic_fetch_##name((uint##bits##_t *)xdp_pointer(r1), r2,                \
					     __ATOMIC_SEQ_CST);                                    \
	}

#define DEFINE_EXCHANGES(bits)                                                                     \
	static XDP_HELPER(exchange##bits)                                                          \
	{                                                                                          \
		return __atomic_exchange_n((uint##bits##_t *)xdp_pointer(r1), r2,                  \
					   __ATOMIC_SEQ_CST);                                      \
	}                                                                                          \
	static XDP_HELPER(compare_exchange##bits)                                                  \
	{                                                                                          \
		uint##bits##_t found = r3;                                                         \
                                                                                                   \
		__atomic_compare_exchange_n((uint##bits##_t *)xdp_pointer(r1), &found, r2, false,  \
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                   \
		return found;                                                                      \
	}

DEFINE_OPERATION(add, 32)
DEFINE_OPERATION(add, 64)
DEFINE_OPERATION(and, 32)
DEFINE_OPERATION(and, 64)
DEFINE_OPERATION(or, 32)
DEFINE_OPERATION(or, 64)
DEFINE_OPERATION(xor, 32)
DEFINE_OPERATION(xor, 64)
DEFINE_EXCHANGES(32)
DEFINE_EXCHANGES(64)

xdp_helper_fn *
xdp_atomic_function(uint8_t operation, uint32_t size)
{
	bool wide = size == 8;

	switch (operation) {
	case BPF_ADD:
		return wide ? add64 : add32;
	case BPF_AND:
		return wide ? and64 : and32;
	case BPF_OR:
		return wide ? or64 : or32;
	case BPF_XOR:
		return wide ? xor64 : xor32;
	case BPF_ADD | BPF_FETCH:
		return wide ? fetch_add64 : fetch_add32;
	case BPF_AND | BPF_FETCH:
		return wide ? fetch_and64 : fetch_and32;
	case BPF_OR | BPF_FETCH:
		return wide ? fetch_or64 : fetch_or32;
	case BPF_XOR | BPF_FETCH:
		return wide ? fetch_xor64 : fetch_xor32;
	case BPF_XCHG:
		return wide ? exchange64 : exchange32;
	default:
		return wide ? compare_exchange64 : compare_exchange32;
	}
}
