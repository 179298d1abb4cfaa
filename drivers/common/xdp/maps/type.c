/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/type.h"

#include "xdp/base/error.h"
#include "xdp/maps/bloom.h"

#define RINGBUF_PAGE 4096

#define CONTROL_ACCESS (BPF_F_RDONLY | BPF_F_WRONLY)
#define PROGRAM_ACCESS (BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG)
#define ACCESS (CONTROL_ACCESS | PROGRAM_ACCESS)
#define SLOT_FLAGS (CONTROL_ACCESS | BPF_F_NUMA_NODE)
#define HASH_FLAGS (ACCESS | BPF_F_NUMA_NODE | BPF_F_NO_PREALLOC | BPF_F_ZERO_SEED)
#define LRU_FLAGS (HASH_FLAGS | BPF_F_NO_COMMON_LRU)
#define ARRAY_FLAGS (ACCESS | BPF_F_NUMA_NODE | BPF_F_MMAPABLE | BPF_F_INNER_MAP)
#define LPM_FLAGS (ACCESS | BPF_F_NUMA_NODE | BPF_F_NO_PREALLOC)

/* clang-format off */
#define NONE {0, 0}
#define WORD {4, 4}
#define ANY {1, UINT32_MAX}
#define PREFIX {5, 260}
#define TARGET {4, 8}

static const struct map_type types[] = {
	[BPF_MAP_TYPE_UNSPEC] = {"unknown"},
	[BPF_MAP_TYPE_ARRAY] =
		{"array", &map_array_ops, WORD, ANY, ARRAY_FLAGS, MAP_LOCKABLE | MAP_TIMED},
	[BPF_MAP_TYPE_PERCPU_ARRAY] =
		{"percpu_array", &map_array_ops, WORD, ANY, ACCESS, MAP_PERCPU},
	[BPF_MAP_TYPE_HASH] =
		{"hash", &map_hash_ops, ANY, ANY, HASH_FLAGS, MAP_LOCKABLE | MAP_TIMED},
	[BPF_MAP_TYPE_PERCPU_HASH] =
		{"percpu_hash", &map_hash_ops, ANY, ANY, HASH_FLAGS, MAP_PERCPU},
	[BPF_MAP_TYPE_LRU_HASH] =
		{"lru_hash", &map_hash_ops, ANY, ANY, LRU_FLAGS, MAP_LRU | MAP_TIMED},
	[BPF_MAP_TYPE_LRU_PERCPU_HASH] =
		{"lru_percpu_hash", &map_hash_ops, ANY, ANY, LRU_FLAGS, MAP_LRU | MAP_PERCPU},
	[BPF_MAP_TYPE_LPM_TRIE] =
		{"lpm_trie", &map_lpm_ops, PREFIX, ANY, LPM_FLAGS},
	[BPF_MAP_TYPE_QUEUE] =
		{"queue", &map_queue_ops, NONE, ANY, ACCESS | BPF_F_NUMA_NODE},
	[BPF_MAP_TYPE_STACK] =
		{"stack", &map_queue_ops, NONE, ANY, ACCESS | BPF_F_NUMA_NODE},
	[BPF_MAP_TYPE_BLOOM_FILTER] =
		{"bloom_filter", &map_bloom_ops, NONE, ANY, ACCESS | BPF_F_NUMA_NODE | BPF_F_ZERO_SEED},
	[BPF_MAP_TYPE_RINGBUF] =
		{"ringbuf", &map_ringbuf_ops, NONE, NONE, BPF_F_NUMA_NODE},
	[BPF_MAP_TYPE_PERF_EVENT_ARRAY] =
		{"perf_event_array", &map_perf_ops, WORD, WORD, SLOT_FLAGS | BPF_F_PRESERVE_ELEMS},
	[BPF_MAP_TYPE_PROG_ARRAY] =
		{"prog_array", &map_slot_ops, WORD, WORD, SLOT_FLAGS},
	[BPF_MAP_TYPE_ARRAY_OF_MAPS] =
		{"array_of_maps", &map_slot_ops, WORD, WORD, SLOT_FLAGS, MAP_OF_MAPS},
	[BPF_MAP_TYPE_HASH_OF_MAPS] =
		{"hash_of_maps", &map_slot_ops, ANY, WORD, HASH_FLAGS, MAP_OF_MAPS | MAP_HASHED},
	[BPF_MAP_TYPE_DEVMAP] =
		{"devmap", &map_slot_ops, WORD, TARGET, SLOT_FLAGS, MAP_OF_TARGETS},
	[BPF_MAP_TYPE_DEVMAP_HASH] =
		{"devmap_hash", &map_slot_ops, WORD, TARGET, SLOT_FLAGS,
		 MAP_OF_TARGETS | MAP_HASHED},
	[BPF_MAP_TYPE_CPUMAP] =
		{"cpumap", &map_slot_ops, WORD, TARGET, BPF_F_NUMA_NODE, MAP_OF_TARGETS},
	[BPF_MAP_TYPE_XSKMAP] =
		{"xskmap", &map_slot_ops, WORD, WORD, SLOT_FLAGS, MAP_OF_TARGETS},

	[BPF_MAP_TYPE_STACK_TRACE] = {"stack_trace"},
	[BPF_MAP_TYPE_CGROUP_ARRAY] = {"cgroup_array"},
	[BPF_MAP_TYPE_SOCKMAP] = {"sockmap"},
	[BPF_MAP_TYPE_SOCKHASH] = {"sockhash"},
	[BPF_MAP_TYPE_CGROUP_STORAGE] = {"cgroup_storage"},
	[BPF_MAP_TYPE_REUSEPORT_SOCKARRAY] = {"reuseport_sockarray"},
	[BPF_MAP_TYPE_PERCPU_CGROUP_STORAGE] = {"percpu_cgroup_storage"},
	[BPF_MAP_TYPE_SK_STORAGE] = {"sk_storage"},
	[BPF_MAP_TYPE_STRUCT_OPS] = {"struct_ops"},
	[BPF_MAP_TYPE_INODE_STORAGE] = {"inode_storage"},
	[BPF_MAP_TYPE_TASK_STORAGE] = {"task_storage"},
	[BPF_MAP_TYPE_USER_RINGBUF] = {"user_ringbuf"},
};
/* clang-format on */

