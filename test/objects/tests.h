/* SPDX-License-Identifier: BSD-3-Clause */

/* Tests of the loader and the maps file, on the programs in test/bpf/objects. */

#ifndef TEST_OBJECTS_TESTS_H
#define TEST_OBJECTS_TESTS_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/check.h"
#include "xdp/loader/loader.h"

/* These return the number of failed tests. */
int test_damage(void);
int test_loader(void);
int test_maps_file(void);
int test_rules(void);
int test_values(void);

/* Valid until the next call. */
const char *object_path(const char *name);
struct xdpmd_object *open_object(const char *name);

/* Single quotes in `text` stand for double ones. The file is called rules.json. */
int set_maps(struct xdpmd_object *object, const char *text);

/* forms.bpf.o, loaded with that maps file. */
struct xdpmd_object *load_forms(const char *text);

struct xdpmd_map *map_of(const struct xdpmd_object *object, const char *name);

/* Loads the program, and returns its result for an IPv4 frame from 10.0.0.1 to 10.0.0.2. */
uint32_t run_program(struct xdpmd_object *object, const char *name);

/* To free(). */
char *dump_of(const struct xdpmd_object *object, const char *map);
char *dump_with(const struct xdpmd_object *object, const char *map, unsigned int flags);
char *with_double_quotes(const char *text);

#define assert_fails(call, code, message)                                                          \
	do {                                                                                       \
		assert_int_equal((call), -(code));                                                 \
		assert_contains(xdpmd_last_error(), (message));                                    \
	} while (0)

#endif
