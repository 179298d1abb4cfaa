/* SPDX-License-Identifier: BSD-3-Clause */

/* Pins, ids and information. */

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "calls.h"

static long
pin(int fd, const void *path)
{
	return BPF(OBJ_PIN, .pathname = AT(path), .bpf_fd = fd);
}

static long
open_pin(const void *path, uint32_t flags)
{
	return BPF(OBJ_GET, .pathname = AT(path), .file_flags = flags);
}

static long
pinned_value(const char *path)
{
	int map = open_pin(path, 0);
	long value = map < 0 ? map : get(map, 0);

	close(map);
	return value;
}

static void
try_wrong_pins(int map)
{
	char *endless = (char *)unmapped - PAGE;

	topic("wrong pin");
	expect("again", pin(map, PINS "map"), -EEXIST);
	expect("in no folder", pin(map, PINS "absent/map"), -ENOENT);
	expect("below a pin", pin(map, PINS "map/map"), -ENOTDIR);
	expect("with a dot", pin(map, PINS "a.b"), -EPERM);
	expect("outside bpffs", pin(map, "outside"), -EPERM);
	expect("which leaves no file", checked(access("outside", F_OK)), -ENOENT);
	expect("empty path", pin(map, ""), -ENOENT);
	expect("unmapped path", pin(map, unmapped), -EFAULT);
	memset(endless, 'a', PAGE);
	expect("endless path", pin(map, endless), -ENAMETOOLONG);
	expect("closed descriptor", pin(CLOSED_FD, PINS "other"), -EINVAL);
	expect("other descriptor", pin(other_fd, PINS "other"), -EINVAL);
	expect("BTF", pin(load_btf(), PINS "other"), -EINVAL);
	expect("flag",
	       BPF(OBJ_PIN, .pathname = AT(PINS "other"), .bpf_fd = map,
		   .file_flags = BPF_F_RDONLY),
	       -EINVAL);
	expect("get an absent one", open_pin(PINS "other", 0), -ENOENT);
	expect("get a folder", open_pin(PINS, 0), -EACCES);
	expect("get another file", open_pin("/dev/null", 0), -EACCES);
	expect("get with an unknown flag", open_pin(PINS "map", 1), -EINVAL);
	expect("get with a descriptor", BPF(OBJ_GET, .pathname = AT(PINS "map"), .bpf_fd = map),
	       -EINVAL);
}

static void
try_paths(uint32_t id)
{
	topic("path of a pin");
	expect("folder", checked(mkdir(PINS "folder", 0700)), 0);
	expect("rename", checked(rename(PINS "map", PINS "folder/moved")), 0);
	expect("old name", pinned_value(PINS "map"), -ENOENT);
	expect("new name", pinned_value(PINS "folder//../folder/moved"), 42);
	expect("symbolic link",
	       checked(symlink("folder/moved", PINS "symbolic")) ?: pinned_value(PINS "symbolic"),
	       42);
	expect("relative", checked(chdir(PINS "folder")) ?: pinned_value("moved"), 42);
	memcpy(unmapped - 6, "moved", 6);
	expect("up to the end of a page", pinned_value((char *)unmapped - 6), 42);
	expect("hard link", checked(link("moved", "second")), 0);
	expect("unlink one", checked(unlink("moved")) ?: pinned_value("second"), 42);

	int map = open_pin("second", 0);

	expect("unlink the other", checked(unlink("second")) ?: get(map, 0), 42);
	expect("pin again, by a relative path", pin(map, "third"), 0);
	close(map);
	expect("it lives", pinned_value(PINS "folder/third"), 42);
	unlink("third");
	expect_soon("it ends with its pin", find_map, id, -ENOENT);
}

void
try_pins(void)
{
	int map = CREATE(ARRAY, 4, 4, 1, 0), program = returning(XDP_TX);
	uint32_t id = id_of(map), program_id = id_of(program);
	struct statfs system = {0};
	struct stat file = {0};

	topic("pin");
	put(map, 0, 42);
	expect("statfs", checked(statfs(PINS, &system)) ?: (uint32_t)system.f_type == BPF_FS_MAGIC,
	       true);
	system.f_type = 0;
	expect("fstatfs",
	       checked(fstatfs(open(PINS, O_RDONLY), &system))
		       ?: (uint32_t)system.f_type == BPF_FS_MAGIC,
	       true);
	expect("statfs elsewhere",
	       checked(statfs("/proc", &system)) ?: system.f_type == PROC_SUPER_MAGIC, true);
	expect("a map", pin(map, PINS "map"), 0);
	expect("mode", checked(stat(PINS "map", &file)) ?: (long)file.st_mode, S_IFREG | 0600);
	try_wrong_pins(map);
	close(map);

	topic("pinned map");
	map = expect_fd("get", open_pin(PINS "map", BPF_F_RDONLY));
	expect("the same", id_of(map) == id, true);
	expect("read-only", put(map, 0, 1), -EPERM);
	close(map);
	try_paths(id);

	topic("pinned program");
	expect("pin", pin(program, PINS "program"), 0);
	close(program);
	program = expect_fd("get", open_pin(PINS "program", 0));
	expect("runs", verdict_of(program), XDP_TX);
	close(program);
	expect("another over it",
	       pin(CREATE(ARRAY, 4, 4, 1, 0), PINS "new")
		       ?: checked(rename(PINS "new", PINS "program")),
	       0);
	expect_soon("it ends", find_program, program_id, -ENOENT);
}

