/* SPDX-License-Identifier: BSD-3-Clause */

/* Compares the records that one run puts into ring buffers and perf event arrays. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>

#include "differential.h"
#include "xdp/base/error.h"

#define PERF_PAGES 32
#define RECORDS_MAX 256

/* The readers of one map, and the kernel's records of the last run. */
struct diff_events {
	struct diff_events *next;
	const struct bpf_map *map;
	struct ring_buffer *ring;
	struct perf_buffer *perf;
	unsigned int count;
	unsigned int compared;
	int result;
	uint32_t sizes[RECORDS_MAX];
	size_t starts[RECORDS_MAX + 1];
	char bytes[1 << 18];
};

static int
keep_record(void *context, void *data, size_t size)
{
	struct diff_events *events = context;
	size_t start = events->starts[events->count];

	if (events->count == RECORDS_MAX || size > sizeof(events->bytes) - start)
		return events->result = xdp_fail(ENOSPC, "too many records for the test");
	memcpy(events->bytes + start, data, size);
	events->sizes[events->count++] = size;
	events->starts[events->count] = start + size;
	return 0;
}

static void
keep_sample(void *context, int cpu __rte_unused, void *data, __u32 size)
{
	keep_record(context, data, size);
}

static void
compare_record(void *context, unsigned int cpu __rte_unused, const void *data, size_t size)
{
	struct diff_events *events = context;
	unsigned int index = events->compared++;
	/* The kernel pads a sample and its 4-byte size to a multiple of 8, with stale bytes. */
	size_t padded = events->perf == NULL ? size : RTE_ALIGN(size + 4, 8) - 4;

	if (index >= events->count || events->result < 0)
		return;
	if (padded != events->sizes[index])
		events->result = xdp_fail(EINVAL, "a record has %zu bytes, but %u in the kernel",
					  padded, events->sizes[index]);
	else
		events->result =
			diff_compare_bytes(data, events->bytes + events->starts[index], size);
}

static int
compare_records(const struct differential *diff, struct diff_events *events)
{
	events->count = 0;
	events->result = 0;
	if (events->perf != NULL)
		perf_buffer__consume(events->perf);
	else
		ring_buffer__consume(events->ring);
	for (int engine = 0; engine < DIFF_ENGINES && events->result == 0; engine++) {
		struct xdpmd_map *ours = diff_counterpart(diff->objects[engine], events->map);

		events->compared = 0;
		if (ours == NULL ||
		    xdpmd_map_read_events(ours, compare_record, events, 2 * RECORDS_MAX) < 0)
			return -EINVAL;
		if (events->compared != events->count)
			return xdp_fail(EINVAL, "%s gives %u records, but the kernel %u",
					diff_engine_names[engine], events->compared, events->count);
	}
	return events->result;
}

int
diff_events_compare(struct differential *diff)
{
	for (struct diff_events *events = diff->events; events != NULL; events = events->next)
		if (compare_records(diff, events) < 0)
			return xdp_fail_in(-EINVAL, "map %s", bpf_map__name(events->map));
	return 0;
}

int
diff_events_open(struct differential *diff)
{
	const struct bpf_map *map;

	bpf_object__for_each_map(map, diff->kernel) {
		bool is_ring = bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF;

		if (!is_ring && bpf_map__type(map) != BPF_MAP_TYPE_PERF_EVENT_ARRAY)
			continue;

		struct diff_events *events = calloc(1, sizeof(*events));

		if (events == NULL)
			return xdp_fail_memory();
		events->next = diff->events;
		events->map = map;
		diff->events = events;
		if (is_ring)
			events->ring =
				ring_buffer__new(bpf_map__fd(map), keep_record, events, NULL);
		else
			events->perf = perf_buffer__new(bpf_map__fd(map), PERF_PAGES, keep_sample,
							NULL, events, NULL);
		if (events->ring == NULL && events->perf == NULL)
			return xdp_fail(errno, "cannot read the kernel's map %s: %s",
					bpf_map__name(map), strerror(errno));
	}
	/* The first read makes xdpmd keep perf events. */
	return diff_events_compare(diff);
}

void
diff_events_close(struct differential *diff)
{
	while (diff->events != NULL) {
		struct diff_events *events = diff->events;

		diff->events = events->next;
		ring_buffer__free(events->ring);
		perf_buffer__free(events->perf);
		free(events);
	}
}
