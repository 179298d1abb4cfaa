# SPDX-License-Identifier: BSD-3-Clause
"""What `xdpmd exec` cannot do gets the kernel's error, and one line that says why."""

import errno
import re

import pytest

from worlds import NO_RIGHTS, PINS


def our_lines(errors):
    return re.findall(r"^xdpmd.*", errors, re.M)


@pytest.mark.parametrize("name, error, message", [
    ("unsafe", "Permission denied",
     "refused.bpf.c:20: the program writes to its context: `ctx->ingress_ifindex = 7;`"),
    ("socket_lookup", "Invalid argument",
     "the program calls bpf_sk_lookup_udp, which needs the kernel itself"),
    ("unknown_type", "Invalid argument", "the program uses a type or a member through CO-RE"),
    ("weak_function", "Invalid argument", "the program calls a weak kernel function")])
def test_the_verifiers_message_is_in_the_log(ours, name, error, message):
    errors = ours.run(f"bpftool prog load {name}.bpf.o {PINS}/program", -1)
    assert f"BPF program load failed: {error}" in errors
    assert message in errors.partition("BEGIN PROG LOAD LOG")[2].partition("END PROG LOAD LOG")[0]


@pytest.mark.parametrize("command, error, named", [
    (f"bpftool prog load classifier.bpf.o {PINS}/program", "Invalid argument", "sched_cls"),
    (f"bpftool map create {PINS}/map type sockmap key 4 value 4 entries 1 name map",
     "Invalid argument", "sockmap"),
    ("unruly statistics", "Invalid argument", "enable_stats"),
    ("unruly xsk", "Address family not supported", "net_xsk")])
def test_an_unsupported_call_is_named_once(ours, command, error, named):
    result = ours.attempt(command)
    assert result.returncode != 0 and error in result.stderr
    [line] = our_lines(result.stderr)
    assert named in line.lower()


def test_a_saved_map_takes_no_program_of_a_client(private):
    private.open(",xdp=root.bpf.o,xdp_state=state")
    private.run(f"bpftool prog load filter.bpf.o {PINS}/guest")
    update = f"bpftool map update name root_array key 0 0 0 0 value pinned {PINS}/guest"
    errors = private.run(update, -errno.ENOTSUP)
    [line] = our_lines(errors)
    assert "state folder" in line and "program filter cannot be saved" in line
    assert private.tool("map dump net_xdp0 root_array") == {"root_array": []}


def test_probes_tell_the_truth_quietly(ours):
    result = ours.attempt("bpftool feature probe kernel")
    assert result.returncode == 0
    assert "program_type xdp is available" in result.stdout
    assert "map_type sockmap is NOT available" in result.stdout
    helpers = re.search(r"for program type xdp:\n((\t.*\n)*)", result.stdout)[1].split()
    assert "bpf_redirect_map" in helpers and "bpf_sk_lookup_tcp" not in helpers


def test_a_system_without_user_namespaces(private):
    private.open()
    # The limit is that of the new namespace alone.
    script = f"echo 0 >/proc/sys/user/max_user_namespaces; {NO_RIGHTS} xdpmd exec -- touch ran"
    result = private.lab.run(*private.outside, "unshare", "--map-root-user", "sh", "-ec", script)
    [line] = result.stderr.splitlines()
    assert result.returncode == 125 and "user.max_user_namespaces" in line
    assert not (private.folder / "ran").exists()
    private.run("true")


def test_without_an_application(private):
    result = private.lab.run("xdpmd", "exec", "--", "touch", "ran")
    assert result.returncode == 125
    assert result.stderr.startswith("xdpmd: exec: no application with an xdpmd port is running")
    assert not (private.folder / "ran").exists()
