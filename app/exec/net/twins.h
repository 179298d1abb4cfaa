/* SPDX-License-Identifier: BSD-3-Clause */

/* The twins themselves. Failures set a message. */

#ifndef EXEC_NET_TWINS_H
#define EXEC_NET_TWINS_H

#include <net/if.h>

#include "exec/base/application.h"

/* The one interface among them that is no twin. */
#define TWINS_LOOPBACK 1

int twins_start(void);

/* Makes, changes and removes twins to match these ports. Calls must not overlap. */
int twins_match(const struct session_port *ports, size_t count);

/* The port's own name if Linux takes it. Otherwise that is the twin's alternative name. */
void twin_name(const struct session_port *port, char name[IFNAMSIZ]);

/* The IFF_ flags that a twin is given. */
uint32_t twin_flags(const struct session_port *port);

/* By either name of its twin, or -ENODEV. */
int twin_find_port(const char *name, struct session_port *port);

/* An ioctl on the twins. It sets no message. */
int twins_ioctl(unsigned long request, void *argument);

/* Writes to /proc/sys/net/PATH, unless the kernel has no such file. */
int twins_set(const char *path, const char *value);

#endif
