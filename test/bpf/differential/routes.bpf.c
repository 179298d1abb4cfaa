/* SPDX-License-Identifier: BSD-3-Clause */

/* bpf_fib_lookup() on the parameters that follow the inputs in the frame. */

#include "probe.h"

PROBE(look_up)
{
	struct bpf_fib_lookup *place = (void *)(FRAME(ctx) + INPUTS * sizeof(*in)), lookup;

	if ((__u8 *)(place + 1) > FRAME_END(ctx))
		return;
	lookup = *place;
	RECORD(bpf_fib_lookup(ctx, &lookup, in[1] ? sizeof(lookup) - 4 : sizeof(lookup), in[0]));
	*place = lookup;
}
