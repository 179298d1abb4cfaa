/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The fixture of the port suite: ports of any type on cables, with the test as the application.
 * After each case it closes them, and checks counters, model violations and mempools.
 * Its names begin with `fx_`, or with `node_` where they act on one port.
 */

#ifndef TEST_PORT_FIXTURE_H
#define TEST_PORT_FIXTURE_H

#include "port/cable.h"
#include "port/platform.h"
#include "support/check.h"
#include "xdpmd_config.h"

#define FX_RING 64
/* So many frames may be under way at once without filling any ring. */
#define FX_WINDOW 16
#define FX_PROGRAMS "test/bpf/port/port.bpf.o"

struct fx_type {
	const char *driver;
	const char *cable_key;	 /* the devarg that names the cable */
	const char *sibling_key; /* the one that makes a port the second of a device, or NULL */
	bool is_mac;
};

/* An empty entry ends it. */
extern const struct fx_type fx_types[];

/* A type in one of its modes. */
struct fx_row {
	const struct fx_type *type;
	const char *devargs;
};

/* That of the running case. */
extern const struct fx_row *fx_row;

/* Zero stands for the default. */
struct node_options {
	const struct fx_row *row;
	const char *devargs;
	const struct node *sibling;
	const char *program; /* of FX_PROGRAMS */
	uint16_t rx_queues;
	uint16_t tx_queues;
	bool no_tx_queues;
	uint16_t rx_ring;
	uint16_t tx_ring;
	bool deferred_start; /* of the last Rx and Tx queue */
	struct rte_mempool *pool;
	struct rte_eth_conf conf;
};

/* A port under test, or a socket. */
struct node {
	char name[RTE_ETH_NAME_MAX_LEN];
	uint16_t id;
	uint32_t ifindex;
	struct node_options options;
	struct rte_eth_dev_info info;
	struct cable *cable; /* NULL for a socket */
	bool open;
	bool polled; /* by fx_poll() */
	struct fifo passed;
	unsigned int events[RTE_ETH_EVENT_MAX]; /* atomic, so it is not cleared with the rest */
};

#define NODE_OPTIONS(...) (&(struct node_options){__VA_ARGS__})

/* Probes, configures and starts a port, and waits for its link. It is promiscuous. */
#define fx_port(...) node_start(node_probe(NODE_OPTIONS(__VA_ARGS__)))

/* Probes and configures a socket on `port`, but does not start it. */
#define fx_socket(port, ...) node_configure(node_probe_socket(port, NODE_OPTIONS(__VA_ARGS__)))

/* The steps of those. A reserved node has a name and a cable, but neither is a port yet. */
struct node *node_reserve(const struct node_options *options);
int node_try_probe(struct node *node, const char *devargs);
struct node *node_plug(struct node *node); /* probes a reserved or closed port, and its cable */
struct node *node_probe(const struct node_options *options);
struct node *node_probe_socket(const struct node *port, const struct node_options *options);
struct node *node_configure(struct node *node);
struct node *node_start(struct node *node);
void node_resume(struct node *node); /* starts it without configuring it again */
void node_stop(struct node *node);
void node_close(struct node *node);

/* Loads a program of FX_PROGRAMS. The programs of one case share their maps. */
struct xdpmd_program *fx_program(const char *name);
struct xdpmd_map *fx_map(const char *name);
void fx_close_programs(void);
void fx_attach(const struct node *node, const char *program);

/* Stores an ifindex or a queue size in a redirect map. `program` may be NULL. */
void fx_set_target(const char *map, uint32_t key, uint32_t value, const char *program);

/* Polls each queue of each polled node once, keeping what passes in its `passed`. */
void fx_poll(void);
void node_poll_queue(struct node *node, uint16_t queue);

/* Polls until the condition holds, and fails after a generous time. */
#define fx_until(condition)                                                                        \
	for (uint64_t fx_deadline = 0; !(condition);)                                              \
	fx_wait(&fx_deadline, #condition, __FILE__, __LINE__)

void fx_wait(uint64_t *deadline, const char *condition, const char *file, int line);

/* A frame arrives on the cable. */
void node_inject(struct node *node, const struct frame *frame);

/* The same for a new frame, which it returns as `obey` will leave it. Valid until the next call. */
struct frame *node_play(struct node *node, struct script script, uint32_t length);

/* The application sends a frame. */
void node_transmit(const struct node *node, uint16_t queue, struct rte_mbuf *mbuf);

/* The next frame must be this one. They return it as it came, valid until the next call. */
#define expect_passed(node, frame) fx_expect(&(node)->passed, frame, false, __FILE__, __LINE__)
#define expect_sent(node, frame)                                                                   \
	fx_expect(&(node)->cable->out, frame, (node)->options.row->type->is_mac, __FILE__, __LINE__)

const struct frame *fx_expect(struct fifo *fifo, const struct frame *expected, bool padded,
			      const char *file, int line);

uint64_t node_xstat(const struct node *node, const char *name);
struct rte_eth_stats node_stats(const struct node *node);
struct rte_eth_link node_link(const struct node *node); /* without waiting */

/* Waits for a counter to reach `value`, which it must not pass. */
#define expect_xstat(node, name, value)                                                            \
	do {                                                                                       \
		fx_until(node_xstat(node, name) >= (uint64_t)(value));                             \
		assert_int_equal(node_xstat(node, name), value);                                   \
	} while (0)

/* What `node` has redirected to one target. */
struct xdpmd_target_stats node_target(const struct node *node, enum xdpmd_target_kind kind,
				      uint32_t index);

/* Valid for the next 15 calls. */
const char *fx_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Counts the events of a type that arise from now until the port is closed. */
void node_watch(struct node *node, enum rte_eth_event_type event);
unsigned int node_events(const struct node *node, enum rte_eth_event_type event);

/* An Rx callback, which adds the frames that it sees to the unsigned int at `total`. */
uint16_t fx_count_frames(uint16_t port, uint16_t queue, struct rte_mbuf **frames, uint16_t count,
			 uint16_t room, void *total);

/* A step for platform_launch(): sends what passes on queue 0 of a struct node back out. */
void fx_forward(void *argument);

/* For cmocka. The state is the struct fx_row. */
int fx_setup(void **state);
int fx_teardown(void **state);

#endif
