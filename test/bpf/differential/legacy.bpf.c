/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps in a `maps` section, built without BTF. With TWIN, the same in the form that libbpf reads.
 */

#include "probe.h"

#ifdef TWIN
MAP(counters, PERCPU_ARRAY, __u32, __u64, 8, 0);
MAP(seen, HASH, __u8, __u32, 32, BPF_F_NO_PREALLOC);
#else
struct definition {
	__u32 type, key_size, value_size, max_entries, flags, id, pinning;
};

struct definition counters SEC("maps") = {BPF_MAP_TYPE_PERCPU_ARRAY, 4, 8, 8};
struct definition seen SEC("maps") = {BPF_MAP_TYPE_HASH, 1, 4, 32, BPF_F_NO_PREALLOC};
#endif

PROBE_IN("xdp_count", count)
{
	__u32 key = in[0] % 10;
	__u64 *counter = bpf_map_lookup_elem(&counters, &key);

	if (counter != NULL)
		*counter += in[1];
}

PROBE_IN("xdp_count", remember)
{
	RECORD(bpf_map_update_elem(&seen, &in[0], &in[1], BPF_NOEXIST));
}
