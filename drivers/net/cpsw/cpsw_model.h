/* SPDX-License-Identifier: BSD-3-Clause */

/* A strict model of the CPSW in dual-EMAC use. */

#ifndef CPSW_MODEL_H
#define CPSW_MODEL_H

#include "model/model.h"

extern const struct model_type cpsw_model;

#endif
