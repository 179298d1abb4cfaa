/* SPDX-License-Identifier: BSD-3-Clause */

/* Holds the frames that went in against those that came out or were counted under a cause. */

#ifndef TEST_SOAK_LEDGER_H
#define TEST_SOAK_LEDGER_H

#include "soak/traffic.h"

struct ledger {
	bool one_device;

	uint64_t by_verdict;	/* dropped or aborted */
	uint64_t after_verdict; /* xdp_lost_* */
	uint64_t in_rx;
	uint64_t on_wire; /* inside the model's cable when its port was closed */

	/* A frame that completes without a link is in both, on a MAC that reports it. */
	uint64_t tx_errors;
	uint64_t tx_dropped;

	/* At most so many frames went uncounted, or left and still count as errors. */
	uint64_t unknown_rx;
	uint64_t unknown_tx;
};

/* Adds the counters of a stopped port or socket, which is about to be closed. */
void ledger_add(struct ledger *ledger, const struct node *node);

/* A running port has vanished. If its descriptors went with it, nobody can say what they held. */
void ledger_note_vanishing(struct ledger *ledger, const struct node *node);

/* Fails unless every frame is accounted for. Returns how many went in. */
uint64_t ledger_settle(const struct ledger *ledger, struct traffic_counts counts);

#endif
