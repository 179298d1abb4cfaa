/* SPDX-License-Identifier: BSD-3-Clause */

/* Correct steps on the cpsw model, from which its tests depart. Descriptors go by number. */

#ifndef TEST_MODEL_CPSW_DRIVER_H
#define TEST_MODEL_CPSW_DRIVER_H

#include "model/fixture.h"
#include "net/cpsw/cpsw_regs.h"

#define BUFFER_SIZE 1536
#define MAC_ON (CPSW_MAC_GMII_EN | CPSW_MAC_GIG | CPSW_MAC_FULL_DUPLEX)
#define TO_PORT(port) (CPSW_DESC_TX_DIRECTED | (port) << CPSW_DESC_PORT_SHIFT)
#define FROM_PORT(port) ((port) << CPSW_DESC_PORT_SHIFT)
#define WHOLE (CPSW_DESC_SOP | CPSW_DESC_EOP)
#define TX_HDP CPSW_DMA_HDP(CPSW_TX, 0)
#define RX_HDP CPSW_DMA_HDP(CPSW_RX, 0)
#define FIELD(descriptor, field) (CPSW_RAM + (descriptor) * CPSW_DESC_BYTES + CPSW_DESC_##field)

/* Both ports transparent and linked; port n receives on channel n - 1. */
void bring_up(const struct model_config *config);

void reset_block(uint32_t offset);
void zero_pointers(void);
uint32_t mdio(uint32_t command, unsigned int phy, unsigned int reg);
/* Without the acknowledgement. */
void tear_down_channel(enum cpsw_direction direction);

uint32_t address_of(unsigned int descriptor);
void link_to(unsigned int from, unsigned int to);
/* These end the list, and return the address of a new buffer. */
uint32_t fill_rx(unsigned int descriptor, uint32_t size);
uint32_t fill_tx(unsigned int descriptor, uint32_t length, unsigned int number);
void run_from(uint32_t head_pointer, unsigned int descriptor);
void assert_frame(uint64_t address, uint32_t length, unsigned int number);

#endif
