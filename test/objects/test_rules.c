/* SPDX-License-Identifier: BSD-3-Clause */

/* Rules as a file: per-CPU values on other CPUs, replacing, and sparse and summed dumps. */

#include <stdarg.h>

#include "support/failing_alloc.h"
#include "tests.h"
#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/loader/maps_file/maps_file.h"
#include "xdp/maps/change.h"

#define TEXT_SIZE 8192

static struct xdp_interface port = {.ifindex = 7, .name = "net_test0"};
static struct xdp_interface socket_port = {.ifindex = 8, .name = "net_xsk0", .is_socket = true};
static char warnings[TEXT_SIZE];

static void
note_warning(void *context __rte_unused, const char *line)
{
	size_t used = strlen(warnings);

	snprintf(warnings + used, sizeof(warnings) - used, "%s\n", line);
}

static int
set_up(void **state __rte_unused)
{
	xdp_warn_watch(note_warning, NULL);
	return xdp_interface_add(&port) < 0 || xdp_interface_add(&socket_port) < 0;
}

static int
tear_down(void **state __rte_unused)
{
	xdp_warn_watch(NULL, NULL);
	xdp_interface_remove(&port, xdp_maps_forget_interface);
	xdp_interface_remove(&socket_port, xdp_maps_forget_interface);
	return 0;
}

static struct xdpmd_object *
load_rules(const char *text)
{
	struct xdpmd_object *object = open_object("replace");

	*warnings = '\0';
	assert_ok(set_maps(object, text));
	assert_ok(xdpmd_object_load(object, xdpmd_object_find_program(object, "guard")));
	return object;
}

static struct xdp_maps_file *
read_file(struct xdpmd_object *object, const char *text)
{
	char *copy = with_double_quotes(text);
	struct xdp_maps_file *file = xdp_maps_file_read(object, copy, strlen(text), "rules.json");

	if (file == NULL)
		fail_msg("%s", xdpmd_last_error());
	return file;
}

static int
replace(struct xdpmd_object *object, const char *text)
{
	struct xdp_maps_file *file = read_file(object, text);
	int result = xdp_maps_file_replace(file);

	xdp_maps_file_free(file);
	return result < 0 ? result : 0;
}

static __rte_format_printf(2, 3) void append(char *text, const char *format, ...)
{
	size_t used = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	assert_in_range(vsnprintf(text + used, TEXT_SIZE - used, format, arguments), 0,
			TEXT_SIZE - used - 1);
	va_end(arguments);
}

/*
 * Fills every map with the keys 1, `first` and the next, and ends with `more`. Key 1 is 0 at first.
 * Valid until the next call.
 */
static const char *
rules(unsigned int first, const char *more)
{
	static const char *const maps[][2] = {
		{"hash", "9"},
		{"lru", "9"},
		{"cpu_hash", "9"},
		{"cpu_lru", "9"},
		{"array", "9"},
		{"cpu_array", "9"},
		{"stages", "'other_stage'"},
		{"ports", "'net_test0'"},
		{"port_hash", "'net_test0'"},
		{"cpus", "64"},
		{"sockets", "'net_xsk0'"},
		{"tenants", "[{'key': 1, 'value': 9}]"},
	};
	static const char *const keyless[] = {"queue", "stack", "bloom"};
	static char text[TEXT_SIZE];

	strcpy(text, "{'lru': [{'key': 1, 'value': 0}], 'array': [{'key': 1, 'value': 0}]");
	for (size_t i = 0; i < RTE_DIM(maps); i++)
		append(text,
		       ", '%s': [{'key': %u, 'value': %s}, {'key': %u, 'value': %s}, "
		       "{'key': 1, 'value': %s}]",
		       maps[i][0], first, maps[i][1], first + 1, maps[i][1], maps[i][1]);
	for (size_t i = 0; i < RTE_DIM(keyless); i++)
		append(text, ", '%s': [{'value': %u}, {'value': %u}, {'value': 1}]", keyless[i],
		       first, first + 1);
	append(text,
	       ", 'trie': [{'key': '10.0.%u.0/24', 'value': 9}, {'key': '%u.0.0.0/7', 'value': 9}, "
	       "{'key': '10.0.0.0/12', 'value': 9}]%s}",
	       first, first, more);
	return text;
}

static bool
has_member(const json_t *list, const json_t *wanted)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_equal(json_array_get(list, i), wanted))
			return true;
	return false;
}

static json_t *
parsed_dump(const struct xdpmd_object *object)
{
	char *text = dump_with(object, NULL, XDP_DUMP_SPARSE);
	json_t *maps = json_loads(text, 0, NULL);

	assert_non_null(maps);
	free(text);
	return maps;
}

