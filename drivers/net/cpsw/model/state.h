/* SPDX-License-Identifier: BSD-3-Clause */

/* What the parts of the cpsw model share. Descriptors are named by their bus addresses. */

#ifndef CPSW_MODEL_STATE_H
#define CPSW_MODEL_STATE_H

#include "net/cpsw/cpsw_regs.h"
#include "model/model.h"

#define CPSW_REGISTER_WORDS (0x1300 / 4)
#define CPSW_RAM_WORDS (CPSW_RAM_SIZE / 4)

/* The parts that have a reset of their own. */
enum cpsw_block {
	CPSW_BLOCK_SWITCH,
	CPSW_BLOCK_MAC1,
	CPSW_BLOCK_MAC2,
	CPSW_BLOCK_DMA,
	CPSW_BLOCK_WRAPPER,
	CPSW_BLOCKS
};

/* A frame that has moved, and what its descriptors are yet to be told. */
struct cpsw_completion {
	uint32_t first; /* 0 if there is none */
	uint32_t last;
	uint32_t link; /* of the last, as it was when it was read */
	uint32_t flags;
	unsigned int delay; /* in steps */
};

struct cpsw_channel {
	enum cpsw_direction direction;
	unsigned int number;
	uint32_t head;	     /* HDP */
	uint32_t completed;  /* CP */
	bool head_junk;	     /* not zeroed since the reset */
	bool completed_junk; /* likewise */
	bool pending;
	bool link_read; /* the link of `head` is in `link`, and is never read again */
	uint32_t link;
	struct cpsw_completion completion;

	/* After a halt that missed a link: the descriptor with EOQ, and the one behind it. */
	uint32_t halted_at;
	uint32_t stranded;
	unsigned int futile_polls; /* of `stranded`, plus 1 once the driver has seen the halt */

	unsigned int teardown_steps; /* until a teardown that was asked for is done */
};

struct cpsw_ale_entry {
	uint32_t words[3];
};

/* Where the ALE sends a frame. */
struct cpsw_route {
	unsigned int ports;
	unsigned int untagged; /* the ports on which it leaves without a tag */
	uint16_t tci;	       /* its tag, or its port's */
	bool tagged;
};

struct cpsw_state {
	struct model model;
	const struct cpsw_board *board;
	bool keeps_fcs;
	uint32_t registers[CPSW_REGISTER_WORDS];
	struct model_busy resets[CPSW_BLOCKS];
	struct model_busy mdio_busy;
	struct cpsw_ale_entry table[CPSW_ALE_ENTRIES];
	unsigned int fired; /* interrupt lines that wait for their EOI */

	uint32_t ram[CPSW_RAM_WORDS];
	/* By a descriptor's first word: whose it is while it is queued, and its buffer's digest. */
	struct cpsw_channel *holders[CPSW_RAM_WORDS];
	uint32_t digests[CPSW_RAM_WORDS];
	struct cpsw_channel channels[CPSW_DIRECTIONS][CPSW_CHANNELS];
};

static inline uint32_t *
cpsw_register(struct cpsw_state *state, uint32_t offset)
{
	return &state->registers[offset / 4];
}

static inline uint32_t
cpsw_ram_index(const struct cpsw_state *state, uint32_t descriptor)
{
	return (descriptor - (uint32_t)state->model.regions[0].address - CPSW_RAM) / 4;
}

/* `descriptor` has been checked. */
static inline uint32_t *
cpsw_field(struct cpsw_state *state, uint32_t descriptor, uint32_t field)
{
	return &state->ram[cpsw_ram_index(state, descriptor + field)];
}

static inline uint32_t
cpsw_port_state(struct cpsw_state *state, unsigned int port)
{
	return *cpsw_register(state, CPSW_ALE_PORTCTL(port)) & CPSW_ALE_PORT_STATE;
}

/* channels.c: the queue protocol. */

enum cpsw_host_error {
	CPSW_NO_SOP = 1,
	CPSW_NOT_OWNED,
	CPSW_NO_EOP,
	CPSW_NO_BUFFER,
	CPSW_NO_BYTES,
	CPSW_TOO_FEW_BYTES,
};

void cpsw_channels_reset(struct cpsw_state *state);
bool cpsw_channels_running(struct cpsw_state *state);
/* Finishes frames and teardowns that are due. Returns whether there were any. */
bool cpsw_channels_step(struct cpsw_state *state);
void cpsw_channels_enable(struct cpsw_state *state, enum cpsw_direction direction, bool on);
void cpsw_channels_teardown(struct cpsw_state *state, enum cpsw_direction direction,
			    uint32_t number);
void cpsw_channels_released(struct cpsw_state *state, uint64_t address, uint64_t length);
uint32_t cpsw_channels_pending(const struct cpsw_state *state, enum cpsw_direction direction);

void cpsw_channel_write_head(struct cpsw_state *state, struct cpsw_channel *channel,
			     uint32_t value);
void cpsw_channel_write_completed(struct cpsw_channel *channel, uint32_t value);
/* Whether it can move a frame now. */
bool cpsw_channel_ready(struct cpsw_state *state, const struct cpsw_channel *channel);
uint32_t cpsw_channel_link(struct cpsw_state *state, const struct cpsw_channel *channel,
			   uint32_t descriptor);
/* Before a descriptor is used: its buffer must be as it was when it was queued. */
void cpsw_channel_check_buffer(struct cpsw_state *state, const struct cpsw_channel *channel,
			       uint32_t descriptor);
/* The frame from the channel's head to `last` has moved. `flags` are for its first descriptor. */
void cpsw_channel_complete(struct cpsw_state *state, struct cpsw_channel *channel, uint32_t last,
			   uint32_t flags);

uint32_t cpsw_ram_read(struct cpsw_state *state, uint32_t offset);
void cpsw_ram_write(struct cpsw_state *state, uint32_t offset, uint32_t value);

/* frames.c: moving frames between the channels and the wires. */

bool cpsw_frames_step(struct cpsw_state *state);

/* mdio.c */

uint32_t cpsw_phy_bus_read(struct cpsw_state *state, uint32_t offset);
void cpsw_phy_bus_write(struct cpsw_state *state, uint32_t offset, uint32_t value);

/* ale.c */

/* `directed` is the port that the host asks for, or 0. */
struct cpsw_route cpsw_ale_route(struct cpsw_state *state, unsigned int from, unsigned int directed,
				 const uint8_t *frame, uint32_t length);

#endif
