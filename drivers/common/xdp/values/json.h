/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Walks the outer lists and objects of a JSON text, and lets jansson read one small value at a
 * time: as one tree, a million entries would take gigabytes.
 */

#ifndef XDP_VALUES_JSON_H
#define XDP_VALUES_JSON_H

#include <stdbool.h>
#include <stdio.h>

#include <jansson.h>

/* For one value. */
#define XDP_JSON_DEPTH_MAX 256
#define XDP_JSON_ITEMS_MAX (1u << 21)

#define XDP_JSON_NAME_SIZE 256

/* Members without a name, which bpftool prints and repeats, get one that starts with this. */
#define XDP_JSON_UNNAMED '#'

/* Start with {text, 1}. The text ends at its first zero byte. */
struct xdp_json {
	const char *next;
	unsigned int line; /* stays at the start of a value that was just read, for messages */
	unsigned int value_lines;
};

/* The first character of what comes next. */
char xdp_json_peek(struct xdp_json *json);

/*
 * These step to element or member `index`, counting from 0 at the opening bracket. They return 1
 * if there is one, 0 after the closing bracket, or an error.
 */
int xdp_json_element(struct xdp_json *json, size_t index);
int xdp_json_member(struct xdp_json *json, size_t index, char name[XDP_JSON_NAME_SIZE]);

/* The caller owns the result. Whole numbers too large for jansson arrive as strings of digits. */
json_t *xdp_json_value(struct xdp_json *json);
int xdp_json_skip(struct xdp_json *json);

/* Fails unless the text is used up. */
int xdp_json_end(struct xdp_json *json);

/* "a list", for messages. */
const char *xdp_json_kind(const json_t *value);

/* These take over both arguments, and give NULL if either is NULL or memory runs out. */
json_t *xdp_json_append(json_t *list, json_t *item);
json_t *xdp_json_merge(json_t *object, json_t *members);

/* Any bytes as a JSON string. Text that is not UTF-8 goes through xdp_printable(). */
json_t *xdp_json_text(const char *text);
void xdp_json_print_text(FILE *out, const char *text);

#endif
