# SPDX-License-Identifier: BSD-3-Clause
"""The processes of `xdpmd exec`: whatever happens to a client, traffic and the others go on."""

import os
import signal
import time

import pytest

import rules
from harness import skip_unless, wait_for
from rules import to_port, words
from worlds import DROP, NO_RIGHTS, PINS, TX


def test_the_command_keeps_its_status_input_and_user(ours):
    assert ours.run("sh -c 'cat >&2; exit 42'", 42, input="text") == "text"
    assert ours.attempt("sh -c 'kill -TERM $$'").returncode == -signal.SIGTERM
    assert "absent" in ours.run("absent", 127)
    assert ours.run("xdpmd exec -- id -u") == "0\n"
    ours.run("touch made")
    assert (ours.folder / "made").stat().st_uid == ours.folder.stat().st_uid != 0


def test_a_client_reaches_no_more_than_its_user(ours):
    assert "Permission denied" in ours.run("cat /etc/shadow", 1)
    links = ours.json("ip -json link")
    assert sorted(link["ifname"] for link in links) == ["lo", "net_xdp0", "net_xdp1"]


def test_root_drives_a_users_application(private):
    skip_unless(os.geteuid() == 0, "this needs root")
    private.open()
    user, root = private.launcher, ["nsenter", "-t", private.testpmd.process.pid, "--net"]
    private.launcher = [*root, "xdpmd", "exec", "--"]
    assert private.run("readlink /proc/self/ns/user") == os.readlink("/proc/self/ns/user") + "\n"
    rules.attach(private)
    rules.set_rule(private, 4, TX)
    private.cross(to_port(4), sent0=to_port(4))
    private.launcher = user
    assert private.attached() == "filter"
    assert rules.hits(private, "name rules") == {4: 3}
    private.testpmd.quit()
    wait_for(private.processes, set())


def test_a_client_that_gives_up_its_rights_keeps_none(both):
    def scenario(world):
        rules.attach(world)
        for command in (f"bpftool prog load filter.bpf.o {PINS}/other", "bpftool map list",
                        "ip link set net_xdp0 xdp off"):
            result = world.attempt(f"{NO_RIGHTS} {command}")
            assert result.returncode != 0 and "Operation not permitted" in result.stderr, command
        assert world.attached() == "filter"
    both(scenario)


def test_a_loader_may_ask_for_unlimited_locked_memory(ours):
    assert ours.run("prlimit --memlock=65536 unruly unlimit") == ""


def test_a_daemon_is_served_after_its_command_has_ended(ours):
    create = f"bpftool map create {PINS}/late type array key 4 value 4 entries 1 name late"
    ours.run(f"sh -c '(until [ -e go ]; do sleep 0.01; done; {create}) >/dev/null 2>&1 &'")
    (ours.folder / "go").touch()
    wait_for(lambda: ours.run(f"ls {PINS}"), "late\n")


@pytest.mark.parametrize("mode", ["restart", "interrupt"])
def test_a_signal_repeats_no_call(ours, mode):
    assert ours.run(f"unruly {mode}") == "4000 inserted once\n"


def test_threads_get_their_own_answers(ours):
    assert ours.run("unruly crowd") == "ready\n"


def test_stopped_and_killed_clients_hold_up_nobody(ours):
    rules.attach(ours)
    rules.set_rule(ours, 4, TX)
    with ours.traffic("sent0", port=4):
        for round_ in range(4):
            client = ours.start("unruly endless")
            client.expect("ready")
            time.sleep(0.01 * round_)
            if round_ % 2:
                client.process.send_signal(signal.SIGSTOP)
            rules.set_rule(ours, 10 + round_, TX)
            assert client.process.poll() is None, client.log
            client.process.kill()
    assert len(rules.hits(ours)) == 5


def test_a_long_test_run_holds_up_nobody_and_ends_with_its_client(ours):
    (ours.folder / "endless").write_bytes(to_port(2)[0])
    (ours.folder / "endless").chmod(0o644)
    rules.load(ours)
    rules.set_rule(ours, 2, DROP)
    client = ours.start(f"bpftool prog run {rules.PROGRAM} data_in endless repeat 4000000000")
    wait_for(lambda: rules.hits(ours)[2] > 0)
    assert client.process.poll() is None, client.log
    client.process.kill()
    ours.run(f"rm {PINS}/filter")
    wait_for(lambda: ours.run("bpftool prog"), "")


def test_a_reader_that_stops_loses_only_events(ours):
    monitor = ours.start("skeleton net_xdp0 7")
    monitor.expect("ready")
    monitor.send(f"verdict {TX}")
    monitor.expect("seen 0")
    monitor.process.send_signal(signal.SIGSTOP)
    # More than either buffer holds.
    for _ in range(12):
        ours.cross(to_port(7, 50), sent0=to_port(7, 50))
    monitor.process.send_signal(signal.SIGCONT)
    monitor.expect("record 1 length")
    monitor.send(f"verdict {TX}")
    monitor.expect("seen 600")


def test_a_client_that_scribbles_spoils_only_its_values(ours):
    ours.run(f"bpftool prog load monitor.bpf.o {PINS}/monitor pinmaps {PINS}/maps")
    ours.run(f"bpftool map update pinned {PINS}/maps/monitor_data key {words(0)} value {words(TX)}")
    ours.run(f"bpftool net attach xdp pinned {PINS}/monitor dev net_xdp0")
    with ours.traffic("sent0", port=1):
        ours.run("unruly scribble")
    assert ours.attached() == "monitor"


def test_commands_that_start_together_share_one_keeper(private):
    private.open()
    names = [f"map{number}" for number in range(6)]
    clients = [private.start(f"bpftool map create {PINS}/{name} type array key 4 value 4 entries 1 "
                             f"name {name}") for name in names]
    assert [client.wait() for client in clients] == [0] * len(names)
    assert private.run(f"ls {PINS}").split() == names
    assert len(private.processes() - {private.testpmd.process.pid}) == 1


def test_traffic_outlives_the_keeper(private):
    private.open()
    rules.attach(private)
    rules.set_rule(private, 4, TX)
    with private.traffic("sent0", port=4):
        for keeper in private.processes() - {private.testpmd.process.pid}:
            os.kill(keeper, signal.SIGKILL)
        wait_for(private.processes, {private.testpmd.process.pid})
        assert private.attached() == "filter"


@pytest.mark.parametrize("ending", ["quits", "is killed"])
def test_when_the_application_ends(private, ending):
    private.open()
    client = private.start("unruly linger")
    client.expect("ready")
    client.send("")
    client.expect("update works, open works")
    assert private.processes() > {private.testpmd.process.pid, client.process.pid}
    if ending == "quits":
        private.testpmd.quit()
    else:
        private.testpmd.process.kill()
        private.testpmd.process.wait()
    client.send("")
    assert client.expect(" works\n").endswith("update fails, open")
    client.send("quit")
    assert client.wait() == 0
    wait_for(private.processes, set())


def test_an_idle_keeper_ends_with_the_application(private):
    private.open()
    rules.attach(private)
    assert private.processes() > {private.testpmd.process.pid}
    private.testpmd.quit()
    wait_for(private.processes, set())
