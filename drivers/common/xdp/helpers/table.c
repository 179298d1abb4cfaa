/* SPDX-License-Identifier: BSD-3-Clause */

/* Every helper of Linux by its number, and the kernel functions that xdpmd offers. */

#include <linux/bpf.h>
#include <string.h>

#include "xdp/helpers/calls.h"
#include "xdp/helpers/table.h"
#include "xdp/helpers/timer.h"
#include "xdp/maps/helpers.h"

#define DYNPTR_SIZE 16
#define ITERATOR_SIZE 8
#define IPV4_HEADER_SIZE 20
#define IPV6_HEADER_SIZE 40
#define TCP_HEADER_SIZE 20

/* clang-format off */
#define NUMBER {XDP_ARG_NUMBER}
#define CONTEXT {XDP_ARG_CONTEXT}
#define RUN {XDP_ARG_RUN}
#define MAP {XDP_ARG_MAP}
#define IN(size) {XDP_ARG_IN, size}
#define OUT(size) {XDP_ARG_OUT, size}
#define SIZED_IN IN(0), {XDP_ARG_SIZE}
#define SIZED_OUT OUT(0), {XDP_ARG_SIZE}
#define SIZED_OUT_OR_NULL {XDP_ARG_OUT_OR_NULL}, {XDP_ARG_SIZE}

#define ENDS (XDP_HELPER_ENDS_RECORD | XDP_HELPER_MAY_FAULT)
#define FOLLOWS XDP_HELPER_FOLLOWS_POINTERS
#define FORMATS (XDP_HELPER_FOLLOWS_POINTERS | XDP_HELPER_SLOW)
#define MOVES (XDP_HELPER_MOVES_FRAME | XDP_HELPER_WRITES_FRAME)

#define OWN(name, ...) [BPF_FUNC_##name] = &(const struct xdp_helper){"bpf_" #name, __VA_ARGS__}
#define OF_MAPS(name) [BPF_FUNC_##name] = (&xdp_helper_##name)

