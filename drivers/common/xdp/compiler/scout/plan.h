/* SPDX-License-Identifier: BSD-3-Clause */

/* What the steps that derive a scout share. Until the last, it has the program's indexes. */

#ifndef XDP_SCOUT_PLAN_H
#define XDP_SCOUT_PLAN_H

#include "xdp/compiler/verify/verify.h"

/* Where a path goes once it can find no more keys. */
#define SCOUT_END UINT32_MAX

enum role {
	ROLE_PLAIN,
	ROLE_SITE,    /* a call that the scout is there for */
	ROLE_SCRATCH, /* the look-up of a per-CPU value that programs may use as a variable */
	ROLE_GUESS,   /* a constant in place of a call that has side effects */
};

struct planned {
	struct insn insn; /* as the scout has it */
	uint8_t role;
	const char *excuse; /* why a look-up is not prefetched */

	/* The slice */
	bool needed;
	bool result_needed;
	uint32_t next; /* the first needed instruction on every path from here, or SCOUT_END */
};

struct plan {
	const struct unit *unit;
	struct planned *at;
	uint32_t site_count; /* before any was excused */
};

static inline bool
fact_may_succeed(const struct fact *fact)
{
	return fact->reached && fact->fault == NULL;
}

/* sites.c: fills in all but the slice. With an `excuse`, no call becomes a site. */
int plan_sites(struct plan *plan, const char *excuse);

/* sites.c: the call is a site no longer. */
void plan_excuse(struct plan *plan, uint32_t index, const char *excuse);

/* sites.c: puts the look-ups into the program's report. */
int plan_report(const struct plan *plan);

/* slice.c: finds what the sites need. */
int plan_slice(struct plan *plan);

/* slice.c: the same for the arguments of one site alone, whichever way leads to it. */
int plan_slice_arguments(struct plan *plan, uint32_t site);

#endif
