/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * From a device's interrupt lines to the queues that sleep. A ring is unmasked only while it is
 * armed, and its first interrupt disarms it, so a flood raises one.
 */

#include <unistd.h>

#include "mac/queue.h"
#include "xdp/base/error.h"

/* After so many interrupts in a row that no ring claims, the line is taken to be stuck. */
#define UNCLAIMED_MAX 16

static struct mac_line *
line_of(const struct mac_device *device, unsigned int queue)
{
	return &device->bus->lines[device->driver->rx_interrupted != NULL ? 0 : queue];
}

static struct mac_rx_ring *
hardware_of(const struct port_rx_ring *ring)
{
	return ((struct mac_rx_queue *)ring->backend)->ring;
}

static void
disarm(struct port_rx_ring **armed)
{
	struct mac_rx_ring *ring = hardware_of(*armed);

	ring->device->driver->rx_interrupt(ring, false);
	*armed = NULL;
}

static bool
has_armed_ring(const struct mac_line *line)
{
	for (unsigned int i = 0; i < RTE_DIM(line->armed); i++)
		if (line->armed[i] != NULL)
			return true;
	return false;
}

/* Returns whether any ring has claimed the interrupt. */
static bool
wake_rings(struct mac_line *line, bool all)
{
	bool claimed = false;

	for (unsigned int i = 0; i < RTE_DIM(line->armed); i++) {
		struct port_rx_ring *ring = line->armed[i];

		if (ring == NULL ||
		    (!all && !line->device->driver->rx_interrupted(hardware_of(ring))))
			continue;
		disarm(&line->armed[i]);
		port_count(mac_backend_of(ring->port)->interrupt_count, 1);
		port_rx_wake(ring);
		claimed = true;
	}
	return claimed;
}

/* The kernel masks a line when it fires. While nobody sleeps it stays so, and cannot storm. */
static void
unmask_if_wanted(struct mac_line *line)
{
	if (line->masked && has_armed_ring(line)) {
		line->masked = false;
		line->device->bus->ops->unmask_line(line->device->bus, line);
	}
}

static void
handle(struct port_source *source)
{
	struct mac_line *line = container_of(source, struct mac_line, source);
	pthread_mutex_t *lock = &line->device->bus->lines_lock;
	uint64_t count;

	(void)!read(line->file, &count, line->count_size);
	pthread_mutex_lock(lock);
	line->masked = true;

	bool all =
		line->device->driver->rx_interrupted == NULL || ++line->unclaimed > UNCLAIMED_MAX;

	/* An MSI comes only when the first cause appears, so none may be left. */
	while (wake_rings(line, all))
		line->unclaimed = 0;
	unmask_if_wanted(line);
	pthread_mutex_unlock(lock);
}

int
mac_rx_interrupt(struct port_rx_ring *ring, bool on)
{
	const struct mac_backend *backend = mac_backend_of(ring->port);
	struct mac_device *device = backend->device;
	struct mac_line *line = line_of(device, ring->index);
	struct port_rx_ring **armed =
		&line->armed[backend->hardware->index * MAC_QUEUES + ring->index];

	pthread_mutex_lock(&device->bus->lines_lock);
	if (on) {
		*armed = ring;
		device->driver->rx_interrupt(hardware_of(ring), true);
		unmask_if_wanted(line);
	} else if (*armed != NULL) {
		disarm(armed);
	}
	pthread_mutex_unlock(&device->bus->lines_lock);
	return 0;
}

static int
hold(struct mac_line *line, struct mac_device *device)
{
	struct mac_bus *bus = device->bus;

	if (line->holders > 0) {
		line->holders++;
		return 0;
	}
	*line = (struct mac_line){.source.handle = handle, .device = device, .masked = true};

	int result = bus->ops->open_line(bus, line, &device->driver->rx_lines[line - bus->lines]);

	if (result < 0)
		return result;
	result = port_relay_watch(&line->source, line->file);
	if (result < 0)
		bus->ops->close_line(bus, line);
	else
		line->holders = 1;
	return result;
}

static void
release_lines(struct port *port, uint16_t count)
{
	struct mac_device *device = mac_backend_of(port)->device;

	for (uint16_t i = 0; i < count; i++) {
		struct mac_line *line = line_of(device, i);

		mac_rx_interrupt(port_rx_ring(port, i), false);
		if (--line->holders == 0) {
			port_relay_forget(&line->source);
			device->bus->ops->close_line(device->bus, line);
		}
	}
}

int
mac_connect_interrupts(struct port *port)
{
	struct mac_device *device = mac_backend_of(port)->device;

	for (uint16_t i = 0; i < port->rx_ring_count; i++) {
		int result = hold(line_of(device, i), device);

		if (result < 0) {
			release_lines(port, i);
			return result;
		}
	}
	return 0;
}

void
mac_disconnect_interrupts(struct port *port)
{
	release_lines(port, port->rx_ring_count);
}
