/* SPDX-License-Identifier: BSD-3-Clause */

/* Several programs on one port. */

#include "port/attachment.h"
#include "port/trail.h"
#include "support/failing_alloc.h"
#include "xdp/registry/registry.h"

#define ROUNDS 200
#define SEGMENT 500
#define LONG_FRAME 4000

static int
load(const struct node *node, const char *file, const char *name, uint32_t flags, uint32_t priority)
{
	const struct xdpmd_port_load request = {sizeof(request), trail_path(file), name,
						.flags = flags, .priority = priority};

	return xdpmd_port_load(node->id, &request);
}

static void
add(const struct node *node, const char *name)
{
	assert_ok(load(node, "chain1", name, XDPMD_LOAD_ADD, 0));
}

static void
add_at(const struct node *node, const char *name, uint32_t priority)
{
	assert_ok(load(node, "chain1", name, XDPMD_LOAD_ADD | XDPMD_ADD_PRIORITY, priority));
}

/* The port still holds the object. */
static struct xdpmd_program_info
member(const struct node *node, uint32_t index)
{
	struct xdpmd_program_info info = {.size = sizeof(info)};

	assert_ok(xdpmd_port_next_program(node->id, &index, &info));
	xdpmd_object_close(info.object);
	return info;
}

PORT_TEST(programs_run_by_priority_and_then_by_name)
{
	struct node *node = fx_port();
	struct xdpmd_port_info port = {.size = sizeof(port)};

	assert_ok(load(node, "chain1", "berry", 0, 0));
	add(node, "apple");
	add(node, "urgent");
	add_at(node, "caller", 0);
	add_at(node, "watcher", UINT32_MAX);
	expect_trail(node, BY_NONE, "cuabw");
	assert_int_equal(member(node, 1).priority, 10);
	assert_int_equal(member(node, 3).priority, 50);
	assert_int_equal(member(node, 3).goes_on, 1 << XDP_PASS);
	assert_int_equal(xdpmd_port_next_program(node->id, &(uint32_t){5},
						 &(struct xdpmd_program_info){.size = 64}),
			 -ENOENT);
	assert_ok(xdpmd_port_query(node->id, &port));
	xdpmd_object_close(port.object);
	assert_int_equal(port.program_id, member(node, 0).program_id);
	assert_string_equal(xdpmd_program_name(port.program), "caller");

	assert_ok(xdpmd_port_remove(node->id, "apple"));
	expect_trail(node, BY_NONE, "cubw");
	assert_int_equal(trail_get(node, "berry/seen", 0), 2);
	assert_int_equal(node_xstat(node, "xdp_pass"), 2);
	assert_ok(xdpmd_port_detach(node->id));
	expect_trail(node, BY_NONE, "");
}

PORT_TEST(a_verdict_ends_the_chain_unless_the_program_says_otherwise)
{
	struct node *node = fx_port();

	add(node, "urgent");
	add(node, "watcher");
	add(node, "apple");
	trail_play(node, BY('u', XDP_DROP), FRAME_MIN, "");
	trail_play(node, BY('a', XDP_ABORTED), FRAME_MIN, "");
	expect_sent(node, trail_play(node, BY('u', XDP_TX), FRAME_MIN, "u"));
	expect_sent(node, trail_play(node, BY('w', XDP_TX), FRAME_MIN, "uw"));
	expect_trail(node, BY('w', XDP_DROP), "uwa");
	expect_trail(node, BY('w', XDP_ABORTED), "uwa");
	assert_int_equal(trail_get(node, "apple/seen", 0), 3);
	assert_int_equal(node_xstat(node, "xdp_drop"), 1);
	assert_int_equal(node_xstat(node, "xdp_aborted"), 1);
	add(node, "halt");
	expect_trail(node, BY_NONE, "uwh");
}

PORT_TEST(a_frame_that_goes_on_after_the_last_program_passes)
{
	struct node *node = fx_port();

	add(node, "watcher");
	expect_trail(node, BY('w', XDP_DROP), "w");

	/* A program that came alone is as it was, once it is alone again. */
	assert_ok(load(node, "chain1", "watcher", 0, 0));
	add(node, "urgent");
	expect_trail(node, BY('w', XDP_DROP), "uw");
	assert_ok(xdpmd_port_remove(node->id, "urgent"));
	assert_ptr_equal(port_find(node->id)->state->code,
			 xdp_program_code(member(node, 0).program));
	trail_play(node, BY('w', XDP_DROP), FRAME_MIN, "");
	expect_xstat(node, "xdp_drop", 1);
	assert_ok(xdpmd_port_remove(node->id, "watcher"));
	expect_trail(node, BY('w', XDP_DROP), "");
}

