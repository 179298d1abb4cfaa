/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/elf/elf_file.h"

#include <errno.h>
#include <gelf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_byteorder.h>
#include <rte_common.h>

#include "xdp/base/error.h"

#define SNIFF_SIZE 512
#define BITCODE_MAGIC "BC\xc0\xde"
#define ARCHIVE_MAGIC "!<arch>\n"
#define COMPILE_HINT "compile it with clang -target bpf -O2 -g -c"

int
xdp_fail_damaged(const char *format, ...)
{
	char text[XDP_ERROR_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return xdp_fail(ENOEXEC, "the object file is damaged: %s", text);
}

static int
fail_truncated(size_t size)
{
	return xdp_fail(ENOEXEC, "the object file is truncated: it ends after %zu bytes", size);
}

static bool
starts_with(const char *image, size_t size, const char *magic)
{
	return size >= strlen(magic) && memcmp(image, magic, strlen(magic)) == 0;
}

static int
fail_not_elf(const char *image, size_t size)
{
	if (starts_with(image, size, BITCODE_MAGIC))
		return xdp_fail(ENOEXEC, "is LLVM bitcode, not a BPF object file: " COMPILE_HINT);
	if (starts_with(image, size, ARCHIVE_MAGIC))
		return xdp_fail(ENOEXEC, "is an archive, not a BPF object file");
	if (memchr(image, '\0', RTE_MIN(size, (size_t)SNIFF_SIZE)) == NULL)
		return xdp_fail(ENOEXEC, "is text, not a BPF object file: "
					 "if it is C source, " COMPILE_HINT);
	return xdp_fail(ENOEXEC, "is not an ELF file, and so not a BPF object file");
}

/* What libelf would refuse in less helpful words. */
static int
check_header(const char *image, size_t size)
{
	Elf64_Ehdr header;

	if (memcmp(image, ELFMAG, RTE_MIN(size, (size_t)SELFMAG)) != 0)
		return fail_not_elf(image, size);
	if (size < sizeof(header))
		return fail_truncated(size);
	memcpy(&header, image, sizeof(header));

	bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	uint16_t machine = big_endian ? rte_bswap16(header.e_machine) : header.e_machine;

	/* Old compilers named no machine. */
	if (machine != EM_BPF && machine != EM_NONE)
		return xdp_fail(ENOEXEC,
				"is built for a host processor (ELF machine %u), "
				"not for BPF: " COMPILE_HINT,
				machine);
	if (big_endian)
		return xdp_fail(ENOEXEC,
				"is a big-endian BPF object: compile it with -target bpfel");
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_REL)
		return xdp_fail(ENOEXEC, "is not a relocatable 64-bit ELF file: " COMPILE_HINT);
	if (header.e_shnum == 0 || header.e_shnum > XDP_ELF_SECTIONS_MAX)
		return xdp_fail(E2BIG, "has no sections, or more than the limit of %u",
				XDP_ELF_SECTIONS_MAX);
	if (header.e_shoff > size || header.e_shnum * sizeof(Elf64_Shdr) > size - header.e_shoff)
		return fail_truncated(size);
	if (header.e_shoff % sizeof(uint64_t) != 0)
		return xdp_fail_damaged("its section headers are not aligned");
	return 0;
}

static int
read_section_header(const struct xdp_elf *elf, uint32_t index, GElf_Shdr *header)
{
	if (gelf_getshdr(elf_getscn(elf->handle, index), header) == NULL)
		return xdp_fail_damaged("section %u: %s", index, elf_errmsg(-1));
	return 0;
}

