/* SPDX-License-Identifier: BSD-3-Clause */

/* The cpsw model's boards, registers, resets and interrupts. */

#include <inttypes.h>
#include <string.h>

#include "net/cpsw/model/state.h"

#define CLOCK_HZ 125000000
#define DRAM 0x80000000
#define ALE_VERSION 0x00290104
#define RESET_MAXLEN 1518

struct cpsw_board {
	const char *compatible;
	uint32_t base;
	uint32_t version;
	unsigned int first_phy;
	bool keeps_fcs;
	bool unclocked;
};

static const char *const profiles[] = {"am335x", "am437x", "dra7", "keep_fcs", "unclocked", NULL};

static const struct cpsw_board boards[] = {
	{"ti,am335x-cpsw-switch", 0x4a100000, CPSW_IDVER_1_12, 0},
	{"ti,am4372-cpsw-switch", 0x4a100000, CPSW_IDVER_1_15, 4},
	{"ti,dra7-cpsw-switch", 0x48484000, CPSW_IDVER_1_15, 1},
	/* Drivers disagree on whether the silicon does this. */
	{"ti,am335x-cpsw-switch", 0x4a100000, CPSW_IDVER_1_12, 0, .keeps_fcs = true},
	{"ti,am335x-cpsw-switch", 0x4a100000, CPSW_IDVER_1_12, 0, .unclocked = true},
};

/* Every register that exists. Time sync, the second MDIO channel and cores 1 and 2 do not. */
static const struct range {
	uint32_t first;
	uint32_t last;
	enum cpsw_block block; /* whose reset clears them */
} ranges[] = {
	{CPSW_IDVER, CPSW_DLR_LTYPE, CPSW_BLOCK_SWITCH},
	{CPSW_PORT(0), CPSW_PORT_LAST(0), CPSW_BLOCK_SWITCH},
	{CPSW_PORT(1), CPSW_PORT_LAST(1), CPSW_BLOCK_SWITCH},
	{CPSW_PORT(2), CPSW_PORT_LAST(2), CPSW_BLOCK_SWITCH},
	{CPSW_DMA_IDVER(CPSW_TX), CPSW_DMA_TEARDOWN(CPSW_TX), CPSW_BLOCK_DMA},
	{CPSW_DMA_IDVER(CPSW_RX), CPSW_DMA_RX_BUFFER_OFFSET, CPSW_BLOCK_DMA},
	{CPSW_DMA_TX_PRI_RATE(0), CPSW_DMA_TX_PRI_RATE(7), CPSW_BLOCK_DMA},
	{CPSW_DMA_INTSTAT_RAW(CPSW_TX), CPSW_DMA_EOI_VECTOR, CPSW_BLOCK_DMA},
	{CPSW_DMA_INTSTAT_RAW(CPSW_RX), CPSW_DMA_RX_FREEBUFFER(7), CPSW_BLOCK_DMA},
	{CPSW_DMA_HDP(CPSW_TX, 0), CPSW_DMA_CP(CPSW_RX, 7), CPSW_BLOCK_DMA},
	{CPSW_RX_GOOD, CPSW_RX_DMA_OVERRUNS, CPSW_BLOCK_SWITCH},
	{CPSW_ALE_IDVER, CPSW_ALE_IDVER, CPSW_BLOCK_SWITCH},
	{CPSW_ALE_CONTROL, CPSW_ALE_CONTROL, CPSW_BLOCK_SWITCH},
	{CPSW_ALE_PRESCALE, CPSW_ALE_PRESCALE, CPSW_BLOCK_SWITCH},
	{CPSW_ALE_UNKNOWN_VLAN, CPSW_ALE_UNKNOWN_VLAN, CPSW_BLOCK_SWITCH},
	{CPSW_ALE_TBLCTL, CPSW_ALE_TBLCTL, CPSW_BLOCK_SWITCH},
	{CPSW_ALE_TBLW(2), CPSW_ALE_PORTCTL(2), CPSW_BLOCK_SWITCH},
	{CPSW_MAC(1), CPSW_MAC_TX_GAP(1), CPSW_BLOCK_MAC1},
	{CPSW_MAC(2), CPSW_MAC_TX_GAP(2), CPSW_BLOCK_MAC2},
	{CPSW_MDIO_VERSION, CPSW_MDIO_LINK, CPSW_BLOCK_WRAPPER},
	{CPSW_MDIO_ACCESS, CPSW_MDIO_PHYSEL, CPSW_BLOCK_WRAPPER},
	{CPSW_WR_IDVER, CPSW_WR_ENABLE(CPSW_LINE_MISC), CPSW_BLOCK_WRAPPER},
	{CPSW_WR_STATUS(0), CPSW_WR_STATUS(CPSW_LINE_MISC), CPSW_BLOCK_WRAPPER},
	{CPSW_WR_RX_IMAX, CPSW_WR_TX_IMAX, CPSW_BLOCK_WRAPPER},
};

