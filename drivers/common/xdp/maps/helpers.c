/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/helpers.h"

#include "xdp/maps/bloom.h"
#include "xdp/maps/events.h"
#include "xdp/maps/lock.h"
#include "xdp/maps/queue.h"
#include "xdp/maps/storage.h"

#define TYPE(name) XDP_MAP_TYPE_BIT(BPF_MAP_TYPE_##name)
#define PERCPU_TYPES (TYPE(PERCPU_ARRAY) | TYPE(PERCPU_HASH) | TYPE(LRU_PERCPU_HASH))
#define DATA_TYPES (PERCPU_TYPES | TYPE(ARRAY) | TYPE(HASH) | TYPE(LRU_HASH) | TYPE(LPM_TRIE))
#define DEVICE_TYPES (TYPE(DEVMAP) | TYPE(DEVMAP_HASH))
#define QUEUE_TYPES (TYPE(QUEUE) | TYPE(STACK))

#define REDIRECT_FALLBACK_MASK UINT64_C(3)

static XDP_HELPER(lookup_elem)
{
	const struct xdpmd_map *map = xdp_pointer(r1);

	return map->program_lookup(r1, r2, r3, r4, r5);
}

const struct xdp_helper xdp_helper_map_lookup_elem = {
	.name = "bpf_map_lookup_elem",
	.call = lookup_elem,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_KEY}, {XDP_ARG_RUN}},
	.result = XDP_RESULT_LOOKUP,
	.map_types =
		DATA_TYPES | DEVICE_TYPES | TYPE(XSKMAP) | TYPE(ARRAY_OF_MAPS) | TYPE(HASH_OF_MAPS),
};

static XDP_HELPER(lookup_percpu_elem)
{
	const struct xdpmd_map *map = xdp_pointer(r1);
	const struct xdp_run *run = xdp_pointer(r4);
	uint32_t cpu = r3;

	if (cpu >= xdpmd_cpu_count())
		return 0;

	uint64_t own = map->program_lookup(r1, r2, r4, 0, 0);

	return own != 0 ? own + ((uint64_t)cpu - run->cpu) * map->area.cpu_stride : 0;
}

const struct xdp_helper xdp_helper_map_lookup_percpu_elem = {
	.name = "bpf_map_lookup_percpu_elem",
	.call = lookup_percpu_elem,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_KEY}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.result = XDP_RESULT_LOOKUP,
	.map_types = PERCPU_TYPES,
};

static XDP_HELPER(update_elem)
{
	const struct xdpmd_map *map = xdp_pointer(r1);

	return map->program_update(r1, r2, r3, r4, r5);
}

const struct xdp_helper xdp_helper_map_update_elem = {
	.name = "bpf_map_update_elem",
	.call = update_elem,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_KEY}, {XDP_ARG_VALUE_IN}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.flags = XDP_HELPER_WRITES_MAP,
	.map_types = DATA_TYPES,
};

static XDP_HELPER(delete_elem)
{
	struct xdpmd_map *map = xdp_pointer(r1);

	if (unlikely(!__atomic_load_n(&map->program_removes, __ATOMIC_RELAXED)))
		__atomic_store_n(&map->program_removes, true, __ATOMIC_RELAXED);
	return map->type->ops->program_remove(map, xdp_pointer(r2), xdp_pointer(r3));
}

const struct xdp_helper xdp_helper_map_delete_elem = {
	.name = "bpf_map_delete_elem",
	.call = delete_elem,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_KEY}, {XDP_ARG_RUN}},
	.flags = XDP_HELPER_WRITES_MAP,
	.map_types = DATA_TYPES,
};

static XDP_HELPER(walk)
{
	struct xdpmd_map *map = xdp_pointer(r1);
	uint64_t cursor = r3;

	return map->type->ops->next_entry(map, &cursor, xdp_pointer(r2), NULL) == 0 ? cursor : 0;
}

