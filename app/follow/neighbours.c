/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Linux's neighbours on the followed interfaces. Linux checks a stale one only when it sends to it,
 * and it never sees forwarded frames. So it is told of those that look-ups have given.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "follow/follower.h"

#define USABLE (NUD_PERMANENT | NUD_NOARP | NUD_REACHABLE | NUD_STALE | NUD_DELAY | NUD_PROBE)

struct neighbour {
	struct xdpmd_neighbour entry;
	uint32_t interface;
	bool is_due;	 /* for a check, if it is in use */
	bool is_checked; /* at the follower's request, with no answer yet */
	bool is_doubted;
	struct neighbour *next; /* in a selection */
};

static int
compare(const void *left, const void *right)
{
	const struct xdpmd_neighbour *a = left, *b = right;

	if (a->ifindex != b->ifindex)
		return follow_compare_numbers(&a->ifindex, &b->ifindex);
	if (a->family != b->family)
		return follow_compare_numbers(&a->family, &b->family);
	return memcmp(a->address, b->address, sizeof(a->address));
}

/* Linux then does what it does for a frame of its own. It creates no entry that has gone. */
static void
report_use(struct follower *follower, const struct neighbour *neighbour)
{
	_Alignas(struct nlmsghdr) char buffer[64];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct ndmsg *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = RTM_NEWNEIGH;
	header->ndm_family = neighbour->entry.family;
	header->ndm_ifindex = neighbour->interface;
	header->ndm_flags = NTF_USE;
	mnl_attr_put(request, NDA_DST, follow_address_size(neighbour->entry.family),
		     neighbour->entry.address);
	if (follow_netlink_tell(&follower->netlink, request) != -EPERM ||
	    follower->warned_of_probes)
		return;
	follower->warned_of_probes = true;
	follow_warn(follower, "without CAP_NET_ADMIN, neighbours are not kept fresh");
}

static int
drop(struct follower *follower, struct neighbour *neighbour)
{
	int result = follower->sink->set_neighbour(follower->sink, &neighbour->entry, false);

	tdelete(neighbour, &follower->neighbours, compare);
	free(neighbour);
	return result;
}

static int
take_usable(struct follower *follower, const struct xdpmd_neighbour *entry,
	    const struct ndmsg *header, const struct follow_attributes *attributes)
{
	struct neighbour *neighbour = follow_tree_get(&follower->neighbours, entry, sizeof(*entry),
						      sizeof(*neighbour), compare);

	if (neighbour == NULL)
		return -ENOMEM;
	neighbour->entry = *entry;
	neighbour->interface = header->ndm_ifindex;
	/* Others look after an entry with these flags, and a report of its use would clear them. */
	neighbour->is_due = header->ndm_state == NUD_STALE &&
			    (header->ndm_flags & NTF_EXT_LEARNED) == 0 &&
			    follow_attribute_u32(attributes->of[NDA_FLAGS_EXT]) == 0;
	neighbour->is_checked &= (header->ndm_state & (NUD_DELAY | NUD_PROBE)) != 0;
	neighbour->is_doubted = false;
	return follower->sink->set_neighbour(follower->sink, entry, true);
}

int
follow_take_neighbour(void *context, const struct nlmsghdr *message)
{
	struct follower *follower = context;
	struct follow_attributes attributes;
	const struct ndmsg *header = follow_message_read(&attributes, message, sizeof(*header));

	if (header == NULL || !follow_is_ip(header->ndm_family) ||
	    (header->ndm_flags & NTF_PROXY) != 0)
		return 0;
	/* As with the routes of IPv6. */
	follower->may_lack |=
		follower->phase == FOLLOW_CATCHING_UP && message->nlmsg_type == RTM_DELNEIGH;

	const struct follow_link *link = follow_find_link(follower, header->ndm_ifindex);
	struct xdpmd_neighbour entry = {sizeof(entry), header->ndm_family,
					link != NULL ? link->port : 0};

	if (entry.ifindex == 0 || !follow_attribute_copy(attributes.of[NDA_DST], entry.address,
							 follow_address_size(entry.family)))
		return 0;
	/* Linux makes up entries for the groups that it sends to. */
	if (message->nlmsg_type == RTM_NEWNEIGH && (header->ndm_state & USABLE) != 0 &&
	    follow_attribute_copy(attributes.of[NDA_LLADDR], entry.mac, sizeof(entry.mac)) &&
	    (header->ndm_state != NUD_NOARP || (entry.mac[0] & 1) == 0))
		return take_usable(follower, &entry, header, &attributes);

	struct neighbour *neighbour = follow_tree_find(&follower->neighbours, &entry, compare);

	if (neighbour == NULL)
		return 0;
	/* The check went to the old MAC address. A further use makes Linux ask everybody. */
	if (neighbour->is_checked && follower->phase != FOLLOW_DUMPING &&
	    message->nlmsg_type == RTM_NEWNEIGH && header->ndm_state == NUD_FAILED)
		report_use(follower, neighbour);
	return drop(follower, neighbour);
}

static void
doubt(void *context __attribute__((unused)), void *entry)
{
	((struct neighbour *)entry)->is_doubted = true;
}

void
follow_doubt_neighbours(struct follower *follower)
{
	follow_tree_each(follower->neighbours, doubt, NULL);
}

static void
select_neighbour(struct neighbour **selection, struct neighbour *neighbour)
{
	neighbour->next = *selection;
	*selection = neighbour;
}

static void
select_doubted(void *selection, void *entry)
{
	if (((struct neighbour *)entry)->is_doubted)
		select_neighbour((struct neighbour **)selection, entry);
}

static void
select_due(void *selection, void *entry)
{
	if (((struct neighbour *)entry)->is_due)
		select_neighbour((struct neighbour **)selection, entry);
}

int
follow_sweep_neighbours(struct follower *follower)
{
	struct neighbour *selection = NULL;
	int result = 0;

	follow_tree_each(follower->neighbours, select_doubted, (void *)&selection);
	for (struct neighbour *next; selection != NULL && result == 0; selection = next) {
		next = selection->next;
		result = drop(follower, selection);
	}
	return result;
}

int
follow_refresh_neighbours(struct follower *follower)
{
	struct neighbour *selection = NULL;

	follow_tree_each(follower->neighbours, select_due, (void *)&selection);
	while (selection != NULL) {
		const struct xdpmd_neighbour *entries[FOLLOW_USES_MAX];
		struct neighbour *neighbour = selection;
		bool used[FOLLOW_USES_MAX];
		uint32_t count = 0;

		for (; selection != NULL && count < FOLLOW_USES_MAX; selection = selection->next)
			entries[count++] = &selection->entry;

		int result = follower->sink->take_uses(follower->sink, entries, count, used);

		if (result < 0)
			return result;
		for (uint32_t i = 0; neighbour != selection; i++, neighbour = neighbour->next)
			if (used[i]) {
				neighbour->is_checked = true;
				report_use(follower, neighbour);
			}
	}
	return 0;
}