static int
read_name(const struct xdp_elf *elf, size_t table, uint32_t offset, const char **name)
{
	const struct xdp_section *strings = &elf->sections[table < elf->section_count ? table : 0];

	if (strings->bytes == NULL || offset >= strings->size ||
	    strings->bytes[strings->size - 1] != '\0')
		return xdp_fail_damaged("a name lies outside its string table");
	*name = strings->bytes + offset;
	if (strnlen(*name, XDP_ELF_NAME_MAX) == XDP_ELF_NAME_MAX)
		return xdp_fail(E2BIG, "the name %.40s... is over the limit of %u bytes", *name,
				XDP_ELF_NAME_MAX - 1);
	return 0;
}

static int
locate_sections(struct xdp_elf *elf, size_t file_size)
{
	uint64_t total = 0;

	for (uint32_t i = 1; i < elf->section_count; i++) {
		struct xdp_section *section = &elf->sections[i];
		GElf_Shdr header;

		if (read_section_header(elf, i, &header) < 0)
			return xdp_failure();
		if (header.sh_size > INT32_MAX)
			return xdp_fail_damaged("section %u is larger than 2 GiB", i);
		section->size = header.sh_size;
		if (header.sh_type == SHT_NOBITS)
			continue;
		if (header.sh_offset > file_size || header.sh_size > file_size - header.sh_offset)
			return fail_truncated(file_size);
		/* Otherwise a small file could cause much work. */
		total += header.sh_size;
		if (total > file_size)
			return xdp_fail_damaged("its sections overlap");
		section->bytes = elf->image + header.sh_offset;
		section->is_code = header.sh_type == SHT_PROGBITS && header.sh_size > 0 &&
				   (header.sh_flags & SHF_EXECINSTR);
		if (header.sh_type == SHT_REL && header.sh_info < elf->section_count)
			elf->sections[header.sh_info].relocations = i;
	}
	return 0;
}

static int
compare_symbols(const void *left, const void *right)
{
	const struct xdp_symbol *a = *(struct xdp_symbol *const *)left;
	const struct xdp_symbol *b = *(struct xdp_symbol *const *)right;
	int order = strcmp(a->name, b->name);

	if (order != 0 || a->section == XDP_ELF_ANY_SECTION)
		return order;
	return (a->section > b->section) - (a->section < b->section);
}

static int
read_symbol(struct xdp_elf *elf, Elf_Data *data, uint32_t strings, uint32_t index)
{
	struct xdp_symbol *symbol = &elf->symbols[index];
	GElf_Sym raw;

	if (gelf_getsym(data, index, &raw) == NULL)
		return xdp_fail_damaged("symbol %u: %s", index, elf_errmsg(-1));
	if (raw.st_value > INT32_MAX || raw.st_size > INT32_MAX)
		return xdp_fail_damaged("symbol %u is out of range", index);
	symbol->section = raw.st_shndx < elf->section_count ? raw.st_shndx : 0;
	symbol->offset = raw.st_value;
	symbol->size = raw.st_size;
	symbol->type = GELF_ST_TYPE(raw.st_info);
	symbol->binding = GELF_ST_BIND(raw.st_info);
	elf->symbols_by_name[index] = symbol;
	return read_name(elf, strings, raw.st_name, &symbol->name);
}

static int
read_symbols(struct xdp_elf *elf, uint32_t table, uint32_t strings)
{
	uint32_t count = elf->sections[table].size / sizeof(Elf64_Sym);
	Elf_Data *data = elf_getdata(elf_getscn(elf->handle, table), NULL);

	if (data == NULL || count == 0 || elf->symbols != NULL)
		return xdp_fail_damaged("its symbol table is unreadable");
	if (count > XDP_ELF_SYMBOLS_MAX)
		return xdp_fail(E2BIG, "has %u symbols, over the limit of %u", count,
				XDP_ELF_SYMBOLS_MAX);
	elf->symbols = calloc(count, sizeof(*elf->symbols));
	elf->symbols_by_name = calloc(count, sizeof(*elf->symbols_by_name));
	if (elf->symbols == NULL || elf->symbols_by_name == NULL)
		return xdp_fail_memory();
	for (uint32_t i = 0; i < count; i++)
		if (read_symbol(elf, data, strings, i) < 0)
			return xdp_failure();
	elf->symbol_count = count;
	qsort(elf->symbols_by_name, count, sizeof(*elf->symbols_by_name), compare_symbols);
	return 0;
}