static const struct {
	const char *name;
	uint32_t reset;
} blocks[CPSW_BLOCKS] = {
	[CPSW_BLOCK_SWITCH] = {"the switch", CPSW_SOFT_RESET},
	[CPSW_BLOCK_MAC1] = {"MAC 1", CPSW_MAC_SOFT_RESET(1)},
	[CPSW_BLOCK_MAC2] = {"MAC 2", CPSW_MAC_SOFT_RESET(2)},
	[CPSW_BLOCK_DMA] = {"CPDMA", CPSW_DMA_SOFT_RESET},
	[CPSW_BLOCK_WRAPPER] = {"the wrapper", CPSW_WR_SOFT_RESET},
};

#define RANGES_END (ranges + sizeof(ranges) / sizeof(ranges[0]))

static struct cpsw_state *
state_of(struct model *model)
{
	return (struct cpsw_state *)model;
}

static void
clear_block(struct cpsw_state *state, enum cpsw_block block)
{
	for (const struct range *range = ranges; range < RANGES_END; range++)
		if (range->block == block)
			memset(cpsw_register(state, range->first), 0,
			       range->last + 4 - range->first);
	if (block == CPSW_BLOCK_DMA) {
		cpsw_channels_reset(state);
	} else if (block == CPSW_BLOCK_MAC1 || block == CPSW_BLOCK_MAC2) {
		unsigned int port = 1 + block - CPSW_BLOCK_MAC1;

		*cpsw_register(state, CPSW_MAC_RX_MAXLEN(port)) = RESET_MAXLEN;
		model_set_loopback(&state->model, port - 1, false);
	}
}

static int
cpsw_init(struct model *model, unsigned int profile)
{
	struct cpsw_state *state = state_of(model);
	const struct cpsw_board *board = &boards[profile];

	state->board = board;
	state->keeps_fcs = board->keeps_fcs;
	model->compatible = board->compatible;
	model->clock_hz = CLOCK_HZ;
	model->dma_bits = 32;
	model->dma_base = DRAM;
	model_add_region(model, board->base, CPSW_WINDOW);
	model_add_port(model, board->first_phy);
	model_add_port(model, board->first_phy + 1);
	for (enum cpsw_block block = 0; block < CPSW_BLOCKS; block++)
		clear_block(state, block);
	for (unsigned int i = 0; i < CPSW_RAM_WORDS; i++)
		state->ram[i] = model_random(model, UINT32_MAX);
	return 0;
}

/*
 * Interrupts
 */

static uint32_t
masked(struct cpsw_state *state, enum cpsw_direction direction)
{
	uint32_t mask = *cpsw_register(state, CPSW_DMA_INTMASK_SET(direction));

	return mask != 0 ? cpsw_channels_pending(state, direction) & mask : 0;
}

