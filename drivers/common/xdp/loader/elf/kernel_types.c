/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/elf/kernel_types.h"

#include <string.h>
#include <strings.h>

#include "xdp/base/code.h"
#include "xdp/base/helper.h"
#include "xdp/helpers/table.h"
#include "xdp/maps/map.h"
#include "xdp/vm/map_fields.h"

/* clang-format off */
#define FIELD(name, offset, size) {#name, (offset), (size)}
#define SIGNED(name, offset, size) {#name, (offset), (size), .is_signed = true}
#define ARRAY(name, offset, size, count) {#name, (offset), (size), (count)}
#define BITS(name, offset, size, first, bits) {#name, (offset), (size), 0, (first), (bits)}
#define NESTED(name, offset, size, list) {#name, (offset), (size), .fields = (list)}
#define FIELDS(...) ((const struct xdp_kernel_field[]){__VA_ARGS__, {NULL}})
#define STRUCT(name, size, ...) NESTED(name, 0, size, FIELDS(__VA_ARGS__))

static const struct xdp_kernel_field in6_addr[] = {
	STRUCT(in6_u, 16, ARRAY(u6_addr8, 0, 1, 16), ARRAY(u6_addr16, 0, 2, 8),
	       ARRAY(u6_addr32, 0, 4, 4)),
	{NULL},
};

static const struct xdp_kernel_field echo[] = {
	FIELD(id, 0, 2), FIELD(identifier, 0, 2), FIELD(sequence, 2, 2), {NULL},
};

static const struct xdp_kernel_field program_reference[] = {
	SIGNED(fd, 0, 4), FIELD(id, 0, 4), {NULL},
};

#define OF_MAP(name) FIELD(name, offsetof(struct map_fields, name), RTE_SIZEOF_FIELD(struct map_fields, name))
#define KIND_OF_MAP(name) STRUCT(name, sizeof(struct map_fields), NESTED(map, 0, sizeof(struct map_fields), map_fields))

static const struct xdp_kernel_field map_fields[] = {
	{"map_type", offsetof(struct map_fields, map_type), sizeof(uint32_t), .is_map_type = true},
	OF_MAP(key_size), OF_MAP(value_size), OF_MAP(max_entries),
	OF_MAP(map_extra), OF_MAP(map_flags), OF_MAP(id),
	ARRAY(name, offsetof(struct map_fields, name), 1, BPF_OBJ_NAME_LEN), {NULL},
};

