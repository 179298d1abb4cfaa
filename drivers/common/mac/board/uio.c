/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers through UIO. */

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "mac/board/board.h"
#include "xdp/base/error.h"

/* "uio3" */
static struct board_path
find_name(const struct board *board)
{
	struct board_path folder = board_path("%s/uio", board->folder.text);
	struct board_path name = {""};
	DIR *list = board_list(folder.text);
	const struct dirent *entry;

	while (list != NULL && (entry = readdir(list)) != NULL)
		if (strncmp(entry->d_name, "uio", strlen("uio")) == 0)
			name = board_path("%s", entry->d_name);
	if (list != NULL)
		closedir(list);
	return name;
}

static int
map_region(struct board *board, int file, const char *name, unsigned int index,
	   struct mac_region *region)
{
	struct board_path map = board_path("%s/uio/%s/maps/map%u", board->folder.text, name, index);
	uint64_t page = getpagesize();
	uint64_t address;
	uint64_t size;
	uint64_t offset;

	if (!board_read_number(map.text, "addr", &address) ||
	    !board_read_number(map.text, "size", &size))
		return xdp_fail(ENXIO, "the device tree gives none");

	/* Newer kernels show whole pages and an offset, and older ones the exact range. */
	if (address % page == 0 && board_read_number(map.text, "offset", &offset) &&
	    offset < RTE_MIN(page, size)) {
		address += offset;
		size -= offset;
	}
	region->address = address;
	region->size = size;
	return board_map(board, file, index * page + address % page, size, &region->memory);
}

int
board_attach_uio(struct board *board, struct mac_device *device)
{
	struct board_path name = find_name(board);
	struct board_path path = board_path("/dev/%s", name.text);
	int file = board_keep(board, board_open(path.text, 0));

	if (file < 0)
		return file;
	board->uio = file;
	/* UIO itself would let two processes drive the device. */
	if (flock(file, LOCK_EX | LOCK_NB) < 0)
		return xdp_fail(EBUSY, "%s is in use: find by what with: sudo fuser -v %s",
				path.text, path.text);
	for (unsigned int i = 0; i < device->driver->region_count; i++) {
		int result = map_region(board, file, name.text, i, &device->regions[i]);

		if (result < 0)
			return xdp_fail_in(result, "region %u", i);
	}
	return 0;
}