static uint32_t
misc_raw(struct cpsw_state *state)
{
	return *cpsw_register(state, CPSW_DMA_STATUS) != 0 ? CPSW_DMA_MISC_HOST_ERROR : 0;
}

static uint32_t
misc_masked(struct cpsw_state *state)
{
	return misc_raw(state) & *cpsw_register(state, CPSW_DMA_MISC_INTMASK_SET);
}

static uint32_t
line_status(struct cpsw_state *state, enum cpsw_line line)
{
	uint32_t causes = 0;

	if (line == CPSW_LINE_RX || line == CPSW_LINE_TX)
		causes = masked(state, line == CPSW_LINE_RX ? CPSW_RX : CPSW_TX);
	else if (line == CPSW_LINE_MISC && misc_masked(state) != 0)
		causes = CPSW_WR_MISC_HOST_ERROR;
	return causes & *cpsw_register(state, CPSW_WR_ENABLE(line));
}

/* A line stays up until its EOI, and rises again if a cause remains. */
static void
update_lines(struct cpsw_state *state)
{
	for (enum cpsw_line line = 0; line < CPSW_LINES; line++) {
		if (line_status(state, line) != 0)
			state->fired |= CPSW_BIT(line);
		model_irq_set(&state->model, line, state->fired & CPSW_BIT(line));
	}
}

/*
 * Registers
 */

/* Returns the register's block, or CPSW_BLOCKS if the access is refused. */
static enum cpsw_block
decode(struct cpsw_state *state, uint32_t offset)
{
	for (const struct range *range = ranges; range < RANGES_END; range++) {
		if (offset < range->first || offset > range->last)
			continue;
		if (state->resets[range->block].reads == 0 || offset == blocks[range->block].reset)
			return range->block;
		model_violation(&state->model,
				"access at 0x%" PRIx32 " before the reset of %s was seen to end",
				offset, blocks[range->block].name);
		return CPSW_BLOCKS;
	}
	model_violation(&state->model, "access at 0x%" PRIx32 ", which is no register", offset);
	return CPSW_BLOCKS;
}

static bool
is_reachable(struct cpsw_state *state, uint32_t offset, unsigned int width)
{
	if (state->board->unclocked)
		model_violation(&state->model, "access at 0x%" PRIx32 " with the module clock off",
				offset);
	else if (width != 4)
		model_violation(&state->model, "access at 0x%" PRIx32 " is not 32 bits wide",
				offset);
	return !state->board->unclocked && width == 4;
}

static bool
is_pointer(uint32_t offset)
{
	return offset >= CPSW_DMA_HDP(CPSW_TX, 0) && offset <= CPSW_DMA_CP(CPSW_RX, 7);
}

static bool
is_head_pointer(uint32_t offset)
{
	return offset < CPSW_DMA_CP(CPSW_TX, 0);
}

static struct cpsw_channel *
channel_of_pointer(struct cpsw_state *state, uint32_t offset)
{
	return &state->channels[offset / 4 / CPSW_CHANNELS % CPSW_DIRECTIONS]
			       [offset / 4 % CPSW_CHANNELS];
}

static enum cpsw_direction
direction_of(uint32_t offset, uint32_t tx_offset)
{
	return offset == tx_offset ? CPSW_TX : CPSW_RX;
}

