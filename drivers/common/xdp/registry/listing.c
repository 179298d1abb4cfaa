/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/registry/listing.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "xdp/base/clock.h"
#include "xdp/base/error.h"
#include "xdp/maps/map.h"

/* A line of a file can be very long, and every instruction can name it. */
#define TEXT_MAX 255

/* Lays the copy out behind its header. A first pass, without `start`, only measures. */
struct block {
	char *start;
	size_t size;
};

static void *
add_bytes(struct block *block, const void *bytes, size_t size)
{
	char *place = block->start != NULL ? block->start + block->size : NULL;

	if (place != NULL && size > 0)
		memcpy(place, bytes, size);
	block->size += size;
	return place;
}

static const char *
add_text(struct block *block, const char *text, size_t limit)
{
	const char *place = add_bytes(block, text, strnlen(text, limit));

	add_bytes(block, "", 1);
	return place;
}

static struct xdp_source
add_source(struct block *block, const struct xdp_source *source)
{
	struct xdp_source copy = *source;
	struct xdp_line *lines =
		add_bytes(block, source->lines, source->line_count * sizeof(*lines));
	const char **symbols =
		add_bytes(block, source->symbols, source->symbol_count * sizeof(*symbols));
	const char *file = NULL;

	copy.lines = lines;
	copy.symbols = symbols;
	copy.insns = add_bytes(block, source->insns, source->insn_count * sizeof(*copy.insns));
	copy.name = add_text(block, source->name, XDP_ERROR_SIZE);
	for (uint32_t i = 0; i < source->symbol_count; i++) {
		const char *symbol = add_text(block, source->symbols[i], XDP_ERROR_SIZE);

		if (symbols != NULL)
			symbols[i] = symbol;
	}
	for (uint32_t i = 0; i < source->line_count; i++) {
		const char *text = add_text(block, source->lines[i].text, TEXT_MAX);

		if (i == 0 || source->lines[i].file != source->lines[i - 1].file)
			file = add_text(block, source->lines[i].file, TEXT_MAX);
		if (lines != NULL) {
			lines[i].file = file;
			lines[i].text = text;
		}
	}
	return copy;
}

static void
destroy(struct xdp_resource *resource)
{
	struct xdp_listing *listing = container_of(resource, struct xdp_listing, resource);

	for (uint32_t i = 0; i < listing->map_count; i++)
		xdp_map_put(listing->maps[i]);
	xdp_resource_put(listing->source.btf);
	free(listing);
}

struct xdp_listing *
xdp_listing_new(const struct xdp_source *source)
{
	const size_t head = sizeof(struct xdp_listing) +
			    (source->map_count + XDP_BOUND_MAPS_MAX) * sizeof(struct xdpmd_map *);
	struct block block = {NULL, head};

	add_source(&block, source);

	struct xdp_listing *listing = calloc(1, block.size);

	if (listing == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	xdp_resource_init(&listing->resource, XDP_RESOURCE_ORIGIN, destroy);
	listing->source = add_source(&(struct block){(char *)listing, head}, source);
	listing->source.maps = listing->maps;
	listing->load_time_ns = xdp_clock_ns(CLOCK_BOOTTIME);
	listing->map_count = source->map_count;
	for (uint32_t i = 0; i < source->map_count; i++)
		listing->maps[i] = xdp_map_get(source->maps[i]);
	if (source->btf != NULL)
		xdp_resource_get(source->btf);
	return listing;
}

int
xdp_listing_bind(struct xdp_listing *listing, struct xdpmd_map *map)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	uint32_t place = 0;
	int result = 0;

	pthread_mutex_lock(&lock);
	while (place < listing->map_count && listing->maps[place] != map)
		place++;
	if (place == listing->source.map_count + XDP_BOUND_MAPS_MAX) {
		result = xdp_fail(E2BIG, "program %s has the limit of %u maps that it does not use",
				  listing->source.name, XDP_BOUND_MAPS_MAX);
	} else if (place == listing->map_count) {
		listing->maps[place] = xdp_map_get(map);
		__atomic_store_n(&listing->map_count, place + 1, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&lock);
	return result;
}
