/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the code of an object, and tells which of its functions are XDP programs. */

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/base/names.h"
#include "xdp/compiler/lower/link.h"
#include "xdp/loader/elf/guests.h"
#include "xdp/loader/elf/parts.h"
#include "xdp/vm/test_run.h"

/* How libbpf and iproute2 start the section names of other types of program. */
static const char *const foreign_sections[] = {
	"action",
	"cgroup",
	"cgroup_skb",
	"classifier",
	"fentry",
	"fexit",
	"flow_dissector",
	"fmod_ret",
	"freplace",
	"iter",
	"kprobe",
	"kretprobe",
	"kretsyscall",
	"ksyscall",
	"lirc_mode2",
	"lsm",
	"lsm_cgroup",
	"lwt_in",
	"lwt_out",
	"lwt_seg6local",
	"lwt_xmit",
	"netfilter",
	"netkit",
	"perf_event",
	"raw_tp",
	"raw_tracepoint",
	"sk_lookup",
	"sk_msg",
	"sk_reuseport",
	"sk_skb",
	"socket",
	"sockops",
	"struct_ops",
	"syscall",
	"tc",
	"tcx",
	"tp",
	"tp_btf",
	"tracepoint",
	"uprobe",
	"uretprobe",
	"usdt",
};

enum likeness {
	UNLIKE_FOREIGN,
	LIKE_FOREIGN, /* "tc_ingress" */
	FOREIGN,      /* "tc", "kprobe/...", "fentry.s/..." */
};

static enum likeness
foreign_likeness(const char *section)
{
	enum likeness likeness = UNLIKE_FOREIGN;

	for (size_t i = 0; i < RTE_DIM(foreign_sections); i++) {
		size_t length = strlen(foreign_sections[i]);

		if (strncmp(section, foreign_sections[i], length) != 0)
			continue;
		if (strchr("/.", section[length]) != NULL)
			return FOREIGN;
		if (!isalpha((unsigned char)section[length]))
			likeness = LIKE_FOREIGN;
	}
	return likeness;
}

/* The name of the structure that a function's first parameter points to, or "". */
static const char *
context_name(const struct xdpmd_object *object, uint32_t prototype_id)
{
	if (prototype_id == 0)
		return "";

	const struct btf *btf = object->btf->types;
	const struct btf_type *prototype = btf__type_by_id(btf, prototype_id);

	if (!btf_is_func_proto(prototype) || btf_vlen(prototype) == 0)
		return "";

	const struct btf_type *context =
		xdp_type_resolve(btf, xdp_type_pointee(btf, btf_params(prototype)->type));

	return btf_is_struct(context) || btf_is_fwd(context) ? xdp_type_name(btf, context) : "";
}

/* A section name that libbpf knows decides, then the type of the context, then the likeness. */
static bool
is_xdp(const char *section, const char *context)
{
	enum likeness likeness = foreign_likeness(section);

	if (xdp_section_in_family(section, "xdp", '/') ||
	    xdp_section_in_family(section, "xdp.frags", '/'))
		return true;
	if (likeness == FOREIGN)
		return false;
	if (*context != '\0')
		return xdp_section_in_family(context, "xdp_md", '_');
	return likeness == UNLIKE_FOREIGN;
}

static enum xdp_attach_kind
attach_kind(const char *section)
{
	static const struct {
		const char *prefix;
		enum xdp_attach_kind kind;
	} kinds[] = {
		{"xdp/devmap", XDP_ATTACH_DEVMAP}, {"xdp.frags/devmap", XDP_ATTACH_DEVMAP},
		{"xdp/cpumap", XDP_ATTACH_CPUMAP}, {"xdp.frags/cpumap", XDP_ATTACH_CPUMAP},
		{"xdp_devmap", XDP_ATTACH_DEVMAP}, {"xdp_cpumap", XDP_ATTACH_CPUMAP},
	};

	for (size_t i = 0; i < RTE_DIM(kinds); i++)
		if (xdp_section_in_family(section, kinds[i].prefix, '/'))
			return kinds[i].kind;
	return XDP_ATTACH_PORT;
}

