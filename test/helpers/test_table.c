/* SPDX-License-Identifier: BSD-3-Clause */

/* The table of helpers, and the list of them in the manual. */

#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests.h"
#include "xdp/base/helper.h"
#include "xdp/base/input.h"
#include "xdp/helpers/table.h"

#define LAST_ID 211

static void
every_helper_of_linux_has_its_name(void **state __rte_unused)
{
	assert_null(xdp_helper_by_id(0));
	for (uint32_t id = 1; id <= LAST_ID; id++)
		assert_memory_equal(xdp_helper_by_id(id)->name, "bpf_", 4);
	assert_string_equal(xdp_helper_by_id(LAST_ID)->name, "bpf_cgrp_storage_delete");
	assert_null(xdp_helper_by_id(LAST_ID + 1));
	assert_null(xdp_helper_by_id(UINT32_MAX));
	assert_null(xdp_kfunc_by_name("bpf_xdp_ct_lookup"));
}

static void
the_manual_lists_the_helpers_that_are_offered(void **state __rte_unused)
{
	size_t size;
	char *page = xdp_input_read_path(SUPPORT_PAGE, SIZE_MAX / 2, &size);

	assert_non_null(page);

	const char *list = strstr(page, "## Helpers");
	char *rest = strstr(page, "A program that can reach any other");

	assert_true(list != NULL && rest > list);
	*rest = '\0';
	for (uint32_t id = 1; id <= LAST_ID; id++) {
		const struct xdp_helper *helper = xdp_helper_by_id(id);
		char name[64];

		snprintf(name, sizeof(name), "`%s`", helper->name + strlen("bpf_"));
		if ((strstr(list, name) != NULL) != xdp_helper_is_offered(id))
			fail_msg("%s is wrong about %s", SUPPORT_PAGE, name);
	}
	free(page);
}

int
test_table(void)
{
	const struct CMUnitTest table[] = {
		cmocka_unit_test(every_helper_of_linux_has_its_name),
		cmocka_unit_test(the_manual_lists_the_helpers_that_are_offered),
	};

	return cmocka_run_group_tests(table, NULL, NULL);
}
