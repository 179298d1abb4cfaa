/* SPDX-License-Identifier: BSD-3-Clause */

/* What software does for a received frame before a program sees it: filters, tags and PTP marks. */

#include <rte_mbuf.h>
#include <rte_net.h>
#include <rte_udp.h>

#include "mac/queue.h"

#define PTP_EVENT_PORT 319
#define PTP_GENERAL_PORT 320
/* In a message's first byte: set in the types whose time is of no interest. */
#define PTP_GENERAL 0x08
#define NO_TICKET UINT16_MAX

/* A word in network order, or -1 beyond the frame. */
static int
word_at(const struct rte_mbuf *mbuf, uint32_t offset)
{
	uint8_t copy[2];
	const uint8_t *bytes = rte_pktmbuf_read(mbuf, offset, sizeof(copy), copy);

	return bytes == NULL ? -1 : bytes[0] << 8 | bytes[1];
}

static bool
passes_vlan(const struct mac_filters *filters, const struct rte_mbuf *mbuf)
{
	int tag = mbuf->vlan_tci;

	if (!(mbuf->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED)) {
		if (word_at(mbuf, offsetof(struct rte_ether_hdr, ether_type)) !=
		    RTE_ETHER_TYPE_VLAN)
			return true;
		tag = word_at(mbuf, RTE_ETHER_HDR_LEN);
	}
	return tag >= 0 && mac_vlan_passes(filters, tag % MAC_VLANS);
}

/* The first word of a PTP message over Ethernet or UDP, or -1 for any other frame. */
static int
ptp_message(const struct rte_mbuf *mbuf)
{
	struct rte_net_hdr_lens lengths = {0};
	uint32_t type = rte_net_get_ptype(
		mbuf, &lengths, RTE_PTYPE_L2_MASK | RTE_PTYPE_L3_MASK | RTE_PTYPE_L4_MASK);
	uint32_t udp = lengths.l2_len + lengths.l3_len;

	if (word_at(mbuf, lengths.l2_len - RTE_ETHER_TYPE_LEN) == RTE_ETHER_TYPE_1588)
		return word_at(mbuf, lengths.l2_len);
	if ((type & RTE_PTYPE_L4_MASK) != RTE_PTYPE_L4_UDP)
		return -1;

	int port = word_at(mbuf, udp + offsetof(struct rte_udp_hdr, dst_port));

	if (port != PTP_EVENT_PORT && port != PTP_GENERAL_PORT)
		return -1;
	return word_at(mbuf, udp + sizeof(struct rte_udp_hdr));
}

static void
mark_ptp(struct mac_rx_queue *queue, uint32_t position, const void *prefix, struct rte_mbuf *mbuf)
{
	int message = ptp_message(mbuf);
	uint64_t time;

	if (message < 0)
		return;
	mbuf->ol_flags |= RTE_MBUF_F_RX_IEEE1588_PTP;
	/* The ticket that an earlier frame left here would give that frame's time. */
	mbuf->timesync = NO_TICKET;
	if (!(message >> 8 & PTP_GENERAL) &&
	    queue->driver->rx_timestamp(queue->ring, position, prefix, &time)) {
		mbuf->timesync = mac_stamps_keep(&queue->backend->stamps, time);
		mbuf->ol_flags |= RTE_MBUF_F_RX_IEEE1588_TMST;
	}
}

bool
mac_rx_screen(struct mac_rx_queue *queue, const struct mac_filters *filters, uint32_t position,
	      const void *prefix, struct rte_mbuf *mbuf)
{
	if (!mac_filters_pass(filters, rte_pktmbuf_mtod(mbuf, const uint8_t *)))
		return false;
	if (filters->has_stripped && queue->driver->rx_tag(queue->ring, position, &mbuf->vlan_tci))
		mbuf->ol_flags |= RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
	if (filters->checks_vlan && !passes_vlan(filters, mbuf))
		return false;
	if (filters->timesync)
		mark_ptp(queue, position, prefix, mbuf);
	return true;
}
