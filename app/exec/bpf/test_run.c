/* SPDX-License-Identifier: BSD-3-Clause */

/* BPF_PROG_TEST_RUN. */

#include <string.h>

#include "exec/bpf/bpf.h"
#include "exec/bpf/programs.h"
#include "exec/bpf/rings.h"
#include "xdp/vm/test_run.h"

/* Many repeats go in slices, so that a client that is killed leaves no endless run behind. */
#define FIRST_SLICE 16384
#define SLICE_NS 50000000

#define METADATA_MAX 216

static int
read_context(const struct request *request, struct session_run *run)
{
	const union bpf_attr *attr = &request->attr;
	struct xdp_md context = {0};
	struct session_port port;

	if (attr->test.ctx_in == 0)
		return 0;

	int result = request_check_tail(request->call, attr->test.ctx_in, sizeof(context),
					attr->test.ctx_size_in);

	if (result < 0 ||
	    (result = call_read(request->call, attr->test.ctx_in, &context,
				RTE_MIN((size_t)attr->test.ctx_size_in, sizeof(context)))) < 0)
		return result;
	if (context.data_end != attr->test.data_size_in || context.data_meta != 0 ||
	    context.data > context.data_end || context.data % sizeof(uint32_t) != 0 ||
	    context.data > METADATA_MAX || context.egress_ifindex != 0 ||
	    (context.ingress_ifindex == 0 && context.rx_queue_index != 0))
		return -EINVAL;
	run->metadata_length = context.data;
	run->queue = context.rx_queue_index;
	if (context.ingress_ifindex == 0)
		return 0;
	if ((result = application_find_port(context.ingress_ifindex, &port)) < 0)
		return result;
	run->ifindex = port.ifindex;
	return run->queue == 0 || run->queue < port.rx_queues ? 0 : -EINVAL;
}

/* Each slice starts from the answer to the one before, which has the frame as that one left it. */
static int
run_slices(const struct request *request, uint32_t id, struct exchange *exchange)
{
	const uint32_t repeat = RTE_MAX(request->attr.test.repeat, 1u);
	uint64_t duration_ns = 0;

	for (uint32_t left = repeat, slice = FIRST_SLICE; left > 0;) {
		struct session_run *run = exchange->body;

		run->repeat = RTE_MIN(left, slice);
		left -= run->repeat;
		exchange->header =
			(struct session_header){SESSION_PROGRAM_RUN, exchange->header.size, id};
		if (application_ask(exchange) < 0)
			return xdp_failure() == -EMSGSIZE ? -EINVAL : xdp_failure();
		run = exchange->body;
		duration_ns += run->duration_ns;
		if (run->duration_ns < SLICE_NS / 4 && slice < UINT32_MAX / 4)
			slice *= 4;
		if (*run->fault != '\0')
			call_say(request->call, "%s", run->fault);
		if (!call_is_waiting(request->call))
			return -EINTR;
	}
	((struct session_run *)exchange->body)->duration_ns = duration_ns / repeat;
	return 0;
}

static int
write_context(const struct request *request, const struct session_run *run, uint32_t length)
{
	const union bpf_attr *attr = &request->attr;
	struct xdp_md context = {0};
	size_t size = RTE_MIN((size_t)attr->test.ctx_size_out, sizeof(context));

	if (attr->test.ctx_out == 0)
		return 0;
	if (attr->test.ctx_in != 0)
		call_read(request->call, attr->test.ctx_in, &context,
			  RTE_MIN((size_t)attr->test.ctx_size_in, sizeof(context)));
	context.data = run->metadata_length;
	context.data_end = length;
	if (call_write(request->call, attr->test.ctx_out, &context, size) < 0 ||
	    request_set(request, test.ctx_size_out, sizeof(context)) < 0)
		return -EFAULT;
	return size < sizeof(context) ? -ENOSPC : 0;
}

static int
write_results(const struct request *request, const struct exchange *exchange)
{
	const union bpf_attr *attr = &request->attr;
	const struct session_run *run = exchange->body;
	uint32_t length = exchange->header.size - sizeof(*run);
	uint32_t written = RTE_MIN(length, attr->test.data_size_out ?: length);

	if (call_write(request->call, attr->test.data_out, run + 1,
		       attr->test.data_out != 0 ? written : 0) < 0 ||
	    request_set(request, test.data_size_out, length) < 0 ||
	    request_set(request, test.retval, run->verdict) < 0 ||
	    request_set(request, test.duration, RTE_MIN(run->duration_ns, (uint64_t)UINT32_MAX)) <
		    0)
		return -EFAULT;
	return written < length ? -ENOSPC : write_context(request, run, length);
}

static int
test(const struct request *request, const struct program *program)
{
	const union bpf_attr *attr = &request->attr;
	struct session_run run = {0};

	if (!program->runs)
		return -MAP_ENOTSUPP;
	if (attr->test.flags == BPF_F_TEST_XDP_LIVE_FRAMES)
		return request_refuse(request, EINVAL, "a test run cannot send live frames");
	if (program->kind != XDP_ATTACH_PORT || attr->test.flags != 0 || attr->test.cpu != 0 ||
	    attr->test.batch_size != 0 || attr->test.data_size_in > XDP_TEST_FRAME_MAX)
		return -EINVAL;

	int result = read_context(request, &run);

	if (result < 0)
		return result;
	bpf_before_run();

	struct exchange exchange = {.header.size = sizeof(run) + attr->test.data_size_in};

	if ((exchange.body = application_room(exchange.header.size)) == NULL)
		return xdp_failure();
	memcpy(exchange.body, &run, sizeof(run));
	if (call_read(request->call, attr->test.data_in, (char *)exchange.body + sizeof(run),
		      attr->test.data_size_in) < 0)
		return -EFAULT;
	result = run_slices(request, program->id, &exchange);
	if (result == 0)
		result = write_results(request, &exchange);
	rings_catch_up();
	return result;
}

long
bpf_test_run_command(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;

	if ((attr->test.ctx_in == 0) != (attr->test.ctx_size_in == 0) ||
	    (attr->test.ctx_out == 0) != (attr->test.ctx_size_out == 0))
		return -EINVAL;

	struct object *object =
		object_of_descriptor(request->call, attr->test.prog_fd, OBJECT_PROGRAM);

	if (object == NULL)
		return -errno;

	int result = test(request, program_of(object));

	object_put(object);
	return request_outcome(request, result);
}
