/* SPDX-License-Identifier: BSD-3-Clause */

/* DMA windows, and the CPU's cache as a non-coherent device experiences it. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/core.h"

static bool
holds(const struct model_window *window, uint64_t address, size_t length)
{
	return address >= window->address && length <= window->length &&
	       address - window->address <= window->length - length;
}

static struct model_window *
find(struct model *model, uint64_t address, size_t length)
{
	struct model_core *core = model->core;
	unsigned int i = core->last_window;

	if (i < core->window_count && holds(&core->windows[i], address, length))
		return &core->windows[i];
	for (i = 0; i < core->window_count; i++) {
		if (holds(&core->windows[i], address, length)) {
			core->last_window = i;
			return &core->windows[i];
		}
	}
	return NULL;
}

static bool
too_wide(const struct model *model, uint64_t address, size_t length)
{
	return model->dma_bits < 64 &&
	       ((address | (address + length - (length > 0))) >> model->dma_bits) != 0;
}

static struct model_window *
reach(struct model *model, uint64_t address, size_t length, const char *verb)
{
	if (too_wide(model, address, length)) {
		model_violation(model, "DMA %s at 0x%" PRIx64 ", beyond %u address bits", verb,
				address, model->dma_bits);
		return NULL;
	}

	struct model_window *window = find(model, address, length);

	if (window == NULL)
		model_violation(model, "DMA %s of %zu bytes at 0x%" PRIx64 ", which is not mapped",
				verb, length, address);
	return window;
}

/* Offsets in a window of the whole cache lines around a range. */
struct span {
	size_t start;
	size_t end;
};

static struct span
lines_of(const struct model_window *window, uint64_t address, size_t length)
{
	uint64_t start = address & ~(uint64_t)(MODEL_CACHE_LINE - 1);
	uint64_t end =
		(address + length + MODEL_CACHE_LINE - 1) & ~(uint64_t)(MODEL_CACHE_LINE - 1);
	struct span span = {0, window->length};

	if (start > window->address)
		span.start = start - window->address;
	if (end - window->address < window->length)
		span.end = end - window->address;
	return span;
}

static bool
is_dirty(const struct model_window *window, struct span span)
{
	return memcmp(window->cpu + span.start, window->synced + span.start,
		      span.end - span.start) != 0;
}

static void
copy_span(uint8_t *to, const uint8_t *from, struct span span)
{
	memcpy(to + span.start, from + span.start, span.end - span.start);
}

static uint8_t *
reach_to_write(struct model *model, uint64_t address, size_t length)
{
	struct model_window *window = reach(model, address, length, "write");

	if (window == NULL)
		return NULL;
	if (window->synced != NULL && is_dirty(window, lines_of(window, address, length)))
		model_violation(model,
				"DMA write at 0x%" PRIx64
				" under a dirty cache line, which will undo it",
				address);
	return window->device + (address - window->address);
}

static const uint8_t *
reach_to_read(struct model *model, uint64_t address, size_t length)
{
	struct model_window *window = reach(model, address, length, "read");

	return window == NULL ? NULL : window->device + (address - window->address);
}

static bool
is_word(struct model *model, uint64_t address)
{
	if (address % sizeof(uint32_t) != 0)
		model_violation(model, "unaligned descriptor word at 0x%" PRIx64, address);
	return address % sizeof(uint32_t) == 0;
}

bool
model_dma_read(struct model *model, uint64_t address, void *data, size_t length)
{
	const uint8_t *from = reach_to_read(model, address, length);

	if (from != NULL)
		memcpy(data, from, length);
	else
		memset(data, 0, length);
	return from != NULL;
}

bool
model_dma_write(struct model *model, uint64_t address, const void *data, size_t length)
{
	uint8_t *to = reach_to_write(model, address, length);

	if (to != NULL)
		memcpy(to, data, length);
	return to != NULL;
}

bool
model_dma_read32(struct model *model, uint64_t address, uint32_t *value)
{
	const void *from = is_word(model, address) ? reach_to_read(model, address, 4) : NULL;

	*value = from != NULL ? __atomic_load_n((const uint32_t *)from, __ATOMIC_ACQUIRE) : 0;
	return from != NULL;
}

