/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's MDIO controller. */

#include <inttypes.h>

#include "net/cpsw/model/state.h"

#define MDC_MAX_HZ 2500000
#define MDIO_VERSION 0x40070106
/* What the data field holds when it means nothing. */
#define MDIO_JUNK 0x5a5a

static bool
is_on(struct cpsw_state *state)
{
	return *cpsw_register(state, CPSW_MDIO_CONTROL) & CPSW_MDIO_ENABLE;
}

static uint32_t
phy_mask(struct cpsw_state *state, bool linked)
{
	uint32_t mask = 0;

	for (unsigned int port = 0; port < state->model.port_count; port++)
		if (is_on(state) && (!linked || model_link(&state->model, port).up))
			mask |= CPSW_BIT(state->model.phy_addresses[port]);
	return mask;
}

/* A command waits in USERACCESS, with GO set, until the controller runs. */
static void
run(struct cpsw_state *state)
{
	uint32_t divider = (*cpsw_register(state, CPSW_MDIO_CONTROL) & CPSW_MDIO_CLKDIV) + 1;
	uint32_t *command = cpsw_register(state, CPSW_MDIO_ACCESS);
	unsigned int phy = *command >> CPSW_MDIO_PHY_SHIFT & 31;
	unsigned int reg = *command >> CPSW_MDIO_REGISTER_SHIFT & 31;
	struct model *model = &state->model;
	uint32_t answer = MDIO_JUNK;

	if (!(*command & CPSW_MDIO_GO) || !is_on(state))
		return;
	if (model->clock_hz / divider > MDC_MAX_HZ)
		model_violation(model, "MDC runs at %" PRIu32 " Hz, above 2.5 MHz",
				model->clock_hz / divider);
	else if (*command & CPSW_MDIO_WRITE)
		model_phy_write(model, phy, reg, *command & CPSW_MDIO_DATA);
	else if (model_phy_present(model, phy))
		answer = CPSW_MDIO_ACK | model_phy_read(model, phy, reg);
	*command = (*command & ~(CPSW_MDIO_GO | CPSW_MDIO_ACK | CPSW_MDIO_DATA)) | answer;
	model_busy_start(model, &state->mdio_busy);
}

static void
write_access(struct cpsw_state *state, uint32_t command)
{
	uint32_t *stored = cpsw_register(state, CPSW_MDIO_ACCESS);

	if (state->mdio_busy.reads > 0 || (*stored & CPSW_MDIO_GO)) {
		model_violation(&state->model, "USERACCESS written while GO is set");
		return;
	}
	/* Without power management, Linux enables it only when its first access hangs. */
	if ((command & CPSW_MDIO_GO) && !is_on(state))
		model_strict_violation(&state->model,
				       "an MDIO access with the controller disabled");
	*stored = command;
}

uint32_t
cpsw_phy_bus_read(struct cpsw_state *state, uint32_t offset)
{
	uint32_t stored = *cpsw_register(state, offset);

	switch (offset) {
	case CPSW_MDIO_VERSION:
		return MDIO_VERSION;
	case CPSW_MDIO_CONTROL:
		return (stored & ~CPSW_MDIO_IDLE) | (is_on(state) ? 0 : CPSW_MDIO_IDLE);
	case CPSW_MDIO_ALIVE:
	case CPSW_MDIO_LINK:
		return phy_mask(state, offset == CPSW_MDIO_LINK);
	case CPSW_MDIO_ACCESS:
		return model_busy_poll(&state->model, &state->mdio_busy) ? CPSW_MDIO_GO | MDIO_JUNK
									 : stored;
	default:
		return stored;
	}
}

void
cpsw_phy_bus_write(struct cpsw_state *state, uint32_t offset, uint32_t value)
{
	if (offset == CPSW_MDIO_ACCESS)
		write_access(state, value);
	else
		*cpsw_register(state, offset) = value;
	run(state);
}
