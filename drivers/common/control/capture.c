/* SPDX-License-Identifier: BSD-3-Clause */

/* The command "capture": passes a port's records on to the tool until that leaves. */

#include <stdlib.h>

#include "control/request.h"
#include "port/watchers.h"
#include "xdp/base/clock.h"

#define IDLE_MS 10
#define RECORDS_PER_ROUND 4096

struct relay {
	struct control_request *request;
	struct port_capture *capture;
	uint64_t left;	    /* of the frames that were asked for */
	uint64_t lost_told; /* to the tool */
	size_t warnings_told;
	struct capture_choice choice;
	struct capture_buffer buffer;
};

/* Each instruction is one number, from its code in the highest bits to k in the lowest 32. */
static int
read_filter(struct capture_filter *filter, const json_t *list)
{
	filter->count = json_array_size(list);
	if (filter->count > CAPTURE_FILTER_MAX)
		return xdp_fail(E2BIG, "the filter has more than %d instructions",
				CAPTURE_FILTER_MAX);
	for (size_t i = 0; i < filter->count; i++) {
		uint64_t word = json_integer_value(json_array_get(list, i));

		filter->insns[i] = (struct sock_filter){word >> 48, word >> 40, word >> 32, word};
	}
	return 0;
}

static int
read_choice(struct capture_choice *choice, json_t *message)
{
	json_t *filter = NULL;
	int verdicts = -1, after = false;
	json_error_t error;

	if (json_unpack_ex(message, &error, 0, "{s?i, s?b, s?o}", "verdicts", &verdicts, "after",
			   &after, "filter", &filter) < 0)
		return xdp_fail(EINVAL, "the request is malformed: %s", error.text);
	choice->verdicts = verdicts;
	choice->after = after;
	return read_filter(&choice->filter, filter);
}

static void
send_buffer(struct relay *relay)
{
	relay->lost_told = RTE_MAX(relay->lost_told, relay->buffer.record.lost);
	fwrite(&relay->buffer, relay->buffer.record.size, 1, relay->request->out);
}

static void
send_note(struct relay *relay, enum capture_kind kind, uint64_t lost, const char *subject,
	  const char *cause)
{
	relay->buffer.record = (struct capture_record){
		.time_ns = xdp_clock_ns(CLOCK_REALTIME), .lost = lost, .kind = kind};
	capture_seal(&relay->buffer,
		     (const char *const[]){[CAPTURE_SUBJECT] = subject, [CAPTURE_CAUSE] = cause});
	send_buffer(relay);
}

static void
send_start(struct relay *relay)
{
	char name[XDP_INTERFACE_NAME_SIZE] = "";

	port_lock();
	const struct port *port = port_find(relay->request->port_id);

	if (port != NULL)
		memcpy(name, port->interface.name, sizeof(name));
	port_unlock();
	send_note(relay, CAPTURE_START, 0, name, NULL);
}

/* Returns whether more may be waiting. What is lost after the last frame asked for is no loss. */
static bool
send_round(struct relay *relay)
{
	const json_t *warnings = relay->request->warnings;
	uint64_t lost = port_capture_lost(relay->capture);
	unsigned int count = 0;

	while (relay->warnings_told < json_array_size(warnings))
		send_note(relay, CAPTURE_WARNING, 0, NULL,
			  json_string_value(json_array_get(warnings, relay->warnings_told++)));
	for (; count < RECORDS_PER_ROUND && relay->left > 0 &&
	       port_capture_read(relay->capture, &relay->buffer);
	     count++, relay->left--)
		send_buffer(relay);
	if (count < RECORDS_PER_ROUND && relay->left > 0 && lost > relay->lost_told)
		send_note(relay, CAPTURE_LOSS, lost, NULL, NULL);
	fflush(relay->request->out);
	return count == RECORDS_PER_ROUND;
}

static int
follow_port(struct relay *relay)
{
	int result = 0;

	send_start(relay);
	while (result == 0) {
		bool busy = send_round(relay);

		if (relay->left == 0 || control_client_has_left(relay->request, busy ? 0 : IDLE_MS))
			break;
		result = port_capture_keep_up(relay->capture);
	}
	port_capture_stop(relay->capture);
	while (!ferror(relay->request->out) && send_round(relay))
		continue;
	port_capture_free(relay->capture);
	return result;
}

int
control_capture(struct control_request *request)
{
	struct relay *relay = calloc(1, sizeof(*relay));

	if (relay == NULL)
		return xdp_fail_memory();
	relay->request = request;
	relay->left = request->count > 0 ? (uint64_t)request->count : UINT64_MAX;

	int result = read_choice(&relay->choice, request->message);

	if (result == 0) {
		relay->capture = port_capture_start(request->port_id, &relay->choice);
		result = relay->capture != NULL ? follow_port(relay) : xdp_failure();
	}
	free(relay);
	return result;
}
