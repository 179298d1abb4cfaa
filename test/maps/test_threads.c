/* SPDX-License-Identifier: BSD-3-Clause */

/* Two threads act as programs, while the main one is the control side. */

#include <pthread.h>
#include <sched.h>

#include "fixture.h"
#include "xdp/base/interface.h"

#define WORKERS 2
#define BURST 64
#define BURSTS 1500
#define STABLE_KEYS 8
#define KEYS 24

struct worker {
	pthread_t thread;
	unsigned int cpu;
	struct xdpmd_map *map;
	uint64_t seed;
	uint64_t count;
	uint64_t errors;
	void (*step)(struct worker *worker);
};

static unsigned int workers_running;

static void *
work(void *argument)
{
	struct worker *worker = argument;

	xdp_cpu_bind(worker->cpu);
	for (int burst = 0; burst < BURSTS; burst++) {
		struct xdp_run *run = xdp_cpu_enter();

		for (int i = 0; i < BURST; i++)
			worker->step(worker);
		xdp_cpu_leave(run);
		if (burst % 128 == 0)
			sched_yield();
	}
	__atomic_fetch_sub(&workers_running, 1, __ATOMIC_RELEASE);
	return NULL;
}

/* Returns the workers' counts together. `control` runs once more after they have ended. */
static uint64_t
race(struct xdpmd_map *map, void (*step)(struct worker *), void (*control)(struct worker *))
{
	struct worker workers[WORKERS];
	struct worker controller = {.map = map, .seed = 99};
	uint64_t count = 0;

	workers_running = WORKERS;
	xdp_cpu_bind(xdpmd_cpu_count() - 1);
	for (unsigned int i = 0; i < WORKERS; i++) {
		workers[i] = (struct worker){.cpu = i, .map = map, .seed = i + 1, .step = step};
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	while (__atomic_load_n(&workers_running, __ATOMIC_ACQUIRE) > 0)
		control(&controller);
	control(&controller);
	for (unsigned int i = 0; i < WORKERS; i++) {
		pthread_join(workers[i].thread, NULL);
		controller.errors += workers[i].errors;
		count += workers[i].count;
	}
	xdp_cpu_bind(0);
	assert_int_equal(controller.errors, 0);
	return count - controller.count;
}

/* Keys below STABLE_KEYS are replaced but never deleted. Every value repeats its key. */
static void
churn(struct worker *worker)
{
	uint64_t random = test_random(&worker->seed);
	uint32_t number = (random >> 8) % KEYS;
	const struct ipv4_prefix *key = PREFIX(32, number * 37);

	worker->errors +=
		program_lookup(worker->map, PREFIX(32, random % STABLE_KEYS * 37)) == NULL;
	if (number >= STABLE_KEYS && (random >> 32) % 2 == 0)
		program_delete(worker->map, key);
	else
		worker->errors += program_update(worker->map, key, U64(number * 37 % 256), 0) != 0;
}

static void
walk(struct worker *controller)
{
	unsigned int seen[256] = {0};
	struct ipv4_prefix key;
	uint64_t cursor = 0;
	uint64_t value;

	while (xdpmd_map_lookup_batch(controller->map, &cursor, &key, &value, 1) == 1) {
		controller->errors += value != key.bytes[0];
		seen[key.bytes[0]]++;
	}
	for (uint32_t number = 0; number < STABLE_KEYS; number++) {
		key = *PREFIX(32, number * 37);
		controller->errors += seen[key.bytes[0]] != 1;
		controller->errors += xdpmd_map_lookup(controller->map, &key, &value) != 0;
		controller->errors += value != key.bytes[0];
		controller->errors +=
			xdpmd_map_update(controller->map, &key, &value, BPF_EXIST) != 0;
	}
}

static uint32_t
count_entries(struct xdpmd_map *map)
{
	uint32_t count = 0;
	uint64_t key;

	for (const void *last = NULL; xdpmd_map_next_key(map, last, &key) == 0; last = &key)
		count++;
	return count;
}

static void
check_churn(const struct xdp_map_attr *attr)
{
	struct xdpmd_map *map = make_map(attr);

	for (uint32_t number = 0; number < STABLE_KEYS; number++)
		assert_ok(
			xdpmd_map_update(map, PREFIX(32, number * 37), U64(number * 37 % 256), 0));
	race(map, churn, walk);
	/* No element has been lost, or handed out twice. */
	for (uint32_t number = 1; number < 100; number++)
		program_update(map, PREFIX(32, 0, number), U64(0), BPF_NOEXIST);
	assert_int_equal(count_entries(map), attr->max_entries);
	xdp_map_unuse(map);
}

/* A deleted element is on its way back for a moment, hence the room to spare. */
static void
a_key_that_stays_is_never_missed(void **state __rte_unused)
{
	check_churn(ATTR(HASH, 8, 8, KEYS + WORKERS));
	check_churn(ATTR(LRU_HASH, 8, 8, KEYS + WORKERS));
	check_churn(ATTR(LPM_TRIE, 8, 8, KEYS, BPF_F_NO_PREALLOC));
}

#define STABLE_LENGTH 41

/* All are prefixes of one address. Each value is its prefix's length. */
static const void *
nested_prefix(uint32_t key[4], uint32_t length)
{
	memset(key, 0x5a, 4 * sizeof(*key));
	key[0] = length;
	return key;
}

static void
change_tiers(struct worker *worker, bool by_program)
{
	uint64_t random = test_random(&worker->seed) >> 8;
	/* With so few lengths to a tier, each is often empty. */
	uint64_t length = random % 25 * 4;
	uint32_t key[4];

	nested_prefix(key, length);
	if ((random >> 32) % 3 != 0)
		(by_program ? program_delete : xdpmd_map_delete)(worker->map, key);
	else
		worker->errors += (by_program ? program_update : xdpmd_map_update)(worker->map, key,
										   &length, 0) != 0;
}

static void
match_among_tiers(struct worker *worker)
{
	uint32_t key[4];

	worker->errors += program_lookup(worker->map, nested_prefix(key, 96)) == NULL;
	change_tiers(worker, true);
}

/* Unlike a program, the control side never reads a value that has been reused. */
static void
check_tiers(struct worker *controller)
{
	uint32_t key[4];
	uint64_t length = 0;

	xdpmd_map_lookup(controller->map, nested_prefix(key, 70), &length);
	controller->errors += length < STABLE_LENGTH || length > 70;
	change_tiers(controller, false);
}

static void
a_prefix_that_stays_is_found_while_tiers_come_and_go(void **state __rte_unused)
{
	const uint32_t entries[] = {26, 1 << 17};
	uint32_t key[4];

	for (size_t i = 0; i < RTE_DIM(entries); i++) {
		struct xdpmd_map *map =
			make_map(ATTR(LPM_TRIE, sizeof(key), 8, entries[i], BPF_F_NO_PREALLOC));

		assert_ok(xdpmd_map_update(map, nested_prefix(key, STABLE_LENGTH),
					   U64(STABLE_LENGTH), 0));
		race(map, match_among_tiers, check_tiers);
		xdp_map_unuse(map);
	}
}

static void
insert_anew(struct worker *worker)
{
	uint64_t key = test_random(&worker->seed) % 1000;

	worker->errors += program_update(worker->map, &key, &key, BPF_ANY) != 0;
	program_lookup(worker->map, U64(key / 16));
}

static void
check_values(struct worker *controller)
{
	uint64_t keys[64];
	uint64_t values[64];
	int count = xdpmd_map_lookup_batch(controller->map, U64(0), keys, values, 64);

	controller->errors += count < 0 || memcmp(keys, values, count * sizeof(keys[0])) != 0;
}

static void
cpus_evict_at_once(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(LRU_HASH, 8, 8, 64));

	race(map, insert_anew, check_values);
	assert_int_equal(count_entries(map), 64);
	xdp_map_unuse(map);
}

