/* SPDX-License-Identifier: BSD-3-Clause */

/* The soak's frames: where they come from, the lcores that move them, and where they end. */

#ifndef TEST_SOAK_TRAFFIC_H
#define TEST_SOAK_TRAFFIC_H

#include "port/fixture.h"

/* Two ports of the type under test, and a socket on the first. */
enum station {
	FIRST,
	SECOND,
	SOCKET,
	STATIONS
};

#define PORTS SOCKET
#define CPU_QUEUE 1

/* Where the scripts of the frames look in the redirect maps. */
#define PORT_KEYS 2
#define SOCKET_KEY 0

struct traffic_counts {
	uint64_t arrived[PORTS]; /* taken from the cable */
	uint64_t left[PORTS];	 /* given to the cable, intact */
	uint64_t transmitted;	 /* taken from the application */
	uint64_t received;	 /* given to the application, intact */
	uint64_t damaged;
	uint64_t repeated;
};

/* Starts one or two lcores. No station is in use yet. */
void traffic_begin(uint64_t seed, unsigned int lcores);
void traffic_end(void);

/* Replaces the queues of a cable that has just been plugged by an endless source and a sink. */
void traffic_take_cable(enum station port, const struct node *node);

/* The lcores use a started port until traffic_leave() returns. */
void traffic_use(enum station station, const struct node *node);
void traffic_leave(enum station station);

struct traffic_counts traffic_counts(void);

#endif
