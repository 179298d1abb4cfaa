/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/bpf/btf.h"

#include <stdio.h>
#include <stdlib.h>

#include "exec/bpf/request.h"

#define BTF_SIZE_MAX (16 << 20)
#define LOG_TRUE_SIZE_AT 28

struct xdp_btf *
btf_copy(uint32_t id)
{
	struct exchange exchange = {{SESSION_BTF_READ, .id = id}};

	return application_ask(&exchange) == 0 ? xdp_btf_new(exchange.body, exchange.header.size)
					       : NULL;
}

/* Takes over the session's hold. */
static struct object *
open_btf(uint32_t id)
{
	struct object *object = malloc(sizeof(*object));

	if (object == NULL)
		return object_fail_to_open(OBJECT_BTF, id, ENOMEM);
	*object = (struct object){OBJECT_BTF, id, object_new_file(OBJECT_BTF, 0)};
	return object_add(object);
}

static struct object *
find_btf(uint32_t id)
{
	return object_find_or_open(OBJECT_BTF, id, open_btf);
}

long
bpf_btf_load_command(const struct request *request)
{
	const union bpf_attr *attr = &request->attr;
	const struct log log = {attr->btf_log_buf, attr->btf_log_size, attr->btf_log_level,
				LOG_TRUE_SIZE_AT};

	if (attr->btf_size > BTF_SIZE_MAX)
		return -E2BIG;
	if (log_check(&log) < 0)
		return -EINVAL;

	struct exchange exchange = {{SESSION_BTF_LOAD, attr->btf_size},
				    application_room(attr->btf_size)};

	if (exchange.body == NULL)
		return xdp_failure();
	if (call_read(request->call, attr->btf, exchange.body, attr->btf_size) < 0)
		return -EFAULT;

	int result = application_ask(&exchange);

	log_write(request, &log, "%s%s", result < 0 ? xdpmd_last_error() : "",
		  result < 0 ? "\n" : "");
	if (result < 0)
		return result == -ENOEXEC ? -EINVAL : request_outcome(request, result);
	return object_give(request->call, open_btf(exchange.header.id), O_RDONLY);
}

static long
write_info(const struct request *request, struct object *object)
{
	struct exchange exchange = {{SESSION_BTF_READ, .id = object->id}};
	struct bpf_btf_info info;
	int result = info_read(request, &info, sizeof(info));

	if (result < 0 || (result = application_ask(&exchange)) < 0)
		return result;
	if ((info.name == 0) != (info.name_len == 0))
		return -EINVAL;
	if (call_write(request->call, info.btf, exchange.body,
		       RTE_MIN(info.btf_size, exchange.header.size)) < 0 ||
	    call_write(request->call, info.name, "", info.name != 0) < 0)
		return -EFAULT;
	info.id = object->id;
	info.btf_size = exchange.header.size;
	info.name_len = 0;
	info.kernel_btf = false;
	return info_write(request, &info, sizeof(info));
}

static void
print_fdinfo(struct object *object, int fd)
{
	dprintf(fd, "btf_id:\t%u\n", object->id);
}

const struct object_type btf_type = {find_btf, write_info, print_fdinfo};
