/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx checksum marks in software, for a device that has none. */

#ifndef PORT_DATAPATH_CHECKSUM_H
#define PORT_DATAPATH_CHECKSUM_H

#include <rte_mbuf.h>

/* Sets the marks that the RTE_ETH_RX_OFFLOAD_*_CKSUM bits of `offloads` stand for. */
void port_mark_checksums(struct rte_mbuf *const *frames, uint16_t count, uint64_t offloads);

#endif
