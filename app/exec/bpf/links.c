/* SPDX-License-Identifier: BSD-3-Clause */

/* Links: a program on a port, an extension in a program, or a program on a tracepoint. */

#include <bpf/libbpf.h>
#include <linux/capability.h>
#include <linux/if_link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "exec/bpf/attach.h"
#include "exec/bpf/kernel_btf.h"
#include "exec/bpf/programs.h"

struct link {
	struct object object;
	enum bpf_link_type type;
	struct object *program;

	uint32_t ifindex; /* 0 once it is detached */
	uint32_t flags;

	struct object *target;
	uint32_t function_id;
	struct extension extension;
};

/* Links change one at a time. No object is put under it, since that may be the end of a link. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct link *
link_of(struct object *object)
{
	return object != NULL ? container_of(object, struct link, object) : NULL;
}

/* Under the lock: puts `next`, or nothing, in the place of the link's program. */
static int
change_port(const struct call *call, const struct link *link, const struct object *next)
{
	struct session_port port;

	if (link->ifindex == 0 || application_find_port(link->ifindex, &port) < 0)
		return link->ifindex == 0 || xdp_failure() == -ENODEV ? -ENOLINK : xdp_failure();
	return attach_to_port(
		call, &port, link->flags,
		(struct session_header){.id = next != NULL ? next->id : 0,
					.other = link->program->id,
					.flags = SESSION_BY_LINK | SESSION_IF_EXPECTED});
}

static void
set_extension(struct link *link, bool is_linked)
{
	programs_lock();
	if (is_linked)
		LIST_INSERT_HEAD(&program_of(link->target)->extensions, &link->extension, link);
	else
		LIST_REMOVE(&link->extension, link);
	programs_unlock();
}

/* If the application refuses, the program stays where it is, which is the closed way to fail. */
static void
end_link(struct object *object)
{
	struct link *link = link_of(object);

	pthread_mutex_lock(&lock);
	change_port(NULL, link, NULL);
	if (link->target != NULL) {
		set_extension(link, false);
		program_compile_again(program_of(link->target));
	}
	pthread_mutex_unlock(&lock);
	object_put(link->target);
	object_put(link->program);
}

static int
link_to_port(const struct request *request, struct link *link)
{
	const union bpf_attr *attr = &request->attr;
	struct session_port port;

	if (attr->link_create.attach_type != BPF_XDP ||
	    attach_check_flags(attr->link_create.flags, XDP_FLAGS_MODES) < 0)
		return -EINVAL;
	if (!call_is_capable(request->call, CAP_NET_ADMIN))
		return -EPERM;
	if (application_find_port(attr->link_create.target_ifindex, &port) < 0)
		return xdp_failure() == -ENODEV
			       ? request_refuse(request, EINVAL, "%s", xdpmd_last_error())
			       : xdp_failure();
	pthread_mutex_lock(&lock);
	int result =
		attach_to_port(request->call, &port, attr->link_create.flags,
			       (struct session_header){.id = link->program->id,
						       .flags = SESSION_BY_LINK | SESSION_IF_NONE});

	pthread_mutex_unlock(&lock);
	link->type = BPF_LINK_TYPE_XDP;
	link->flags = attr->link_create.flags;
	link->ifindex = result == 0 ? port.twin_ifindex : 0;
	return result;
}

static int
check_vacancy(const struct program *target, uint32_t start)
{
	const struct extension *other;
	int result = 0;

	programs_lock();
	if (target->is_in_map)
		result = xdp_fail(EBUSY, "program %s is in a map, and so cannot be extended",
				  target->name);
	LIST_FOREACH(other, &target->extensions, link)
		if (other->start == start)
			result = xdp_fail(EBUSY, "that function of %s is replaced already",
					  target->name);
	programs_unlock();
	return result;
}

/* Under the lock. The link has the target only if this succeeds. */
static int
extend(struct link *link, struct object *target)
{
	link->extension.program = program_of(link->program);
	if (program_find_function(program_of(target), link->function_id, &link->extension) < 0 ||
	    check_vacancy(program_of(target), link->extension.start) < 0)
		return xdp_failure();
	link->target = target;
	set_extension(link, true);
	if (program_compile_again(program_of(target)) == 0)
		return 0;
	set_extension(link, false);
	link->target = NULL;
	return xdp_failure();
}

