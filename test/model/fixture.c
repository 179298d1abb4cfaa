/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/fixture.h"
#include "model/ether.h"

#define CASES_MAX 128
#define PAGE 4096
#define POLLS_MAX 1000
#define IDLE_STEPS 32

struct model_fixture fixture;

static struct CMUnitTest cases[CASES_MAX];
static size_t case_count;

static void
note_violation(void *context __attribute__((unused)), const char *message)
{
	size_t used = strlen(fixture.violations);

	snprintf(fixture.violations + used, sizeof(fixture.violations) - used, "%s\n", message);
}

static void
close_fixture(void)
{
	model_destroy(fixture.model);
	free(fixture.memory);
	fixture = (struct model_fixture){0};
}

void
fixture_open(const char *mac, const struct model_config *config)
{
	struct model_config own = config != NULL ? *config : (struct model_config){0};

	fixture_assert_clean();
	close_fixture();
	own.report = note_violation;
	assert_int_equal(model_create(model_find(mac), &own, &fixture.model), 0);
	fixture.memory = aligned_alloc(PAGE, FIXTURE_MEMORY);
	assert_non_null(fixture.memory);
	memset(fixture.memory, 0, FIXTURE_MEMORY);
	fixture.address = fixture.model->dma_base;
	assert_int_equal(
		model_map(fixture.model, fixture.address, fixture.memory, FIXTURE_MEMORY, true), 0);
}

uint64_t
fixture_alloc(size_t size, size_t alignment)
{
	size_t start = (fixture.used + alignment - 1) / alignment * alignment;

	assert_true(start + size <= FIXTURE_MEMORY);
	fixture.used = start + size;
	return fixture.address + start;
}

void *
fixture_pointer(uint64_t address)
{
	assert_true(address - fixture.address < FIXTURE_MEMORY);
	return fixture.memory + (address - fixture.address);
}

uint32_t
fixture_read(uint32_t offset)
{
	return model_read(fixture.model, 0, offset, 4);
}

void
fixture_write(uint32_t offset, uint32_t value)
{
	model_write(fixture.model, 0, offset, 4, value);
}

void
fixture_write_sized(uint32_t offset, unsigned int width, uint32_t value)
{
	model_write(fixture.model, 0, offset, width, value);
}

void
fixture_wait(uint32_t offset, uint32_t mask, uint32_t value)
{
	for (int polls = 0; polls < POLLS_MAX; polls++) {
		if ((fixture_read(offset) & mask) == value)
			return;
		model_step(fixture.model);
	}
	fail_msg("register 0x%x & 0x%x never read 0x%x", offset, mask, value);
}

void
fixture_run(void)
{
	for (int steps = 0, idle = 0; idle < IDLE_STEPS; steps++) {
		assert_true(steps < POLLS_MAX);
		idle = model_step(fixture.model) ? 0 : idle + 1;
	}
}

void
fixture_frame(uint8_t *frame, uint32_t length, unsigned int number)
{
	static const uint8_t header[MODEL_ETHER_HEADER] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2, 0,
							   0,	 0,    0,    1,	   0x88, 0xb5};

	for (uint32_t i = 0; i < length; i++)
		frame[i] =
			i < sizeof(header) ? header[i] : (uint8_t)(number + i * (1 + number / 256));
}

void
fixture_receive(unsigned int port, uint32_t length, unsigned int number)
{
	uint8_t frame[MODEL_FRAME_MAX];

	fixture_frame(frame, length, number);
	assert_true(model_wire_push(fixture.model, port, frame, length));
	fixture_run();
}

void
fixture_assert_sent(unsigned int port, uint32_t length, unsigned int number)
{
	uint8_t expected[MODEL_FRAME_MAX];
	uint8_t sent[MODEL_FRAME_MAX];

	fixture_run();
	fixture_frame(expected, length, number);
	length = model_pad(expected, length);
	assert_int_equal(model_wire_pull(fixture.model, port, sent), length);
	assert_memory_equal(sent, expected, length);
}

void
fixture_assert_silent(unsigned int port)
{
	uint8_t sent[MODEL_FRAME_MAX];

	fixture_run();
	assert_int_equal(model_wire_pull(fixture.model, port, sent), 0);
}

static int
begin_case(void **state __attribute__((unused)))
{
	close_fixture();
	set_up();
	return 0;
}

static int
end_case(void **state __attribute__((unused)))
{
	fixture_assert_clean();
	return 0;
}

void
fixture_add_case(const char *name, CMUnitTestFunction run)
{
	assert(case_count < CASES_MAX);
	cases[case_count++] = (struct CMUnitTest){name, run, begin_case, end_case};
}

int
main(void)
{
	int failed = _cmocka_run_group_tests("model", cases, case_count, NULL, NULL);

	close_fixture();
	return failed != 0 || case_count == 0;
}
