/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The file in a state folder: a header, then records. The first records are a checkpoint, which
 * holds all that the port had at one time; the journal of later changes follows.
 *
 * Numbers are little-endian, text ends in a zero, and every part is padded with zeros to 8 bytes.
 * Ids are those of the process that wrote the file, and each is defined before its first use.
 * Every later release must read this version, so change nothing here: add a version.
 */

#ifndef XDP_STATE_FORMAT_H
#define XDP_STATE_FORMAT_H

#include <stdint.h>

#define STATE_MAGIC "xdpmd-state\n"
#define STATE_VERSION 1
#define STATE_ALIGN 8
#define STATE_PORT_SIZE 64
#define STATE_NAME_SIZE 128

/* A length of the records, and the CRC-32C of that many bytes, from 0 and not inverted. */
struct state_mark {
	uint64_t size;
	uint32_t crc;
	uint32_t unused;
};

/* It is rewritten in place, and lies in one sector, which a disk writes whole or not at all. */
struct state_header {
	char magic[12];
	uint32_t version;
	struct state_mark committed; /* what has been acknowledged */
	struct state_mark synced;    /* what has surely reached the disk */
	uint64_t stamp;		     /* of each table that the journal changes */
	char boot_id[40];	     /* within one boot, all that is committed must be there */
	char port[STATE_PORT_SIZE];
	uint32_t unused;
	uint32_t crc; /* of the header so far */
};

/* The comments give `subject`, `other`, and the parts that follow. */
enum state_record_kind {
	STATE_PROCESS = 1, /* count of CPUs; -; the stamp of the routes. It comes first */
	STATE_BTF,	   /* id; -; bytes */
	STATE_MAP,	   /* id; -; struct state_map */
	STATE_FILE,	   /* id; the size of its name; name, bytes of the object file */
	STATE_BINDING,	   /* file; map; struct state_binding */
	STATE_PROGRAM,	   /* id; file; struct state_program */
	STATE_ATTACHMENT,  /* program or 0; enum state_attachment_flag; priority, if it is chosen */
	STATE_PIN,	   /* map; -; name, in STATE_NAME_SIZE bytes */
	STATE_JOURNAL,	   /* ends the checkpoint */

	STATE_STORE,		/* map; -; key, value (of each CPU in turn) */
	STATE_STORE_SLOT,	/* map; program, inner map or 0; key, struct state_target */
	STATE_REMOVE,		/* map; -; key. A queue or a stack loses its next value */
	STATE_PATCH,		/* map; offset; bytes. Of a Bloom filter, its seed and bits */
	STATE_ADD_ROUTE,	/* -; -; struct state_route. It replaces all of its prefix */
	STATE_DELETE_ROUTE,	/* the same */
	STATE_ADD_NEIGHBOUR,	/* -; -; struct state_neighbour */
	STATE_DELETE_NEIGHBOUR, /* the same */
	STATE_INSERT_ROUTE,	/* -; -; struct state_route. It stands beside the prefix's others */
	STATE_REMOVE_ROUTE,	/* the same, for that one alone */
};

struct state_record {
	uint32_t kind;
	uint32_t size; /* of the parts, without the padding of the last */
	uint32_t subject;
	uint32_t other;
};

struct state_shape {
	uint32_t type, key_size, value_size, max_entries, flags, lock_end, timer_end, extra;
	uint32_t btf, key_type, value_type; /* 0 for none */
	uint32_t unused;
};

enum state_map_flag {
	STATE_MAP_FROZEN = 1 << 0,
	STATE_MAP_OF_VARIABLES = 1 << 1,
	STATE_MAP_SIZE_CHOSEN = 1 << 2,
};

struct state_map {
	struct state_shape shape;
	struct state_shape inner; /* of type 0 for none */
	uint64_t stamp;
	uint64_t flags;
	char name[STATE_NAME_SIZE];
};

enum state_binding_flag {
	STATE_BINDING_SET = 1 << 0,	 /* a user has set variables */
	STATE_BINDING_PROGRAMS = 1 << 1, /* the object or its maps file filled this program array */
	STATE_BINDING_PINNED = 1 << 2,
};

struct state_binding {
	uint64_t flags;
	char name[STATE_NAME_SIZE]; /* in the object */
};

enum state_program_flag {
	STATE_PROGRAM_GUEST = 1 << 0,  /* it keeps all of its object alive */
	STATE_PROGRAM_ABROAD = 1 << 1, /* and does so even after a port has run that */
};

struct state_program {
	uint32_t first_insn;
	uint32_t flags;
};

/* A chain has a record for each of its programs, in their order. */
enum state_attachment_flag {
	STATE_LISTS_SOCKETS = 1 << 0,
	STATE_OWN_PROGRAM = 1 << 1, /* it ran one that no object file gave */
	STATE_UNRESOLVED =
		1 << 2, /* the entries of xdp_maps= that name ports were not stored yet */
	STATE_ADDED = 1 << 3,
	STATE_PRIORITY_CHOSEN = 1 << 4, /* it follows, in 32 bits */
};

/* In these three the name of a port wins over the ifindex, unless it is empty. */

struct state_target {
	char port[STATE_PORT_SIZE];
	uint32_t value;
	uint32_t unused;
};

struct state_route {
	char port[STATE_PORT_SIZE];
	uint32_t family, type, prefix_length, ifindex, gateway_family, metric, mtu, weight;
	uint8_t prefix[16], gateway[16], source[16];
};

struct state_neighbour {
	char port[STATE_PORT_SIZE];
	uint32_t family, ifindex;
	uint8_t address[16], mac[6], unused[2];
};

_Static_assert(sizeof(struct state_header) == 168 && sizeof(struct state_record) == 16 &&
		       sizeof(struct state_map) == 240 && sizeof(struct state_binding) == 136 &&
		       sizeof(struct state_target) == 72 && sizeof(struct state_route) == 144 &&
		       sizeof(struct state_neighbour) == 96,
	       "the format is the same on every host");

#endif
