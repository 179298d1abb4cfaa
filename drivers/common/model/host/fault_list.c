/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/host/fault_list.h"
#include "xdp/base/error.h"

struct entry {
	bool listed;
	uint64_t after;
	uint64_t period;
};

static enum model_fault
take_name(const char **text)
{
	size_t length = strcspn(*text, "@/+");

	for (enum model_fault fault = MODEL_FAULT_LINK_FLAP; fault < MODEL_FAULTS; fault++) {
		const char *name = model_fault_name(fault);

		if (strlen(name) == length && strncmp(name, *text, length) == 0) {
			*text += length;
			return fault;
		}
	}
	return MODEL_FAULT_NONE;
}

/* A number is optional, so this fails only if `mark` is followed by none. */
static bool
take_number(const char **text, char mark, uint64_t *number)
{
	char *end;

	if (**text != mark)
		return true;
	if (!isdigit((unsigned char)(*text)[1]))
		return false;
	errno = 0;
	*number = strtoull(*text + 1, &end, 10);
	*text = end;
	return errno == 0;
}

static int
parse(const char *text, struct entry *entries)
{
	do {
		enum model_fault fault = take_name(&text);
		struct entry *entry = &entries[fault];

		if (fault == MODEL_FAULT_NONE)
			return xdp_fail(EINVAL, "the faults are link_flap, rx_overrun, rx_error, "
						"rx_length, tx_stall, stuck and vanish");
		if (entry->listed)
			return xdp_fail(EINVAL, "%s is given twice", model_fault_name(fault));
		entry->listed = true;
		if (!take_number(&text, '@', &entry->after) ||
		    !take_number(&text, '/', &entry->period) || (*text != '+' && *text != '\0'))
			return xdp_fail(EINVAL, "write a fault as NAME[@AFTER][/PERIOD]");
	} while (*text++ == '+');
	return 0;
}

int
model_inject_listed(struct model *model, const char *list)
{
	struct entry entries[MODEL_FAULTS] = {0};
	int result = list[0] != '\0' ? parse(list, entries) : 0;

	for (enum model_fault fault = 0; fault < MODEL_FAULTS && result == 0; fault++)
		if (entries[fault].listed)
			model_fault_inject(model, fault, entries[fault].after,
					   entries[fault].period);
	return result;
}
