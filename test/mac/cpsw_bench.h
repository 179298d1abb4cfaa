/* SPDX-License-Identifier: BSD-3-Clause */

/* Correct steps on the cpsw model, from which its tests depart. Descriptors go by number. */

#ifndef TEST_MAC_CPSW_BENCH_H
#define TEST_MAC_CPSW_BENCH_H

#include "mac/bench.h"
#include "net/cpsw/cpsw_regs.h"

#define BUFFER_SIZE 1536
#define MAC_ON (CPSW_MAC_GMII_EN | CPSW_MAC_GIG | CPSW_MAC_FULL_DUPLEX)
#define TO_PORT(port) (CPSW_DESC_TX_DIRECTED | (port) << CPSW_DESC_PORT_SHIFT)
#define FROM_PORT(port) ((port) << CPSW_DESC_PORT_SHIFT)
#define WHOLE (CPSW_DESC_SOP | CPSW_DESC_EOP)
#define TX_HDP CPSW_DMA_HDP(CPSW_TX, 0)
#define RX_HDP CPSW_DMA_HDP(CPSW_RX, 0)
#define FIELD(descriptor, field) (CPSW_RAM + (descriptor) * CPSW_DESC_BYTES + CPSW_DESC_##field)

/* Fixtures. The teardown fails if a violation went unchecked. */
int cpsw_powered(void **state);
int cpsw_running(void **state);
int cpsw_finish(void **state);

#define powered_test(test) cmocka_unit_test_setup_teardown(test, cpsw_powered, cpsw_finish)
#define running_test(test) cmocka_unit_test_setup_teardown(test, cpsw_running, cpsw_finish)

/* Both ports transparent and linked; port n receives on channel n - 1. */
struct bench *cpsw_create_running(const struct model_config *config);
void cpsw_destroy_clean(struct bench *bench);

void cpsw_reset_block(struct bench *bench, uint32_t offset);
void cpsw_zero_pointers(struct bench *bench);
uint32_t cpsw_mdio(struct bench *bench, uint32_t command, unsigned int phy, unsigned int reg);
/* Without the acknowledgement. */
void cpsw_tear_down(struct bench *bench, enum cpsw_direction direction);

uint32_t cpsw_address(struct bench *bench, unsigned int descriptor);
void cpsw_link(struct bench *bench, unsigned int from, unsigned int to);
/* These end the list, and return the address of a new buffer. */
uint32_t cpsw_fill_rx(struct bench *bench, unsigned int descriptor, uint32_t size);
uint32_t cpsw_fill_tx(struct bench *bench, unsigned int descriptor, uint32_t length,
		      unsigned int number);
void cpsw_run_from(struct bench *bench, uint32_t head_pointer, unsigned int descriptor);
void cpsw_assert_frame(struct bench *bench, uint64_t address, uint32_t length, unsigned int number);

int cpsw_test_registers(void);
int cpsw_test_queues(void);
int cpsw_test_switching(void);

#endif
