/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/base/memory.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>
#include <rte_string_fns.h>

/* The two versions of control groups. Cached files do not count as used, since they give way. */
static const struct hierarchy {
	const char *controller; /* as /proc/self/cgroup names it */
	const char *mount;
	const char *limit_file;
	const char *used_label; /* in memory.stat */
} hierarchies[] = {
	{"0::", "/sys/fs/cgroup", "memory.max", "anon "},
	{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
};

/* Copies the rest of the first line with `label` at its start, or there but for a number. */
static bool
read_after(const char *folder, const char *name, const char *label, char rest[PATH_MAX])
{
	char line[PATH_MAX];
	const char *found = NULL;

	if (snprintf(line, sizeof(line), "%s/%s", folder, name) >= (int)sizeof(line))
		return false;

	FILE *file = fopen(line, "re");

	if (file == NULL)
		return false;
	while (found == NULL && fgets(line, sizeof(line), file) != NULL) {
		found = strstr(line, label);
		if (found != NULL && found > line + strspn(line, "0123456789"))
			found = NULL;
	}
	fclose(file);
	if (found == NULL)
		return false;
	line[strcspn(line, "\n")] = '\0';
	rte_strscpy(rest, found + strlen(label), PATH_MAX);
	return true;
}

static bool
read_number(const char *folder, const char *name, const char *label, uint64_t *number)
{
	char text[PATH_MAX];
	char *end;

	if (!read_after(folder, name, label, text))
		return false;
	*number = strtoull(text, &end, 10);
	return end != text;
}

/* A container sees its own group at the mount, so groups that are not there are passed over. */
static uint64_t
left_in_groups(const char *root, const struct hierarchy *hierarchy)
{
	uint64_t least = UINT64_MAX;
	char folder[2 * PATH_MAX];
	char group[PATH_MAX];

	if (!read_after(root, "proc/self/cgroup", hierarchy->controller, group))
		return least;
	for (char *end = strchr(group, '\0'); end != NULL; end = strrchr(group, '/')) {
		uint64_t limit;
		uint64_t used;

		*end = '\0';
		snprintf(folder, sizeof(folder), "%s%s%s", root, hierarchy->mount, group);
		if (read_number(folder, hierarchy->limit_file, "", &limit) &&
		    read_number(folder, "memory.stat", hierarchy->used_label, &used))
			least = RTE_MIN(least, limit > used ? limit - used : 0);
	}
	return least;
}

uint64_t
xdp_memory_available(const char *root)
{
	uint64_t least = UINT64_MAX;
	uint64_t kibibytes;

	if (read_number(root, "proc/meminfo", "MemAvailable:", &kibibytes))
		least = kibibytes << 10;
	for (size_t i = 0; i < RTE_DIM(hierarchies); i++)
		least = RTE_MIN(least, left_in_groups(root, &hierarchies[i]));
	return least;
}
