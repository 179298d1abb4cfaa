/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/base/listener.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* From Linux 6.6, which then runs the keeper and the client in turn on one CPU. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

#define INTERRUPTION SIGURG
#define RETRY_US 1000

int
start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;
	int error = pthread_create(&thread, NULL, run, argument);

	if (error == 0)
		pthread_detach(thread);
	return -error;
}

static bool
meets(const struct call *call, const struct scmp_arg_cmp *condition)
{
	uint64_t value = call->args[condition->arg];

	switch (condition->op) {
	case SCMP_CMP_EQ:
		return value == condition->datum_a;
	case SCMP_CMP_NE:
		return value != condition->datum_a;
	case SCMP_CMP_GE:
		return value >= condition->datum_a;
	case SCMP_CMP_MASKED_EQ:
		return (value & condition->datum_a) == condition->datum_b;
	default:
		return true;
	}
}

static bool
is_for(const struct call *call, const struct trap *trap)
{
	bool matches = trap->number == call->number;

	for (unsigned int i = 0; matches && i < TRAP_CONDITIONS_MAX; i++)
		matches = meets(call, &trap->conditions[i]);
	return matches;
}

static long
answer(struct call *call)
{
	long result = CALL_CONTINUE;

	for (const struct trap *const *table = call->listener->tables; *table != NULL; table++)
		for (const struct trap *trap = *table; trap->answer != NULL; trap++)
			if (result == CALL_CONTINUE && is_for(call, trap))
				result = trap->answer(call);
	return result;
}

/* It fails if the client has been killed, which then needs no answer. */
static void
respond(const struct call *call, long result)
{
	struct seccomp_notif_resp response = {.id = call->id};

	if (result == CALL_ANSWERED)
		return;
	if (result == CALL_CONTINUE)
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result < 0)
		response.error = result;
	else
		response.val = result;
	ioctl(call->listener->fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

static void
put_listener(struct listener *listener)
{
	if (__atomic_sub_fetch(&listener->references, 1, __ATOMIC_ACQ_REL) > 0)
		return;
	if (listener->descriptors >= 0)
		close(listener->descriptors);
	close(listener->fd);
	free(listener);
}

static void *
answer_alone(void *argument)
{
	struct call *call = argument;

	respond(call, answer(call));
	put_listener(call->listener);
	free(call);
	return NULL;
}

/* Without memory or a thread, the command's other calls have to wait for this one. */
static void
hand_over(struct call *call)
{
	struct call *copy = malloc(sizeof(*copy));

	call->may_wait = true;
	__atomic_add_fetch(&call->listener->references, 1, __ATOMIC_RELAXED);
	if (copy != NULL) {
		*copy = *call;
		if (start_thread(answer_alone, copy) == 0)
			return;
	}
	free(copy);
	__atomic_sub_fetch(&call->listener->references, 1, __ATOMIC_RELAXED);
	respond(call, answer(call));
}

/* Returns false once no process has the filter any more. */
static bool
take_call(struct listener *listener)
{
	struct seccomp_notif notice = {0};
	struct pollfd end = {listener->fd};

	if (ioctl(listener->fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
		return poll(&end, 1, 0) <= 0 || !(end.revents & POLLHUP);

	struct call call = {listener, notice.id, notice.pid, notice.data.nr};

	/* As the filter does, a machine of 32 bits ignores the upper halves. */
	for (unsigned int i = 0; i < CALL_ARGUMENTS; i++)
		call.args[i] = (unsigned long)notice.data.args[i];

	long result = answer(&call);

	if (result == CALL_WAITS)
		hand_over(&call);
	else
		respond(&call, result);
	return true;
}

static void *
take_calls(void *listener)
{
	while (take_call(listener))
		continue;
	return NULL;
}

static void
ignore_signal(int number __attribute__((unused)))
{
}

/*
 * A poll before each call would cost a tenth of its time, so one thread only receives. Older
 * kernels leave it waiting when the last process has gone, and so this one interrupts it then.
 */
static void
await_end(struct listener *listener, pthread_t taker)
{
	struct pollfd end = {listener->fd};

	sigaction(INTERRUPTION, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
	while (poll(&end, 1, -1) < 0 || !(end.revents & POLLHUP))
		usleep(RETRY_US); /* a signal has cut the kernel's look short */
	while (pthread_tryjoin_np(taker, NULL) != 0) {
		pthread_kill(taker, INTERRUPTION);
		usleep(RETRY_US);
	}
}

void
listener_serve(int fd, const struct trap *const *tables)
{
	struct listener *listener = malloc(sizeof(*listener));
	pthread_t taker;

	if (listener == NULL) {
		close(fd);
		return;
	}
	*listener = (struct listener){fd, tables, .references = 1, .descriptors = -1};
	/* It only makes calls faster, so a kernel may refuse it. */
	ioctl(fd, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
	if (pthread_create(&taker, NULL, take_calls, listener) == 0)
		await_end(listener, taker);
	put_listener(listener);
}
