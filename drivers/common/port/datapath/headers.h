/* SPDX-License-Identifier: BSD-3-Clause */

/* Finding the IP and transport headers of a frame, which may be chained and may lie about them. */

#ifndef PORT_DATAPATH_HEADERS_H
#define PORT_DATAPATH_HEADERS_H

#include <rte_ip.h>
#include <rte_net.h>

struct port_headers {
	uint32_t type; /* RTE_PTYPE_* bits */
	uint32_t l3;   /* offsets in the frame; the second may lie beyond its end */
	uint32_t l4;
	union {
		struct rte_ipv4_hdr ipv4;
		struct rte_ipv6_hdr ipv6;
	};
	const uint8_t *addresses; /* the source and the destination, in one of those */
	uint32_t addresses_length;
};

static inline bool
port_read_frame(const struct rte_mbuf *frame, uint32_t offset, void *to, uint32_t length)
{
	const void *from = rte_pktmbuf_read(frame, offset, length, to);

	if (from != NULL && from != to)
		memcpy(to, from, length);
	return from != NULL;
}

/* Returns whether the frame has a whole IPv4 or IPv6 header. */
static inline bool
port_find_headers(const struct rte_mbuf *frame, struct port_headers *headers)
{
	struct rte_net_hdr_lens lengths = {0};

	headers->type = rte_net_get_ptype(
		frame, &lengths, RTE_PTYPE_L2_MASK | RTE_PTYPE_L3_MASK | RTE_PTYPE_L4_MASK);
	headers->l3 = lengths.l2_len;
	headers->l4 = lengths.l2_len + lengths.l3_len;
	if (RTE_ETH_IS_IPV4_HDR(headers->type)) {
		headers->addresses = (const uint8_t *)&headers->ipv4.src_addr;
		headers->addresses_length = 2 * sizeof(headers->ipv4.src_addr);
		return port_read_frame(frame, headers->l3, &headers->ipv4, sizeof(headers->ipv4));
	}
	headers->addresses = (const uint8_t *)&headers->ipv6.src_addr;
	headers->addresses_length = 2 * sizeof(headers->ipv6.src_addr);
	return RTE_ETH_IS_IPV6_HDR(headers->type) &&
	       port_read_frame(frame, headers->l3, &headers->ipv6, sizeof(headers->ipv6));
}

#endif
