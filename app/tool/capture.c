/* SPDX-License-Identifier: BSD-3-Clause */

/* xdpmd capture: a port's frames with their verdicts, as pcapng, text or JSON. */

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "client.h"
#include "expression.h"
#include "pcapng.h"
#include "reason.h"
#include "savefile.h"
#include "summary.h"
#include "xdp/base/clock.h"
#include "xdp/values/layout.h"

struct reader {
	const struct arguments *arguments;
	struct answer answer;
	FILE *file; /* of --out, once the capture has begun */
	bool has_begun;
	uint64_t frames;
	uint64_t lost;
	uint64_t lost_in_file; /* what its frames have accounted for */
	struct capture_buffer buffer;
	const char *texts[CAPTURE_TEXTS];
};

/* Returns a bit for each verdict of the list. */
static int
parse_verdicts(const char *list)
{
	int verdicts = 0;

	for (const char *word = list;; word++) {
		size_t length = strcspn(word, ",");
		size_t skip = strncasecmp(word, "XDP_", strlen("XDP_")) == 0 ? 0 : strlen("XDP_");
		unsigned int verdict = 0;

		while (verdict < VERDICTS &&
		       (strlen(xdp_verdict_words[verdict] + skip) != length ||
			strncasecmp(xdp_verdict_words[verdict] + skip, word, length) != 0))
			verdict++;
		if (verdict == VERDICTS)
			return xdp_fail(EINVAL,
					"--verdict takes drop, pass, tx, redirect or aborted, "
					"not \"%.*s\"",
					(int)length, word);
		verdicts |= 1 << verdict;
		word += length;
		if (*word == '\0')
			return verdicts;
	}
}

static json_t *
describe_choice(const char *const *options)
{
	int verdicts = options[OPTION_VERDICT] != NULL ? parse_verdicts(options[OPTION_VERDICT])
						       : (1 << VERDICTS) - 1;

	if (verdicts < 0)
		return NULL;

	json_t *filter = NULL;

	if (options[OPTION_FILTER] != NULL &&
	    (filter = compile_expression(options[OPTION_FILTER])) == NULL)
		return NULL;

	json_t *choice = json_pack("{s:i, s:b, s:o*}", "verdicts", verdicts, "after",
				   options[OPTION_AFTER] != NULL, "filter", filter);

	if (choice == NULL)
		xdp_fail_memory();
	return choice;
}

static int
check_output(const struct arguments *arguments)
{
	const char *path = arguments->options[OPTION_OUT];

	if (path == NULL || !is_standard_output(path))
		return 0;
	if (arguments->json)
		return xdp_fail(EINVAL,
				"--out needs a file of its own: standard output has the JSON");
	if (isatty(STDOUT_FILENO))
		return xdp_fail(EINVAL,
				"pcapng is not for a terminal: give --out a file or a pipe");
	return 0;
}

/* Returns 1 for a record, and 0 at the end. */
static int
read_record(struct reader *reader)
{
	const struct capture_record *record = &reader->buffer.record;

	if (!answer_read(&reader->answer, &reader->buffer.record, sizeof(*record)))
		return 0;

	size_t size = record->size - sizeof(*record), used = record->captured;
	bool is_sound = size <= sizeof(reader->buffer.rest) && record->verdict < VERDICTS;

	if (is_sound && !answer_read(&reader->answer, reader->buffer.rest, size))
		return 0;
	for (unsigned int i = 0; is_sound && i < CAPTURE_TEXTS; i++) {
		is_sound =
			used < size && memchr(reader->buffer.rest + used, 0, size - used) != NULL;
		reader->texts[i] = is_sound ? (const char *)reader->buffer.rest + used : "";
		used += strlen(reader->texts[i]) + 1;
	}
	return is_sound ? 1 : xdp_fail(EPROTO, "the application's answer is no capture");
}

/* The file is created only now, so that a misspelt port costs none. */
static int
begin(struct reader *reader)
{
	const char *const *options = reader->arguments->options;
	const char *path = options[OPTION_OUT], *port = reader->texts[CAPTURE_SUBJECT];

	if (path != NULL) {
		reader->file = is_standard_output(path) ? stdout : fopen(path, "wbe");
		if (reader->file == NULL)
			return xdp_fail(errno, "%s: %s", path, strerror(errno));
		/* A reader of the JSON that leaves early must not cut the capture short. */
		if (reader->file != stdout)
			signal(SIGPIPE, SIG_IGN);
		pcapng_begin(reader->file, printable(port),
			     options[OPTION_AFTER] != NULL ? "as XDP left them" : "as they arrived",
			     options[OPTION_FILTER] != NULL ? printable(options[OPTION_FILTER])
							    : NULL);
	}
	reader->has_begun = true;
	warn("listening on %s%s", port, options[OPTION_COUNT] != NULL ? "" : " until Ctrl-C");
	return 0;
}

