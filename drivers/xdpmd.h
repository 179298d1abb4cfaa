/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef XDPMD_H
#define XDPMD_H

/**
 * @file
 * The control plane of xdpmd: XDP object files, their maps, and the ports that run them.
 *
 * Errors. A function that returns int gives a negative errno value on failure; one that returns a
 * pointer gives NULL. Both also set errno and xdpmd_last_error(). A failed call changes nothing,
 * except that a maps file cannot take back what it has pushed or made an LRU map evict.
 *
 * Threads. Any thread may call any function, an lcore between its bursts included. Calls that
 * prepare one object (up to and including xdpmd_object_load) must not overlap. All others may run
 * at once, and while ports run.
 *
 * Ownership. An object owns its programs and maps, and their handles last as long as it does.
 * A port holds the objects of its programs, so the caller may close an object once it is attached.
 *
 * State. On a port with xdp_state=, a change that has returned 0 is in that folder, and one that
 * cannot be written there fails, as with -ENOSPC.
 *
 * Structures that start with `size` may grow: zero them, and set `size` to their sizeof.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct rte_bpf;
struct rte_mbuf;
struct xdpmd_map;
struct xdpmd_object;
struct xdpmd_program;

/** One printable line on the calling thread's last failure. Valid until its next one. */
const char *xdpmd_last_error(void);

/**
 * How many values a per-CPU map holds for a key. CPU n is lcore n; the last CPU is shared by the
 * threads that are no lcore. Fixed at first use, so call rte_eal_init() before.
 */
unsigned int xdpmd_cpu_count(void);

/* Objects */

/** Reads an ELF file for the BPF target, of up to 64 MiB. It creates no map yet. */
struct xdpmd_object *xdpmd_object_open(const char *path);

/** Copies what it needs from `bytes`. `name` stands for the file in messages. */
struct xdpmd_object *xdpmd_object_open_memory(const void *bytes, size_t size, const char *name);

/** Drops the caller's reference. Accepts NULL. */
void xdpmd_object_close(struct xdpmd_object *object);

/** Before loading: sets a variable of .data, .bss or .rodata. `size` must be the variable's. */
int xdpmd_object_set_global(struct xdpmd_object *object, const char *name, const void *value,
			    size_t size);

/**
 * Before loading: reads a maps file. Its sizes and variables apply at once, and its entries are
 * stored by xdpmd_object_load(). An object takes one.
 */
int xdpmd_object_set_maps_file(struct xdpmd_object *object, const char *path);

/**
 * Creates the maps, then verifies and compiles `program` and the programs that the object's
 * maps refer to. NULL loads every XDP program. May be called again for further programs.
 * Maps stay created after a failure, so "before loading" ends with the first call.
 */
int xdpmd_object_load(struct xdpmd_object *object, struct xdpmd_program *program);

/** Finds a program by its function name. NULL names the only one that can attach to a port. */
struct xdpmd_program *xdpmd_object_find_program(const struct xdpmd_object *object,
						const char *name);

/** Walks the XDP programs. NULL gives the first, and follows the last. */
struct xdpmd_program *xdpmd_object_next_program(const struct xdpmd_object *object,
						const struct xdpmd_program *previous);

/** Global variables are in maps that ".data", ".bss" and ".rodata" find. */
struct xdpmd_map *xdpmd_object_find_map(const struct xdpmd_object *object, const char *name);

/** Walks the maps. NULL gives the first, and follows the last. */
struct xdpmd_map *xdpmd_object_next_map(const struct xdpmd_object *object,
					const struct xdpmd_map *previous);

/** Before loading: sets the number of entries of a map. */
int xdpmd_object_set_map_size(struct xdpmd_object *object, const char *name, uint32_t max_entries);

/**
 * Before loading: uses `map`, of a loaded object and with the same attributes, in the place of
 * the map `name`. Handles found earlier for that name become invalid.
 */