/* Only in a queue and a stack does the order count. */
static void
assert_same_maps(const struct xdpmd_object *object, const struct xdpmd_object *model)
{
	json_t *got = parsed_dump(object), *wanted = parsed_dump(model), *list;
	const char *name;

	json_object_foreach(wanted, name, list) {
		const json_t *other = json_object_get(got, name);
		bool same = json_array_size(other) == json_array_size(list);

		for (size_t i = 0; i < json_array_size(list); i++)
			same &= has_member(other, json_array_get(list, i));
		if (xdpmd_map_key_size(map_of(model, name)) == 0)
			same = json_equal(other, list);
		if (!same)
			fail_msg("%s has %s", name, json_dumps(other, 0));
	}
	for (uint32_t value = 0; value < 100; value++)
		assert_int_equal(xdpmd_map_lookup(map_of(object, "bloom"), NULL, &value),
				 xdpmd_map_lookup(map_of(model, "bloom"), NULL, &value));
	json_decref(got);
	json_decref(wanted);
}

static void
test_replaces_full_maps_of_every_type(void **state __rte_unused)
{
	struct xdpmd_object *object = load_rules(rules(2, "")), *model = load_rules(rules(4, ""));
	struct xdpmd_object *empty = load_rules("{'@globals': {'limit': 0}}");
	char text[TEXT_SIZE] = "{'@comment': 0";

	assert_ok(replace(object, rules(4, "")));
	assert_same_maps(object, model);
	assert_ok(replace(object, "{}"));
	assert_same_maps(object, model);
	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(object, map)) != NULL;)
		append(text, ", '%s': []", xdpmd_map_name(map));
	append(text, "}");
	assert_ok(replace(object, text));
	assert_same_maps(object, empty);
	xdpmd_object_close(empty);
	xdpmd_object_close(model);
	xdpmd_object_close(object);
}

static void
test_a_failed_replacement_changes_nothing(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{", 'lru': [{'key': 7, 'value': 1}]",
		 "map lru has room for 3 entries, and the file has 4"},
		{", 'queue': [{'value': 7}]", "map queue has room for 3 entries"},
		{",\n'untyped': [{'key': 1, 'value': 0}]",
		 "rules.json:2: map untyped: key 1 is past"},
		{",\n'ports': [{'key': 'net_none', 'value': 7}]",
		 "rules.json:2: map ports: there is no"},
		{", '@routes': [{'prefix': '::/0', 'port': 'net_none'}]", "net_none"},
	};
	struct xdpmd_object *object = load_rules(rules(2, "")), *model = load_rules(rules(2, ""));
	unsigned int successes = 0;

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		assert_true(replace(object, rules(4, cases[i][0])) < 0);
		assert_contains(xdpmd_last_error(), cases[i][1]);
		assert_same_maps(object, model);
	}
	for (;; successes++) {
		struct xdp_maps_file *file = read_file(object, rules(4, ""));

		failing_alloc_arm(successes);

		int result = xdp_maps_file_replace(file);
		bool failed = failing_alloc_disarm();

		xdp_maps_file_free(file);
		assert_int_equal(RTE_MIN(result, 0), failed ? -ENOMEM : 0);
		if (!failed)
			break;
		assert_same_maps(object, model);
	}
	assert_true(successes > 100);
	xdpmd_object_close(model);
	xdpmd_object_close(object);
}

/* A journal that sends a frame after each single change, and refuses one of them. */
static struct {
	struct xdpmd_object *object;
	unsigned int changes;
	unsigned int refused;
	unsigned int lapses;
} spy;

static int
refuse_one(const struct xdp_change *change __rte_unused, bool alone __rte_unused)
{
	return ++spy.changes == spy.refused ? xdp_fail(ENOSPC, "the disk is full") : 0;
}

static int
send_frame(const struct xdp_change *change __rte_unused, int result)
{
	spy.lapses += run_program(spy.object, "guard") != XDP_TX;
	return result;
}

static int
none_waits(const struct xdpmd_map *map __rte_unused, xdp_entry_fn *callback __rte_unused,
	   void *context __rte_unused)
{
	return 0;
}

static int
pass_on(int result)
{
	return result;
}

static void
set_journal(const struct xdp_journal *journal)
{
	xdp_transaction_begin();
	xdp_transaction_hold();
	for (struct xdpmd_map *map = NULL; (map = xdpmd_object_next_map(spy.object, map)) != NULL;)
		xdp_watch(&map->watch);
	xdp_journal_set(journal);
	xdp_transaction_end();
}

