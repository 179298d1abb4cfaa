/* SPDX-License-Identifier: BSD-3-Clause */

/* The functions behind the table of helpers, by the file that defines them. */

#ifndef XDP_HELPERS_CALLS_H
#define XDP_HELPERS_CALLS_H

#include "xdp/base/cpu.h"
#include "xdp/base/helper.h"

/* adjust.c */
xdp_helper_fn xdp_adjust_head, xdp_adjust_meta, xdp_adjust_tail;

/* checksum.c */
xdp_helper_fn xdp_csum_diff;

/* dynptr.c */
xdp_helper_fn xdp_dynptr_from_mem, xdp_dynptr_from_xdp, xdp_dynptr_read, xdp_dynptr_write,
	xdp_dynptr_data, xdp_dynptr_slice, xdp_dynptr_adjust, xdp_dynptr_size, xdp_dynptr_is_null,
	xdp_dynptr_is_rdonly, xdp_dynptr_clone, xdp_ringbuf_reserve_dynptr,
	xdp_ringbuf_submit_dynptr, xdp_ringbuf_discard_dynptr;

/* event.c */
xdp_helper_fn xdp_perf_event_output;

/* forward.c */
xdp_helper_fn xdp_redirect_ifindex, xdp_check_mtu, xdp_fib_lookup, xdp_fib_lookup_for_twins;

/* frame.c */
xdp_helper_fn xdp_get_buff_len, xdp_load_bytes, xdp_store_bytes;

/* hints.c */
xdp_helper_fn xdp_rx_timestamp, xdp_rx_hash, xdp_rx_vlan_tag;

/* host.c */
xdp_helper_fn xdp_ktime_get_ns, xdp_ktime_get_boot_ns, xdp_ktime_get_coarse_ns,
	xdp_ktime_get_tai_ns, xdp_jiffies64, xdp_get_prandom_u32, xdp_get_numa_node_id,
	xdp_do_nothing;

/* iterator.c */
xdp_helper_fn xdp_iter_num_new, xdp_iter_num_next, xdp_iter_num_destroy;

/* string.c */
xdp_helper_fn xdp_probe_read, xdp_probe_read_str, xdp_strncmp, xdp_strtol, xdp_strtoul,
	xdp_snprintf;

/* syncookie.c */
xdp_helper_fn xdp_gen_syncookie_ipv4, xdp_gen_syncookie_ipv6, xdp_check_syncookie_ipv4,
	xdp_check_syncookie_ipv6;

/* trace.c */
xdp_helper_fn xdp_trace_printk, xdp_trace_vprintk;

/* For helpers whose five arguments leave no room for XDP_ARG_RUN. */
static inline struct xdp_run *
xdp_current_run(void)
{
	struct xdp_run *run = xdp_cpu_enter();

	xdp_cpu_leave(run);
	return run;
}

#endif
