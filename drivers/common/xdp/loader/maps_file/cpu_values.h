/* SPDX-License-Identifier: BSD-3-Clause */

/* The values of per-CPU entries, from a file that may have been written with other CPUs. */

#ifndef XDP_MAPS_FILE_CPU_VALUES_H
#define XDP_MAPS_FILE_CPU_VALUES_H

#include "xdp/loader/maps_file/entry_list.h"

/* For the entries of one map. Each buffer has room for one CPU's value. */
struct xdp_cpu_values {
	const struct xdp_layout *layout;
	size_t size;
	uint8_t *mask; /* the common bits that other CPUs get, by the file's choice */
	bool chosen;
	bool shares; /* the choice is not "zero" */

	/* Of the entry that is being read. */
	uint8_t *common; /* xdp_percpu_other() of the values so far */
	uint8_t *next;	 /* lies right behind it */
	uint8_t *beyond; /* the bits that are set on any CPU that this process lacks */
	uint8_t *other;	 /* also a "value", which lists no CPU */
	bool has_values;
	bool has_beyond;
	bool has_other;
	bool listed[RTE_MAX_LCORE + 1];

	/* For the warnings. */
	bool dropped;
	bool unsure[RTE_MAX_LCORE + 1];
};

/* Reads "@other_cpus", and returns what is the caller's. */
json_t *xdp_cpu_choices_read(struct xdp_reader *reader);

/* The choice for one map, or NULL. Accepts NULL. */
const json_t *xdp_cpu_choice_for(const json_t *choices, const struct xdp_object_map *owner);

/* Takes zeroed memory. Free it after a failure too. */
int xdp_cpu_values_init(struct xdp_cpu_values *cpus, const struct xdp_layout *layout,
			const json_t *choice);
void xdp_cpu_values_free(struct xdp_cpu_values *cpus);

/* These read an entry's "values" and "other_cpus". `values` is for all CPUs. */
int xdp_cpu_values_read_list(struct xdp_cpu_values *cpus, struct xdp_json *json, uint8_t *values);
int xdp_cpu_values_read_other(struct xdp_cpu_values *cpus, struct xdp_json *json);

/* Ends an entry: gives their values to the CPUs that it has not listed. */
void xdp_cpu_values_finish(struct xdp_cpu_values *cpus, uint8_t *values);

/* After the last entry. */
void xdp_cpu_values_warn(const struct xdp_cpu_values *cpus, const char *file, const char *map);

#endif
