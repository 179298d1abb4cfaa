/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Requests of a session, each a struct session_header and its body. An id counts from the first
 * that the input has created, so that inputs do not depend on those before.
 */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/session.h"
#include "fuzz.h"

#define REPEAT_MAX 4

/* One of each kind is made and dropped, to learn which ids come next. */
static void
find_bases(uint32_t bases[XDP_RESOURCE_KINDS])
{
	for (int kind = 0; kind < XDP_RESOURCE_KINDS; kind++) {
		struct xdp_resource resource;

		xdp_resource_init(&resource, kind, NULL);
		bases[kind] = resource.id;
	}
}

static void
rebase(struct session_request *request, const uint32_t *bases)
{
	struct session_header *in = &request->in;
	bool of_map = (in->code >= SESSION_MAP_CREATE && in->code <= SESSION_MAP_LISTEN) ||
		      in->code == SESSION_PIN;

	if (in->id != 0)
		in->id += bases[of_map ? XDP_RESOURCE_MAP : XDP_RESOURCE_PROGRAM];
	if (in->code == SESSION_PROGRAM_RUN && in->size >= sizeof(struct session_run))
		((struct session_run *)request->body)->repeat %= REPEAT_MAX;
}

static void
unpin_all(struct session_request *request)
{
	struct xdpmd_pin_info pin = {.size = sizeof(pin)};

	while (xdpmd_pin_next(&pin) == 0) {
		request->in = (struct session_header){SESSION_UNPIN, strlen(pin.name) + 1};
		request->body = pin.name;
		session_execute(request);
	}
}

void
fuzz_session(const uint8_t *data, size_t size)
{
	const uint16_t port_id = fuzz_port();
	struct session_request request = {.session = session_join(0)};
	uint32_t bases[XDP_RESOURCE_KINDS];

	unpin_all(&request);

	const unsigned int loaded = fuzz_count_loaded();

	find_bases(bases);
	for (size_t at = 0; at + sizeof(request.in) <= size;) {
		memcpy(&request.in, data + at, sizeof(request.in));
		at += sizeof(request.in);
		request.in.size = RTE_MIN((size_t)request.in.size, size - at);
		request.body = malloc(request.in.size + !request.in.size);
		REQUIRE(request.body != NULL);
		memcpy(request.body, data + at, request.in.size);
		at += request.in.size;
		rebase(&request, bases);
		session_execute(&request);
		fuzz_outcome(request.out.code >= 0);
		REQUIRE(request.out.size <= request.answer.room);
		if (request.fd >= 0)
			close(request.fd);
		free(request.body);
	}
	unpin_all(&request);
	session_leave(request.session);
	free(request.answer.bytes);
	REQUIRE(xdpmd_port_detach(port_id) == 0 && fuzz_count_loaded() == loaded);
}
