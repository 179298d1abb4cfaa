/* SPDX-License-Identifier: BSD-3-Clause */

/* The follower's two sockets: one hears of changes, and one asks. */

#ifndef FOLLOW_NETLINK_H
#define FOLLOW_NETLINK_H

#include <stdbool.h>

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#define FOLLOW_BUFFER_SIZE (128 << 10)

struct follow_netlink {
	struct mnl_socket *events;
	struct mnl_socket *requests;
	uint32_t sequence;
	bool has_lost;	      /* an event. Both are the user's to clear */
	bool was_interrupted; /* a dump, by a change, so that it may lack entries */
	/* Two, since an event may lead to a request. */
	_Alignas(struct nlmsghdr) char event[FOLLOW_BUFFER_SIZE];
	_Alignas(struct nlmsghdr) char answer[FOLLOW_BUFFER_SIZE];
};

/* A negative result ends the reading, and is passed on. */
typedef int follow_message_fn(void *context, const struct nlmsghdr *message);

int follow_netlink_open(struct follow_netlink *netlink);
void follow_netlink_close(struct follow_netlink *netlink);

/* Reads the events that were waiting at the call, and maybe later ones. NULL drops them. */
int follow_netlink_read(struct follow_netlink *netlink, follow_message_fn *callback, void *context);

/* Asks for all entries of all families. The request has a header of that size. */
int follow_netlink_dump(struct follow_netlink *netlink, uint16_t type, size_t header_size,
			follow_message_fn *callback, void *context);

/* Sends a change, and waits for the answer. */
int follow_netlink_tell(struct follow_netlink *netlink, struct nlmsghdr *request);

/* Indexed by type, and NULL where there is none. No type that the follower reads is higher. */
#define FOLLOW_ATTRIBUTES 32
struct follow_attributes {
	const struct nlattr *of[FOLLOW_ATTRIBUTES];
	uint64_t types; /* a bit for each that is there; the top one stands for all higher */
};

void follow_attributes_read(struct follow_attributes *attributes, const void *start, size_t size);

/* Returns the header that comes before them, or NULL if the message is too short for it. */
const void *follow_message_read(struct follow_attributes *attributes,
				const struct nlmsghdr *message, size_t header_size);

/* 0 for one that is missing. */
uint32_t follow_attribute_u32(const struct nlattr *attribute);

/* Copies the payload if it has just that size. */
bool follow_attribute_copy(const struct nlattr *attribute, void *to, size_t size);

#endif
