/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A session: what the keeper of `xdpmd exec` and an application say to each other.
 *
 * The command "session" turns a connection into one for any number of binary requests. Its operand
 * is "0" for a new session, or the number of one to join. The first answer comes unasked. What a
 * session holds, it holds until its last connection ends.
 *
 * A request and an answer are each a struct session_header and `size` bytes, in as many messages as
 * they need. A failure's bytes are its cause in words. Both sides are of one build and one machine.
 */

#ifndef CONTROL_SESSION_PROTOCOL_H
#define CONTROL_SESSION_PROTOCOL_H

#include "xdp/base/interface.h"
#include "xdp/maps/map.h"

#define SESSION_VERSION 1

/* Room for the largest value, with its key. */
#define SESSION_BODY_MAX (XDP_MAP_VALUE_MAX + (1u << 20))

/* What a batch or a run of events should keep to. */
#define SESSION_CHUNK (1u << 20)

#define SESSION_PROGRAM_MAPS_MAX 1024

/* Each names the fields that it uses: those of the request, an arrow, and those of the answer. */
enum session_operation {
	SESSION_WELCOME, /* -> id: the session, count: CPUs, other: SESSION_VERSION */

	/* `other` is an enum xdp_resource_kind. Whatever a session loads or creates, it holds. */
	SESSION_HOLD,	 /* id, other */
	SESSION_RELEASE, /* id, other */
	SESSION_NEXT_ID, /* id, other -> id */

	SESSION_BTF_LOAD, /* bytes -> id */
	SESSION_BTF_READ, /* id -> bytes */

	SESSION_MAP_CREATE,   /* struct session_map -> id */
	SESSION_MAP_DESCRIBE, /* id -> struct session_map */
	SESSION_MAP_SHARE,    /* id -> a descriptor */
	SESSION_MAP_FREEZE,   /* id */
	SESSION_MAP_LOOKUP,   /* id, key -> value; a Bloom filter takes a value as its key */
	SESSION_MAP_TAKE,     /* id, key -> value */
	SESSION_MAP_NEXT_KEY, /* id, key or nothing -> key */
	/* id, flags, count, all keys, all values -> count. other: a program or map to store. */
	SESSION_MAP_UPDATE,
	SESSION_MAP_DELETE, /* id, count, keys -> count */
	/* id, count, other: where, flags: SESSION_TAKE -> count, other, flags: SESSION_END, as
	 * above */
	SESSION_MAP_READ,
	/*
	 * id, other: the ring, count: the room in a client's, flags: SESSION_TAKE for one record in
	 * any case -> count, flags: how many the ring has lost, records: each a u64 length and
	 * padded bytes
	 */
	SESSION_MAP_EVENTS,
	SESSION_MAP_LISTEN, /* id, other: the ring of a perf event array, count: 1 or 0 -> flags:
			       the same */

	/* struct session_program, other: 0, or one whose id and ports it takes -> id, a warning */
	SESSION_PROGRAM_LOAD,
	SESSION_PROGRAM_DESCRIBE, /* id -> struct session_program and its tables */
	SESSION_PROGRAM_BIND,	  /* id, other: a map */
	SESSION_PROGRAM_RUN,	  /* id, struct session_run and a frame -> the same */

	SESSION_PORTS, /* -> a struct session_port for each */
	/* id: the program or 0, count: the port id, flags: SESSION_IF_*, other: the expected one */
	SESSION_ATTACH,

	SESSION_PIN,	  /* id: a map, a name */
	SESSION_UNPIN,	  /* a name */
	SESSION_PIN_NEXT, /* a name -> id, the next name */

	SESSION_OPERATIONS,
};

enum session_flag {
	SESSION_TAKE = 1 << 0,
	SESSION_END = 1 << 1,
	SESSION_IF_NONE = 1 << 2,
	SESSION_IF_EXPECTED = 1 << 3,
	SESSION_BY_LINK = 1 << 4, /* until it detaches, only this session's link changes the port */
};

struct session_header {
	int32_t code; /* an operation, or in an answer 0 or a negative errno value */
	uint32_t size;
	uint32_t id;
	uint32_t other;
	uint64_t count;
	uint64_t flags;
};

struct session_map {
	struct xdp_map_attr attr; /* the application finds the lock and the timer itself */
	uint32_t inner_id;	  /* of a map like those that a map of maps is to hold */
	uint32_t btf_id;
	uint32_t key_type_id;
	uint32_t value_type_id;
	uint64_t memory;
	uint32_t frozen;
	uint32_t mappable;
	char name[XDP_NAME_SIZE];
};

/* Texts are offsets in the strings. */
struct session_line {
	uint32_t insn;
	uint32_t number;
	uint32_t file;
	uint32_t text;
};

/*
 * A struct xdp_source. Its tables follow in this order: instructions, lines, the ids of its maps,
 * the offsets of its symbols, and the strings.
 */
struct session_program {
	uint32_t insn_count;
	uint32_t line_count;
	uint32_t map_count;
	uint32_t symbol_count;
	uint32_t strings_size;
	uint32_t btf_id;
	uint32_t kind; /* an enum xdp_attach_kind */
	uint32_t frags;
	uint64_t load_time_ns; /* on CLOCK_BOOTTIME */
	uint64_t jit_size;
	char name[XDP_NAME_SIZE];
};

struct session_tables {
	struct bpf_insn *insns;
	struct session_line *lines;
	uint32_t *map_ids;
	uint32_t *symbols;
	char *strings;
};

/* Returns the size of a program with its tables, and finds those in the body `start`, if given. */
uint64_t session_program_tables(const struct session_program *program, void *start,
				struct session_tables *tables);

struct session_run {
	uint32_t repeat;
	uint32_t ifindex; /* 0 for that of a plain test run */
	uint32_t queue;
	uint32_t metadata_length; /* these bytes come before the frame */
	uint32_t verdict;
	uint64_t duration_ns;
	char fault[256]; /* why a check has ended a run, or "" */
};

struct session_port {
	uint32_t port_id;
	uint32_t ifindex;
	uint32_t twin_ifindex; /* what clients know it by */
	uint32_t program_id;   /* 0 for none */
	uint32_t mtu;
	uint64_t rx_offloads;
	uint16_t rx_queues;
	uint16_t tx_queues;
	bool started;
	bool link_up;
	bool promiscuous;
	bool all_multicast;
	bool sends_chains; /* that programs redirect to it */
	bool is_socket;
	bool has_folder;
	struct rte_ether_addr address;
	char name[XDP_INTERFACE_NAME_SIZE];
};

/* It grows to the largest body so far. Zeros are an empty one. */
struct session_buffer {
	char *bytes;
	size_t room;
};

/* Returns NULL without memory, or past SESSION_BODY_MAX. The contents stay. */
void *session_buffer_reserve(struct session_buffer *buffer, uint64_t size);

/* `fd` goes along unless it is negative. */
int session_send(int connection, const struct session_header *header, const void *body, int fd);

/* `*fd` gets a descriptor that came along, or -1. With NULL, none is accepted. */
int session_receive(int connection, struct session_header *header, struct session_buffer *body,
		    int *fd);

#endif
