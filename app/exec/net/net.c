/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/net.h"

const struct trap net_traps[] = {{0}};

int
net_start(void)
{
	return 0;
}

void
net_refresh(void)
{
}

void
net_flush_routes(void)
{
}
