/* SPDX-License-Identifier: BSD-3-Clause */

/* What else a client does with descriptors: rights, copies, /proc and mappings. */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "calls.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)

static bool
is_called(int fd, const char *expected)
{
	char path[64], text[64] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return readlink(path, text, sizeof(text) - 1) > 0 && strcmp(text, expected) == 0;
}

static bool
has_line(int fd, const char *line)
{
	char path[64], text[4096] = "";

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);

	int file = open(path, O_RDONLY);
	bool found = read(file, text, sizeof(text) - 1) > 0 && strstr(text, line) != NULL;

	close(file);
	return found;
}

static void
try_rights(void)
{
	int map = CREATE(HASH, 4, 4, 2, 0);
	int reader = BPF(MAP_GET_FD_BY_ID, .map_id = id_of(map), .open_flags = BPF_F_RDONLY);
	int writer = BPF(MAP_GET_FD_BY_ID, .map_id = id_of(map), .open_flags = BPF_F_WRONLY);
	struct bpf_map_info info = {0};

	topic("rights");
	expect("the writer updates", put(writer, 1, 10), 0);
	expect("the writer looks up", get(writer, 1), -EPERM);
	expect("the writer lists", BPF(MAP_GET_NEXT_KEY, .map_fd = writer, .next_key = AT(U32(0))),
	       -EPERM);
	expect("the reader looks up", get(reader, 1), 10);
	expect("the reader updates", put(reader, 1, 11), -EPERM);
	expect("the reader deletes", erase(reader, U32(1)), -EPERM);
	expect("the reader freezes", BPF(MAP_FREEZE, .map_fd = reader), -EPERM);
	expect("the reader's copy updates", put(dup(reader), 1, 11), -EPERM);
	expect("the first still updates", put(map, 1, 12), 0);
	expect("mode of the first", fcntl(map, F_GETFL) & O_ACCMODE, O_RDWR);
	expect("mode of the reader", fcntl(reader, F_GETFL) & O_ACCMODE, O_RDONLY);
	expect("mode of the writer", fcntl(writer, F_GETFL) & O_ACCMODE, O_WRONLY);
	expect("both",
	       BPF(MAP_GET_FD_BY_ID, .map_id = id_of(map),
		   .open_flags = BPF_F_RDONLY | BPF_F_WRONLY),
	       -EINVAL);
	map = CREATE(ARRAY, 4, 4, 1, BPF_F_RDONLY);
	expect("made read-only", put(map, 0, 1), -EPERM);
	get_info(map, &info, sizeof(info));
	expect("that is no flag of the map", info.map_flags, 0);
}

static void
try_copies(void)
{
	int map = CREATE(ARRAY, 4, 4, 1, 0), status = -1;
	uint32_t id = id_of(map);

	topic("descriptor");
	expect("closes on exec", fcntl(map, F_GETFD), FD_CLOEXEC);
	expect("moved", dup2(map, 500), 500);
	close(map);
	expect("the copy works", put(500, 0, 1), 0);
	expect("the original", get(map, 0), -EBADF);
	expect("the lowest is used again", CREATE(ARRAY, 4, 4, 1, 0) == map, true);
	expect("for another map", get(map, 0), 0);
	if (fork() == 0)
		_exit(put(500, 0, 2) != 0);
	wait(&status);
	expect("a child updates", status, 0);
	expect("the parent sees it", get(500, 0), 2);
	expect("replaced by another file", dup2(other_fd, 500) == 500 ? get(500, 0) : 0, -EINVAL);
	expect_soon("the map ends with the last", find_map, id, -ENOENT);
}

static void
try_proc(void)
{
	int map = CREATE(HASH, 4, 12, 7, BPF_F_NO_PREALLOC), program = returning(XDP_PASS);

	topic("/proc");
	expect("link of a map", is_called(map, "anon_inode:bpf-map"), true);
	expect("link of a program", is_called(program, "anon_inode:bpf-prog"), true);
	expect("link of BTF", is_called(load_btf(), "anon_inode:btf"), true);
	expect("link of another file", is_called(other_fd, "/dev/null"), true);
	expect("shape",
	       has_line(map, "\nmap_type:\t1\nkey_size:\t4\nvalue_size:\t12\nmax_entries:\t7\nmap_"
			     "flags:\t0x1\n"),
	       true);
	expect("not frozen", has_line(map, "\nfrozen:\t0\n"), true);
	BPF(MAP_FREEZE, .map_fd = map);
	expect("frozen", has_line(map, "\nfrozen:\t1\n"), true);
	expect("program", has_line(program, "\nprog_type:\t6\nprog_jited:\t1\nprog_tag:\t"), true);
}

