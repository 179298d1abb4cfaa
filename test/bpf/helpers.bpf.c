/* SPDX-License-Identifier: BSD-3-Clause */

/* Helpers that the host kernel refuses, or that must behave differently outside it. */

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

extern int bpf_dynptr_from_xdp(struct xdp_md *ctx, __u64 flags, struct bpf_dynptr *out) __ksym;
extern void *bpf_dynptr_slice_rdwr(struct bpf_dynptr *p, __u32 at, void *to, __u32 size) __ksym;
extern int bpf_xdp_metadata_rx_timestamp(struct xdp_md *ctx, __u64 *timestamp) __ksym;
extern int bpf_xdp_metadata_rx_hash(struct xdp_md *ctx, __u32 *hash, __u32 *type) __ksym;
extern int bpf_xdp_metadata_rx_vlan_tag(struct xdp_md *ctx, __be16 *protocol, __u16 *tci) __ksym;
extern void *bpf_xdp_ct_lookup(struct xdp_md *ctx, void *, __u32, void *, __u32) __ksym;

/* The only variable. The test sets the first word, and reads them all. */
__s64 words[8];

SEC("xdp") int grow_metadata(struct xdp_md *ctx)
{
	if (bpf_xdp_adjust_meta(ctx, -4) < 0)
		return XDP_DROP;

	__u32 *first = (void *)(long)ctx->data_meta;

	if (first + 1 > (__u32 *)(long)ctx->data)
		return XDP_ABORTED;
	*first = ++words[1];
	if (first + 2 <= (__u32 *)(long)ctx->data)
		words[2] += first[1];
	return XDP_PASS;
}

SEC("xdp.frags") int invert_slice(struct xdp_md *ctx)
{
	struct bpf_dynptr frame;
	__u8 buffer[4];

	bpf_dynptr_from_xdp(ctx, 0, &frame);

	__u8 *slice = bpf_dynptr_slice_rdwr(&frame, words[0], buffer, sizeof(buffer));

	if (slice == NULL)
		return XDP_DROP;
	slice[3] = ~slice[3];
	if (slice == buffer)
		bpf_dynptr_write(&frame, words[0], buffer, sizeof(buffer), 0);
	return XDP_PASS;
}

SEC("xdp") int read_hints(struct xdp_md *ctx)
{
	__u32 hash = 0, type = 0;
	__u16 protocol = 0, tci = 0;

	words[1] = bpf_xdp_metadata_rx_timestamp(ctx, (__u64 *)&words[0]);
	words[2] = bpf_xdp_metadata_rx_hash(ctx, &hash, &type) ?: (__s64)hash;
	words[3] = type;
	words[4] = bpf_xdp_metadata_rx_vlan_tag(ctx, &protocol, &tci) ?: tci;
	words[5] = protocol;
	return XDP_PASS;
}

SEC("xdp") int print(struct xdp_md *ctx)
{
	char local[] = "stack";

	words[1] = bpf_printk("%s %s %pI4", "constant", local, (long)ctx->data);
	words[2] = bpf_printk("%d %u %x %lld", -1, -1, 255, ++words[3]);
	return XDP_PASS;
}

/* The first word is an address outside the program. */
SEC("xdp") int reach_out(struct xdp_md *ctx)
{
	__u64 forged[2] = {words[0], 8ull << 32};

	bpf_printk("<%s> %pI4", words[0], words[0]);
	words[1] = bpf_probe_read_kernel(&words[2], 8, (void *)words[0]);
	words[3] = bpf_probe_read_kernel_str(&words[2], 8, (void *)words[0]);
	words[4] = bpf_dynptr_read(&words[2], 8, (void *)forged, 0, 0);
	words[5] = bpf_dynptr_write((void *)forged, 0, &words[1], 8, 0);
	words[6] = bpf_snprintf((char *)&words[2], 8, (char *)words[0], NULL, 0);
	return XDP_PASS;
}

SEC("xdp") int store_through_forged_dynptr(struct xdp_md *ctx)
{
	__u64 forged[2] = {words[0], 8ull << 32};
	char *data = bpf_dynptr_data((void *)forged, 0, 8);

	if (data != NULL)
		*data = '!';
	return XDP_PASS;
}

SEC("xdp") int compare_with_foreign_string(struct xdp_md *ctx)
{
	return bpf_strncmp("secret", 6, (char *)words[0]) == 0 ? XDP_PASS : XDP_DROP;
}

SEC("xdp") int find_socket(struct xdp_md *ctx)
{
	return bpf_sk_lookup_udp(ctx, (void *)words, 12, 0, 0) != NULL;
}

SEC("xdp") int find_connection(struct xdp_md *ctx)
{
	return bpf_xdp_ct_lookup(ctx, words, 12, words, 12) != NULL;
}