static int
leave_out(struct xdpmd_object *object, const char *name, const char *section, const char *reason)
{
	struct xdp_left_out *list =
		realloc(object->left_out, (object->left_out_count + 1) * sizeof(*list));

	if (list == NULL)
		return xdp_fail_memory();
	object->left_out = list;
	list[object->left_out_count++] = (struct xdp_left_out){name, section, reason};
	return 0;
}

static int
add_program(struct xdpmd_object *object, const struct xdp_section *section,
	    const struct xdp_symbol *symbol)
{
	/* To libbpf, a leading question mark means "do not load unless asked". */
	const char *section_name = section->name + (section->name[0] == '?');

	if (!is_xdp(section_name, context_name(object, symbol->type_id))) {
		object->foreign_section = section_name;
		return leave_out(object, symbol->name, section_name, "it is not an XDP program");
	}
	if (object->program_count == XDP_OBJECT_PROGRAMS_MAX)
		return xdp_fail(E2BIG, "has more than the limit of %u XDP programs",
				XDP_OBJECT_PROGRAMS_MAX);

	struct xdpmd_program *programs =
		realloc(object->programs, (object->program_count + 1) * sizeof(*programs));

	if (programs == NULL)
		return xdp_fail_memory();
	object->programs = programs;
	programs[object->program_count++] = (struct xdpmd_program){
		.object = object,
		.name = symbol->name,
		.section = section_name,
		.first_insn = section->first_insn + symbol->offset / sizeof(struct bpf_insn),
		.kind = attach_kind(section_name),
		.frags = xdp_section_in_family(section_name, "xdp.frags", '/'),
	};
	return 0;
}

/* Old compilers give functions no type and no size; their labels look the same, but are local. */
static bool
is_function(const struct xdp_elf *elf, const struct xdp_symbol *symbol)
{
	return elf->sections[symbol->section].is_code &&
	       (symbol->type == STT_FUNC ||
		(symbol->type == STT_NOTYPE &&
		 (symbol->binding != STB_LOCAL || symbol->offset == 0)));
}

static int
mark_functions(struct xdpmd_object *object)
{
	const struct xdp_elf *elf = &object->elf;

	for (uint32_t i = 0; i < elf->symbol_count; i++) {
		const struct xdp_symbol *symbol = &elf->symbols[i];
		const struct xdp_section *section = &elf->sections[symbol->section];

		if (!is_function(elf, symbol))
			continue;
		if (symbol->offset >= section->size ||
		    symbol->offset % sizeof(struct bpf_insn) != 0)
			return xdp_fail_damaged("function %s is not at an instruction",
						symbol->name);
		object->notes[section->first_insn + symbol->offset / sizeof(struct bpf_insn)]
			.starts_function = true;
	}
	return 0;
}

/* Returns how many functions of the section have that visibility. */
static int
add_functions(struct xdpmd_object *object, const struct xdp_section *section,
	      const struct xdp_symbol *const *functions, size_t count, bool local)
{
	int found = 0;

	for (size_t i = 0; i < count; i++) {
		if ((functions[i]->binding == STB_LOCAL) != local)
			continue;
		if (add_program(object, section, functions[i]) < 0)
			return xdp_failure();
		found++;
	}
	return found;
}

/* The global functions of a section are its programs; failing those, its static ones. */
static int
add_section(struct xdpmd_object *object, const struct xdp_section *section,
	    const struct xdp_symbol *const *functions, size_t count)
{
	if (count == 0)
		return add_program(object, section, &(struct xdp_symbol){.name = section->name});

	int found = add_functions(object, section, functions, count, false);

	if (found == 0)
		return add_functions(object, section, functions, count, true);
	for (size_t i = 0; i < count && found > 0; i++)
		if (functions[i]->binding == STB_LOCAL &&
		    leave_out(object, functions[i]->name, section->name,
			      "it is static, and its section has a global function") < 0)
			return xdp_failure();
	return found;
}

static int
compare_places(const void *left, const void *right)
{
	const struct xdp_symbol *a = *(const struct xdp_symbol *const *)left;
	const struct xdp_symbol *b = *(const struct xdp_symbol *const *)right;

	return a->section != b->section ? (int)(a->section - b->section)
					: (int)(a->offset - b->offset);
}