static const struct xdp_kernel_field structs[] = {
	STRUCT(xdp_md, 24, FIELD(data, 0, 4), FIELD(data_end, 4, 4), FIELD(data_meta, 8, 4),
	       FIELD(ingress_ifindex, 12, 4), FIELD(rx_queue_index, 16, 4),
	       FIELD(egress_ifindex, 20, 4)),

	/* Protocol headers */
	STRUCT(ethhdr, 14, ARRAY(h_dest, 0, 1, 6), ARRAY(h_source, 6, 1, 6), FIELD(h_proto, 12, 2)),
	STRUCT(vlan_hdr, 4, FIELD(h_vlan_TCI, 0, 2), FIELD(h_vlan_encapsulated_proto, 2, 2)),
	STRUCT(vlan_ethhdr, 18, ARRAY(h_dest, 0, 1, 6), ARRAY(h_source, 6, 1, 6),
	       FIELD(h_vlan_proto, 12, 2), FIELD(h_vlan_TCI, 14, 2),
	       FIELD(h_vlan_encapsulated_proto, 16, 2)),
	STRUCT(mpls_label, 4, FIELD(entry, 0, 4)),
	STRUCT(mpls_shim_hdr, 4, FIELD(label_stack_entry, 0, 4)),
	STRUCT(pppoe_hdr, 6, BITS(type, 0, 1, 0, 4), BITS(ver, 0, 1, 4, 4), FIELD(code, 1, 1),
	       FIELD(sid, 2, 2), FIELD(length, 4, 2)),
	STRUCT(arphdr, 8, FIELD(ar_hrd, 0, 2), FIELD(ar_pro, 2, 2), FIELD(ar_hln, 4, 1),
	       FIELD(ar_pln, 5, 1), FIELD(ar_op, 6, 2)),
	STRUCT(in_addr, 4, FIELD(s_addr, 0, 4)),
	NESTED(in6_addr, 0, 16, in6_addr),
	STRUCT(iphdr, 20, BITS(ihl, 0, 1, 0, 4), BITS(version, 0, 1, 4, 4), FIELD(tos, 1, 1),
	       FIELD(tot_len, 2, 2), FIELD(id, 4, 2), FIELD(frag_off, 6, 2), FIELD(ttl, 8, 1),
	       FIELD(protocol, 9, 1), FIELD(check, 10, 2), FIELD(saddr, 12, 4), FIELD(daddr, 16, 4),
	       NESTED(addrs, 12, 8, FIELDS(FIELD(saddr, 0, 4), FIELD(daddr, 4, 4)))),
	STRUCT(ipv6hdr, 40, BITS(priority, 0, 1, 0, 4), BITS(version, 0, 1, 4, 4),
	       ARRAY(flow_lbl, 1, 1, 3), FIELD(payload_len, 4, 2), FIELD(nexthdr, 6, 1),
	       FIELD(hop_limit, 7, 1), NESTED(saddr, 8, 16, in6_addr),
	       NESTED(daddr, 24, 16, in6_addr),
	       NESTED(addrs, 8, 32,
		      FIELDS(NESTED(saddr, 0, 16, in6_addr), NESTED(daddr, 16, 16, in6_addr)))),
	STRUCT(ipv6_opt_hdr, 2, FIELD(nexthdr, 0, 1), FIELD(hdrlen, 1, 1)),
	STRUCT(ipv6_rt_hdr, 4, FIELD(nexthdr, 0, 1), FIELD(hdrlen, 1, 1), FIELD(type, 2, 1),
	       FIELD(segments_left, 3, 1)),
	STRUCT(ipv6_sr_hdr, 8, FIELD(nexthdr, 0, 1), FIELD(hdrlen, 1, 1), FIELD(type, 2, 1),
	       FIELD(segments_left, 3, 1), FIELD(first_segment, 4, 1), FIELD(flags, 5, 1),
	       FIELD(tag, 6, 2), {"segments", 8, 16, 127, .fields = in6_addr}),
	STRUCT(frag_hdr, 8, FIELD(nexthdr, 0, 1), FIELD(reserved, 1, 1), FIELD(frag_off, 2, 2),
	       FIELD(identification, 4, 4)),
	STRUCT(ip_auth_hdr, 12, FIELD(nexthdr, 0, 1), FIELD(hdrlen, 1, 1), FIELD(reserved, 2, 2),
	       FIELD(spi, 4, 4), FIELD(seq_no, 8, 4)),
	STRUCT(ip_esp_hdr, 8, FIELD(spi, 0, 4), FIELD(seq_no, 4, 4)),
	STRUCT(icmphdr, 8, FIELD(type, 0, 1), FIELD(code, 1, 1), FIELD(checksum, 2, 2),
	       NESTED(un, 4, 4,
		      FIELDS(NESTED(echo, 0, 4, echo), FIELD(gateway, 0, 4), ARRAY(reserved, 0, 1, 4),
			     STRUCT(frag, 4, FIELD(__unused, 0, 2), FIELD(mtu, 2, 2))))),
	STRUCT(icmp6hdr, 8, FIELD(icmp6_type, 0, 1), FIELD(icmp6_code, 1, 1),
	       FIELD(icmp6_cksum, 2, 2),
	       NESTED(icmp6_dataun, 4, 4,
		      FIELDS(ARRAY(un_data32, 0, 4, 1), ARRAY(un_data16, 0, 2, 2),
			     ARRAY(un_data8, 0, 1, 4), NESTED(u_echo, 0, 4, echo),
			     STRUCT(u_nd_advt, 4, BITS(reserved, 0, 4, 0, 5),
				    BITS(override, 0, 4, 5, 1), BITS(solicited, 0, 4, 6, 1),
				    BITS(router, 0, 4, 7, 1), BITS(reserved2, 0, 4, 8, 24))))),
	STRUCT(igmphdr, 8, FIELD(type, 0, 1), FIELD(code, 1, 1), FIELD(csum, 2, 2),
	       FIELD(group, 4, 4)),
	STRUCT(tcphdr, 20, FIELD(source, 0, 2), FIELD(dest, 2, 2), FIELD(seq, 4, 4),
	       FIELD(ack_seq, 8, 4), BITS(res1, 12, 2, 0, 4), BITS(doff, 12, 2, 4, 4),
	       BITS(fin, 12, 2, 8, 1), BITS(syn, 12, 2, 9, 1), BITS(rst, 12, 2, 10, 1),
	       BITS(psh, 12, 2, 11, 1), BITS(ack, 12, 2, 12, 1), BITS(urg, 12, 2, 13, 1),
	       BITS(ece, 12, 2, 14, 1), BITS(cwr, 12, 2, 15, 1), FIELD(window, 14, 2),
	       FIELD(check, 16, 2), FIELD(urg_ptr, 18, 2)),
	STRUCT(tcp_word_hdr, 20, ARRAY(words, 0, 4, 5)),
	STRUCT(udphdr, 8, FIELD(source, 0, 2), FIELD(dest, 2, 2), FIELD(len, 4, 2),
	       FIELD(check, 6, 2)),
	STRUCT(sctphdr, 12, FIELD(source, 0, 2), FIELD(dest, 2, 2), FIELD(vtag, 4, 4),
	       FIELD(checksum, 8, 4)),
	STRUCT(gre_base_hdr, 4, FIELD(flags, 0, 2), FIELD(protocol, 2, 2)),
	STRUCT(vxlanhdr, 8, FIELD(vx_flags, 0, 4), FIELD(vx_vni, 4, 4)),
	STRUCT(genevehdr, 8, BITS(opt_len, 0, 1, 0, 6), BITS(ver, 0, 1, 6, 2),
	       BITS(rsvd1, 1, 1, 0, 6), BITS(critical, 1, 1, 6, 1), BITS(oam, 1, 1, 7, 1),
	       FIELD(proto_type, 2, 2), ARRAY(vni, 4, 1, 3), FIELD(rsvd2, 7, 1)),
	STRUCT(gtp1_header, 8, FIELD(flags, 0, 1), FIELD(type, 1, 1), FIELD(length, 2, 2),
	       FIELD(tid, 4, 4)),

	/* What programs exchange with helpers and maps */
	STRUCT(bpf_fib_lookup, 64, FIELD(family, 0, 1), FIELD(l4_protocol, 1, 1),
	       FIELD(sport, 2, 2), FIELD(dport, 4, 2), FIELD(tot_len, 6, 2), FIELD(mtu_result, 6, 2),
	       FIELD(ifindex, 8, 4), FIELD(tos, 12, 1), FIELD(flowinfo, 12, 4),
	       FIELD(rt_metric, 12, 4), FIELD(ipv4_src, 16, 4), ARRAY(ipv6_src, 16, 4, 4),
	       FIELD(ipv4_dst, 32, 4), ARRAY(ipv6_dst, 32, 4, 4), FIELD(h_vlan_proto, 48, 2),
	       FIELD(h_vlan_TCI, 50, 2), FIELD(tbid, 48, 4), FIELD(mark, 52, 4),
	       ARRAY(smac, 52, 1, 6), ARRAY(dmac, 58, 1, 6)),
	STRUCT(bpf_sock_tuple, 36,
	       STRUCT(ipv4, 12, FIELD(saddr, 0, 4), FIELD(daddr, 4, 4), FIELD(sport, 8, 2),
		      FIELD(dport, 10, 2)),
	       STRUCT(ipv6, 36, ARRAY(saddr, 0, 4, 4), ARRAY(daddr, 16, 4, 4), FIELD(sport, 32, 2),
		      FIELD(dport, 34, 2))),
	STRUCT(bpf_ct_opts, 16, SIGNED(netns_id, 0, 4), SIGNED(error, 4, 4), FIELD(l4proto, 8, 1),
	       FIELD(dir, 9, 1), FIELD(ct_zone_id, 10, 2), FIELD(ct_zone_dir, 12, 1),
	       ARRAY(reserved, 13, 1, 3)),
	STRUCT(bpf_devmap_val, 8, FIELD(ifindex, 0, 4), NESTED(bpf_prog, 4, 4, program_reference)),
	STRUCT(bpf_cpumap_val, 8, FIELD(qsize, 0, 4), NESTED(bpf_prog, 4, 4, program_reference)),
	STRUCT(bpf_xdp_sock, 4, FIELD(queue_id, 0, 4)),
	STRUCT(bpf_spin_lock, 4, FIELD(val, 0, 4)),
	STRUCT(bpf_lpm_trie_key, 4, FIELD(prefixlen, 0, 4), ARRAY(data, 4, 1, 256)),
	STRUCT(bpf_lpm_trie_key_hdr, 4, FIELD(prefixlen, 0, 4)),
	STRUCT(bpf_lpm_trie_key_u8, 4, FIELD(prefixlen, 0, 4), ARRAY(data, 4, 1, 256),
	       STRUCT(hdr, 4, FIELD(prefixlen, 0, 4))),

	/* A map, and the structures that start with one */
	NESTED(bpf_map, 0, sizeof(struct map_fields), map_fields),
	KIND_OF_MAP(bpf_array), KIND_OF_MAP(bpf_htab), KIND_OF_MAP(lpm_trie),
	KIND_OF_MAP(bpf_queue_stack), KIND_OF_MAP(bpf_ringbuf_map), KIND_OF_MAP(bpf_bloom_filter),
	KIND_OF_MAP(bpf_dtab), KIND_OF_MAP(bpf_cpu_map), KIND_OF_MAP(xsk_map),

	/* Programs ask whether these exist to choose between a feature and its fallback */
	{"bpf_dynptr", .size = 16},
	{"bpf_iter_num", .size = 8},
	{"bpf_ringbuf"},
};
/* clang-format on */

