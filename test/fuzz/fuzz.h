/* SPDX-License-Identifier: BSD-3-Clause */

/* Targets for libFuzzer. Each takes any bytes, and aborts where the product breaks a promise. */

#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "xdpmd.h"

typedef void fuzz_fn(const uint8_t *data, size_t size);

fuzz_fn fuzz_code, fuzz_control, fuzz_devargs, fuzz_maps_file, fuzz_netlink, fuzz_object,
	fuzz_state;

fuzz_fn fuzz_bpf, fuzz_session;

struct fuzz_target {
	const char *name;
	fuzz_fn *run;
};

/* Ends with an empty entry. */
extern const struct fuzz_target fuzz_targets[];

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

void fuzz_fail(const char *condition, const char *file, int line) __attribute__((noreturn));

/* Returns `succeeded`. A failure must have left one printable line. */
bool fuzz_outcome(bool succeeded);

/* The first call starts EAL with this one port. */
uint16_t fuzz_port(void);

/* The programs, maps and BTF of the process. */
unsigned int fuzz_count_loaded(void);

/* The object that maps files and control messages refer to. */
const char *fuzz_subject_path(void);

#endif
