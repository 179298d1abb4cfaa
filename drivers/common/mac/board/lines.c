/* SPDX-License-Identifier: BSD-3-Clause */

/* A platform device's interrupts, through VFIO or UIO. */

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/vfio.h>

#include "mac/board/board.h"
#include "xdp/base/error.h"

/* Where the interrupt comes in the device's list. */
static int
find_index(const struct board *board, const struct mac_line_name *name)
{
	char names[512];
	ssize_t length =
		board->node.text[0] != '\0' && name->text != NULL
			? board_read(board->node.text, "interrupt-names", names, sizeof(names) - 1)
			: -1;

	if (length <= 0)
		return name->number;
	names[length] = '\0';
	for (int index = 0, at = 0; at < length; index++, at += strlen(&names[at]) + 1)
		if (strcmp(&names[at], name->text) == 0)
			return index;
	return xdp_fail(ENXIO, "the device's interrupt-names lack \"%s\"", name->text);
}

/* With `event` -1, the action needs none, or the trigger is taken away. */
static int
set_irq(const struct board *board, unsigned int index, uint32_t action, int event)
{
	union {
		struct vfio_irq_set set;
		uint8_t bytes[sizeof(struct vfio_irq_set) + sizeof(int32_t)];
	} request = {.set = {
			     .argsz = sizeof(request),
			     .flags = action | (action == VFIO_IRQ_SET_ACTION_TRIGGER
							? VFIO_IRQ_SET_DATA_EVENTFD
							: VFIO_IRQ_SET_DATA_NONE),
			     .index = index,
			     .count = 1,
		     }};

	memcpy(&request.bytes[sizeof(request.set)], &event, sizeof(int32_t));
	return ioctl(board->device, VFIO_DEVICE_SET_IRQS, &request);
}

static int
open_vfio(const struct board *board, struct mac_line *line)
{
	struct vfio_irq_info info = {.argsz = sizeof(info), .index = line->index};

	if (ioctl(board->device, VFIO_DEVICE_GET_IRQ_INFO, &info) < 0 || info.count == 0)
		return xdp_fail(ENXIO, "the firmware gives the device no interrupt %u",
				line->index);
	line->is_edge = !(info.flags & VFIO_IRQ_INFO_AUTOMASKED);
	line->count_size = sizeof(eventfd_t);
	line->file = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (line->file >= 0 &&
	    set_irq(board, line->index, VFIO_IRQ_SET_ACTION_TRIGGER, line->file) == 0)
		return 0;

	int result = xdp_fail(errno, "VFIO does not hand over interrupt %u: %s", line->index,
			      strerror(errno));

	if (line->file >= 0)
		close(line->file);
	return result;
}

static bool
switch_uio(const struct board *board, int32_t on)
{
	return write(board->uio, &on, sizeof(on)) == sizeof(on);
}

static int
open_uio(const struct board *board, struct mac_line *line, const struct mac_line_name *name)
{
	if (line->index != 0)
		return xdp_fail(
			ENXIO,
			"UIO offers only a device's first interrupt, and \"%s\" is number %u: "
			"use vfio-platform, or list it first in the device tree",
			name->text, line->index + 1);
	if (!switch_uio(board, false))
		return xdp_fail(ENXIO, "UIO has no interrupt for the device: %s", strerror(errno));
	line->file = board->uio;
	line->count_size = sizeof(int32_t);
	return 0;
}

int
board_open_line(struct mac_bus *bus, struct mac_line *line, const struct mac_line_name *name)
{
	const struct board *board = board_of(bus);
	int index = find_index(board, name);

	if (index < 0)
		return index;
	line->index = index;
	return board->device >= 0 ? open_vfio(board, line) : open_uio(board, line, name);
}

void
board_unmask_line(struct mac_bus *bus, const struct mac_line *line)
{
	const struct board *board = board_of(bus);

	if (board->device < 0)
		switch_uio(board, true);
	else if (!line->is_edge)
		set_irq(board, line->index, VFIO_IRQ_SET_ACTION_UNMASK, -1);
}

void
board_close_line(struct mac_bus *bus, const struct mac_line *line)
{
	const struct board *board = board_of(bus);

	if (board->device < 0) {
		switch_uio(board, false);
		return;
	}
	set_irq(board, line->index, VFIO_IRQ_SET_ACTION_TRIGGER, -1);
	close(line->file);
}
