/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/datapath/spread.h"

#include <rte_thash.h>

#include "port/datapath/cpumap_queue.h"
#include "port/datapath/headers.h"

#define PORTS_LENGTH 4

void
port_rss_set_key(struct port_rss *rss, const uint8_t key[PORT_RSS_KEY_SIZE])
{
	memcpy(rss->key, key, sizeof(rss->key));
	for (unsigned int i = 0; i < RTE_DIM(rss->terms); i++) {
		for (uint32_t value = 0; value < RTE_DIM(rss->terms[i]); value++) {
			uint32_t word = value << (28 - i % 8 * 4);

			rss->terms[i][value] =
				rte_softrss(&word, 1, (const uint8_t *)&rss->key[i / 8]);
		}
	}
}

/* The share of the hash of `length` bytes that stand at `position` in the input. */
static uint32_t
hash_bytes(const struct port_rss *rss, size_t position, const uint8_t *bytes, size_t length)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash ^= rss->terms[2 * (position + i)][bytes[i] >> 4] ^
			rss->terms[2 * (position + i) + 1][bytes[i] & 0xf];
	return hash;
}

/* The RTE_ETH_RSS_* bits that ask for a frame's ports to be hashed, and for its addresses alone. */
struct askers {
	uint64_t ports;
	uint64_t addresses;
};

static struct askers
askers_of(uint32_t type)
{
	const bool is_ipv4 = RTE_ETH_IS_IPV4_HDR(type);
	const uint64_t extended =
		(type & RTE_PTYPE_L3_MASK) == RTE_PTYPE_L3_IPV6_EXT ? UINT64_MAX : 0;
	const uint64_t any =
		is_ipv4 ? RTE_ETH_RSS_IPV4 : RTE_ETH_RSS_IPV6 | (extended & RTE_ETH_RSS_IPV6_EX);

	switch (type & RTE_PTYPE_L4_MASK) {
	case RTE_PTYPE_L4_TCP:
		return (struct askers){is_ipv4 ? RTE_ETH_RSS_NONFRAG_IPV4_TCP
					       : RTE_ETH_RSS_NONFRAG_IPV6_TCP |
							 (extended & RTE_ETH_RSS_IPV6_TCP_EX),
				       any};
	case RTE_PTYPE_L4_UDP:
		return (struct askers){is_ipv4 ? RTE_ETH_RSS_NONFRAG_IPV4_UDP
					       : RTE_ETH_RSS_NONFRAG_IPV6_UDP |
							 (extended & RTE_ETH_RSS_IPV6_UDP_EX),
				       any};
	case RTE_PTYPE_L4_SCTP:
		return (struct askers){is_ipv4 ? RTE_ETH_RSS_NONFRAG_IPV4_SCTP
					       : RTE_ETH_RSS_NONFRAG_IPV6_SCTP,
				       any};
	case RTE_PTYPE_L4_FRAG:
		return (struct askers){
			0, any | (is_ipv4 ? RTE_ETH_RSS_FRAG_IPV4 : RTE_ETH_RSS_FRAG_IPV6)};
	default:
		return (struct askers){0, any | (is_ipv4 ? RTE_ETH_RSS_NONFRAG_IPV4_OTHER
							 : RTE_ETH_RSS_NONFRAG_IPV6_OTHER)};
	}
}

/* Leaves the hash in the mbuf, and returns the frame's queue. One with no hash has queue 0. */
static uint16_t
hash_frame(const struct port_rss *rss, struct rte_mbuf *frame)
{
	struct port_headers headers;
	uint8_t ports[PORTS_LENGTH];
	uint32_t hash = 0;

	frame->ol_flags &= ~RTE_MBUF_F_RX_RSS_HASH;
	if (!port_find_headers(frame, &headers))
		return 0;

	const struct askers askers = askers_of(headers.type);

	if ((rss->types & askers.ports) && port_read_frame(frame, headers.l4, ports, sizeof(ports)))
		hash = hash_bytes(rss, headers.addresses_length, ports, sizeof(ports));
	else if (!(rss->types & askers.addresses))
		return 0;
	hash ^= hash_bytes(rss, 0, headers.addresses, headers.addresses_length);
	frame->hash.rss = hash;
	frame->ol_flags |= RTE_MBUF_F_RX_RSS_HASH;
	return rss->table[hash % PORT_RSS_TABLE_SIZE];
}

static uint64_t
bytes_of(struct rte_mbuf *const *frames, uint16_t count)
{
	uint64_t bytes = 0;

	for (uint16_t i = 0; i < count; i++)
		bytes += frames[i]->pkt_len;
	return bytes;
}

static void
move(struct port_rx_queue *source, struct port_rx_queue *target, struct rte_mbuf **frames,
     uint16_t count)
{
	/* Frames that the target has taken may be freed at once. */
	uint64_t bytes = bytes_of(frames, count);
	uint16_t taken = port_observe(target->open)
				 ? port_cpumap_put_passed(source, target, frames, count)
				 : 0;

	if (unlikely(taken < count)) {
		bytes -= bytes_of(frames + taken, count - taken);
		rte_pktmbuf_free_bulk(frames + taken, count - taken);
		port_count(&source->counters[PORT_PLAIN_MISSED], count - taken);
		port_count(&target->from_rss.errors, count - taken);
	}
	port_count_traffic(&target->from_rss, taken, bytes);
	port_count_traffic(&source->spread.moved, taken, bytes);
}

void
port_spread_count_kept(struct port_rx_queue *queue)
{
	const struct port_traffic *all = &queue->ring.traffic;
	struct port_spread *spread = &queue->spread;

	/* A program may have made the frames longer than they came. */
	__atomic_store_n(&spread->moved.bytes,
			 RTE_MIN(spread->moved.bytes, all->bytes - spread->kept.bytes),
			 __ATOMIC_RELAXED);
	port_count_traffic(&spread->kept,
			   all->packets - spread->moved.packets - spread->kept.packets,
			   all->bytes - spread->moved.bytes - spread->kept.bytes);
}

uint16_t
port_spread(struct port_rx_queue *queue, struct rte_mbuf **frames, uint16_t count)
{
	const struct port_rss *rss = port_observe(queue->state->rss);
	uint16_t targets[PORT_BURST];
	uint64_t staying = 0, leaving = 0;

	if (rss == NULL)
		return count;
	for (uint16_t i = 0; i < count; i++) {
		targets[i] = hash_frame(rss, frames[i]);
		*(targets[i] == 0 ? &staying : &leaving) |= RTE_BIT64(i);
	}
	/* What the device has steered to another ring stays there. */
	if (queue->ring.index > 0)
		return count;
	while (leaving != 0) {
		const uint16_t target = targets[__builtin_ctzll(leaving)];
		struct rte_mbuf *batch[PORT_BURST];
		uint16_t size = 0;

		XDP_FOREACH_FRAME(i, leaving) {
			if (targets[i] == target) {
				batch[size++] = frames[i];
				leaving &= ~RTE_BIT64(i);
			}
		}
		move(queue, queue->state->rx[target], batch, size);
	}
	port_spread_count_kept(queue);
	return port_gather(frames, frames, staying);
}
