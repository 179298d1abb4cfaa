/* SPDX-License-Identifier: BSD-3-Clause */

/* CO-RE and externs. The structures here differ from the kernel's on purpose. */

#include "../common.h"

#include <bpf/bpf_core_read.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct xdp_md___shuffled {
	__u32 absent;
	__u32 ingress_ifindex;
};

struct xdp_md___narrow {
	__u16 ingress_ifindex;
};

struct iphdr___partial {
	__u8 ttl;
	__u8 version : 4;
	union {
		__be32 daddr;
	};
};

struct ipv6hdr {
	struct {
		union {
			__be32 u6_addr32[4];
		} in6_u;
	} daddr;
};

struct task_struct {
	int pid;
};
#pragma clang attribute pop

enum bpf_func_id___mine {
	BPF_FUNC_redirect___mine = 1,
	BPF_FUNC_sk_lookup_tcp___mine
};

extern __u32 LINUX_KERNEL_VERSION __kconfig;
extern __u32 CONFIG_WEAK __kconfig __weak;
extern __u32 CONFIG_STRONG __kconfig;
extern int bpf_xdp_metadata_rx_hash(const struct xdp_md *ctx, __u32 *hash,
				    __u32 *type) __ksym __weak;
extern int absent_kfunc(void) __ksym __weak;
extern const int jiffies __ksym;
extern void bpf_ct_release(void *entry) __ksym;
extern int bpf_dynptr_from_skb(void *skb, __u64 flags, void *dynptr) __ksym;
extern int bpf_wq_start(void *work, unsigned int flags) __ksym;
extern int forgotten_function(void);
extern int forgotten_variable;

static __always_inline struct iphdr___partial *
ip_header(struct xdp_md *ctx)
{
	return (void *)(long)ctx->data + 14;
}

static __always_inline int
has_ip_header(struct xdp_md *ctx)
{
	return (void *)ip_header(ctx) + 20 <= (void *)(long)ctx->data_end;
}

#define SHUFFLED ((struct xdp_md___shuffled *)ctx)

RETURNS("xdp", context_field, SHUFFLED->ingress_ifindex)
RETURNS("xdp", wider_field, ((struct xdp_md___narrow *)ctx)->ingress_ifindex)
RETURNS("xdp", moved_field, has_ip_header(ctx) ? ip_header(ctx)->ttl : 0)
RETURNS("xdp", anonymous_member, has_ip_header(ctx) ? ip_header(ctx)->daddr : 0)
RETURNS("xdp", bit_field, has_ip_header(ctx) ? BPF_CORE_READ_BITFIELD(ip_header(ctx), version) : 0)
RETURNS("xdp", nested_element,
	__builtin_preserve_field_info(((struct ipv6hdr *)0)->daddr.in6_u.u6_addr32[2],
				      BPF_FIELD_BYTE_OFFSET))
RETURNS("xdp", guarded_field, bpf_core_field_exists(SHUFFLED->absent) ? SHUFFLED->absent : 77)
RETURNS("xdp", absent_field, SHUFFLED->absent)
RETURNS("xdp", type_size, bpf_core_type_size(struct ipv6hdr))
RETURNS("xdp", absent_type, 50 + bpf_core_type_exists(struct task_struct))
RETURNS("xdp", helper_number,
	bpf_core_enum_value(enum bpf_func_id___mine, BPF_FUNC_redirect___mine))
RETURNS("xdp", absent_helper,
	60 + bpf_core_enum_value_exists(enum bpf_func_id___mine, BPF_FUNC_sk_lookup_tcp___mine))
RETURNS("xdp", kernel_version, LINUX_KERNEL_VERSION)
RETURNS("xdp", weak_option, 70 + CONFIG_WEAK)
RETURNS("xdp", strong_option, CONFIG_STRONG)
RETURNS("xdp", present_kfunc, bpf_xdp_metadata_rx_hash != NULL ? 81 : 80)
RETURNS("xdp", guarded_kfunc, absent_kfunc != NULL ? absent_kfunc() : 90)
RETURNS("xdp", unguarded_kfunc, absent_kfunc())
RETURNS("xdp", kernel_variable, jiffies)
RETURNS("xdp", undefined_function, forgotten_function())
RETURNS("xdp", undefined_variable, forgotten_variable)
RETURNS("xdp", foreign_helper, bpf_skb_pull_data((void *)ctx, 0))
RETURNS("xdp", foreign_kfunc, bpf_dynptr_from_skb(ctx, 0, NULL))
RETURNS("xdp", kernel_helper, bpf_get_current_pid_tgid())
RETURNS("xdp", kernel_kfunc, (bpf_ct_release(NULL), 0))
RETURNS("xdp", unbuilt_helper, bpf_user_ringbuf_drain(NULL, NULL, NULL, 0))
RETURNS("xdp", unbuilt_kfunc, bpf_wq_start(NULL, 0))