static uint32_t
read_register(struct cpsw_state *state, uint32_t offset)
{
	uint32_t stored = *cpsw_register(state, offset);

	switch (offset) {
	case CPSW_IDVER:
		return state->board->version;
	case CPSW_ALE_IDVER:
		return ALE_VERSION;
	case CPSW_DMA_TEARDOWN(CPSW_TX):
	case CPSW_DMA_TEARDOWN(CPSW_RX):
		return CPSW_DMA_TEARDOWN_READY;
	case CPSW_DMA_STATUS:
		return stored | CPSW_DMA_STATUS_IDLE;
	case CPSW_DMA_INTSTAT_RAW(CPSW_TX):
	case CPSW_DMA_INTSTAT_RAW(CPSW_RX):
		return cpsw_channels_pending(state,
					     direction_of(offset, CPSW_DMA_INTSTAT_RAW(CPSW_TX)));
	case CPSW_DMA_INTSTAT_MASKED(CPSW_TX):
	case CPSW_DMA_INTSTAT_MASKED(CPSW_RX):
		return masked(state, direction_of(offset, CPSW_DMA_INTSTAT_MASKED(CPSW_TX)));
	case CPSW_DMA_MISC_INTSTAT_RAW:
		return misc_raw(state);
	case CPSW_DMA_MISC_INTSTAT_MASKED:
		return misc_masked(state);
	case CPSW_MAC_STATUS(1):
	case CPSW_MAC_STATUS(2):
		return CPSW_MAC_IDLE;
	case CPSW_MDIO_VERSION ... CPSW_MDIO_PHYSEL:
		return cpsw_phy_bus_read(state, offset);
	case CPSW_WR_STATUS(0)... CPSW_WR_STATUS(CPSW_LINE_MISC):
		return line_status(state, (offset - CPSW_WR_STATUS(0)) / 4);
	default:
		return stored;
	}
}

static uint32_t
cpsw_read(struct model *model, unsigned int region, uint32_t offset, unsigned int width)
{
	struct cpsw_state *state = state_of(model);
	enum cpsw_block block;

	(void)region;
	if (!is_reachable(state, offset, width))
		return 0;
	if (offset >= CPSW_RAM)
		return cpsw_ram_read(state, offset);
	block = decode(state, offset);
	if (block == CPSW_BLOCKS)
		return 0;
	if (offset == blocks[block].reset)
		return model_busy_poll(model, &state->resets[block]) ? CPSW_RESET : 0;
	if (is_pointer(offset))
		return is_head_pointer(offset) ? channel_of_pointer(state, offset)->head
					       : channel_of_pointer(state, offset)->completed;
	return read_register(state, offset);
}

/* For what both ports depend on. */
static void
check_unused(struct cpsw_state *state, const char *action, const char *part)
{
	for (unsigned int port = 1; port < CPSW_PORTS; port++)
		if (cpsw_port_state(state, port) == CPSW_ALE_PORT_FORWARD &&
		    cpsw_channels_running(state))
			model_violation(&state->model, "%s of %s while port %u runs", action, part,
					port);
}

static void
reset_block(struct cpsw_state *state, enum cpsw_block block)
{
	if (block == CPSW_BLOCK_SWITCH || block == CPSW_BLOCK_DMA)
		check_unused(state, "reset", blocks[block].name);
	if (block == CPSW_BLOCK_DMA)
		model_tx_was_reset(&state->model);
	clear_block(state, block);
	model_busy_start(&state->model, &state->resets[block]);
}

static void
write_ale_control(struct cpsw_state *state, uint32_t value)
{
	if (value & CPSW_ALE_CLEAR_TABLE) {
		check_unused(state, "clear", "the ALE's table");
		memset(state->table, 0, sizeof(state->table));
	} else if (!(value & CPSW_ALE_ENABLE)) {
		check_unused(state, "disabling", "the ALE");
	}
	*cpsw_register(state, CPSW_ALE_CONTROL) =
		value & ~(CPSW_ALE_CLEAR_TABLE | CPSW_ALE_AGE_OUT);
}

static void
access_table(struct cpsw_state *state, uint32_t command)
{
	struct cpsw_ale_entry *entry = &state->table[command % CPSW_ALE_ENTRIES];

	for (unsigned int word = 0; word < 3; word++) {
		if (command & CPSW_ALE_TBLCTL_STORE)
			entry->words[word] = *cpsw_register(state, CPSW_ALE_TBLW(word));
		else
			*cpsw_register(state, CPSW_ALE_TBLW(word)) = entry->words[word];
	}
}

