/* SPDX-License-Identifier: BSD-3-Clause */

/* Numbered frames outside any mbuf, and queues of them. */

#ifndef TEST_PORT_FRAMES_H
#define TEST_PORT_FRAMES_H

#include <linux/bpf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "bpf/port/script.h"

#define FRAME_MAX 9400
#define FRAME_MIN 60
#define FRAME_FULL 1514
#define FIFO_SIZE 256

struct rte_mbuf;
struct rte_mempool;

struct frame {
	uint32_t length;

	/* Of the mbuf that it came from. */
	uint16_t queue;
	uint16_t port;
	uint16_t segments;
	uint16_t tag;
	uint16_t ticket; /* its field `timesync` */
	uint32_t meta;	 /* its length, if its bytes are SCRIPT_META */
	uint64_t flags;
	uint64_t timestamp;
	uint32_t hash;
	uint32_t packet_type;
	const void *address;
	const struct rte_mempool *pool;

	uint8_t bytes[FRAME_MAX];
};

static inline struct script *
frame_script(struct frame *frame)
{
	return (struct script *)&frame->bytes[SCRIPT_OFFSET];
}

/* A frame whose other bytes follow from the script's number. */
void frame_make(struct frame *frame, struct script script, uint32_t length);

/* A length from FRAME_MIN to FRAME_FULL that follows from a number. */
uint32_t frame_length_for(uint32_t number);

/* Adjusts the head and tail as the script says. */
void frame_obey(struct frame *frame);

void frame_from_mbuf(struct frame *frame, const struct rte_mbuf *mbuf);

/* In segments of at most `segment_size` bytes, if that is not 0. NULL if the pool is empty. */
struct rte_mbuf *frame_to_mbuf(const struct frame *frame, struct rte_mempool *pool,
			       uint32_t segment_size);

/* Safe between threads. */
struct fifo {
	pthread_mutex_t lock;
	unsigned int head;
	unsigned int tail;
	struct frame frames[FIFO_SIZE];
};

void fifo_init(struct fifo *fifo);
unsigned int fifo_count(struct fifo *fifo);
bool fifo_push(struct fifo *fifo, const struct frame *frame);
bool fifo_pop(struct fifo *fifo, struct frame *frame);

#endif
