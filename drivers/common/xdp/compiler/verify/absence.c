/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/compiler/verify/absence.h"

#include <fnmatch.h>
#include <stddef.h>

/* clang-format off */

/* With those below, these are all the helpers that Linux offers to XDP and xdpmd does not. */
static const char *const of_the_kernel[] = {
	/* Helpers */
	"bpf_sk_lookup_*", "bpf_skc_*", "bpf_sk_release", "bpf_tcp_gen_syncookie",
	"bpf_tcp_check_syncookie", "bpf_get_current_*", "bpf_get_ns_current_pid_tgid",
	"bpf_current_task_under_cgroup", "bpf_get_cgroup_classid", "bpf_cgrp_storage_*",
	"bpf_task_*", "bpf_get_task_stack", "bpf_find_vma", "bpf_send_signal*",
	"bpf_probe_read_user*", "bpf_copy_from_user*", "bpf_perf_event_read*",
	"bpf_get_branch_snapshot", "bpf_per_cpu_ptr", "bpf_this_cpu_ptr", "bpf_snprintf_btf",
	/* Kernel functions */
	"bpf_xdp_ct_*", "bpf_ct_*", "bpf_xdp_flow_lookup", "bpf_xdp_get_xfrm_state",
	"bpf_xdp_xfrm_state_release", "bpf_cgroup_*", "bpf_cast_to_kern_ctx", "bpf_rdonly_cast",
	"bpf_iter_task*", "bpf_iter_css*", "bpf_iter_kmem_cache_*", "bpf_get_kmem_cache",
	"bpf_local_irq_*", "crash_kexec", NULL,
};

static const char *const not_built[] = {
	/* Helpers */
	"bpf_user_ringbuf_drain", "bpf_kptr_xchg",
	/* Kernel functions */
	"bpf_wq_*", "bpf_crypto_*", "bpf_iter_bits_*", "bpf_obj_*", "bpf_percpu_obj_*",
	"bpf_refcount_acquire*", "bpf_list_*", "bpf_rbtree_*", "bpf_arena_*", "bpf_throw",
	"bpf_map_sum_elem_count", "bpf_res_spin_*", "bpf_dynptr_copy", "bpf_dynptr_memset",
	"bpf_xdp_pull_data", "bpf_timer_*", "bpf_str*", NULL,
};

/* Kernel functions of other program types. No list of those can be complete. */
static const char *const not_for_xdp[] = {
	"bpf_skb_*", "bpf_dynptr_from_skb*", "bpf_sk_*", "bpf_sock_*", "bpf_qdisc_*", "bpf_cpumask_*",
	"bpf_session_*", "bpf_get_*_xattr", "bpf_lookup_*_key", "bpf_key_put", "bpf_path_d_path",
	"scx_bpf_*", "hid_bpf_*", "tcp_*", "cubictcp_*", "dctcp_*", "bbr_*", NULL,
};
/* clang-format on */

static bool
is_among(const char *name, const char *const *patterns)
{
	while (*patterns != NULL && fnmatch(*patterns, name, 0) != 0)
		patterns++;
	return *patterns != NULL;
}

const char *
absence_reason(const char *name, bool is_helper)
{
	if (is_among(name, of_the_kernel))
		return "needs the kernel itself";
	if (is_among(name, not_built))
		return "Linux offers and xdpmd has not built";
	if (is_helper || is_among(name, not_for_xdp))
		return "XDP programs may not call in Linux either";
	return "xdpmd does not know as a kernel function";
}
