/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A libbpf skeleton: skeleton INTERFACE UDP_PORT. It prints each event, and obeys lines of input:
 * "verdict N" sets a global, and "quit" ends it.
 */

#include <errno.h>
#include <net/if.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <monitor.skel.h>

#include "bpf/exec/monitor.h"
#include "require.h"

#define PERF_PAGES 4

static void
print_event(const char *kind, const struct sighting *sighting, size_t size, const char *rest)
{
	printf("%s %u length %u ifindex %u queue %u size %zu%s\n", kind, sighting->number,
	       sighting->length, sighting->ifindex, sighting->queue, size, rest);
}

static int
print_record(void *context, void *data, size_t size)
{
	(void)context;
	print_event("record", data, size, "");
	return 0;
}

static void
print_sample(void *context, int cpu, void *data, __u32 size)
{
	const __u8 *frame = (const __u8 *)data + sizeof(struct sighting);
	char hex[2 * SAMPLED_BYTES + 2] = " ";

	(void)context;
	(void)cpu;
	for (int i = 0; i < SAMPLED_BYTES; i++)
		snprintf(hex + 1 + 2 * i, 3, "%02x", frame[i]);
	print_event("sample", data, size, hex);
}

/* Neither reader has a timeout, so a wake-up that is lost makes the test fail. */
static void *
follow_records(void *buffer)
{
	for (;;)
		require(ring_buffer__poll(buffer, -1) >= 0 || errno == EINTR, "ring_buffer__poll");
	return NULL;
}

static void *
follow_samples(void *buffer)
{
	for (;;)
		require(perf_buffer__poll(buffer, -1) >= 0 || errno == EINTR, "perf_buffer__poll");
	return NULL;
}

static void
follow(void *(*reader)(void *buffer), void *buffer)
{
	pthread_t thread;

	require(buffer != NULL && pthread_create(&thread, NULL, reader, buffer) == 0, "reader");
}

int
main(int argc, char **argv)
{
	struct monitor *monitor = monitor__open();
	char line[64];

	require(argc == 3 && monitor != NULL, "open");
	monitor->rodata->watched_port = strtoul(argv[2], NULL, 0);
	require(monitor__load(monitor) == 0, "load");
	monitor->links.monitor =
		bpf_program__attach_xdp(monitor->progs.monitor, if_nametoindex(argv[1]));
	require(monitor->links.monitor != NULL, "attach");
	follow(follow_records,
	       ring_buffer__new(bpf_map__fd(monitor->maps.records), print_record, NULL, NULL));
	follow(follow_samples, perf_buffer__new(bpf_map__fd(monitor->maps.samples), PERF_PAGES,
						print_sample, NULL, NULL, NULL));
	puts("ready");
	while (fgets(line, sizeof(line), stdin) != NULL && strncmp(line, "verdict ", 8) == 0) {
		monitor->data->verdict = strtoul(line + 8, NULL, 0);
		printf("seen %u\n", monitor->bss->seen);
	}
	monitor__destroy(monitor);
	return 0;
}
