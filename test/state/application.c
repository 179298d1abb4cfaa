/* SPDX-License-Identifier: BSD-3-Clause */

#include "state/application.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_bus_vdev.h>
#include <rte_eal.h>
#include <rte_eth_ring.h>
#include <rte_ethdev.h>

#include "bpf/port/script.h"
#include "support/check.h"
#include "xdp/loader/loader.h"
#include "xdp/route/routes.h"

#define BURST 16
#define FRAME_LENGTH 60
#define NOT_BLOCKED 100000

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))
#define SHARE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define READ(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

static struct ledger *ledger;
static struct rte_mempool *pool;
static struct rte_ring *wire;
static uint16_t port;
static uint32_t blocked_for_good;

static __attribute__((noreturn)) void
give_up(const char *condition, int line)
{
	fprintf(stderr, "application.c:%d: %s is false; the last error: %s\n", line, condition,
		xdpmd_last_error());
	_exit(1);
}

static const char *
object_path(uint32_t version)
{
	return built("test/bpf/port/upgrade%u.bpf.o", version);
}

static struct xdpmd_object *
running_object(void)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};

	REQUIRE(xdpmd_port_query(port, &info) == 0 && info.object != NULL);
	xdpmd_object_close(info.object);
	return info.object;
}

static struct xdpmd_map *
map_named(const char *name)
{
	return xdpmd_object_find_map(running_object(), name);
}

static struct xdpmd_route
route_of(uint32_t index, uint32_t metric)
{
	return (struct xdpmd_route){sizeof(struct xdpmd_route),
				    AF_INET,
				    XDPMD_ROUTE_BLACKHOLE,
				    {10, index},
				    16,
				    .metric = metric};
}

static bool
port_has(const struct book *book)
{
	struct book found = {.for_good = book->for_good};
	uint8_t version = 0;

	REQUIRE(xdpmd_map_lookup(map_named(".rodata"), &(uint32_t){0}, &version) == 0);
	REQUIRE(xdpmd_map_lookup(map_named(".bss"), &(uint32_t){0}, &found.mode) == 0);
	for (uint32_t key = 0; key < BOOK_RULES; key++)
		xdpmd_map_lookup(map_named("blocked"), &key, &found.rules[key]);
	for (uint32_t i = 0; i < BOOK_ROUTES; i++) {
		struct xdpmd_route route = route_of(i, 0);

		found.metrics[i] = xdp_route_read(&route) ? route.metric : 0;
	}
	return version == book->version && found.mode == book->mode &&
	       memcmp(found.rules, book->rules, sizeof(found.rules)) == 0 &&
	       memcmp(found.metrics, book->metrics, sizeof(found.metrics)) == 0;
}

/* The last frame is one that passes, which shows that the others were judged and not lost. */
static void
send_frames(uint64_t *random, uint32_t blocked)
{
	for (unsigned int i = 0; i < BURST; i++) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);
		struct script script = {i < BURST - 1 ? test_random(random) % blocked
						      : NOT_BLOCKED};

		REQUIRE(mbuf != NULL);

		char *bytes = memset(rte_pktmbuf_append(mbuf, FRAME_LENGTH), 0, FRAME_LENGTH);

		memcpy(bytes + SCRIPT_OFFSET, &script, sizeof(script));
		REQUIRE(rte_ring_enqueue(wire, mbuf) == 0);
	}
}

static void
receive_frames(void)
{
	struct rte_mbuf *mbufs[BURST];
	uint16_t count = rte_eth_rx_burst(port, 0, mbufs, BURST);

	REQUIRE(count > 0 && rte_ring_empty(wire));
	SHARE(ledger->crossed, ledger->crossed + count - 1);
	SHARE(ledger->frames, ledger->frames + BURST - 1);
	rte_pktmbuf_free_bulk(mbufs, count);
}

static void *
forward(void *argument __rte_unused)
{
	for (uint64_t random = 1;; usleep(50)) {
		send_frames(&random, READ(blocked_for_good));
		receive_frames();
	}
	return NULL;
}

/* One transaction of two rules, a variable and a route. */
static int
load_maps_file(struct book *book, uint32_t key, uint32_t number)
{
	int fd = memfd_create("maps", 0);
	uint32_t route = number % BOOK_ROUTES;

	dprintf(fd,
		"{\"blocked\": [{\"key\": %u, \"value\": %u}, {\"key\": 0, \"value\": %u}],"
		" \"@routes\": [{\"prefix\": \"10.%u.0.0/16\", \"type\": \"blackhole\", "
		"\"metric\": %u}],"
		" \"@globals\": {\"mode\": %u}}",
		key, number, number, route, number, number);
	book->rules[key] = book->rules[0] = book->metrics[route] = book->mode = number;

	int result = xdp_object_apply_maps_fd(running_object(), fd, "maps", false);

	close(fd);
	return result;
}

