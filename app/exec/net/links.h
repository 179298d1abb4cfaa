/* SPDX-License-Identifier: BSD-3-Clause */

/* Changes that clients ask of a twin. */

#ifndef EXEC_NET_LINKS_H
#define EXEC_NET_LINKS_H

#include "exec/base/call.h"
#include "exec/net/request.h"

/*
 * Attaches or detaches the program, if there is one. A port's settings are its application's, so
 * it fails unless all else is so already. Then the kernel may be given the rest. Sets a message.
 */
int link_apply(const struct call *call, const struct link_change *change);

#endif