/* Functions in .text are there to be called, unless the file has no other code. */
static int
find_programs(struct xdpmd_object *object)
{
	const struct xdp_elf *elf = &object->elf;
	const struct xdp_symbol **functions = calloc(elf->symbol_count + 1, sizeof(*functions));
	size_t count = 0, end = 0;
	int result = 0;

	if (functions == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < elf->symbol_count; i++)
		if (is_function(elf, &elf->symbols[i]))
			functions[count++] = &elf->symbols[i];
	qsort(functions, count, sizeof(*functions), compare_places);
	for (uint32_t i = 1; i < elf->section_count && result >= 0; i++) {
		const struct xdp_section *section = &elf->sections[i];
		bool alone = section->size == object->insn_count * sizeof(struct bpf_insn);
		size_t first = end;

		while (end < count && functions[end]->section == i)
			end++;
		if (section->is_code &&
		    (alone || !xdp_section_in_family(section->name, ".text", '.')))
			result = add_section(object, section, functions + first, end - first);
	}
	free(functions);
	return result;
}

static int
note_relocation(void *context, const struct xdp_section *section, uint32_t offset,
		const struct xdp_symbol *symbol)
{
	struct xdpmd_object *object = context;

	if (offset % sizeof(struct bpf_insn) != 0)
		return xdp_fail_damaged("a relocation of section %s is not at an instruction",
					section->name);
	object->notes[section->first_insn + offset / sizeof(struct bpf_insn)].symbol = symbol;
	return 0;
}

static int
place_sections(struct xdpmd_object *object)
{
	uint32_t count = 0;

	for (uint32_t i = 1; i < object->elf.section_count; i++) {
		struct xdp_section *section = &object->elf.sections[i];

		if (!section->is_code)
			continue;
		if (section->size % sizeof(struct bpf_insn) != 0)
			return xdp_fail_damaged("section %s ends inside an instruction",
						section->name);
		section->first_insn = count;
		count += section->size / sizeof(struct bpf_insn);
	}
	if (count > XDP_OBJECT_INSNS_MAX)
		return xdp_fail(E2BIG, "has %u instructions, over the limit of %u", count,
				XDP_OBJECT_INSNS_MAX);
	object->insns = calloc(count + 1, sizeof(*object->insns));
	object->notes = calloc(count + 1, sizeof(*object->notes));
	if (object->insns == NULL || object->notes == NULL)
		return xdp_fail_memory();
	object->insn_count = count;
	object->notes[count].starts_function = true;
	return 0;
}

int
xdp_read_code(struct xdpmd_object *object)
{
	if (place_sections(object) < 0)
		return xdp_failure();
	for (uint32_t i = 1; i < object->elf.section_count; i++) {
		const struct xdp_section *section = &object->elf.sections[i];

		if (!section->is_code)
			continue;
		memcpy(object->insns + section->first_insn, section->bytes, section->size);
		object->notes[section->first_insn].starts_function = true;
		if (xdp_elf_relocate(&object->elf, section, note_relocation, object) < 0)
			return xdp_failure();
	}
	if (mark_functions(object) < 0)
		return xdp_failure();
	return find_programs(object);
}

static int
fail_no_program(const struct xdpmd_object *object)
{
	if (object->foreign_section != NULL)
		return xdp_fail(ENOENT,
				"has no XDP program, only other types such as section \"%s\"",
				object->foreign_section);
	return xdp_fail(ENOENT, "has no XDP program");
}

/* A program that is there to be tail-called is no candidate while another is. */
static struct xdpmd_program *
find_only_program(const struct xdpmd_object *object)
{
	struct xdpmd_program *found = NULL, *outside_maps = NULL;
	struct xdp_names candidates = {0};
	unsigned int outside_count = 0;

	for (uint32_t i = 0; i < object->program_count; i++) {
		struct xdpmd_program *program = &object->programs[i];

		if (program->kind != XDP_ATTACH_PORT)
			continue;
		xdp_names_add(&candidates, program->name);
		found = program;
		if (!program->in_map) {
			outside_maps = program;
			outside_count++;
		}
	}
	if (candidates.count == 1)
		return found;
	if (outside_count == 1)
		return outside_maps;
	if (candidates.count == 0)
		xdp_fail(ENOENT, "has only programs for DEVMAP or CPUMAP entries, none for a port");
	else
		xdp_fail(EINVAL, "has several XDP programs, so name one of: %s", candidates.list);
	return NULL;
}

