/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes maps, and calls their helpers as a program would. */

#ifndef TEST_MAPS_FIXTURE_H
#define TEST_MAPS_FIXTURE_H

#include <errno.h>

#include "support/check.h"
#include "xdp/base/cpu.h"
#include "xdp/maps/helpers.h"
#include "xdp/maps/map.h"

#define KERNEL_ENOTSUPP 524

#define ATTR(type, ...) (&(struct xdp_map_attr){BPF_MAP_TYPE_##type, __VA_ARGS__})
#define U32(value) (&(uint32_t){value})
#define U64(value) (&(uint64_t){value})
#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))

#define assert_error(call, code, words)                                                            \
	do {                                                                                       \
		assert_int_equal(call, -(code));                                                   \
		assert_int_equal(errno, code);                                                     \
		assert_contains(xdpmd_last_error(), words);                                        \
	} while (0)

struct ipv4_prefix {
	uint32_t length;
	uint8_t bytes[4];
};

#define PREFIX(length, ...) (&(struct ipv4_prefix){length, {__VA_ARGS__}})

struct xdpmd_map *make_map(const struct xdp_map_attr *attr);
struct xdpmd_map *make_outer_map(const struct xdp_map_attr *attr, const struct xdp_map_attr *inner);

/* The calling thread's run. The tests' main thread is CPU 0. */
struct xdp_run *this_run(void);

/* Passes the run wherever the helper's description asks for it. */
int64_t call_helper(const struct xdp_helper *helper, uint64_t r1, uint64_t r2, uint64_t r3,
		    uint64_t r4);

void *program_lookup(struct xdpmd_map *map, const void *key);
int program_update(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags);
int program_delete(struct xdpmd_map *map, const void *key);

/* For values of up to 8 bytes, which must be there. */
uint64_t value_of(struct xdpmd_map *map, const void *key);

int run_bucket_tests(void);
int run_creation_tests(void);
int run_data_tests(void);
int run_event_tests(void);
int run_kernel_tests(void);
int run_model_tests(void);
int run_populate_tests(void);
int run_registry_tests(void);
int run_reuse_tests(void);
int run_slot_tests(void);
int run_thread_tests(void);

#endif
