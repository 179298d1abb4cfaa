/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/helpers/hints.h"

#include <errno.h>
#include <string.h>

#include <rte_ether.h>
#include <rte_mbuf_dyn.h>

#include "xdp/helpers/calls.h"

/* The bits of the kernel's enum xdp_rss_hash_type. */
enum {
	HASH_IPV4 = 1 << 0,
	HASH_IPV6 = 1 << 1,
	HASH_EXTENSIONS = 1 << 2,
	HASH_L4 = 1 << 3,
	HASH_TCP = 1 << 4,
	HASH_UDP = 1 << 5,
	HASH_SCTP = 1 << 6,
};

static int timestamp_offset = -1;
static int timestamp_bit;

void
xdp_hints_find_timestamp(void)
{
	int offset = rte_mbuf_dynfield_lookup(RTE_MBUF_DYNFIELD_TIMESTAMP_NAME, NULL);
	int bit = rte_mbuf_dynflag_lookup(RTE_MBUF_DYNFLAG_RX_TIMESTAMP_NAME, NULL);

	if (offset < 0 || bit < 0)
		return;
	__atomic_store_n(&timestamp_bit, bit, __ATOMIC_RELAXED);
	__atomic_store_n(&timestamp_offset, offset, __ATOMIC_RELEASE);
}

static const struct rte_mbuf *
mbuf_of(uint64_t context)
{
	return ((const struct xdp_run *)xdp_pointer(context))->mbuf;
}

XDP_HELPER(xdp_rx_timestamp)
{
	const struct rte_mbuf *mbuf = mbuf_of(r1);
	int offset = __atomic_load_n(&timestamp_offset, __ATOMIC_ACQUIRE);

	if (offset < 0)
		return -EOPNOTSUPP;
	if ((mbuf->ol_flags >> __atomic_load_n(&timestamp_bit, __ATOMIC_RELAXED) & 1) == 0)
		return -ENODATA;
	memcpy(xdp_pointer(r2), RTE_PTR_ADD(mbuf, offset), sizeof(rte_mbuf_timestamp_t));
	return 0;
}

static uint32_t
hash_type(uint32_t packet_type)
{
	uint32_t type = RTE_ETH_IS_IPV4_HDR(packet_type)   ? HASH_IPV4
			: RTE_ETH_IS_IPV6_HDR(packet_type) ? HASH_IPV6
							   : 0;

	if ((packet_type & RTE_PTYPE_L3_MASK) == RTE_PTYPE_L3_IPV6_EXT)
		type |= HASH_EXTENSIONS;
	switch (packet_type & RTE_PTYPE_L4_MASK) {
	case RTE_PTYPE_L4_TCP:
		return type | HASH_L4 | HASH_TCP;
	case RTE_PTYPE_L4_UDP:
		return type | HASH_L4 | HASH_UDP;
	case RTE_PTYPE_L4_SCTP:
		return type | HASH_L4 | HASH_SCTP;
	default:
		return type;
	}
}

XDP_HELPER(xdp_rx_hash)
{
	const struct rte_mbuf *mbuf = mbuf_of(r1);

	if ((mbuf->ol_flags & RTE_MBUF_F_RX_RSS_HASH) == 0)
		return -ENODATA;

	uint32_t type = hash_type(mbuf->packet_type);

	memcpy(xdp_pointer(r2), &mbuf->hash.rss, sizeof(mbuf->hash.rss));
	memcpy(xdp_pointer(r3), &type, sizeof(type));
	return 0;
}

XDP_HELPER(xdp_rx_vlan_tag)
{
	const struct rte_mbuf *mbuf = mbuf_of(r1);
	bool outer = mbuf->ol_flags & RTE_MBUF_F_RX_QINQ_STRIPPED;

	if (!outer && (mbuf->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED) == 0)
		return -ENODATA;

	rte_be16_t protocol = outer ? RTE_BE16(RTE_ETHER_TYPE_QINQ) : RTE_BE16(RTE_ETHER_TYPE_VLAN);

	memcpy(xdp_pointer(r2), &protocol, sizeof(protocol));
	memcpy(xdp_pointer(r3), outer ? &mbuf->vlan_tci_outer : &mbuf->vlan_tci, sizeof(uint16_t));
	return 0;
}
