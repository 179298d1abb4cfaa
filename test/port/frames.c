/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/frames.h"

#include <string.h>

#include <rte_mbuf.h>
#include <rte_mbuf_dyn.h>

#include "xdpmd.h"

void
frame_make(struct frame *frame, struct script script, uint32_t length)
{
	/* Local addresses, and the EtherType for experiments. */
	static const uint8_t header[SCRIPT_OFFSET] = {2, 0, 0, 0, 0,	0xd1, 2,
						      0, 0, 0, 0, 0x5c, 0x88, 0xb5};

	memset(frame, 0, offsetof(struct frame, bytes));
	frame->length = length;
	/* Never 0, so that padding shows. */
	for (uint32_t i = 0; i < length; i++)
		frame->bytes[i] = (script.number * 7 + i) | 0x80;
	memcpy(frame->bytes, header, sizeof(header));
	*frame_script(frame) = script;
}

uint32_t
frame_length_for(uint32_t number)
{
	static const uint32_t edges[] = {FRAME_MIN, FRAME_MIN + 1, 64, FRAME_FULL};

	if (number % 3 == 0)
		return edges[number / 3 % RTE_DIM(edges)];
	return FRAME_MIN + number * 97 % (FRAME_FULL - FRAME_MIN);
}

void
frame_obey(struct frame *frame)
{
	struct script script = *frame_script(frame);

	if (script.tail > 0)
		memset(&frame->bytes[frame->length], 0, script.tail);
	frame->length += script.tail;
	if (script.head < 0) {
		memmove(&frame->bytes[-script.head], frame->bytes, frame->length);
		memset(frame->bytes, SCRIPT_NEW_HEAD, -script.head);
	} else {
		memmove(frame->bytes, &frame->bytes[script.head], frame->length - script.head);
	}
	frame->length -= script.head;
	frame->meta = script.meta;
}

static uint64_t
timestamp_of(const struct rte_mbuf *mbuf)
{
	if (mbuf->ol_flags == 0)
		return 0;

	int bit = rte_mbuf_dynflag_lookup(RTE_MBUF_DYNFLAG_RX_TIMESTAMP_NAME, NULL);

	if (bit < 0 || (mbuf->ol_flags & RTE_BIT64(bit)) == 0)
		return 0;
	return *RTE_MBUF_DYNFIELD(mbuf,
				  rte_mbuf_dynfield_lookup(RTE_MBUF_DYNFIELD_TIMESTAMP_NAME, NULL),
				  const rte_mbuf_timestamp_t *);
}

void
frame_from_mbuf(struct frame *frame, const struct rte_mbuf *mbuf)
{
	const uint8_t *data = rte_pktmbuf_mtod(mbuf, const uint8_t *);
	const uint8_t *meta = data - xdpmd_metadata_length(mbuf);

	rte_mbuf_sanity_check(mbuf, true);
	RTE_VERIFY(mbuf->pkt_len <= FRAME_MAX);
	memset(frame, 0, offsetof(struct frame, bytes));
	frame->port = mbuf->port;
	frame->segments = mbuf->nb_segs;
	frame->flags = mbuf->ol_flags;
	frame->tag = mbuf->vlan_tci;
	frame->ticket = mbuf->timesync;
	frame->hash = mbuf->hash.rss;
	frame->packet_type = mbuf->packet_type;
	frame->timestamp = timestamp_of(mbuf);
	frame->address = data;
	frame->pool = mbuf->pool;
	for (; meta < data; meta++)
		frame->meta += *meta == SCRIPT_META ? 1 : FRAME_MAX;
	for (; mbuf != NULL; mbuf = mbuf->next) {
		memcpy(&frame->bytes[frame->length], rte_pktmbuf_mtod(mbuf, const void *),
		       mbuf->data_len);
		frame->length += mbuf->data_len;
	}
}

struct rte_mbuf *
frame_to_mbuf(const struct frame *frame, struct rte_mempool *pool, uint32_t segment_size)
{
	struct rte_mbuf *first = NULL;

	for (uint32_t done = 0, size; done < frame->length; done += size) {
		struct rte_mbuf *segment = rte_pktmbuf_alloc(pool);

		if (segment == NULL) {
			rte_pktmbuf_free(first);
			return NULL;
		}
		size = RTE_MIN(frame->length - done, (uint32_t)rte_pktmbuf_tailroom(segment));
		if (segment_size > 0)
			size = RTE_MIN(size, segment_size);
		memcpy(rte_pktmbuf_mtod(segment, void *), &frame->bytes[done], size);
		rte_pktmbuf_append(segment, size);
		if (first == NULL)
			first = segment;
		else
			RTE_VERIFY(rte_pktmbuf_chain(first, segment) == 0);
	}
	return first;
}

void
fifo_init(struct fifo *fifo)
{
	pthread_mutex_init(&fifo->lock, NULL);
	fifo->head = 0;
	fifo->tail = 0;
}

unsigned int
fifo_count(struct fifo *fifo)
{
	pthread_mutex_lock(&fifo->lock);
	unsigned int count = fifo->tail - fifo->head;

	pthread_mutex_unlock(&fifo->lock);
	return count;
}

static void
copy(struct frame *to, const struct frame *from)
{
	memcpy(to, from, offsetof(struct frame, bytes) + from->length);
}

bool
fifo_push(struct fifo *fifo, const struct frame *frame)
{
	pthread_mutex_lock(&fifo->lock);
	bool has_room = fifo->tail - fifo->head < FIFO_SIZE;

	if (has_room)
		copy(&fifo->frames[fifo->tail++ % FIFO_SIZE], frame);
	pthread_mutex_unlock(&fifo->lock);
	return has_room;
}

bool
fifo_pop(struct fifo *fifo, struct frame *frame)
{
	pthread_mutex_lock(&fifo->lock);
	bool has_one = fifo->tail != fifo->head;

	if (has_one)
		copy(frame, &fifo->frames[fifo->head++ % FIFO_SIZE]);
	pthread_mutex_unlock(&fifo->lock);
	return has_one;
}
