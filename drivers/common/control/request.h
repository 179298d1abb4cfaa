/* SPDX-License-Identifier: BSD-3-Clause */

/* A request of the tool, and the commands that carry it out. */

#ifndef CONTROL_REQUEST_H
#define CONTROL_REQUEST_H

#include "control/protocol.h"
#include "xdp/loader/elf/scope.h"
#include "xdp/values/json.h"
#include "xdpmd.h"

#define CONTROL_OPERANDS_MAX 4

struct control_request {
	/* From the caller. */
	int files[CONTROL_FILES_MAX];
	unsigned int file_count;
	FILE *out;
	int connection; /* a stream ends when this is shut down, and at once for -1 */

	/* From the message. */
	json_t *message; /* all of it, for what only one command takes */
	const char *operands[CONTROL_OPERANDS_MAX];
	unsigned int operand_count;
	const char *program;
	const char *maps;
	int fresh_maps;
	int keep_maps;
	json_int_t priority; /* -1 if there is none */
	const char *into;
	const char *key;
	json_int_t count;
	int sparse;
	int sum;

	/* What the operands name, for commands that need it. */
	uint16_t port_id;
	struct xdp_scope scope;	     /* the port's programs */
	struct xdpmd_object *object; /* of those, the one that is meant; NULL for all */
	struct xdpmd_map *map;

	json_t *warnings; /* the lines of xdp_warn() so far */
};

/* Nothing in the message is trusted. This is all that a fuzzer needs to call. */
int control_execute(struct control_request *request, const char *message, size_t size);

/* Finds the port's present objects, and the map in them. Drops the former ones. */
int control_find_map(struct control_request *request);

/* Prints a value as one line and releases it. NULL stands for a failed allocation. */
int control_print(FILE *out, json_t *value);

/* Prints an object with the request's warnings, and releases it. */
int control_print_change(const struct control_request *request, json_t *answer);

/* loads.c */
int control_load(struct control_request *request);
int control_load_keeping_maps(struct control_request *request);
int control_load_adding(struct control_request *request);
int control_load_replacing(struct control_request *request);
int control_load_into(struct control_request *request);
int control_unload(struct control_request *request);
int control_unload_one(struct control_request *request);

/* For a stream. Waits so long for it to happen. */
bool control_client_has_left(const struct control_request *request, int wait_ms);

int control_capture(struct control_request *request);
int control_events(struct control_request *request);
int control_trace(struct control_request *request);

#endif
