/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Bloom filters, with as many bits as Linux gives them and with its hash, Bob Jenkins's lookup3.
 * So with BPF_F_ZERO_SEED even the false positives are the same.
 */

#include "xdp/maps/bloom.h"

#include <stdlib.h>

#include <rte_bitops.h>
#include <rte_jhash.h>

#include "xdp/base/error.h"
#include "xdp/base/random.h"
#include "xdp/maps/change.h"
#include "xdp/maps/control.h"
#include "xdp/maps/hash_key.h"

#define DEFAULT_HASHES 5
#define WORD_BITS 32
#define BLOCK_SIZE 12

struct bloom {
	uint32_t hashes;
	uint32_t seed;
	uint32_t bit_mask;
	uint32_t words[] __rte_cache_aligned;
};

/* rte_jhash(), except that this reads no byte past the value's end. */
static inline uint32_t
hash(const char *value, uint32_t size, uint32_t seed)
{
	uint32_t start = RTE_JHASH_GOLDEN_RATIO + size + seed;
	uint32_t state[3] = {start, start, start};

	for (; size > BLOCK_SIZE; size -= BLOCK_SIZE, value += BLOCK_SIZE) {
		UNROLLED
		for (unsigned int i = 0; i < 3; i++)
			state[i] += map_read_u32(value + 4 * i);
		__rte_jhash_mix(state[0], state[1], state[2]);
	}
	UNROLLED
	for (unsigned int i = 0; i < 3; i++)
		if (size >= 4 * (i + 1))
			state[i] += map_read_u32(value + 4 * i);
		else if (size > 4 * i)
			state[i] += map_read_tail(value + 4 * i, size % 4);
	__rte_jhash_final(state[0], state[1], state[2]);
	return state[2];
}

static uint32_t
bit_of(const struct xdpmd_map *map, const void *value, uint32_t number)
{
	const struct bloom *bloom = map->storage;

	return hash(value, map->attr.value_size, bloom->seed + number) & bloom->bit_mask;
}

int
map_bloom_push(struct xdpmd_map *map, const void *value, uint64_t flags)
{
	struct bloom *bloom = map->storage;

	if (flags != BPF_ANY)
		return -EINVAL;
	for (uint32_t i = 0; i < bloom->hashes; i++) {
		uint32_t bit = bit_of(map, value, i);
		uint32_t *word = &bloom->words[bit / WORD_BITS];
		uint32_t mask = RTE_BIT32(bit % WORD_BITS);

		/* A word that is only read stays in the caches of all CPUs. */
		if (!(LOAD(word, RELAXED) & mask))
			__atomic_fetch_or(word, mask, __ATOMIC_RELAXED);
	}
	return 0;
}

int
map_bloom_peek(const struct xdpmd_map *map, const void *value)
{
	const struct bloom *bloom = map->storage;

	for (uint32_t i = 0; i < bloom->hashes; i++) {
		uint32_t bit = bit_of(map, value, i);

		if (!(LOAD(&bloom->words[bit / WORD_BITS], RELAXED) & RTE_BIT32(bit % WORD_BITS)))
			return -ENOENT;
	}
	return 0;
}

struct map_bloom_bits
map_bloom_bits(const struct xdpmd_map *map)
{
	const struct bloom *bloom = map->storage;

	return (struct map_bloom_bits){bloom->seed, bloom->bit_mask / WORD_BITS + 1, bloom->words};
}

bool
map_bloom_is_empty(const struct xdpmd_map *map)
{
	const struct map_bloom_bits bits = map_bloom_bits(map);

	for (uint32_t i = 0; i < bits.count; i++)
		if (LOAD(&bits.words[i], RELAXED) != 0)
			return false;
	return true;
}

int
map_bloom_restore(struct xdpmd_map *map, struct map_bloom_bits bits)
{
	struct bloom *bloom = map->storage;

	if (bits.count != map_bloom_bits(map).count)
		return xdp_fail(EINVAL, "map %s is a Bloom filter of another size", map->name);
	/* Programs may be reading a seed that stays. */
	if (bloom->seed != bits.seed)
		bloom->seed = bits.seed;
	for (uint32_t i = 0; i < bits.count; i++)
		STORE(&bloom->words[i], bits.words[i], RELAXED);
	return 0;
}

