/* SPDX-License-Identifier: BSD-3-Clause */

/* The BTF type through which `events --type` shows records. */

#ifndef CONTROL_RECORD_TYPE_H
#define CONTROL_RECORD_TYPE_H

#include "xdp/values/layout.h"

/* Start with {NAME}. */
struct record_type {
	const char *name; /* as in C; "struct" and the like may be left out */
	uint32_t btf_id;  /* in which it was found */
	struct xdp_layout layout;
	uint8_t *copy;
};

/* Finds it again if the BTF, which may be NULL, is another. It must last until the next call. */
int record_type_find(struct record_type *type, const struct xdp_btf *btf);
void record_type_free(struct record_type *type);

/* Prints "type_size" and, unless the record is shorter, its JSON as the text "shown". */
void record_type_print_members(struct record_type *type, const void *record, size_t size,
			       FILE *out);

#endif
