/* SPDX-License-Identifier: BSD-3-Clause */

/* A port that runs a version of upgrade.bpf.c. */

#ifndef TEST_PORT_FILTER_H
#define TEST_PORT_FILTER_H

#include "bpf/port/upgrade.h"
#include "port/cases.h"

/* An entry in each map of version 1 but `ports`, `stages` and the extra ones. */
extern const char filter_entries[];

/* In `maps`, which may be NULL, a ' stands for a ". */
int filter_load(const struct node *node, int version, const char *maps, uint32_t flags);
int filter_load_maps(const struct node *node, const char *maps, bool replace);

/* What the last load has reported, as " NAME:OUTCOME" or " NAME:OUTCOME-LOST" for each map. */
extern char filter_report[2048];

/* These last while the port keeps its program. */
struct xdpmd_object *filter_object(const struct node *node);
struct xdpmd_map *filter_map(const struct node *node, const char *name);

int filter_set(const struct node *node, const char *map, uint32_t key, uint64_t value);

/* 0 if there is no such entry. */
uint64_t filter_get(const struct node *node, const char *map, uint32_t key);
uint64_t filter_count(const struct node *node, const char *map);

void expect_filter_entries(const struct node *node);
void expect_blocked(struct node *node, uint32_t number);
void expect_stamped(struct node *node, struct script script, uint8_t stamp);

#endif
