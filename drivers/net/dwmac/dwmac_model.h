/* SPDX-License-Identifier: BSD-3-Clause */

/* The model of the DesignWare Ethernet QoS core. It has one interrupt line, 0. */

#ifndef DWMAC_MODEL_H
#define DWMAC_MODEL_H

#include "model/model.h"

extern const struct model_type dwmac_model;

/* Stops the SoC's clocks, as unbinding Linux's driver does. No other thread may use the model. */
void dwmac_model_stop_clocks(struct model *model);

#endif
