/* SPDX-License-Identifier: BSD-3-Clause */

/* Links, and how they get on with attaching by netlink. */

#include <linux/if_link.h>

#include <bpf/libbpf.h>

#include "calls.h"

static long
create_link(int program, uint32_t ifindex, uint32_t flags)
{
	return BPF(LINK_CREATE, .link_create = {.prog_fd = program,
						.target_ifindex = ifindex,
						.attach_type = BPF_XDP,
						.flags = flags});
}

static long
update_link(int link, int program, uint32_t flags, int old)
{
	return BPF(LINK_UPDATE, .link_update = {.link_fd = link,
						.new_prog_fd = program,
						.flags = flags,
						.old_prog_fd = old});
}

static long
replace(int program, int old)
{
	LIBBPF_OPTS(bpf_xdp_attach_opts, options, .old_prog_fd = old);

	return bpf_xdp_attach(ports[0], program, XDP_FLAGS_REPLACE, &options);
}

/* The verdict of a port's program, which tells the programs apart. */
static long
attached(uint32_t ifindex)
{
	uint32_t id = 0;
	long result = bpf_xdp_query_id(ifindex, 0, &id);

	if (result < 0)
		return result;

	int program = BPF(PROG_GET_FD_BY_ID, .prog_id = id);

	result = program < 0 ? program : verdict_of(program);
	close(program);
	return result;
}

static void
try_wrong_links(int program)
{
	int second = BPF(PROG_LOAD, XDP, RETURNING(2), .expected_attach_type = BPF_XDP_DEVMAP);

	topic("wrong link");
	expect("absent port", create_link(program, ABSENT_IFINDEX, 0), -EINVAL);
	expect("no port", create_link(program, 0, 0), -EINVAL);
	expect("closed descriptor", create_link(CLOSED_FD, ports[0], 0), -EBADF);
	expect("a map", create_link(CREATE(ARRAY, 4, 4, 1, 0), ports[0], 0), -EINVAL);
	expect("a DEVMAP program", create_link(second, ports[0], 0), -EINVAL);
	expect("attach type",
	       BPF(LINK_CREATE, .link_create = {.prog_fd = program,
						.target_ifindex = ports[0],
						.attach_type = BPF_CGROUP_INET_INGRESS}),
	       -EINVAL);
	expect("netlink's flag", create_link(program, ports[0], XDP_FLAGS_UPDATE_IF_NOEXIST),
	       -EINVAL);
	expect("two modes", create_link(program, ports[0], XDP_FLAGS_SKB_MODE | XDP_FLAGS_DRV_MODE),
	       -EINVAL);
	expect("offload", create_link(program, ports[0], XDP_FLAGS_HW_MODE), -EINVAL);
	expect("update of a program", update_link(program, program, 0, 0), -EINVAL);
	expect("detach of a program", BPF(LINK_DETACH, .link_detach = {program}), -EINVAL);
	expect("BPF_PROG_ATTACH",
	       BPF(PROG_ATTACH, .target_fd = ports[0], .attach_bpf_fd = program,
		   .attach_type = BPF_XDP),
	       -EINVAL);
	expect("none was made", attached(ports[0]), -ENOENT);
}