int xdpmd_object_share_map(struct xdpmd_object *object, const char *name, struct xdpmd_map *map);

/* Programs */

const char *xdpmd_program_name(const struct xdpmd_program *program);

struct xdpmd_object *xdpmd_program_object(const struct xdpmd_program *program);

/** The counterpart of BPF_PROG_TEST_RUN: ifindex 1, queue 0, the kernel's head and tail room. */
struct xdpmd_test_run {
	size_t size;
	const void *frame;
	uint32_t frame_length;
	uint32_t repeat;      /**< Runs, without restoring the frame between them. 0 means 1. */
	void *out;	      /**< Receives the frame as the program leaves it. May be NULL. */
	uint32_t out_length;  /**< In: the room at `out`. Out: the length of the frame. */
	uint32_t verdict;     /**< Out: the result of the last run. */
	uint32_t cpu;	      /**< Out: the CPU whose per-CPU values the program saw. */
	uint32_t faults;      /**< Out: runs that a failed check ended. See xdpmd_last_error(). */
	uint64_t duration_ns; /**< Out: the time of all runs together. */
};

int xdpmd_program_test_run(const struct xdpmd_program *program, struct xdpmd_test_run *run);

/*
 * Maps. Types, flags and error codes are the kernel's, from <linux/bpf.h>.
 *
 * A change never reuses a value that a running program may hold, so now and then it waits for the
 * bursts under way. Make none from within a burst. The timers of a map run on a thread of xdpmd's
 * for as long as an object or an outer map uses it.
 */

const char *xdpmd_map_name(const struct xdpmd_map *map);
uint32_t xdpmd_map_type(const struct xdpmd_map *map);
uint32_t xdpmd_map_key_size(const struct xdpmd_map *map);
uint32_t xdpmd_map_value_size(const struct xdpmd_map *map);
uint32_t xdpmd_map_max_entries(const struct xdpmd_map *map);

/**
 * The most memory that the map can come to use. It takes it page by page, as it fills, until a port
 * gets a program that reaches it. It then takes the rest, so that no burst waits for a page, unless
 * it has BPF_F_NO_PREALLOC, is larger than 512 MiB, or memory is short.
 */
size_t xdpmd_map_memory(const struct xdpmd_map *map);

/**
 * The size of `value` in the calls below: the value size or, for a per-CPU map, that size rounded
 * up to 8, times xdpmd_cpu_count().
 */
size_t xdpmd_map_buffer_size(const struct xdpmd_map *map);

/**
 * For a queue or a stack, `key` is NULL: lookup peeks, update pushes, and this pops. So it is for a
 * Bloom filter, where lookup reads `value`, and gives -ENOENT if that has never been pushed.
 */
int xdpmd_map_lookup_and_delete(struct xdpmd_map *map, const void *key, void *value);
int xdpmd_map_lookup(struct xdpmd_map *map, const void *key, void *value);
int xdpmd_map_update(struct xdpmd_map *map, const void *key, const void *value, uint64_t flags);
int xdpmd_map_delete(struct xdpmd_map *map, const void *key);

/** A NULL or absent `key` gives the first key. After the last comes -ENOENT. */
int xdpmd_map_next_key(struct xdpmd_map *map, const void *key, void *next_key);

/**
 * Reads up to `count` entries and returns how many, or 0 at the end. `*cursor` starts at 0. An
 * entry that stays in the map throughout a walk is seen exactly once.
 */
int xdpmd_map_lookup_batch(struct xdpmd_map *map, uint64_t *cursor, void *keys, void *values,
			   uint32_t count);

/** These stop at the first failure, and leave in `*count` how many entries were done. */
int xdpmd_map_update_batch(struct xdpmd_map *map, const void *keys, const void *values,
			   uint32_t *count, uint64_t flags);
int xdpmd_map_delete_batch(struct xdpmd_map *map, const void *keys, uint32_t *count);

