/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The file of a state folder. Its header is skipped, since no mutation would get past the
 * checksums. What is restored must be fit to run, and to be saved again.
 */

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "xdp/maps/change.h"
#include "xdp/state/restore.h"
#include "xdp/state/writer.h"

/* Larger maps only make the fuzzer slow. */
#define MEMORY_MAX (4 << 20)

static bool
is_small(const struct state_restoration *restoration)
{
	for (const struct state_item *item = restoration->items; item != NULL; item = item->next)
		if (item->map != NULL && xdpmd_map_memory(item->map) > MEMORY_MAX)
			return false;
	return true;
}

static void
use(struct state_restoration *restoration)
{
	static const uint8_t frame[64];
	struct xdpmd_test_run run = {sizeof(run), frame, sizeof(frame)};
	struct state_writer writer = {0};

	fuzz_outcome(state_restoration_publish(restoration) == 0);
	for (unsigned int i = 0; i < restoration->subject.count; i++)
		fuzz_outcome(xdpmd_program_test_run(restoration->subject.programs[i].program,
						    &run) == 0);
	REQUIRE(state_write_checkpoint(&writer, &restoration->subject) == 0);
	state_writer_free(&writer);
}

void
fuzz_state(const uint8_t *data, size_t size)
{
	if (size < sizeof(struct state_header))
		return;

	struct state_contents contents = {malloc(size), size - sizeof(struct state_header)};

	REQUIRE(contents.bytes != NULL);
	memcpy(contents.bytes, data + sizeof(struct state_header), contents.size);
	xdp_transaction_begin();
	xdp_transaction_hold();

	struct state_restoration *restoration = state_restore(&contents, "fuzz");

	if (fuzz_outcome(restoration != NULL) && is_small(restoration))
		use(restoration);
	state_restoration_free(restoration);
	state_waiting_clear();
	xdp_transaction_end();
	free(contents.bytes);
}