static void
test_a_rule_in_both_files_never_lapses(void **state __rte_unused)
{
	static const struct xdp_journal journal = {refuse_one, send_frame, pass_on, none_waits};
	struct xdpmd_object *model = load_rules(rules(2, ""));

	spy.object = load_rules(rules(2, ""));
	set_journal(&journal);
	for (spy.refused = 1; replace(spy.object, rules(4, "")) < 0; spy.refused++) {
		assert_contains(xdpmd_last_error(), "the disk is full");
		assert_same_maps(spy.object, model);
		spy.changes = 0;
	}
	assert_true(spy.refused > 50 && spy.refused > spy.changes);
	/* This is another spelling of the trie's rule. */
	spy.refused = 0;
	assert_ok(replace(spy.object, rules(2, ", 'trie': [{'key': '10.9.0.0/12', 'value': 9}]")));
	set_journal(NULL);
	assert_int_equal(spy.lapses, 0);
	xdpmd_object_close(spy.object);
	xdpmd_object_close(model);
}

static void
test_a_sparse_dump_loads_back(void **state __rte_unused)
{
	struct xdpmd_object *object = load_rules(
		"{'array': [{'key': 0, 'value': 1}, {'key': 64, 'value': 2}, {'key': 65, 'value': "
		"3},"
		"           {'key': 999, 'value': '0x8000000000000'}],"
		" 'cpu_array': [{'key': 500, 'values': [{'cpu': 0, 'value': 0}], 'other_cpus': 4}],"
		" 'hash': [{'key': 0, 'value': 0}], '@globals': {'limit': 0}}");
	char *whole = dump_of(object, NULL), *sparse = dump_with(object, NULL, XDP_DUMP_SPARSE);
	struct xdpmd_object *copies[] = {load_rules(sparse), load_rules(rules(2, ""))};

	assert_contains(sparse, "{\"key\": 0, \"value\": 1},\n    {\"key\": 64, \"value\": 2},\n");
	assert_contains(sparse, "\"cpu_array\": [\n    {\"key\": 500, ");
	assert_contains(sparse, "\"untyped\": []");
	assert_ok(replace(copies[1], sparse));
	for (size_t i = 0; i < RTE_DIM(copies); i++) {
		char *again = dump_of(copies[i], NULL);

		assert_string_equal(again, whole);
		free(again);
		xdpmd_object_close(copies[i]);
	}
	free(whole);
	free(sparse);
	xdpmd_object_close(object);
}

