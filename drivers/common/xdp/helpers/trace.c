/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The messages of bpf_trace_printk(): a bounded queue that keeps the newest. Nobody ever waits for
 * a preempted thread, as the users of an rte_ring may have to.
 */

#include <string.h>

#include "xdp/base/clock.h"
#include "xdp/helpers/calls.h"
#include "xdp/helpers/format.h"
#include "xdpmd.h"

#define TRACE_SLOTS 1024

struct message {
	uint64_t time_ns;
	uint32_t cpu;
	char text[XDP_TEXT_SIZE];
};

/*
 * Position p uses slot p % TRACE_SLOTS, whose `turn` is the first position of p's lap when the slot
 * is free for it, and one more when it is filled.
 */
struct slot {
	uint32_t turn;
	struct message message;
};

enum slot_state {
	SLOT_FREE,
	SLOT_FILLED,
};

static struct slot slots[TRACE_SLOTS];
static uint32_t write_position __rte_cache_aligned;
static uint32_t read_position __rte_cache_aligned;
static uint32_t lost;

/* Takes the slot at a position if it is in that state, and advances the position. */
static struct slot *
claim(uint32_t *position, enum slot_state state)
{
	uint32_t at = __atomic_load_n(position, __ATOMIC_RELAXED);

	for (;;) {
		struct slot *slot = &slots[at % TRACE_SLOTS];
		/* Pairs with the release in hand_over(). */
		uint32_t turn = __atomic_load_n(&slot->turn, __ATOMIC_ACQUIRE);

		if ((int32_t)(turn - (at - at % TRACE_SLOTS + state)) < 0)
			return NULL;
		if (__atomic_compare_exchange_n(position, &at, at + 1, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			return slot;
	}
}

static void
hand_over(struct slot *slot, enum slot_state state)
{
	__atomic_fetch_add(&slot->turn, state == SLOT_FILLED ? 1 : TRACE_SLOTS - 1,
			   __ATOMIC_RELEASE);
}

static struct slot *
claim_free_slot(void)
{
	struct slot *slot = claim(&write_position, SLOT_FREE);

	if (slot != NULL)
		return slot;
	slot = claim(&read_position, SLOT_FILLED);
	if (slot != NULL) {
		hand_over(slot, SLOT_FREE);
		__atomic_fetch_add(&lost, 1, __ATOMIC_RELAXED);
	}
	return claim(&write_position, SLOT_FREE);
}

static int
print(const struct xdp_format *format)
{
	char text[XDP_TEXT_SIZE];
	int length = xdp_format(text, sizeof(text), format);

	if (length < 0)
		return length;

	struct slot *slot = claim_free_slot();

	if (slot == NULL) {
		__atomic_fetch_add(&lost, 1, __ATOMIC_RELAXED);
		return length;
	}
	slot->message.time_ns = xdp_clock_ns(CLOCK_MONOTONIC);
	slot->message.cpu = xdp_current_run()->cpu;
	memcpy(slot->message.text, text, strlen(text) + 1);
	hand_over(slot, SLOT_FILLED);
	return length;
}

XDP_HELPER(xdp_trace_printk)
{
	uint64_t values[] = {r3, r4, r5};

	return print(&(struct xdp_format){r1, r2, values, sizeof(values)});
}

XDP_HELPER(xdp_trace_vprintk)
{
	return print(&(struct xdp_format){r1, r2, xdp_pointer(r3), r4});
}

int
xdpmd_trace_read(xdpmd_trace_fn *callback, void *context, unsigned int limit)
{
	unsigned int count = 0;

	for (; count < RTE_MIN(limit, (unsigned int)INT32_MAX); count++) {
		struct slot *slot = claim(&read_position, SLOT_FILLED);

		if (slot == NULL)
			break;

		/* A slow callback must not keep the slot from the writers. */
		struct message message = slot->message;

		hand_over(slot, SLOT_FREE);
		callback(context, &(struct xdpmd_trace){
					  .time_ns = message.time_ns,
					  .lost = __atomic_exchange_n(&lost, 0, __ATOMIC_RELAXED),
					  .cpu = message.cpu,
					  .text = message.text,
				  });
	}
	return count;
}
