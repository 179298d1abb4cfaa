/* SPDX-License-Identifier: BSD-3-Clause */

/* The model behind a port that has wire=, for tests that inject faults. */

#ifndef MODEL_HOST_BUS_H
#define MODEL_HOST_BUS_H

#include "mac/io.h"
#include "model/host.h"

/* `port_id` is that of a MAC's port. NULL if it has a real device. */
struct model *model_of_port(uint16_t port_id);

/* From now on, the device's non-coherent model ignores one kind of cache maintenance. */
void model_omit_cache_operation(uint16_t port_id, enum mac_cache_operation operation);

#endif
