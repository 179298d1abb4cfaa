/* SPDX-License-Identifier: BSD-3-Clause */

/* Captures see what a port does, and change none of it. */

#include "port/cases.h"
#include "port/datapath/watch.h"
#include "port/watchers.h"
#include "support/failing_alloc.h"

#define ROUNDS 12

static const struct capture_choice arrivals = {UINT32_MAX}, results = {UINT32_MAX, true};

static void
expect_record(struct port_capture *capture, const struct frame *frame, uint32_t verdict)
{
	static struct capture_buffer buffer;

	fx_until(port_capture_read(capture, &buffer));
	assert_int_equal(buffer.record.verdict, verdict);
	assert_int_equal(buffer.record.length, frame->length);
	assert_int_equal(buffer.record.captured, frame->length);
	assert_memory_equal(buffer.rest, frame->bytes, frame->length);
	assert_string_equal((const char *)buffer.rest + frame->length, "obey");
	assert_int_not_equal(buffer.record.line, 0);
}

static void
end_capture(struct port_capture *capture)
{
	static struct capture_buffer buffer;

	port_capture_stop(capture);
	assert_false(port_capture_read(capture, &buffer));
	assert_int_equal(port_capture_lost(capture), 0);
	port_capture_free(capture);
}

PORT_TEST(captures_hold_frames_as_they_came_and_as_they_were_left)
{
	static struct frame arrived;
	struct node *node = fx_port(.program = "obey");
	struct port_capture *before = port_capture_start(node->id, &arrivals);
	struct port_capture *after = port_capture_start(node->id, &results);

	assert_true(before != NULL && after != NULL);
	for (uint32_t verdict = XDP_ABORTED; verdict <= XDP_TX; verdict++) {
		const struct script script = {verdict, {verdict}, .head = -16, .tail = -7};
		const struct frame *left = node_play(node, script, FRAME_FULL - 100);

		frame_make(&arrived, script, FRAME_FULL - 100);
		/* A model may allocate. */
		if (!fx_row->type->is_mac)
			failing_alloc_arm(0);
		expect_record(before, &arrived, verdict);
		assert_false(failing_alloc_disarm());
		expect_record(after, left, verdict);
		if (verdict == XDP_PASS)
			expect_passed(node, left);
		if (verdict == XDP_TX)
			expect_sent(node, left);
	}
	assert_int_equal(node_xstat(node, "xdp_drop"), 1);
	assert_int_equal(node_xstat(node, "xdp_aborted"), 1);
	end_capture(before);
	node_close(node);
	assert_int_equal(port_capture_keep_up(after), -ENODEV);
	end_capture(after);
}

struct reader {
	uint16_t port_id;
	bool done; /* atomic */
	bool failed;
};

/* Each capture lasts until it has seen a frame. */
static void *
come_and_go(void *argument)
{
	static struct capture_buffer buffer;
	struct reader *reader = argument;

	for (unsigned int round = 0; round < ROUNDS && !reader->failed; round++) {
		struct port_capture *capture = port_capture_start(reader->port_id, &arrivals);

		reader->failed = capture == NULL;
		while (!reader->failed && !port_capture_read(capture, &buffer)) {
			reader->failed = port_capture_keep_up(capture) < 0;
			sched_yield();
		}
		reader->failed |= buffer.record.verdict != XDP_PASS;
		if (capture != NULL) {
			port_capture_stop(capture);
			port_capture_free(capture);
		}
	}
	__atomic_store_n(&reader->done, true, __ATOMIC_RELAXED);
	return NULL;
}

PORT_TEST(captures_come_and_go_beside_traffic_and_swaps)
{
	struct node *node = fx_port();
	struct reader reader = {node->id};
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, come_and_go, &reader), 0);
	for (uint32_t i = 0; !__atomic_load_n(&reader.done, __ATOMIC_RELAXED); i++) {
		if (i % FX_WINDOW == 0)
			fx_attach(node, "obey");
		else if (i % FX_WINDOW == FX_WINDOW / 2)
			assert_ok(xdpmd_port_detach(node->id));
		expect_passed(node, node_play(node, (struct script){i, {XDP_PASS}}, FRAME_MIN));
	}
	pthread_join(thread, NULL);
	assert_false(reader.failed);
}

static struct port_time
time_for(const struct node *node, uint64_t milliseconds)
{
	port_lock();
	struct port *port = port_find(node->id);

	if (milliseconds > 0)
		port_time_programs(port, milliseconds);

	struct port_time time = port_program_time(port, 0);

	port_unlock();
	return time;
}

PORT_TEST(programs_are_timed_only_while_someone_asks)
{
	const struct script pass = {.step.action = XDP_PASS};
	struct node *node = fx_port(.program = "obey");

	time_for(node, 1);
	fx_until(!port_is_watched(port_find(node->id)->state));
	expect_passed(node, node_play(node, pass, FRAME_MIN));
	assert_int_equal(time_for(node, UINT32_MAX).frames, 0);
	for (unsigned int burst = 0; burst < 20; burst++)
		expect_passed(node, node_play(node, pass, FRAME_MIN));
	assert_int_equal(time_for(node, 0).frames, 2);
}

const struct port_case capture_cases[] = {
	CASE(captures_hold_frames_as_they_came_and_as_they_were_left, ON_EVERY_TYPE),
	CASE(captures_come_and_go_beside_traffic_and_swaps, ON_NET_XDP),
	CASE(programs_are_timed_only_while_someone_asks, ON_NET_XDP),
	{NULL},
};