PORT_TEST(a_program_finds_the_frame_and_the_target_as_the_last_one_left_them)
{
	struct node *node = fx_port(), *target = fx_port();
	struct script script = BY('a', CHAIN_SHORTEN, .key = 30);

	add(node, "apple");
	add(node, "berry");
	script.meta = 'b';
	script.second.action = CHAIN_TELL_LENGTH;

	struct frame *frame = trail_play(node, script, 100, "ab");

	frame->length = frame_script(frame)->seen.length = 70;
	expect_passed(node, frame);

	script.step = (struct script_step){CHAIN_AIM, .key = target->ifindex};
	script.second.action = XDP_REDIRECT;
	expect_sent(target, trail_play(node, script, FRAME_MIN, "ab"));
	/* The target is that frame's alone. */
	trail_play(node, BY('b', XDP_REDIRECT), FRAME_MIN, "");
	expect_xstat(node, "xdp_lost_no_target", 1);
	expect_trail(node, BY('a', CHAIN_AIM, .key = target->ifindex), "ab");
}

PORT_TEST(a_fault_ends_the_chain_and_is_logged_with_its_program)
{
	struct node *node = fx_port();

	add(node, "urgent");
	add(node, "watcher");
	add(node, "apple");
	trail_play(node, BY('w', CHAIN_FAULT, .key = 100), FRAME_MIN, "");
	trail_play(node, BY('a', 32 + XDP_PASS), FRAME_MIN, "");
	expect_trail(node, BY_NONE, "uwa");
	assert_int_equal(node_xstat(node, "xdp_aborted_by_check"), 1);
	assert_int_equal(node_xstat(node, "xdp_aborted_bad_verdict"), 1);
	assert_int_equal(trail_get(node, "apple/seen", 0), 2);
	node_stop(node);

	const char *log = platform_take_log();

	assert_contains(log, "watcher aborted on 1 frame: ");
	assert_contains(log, "apple returns no XDP verdict");
	assert_null(strstr(log, "urgent"));
}

PORT_TEST(a_tail_call_returns_to_the_chain)
{
	struct node *node = fx_port();

	add_at(node, "caller", 1);
	add(node, "berry");

	struct xdpmd_program_info caller = member(node, 0);
	struct xdpmd_program *apple = xdpmd_object_find_program(caller.object, "apple");
	const struct xdp_code *code = xdp_program_code(caller.program);
	const void *unlinked = __atomic_load_n(&code->entry, __ATOMIC_RELAXED);
	struct script script = BY('c', CHAIN_TAIL_CALL);

	assert_ok(xdpmd_object_load(caller.object, apple));
	assert_ok(xdpmd_map_update_program(trail_map(node, "caller/stages"), &(uint32_t){0}, NULL,
					   apple));
	expect_trail(node, script, "cab");
	if (code->report.jit)
		fx_until(__atomic_load_n(&code->entry, __ATOMIC_RELAXED) != unlinked);
	expect_trail(node, script, "cab");
	script.meta = 'a';
	script.second = (struct script_step){CHAIN_FAULT, .key = 100};
	trail_play(node, script, FRAME_MIN, "");
	expect_xstat(node, "xdp_aborted_by_check", 1);
	node_stop(node);
	assert_contains(platform_take_log(), "apple aborted on 1 frame: ");
}

PORT_TEST(a_chain_takes_several_buffers_only_if_all_its_programs_do)
{
	struct node *node = fx_port(.conf.rxmode.offloads = RTE_ETH_RX_OFFLOAD_SCATTER);

	node->cable->segment_size = SEGMENT;
	add(node, "frags");
	add(node, "jumbo");
	assert_int_equal(expect_passed(node, trail_play(node, BY_NONE, LONG_FRAME, "fj"))->segments,
			 LONG_FRAME / SEGMENT);
	platform_take_log();
	add(node, "apple");
	assert_contains(platform_take_log(), "several buffers, but apple does not");
	assert_int_equal(
		expect_passed(node, trail_play(node, BY_NONE, FRAME_FULL, "afj"))->segments, 1);
	trail_play(node, BY_NONE, LONG_FRAME, "");
	expect_xstat(node, "xdp_aborted_unfit_frame", 1);
	assert_ok(xdpmd_port_remove(node->id, "apple"));
	expect_passed(node, trail_play(node, BY_NONE, LONG_FRAME, "fj"));
}