uint32_t
xdp_bloom_image_size(const struct xdpmd_map *map)
{
	return (1 + map_bloom_bits(map).count) * sizeof(uint32_t);
}

uint32_t *
xdp_bloom_image(const struct xdpmd_map *map, bool empty)
{
	const struct map_bloom_bits bits = map_bloom_bits(map);
	uint32_t *image = calloc(1, xdp_bloom_image_size(map));

	if (image == NULL) {
		xdp_fail_memory();
		return NULL;
	}
	image[0] = bits.seed;
	for (uint32_t i = 0; !empty && i < bits.count; i++)
		image[1 + i] = LOAD(&bits.words[i], RELAXED);
	return image;
}

void
xdp_bloom_mark(const struct xdpmd_map *map, uint32_t *image, const void *value)
{
	const struct bloom *bloom = map->storage;

	for (uint32_t i = 0; i < bloom->hashes; i++) {
		uint32_t bit = bit_of(map, value, i);

		image[1 + bit / WORD_BITS] |= RTE_BIT32(bit % WORD_BITS);
	}
}

int
xdp_bloom_store(struct xdpmd_map *map, const uint32_t *image)
{
	if (map_admit(map, MAP_NEEDS_WRITE, NULL, NULL) < 0)
		return xdp_failure();
	return xdp_map_change(&(struct xdp_change){XDP_CHANGE_PATCH, map, .value = image,
						   .size = xdp_bloom_image_size(map)});
}

int
map_bloom_patch(struct xdpmd_map *map, const void *image, uint32_t size)
{
	const uint32_t *words = image;

	if (size != xdp_bloom_image_size(map))
		return xdp_fail(EINVAL, "map %s is a Bloom filter of another size", map->name);
	return map_bloom_restore(
		map, (struct map_bloom_bits){words[0], map_bloom_bits(map).count, words + 1});
}

static int
bloom_create(struct xdpmd_map *map)
{
	uint32_t hashes = map->attr.extra != 0 ? map->attr.extra : DEFAULT_HASHES;
	/* Half of the bits are set at best, which takes 1 / ln 2, or about 7 / 5, for each hash. */
	uint64_t bits = rte_align64pow2((uint64_t)map->attr.max_entries * hashes / 5 * 7);

	bits = RTE_MAX(bits, UINT64_C(64));
	bits = RTE_MIN(bits, UINT64_C(1) << 32);

	int result = map_allocate(map, sizeof(struct bloom) + bits / 8);

	if (result < 0)
		return result;

	struct bloom *bloom = map->storage;

	bloom->hashes = hashes;
	bloom->bit_mask = bits - 1;
	if (!(map->attr.flags & BPF_F_ZERO_SEED))
		xdp_make_secret(&bloom->seed, sizeof(bloom->seed));
	return 0;
}

/* As in Linux, the value is the question here, and not the answer. */
static int
bloom_lookup(struct xdpmd_map *map, const void *key __rte_unused, void *value)
{
	return map_bloom_peek(map, value);
}

static int
bloom_update(struct xdpmd_map *map, const void *key __rte_unused, const void *value, uint64_t flags)
{
	return map_bloom_push(map, value, flags);
}

static int
bloom_remove(struct xdpmd_map *map __rte_unused, const void *key __rte_unused)
{
	return -EOPNOTSUPP;
}

static int
bloom_next_key(struct xdpmd_map *map __rte_unused, const void *key __rte_unused,
	       void *next_key __rte_unused)
{
	return -EOPNOTSUPP;
}

const struct map_ops map_bloom_ops = {
	.create = bloom_create,
	.lookup = bloom_lookup,
	.update = bloom_update,
	.remove = bloom_remove,
	.next_key = bloom_next_key,
};
