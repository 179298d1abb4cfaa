/* SPDX-License-Identifier: BSD-3-Clause */

#include "summary.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include <rte_ether.h>
#include <rte_ip.h>

#define PORTS_SIZE 4

struct packet {
	int family;
	const void *addresses[2];
	uint8_t protocol;
	const uint8_t *ports; /* NULL if they are not in this frame */
};

static uint16_t
read_be16(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static void
print_packet(const struct packet *packet)
{
	static const struct {
		const char *name;
		bool has_ports;
	} protocols[UINT8_MAX + 1] = {
		[IPPROTO_ICMP] = {"ICMP"},	 [IPPROTO_TCP] = {"TCP", true},
		[IPPROTO_UDP] = {"UDP", true},	 [IPPROTO_GRE] = {"GRE"},
		[IPPROTO_ESP] = {"ESP"},	 [IPPROTO_ICMPV6] = {"ICMPv6"},
		[IPPROTO_SCTP] = {"SCTP", true},
	};

	if (protocols[packet->protocol].name != NULL)
		fputs(protocols[packet->protocol].name, stdout);
	else
		printf("protocol %u", packet->protocol);
	for (size_t i = 0; i < RTE_DIM(packet->addresses); i++) {
		char text[INET6_ADDRSTRLEN];

		printf(" %s%s", i > 0 ? "> " : "",
		       inet_ntop(packet->family, packet->addresses[i], text, sizeof(text)));
		if (protocols[packet->protocol].has_ports && packet->ports != NULL)
			printf(".%u", read_be16(packet->ports + i * sizeof(uint16_t)));
	}
}

static void
print_ipv4(const uint8_t *bytes, size_t size)
{
	struct rte_ipv4_hdr header;

	memcpy(&header, bytes, sizeof(header));

	size_t length = rte_ipv4_hdr_len(&header);
	bool is_first = (ntohs(header.fragment_offset) & RTE_IPV4_HDR_OFFSET_MASK) == 0;
	bool has_ports = is_first && length >= sizeof(header) && length + PORTS_SIZE <= size;

	print_packet(&(struct packet){AF_INET,
				      {bytes + offsetof(struct rte_ipv4_hdr, src_addr),
				       bytes + offsetof(struct rte_ipv4_hdr, dst_addr)},
				      header.next_proto_id,
				      has_ports ? bytes + length : NULL});
}

static void
print_ipv6(const uint8_t *bytes, size_t size)
{
	const size_t length = sizeof(struct rte_ipv6_hdr);

	print_packet(&(struct packet){AF_INET6,
				      {bytes + offsetof(struct rte_ipv6_hdr, src_addr),
				       bytes + offsetof(struct rte_ipv6_hdr, dst_addr)},
				      bytes[offsetof(struct rte_ipv6_hdr, proto)],
				      length + PORTS_SIZE <= size ? bytes + length : NULL});
}

static void
print_ethernet(const uint8_t *frame, uint16_t type)
{
	const uint8_t *const addresses[] = {frame + RTE_ETHER_ADDR_LEN, frame};

	if (type == RTE_ETHER_TYPE_ARP)
		fputs("ARP", stdout);
	else
		printf("type 0x%04x", type);
	for (size_t i = 0; i < RTE_DIM(addresses); i++)
		for (size_t j = 0; j < RTE_ETHER_ADDR_LEN; j++)
			printf("%s%02x", j > 0 ? ":" : i > 0 ? " > " : " ", addresses[i][j]);
}

void
print_frame_summary(const uint8_t *frame, size_t size)
{
	size_t offset = RTE_ETHER_HDR_LEN;

	if (size < offset) {
		fputs("no header", stdout);
		return;
	}

	uint16_t type = read_be16(frame + offset - RTE_ETHER_TYPE_LEN);

	for (int tags = 0;
	     tags < 2 && (type == RTE_ETHER_TYPE_VLAN || type == RTE_ETHER_TYPE_QINQ) &&
	     offset + RTE_VLAN_HLEN <= size;
	     tags++) {
		printf("VLAN %u ", read_be16(frame + offset) & RTE_ETHER_MAX_VLAN_ID);
		offset += RTE_VLAN_HLEN;
		type = read_be16(frame + offset - RTE_ETHER_TYPE_LEN);
	}
	if (type == RTE_ETHER_TYPE_IPV4 && size - offset >= sizeof(struct rte_ipv4_hdr))
		print_ipv4(frame + offset, size - offset);
	else if (type == RTE_ETHER_TYPE_IPV6 && size - offset >= sizeof(struct rte_ipv6_hdr))
		print_ipv6(frame + offset, size - offset);
	else
		print_ethernet(frame, type);
}
