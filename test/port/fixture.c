/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/fixture.h"

#include <limits.h>
#include <sched.h>

#include <rte_alarm.h>
#include <rte_bus_vdev.h>
#include <rte_cycles.h>

#include "port/port.h"
#include "support/failing_alloc.h"

#define SOCKETS 2
#define BURST 32
#define PATIENCE_S 20

const struct fx_type fx_types[] = {
	{"net_xdp", "port", NULL, false},
#if XDPMD_MODELS
	{"net_netsec", "wire", NULL, true},
	{"net_cpsw", "wire", "sibling", true},
	{"net_dwmac", "wire", NULL, true},
	{"net_tsnep", "wire", NULL, true},
#endif
	{NULL},
};

const struct fx_row *fx_row;

static struct node nodes[CABLE_COUNT + SOCKETS];
static unsigned int ports_used;
static unsigned int sockets_used;
static struct xdpmd_object *object;
static bool sound;

static struct node *
blank_node(unsigned int index, const struct node_options *options, enum platform_pool pool)
{
	struct node *node = &nodes[index];

	memset(node, 0, offsetof(struct node, passed));
	fifo_init(&node->passed);
	node->options = *options;
	if (options->row == NULL)
		node->options.row = fx_row;
	if (options->pool == NULL)
		node->options.pool = platform_pool(pool);
	if (options->rx_queues == 0)
		node->options.rx_queues = 1;
	if (options->tx_queues == 0 && !options->no_tx_queues)
		node->options.tx_queues = 1;
	return node;
}

struct node *
node_reserve(const struct node_options *options)
{
	assert_true(ports_used < CABLE_COUNT);

	struct node *node = blank_node(ports_used, options, POOL_PORTS + ports_used);

	snprintf(node->name, sizeof(node->name), "%s%u", node->options.row->type->driver,
		 ports_used);
	node->cable = cable_get(ports_used++);
	return node;
}

int
node_try_probe(struct node *node, const char *devargs)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};
	int result = rte_vdev_init(node->name, devargs);

	if (result < 0)
		return result;
	node->open = true;
	assert_int_equal(rte_eth_dev_get_port_by_name(node->name, &node->id), 0);
	assert_ok(xdpmd_port_query(node->id, &info));
	xdpmd_object_close(info.object);
	node->ifindex = info.ifindex;
	return 0;
}

struct node *
node_plug(struct node *node)
{
	const struct node_options *options = &node->options;
	const struct fx_row *row = node->options.row;
	char devargs[2 * PATH_MAX];
	int used = snprintf(devargs, sizeof(devargs), "%s=%s,%s,%s", row->type->cable_key,
			    node->cable->name, row->devargs,
			    options->devargs != NULL ? options->devargs : "");

	if (options->sibling != NULL && row->type->sibling_key != NULL)
		snprintf(devargs + used, sizeof(devargs) - used, ",%s=%s", row->type->sibling_key,
			 options->sibling->name);
	assert_ok(node_try_probe(node, devargs));
	cable_plug(node->cable);
	assert_int_equal(rte_eth_dev_info_get(node->id, &node->info), 0);
	if (options->program != NULL)
		fx_attach(node, options->program);
	return node;
}

struct node *
node_probe(const struct node_options *options)
{
	return node_plug(node_reserve(options));
}

struct node *
node_probe_socket(const struct node *port, const struct node_options *options)
{
	assert_true(sockets_used < SOCKETS);

	struct node *node = blank_node(CABLE_COUNT + sockets_used, options, POOL_SOCKETS);
	char devargs[256];

	snprintf(node->name, sizeof(node->name), "net_xsk%u", sockets_used++);
	snprintf(devargs, sizeof(devargs), "port=%s,%s", port->name,
		 options->devargs != NULL ? options->devargs : "");
	assert_ok(node_try_probe(node, devargs));
	assert_int_equal(rte_eth_dev_info_get(node->id, &node->info), 0);
	return node;
}

