/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A firewall with a state folder, which changes its rules under traffic until it is killed. It runs
 * in a process of its own, and keeps its books in memory that it shares with the test.
 */

#ifndef TEST_STATE_APPLICATION_H
#define TEST_STATE_APPLICATION_H

#include <stdbool.h>
#include <stdint.h>

#define BOOK_RULES 256
#define BOOK_ROUTES 16

/* All that its changes have made. */
struct book {
	uint32_t version; /* of upgrade.bpf.c */
	uint32_t mode;
	uint64_t rules[BOOK_RULES];    /* the values in `blocked`; 0 for none */
	uint32_t metrics[BOOK_ROUTES]; /* 0 for no route */
	uint32_t for_good;	       /* so many of the first rules are never lifted */
};

enum application_status {
	APPLICATION_STARTS,
	APPLICATION_RUNS,	   /* what it restored was in its books */
	APPLICATION_FAILED_CLOSED, /* the probe failed, and the inner port is hidden and silent */
};

struct ledger {
	/* The other book is that of the change under way, which a restart may show too. */
	struct book books[2];
	uint64_t changes; /* acknowledged ones: its lowest bit picks their book */
	uint64_t begun;	  /* one more than that while the other book counts */

	enum application_status status;
	uint64_t refusals; /* for want of space */
	uint64_t frames;   /* that had to be blocked */
	uint64_t crossed;  /* of those */
};

/* It ends only by a signal, or with status 1 and a line on standard error. */
void application_run(struct ledger *shared, const char *folder, uint64_t seed)
	__attribute__((noreturn));

#endif
