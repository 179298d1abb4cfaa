/* SPDX-License-Identifier: BSD-3-Clause */

/* The registers of the tsnep model. */

#include <string.h>

#include "net/tsnep/model/state.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BOARD_ADDRESS 0xa0000000
#define VERSION_AND_REVISION 0x0100

static const char *const profiles[] = {"standard", "small", "large", NULL};

static const struct {
	unsigned int pairs;
	bool has_gates;
	bool counters_stick;
} boards[] = {{4, false, false}, {1, false, true}, {TSNEP_MAX_PAIRS, true, false}};

enum register_scope {
	COMMON,
	GATED,
	PAIR
};

/* Widths are sets of the values 1, 2 and 4. */
static const struct register_range {
	uint32_t offset;
	uint32_t size;
	uint8_t read_widths;
	uint8_t write_widths;
	enum register_scope scope;
} registers[] = {
	{TSNEP_CTRL, 4, 4, 4, PAIR},
	{TSNEP_TX_HEAD, 8, 0, 4, PAIR},
	{TSNEP_RX_HEAD, 8, 0, 4, PAIR},
	{TSNEP_RX_DROPS, 4, 4, 0, PAIR},
	{TSNEP_TYPE, 4, 4, 0, COMMON},
	{TSNEP_TIME, 8, 4, 4, COMMON},
	{TSNEP_RATE, 4, 0, 4, COMMON},
	{TSNEP_IRQ_MASK, 4, 0, 4, COMMON},
	{TSNEP_IRQ_ACTIVE, 4, 4, 4, COMMON},
	{TSNEP_FREE_TIME, 8, 4, 0, COMMON},
	{TSNEP_IRQ_DELAY(0), TSNEP_MAX_PAIRS, 0, 1, COMMON},
	{TSNEP_LINK, 4, 0, 4, COMMON},
	{TSNEP_MDIO, 4, 4, 4, COMMON},
	{TSNEP_PORT_ERRORS, 4, 4, 0, COMMON},
	{TSNEP_ADDR_LO, 4, 4, 4, COMMON},
	{TSNEP_ADDR_HI, 2, 2, 2, COMMON},
	{TSNEP_FILTER, 2, 0, 2, COMMON},
	{TSNEP_RULE(0), TSNEP_RULES, 0, 1 | 4, COMMON},
	{TSNEP_RULE_TYPE(0), 2 * TSNEP_RULES, 0, 2, COMMON},
	{TSNEP_GATE, 1, 0, 1 | 4, GATED},
};

/* NULL if this device has no such register. Makes `offset` relative to the base of `pair`. */
static const struct register_range *
decode(struct tsnep_model *mac, uint32_t *offset, struct tsnep_pair **pair)
{
	unsigned int index = 0;

	if (*offset >= TSNEP_FURTHER_PAIRS) {
		index = 1 + (*offset - TSNEP_FURTHER_PAIRS) / TSNEP_PAIR_SIZE;
		*offset %= TSNEP_PAIR_SIZE;
	}
	if (index >= mac->pair_count)
		return NULL;
	*pair = &mac->pairs[index];
	for (const struct register_range *range = registers; range < registers + COUNT(registers);
	     range++) {
		if (*offset - range->offset < range->size && (index == 0 || range->scope == PAIR) &&
		    (mac->has_gates || range->scope != GATED))
			return range;
	}
	return NULL;
}

static uint32_t
pack(const uint8_t *bytes, size_t count)
{
	uint32_t word = 0;

	memcpy(&word, bytes, count);
	return word;
}

static bool
reads_as_running(struct tsnep_model *mac, struct tsnep_engine *engine)
{
	return engine->running ||
	       (engine->halting.reads != 0 && model_busy_poll(&mac->model, &engine->halting));
}

