/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A treap, whose priorities are a hash of each timer's address. It needs no memory beyond two
 * links, and unlike a wheel it keeps the exact order and never has much to do at once.
 */

#include "xdp/maps/timer_parts.h"

static uint64_t
priority(const struct xdp_timer *timer)
{
	uint64_t mixed = (uintptr_t)timer * UINT64_C(0x9e3779b97f4a7c15);

	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

/* Under which child of `parent` the timer belongs. */
static unsigned int
side_of(const struct xdp_timer *timer, const struct xdp_timer *parent)
{
	if (timer->position != parent->position)
		return timer->position > parent->position;
	return (uintptr_t)timer > (uintptr_t)parent;
}

void
timer_tree_add(struct xdp_timer **root, struct xdp_timer *timer)
{
	struct xdp_timer **ends[] = {&timer->children[0], &timer->children[1]};
	struct xdp_timer **link = root;

	while (*link != NULL && priority(*link) > priority(timer))
		link = &(*link)->children[side_of(timer, *link)];

	/* What hung there is split between the timer's two sides. */
	for (struct xdp_timer *rest = *link; rest != NULL;) {
		unsigned int side = side_of(rest, timer);

		*ends[side] = rest;
		ends[side] = &rest->children[!side];
		rest = *ends[side];
	}
	*ends[0] = NULL;
	*ends[1] = NULL;
	*link = timer;
}

void
timer_tree_remove(struct xdp_timer **root, const struct xdp_timer *timer)
{
	struct xdp_timer *rests[] = {timer->children[0], timer->children[1]};
	struct xdp_timer **link = root;

	while (*link != timer)
		link = &(*link)->children[side_of(timer, *link)];
	while (rests[0] != NULL && rests[1] != NULL) {
		unsigned int side = priority(rests[1]) > priority(rests[0]);

		*link = rests[side];
		link = &rests[side]->children[!side];
		rests[side] = *link;
	}
	*link = rests[rests[0] == NULL];
}

struct xdp_timer *
timer_tree_first(struct xdp_timer *root)
{
	while (root != NULL && root->children[0] != NULL)
		root = root->children[0];
	return root;
}