/**
 * Stores a loaded program in a program array, where `value` is NULL, or beside the 32-bit
 * ifindex or queue size at `value` in a DEVMAP or CPUMAP. The map holds the program from then on.
 * It may be of another object. That stays open, with its maps, its timers and the programs in its
 * own slots, until no map that is in use leads to it any more. So the caller may close it.
 */
int xdpmd_map_update_program(struct xdpmd_map *map, const void *key, const void *value,
			     const struct xdpmd_program *program);

/** Stores `inner` in an array or hash of maps, which holds it from then on. */
int xdpmd_map_update_inner(struct xdpmd_map *map, const void *key, struct xdpmd_map *inner);

/** `data` is valid during the call only. `cpu` is 0 for a ring buffer. */
typedef void xdpmd_event_fn(void *context, unsigned int cpu, const void *data, size_t size);

/**
 * Consumes up to `limit` records of a ring buffer or perf event array without waiting, and
 * returns how many. Perf events are kept from the first call on; before it, as without a reader
 * in the kernel, bpf_perf_event_output() fails.
 */
int xdpmd_map_read_events(struct xdpmd_map *map, xdpmd_event_fn *callback, void *context,
			  unsigned int limit);

/** How many records have found a ring buffer or perf event array full. */
uint64_t xdpmd_map_lost_events(const struct xdpmd_map *map);

/* Messages from bpf_trace_printk() */

struct xdpmd_trace {
	uint64_t time_ns; /**< On CLOCK_MONOTONIC. */
	uint64_t lost;	  /**< Messages that were overwritten since the last one that was read. */
	uint32_t cpu;
	const char *text; /**< Any bytes that the program chose: escape them for a terminal. */
};

/** `trace` is valid during the call only. */
typedef void xdpmd_trace_fn(void *context, const struct xdpmd_trace *trace);

/** Consumes up to `limit` messages of all programs without waiting, and returns how many. */
int xdpmd_trace_read(xdpmd_trace_fn *callback, void *context, unsigned int limit);

/*
 * Routes and neighbours for bpf_fib_lookup()
 *
 * All programs of a process share one table. Bursts that begin after a change see it.
 * The longest prefix wins, and of its routes that with the lowest metric. Routes of one prefix and
 * metric are next hops, of which a flow keeps to one. Each of those has a weight.
 * A family is AF_INET or AF_INET6. Addresses are in network order; IPv4 uses the first four bytes.
 */

enum xdpmd_route_type {
	XDPMD_ROUTE_UNICAST,
	XDPMD_ROUTE_BLACKHOLE,
	XDPMD_ROUTE_UNREACHABLE,
	XDPMD_ROUTE_PROHIBIT,
	XDPMD_ROUTE_LOCAL, /**< For this host, so not forwarded. */
};

struct xdpmd_route {
	size_t size;
	uint32_t family;
	uint32_t type; /**< An enum xdpmd_route_type. */
	uint8_t prefix[16];
	uint32_t prefix_length;
	uint32_t ifindex;	 /**< Of the egress port, which need not exist yet. */
	uint32_t gateway_family; /**< 0 where the destination is on the link. */
	uint8_t gateway[16];
	uint8_t source[16]; /**< What BPF_FIB_LOOKUP_SRC gives. All zeros for none. */
	uint32_t metric;
	uint32_t mtu;	 /**< 0 for that of the egress port. */
	uint32_t weight; /**< Its share of the flows, up to 65535. 0 if it is to have them all. */
};

/** For one prefix, of all metrics together. */
#define XDPMD_PREFIX_ROUTES_MAX 128

/** Adds a route in the place of all that its prefix has. Ignores `weight`. */
int xdpmd_route_add(const struct xdpmd_route *route);

/** Deletes all routes of a prefix. Reads only the family and the prefix. */
int xdpmd_route_delete(const struct xdpmd_route *route);

/** Makes these the routes of their prefix, in one step. With a `count` of 0 it is the above. */
int xdpmd_route_set(const struct xdpmd_route *routes, uint32_t count);

