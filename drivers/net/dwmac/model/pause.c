/* SPDX-License-Identifier: BSD-3-Clause */

/* The model's flow control. It has no priorities, so the settings of queue 0 serve the link. */

#include <string.h>

#include "net/dwmac/model/state.h"

void
dwmac_pause_receive(struct dwmac_model *mac, const struct model_frame *frame)
{
	if (model_pause_receive(&mac->model, 0, frame,
				DWMAC_REG(mac, DWMAC_RX_PAUSE) & DWMAC_RX_PAUSE_OBEY))
		DWMAC_REG(mac, DWMAC_COUNT_RX_PAUSE)++;
}

static uint32_t
bytes_below_full(uint32_t field, uint32_t mode)
{
	return (dwmac_get(field, mode) + 2) * DWMAC_RXQ_PAUSE_STEP;
}

void
dwmac_pause_step(struct dwmac_model *mac, bool blocked)
{
	unsigned int queue = mac->core.blocked_queue;
	uint32_t control = DWMAC_REG(mac, DWMAC_TX_PAUSE(0));
	uint32_t mode = DWMAC_QUEUE_REG(mac, queue, DWMAC_RXQ_MODE);
	uint32_t bytes = dwmac_queue_bytes(mac, DWMAC_RX, queue);
	uint32_t on = bytes_below_full(DWMAC_RXQ_PAUSE_ON, mode);
	uint32_t off = bytes_below_full(DWMAC_RXQ_PAUSE_OFF, mode);
	struct model_pause pause = {
		.sends = (control & DWMAC_TX_PAUSE_SEND) && (mode & DWMAC_RXQ_PAUSES) &&
			 (DWMAC_REG(mac, DWMAC_CONFIG) & DWMAC_CONFIG_TX) && dwmac_link_works(mac),
		.blocked = blocked,
		.on_level = bytes - on,
		.off_level = bytes - off,
		.quanta = dwmac_get(DWMAC_TX_PAUSE_QUANTA, control),
	};

	if (pause.sends && (bytes < DWMAC_RXQ_PAUSE_MIN_BYTES || off <= on || off > bytes)) {
		model_violation(&mac->model, "pause levels that do not fit Rx queue %u of %u bytes",
				queue, bytes);
		return;
	}
	memcpy(pause.source, mac->core.addresses[0], sizeof(pause.source));
	if (model_pause_send(&mac->model, 0, &pause))
		DWMAC_REG(mac, DWMAC_COUNT_TX_PAUSE)++;
}
