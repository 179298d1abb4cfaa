/* SPDX-License-Identifier: BSD-3-Clause */

/* The helpers for timers, and the run of a callback. */

#include <errno.h>
#include <string.h>

#include "xdp/helpers/timer.h"
#include "xdp/vm/compiled.h"

#define TYPE(name) XDP_MAP_TYPE_BIT(BPF_MAP_TYPE_##name)
#define TIMED_TYPES (TYPE(ARRAY) | TYPE(HASH) | TYPE(LRU_HASH))
#define TIMER_FLAGS (XDP_HELPER_TAKES_TIMER | XDP_HELPER_MAY_FAULT)

/* clang-format off */
#define TIMER {XDP_ARG_OUT, sizeof(struct bpf_timer)}
/* clang-format on */

/* Ends the run for what Linux's verifier would have refused. */
static int
refuse(uint64_t run)
{
	((struct xdp_run *)xdp_pointer(run))->fault = XDP_FAULT_CHECK;
	return -EINVAL;
}

static XDP_HELPER(init)
{
	struct xdpmd_map *map;
	struct xdp_timer *timer = xdp_timer_at(r1, &map);

	/* C has no name for the map behind global variables, so there any map will do. */
	if (timer == NULL || (map != xdp_pointer(r2) && !map->holds_variables))
		return refuse(r4);
	return xdp_timer_init(timer, map, r3);
}

const struct xdp_helper xdp_helper_timer_init = {
	.name = "bpf_timer_init",
	.call = init,
	.args = {TIMER, {XDP_ARG_MAP}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.flags = TIMER_FLAGS,
	.map_types = TIMED_TYPES,
};

static XDP_HELPER(set_callback)
{
	const struct vm_state *vm = xdp_pointer(r3);
	const struct compiled *running = compiled_of(xdp_pointer(vm->code));
	const struct compiled *program = running->program != NULL ? running->program : running;
	struct xdpmd_map *map;
	struct xdp_timer *timer = xdp_timer_at(r1, &map);

	if (timer == NULL || map->attr.key_size > STACK_SIZE)
		return refuse(r3);
	for (uint32_t i = 0; i < program->callback_count; i++)
		if (compiled_callback_serves(&program->callbacks[i], r2, map))
			return xdp_timer_set_callback(timer, &program->callbacks[i].callback);
	return refuse(r3);
}

const struct xdp_helper xdp_helper_timer_set_callback = {
	.name = "bpf_timer_set_callback",
	.call = set_callback,
	.args = {TIMER, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.flags = TIMER_FLAGS,
};

static XDP_HELPER(start)
{
	struct xdpmd_map *map;
	struct xdp_timer *timer = xdp_timer_at(r1, &map);

	return timer != NULL ? xdp_timer_start(timer, r2, r3) : refuse(r4);
}

const struct xdp_helper xdp_helper_timer_start = {
	.name = "bpf_timer_start",
	.call = start,
	.args = {TIMER, {XDP_ARG_NUMBER}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.flags = TIMER_FLAGS,
};

static XDP_HELPER(cancel)
{
	struct xdpmd_map *map;
	struct xdp_timer *timer = xdp_timer_at(r1, &map);

	return timer != NULL ? xdp_timer_cancel(timer, xdp_pointer(r2)) : refuse(r2);
}

const struct xdp_helper xdp_helper_timer_cancel = {
	.name = "bpf_timer_cancel",
	.call = cancel,
	.args = {TIMER, {XDP_ARG_RUN}},
	.flags = TIMER_FLAGS | XDP_HELPER_SLOW,
};

static XDP_HELPER(firing_map)
{
	const struct xdp_run *run = xdp_pointer(r1);

	return (uintptr_t)run->firing->map;
}

const struct xdp_helper xdp_helper_firing_map = {
	.name = "bpf_timer_set_callback",
	.call = firing_map,
	.args = {{XDP_ARG_RUN}},
	.result = XDP_RESULT_TIMER_MAP,
};

static XDP_HELPER(firing_element)
{
	const struct xdp_firing *firing = ((const struct xdp_run *)xdp_pointer(r3))->firing;

	memcpy(xdp_pointer(r2), firing->key, firing->map->attr.key_size);
	return (uintptr_t)firing->value;
}

const struct xdp_helper xdp_helper_firing_element = {
	.name = "bpf_timer_set_callback",
	.call = firing_element,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_KEY_OUT}, {XDP_ARG_RUN}},
	.result = XDP_RESULT_LOOKUP,
	.map_types = TIMED_TYPES,
};

/* A forged dynptr can still ask for the frame, so there is one, without any bytes. */
void
xdp_run_callback(const struct xdp_callback *callback, struct xdp_run *run)
{
	static char no_bytes;
	static struct rte_mbuf no_frame = {.buf_addr = &no_bytes, .nb_segs = 1};

	run->ingress = (struct xdp_ifindexes){0};
	run->rx_queue_index = 0;
	run->egress = (struct xdp_ifindexes){0};
	xdp_run_begin(run, &no_frame);
	xdp_code_run(((const struct compiled_callback *)callback)->code, run);
}
