/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The file of a state folder, as bytes. Appended bytes count once the header says so, and a new
 * file counts once it has taken the old one's name. So the process may be killed at any time.
 */

#ifndef XDP_STATE_FOLDER_H
#define XDP_STATE_FOLDER_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "xdp/state/format.h"

#define STATE_SIZE_MAX (UINT64_C(1) << (sizeof(void *) > 4 ? 34 : 30))
#define STATE_BUFFER_SIZE (64 << 10)

struct state_folder {
	char *path;
	int directory; /* holds the lock that keeps others out */
	bool has_file;
	uint64_t read_size; /* of the file that was read, as far as it counted; 0 once it is cut to
			       that */

	struct state_mark end; /* of what has been appended */
	uint64_t written;      /* the rest of that is in `buffer` */
	uint64_t buffer[STATE_BUFFER_SIZE / sizeof(uint64_t)];

	/* The thread that syncs the file shares these, under the lock. */
	pthread_mutex_t lock;
	pthread_cond_t wake;
	int fd; /* -1 until a rewrite, and after one that has failed */
	struct state_header header;
	uint64_t rewrites;
	bool sync_failed;
	bool closing;

	pthread_t thread;
	bool has_thread;
};

/* The records of a file. */
struct state_contents {
	uint8_t *bytes; /* to free(); NULL if the folder is new */
	size_t size;
	uint64_t stamp;
};

/*
 * Creates the folder if it is missing, locks it and reads it, but writes nothing into it. Call
 * state_folder_close() after a failure too.
 */
int state_folder_open(struct state_folder *folder, const char *path, const char *port,
		      struct state_contents *contents);
void state_folder_close(struct state_folder *folder);

/* Whether there is a file to append to, which is the one that this process wrote last. */
bool state_folder_is_sound(struct state_folder *folder);

/* What is appended between these two replaces the file. The second passes a failure on. */
int state_folder_begin_rewrite(struct state_folder *folder);
int state_folder_end_rewrite(struct state_folder *folder, int result);

/* Pads the bytes to STATE_ALIGN. */
int state_folder_append(struct state_folder *folder, const void *bytes, size_t size);

/* Writes what has been appended, so that a full disk shows. */
int state_folder_flush(struct state_folder *folder);

/* After a flush: makes it count. It reaches the disk about a second later. */
int state_folder_commit(struct state_folder *folder, uint64_t stamp);

/* Forgets what was appended since `end` had this value. */
void state_folder_rewind(struct state_folder *folder, struct state_mark mark);

/* After that: frees the room that it had taken on the disk. */
void state_folder_give_back(struct state_folder *folder);

/* Fails with "the state is damaged: ...". */
int state_fail_damaged(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

#endif