bool
model_dma_write32(struct model *model, uint64_t address, uint32_t value)
{
	void *to = is_word(model, address) ? reach_to_write(model, address, 4) : NULL;

	if (to != NULL)
		__atomic_store_n((uint32_t *)to, value, __ATOMIC_RELEASE);
	return to != NULL;
}

bool
model_dma_mapped(struct model *model, uint64_t address, size_t length)
{
	return !too_wide(model, address, length) && find(model, address, length) != NULL;
}

uint32_t
model_dma_digest(struct model *model, uint64_t address, size_t length)
{
	const struct model_window *window = find(model, address, length);
	uint64_t digest = length;

	if (window == NULL)
		return 0;

	const uint8_t *bytes = window->device + (address - window->address);

	for (size_t done = 0; done < length; done += sizeof(digest)) {
		uint64_t word = 0;

		if (length - done >= sizeof(word))
			memcpy(&word, bytes + done, sizeof(word));
		else
			memcpy(&word, bytes + done, length - done);
		digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		digest ^= digest >> 32;
	}
	return digest;
}

bool
model_dma_dirty(struct model *model, uint64_t address, size_t length)
{
	const struct model_window *window = find(model, address, length);

	if (window == NULL || window->synced == NULL)
		return false;

	size_t start = address - window->address;

	return is_dirty(window, (struct span){start, start + length});
}

int
model_map(struct model *model, uint64_t address, void *memory, size_t length, bool cached)
{
	struct model_window window = {address, length, memory, memory, NULL};
	int result = -ENOSPC;

	if (cached && !model->coherent) {
		/* Memory starts as zeros, so whatever the CPU has written so far is dirty. */
		window.device = calloc(2, length);
		if (window.device == NULL)
			return -ENOMEM;
		window.synced = window.device + length;
	}

	struct model_core *core = model_enter(model);

	if (core->window_count < MODEL_WINDOWS) {
		core->windows[core->window_count++] = window;
		result = 0;
	} else if (window.synced != NULL) {
		free(window.device);
	}
	model_leave(model);
	return result;
}

/* No driver can halt a device that does not answer, so that is not held against it. */
static void
release(struct model *model, uint64_t address, size_t length)
{
	if (!model_suffers(model, MODEL_FAULT_VANISH) && !model_suffers(model, MODEL_FAULT_STUCK))
		model->type->released(model, address, length);
}

static void
forget(struct model_core *core, struct model_window *window)
{
	if (window->synced != NULL)
		free(window->device);
	*window = core->windows[--core->window_count];
}

void
model_unmap(struct model *model, uint64_t address)
{
	struct model_core *core = model_enter(model);
	struct model_window *window = find(model, address, 1);

	if (window != NULL) {
		release(model, window->address, window->length);
		forget(core, window);
	}
	model_leave(model);
}

void
model_windows_free(struct model *model)
{
	while (model->core->window_count > 0)
		forget(model->core, &model->core->windows[0]);
}

void
model_release(struct model *model, uint64_t address, size_t length)
{
	model_enter(model);
	release(model, address, length);
	model_leave(model);
}

static void
maintain(struct model *model, uint64_t address, size_t length, bool invalidate)
{
	struct model_window *window = find(model, address, length);

	if (window == NULL || window->synced == NULL || length == 0)
		return;

	struct span all = lines_of(window, address, length);

	for (size_t next = all.start; next < all.end;) {
		struct span line = lines_of(window, window->address + next, 1);

		/* A store of an unchanged value leaves no trace, so a clean takes one for granted.
		 */
		if (!invalidate || is_dirty(window, line))
			copy_span(window->device, window->cpu, line);
		else
			copy_span(window->cpu, window->device, line);
		next = line.end;
	}
	copy_span(window->synced, window->device, all);
}

void
model_cache_clean(struct model *model, uint64_t address, size_t length)
{
	model_enter(model);
	maintain(model, address, length, false);
	model_leave(model);
}

void
model_cache_invalidate(struct model *model, uint64_t address, size_t length)
{
	model_enter(model);
	maintain(model, address, length, true);
	model_leave(model);
}
