/* SPDX-License-Identifier: BSD-3-Clause */

/* The model of the NETSEC. */

#ifndef NETSEC_MODEL_H
#define NETSEC_MODEL_H

#include "model/model.h"

/*
 * Region 0 has the registers and region 1 the EEPROM. The PHY is at address 7, and there is one
 * level interrupt. The profile "cold" is fresh from power-on. "warm" is as Linux leaves the device:
 * clocks off, PHY asleep, engines running, and microcode loaded from outside region 1.
 */
extern const struct model_type netsec_model;

#endif
