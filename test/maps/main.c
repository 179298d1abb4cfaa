/* SPDX-License-Identifier: BSD-3-Clause */

#include "fixture.h"

/* An argument selects tests by a pattern. */
int
main(int argc, char **argv)
{
	int failures = 0;

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	if (xdp_cpu_init() < 0)
		return 1;
	xdp_cpu_bind(0);
	failures += run_creation_tests();
	failures += run_data_tests();
	failures += run_bucket_tests();
	failures += run_event_tests();
	failures += run_model_tests();
	failures += run_populate_tests();
	failures += run_reuse_tests();
	failures += run_thread_tests();
	failures += run_registry_tests();
	failures += run_slot_tests();
	/* Last, since it binds the thread to one CPU. */
	failures += run_kernel_tests();
	return failures != 0;
}