unsigned int
xdp_unflavoured_length(const char *name)
{
	size_t length = strlen(name);

	for (size_t i = length; i-- > 1;)
		if (name[i - 1] != '_' && strncmp(name + i, "___", 3) == 0 && name[i + 3] != '_' &&
		    name[i + 3] != '\0')
			return i;
	return length;
}

static bool
is_flavour_of(const char *name, const char *plain)
{
	size_t length = strlen(plain);

	return strncmp(name, plain, length) == 0 && xdp_unflavoured_length(name) == length;
}

const struct xdp_kernel_field *
xdp_kernel_struct(const char *name)
{
	for (size_t i = 0; i < RTE_DIM(structs); i++)
		if (is_flavour_of(name, structs[i].name))
			return &structs[i];
	return NULL;
}

uint32_t
xdp_kernel_struct_id(const struct xdp_kernel_field *type)
{
	return type - structs + 1;
}

const struct xdp_kernel_field *
xdp_kernel_struct_by_id(uint32_t id)
{
	return id - 1 < RTE_DIM(structs) ? &structs[id - 1] : NULL;
}

const struct xdp_kernel_field *
xdp_kernel_member(const struct xdp_kernel_field *type, const char *name)
{
	for (const struct xdp_kernel_field *field = type->fields;
	     field != NULL && field->name != NULL; field++)
		if (strcmp(field->name, name) == 0)
			return field;
	return NULL;
}

