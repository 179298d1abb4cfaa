/* SPDX-License-Identifier: BSD-3-Clause */

#include "control/session.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "xdp/base/progress.h"

#define HOLDS_MAX 65536

struct hold {
	struct xdp_resource *resource;
	LIST_ENTRY(hold) link;
};

LIST_HEAD(hold_list, hold);

struct session {
	uint32_t number;
	unsigned int connections;
	unsigned int hold_count;
	struct hold_list holds; /* a resource is there once for each time that it is held */
	LIST_ENTRY(session) link;
};

enum subject {
	NOTHING,
	MAP,
	PROGRAM,
};

static LIST_HEAD(, session) sessions = LIST_HEAD_INITIALIZER(sessions);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct session *
session_join(uint32_t number)
{
	static uint32_t last_number;
	struct session *session;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(session, &sessions, link)
		if (session->number == number)
			break;
	if (number == 0 && (session = calloc(1, sizeof(*session))) != NULL) {
		session->number = ++last_number;
		LIST_INSERT_HEAD(&sessions, session, link);
	}
	if (session != NULL)
		session->connections++;
	else if (number == 0)
		xdp_fail_memory();
	else
		xdp_fail(ENOENT, "session %" PRIu32 " has ended", number);
	pthread_mutex_unlock(&lock);
	return session;
}

/* The last user's leaving may wait for a grace period, so this runs without the lock. */
static void
let_go(struct xdp_resource *resource)
{
	if (resource->kind == XDP_RESOURCE_MAP)
		xdp_map_unuse(container_of(resource, struct xdpmd_map, resource));
	else
		xdp_resource_put(resource);
}

void
session_leave(struct session *session)
{
	pthread_mutex_lock(&lock);
	bool last = --session->connections == 0;

	if (last)
		LIST_REMOVE(session, link);
	pthread_mutex_unlock(&lock);
	if (!last)
		return;
	session_disown_ports(session->number);
	for (struct hold *hold = LIST_FIRST(&session->holds), *next; hold != NULL; hold = next) {
		next = LIST_NEXT(hold, link);
		let_go(hold->resource);
		free(hold);
	}
	free(session);
}

uint32_t
session_number(const struct session *session)
{
	return session->number;
}

int
session_hold(struct session_request *request, struct xdp_resource *resource)
{
	struct session *session = request->session;
	struct hold *hold = malloc(sizeof(*hold));

	request->out.id = resource->id;
	pthread_mutex_lock(&lock);
	bool held = hold != NULL && session->hold_count < HOLDS_MAX;

	if (held) {
		hold->resource = resource;
		LIST_INSERT_HEAD(&session->holds, hold, link);
		session->hold_count++;
	}
	pthread_mutex_unlock(&lock);
	if (held)
		return 0;
	let_go(resource);
	if (hold == NULL)
		return xdp_fail_memory();
	free(hold);
	return xdp_fail(EMFILE, "clients hold the limit of %u programs, maps and BTF", HOLDS_MAX);
}

void
session_pass_holds(struct session *session, struct xdp_code *from, struct xdp_code *to)
{
	struct hold *hold;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(hold, &session->holds, link) {
		if (hold->resource == &from->resource) {
			hold->resource = &xdp_code_get(to)->resource;
			xdp_code_put(from); /* not the last: the caller has one */
		}
	}
	pthread_mutex_unlock(&lock);
}

struct xdpmd_map *
session_find_map(uint32_t id)
{
	struct xdp_resource *resource = xdp_registry_find(XDP_RESOURCE_MAP, id);

	return resource != NULL ? container_of(resource, struct xdpmd_map, resource) : NULL;
}

struct xdp_code *
session_find_program(uint32_t id)
{
	struct xdp_resource *resource = xdp_registry_find(XDP_RESOURCE_PROGRAM, id);

	return resource != NULL ? container_of(resource, struct xdp_code, resource) : NULL;
}

struct xdp_btf *
session_find_btf(uint32_t id)
{
	struct xdp_resource *resource = xdp_registry_find(XDP_RESOURCE_BTF, id);

	return resource != NULL ? container_of(resource, struct xdp_btf, resource) : NULL;
}

void *
session_answer(struct session_request *request, uint64_t size)
{
	void *bytes = session_buffer_reserve(&request->answer, size);

	request->out.size = bytes != NULL ? size : 0;
	return bytes;
}

int
session_check_size(const struct session_request *request, uint64_t size)
{
	if (request->in.size != size)
		return xdp_fail(EINVAL, "the request has %" PRIu32 " bytes, and needs %" PRIu64,
				request->in.size, size);
	return 0;
}

static int
welcome(struct session_request *request)
{
	request->out.id = request->session->number;
	request->out.count = xdpmd_cpu_count();
	request->out.other = SESSION_VERSION;
	return 0;
}

static int
check_kind(const struct session_request *request)
{
	if (request->in.other > XDP_RESOURCE_BTF)
		return xdp_fail(EINVAL, "%" PRIu32 " is no kind of resource", request->in.other);
	return 0;
}

static int
hold_by_id(struct session_request *request)
{
	struct xdp_resource *resource;

	if (check_kind(request) < 0 ||
	    (resource = xdp_registry_find(request->in.other, request->in.id)) == NULL)
		return xdp_failure();
	if (resource->kind == XDP_RESOURCE_MAP)
		xdp_map_put(xdp_map_use(container_of(resource, struct xdpmd_map, resource)));
	return session_hold(request, resource);
}