/* Each case writes the book first, since the process may die as soon as the change is made. */
static int
change(struct book *book, uint64_t random)
{
	const uint32_t key = random % BOOK_RULES, number = (random >> 8) % 1000000 + 1;
	const uint32_t choice = (random >> 32) % 400;
	const struct xdpmd_route route = route_of(key % BOOK_ROUTES, number);

	if (choice == 0) {
		book->version = 3 - book->version;
		return xdpmd_port_load(
			port, &(struct xdpmd_port_load){sizeof(struct xdpmd_port_load),
							object_path(book->version), "filter"});
	}
	if (choice < 40)
		return load_maps_file(book, key, number);
	if (choice < 80) {
		bool deletes = choice < 60 && book->metrics[key % BOOK_ROUTES] != 0;

		book->metrics[key % BOOK_ROUTES] = deletes ? 0 : number;
		return deletes ? xdpmd_route_delete(&route) : xdpmd_route_add(&route);
	}
	if (choice < 240 && key >= book->for_good && book->rules[key] != 0) {
		book->rules[key] = 0;
		return xdpmd_map_delete(map_named("blocked"), &key);
	}
	book->rules[key] = number;
	book->for_good += key == book->for_good && key < BOOK_RULES / 2;
	return xdpmd_map_update(map_named("blocked"), &key, &book->rules[key], BPF_ANY);
}

static __attribute__((noreturn)) void
keep_changing(uint64_t random)
{
	for (;;) {
		const unsigned int next = (ledger->changes + 1) % 2;

		ledger->books[next] = ledger->books[!next];
		SHARE(ledger->begun, ledger->changes + 1);

		int result = change(&ledger->books[next], test_random(&random));

		if (result < 0) {
			REQUIRE(result == -ENOSPC && port_has(&ledger->books[!next]));
			SHARE(ledger->begun, ledger->changes);
			SHARE(ledger->refusals, ledger->refusals + 1);
			continue;
		}
		SHARE(ledger->changes, ledger->changes + 1);
		SHARE(blocked_for_good, ledger->books[next].for_good);
	}
}

static uint16_t
start_eal(void)
{
	char lcores[32];
	char *arguments[] = {"application", "--no-huge",      "-m",	  "32",	  "--no-pci",
			     "--no-shconf", "--no-telemetry", "--lcores", lcores, "--log-level",
			     "*:critical"};

	snprintf(lcores, sizeof(lcores), "0@%d", sched_getcpu());
	REQUIRE(rte_eal_init(RTE_DIM(arguments), arguments) >= 0);
	pool = rte_pktmbuf_pool_create("pool", 4 * BURST, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0);
	wire = rte_ring_create("wire", 2 * BURST, 0, 0);
	REQUIRE(pool != NULL && wire != NULL);

	int inner = rte_eth_from_ring(wire);

	REQUIRE(inner >= 0);
	return inner;
}

static void
start_port(void)
{
	REQUIRE(rte_eth_dev_get_port_by_name("net_xdp0", &port) == 0);
	REQUIRE(rte_eth_dev_configure(port, 1, 1, &(struct rte_eth_conf){0}) == 0);
	REQUIRE(rte_eth_rx_queue_setup(port, 0, 0, 0, NULL, pool) == 0);
	REQUIRE(rte_eth_tx_queue_setup(port, 0, 0, 0, NULL) == 0);
	REQUIRE(rte_eth_dev_start(port) == 0);
}

void
application_run(struct ledger *shared, const char *folder, uint64_t seed)
{
	const uint16_t inner = start_eal();
	char devargs[2 * PATH_MAX];
	pthread_t forwarder;

	ledger = shared;
	snprintf(devargs, sizeof(devargs),
		 "port=net_ring_wire,xdp=%s,xdp_prog=filter,xdp_maps=%s.json,xdp_state=%s",
		 object_path(1), folder, folder);
	if (rte_vdev_init("net_xdp0", devargs) < 0) {
		REQUIRE(rte_eth_find_next_owned_by(0, RTE_ETH_DEV_NO_OWNER) == RTE_MAX_ETHPORTS);
		REQUIRE(rte_eth_dev_start(inner) < 0);
		SHARE(ledger->status, APPLICATION_FAILED_CLOSED);
		for (;;)
			pause();
	}

	/* The first frames are there before the port starts. */
	send_frames(&seed, ledger->books[ledger->changes % 2].for_good);
	start_port();
	receive_frames();
	if (!port_has(&ledger->books[ledger->changes % 2])) {
		REQUIRE(ledger->begun > ledger->changes &&
			port_has(&ledger->books[ledger->begun % 2]));
		SHARE(ledger->changes, ledger->begun);
	}
	blocked_for_good = ledger->books[ledger->changes % 2].for_good;
	REQUIRE(pthread_create(&forwarder, NULL, forward, NULL) == 0);
	SHARE(ledger->status, APPLICATION_RUNS);
	keep_changing(seed);
}
