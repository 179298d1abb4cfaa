/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel's types, as far as a program can meet them here: what CO-RE relocates against. */

#ifndef XDP_ELF_KERNEL_TYPES_H
#define XDP_ELF_KERNEL_TYPES_H

#include <stdbool.h>
#include <stdint.h>

/* Members of anonymous structures and unions count as members of the type around them. */
struct xdp_kernel_field {
	const char *name; /* NULL ends a list */
	uint16_t offset;
	uint16_t size;	/* of one element, in an array */
	uint16_t count; /* 0 unless it is an array */
	uint8_t first_bit;
	uint8_t bits; /* 0 unless it is a bit-field */
	bool is_signed;
	bool is_map_type; /* an enum bpf_map_type, which libbpf does not take for an integer */
	const struct xdp_kernel_field *fields; /* of a structure or union */
};

/* A compiler's flavour of a name, as in iphdr___old, stands for the name itself. */

/* The description of a whole structure, or NULL. */
const struct xdp_kernel_field *xdp_kernel_struct(const char *name);

/* Unique and not 0. */
uint32_t xdp_kernel_struct_id(const struct xdp_kernel_field *type);

/* NULL past the last. */
const struct xdp_kernel_field *xdp_kernel_struct_by_id(uint32_t id);

const struct xdp_kernel_field *xdp_kernel_member(const struct xdp_kernel_field *type,
						 const char *name);

bool xdp_kernel_has_enum(const char *name);
bool xdp_kernel_enumerator(const char *name, uint32_t *value);

/* The length of a name without its flavour. */
unsigned int xdp_unflavoured_length(const char *name);

#endif
