/* SPDX-License-Identifier: BSD-3-Clause */

/* One call of bpf(), and the commands that carry it out. Errors are those of Linux 6.12. */

#ifndef EXEC_REQUEST_H
#define EXEC_REQUEST_H

#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>

#include "exec/bpf/object.h"
#include "xdp/base/error.h"
#include "xdp/maps/type.h"

/* More than any command has. */
#define REQUEST_ATTR_SIZE 256

struct request {
	const struct call *call;
	uint32_t command;
	uint64_t address; /* of the client's attributes */
	uint32_t size;
	union {
		union bpf_attr attr;
		uint32_t words[REQUEST_ATTR_SIZE / sizeof(uint32_t)];
	};
};

/* Returns what the client's call does. */
typedef long request_fn(const struct request *request);

/* Fails with -E2BIG unless what the client gives past the `known` bytes is zeros. */
int request_check_tail(const struct call *call, uint64_t address, size_t known, uint64_t size);

/* Whether its attributes are zeros from there on. */
bool request_ends_at(const struct request *request, size_t size);

/* Sets a word of the client's attributes, if those reach that far. */
int request_set_word(const struct request *request, size_t offset, uint32_t value);

#define request_set(request, member, value)                                                        \
	request_set_word(request, offsetof(union bpf_attr, member), value)

/* Fails with that code, and tells the user why. */
long request_refuse(const struct request *request, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Passes a result of the application on, and tells the user of a failure that no kernel has. */
long request_outcome(const struct request *request, int result);

/* O_RDWR, or what BPF_F_RDONLY or BPF_F_WRONLY ask for. */
int request_access_mode(uint32_t flags);

/* Whether it ends in time, and has only the characters that the kernel takes. */
bool request_name_is_valid(const char name[BPF_OBJ_NAME_LEN]);

/* A client's buffer for the verifier's words. */
struct log {
	uint64_t address;
	uint32_t size;
	uint32_t level;
	size_t true_size_at; /* in the attributes */
};

int log_check(const struct log *log);
int log_write(const struct request *request, const struct log *log, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Reads the client's structure for BPF_OBJ_GET_INFO_BY_FD into one of `size`, and writes it back.
 */
int info_read(const struct request *request, void *info, size_t size);
int info_write(const struct request *request, const void *info, size_t size);

/* What differs between the kinds of objects that bpf() gives. */
struct object_type {
	/* Returns a new reference, or NULL with errno set. */
	struct object *(*find)(uint32_t id);
	long (*write_info)(const struct request *request, struct object *object);
	void (*print_fdinfo)(struct object *object, int fd);
};

extern const struct object_type program_type, map_type, btf_type, link_type;
extern const struct object_type *const object_types[OBJECT_ANY]; /* NULL for perf events */

/* For `find`: has the session hold what it may hold already, and calls `open` unless that fails. */
struct object *object_find_or_open(enum object_kind kind, uint32_t id,
				   struct object *(*open)(uint32_t id));

/* For `open`: releases that hold, and returns NULL with errno set. */
struct object *object_fail_to_open(enum object_kind kind, uint32_t id, int error);

/* Whether a batch is long enough to need a thread. */
bool batch_is_slow(const struct request *request);

request_fn bpf_map_create_command, bpf_map_freeze_command;
request_fn bpf_element_command, bpf_batch_command;
request_fn bpf_program_load_command, bpf_program_bind_command, bpf_test_run_command;
request_fn bpf_btf_load_command;
request_fn bpf_link_create_command, bpf_link_update_command, bpf_link_detach_command;
request_fn bpf_tracepoint_command;
request_fn bpf_pin_command, bpf_get_pinned_command;

#endif