static void
print_json_frame(const struct capture_buffer *frame, const struct xdp_reason *reason)
{
	const struct capture_record *record = &frame->record;

	printf("{\"time_ns\": %" PRIu64 ", \"queue\": %u, \"cpu\": %u, \"verdict\": \"%s\", ",
	       record->time_ns, record->queue, record->cpu, xdp_verdict_words[record->verdict]);
	if (record->result != record->verdict)
		printf("\"result\": %" PRIu32 ", ", record->result);
	print_reason_members(reason);
	printf(", \"length\": %" PRIu32 ", \"data\": \"", record->length);
	xdp_show_hex(frame->rest, record->captured, stdout);
	fputs("\"}\n", stdout);
}

static void
print_text_frame(const struct capture_buffer *frame, const struct xdp_reason *reason)
{
	const struct capture_record *record = &frame->record;

	print_time_of_day(record->time_ns);
	printf(" queue %u: ", record->queue);
	print_frame_summary(frame->rest, record->captured);
	printf(", %" PRIu32 " bytes: %s: %s\n", record->length, xdp_verdict_words[record->verdict],
	       reason_text(reason, record->result));
}

static const char *
unless_empty(const char *text)
{
	return *text != '\0' ? text : NULL;
}

static void
show_frame(struct reader *reader)
{
	const struct capture_record *record = &reader->buffer.record;
	const char *const *texts = reader->texts;
	const struct xdp_place place = {texts[CAPTURE_SUBJECT], unless_empty(texts[CAPTURE_FILE]),
					texts[CAPTURE_SOURCE], record->line, record->insn};
	const struct xdp_reason reason = {unless_empty(texts[CAPTURE_SUBJECT]),
					  record->insn != CAPTURE_NO_INSN ? &place : NULL,
					  unless_empty(texts[CAPTURE_CAUSE])};

	reader->frames++;
	if (reader->file != NULL)
		pcapng_add_frame(reader->file, &reader->buffer,
				 reason_text(&reason, record->result),
				 reader->lost - reader->lost_in_file);
	reader->lost_in_file = reader->lost;
	if (reader->arguments->json)
		print_json_frame(&reader->buffer, &reason);
	else if (reader->file == NULL)
		print_text_frame(&reader->buffer, &reason);
}

/* Lcores overtake each other, so a record may know of fewer losses than the one before. */
static void
show_losses(struct reader *reader, uint64_t total)
{
	if (total <= reader->lost)
		return;
	if (reader->arguments->json)
		printf("{\"lost\": %" PRIu64 "}\n", total - reader->lost);
	else if (reader->file == NULL)
		printf("lost records: %" PRIu64 "\n", total - reader->lost);
	reader->lost = total;
}

/* The failure of standard output is for main() to report. */
static int
flush_all(const struct reader *reader)
{
	bool has_own_file = reader->file != NULL && reader->file != stdout;

	if (has_own_file && (fflush(reader->file) != 0 || ferror(reader->file)))
		return xdp_fail(EIO, "%s cannot be written: %s",
				reader->arguments->options[OPTION_OUT], strerror(errno));
	return flush_output() || has_own_file ? 0 : 1;
}

static int
handle_record(struct reader *reader)
{
	const struct capture_record *record = &reader->buffer.record;

	show_losses(reader, record->lost);
	if (record->kind == CAPTURE_START && begin(reader) < 0)
		return xdp_failure();
	if (record->kind == CAPTURE_WARNING)
		warn("warning: %s", reader->texts[CAPTURE_CAUSE]);
	if (record->kind == CAPTURE_FRAME)
		show_frame(reader);
	return answer_may_wait(&reader->answer) ? flush_all(reader) : 0;
}

/* A capture that the application has broken off is still a whole file. */
static int
read_all(struct reader *reader)
{
	int result;

	while ((result = read_record(reader)) > 0 && (result = handle_record(reader)) == 0)
		continue;
	if (result == 0 && reader->file != NULL)
		pcapng_end(reader->file, xdp_clock_ns(CLOCK_REALTIME), reader->frames,
			   reader->lost);
	if (result == 0)
		result = flush_all(reader);
	if (result == 0 && reader->has_begun)
		warn("frames captured: %" PRIu64 ", lost records: %" PRIu64, reader->frames,
		     reader->lost);
	if (reader->file != NULL && reader->file != stdout)
		fclose(reader->file);
	return result;
}

int
command_capture(const struct arguments *arguments)
{
	static struct reader reader;
	struct arguments request = *arguments;

	if (check_output(arguments) < 0 ||
	    (request.details = describe_choice(arguments->options)) == NULL)
		return xdp_failure();
	reader.arguments = arguments;

	int result = answer_open(&reader.answer, &request, arguments->command, NULL);

	json_decref(request.details);
	if (result < 0)
		return result;
	answer_end_on_signal(&reader.answer);
	result = read_all(&reader);

	int ending = answer_close(&reader.answer);

	return result != 0 ? result : ending;
}