struct node *
node_configure(struct node *node)
{
	const struct node_options *options = &node->options;
	uint16_t rx_ring = options->rx_ring > 0 ? options->rx_ring : FX_RING;
	uint16_t tx_ring = options->tx_ring > 0 ? options->tx_ring : FX_RING;

	assert_ok(rte_eth_dev_configure(node->id, options->rx_queues, options->tx_queues,
					&options->conf));
	assert_ok(rte_eth_dev_adjust_nb_rx_tx_desc(node->id, &rx_ring, &tx_ring));
	for (uint16_t i = 0; i < options->rx_queues; i++) {
		const struct rte_eth_rxconf conf = {.rx_deferred_start =
							    options->deferred_start &&
							    i == options->rx_queues - 1};

		assert_ok(rte_eth_rx_queue_setup(node->id, i, rx_ring, SOCKET_ID_ANY, &conf,
						 options->pool));
	}
	for (uint16_t i = 0; i < options->tx_queues; i++) {
		const struct rte_eth_txconf conf = {.tx_deferred_start =
							    options->deferred_start &&
							    i == options->tx_queues - 1};

		assert_ok(rte_eth_tx_queue_setup(node->id, i, tx_ring, SOCKET_ID_ANY, &conf));
	}
	assert_ok(rte_eth_promiscuous_enable(node->id));
	return node;
}

static bool
link_is_up(const struct node *node)
{
	struct rte_eth_link link;

	assert_ok(rte_eth_link_get(node->id, &link));
	return link.link_status == RTE_ETH_LINK_UP;
}

void
node_resume(struct node *node)
{
	assert_ok(rte_eth_dev_start(node->id));
	fx_until(node->cable == NULL || link_is_up(node));
	node->polled = true;
}

struct node *
node_start(struct node *node)
{
	node_resume(node_configure(node));
	return node;
}

void
node_stop(struct node *node)
{
	node->polled = false;
	assert_ok(rte_eth_dev_stop(node->id));
}

static bool
find_xstat(const struct node *node, const char *name, uint64_t *value)
{
	uint64_t id;

	return rte_eth_xstats_get_id_by_name(node->id, name, &id) == 0 &&
	       rte_eth_xstats_get_by_id(node->id, &id, value, 1) == 1;
}

uint64_t
node_xstat(const struct node *node, const char *name)
{
	uint64_t value = 0;

	if (!find_xstat(node, name, &value))
		fail_msg("%s has no counter %s", node->name, name);
	return value;
}

struct rte_eth_stats
node_stats(const struct node *node)
{
	struct rte_eth_stats stats;

	assert_ok(rte_eth_stats_get(node->id, &stats));
	return stats;
}

struct rte_eth_link
node_link(const struct node *node)
{
	struct rte_eth_link link;

	assert_ok(rte_eth_link_get_nowait(node->id, &link));
	return link;
}

static void
count_up(void *count)
{
	__atomic_fetch_add((unsigned int *)count, 1, __ATOMIC_RELEASE);
}

static int
count_event(uint16_t port __rte_unused, enum rte_eth_event_type event __rte_unused, void *count,
	    void *details __rte_unused)
{
	count_up(count);
	return 0;
}

void
node_watch(struct node *node, enum rte_eth_event_type event)
{
	unsigned int *count = &node->events[event];

	__atomic_store_n(count, 0, __ATOMIC_RELAXED);
	/*
	 * The event of the link's first rise waits for the next tick. EAL runs its alarms in order
	 * on one thread, so that tick is over when a later alarm rings, however late both are.
	 */
	if (event == RTE_ETH_EVENT_INTR_LSC) {
		assert_ok(rte_eal_alarm_set(2 * PORT_TICK_MS * UINT64_C(1000), count_up, count));
		fx_until(__atomic_exchange_n(count, 0, __ATOMIC_ACQUIRE) > 0);
	}
	assert_ok(rte_eth_dev_callback_register(node->id, event, count_event, count));
}

unsigned int
node_events(const struct node *node, enum rte_eth_event_type event)
{
	return __atomic_load_n(&node->events[event], __ATOMIC_ACQUIRE);
}

static uint64_t
sum_xstats(const struct node *node, const char *prefix, const char *suffix)
{
	struct rte_eth_xstat_name names[512];
	struct rte_eth_xstat values[RTE_DIM(names)];
	int count = rte_eth_xstats_get_names(node->id, names, RTE_DIM(names));
	uint64_t sum = 0;

	assert_int_equal(rte_eth_xstats_get(node->id, values, RTE_DIM(values)), count);
	for (int i = 0; i < count; i++)
		if (strncmp(names[i].name, prefix, strlen(prefix)) == 0 &&
		    strstr(names[i].name, suffix) != NULL)
			sum += values[i].value;
	return sum;
}

