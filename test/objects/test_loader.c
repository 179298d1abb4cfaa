/* SPDX-License-Identifier: BSD-3-Clause */

#include "support/failing_alloc.h"
#include "tests.h"
#include "xdp/maps/map.h"

static void
test_tells_xdp_programs_from_others(void **state __rte_unused)
{
	static const struct {
		const char *name;
		enum xdp_attach_kind kind;
		bool frags;
		uint32_t result;
	} expected[] = {
		{"plain", XDP_ATTACH_PORT, false, 10},
		{"neighbour", XDP_ATTACH_PORT, false, 22},
		{"unknown_section", XDP_ATTACH_PORT, false, 12},
		{"optional", XDP_ATTACH_PORT, true, 13},
		{"typed_as_xdp", XDP_ATTACH_PORT, false, 14},
		{"old_devmap", XDP_ATTACH_DEVMAP, false, 15},
		{"chained_cpumap", XDP_ATTACH_CPUMAP, true, 16},
	};
	struct xdpmd_object *object = open_object("sections");
	const struct xdpmd_program *program = NULL;
	size_t count = 0;

	for (size_t i = 0; i < RTE_DIM(expected); i++) {
		assert_int_equal(run_program(object, expected[i].name), expected[i].result);

		const struct xdp_code *code =
			xdp_program_code(xdpmd_object_find_program(object, expected[i].name));

		assert_int_equal(code->kind, expected[i].kind);
		assert_int_equal(code->frags, expected[i].frags);
	}
	while ((program = xdpmd_object_next_program(object, program)) != NULL)
		count++;
	assert_int_equal(count, RTE_DIM(expected) + 1);
	assert_null(xdpmd_object_find_program(object, "classifier"));
	assert_null(xdpmd_object_find_program(object, "typed_as_tc"));
	assert_string_equal(xdpmd_program_name(xdpmd_object_find_program(object, "drop_all")),
			    "unknown_section");
	assert_null(xdpmd_object_find_program(object, "plian"));
	assert_contains(xdpmd_last_error(), "did you mean \"plain\"?");
	assert_null(xdpmd_object_find_program(object, NULL));
	assert_contains(xdpmd_last_error(),
			"several XDP programs, so name one of: plain, neighbour");
	xdpmd_object_close(object);
}

static void
test_missing_map_type_refuses_only_its_users(void **state __rte_unused)
{
	struct xdpmd_object *object = open_object("sections");

	assert_true(xdpmd_object_load(object, xdpmd_object_find_program(object, "uses_sockmap")) <
		    0);
	assert_contains(xdpmd_last_error(), "map peers: map type 15 (sockmap) is not supported");
	assert_int_equal(run_program(object, "plain"), 10);
	assert_null(xdpmd_object_find_map(object, "peers"));
	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(object, map)) != NULL;)
		assert_int_equal(xdpmd_map_type(map), BPF_MAP_TYPE_ARRAY);
	xdpmd_object_close(object);
}

static void
test_relocates_against_the_kernels_types(void **state __rte_unused)
{
	static const struct {
		const char *name;
		uint32_t result;
	} expected[] = {
		{"context_field", 1},
		{"wider_field", 1},
		{"moved_field", 63},
		{"anonymous_member", 0x0200000a},
		{"bit_field", 4},
		{"nested_element", 32},
		{"guarded_field", 77},
		{"type_size", 40},
		{"absent_type", 50},
		{"helper_number", BPF_FUNC_redirect},
		{"absent_helper", 60},
		{"weak_option", 70},
		{"kernel_version", 0x060c00},
		{"present_kfunc", 81},
		{"guarded_kfunc", 90},
	};
	struct xdpmd_object *object = open_object("relocations");

	for (size_t i = 0; i < RTE_DIM(expected); i++)
		if (run_program(object, expected[i].name) != expected[i].result)
			fail_msg("%s gives %u", expected[i].name,
				 run_program(object, expected[i].name));
	xdpmd_object_close(object);
}

