/* SPDX-License-Identifier: BSD-3-Clause */

#include "xdp/maps/shared.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "xdp/base/error.h"
#include "xdp/maps/storage.h"

void *
map_file_block(struct xdpmd_map *map, size_t size)
{
	/* Tools tell a map's descriptor by this name. */
	int file = memfd_create("bpf-map", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *block = MAP_FAILED;

	/* Past the end of a file that had been cut short, a burst would get SIGBUS. */
	if (file >= 0 && ftruncate(file, size) == 0 &&
	    fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
		block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (block == MAP_FAILED) {
		xdp_fail(errno, "it gets no memory that can be shared: %s", strerror(errno));
		if (file >= 0)
			close(file);
		return NULL;
	}
	map->has_file = true;
	map->file = file;
	return block;
}

int
xdp_map_share(const struct xdpmd_map *map)
{
	if (!map->has_file)
		return xdp_fail(MAP_ENOTSUPP, "map %s cannot be mapped", map->name);

	int fd = fcntl(map->file, F_DUPFD_CLOEXEC, 0);

	return fd >= 0 ? fd : xdp_fail(errno, "map %s: %s", map->name, strerror(errno));
}

/* A mapping from before the seal can still write the file, and proofs will rest on these bytes. */
static bool
leave_file(struct xdpmd_map *map)
{
	const size_t size = map->storage_size;
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED)
		return false;
	memcpy(copy, map->storage, size);
	if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, map->storage) != MAP_FAILED)
		return true;
	munmap(copy, size);
	return false;
}

int
xdp_map_seal(struct xdpmd_map *map, uint32_t references)
{
	if (map->attr.lock_end != 0 || map->attr.timer_end != 0)
		return xdp_fail(MAP_ENOTSUPP, "map %s has a lock or a timer", map->name);
	if (map->frozen || __atomic_exchange_n(&map->sealed, true, __ATOMIC_SEQ_CST))
		return xdp_fail(EPERM, "map %s is read-only", map->name);
	if (map->has_file)
		fcntl(map->file, F_ADD_SEALS, F_SEAL_FUTURE_WRITE);

	/*
	 * Whoever changes or compiles with a map has a reference first. So with no other reference,
	 * no change is under way, and all later ones see the seal.
	 */
	if ((map->attr.flags & BPF_F_RDONLY_PROG) && map->attr.type == BPF_MAP_TYPE_ARRAY &&
	    LOAD(&map->resource.references, SEQ_CST) == references &&
	    (!map->has_file || leave_file(map)))
		xdp_map_freeze(map);
	return 0;
}
