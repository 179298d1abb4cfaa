/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands that go on until their client leaves: events and trace. */

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#include "control/record_type.h"
#include "control/request.h"
#include "xdp/base/clock.h"
#include "xdp/base/error.h"
#include "xdp/loader/loader.h"

#define IDLE_MS 10
#define RECORDS_PER_ROUND 256
#define LINE_TEXT_MAX 1024

struct stream {
	struct control_request *request;
	FILE *lines;
	uint32_t map_id;
	uint64_t lost;
	uint64_t boot_time;
	struct record_type type; /* its name is NULL if there is none */
};

/* Prints up to `limit` records to the stream's lines, and returns how many. */
typedef int round_fn(struct stream *stream, unsigned int limit);

static void
print_lost(struct stream *stream, uint64_t count)
{
	if (count > 0)
		fprintf(stream->lines, "{\"lost\": %" PRIu64 "}\n", count);
}

static void
print_event(void *context, unsigned int cpu, const void *data, size_t size)
{
	struct stream *stream = context;

	fprintf(stream->lines, "{\"time_ns\": %" PRIu64 ", \"cpu\": %u, \"data\": \"",
		xdp_clock_ns(CLOCK_REALTIME), cpu);
	xdp_show_hex(data, size, stream->lines);
	putc('"', stream->lines);
	if (stream->type.name != NULL)
		record_type_print_members(&stream->type, data, size, stream->lines);
	fputs("}\n", stream->lines);
}

/* The map is looked up each time, so that the stream outlasts a change of program. */
static int
read_events(struct stream *stream, unsigned int limit)
{
	if (control_find_map(stream->request) < 0 ||
	    (stream->type.name != NULL &&
	     record_type_find(&stream->type, xdp_object_btf(stream->request->object)) < 0))
		return xdp_failure();

	struct xdpmd_map *map = stream->request->map;
	int count = xdpmd_map_read_events(map, print_event, stream, limit);
	uint64_t lost = count >= 0 ? xdpmd_map_lost_events(map) : 0;

	if (count >= 0 && map->resource.id == stream->map_id)
		print_lost(stream, lost - stream->lost);
	stream->map_id = map->resource.id;
	stream->lost = lost;
	return count;
}

static void
print_trace(void *context, const struct xdpmd_trace *trace)
{
	struct stream *stream = context;
	size_t length = strlen(trace->text);
	/* Events have the time of day, and the two are read side by side. */
	json_int_t time = trace->time_ns + stream->boot_time;
	char text[LINE_TEXT_MAX];

	length -= length > 0 && trace->text[length - 1] == '\n';
	snprintf(text, sizeof(text), "%.*s", (int)length, trace->text);
	print_lost(stream, trace->lost);
	control_print(stream->lines, json_pack("{s:I, s:i, s:o}", "time_ns", time, "cpu",
					       trace->cpu, "text", xdp_json_text(text)));
}

static int
read_trace(struct stream *stream, unsigned int limit)
{
	stream->boot_time = xdp_clock_ns(CLOCK_REALTIME) - xdp_clock_ns(CLOCK_MONOTONIC);
	return xdpmd_trace_read(print_trace, stream, limit);
}

/* Records are collected before they are sent: reading them holds a lock, and sending may block. */
static int
run_round(struct stream *stream, round_fn *round, unsigned int limit, bool first)
{
	FILE *out = stream->request->out;
	char *text = NULL;
	size_t size = 0;

	stream->lines = open_memstream(&text, &size);
	if (stream->lines == NULL)
		return xdp_fail_memory();

	int count = round(stream, limit);

	if (fclose(stream->lines) != 0)
		count = xdp_fail_memory();
	if (count >= 0) {
		fputs(first ? "{\"listening\": true}\n" : "", out);
		fwrite(text, 1, size, out);
		fflush(out);
	}
	free(text);
	return count;
}

bool
control_client_has_left(const struct control_request *request, int wait_ms)
{
	struct pollfd client = {request->connection, POLLIN};

	return client.fd < 0 || ferror(request->out) || poll(&client, 1, wait_ms) > 0;
}

static int
follow(struct stream *stream, round_fn *round)
{
	const struct control_request *request = stream->request;
	json_int_t left = request->count > 0 ? request->count : INT64_MAX;

	for (bool first = true; left > 0; first = false) {
		int count = run_round(stream, round, RTE_MIN(left, (json_int_t)RECORDS_PER_ROUND),
				      first);

		if (count < 0)
			return count;
		left -= count;
		if (left > 0 && control_client_has_left(request, count > 0 ? 0 : IDLE_MS))
			break;
	}
	return 0;
}

int
control_events(struct control_request *request)
{
	struct stream stream = {
		request, .type = {json_string_value(json_object_get(request->message, "type"))}};
	int result = follow(&stream, read_events);

	record_type_free(&stream.type);
	return result;
}

int
control_trace(struct control_request *request)
{
	return follow(&(struct stream){request}, read_trace);
}
