/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Raw bpf() calls, good and wrong. Each prints a line with its result, and with the expected one if
 * that differs. The expectations are Linux's. Results are negative error numbers on failure.
 */

#ifndef CALLS_H
#define CALLS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <linux/bpf.h>

/* The kernel's own code, which escapes to user space. */
#define ENOTSUPP 524

#define PINS "/sys/fs/bpf/"
#define PAGE ((size_t)getpagesize())
#define CLOSED_FD 900
#define ABSENT_ID 0x7ffffff0
#define ABSENT_IFINDEX 9999

/* Attributes take addresses as numbers. */
#define AT(pointer) ((uint64_t)(uintptr_t)(pointer))
#define U32(...) ((uint32_t[]){__VA_ARGS__})
#define U64(...) ((uint64_t[]){__VA_ARGS__})

#define BPF(command, ...) call(BPF_##command, &(union bpf_attr){__VA_ARGS__})

#define INSN(opcode, dst, src, offset, immediate)                                                  \
	((struct bpf_insn){opcode, dst, src, offset, immediate})
#define MOVE(dst, value) INSN(BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, value)
#define LOAD_WORD(dst, src, offset) INSN(BPF_LDX | BPF_MEM | BPF_W, dst, src, offset, 0)
#define STORE_WORD(dst, offset, value) INSN(BPF_ST | BPF_MEM | BPF_W, dst, 0, offset, value)
#define MAP_FD(dst, fd)                                                                            \
	INSN(BPF_LD | BPF_IMM | BPF_DW, dst, BPF_PSEUDO_MAP_FD, 0, fd), INSN(0, 0, 0, 0, 0)
#define MAP_VALUE(dst, fd, offset)                                                                 \
	INSN(BPF_LD | BPF_IMM | BPF_DW, dst, BPF_PSEUDO_MAP_VALUE, 0, fd), INSN(0, 0, 0, 0, offset)
#define CALL(helper) INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define EXIT INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* The attributes of a program. */
#define CODE(...)                                                                                  \
	.insns = AT(((struct bpf_insn[]){__VA_ARGS__})),                                           \
	.insn_cnt = sizeof((struct bpf_insn[]){__VA_ARGS__}) / sizeof(struct bpf_insn)
#define XDP .prog_type = BPF_PROG_TYPE_XDP, .license = AT("GPL")
#define LOAD(...) BPF(PROG_LOAD, XDP, CODE(__VA_ARGS__))
#define RETURNING(verdict) CODE(MOVE(0, verdict), EXIT)

/* The attributes of a map. */
#define SHAPE(type, key, value, entries)                                                           \
	.map_type = BPF_MAP_TYPE_##type, .key_size = (key), .value_size = (value),                 \
	.max_entries = (entries)
#define CREATE(type, key, value, entries, flags)                                                   \
	BPF(MAP_CREATE, SHAPE(type, key, value, entries), .map_flags = (flags))

/* The ids in the BTF of load_btf(). */
enum {
	TYPE_U32 = 1,
	TYPE_SPIN_LOCK,
	TYPE_LOCKED, /* a spin lock, and then a number */
	TYPE_PROTOTYPE,
	TYPE_FUNCTION,
};

/* A page that can be neither read nor written, after one that can. Then one that can only be read.
 */
extern uint8_t *unmapped;
extern const uint8_t *read_only;

/* A descriptor that is no BPF object. */
extern int other_fd;

/* The ifindexes of the two ports. */
extern uint32_t ports[2];

/* Later lines start with this. */
void topic(const char *name);

void expect(const char *name, long result, long expected);

/* Expects a new descriptor, and returns it. */
int expect_fd(const char *name, long result);

/* Expects the same, and closes it. */
void accepts(const char *name, long result);

/* For what the kernel does after a grace period. */
void expect_soon(const char *name, long (*read)(uint32_t), uint32_t argument, long expected);

/* The result of a function that sets errno. */
long checked(long result);

long call_sized(int command, const void *attributes, unsigned int size);
long call(int command, union bpf_attr *attributes);

long update(int map, const void *key, const void *value, uint64_t flags);
long lookup(int map, const void *key, void *value, uint64_t flags);
long erase(int map, const void *key);

/* For keys and values of 32 bits. */
long put(int map, uint32_t key, uint32_t value);
long get(int map, uint32_t key);

long get_info(int fd, void *info, uint32_t size);

/* Of a map, a program or a link. */
uint32_t id_of(int fd);

/* These give 0 if there is such an object. */
long find_map(uint32_t id);
long find_program(uint32_t id);

/* Maps from the start of a file. A failure gives its error, and NULL in `memory`. */
long map_memory(int fd, size_t size, int protection, void *memory);

int returning(int verdict);

/* The result of a test run on a frame of zeros. */
long verdict_of(int program);

int load_btf(void);

void try_attributes(void);
void try_batches(void);
void try_btf(void);
void try_creation(void);
void try_descriptors(void);
void try_elements(void);
void try_ids(void);
void try_info(void);
void try_links(void);
void try_loading(void);
void try_mappings(void);
void try_pins(void);
void try_slots(void);
void try_test_runs(void);

#endif
