/* SPDX-License-Identifier: BSD-3-Clause */

#include "tests.h"
#include "xdp/base/error.h"
#include "xdp/base/interface.h"
#include "xdp/loader/loader.h"
#include "xdp/maps/map.h"
#include "xdp/values/json.h"
#include "xdp/route/routes.h"

static struct xdp_interface port = {.ifindex = 7, .name = "net_test0"};
static struct xdp_interface socket_port = {.ifindex = 8, .name = "net_xsk0", .is_socket = true};

static const char every_form[] =
	"{'@comment': ['anything'],"
	" '@globals': {'stage': 2, 'fallback': 11, 'home': '10.0.0.0/8'},"
	" 'rules': [{'key': 1, 'value': {'action': 'DENY'}}],"
	" 'unsized': {'max_entries': 3, 'entries': [{'value': 5, 'key': 4}]},"
	" 'numbers': [{'key': 1, 'value': 10}],"
	" 'counters': [{'key': 1, 'value': 6}, {'key': 2, 'values': [{'cpu': 1, 'value': 8}]}],"
	" 'a_rather_long_a': [{'key': 1, 'value': -1}],"
	" 'prefixes4': [{'key': '10.1.0.0/16', 'value': 1}],"
	" 'untyped': [{'key': 1, 'value': 2}],"
	" 'backlog': [{'value': 1}, {'value': 2}],"
	" 'stages': [{'key': 2, 'value': 'second_stage'}],"
	" 'ports': [{'key': 0, 'value': 'net_test0'}, {'key': 1, 'value': 7},"
	"           {'key': 2, 'value': {'port': 'net_test0', 'program': 'on_egress'}}],"
	" 'cpus': [{'key': 0, 'value': 64}, {'key': 1, 'value': {'qsize': 32, 'program': "
	"'on_cpu'}}],"
	" 'sockets': [{'key': 3, 'value': 'net_xsk0'}],"
	" 'tenants': [{'key': 1, 'value': 'numbers'},"
	"             {'key': 2, 'value': {'max_entries': 9, 'entries': [{'key': 3, 'value': "
	"30}]}}]}";

static int
add_interfaces(void **state __rte_unused)
{
	return xdp_interface_add(&port) < 0 || xdp_interface_add(&socket_port) < 0;
}

static int
remove_interfaces(void **state __rte_unused)
{
	xdp_interface_remove(&port, xdp_maps_forget_interface);
	xdp_interface_remove(&socket_port, xdp_maps_forget_interface);
	return 0;
}

/* The first 8 bytes of a value, from the given offset. */
static uint64_t
value_at(struct xdpmd_map *map, uint32_t key, size_t offset)
{
	uint8_t *value = calloc(1, xdpmd_map_buffer_size(map) + sizeof(uint64_t));
	uint64_t number;

	assert_non_null(value);
	assert_ok(xdpmd_map_lookup(map, &key, value));
	memcpy(&number, value + offset, sizeof(number));
	free(value);
	return number;
}

static uint64_t
id_of(const struct xdpmd_object *object, const char *program)
{
	return xdp_program_code(xdpmd_object_find_program(object, program))->resource.id;
}