const struct xdp_helper xdp_helper_map_walk = {
	.name = "bpf_for_each_map_elem",
	.call = walk,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_KEY_OUT}, {XDP_ARG_NUMBER}},
	.flags = XDP_HELPER_SLOW,
	.map_types = DATA_TYPES & ~TYPE(LPM_TRIE),
};

static XDP_HELPER(push_elem)
{
	struct xdpmd_map *map = xdp_pointer(r1);

	if (map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER)
		return map_bloom_push(map, xdp_pointer(r2), r3);
	return map_queue_push(map, xdp_pointer(r2), r3);
}

const struct xdp_helper xdp_helper_map_push_elem = {
	.name = "bpf_map_push_elem",
	.call = push_elem,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_VALUE_IN}, {XDP_ARG_NUMBER}},
	.flags = XDP_HELPER_WRITES_MAP,
	.map_types = QUEUE_TYPES | TYPE(BLOOM_FILTER),
};

static XDP_HELPER(pop_elem)
{
	return map_queue_pop(xdp_pointer(r1), xdp_pointer(r2));
}

const struct xdp_helper xdp_helper_map_pop_elem = {
	.name = "bpf_map_pop_elem",
	.call = pop_elem,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_VALUE_OUT}},
	.flags = XDP_HELPER_WRITES_MAP,
	.map_types = QUEUE_TYPES,
};

static XDP_HELPER(peek_elem)
{
	struct xdpmd_map *map = xdp_pointer(r1);

	if (map->attr.type == BPF_MAP_TYPE_BLOOM_FILTER)
		return map_bloom_peek(map, xdp_pointer(r2));
	return map_queue_peek(map, xdp_pointer(r2));
}

const struct xdp_helper xdp_helper_map_peek_elem = {
	.name = "bpf_map_peek_elem",
	.call = peek_elem,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_VALUE_OUT}},
	.map_types = QUEUE_TYPES | TYPE(BLOOM_FILTER),
};

static __rte_noinline
XDP_HELPER(redirect_in_general)
{
	struct xdpmd_map *map = xdp_pointer(r1);
	struct xdp_redirect *redirect = &((struct xdp_run *)xdp_pointer(r4))->redirect;
	uint64_t options = r3 & ~REDIRECT_FALLBACK_MASK;

	if (unlikely(options != 0) &&
	    ((options & ~(uint64_t)(BPF_F_BROADCAST | BPF_F_EXCLUDE_INGRESS)) != 0 ||
	     !(XDP_MAP_TYPE_BIT(map->attr.type) & DEVICE_TYPES)))
		return XDP_ABORTED;
	if (options & BPF_F_BROADCAST) {
		*redirect = (struct xdp_redirect){XDP_DESTINATION_BROADCAST, map, r3};
		return XDP_REDIRECT;
	}
	redirect->destination = (uintptr_t)xdp_map_target(map, r2);
	return redirect->destination != XDP_DESTINATION_NONE ? XDP_REDIRECT
							     : r3 & REDIRECT_FALLBACK_MASK;
}

/* A hit in an array, without options. */
static XDP_HELPER(redirect_map)
{
	struct xdpmd_map *map = xdp_pointer(r1);
	struct xdp_redirect *redirect = &((struct xdp_run *)xdp_pointer(r4))->redirect;
	const struct xdp_target *entry;

	if (unlikely(r3 > REDIRECT_FALLBACK_MASK || (uint32_t)r2 >= map->slot_count ||
		     (entry = LOAD(&map->slots[(uint32_t)r2], ACQUIRE)) == NULL))
		return redirect_in_general(r1, r2, r3, r4, r5);
	redirect->destination = (uintptr_t)entry;
	return XDP_REDIRECT;
}

const struct xdp_helper xdp_helper_redirect_map = {
	.name = "bpf_redirect_map",
	.call = redirect_map,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_NUMBER}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.map_types = DEVICE_TYPES | TYPE(CPUMAP) | TYPE(XSKMAP),
};