static void
test_names_what_cannot_be_resolved(void **state __rte_unused)
{
	static const char *const refusals[][2] = {
		{"absent_field", "xdp_md___shuffled.absent through CO-RE"},
		{"strong_option", "kernel option CONFIG_STRONG"},
		{"unguarded_kfunc", "absent_kfunc, which xdpmd does not know as a kernel function"},
		{"undefined_function", "forgotten_function, which the object does not define"},
		{"undefined_variable", "forgotten_variable, which the object does not define"},
		{"foreign_helper", "bpf_skb_pull_data, which XDP programs may not call in Linux"},
		{"foreign_kfunc", "bpf_dynptr_from_skb, which XDP programs may not call in Linux"},
		{"kernel_helper", "bpf_get_current_pid_tgid, which needs the kernel itself"},
		{"kernel_kfunc", "bpf_ct_release, which needs the kernel itself"},
		{"unbuilt_helper", "bpf_user_ringbuf_drain, which Linux offers and xdpmd has not"},
		{"unbuilt_kfunc", "bpf_wq_start, which Linux offers and xdpmd has not"},
		{"kernel_variable", "the kernel's symbol jiffies"},
	};
	struct xdpmd_object *object = open_object("relocations");

	for (size_t i = 0; i < RTE_DIM(refusals); i++) {
		assert_true(xdpmd_object_load(
				    object, xdpmd_object_find_program(object, refusals[i][0])) < 0);
		assert_contains(xdpmd_last_error(), refusals[i][1]);
		assert_contains(xdpmd_last_error(), "relocations.bpf.c:");
	}
	xdpmd_object_close(object);

	object = open_object("relocations");
	assert_ok(
		xdpmd_object_set_global(object, "CONFIG_STRONG", &(uint32_t){5}, sizeof(uint32_t)));
	assert_int_equal(run_program(object, "strong_option"), 5);
	xdpmd_object_close(object);
}

static void
test_reads_iproute2_maps_and_shares_pinned_ones(void **state __rte_unused)
{
	struct xdpmd_object *first = open_object("iproute2"), *second = open_object("iproute2");
	const uint32_t key = 0, value = 99;

	assert_string_equal(xdpmd_program_name(xdpmd_object_find_program(first, NULL)), "entry");
	assert_null(xdpmd_object_find_program(first, "not_xdp"));
	assert_int_equal(run_program(first, "untyped"), 33);
	assert_int_equal(run_program(first, NULL), 0);
	assert_ok(xdpmd_map_update(map_of(first, "inner"), &key, &value, BPF_ANY));
	assert_int_equal(run_program(second, NULL), value);
	assert_ptr_not_equal(map_of(first, "outer"), map_of(second, "outer"));
	xdpmd_object_close(first);

	first = open_object("iproute2");
	assert_ok(xdpmd_object_set_map_size(first, "inner", 2));
	assert_fails(xdpmd_object_load(first, NULL), EINVAL, "differs from the pinned map inner");
	xdpmd_object_close(first);
	xdpmd_object_close(second);

	first = open_object("iproute2");
	assert_int_equal(run_program(first, NULL), 0);
	xdpmd_object_close(first);
}

static void
test_sets_globals_and_sizes_before_loading(void **state __rte_unused)
{
	struct xdpmd_object *object = open_object("forms");
	const uint32_t key = 0, value = 9;
	uint64_t frames;

	assert_ok(xdpmd_object_set_global(object, "fallback", &value, sizeof(value)));
	assert_fails(xdpmd_object_set_global(object, "fallback", &value, 2), EINVAL,
		     "has 4 bytes, not 2");
	assert_fails(xdpmd_object_set_global(object, "Stage", &value, 4), ENOENT,
		     "did you mean \"stage\"");
	assert_ok(xdpmd_object_set_map_size(object, "numbers", 50));
	assert_fails(xdpmd_object_set_map_size(object, ".bss", 2), EINVAL, "has one entry");
	assert_int_equal(run_program(object, "first_stage"), value);

	assert_int_equal(xdpmd_map_max_entries(map_of(object, "numbers")), 50);
	assert_int_equal(xdpmd_map_max_entries(map_of(object, "unsized")), 1024);
	assert_int_equal(xdpmd_map_max_entries(map_of(object, "ring")), 4096);
	assert_string_equal(xdpmd_map_name(map_of(object, ".bss")), "forms.bss");
	assert_string_equal(xdpmd_map_name(map_of(object, ".data.home")), ".data.home");
	assert_ok(xdpmd_map_lookup(map_of(object, "forms.bss"), &key, &frames));
	assert_int_equal(frames, 1);
	assert_fails(xdpmd_map_update(map_of(object, ".rodata"), &key, &value, BPF_ANY), EPERM,
		     "read-only");
	assert_fails(xdpmd_object_set_global(object, "stage", &value, 4), EBUSY, "too late");
	assert_fails(xdpmd_object_set_map_size(object, "numbers", 5), EBUSY, "too late");
	xdpmd_object_close(object);
}

