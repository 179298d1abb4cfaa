/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames of one poll on their way through a port: verdicts, then buffers, then targets. */

#ifndef PORT_DATAPATH_BURST_H
#define PORT_DATAPATH_BURST_H

#include "port/base/state.h"
#include "xdp/base/run.h"

/* Bit i of a set stands for frames[i]. */
#define PORT_FOREACH_FRAME(i, set)                                                                 \
	for (uint64_t i##_rest = (set), i;                                                         \
	     i##_rest != 0 && ((i) = __builtin_ctzll(i##_rest), true); i##_rest &= i##_rest - 1)

/* In the place of a result or a destination: the next one is to differ. */
#define PORT_UNREPEATABLE UINT64_MAX

struct port_burst {
	struct port_rx_queue *queue;
	struct xdp_run *run;
	struct rte_mbuf **frames;
	uint16_t count;
	bool ran_program; /* by a program */
	bool written;	  /* the program may have changed frames */
	bool mixed;	  /* some frame may be chained, shared or of another pool than the ring's */

	/* A frame that is in none of the last three is dropped. Nothing reads the first. */
	union {
		struct {
			uint64_t dropped;
			uint64_t passed;
			uint64_t xdp_tx;
			uint64_t redirected;
		};
		uint64_t by_verdict[4]; /* from XDP_DROP on */
	};
	uint64_t copied; /* replaced in `frames` by a copy */

	/* A redirect is recorded only where it differs from the one before. */
	uint64_t turns;
	uint64_t last_destination;
	struct xdp_redirect redirects[PORT_BURST];
};

/* Leaves `redirects` alone, which is most of it. */
static inline void
port_burst_begin(struct port_burst *burst, struct port_rx_queue *queue, struct xdp_run *run,
		 struct rte_mbuf **frames, uint16_t count)
{
	memset(burst, 0, offsetof(struct port_burst, last_destination));
	burst->last_destination = PORT_UNREPEATABLE;
	burst->queue = queue;
	burst->run = run;
	burst->frames = frames;
	burst->count = count;
}

/* For a burst that is not empty. */
static inline uint64_t
port_burst_all(const struct port_burst *burst)
{
	return UINT64_MAX >> (PORT_BURST - burst->count);
}

static inline uint64_t
port_burst_kept(const struct port_burst *burst)
{
	return burst->passed | burst->xdp_tx | burst->redirected;
}

/* verdict.c: records where the program that has just run sends its frame. */
void port_note_destination(struct port_burst *burst, size_t index);

static inline const struct xdp_redirect *
port_redirect_of(const struct port_burst *burst, unsigned int index)
{
	return &burst->redirects[index - __builtin_clzll(burst->turns << (PORT_BURST - 1 - index))];
}

/* Moves the frames of `set` to `out`, which may be `frames`, and returns how many. */
static inline uint16_t
port_gather(struct rte_mbuf **out, struct rte_mbuf *const *frames, uint64_t set)
{
	uint16_t count = 0;

	/* Most bursts have one verdict. */
	if ((set & (set + 1)) == 0 && out != frames) {
		count = __builtin_popcountll(set);
		memcpy(out, frames, count * sizeof(*out));
		return count;
	}
	PORT_FOREACH_FRAME(i, set)
		out[count++] = frames[i];
	return count;
}

/* Counts frames that were lost after their verdict. */
static inline void
port_count_lost(struct port_rx_queue *queue, enum port_counter errors, enum port_counter cause,
		uint64_t count)
{
	port_count(&queue->counters[errors], count);
	port_count(&queue->counters[cause], count);
}

/* verdict.c: runs the port's program on each frame, and counts the verdicts and foreign frames. */
void port_run_program(struct port_burst *burst, const struct xdp_code *code);

/* refill.c: gives the ring a buffer for each frame that it lent. A frame with none is lost. */
void port_refill(struct port_burst *burst);

/* redirect.c: sends the XDP_TX and redirected frames, or frees them. */
void port_forward(struct port_burst *burst);

/* redirect.c: the bound socket that a redirect leads to, or NULL. */
struct port_socket *port_redirect_socket(const struct port_burst *burst, unsigned int index);

/* rx.c: sets the Rx functions of the fast path. */
void port_set_rx_functions(struct port *port);

#endif
