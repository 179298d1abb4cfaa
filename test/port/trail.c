/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/trail.h"

#include "port/attachment.h"
#include "xdp/registry/registry.h"

#define TRAILS_MAX 8

const char *
trail_path(const char *file)
{
	return built("test/bpf/port/%s.bpf.o", file);
}

struct xdpmd_program *
trail_program(const char *file, const char *name)
{
	struct xdpmd_object *object = xdpmd_object_open(trail_path(file));

	assert_non_null(object);

	struct xdpmd_program *program = xdpmd_object_find_program(object, name);

	assert_non_null(program);
	assert_ok(xdpmd_object_load(object, program));
	return program;
}

static void
make(struct frame *frame, struct script script, uint32_t length, const char *trail)
{
	frame_make(frame, script, length);
	memset(&frame->bytes[TRAIL_OFFSET], 0, TRAIL_SIZE);
	memcpy(&frame->bytes[TRAIL_OFFSET], trail, strnlen(trail, TRAIL_SIZE));
}

struct frame *
trail_play(struct node *node, struct script script, uint32_t length, const char *trail)
{
	static struct frame frame;

	make(&frame, script, length, "");
	node_inject(node, &frame);
	make(&frame, script, length, trail);
	return &frame;
}

void
trail_expect(struct node *node, struct script script, const char *trail, const char *file, int line)
{
	fx_expect(&node->passed, trail_play(node, script, FRAME_MIN, trail), false, file, line);
}

struct xdpmd_map *
trail_map(const struct node *node, const char *word)
{
	struct xdp_scope scope = {0};
	struct xdpmd_object *object;

	assert_ok(port_scope(node->id, &scope));

	struct xdpmd_map *map = xdp_scope_find_map(&scope, word, &object);

	xdp_scope_clear(&scope);
	if (map == NULL)
		fail_msg("%s", xdpmd_last_error());
	return map;
}

uint64_t
trail_get(const struct node *node, const char *map, uint32_t key)
{
	uint64_t value = 0;

	xdpmd_map_lookup(trail_map(node, map), &key, &value);
	return value;
}

void
trail_set(const struct node *node, const char *map, uint32_t key, uint64_t value)
{
	assert_ok(xdpmd_map_update(trail_map(node, map), &key, &value, BPF_ANY));
}

unsigned int
count_resources(void)
{
	unsigned int count = 0;

	xdp_resource_collect();
	for (int kind = XDP_RESOURCE_PROGRAM; kind <= XDP_RESOURCE_MAP; kind++)
		for (uint32_t id = 0; (id = xdp_registry_next_id(kind, id)) != 0;)
			count++;
	return count;
}

/* Returns the index of the next frame's trail. */
static unsigned int
take_trail(struct node *node, uint32_t number, const char *const *trails)
{
	struct frame frame, expected;

	fx_until(fifo_pop(&node->cable->out, &frame));
	assert_int_equal(frame.length, FRAME_MIN);
	for (unsigned int i = 0; trails[i] != NULL; i++) {
		make(&expected, (struct script){number}, FRAME_MIN, trails[i]);
		if (memcmp(frame.bytes, expected.bytes, FRAME_MIN) == 0)
			return i;
	}
	fail_msg("frame %u has come as %u with the trail \"%.8s\"", number,
		 frame_script(&frame)->number, &frame.bytes[TRAIL_OFFSET]);
	return 0;
}

void
expect_no_loss(struct node *node, void (*change)(struct node *node, unsigned int round),
	       unsigned int rounds, const char *const *trails)
{
	bool seen[TRAILS_MAX] = {false};
	uint32_t played = 0, taken = 0;

	node->polled = false;
	platform_launch(fx_forward, node);
	for (unsigned int round = 0; round < rounds; round++) {
		for (unsigned int i = 0; i <= round % 3; i++)
			trail_play(node, (struct script){played++}, FRAME_MIN, "");
		change(node, round);

		/* In the first rounds, a frame is sure to meet what each change has made. */
		const uint32_t left = round < TRAILS_MAX ? 0 : FX_WINDOW;

		trail_play(node, (struct script){played++}, FRAME_MIN, "");
		if (played - taken > left)
			while (played - taken > left / 4)
				seen[take_trail(node, taken++, trails)] = true;
	}
	while (taken < played)
		take_trail(node, taken++, trails);
	platform_join();
	node->polled = true;
	for (unsigned int i = 0; trails[i] != NULL; i++)
		assert_true(seen[i]);
	assert_int_equal(node_xstat(node, "xdp_pass"), played);
}
