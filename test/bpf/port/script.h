/* SPDX-License-Identifier: BSD-3-Clause */

/* A test frame tells the programs what to do with it, just after its Ethernet header. */

#ifndef TEST_SCRIPT_H
#define TEST_SCRIPT_H

#include <linux/types.h>

#define SCRIPT_OFFSET 14
#define SCRIPT_NEW_HEAD 0xa5 /* fills what the head grows by, a multiple of 8 */
#define SCRIPT_META 0xc3     /* fills the metadata */
#define SCRIPT_MAP_SIZE 8
#define SCRIPT_PUSH 104 /* what push_at_port adds to the head */

/* Lower values are returned as they are. */
enum script_action {
	SCRIPT_IFINDEX = 100,
	SCRIPT_DEVMAP,
	SCRIPT_DEVMAP_HASH,
	SCRIPT_CPUMAP,
	SCRIPT_XSKMAP,
};

enum script_option {
	SCRIPT_REPORT = 1 << 0,	  /* fill in `seen` */
	SCRIPT_SCRIBBLE = 1 << 1, /* grow the tail, write all over the frame, and shrink it again */
};

/* For `stall` and `spin`, as the key of the step. */
enum script_stall {
	STALL_NOT,
	STALL_IN_A_LOOP,
	STALL_IN_HELPERS, /* and count the turns in `tally` */
};

struct script_step {
	__u8 action;
	__u8 flags; /* of the redirect */
	__u16 key;
} __attribute__((packed));

struct script_seen {
	__u16 length;
	__u16 ingress;
	__u16 egress;
	__u8 queue;
	__u8 meta; /* how many bytes of it were right */
} __attribute__((packed));

struct script {
	__u32 number;
	struct script_step step;
	struct script_step second; /* for the program of a DEVMAP or CPUMAP entry */
	__s16 head;		   /* a failed adjustment gives XDP_ABORTED */
	__s16 tail;
	__u8 meta;
	__u8 options;
	__u8 stamp; /* of the programs that only stamp */
	struct script_seen seen;
} __attribute__((packed));

#endif
