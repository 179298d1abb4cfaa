/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A follower's copy of Linux's tables, in trees of tsearch().
 *
 * Events keep the copy current where their meaning is certain. Linux says nothing of the routes
 * that go with a link, an address or a next hop, so after those, and after any doubt, all is read
 * anew. The sink hears only of the prefixes whose routes have come out different.
 */

#ifndef FOLLOW_FOLLOWER_H
#define FOLLOW_FOLLOWER_H

#include <net/if.h>
#include <search.h>

#include "follow/error.h"
#include "follow/follow.h"
#include "follow/netlink.h"
#include "follow/sink.h"

#define FOLLOW_LENGTHS (128 + 1)

struct follow_address {
	struct follow_address *next;
	uint8_t family;
	uint8_t length;
	uint8_t bytes[16];
};

/* What is indexed by family has IPv4 first. */
struct follow_link {
	uint32_t interface;
	uint32_t port; /* 0 if it is not followed */
	uint32_t state;
	uint32_t master;
	bool has_routes;
	bool forwards[2];
	bool has_policy[2]; /* a rule may lead its frames past the main table */
	struct follow_address *addresses;
	char name[IF_NAMESIZE];
};

/* It has no padding, so that memcmp() can compare it. */
struct follow_hop {
	uint32_t interface;
	uint32_t weight;
	uint8_t type; /* an enum xdpmd_route_type */
	uint8_t gateway_family;
	uint16_t is_dead;
	uint8_t gateway[16];
};

struct follow_member {
	uint32_t id;
	uint32_t weight;
};

/* An object of `ip nexthop`: one hop, or a group of others. */
struct follow_nexthop {
	uint32_t id;
	uint32_t users;
	bool exists;
	struct follow_hop hop;
	uint32_t member_count;
	struct follow_member *members;
};

struct follow_route {
	struct follow_route *next;
	struct follow_nexthop *nexthop; /* in the place of `hops`, or NULL */
	uint32_t metric;
	uint32_t
		selector; /* a hash of its table, TOS and source prefix; 0 for a plain main route */
	uint32_t traits;  /* a hash of what else tells it from others of its metric */
	uint16_t mtu;
	uint8_t type;
	bool is_local; /* in the table of that name */
	uint8_t source[16];
	uint32_t hop_count;
	struct follow_hop hops[];
};

struct follow_key {
	uint8_t family;
	uint8_t length;
	uint8_t bytes[16];
};

struct follow_prefix {
	struct follow_key key;
	bool is_changed;
	/* It has had rivals of IPv6. A dump omits one that lies between the hops of another. */
	bool may_hide_routes;
	bool is_unconfirmed; /* it had routes before the last reading, and nothing has named it
				since */
	struct follow_prefix *next_changed;
	struct follow_route *routes; /* by metric, and then in Linux's order */
	uint64_t told;		     /* a hash of what the sink has, or 0 for nothing */
};

/* A prefix of the local table that is wider than one address, and so hides routes within it. */
struct follow_range {
	struct follow_range *next;
	struct follow_key key;
};

struct follow_port {
	struct follow_pair pair;
	uint8_t warned[2]; /* the enum xdpmd_ingress that the user knows of */
};

enum follow_phase {
	FOLLOW_LISTENING,
	FOLLOW_DUMPING,
	FOLLOW_CATCHING_UP, /* on events of which the dump may have seen the outcome */
};

struct follower {
	struct follow_sink *sink;
	follow_warn_fn *warn;
	void *context;
	struct follow_port *ports;
	size_t port_count;

	void *links;
	bool has_rules[2];
	bool reaches_main[2]; /* the rules so far lead every frame to the main table */
	void *nexthops;
	void *prefixes;
	struct follow_range *ranges;
	struct follow_prefix *changed[FOLLOW_LENGTHS];
	bool all_changed;
	void *neighbours;
	bool warned_of_probes;
	bool warned_of_room;

	enum follow_phase phase;
	bool is_stale;	  /* the tables must be read anew */
	bool may_lack;	  /* the last reading may have skipped entries */
	bool repeats;	  /* it at leisure */
	uint64_t read_ns; /* when that reading ended, and how long it took */
	uint64_t reading_ns;
	uint64_t tick_ns;
	int timer;
	int epoll;
	struct follow_netlink netlink;
};

static inline size_t
follow_address_size(uint32_t family)
{
	return family == AF_INET ? 4 : 16;
}

static inline bool
follow_is_ip(uint32_t family)
{
	return family == AF_INET || family == AF_INET6;
}

/* follower.c */

void follow_warn(const struct follower *follower, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* tree.c */

typedef int follow_compare_fn(const void *left, const void *right);
typedef void follow_visit_fn(void *context, void *entry);

/* For entries that start with a number of 32 bits. */
follow_compare_fn follow_compare_numbers;

void *follow_tree_find(void *const *tree, const void *key, follow_compare_fn *compare);

/* Finds the entry, or adds one of zeros that starts with the key. NULL is a failure. */
void *follow_tree_get(void **tree, const void *key, size_t key_size, size_t size,
		      follow_compare_fn *compare);

/* In order. The callback must not change the tree. */
void follow_tree_each(const void *tree, follow_visit_fn *callback, void *context);

bool follow_prefix_holds(const uint8_t *prefix, unsigned int length, const uint8_t *address);

/* Each function that takes a message takes an event or an entry of a dump. */

/* links.c */

follow_message_fn follow_take_link, follow_take_address, follow_take_settings, follow_take_rule;
struct follow_link *follow_find_link(const struct follower *follower, uint32_t interface);
void follow_note_route_on(const struct follower *follower, uint32_t interface);
const uint8_t *follow_choose_source(const struct follow_link *link,
				    const struct xdpmd_route *route);
int follow_tell_ingress(struct follower *follower);
void follow_forget_links(struct follower *follower);

/* nexthops.c */

follow_message_fn follow_take_nexthop;
struct follow_nexthop *follow_find_nexthop(const struct follower *follower, uint32_t id);
struct follow_nexthop *follow_hold_nexthop(struct follower *follower, uint32_t id);
void follow_release_nexthop(struct follower *follower, struct follow_nexthop *nexthop);
void follow_forget_nexthops(struct follower *follower);

/* route_message.c. It leaves `*route` NULL for a route that no look-up can meet. */

int follow_read_route(struct follower *follower, const struct nlmsghdr *message,
		      struct follow_key *key, struct follow_route **route);
void follow_free_route(struct follower *follower, struct follow_route *route);

/* routes.c */

follow_message_fn follow_take_route;
void follow_mark_changed(void *context, void *entry); /* a follower, and its prefix */
void follow_drop_prefix(struct follower *follower, struct follow_prefix *prefix);
/* The prefixes stay, with what the sink was told. */
void follow_forget_routes(struct follower *follower);

/* publish.c */

int follow_publish_routes(struct follower *follower);

/* neighbours.c */

follow_message_fn follow_take_neighbour;
/* These enclose a dump, and the second deletes what it has not named. */
void follow_doubt_neighbours(struct follower *follower);
int follow_sweep_neighbours(struct follower *follower);
int follow_refresh_neighbours(struct follower *follower);

#endif