static void
test_sums_outgrow_their_fields(void **state __rte_unused)
{
	static const char *const cases[][4] = {
		{"cpu_hash", "2", "3", "\"summed\": true, \"value\": 5}"},
		{"cpu_hash", "999999999", "1", "\"value\": 1000000000}"},
		{"cpu_hash", "18446744073709551615", "18446744073709551615",
		 "\"value\": 36893488147419103230}"},
		{"untyped", "'ffffffff0100000000000000'", "'020000000100000000000000'",
		 "\"value\": [4294967297, 2, 0]}"},
		{"totals",
		 "{'narrow': [255, 1], 'level': -128, 'low': 7, 'seen': true, 'port': 'htons(53)',"
		 " 'peer': '10.0.0.1', 'balance': 3000000000}",
		 "{'narrow': [255, 2], 'level': -128, 'low': 7, 'high': 1, 'seen': true,"
		 " 'peer': '10.0.0.2', 'name': 'eth', 'balance': -1}",
		 "{\"narrow\": [510, 3], \"level\": -256, \"low\": 14, \"high\": 1, \"seen\": "
		 "true, "
		 "\"port\": \"htons(53)\", \"peer\": null, \"name\": \"eth\", \"bytes\": 0, "
		 "\"balance\": 2999999999}"},
		{"totals", "{'balance': -3000000000}", "{'balance': 1}",
		 "\"balance\": -2999999999}"},
		{"totals", "{'balance': -1000000000}", "{'balance': 1}",
		 "\"balance\": -999999999}"},
		{"totals", "{'balance': -9223372036854775807}", "{'balance': -9223372036854775807}",
		 "\"balance\": -18446744073709551614}"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		char text[TEXT_SIZE] = "";

		append(text,
		       "{'%s': [{'key': 0, 'other_cpus': 0,"
		       " 'values': [{'cpu': 0, 'value': %s}, {'cpu': 1, 'value': %s}]}]}",
		       cases[i][0], cases[i][1], cases[i][2]);

		struct xdpmd_object *object = load_rules(text), *copy = open_object("replace");
		char *dump = dump_with(object, cases[i][0], XDP_DUMP_SUM);

		assert_contains(dump, cases[i][3]);
		assert_fails(set_maps(copy, dump), EINVAL, "sums cannot be loaded");
		free(dump);
		xdpmd_object_close(copy);
		xdpmd_object_close(object);
	}
}

/* 74 and 202 are xdp-filter's flags 10, with 1 and 3 hits. */
#define ONE_CPU "'values': [{'cpu': 0, 'value': 74}]"
#define MORE_CPUS                                                                                  \
	"'values': [{'cpu': 0, 'value': 74}, {'cpu': LAST, 'value': 202}, {'cpu': 999, 'value': "  \
	"10}]"

static void
test_other_cpus_get_what_the_file_says(void **state __rte_unused)
{
	static const struct {
		const char *choice, *members;
		uint64_t last;
		const char *warning;
	} cases[] = {
		{NULL, "'value': 74", 74},
		{NULL, ONE_CPU ", 'other_cpus': 10", 10},
		{NULL, "'other_cpus': 10, " ONE_CPU, 10},
		{"'common'", ONE_CPU ", 'other_cpus': 0", 0},
		{NULL, ONE_CPU, 0, "rules.json: map cpu_hash has no values for CPU"},
		{"{'lru': 'common'}", ONE_CPU, 0, "\"@other_cpus\": \"common\""},
		{"'zero'", ONE_CPU, 0},
		{"'common'", ONE_CPU, 74},
		{"{'cpu_hash': {'mask': 63}}", ONE_CPU, 10},
		{NULL, "'values': [{'cpu': 0, 'value': 74}, {'cpu': 999, 'value': 0}]", 0},
		{"'common'", "'values': [{'cpu': 0, 'value': 74}, {'cpu': 999, 'value': 10}]", 10},
		{"'zero'", MORE_CPUS, 202, "map cpu_hash: values for CPUs that this process lacks"},
		{NULL, MORE_CPUS ", 'other_cpus': 10", 10, "are left out"},
	};
	unsigned int last = xdpmd_cpu_count() - 1;
	uint64_t values[RTE_MAX_LCORE + 1];

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		char text[TEXT_SIZE] = "{", number[16], *name;

		if (cases[i].choice != NULL)
			append(text, "'@other_cpus': %s, ", cases[i].choice);
		append(text, "'cpu_hash': [{'key': 1, %s}, {'key': 2, 'values': []}]}",
		       cases[i].members);
		snprintf(number, sizeof(number), "%4u", last);
		name = strstr(text, "LAST");
		if (name != NULL)
			memcpy(name, number, strlen("LAST"));

		struct xdpmd_object *object = load_rules(text);

		assert_ok(xdpmd_map_lookup(map_of(object, "cpu_hash"), &(uint32_t){1}, values));
		assert_int_equal(values[0], 74);
		assert_int_equal(values[last], cases[i].last);
		assert_ok(xdpmd_map_lookup(map_of(object, "cpu_hash"), &(uint32_t){2}, values));
		assert_int_equal(values[0] | values[last], 0);
		if (cases[i].warning != NULL)
			assert_contains(warnings, cases[i].warning);
		else
			assert_string_equal(warnings, "");
		xdpmd_object_close(object);
	}
}

static void
test_refuses_unclear_choices(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{"{'@other_cpus': 'all'}", "@other_cpus: must be \"common\", \"zero\""},
		{"{'@other_cpus': {'cpu_hash': 63}}", "cpu_hash: must be \"common\""},
		{"{'@other_cpus': {'cpu_has': 'zero'}}", "did you mean \"cpu_hash\"?"},
		{"{'@other_cpus': {'cpu_hash': {'mask': -1}}, 'cpu_hash': []}",
		 "mask: -1 does not fit"},
		{"{'@other_cpus': 'zero', '@other_cpus': 'zero'}", "is given twice"},
		{"{'cpu_hash': [], '@other_cpus': 'common'}", "must come before the maps"},
		{"{'hash': [{'key': 1, 'value': 1, 'other_cpus': 1}]}", "not per-CPU"},
		{"{'cpu_hash': [{'key': 1, 'value': 1, 'other_cpus': 1}]}", "but no \"values\""},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct xdpmd_object *object = open_object("replace");

		assert_true(set_maps(object, cases[i][0]) < 0);
		assert_contains(xdpmd_last_error(), cases[i][1]);
		xdpmd_object_close(object);
	}
}

int
test_rules(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_replaces_full_maps_of_every_type),
		cmocka_unit_test(test_a_failed_replacement_changes_nothing),
		cmocka_unit_test(test_a_rule_in_both_files_never_lapses),
		cmocka_unit_test(test_a_sparse_dump_loads_back),
		cmocka_unit_test(test_sums_outgrow_their_fields),
		cmocka_unit_test(test_other_cpus_get_what_the_file_says),
		cmocka_unit_test(test_refuses_unclear_choices),
	};

	return cmocka_run_group_tests_name("rules", tests, set_up, tear_down);
}
