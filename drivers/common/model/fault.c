/* SPDX-License-Identifier: BSD-3-Clause */

/* When injected faults strike, and how long they last. */

#include "model/core.h"
#include "model/ether.h"

#define BUSY_READS_MAX 3

const char *
model_fault_name(enum model_fault fault)
{
	static const char *const names[MODEL_FAULTS] = {
		[MODEL_FAULT_NONE] = "none",
		[MODEL_FAULT_LINK_FLAP] = "link_flap",
		[MODEL_FAULT_RX_OVERRUN] = "rx_overrun",
		[MODEL_FAULT_RX_ERROR] = "rx_error",
		[MODEL_FAULT_RX_LENGTH] = "rx_length",
		[MODEL_FAULT_TX_STALL] = "tx_stall",
		[MODEL_FAULT_STUCK] = "stuck",
		[MODEL_FAULT_VANISH] = "vanish",
	};

	return names[fault];
}

static bool
hits_one_frame(enum model_fault fault)
{
	return fault == MODEL_FAULT_RX_OVERRUN || fault == MODEL_FAULT_RX_ERROR ||
	       fault == MODEL_FAULT_RX_LENGTH;
}

static void
strike(struct model *model, enum model_fault fault)
{
	struct model_core *core = model->core;
	struct model_schedule *schedule = &core->faults[fault];

	core->counters.faults++;
	schedule->pending = schedule->period > 0;
	schedule->frames_left = schedule->pending ? schedule->period - 1 : 0;
	schedule->active = !hits_one_frame(fault);
	if (fault == MODEL_FAULT_LINK_FLAP) {
		core->flap_end = model_now(model) + MODEL_FLAP_MS * UINT64_C(1000000);
		model_links_update(model);
	}
}

enum model_fault
model_faults_count(struct model *model, bool received)
{
	enum model_fault chosen = MODEL_FAULT_NONE;

	for (enum model_fault fault = MODEL_FAULT_LINK_FLAP; fault < MODEL_FAULTS; fault++) {
		struct model_schedule *schedule = &model->core->faults[fault];

		if (!schedule->pending || (hits_one_frame(fault) && !received))
			continue;
		if (schedule->frames_left > 0) {
			schedule->frames_left--;
		} else if (!hits_one_frame(fault)) {
			strike(model, fault);
		} else if (chosen == MODEL_FAULT_NONE) {
			strike(model, fault);
			chosen = fault;
		}
	}
	return chosen;
}

void
model_faults_step(struct model *model)
{
	if (model_suffers(model, MODEL_FAULT_LINK_FLAP) &&
	    model_now(model) >= model->core->flap_end) {
		model->core->faults[MODEL_FAULT_LINK_FLAP].active = false;
		model_links_update(model);
	}
}

void
model_fault_inject(struct model *model, enum model_fault fault, uint64_t after, uint64_t period)
{
	struct model_schedule *schedule = &model_enter(model)->faults[fault];

	schedule->pending = true;
	schedule->frames_left = after;
	schedule->period = period;
	if (after == 0 && !hits_one_frame(fault))
		strike(model, fault);
	model_leave(model);
}

void
model_fault_heal(struct model *model, enum model_fault fault)
{
	struct model_schedule *schedule = &model_enter(model)->faults[fault];
	bool returns = fault == MODEL_FAULT_VANISH && schedule->active;

	/* A device that comes back has lost its state. */
	*schedule = (struct model_schedule){.active = returns && model_power_cycle(model) < 0};
	model_links_update(model);
	model_leave(model);
}

void
model_tx_was_reset(struct model *model)
{
	model->core->faults[MODEL_FAULT_TX_STALL].active = false;
}

bool
model_tx_stalled(struct model *model)
{
	return model_suffers(model, MODEL_FAULT_TX_STALL);
}

uint32_t
model_impossible_length(struct model *model, uint32_t capacity, uint32_t field_max)
{
	if (capacity >= field_max || model_random(model, 2) == 0)
		return model_random(model, MODEL_ETHER_HEADER);
	return capacity + 1 + model_random(model, field_max - capacity);
}

void
model_busy_start(struct model *model, struct model_busy *busy)
{
	/* Linux bounds a wait by time, and may sleep through all of it but for two reads. */
	busy->reads = 2 + (model->lenient ? 0 : model_random(model, BUSY_READS_MAX));
}

bool
model_busy_poll(struct model *model, struct model_busy *busy)
{
	if (busy->reads > 0 && !model_suffers(model, MODEL_FAULT_STUCK))
		busy->reads--;
	return busy->reads > 0;
}
