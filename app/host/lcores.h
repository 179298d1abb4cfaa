/* SPDX-License-Identifier: BSD-3-Clause */

/* The loop of the lcores, which polls the ports and moves what they pass. */

#ifndef HOST_LCORES_H
#define HOST_LCORES_H

#include "port.h"

/* Polls on every lcore, the caller's included, until lcores_stop(). */
void lcores_run(struct port *ports, unsigned int count);

/* For any thread. */
void lcores_stop(void);

#endif
