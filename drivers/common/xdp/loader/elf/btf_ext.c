/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads .BTF.ext: the source lines of instructions, and their CO-RE relocations. */

#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"

struct ext_table {
	uint32_t offset; /* from the end of the header */
	uint32_t size;
};

struct ext_header {
	uint16_t magic;
	uint8_t version;
	uint8_t flags;
	uint32_t size;
	struct ext_table functions;
	struct ext_table lines;
	struct ext_table core; /* absent from old files */
};

/* A table is the size of its records, and then for each section this and the records. */
struct ext_block {
	uint32_t section_name;
	uint32_t count;
};

/* Each starts with the offset of its instruction, in bytes. */
union ext_record {
	uint32_t offset;
	struct bpf_line_info line;
	struct bpf_core_relo core;
};

typedef int record_fn(struct xdpmd_object *object, uint32_t pc, const union ext_record *record);

struct reader {
	const char *next;
	size_t left;
};

static int
fail_range(void)
{
	return xdp_fail_damaged("its .BTF.ext section is out of range");
}

/* Copies the first `wanted` of the next `size` bytes. */
static bool
take(struct reader *reader, void *out, size_t wanted, size_t size)
{
	if (wanted > size || size > reader->left)
		return false;
	memcpy(out, reader->next, wanted);
	reader->next += size;
	reader->left -= size;
	return true;
}

static int
note_line(struct xdpmd_object *object, uint32_t pc, const union ext_record *record)
{
	struct xdp_insn_note *note = &object->notes[pc];
	uint32_t line = BPF_LINE_INFO_LINE_NUM(record->line.line_col);

	/* Line 0 marks code of the compiler's own, which is best blamed on the line before. */
	if (line == 0)
		return 0;
	note->line = line;
	note->file = btf__name_by_offset(object->btf->types, record->line.file_name_off);
	note->text = btf__name_by_offset(object->btf->types, record->line.line_off);
	return note->file != NULL && note->text != NULL ? 0 : fail_range();
}

static int
apply_core(struct xdpmd_object *object, uint32_t pc, const union ext_record *record)
{
	return xdp_apply_core(object, pc, &record->core);
}

static int
read_block(struct xdpmd_object *object, struct reader *reader, uint32_t record_size,
	   record_fn *callback)
{
	struct ext_block block;

	if (!take(reader, &block, sizeof(block), sizeof(block)))
		return fail_range();

	const char *name = btf__name_by_offset(object->btf->types, block.section_name);

	if (name == NULL)
		return fail_range();

	const struct xdp_section *section =
		&object->elf.sections[xdp_elf_find_section(&object->elf, name)];

	for (uint32_t i = 0; i < block.count; i++) {
		union ext_record record;

		if (!take(reader, &record, sizeof(record), record_size))
			return fail_range();
		/* Tools remove sections and leave their records. */
		if (!section->is_code || record.offset >= section->size)
			continue;
		if (callback(object, section->first_insn + record.offset / sizeof(struct bpf_insn),
			     &record) < 0)
			return xdp_failure();
	}
	return 0;
}

static int
read_table(struct xdpmd_object *object, struct reader body, struct ext_table table,
	   record_fn *callback)
{
	uint32_t record_size;

	if (table.size == 0)
		return 0;
	if (table.offset > body.left || table.size > body.left - table.offset)
		return fail_range();

	struct reader reader = {body.next + table.offset, table.size};

	if (!take(&reader, &record_size, sizeof(record_size), sizeof(record_size)))
		return fail_range();
	for (uint32_t blocks = 0; reader.left > 0; blocks++) {
		if (blocks == XDP_ELF_SECTIONS_MAX)
			return fail_range();
		if (read_block(object, &reader, record_size, callback) < 0)
			return xdp_failure();
	}
	return 0;
}

int
xdp_read_code_notes(struct xdpmd_object *object)
{
	const struct xdp_section *section =
		&object->elf.sections[xdp_elf_find_section(&object->elf, ".BTF.ext")];
	struct reader reader = {section->bytes, section->size};
	struct ext_header header = {0};

	if (object->btf == NULL || section->bytes == NULL || section->size == 0)
		return 0;
	if (section->size < offsetof(struct ext_header, core))
		return fail_range();
	memcpy(&header, section->bytes, offsetof(struct ext_header, core));
	if (header.magic != BTF_MAGIC ||
	    !take(&reader, &header, RTE_MIN((size_t)header.size, sizeof(header)), header.size))
		return fail_range();
	if (read_table(object, reader, header.lines, note_line) < 0)
		return xdp_failure();
	return read_table(object, reader, header.core, apply_core);
}