/* The kernel's ids are the machine's, so others may lie between ours. */
static void
try_kind(const char *name, int next_command, int open_command, uint32_t id)
{
	union bpf_attr walk = {.start_id = 0};
	long result;
	int found = 0;

	topic(name);
	while ((result = call(next_command, &walk)) == 0 && walk.next_id > walk.start_id) {
		found += walk.next_id == id;
		walk.start_id = walk.next_id;
	}
	expect("the list ends", result, -ENOENT);
	expect("is listed", found, 1);
	expect("after the highest", call(next_command, &(union bpf_attr){.start_id = INT32_MAX}),
	       -EINVAL);
	accepts("open", call(open_command, &(union bpf_attr){.start_id = id}));
	expect("open 0", call(open_command, &(union bpf_attr){.start_id = 0}), -ENOENT);
	expect("open an absent one", call(open_command, &(union bpf_attr){.start_id = ABSENT_ID}),
	       -ENOENT);
}

void
try_ids(void)
{
	int map = CREATE(ARRAY, 4, 4, 1, 0), bound = CREATE(ARRAY, 4, 4, 1, 0);
	int program = LOAD(MAP_VALUE(1, map, 0), LOAD_WORD(0, 1, 0), EXIT);
	uint32_t map_id = id_of(map), bound_id = id_of(bound), program_id = id_of(program);
	int link = BPF(LINK_CREATE, .link_create = {.prog_fd = program,
						    .target_ifindex = ports[0],
						    .attach_type = BPF_XDP});
	struct bpf_btf_info btf = {0};

	get_info(load_btf(), &btf, sizeof(btf));
	try_kind("map id", BPF_MAP_GET_NEXT_ID, BPF_MAP_GET_FD_BY_ID, map_id);
	try_kind("program id", BPF_PROG_GET_NEXT_ID, BPF_PROG_GET_FD_BY_ID, program_id);
	try_kind("link id", BPF_LINK_GET_NEXT_ID, BPF_LINK_GET_FD_BY_ID, id_of(link));
	try_kind("BTF id", BPF_BTF_GET_NEXT_ID, BPF_BTF_GET_FD_BY_ID, btf.id);

	topic("bind");
	expect("a map", BPF(PROG_BIND_MAP, .prog_bind_map = {program, bound}), 0);
	expect("again", BPF(PROG_BIND_MAP, .prog_bind_map = {program, bound}), 0);
	expect("flag", BPF(PROG_BIND_MAP, .prog_bind_map = {program, bound, 1}), -EINVAL);
	expect("a program", BPF(PROG_BIND_MAP, .prog_bind_map = {program, program}), -EINVAL);

	topic("lifetime");
	close(map);
	close(bound);
	close(program);
	expect("a link holds its program", find_program(program_id), 0);
	expect("a program holds its map", find_map(map_id), 0);
	expect("and a bound one", find_map(bound_id), 0);
	close(link);
	expect_soon("the program ends", find_program, program_id, -ENOENT);
	expect_soon("its map ends", find_map, map_id, -ENOENT);
	expect_soon("the bound one ends", find_map, bound_id, -ENOENT);
	expect("an id is not used again", id_of(CREATE(ARRAY, 4, 4, 1, 0)) > bound_id, true);
}

