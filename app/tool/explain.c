/* SPDX-License-Identifier: BSD-3-Clause */

#include "explain.h"

#include <inttypes.h>
#include <string.h>

#include "xdp/helpers/table.h"
#include "xdp/maps/map.h"
#include "xdp/registry/witnesses.h"

/* Of a longer way, so many steps are kept of the beginning, and as many of the end. */
#define STEPS_KEPT UINT64_C(256)

#define ERRNO_MAX 4095

struct step {
	const struct xdp_place *place;
	const struct xdp_helper *helper; /* NULL unless it was called from there */
	const struct xdpmd_map *map;
	uint64_t result;
};

static struct {
	struct step steps[2 * STEPS_KEPT];
	uint64_t count;
	bool has_ended;
	struct xdp_reason reason;
} way;

static struct step *
step_at(uint64_t index)
{
	return &way.steps[index < STEPS_KEPT ? index : STEPS_KEPT + index % STEPS_KEPT];
}

static bool
is_same_line(const struct xdp_place *a, const struct xdp_place *b)
{
	return a->file != NULL && b->file != NULL && a->program == b->program &&
	       a->line == b->line && strcmp(a->file, b->file) == 0;
}

static void
note_place(struct xdp_explainer *explainer __rte_unused, const struct xdp_place *place)
{
	if (way.has_ended)
		way.count = way.has_ended = 0;
	if (way.count == 0 || !is_same_line(step_at(way.count - 1)->place, place))
		*step_at(way.count++) = (struct step){place};
}

/* A line that makes several calls is a step for each. */
static void
note_result(struct xdp_explainer *explainer __rte_unused, const struct xdp_helper *helper,
	    const struct xdpmd_map *map, uint64_t result)
{
	const struct step last = *step_at(way.count - 1);

	way.count += last.helper != NULL;
	*step_at(way.count - 1) = (struct step){last.place, helper, map, result};
}

static void
note_end(struct xdp_explainer *explainer __rte_unused, const struct xdp_reason *reason)
{
	way.has_ended = true;
	way.reason = *reason;
}

struct xdp_code *
explain_program(struct xdp_code *code)
{
	static struct xdp_explainer explainer = {note_place, note_result, note_end};

	return xdp_registry_add_witnesses(code, &explainer) == 0 ? xdp_witness_of(code) : NULL;
}

static uint64_t
left_out(void)
{
	return way.count > RTE_DIM(way.steps) ? way.count - RTE_DIM(way.steps) : 0;
}

static uint64_t
next_index(uint64_t index)
{
	return index + 1 + (index + 1 == STEPS_KEPT ? left_out() : 0);
}

static bool
called(const struct step *step, enum bpf_func_id id)
{
	return step->helper == xdp_helper_by_id(id);
}

/* Addresses differ from run to run, and a tail call that returns has only failed. */
static bool
has_number(const struct step *step)
{
	return step->helper->result == XDP_RESULT_NUMBER && !called(step, BPF_FUNC_tail_call);
}

/* What a result means, or NULL where the number says it all. */
static const char *
meaning_of(const struct step *step)
{
	static const char *const routes[] = {
		"BPF_FIB_LKUP_RET_SUCCESS",	"BPF_FIB_LKUP_RET_BLACKHOLE",
		"BPF_FIB_LKUP_RET_UNREACHABLE", "BPF_FIB_LKUP_RET_PROHIBIT",
		"BPF_FIB_LKUP_RET_NOT_FWDED",	"BPF_FIB_LKUP_RET_FWD_DISABLED",
		"BPF_FIB_LKUP_RET_UNSUPP_LWT",	"BPF_FIB_LKUP_RET_NO_NEIGH",
		"BPF_FIB_LKUP_RET_FRAG_NEEDED",
	};
	uint64_t result = step->result;

	if (called(step, BPF_FUNC_tail_call))
		return "failed";
	if (!has_number(step))
		return result == 0				   ? "NULL"
		       : step->helper->result == XDP_RESULT_LOOKUP ? "found"
								   : "not NULL";
	if (called(step, BPF_FUNC_fib_lookup) && result < RTE_DIM(routes))
		return routes[result];
	if ((called(step, BPF_FUNC_redirect) || called(step, BPF_FUNC_redirect_map)) &&
	    result < VERDICTS)
		return xdp_verdict_words[result];
	return result != 0 && -result <= ERRNO_MAX ? strerrorname_np(-result) : NULL;
}

static void
print_call(const struct step *step)
{
	const char *meaning = meaning_of(step);

	printf("      %s(%s): ", step->helper->name,
	       step->map != NULL ? printable(step->map->name) : "");
	if (has_number(step))
		printf("%" PRId64 "%s", (int64_t)step->result, meaning != NULL ? ", " : "");
	puts(meaning != NULL ? meaning : "");
}

void
print_explanation(unsigned long frame, uint32_t result)
{
	const struct xdp_place *before = NULL;

	printf("frame %lu: %s: %s\n", frame,
	       xdp_verdict_words[result < VERDICTS ? result : XDP_ABORTED],
	       reason_text(&way.reason, result));
	for (uint64_t i = 0; i < way.count; i = next_index(i)) {
		const struct step *step = step_at(i);

		if (i > 0 && i == STEPS_KEPT + left_out() && left_out() > 0) {
			printf("  (steps left out: %" PRIu64 ")\n", left_out());
			before = NULL;
		}
		if (before != NULL && before->program != step->place->program)
			printf("  in %s:\n", step->place->program);
		if (before == NULL || !is_same_line(before, step->place))
			printf("  %s\n", place_text(step->place));
		if (step->helper != NULL)
			print_call(step);
		before = step->place;
	}
}

static void
print_json_step(const struct step *step)
{
	putchar('{');
	print_reason_members(&(struct xdp_reason){step->place->program, step->place});
	if (step->helper != NULL) {
		printf(", \"helper\": \"%s\"", step->helper->name);
		if (step->map != NULL) {
			fputs(", \"map\": ", stdout);
			xdp_json_print_text(stdout, step->map->name);
		}
		if (has_number(step))
			printf(", \"result\": %" PRId64, (int64_t)step->result);
		if (meaning_of(step) != NULL)
			printf(", \"meaning\": \"%s\"", meaning_of(step));
	}
	putchar('}');
}

void
print_explanation_members(void)
{
	print_reason_members(&way.reason);
	fputs(", \"steps\": [", stdout);
	for (uint64_t i = 0; i < way.count; i = next_index(i)) {
		fputs(i > 0 ? ", " : "", stdout);
		if (i == STEPS_KEPT + left_out() && left_out() > 0)
			printf("{\"left_out\": %" PRIu64 "}, ", left_out());
		print_json_step(step_at(i));
	}
	fputs("], ", stdout);
}
