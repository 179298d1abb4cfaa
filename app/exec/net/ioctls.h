/* SPDX-License-Identifier: BSD-3-Clause */

/* The ioctls on interfaces. Whatever socket they come on, none reaches the host's. */

#ifndef EXEC_NET_IOCTLS_H
#define EXEC_NET_IOCTLS_H

#include "exec/base/call.h"

/* The trap for a request of one of these types: those of sockets, and of wireless interfaces. */
#define IOCTL_TYPE_MASK 0xffffff00
#define IOCTL_TYPE_SOCKET 0x8900
#define IOCTL_TYPE_WIRELESS 0x8b00

long interface_ioctl(struct call *call);

#endif