static uint32_t
read_control(struct tsnep_model *mac, struct tsnep_pair *pair)
{
	return (reads_as_running(mac, &pair->tx) ? TSNEP_CTRL_TX_RUN : 0) |
	       (reads_as_running(mac, &pair->rx) ? TSNEP_CTRL_RX_RUN : 0) |
	       (pair->tx.failed ? TSNEP_CTRL_TX_DESCRIPTOR_ERROR : 0) |
	       (pair->rx.failed ? TSNEP_CTRL_RX_DESCRIPTOR_ERROR : 0);
}

static uint32_t
read_register(struct model *model, unsigned int region, uint32_t address, unsigned int width)
{
	struct tsnep_model *mac = (struct tsnep_model *)model;
	uint32_t offset = address;
	struct tsnep_pair *pair;
	const struct register_range *range = decode(mac, &offset, &pair);

	(void)region;
	if (range == NULL || !(range->read_widths & width)) {
		model_strict_violation(model, "no %u-bit register to read at 0x%x", 8 * width,
				       address);
		return 0;
	}
	switch (range->offset) {
	case TSNEP_CTRL:
		return read_control(mac, pair);
	case TSNEP_RX_DROPS:
		return pack(pair->drops, sizeof(pair->drops));
	case TSNEP_TYPE:
		return VERSION_AND_REVISION | mac->pair_count << TSNEP_TYPE_PAIRS_SHIFT |
		       (mac->has_gates ? TSNEP_TYPE_HAS_GATES : 0);
	case TSNEP_TIME:
		return tsnep_model_times(mac).time >> 8 * (offset - TSNEP_TIME);
	case TSNEP_FREE_TIME:
		return tsnep_model_times(mac).free_time >> 8 * (offset - TSNEP_FREE_TIME);
	case TSNEP_IRQ_ACTIVE:
		return mac->irq_active;
	case TSNEP_MDIO:
		if (model_busy_poll(model, &mac->mdio_busy))
			return TSNEP_MDIO_BUSY;
		return (uint32_t)mac->mdio_data << TSNEP_MDIO_DATA_SHIFT;
	case TSNEP_PORT_ERRORS:
		return pack(mac->port_errors, sizeof(mac->port_errors));
	default: /* ADDR_LO and ADDR_HI */
		return pack(mac->address + (offset - TSNEP_ADDR_LO), width);
	}
}

static void
write_control(struct tsnep_model *mac, struct tsnep_pair *pair, uint32_t value)
{
	const uint32_t rx_commands = TSNEP_CTRL_RX_RUN | TSNEP_CTRL_RX_STOP;

	/* Only its name is known, so it is allowed only where nothing else can help. */
	if (value == TSNEP_CTRL_TX_RESET && (pair->tx.running || pair->tx.halting.reads != 0)) {
		tsnep_engine_forget(&pair->tx);
		model_busy_start(&mac->model, &pair->tx.halting);
		model_tx_was_reset(&mac->model);
	} else if (value & ~(TSNEP_CTRL_TX_RUN | rx_commands)) {
		model_violation(&mac->model, "CTRL written with error or reset bits: 0x%x", value);
	} else if ((value & rx_commands) == rx_commands) {
		model_violation(&mac->model, "CTRL starts and stops Rx together");
	} else {
		if (value & TSNEP_CTRL_TX_RUN)
			tsnep_engine_doorbell(mac, &pair->tx);
		if (value & TSNEP_CTRL_RX_RUN)
			tsnep_engine_doorbell(mac, &pair->rx);
		if (value & TSNEP_CTRL_RX_STOP)
			tsnep_engine_halt(mac, &pair->rx);
	}
}