/* Without a target, it goes to the one that it was loaded for, and can do so once. */
static int
link_extension(const struct request *request, struct link *link, int target_fd,
	       uint32_t function_id)
{
	struct program_object *extension = program_object_of(link->program);
	struct object *target = NULL, *first_target = NULL;

	if ((target_fd == 0) != (function_id == 0))
		return -EINVAL;
	if (target_fd != 0 &&
	    (target = object_of_descriptor(request->call, target_fd, OBJECT_PROGRAM)) == NULL)
		return -errno;
	link->type = BPF_LINK_TYPE_TRACING;
	link->function_id = function_id ?: extension->program->attach_btf_id;
	pthread_mutex_lock(&lock);
	if (target == NULL && extension->target != NULL)
		target = object_get(extension->target);

	int result = target != NULL ? extend(link, target) : -ENOENT;

	if (result == 0) {
		first_target = extension->target;
		extension->target = NULL;
	}
	pthread_mutex_unlock(&lock);
	if (result < 0 && target != NULL)
		call_say(request->call, "%s", xdpmd_last_error());
	object_put(result == 0 ? first_target : target);
	return result == -EOPNOTSUPP ? -EINVAL : result;
}

static int
link_tracepoint(const struct request *request, struct link *link)
{
	link->type = BPF_LINK_TYPE_RAW_TRACEPOINT;
	call_say(request->call,
		 "warning: programs on the tracepoints of XDP never run, so what they "
		 "count stays 0. xdpmd top has those counters");
	return 0;
}

static int
connect_link(const struct request *request, struct link *link)
{
	const union bpf_attr *attr = &request->attr;
	bool creates = request->command == BPF_LINK_CREATE;
	uint32_t type = program_of(link->program)->type;

	if (type == BPF_PROG_TYPE_XDP)
		return creates ? link_to_port(request, link) : -EINVAL;
	if (type == BPF_PROG_TYPE_EXT)
		return link_extension(request, link, creates ? attr->link_create.target_fd : 0,
				      creates ? attr->link_create.target_btf_id : 0);
	if (type == BPF_PROG_TYPE_TRACING)
		return link_tracepoint(request, link);
	/* A loader's probe gives no target, and learns from the error whether links exist. */
	if (creates && (int)attr->link_create.target_fd < 0)
		return -EBADF;
	return request_refuse(request, EINVAL, "only XDP programs can be attached");
}

static long
create(const struct request *request, int program_fd)
{
	struct object *program = object_of_descriptor(request->call, program_fd, OBJECT_PROGRAM);
	struct link *link = program != NULL ? calloc(1, sizeof(*link)) : NULL;
	int result = link != NULL ? 0 : -errno;

	if (link != NULL) {
		link->program = program;
		result = connect_link(request, link);
	}
	if (link == NULL || result < 0) {
		free(link);
		object_put(program);
		return request_outcome(request, result);
	}
	link->object = (struct object){OBJECT_LINK, 0, object_new_file(OBJECT_LINK, 0), end_link};
	return object_give(request->call, object_add(&link->object), O_RDONLY);
}

long
bpf_link_create_command(const struct request *request)
{
	return create(request, request->attr.link_create.prog_fd);
}

long
bpf_tracepoint_command(const struct request *request)
{
	if (request->attr.raw_tracepoint.name != 0)
		return request_refuse(request, EINVAL, "raw tracepoints are not supported");
	return create(request, request->attr.raw_tracepoint.prog_fd);
}

/* Leaves in `*next` the reference that the caller is to put. */
static int
update(const struct request *request, struct link *link, struct object **next,
       const struct object *expected)
{
	int result = -EINVAL;

	pthread_mutex_lock(&lock);
	if (link->type == BPF_LINK_TYPE_XDP && link->ifindex == 0)
		result = -ENOLINK;
	else if (link->type == BPF_LINK_TYPE_XDP && expected != NULL && expected != link->program)
		result = -EPERM;
	else if (link->type == BPF_LINK_TYPE_XDP)
		result = change_port(request->call, link, *next);
	if (result == 0) {
		struct object *former = link->program;

		link->program = *next;
		*next = former;
	}
	pthread_mutex_unlock(&lock);
	return result;
}

