/* SPDX-License-Identifier: BSD-3-Clause */

/* What the parts of the NETSEC model share. */

#ifndef NETSEC_MODEL_STATE_H
#define NETSEC_MODEL_STATE_H

#include "net/netsec/netsec_regs.h"
#include "model/model.h"

#define NETSEC_MODEL_PHY 7
#define NETSEC_MODEL_ENGINES 3

/* A descriptor that the device has taken, as it was then. */
struct netsec_model_entry {
	struct netsec_descriptor descriptor;
	uint32_t digest; /* of its buffer */
};

struct netsec_model_ring {
	uint32_t base_lo;
	uint32_t base_hi;
	bool base_lo_set;
	bool base_hi_set;
	uint32_t configuration;
	bool stopped; /* by its engine's control register, or by an error */
	struct model_busy stopping;

	unsigned int head;   /* the next entry to complete */
	unsigned int next;   /* the next entry to take */
	unsigned int taken;  /* entries from the one to the other */
	unsigned int frames; /* Tx: kicked and not sent */

	uint32_t status;
	uint32_t enables;
	uint32_t done;
	uint32_t irq_count;
	uint32_t irq_time;
	uint64_t first_done_at;

	struct netsec_model_entry entries[NETSEC_RING_MAX];
};

/* The steps of a GMAC start, which must come in this order. */
enum netsec_model_gmac_stage {
	NETSEC_GMAC_UNKNOWN,
	NETSEC_GMAC_RESET,
	NETSEC_GMAC_DESCRIPTORS_RESET,
	NETSEC_GMAC_DESCRIPTORS_BUILT,
};

struct netsec_model_gmac {
	uint32_t registers[(NETSEC_FEATURES + 4) / 4];
	enum netsec_model_gmac_stage stage;
	uint32_t command;
	uint32_t data;
	struct model_busy window;
	struct model_busy mdio;
	/* The PHY holds a write back until the next MDIO operation. */
	uint32_t held_command;
	uint16_t held_value;
};

enum netsec_model_mode {
	NETSEC_STANDBY,
	NETSEC_MODE_REQUESTED,
	NETSEC_MODE_CHANGING,
	NETSEC_NORMAL,
};

struct netsec_model {
	struct model model;
	bool warm;
	uint32_t address_word; /* the end of the factory address */
	uint32_t clocks;
	uint32_t mac_enables;
	uint32_t pause_levels;
	bool loaded[NETSEC_MODEL_ENGINES];
	struct model_busy descriptor_init;
	struct model_busy descriptor_reset;
	struct netsec_model_gmac gmac;
	uint8_t frame[MODEL_FRAME_MAX];

	/* What SOFT_RST clears. */
	struct netsec_model_engines {
		bool held_in_reset;
		bool tables_ready;
		struct model_busy table_init;
		unsigned int words[NETSEC_MODEL_ENGINES];
		bool spoilt[NETSEC_MODEL_ENGINES];
		uint32_t tick;
		bool running;
		enum netsec_model_mode mode;
		struct model_busy mode_change;
		uint32_t packet_control;
		uint32_t packet_status;
		uint32_t packet_enables;
		uint32_t top_status;
		uint32_t top_enables;
		uint32_t top_enables_b;
		struct netsec_model_ring tx;
		struct netsec_model_ring rx;
	} engines;
};

static inline uint32_t *
netsec_model_gmac(struct netsec_model *self, uint32_t offset)
{
	return &self->gmac.registers[offset / 4];
}

/* gmac.c */
uint32_t netsec_model_window_read(struct netsec_model *self, uint32_t offset);
void netsec_model_window_write(struct netsec_model *self, uint32_t offset, uint32_t value);

/* Whether the GMAC has been started for a direction, given as its bits in OMR and in MCR. */
bool netsec_model_gmac_runs(struct netsec_model *self, uint32_t omr_bit, uint32_t mcr_bit);
bool netsec_model_gmac_fits_link(struct netsec_model *self);
bool netsec_model_gmac_accepts(struct netsec_model *self, const uint8_t *frame);
void netsec_model_gmac_count_rx(struct netsec_model *self, const struct model_frame *frame);
void netsec_model_gmac_count_tx(struct netsec_model *self, uint32_t length);

/* Returns whether the frame is a pause that the GMAC obeys, and so keeps to itself. */
bool netsec_model_gmac_takes_pause(struct netsec_model *self, const struct model_frame *frame);
void netsec_model_gmac_send_pause(struct netsec_model *self, bool blocked);

/* rings.c */
void netsec_model_kick(struct netsec_model *self, uint32_t frames);
bool netsec_model_move_frames(struct netsec_model *self);
void netsec_model_released(struct model *model, uint64_t address, uint64_t length);

#endif
