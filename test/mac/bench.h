/* SPDX-License-Identifier: BSD-3-Clause */

/* A strict model with memory and no driver, for tests that commit a driver's mistakes. */

#ifndef TEST_MAC_BENCH_H
#define TEST_MAC_BENCH_H

#include "model/host.h"
#include "support/check.h"

#define BENCH_MEMORY (1024 * 1024)

struct bench {
	struct model *model;
	uint8_t *memory;  /* zeroed, one cached window */
	uint64_t address; /* of the memory on the bus: the model's dma_base */
	size_t used;
	char violations[4096]; /* the messages since the last check, a line each */
};

/* `config` may be NULL. Its report and context are the bench's. */
struct bench *bench_create(const struct model_type *type, const struct model_config *config);
void bench_destroy(struct bench *bench);

/* Returns the bus address of fresh memory. */
uint64_t bench_alloc(struct bench *bench, size_t size, size_t alignment);
void *bench_pointer(struct bench *bench, uint64_t address);

/* Region 0, 32 bits. */
uint32_t bench_read(struct bench *bench, uint32_t offset);
void bench_write(struct bench *bench, uint32_t offset, uint32_t value);

/* Reads and steps until (register & mask) == value, or fails the test. */
void bench_wait(struct bench *bench, uint32_t offset, uint32_t mask, uint32_t value);

/* Steps until the model has stayed idle for a while. */
void bench_run(struct bench *bench);

/* A broadcast frame whose bytes follow from `number`. */
void bench_frame(uint8_t *frame, uint32_t length, unsigned int number);

/* Puts that frame on the wire, and runs the model. */
void bench_receive(struct bench *bench, unsigned int port, uint32_t length, unsigned int number);

/* Runs the model, and fails unless that frame is the next that it sent. */
void bench_assert_sent(struct bench *bench, unsigned int port, uint32_t length,
		       unsigned int number);
void bench_assert_silent(struct bench *bench, unsigned int port);

#define bench_assert_clean(bench) assert_string_equal((bench)->violations, "")

/* Fails unless a violation with these words was raised, and forgets all so far. */
#define bench_assert_refused(bench, words)                                                         \
	do {                                                                                       \
		assert_contains((bench)->violations, words);                                       \
		(bench)->violations[0] = '\0';                                                     \
	} while (0)

#endif
