/* SPDX-License-Identifier: BSD-3-Clause */

#include <endian.h>
#include <string.h>

#include "mac/board/tree.h"

#define DEPTH_MAX 16
#define CELLS_MAX 1024

bool
tree_cell(const char *node, const char *name, uint32_t *value)
{
	uint32_t cell = 0;
	ssize_t length = board_read(node, name, &cell, sizeof(cell));

	*value = length == sizeof(cell) ? be32toh(cell) : 0;
	return length >= 0;
}

const char *
tree_match(const char *node, const char *const *wanted)
{
	char list[512] = "";
	ssize_t length = board_read(node, "compatible", list, sizeof(list) - 1);

	for (; *wanted != NULL; wanted++)
		for (ssize_t at = 0; at < length; at += strlen(list + at) + 1)
			if (strcmp(list + at, *wanted) == 0)
				return *wanted;
	return NULL;
}

static bool
find_phandle(const char *node, uint32_t wanted, unsigned int depth, struct board_path *found)
{
	uint32_t phandle;

	if (tree_cell(node, "phandle", &phandle) && phandle == wanted) {
		*found = board_path("%s", node);
		return true;
	}

	DIR *folder = depth < DEPTH_MAX ? board_list(node) : NULL;
	const struct dirent *entry;
	bool done = false;

	while (folder != NULL && !done && (entry = readdir(folder)) != NULL) {
		if (entry->d_name[0] == '.' || entry->d_type == DT_REG || entry->d_type == DT_LNK)
			continue;

		struct board_path child = board_path("%s/%s", node, entry->d_name);

		done = find_phandle(child.text, wanted, depth + 1, found);
	}
	if (folder != NULL)
		closedir(folder);
	return done;
}

struct board_path
tree_reference(const char *node, const char *name, const char *top)
{
	struct board_path found = {""};
	uint32_t phandle;

	if (tree_cell(node, name, &phandle))
		find_phandle(top, phandle, 0, &found);
	return found;
}

/* Returns false at the root. */
static bool
ascend(struct board_path *node)
{
	char *slash = strrchr(node->text, '/');

	if (slash == NULL || strlen(node->text) <= strlen(TREE_ROOT))
		return false;
	*slash = '\0';
	return true;
}

bool
tree_is_coherent(const char *node)
{
	struct board_path at = board_path("%s", node);

	do {
		if (board_exists(at.text, "dma-noncoherent"))
			return false;
		if (board_exists(at.text, "dma-coherent"))
			return true;
	} while (ascend(&at));
	return false;
}

static uint32_t
cell_count(const char *node, const char *name, uint32_t fallback)
{
	uint32_t count;

	return tree_cell(node, name, &count) && count <= 4 ? count : fallback;
}

/* A property, read from the front as numbers of so many cells each. */
struct cells {
	uint32_t data[CELLS_MAX];
	size_t count;
	size_t next;
};

static bool
load(struct cells *cells, const char *node, const char *name)
{
	ssize_t length = board_read(node, name, cells->data, sizeof(cells->data));

	cells->count = length > 0 ? length / sizeof(uint32_t) : 0;
	cells->next = 0;
	return length >= 0;
}

static bool
take(struct cells *cells, uint32_t count, uint64_t *number)
{
	if (count == 0 || cells->next + count > cells->count)
		return false;
	for (*number = 0; count > 0; count--)
		*number = *number << 32 | be32toh(cells->data[cells->next++]);
	return true;
}

/* From the address space of a bus into that of its parent. */
static bool
translate(const char *bus, const char *parent, uint64_t *address)
{
	uint32_t child_cells = cell_count(bus, "#address-cells", 2);
	uint32_t parent_cells = cell_count(parent, "#address-cells", 2);
	uint32_t size_cells = cell_count(bus, "#size-cells", 1);
	struct cells ranges;
	uint64_t from;
	uint64_t to;
	uint64_t size;

	if (!load(&ranges, bus, "ranges"))
		return false;
	while (take(&ranges, child_cells, &from) && take(&ranges, parent_cells, &to) &&
	       take(&ranges, size_cells, &size)) {
		if (*address - from < size) {
			*address += to - from;
			return true;
		}
	}
	return ranges.count == 0;
}

bool
tree_register(const char *node, unsigned int index, uint64_t *address, uint64_t *size)
{
	struct board_path bus = board_path("%s", node);
	struct cells reg;

	if (!load(&reg, node, "reg") || !ascend(&bus))
		return false;
	for (unsigned int i = 0; i <= index; i++)
		if (!take(&reg, cell_count(bus.text, "#address-cells", 2), address) ||
		    !take(&reg, cell_count(bus.text, "#size-cells", 1), size))
			return false;
	for (struct board_path parent = bus; ascend(&parent); bus = parent)
		if (!translate(bus.text, parent.text, address))
			return false;
	return true;
}
