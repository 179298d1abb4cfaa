/* SPDX-License-Identifier: BSD-3-Clause */

/* The value of model_fault=. */

#ifndef MODEL_HOST_FAULT_LIST_H
#define MODEL_HOST_FAULT_LIST_H

#include "model/host.h"

/* `list` is NAME[@AFTER][/PERIOD], or several joined by '+', or empty. Fails with xdp_fail(). */
int model_inject_listed(struct model *model, const char *list);

#endif
