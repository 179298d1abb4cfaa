/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/loader/maps_file/cpu_values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_lcore.h>

#include "xdp/base/error.h"
#include "xdp/maps/percpu.h"

#define BUFFERS 5

static bool
is_word(const json_t *value, const char *word)
{
	return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

struct choice_key {
	char text[sizeof("4294967295")];
};

/* A map has several names, and maps of two objects may have the same. */
static struct choice_key
key_of(const struct xdp_object_map *owner)
{
	struct choice_key key;

	snprintf(key.text, sizeof(key.text), "%u", owner->map->resource.id);
	return key;
}

static int
add_choice(json_t *choices, struct xdp_reader *reader, const char *name, json_t *choice)
{
	const struct xdp_object_map *owner = xdp_reader_find_entry(reader, name);

	if (owner == NULL)
		return xdp_failure();
	if (!is_word(choice, "common") && !is_word(choice, "zero") &&
	    (json_object_size(choice) != 1 || json_object_get(choice, "mask") == NULL))
		return xdp_fail(EINVAL, "%s: must be \"common\", \"zero\" or {\"mask\": ...}",
				name);
	return json_object_set_nocheck(choices, key_of(owner).text, choice) == 0
		       ? 0
		       : xdp_fail_memory();
}

json_t *
xdp_cpu_choices_read(struct xdp_reader *reader)
{
	json_t *given = xdp_json_value(&reader->json), *choice;

	if (given == NULL || is_word(given, "common") || is_word(given, "zero"))
		return given;

	json_t *choices = json_object();
	int result = choices != NULL ? 0 : xdp_fail_memory();
	const char *name;

	if (!json_is_object(given))
		result = xdp_fail(EINVAL, "must be \"common\", \"zero\", or an object that has a "
					  "choice for each map");
	json_object_foreach(given, name, choice)
		if (result == 0)
			result = add_choice(choices, reader, name, choice);
	json_decref(given);
	if (result == 0)
		return choices;
	json_decref(choices);
	return NULL;
}

const json_t *
xdp_cpu_choice_for(const json_t *choices, const struct xdp_object_map *owner)
{
	return json_is_object(choices) ? json_object_get(choices, key_of(owner).text) : choices;
}

int
xdp_cpu_values_init(struct xdp_cpu_values *cpus, const struct xdp_layout *layout,
		    const json_t *choice)
{
	size_t size = RTE_ALIGN_CEIL(layout->whole.bits / 8, sizeof(uint64_t));

	cpus->mask = calloc(BUFFERS, size + 1);
	if (cpus->mask == NULL)
		return xdp_fail_memory();
	cpus->common = cpus->mask + size;
	cpus->next = cpus->common + size;
	cpus->beyond = cpus->next + size;
	cpus->other = cpus->beyond + size;
	cpus->layout = layout;
	cpus->size = size;
	cpus->chosen = choice != NULL;
	cpus->shares = choice != NULL && !is_word(choice, "zero");
	if (is_word(choice, "common"))
		memset(cpus->mask, UINT8_MAX, size);
	else if (cpus->shares &&
		 xdp_layout_parse(layout, json_object_get(choice, "mask"), cpus->mask) < 0)
		return xdp_fail_in(xdp_failure(), "@other_cpus: mask");
	return 0;
}

void
xdp_cpu_values_free(struct xdp_cpu_values *cpus)
{
	free(cpus->mask);
}

static void
note_beyond(struct xdp_cpu_values *cpus, const uint8_t *value)
{
	cpus->has_beyond = true;
	for (size_t i = 0; i < cpus->size; i++)
		cpus->beyond[i] |= value[i];
}

static int
parse_item(struct xdp_cpu_values *cpus, const json_t *item, uint8_t *values)
{
	const json_t *number = json_object_get(item, "cpu"),
		     *value = json_object_get(item, "value");
	uint32_t cpu;

	if (number == NULL || value == NULL || json_object_size(item) != 2)
		return xdp_fail(EINVAL, "each must be {\"cpu\": N, \"value\": ...}");
	if (xdp_parse_u32(number, &cpu) < 0)
		return xdp_fail_in(xdp_failure(), "cpu");
	memset(cpus->next, 0, cpus->size);
	if (xdp_layout_parse(cpus->layout, value, cpus->next) < 0)
		return xdp_fail_in(xdp_failure(), "cpu %u", cpu);
	if (cpu < xdpmd_cpu_count()) {
		cpus->listed[cpu] = true;
		memcpy(values + cpu * cpus->size, cpus->next, cpus->size);
	} else {
		note_beyond(cpus, cpus->next);
	}
	return 0;
}

int
xdp_cpu_values_read_list(struct xdp_cpu_values *cpus, struct xdp_json *json, uint8_t *values)
{
	int more;

	cpus->has_values = true;
	for (size_t i = 0; (more = xdp_json_element(json, i)) > 0; i++) {
		json_t *item = xdp_json_value(json);
		int result = item != NULL ? parse_item(cpus, item, values) : xdp_failure();

		json_decref(item);
		if (result < 0)
			return result;
		if (i == 0)
			memcpy(cpus->common, cpus->next, cpus->size);
		xdp_percpu_other(cpus->common, cpus->common, 2, cpus->size);
	}
	return more;
}

int
xdp_cpu_values_read_other(struct xdp_cpu_values *cpus, struct xdp_json *json)
{
	if (cpus->has_other)
		return xdp_fail(EINVAL, "is given twice");
	cpus->has_other = true;

	json_t *value = xdp_json_value(json);
	int result =
		value != NULL ? xdp_layout_parse(cpus->layout, value, cpus->other) : xdp_failure();

	json_decref(value);
	return result;
}

void
xdp_cpu_values_finish(struct xdp_cpu_values *cpus, uint8_t *values)
{
	unsigned int last = xdpmd_cpu_count() - 1;
	bool unsure = false;

	for (size_t i = 0; cpus->has_values && !cpus->has_other && i < cpus->size; i++) {
		cpus->other[i] = cpus->common[i] & cpus->mask[i];
		unsure |= cpus->common[i] != 0 && !cpus->chosen;
	}
	/* As in xdp_percpu_fit(), the last CPU does not take over the counters of an lcore. */
	if (cpus->has_beyond && (cpus->has_other || cpus->shares)) {
		note_beyond(cpus, values + last * cpus->size);
		cpus->listed[last] = false;
	}
	for (size_t i = 0; i < cpus->size; i++)
		cpus->dropped |= (cpus->beyond[i] & ~cpus->other[i]) != 0;
	for (unsigned int cpu = 0; cpu <= last; cpu++) {
		if (!cpus->listed[cpu]) {
			memcpy(values + cpu * cpus->size, cpus->other, cpus->size);
			cpus->unsure[cpu] |= unsure;
		}
		cpus->listed[cpu] = false;
	}
	memset(cpus->common, 0, (BUFFERS - 1) * cpus->size);
	cpus->has_values = cpus->has_beyond = cpus->has_other = false;
}

/* Before EAL starts, every lcore looks enabled. */
static bool
is_lcore(unsigned int cpu)
{
	return cpu < xdpmd_cpu_count() - 1 && rte_lcore_count() > 0 &&
	       rte_eal_lcore_role(cpu) != ROLE_OFF;
}

/* Lists the unsure CPUs that are lcores, or those that are not, and returns their number. */
static unsigned int
list_unsure(const struct xdp_cpu_values *cpus, bool lcores, char *text, size_t size)
{
	unsigned int count = 0;
	size_t used = 0;

	for (unsigned int cpu = 0; cpu < xdpmd_cpu_count() && used < size; cpu++)
		if (cpus->unsure[cpu] && is_lcore(cpu) == lcores)
			used += snprintf(text + used, size - used, "%s%u", count++ > 0 ? ", " : "",
					 cpu);
	return count;
}

void
xdp_cpu_values_warn(const struct xdp_cpu_values *cpus, const char *file, const char *map)
{
	char list[XDP_ERROR_SIZE];
	unsigned int lcores = list_unsure(cpus, true, list, sizeof(list));
	unsigned int count = lcores > 0 ? lcores : list_unsure(cpus, false, list, sizeof(list));

	if (count > 0)
		xdp_warn(file,
			 "map %s has no values for %s%s %s%s, so its rules do not hold there. "
			 "Start the file with \"@other_cpus\": \"common\" if it has rules, or with "
			 "\"@other_cpus\": \"zero\" if it has counters",
			 map, lcores > 0 ? "lcore" : "CPU", count > 1 ? "s" : "", list,
			 lcores > 0 ? "" : " (threads that are no lcore use the last CPU)");
	if (cpus->dropped)
		xdp_warn(file, "map %s: values for CPUs that this process lacks are left out", map);
}