static XDP_HELPER(ringbuf_reserve)
{
	struct xdpmd_map *map = xdp_pointer(r1);
	struct xdp_run *run = xdp_pointer(r4);

	if (r3 != 0 || run->reservation_count == XDP_RESERVATIONS_MAX)
		return 0;

	void *record = map_ringbuf_reserve(map, r2);

	if (record != NULL)
		run->reservations[run->reservation_count++] =
			(struct xdp_reservation){map, record, r2};
	return (uintptr_t)record;
}

const struct xdp_helper xdp_helper_ringbuf_reserve = {
	.name = "bpf_ringbuf_reserve",
	.call = ringbuf_reserve,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_NUMBER}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.result = XDP_RESULT_RECORD,
	.flags = XDP_HELPER_ACQUIRES,
	.map_types = TYPE(RINGBUF),
};

static void
end_reservation(struct xdp_run *run, uint64_t address, bool discard)
{
	for (uint32_t i = 0; i < run->reservation_count; i++) {
		struct xdp_reservation *reservation = &run->reservations[i];

		if ((uintptr_t)reservation->data == address) {
			map_ringbuf_commit(reservation->map, reservation->data, discard);
			*reservation = run->reservations[--run->reservation_count];
			return;
		}
	}
	run->fault = XDP_FAULT_RECORD;
}

static XDP_HELPER(ringbuf_submit)
{
	end_reservation(xdp_pointer(r3), r1, false);
	return 0;
}

const struct xdp_helper xdp_helper_ringbuf_submit = {
	.name = "bpf_ringbuf_submit",
	.call = ringbuf_submit,
	.args = {{XDP_ARG_NUMBER}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.flags = XDP_HELPER_MAY_FAULT | XDP_HELPER_ENDS_RECORD,
};

static XDP_HELPER(ringbuf_discard)
{
	end_reservation(xdp_pointer(r3), r1, true);
	return 0;
}

const struct xdp_helper xdp_helper_ringbuf_discard = {
	.name = "bpf_ringbuf_discard",
	.call = ringbuf_discard,
	.args = {{XDP_ARG_NUMBER}, {XDP_ARG_NUMBER}, {XDP_ARG_RUN}},
	.flags = XDP_HELPER_MAY_FAULT | XDP_HELPER_ENDS_RECORD,
};

static XDP_HELPER(ringbuf_output)
{
	struct xdpmd_map *map = xdp_pointer(r1);
	uint32_t size = r3;

	if ((r4 & ~(uint64_t)(BPF_RB_NO_WAKEUP | BPF_RB_FORCE_WAKEUP)) != 0)
		return -EINVAL;

	void *record = map_ringbuf_reserve(map, size);

	if (record == NULL)
		return -EAGAIN;
	/* The source may be a stale pointer into this very ring. */
	if (size > 0)
		memmove(record, xdp_pointer(r2), size);
	map_ringbuf_commit(map, record, false);
	return 0;
}

const struct xdp_helper xdp_helper_ringbuf_output = {
	.name = "bpf_ringbuf_output",
	.call = ringbuf_output,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_IN}, {XDP_ARG_SIZE}, {XDP_ARG_NUMBER}},
	.map_types = TYPE(RINGBUF),
};

static XDP_HELPER(ringbuf_query)
{
	return map_ringbuf_query(xdp_pointer(r1), r2);
}

const struct xdp_helper xdp_helper_ringbuf_query = {
	.name = "bpf_ringbuf_query",
	.call = ringbuf_query,
	.args = {{XDP_ARG_MAP}, {XDP_ARG_NUMBER}},
	.map_types = TYPE(RINGBUF),
};

void
xdp_run_release(struct xdp_run *run)
{
	if (run->held_lock != NULL)
		map_value_unlock(run->held_lock);
	run->held_lock = NULL;
	while (run->reservation_count > 0)
		end_reservation(run, (uintptr_t)run->reservations[0].data, true);
}
