/* SPDX-License-Identifier: BSD-3-Clause */

/* Which memory a board's device can use, and how it is kept coherent. */

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include <rte_eal.h>

#include "mac/board/board.h"
#include "mac/board/tree.h"
#include "mac/cache.h"
#include "xdp/base/error.h"

#define RESERVED_MEMORY TREE_ROOT "/reserved-memory"

/* The kernel gives an uncached mapping only of memory that it has none of itself. */
static int
map_reserved(struct board *board, const char *name)
{
	struct board_path node = board_path(RESERVED_MEMORY "/%s", name);
	struct mac_dma *uncached = &board->bus.uncached;
	uint64_t size;

	if (strchr(name, '/') != NULL || !tree_register(node.text, 0, &uncached->address, &size))
		return xdp_fail(ENOENT,
				"no node with that name and a reg property in " RESERVED_MEMORY);
	if (!board_exists(node.text, "no-map"))
		return xdp_fail(EINVAL, "add no-map to its node in the device tree");

	int file = board_keep(board, board_open("/dev/mem", O_SYNC));
	struct flock range = {.l_type = F_WRLCK, .l_start = uncached->address, .l_len = size};

	if (file < 0)
		return file;
	if (fcntl(file, F_OFD_SETLK, &range) < 0 && (errno == EAGAIN || errno == EACCES))
		return xdp_fail(EBUSY, "another device uses it: reserve a range for each");
	uncached->size = size;
	return board_map(board, file, uncached->address, size, &uncached->memory);
}

static enum mac_coherence
choose_coherence(const struct board *board)
{
	if (board->bus.settings.bounce)
		return MAC_BOUNCED;
	/* VFIO accepts no IOMMU that is not coherent, and ACPI's platforms promise it. */
	if (board->bus.translates || board->node.text[0] == '\0' ||
	    tree_is_coherent(board->node.text))
		return MAC_COHERENT;
	return MAC_CACHE_INSTRUCTIONS ? MAC_MAINTAINED : MAC_BOUNCED;
}

int
board_set_up_dma(struct board *board)
{
	struct mac_bus *bus = &board->bus;
	const char *reserved = bus->settings.dma_memory;

	bus->coherence = choose_coherence(board);
	if (bus->translates)
		return reserved[0] == '\0' && !bus->settings.bounce
			       ? 0
			       : xdp_fail(EINVAL, "behind an IOMMU it has no use for dma_memory= "
						  "or bounce=");
	if (bus->coherence == MAC_BOUNCED && reserved[0] == '\0')
		return xdp_fail(ENOTSUP,
				"%s, so it needs uncached memory: give dma_memory=NAME, a no-map "
				"node in " RESERVED_MEMORY,
				bus->settings.bounce ? "bounce=1 is given"
						     : "it is not dma-coherent and this CPU has no "
						       "cache instructions for it");
	if (bus->coherence != MAC_BOUNCED && rte_eal_iova_mode() != RTE_IOVA_PA)
		return xdp_fail(ENOTSUP,
				"without an IOMMU it needs physical addresses: run as root with "
				"hugepages and --iova-mode=pa, or give bounce=1,dma_memory=NAME");
	if (reserved[0] == '\0')
		return 0;

	int result = map_reserved(board, reserved);

	return result < 0 ? xdp_fail_in(result, "dma_memory=%s", reserved) : 0;
}
