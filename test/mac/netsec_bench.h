/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps of a netsec driver, one by one, so that a test can leave one out or spoil it. */

#ifndef TEST_MAC_NETSEC_BENCH_H
#define TEST_MAC_NETSEC_BENCH_H

#include "mac/bench.h"
#include "net/netsec/netsec_regs.h"

#define PHY 7
#define SLOTS 8
#define BUFFER_SIZE 1536
#define TX_FLAGS 0x802f0310
#define RX_FLAGS 0x80000300
#define GIGABIT_MCR 0x4210280c

extern struct bench *bench;
extern uint64_t tx_ring;
extern uint64_t rx_ring;

/* Replaces the bench with a new one. `config` may be NULL. */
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

#define NETSEC_TEST(name) static void name(void **state __attribute__((unused)))
#define NETSEC_CASE(name) cmocka_unit_test_setup_teardown(name, netsec_setup, netsec_teardown)

/* A test ends with no violation that it has not asked for. */
int netsec_setup(void **state);
int netsec_teardown(void **state);

int run_register_tests(void);
int run_ring_tests(void);

#endif
