/* SPDX-License-Identifier: BSD-3-Clause */

/* The ports of one round of the soak, and the things that are done to them under load. */

#ifndef TEST_SOAK_SCENE_H
#define TEST_SOAK_SCENE_H

#include "soak/ledger.h"

struct scene {
	uint64_t random;
	bool siblings; /* both ports are of one device */
	struct node *nodes[STATIONS];
	unsigned int reset_events[PORTS];
	struct ledger ledger;
};

static inline uint32_t
scene_random(struct scene *scene, uint32_t bound)
{
	return (test_random(&scene->random) >> 32) % bound;
}

/* Sets up the ports of fx_row, and lets the traffic flow. */
void scene_open(struct scene *scene, unsigned int lcores);

/* Closes everything, and returns how many frames were accounted for. */
uint64_t scene_close(struct scene *scene);

/* The lcores use a station from its start to its stop. */
void scene_start(struct scene *scene, enum station station);
void scene_stop(struct scene *scene, enum station station);

/* Stops and removes a station, and brings up a new one in its place. */
void scene_replace(struct scene *scene, enum station station);

/* Sleeps until a condition holds, and fails after a generous time. */
#define scene_until(condition)                                                                     \
	for (unsigned int scene_naps = 0; !(condition);)                                           \
	scene_nap(&scene_naps, #condition)

void scene_nap(unsigned int *naps, const char *condition);

/* Waits for so many frames to arrive at a port, and for some to leave it. */
void scene_expect_flow(enum station port, uint64_t frames);

enum event_scope {
	ANY_PORT,
	MAC_PORT,
	MAC_PORT_SLOWLY, /* it takes timeouts of seconds */
};

/* When it returns, both ports are fit to work again. */
struct event {
	const char *name;
	void (*happen)(struct scene *scene, enum station port);
	enum event_scope scope;
};

#define EVENTS 14
extern const struct event events[EVENTS];

#endif
