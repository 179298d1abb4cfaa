/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Seeded frames of many protocols, some of them cut short or damaged. Their addresses are few, so
 * that rules match: 02:00:00:00:00:0n, 10.0.0.n and 2001:db8::n for n from 1 to 4, and the ports
 * 53, 80, 443 and 1234.
 */

#ifndef TEST_TRAFFIC_H
#define TEST_TRAFFIC_H

#include <stdint.h>

#define TRAFFIC_FRAME_MAX 1514

/* Returns the length of the frame. */
uint32_t traffic_next(uint64_t *seed, uint8_t frame[TRAFFIC_FRAME_MAX]);

#endif
