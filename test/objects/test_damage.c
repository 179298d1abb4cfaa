/* SPDX-License-Identifier: BSD-3-Clause */

/* Object files that are cut short or damaged. */

#include <bpf/libbpf.h>

#include "tests.h"
#include "xdp/base/input.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/values/layout.h"

#define MUTANTS 1500

static char *
read_object(const char *name, size_t *size)
{
	char *bytes = xdp_input_read_path(object_path(name), XDP_OBJECT_SIZE_MAX, size);

	assert_non_null(bytes);
	return bytes;
}

static void
test_says_that_a_file_is_truncated(void **state __rte_unused)
{
	size_t size;
	char *bytes = read_object("iproute2", &size);

	while (--size > 0) {
		assert_null(xdpmd_object_open_memory(bytes, size, "cut.o"));
		assert_contains(xdpmd_last_error(), "cut.o: the object file is truncated");
	}
	assert_null(xdpmd_object_open_memory(bytes, 0, "cut.o"));
	assert_contains(xdpmd_last_error(), "is empty");
	assert_null(xdpmd_object_open_memory(bytes, XDP_OBJECT_SIZE_MAX + 1, "big.o"));
	assert_contains(xdpmd_last_error(), "over the limit of 64 MiB");
	free(bytes);
}

/* Makes the typedef __u32 stand for itself or for `id`. */
static void
check_broken_typedef(uint32_t id, const char *message)
{
	struct xdpmd_object *object = open_object("forms");
	const struct btf *btf = object->btf->types;
	uint32_t own_id = btf__find_by_name_kind(btf, "__u32", BTF_KIND_TYPEDEF);
	struct btf_type record = *btf__type_by_id(btf, own_id);
	size_t size;
	char *bytes = read_object("forms", &size);
	char *place = memmem(bytes, size, &record, sizeof(record));

	assert_non_null(place);
	record.type = id != 0 ? id : own_id;
	memcpy(place, &record, sizeof(record));
	assert_null(xdpmd_object_open_memory(bytes, size, "broken.o"));
	assert_contains(xdpmd_last_error(), message);
	free(bytes);
	xdpmd_object_close(object);
}

static void
test_checks_types_before_walking_them(void **state __rte_unused)
{
	check_broken_typedef(0, "a BTF type contains itself");
	/* libbpf finds this one by itself since 1.3. */
	check_broken_typedef(100000, libbpf_major_version() == 1 && libbpf_minor_version() < 3
					     ? "type 100000, which does not exist"
					     : "its BTF is unreadable");
}

/* Returns whether it loads. */
static bool
try_object(const char *bytes, size_t size)
{
	struct xdpmd_object *object = xdpmd_object_open_memory(bytes, size, "mutant.o");

	if (object == NULL)
		return false;

	bool loaded = xdpmd_object_load(object, xdpmd_object_next_program(object, NULL)) == 0;

	for (struct xdpmd_map *map = NULL;
	     loaded && (map = xdpmd_object_next_map(object, map)) != NULL;) {
		struct xdp_entry_layout layout = {0};

		assert_ok(xdp_entry_layout_init(&layout, map));
		xdp_entry_layout_free(&layout);
	}
	xdpmd_object_close(object);
	return loaded;
}

/* Most of a file is debugging information that nothing reads. */
static size_t
pick_offset(const struct xdp_elf *elf, size_t size, uint64_t *seed)
{
	const struct xdp_section *section = &elf->sections[test_random(seed) % elf->section_count];

	if (section->bytes == NULL || section->size == 0 || strstr(section->name, "debug") != NULL)
		return size - 1 - test_random(seed) % (elf->section_count * sizeof(Elf64_Shdr));
	return section->bytes - elf->image + test_random(seed) % section->size;
}

static void
test_mutants_load_or_are_refused_in_words(void **state __rte_unused)
{
	static const char *const names[] = {"forms", "iproute2", "relocations", "sections"};
	uint64_t seed = 7;

	for (size_t i = 0; i < RTE_DIM(names); i++) {
		struct xdpmd_object *original = open_object(names[i]);
		unsigned int refused = 0;
		size_t size;
		char *bytes = read_object(names[i], &size);

		for (unsigned int round = 0; round < MUTANTS / RTE_DIM(names); round++) {
			memcpy(bytes, original->elf.image, size);
			for (unsigned int changes = 1 + round % 4; changes > 0; changes--)
				bytes[pick_offset(&original->elf, size, &seed)] ^=
					1 << test_random(&seed) % 8;
			if (try_object(bytes, size))
				continue;
			refused++;
			assert_contains(xdpmd_last_error(), "mutant.o: ");
		}
		assert_in_range(refused, 10, MUTANTS / RTE_DIM(names) - 10);
		free(bytes);
		xdpmd_object_close(original);
	}
}

int
test_damage(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_says_that_a_file_is_truncated),
		cmocka_unit_test(test_checks_types_before_walking_them),
		cmocka_unit_test(test_mutants_load_or_are_refused_in_words),
	};

	return cmocka_run_group_tests_name("damaged files", tests, NULL, NULL);
}