static int
name_sections_and_symbols(struct xdp_elf *elf)
{
	size_t strings;

	if (elf_getshdrstrndx(elf->handle, &strings) < 0)
		return xdp_fail_damaged("%s", elf_errmsg(-1));
	elf->sections[0].name = "";
	for (uint32_t i = 1; i < elf->section_count; i++) {
		GElf_Shdr header;

		if (read_section_header(elf, i, &header) < 0 ||
		    read_name(elf, strings, header.sh_name, &elf->sections[i].name) < 0)
			return xdp_failure();
		if (header.sh_type == SHT_SYMTAB && read_symbols(elf, i, header.sh_link) < 0)
			return xdp_failure();
	}
	return 0;
}

int
xdp_elf_open(struct xdp_elf *elf, char *image, size_t size)
{
	size_t count;

	elf->image = image;
	if (check_header(image, size) < 0)
		return xdp_failure();
	elf_version(EV_CURRENT);
	elf->handle = elf_memory(image, size);
	if (elf->handle == NULL || elf_getshdrnum(elf->handle, &count) < 0 || count == 0)
		return xdp_fail_damaged("%s", elf_errmsg(-1));
	elf->sections = calloc(count, sizeof(*elf->sections));
	if (elf->sections == NULL)
		return xdp_fail_memory();
	elf->section_count = count;
	if (locate_sections(elf, size) < 0)
		return xdp_failure();
	return name_sections_and_symbols(elf);
}

void
xdp_elf_close(struct xdp_elf *elf)
{
	elf_end(elf->handle);
	free(elf->symbols_by_name);
	free(elf->symbols);
	free(elf->sections);
}

uint32_t
xdp_elf_find_section(const struct xdp_elf *elf, const char *name)
{
	for (uint32_t i = 1; i < elf->section_count; i++)
		if (strcmp(elf->sections[i].name, name) == 0)
			return i;
	return 0;
}

struct xdp_symbol *
xdp_elf_find_symbol(const struct xdp_elf *elf, const char *name, uint32_t section)
{
	const struct xdp_symbol wanted = {.name = name, .section = section};
	const struct xdp_symbol *key = &wanted;

	if (elf->symbol_count == 0)
		return NULL;

	struct xdp_symbol **found = bsearch(&key, elf->symbols_by_name, elf->symbol_count,
					    sizeof(*found), compare_symbols);

	return found != NULL ? *found : NULL;
}

bool
xdp_section_in_family(const char *section, const char *name, char separator)
{
	size_t length = strlen(name);

	return strncmp(section, name, length) == 0 &&
	       (section[length] == '\0' || section[length] == separator);
}

int
xdp_elf_relocate(const struct xdp_elf *elf, const struct xdp_section *section,
		 xdp_relocation_fn *callback, void *context)
{
	if (section->relocations == 0)
		return 0;

	Elf_Data *data = elf_getdata(elf_getscn(elf->handle, section->relocations), NULL);
	uint32_t count = elf->sections[section->relocations].size / sizeof(Elf64_Rel);

	for (uint32_t i = 0; i < count; i++) {
		GElf_Rel relocation;

		if (gelf_getrel(data, i, &relocation) == NULL ||
		    GELF_R_SYM(relocation.r_info) >= elf->symbol_count ||
		    section->size < sizeof(uint64_t) ||
		    relocation.r_offset > section->size - sizeof(uint64_t))
			return xdp_fail_damaged("relocation %u of section %s is out of range", i,
						section->name);

		int result = callback(context, section, relocation.r_offset,
				      &elf->symbols[GELF_R_SYM(relocation.r_info)]);

		if (result < 0)
			return result;
	}
	return 0;
}