const struct map_type *
map_type_of(uint32_t type)
{
	return &types[type < RTE_DIM(types) ? type : BPF_MAP_TYPE_UNSPEC];
}

const char *
xdp_map_type_name(uint32_t type)
{
	return map_type_of(type)->name;
}

bool
xdp_map_type_is_offered(uint32_t type)
{
	return map_type_of(type)->ops != NULL;
}

static int
check_size(const struct map_type *type, const char *what, uint32_t size,
	   struct map_size_range range, uint32_t limit)
{
	if (size < range.min || size > range.max)
		return xdp_fail(EINVAL, "type %s cannot have a %s of %u bytes", type->name, what,
				size);
	if (size > limit)
		return xdp_fail(E2BIG, "a %s of %u bytes is over the limit of %u", what, size,
				limit);
	return 0;
}

static int
check_flags(const struct map_type *type, const struct xdp_map_attr *attr)
{
	uint32_t flags = attr->flags;
	uint32_t refused =
		flags & (~type->flags | (type->traits & MAP_PERCPU ? BPF_F_NUMA_NODE : 0));

	if (refused != 0)
		return xdp_fail(EINVAL, "type %s does not take the flags %#x", type->name, refused);
	if ((flags & CONTROL_ACCESS) == CONTROL_ACCESS ||
	    (flags & PROGRAM_ACCESS) == PROGRAM_ACCESS)
		return xdp_fail(EINVAL, "its flags make it both read-only and write-only");
	if ((type->traits & MAP_LRU) && (flags & BPF_F_NO_PREALLOC))
		return xdp_fail(MAP_ENOTSUPP, "type %s does not take BPF_F_NO_PREALLOC",
				type->name);
	if (attr->type == BPF_MAP_TYPE_LPM_TRIE && !(flags & BPF_F_NO_PREALLOC))
		return xdp_fail(EINVAL, "type %s needs BPF_F_NO_PREALLOC", type->name);
	return 0;
}

static int
check_layout(const struct map_type *type, const struct xdp_map_attr *attr)
{
	uint32_t entries = attr->max_entries;

	if (entries == 0)
		return xdp_fail(EINVAL, "its max_entries is 0");
	if (attr->type == BPF_MAP_TYPE_RINGBUF &&
	    (entries < RINGBUF_PAGE || (entries & (entries - 1)) != 0))
		return xdp_fail(EINVAL, "its size of %u bytes is not a power of two from %u up",
				entries, RINGBUF_PAGE);
	if ((type->traits & MAP_OF_TARGETS) && attr->value_size % sizeof(uint32_t) != 0)
		return xdp_fail(EINVAL, "type %s needs a value of 4 or 8 bytes", type->name);
	if (attr->extra > (attr->type == BPF_MAP_TYPE_BLOOM_FILTER ? MAP_BLOOM_HASHES_MAX : 0))
		return xdp_fail(EINVAL, "type %s cannot have a map_extra of %u", type->name,
				attr->extra);
	if (attr->lock_end > attr->value_size || attr->lock_end % sizeof(uint32_t) != 0)
		return xdp_fail(EINVAL, "its bpf_spin_lock is misaligned or outside the value");
	if (attr->timer_end > attr->value_size || attr->timer_end % sizeof(uint64_t) != 0 ||
	    attr->timer_end == sizeof(uint64_t))
		return xdp_fail(EINVAL, "its bpf_timer is misaligned or outside the value");
	return 0;
}

int
map_check_attr(const struct xdp_map_attr *attr)
{
	const struct map_type *type = map_type_of(attr->type);
	uint32_t value_max =
		type->traits & MAP_PERCPU ? XDP_MAP_PERCPU_VALUE_MAX : XDP_MAP_VALUE_MAX;

	if (type->ops == NULL)
		return xdp_fail(EOPNOTSUPP, "map type %u (%s) is not supported", attr->type,
				type->name);

	int result = check_flags(type, attr);

	if (result == 0)
		result = check_layout(type, attr);
	if (result == 0)
		result = check_size(type, "key", attr->key_size, type->key, XDP_MAP_KEY_MAX);
	if (result == 0)
		result = check_size(type, "value", attr->value_size, type->value, value_max);
	return result;
}
