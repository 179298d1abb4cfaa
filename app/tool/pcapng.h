/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes pcapng with one interface, which libpcap cannot. The caller looks for errors in `out`. */

#ifndef TOOL_PCAPNG_H
#define TOOL_PCAPNG_H

#include <stdio.h>

#include "port/datapath/capture_record.h"

/* `filter` may be NULL. */
void pcapng_begin(FILE *out, const char *port, const char *description, const char *filter);

/* `lost` counts the records since the frame before. */
void pcapng_add_frame(FILE *out, const struct capture_buffer *frame, const char *comment,
		      uint64_t lost);

void pcapng_end(FILE *out, uint64_t time_ns, uint64_t frames, uint64_t lost);

#endif