static void
try_info_lengths(const char *name, int fd)
{
	uint8_t bytes[1024] = {[8] = 0xaa};

	topic(name);
	expect("none", get_info(fd, NULL, 0), 0);
	expect("short", get_info(fd, bytes, 8), 8);
	expect("the byte after it", bytes[8], 0xaa);
	memset(bytes, 0, sizeof(bytes));

	long length = get_info(fd, bytes, sizeof(bytes));

	expect("long", length > 8 && length < (long)sizeof(bytes), true);
	memset(bytes, 0, sizeof(bytes));
	bytes[sizeof(bytes) - 1] = 1;
	expect("a tail that is not zero", get_info(fd, bytes, sizeof(bytes)), -E2BIG);
	expect("more than a page", get_info(fd, bytes, PAGE + 1), -E2BIG);
	expect("unmapped", get_info(fd, unmapped, 8), -EFAULT);
	expect("read-only", get_info(fd, (void *)read_only, 8), -EFAULT);
}

static void
try_program_info(int first, int second)
{
	int btf = load_btf();
	int program =
		BPF(PROG_LOAD, XDP,
		    CODE(MAP_FD(1, second), MAP_FD(1, first), MAP_FD(1, second), MOVE(0, 2), EXIT),
		    .prog_name = "short_name", .prog_btf_fd = btf,
		    .func_info = AT(U32(0, TYPE_FUNCTION)), .func_info_rec_size = 8,
		    .func_info_cnt = 1);
	uint32_t ids[3] = {0}, function[2] = {9, 9};
	struct bpf_prog_info info = {.nr_map_ids = 1, .map_ids = AT(ids)}, twin = {0}, other = {0};

	try_info_lengths("length of a program's info", program);
	topic("program info");
	get_info(program, &info, sizeof(info));
	expect("type", info.type, BPF_PROG_TYPE_XDP);
	expect("name", strcmp(info.name, "short_name"), 0);
	expect("GPL", info.gpl_compatible, true);
	expect("owner", info.created_by_uid, 0);
	expect("has a time, code and BTF",
	       info.load_time && info.jited_prog_len && info.xlated_prog_len && info.btf_id, true);
	expect("maps", info.nr_map_ids, 2);
	expect("room for one", ids[0] == id_of(second) && ids[1] == 0, true);
	info = (struct bpf_prog_info){.nr_map_ids = 3,
				      .map_ids = AT(ids),
				      .nr_func_info = 1,
				      .func_info_rec_size = 8,
				      .func_info = AT(function)};
	get_info(program, &info, sizeof(info));
	expect("room for three", ids[1] == id_of(first) && ids[2] == 0, true);
	expect("function", function[0] == 0 && function[1] == TYPE_FUNCTION, true);
	info = (struct bpf_prog_info){.nr_map_ids = 1, .map_ids = AT(unmapped)};
	expect("maps into unmapped memory", get_info(program, &info, sizeof(info)), -EFAULT);

	info = (struct bpf_prog_info){0};
	get_info(LOAD(MAP_FD(1, first), MOVE(0, 2), EXIT), &info, sizeof(info));
	get_info(LOAD(MAP_FD(1, second), MOVE(0, 2), EXIT), &twin, sizeof(twin));
	get_info(BPF(PROG_LOAD, .prog_type = BPF_PROG_TYPE_XDP, .license = AT("BSD"), RETURNING(2)),
		 &other, sizeof(other));
	expect("a tag ignores maps", memcmp(info.tag, twin.tag, sizeof(info.tag)) == 0, true);
	expect("but not code", memcmp(info.tag, other.tag, sizeof(info.tag)) != 0, true);
	expect("another licence", other.gpl_compatible, false);
}

void
try_info(void)
{
	int map = BPF(MAP_CREATE, SHAPE(LPM_TRIE, 8, 12, 7), .map_flags = BPF_F_NO_PREALLOC,
		      .map_name = "prefixes");
	int bloom = BPF(MAP_CREATE, SHAPE(BLOOM_FILTER, 0, 4, 8), .map_extra = 3);
	struct bpf_map_info info = {0};

	topic("map info");
	expect("length", get_info(map, &info, sizeof(info)) >= 88, true);
	expect("type", info.type, BPF_MAP_TYPE_LPM_TRIE);
	expect("key", info.key_size, 8);
	expect("value", info.value_size, 12);
	expect("entries", info.max_entries, 7);
	expect("flags", info.map_flags, BPF_F_NO_PREALLOC);
	expect("name", strcmp(info.name, "prefixes"), 0);
	expect("BTF", info.btf_id, 0);
	get_info(bloom, &info, sizeof(info));
	expect("extra", info.map_extra, 3);
	expect("no name", info.name[0], 0);
	expect("closed descriptor", get_info(CLOSED_FD, &info, sizeof(info)), -EBADFD);
	expect("other descriptor", get_info(other_fd, &info, sizeof(info)), -EINVAL);
	try_info_lengths("length of a map's info", map);
	try_program_info(map, bloom);
}