static void
write_register(struct cpsw_state *state, uint32_t offset, uint32_t value)
{
	uint32_t *stored = cpsw_register(state, offset);

	switch (offset) {
	case CPSW_DMA_ENABLE(CPSW_TX):
	case CPSW_DMA_ENABLE(CPSW_RX):
		cpsw_channels_enable(state, direction_of(offset, CPSW_DMA_ENABLE(CPSW_TX)),
				     value & 1);
		break;
	case CPSW_DMA_TEARDOWN(CPSW_TX):
	case CPSW_DMA_TEARDOWN(CPSW_RX):
		cpsw_channels_teardown(state, direction_of(offset, CPSW_DMA_TEARDOWN(CPSW_TX)),
				       value);
		break;
	case CPSW_DMA_STATUS:
		break;
	case CPSW_DMA_INTMASK_SET(CPSW_TX):
	case CPSW_DMA_INTMASK_SET(CPSW_RX):
	case CPSW_DMA_MISC_INTMASK_SET:
		*stored |= value;
		break;
	case CPSW_DMA_INTMASK_CLEAR(CPSW_TX):
	case CPSW_DMA_INTMASK_CLEAR(CPSW_RX):
	case CPSW_DMA_MISC_INTMASK_CLEAR:
		*cpsw_register(state, offset - 4) &= ~value;
		break;
	case CPSW_DMA_EOI_VECTOR:
		if (value >= CPSW_LINES)
			model_violation(&state->model, "EOI for line %u, which is missing", value);
		state->fired &= ~CPSW_BIT(value % CPSW_LINES);
		break;
	case CPSW_RX_GOOD ... CPSW_RX_DMA_OVERRUNS:
		*stored -= value < *stored ? value : *stored;
		break;
	case CPSW_ALE_CONTROL:
		write_ale_control(state, value);
		break;
	case CPSW_ALE_TBLCTL:
		access_table(state, value);
		break;
	case CPSW_MAC_CONTROL(1):
	case CPSW_MAC_CONTROL(2):
		*stored = value;
		model_set_loopback(&state->model, offset == CPSW_MAC_CONTROL(2),
				   value & CPSW_MAC_LOOPBACK);
		break;
	case CPSW_MDIO_VERSION ... CPSW_MDIO_PHYSEL:
		cpsw_phy_bus_write(state, offset, value);
		break;
	default:
		*stored = value;
	}
}

static void
cpsw_write(struct model *model, unsigned int region, uint32_t offset, unsigned int width,
	   uint32_t value)
{
	struct cpsw_state *state = state_of(model);
	enum cpsw_block block;

	(void)region;
	if (!is_reachable(state, offset, width))
		return;
	if (offset >= CPSW_RAM) {
		cpsw_ram_write(state, offset, value);
		return;
	}
	block = decode(state, offset);
	if (block == CPSW_BLOCKS)
		return;
	if (offset == blocks[block].reset && (value & CPSW_RESET))
		reset_block(state, block);
	else if (!is_pointer(offset))
		write_register(state, offset, value);
	else if (is_head_pointer(offset))
		cpsw_channel_write_head(state, channel_of_pointer(state, offset), value);
	else
		cpsw_channel_write_completed(channel_of_pointer(state, offset), value);
	update_lines(state);
}

static bool
cpsw_step(struct model *model)
{
	struct cpsw_state *state = state_of(model);
	bool worked = cpsw_channels_step(state);

	worked |= cpsw_frames_step(state);
	update_lines(state);
	return worked;
}

static void
cpsw_released(struct model *model, uint64_t address, uint64_t length)
{
	cpsw_channels_released(state_of(model), address, length);
}

static const struct model_type type = {
	.name = "cpsw",
	.size = sizeof(struct cpsw_state),
	.profiles = profiles,
	.init = cpsw_init,
	.read = cpsw_read,
	.write = cpsw_write,
	.step = cpsw_step,
	.released = cpsw_released,
};

MODEL_REGISTER(type)
