/* SPDX-License-Identifier: BSD-3-Clause */

/* What a program sees and changes while it runs on one frame. There is one per CPU. */

#ifndef XDP_BASE_RUN_H
#define XDP_BASE_RUN_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_mbuf_core.h>

/* The kernel's head room, and how much of it no program may use. */
#define XDP_HEADROOM 256
#define XDP_HEADROOM_RESERVED 40

/* Ring buffer records that a program may have reserved at once. */
#define XDP_RESERVATIONS_MAX 16

struct map_notes;
struct xdp_firing;
struct xdpmd_map;

/*
 * Where a frame is to go, in one word, so that a run of frames to one place is cheap to find. It is
 * one of these, the address of a map's struct xdp_target, or an ifindex above a set lowest bit.
 */
#define XDP_DESTINATION_NONE 0
#define XDP_DESTINATION_BROADCAST 2

struct xdp_redirect {
	uint64_t destination;
	/* For a broadcast. */
	struct xdpmd_map *map;
	uint32_t flags;
};

static inline uint64_t
xdp_destination_of_ifindex(uint32_t ifindex)
{
	return (uint64_t)ifindex << 1 | 1;
}

/* The ifindex that bpf_redirect() chose. Any other destination gives 0, which no interface has. */
static inline uint32_t
xdp_destination_ifindex(uint64_t destination)
{
	return destination & 1 ? destination >> 1 : 0;
}

/*
 * The map entry that bpf_redirect_map() chose, or NULL for any other destination. Entries are
 * aligned, so the two lowest bits tell their addresses from an ifindex and from a broadcast.
 */
static inline const struct xdp_target *
xdp_destination_entry(uint64_t destination)
{
	return destination & 3 ? NULL : (const struct xdp_target *)(uintptr_t)destination;
}

/* Why a helper or a check ends the run. */
enum xdp_fault {
	XDP_FAULT_NONE,
	XDP_FAULT_CHECK,  /* an access or a helper argument failed its check */
	XDP_FAULT_LOCK,	  /* a spin lock was misused */
	XDP_FAULT_RECORD, /* a ring buffer record was not one that the program had reserved */
};

/* Whether a change is waiting for a CPU to leave. See xdp_hurry_begin(). */
enum xdp_hurry {
	XDP_HURRY_NONE,
	XDP_HURRY_ASKED, /* by the thread that waits */
	XDP_HURRY_NOTED, /* by a run, which has set `hurry_deadline` */
};

struct xdp_reservation {
	struct xdpmd_map *map;
	void *data;
	uint32_t size;
};

/* What programs call an interface: see xdp_interface_twin_ifindex(). */
struct xdp_ifindexes {
	uint32_t own;
	uint32_t twin;
};

struct xdp_run {
	/* Set for each frame. Addresses have 64 bits on every host, as registers do. */
	uint64_t data;
	uint64_t data_end;
	uint64_t data_meta;
	/*
	 * The first segment holds the three addresses. Its data_off says where the frame started
	 * and, like its data_len and pkt_len, does not follow the program: see xdp_run_commit().
	 */
	struct rte_mbuf *mbuf;

	/* Set by the caller for each burst. */
	struct xdp_ifindexes ingress;
	struct xdp_ifindexes egress;
	uint32_t rx_queue_index;

	uint32_t cpu;
	struct xdp_redirect redirect;

	/* A helper with XDP_HELPER_MAY_FAULT sets this to an enum xdp_fault to end the run. */
	uint32_t fault;
	/* xdp_cpu_enter() clears these two. The second says that a run has used up its time. */
	uint8_t hurry;
	bool out_of_time;
	/* All runs that a fault has ended on this CPU. */
	uint64_t fault_count;

	/* Set only while the callback of a timer runs. */
	const struct xdp_firing *firing;

	/* Set only during a burst that has been scouted. */
	struct map_notes *notes;

	/* What xdp_run_release() gives back. */
	void *held_lock;
	uint32_t reservation_count;
	struct xdp_reservation reservations[XDP_RESERVATIONS_MAX];

	uint64_t hurry_deadline; /* in the thread's CPU time */
};

static inline void
xdp_run_begin(struct xdp_run *run, struct rte_mbuf *mbuf)
{
	uintptr_t data = (uintptr_t)mbuf->buf_addr + mbuf->data_off;
	uint64_t end = (uint64_t)data + mbuf->data_len;

	/* Merged into vector stores, these would take longer to reach the program. */
	*(volatile uint64_t *)&run->data = data;
	*(volatile uint64_t *)&run->data_end = end;
	*(volatile uint64_t *)&run->data_meta = data;
	run->mbuf = mbuf;
	run->redirect.destination = XDP_DESTINATION_NONE;
}

/* Makes the mbuf describe the frame as the program left it. */
static inline void
xdp_run_commit(const struct xdp_run *run, struct rte_mbuf *mbuf)
{
	uint32_t length = run->data_end - run->data;

	mbuf->data_off = run->data - (uintptr_t)mbuf->buf_addr;
	mbuf->pkt_len += length - mbuf->data_len;
	mbuf->data_len = length;
}

#endif
