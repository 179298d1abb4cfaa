/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/watchers.h"

#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_ring.h>

#include "port/datapath/cpumap_queue.h"
#include "xdp/base/clock.h"
#include "xdp/base/cpu.h"
#include "xdp/maps/slots.h"
#include "xdp/registry/witnesses.h"

#define WORD sizeof(uint64_t)
#define QUEUE_BYTES (8u << 20)

static bool
is_captured(const struct port_state *state)
{
	for (unsigned int i = 0; i < PORT_CAPTURES_MAX; i++)
		if (state->captures[i] != NULL)
			return true;
	return false;
}

static void
update_watched(struct port_state *state)
{
	port_publish(state->watched, is_captured(state) || state->timed_until != 0);
}

/* Under the lock. NULL finds a free one. The capture of a closed port has none. */
static struct port_capture **
find_slot(uint16_t port_id, const struct port_capture *capture)
{
	struct port *port = port_find(port_id);

	for (unsigned int i = 0; port != NULL && i < PORT_CAPTURES_MAX; i++)
		if (port->state->captures[i] == capture)
			return &port->state->captures[i];
	return NULL;
}

static void
fill_slot(uint16_t port_id, struct port_capture **slot, struct port_capture *capture)
{
	port_publish(*slot, capture);
	update_watched(port_find(port_id)->state);
}

static void
add_witnesses(struct xdp_code *code)
{
	if (xdp_registry_add_witnesses(code, NULL) < 0)
		xdp_warn("capture", "%s", xdpmd_last_error());
}

/* Under the lock: a reference to one of the port's programs, or NULL after the last. */
static struct xdp_code *
hold_program(uint16_t port_id, unsigned int index)
{
	const struct port *port = port_find(port_id);
	const struct port_attachment *attachment = port != NULL ? port->state->attachment : NULL;

	return index < port_attachment_count(attachment)
		       ? xdp_code_get(attachment->programs[index].code)
		       : NULL;
}

/* Compiling takes long, so the lock is held only to find each program. */
static void
follow_programs(struct port_capture *capture)
{
	uint64_t tail_calls = map_program_changes();

	for (unsigned int i = 0;; i++) {
		port_lock();
		struct xdp_code *code = hold_program(capture->port_id, i);

		port_unlock();
		if (code == NULL)
			break;
		if (tail_calls != capture->tail_calls_seen || xdp_witness_of(code) == NULL)
			add_witnesses(code);
		xdp_code_put(code);
	}
	capture->tail_calls_seen = tail_calls;
}

void
port_prepare_captures(uint16_t port_id, const struct port_attachment *attachment)
{
	port_lock();
	bool wanted = port_find(port_id) != NULL && is_captured(port_find(port_id)->state);

	port_unlock();
	for (unsigned int i = 0; wanted && i < port_attachment_count(attachment); i++)
		add_witnesses(attachment->programs[i].code);
}

/* Every page is written once, so that no burst has to wait for one. */
static struct port_capture *
new_capture(uint16_t port_id, const struct capture_choice *choice)
{
	struct port_capture *capture = aligned_alloc(RTE_CACHE_LINE_SIZE, sizeof(*capture));

	if (capture == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	*capture = (struct port_capture){
		.choice = *choice,
		.records = port_fifo_new(WORD, QUEUE_BYTES / WORD - 1),
		.drafts = reallocarray(NULL, xdpmd_cpu_count(), sizeof(*capture->drafts)),
		.port_id = port_id,
		.tail_calls_seen = UINT64_MAX,
	};
	if (capture->records == NULL || capture->drafts == NULL) {
		port_capture_free(capture);
		xdp_fail_memory();
		return NULL;
	}
	explicit_bzero(capture->records + 1, QUEUE_BYTES);
	explicit_bzero(capture->drafts, xdpmd_cpu_count() * sizeof(*capture->drafts));
	return capture;
}

static int
enter_capture(struct port_capture *capture)
{
	const struct port *port =
		port_find_attachable(capture->port_id, (struct port_condition){0});
	struct port_capture **slot = find_slot(capture->port_id, NULL);

	if (port == NULL)
		return xdp_failure();
	if (slot == NULL)
		return xdp_fail(EBUSY, "%s already has %d captures, which is the limit",
				port->interface.name, PORT_CAPTURES_MAX);
	fill_slot(capture->port_id, slot, capture);
	return 0;
}

struct port_capture *
port_capture_start(uint16_t port_id, const struct capture_choice *choice)
{
	if (capture_filter_check(&choice->filter) < 0)
		return NULL;

	struct port_capture *capture = new_capture(port_id, choice);

	if (capture == NULL)
		return NULL;
	follow_programs(capture);
	port_lock();
	int result = enter_capture(capture);

	port_unlock();
	if (result == 0)
		return capture;
	port_capture_free(capture);
	return NULL;
}

int
port_capture_keep_up(struct port_capture *capture)
{
	port_lock();
	bool is_open = find_slot(capture->port_id, capture) != NULL;

	port_unlock();
	if (!is_open)
		return xdp_fail(ENODEV, "the port has been closed");
	follow_programs(capture);
	return 0;
}

/* A record is queued as a whole, so its rest is there if its start is. */
bool
port_capture_read(struct port_capture *capture, struct capture_buffer *buffer)
{
	struct capture_record *record = &buffer->record;

	if (rte_ring_sc_dequeue_bulk_elem(capture->records, record, WORD, sizeof(*record) / WORD,
					  NULL) == 0)
		return false;
	rte_ring_sc_dequeue_bulk_elem(capture->records, buffer->rest, WORD,
				      (record->size - sizeof(*record)) / WORD, NULL);
	return true;
}

void
port_capture_stop(struct port_capture *capture)
{
	port_lock();
	struct port_capture **slot = find_slot(capture->port_id, capture);

	if (slot != NULL)
		fill_slot(capture->port_id, slot, NULL);
	port_unlock();
	xdp_synchronize();
}

void
port_capture_free(struct port_capture *capture)
{
	free(capture->records);
	free(capture->drafts);
	free(capture);
}

static void
set_timed_until(struct port_state *state, uint64_t time)
{
	__atomic_store_n(&state->timed_until, time, __ATOMIC_RELAXED);
	update_watched(state);
}

void
port_time_programs(struct port *port, uint64_t milliseconds)
{
	uint64_t end = xdp_clock_ns(CLOCK_MONOTONIC) + milliseconds * (XDP_NS_PER_SECOND / 1000);

	set_timed_until(port->state, RTE_MAX(end, port->state->timed_until));
}

void
port_expire_timing(struct port *port)
{
	uint64_t end = port->state->timed_until;

	if (end != 0 && xdp_clock_ns(CLOCK_MONOTONIC) > end)
		set_timed_until(port->state, 0);
}

struct port_time
port_program_time(const struct port *port, unsigned int index)
{
	uint64_t frames = 0, cycles = 0;

	for (int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++) {
		const struct port_rx_queue *queue = port->state->rx[i];

		if (queue == NULL ||
		    port_observe(queue->timing.code_id) != port->state->code->resource.id)
			continue;
		frames += __atomic_load_n(&queue->timing.programs[index].frames, __ATOMIC_RELAXED);
		cycles += __atomic_load_n(&queue->timing.programs[index].cycles, __ATOMIC_RELAXED);
	}
	return (struct port_time){frames, (double)cycles * XDP_NS_PER_SECOND / rte_get_tsc_hz()};
}
