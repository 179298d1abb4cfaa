/* SPDX-License-Identifier: BSD-3-Clause */

/* For testpmd's bpf-load: it gets the start of the frame, and 0 drops. */

#include "wanted.h"

unsigned long
hook(const struct ethhdr *eth)
{
	return is_wanted(eth);
}