static const struct xdp_helper *const offered[] = {
	OF_MAPS(map_lookup_elem),
	OF_MAPS(map_lookup_percpu_elem),
	OF_MAPS(map_update_elem),
	OF_MAPS(map_delete_elem),
	OF_MAPS(map_push_elem),
	OF_MAPS(map_pop_elem),
	OF_MAPS(map_peek_elem),
	OF_MAPS(redirect_map),
	OF_MAPS(ringbuf_reserve),
	OF_MAPS(ringbuf_submit),
	OF_MAPS(ringbuf_discard),
	OF_MAPS(ringbuf_output),
	OF_MAPS(ringbuf_query),
	OF_MAPS(spin_lock),
	OF_MAPS(spin_unlock),
	OF_MAPS(timer_init),
	OF_MAPS(timer_set_callback),
	OF_MAPS(timer_start),
	OF_MAPS(timer_cancel),

	OWN(xdp_adjust_head, xdp_adjust_head, {CONTEXT, NUMBER}, .flags = MOVES),
	OWN(xdp_adjust_meta, xdp_adjust_meta, {CONTEXT, NUMBER}, .flags = MOVES),
	OWN(xdp_adjust_tail, xdp_adjust_tail, {CONTEXT, NUMBER}, .flags = MOVES),
	OWN(xdp_get_buff_len, xdp_get_buff_len, {CONTEXT}),
	OWN(xdp_load_bytes, xdp_load_bytes, {CONTEXT, NUMBER, SIZED_OUT}),
	OWN(xdp_store_bytes, xdp_store_bytes, {CONTEXT, NUMBER, SIZED_IN},
	    .flags = XDP_HELPER_WRITES_FRAME),
	OWN(csum_diff, xdp_csum_diff, {SIZED_IN, SIZED_IN, NUMBER}),
	OWN(perf_event_output, xdp_perf_event_output, {CONTEXT, MAP, NUMBER, SIZED_IN},
	    .map_types = XDP_MAP_TYPE_BIT(BPF_MAP_TYPE_PERF_EVENT_ARRAY)),

	OWN(redirect, xdp_redirect_ifindex, {NUMBER, NUMBER, RUN}),
	OWN(check_mtu, xdp_check_mtu, {CONTEXT, NUMBER, OUT(sizeof(uint32_t)), NUMBER, NUMBER}),
	OWN(fib_lookup, xdp_fib_lookup, {CONTEXT, SIZED_OUT, NUMBER},
	    .for_twins = &(const struct xdp_helper){"bpf_fib_lookup", xdp_fib_lookup_for_twins,
						    {CONTEXT, SIZED_OUT, NUMBER}}),

	OWN(tcp_raw_gen_syncookie_ipv4, xdp_gen_syncookie_ipv4, {IN(IPV4_HEADER_SIZE), SIZED_IN}),
	OWN(tcp_raw_gen_syncookie_ipv6, xdp_gen_syncookie_ipv6, {IN(IPV6_HEADER_SIZE), SIZED_IN}),
	OWN(tcp_raw_check_syncookie_ipv4, xdp_check_syncookie_ipv4,
	    {IN(IPV4_HEADER_SIZE), IN(TCP_HEADER_SIZE)}),
	OWN(tcp_raw_check_syncookie_ipv6, xdp_check_syncookie_ipv6,
	    {IN(IPV6_HEADER_SIZE), IN(TCP_HEADER_SIZE)}),

	OWN(ktime_get_ns, xdp_ktime_get_ns),
	OWN(ktime_get_boot_ns, xdp_ktime_get_boot_ns),
	OWN(ktime_get_coarse_ns, xdp_ktime_get_coarse_ns),
	OWN(ktime_get_tai_ns, xdp_ktime_get_tai_ns),
	OWN(jiffies64, xdp_jiffies64),
	OWN(get_prandom_u32, xdp_get_prandom_u32, {RUN}),
	OWN(get_numa_node_id, xdp_get_numa_node_id),

	OWN(trace_printk, xdp_trace_printk, {SIZED_IN, NUMBER, NUMBER, NUMBER}, .flags = FORMATS),
	OWN(trace_vprintk, xdp_trace_vprintk, {SIZED_IN, SIZED_IN}, .flags = FORMATS),
	OWN(snprintf, xdp_snprintf, {SIZED_OUT, NUMBER, SIZED_IN}, .flags = FORMATS),
	OWN(strncmp, xdp_strncmp, {SIZED_IN, NUMBER, RUN}, .flags = FOLLOWS | XDP_HELPER_MAY_FAULT),
	OWN(strtol, xdp_strtol, {SIZED_IN, NUMBER, OUT(sizeof(int64_t))}),
	OWN(strtoul, xdp_strtoul, {SIZED_IN, NUMBER, OUT(sizeof(uint64_t))}),
	OWN(probe_read_kernel, xdp_probe_read, {SIZED_OUT, NUMBER, RUN}, .flags = FOLLOWS),
	OWN(probe_read_kernel_str, xdp_probe_read_str, {SIZED_OUT, NUMBER}, .flags = FOLLOWS),

	OWN(dynptr_from_mem, xdp_dynptr_from_mem, {SIZED_OUT, NUMBER, OUT(DYNPTR_SIZE)}),
	OWN(dynptr_read, xdp_dynptr_read, {SIZED_OUT, IN(DYNPTR_SIZE), NUMBER, NUMBER},
	    .flags = FOLLOWS),
	OWN(dynptr_write, xdp_dynptr_write, {IN(DYNPTR_SIZE), NUMBER, SIZED_IN, NUMBER},
	    .flags = FOLLOWS | XDP_HELPER_WRITES_FRAME),
	OWN(dynptr_data, xdp_dynptr_data, {IN(DYNPTR_SIZE), NUMBER, NUMBER}, XDP_RESULT_UNTRUSTED),
	OWN(ringbuf_reserve_dynptr, xdp_ringbuf_reserve_dynptr,
	    {MAP, NUMBER, NUMBER, OUT(DYNPTR_SIZE), RUN}, .flags = XDP_HELPER_ACQUIRES,
	    .map_types = XDP_MAP_TYPE_BIT(BPF_MAP_TYPE_RINGBUF)),
	OWN(ringbuf_submit_dynptr, xdp_ringbuf_submit_dynptr, {OUT(DYNPTR_SIZE), NUMBER, RUN},
	    .flags = ENDS),
	OWN(ringbuf_discard_dynptr, xdp_ringbuf_discard_dynptr, {OUT(DYNPTR_SIZE), NUMBER, RUN},
	    .flags = ENDS),
};