static void
check_every_form(struct xdpmd_object *object)
{
	struct xdpmd_map *inner = xdp_map_inner(map_of(object, "tenants"), &(uint32_t){2});
	size_t last_cpu = (xdpmd_cpu_count() - 1) * sizeof(uint64_t);
	uint16_t first;

	assert_int_equal(run_program(object, NULL), 22);
	assert_int_equal(value_at(map_of(object, ".rodata"), 0, 0), 11);
	assert_int_equal(value_at(map_of(object, ".data.home"), 0, 0), 0x0a00000008);
	assert_int_equal(value_at(map_of(object, "rules"), 1, 16), 2);
	assert_int_equal(xdpmd_map_max_entries(map_of(object, "unsized")), 3);
	assert_int_equal(value_at(map_of(object, "unsized"), 4, 0), 5);
	assert_int_equal(value_at(map_of(object, "counters"), 1, 0), 6);
	assert_int_equal(value_at(map_of(object, "counters"), 1, last_cpu), 6);
	assert_int_equal(value_at(map_of(object, "counters"), 2, 0), 0);
	assert_int_equal(value_at(map_of(object, "counters"), 2, 8), 8);
	assert_int_equal(value_at(map_of(object, "a_rather_long_array_name"), 1, 0), UINT32_MAX);
	assert_ok(xdpmd_map_lookup(map_of(object, "backlog"), NULL, &first));
	assert_int_equal(first, 1);
	assert_int_equal(value_at(map_of(object, "ports"), 0, 0), 7);
	assert_int_equal(value_at(map_of(object, "ports"), 1, 0), 7);
	assert_int_equal(value_at(map_of(object, "ports"), 2, 0),
			 id_of(object, "on_egress") << 32 | 7);
	assert_int_equal(value_at(map_of(object, "cpus"), 0, 0), 64);
	assert_int_equal(value_at(map_of(object, "cpus"), 1, 0),
			 id_of(object, "on_cpu") << 32 | 32);
	assert_int_equal(xdp_map_target(map_of(object, "sockets"), 3)->value, 8);
	assert_ptr_equal(xdp_map_inner(map_of(object, "tenants"), &(uint32_t){1}),
			 map_of(object, "numbers"));
	assert_int_equal(xdpmd_map_max_entries(inner), 9);
	assert_int_equal(value_at(inner, 3, 0), 30);
}

static void
test_stores_every_form_and_dumps_it_back(void **state __rte_unused)
{
	struct xdpmd_object *object = load_forms(every_form);

	check_every_form(object);

	char *dump = dump_of(object, NULL);
	struct xdpmd_object *copy = load_forms(dump);

	assert_contains(dump, "{\"key\": \"10.1.0.0/16\", \"value\": 1}");
	assert_int_equal(value_at(map_of(copy, ".bss"), 0, 0), 1);
	check_every_form(copy);
	free(dump);
	xdpmd_object_close(copy);
	xdpmd_object_close(object);
}

static void
test_takes_what_bpftool_prints(void **state __rte_unused)
{
	struct xdpmd_object *object = load_forms(
		"\xef\xbb\xbf{\r\n'counters': [{'key':['0x01','0x00','0x00','0x00'],'values':["
		"{'cpu':0,'value':['0x02','0x00','0x00','0x00']},"
		"{'cpu':1,'value':['0x0A','0x00','0x00','0x00']},"
		"{'cpu':4000,'value':['0x00','0x00','0x00','0x00']}],"
		"'formatted':{'key':1,'values':[{'cpu':0,'value':{'':{},'':99999999999999999999}}]}"
		"}],\r\n"
		"'ports': [{'key':['0x00','0x00','0x00','0x00'],'value':{'error':'No such file or "
		"directory'}},"
		"{'key':1,'value':{'ifindex':7,'bpf_prog':{'fd':0,'id':0}}}],\r\n"
		"'other_na.rodata': "
		"[{'key':['0x00','0x00','0x00','0x00'],'value':['0x05','0x00','0x00','0x00']}]}"
		"\r\n");

	assert_int_equal(value_at(map_of(object, "counters"), 1, 0), 2);
	assert_int_equal(value_at(map_of(object, "counters"), 1, 8), 10);
	assert_null(xdp_map_target(map_of(object, "ports"), 0));
	assert_int_equal(value_at(map_of(object, "ports"), 1, 0), 7);
	assert_int_equal(run_program(object, "first_stage"), 5);
	xdpmd_object_close(object);
}

