/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A follower in a network namespace of its own. Interfaces p1 and p2 are ports, and x3 is not. Each
 * has 192.168.N.1/24 and fd00:N::1/64, and a veth peer whose name ends in "far".
 */

#ifndef TEST_FOLLOW_NETWORK_H
#define TEST_FOLLOW_NETWORK_H

#include <linux/bpf.h>

#include "follow/follower.h"
#include "support/check.h"

/* Of interface N in Linux, and of its port. They differ, so that a mix-up shows. */
#define INTERFACE(n) (10 + (n))
#define PORT(n) (20 + (n))

extern struct follower *follower;
extern char warnings[4096];

/* Skips the test without the privileges. */
void network_open(void);
int network_close(void **state);
void network_follow(struct follow_sink *sink);

/* Runs lines of `ip`, and returns whether all have worked. The second also lets the follower see.
 */
bool try_ip(const char *lines);
void ip(const char *format, ...) __attribute__((format(printf, 1, 2)));

void set_sysctl(const char *name, const char *value);
void process(void);

struct verdict {
	int result;
	uint32_t port; /* the rest is zeros unless there is a next hop */
	uint32_t metric;
	uint8_t next_hop[16];
	uint8_t mac[8];
};

/* bpf_fib_lookup() for a frame from interface 1. To a port, other ways out are "not forwarded". */
struct verdict ask_xdpmd(const char *address, uint32_t flow);
struct verdict ask_kernel(const char *address, uint32_t flow);

uint32_t parse_address(const char *text, void *bytes);

/* The followed routes, as sorted lines of text. The caller frees it. */
char *list_routes(void);

int test_random_changes(uint64_t first_seed, int step_count);

#endif