/**
 * Adds a route beside the others of its prefix. It replaces each of the same metric, unless both
 * have a weight and they differ in type, ifindex or gateway.
 */
int xdpmd_route_insert(const struct xdpmd_route *route);

/** Deletes the one route with this prefix, metric, type, ifindex and gateway. */
int xdpmd_route_remove(const struct xdpmd_route *route);

/** `route` is valid during the call only. A result other than 0 ends the walk, and is its result.
 */
typedef int xdpmd_route_fn(void *context, const struct xdpmd_route *route, bool from_feed);

/** Those of a prefix come together, best first. The callback may make changes. */
int xdpmd_route_each(xdpmd_route_fn *callback, void *context);

struct xdpmd_neighbour {
	size_t size;
	uint32_t family;
	uint32_t ifindex;
	uint8_t address[16];
	uint8_t mac[6];
};

/** Adds a neighbour, or replaces that of the same ifindex and address. */
int xdpmd_neighbour_add(const struct xdpmd_neighbour *neighbour);

/** Ignores `mac`. */
int xdpmd_neighbour_delete(const struct xdpmd_neighbour *neighbour);

typedef int xdpmd_neighbour_fn(void *context, const struct xdpmd_neighbour *neighbour,
			       bool from_feed);

int xdpmd_neighbour_each(xdpmd_neighbour_fn *callback, void *context);

/*
 * Feeds. A feed owns routes and neighbours that copy another table, such as Linux's. They stand
 * beside those of the calls above, which do not change them, and which win a tie. No state folder
 * keeps them. A process can have four feeds.
 */

struct xdpmd_feed;

struct xdpmd_feed *xdpmd_feed_open(void);

/** Deletes its routes and neighbours. Accepts NULL. No other call on it may be under way. */
void xdpmd_feed_close(struct xdpmd_feed *feed);

/** As xdpmd_route_set(). In these two, deleting what is not there succeeds. */
int xdpmd_feed_set_routes(struct xdpmd_feed *feed, const struct xdpmd_route *routes,
			  uint32_t count);
int xdpmd_feed_set_neighbour(struct xdpmd_feed *feed, const struct xdpmd_neighbour *neighbour,
			     bool exists);

/** Returns 1 if a look-up has given that neighbour since the last such call, and otherwise 0. */
int xdpmd_feed_take_use(struct xdpmd_feed *feed, const struct xdpmd_neighbour *neighbour);

enum xdpmd_ingress {
	XDPMD_INGRESS_FORWARDS, /**< The route. A new port starts so. */
	XDPMD_INGRESS_DISABLED, /**< BPF_FIB_LKUP_RET_FWD_DISABLED */
	XDPMD_INGRESS_LOCAL,	/**< BPF_FIB_LKUP_RET_NOT_FWDED */
};

/** Sets what a look-up with this ifindex and family gives when it finds a route of the feed. */
int xdpmd_feed_set_ingress(struct xdpmd_feed *feed, uint32_t ifindex, uint32_t family,
			   uint32_t ingress);

/*
 * Ports. A change takes effect between two frames, with no restart, and once the call returns the
 * old program no longer runs. -ENODEV means that the port is not one of xdpmd's, or is a socket.
 * A change waits for the bursts under way, and aborts a run on any port that holds it up for 30 ms.
 */

/** Fail with -EBUSY if the port has a program. */
#define XDPMD_ATTACH_IF_NONE (1u << 0)

/** Attaches a loaded program, in the place of all others. */
int xdpmd_port_attach(uint16_t port_id, const struct xdpmd_program *program, uint32_t flags);

/**
 * Attaches `program`, or detaches if it is NULL, provided that `expected` is attached now. If not,
 * fails with -EEXIST. An `expected` of NULL stands for no program. In a chain, only `expected`
 * gives way, and a priority that was chosen for it passes to `program`.
 */
int xdpmd_port_replace(uint16_t port_id, const struct xdpmd_program *program,
		       const struct xdpmd_program *expected);