/* Users of iproute2 know programs by their sections. */
static struct xdpmd_program *
find_named_program(const struct xdpmd_object *object, const char *name)
{
	struct xdp_names names = {.wanted = name};
	struct xdpmd_program *in_section = NULL;
	unsigned int section_count = 0;

	for (uint32_t i = 0; i < object->program_count; i++) {
		struct xdpmd_program *program = &object->programs[i];

		if (strcmp(program->name, name) == 0)
			return program;
		if (strcmp(program->section, name) == 0) {
			in_section = program;
			section_count++;
		}
	}
	if (section_count == 1)
		return in_section;
	for (uint32_t i = 0; i < object->left_out_count; i++) {
		if (strcmp(object->left_out[i].name, name) == 0) {
			xdp_fail(ENOENT, "%s is left out: %s", name, object->left_out[i].reason);
			return NULL;
		}
	}
	for (uint32_t i = 0; i < object->program_count; i++)
		xdp_names_add(&names, object->programs[i].name);
	xdp_fail_unknown(&names, "XDP program");
	return NULL;
}

struct xdpmd_program *
xdp_object_find_program(const struct xdpmd_object *object, const char *name)
{
	if (object->program_count == 0) {
		fail_no_program(object);
		return NULL;
	}
	return name != NULL ? find_named_program(object, name) : find_only_program(object);
}

struct xdpmd_program *
xdpmd_object_find_program(const struct xdpmd_object *object, const char *name)
{
	struct xdpmd_program *program = xdp_object_find_program(object, name);

	if (program == NULL)
		xdp_fail_in(xdp_failure(), "%s", object->name);
	return program;
}

struct xdpmd_program *
xdpmd_object_next_program(const struct xdpmd_object *object, const struct xdpmd_program *previous)
{
	size_t index = previous != NULL ? previous - object->programs + 1 : 0;

	return index < object->program_count ? &object->programs[index] : NULL;
}

struct xdpmd_program *
xdp_object_program_at(const struct xdpmd_object *object, uint32_t first_insn)
{
	for (uint32_t i = 0; i < object->program_count; i++)
		if (object->programs[i].first_insn == first_insn)
			return &object->programs[i];
	return NULL;
}

const char *
xdpmd_program_name(const struct xdpmd_program *program)
{
	return program->name;
}

struct xdpmd_object *
xdpmd_program_object(const struct xdpmd_program *program)
{
	return program->object;
}

const char *
xdp_program_section(const struct xdpmd_program *program)
{
	return program->section;
}

enum xdp_attach_kind
xdp_program_kind(const struct xdpmd_program *program)
{
	return program->kind;
}

struct xdp_code *
xdp_program_code(const struct xdpmd_program *program)
{
	return program->code;
}

int
xdpmd_map_update_program(struct xdpmd_map *map, const void *key, const void *value,
			 const struct xdpmd_program *program)
{
	if (program->code == NULL)
		return xdp_fail(EINVAL, "program %s is not loaded", program->name);
	if (xdp_origin_of(program->code) != NULL)
		xdp_guest_admit(program->object, xdp_object_entry_of(program->object, map) != NULL
							 ? XDP_GUEST_AT_HOME
							 : XDP_GUEST_ABROAD);
	return xdp_map_update_code(map, key, value, program->code);
}

int
xdpmd_program_test_run(const struct xdpmd_program *program, struct xdpmd_test_run *run)
{
	struct xdp_code *code = xdp_program_code(program);

	if (code == NULL)
		return xdp_fail(EINVAL, "program %s is not loaded", xdpmd_program_name(program));
	return xdp_code_link(code) < 0 ? xdp_failure() : xdp_code_test_run(code, run);
}