static void
test_errors_name_the_line_map_and_entry(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{"{\n'numbers': [\n{'key': 1, 'value': 1},\n{'key': 'x', 'value': 1}]}",
		 "rules.json:4: map numbers: entry 2: key: \"x\" is not"},
		{"{'number': []}",
		 "rules.json:1: there is no map \"number\"; did you mean \"numbers\"?"},
		{"{'zzz': []}", "there is no map \"zzz\"; there are: "},
		{"{'stage': 1}", "stage is a variable, not a map"},
		{"{'@globals': {'stages': 1}}", "did you mean \"stage\"?"},
		{"{'@global': {}}", "there are @globals"},
		{"[{'key': 1, 'value': 1}]", "needs the name of its map"},
		{"{'numbers': [{'key': 1}]}", "entry 1: has no \"value\""},
		{"{'numbers': [{'value': 1}]}", "entry 1: has no \"key\""},
		{"{'numbers': [{'key': 1, 'key': 2}]}", "key: is given twice"},
		{"{'numbers': [{'key': 1, 'vaule': 2}]}", "vaule: is unknown"},
		{"{'numbers': [{'key': 1, 'values': []}]}", "not per-CPU"},
		{"{'numbers': {'key': 1, 'value': 2}}", "a map takes a list of entries"},
		{"{'numbers': {'max_entries': -1}}", "max_entries: is not from 0"},
		{"{'numbers': [],}", "no comma before }"},
		{"{// why\n}", "JSON has no comments"},
		{"{'numbers': [{'key': [1,", "the text ends inside this value"},
		{"{} {}", "expected the end of the text"},
		{" ", "the text ends where JSON needs an object"},
		{"{'ring': [{'value': 1}]}", "holds events, not entries"},
		{"{'backlog': [{'key': 1, 'value': 1}]}", "has no keys"},
		{"{'stages': [{'key': 0, 'value': 17}]}", "a program goes by its name"},
		{"{'stages': [{'key': 0, 'value': 'third'}]}", "there is no XDP program \"third\""},
		{"{'cpus': [{'key': 0, 'value': {'program': 'on_cpu'}}]}", "needs a \"qsize\""},
		{"{'.data': [{'key': 1, 'value': 1}]}", "its only key is 0"},
		{"{'@routes': [{'prefix': '10.0.0.0/8'}]}", "@routes: entry 1: has no \"port\""},
		{"{'@routes': [{'prefix': '::/0', 'gatway': '::1'}]}", "did you mean \"gateway\"?"},
		{"{'@neighbours': [{'address': '::1', 'port': 1, 'mac': '::2'}]}",
		 "is not a MAC address"},
		/* These show only when the entry is stored. */
		{"{'a_rather_long_a': [\n{'key': 2, 'value': 1}]}",
		 "rules.json:2: map a_rather_long_array_name: key 2 is past its 2 entries"},
		{"{'ports': [{'key': 0, 'value': 'net_test1'}]}",
		 "rules.json:1: map ports: there is no xdpmd port \"net_test1\"; did you mean "
		 "\"net_test0\"?"},
		{"{'ports': [{'key': 0, 'value': {'port': 7, 'program': 'on_cpu'}}]}",
		 "xdp/devmap"},
		{"{'tenants': [{'key': 0, 'value': 'rules'}]}", "differs in its value size"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct xdpmd_object *object = open_object("forms");

		if (set_maps(object, cases[i][0]) == 0 && xdpmd_object_load(object, NULL) == 0)
			fail_msg("%s is accepted", cases[i][0]);
		assert_contains(xdpmd_last_error(), cases[i][1]);
		xdpmd_object_close(object);
	}
}

static void
test_refuses_past_its_limits(void **state __rte_unused)
{
	static const char start[] = "{'numbers': [{'key': [";
	size_t size = sizeof(start) + 2 * XDP_JSON_ITEMS_MAX + 4;
	struct xdpmd_object *object = open_object("forms");
	char *text = calloc(1, size);

	assert_non_null(text);
	memset(stpcpy(text, start), '[', XDP_JSON_DEPTH_MAX);
	assert_fails(set_maps(object, text), E2BIG, "nests deeper than the limit of 256");
	for (size_t i = strlen(start); i < size - 1; i++)
		text[i] = i % 2 == 0 ? '0' : ',';
	assert_fails(set_maps(object, text), E2BIG, "more than the limit of 2097152 items");
	free(text);
	xdpmd_object_close(object);
}

static void
test_a_faulty_file_changes_nothing(void **state __rte_unused)
{
	struct xdpmd_object *old = load_forms(every_form), *new = open_object("forms");
	char *before = dump_of(old, NULL);

	assert_true(
		set_maps(new, "{'@globals': {'stage': 0}, 'rules': {'max_entries': 1}, 'x': []}") <
		0);
	assert_ok(set_maps(new,
			   "{'rules': [{'key': 1, 'value': {}}, {'key': 1, 'value': {'low': 1}}],"
			   " 'prefixes4': [{'key': '10.1.2.0/24', 'value': 2}],"
			   " 'ports': [{'key': 2, 'value': 7}, {'key': 3, 'value': 7}],"
			   " 'tenants': [{'key': 1, 'value': []}],"
			   " 'numbers': [{'key': 2, 'value': 0}, {'key': 3, 'value': 0},"
			   "             {'key': 4, 'value': 0}, {'key': 5, 'value': 0}]}"));
	assert_ok(xdp_handover_plan(&(struct xdp_handover){.old = old}, new));
	assert_ptr_equal(map_of(new, "rules"), map_of(old, "rules"));
	assert_ptr_equal(map_of(new, ".data"), map_of(old, ".data"));
	assert_fails(xdpmd_object_load(new, NULL), E2BIG, "map numbers is full, with 4 entries");
	xdpmd_object_close(new);

	char *after = dump_of(old, NULL);

	assert_string_equal(after, before);
	free(before);
	free(after);
	xdpmd_object_close(old);
}

