/* SPDX-License-Identifier: BSD-3-Clause */

/* Changes through the API on a port with a state folder, and the start from that folder. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_dev.h>
#include <rte_ethdev.h>

#include "testbed.h"
#include "xdp/base/clock.h"

#define PORT "net_xdp0"
#define ROUNDS 3

static char folder[PATH_MAX / 2];
static char file[PATH_MAX], copy[PATH_MAX];
static uint32_t entries;

struct rule {
	uint64_t key[2];
	uint64_t value[2];
};

/* The disk's time counts here, so this is no CPU time. */
static double
seconds(void)
{
	return (double)xdp_clock_ns(CLOCK_MONOTONIC) / XDP_NS_PER_SECOND;
}

static void
must_system(int result, const char *path)
{
	if (result < 0)
		die("%s: %s", path, strerror(errno));
}

static uint16_t
probe(bool with_folder)
{
	char arguments[PATH_MAX];
	uint16_t port;

	snprintf(arguments, sizeof(arguments), "port=net_null0%s%s",
		 with_folder ? ",xdp_state=" : "", with_folder ? folder : "");
	if (rte_eal_hotplug_add("vdev", PORT, arguments) < 0 ||
	    rte_eth_dev_get_port_by_name(PORT, &port) < 0)
		die("cannot make a port");
	return port;
}

static void
remove_port(void)
{
	if (rte_eal_hotplug_remove("vdev", PORT) < 0)
		die("cannot remove a port");
}

/* Returns the changes per second. */
static double
store_all(struct xdpmd_map *map, uint64_t value)
{
	double start = seconds();

	for (uint32_t i = 0; i < entries; i++) {
		const struct rule rule = {{i}, {value, i}};

		must(xdpmd_map_update(map, rule.key, rule.value, BPF_ANY));
	}
	return entries / (seconds() - start);
}

/* Each entry is changed once, which makes the journal about as long as it ever gets. */
static double
time_changes(bool with_folder)
{
	struct xdpmd_object *object =
		must_have(xdpmd_object_open(built("app/bench", "firewall", ".bpf.o")));

	must(xdpmd_object_set_map_size(object, "flows", entries));
	must(xdpmd_object_load(object, NULL));
	store_all(must_have(xdpmd_object_find_map(object, "flows")), 1);
	must(xdpmd_port_attach(probe(with_folder), xdpmd_object_find_program(object, NULL), 0));

	double rate = store_all(xdpmd_object_find_map(object, "flows"), 2);

	xdpmd_object_close(object);
	return rate;
}

/* Closing would fold the journal into a checkpoint, so this puts back what a kill leaves. */
static void
leave_as_killed(void)
{
	must_system(link(file, copy), copy);
	remove_port();
	must_system(rename(copy, file), file);

	int fd = open(file, O_RDONLY);

	must_system(fd, file);
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	close(fd);
}

static double
time_restore(void)
{
	struct xdpmd_port_info info = {.size = sizeof(info)};
	double start = seconds();
	uint16_t port = probe(true);
	double time = seconds() - start;

	must(xdpmd_port_query(port, &info));

	struct xdpmd_map *map = must_have(xdpmd_object_find_map(must_have(info.object), "flows"));

	for (uint32_t i = 0; i < entries; i++) {
		struct rule rule = {{i}};

		must(xdpmd_map_lookup(map, rule.key, rule.value));
		if (rule.value[0] != 2 || rule.value[1] != i)
			die("entry %u has not come back as it was", i);
	}
	xdpmd_object_close(info.object);
	return time;
}

void
bench_state(void)
{
	const struct table_size *size = &table_sizes[bench.quick ? 0 : TABLE_SIZES - 1];

	if (!is_selected(size->name))
		return;
	entries = size->entries;
	snprintf(folder, sizeof(folder), "%s/state-XXXXXX", bench.build);
	if (mkdtemp(folder) == NULL)
		die("%s: %s", folder, strerror(errno));
	snprintf(file, sizeof(file), "%s/state", folder);
	snprintf(copy, sizeof(copy), "%s/killed", folder);
	testbed_start_eal(1);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		emit(size->name, "changes without a folder", time_changes(false));
		remove_port();
		emit(size->name, "changes", time_changes(true));
		leave_as_killed();
		emit(size->name, "restore", time_restore());
		remove_port();
		must_system(unlink(file), file);
	}
	must_system(rmdir(folder), folder);
}