static void
try_life_of_a_link(int drop, int pass)
{
	struct bpf_link_info info = {0};

	topic("link");

	int link = expect_fd("create", create_link(drop, ports[0], 0));

	expect("attached", attached(ports[0]), XDP_DROP);
	expect("not to the other port", attached(ports[1]), -ENOENT);
	get_info(link, &info, sizeof(info));
	expect("type", info.type, BPF_LINK_TYPE_XDP);
	expect("program and port", info.prog_id == id_of(drop) && info.xdp.ifindex == ports[0],
	       true);
	expect("a second", create_link(pass, ports[0], 0), -EBUSY);
	expect("netlink over it", bpf_xdp_attach(ports[0], pass, 0, NULL), -EBUSY);
	expect("netlink detaches it", bpf_xdp_detach(ports[0], 0, NULL), -EBUSY);
	expect("update, expecting another", update_link(link, pass, BPF_F_REPLACE, pass), -EPERM);
	expect("update, expecting without the flag", update_link(link, pass, 0, drop), -EINVAL);
	expect("update with an unknown flag", update_link(link, pass, 1, 0), -EINVAL);
	expect("unchanged", attached(ports[0]), XDP_DROP);
	expect("update, expecting it", update_link(link, pass, BPF_F_REPLACE, drop), 0);
	expect("changed", attached(ports[0]), XDP_PASS);
	expect("update to the same", update_link(link, pass, 0, 0), 0);
	expect("detach", BPF(LINK_DETACH, .link_detach = {link}), 0);
	expect("detached", attached(ports[0]), -ENOENT);
	get_info(link, &info, sizeof(info));
	expect("port of a detached one", info.xdp.ifindex, 0);
	expect("update of a detached one", update_link(link, drop, 0, 0), -ENOLINK);

	int next = expect_fd("the next", create_link(drop, ports[0], XDP_FLAGS_DRV_MODE));

	close(link);
	expect("outlives the old one", attached(ports[0]), XDP_DROP);
	link = dup(next);
	close(next);
	expect("lives in a copy", attached(ports[0]), XDP_DROP);
	close(link);
	expect("ends at once with the last", attached(ports[0]), -ENOENT);
}

static void
try_pinned_link(int drop)
{
	int link = create_link(drop, ports[0], 0);

	topic("pinned link");
	expect("pin", BPF(OBJ_PIN, .pathname = AT(PINS "link"), .bpf_fd = link), 0);
	close(link);
	expect("stays", attached(ports[0]), XDP_DROP);
	expect("read-only", BPF(OBJ_GET, .pathname = AT(PINS "link"), .file_flags = BPF_F_RDONLY),
	       -EINVAL);
	accepts("get", BPF(OBJ_GET, .pathname = AT(PINS "link")));
	unlink(PINS "link");
	expect_soon("ends with its pin", attached, ports[0], -ENOENT);
}

static void
try_netlink(int drop, int pass)
{
	topic("netlink");
	expect("detach nothing", bpf_xdp_detach(ports[0], 0, NULL), 0);
	expect("absent port", bpf_xdp_attach(ABSENT_IFINDEX, drop, 0, NULL), -ENODEV);
	expect("closed descriptor", bpf_xdp_attach(ports[0], CLOSED_FD, 0, NULL), -EBADF);
	expect("other descriptor", bpf_xdp_attach(ports[0], other_fd, 0, NULL), -EINVAL);
	expect("unknown flag", bpf_xdp_attach(ports[0], drop, 1 << 20, NULL), -EINVAL);
	expect("expecting one of none", replace(drop, pass), -EEXIST);
	expect("expecting none", replace(drop, -1), 0);
	expect("only if there is none",
	       bpf_xdp_attach(ports[0], pass, XDP_FLAGS_UPDATE_IF_NOEXIST, NULL), -EBUSY);
	expect("in the other mode", bpf_xdp_attach(ports[0], pass, XDP_FLAGS_SKB_MODE, NULL),
	       -EEXIST);
	expect("a link over it", create_link(pass, ports[0], 0), -EBUSY);
	expect("expecting none of one", replace(pass, -1), -EEXIST);
	expect("expecting another", replace(pass, pass), -EEXIST);
	expect("unchanged", attached(ports[0]), XDP_DROP);
	expect("expecting it", replace(pass, drop), 0);
	expect("changed", attached(ports[0]), XDP_PASS);
	expect("detach, expecting another", replace(-1, drop), -EEXIST);
	expect("detach, expecting it", replace(-1, pass), 0);
	expect("detached", attached(ports[0]), -ENOENT);
}

void
try_links(void)
{
	int drop = returning(XDP_DROP), pass = returning(XDP_PASS);

	libbpf_set_print(NULL);
	try_wrong_links(drop);
	try_life_of_a_link(drop, pass);
	try_pinned_link(drop);
	try_netlink(drop, pass);
}
