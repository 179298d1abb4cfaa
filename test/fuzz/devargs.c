/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The devargs of a MAC, which use every kind of value. They are only parsed: a probe would open
 * the files and devices that they name.
 */

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "mac/backend.h"
#include "model/host/fault_list.h"
#include "model/host.h"

static void
inject_faults(const char *list)
{
	static struct model *model;

	if (model == NULL)
		REQUIRE(model_create(model_find("netsec"), &(struct model_config){0}, &model) == 0);
	fuzz_outcome(model_inject_listed(model, list) == 0);
}

void
fuzz_devargs(const uint8_t *data, size_t size)
{
	static const char *const own_keys[] = {"own", "other", NULL};
	struct port_arg own_args[MAC_OWN_DEVARGS + 1] = {0};
	const struct port_arg *tables[] = {mac_port_args, mac_device_args, own_args, NULL};
	struct mac_backend *backend = calloc(1, sizeof(*backend));
	char *text = strndup((const char *)data, size);

	REQUIRE(backend != NULL && text != NULL);
	mac_own_args(&(struct mac_driver){.devargs = own_keys}, own_args);
	if (fuzz_outcome(port_args_parse(text, tables, backend) == 0)) {
		const struct mac_settings *settings = &backend->settings;

		fuzz_outcome(mac_settings_check(settings, false) == 0);
		REQUIRE(mac_settings_agree(settings, &settings->device) == 0);
		inject_faults(settings->model_fault);
	}
	free(text);
	free(backend);
}