static int
release(struct session_request *request)
{
	struct session *session = request->session;
	struct hold *hold;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(hold, &session->holds, link)
		if (hold->resource->kind == request->in.other &&
		    hold->resource->id == request->in.id)
			break;
	if (hold != NULL) {
		LIST_REMOVE(hold, link);
		session->hold_count--;
	}
	pthread_mutex_unlock(&lock);
	if (hold == NULL)
		return xdp_fail(ENOENT, "the session does not hold id %" PRIu32, request->in.id);
	let_go(hold->resource);
	free(hold);
	return 0;
}

static int
next_id(struct session_request *request)
{
	if (check_kind(request) < 0)
		return xdp_failure();
	request->out.id = xdp_registry_next_id(request->in.other, request->in.id);
	return request->out.id != 0 ? 0 : xdp_fail(ENOENT, "there is no further id");
}

static const struct {
	session_fn *run;
	enum subject subject;
} operations[SESSION_OPERATIONS] = {
	[SESSION_WELCOME] = {welcome},
	[SESSION_HOLD] = {hold_by_id},
	[SESSION_RELEASE] = {release},
	[SESSION_NEXT_ID] = {next_id},
	[SESSION_BTF_LOAD] = {session_btf_load},
	[SESSION_BTF_READ] = {session_btf_read},
	[SESSION_MAP_CREATE] = {session_map_create},
	[SESSION_MAP_DESCRIBE] = {session_map_describe, MAP},
	[SESSION_MAP_SHARE] = {session_map_share, MAP},
	[SESSION_MAP_FREEZE] = {session_map_freeze, MAP},
	[SESSION_MAP_LOOKUP] = {session_map_lookup, MAP},
	[SESSION_MAP_TAKE] = {session_map_take, MAP},
	[SESSION_MAP_NEXT_KEY] = {session_map_next_key, MAP},
	[SESSION_MAP_UPDATE] = {session_map_update, MAP},
	[SESSION_MAP_DELETE] = {session_map_delete, MAP},
	[SESSION_MAP_READ] = {session_map_read, MAP},
	[SESSION_MAP_EVENTS] = {session_map_events, MAP},
	[SESSION_MAP_LISTEN] = {session_map_listen, MAP},
	[SESSION_PROGRAM_LOAD] = {session_program_load},
	[SESSION_PROGRAM_DESCRIBE] = {session_program_describe, PROGRAM},
	[SESSION_PROGRAM_BIND] = {session_program_bind, PROGRAM},
	[SESSION_PROGRAM_RUN] = {session_program_run, PROGRAM},
	[SESSION_PORTS] = {session_ports},
	[SESSION_ATTACH] = {session_attach},
	[SESSION_PIN] = {session_pin, MAP},
	[SESSION_UNPIN] = {session_unpin},
	[SESSION_PIN_NEXT] = {session_pin_next},
};

static int
dispatch(struct session_request *request)
{
	uint32_t operation = request->in.code;

	if (operation >= SESSION_OPERATIONS)
		return xdp_fail(EINVAL, "the application knows no operation %" PRIu32, operation);
	if (operations[operation].subject == MAP &&
	    (request->map = session_find_map(request->in.id)) == NULL)
		return xdp_failure();
	if (operations[operation].subject == PROGRAM &&
	    (request->code = session_find_program(request->in.id)) == NULL)
		return xdp_failure();
	return operations[operation].run(request);
}

void
session_execute(struct session_request *request)
{
	request->out = (struct session_header){0};
	request->fd = -1;
	request->map = NULL;
	request->code = NULL;
	request->out.code = dispatch(request);
	if (request->out.code < 0) {
		size_t size = strlen(xdpmd_last_error()) + 1;

		if (session_answer(request, size) != NULL)
			memcpy(request->answer.bytes, xdpmd_last_error(), size);
	}
	xdp_map_put(request->map);
	xdp_code_put(request->code);
}

/* A keeper lasts, and must not keep the room that one large request took. */
static void
trim(struct session_buffer *buffer)
{
	if (buffer->room <= SESSION_CHUNK)
		return;
	free(buffer->bytes);
	*buffer = (struct session_buffer){0};
}

int
control_session(struct control_request *command)
{
	struct session_request request = {
		.session = session_join(strtoul(command->operands[0], NULL, 10)),
		.in.code = SESSION_WELCOME,
	};
	struct session_buffer body = {0};
	int result = 0;

	if (request.session == NULL)
		return xdp_failure();
	/* These two would speak JSON, and gather warnings for as long as the session lasts. */
	xdp_progress_watch(NULL, NULL);
	xdp_warn_watch(NULL, NULL);
	while (result == 0) {
		request.body = body.bytes;
		session_execute(&request);
		result = session_send(command->connection, &request.out, request.answer.bytes,
				      request.fd);
		if (request.fd >= 0)
			close(request.fd);
		trim(&request.answer);
		trim(&body);
		if (result == 0)
			result = session_receive(command->connection, &request.in, &body, NULL);
	}
	session_leave(request.session);
	free(request.answer.bytes);
	free(body.bytes);
	return result;
}
