/* SPDX-License-Identifier: BSD-3-Clause */

/* A strict model with memory and no driver, for tests that commit a driver's mistakes. */

#ifndef TEST_MODEL_FIXTURE_H
#define TEST_MODEL_FIXTURE_H

#include "model/host.h"
#include "support/check.h"

#define FIXTURE_MEMORY (1024 * 1024)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct model_fixture {
	struct model *model;
	uint8_t *memory;  /* zeroed, one cached window */
	uint64_t address; /* of the memory on the bus: the model's dma_base */
	size_t used;
	char violations[4096]; /* the messages since the last check, a line each */
};

extern struct model_fixture fixture;

/*
 * Defines a case, and adds it to its program from a constructor. The case begins with set_up(),
 * which each program defines, and fails if it ends with a violation that it has not asked for.
 */
#define MODEL_TEST(name)                                                                           \
	static void name(void **state);                                                            \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		fixture_add_case(#name, name);                                                     \
	}                                                                                          \
	static void name(void **state __attribute__((unused)))

void fixture_add_case(const char *name, CMUnitTestFunction run);
void set_up(void);

/* Replaces the model, which must be clean, with one fresh from power-on. `config` may be NULL. */
void fixture_open(const char *mac, const struct model_config *config);

/* Returns the bus address of fresh memory. */
uint64_t fixture_alloc(size_t size, size_t alignment);
void *fixture_pointer(uint64_t address);

/* Region 0, 32 bits. */
uint32_t fixture_read(uint32_t offset);
void fixture_write(uint32_t offset, uint32_t value);

/* The same with `width` bytes. */
void fixture_write_sized(uint32_t offset, unsigned int width, uint32_t value);

/* Reads and steps until (register & mask) == value, or fails the test. */
void fixture_wait(uint32_t offset, uint32_t mask, uint32_t value);

/* Steps until the model has stayed idle for a while. */
void fixture_run(void);

/* A broadcast frame whose bytes follow from `number`. */
void fixture_frame(uint8_t *frame, uint32_t length, unsigned int number);

/* Puts that frame on the wire, and runs the model. */
void fixture_receive(unsigned int port, uint32_t length, unsigned int number);

/* Runs the model, and fails unless that frame is the next that it sent. */
void fixture_assert_sent(unsigned int port, uint32_t length, unsigned int number);
void fixture_assert_silent(unsigned int port);

#define fixture_assert_clean() assert_string_equal(fixture.violations, "")

/* Fails unless a violation with these words was raised, and forgets all so far. */
#define fixture_assert_refused(words)                                                              \
	do {                                                                                       \
		assert_contains(fixture.violations, words);                                        \
		fixture.violations[0] = '\0';                                                      \
	} while (0)

#endif
