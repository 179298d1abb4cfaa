/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/routes.h"

#include "exec/net/net.h"

void
routes_changed(const struct call *call)
{
	call_say(call, "bpf_fib_lookup() does not get these routes");
}

void
routes_set_ports(const struct session_port *ports __rte_unused, size_t count __rte_unused)
{
}

void
net_flush_routes(void)
{
}
