/* SPDX-License-Identifier: BSD-3-Clause */

/* The bus of a device that EAL has mapped, which leaves only its interrupt to see to. */

#include <errno.h>

#include <rte_interrupts.h>

#include "mac/bus.h"
#include "xdp/base/error.h"

static int
open_line(struct mac_bus *bus, struct mac_line *line, const struct mac_line_name *name __rte_unused)
{
	/* EAL chooses MSI-X even for a device that has none. */
	if (bus->interrupt == NULL || rte_intr_enable(bus->interrupt) < 0)
		return xdp_fail(ENXIO, "EAL cannot enable the device's interrupt; with vfio-pci, "
				       "give it --vfio-intr=msi");

	enum rte_intr_handle_type type = rte_intr_type_get(bus->interrupt);
	bool is_uio = type == RTE_INTR_HANDLE_UIO || type == RTE_INTR_HANDLE_UIO_INTX;

	line->file = rte_intr_fd_get(bus->interrupt);
	line->count_size = is_uio ? sizeof(uint32_t) : sizeof(uint64_t);
	return 0;
}

static void
unmask_line(struct mac_bus *bus, const struct mac_line *line __rte_unused)
{
	rte_intr_ack(bus->interrupt);
}

static void
close_line(struct mac_bus *bus, const struct mac_line *line __rte_unused)
{
	rte_intr_disable(bus->interrupt);
}

const struct mac_bus_ops mac_mapped_bus = {
	.size = sizeof(struct mac_bus),
	.open_line = open_line,
	.unmask_line = unmask_line,
	.close_line = close_line,
};