struct account {
	struct bpf_spin_lock lock;
	uint32_t credit;
	uint64_t debit;
};

static void
book(struct worker *worker)
{
	struct account *account = program_lookup(worker->map, U32(0));

	call_helper(&xdp_helper_spin_lock, ADDRESS(&account->lock), 0, 0, 0);
	account->lock.val = test_random(&worker->seed);
	account->credit++;
	account->debit++;
	if (worker->count++ % 2 == 0)
		call_helper(&xdp_helper_spin_unlock, ADDRESS(&account->lock), 0, 0, 0);
	else
		xdp_run_release(this_run());
}

static void
audit(struct worker *controller)
{
	struct account account;

	controller->errors += xdpmd_map_lookup(controller->map, U32(0), &account) != 0;
	controller->errors += account.credit != account.debit;
	controller->count = account.debit;
	sched_yield();
}

static void
spin_locks_exclude_whatever_their_word_holds(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(ARRAY, 4, sizeof(struct account), 1, 0, 4));

	assert_int_equal(race(map, book, audit), 0);
	xdp_map_unuse(map);
}

/* What each worker sends is numbered, and must arrive in order and complete. */
static uint64_t arrived[WORKERS];

static void
send_number(struct worker *worker)
{
	uint64_t message[] = {worker->cpu, worker->count};
	bool is_ring = worker->map->attr.type == BPF_MAP_TYPE_RINGBUF;

	worker->count +=
		call_helper(is_ring ? &xdp_helper_ringbuf_output : &xdp_helper_map_push_elem,
			    ADDRESS(worker->map), ADDRESS(message), is_ring ? sizeof(message) : 0,
			    0) == 0;
}

