/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Registers and DMA through vfio-platform. Each device gets a container of its own, and so an
 * address space in which its memory can be put low enough.
 */

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/vfio.h>

#include "mac/board/board.h"
#include "mac/board/tree.h"
#include "xdp/base/error.h"

/* Above the window that Arm's IOMMUs keep for interrupt messages. */
#define FIRST_ADDRESS 0x10000000

static int
open_group(struct board *board)
{
	struct board_path link = board_follow(board->folder.text, "iommu_group");
	const char *number = basename(link.text);

	if (number[0] == '\0')
		return xdp_fail(ENODEV, "it has no IOMMU group; as root: echo 1 > "
					"/sys/module/vfio/parameters/enable_unsafe_noiommu_mode, "
					"and bind it again");

	struct board_path path = board_path("/dev/vfio/noiommu-%s", number);

	board->bus.translates = !board_exists(path.text, "");
	if (board->bus.translates)
		path = board_path("/dev/vfio/%s", number);
	return board_keep(board, board_open(path.text, 0));
}

static int
open_device(struct board *board, int group)
{
	struct vfio_group_status status = {.argsz = sizeof(status)};
	unsigned long iommu = board->bus.translates ? VFIO_TYPE1v2_IOMMU : VFIO_NOIOMMU_IOMMU;

	if (ioctl(group, VFIO_GROUP_GET_STATUS, &status) < 0 ||
	    !(status.flags & VFIO_GROUP_FLAGS_VIABLE))
		return xdp_fail(EBUSY,
				"its IOMMU group has devices that the kernel drives: unbind all in "
				"%s/iommu_group/devices",
				board->folder.text);
	board->container = board_keep(board, board_open("/dev/vfio/vfio", 0));
	if (board->container < 0)
		return board->container;
	if (ioctl(group, VFIO_GROUP_SET_CONTAINER, &board->container) < 0 ||
	    ioctl(board->container, VFIO_SET_IOMMU, iommu) < 0)
		return xdp_fail(errno,
				"VFIO refuses its IOMMU (%s); as root: modprobe vfio_iommu_type1 "
				"allow_unsafe_interrupts=1",
				strerror(errno));
	board->device =
		board_keep(board, ioctl(group, VFIO_GROUP_GET_DEVICE_FD, board->bus.settings.dev));
	if (board->device < 0)
		return xdp_fail(errno, "VFIO does not hand it over (%s): dmesg says why",
				strerror(errno));
	board->bus.first_address = FIRST_ADDRESS;
	return 0;
}

static int
map_region(struct board *board, unsigned int index, struct mac_region *region)
{
	struct vfio_region_info info = {.argsz = sizeof(info), .index = index};
	uint64_t size;

	if (ioctl(board->device, VFIO_DEVICE_GET_REGION_INFO, &info) < 0 || info.size == 0)
		return xdp_fail(ENXIO, "the device tree gives none");
	if (!tree_register(board->node.text, index, &region->address, &size))
		region->address = 0;
	region->size = info.size;
	board->region_offsets[index] = info.offset;
	/* A region that shares a page with something else costs a system call for each access. */
	if (!(info.flags & VFIO_REGION_INFO_FLAG_MMAP))
		return 0;
	return board_map(board, board->device, info.offset, info.size, &region->memory);
}

int
board_attach_vfio(struct board *board, struct mac_device *device)
{
	int group = open_group(board);
	int result = group < 0 ? group : open_device(board, group);

	for (unsigned int i = 0; i < device->driver->region_count && result == 0; i++) {
		result = map_region(board, i, &device->regions[i]);
		if (result < 0)
			xdp_fail_in(result, "region %u", i);
	}
	return result;
}

uint32_t
board_vfio_read(struct mac_bus *bus, unsigned int region, uint32_t offset, unsigned int width)
{
	const struct board *board = board_of(bus);
	uint32_t value = 0;

	if (pread(board->device, &value, width, board->region_offsets[region] + offset) !=
	    (ssize_t)width)
		return UINT32_MAX;
	return value;
}

void
board_vfio_write(struct mac_bus *bus, unsigned int region, uint32_t offset, unsigned int width,
		 uint32_t value)
{
	const struct board *board = board_of(bus);

	/* Like a store, it has no way to fail: the health check finds a device that is gone. */
	(void)!pwrite(board->device, &value, width, board->region_offsets[region] + offset);
}

/* The IOMMU maps whole pages. */
static uint64_t
page_span(uint64_t address, size_t size)
{
	uint64_t page = getpagesize();

	return RTE_ALIGN_CEIL(address % page + size, page);
}

int
board_vfio_map(struct mac_bus *bus, uint64_t address, void *memory, size_t size,
	       bool cached __rte_unused)
{
	uint64_t lead = address % getpagesize();
	struct vfio_iommu_type1_dma_map map = {
		.argsz = sizeof(map),
		.flags = VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE,
		.vaddr = (uintptr_t)memory - lead,
		.iova = address - lead,
		.size = page_span(address, size),
	};

	if (ioctl(board_of(bus)->container, VFIO_IOMMU_MAP_DMA, &map) == 0)
		return 0;
	return xdp_fail(errno, "the IOMMU does not map %zu KiB (%s)%s", size >> 10, strerror(errno),
			errno == ENOMEM ? ": raise the limit with: ulimit -l unlimited" : "");
}

void
board_vfio_unmap(struct mac_bus *bus, uint64_t address, size_t size)
{
	struct vfio_iommu_type1_dma_unmap unmap = {
		.argsz = sizeof(unmap),
		.iova = address - address % getpagesize(),
		.size = page_span(address, size),
	};

	ioctl(board_of(bus)->container, VFIO_IOMMU_UNMAP_DMA, &unmap);
}