static void
check_counters(const struct node *node)
{
	uint64_t violations = 0;
	bool has_model = node->cable != NULL && node->options.row->type->is_mac;

	if (has_model && (!find_xstat(node, "model_violations", &violations) || violations > 0)) {
		print_error("%s: model_violations is not 0\n", node->name);
		sound = false;
	}
	if (sum_xstats(node, "xdp_", "_errors") != sum_xstats(node, "xdp_lost_", "")) {
		print_error("%s: the causes of errors do not add up\n", node->name);
		sound = false;
	}
}

static void
stop_and_check(struct node *node)
{
	struct rte_eth_dev_data *data = node->open ? rte_eth_devices[node->id].data : NULL;

	node->polled = false;
	if (data != NULL && data->dev_started)
		sound &= rte_eth_dev_stop(node->id) == 0;
	if (data != NULL)
		check_counters(node);
}

void
node_close(struct node *node)
{
	stop_and_check(node);
	/* Callbacks would outlast the port, and ethdev keeps one that is running. */
	for (unsigned int event = 0; node->open && event < RTE_DIM(node->events); event++)
		while (rte_eth_dev_callback_unregister(node->id, event, count_event,
						       &node->events[event]) == -EAGAIN)
			sched_yield();
	if (node->open)
		sound &= rte_eth_dev_close(node->id) == 0;
	node->open = false;
	rte_vdev_uninit(node->name);
	xdpmd_port_forget_failed(node->name);
	if (node->cable != NULL)
		cable_unplug(node->cable);
}

static struct xdpmd_object *
programs(void)
{
	if (object == NULL)
		object = xdpmd_object_open(built(FX_PROGRAMS));
	if (object == NULL)
		fail_msg("%s", xdpmd_last_error());
	return object;
}

struct xdpmd_program *
fx_program(const char *name)
{
	struct xdpmd_program *program = xdpmd_object_find_program(programs(), name);

	assert_non_null(program);
	assert_ok(xdpmd_object_load(object, program));
	return program;
}

struct xdpmd_map *
fx_map(const char *name)
{
	struct xdpmd_map *map = xdpmd_object_find_map(programs(), name);

	assert_non_null(map);
	return map;
}

void
fx_close_programs(void)
{
	xdpmd_object_close(object);
	object = NULL;
}

void
fx_attach(const struct node *node, const char *program)
{
	assert_ok(xdpmd_port_attach(node->id, fx_program(program), 0));
}

void
fx_set_target(const char *map, uint32_t key, uint32_t value, const char *program)
{
	const uint32_t entry[2] = {value, 0};

	if (program != NULL)
		assert_ok(xdpmd_map_update_program(fx_map(map), &key, entry, fx_program(program)));
	else
		assert_ok(xdpmd_map_update(fx_map(map), &key, entry, BPF_ANY));
}

void
node_poll_queue(struct node *node, uint16_t queue)
{
	struct rte_mbuf *mbufs[BURST];
	struct frame frame;

	if (fifo_count(&node->passed) > FIFO_SIZE - BURST)
		return;

	uint16_t count = rte_eth_rx_burst(node->id, queue, mbufs, BURST);

	for (uint16_t i = 0; i < count; i++) {
		frame_from_mbuf(&frame, mbufs[i]);
		frame.queue = queue;
		fifo_push(&node->passed, &frame);
	}
	rte_pktmbuf_free_bulk(mbufs, count);
}

void
fx_poll(void)
{
	for (struct node *node = nodes; node < &nodes[RTE_DIM(nodes)]; node++)
		for (uint16_t i = 0; node->polled && i < node->options.rx_queues; i++)
			node_poll_queue(node, i);
}

static void
print_counters(const struct node *node)
{
	struct rte_eth_xstat_name names[512];
	struct rte_eth_xstat values[RTE_DIM(names)];
	int count = rte_eth_xstats_get(node->id, values, RTE_DIM(values));

	rte_eth_xstats_get_names(node->id, names, RTE_DIM(names));
	for (int i = 0; i < count; i++)
		if (values[i].value > 0)
			fprintf(stderr, "%s: %s %" PRIu64 "\n", node->name, names[i].name,
				values[i].value);
}

