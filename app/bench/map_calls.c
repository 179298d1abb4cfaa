/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A control plane that knows nothing of xdpmd, for the kernel and for `xdpmd exec` alike. For each
 * line "hash|array OPERATION ENTRIES" it prints the nanoseconds for each entry, by the wall clock.
 */

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <bpf/bpf.h>

#define MOST_ENTRIES 1000000

struct value {
	uint64_t words[2];
};

static uint32_t keys[MOST_ENTRIES];
static struct value values[MOST_ENTRIES];

static void
require(bool condition, const char *what)
{
	if (!condition) {
		perror(what);
		exit(1);
	}
}

static double
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + now.tv_nsec;
}

static void
update_each(int map, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		require(bpf_map_update_elem(map, &keys[i], &values[i], BPF_ANY) == 0, "update");
}

static void
look_up_each(int map, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		require(bpf_map_lookup_elem(map, &keys[i], &values[i]) == 0, "look-up");
}

static void
update_batch(int map, uint32_t count)
{
	require(bpf_map_update_batch(map, keys, values, &count, NULL) == 0, "batch update");
}

static void
look_up_batch(int map, uint32_t count)
{
	uint32_t found = count, cursor;
	int result = bpf_map_lookup_batch(map, NULL, &cursor, keys, values, &found, NULL);

	require((result == 0 || result == -ENOENT) && found == count, "batch look-up");
}

static const struct operation {
	const char *name;
	void (*run)(int map, uint32_t count);
	bool on_full_map;
} operations[] = {
	{"update", update_each, true},		{"look-up", look_up_each, true},
	{"batch-fill", update_batch, false},	{"batch-update", update_batch, true},
	{"batch-look-up", look_up_batch, true},
};

static double
measure(enum bpf_map_type type, const struct operation *operation, uint32_t count)
{
	int map = bpf_map_create(type, NULL, sizeof(keys[0]), sizeof(values[0]), count, NULL);

	require(map >= 0, "new map");
	for (uint32_t i = 0; i < count; i++) {
		keys[i] = i;
		values[i] = (struct value){{i, 1}};
	}
	if (operation->on_full_map)
		update_batch(map, count);
	for (uint32_t i = 0; i < count; i++)
		values[i].words[1] = 2;

	double start = now_ns();

	operation->run(map, count);

	double time = now_ns() - start;
	bool reads = strstr(operation->name, "look-up") != NULL;

	if (!reads)
		look_up_batch(map, count);
	for (uint32_t i = 0; i < count; i++)
		require(values[i].words[0] == keys[i] && values[i].words[1] == (reads ? 1 : 2),
			"a wrong value");
	close(map);
	return time / count;
}

int
main(void)
{
	char type[16], name[16], number[16];

	while (scanf("%15s %15s %15s", type, name, number) == 3) {
		const struct operation *operation = NULL;
		unsigned long count = strtoul(number, NULL, 10);

		for (size_t i = 0; i < sizeof(operations) / sizeof(operations[0]); i++)
			if (strcmp(name, operations[i].name) == 0)
				operation = &operations[i];
		errno = EINVAL;
		require(operation != NULL && count <= MOST_ENTRIES, name);
		printf("%f\n",
		       measure(strcmp(type, "hash") == 0 ? BPF_MAP_TYPE_HASH : BPF_MAP_TYPE_ARRAY,
			       operation, count));
		fflush(stdout);
	}
	return 0;
}
