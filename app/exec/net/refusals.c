/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/net/refusals.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "exec/net/sockets.h"

/* No protocol or family has it. */
#define TICKET_TYPE 0x7ffe

/* A client that leaves more unread gets the kernel's error for the oldest. */
#define KEPT 256
#define ECHO_MAX 32768

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t last_ticket;
static struct nlmsghdr *kept[KEPT]; /* each with its ticket in nlmsg_pid */

static struct nlmsghdr *
write_refusal(int socket, const struct nlmsghdr *request, int error, const char *reason)
{
	const bool capped = socket_option(socket, SOL_NETLINK, NETLINK_CAP_ACK) > 0 ||
			    request->nlmsg_len > ECHO_MAX;
	const bool explains =
		reason != NULL && socket_option(socket, SOL_NETLINK, NETLINK_EXT_ACK) > 0;
	const size_t echo = capped ? sizeof(*request) : request->nlmsg_len;
	void *room = calloc(1, NLMSG_SPACE(sizeof(int) + echo) +
				       (explains ? NLA_ALIGN(NLA_HDRLEN + strlen(reason) + 1) : 0));

	if (room == NULL)
		return NULL;

	struct nlmsghdr *refusal = mnl_nlmsg_put_header(room);
	int *body = mnl_nlmsg_put_extra_header(refusal, sizeof(int) + echo);

	refusal->nlmsg_type = NLMSG_ERROR;
	refusal->nlmsg_flags = (capped ? NLM_F_CAPPED : 0) | (explains ? NLM_F_ACK_TLVS : 0);
	refusal->nlmsg_seq = request->nlmsg_seq;
	*body = -error;
	memcpy(body + 1, request, echo);
	if (explains)
		mnl_attr_put_strz(refusal, NLMSGERR_ATTR_MSG, reason);
	return refusal;
}

int
refusal_send(int socket, const struct nlmsghdr *request, int error, const char *reason)
{
	struct nlmsghdr *refusal = write_refusal(socket, request, error, reason);
	struct nlmsghdr ticket = {sizeof(ticket), TICKET_TYPE, NLM_F_REQUEST, request->nlmsg_seq};

	if (refusal == NULL)
		return -ENOBUFS;
	pthread_mutex_lock(&lock);
	ticket.nlmsg_pid = refusal->nlmsg_pid = ++last_ticket;
	free(kept[ticket.nlmsg_pid % KEPT]);
	kept[ticket.nlmsg_pid % KEPT] = refusal;
	pthread_mutex_unlock(&lock);
	return socket_tell_kernel(socket, &ticket);
}

struct nlmsghdr *
refusal_for(const void *datagram, size_t size)
{
	const struct nlmsghdr *answer = datagram;
	const struct nlmsgerr *body = mnl_nlmsg_get_payload(answer);
	struct nlmsghdr *copy = NULL;

	if (size < NLMSG_LENGTH(sizeof(*body)) || answer->nlmsg_type != NLMSG_ERROR ||
	    body->msg.nlmsg_type != TICKET_TYPE)
		return NULL;
	pthread_mutex_lock(&lock);

	const struct nlmsghdr *refusal = kept[body->msg.nlmsg_pid % KEPT];

	if (refusal != NULL && refusal->nlmsg_pid == body->msg.nlmsg_pid &&
	    (copy = malloc(refusal->nlmsg_len)) != NULL) {
		memcpy(copy, refusal, refusal->nlmsg_len);
		copy->nlmsg_pid = answer->nlmsg_pid;
	}
	pthread_mutex_unlock(&lock);
	return copy;
}