/** Succeeds on a port without a program too. With xdp_required=1, it then drops every frame. */
int xdpmd_port_detach(uint16_t port_id);

/**
 * Attaches a program that the application loaded itself, with an mbuf as its argument and an XDP
 * verdict as its result. It stays the caller's, to destroy once it is detached or replaced.
 */
int xdpmd_port_attach_bpf(uint16_t port_id, const struct rte_bpf *bpf, uint32_t flags);

/*
 * Chains. A port runs its programs by their priorities, the lowest first, and then by their names.
 * After XDP_PASS the next one runs. A program's XDP_RUN_CONFIG() can name other verdicts for that,
 * and another priority than 50. A frame that goes on after the last program passes.
 */

#define XDPMD_CHAIN_MAX 16

/** Use `priority` in the place of the program's own. */
#define XDPMD_ADD_PRIORITY (1u << 3)

/**
 * Runs a loaded program beside the port's others, if it has any. Fails with -E2BIG if the chain is
 * full, -EEXIST if it has that program of that file, and -EBUSY beside one that no file gave.
 */
int xdpmd_port_add(uint16_t port_id, const struct xdpmd_program *program, uint32_t flags,
		   uint32_t priority);

/** Takes one program off the port, or fails with -ENOENT. "NAME#ID" tells namesakes apart. */
int xdpmd_port_remove(uint16_t port_id, const char *name);

struct xdpmd_program_info {
	size_t size;
	uint32_t program_id;
	uint32_t priority; /**< This and the next are 0 unless the port has a chain. */
	uint32_t goes_on;  /**< Bit v is set if the next program runs after verdict v. */
	/** NULL for a struct rte_bpf. The caller must close it. */
	struct xdpmd_object *object;
	struct xdpmd_program *program; /**< Of `object`. */
};

/** Walks a port's programs in their order. `*cursor` starts at 0. After the last comes -ENOENT. */
int xdpmd_port_next_program(uint16_t port_id, uint32_t *cursor, struct xdpmd_program_info *info);

/** Start with empty maps, pinned ones too, unless another port or program uses them. */
#define XDPMD_LOAD_FRESH_MAPS (1u << 1)

/** Fail with -ENOTEMPTY rather than lose an entry. */
#define XDPMD_LOAD_KEEP_MAPS (1u << 2)

/** Add the program to the port's chain, as xdpmd_port_add() does. It shares only pinned maps. */
#define XDPMD_LOAD_ADD (1u << 4)

/** Take the place and the maps of the port's program of the same name, and leave the others. */
#define XDPMD_LOAD_REPLACE (1u << 5)

enum xdpmd_map_outcome {
	XDPMD_MAP_KEPT,	   /**< Taken over, or left pinned, with all its entries. */
	XDPMD_MAP_RESIZED, /**< A map of another size has got the entries. */
	XDPMD_MAP_NEW,
	XDPMD_MAP_DROPPED, /**< A new map of the same name may take its place. */
};

struct xdpmd_map_report {
	const char *name;
	uint32_t outcome; /**< An enum xdpmd_map_outcome. */
	uint32_t max_entries;
	uint64_t lost; /**< Entries, array slots that were not zero, or variables. */
};

/** `report` is valid during the call only. */
typedef void xdpmd_map_report_fn(void *context, const struct xdpmd_map_report *report);

struct xdpmd_port_load {
	size_t size;
	const char *path;      /**< The object file. */
	const char *program;   /**< NULL if the file has only one that can attach to a port. */
	const char *maps_file; /**< May be NULL. */
	uint32_t flags;	       /**< XDPMD_ATTACH_IF_NONE, XDPMD_LOAD_* and XDPMD_ADD_PRIORITY */
	xdpmd_map_report_fn *report; /**< Told of each map once the load is done. May be NULL. */
	void *context;
	uint32_t priority; /**< With XDPMD_ADD_PRIORITY, for a load that adds or replaces. */
};

