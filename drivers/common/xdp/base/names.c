/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/names.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <rte_common.h>

#include "xdp/base/error.h"

#define COMPARED_MAX 64
#define MISTAKES_MAX 2
#define MORE ", ..."

/* Levenshtein's distance, blind to case. */
static unsigned int
count_edits(const char *a, const char *b)
{
	size_t columns = strnlen(b, COMPARED_MAX);
	unsigned int row[COMPARED_MAX + 1];

	for (size_t j = 0; j <= columns; j++)
		row[j] = j;
	for (size_t i = 0; i < COMPARED_MAX && a[i] != '\0'; i++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 0; j < columns; j++) {
			unsigned int replace = diagonal + (tolower((unsigned char)a[i]) !=
							   tolower((unsigned char)b[j]));
			unsigned int insert = RTE_MIN(row[j], row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = RTE_MIN(replace, insert);
		}
	}
	return row[columns];
}

static void
consider(struct xdp_names *names, const char *name)
{
	unsigned int distance = count_edits(names->wanted, name);

	if (distance > MISTAKES_MAX || distance >= strlen(name) ||
	    (names->closest != NULL && distance >= names->distance))
		return;
	names->closest = name;
	names->distance = distance;
}

void
xdp_names_add(struct xdp_names *names, const char *name)
{
	size_t used = strlen(names->list);
	size_t room = sizeof(names->list) - used;

	if (names->wanted != NULL)
		consider(names, name);
	if (names->count++ > 0 && names->cut)
		return;
	names->cut = strlen(name) + 2 * sizeof(MORE) > room;
	snprintf(names->list + used, room, "%s%s", used > 0 ? ", " : "", names->cut ? "..." : name);
}

int
xdp_fail_unknown(const struct xdp_names *names, const char *kind)
{
	if (names->count == 0)
		return xdp_fail(ENOENT, "there is no %s \"%.100s\", nor any other", kind,
				names->wanted);
	if (names->closest != NULL)
		return xdp_fail(ENOENT, "there is no %s \"%.100s\"; did you mean \"%s\"?", kind,
				names->wanted, names->closest);
	return xdp_fail(ENOENT, "there is no %s \"%.100s\"; there %s: %s", kind, names->wanted,
			names->count > 1 ? "are" : "is", names->list);
}
