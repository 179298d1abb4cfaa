/* SPDX-License-Identifier: BSD-3-Clause */

#include "control/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define CONNECT_TIMEOUT_S 5

void
control_address(struct sockaddr_un *address, int directory, const char *path, unsigned int instance)
{
	char name[sizeof(CONTROL_SOCKET_NAME) + 16] = CONTROL_SOCKET_NAME;

	if (instance > 0)
		snprintf(name, sizeof(name), CONTROL_SOCKET_NAME ":%u", instance);
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	if (snprintf(address->sun_path, sizeof(address->sun_path), "%s/%s", path, name) >=
	    (int)sizeof(address->sun_path))
		snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d/%s",
			 directory, name);
}

int
control_connect(const struct sockaddr_un *address)
{
	const struct timeval timeout = {.tv_sec = CONNECT_TIMEOUT_S};
	int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (connection < 0)
		return -errno;
	if (setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
	    connect(connection, (const struct sockaddr *)address, sizeof(*address)) == 0)
		return connection;

	int error = errno;

	close(connection);
	return -error;
}
