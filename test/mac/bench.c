/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>
#include <stdlib.h>

#include "mac/bench.h"
#include "model/ether.h"

#define PAGE 4096
#define POLLS_MAX 1000
#define IDLE_STEPS 32

static void
note_violation(void *context, const char *message)
{
	struct bench *bench = context;
	size_t used = strlen(bench->violations);

	snprintf(bench->violations + used, sizeof(bench->violations) - used, "%s\n", message);
}

struct bench *
bench_create(const struct model_type *type, const struct model_config *config)
{
	struct model_config own = config != NULL ? *config : (struct model_config){0};
	struct bench *bench = calloc(1, sizeof(*bench));

	assert_non_null(bench);
	own.report = note_violation;
	own.context = bench;
	assert_int_equal(model_create(type, &own, &bench->model), 0);
	bench->memory = aligned_alloc(PAGE, BENCH_MEMORY);
	assert_non_null(bench->memory);
	memset(bench->memory, 0, BENCH_MEMORY);
	bench->address = bench->model->dma_base;
	assert_int_equal(model_map(bench->model, bench->address, bench->memory, BENCH_MEMORY, true),
			 0);
	return bench;
}

void
bench_destroy(struct bench *bench)
{
	model_destroy(bench->model);
	free(bench->memory);
	free(bench);
}

uint64_t
bench_alloc(struct bench *bench, size_t size, size_t alignment)
{
	size_t start = (bench->used + alignment - 1) / alignment * alignment;

	assert_true(start + size <= BENCH_MEMORY);
	bench->used = start + size;
	return bench->address + start;
}

void *
bench_pointer(struct bench *bench, uint64_t address)
{
	assert_true(address - bench->address < BENCH_MEMORY);
	return bench->memory + (address - bench->address);
}

uint32_t
bench_read(struct bench *bench, uint32_t offset)
{
	return model_read(bench->model, 0, offset, 4);
}

void
bench_write(struct bench *bench, uint32_t offset, uint32_t value)
{
	model_write(bench->model, 0, offset, 4, value);
}

void
bench_wait(struct bench *bench, uint32_t offset, uint32_t mask, uint32_t value)
{
	for (int polls = 0; polls < POLLS_MAX; polls++) {
		if ((bench_read(bench, offset) & mask) == value)
			return;
		model_step(bench->model);
	}
	fail_msg("register 0x%x & 0x%x never read 0x%x", offset, mask, value);
}

void
bench_run(struct bench *bench)
{
	for (int steps = 0, idle = 0; idle < IDLE_STEPS; steps++) {
		assert_true(steps < POLLS_MAX);
		idle = model_step(bench->model) ? 0 : idle + 1;
	}
}

void
bench_frame(uint8_t *frame, uint32_t length, unsigned int number)
{
	static const uint8_t header[MODEL_ETHER_HEADER] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2, 0,
							   0,	 0,    0,    1,	   0x88, 0xb5};

	for (uint32_t i = 0; i < length; i++)
		frame[i] =
			i < sizeof(header) ? header[i] : (uint8_t)(number + i * (1 + number / 256));
}

void
bench_receive(struct bench *bench, unsigned int port, uint32_t length, unsigned int number)
{
	uint8_t frame[MODEL_FRAME_MAX];

	bench_frame(frame, length, number);
	assert_true(model_wire_push(bench->model, port, frame, length));
	bench_run(bench);
}

void
bench_assert_sent(struct bench *bench, unsigned int port, uint32_t length, unsigned int number)
{
	uint8_t expected[MODEL_FRAME_MAX];
	uint8_t sent[MODEL_FRAME_MAX];

	bench_run(bench);
	bench_frame(expected, length, number);
	length = model_pad(expected, length);
	assert_int_equal(model_wire_pull(bench->model, port, sent), length);
	assert_memory_equal(sent, expected, length);
}

void
bench_assert_silent(struct bench *bench, unsigned int port)
{
	uint8_t sent[MODEL_FRAME_MAX];

	bench_run(bench);
	assert_int_equal(model_wire_pull(bench->model, port, sent), 0);
}
