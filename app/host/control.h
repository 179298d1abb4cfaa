/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The work that may wait, and so is not for an lcore: one thread looks after the ports and the
 * taps, and another follows Linux's routes, which can take seconds.
 */

#ifndef HOST_CONTROL_H
#define HOST_CONTROL_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "host.h"

struct follower;

struct control {
	struct host *host;
	cpu_set_t cpus;	       /* that the threads may use */
	sigset_t stop_signals; /* which every thread blocks */

	struct follower *follower; /* NULL without a tap */
	pthread_t threads[2];
	unsigned int thread_count;
	bool ending;
	bool failed;
};

/*
 * Takes one that is zeroed but for its first three members. The threads call lcores_stop() at a
 * signal or a failure. Returns -1 once it has said what went wrong.
 */
int control_start(struct control *control);

/* Also after a failed start. Returns -1 if there has been any failure. */
int control_finish(struct control *control);

#endif
