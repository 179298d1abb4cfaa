/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/bpf/attach.h"

#include <linux/capability.h>
#include <linux/if_link.h>

#include "exec/bpf/bpf.h"
#include "exec/bpf/programs.h"

/* Every program runs in the driver. These are the ones that a client believes to be generic. */
static uint32_t generic_ids[RTE_MAX_ETHPORTS];

uint8_t
attach_mode(const struct session_port *port)
{
	if (port->program_id == 0)
		return XDP_ATTACHED_NONE;
	return __atomic_load_n(&generic_ids[port->port_id], __ATOMIC_RELAXED) == port->program_id
		       ? XDP_ATTACHED_SKB
		       : XDP_ATTACHED_DRV;
}

void
attach_settle(void)
{
	bpf_settle();
}

int
attach_check_flags(uint32_t flags, uint32_t known)
{
	if ((flags & ~known) != 0)
		return xdp_fail(EINVAL, "unknown XDP flags");
	if (__builtin_popcount(flags & XDP_FLAGS_MODES) > 1)
		return xdp_fail(EINVAL, "an XDP program has one mode");
	return 0;
}

static uint8_t
mode_of(uint32_t flags)
{
	return flags & XDP_FLAGS_HW_MODE    ? XDP_ATTACHED_HW
	       : flags & XDP_FLAGS_SKB_MODE ? XDP_ATTACHED_SKB
					    : XDP_ATTACHED_DRV;
}

int
attach_to_port(const struct call *call, const struct session_port *port, uint32_t flags,
	       struct session_header change)
{
	const uint8_t mode = mode_of(flags);
	bool is_in_other_mode = port->program_id != 0 && attach_mode(port) != mode;

	/* Linux has a place for each mode, so there is nothing in this one. */
	if (is_in_other_mode && (change.flags & SESSION_IF_EXPECTED) && change.other != 0)
		return xdp_fail(EEXIST, "%s does not run the expected program in that mode",
				port->name);
	if (is_in_other_mode && change.id == 0)
		return 0;
	if (change.id != 0 && mode == XDP_ATTACHED_HW)
		return xdp_fail(EINVAL, "programs cannot be offloaded to a device");
	if (is_in_other_mode)
		return xdp_fail(EEXIST, "%s has a program in %s mode", port->name,
				mode == XDP_ATTACHED_SKB ? "native" : "generic");
	if (change.id != 0)
		bpf_before_run();
	change.code = SESSION_ATTACH;
	change.count = port->port_id;
	if (application_tell(change) < 0)
		return xdp_failure();
	__atomic_store_n(&generic_ids[port->port_id], mode == XDP_ATTACHED_SKB ? change.id : 0,
			 __ATOMIC_RELAXED);
	if (change.id != 0 && port->has_folder && call != NULL)
		call_say(call,
			 "warning: the state folder of %s cannot keep a client's program. After "
			 "a restart the port drops every frame until one is attached again",
			 port->name);
	return 0;
}

static int
find_program(const struct call *call, int fd, struct object **object)
{
	if (fd >= 0 && (*object = xdp_program_of_descriptor(call, fd)) == NULL)
		return xdp_fail(errno, "descriptor %d is no XDP program", fd);
	return 0;
}

int
attach_by_netlink(const struct call *call, const struct attach_request *request)
{
	struct object *program = NULL, *expected = NULL;
	bool replaces = request->flags & XDP_FLAGS_REPLACE;
	bool if_none = (request->flags & XDP_FLAGS_UPDATE_IF_NOEXIST) && request->fd >= 0;
	struct session_port port;
	int result;

	if (!call_is_capable(call, CAP_NET_ADMIN))
		return xdp_fail(EPERM, "attaching needs CAP_NET_ADMIN");
	bpf_settle();
	if (application_find_port(request->ifindex, &port) < 0 ||
	    attach_check_flags(request->flags, XDP_FLAGS_MASK) < 0 ||
	    find_program(call, request->fd, &program) < 0 ||
	    (replaces && find_program(call, request->expected_fd, &expected) < 0))
		result = xdp_failure();
	else
		result = attach_to_port(call, &port, request->flags,
					(struct session_header){
						.id = program != NULL ? program->id : 0,
						.other = expected != NULL ? expected->id : 0,
						.flags = (if_none ? SESSION_IF_NONE : 0) |
							 (replaces ? SESSION_IF_EXPECTED : 0),
					});
	object_put(program);
	object_put(expected);
	return result;
}
