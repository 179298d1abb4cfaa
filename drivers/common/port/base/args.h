/* SPDX-License-Identifier: BSD-3-Clause */

/* Devargs, described by tables. An unknown or repeated key and a bad value are errors. */

#ifndef PORT_BASE_ARGS_H
#define PORT_BASE_ARGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum port_arg_role {
	PORT_ARG_PLAIN,
	PORT_ARG_OWNED,	     /* its value is the name of a port to own */
	PORT_ARG_LIKE_OWNED, /* it may be given such a name by mistake */
};

/* A table ends with an empty entry. */
struct port_arg {
	const char *key;
	/* Stores `value`, or returns xdp_fail(). The caller puts "key=value: " before the message.
	 */
	int (*parse)(const struct port_arg *arg, const char *value, void *field);
	size_t offset;
	size_t size;
	const char *fallback; /* parsed if the key is absent; with NULL the field stays zero */
	uint32_t min, max;
	const char *const *choices;
	enum port_arg_role role;
	const char *no_port; /* a value of an owned port's key that stands for none */
};

/* Fills in `offset` and `size`. `type` starts with its struct port. */
#define PORT_ARG_FIELD(type, member)                                                               \
	.offset = offsetof(type, member), .size = sizeof(((type *)NULL)->member)

/* Text that is not empty, into an array of char. */
int port_arg_text(const struct port_arg *arg, const char *value, void *field);

/* A decimal or 0x number from `min` to `max`, into a uint32_t. */
int port_arg_number(const struct port_arg *arg, const char *value, void *field);

/* One of `choices`, which end with NULL, as its index into a uint32_t. */
int port_arg_choice(const struct port_arg *arg, const char *value, void *field);

/* `tables` ends with NULL. Offsets count from `base`. */
int port_args_parse(const char *text, const struct port_arg *const *tables, void *base);

/*
 * Visits what may be the name of an owned port, in devargs that may be malformed. It is `certain`
 * as the value of its key. So that a slip hides no name, every stray word is visited too.
 */
int port_args_find_ports(const char *text, const struct port_arg *const *tables,
			 int (*visit)(const char *name, bool certain, void *context),
			 void *context);

#endif
