/* SPDX-License-Identifier: BSD-3-Clause */

/* The number iterator behind bpf_for() and bpf_repeat(). Its state is the program's to spoil. */

#include <errno.h>
#include <string.h>

#include "xdp/helpers/calls.h"

#define ITERATIONS_MAX (1 << 23)

struct iterator {
	uint32_t current; /* the program reads it through the result of "next" */
	int32_t end;
};

XDP_HELPER(xdp_iter_num_new)
{
	int32_t start = r2, end = r3;
	int result = start > end ? -EINVAL : (int64_t)end - start > ITERATIONS_MAX ? -E2BIG : 0;
	struct iterator iterator = {0};

	if (result == 0)
		iterator = (struct iterator){(uint32_t)start - 1, end};
	memcpy(xdp_pointer(r1), &iterator, sizeof(iterator));
	return result;
}

XDP_HELPER(xdp_iter_num_next)
{
	struct iterator iterator;

	memcpy(&iterator, xdp_pointer(r1), sizeof(iterator));
	if ((int32_t)++iterator.current >= iterator.end)
		return xdp_iter_num_destroy(r1, 0, 0, 0, 0);
	memcpy(xdp_pointer(r1), &iterator, sizeof(iterator));
	return r1;
}

XDP_HELPER(xdp_iter_num_destroy)
{
	memset(xdp_pointer(r1), 0, sizeof(struct iterator));
	return 0;
}
