/* SPDX-License-Identifier: BSD-3-Clause */

/* The sections, symbols and relocations of a BPF object file, with their bounds checked. */

#ifndef XDP_ELF_ELF_FILE_H
#define XDP_ELF_ELF_FILE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

#define XDP_ELF_SECTIONS_MAX 4096
#define XDP_ELF_SYMBOLS_MAX 262144
#define XDP_ELF_NAME_MAX 1024
#define XDP_ELF_ANY_SECTION UINT32_MAX

struct xdp_section {
	const char *name;
	const char *bytes; /* not aligned; NULL if the file holds none, as for .bss */
	uint32_t size;
	uint32_t relocations; /* the section that relocates this one, or 0 */
	bool is_code;
	/* Set by those who read the section. */
	uint32_t first_insn;
	struct xdp_object_map *map;
};

struct xdp_symbol {
	const char *name;
	uint32_t section; /* 0 if it is defined in no section */
	uint32_t offset;  /* this and the size are not checked against the section */
	uint32_t size;
	uint8_t type;
	uint8_t binding;
	/* Set by those who read the symbol. */
	bool is_kconfig;
	bool is_ksym;
	bool has_value;
	bool was_set;	  /* by a user */
	uint32_t type_id; /* in the BTF: the type of a variable, the prototype of a function */
	struct xdp_object_map *map;
};

struct xdp_elf {
	Elf *handle;
	char *image;
	struct xdp_section *sections;
	uint32_t section_count;
	struct xdp_symbol *symbols;
	struct xdp_symbol **symbols_by_name;
	uint32_t symbol_count;
};

/* `image` stays the caller's, and must outlast it. Call xdp_elf_close() after a failure too. */
int xdp_elf_open(struct xdp_elf *elf, char *image, size_t size);
void xdp_elf_close(struct xdp_elf *elf);

/* The index, or 0. */
uint32_t xdp_elf_find_section(const struct xdp_elf *elf, const char *name);
struct xdp_symbol *xdp_elf_find_symbol(const struct xdp_elf *elf, const char *name,
				       uint32_t section);

/* Whether the section is called `name`, or `name` and then `separator` and more. */
bool xdp_section_in_family(const char *section, const char *name, char separator);

typedef int xdp_relocation_fn(void *context, const struct xdp_section *section, uint32_t offset,
			      const struct xdp_symbol *symbol);

/* Stops at the first failure. Each offset leaves 8 bytes in the section. */
int xdp_elf_relocate(const struct xdp_elf *elf, const struct xdp_section *section,
		     xdp_relocation_fn *callback, void *context);

/* Fails with "the object file is damaged: ...". */
int xdp_fail_damaged(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

#endif
