/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd run: runs a program on the frames of a capture. */

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "explain.h"
#include "savefile.h"
#include "xdp/base/progress.h"
#include "xdp/loader/loader.h"
#include "xdp/values/layout.h"
#include "xdp/vm/execute.h"
#include "xdp/vm/test_run.h"

#define FRAME_WARNINGS_MAX 10

struct session {
	const struct arguments *arguments;
	struct xdpmd_object *object;
	struct xdpmd_program *program;
	struct xdp_code *code; /* the program's, or one that explains itself */
	struct xdp_test_buffers buffers;
	struct savefile in;
	struct savefile out;
	uint64_t verdicts[RTE_DIM(xdp_verdict_words)];
	uint64_t frames; /* those that ran */
	uint64_t skipped;
	uint64_t clipped;
	uint64_t rounded;
	uint64_t warnings;
	uint64_t duration_ns;
};

static void
warn_of_frame(struct session *session, const char *text)
{
	if (session->warnings++ < FRAME_WARNINGS_MAX)
		warn("frame %lu: %s", session->in.frames, text);
}

static void
print_trace(void *context, const struct xdpmd_trace *trace)
{
	const struct session *session = context;
	char text[XDP_ERROR_SIZE];
	size_t length = strlen(trace->text);

	length -= length > 0 && trace->text[length - 1] == '\n';
	snprintf(text, sizeof(text), "%.*s", (int)length, trace->text);
	flush_output();
	fprintf(stderr, "frame %lu: trace: %s\n", session->in.frames, printable(text));
}

static void
print_frame(const struct session *session, uint32_t verdict, const struct xdpmd_test_run *run)
{
	printf("{\"frame\": %lu, \"verdict\": \"%s\", ", session->in.frames,
	       xdp_verdict_words[verdict]);
	if (verdict != run->verdict)
		printf("\"result\": %" PRIu32 ", ", run->verdict);
	if (session->arguments->options[OPTION_EXPLAIN] != NULL)
		print_explanation_members();
	fputs("\"data\": \"", stdout);
	xdp_show_hex(run->out, run->out_length, stdout);
	fputs("\"}\n", stdout);
}

static void
skip_frame(struct session *session)
{
	session->skipped++;
	warn_of_frame(session, xdpmd_last_error());
	if (!session->arguments->json)
		return;
	printf("{\"frame\": %lu, \"error\": ", session->in.frames);
	xdp_json_print_text(stdout, xdpmd_last_error());
	fputs("}\n", stdout);
}

/* What the snap length cut off still counts as having been on the wire. */
static int
write_frame(struct session *session, const struct captured_frame *frame,
	    const struct xdpmd_test_run *run)
{
	uint32_t missing = RTE_MAX(frame->wire_length, frame->length) - frame->length;

	session->rounded += !session->out.nanoseconds && frame->time.tv_nsec % NS_PER_US != 0;
	return savefile_write(&session->out,
			      &(struct captured_frame){run->out, run->out_length,
						       run->out_length + missing, frame->time});
}

static int
run_frame(struct session *session, const struct captured_frame *frame)
{
	static uint8_t result[XDP_TEST_FRAME_MAX + UINT16_MAX];
	struct xdpmd_test_run run = {
		.size = sizeof(run),
		.frame = frame->bytes,
		.frame_length = frame->length,
		.repeat = session->arguments->numbers[OPTION_REPEAT],
		.out = result,
		.out_length = sizeof(result),
	};

	session->clipped += frame->length < frame->wire_length;
	if (xdp_code_test_run_in(session->code, &run, &session->buffers) < 0) {
		skip_frame(session);
		return 0;
	}

	uint32_t verdict = run.verdict < RTE_DIM(xdp_verdict_words) ? run.verdict : XDP_ABORTED;

	if (run.faults > 0)
		warn_of_frame(session, xdpmd_last_error());
	else if (verdict != run.verdict)
		warn_of_frame(session, "the result is no verdict, and counts as XDP_ABORTED");
	xdpmd_trace_read(print_trace, session, INT32_MAX);
	session->frames++;
	session->verdicts[verdict]++;
	session->duration_ns += run.duration_ns;
	if (session->arguments->json)
		print_frame(session, verdict, &run);
	else if (session->arguments->options[OPTION_EXPLAIN] != NULL)
		print_explanation(session->in.frames, run.verdict);
	return session->out.dumper != NULL && verdict >= XDP_PASS
		       ? write_frame(session, frame, &run)
		       : 0;
}