/**
 * Opens, loads and attaches in one step, as the devargs do. Each map with the name and attributes
 * of one of the present program's, or of a pinned one, is taken over with its contents. One that
 * differs in size alone is resized: changes through a handle of the old map then reach both, but
 * look-ups through it see only the old. Entries that are lost are logged. Without
 * XDPMD_LOAD_ADD or XDPMD_LOAD_REPLACE a whole chain gives way. The present program is then the one
 * of the same name, or else the first.
 */
int xdpmd_port_load(uint16_t port_id, const struct xdpmd_port_load *load);

/*
 * Pins. A port keeps the pinned maps of each program that it has run, until it is closed, loads
 * with XDPMD_LOAD_FRESH_MAPS, or the pin is deleted.
 */

struct xdpmd_pin_info {
	size_t size;
	char name[128];
	uint32_t map_id;
	uint32_t type;
	uint32_t key_size;
	uint32_t value_size;
	uint32_t max_entries;
	bool in_use; /**< By an object that is open. */
};

/** Describes the pin whose name follows `info->name`, which starts as "". Then comes -ENOENT. */
int xdpmd_pin_next(struct xdpmd_pin_info *info);

/** Ends a pinned map, with its entries. Fails with -EBUSY while it is in use. */
int xdpmd_pin_delete(const char *name);

struct xdpmd_port_info {
	size_t size;
	uint32_t ifindex;
	uint32_t program_id; /**< Unique in the process, or 0 if nothing is attached. */
	/** NULL for none, or for a struct rte_bpf. The caller must close it. */
	struct xdpmd_object *object;
	struct xdpmd_program *program; /**< Of `object`. */
};

/** Of a chain it gives the first program. Also describes a socket, whose `ifindex` is what an
 * XSKMAP takes. */
int xdpmd_port_query(uint16_t port_id, struct xdpmd_port_info *info);

/**
 * Forgets the failed probe of the device `name`, and gives back the ports that it kept hidden, as
 * rte_dev_remove() does. It is for when EAL has no device to remove, as after rte_vdev_init().
 * Fails with -ENOENT if there is no such probe.
 */
int xdpmd_port_forget_failed(const char *name);

enum xdpmd_target_kind {
	XDPMD_TARGET_PORT,
	XDPMD_TARGET_SOCKET,
	XDPMD_TARGET_CPU,
};

/** What a port has redirected to one target, since both exist. */
struct xdpmd_target_stats {
	size_t size;
	uint32_t kind;	 /**< An enum xdpmd_target_kind. */
	uint32_t index;	 /**< The port id or, for a CPU, the Rx queue. */
	uint64_t frames; /**< Taken by the target. */
	uint64_t errors; /**< Lost on the way to it. */
};

/** Walks the targets that have been used. `*cursor` starts at 0. After the last comes -ENOENT. */
int xdpmd_port_next_target(uint16_t port_id, uint32_t *cursor, struct xdpmd_target_stats *stats);

/**
 * Which of the RTE_ETH_RX_OFFLOAD_* flags that rte_eth_dev_info_get() last gave are computed in
 * software. RSS_HASH stands for RSS too. It is 0 for a port that is not xdpmd's.
 */
uint64_t xdpmd_port_software_offloads(uint16_t port_id);

/**
 * How many frames the polls of an Rx queue have taken, whatever their verdicts, modulo 2^32. A poll
 * may return none of them, so it was idle only if this has not changed. Fit for the fast path, in
 * the thread that polls the queue. It is 0 for a queue or port that xdpmd does not have.
 */
uint32_t xdpmd_port_progress(uint16_t port_id, uint16_t queue_id);

/**
 * The length of the metadata that a program left just before the data of a received frame. Ask
 * before changing the mbuf. Fit for the fast path.
 */
uint32_t xdpmd_metadata_length(const struct rte_mbuf *frame);

#ifdef __cplusplus
}
#endif

#endif