static void
test_waits_for_ports_that_come_later(void **state __rte_unused)
{
	struct xdp_interface late = {.ifindex = 9, .name = "net_late0"};
	struct xdpmd_object *object = open_object("forms");

	xdp_object_defer_interfaces(object);
	assert_ok(set_maps(
		object,
		"{'ports': [{'key': 0, 'value': 'net_late0'}], 'backlog': [{'value': 1}]}"));
	assert_ok(xdpmd_object_load(object, NULL));
	assert_fails(xdp_object_resolve_interfaces(object), ENOENT, "net_late0");
	assert_ok(xdp_interface_add(&late));
	assert_ok(xdp_object_resolve_interfaces(object));
	assert_int_equal(value_at(map_of(object, "ports"), 0, 0), 9);
	assert_ok(xdp_cli_delete(object, map_of(object, "backlog"), NULL));
	assert_int_equal(xdp_cli_delete(object, map_of(object, "backlog"), NULL), -ENOENT);
	xdp_interface_remove(&late, xdp_maps_forget_interface);
	xdpmd_object_close(object);
}

static void
test_takes_words_of_a_command_line(void **state __rte_unused)
{
	static const char *const cases[][4] = {
		{"numbers", "0x10", "0", "{\"key\": 16, \"value\": 0}\n"},
		{"numbers", "10000000", "[1,0,0,0,0,0,0,0]", "{\"key\": 10000000, \"value\": 1}\n"},
		{"a_rather_long_a", "00000000", "-5", "{\"key\": 0, \"value\": -5}\n"},
		{"neighbours", "[::1]", "2:0:0:0:0:1",
		 "{\"key\": \"::1\", \"value\": \"02:00:00:00:00:01\"}\n"},
		{"stages", "3", "second_stage", "{\"key\": 3, \"value\": \"second_stage\"}\n"},
		{"sockets", "1", "net_xsk0", "{\"key\": 1, \"value\": \"net_xsk0\"}\n"},
		{"backlog", NULL, "4", "{\"value\": 4}\n"},
	};
	struct xdpmd_object *object = load_forms("{}");

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct xdpmd_map *map = map_of(object, cases[i][0]);
		char line[128] = "";
		FILE *out = fmemopen(line, sizeof(line), "w");

		assert_ok(xdp_cli_update(object, map, cases[i][1], cases[i][2]));
		assert_ok(xdp_cli_lookup(object, map, cases[i][1], 0, out));
		assert_int_equal(fclose(out), 0);
		assert_string_equal(line, cases[i][3]);
	}
	assert_int_equal(run_program(object, "first_stage"), 22);
	assert_ok(xdp_cli_delete(object, map_of(object, "stages"), "3"));
	assert_int_equal(run_program(object, "first_stage"), 7);
	xdpmd_object_close(object);
}

static void
note_warning(void *text, const char *line)
{
	snprintf(text, 256, "%s", line);
}

