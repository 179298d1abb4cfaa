/* SPDX-License-Identifier: BSD-3-Clause */

/* The clocks of the tsnep model, and the 802.1Qbv gates that they drive. */

#include "net/tsnep/model/state.h"

#define TICK_NS 8
#define GATE_BITS 0xffu
#define LIST_ACTIVE (TSNEP_GATE_LIST_A | TSNEP_GATE_LIST_B)
#define GUARD (TSNEP_GATE_GUARD_ARMED | TSNEP_GATE_GUARD_FIRED)

struct tsnep_rx_prefix
tsnep_model_times(struct tsnep_model *mac)
{
	const struct tsnep_clock *clock = &mac->clock;
	uint64_t free_time = model_now(&mac->model) / TICK_NS * TICK_NS;
	uint64_t elapsed = free_time - clock->set_at;
	uint64_t rate = clock->rate & ~TSNEP_RATE_SLOWER;
	/* In halves, so that the product fits. */
	uint64_t drift = ((elapsed >> 32) * rate + ((uint32_t)elapsed * rate >> 32)) / TICK_NS;

	return (struct tsnep_rx_prefix){
		.free_time = free_time,
		.time = clock->time + elapsed + (clock->rate & TSNEP_RATE_SLOWER ? -drift : drift),
	};
}

void
tsnep_clock_write(struct tsnep_model *mac, uint32_t offset, uint32_t value)
{
	struct tsnep_rx_prefix now = tsnep_model_times(mac);
	struct tsnep_clock *clock = &mac->clock;

	clock->time = now.time;
	clock->set_at = now.free_time;
	if (offset == TSNEP_RATE) {
		clock->rate = value;
	} else if (offset == TSNEP_TIME + TSNEP_HIGH_WORD) {
		clock->held_high = value;
		clock->high_written = true;
	} else if (clock->high_written) {
		clock->time = (uint64_t)clock->held_high << 32 | value;
		clock->high_written = false;
	} else {
		model_violation(&mac->model, "TIME_LO written without TIME_HI before it");
	}
}

/* The sum of the durations, or 0 for a list that cannot run. */
static uint64_t
cycle_time(const struct tsnep_gate_entry *list)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < TSNEP_GATE_SPARE_ENTRY; i++) {
		if (list[i].duration < TSNEP_GATE_MIN_DURATION)
			break;
		sum += list[i].duration;
		if (list[i].flags & TSNEP_GATE_ENTRY_LAST)
			return sum;
	}
	return 0;
}

/* Moves on to the next entry, and returns it. Leaves entry_end as it was. */
static const struct tsnep_gate_entry *
step_schedule(struct tsnep_schedule *at)
{
	const struct tsnep_gate_entry *ended = at->list != NULL ? &at->list[at->entry] : NULL;
	bool change = ended == NULL ||
		      (at->next_list != NULL && at->entry_end - ended->duration >= at->change_time);

	if (!change) {
		at->entry = ended->flags & TSNEP_GATE_ENTRY_LAST ? 0 : at->entry + 1;
	} else if (ended != NULL && (ended->flags & TSNEP_GATE_ENTRY_SPARE_NEXT) &&
		   at->entry != TSNEP_GATE_SPARE_ENTRY) {
		at->entry = TSNEP_GATE_SPARE_ENTRY;
		at->change_time = 0; /* right after it, wherever the clock goes */
	} else {
		at->list = at->next_list;
		at->next_list = NULL;
		at->entry = 0;
	}
	return &at->list[at->entry];
}

static void
show_gates(struct tsnep_gates *gates, unsigned int shift, const struct tsnep_gate_entry *entry)
{
	gates->state = (gates->state & ~(GATE_BITS << shift)) | (entry->flags & GATE_BITS) << shift;
}

/* Runs the schedule up to the present, which it returns. */
static uint64_t
advance(struct tsnep_model *mac)
{
	struct tsnep_schedule *at = &mac->gates.now;
	uint64_t now = tsnep_model_times(mac).time;
	struct tsnep_schedule ahead;

	if (!(mac->gates.state & LIST_ACTIVE))
		return now;
	while (at->entry_end <= now) {
		const struct tsnep_gate_entry *entry = step_schedule(at);
		uint64_t limit =
			at->next_list != NULL && at->change_time < now ? at->change_time : now;
		uint64_t cycle = at->entry == 0 ? cycle_time(at->list) : 0;

		/* Whole cycles are skipped. */
		if (cycle != 0 && limit > at->entry_end)
			at->entry_end = limit - (limit - at->entry_end) % cycle;
		at->entry_end += entry->duration;
		show_gates(&mac->gates, TSNEP_GATE_OPEN_SHIFT, entry);
	}
	ahead = *at;
	show_gates(&mac->gates, TSNEP_GATE_NEXT_SHIFT, step_schedule(&ahead));
	return now;
}

