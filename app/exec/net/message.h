/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Walking netlink messages that may be malformed. The loops of libmnl take a length of 2 GiB for a
 * negative one, and read into the padding after a message.
 */

#ifndef EXEC_NET_MESSAGE_H
#define EXEC_NET_MESSAGE_H

#include <libmnl/libmnl.h>
#include <stdbool.h>
#include <string.h>

#include <rte_common.h>

/* The ids that the kernel gave to families of generic netlink, or 0 for one that it lacks. */
struct families {
	uint16_t netdev;
	uint16_t ethtool;
};

/* The whole message at `offset`, which it moves on, or NULL. `bytes` is aligned for one. */
static inline struct nlmsghdr *
message_next(const void *bytes, size_t size, size_t *offset)
{
	if (*offset + sizeof(struct nlmsghdr) > size)
		return NULL;

	struct nlmsghdr *message = RTE_PTR_ADD(bytes, *offset);

	if (message->nlmsg_len < sizeof(*message) || message->nlmsg_len > size - *offset)
		return NULL;
	*offset += NLMSG_ALIGN(message->nlmsg_len);
	return message;
}

/* The same for an attribute. As in the kernel, bytes that are none end the list. */
static inline struct nlattr *
message_next_attribute(const void *bytes, size_t size, size_t *offset)
{
	if (*offset > size || !mnl_attr_ok(RTE_PTR_ADD(bytes, *offset), size - *offset))
		return NULL;

	struct nlattr *attribute = RTE_PTR_ADD(bytes, *offset);

	*offset += NLA_ALIGN(attribute->nla_len);
	return attribute;
}

#define FOR_EACH_MESSAGE(message, bytes, size)                                                     \
	for (size_t message##_at = 0; ((message) = message_next(bytes, size, &message##_at));)

#define FOR_EACH_ATTRIBUTE_FROM(attribute, bytes, size, start)                                     \
	for (size_t attribute##_at = (start);                                                      \
	     ((attribute) = message_next_attribute(bytes, size, &attribute##_at));)

#define FOR_EACH_ATTRIBUTE(attribute, message, header_size)                                        \
	FOR_EACH_ATTRIBUTE_FROM(attribute, message, (message)->nlmsg_len, NLMSG_SPACE(header_size))

#define FOR_EACH_NESTED(attribute, nest)                                                           \
	FOR_EACH_ATTRIBUTE_FROM(attribute, nest, (nest)->nla_len, NLA_HDRLEN)

/* As in the kernel, the last attribute of a type counts. */
static inline struct nlattr *
message_find(const struct nlmsghdr *message, size_t header_size, uint16_t type)
{
	struct nlattr *attribute, *found = NULL;

	FOR_EACH_ATTRIBUTE(attribute, message, header_size)
		if (mnl_attr_get_type(attribute) == type)
			found = attribute;
	return found;
}

/* False if the attribute is NULL or too short. */
static inline bool
message_read(const struct nlattr *attribute, void *bytes, size_t size)
{
	if (attribute == NULL || mnl_attr_get_payload_len(attribute) < size)
		return false;
	memcpy(bytes, mnl_attr_get_payload(attribute), size);
	return true;
}

#endif