long
bpf_link_update_command(const struct request *request)
{
	const struct call *call = request->call;
	const union bpf_attr *attr = &request->attr;
	bool replaces = attr->link_update.flags & BPF_F_REPLACE;
	struct object *link = NULL, *next = NULL, *expected = NULL;
	int result;

	if ((attr->link_update.flags & ~BPF_F_REPLACE) ||
	    (!replaces && attr->link_update.old_prog_fd != 0))
		return -EINVAL;
	if ((link = object_of_descriptor(call, attr->link_update.link_fd, OBJECT_LINK)) == NULL ||
	    (next = xdp_program_of_descriptor(call, attr->link_update.new_prog_fd)) == NULL ||
	    (replaces && (expected = object_of_descriptor(call, attr->link_update.old_prog_fd,
							  OBJECT_PROGRAM)) == NULL))
		result = -errno;
	else
		result = update(request, link_of(link), &next, expected);
	object_put(expected);
	object_put(next);
	object_put(link);
	return request_outcome(request, result);
}

long
bpf_link_detach_command(const struct request *request)
{
	struct link *link = link_of(object_of_descriptor(
		request->call, request->attr.link_detach.link_fd, OBJECT_LINK));

	if (link == NULL)
		return -errno;
	pthread_mutex_lock(&lock);
	int result = link->type == BPF_LINK_TYPE_XDP ? change_port(request->call, link, NULL)
						     : -EOPNOTSUPP;

	if (result == 0 || result == -ENOLINK)
		result = link->ifindex = 0;
	pthread_mutex_unlock(&lock);
	object_put(&link->object);
	return request_outcome(request, result);
}

static struct object *
find_link(uint32_t id)
{
	return object_find(OBJECT_LINK, id);
}

static int
write_tracepoint(const struct call *call, const char *name, struct bpf_link_info *info)
{
	uint32_t room = info->raw_tracepoint.tp_name_len, size = strlen(name) + 1;
	uint64_t address = info->raw_tracepoint.tp_name;

	if ((room == 0) != (address == 0))
		return -EINVAL;
	info->raw_tracepoint.tp_name_len = size;
	if (room > 0 && room < size)
		return -ENOSPC;
	return call_write(call, address, name, room > 0 ? size : 0);
}

static long
write_info(const struct request *request, struct object *object)
{
	const struct link *link = link_of(object);
	struct bpf_link_info info;
	int result = info_read(request, &info, sizeof(info));

	if (result < 0)
		return result;
	info.type = link->type;
	info.id = object->id;
	pthread_mutex_lock(&lock);
	info.prog_id = link->program->id;
	if (link->type == BPF_LINK_TYPE_XDP)
		info.xdp.ifindex = link->ifindex;
	pthread_mutex_unlock(&lock);
	if (link->type == BPF_LINK_TYPE_TRACING) {
		info.tracing.attach_type = 0;
		info.tracing.target_obj_id = link->target->id;
		info.tracing.target_btf_id = link->function_id;
	} else if (link->type == BPF_LINK_TYPE_RAW_TRACEPOINT) {
		result = write_tracepoint(
			request->call,
			kernel_tracepoint_name(program_of(link->program)->attach_btf_id), &info);
	}
	return result < 0 ? result : info_write(request, &info, sizeof(info));
}

static void
print_fdinfo(struct object *object, int fd)
{
	const struct link *link = link_of(object);

	pthread_mutex_lock(&lock);
	dprintf(fd, "link_type:\t%s\nlink_id:\t%u\nprog_id:\t%u\n",
		libbpf_bpf_link_type_str(link->type), object->id, link->program->id);
	if (link->type == BPF_LINK_TYPE_XDP)
		dprintf(fd, "ifindex:\t%u\n", link->ifindex);
	pthread_mutex_unlock(&lock);
}

const struct object_type link_type = {find_link, write_info, print_fdinfo};
