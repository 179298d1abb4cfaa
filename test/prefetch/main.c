/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "prefetch/tests.h"
#include "xdp/base/interface.h"

/* An argument selects tests by name, with wildcards. */
int
main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	if (xdp_interface_standalone() < 0)
		return EXIT_FAILURE;
	return test_scouts() + test_switch() + test_tries() != 0;
}
