/* SPDX-License-Identifier: BSD-3-Clause */

#include "soak/traffic.h"

#include <sched.h>
#include <unistd.h>

#include <rte_launch.h>
#include <rte_mbuf.h>

#define BURST 32
#define NAP_US 50
/* More than a round ever uses. */
#define NUMBERS (UINT32_C(1) << 28)
#define PAYLOAD_OFFSET (SCRIPT_OFFSET + sizeof(struct script))
#define PATTERNS 4096
#define GROWTH 8
#define SHRINKAGE 4

struct seat {
	pthread_rwlock_t lock;
	bool taken;
	uint16_t port_id;
};

static uint64_t frame_seed;
static uint8_t header[SCRIPT_OFFSET];
static uint8_t patterns[PATTERNS + FRAME_FULL];
static uint8_t seen[NUMBERS / 8];
static uint32_t next_number;
static struct traffic_counts counts;
static struct seat seats[STATIONS];
static const struct cable *cables[PORTS];
static unsigned int workers;
static bool running;

static void
add(uint64_t *counter, uint64_t amount)
{
	if (amount > 0)
		__atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

/* Everything about a frame follows from its number. */
struct plan {
	struct script script;
	uint32_t length;
	const uint8_t *payload;
};

static struct plan
plan_of(uint32_t number)
{
	static const struct script_step steps[16] = {
		{XDP_PASS},
		{XDP_PASS},
		{XDP_PASS},
		{XDP_DROP},
		{XDP_DROP},
		{XDP_ABORTED},
		{XDP_TX},
		{XDP_TX},
		{SCRIPT_DEVMAP, XDP_PASS, 0},
		{SCRIPT_DEVMAP, XDP_TX, 1},
		{SCRIPT_DEVMAP_HASH, XDP_DROP, 0},
		{SCRIPT_DEVMAP_HASH, XDP_PASS, 1},
		{SCRIPT_CPUMAP, XDP_PASS, CPU_QUEUE},
		{SCRIPT_CPUMAP, XDP_DROP, CPU_QUEUE},
		{SCRIPT_XSKMAP, XDP_PASS, SOCKET_KEY},
		{SCRIPT_XSKMAP, XDP_DROP, SOCKET_KEY},
	};
	static const struct script_step second_steps[4] = {
		{XDP_PASS}, {XDP_PASS}, {XDP_DROP}, {SCRIPT_DEVMAP, XDP_PASS, 1}};
	uint64_t state = (frame_seed + number) * UINT64_C(0x9e3779b97f4a7c15) | 1;
	uint64_t bits = test_random(&state) >> 16;
	/* Half of the time a run of frames has one verdict, which ports have shorter ways for. */
	uint32_t step = number & 0x1000 ? number >> 7 : bits;
	struct plan plan = {
		.script = {.number = number,
			   .step = steps[step % RTE_DIM(steps)],
			   .second = second_steps[(bits >> 4) % RTE_DIM(second_steps)]},
		.length = FRAME_MIN + SHRINKAGE + (bits >> 6) % 32,
		.payload = &patterns[(bits >> 20) % PATTERNS],
	};

	if ((bits >> 32) % 64 == 0)
		plan.length = FRAME_FULL - GROWTH - (bits >> 6) % 1024;
	if ((bits >> 40) % 16 == 0)
		plan.script.tail = -SHRINKAGE;
	/* Second programs could not find the script behind a new head. */
	if ((bits >> 44) % 16 == 0 && plan.script.step.action <= XDP_TX)
		plan.script.head = -GROWTH;
	return plan;
}

static uint16_t
make_frames(struct rte_mempool *pool, struct rte_mbuf **mbufs, uint16_t count)
{
	if (__atomic_load_n(&next_number, __ATOMIC_RELAXED) > NUMBERS - NUMBERS / 16 ||
	    rte_pktmbuf_alloc_bulk(pool, mbufs, count) < 0)
		return 0;

	uint32_t number = __atomic_fetch_add(&next_number, count, __ATOMIC_RELAXED);

	for (uint16_t i = 0; i < count; i++) {
		struct plan plan = plan_of(number + i);
		uint8_t *bytes = rte_pktmbuf_mtod(mbufs[i], uint8_t *);

		mbufs[i]->data_len = plan.length;
		mbufs[i]->pkt_len = plan.length;
		memcpy(bytes, header, sizeof(header));
		memcpy(bytes + SCRIPT_OFFSET, &plan.script, sizeof(plan.script));
		memcpy(bytes + PAYLOAD_OFFSET, plan.payload, plan.length - PAYLOAD_OFFSET);
	}
	return count;
}

/* A frame is as it was made or, if a program has obeyed its script, as that leaves it. */
static bool
is_intact(const struct rte_mbuf *mbuf, uint32_t *number)
{
	static const uint8_t new_head[GROWTH] = {[0 ... GROWTH - 1] = SCRIPT_NEW_HEAD};
	const uint8_t *bytes = rte_pktmbuf_mtod(mbuf, const uint8_t *);
	uint32_t grown = memcmp(bytes, new_head, GROWTH) == 0 ? GROWTH : 0;
	uint32_t length = mbuf->pkt_len - grown;

	if (mbuf->data_len != mbuf->pkt_len || mbuf->pkt_len < FRAME_MIN)
		return false;
	bytes += grown;
	memcpy(number, bytes + SCRIPT_OFFSET, sizeof(*number));

	struct plan plan = plan_of(*number);
	bool as_made = grown == 0 && length == plan.length;
	bool obeyed = (int)grown == -plan.script.head && length == plan.length + plan.script.tail;

	return (as_made || obeyed) && *number < NUMBERS &&
	       memcmp(bytes, header, sizeof(header)) == 0 &&
	       memcmp(bytes + SCRIPT_OFFSET, &plan.script, offsetof(struct script, seen)) == 0 &&
	       memcmp(bytes + PAYLOAD_OFFSET, plan.payload, length - PAYLOAD_OFFSET) == 0;
}

static uint16_t
consume(struct rte_mbuf **mbufs, uint16_t count, uint64_t *counter)
{
	for (uint16_t i = 0; i < count; i++) {
		uint32_t number;

		if (!is_intact(mbufs[i], &number))
			add(&counts.damaged, 1);
		else if (__atomic_fetch_or(&seen[number / 8], 1 << number % 8, __ATOMIC_RELAXED) &
			 1 << number % 8)
			add(&counts.repeated, 1);
	}
	rte_pktmbuf_free_bulk(mbufs, count);
	add(counter, count);
	return count;
}

static enum station
port_at(const struct cable_queue *queue)
{
	return queue->cable == cables[FIRST] ? FIRST : SECOND;
}

static uint16_t
cable_source(void *argument, struct rte_mbuf **mbufs, uint16_t count)
{
	const struct cable_queue *queue = argument;

	count = queue->index == 0 && count > 0 ? make_frames(queue->pool, mbufs, count) : 0;
	add(&counts.arrived[port_at(queue)], count);
	return count;
}

static uint16_t
cable_sink(void *queue, struct rte_mbuf **mbufs, uint16_t count)
{
	return consume(mbufs, count, &counts.left[port_at(queue)]);
}

void
traffic_take_cable(enum station port, const struct node *node)
{
	cables[port] = node->cable;
	node->cable->dev->rx_pkt_burst = cable_source;
	node->cable->dev->tx_pkt_burst = cable_sink;
}

static void
receive(uint16_t port_id, uint16_t queue)
{
	struct rte_mbuf *mbufs[BURST];

	consume(mbufs, rte_eth_rx_burst(port_id, queue, mbufs, BURST), &counts.received);
}

static void
transmit(uint16_t port_id, uint16_t queue)
{
	struct rte_mbuf *mbufs[BURST / 4];
	uint16_t made = make_frames(platform_pool(POOL_APPLICATION), mbufs, RTE_DIM(mbufs));
	uint16_t sent = rte_eth_tx_burst(port_id, queue, mbufs, made);

	rte_pktmbuf_free_bulk(mbufs + sent, made - sent);
	add(&counts.transmitted, sent);
}

static const struct chore {
	unsigned int lcore;
	enum station station;
	uint16_t queue;
	void (*run)(uint16_t port_id, uint16_t queue);
} chores[] = {
	{1, FIRST, 0, receive},	  {1, SOCKET, 0, receive},  {1, SECOND, CPU_QUEUE, receive},
	{1, SECOND, 0, transmit}, {2, SECOND, 0, receive},  {2, FIRST, CPU_QUEUE, receive},
	{2, FIRST, 0, transmit},  {2, SOCKET, 0, transmit},
};

static void
do_chore(const struct chore *chore)
{
	struct seat *seat = &seats[chore->station];

	if (!__atomic_load_n(&seat->taken, __ATOMIC_RELAXED))
		return;
	pthread_rwlock_rdlock(&seat->lock);
	if (__atomic_load_n(&seat->taken, __ATOMIC_RELAXED))
		chore->run(seat->port_id, chore->queue);
	pthread_rwlock_unlock(&seat->lock);
}

static uint64_t
frames_so_far(void)
{
	return __atomic_load_n(&counts.arrived[FIRST], __ATOMIC_RELAXED) +
	       __atomic_load_n(&counts.arrived[SECOND], __ATOMIC_RELAXED);
}

/* Giving up the CPU between bursts keeps it from being taken away while a lock is held. */
static int
work(void *unused __rte_unused)
{
	for (unsigned int turn = 0; __atomic_load_n(&running, __ATOMIC_RELAXED); turn++) {
		uint64_t before = frames_so_far();

		for (const struct chore *chore = chores; chore < &chores[RTE_DIM(chores)]; chore++)
			if (RTE_MIN(chore->lcore, workers) == rte_lcore_id())
				do_chore(chore);
		if (frames_so_far() == before)
			usleep(NAP_US);
		else if (workers > 1 && turn % 4 == 0)
			sched_yield();
	}
	return 0;
}

void
traffic_begin(uint64_t seed, unsigned int lcores)
{
	static struct frame frame;
	uint64_t state = seed | 1;

	frame_make(&frame, (struct script){0}, FRAME_MIN);
	memcpy(header, frame.bytes, sizeof(header));
	for (size_t i = 0; i < sizeof(patterns); i++)
		patterns[i] = test_random(&state) >> 56;
	memset(seen, 0, next_number / 8 + 1);
	frame_seed = seed;
	next_number = 0;
	counts = (struct traffic_counts){0};
	for (enum station station = FIRST; station < STATIONS; station++)
		seats[station] = (struct seat){.lock = PTHREAD_RWLOCK_INITIALIZER};
	platform_pool(POOL_APPLICATION);
	workers = lcores;
	running = true;
	for (unsigned int lcore = 1; lcore <= workers; lcore++)
		assert_int_equal(rte_eal_remote_launch(work, NULL, lcore), 0);
}

void
traffic_end(void)
{
	__atomic_store_n(&running, false, __ATOMIC_RELAXED);
	for (unsigned int lcore = 1; lcore <= workers; lcore++)
		while (rte_eal_get_lcore_state(lcore) != WAIT)
			usleep(NAP_US);
}

void
traffic_use(enum station station, const struct node *node)
{
	pthread_rwlock_wrlock(&seats[station].lock);
	seats[station].port_id = node->id;
	__atomic_store_n(&seats[station].taken, true, __ATOMIC_RELAXED);
	pthread_rwlock_unlock(&seats[station].lock);
}

void
traffic_leave(enum station station)
{
	__atomic_store_n(&seats[station].taken, false, __ATOMIC_RELAXED);
	pthread_rwlock_wrlock(&seats[station].lock);
	pthread_rwlock_unlock(&seats[station].lock);
}

struct traffic_counts
traffic_counts(void)
{
	struct traffic_counts copy;

	for (size_t i = 0; i < sizeof(copy) / sizeof(uint64_t); i++)
		((uint64_t *)&copy)[i] = __atomic_load_n((uint64_t *)&counts + i, __ATOMIC_RELAXED);
	return copy;
}