/* The tool runs as CPU 0, whose value comes first. */
static int
print_entry(void *context, const uint8_t *key, const uint8_t *value)
{
	const struct xdpmd_map *map = context;

	fputs("{\"map\": ", stdout);
	xdp_json_print_text(stdout, xdpmd_map_name(map));
	fputs(", \"key\": \"", stdout);
	xdp_show_hex(key, xdpmd_map_key_size(map), stdout);
	fputs("\", \"value\": \"", stdout);
	xdp_show_hex(value, xdpmd_map_value_size(map), stdout);
	fputs("\"}\n", stdout);
	return 0;
}

static int
print_entries(const struct session *session)
{
	struct xdpmd_map *map = NULL;

	if (!session->arguments->json)
		return xdp_dump_maps(session->object, NULL, XDP_DUMP_FIRST_CPU, stdout);
	while ((map = xdpmd_object_next_map(session->object, map)) != NULL)
		if (xdp_map_has_entries(map) && xdp_map_walk(map, print_entry, map) < 0)
			return xdp_failure();
	return 0;
}

/* Beside a dump it goes to standard error, so that the output is a maps file. */
static void
print_summary(const struct session *session)
{
	const struct arguments *arguments = session->arguments;
	double runs = (double)session->frames * RTE_MAX(arguments->numbers[OPTION_REPEAT], 1u);
	double mean = session->frames > 0 ? session->duration_ns / runs : 0;
	FILE *out = arguments->options[OPTION_DUMP_MAPS] != NULL ? stderr : stdout;

	if (arguments->json) {
		printf("{\"frames\": %" PRIu64 ", \"ns_per_frame\": %.2f}\n", session->frames,
		       mean);
		return;
	}
	flush_output();
	for (size_t i = 0; i < RTE_DIM(xdp_verdict_words); i++)
		fprintf(out, "%-13s %10" PRIu64 "\n", xdp_verdict_words[i], session->verdicts[i]);
	fprintf(out, "%-13s %10" PRIu64 "\n%-13s %10.1f\n", "frames", session->frames,
		"ns per frame", mean);
}

static int
report(const struct session *session)
{
	char fault[XDP_ERROR_SIZE];

	/* The faults of frames have been taken with their runs. */
	if (xdp_code_take_faults(xdp_program_code(session->program), fault, sizeof(fault)) > 0)
		warn("the callback of a timer was aborted: %s", fault);
	if (session->warnings > FRAME_WARNINGS_MAX)
		warn("%" PRIu64 " more frames had such trouble",
		     session->warnings - FRAME_WARNINGS_MAX);
	if (session->clipped > 0)
		warn("%s: its snap length truncated %" PRIu64 " frames, which ran as captured",
		     session->in.path, session->clipped);
	if (session->rounded > 0)
		warn("%s: the times of %" PRIu64 " frames are cut to microseconds",
		     session->out.path, session->rounded);
	if (session->arguments->options[OPTION_DUMP_MAPS] != NULL && print_entries(session) < 0)
		return xdp_failure();
	print_summary(session);
	return session->skipped > 0;
}