static void
test_a_prefix_gets_all_of_its_routes(void **state __rte_unused)
{
	struct xdpmd_route former = {sizeof(former), AF_INET, .prefix = {11}, 8, .ifindex = 1};
	struct xdpmd_route routes[5];
	char warning[256] = "";

	assert_ok(xdpmd_route_add(&former));
	xdp_warn_watch(note_warning, warning);
	xdpmd_object_close(load_forms(
		"{'@routes': [{'prefix': '11.0.0.0/8', 'port': 2, 'metric': 10, 'weight': 2},\n"
		"{'prefix': '11.0.0.0/8', 'port': 3, 'metric': 100},\n"
		"{'prefix': '12.0.0.0/8', 'port': 4},\n"
		"{'prefix': '11.0.0.0/8', 'port': 5, 'metric': 100},\n"
		"{'prefix': '11.0.0.0/8', 'port': 6, 'metric': 10, 'weight': 1}]}"));
	xdp_warn_watch(NULL, NULL);
	assert_contains(warning, "have replaced 1, as on line 4");
	assert_int_equal(xdp_routes_read(&former, routes, RTE_DIM(routes)), 3);
	assert_int_equal(routes[0].ifindex * 100 + routes[1].ifindex * 10 + routes[2].ifindex, 265);
	assert_int_equal(routes[0].weight, 2);

	/* One route too many for a shorter prefix, which is stored later. */
	char text[8192] = "{'@routes': [{'prefix': '11.0.0.0/8', 'port': 9}";
	struct xdpmd_object *object = open_object("forms");

	for (int i = 0; i <= XDPMD_PREFIX_ROUTES_MAX; i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text),
			 ", {'prefix': '0.0.0.0/0', 'port': 9, 'metric': %d}%s", i,
			 i == XDPMD_PREFIX_ROUTES_MAX ? "]}" : "");
	assert_ok(set_maps(object, text));
	assert_fails(xdpmd_object_load(object, xdpmd_object_find_program(object, "first_stage")),
		     E2BIG, "room for 128 routes");
	assert_int_equal(xdp_routes_read(&former, routes, RTE_DIM(routes)), 3);
	assert_ok(xdpmd_route_delete(&former));
	xdpmd_object_close(object);
}

static void
test_a_refused_file_leaves_no_route(void **state __rte_unused)
{
	struct xdpmd_route old = {sizeof(old), AF_INET, .prefix = {10}, 8, .ifindex = 7};
	struct xdpmd_route fresh = {sizeof(fresh), AF_INET, .prefix = {10, 1}, 16};
	struct xdpmd_neighbour neighbour = {sizeof(neighbour), AF_INET};
	struct xdpmd_object *object = open_object("forms");

	assert_ok(xdpmd_route_add(&old));
	assert_fails(set_maps(object, "{'@routes': [{'prefix': '10.1.0.0/16', 'port': "
				      "9},\n{'prefix': '192.168.1.5/24', 'port': 9}]}"),
		     EINVAL, "rules.json:2: @routes: entry 2: the prefix has bits set");

	for (neighbour.ifindex = 1; neighbour.ifindex <= XDP_NEIGHBOURS_MAX; neighbour.ifindex++)
		assert_ok(xdpmd_neighbour_add(&neighbour));
	assert_ok(set_maps(object, "{'@routes': [{'prefix': '10.1.0.0/16', 'port': 9}, {'prefix': "
				   "'10.0.0.0/8', 'port': 8}, {'prefix': '10.0.0.0/8', 'port': 9}],"
				   " '@neighbours': [{'address': '0.0.0.0', 'port': 1, 'mac': "
				   "'02:00:00:00:00:01'},\n{'address': '10.0.0.1', 'port': 1, "
				   "'mac': '02:00:00:00:00:02'}]}"));
	assert_fails(xdpmd_object_load(object, xdpmd_object_find_program(object, "first_stage")),
		     ENOSPC, "rules.json:2: more than 65536 neighbours");
	assert_false(xdp_route_read(&fresh));
	assert_true(xdp_route_read(&old));
	assert_int_equal(old.ifindex, 7);
	neighbour.ifindex = 1;
	assert_true(xdp_neighbour_read(&neighbour));
	assert_int_equal(neighbour.mac[5], 0);
	xdpmd_object_close(object);
}

int
test_maps_file(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_stores_every_form_and_dumps_it_back),
		cmocka_unit_test(test_takes_what_bpftool_prints),
		cmocka_unit_test(test_errors_name_the_line_map_and_entry),
		cmocka_unit_test(test_refuses_past_its_limits),
		cmocka_unit_test(test_a_faulty_file_changes_nothing),
		cmocka_unit_test(test_waits_for_ports_that_come_later),
		cmocka_unit_test(test_takes_words_of_a_command_line),
		cmocka_unit_test(test_a_prefix_gets_all_of_its_routes),
		cmocka_unit_test(test_a_refused_file_leaves_no_route),
	};

	return cmocka_run_group_tests_name("maps file", tests, add_interfaces, remove_interfaces);
}
