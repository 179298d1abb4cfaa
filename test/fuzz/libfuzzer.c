/* SPDX-License-Identifier: BSD-3-Clause */

/* libFuzzer's way into the target that XDPMD_FUZZ names. */

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "xdp/base/interface.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzz_target *target;

	if (target == NULL) {
		const char *name = getenv("XDPMD_FUZZ") ?: "";

		for (target = fuzz_targets; target->name != NULL; target++)
			if (strcmp(target->name, name) == 0)
				break;
		REQUIRE(target->name != NULL && xdp_interface_standalone() == 0);
	}
	target->run(data, size);
	return 0;
}
