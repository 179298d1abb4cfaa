/* SPDX-License-Identifier: BSD-3-Clause */

/* What the buses ask of the kernel for an interrupt, on a board made of files. */

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rte_interrupts.h>

#include "mac/board_fixture.h"
#include "mac/bus.h"
#include "mac/mac_cases.h"
#include "port/sleeper.h"

#define START "dev=" FIXTURE_NAME ",bounce=1,dma_memory=dma@100000"

static const struct fx_type fixture_type = {"net_fixture"};
static const struct fx_row fixture_row = {&fixture_type, ""};

static struct node *
configure(void)
{
	struct node *node =
		node_reserve(NODE_OPTIONS(.row = &fixture_row, .conf.intr_conf.rxq = 1));

	assert_ok(node_try_probe(node, START));
	return node_configure(node);
}

static void
expect_no_start(const struct node *node, const char *words)
{
	assert_int_equal(rte_eth_dev_start(node->id), -ENXIO);
	assert_contains(platform_take_log(), words);
	assert_true(rte_mempool_full(node->options.pool));
}

static unsigned int
unmasks(void)
{
	return __atomic_load_n(&fixture_kernel.unmasks, __ATOMIC_RELAXED);
}

PORT_TEST(vfio_signals_the_named_interrupt_and_is_told_to_unmask_a_level)
{
	fixture_create();
	fixture_bind_vfio(false);
	fixture_text(FIXTURE_NODE "/interrupt-names", "tx\0misc\0rx");
	fixture_kernel.interrupt_count = 3;

	struct node *node = configure();

	for (unsigned int level = 0; level < 2; level++) {
		fixture_kernel.interrupt_is_level = level;
		assert_ok(rte_eth_dev_start(node->id));
		assert_int_equal(fixture_kernel.trigger_index, 2);
		for (unsigned int i = 1; i <= 3; i++) {
			assert_ok(rte_eth_dev_rx_intr_enable(node->id, 0));
			assert_false(node_is_woken(node, 0, 0));
			assert_int_equal(unmasks(), level * i);
			assert_ok(eventfd_write(fixture_kernel.trigger, 1));
			assert_true(node_is_woken(node, 0, SLEEPER_PATIENCE_MS));
		}
		node_stop(node);
		assert_int_equal(fixture_kernel.trigger, -1);
	}
}

PORT_TEST(a_missing_interrupt_fails_the_start)
{
	fixture_create();
	fixture_bind_vfio(false);
	fixture_kernel.interrupt_count = 1;

	struct node *node = configure();

	expect_no_start(node, "Rx interrupts: the firmware gives the device no interrupt 1");
	fixture_text(FIXTURE_NODE "/interrupt-names", "rx_thresh");
	expect_no_start(node, "interrupt-names lack \"rx\"");
	node->options.conf.intr_conf.rxq = 0;
	assert_ok(rte_eth_dev_start(node_configure(node)->id));
}

/* A plain file stands for /dev/uio3, and so keeps each word that is written to it. */
PORT_TEST(uio_is_switched_by_writes_and_has_only_the_first_interrupt)
{
	struct mac_line line = {0};
	int32_t words[3];

	fixture_create();
	fixture_bind_uio();

	struct node *node = configure();
	struct mac_bus *bus = mac_port_of(&rte_eth_devices[node->id])->device->bus;

	expect_no_start(node, "UIO offers only a device's first interrupt, and \"rx\" is number 2");
	fixture_text(FIXTURE_NODE "/interrupt-names", "rx\0rx_thresh");
	assert_ok(bus->ops->open_line(bus, &line, &(struct mac_line_name){"rx", 1}));
	assert_int_equal(line.count_size, sizeof(words[0]));
	bus->ops->unmask_line(bus, &line);
	bus->ops->close_line(bus, &line);
	assert_int_equal(pread(line.file, words, sizeof(words), 0), sizeof(words));
	assert_memory_equal(words, ((int32_t[]){0, 1, 0}), sizeof(words));
}

/* EAL takes one end of a socket for the device of igb_uio. */
PORT_TEST(a_pci_interrupt_is_switched_by_eal)
{
	static struct mac_bus bus;
	struct mac_line line = {0};
	int32_t words[3];
	int ends[2];

	bus.interrupt = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	assert_int_equal(mac_mapped_bus.open_line(&bus, &line, NULL), -ENXIO);
	assert_contains(xdpmd_last_error(), "--vfio-intr=msi");

	assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	assert_ok(rte_intr_type_set(bus.interrupt, RTE_INTR_HANDLE_UIO));
	assert_ok(rte_intr_fd_set(bus.interrupt, ends[0]));
	assert_ok(rte_intr_dev_fd_set(bus.interrupt, ends[0]));
	assert_ok(mac_mapped_bus.open_line(&bus, &line, NULL));
	assert_int_equal(line.file, ends[0]);
	assert_int_equal(line.count_size, sizeof(words[0]));
	mac_mapped_bus.unmask_line(&bus, &line);
	mac_mapped_bus.close_line(&bus, &line);
	assert_int_equal(read(ends[1], words, sizeof(words)), sizeof(words));
	assert_memory_equal(words, ((int32_t[]){1, 1, 0}), sizeof(words));
	close(ends[0]);
	close(ends[1]);
	rte_intr_instance_free(bus.interrupt);
}

const struct port_case line_cases[] = {
	CASE(vfio_signals_the_named_interrupt_and_is_told_to_unmask_a_level, ONCE),
	CASE(a_missing_interrupt_fails_the_start, ONCE),
	CASE(uio_is_switched_by_writes_and_has_only_the_first_interrupt, ONCE),
	CASE(a_pci_interrupt_is_switched_by_eal, ONCE),
	{NULL},
};