static int
check_output_path(const struct session *session)
{
	const struct arguments *arguments = session->arguments;
	const char *inputs[] = {arguments->operands[0], arguments->options[OPTION_MAPS]};
	const char *path = arguments->options[OPTION_OUT];
	bool is_input = is_same_file(path, &session->in.status);
	struct stat input;

	for (size_t i = 0; i < RTE_DIM(inputs); i++)
		is_input |= inputs[i] != NULL && stat(inputs[i], &input) == 0 &&
			    is_same_file(path, &input);
	return is_input ? xdp_fail(EINVAL, "--out would overwrite the input %s", path) : 0;
}

static int
choose_buffers(const struct arguments *arguments, struct xdp_test_buffers *buffers)
{
	uint32_t size = arguments->numbers[OPTION_BUFFER_SIZE];
	uint32_t headroom = arguments->options[OPTION_HEADROOM] != NULL
				    ? arguments->numbers[OPTION_HEADROOM]
				    : XDP_HEADROOM;
	uint32_t first_size = size != 0 ? size : XDP_TEST_FIRST_BUFFER;

	if ((uint64_t)headroom + first_size > UINT16_MAX)
		return xdp_fail(EINVAL,
				"--headroom and --buffer-size together are over an mbuf's %d bytes",
				UINT16_MAX);
	*buffers = (struct xdp_test_buffers){headroom, first_size,
					     size != 0 ? size : XDP_TEST_FRAGMENT_SIZE};
	return 0;
}

static int
prepare(struct session *session)
{
	const char *const *options = session->arguments->options;

	if (choose_buffers(session->arguments, &session->buffers) < 0)
		return xdp_failure();
	session->object = open_offline(session->arguments);
	if (session->object == NULL)
		return xdp_failure();
	session->program = xdp_cli_find_program(session->object, options[OPTION_PROG]);
	if (session->program == NULL || savefile_open(&session->in, options[OPTION_PCAP]) < 0 ||
	    xdpmd_object_load(session->object, session->program) < 0 ||
	    (options[OPTION_ADDRESS] != NULL && set_offline_addresses(options[OPTION_ADDRESS]) < 0))
		return xdp_failure();
	session->code = xdp_program_code(session->program);
	if (options[OPTION_EXPLAIN] != NULL &&
	    (session->code = explain_program(session->code)) == NULL)
		return xdp_failure();
	progress_clear();
	xdp_progress_watch(NULL, NULL);
	return options[OPTION_OUT] != NULL ? check_output_path(session) : 0;
}

/* libpcap does not tell the time unit of a pipe or of pcapng, but the first frame shows it. */
static int
create_output(struct session *session, const struct captured_frame *first)
{
	const char *path = session->arguments->options[OPTION_OUT];
	bool nanoseconds = session->in.nanoseconds || first->time.tv_nsec % NS_PER_US != 0;

	return path != NULL ? savefile_create(&session->out, path, nanoseconds) : 0;
}

static int
flush_frames(struct session *session)
{
	flush_output();
	return session->out.dumper != NULL ? savefile_flush(&session->out) : 0;
}

/* The output is created last, so that a mistake elsewhere costs no file. */
static int
run_frames(struct session *session)
{
	struct captured_frame frame = {NULL};
	bool live = savefile_follow(&session->in);
	int more = savefile_read(&session->in, &frame);

	if (more < 0 || create_output(session, &frame) < 0)
		return xdp_failure();
	for (; more > 0; more = savefile_read(&session->in, &frame)) {
		if (run_frame(session, &frame) < 0 || (live && flush_frames(session) < 0))
			return xdp_failure();
		if (ferror(stdout) && !flush_output() && session->out.dumper == NULL)
			return 1;
	}
	return more < 0 || flush_frames(session) < 0 ? xdp_failure() : report(session);
}

int
command_run(const struct arguments *arguments)
{
	struct session session = {arguments};
	int result = prepare(&session);

	if (result == 0)
		result = run_frames(&session);
	savefile_close(&session.out);
	savefile_close(&session.in);
	xdpmd_object_close(session.object);
	return result;
}