static void
fail_with_counters(const char *file, int line)
{
	for (const struct node *node = nodes; node < &nodes[RTE_DIM(nodes)]; node++)
		if (node->open)
			print_counters(node);
	_fail(file, line);
}

void
fx_wait(uint64_t *deadline, const char *condition, const char *file, int line)
{
	uint64_t now = rte_get_timer_cycles();

	if (*deadline == 0) {
		*deadline = now + PATIENCE_S * rte_get_timer_hz();
	} else if (now < *deadline) {
		sched_yield();
	} else {
		print_error("waited in vain for %s\n", condition);
		fail_with_counters(file, line);
	}
	fx_poll();
}

void
node_inject(struct node *node, const struct frame *frame)
{
	fx_until(cable_push(node->cable, frame));
}

struct frame *
node_play(struct node *node, struct script script, uint32_t length)
{
	static struct frame frame;

	frame_make(&frame, script, length);
	node_inject(node, &frame);
	frame_obey(&frame);
	return &frame;
}

void
node_transmit(const struct node *node, uint16_t queue, struct rte_mbuf *mbuf)
{
	assert_non_null(mbuf);
	fx_until(rte_eth_tx_burst(node->id, queue, &mbuf, 1) == 1);
}

const struct frame *
fx_expect(struct fifo *fifo, const struct frame *expected, bool padded, const char *file, int line)
{
	static struct frame frame;
	uint32_t length =
		padded ? RTE_MAX(expected->length, (uint32_t)FRAME_MIN) : expected->length;
	uint32_t same = 0;

	for (uint64_t deadline = 0; !fifo_pop(fifo, &frame);)
		fx_wait(&deadline, "a frame", file, line);
	while (same < RTE_MIN(length, frame.length) &&
	       frame.bytes[same] == (same < expected->length ? expected->bytes[same] : 0))
		same++;
	if (frame.length != length || same != length) {
		print_error("a frame of %u bytes came for one of %u, and the first %u are right\n",
			    frame.length, length, same);
		fail_with_counters(file, line);
	}
	return &frame;
}

struct xdpmd_target_stats
node_target(const struct node *node, enum xdpmd_target_kind kind, uint32_t index)
{
	struct xdpmd_target_stats stats = {.size = sizeof(stats)};
	uint32_t cursor = 0;

	while (xdpmd_port_next_target(node->id, &cursor, &stats) == 0)
		if (stats.kind == kind && stats.index == index)
			return stats;
	assert_int_equal(errno, ENOENT);
	return (struct xdpmd_target_stats){0};
}

const char *
fx_format(const char *format, ...)
{
	static char texts[16][2 * PATH_MAX];
	static unsigned int next;
	char *text = texts[next++ % RTE_DIM(texts)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(texts[0]), format, arguments);
	va_end(arguments);
	return text;
}

uint16_t
fx_count_frames(uint16_t port __rte_unused, uint16_t queue __rte_unused,
		struct rte_mbuf **frames __rte_unused, uint16_t count, uint16_t room __rte_unused,
		void *total)
{
	*(unsigned int *)total += count;
	return count;
}

void
fx_forward(void *argument)
{
	const struct node *node = argument;
	struct rte_mbuf *mbufs[FX_WINDOW];
	uint16_t count = rte_eth_rx_burst(node->id, 0, mbufs, RTE_DIM(mbufs));
	uint16_t sent = rte_eth_tx_burst(node->id, 0, mbufs, count);

	rte_pktmbuf_free_bulk(&mbufs[sent], count - sent);
}

int
fx_setup(void **state)
{
	fx_row = *state;
	ports_used = 0;
	sockets_used = 0;
	sound = true;
	platform_take_log();
	return 0;
}

int
fx_teardown(void **state __rte_unused)
{
	failing_alloc_disarm();
	platform_join();
	platform_release_pools();
	for (unsigned int i = 0; i < ports_used; i++)
		node_close(&nodes[i]);
	for (unsigned int i = 0; i < sockets_used; i++)
		node_close(&nodes[CABLE_COUNT + i]);
	fx_close_programs();
	return platform_pools_are_full() && sound ? 0 : -1;
}
