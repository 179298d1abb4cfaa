/* SPDX-License-Identifier: BSD-3-Clause */

/* The device of a failed port, as EAL sees it: it can be both removed and probed again. */

#ifndef PORT_FAILED_DEVICE_H
#define PORT_FAILED_DEVICE_H

#include <rte_dev.h>

/* The last step of a probe that fails, under port_lock_for_change(). */
int failed_device_keep(struct rte_device *device);

#endif
