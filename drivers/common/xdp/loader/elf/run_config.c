/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads what libxdp's XDP_RUN_CONFIG() says about a program's place in a chain. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "xdp/base/error.h"
#include "xdp/loader/elf/parts.h"

#define SECTION ".xdp_run_config"
#define DEFAULT_PRIORITY 50
#define SYMBOL_SIZE 1024

const char *const xdp_verdict_words[] = {"XDP_ABORTED", "XDP_DROP", "XDP_PASS", "XDP_TX",
					 "XDP_REDIRECT"};

static int
read_setting(const struct btf *btf, const struct btf_member *member, struct xdp_run_config *config)
{
	const char *name = btf__name_by_offset(btf, member->name_off);
	uint32_t number = 0;

	if (xdp_read_number(btf, member->type, &number) < 0)
		return xdp_failure();
	if (strcmp(name, "priority") == 0) {
		config->priority = number;
		return 0;
	}
	for (uint32_t verdict = 0; verdict <= XDP_REDIRECT; verdict++) {
		if (strcmp(name, xdp_verdict_words[verdict]) != 0)
			continue;
		config->goes_on &= ~(1u << verdict);
		config->goes_on |= (uint32_t)(number != 0) << verdict;
		return 0;
	}
	return xdp_fail(EINVAL, "is neither \"priority\" nor a verdict such as XDP_PASS");
}

static int
read_settings(const struct btf *btf, uint32_t id, struct xdp_run_config *config)
{
	const struct btf_type *type = xdp_type_resolve(btf, id);

	if (!btf_is_struct(type))
		return xdp_fail(EINVAL, "it is not a structure");
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (read_setting(btf, member, config) < 0)
			return xdp_fail_in(xdp_failure(), "\"%s\"",
					   btf__name_by_offset(btf, member->name_off));
	}
	return 0;
}

int
xdp_program_run_config(const struct xdpmd_program *program, struct xdp_run_config *config)
{
	const struct xdpmd_object *object = program->object;
	const uint32_t section = xdp_elf_find_section(&object->elf, SECTION);
	char name[1 + SYMBOL_SIZE];

	*config = (struct xdp_run_config){DEFAULT_PRIORITY, 1u << XDP_PASS};
	snprintf(name, sizeof(name), "_%s", program->name);

	const struct xdp_symbol *symbol =
		section != 0 ? xdp_elf_find_symbol(&object->elf, name, section) : NULL;

	if (symbol == NULL)
		return 0;

	/* The defaults might let frames past a program that has asked to come first. */
	int result = symbol->type_id != 0
			     ? read_settings(object->btf->types, symbol->type_id, config)
			     : xdp_fail(EINVAL, "it has no BTF: compile with -g");

	if (result < 0)
		return xdp_fail_in(result, "%s: XDP_RUN_CONFIG(%s)", object->name, program->name);
	return 0;
}