static void
write_mdio(struct tsnep_model *mac, uint32_t value)
{
	unsigned int phy = value >> TSNEP_MDIO_PHY_SHIFT & 0x1f;
	unsigned int reg = value >> TSNEP_MDIO_REGISTER_SHIFT & 0x1f;

	if (mac->mdio_busy.reads != 0) {
		model_violation(&mac->model, "MDIO command while busy");
		return;
	}
	model_busy_start(&mac->model, &mac->mdio_busy);
	mac->mdio_data = UINT16_MAX;
	if (!(value & TSNEP_MDIO_READ) == !(value & TSNEP_MDIO_WRITE))
		model_violation(&mac->model, "MDIO command with both or neither of read and write");
	else if (!(value & TSNEP_MDIO_PREAMBLE))
		model_violation(&mac->model,
				"MDIO command without the preamble that the PHY needs");
	else if (value & TSNEP_MDIO_READ)
		mac->mdio_data = model_phy_read(&mac->model, phy, reg);
	else
		model_phy_write(&mac->model, phy, reg, value >> TSNEP_MDIO_DATA_SHIFT);
}

static void
write_rule(struct tsnep_model *mac, unsigned int rule, unsigned int width, uint32_t value)
{
	if (width != 1) {
		if (value != 0)
			model_violation(&mac->model,
					"a word written to RULE may only clear them all");
		memset(mac->rules, 0, sizeof(mac->rules));
		return;
	}
	if ((value & TSNEP_RULE_ACTIVE) && !mac->rule_type_written[rule])
		model_violation(&mac->model, "rule %u made active before its type is written",
				rule);
	else if (value >> TSNEP_RULE_QUEUE_SHIFT >= TSNEP_RULE_QUEUES)
		model_violation(&mac->model, "rule %u has reserved bits set", rule);
	else if (value >> TSNEP_RULE_QUEUE_SHIFT >= mac->pair_count)
		model_strict_violation(&mac->model, "rule %u is aimed at a missing queue", rule);
	mac->rules[rule] = value;
}

static void
write_rule_type(struct tsnep_model *mac, unsigned int rule, uint16_t type)
{
	if (mac->rules[rule] & TSNEP_RULE_ACTIVE)
		model_violation(&mac->model, "the type of rule %u changed while it is active",
				rule);
	mac->rule_types[rule] = type;
	mac->rule_type_written[rule] = true;
}

static void
write_irq_mask(struct tsnep_model *mac, uint32_t value)
{
	uint32_t events = TSNEP_IRQ_LINK | (TSNEP_IRQ_TX(mac->pair_count) - TSNEP_IRQ_TX(0));

	if (value & TSNEP_IRQ_DISABLE)
		mac->irq_enabled &= ~value;
	else if (value & ~events)
		model_violation(&mac->model, "IRQ_MASK enables an event that is missing");
	else
		mac->irq_enabled |= value;
}

static void
write_irq_delay(struct tsnep_model *mac, unsigned int pair, uint8_t value)
{
	if (pair >= mac->pair_count || (value & TSNEP_IRQ_DELAY_RESERVED))
		model_violation(&mac->model, "IRQ_DELAY of an absent pair, or with reserved bits");
	else
		mac->pairs[pair].irq_delay = value;
}

static void
write_link(struct tsnep_model *mac, uint32_t value)
{
	if (value != TSNEP_LINK_OFF && value != TSNEP_LINK_100 && value != TSNEP_LINK_1000)
		model_violation(&mac->model, "LINK needs exactly one mode bit, not 0x%x", value);
	mac->link = value;
}

/* The gates are only opened and closed by hand, as no driver here runs a schedule. */
static void
write_gates(struct tsnep_model *mac, unsigned int width, uint32_t value)
{
	if ((uint16_t)value & ~TSNEP_GATE_DISABLE)
		model_violation(&mac->model, "unknown gate command 0x%x", (uint16_t)value);
	if (width == sizeof(value))
		mac->open_gates = value >> TSNEP_GATE_OPEN_SHIFT;
}

