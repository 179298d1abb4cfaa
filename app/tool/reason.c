/* SPDX-License-Identifier: BSD-3-Clause */

#include "reason.h"

#include <string.h>

/* Sources have tabs inside their lines too. */
static const char *
one_line(char *text)
{
	for (char *tab = text; (tab = strchr(tab, '\t')) != NULL;)
		*tab = ' ';
	return printable(text);
}

const char *
place_text(const struct xdp_place *place)
{
	char text[XDP_ERROR_SIZE];

	if (place->file == NULL)
		snprintf(text, sizeof(text), "instruction %u", place->insn);
	else
		snprintf(text, sizeof(text), "%s:%u%s%s", basename(place->file), place->line,
			 *place->text != '\0' ? ": " : "", place->text);
	return one_line(text);
}

/* The message of a fault names its own place, with all the folders. */
static const char *
fault_text(const struct xdp_reason *reason)
{
	const char *file = reason->place != NULL ? reason->place->file : NULL;
	size_t folders = file != NULL ? basename(file) - file : 0;

	return reason->fault +
	       (folders > 0 && strncmp(reason->fault, file, folders) == 0 ? folders : 0);
}

const char *
reason_text(const struct xdp_reason *reason, uint32_t result)
{
	const char *detail = reason->fault != NULL   ? fault_text(reason)
			     : reason->place != NULL ? place_text(reason->place)
						     : "";
	char text[2 * XDP_ERROR_SIZE], oddity[32] = "";

	if (reason->program == NULL)
		return printable(detail);
	if (result >= VERDICTS)
		snprintf(oddity, sizeof(oddity), " returned %d", (int32_t)result);
	snprintf(text, sizeof(text), "%s%s%s%s", reason->program, oddity,
		 *detail != '\0' ? ", " : "", detail);
	return one_line(text);
}

void
print_place_members(const struct xdp_place *place)
{
	printf(", \"instruction\": %u", place->insn);
	if (place->file == NULL)
		return;
	fputs(", \"file\": ", stdout);
	xdp_json_print_text(stdout, place->file);
	printf(", \"line\": %u, \"source\": ", place->line);
	xdp_json_print_text(stdout, place->text);
}

void
print_reason_members(const struct xdp_reason *reason)
{
	fputs("\"program\": ", stdout);
	if (reason->program != NULL)
		xdp_json_print_text(stdout, reason->program);
	else
		fputs("null", stdout);
	if (reason->place != NULL)
		print_place_members(reason->place);
	if (reason->fault != NULL) {
		fputs(", \"cause\": ", stdout);
		xdp_json_print_text(stdout, reason->fault);
	}
}
