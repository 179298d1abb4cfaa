/* SPDX-License-Identifier: BSD-3-Clause */

/* The ports of one round of the soak, and the things that are done to them under load. */

#ifndef TEST_SOAK_ROUND_H
#define TEST_SOAK_ROUND_H

#include "soak/ledger.h"

struct soak_round {
	uint64_t random;
	bool siblings; /* both ports are of one device */
	struct node *nodes[STATIONS];
	struct ledger ledger;
};

static inline uint32_t
round_random(struct soak_round *round, uint32_t bound)
{
	return (test_random(&round->random) >> 32) % bound;
}

/* Sets up the ports of fx_row, and lets the traffic flow. */
void round_open(struct soak_round *round, unsigned int lcores);

/* Closes everything, and returns how many frames were accounted for. */
uint64_t round_close(struct soak_round *round);

/* The lcores use a station from its start to its stop. */
void round_start(struct soak_round *round, enum station station);
void round_stop(struct soak_round *round, enum station station);

/* Stops and removes a station, and brings up a new one in its place. */
void round_replace(struct soak_round *round, enum station station);

/* Sleeps until a condition holds, and fails after a generous time. */
#define round_until(condition)                                                                     \
	for (unsigned int round_naps = 0; !(condition);)                                           \
	round_nap(&round_naps, #condition)

void round_nap(unsigned int *naps, const char *condition);

/* Waits for so many frames to arrive at a port, and for some to leave it. */
void round_expect_flow(enum station port, uint64_t frames);

enum event_scope {
	ANY_PORT,
	MAC_PORT,
	MAC_PORT_SLOWLY, /* it takes timeouts of seconds */
};

/* When it returns, both ports are fit to work again. */
struct event {
	const char *name;
	void (*happen)(struct soak_round *round, enum station port);
	enum event_scope scope;
};

#define EVENTS 14
extern const struct event events[EVENTS];

#endif
