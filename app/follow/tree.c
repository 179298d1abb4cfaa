/* SPDX-License-Identifier: BSD-3-Clause */

/* What the follower's tables share. */

#include <stdlib.h>
#include <string.h>

#include "follow/follower.h"

int
follow_compare_numbers(const void *left, const void *right)
{
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

void *
follow_tree_find(void *const *tree, const void *key, follow_compare_fn *compare)
{
	void *const *node = (void *const *)tfind(key, tree, compare);

	return node != NULL ? *node : NULL;
}

/* Most entries are new, and this way they cost one search. */
void *
follow_tree_get(void **tree, const void *key, size_t key_size, size_t size,
		follow_compare_fn *compare)
{
	void *entry = calloc(1, size);
	void *const *node =
		entry != NULL ? (void *const *)tsearch(memcpy(entry, key, key_size), tree, compare)
			      : NULL;

	if (node == NULL || *node != entry)
		free(entry);
	if (node != NULL)
		return *node;
	follow_fail_memory();
	return NULL;
}

struct walk {
	follow_visit_fn *callback;
	void *context;
};

static void
visit_node(const void *node, VISIT visit, void *argument)
{
	const struct walk *walk = argument;

	if (visit == postorder || visit == leaf)
		walk->callback(walk->context, *(void *const *)node);
}

void
follow_tree_each(const void *tree, follow_visit_fn *callback, void *context)
{
	twalk_r(tree, visit_node, &(struct walk){callback, context});
}

bool
follow_prefix_holds(const uint8_t *prefix, unsigned int length, const uint8_t *address)
{
	const unsigned int bytes = length / 8, bits = length % 8;

	return memcmp(prefix, address, bytes) == 0 &&
	       (bits == 0 || (prefix[bytes] ^ address[bytes]) >> (8 - bits) == 0);
}