static void
write_register(struct model *model, unsigned int region, uint32_t address, unsigned int width,
	       uint32_t value)
{
	struct tsnep_model *mac = (struct tsnep_model *)model;
	uint32_t offset = address;
	struct tsnep_pair *pair;
	const struct register_range *range = decode(mac, &offset, &pair);

	(void)region;
	if (range == NULL || !(range->write_widths & width)) {
		model_violation(model, "no %u-bit register to write at 0x%x", 8 * width, address);
		return;
	}
	switch (range->offset) {
	case TSNEP_CTRL:
		write_control(mac, pair, value);
		break;
	case TSNEP_TX_HEAD:
	case TSNEP_RX_HEAD:
		tsnep_engine_set_head(mac, range->offset == TSNEP_TX_HEAD ? &pair->tx : &pair->rx,
				      offset != range->offset, value);
		break;
	case TSNEP_TIME:
	case TSNEP_RATE:
		tsnep_clock_write(mac, offset, value);
		break;
	case TSNEP_IRQ_MASK:
		write_irq_mask(mac, value);
		break;
	case TSNEP_IRQ_ACTIVE:
		mac->irq_active &= ~value;
		break;
	case TSNEP_IRQ_DELAY(0):
		write_irq_delay(mac, offset - range->offset, value);
		break;
	case TSNEP_LINK:
		write_link(mac, value);
		break;
	case TSNEP_MDIO:
		write_mdio(mac, value);
		break;
	case TSNEP_ADDR_LO:
	case TSNEP_ADDR_HI:
		memcpy(mac->address + (offset - TSNEP_ADDR_LO), &value, width);
		break;
	case TSNEP_FILTER:
		mac->filter = value;
		break;
	case TSNEP_RULE(0):
		write_rule(mac, offset - range->offset, width, value);
		break;
	case TSNEP_RULE_TYPE(0):
		write_rule_type(mac, (offset - range->offset) / width, value);
		break;
	default:
		write_gates(mac, width, value);
	}
}

static int
init(struct model *model, unsigned int profile)
{
	struct tsnep_model *mac = (struct tsnep_model *)model;

	mac->pair_count = boards[profile].pairs;
	mac->has_gates = boards[profile].has_gates;
	mac->counters_stick = boards[profile].counters_stick;
	for (unsigned int i = 0; i < mac->pair_count; i++)
		mac->pairs[i].tx.transmits = true;
	model->compatible = "engleder,tsnep";
	model->dma_bits = 64;
	/* The upper bank of a Zynq UltraScale+, so that the high words of addresses matter. */
	model->dma_base = UINT64_C(0x800000000);
	model_add_region(model, BOARD_ADDRESS, TSNEP_REGION_SIZE);
	model_add_port(model, TSNEP_MODEL_PHY);
	return 0;
}

static void
destroy(struct model *model)
{
	struct tsnep_model *mac = (struct tsnep_model *)model;

	for (unsigned int i = 0; i < mac->pair_count; i++) {
		tsnep_engine_forget(&mac->pairs[i].tx);
		tsnep_engine_forget(&mac->pairs[i].rx);
	}
}

static void
link_changed(struct model *model, unsigned int port)
{
	(void)port;
	tsnep_model_interrupt((struct tsnep_model *)model, 0, TSNEP_IRQ_LINK);
}

static void
released(struct model *model, uint64_t address, uint64_t length)
{
	struct tsnep_model *mac = (struct tsnep_model *)model;

	for (unsigned int i = 0; i < mac->pair_count; i++) {
		tsnep_engine_released(mac, &mac->pairs[i].tx, address, length);
		tsnep_engine_released(mac, &mac->pairs[i].rx, address, length);
	}
}

/* Interrupt line 0 is "mac", and line q is "txrx-q". Delayed interrupts come from model_step(). */
static const struct model_type type = {
	.name = "tsnep",
	.size = sizeof(struct tsnep_model),
	.profiles = profiles,
	.init = init,
	.destroy = destroy,
	.read = read_register,
	.write = write_register,
	.step = tsnep_model_step,
	.link_changed = link_changed,
	.released = released,
};

MODEL_REGISTER(type)