void
try_descriptors(void)
{
	try_rights();
	try_copies();
	try_proc();
}

static void
try_mapped_array(void)
{
	int map = CREATE(ARRAY, 4, 4, 4, BPF_F_MMAPABLE);
	uint32_t id = id_of(map), *words, *other;

	topic("mapped array");
	put(map, 1, 10);
	expect("too much", map_memory(map, 2 * PAGE, READ_WRITE, &words), -EINVAL);
	expect("map", map_memory(map, PAGE, READ_WRITE, &words), 0);
	if (words == NULL)
		return;
	expect("values are padded to 8 bytes", words[2], 10);
	put(map, 0, 5);
	expect("sees an update", words[0], 5);
	words[6] = 30;
	expect("a look-up sees a store", get(map, 3), 30);
	close(map);
	map = expect_fd("the mapping holds the map",
			BPF(MAP_GET_FD_BY_ID, .map_id = id, .open_flags = BPF_F_RDONLY));
	expect("writable, by a reader", map_memory(map, PAGE, READ_WRITE, &other), -EACCES);
	close(map);
	munmap(words, PAGE);
	expect_soon("the map ends with the mapping", find_map, id, -ENOENT);
}

static void
try_mapped_variables(void)
{
	int data = CREATE(ARRAY, 4, 8, 1, BPF_F_MMAPABLE);
	int constants = CREATE(ARRAY, 4, 4, 1, BPF_F_MMAPABLE | BPF_F_RDONLY_PROG);
	int program = LOAD(MAP_VALUE(1, data, 0), STORE_WORD(1, 4, 7), LOAD_WORD(0, 1, 0), EXIT);
	uint32_t *words;

	topic("mapped variables");
	expect("map", map_memory(data, PAGE, READ_WRITE, &words), 0);
	if (words == NULL)
		return;
	words[0] = XDP_TX;
	expect("a program sees a store", verdict_of(program), XDP_TX);
	expect("and stores", words[1], 7);
	munmap(words, PAGE);
	expect("freeze once they are unmapped", BPF(MAP_FREEZE, .map_fd = data), 0);
	expect("writable once frozen", map_memory(data, PAGE, READ_WRITE, &words), -EPERM);

	topic("mapped constants");
	expect("writable", map_memory(constants, PAGE, READ_WRITE, &words), -EACCES);
	put(constants, 0, XDP_DROP);
	expect("readable", map_memory(constants, PAGE, PROT_READ, &words) ?: (long)words[0],
	       XDP_DROP);
	expect("freeze", BPF(MAP_FREEZE, .map_fd = constants), 0);
	/* The verifier's proofs rest on these bytes. */
	expect("a write", pwrite(constants, U32(XDP_TX), 4, 0) < 0, true);
	if (words != NULL && mprotect(words, PAGE, READ_WRITE) == 0)
		words[0] = XDP_TX;
	expect("unchanged", get(constants, 0), XDP_DROP);
	expect("a program reads",
	       verdict_of(LOAD(MAP_VALUE(1, constants, 0), LOAD_WORD(0, 1, 0), EXIT)), XDP_DROP);
	expect("a program writes",
	       LOAD(MAP_VALUE(1, constants, 0), STORE_WORD(1, 0, 1), MOVE(0, 0), EXIT), -EACCES);
}

void
try_mappings(void)
{
	int ring = CREATE(RINGBUF, 0, 0, PAGE, 0), array = CREATE(ARRAY, 4, 4, 1, BPF_F_MMAPABLE);
	void *memory;

	try_mapped_array();
	try_mapped_variables();
	topic("mapping");
	map_memory(array, PAGE, READ_WRITE, &memory);
	expect("freeze while it is writable", BPF(MAP_FREEZE, .map_fd = array), -EBUSY);
	expect("a plain array", map_memory(CREATE(ARRAY, 4, 4, 1, 0), PAGE, PROT_READ, &memory),
	       -EINVAL);
	expect("a hash", map_memory(CREATE(HASH, 4, 4, 1, 0), PAGE, PROT_READ, &memory), -ENOTSUPP);
	expect("a ring's consumer page", map_memory(ring, PAGE, READ_WRITE, &memory), 0);
	expect("all of a ring, writable", map_memory(ring, 4 * PAGE, READ_WRITE, &memory), -EPERM);
	expect("all of a ring", map_memory(ring, 4 * PAGE, PROT_READ, &memory), 0);
}
