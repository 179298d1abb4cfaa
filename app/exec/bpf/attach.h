/* SPDX-License-Identifier: BSD-3-Clause */

/* Attaching as IFLA_XDP does. */

#ifndef EXEC_ATTACH_H
#define EXEC_ATTACH_H

#include "exec/base/application.h"
#include "exec/base/call.h"

/* Descriptors are the client's, and negative for no program. */
struct attach_request {
	uint32_t ifindex; /* of a twin */
	int fd;
	int expected_fd; /* counts with XDP_FLAGS_REPLACE */
	uint32_t flags;	 /* XDP_FLAGS_* */
};

/* Fails as the kernel does, and leaves a message that is fit for an extended acknowledgement. */
int attach_by_netlink(const struct call *call, const struct attach_request *request);

/* What links share with that. `change` is a SESSION_ATTACH but for its code and its port. */
int attach_check_flags(uint32_t flags, uint32_t known);
int attach_to_port(const struct call *call, const struct session_port *port, uint32_t flags,
		   struct session_header change);

/* XDP_ATTACHED_NONE, XDP_ATTACHED_DRV, or XDP_ATTACHED_SKB if a client asked for that. */
uint8_t attach_mode(const struct session_port *port);

/* Lets go of what clients have closed or unpinned. Call it before telling one what is attached. */
void attach_settle(void);

#endif
