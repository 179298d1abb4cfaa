/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps of a netsec driver, one by one, so that a test can leave one out or spoil it. */

#ifndef TEST_MODEL_NETSEC_DRIVER_H
#define TEST_MODEL_NETSEC_DRIVER_H

#include "model/fixture.h"
#include "net/netsec/netsec_regs.h"

#define PHY 7
#define SLOTS 8
#define BUFFER_SIZE 1536
#define TX_FLAGS 0x802f0310
#define RX_FLAGS 0x80000300
#define GIGABIT_MCR 0x4210280c

extern uint64_t tx_ring;
extern uint64_t rx_ring;

/* A new device, with memory for its rings. `config` may be NULL. */
void power_on(const struct model_config *config);

void gmac_write(uint32_t offset, uint32_t value);
uint32_t gmac_read(uint32_t offset);
void mdio_start(unsigned int reg, uint32_t direction);
void mdio_finish(void);
uint16_t mdio_read(unsigned int reg);
void mdio_write(unsigned int reg, uint16_t value);
void command(uint32_t offset, uint32_t bits);
uint32_t image_word(unsigned int engine, unsigned int index);
unsigned int image_words(unsigned int engine);
void reset_engines(void);

enum step {
	NO_STEP,
	QUIET_PHY,
	RESET,
	RING_BASES,
	RING_CONFIGURATION,
	MICROCODE,
	TICK,
	CORE_ON,
	MODE_REQUEST,
	NORMAL_MODE,
	MODE_DONE,
	RESTORE_PHY,
	GMAC_RESET,
	DESCRIPTOR_RESET,
	DESCRIPTOR_INIT,
	BUS_MODE,
	INTERNAL_LISTS,
	LINK,
	DIRECTIONS,
};

/* Takes the steps from `first` to `last`, without `omitted`. */
void take_steps(enum step first, enum step last, enum step omitted);
void bring_up(void);

struct netsec_descriptor *descriptor(uint64_t ring, unsigned int slot);
uint64_t buffer_of(const struct netsec_descriptor *entry);

/* They give the slot a new buffer, and the last slot LD. */
struct netsec_descriptor *arm(unsigned int slot);
struct netsec_descriptor *post(unsigned int slot, uint32_t length, unsigned int number);

#endif