PORT_TEST(each_program_is_prefetched)
{
	struct node *node = fx_port(.devargs = "xdp_prefetch=on");

	add(node, "looker");
	add(node, "seeker");
	add_at(node, "apple", 51);
	trail_set(node, "seeker/large", 2, 1);
	trail_play(node, (struct script){2}, FRAME_MIN, "");
	expect_trail(node, (struct script){3}, "a");
	assert_int_equal(node_xstat(node, "xdp_drop"), 1);
	assert_int_equal(port_find(node->id)->state->rx[0]->prefetch.keys, 2 * 2);
}

PORT_TEST(a_socket_enters_the_map_of_a_later_program)
{
	struct node *node = fx_port(), *socket = fx_socket(node);
	const struct xdpmd_port_load request = {
		sizeof(request), LIBXDP_OBJECTS "/xsk_def_xdp_prog.o", .flags = XDPMD_LOAD_ADD};

	add(node, "urgent");
	node_resume(socket);
	assert_ok(xdpmd_port_load(node->id, &request));
	expect_passed(socket, trail_play(node, BY_NONE, FRAME_MIN, "u"));
	node_stop(socket);
	expect_trail(node, BY_NONE, "u");
	add_at(node, "apple", 1);
	node_resume(socket);
	expect_passed(socket, trail_play(node, BY_NONE, FRAME_MIN, "au"));
}

PORT_TEST(a_refused_change_leaves_the_chain_as_it_was)
{
	struct node *node = fx_port();

	assert_int_equal(xdpmd_port_remove(node->id, "apple"), -ENOENT);
	add(node, "apple");
	add(node, "berry");
	assert_int_equal(load(node, "chain1", "apple", XDPMD_LOAD_ADD, 0), -EEXIST);
	assert_int_equal(xdpmd_port_add(node->id, member(node, 1).program, 0, 0), -EEXIST);
	assert_int_equal(load(node, "chain1", "halt", XDPMD_LOAD_REPLACE, 0), -ENOENT);
	assert_int_equal(load(node, "chain1", "misspelt", XDPMD_LOAD_ADD, 0), -EINVAL);
	assert_contains(xdpmd_last_error(), "XDP_RUN_CONFIG(misspelt): \"prio\": is neither");
	assert_int_equal(load(node, "chain1", "halt", XDPMD_ADD_PRIORITY, 1), -EINVAL);
	assert_int_equal(load(node, "chain1", "halt", XDPMD_LOAD_ADD | XDPMD_ATTACH_IF_NONE, 0),
			 -EBUSY);
	assert_int_equal(xdpmd_port_add(node->id, fx_program("at_cpu"), 0, 0), -EINVAL);
	assert_int_equal(xdpmd_port_replace(node->id, NULL, fx_program("pass")), -EEXIST);
	assert_int_equal(xdpmd_port_replace(node->id, fx_program("pass"), NULL), -EEXIST);
	assert_int_equal(xdpmd_port_remove(node->id, "aple"), -ENOENT);
	assert_contains(xdpmd_last_error(), "did you mean \"apple\"");

	/* The larger pinned map would part the two. */
	assert_int_equal(load(node, "chain2", "apple", XDPMD_LOAD_REPLACE, 0), -EINVAL);
	assert_contains(xdpmd_last_error(), "which program berry uses");
	expect_trail(node, BY_NONE, "ab");

	/* Alone, a program's configuration is not even read. */
	assert_ok(load(node, "chain1", "misspelt", 0, 0));
	assert_int_equal(load(node, "chain1", "apple", XDPMD_LOAD_ADD, 0), -EINVAL);
	expect_trail(node, BY_NONE, "m");
}

PORT_TEST(a_program_that_no_file_gave_takes_no_other)
{
	static const struct bpf_insn insns[] = {{BPF_ALU64 | BPF_MOV, .imm = XDP_TX},
						{BPF_JMP | BPF_EXIT}};
	struct node *node = fx_port();
	struct xdp_code *code =
		xdp_registry_load_program(&(struct xdp_source){"bare", insns, RTE_DIM(insns)});

	assert_ok(
		port_attach(node->id, port_attachment_new(code, NULL), (struct port_condition){0}));
	xdp_code_put(code);
	assert_int_equal(load(node, "chain1", "apple", XDPMD_LOAD_ADD, 0), -EBUSY);
	assert_contains(xdpmd_last_error(), "bare, which no object file gave");
	expect_sent(node, trail_play(node, BY_NONE, FRAME_MIN, ""));
}

