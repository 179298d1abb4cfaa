/* SPDX-License-Identifier: BSD-3-Clause */

/* The hardware's counters, as extended statistics and as parts of the basic ones. */

#include <errno.h>

#include "mac/queue.h"
#include "xdp/base/error.h"

int
mac_counters_open(struct mac_backend *backend)
{
	const struct mac_capabilities *capabilities = &backend->device->capabilities;

	RTE_VERIFY(capabilities->counter_count <= MAC_COUNTERS_MAX);
	for (unsigned int i = 0; i < capabilities->counter_count; i++) {
		backend->xstats[i] =
			port_add_counter(&backend->port, capabilities->counters[i].name);
		if (backend->xstats[i] == NULL)
			return xdp_fail_memory();
	}
	return 0;
}

/* What a broken device says is not added up. */
int
mac_counters_read(struct mac_backend *backend)
{
	const struct mac_driver *driver = backend->device->driver;
	uint64_t counted[MAC_COUNTERS_MAX] = {0};

	if (driver->read_counters == NULL || backend->failed)
		return 0;

	int result = driver->read_counters(backend->hardware, counted);

	if (result == 0)
		result = driver->check(backend->hardware);
	for (size_t i = 0; i < MAC_COUNTERS_MAX && result == 0; i++) {
		backend->totals[i] += counted[i];
		if (counted[i] > 0 &&
		    backend->device->capabilities.counters[i].kind == MAC_COUNTER_RX_PAUSE)
			mac_pause_received(backend);
	}
	return result;
}

static void
set(uint64_t *counter, uint64_t value)
{
	__atomic_store_n(counter, value, __ATOMIC_RELAXED);
}

void
mac_update_counters(struct port *port)
{
	struct mac_backend *backend = mac_backend_of(port);
	const struct mac_capabilities *capabilities = &backend->device->capabilities;
	struct mac_bus *bus = backend->device->bus;
	uint64_t sums[] = {
		[MAC_COUNTER_MISSED] = backend->lost.missed,
		[MAC_COUNTER_RX_ERROR] = backend->lost.rx_errors,
		[MAC_COUNTER_TX_ERROR] =
			__atomic_load_n(&backend->lost.tx_errors, __ATOMIC_RELAXED),
	};

	if (backend->running && mac_counters_read(backend) < 0)
		mac_fail(backend);
	for (unsigned int i = 0; i < capabilities->counter_count; i++) {
		set(backend->xstats[i], backend->totals[i]);
		sums[capabilities->counters[i].kind] += backend->totals[i];
	}
	set(&port->device_counters.missed, sums[MAC_COUNTER_MISSED]);
	set(&port->device_counters.rx_errors, sums[MAC_COUNTER_RX_ERROR]);
	set(&port->device_counters.tx_errors, sums[MAC_COUNTER_TX_ERROR]);
	if (bus->ops->update_counters != NULL)
		bus->ops->update_counters(bus, backend->hardware->index);
}
