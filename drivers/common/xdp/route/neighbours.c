/* SPDX-License-Identifier: BSD-3-Clause */

/* Neighbours: hash chains of entries that never change, so that readers need no lock. */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <rte_jhash.h>

#include "xdp/base/cpu.h"
#include "xdp/base/error.h"
#include "xdp/route/routes.h"

struct entry {
	struct entry *next;
	struct xdpmd_neighbour neighbour;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *buckets[XDP_NEIGHBOURS_MAX / 4];
static uint32_t count;

/* Returns the entry, or NULL, and in `*link` the pointer that leads there. */
static struct entry *
find(uint32_t ifindex, uint32_t family, const void *address, struct entry ***link)
{
	uint32_t words[4] = {0};
	struct entry *entry;

	memcpy(words, address, xdp_address_size(family));
	*link = &buckets[rte_jhash_32b(words, RTE_DIM(words), ifindex) % RTE_DIM(buckets)];
	/* Pairs with the release in relink(). */
	for (; (entry = __atomic_load_n(*link, __ATOMIC_ACQUIRE)) != NULL; *link = &entry->next)
		if (entry->neighbour.ifindex == ifindex && entry->neighbour.family == family &&
		    memcmp(entry->neighbour.address, words, xdp_address_size(family)) == 0)
			break;
	return entry;
}

const struct xdpmd_neighbour *
xdp_neighbour_find(uint32_t ifindex, uint32_t family, const void *address)
{
	struct entry **link;
	const struct entry *entry = find(ifindex, family, address, &link);

	return entry == NULL ? NULL : &entry->neighbour;
}

/* Puts `fresh` in the place of `old`. Either may be NULL. */
static void
relink(struct entry **link, struct entry *old, struct entry *fresh)
{
	struct entry *next = old == NULL ? NULL : old->next;

	if (fresh != NULL)
		fresh->next = next;
	__atomic_store_n(link, fresh != NULL ? fresh : next, __ATOMIC_RELEASE);
	count += (fresh != NULL) - (old != NULL);
	if (old != NULL) {
		xdp_synchronize();
		free(old);
	}
}

static int
store(const struct xdpmd_neighbour *neighbour, struct entry **link, struct entry *old)
{
	if (old == NULL && count == XDP_NEIGHBOURS_MAX)
		return xdp_fail(ENOSPC, "more than %d neighbours", XDP_NEIGHBOURS_MAX);

	struct entry *fresh = malloc(sizeof(*fresh));

	if (fresh == NULL)
		return xdp_fail_memory();
	fresh->neighbour = *neighbour;
	relink(link, old, fresh);
	return 0;
}

static int
change(const struct xdpmd_neighbour *neighbour, bool add)
{
	int result = xdp_check_routing_entry("neighbour", neighbour->size, sizeof(*neighbour),
					     neighbour->family);
	struct entry **link;

	if (result < 0)
		return result;
	if (neighbour->ifindex == 0)
		return xdp_fail(EINVAL, "a neighbour needs an ifindex");
	pthread_mutex_lock(&lock);

	struct entry *old = find(neighbour->ifindex, neighbour->family, neighbour->address, &link);

	if (add)
		result = store(neighbour, link, old);
	else if (old != NULL)
		relink(link, old, NULL);
	else
		result = xdp_fail(ENOENT, "no such neighbour");
	pthread_mutex_unlock(&lock);
	return result;
}

int
xdpmd_neighbour_add(const struct xdpmd_neighbour *neighbour)
{
	return change(neighbour, true);
}

int
xdpmd_neighbour_delete(const struct xdpmd_neighbour *neighbour)
{
	return change(neighbour, false);
}