static void
test_shares_maps_with_equal_attributes(void **state __rte_unused)
{
	struct xdpmd_object *owner = load_forms("{'numbers': [{'key': 1, 'value': 2}]}");
	struct xdpmd_object *user = open_object("monitor");
	uint64_t value;

	assert_fails(xdpmd_object_share_map(user, "flows", map_of(owner, "rules")), EINVAL,
		     "differs from the shared map rules");
	assert_fails(xdpmd_object_share_map(user, "flows", map_of(user, "flows")), EINVAL,
		     "until its object is loaded");
	assert_ok(xdpmd_object_share_map(user, "flows", map_of(owner, "numbers")));
	xdpmd_object_close(owner);
	assert_ok(xdpmd_object_load(user, NULL));
	assert_ok(xdpmd_map_lookup(map_of(user, "flows"), &(uint32_t){1}, &value));
	assert_int_equal(value, 2);
	xdpmd_object_close(user);
}

static void
test_inherits_state_but_not_code(void **state __rte_unused)
{
	struct xdpmd_object *old = load_forms("{}"), *new = open_object("forms");

	assert_ok(set_maps(new, "{'@globals': {'stage': 1}, 'rules': {'max_entries': 9},"
				" 'stages': [{'key': 1, 'value': 'second_stage'}]}"));
	assert_ok(xdp_handover_plan(&(struct xdp_handover){.old = old}, new));
	assert_int_equal(run_program(new, "first_stage"), 22);
	assert_int_equal(run_program(old, "first_stage"), 7);
	assert_ptr_equal(map_of(new, "numbers"), map_of(old, "numbers"));
	assert_ptr_equal(map_of(new, "unsized"), map_of(old, "unsized"));
	assert_ptr_equal(map_of(new, ".bss"), map_of(old, ".bss"));
	assert_ptr_not_equal(map_of(new, "rules"), map_of(old, "rules"));
	assert_ptr_not_equal(map_of(new, "stages"), map_of(old, "stages"));
	assert_ptr_not_equal(map_of(new, ".data"), map_of(old, ".data"));
	assert_ptr_not_equal(map_of(new, ".rodata"), map_of(old, ".rodata"));
	xdpmd_object_close(old);
	xdpmd_object_close(new);
}

static int
open_and_load(const char *name, const char *maps, const char *program)
{
	struct xdpmd_object *object = xdpmd_object_open(object_path(name));
	int result = object != NULL ? set_maps(object, maps) : -errno;

	if (result == 0)
		result = xdpmd_object_load(object, xdpmd_object_find_program(object, program));
	xdpmd_object_close(object);
	return result;
}

static void
test_survives_each_failed_allocation(void **state __rte_unused)
{
	static const char *const loads[][3] = {
		{"iproute2", "{}", "entry"},
		{"relocations", "{}", "guarded_kfunc"},
		{"forms",
		 "{'@globals': {'stage': 1}, 'stages': [{'key': 1, 'value': 'second_stage'}],"
		 " 'tenants': [{'key': 1, 'value': [{'key': 2, 'value': 18446744073709551615}]}]}",
		 "first_stage"},
	};

	for (size_t i = 0; i < RTE_DIM(loads); i++) {
		unsigned int successes = 0;

		for (bool failed = true; failed; successes++) {
			failing_alloc_arm(successes);

			int result = open_and_load(loads[i][0], loads[i][1], loads[i][2]);

			failed = failing_alloc_disarm();
			if (result != (failed ? -ENOMEM : 0))
				fail_msg("%s, allocation %u: %d, %s", loads[i][0], successes,
					 result, xdpmd_last_error());
		}
		assert_true(successes > 20);
	}
}

int
test_loader(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_tells_xdp_programs_from_others),
		cmocka_unit_test(test_missing_map_type_refuses_only_its_users),
		cmocka_unit_test(test_relocates_against_the_kernels_types),
		cmocka_unit_test(test_names_what_cannot_be_resolved),
		cmocka_unit_test(test_reads_iproute2_maps_and_shares_pinned_ones),
		cmocka_unit_test(test_sets_globals_and_sizes_before_loading),
		cmocka_unit_test(test_shares_maps_with_equal_attributes),
		cmocka_unit_test(test_inherits_state_but_not_code),
		cmocka_unit_test(test_survives_each_failed_allocation),
	};

	return cmocka_run_group_tests_name("loader", tests, NULL, NULL);
}
