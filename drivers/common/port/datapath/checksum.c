/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/checksum.h"

#include <rte_ethdev.h>
#include <rte_udp.h>

#include "port/datapath/headers.h"

/*
 * The sum of bytes that the frame has, not yet folded. rte_raw_cksum_mbuf() of DPDK 22.11 loses the
 * carries of a segment that starts at an odd offset.
 */
static uint32_t
sum_of(const struct rte_mbuf *segment, uint32_t offset, uint32_t length)
{
	uint32_t sum = 0;

	for (uint32_t done = 0; done < length && segment != NULL; segment = segment->next) {
		if (offset >= segment->data_len) {
			offset -= segment->data_len;
			continue;
		}

		uint32_t part = RTE_MIN(segment->data_len - offset, length - done);
		uint16_t folded =
			rte_raw_cksum(rte_pktmbuf_mtod_offset(segment, const void *, offset), part);

		sum += done % 2 == 0 ? folded : rte_bswap16(folded);
		done += part;
		offset = 0;
	}
	return sum;
}

static bool
adds_up(uint32_t sum)
{
	return rte_raw_cksum(&sum, sizeof(sum)) == UINT16_MAX;
}

static uint64_t
judge_ipv4(const struct rte_mbuf *frame, const struct port_headers *headers)
{
	if (headers->l4 > frame->pkt_len)
		return RTE_MBUF_F_RX_IP_CKSUM_UNKNOWN;
	return adds_up(sum_of(frame, headers->l3, headers->l4 - headers->l3))
		       ? RTE_MBUF_F_RX_IP_CKSUM_GOOD
		       : RTE_MBUF_F_RX_IP_CKSUM_BAD;
}

static uint64_t
judge_transport(const struct rte_mbuf *frame, const struct port_headers *headers, uint8_t protocol)
{
	const bool is_ipv4 = RTE_ETH_IS_IPV4_HDR(headers->type);
	const uint32_t end = headers->l3 + (is_ipv4 ? rte_be_to_cpu_16(headers->ipv4.total_length)
						    : rte_be_to_cpu_16(headers->ipv6.payload_len) +
							      (uint32_t)sizeof(headers->ipv6));
	const uint32_t least =
		protocol == IPPROTO_UDP ? sizeof(struct rte_udp_hdr) : sizeof(struct rte_tcp_hdr);
	uint32_t length = end - headers->l4;
	struct rte_udp_hdr udp;

	/* An extension header may name another address for the sum. */
	if ((headers->type & RTE_PTYPE_L3_MASK) == RTE_PTYPE_L3_IPV6_EXT || end > frame->pkt_len ||
	    end < headers->l4 + least)
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	if (protocol == IPPROTO_UDP && port_read_frame(frame, headers->l4, &udp, sizeof(udp))) {
		if (udp.dgram_cksum == 0)
			return is_ipv4 ? RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN
				       : RTE_MBUF_F_RX_L4_CKSUM_BAD;
		if (rte_be_to_cpu_16(udp.dgram_len) < least ||
		    rte_be_to_cpu_16(udp.dgram_len) > length)
			return RTE_MBUF_F_RX_L4_CKSUM_BAD;
		length = rte_be_to_cpu_16(udp.dgram_len);
	}

	uint32_t pseudo_header = rte_raw_cksum(headers->addresses, headers->addresses_length) +
				 rte_cpu_to_be_16(protocol) + rte_cpu_to_be_16(length);

	return adds_up(pseudo_header + sum_of(frame, headers->l4, length))
		       ? RTE_MBUF_F_RX_L4_CKSUM_GOOD
		       : RTE_MBUF_F_RX_L4_CKSUM_BAD;
}

static void
set_mark(struct rte_mbuf *frame, uint64_t mask, uint64_t mark)
{
	frame->ol_flags = (frame->ol_flags & ~mask) | mark;
}

static void
mark(struct rte_mbuf *frame, uint64_t offloads)
{
	struct port_headers headers;

	if (!port_find_headers(frame, &headers))
		return;
	if ((offloads & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM) && RTE_ETH_IS_IPV4_HDR(headers.type))
		set_mark(frame, RTE_MBUF_F_RX_IP_CKSUM_MASK, judge_ipv4(frame, &headers));

	uint32_t transport = headers.type & RTE_PTYPE_L4_MASK;

	if ((offloads & RTE_ETH_RX_OFFLOAD_UDP_CKSUM) && transport == RTE_PTYPE_L4_UDP)
		set_mark(frame, RTE_MBUF_F_RX_L4_CKSUM_MASK,
			 judge_transport(frame, &headers, IPPROTO_UDP));
	else if ((offloads & RTE_ETH_RX_OFFLOAD_TCP_CKSUM) && transport == RTE_PTYPE_L4_TCP)
		set_mark(frame, RTE_MBUF_F_RX_L4_CKSUM_MASK,
			 judge_transport(frame, &headers, IPPROTO_TCP));
}

void
port_mark_checksums(struct rte_mbuf *const *frames, uint16_t count, uint64_t offloads)
{
	for (uint16_t i = 0; i < count; i++)
		mark(frames[i], offloads);
}