PORT_TEST(a_full_chain_refuses_one_more)
{
	static const char *const own[] = {"apple",  "berry",  "caller", "frags",  "jumbo",
					  "looker", "seeker", "urgent", "watcher"};
	static const char *const others[] = {"hand_over", "keep_timestamp", "learn",   "obey",
					     "pass",	  "stamp_a",	    "stamp_b", "bounce"};
	struct node *node = fx_port();

	RTE_BUILD_BUG_ON(RTE_DIM(own) + RTE_DIM(others) != XDPMD_CHAIN_MAX + 1);
	for (size_t i = 0; i < RTE_DIM(own); i++)
		add(node, own[i]);
	for (size_t i = 0; i < RTE_DIM(others); i++)
		assert_int_equal(xdpmd_port_add(node->id, fx_program(others[i]), XDPMD_ADD_PRIORITY,
						i == 0 ? 60 : 70),
				 i + 1 < RTE_DIM(others) ? 0 : -E2BIG);
	assert_ok(xdpmd_port_replace(node->id, fx_program("bounce"), fx_program("hand_over")));
	expect_sent(node, trail_play(node, BY_NONE, FRAME_MIN, "uwabcfj"));
}

PORT_TEST(namesakes_of_different_files_are_told_apart_by_their_ids)
{
	struct node *node = fx_port();
	const struct xdpmd_port_load request = {sizeof(request),
						built("test/bpf/port/upgrade1.bpf.o"), "stage",
						.flags = XDPMD_LOAD_ADD};

	assert_ok(load(node, "guest1", "stage", XDPMD_LOAD_ADD, 0));
	assert_ok(xdpmd_port_load(node->id, &request));
	assert_int_equal(xdpmd_port_remove(node->id, "stage"), -EINVAL);

	const char *later = fx_format("stage#%u", member(node, 1).program_id);

	assert_contains(xdpmd_last_error(), later);
	assert_ok(xdpmd_port_remove(node->id, later));
	expect_trail(node, BY_NONE, "s");
}

PORT_TEST(members_share_pinned_maps_and_keep_their_own_through_changes)
{
	struct node *node = fx_port();

	add_at(node, "berry", 1);
	add(node, "apple");
	trail_set(node, "apple/common", 1, 11);
	trail_set(node, "apple/rules", 1, 12);
	trail_set(node, "berry/rules", 1, 13);
	assert_ok(load(node, "chain1", "berry", XDPMD_LOAD_REPLACE | XDPMD_LOAD_KEEP_MAPS, 0));
	assert_ok(load(node, "chain1", "caller", XDPMD_LOAD_ADD | XDPMD_LOAD_FRESH_MAPS, 0));
	expect_trail(node, BY_NONE, "bac");
	assert_int_equal(trail_get(node, "caller/common", 1), 11);
	assert_int_equal(trail_get(node, "apple/rules", 1), 12);
	assert_int_equal(trail_get(node, "berry/rules", 1), 13);
	assert_int_equal(trail_get(node, "caller/rules", 1), 0);

	/* A plain load takes the maps of its namesake, and counts those of the others as lost. */
	assert_int_equal(load(node, "chain2", "apple", XDPMD_LOAD_KEEP_MAPS, 0), -ENOTEMPTY);
	assert_contains(xdpmd_last_error(), "its program leaves the chain");
	expect_trail(node, BY_NONE, "bac");
	platform_take_log();
	assert_ok(load(node, "chain2", "apple", 0, 0));
	assert_contains(platform_take_log(), "chain has given way (berry, apple, caller)");
	expect_trail(node, BY_NONE, "a");
	assert_int_equal(trail_get(node, "rules", 1), 12);
	assert_int_equal(trail_get(node, "common", 1), 11);
}

static struct xdpmd_program *coming[2];

static void
change_chain(struct node *node, unsigned int round)
{
	if (round % 4 == 0)
		assert_ok(xdpmd_port_add(node->id, coming[0], 0, 0));
	else if (round % 4 == 1)
		assert_ok(xdpmd_port_add(node->id, coming[1], 0, 0));
	else if (round % 4 == 2)
		assert_ok(xdpmd_port_remove(node->id, "urgent"));
	else
		assert_ok(xdpmd_port_replace(node->id, NULL, coming[1]));
}

PORT_TEST(adding_and_removing_lose_no_frame)
{
	const unsigned int resources = count_resources();
	struct node *node = fx_port();

	assert_ok(load(node, "chain1", "apple", 0, 0));
	coming[0] = trail_program("chain1", "urgent");
	coming[1] = trail_program("chain1", "berry");
	expect_no_loss(node, change_chain, ROUNDS, (const char *[]){"a", "ua", "uab", "ab", NULL});
	assert_int_equal(trail_get(node, "seen", 0), node_xstat(node, "xdp_pass"));
	xdpmd_object_close(xdpmd_program_object(coming[0]));
	xdpmd_object_close(xdpmd_program_object(coming[1]));
	node_close(node);
	assert_int_equal(count_resources(), resources);
}

