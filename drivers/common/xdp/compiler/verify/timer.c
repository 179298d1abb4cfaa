/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What is known of the timer that a helper gets. The helpers check it again at run time, so this
 * only refuses early, and tells for which map a callback is to be compiled.
 */

#include "xdp/compiler/verify/step.h"
#include "xdp/maps/timer.h"

/* A map with the attributes of the one that the value lies in, or NULL. */
static const struct xdpmd_map *
map_of_value(const struct step *step, const struct value *value)
{
	if (value->kind != KIND_VALUE)
		return NULL;
	if (value->flags & VALUE_EXACT)
		return value->map;
	return value->site != 0 ? step->unit->facts[value->site - 1].call.like : NULL;
}

bool
step_timer(const struct step *step)
{
	const struct value *timer = &step->state->regs[R1];
	const struct xdpmd_map *map = map_of_value(step, timer);

	step->fact->call.like = map;
	step->fact->src = value_bits(&step->state->regs[R2]);
	if (timer->kind != KIND_VALUE && timer->kind != KIND_UNKNOWN)
		return step_fault(step, "passes a timer that lies in no map");
	if (map == NULL)
		return true;
	if (!xdp_map_has_timers(&map->attr))
		return step_fault(step, "passes a value of a map that has no timers");
	if (number_is_constant(timer->number) &&
	    !number_is(timer->number, map->attr.timer_end - sizeof(struct bpf_timer)))
		return step_fault(step, "passes something else where a timer is due");
	return true;
}
