/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A system call of a client, which waits in the kernel for the keeper's answer.
 *
 * Nothing in it is trusted. Functions that return int give a negative errno value on failure, as
 * the kernel would for that call, and set no message.
 */

#ifndef EXEC_CALL_H
#define EXEC_CALL_H

#include <limits.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#define CALL_ARGUMENTS 6

struct call {
	struct listener *listener; /* of the command that the client belongs to */
	uint64_t id;
	pid_t thread;
	int number;
	uint64_t args[CALL_ARGUMENTS];
	bool may_wait; /* it has a thread of its own */
};

/* What a trap returns, besides the result of the call or a negative errno value. */
#define CALL_CONTINUE LONG_MIN	     /* the kernel runs the call, unless a later trap answers it */
#define CALL_ANSWERED (LONG_MIN + 1) /* by call_answer_with() */
#define CALL_WAITS (LONG_MIN + 2)    /* it may take long: call again, with `may_wait` */

#define TRAP_CONDITIONS_MAX 2

/*
 * A row of the filter, and what answers it. Tables of these end with a NULL `answer`. A call goes
 * to each row whose conditions it meets, until one answers. Calls of different commands overlap,
 * and so do those that wait.
 */
struct trap {
	int number; /* SCMP_SYS(name); a call that the machine lacks is left out */
	long (*answer)(struct call *call);
	/* Those in use come first. SCMP_CMP_EQ, _NE, _GE and _MASKED_EQ are understood. */
	struct scmp_arg_cmp conditions[TRAP_CONDITIONS_MAX];
};

/* These give -EFAULT unless all of it could be copied. */
int call_read(const struct call *call, uint64_t address, void *bytes, size_t size);
int call_write(const struct call *call, uint64_t address, const void *bytes, size_t size);

/* Reads two stretches, one behind the other, for the price of one. */
int call_read_two(const struct call *call, const uint64_t addresses[2], void *bytes,
		  const size_t sizes[2]);

/* Returns the length, or -ENAMETOOLONG. */
int call_read_text(const struct call *call, uint64_t address, char *text, size_t size);

/* fstat() on a descriptor of the client. */
int call_stat(const struct call *call, int fd, struct stat *status);

/* O_RDONLY, O_WRONLY or O_RDWR. */
int call_access_mode(const struct call *call, int fd);

/* Opens a path as the client sees it, with O_PATH. `directory` is the client's, or AT_FDCWD. */
int call_open_path(const struct call *call, int directory, const char *path, int flags);

/* Returns a descriptor of the keeper for the same open file. */
int call_borrow(const struct call *call, int fd);

/*
 * Ends the call with a new descriptor for the keeper's `own`, which stays open. It gets the number
 * `wanted`, in the place of any other, or with -1 the lowest that is free. Returns CALL_ANSWERED.
 */
long call_answer_with(const struct call *call, int own, int wanted, bool close_on_exec);

/* Gives the client such a descriptor and returns it. The call goes on. */
long call_give(const struct call *call, int own, bool close_on_exec);
long call_give_as(const struct call *call, int own, int wanted, bool close_on_exec);

/* False once the client has been killed. */
bool call_is_waiting(const struct call *call);

/* Whether it has a CAP_ value, or CAP_SYS_ADMIN, in the keeper's user namespace. */
bool call_is_capable(const struct call *call, unsigned int capability);

/* Prints "xdpmd: text" on the client's standard error, once for each command. */
void call_say(const struct call *call, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