static void
take_number(void *context, unsigned int cpu __rte_unused, const void *data, size_t size)
{
	struct worker *controller = context;
	const uint64_t *message = data;

	controller->errors += size != 16 || message[1] != arrived[message[0] % WORKERS]++;
	controller->count++;
}

static void
receive_numbers(struct worker *controller)
{
	uint64_t message[2];

	if (controller->map->attr.type == BPF_MAP_TYPE_RINGBUF)
		xdpmd_map_read_events(controller->map, take_number, controller, UINT32_MAX);
	else
		while (xdpmd_map_lookup_and_delete(controller->map, NULL, message) == 0)
			take_number(controller, 0, message, sizeof(message));
	sched_yield();
}

static void
rings_and_queues_lose_nothing_that_they_took(void **state __rte_unused)
{
	struct xdpmd_map *maps[] = {make_map(ATTR(RINGBUF, 0, 0, 65536)),
				    make_map(ATTR(QUEUE, 0, 16, 2000))};

	for (size_t i = 0; i < RTE_DIM(maps); i++) {
		memset(arrived, 0, sizeof(arrived));
		assert_int_equal(race(maps[i], send_number, receive_numbers), 0);
		assert_true(arrived[0] + arrived[1] >= 2000);
		xdp_map_unuse(maps[i]);
	}
}

static void
use_inner_map(struct worker *worker)
{
	struct xdpmd_map *inner = program_lookup(worker->map, U32(5));
	const struct xdp_target *target = inner != NULL ? xdp_map_target(inner, 77) : NULL;
	const struct xdp_interface *port =
		target != NULL ? xdp_interface_find(target->value) : NULL;

	worker->errors += inner == NULL || (target != NULL && target->key != 77) ||
			  (port != NULL && port->mtu != 1500);
}

static void
swap_inner_map(struct worker *controller)
{
	struct xdp_interface port = {.ifindex = 3, .mtu = 1500};
	struct xdpmd_map *inner = make_map(&controller->map->inner->attr);

	controller->errors += xdp_interface_add(&port) != 0;
	controller->errors += xdpmd_map_update_inner(controller->map, U32(5), inner) != 0;
	for (int i = 0; i < 3; i++)
		controller->errors += xdpmd_map_update(inner, U32(77), U32(3), BPF_ANY) != 0;
	xdp_map_unuse(inner);
	xdp_interface_remove(&port, xdp_maps_forget_interface);
	port.mtu = 0;
}

static void
what_a_program_holds_outlives_its_entry(void **state __rte_unused)
{
	struct xdpmd_map *map =
		make_outer_map(ATTR(HASH_OF_MAPS, 4, 4, 1), ATTR(DEVMAP_HASH, 4, 4, 1));

	swap_inner_map(&(struct worker){.map = map});
	race(map, use_inner_map, swap_inner_map);
	xdp_map_unuse(map);
}

static void
hold_route(struct worker *worker)
{
	const unsigned long *value = program_lookup(worker->map, PREFIX(32, 10, 1));
	unsigned long first = __atomic_load_n(value, __ATOMIC_RELAXED);

	if (worker->count++ % 4096 == 0)
		sched_yield();
	worker->errors += __atomic_load_n(value, __ATOMIC_RELAXED) != first;
}

static void
rewrite_route(struct worker *controller)
{
	controller->errors +=
		xdpmd_map_update(controller->map, PREFIX(8, 10), U64(++controller->count), 0) != 0;
}

static void
the_control_side_reuses_no_route_under_a_program(void **state __rte_unused)
{
	struct xdpmd_map *map = make_map(ATTR(LPM_TRIE, 8, 8, 1, BPF_F_NO_PREALLOC));

	assert_ok(xdpmd_map_update(map, PREFIX(8, 10), U64(0), 0));
	race(map, hold_route, rewrite_route);
	xdp_map_unuse(map);
}

int
run_thread_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_that_stays_is_never_missed),
		cmocka_unit_test(a_prefix_that_stays_is_found_while_tiers_come_and_go),
		cmocka_unit_test(cpus_evict_at_once),
		cmocka_unit_test(spin_locks_exclude_whatever_their_word_holds),
		cmocka_unit_test(rings_and_queues_lose_nothing_that_they_took),
		cmocka_unit_test(what_a_program_holds_outlives_its_entry),
		cmocka_unit_test(the_control_side_reuses_no_route_under_a_program),
	};

	return cmocka_run_group_tests_name("threads", tests, NULL, NULL);
}