static const struct xdp_helper kfuncs[] = {
	{"bpf_xdp_metadata_rx_timestamp", xdp_rx_timestamp, {CONTEXT, OUT(sizeof(uint64_t))}},
	{"bpf_xdp_metadata_rx_hash", xdp_rx_hash,
	 {CONTEXT, OUT(sizeof(uint32_t)), OUT(sizeof(uint32_t))}},
	{"bpf_xdp_metadata_rx_vlan_tag", xdp_rx_vlan_tag,
	 {CONTEXT, OUT(sizeof(uint16_t)), OUT(sizeof(uint16_t))}},

	{"bpf_dynptr_from_xdp", xdp_dynptr_from_xdp, {CONTEXT, NUMBER, OUT(DYNPTR_SIZE)}},
	{"bpf_dynptr_slice", xdp_dynptr_slice, {IN(DYNPTR_SIZE), NUMBER, SIZED_OUT_OR_NULL, RUN},
	 XDP_RESULT_UNTRUSTED},
	{"bpf_dynptr_slice_rdwr", xdp_dynptr_slice,
	 {IN(DYNPTR_SIZE), NUMBER, SIZED_OUT_OR_NULL, RUN}, XDP_RESULT_UNTRUSTED},
	{"bpf_dynptr_adjust", xdp_dynptr_adjust, {OUT(DYNPTR_SIZE), NUMBER, NUMBER}},
	{"bpf_dynptr_size", xdp_dynptr_size, {IN(DYNPTR_SIZE)}},
	{"bpf_dynptr_is_null", xdp_dynptr_is_null, {IN(DYNPTR_SIZE)}},
	{"bpf_dynptr_is_rdonly", xdp_dynptr_is_rdonly, {IN(DYNPTR_SIZE)}},
	{"bpf_dynptr_clone", xdp_dynptr_clone, {IN(DYNPTR_SIZE), OUT(DYNPTR_SIZE)}},

	{"bpf_iter_num_new", xdp_iter_num_new, {OUT(ITERATOR_SIZE), NUMBER, NUMBER}},
	{"bpf_iter_num_next", xdp_iter_num_next, {OUT(ITERATOR_SIZE)}, XDP_RESULT_UNTRUSTED, XDP_HELPER_COUNTS_LOOP},
	{"bpf_iter_num_destroy", xdp_iter_num_destroy, {OUT(ITERATOR_SIZE)}},

	{"bpf_rcu_read_lock", xdp_do_nothing},
	{"bpf_rcu_read_unlock", xdp_do_nothing},
	{"bpf_preempt_disable", xdp_do_nothing},
	{"bpf_preempt_enable", xdp_do_nothing},
};

#define NAMED(name) {"bpf_" #name}

/* Linux added these two after the oldest <linux/bpf.h> that this builds with, and none since. */
#define FIRST_LATE_ID 210
static const struct xdp_helper late[] = {NAMED(cgrp_storage_get), NAMED(cgrp_storage_delete)};
static const struct xdp_helper named[] = {__BPF_FUNC_MAPPER(NAMED)};
/* clang-format on */

const struct xdp_helper *
xdp_helper_by_id(uint32_t id)
{
	if (id < RTE_DIM(offered) && offered[id] != NULL)
		return offered[id];
	if (id - FIRST_LATE_ID < RTE_DIM(late))
		return &late[id - FIRST_LATE_ID];
	return id != BPF_FUNC_unspec && id < RTE_DIM(named) ? &named[id] : NULL;
}

bool
xdp_helper_is_offered(uint32_t id)
{
	return (id < RTE_DIM(offered) && offered[id] != NULL) || id == BPF_FUNC_tail_call ||
	       id == BPF_FUNC_loop || id == BPF_FUNC_for_each_map_elem ||
	       id == BPF_FUNC_get_smp_processor_id;
}

const struct xdp_helper *
xdp_kfunc_by_name(const char *name)
{
	for (size_t i = 0; i < RTE_DIM(kfuncs); i++)
		if (strcmp(kfuncs[i].name, name) == 0)
			return &kfuncs[i];
	return NULL;
}
