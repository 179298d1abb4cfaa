/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What clients have descriptors for.
 *
 * Each object has a memfd, whose inode tells it. A client gets that file opened anew, with a shared
 * lock on it. So the kernel counts dup(), fork() and mappings, and the last descriptor has gone
 * once an exclusive lock can be had.
 */

#ifndef EXEC_OBJECT_H
#define EXEC_OBJECT_H

#include <sys/queue.h>

#include "exec/base/application.h"
#include "exec/base/call.h"

/* The first three are the application's, and the session holds each for as long as its object. */
enum object_kind {
	OBJECT_PROGRAM = XDP_RESOURCE_PROGRAM,
	OBJECT_MAP = XDP_RESOURCE_MAP,
	OBJECT_BTF = XDP_RESOURCE_BTF,
	OBJECT_LINK,
	OBJECT_PERF_EVENT,
	OBJECT_ANY,
};

/* The start of a block from malloc(). */
struct object {
	enum object_kind kind;
	uint32_t id;
	int file;
	void (*end)(struct object *object); /* NULL, or called before it is freed */

	/* Private. */
	unsigned int references; /* one of them for all descriptors together */
	ino_t inode;
	int watch;
	bool has_descriptors;
	bool has_one_way_descriptors; /* it has ever had one that only reads or only writes */
	uint64_t suspect_until_ns;
	LIST_ENTRY(object) by_inode;
	LIST_ENTRY(object) of_all;
};

/* Sets a message on failure. */
int objects_start(void);

/* What the kernel calls such a file: "bpf-map". */
const char *object_file_name(enum object_kind kind);

/* A file of zeros whose size nobody can change, or with a negative size one that is not sealed. */
int object_new_file(enum object_kind kind, off_t size);

/*
 * Takes over an object with its first four members set, where a negative `file` is an errno value
 * and an id of 0 is chosen here. Returns a reference to it, or to an earlier one with its id, or
 * NULL with errno set.
 */
struct object *object_add(struct object *object);

/* These return a new reference, or NULL. The first sets errno as the kernel does for a bad `fd`. */
struct object *object_of_descriptor(const struct call *call, int fd, enum object_kind kind);
struct object *object_of_file(const struct stat *file);
struct object *object_find(enum object_kind kind, uint32_t id);
struct object *object_get(struct object *object);

/* Accepts NULL. The last one may ask the application, and wait for it. */
void object_put(struct object *object);

/* Among the objects here. 0 follows the last. */
uint32_t object_next_id(enum object_kind kind, uint32_t id);

/* Takes over a reference, and returns the client's new descriptor. NULL passes errno on. */
long object_give(const struct call *call, struct object *object, int access_mode);

/* Whether the client's descriptor for it may read, or write. */
bool object_allows(const struct object *object, const struct call *call, int fd, int access_mode);

bool object_has_descriptors(const struct object *object);

/* It polls as readable when a descriptor may have gone. */
int objects_wake_fd(void);

/* Lets go of what has no descriptor left. Returns whether to call it again soon. */
bool objects_settle(void);

#endif
