/* SPDX-License-Identifier: BSD-3-Clause */

#include "tests.h"
#include "xdp/base/cpu.h"
#include "xdp/loader/loader.h"

const char *
object_path(const char *name)
{
	return built("test/bpf/objects/%s.bpf.o", name);
}

struct xdpmd_object *
open_object(const char *name)
{
	struct xdpmd_object *object = xdpmd_object_open(object_path(name));

	if (object == NULL)
		fail_msg("%s", xdpmd_last_error());
	return object;
}

char *
with_double_quotes(const char *text)
{
	char *copy = strdup(text);

	for (char *quote = copy; quote != NULL && (quote = strchr(quote, '\'')) != NULL;)
		*quote = '"';
	return copy;
}

int
set_maps(struct xdpmd_object *object, const char *text)
{
	char *copy = with_double_quotes(text);

	if (copy == NULL)
		return -ENOMEM;
	return xdp_object_set_maps_text(object, copy, strlen(copy), "rules.json");
}

struct xdpmd_object *
load_forms(const char *text)
{
	struct xdpmd_object *object = open_object("forms");

	assert_ok(set_maps(object, text));
	assert_ok(xdpmd_object_load(object, xdpmd_object_find_program(object, "first_stage")));
	return object;
}

struct xdpmd_map *
map_of(const struct xdpmd_object *object, const char *name)
{
	struct xdpmd_map *map = xdpmd_object_find_map(object, name);

	if (map == NULL)
		fail_msg("%s", xdpmd_last_error());
	return map;
}

uint32_t
run_program(struct xdpmd_object *object, const char *name)
{
	static const uint8_t frame[64] = {[12] = 8, 0, 0x45, [22] = 63, 17, [26] = 10, 0,
					  0,	    1, 10,   0,		0,  2};
	struct xdpmd_test_run run = {
		.size = sizeof(run), .frame = frame, .frame_length = sizeof(frame)};
	struct xdpmd_program *program = xdpmd_object_find_program(object, name);

	if (program == NULL)
		fail_msg("%s", xdpmd_last_error());
	assert_ok(xdpmd_object_load(object, program));
	assert_ok(xdpmd_program_test_run(program, &run));
	assert_int_equal(run.faults, 0);
	return run.verdict;
}

char *
dump_with(const struct xdpmd_object *object, const char *map, unsigned int flags)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_non_null(out);
	assert_ok(xdp_dump_maps(object, map != NULL ? map_of(object, map) : NULL, flags, out));
	assert_int_equal(fclose(out), 0);
	return text;
}

char *
dump_of(const struct xdpmd_object *object, const char *map)
{
	return dump_with(object, map, 0);
}

int
main(void)
{
	if (xdp_cpu_init() < 0)
		return EXIT_FAILURE;
	xdp_cpu_bind(0);
	return test_loader() + test_values() + test_maps_file() + test_rules() + test_damage() > 0;
}