bool
xdp_kernel_has_enum(const char *name)
{
	return is_flavour_of(name, "xdp_action") || is_flavour_of(name, "bpf_func_id") ||
	       is_flavour_of(name, "bpf_map_type");
}

/* Programs ask for BPF_FUNC_x to learn whether they may call it. */
static bool
find_helper(const char *name, uint32_t *value)
{
	const struct xdp_helper *helper;

	for (*value = 1; (helper = xdp_helper_by_id(*value)) != NULL; ++*value)
		if (is_flavour_of(name, helper->name + strlen("bpf_")))
			return xdp_helper_is_offered(*value);
	return false;
}

/* The same for BPF_MAP_TYPE_X. */
static bool
find_map_type(const char *name, uint32_t *value)
{
	size_t length = xdp_unflavoured_length(name);

	for (*value = 0; *value < XDP_MAP_TYPE_LIMIT; ++*value) {
		const char *type = xdp_map_type_name(*value);

		if (strlen(type) == length && strncasecmp(name, type, length) == 0)
			return xdp_map_type_is_offered(*value);
	}
	return false;
}

bool
xdp_kernel_enumerator(const char *name, uint32_t *value)
{
	static const char *const actions[] = {"XDP_ABORTED", "XDP_DROP", "XDP_PASS", "XDP_TX",
					      "XDP_REDIRECT"};
	static const char helper_prefix[] = "BPF_FUNC_";
	static const char map_prefix[] = "BPF_MAP_TYPE_";

	if (strncmp(name, helper_prefix, strlen(helper_prefix)) == 0)
		return find_helper(name + strlen(helper_prefix), value);
	if (strncmp(name, map_prefix, strlen(map_prefix)) == 0)
		return find_map_type(name + strlen(map_prefix), value);
	for (*value = 0; *value < RTE_DIM(actions); ++*value)
		if (is_flavour_of(name, actions[*value]))
			return true;
	return false;
}
