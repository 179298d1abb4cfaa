/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TOOL_SUMMARY_H
#define TOOL_SUMMARY_H

#include <stddef.h>
#include <stdint.h>

/* Prints enough of any bytes to tell a frame from others: "UDP 10.0.0.1.4000 > 10.0.0.2.53". */
void print_frame_summary(const uint8_t *frame, size_t size);

#endif
