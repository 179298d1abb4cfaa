/* SPDX-License-Identifier: BSD-3-Clause */

/* IP packets with true checksums, for the cases in which a port looks into them. */

#ifndef TEST_PORT_PACKETS_H
#define TEST_PORT_PACKETS_H

#include <netinet/in.h>

#include "port/frames.h"

struct packet {
	const char *source; /* IPv4 or IPv6 */
	const char *destination;
	uint8_t protocol;
	uint16_t source_port;
	uint16_t destination_port;
	uint16_t payload;
	bool tagged;
	bool options;  /* IPv4 options, or an extension header */
	bool fragment; /* of IPv4: the first one */
};

/* Where the headers lie, and where the packet ends. The frame may have padding after that. */
struct packet_layout {
	uint32_t l3;
	uint32_t l4;
	uint32_t checksum; /* of the transport */
	uint32_t end;
};

struct packet_layout packet_make(struct frame *frame, struct packet packet);

#endif
