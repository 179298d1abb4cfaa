/* SPDX-License-Identifier: BSD-3-Clause */

/* The application's side of a session. Nothing in a request is trusted. */

#ifndef CONTROL_SESSION_H
#define CONTROL_SESSION_H

#include "control/request.h"
#include "control/session_protocol.h"
#include "xdp/base/error.h"
#include "xdp/registry/registry.h"

struct session_request {
	struct session *session;
	struct session_header in;
	char *body;
	struct session_header out;
	struct session_buffer answer;
	int fd; /* goes along with the answer, and is then closed */

	/* What `in.id` names, for operations that need it. */
	struct xdpmd_map *map;
	struct xdp_code *code;
};

/* The command "session". Returns when the connection ends. */
int control_session(struct control_request *command);

/* Number 0 begins a new one. */
struct session *session_join(uint32_t number);
void session_leave(struct session *session);
uint32_t session_number(const struct session *session);

/* Carries out `in`, and leaves the answer. This is all that a fuzzer needs to call. */
void session_execute(struct session_request *request);

/* For the operations. */

typedef int session_fn(struct session_request *request);

/* Makes the answer `size` bytes long, and returns them, or NULL. */
void *session_answer(struct session_request *request, uint64_t size);

int session_check_size(const struct session_request *request, uint64_t size);

/* Takes over the caller's reference, which for a map is that of a user, and answers with the id. */
int session_hold(struct session_request *request, struct xdp_resource *resource);

/* Where the session holds `from`, it holds `to` instead. */
void session_pass_holds(struct session *session, struct xdp_code *from, struct xdp_code *to);

/* These return a new reference, or NULL. */
struct xdpmd_map *session_find_map(uint32_t id);
struct xdp_code *session_find_program(uint32_t id);
struct xdp_btf *session_find_btf(uint32_t id);

/* session_maps.c */
session_fn session_map_create, session_map_describe, session_map_share, session_map_freeze;
session_fn session_map_lookup, session_map_take, session_map_next_key, session_map_update;
session_fn session_map_delete, session_map_read, session_map_events, session_map_listen;

/* session_programs.c */
session_fn session_btf_load, session_btf_read;
session_fn session_program_load, session_program_describe, session_program_bind;
session_fn session_program_run;

/* session_ports.c */
session_fn session_ports, session_attach, session_pin, session_unpin, session_pin_next;

/* Has each port that runs `from` run `to`. */
int session_replace_on_ports(const struct xdp_code *from, struct xdp_code *to);

/* The ports that the session's links own keep their programs, and are anybody's again. */
void session_disown_ports(uint32_t number);

#endif
