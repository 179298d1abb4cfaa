/* SPDX-License-Identifier: BSD-3-Clause */

/* The calls by which clients map arrays and rings, and wait for records. */

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exec/bpf/bpf.h"
#include "exec/bpf/rings.h"

/* The calls of a machine of 32 bits give the offset in pages of this size. */
#define MMAP2_UNIT 4096

#define IOCTL_TYPE_MASK (_IOC_TYPEMASK << _IOC_TYPESHIFT)

static int
check_array(const struct call *call, const struct map *map, uint64_t offset, uint64_t length)
{
	struct session_map description;

	if (!map->mappable)
		return map->attr.type == BPF_MAP_TYPE_ARRAY && !(map->attr.flags & BPF_F_MMAPABLE)
			       ? -EINVAL
			       : -MAP_ENOTSUPP;
	if (map_describe(map->object.id, &description) < 0)
		return xdp_failure();
	if ((call->args[2] & PROT_WRITE) && description.frozen)
		return -EPERM;
	if ((call->args[2] & PROT_WRITE) && (map->attr.flags & BPF_F_RDONLY_PROG))
		return -EACCES;
	return offset > description.memory || length > description.memory - offset ? -EINVAL : 0;
}

/* The kernel makes the mapping, once the file is ready for it. */
static long
answer_mmap(struct call *call)
{
	struct object *object = object_of_descriptor(call, call->args[4], OBJECT_ANY);
	uint64_t offset = call->args[5] * (call->number == SCMP_SYS(mmap2) ? MMAP2_UNIT : 1);
	uint64_t length = RTE_ALIGN_CEIL(call->args[1], (uint64_t)getpagesize());
	int result = -ENODEV;

	if (object == NULL)
		return CALL_CONTINUE;
	if (object->kind == OBJECT_PERF_EVENT)
		result = perf_event_map(object, offset, length);
	else if (object->kind == OBJECT_MAP && map_of(object)->ring != NULL)
		result =
			ring_buffer_map(map_of(object), offset, length, call->args[2] & PROT_WRITE);
	else if (object->kind == OBJECT_MAP)
		result = check_array(call, map_of(object), offset, length);
	object_put(object);
	return result < 0 ? result : CALL_CONTINUE;
}

/* Nobody reads the eventfd, so each write to it has to count as an edge. */
static int
watch(const struct call *call, const struct ring *ring)
{
	const int operation = call->args[1];
	struct epoll_event event = {0};

	if (operation != EPOLL_CTL_DEL && call_read(call, call->args[3], &event, sizeof(event)) < 0)
		return -EFAULT;
	event.events = (event.events & ~EPOLLOUT) | EPOLLET;

	int set = call_borrow(call, call->args[0]);

	if (set < 0)
		return set;

	int result = epoll_ctl(set, operation, ring->wake, &event) == 0 ? 0 : -errno;

	close(set);
	return result;
}

/* epoll takes no memfd, so the ring's eventfd joins the client's set under the client's data. */
static long
answer_epoll_ctl(struct call *call)
{
	struct object *object = object_of_descriptor(call, call->args[2], OBJECT_ANY);
	long result = CALL_CONTINUE;

	if (object != NULL && object->kind == OBJECT_PERF_EVENT)
		result = watch(call, perf_event_ring(object));
	else if (object != NULL && object->kind == OBJECT_MAP && map_of(object)->ring != NULL)
		result = watch(call, map_of(object)->ring);
	object_put(object);
	return result;
}

/* An event takes records for as long as it is in a slot. */
static long
answer_perf_ioctl(struct call *call)
{
	struct object *event = object_of_descriptor(call, call->args[0], OBJECT_PERF_EVENT);
	const uint32_t request = call->args[1];

	object_put(event);
	if (event == NULL)
		return CALL_CONTINUE;
	if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE ||
	    request == PERF_EVENT_IOC_RESET)
		return 0;
	call_say(call, "ioctl %#x is not supported on a perf buffer", request);
	return -ENOTTY;
}

#define IS_SHARED_FILE {3, SCMP_CMP_MASKED_EQ, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED}

const struct trap ring_traps[] = {
	{SCMP_SYS(mmap), answer_mmap, {IS_SHARED_FILE}},
	{SCMP_SYS(mmap2), answer_mmap, {IS_SHARED_FILE}},
	{SCMP_SYS(perf_event_open), perf_event_answer_open},
	{SCMP_SYS(epoll_ctl), answer_epoll_ctl},
	{SCMP_SYS(ioctl),
	 answer_perf_ioctl,
	 {{1, SCMP_CMP_MASKED_EQ, IOCTL_TYPE_MASK, PERF_EVENT_IOC_ENABLE &IOCTL_TYPE_MASK}}},
	{0},
};