bool
tsnep_gates_pass(struct tsnep_model *mac, unsigned int queue)
{
	bool scheduled = mac->gates.state & LIST_ACTIVE;

	if (scheduled)
		advance(mac);
	if (!mac->has_gates || (mac->gates.state >> TSNEP_GATE_OPEN_SHIFT & 1u << queue))
		return true;
	if (!scheduled) {
		model_violation(&mac->model, "Tx on queue %u, whose gate is closed for good",
				queue);
		mac->pairs[queue].tx.failed = true;
		mac->pairs[queue].tx.running = false;
	}
	return false;
}

static void
enable_list(struct tsnep_model *mac, uint32_t which, uint64_t now)
{
	struct tsnep_gates *gates = &mac->gates;
	const struct tsnep_gate_entry *list = gates->lists[which == TSNEP_GATE_LIST_B];
	uint32_t wanted = gates->now.list != NULL ? gates->change_register : gates->start_register;
	/* Only the low word is given. The second before now is taken to be past, not far ahead. */
	uint32_t ahead = wanted - (uint32_t)now;

	if (cycle_time(list) == 0) {
		model_violation(&mac->model,
				"gate list without a last entry, or with a duration under 32 ns");
	} else if (ahead > UINT32_MAX - 1000000000) {
		model_violation(&mac->model, "gate list enabled with a start that is already past");
	} else {
		*(gates->now.list != NULL ? &gates->now.change_time : &gates->now.entry_end) =
			now + ahead;
		gates->now.next_list = list;
		gates->state = (gates->state & ~(LIST_ACTIVE | GUARD)) | which;
	}
}

static void
run_command(struct tsnep_model *mac, uint32_t command, uint64_t now)
{
	struct tsnep_gates *gates = &mac->gates;

	if (command == TSNEP_GATE_DISABLE) {
		gates->now.list = gates->now.next_list = NULL;
		gates->state &= ~LIST_ACTIVE;
	} else if (command != TSNEP_GATE_LIST_A && command != TSNEP_GATE_LIST_B &&
		   command != TSNEP_GATE_GUARD_ARMED) {
		model_violation(&mac->model, "unknown gate command 0x%x", command);
	} else if (gates->state & TSNEP_GATE_GUARD_FIRED) {
		gates->state &= ~GUARD;
	} else if (command == TSNEP_GATE_GUARD_ARMED) {
		gates->state |= TSNEP_GATE_GUARD_ARMED;
		gates->guard_end = now + TSNEP_GATE_GUARD_NS;
	} else if ((gates->state & TSNEP_GATE_GUARD_ARMED) && now > gates->guard_end) {
		gates->state |= TSNEP_GATE_GUARD_FIRED;
	} else {
		enable_list(mac, command, now);
	}
}

static uint32_t *
list_word(struct tsnep_gates *gates, uint32_t offset)
{
	uint32_t index = (offset - TSNEP_GATE_LISTS) / sizeof(struct tsnep_gate_entry);
	struct tsnep_gate_entry *entry =
		&gates->lists[index / TSNEP_GATE_ENTRIES][index % TSNEP_GATE_ENTRIES];

	return offset % sizeof(*entry) == 0 ? &entry->flags : &entry->duration;
}

static void
write_list(struct tsnep_model *mac, uint32_t offset, uint32_t value)
{
	struct tsnep_gates *gates = &mac->gates;
	uint32_t index = (offset - TSNEP_GATE_LISTS) / sizeof(struct tsnep_gate_entry);
	const struct tsnep_gate_entry *list = gates->lists[index / TSNEP_GATE_ENTRIES];
	uint32_t changeable = offset % sizeof(*list) == 0 ? TSNEP_GATE_ENTRY_SPARE_NEXT : 0;
	uint32_t *word = list_word(gates, offset);

	if ((list == gates->now.list || list == gates->now.next_list) &&
	    index % TSNEP_GATE_ENTRIES != TSNEP_GATE_SPARE_ENTRY && ((*word ^ value) & ~changeable))
		model_violation(&mac->model, "write to the active gate list at 0x%x", offset);
	else
		*word = value;
}

uint32_t
tsnep_gates_read(struct tsnep_model *mac, uint32_t offset)
{
	advance(mac);
	if (offset >= TSNEP_GATE_LISTS)
		return *list_word(&mac->gates, offset);
	return offset == TSNEP_GATE ? mac->gates.state : (uint32_t)mac->gates.now.entry_end;
}

void
tsnep_gates_write(struct tsnep_model *mac, uint32_t offset, unsigned int width, uint32_t value)
{
	struct tsnep_gates *gates = &mac->gates;
	uint64_t now = advance(mac);

	if (offset >= TSNEP_GATE_LISTS) {
		write_list(mac, offset, value);
	} else if (offset == TSNEP_GATE_TIME) {
		gates->start_register = value;
	} else if (offset == TSNEP_GATE_CHANGE) {
		gates->change_register = value;
	} else {
		if ((uint16_t)value != 0)
			run_command(mac, (uint16_t)value, now);
		if (width == sizeof(value))
			gates->state = (uint16_t)gates->state | (value & TSNEP_GATE_ALL_OPEN);
	}
}
