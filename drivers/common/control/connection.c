/* SPDX-License-Identifier: BSD-3-Clause */

#include "control/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/request.h"
#include "xdp/base/error.h"
#include "xdp/base/progress.h"

#define REQUEST_TIMEOUT_MS 10000
#define OUTPUT_PIECE (CONTROL_MESSAGE_MAX / 2)

struct exchange {
	struct control_request request;
	char message[CONTROL_MESSAGE_MAX];
	char output[OUTPUT_PIECE];
};

static bool
send_answer(int connection, char type, const char *text, size_t size, int flags)
{
	struct iovec parts[] = {{&type, 1}, {(void *)(uintptr_t)text, size}};
	const struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};

	return sendmsg(connection, &message, flags | MSG_NOSIGNAL) >= 0;
}

static ssize_t
write_output(void *context, const char *text, size_t size)
{
	const struct control_request *request = context;

	for (size_t done = 0; done < size; done += OUTPUT_PIECE)
		if (!send_answer(request->connection, CONTROL_OUTPUT, text + done,
				 size - done < OUTPUT_PIECE ? size - done : OUTPUT_PIECE, 0))
			return 0;
	return size;
}

/* An object may be locked, so this is dropped rather than waited for. */
static void
send_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
	const struct control_request *request = context;
	char text[96];

	snprintf(text, sizeof(text), "[\"%s\", %" PRIu64 ", %" PRIu64 "]", stage, done, total);
	send_answer(request->connection, CONTROL_PROGRESS, text, strlen(text), MSG_DONTWAIT);
}

static void
take_files(struct control_request *request, struct msghdr *message)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);

	if (header == NULL || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
		return;
	request->file_count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	memcpy(request->files, CMSG_DATA(header), request->file_count * sizeof(int));
}

/* Returns the size of the request. */
static int
receive(struct exchange *exchange)
{
	union control_files files;
	struct pollfd client = {exchange->request.connection, POLLIN};
	struct iovec text = {exchange->message, sizeof(exchange->message)};
	struct msghdr message = {.msg_iov = &text,
				 .msg_iovlen = 1,
				 .msg_control = &files,
				 .msg_controllen = CMSG_LEN(sizeof(exchange->request.files))};

	if (poll(&client, 1, REQUEST_TIMEOUT_MS) <= 0)
		return xdp_fail(ETIMEDOUT, "no request came");

	ssize_t size = recvmsg(client.fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (size < 0)
		return xdp_fail(errno, "the request cannot be read: %s", strerror(errno));
	take_files(&exchange->request, &message);
	if (message.msg_flags & (MSG_TRUNC | MSG_CTRUNC))
		return xdp_fail(EMSGSIZE, "the request is over the limit of %u bytes and %u files",
				CONTROL_MESSAGE_MAX, CONTROL_FILES_MAX);
	return size;
}

static int
execute(struct exchange *exchange, size_t size)
{
	struct control_request *request = &exchange->request;

	request->out = fopencookie(request, "w", (cookie_io_functions_t){.write = write_output});
	if (request->out == NULL)
		return xdp_fail_memory();
	setvbuf(request->out, exchange->output, _IOFBF, sizeof(exchange->output));
	xdp_progress_watch(send_progress, request);

	int result = control_execute(request, exchange->message, size);

	xdp_progress_watch(NULL, NULL);
	fclose(request->out);
	return result;
}

void
control_serve(int connection, const bool *stopping)
{
	struct exchange *exchange = calloc(1, sizeof(*exchange));

	if (exchange == NULL) {
		control_refuse(connection, "the application is out of memory");
		return;
	}
	exchange->request.connection = connection;
	send_answer(connection, CONTROL_WELCOME, "", 0, 0);

	int result = receive(exchange);

	xdp_progress_cancel_on(stopping);
	if (result >= 0)
		result = execute(exchange, result);
	for (unsigned int i = 0; i < exchange->request.file_count; i++)
		close(exchange->request.files[i]);
	free(exchange);
	if (result < 0)
		send_answer(connection, CONTROL_FAILED, xdpmd_last_error(),
			    strlen(xdpmd_last_error()), 0);
	else
		send_answer(connection, CONTROL_DONE, "", 0, 0);
}

void
control_refuse(int connection, const char *reason)
{
	send_answer(connection, CONTROL_FAILED, reason, strlen(reason), MSG_DONTWAIT);
}