PORT_TEST(an_addition_without_memory_changes_nothing)
{
	struct node *node = fx_port();
	struct xdpmd_program *seeker = trail_program("chain1", "seeker");
	unsigned int failures = 0;

	add(node, "apple");
	add(node, "looker");
	for (;; failures++) {
		failing_alloc_arm(failures);

		int result = xdpmd_port_add(node->id, seeker, XDPMD_ADD_PRIORITY, 1);

		failing_alloc_disarm();
		if (result == 0)
			break;
		assert_int_equal(result, -ENOMEM);
		assert_string_equal(xdpmd_program_name(member(node, 0).program), "apple");
		expect_trail(node, BY_NONE, "a");
	}
	assert_true(failures > 3);
	assert_ptr_equal(member(node, 0).program, seeker);
	xdpmd_object_close(xdpmd_program_object(seeker));
}

PORT_TEST(a_chain_comes_back_from_its_folder)
{
	struct node *node = plug_new();

	assert_ok(load(node, "chain1", "apple", 0, 0));
	add_at(node, "berry", 7);
	add(node, "watcher");
	trail_set(node, "apple/rules", 1, 12);
	trail_set(node, "berry/rules", 1, 13);
	/* First from the journal, and then from a checkpoint. */
	for (int round = 0; round < 2; round++) {
		(round == 0 ? kill_port : node_close)(node);
		expect_trail(plug(node), BY('w', XDP_DROP), "bwa");
		assert_int_equal(trail_get(node, "apple/rules", 1), 12);
		assert_int_equal(trail_get(node, "berry/rules", 1), 13);
		assert_ptr_equal(trail_map(node, "apple/common"), trail_map(node, "berry/common"));
	}

	limit_files(64);
	const int added = load(node, "chain1", "urgent", XDPMD_LOAD_ADD, 0);
	const int removed = xdpmd_port_remove(node->id, "berry");

	limit_files(RLIM_INFINITY);
	assert_int_equal(added, -EFBIG);
	assert_int_equal(removed, -EFBIG);
	expect_trail(node, BY_NONE, "bwa");
	expect_trail(restart(node), BY_NONE, "bwa");

	assert_ok(load(node, "chain1", "berry", XDPMD_LOAD_REPLACE, 0));
	assert_ok(xdpmd_port_remove(node->id, "apple"));
	expect_trail(restart(node), BY_NONE, "bw");
	assert_ok(xdpmd_port_remove(node->id, "berry"));
	expect_trail(restart(node), BY('w', XDP_DROP), "w");
}

const struct port_case chain_cases[] = {
	CASE(programs_run_by_priority_and_then_by_name, ON_NET_XDP),
	CASE(a_verdict_ends_the_chain_unless_the_program_says_otherwise, ON_EVERY_TYPE),
	CASE(a_frame_that_goes_on_after_the_last_program_passes, ON_NET_XDP),
	CASE(a_program_finds_the_frame_and_the_target_as_the_last_one_left_them, ON_EVERY_TYPE),
	CASE(a_fault_ends_the_chain_and_is_logged_with_its_program, ON_NET_XDP),
	CASE(a_tail_call_returns_to_the_chain, ON_NET_XDP),
	CASE(a_chain_takes_several_buffers_only_if_all_its_programs_do, ON_NET_XDP),
	CASE(each_program_is_prefetched, ON_NET_XDP),
	CASE(a_socket_enters_the_map_of_a_later_program, ON_NET_XDP),
	CASE(a_refused_change_leaves_the_chain_as_it_was, ON_NET_XDP),
	CASE(a_program_that_no_file_gave_takes_no_other, ON_NET_XDP),
	CASE(a_full_chain_refuses_one_more, ON_NET_XDP),
	CASE(namesakes_of_different_files_are_told_apart_by_their_ids, ON_NET_XDP),
	CASE(members_share_pinned_maps_and_keep_their_own_through_changes, ON_NET_XDP),
	CASE(adding_and_removing_lose_no_frame, ON_EVERY_TYPE),
	CASE(an_addition_without_memory_changes_nothing, ON_NET_XDP),
	CASE(a_chain_comes_back_from_its_folder, ON_NET_XDP),
	{NULL},
};
