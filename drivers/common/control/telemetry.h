/* SPDX-License-Identifier: BSD-3-Clause */

/* Read-only commands of DPDK's telemetry, under /xdpmd. */

#ifndef CONTROL_TELEMETRY_H
#define CONTROL_TELEMETRY_H

/* Only the first call does anything. Calls must not overlap. */
void control_register_telemetry(void);

#endif
