# SPDX-License-Identifier: BSD-3-Clause
"""Every command of examples/README.md as it is printed there, and the other examples."""

import json
import os
import re
import shlex

import pytest

from frames import ICMP, ethernet, ip, numbered, read_pcap, swap_macs, tcp, udp, write_pcap
from harness import BUILD, MACS, ROOT, TOOL, Testpmd, eal_options, example, wait_for

SECTIONS = re.split(r"^#+ (.*)\n", (ROOT / "examples/README.md").read_text(), flags=re.M)
COMMANDS = {title: block[1] for title, text in zip(SECTIONS[1::2], SECTIONS[2::2])
            if (block := re.search(r"```sh\n(.*)\n```", text))}
FRAMES = [numbered(i) for i in range(600)]
MIXED = [numbered(i, source=f"192.0.2.{66 if i % 3 == 0 else 1}") for i in range(600)]
UNBLOCKED = [frame for i, frame in enumerate(MIXED) if i % 3 != 0]
NETSEC = ["net_netsec0", "net_netsec1", "net_netsec2"]


def as_printed(lab, title, frames):
    """Makes the test's folder look like the top of a checkout, and returns the command."""
    (lab.folder / "build").symlink_to(BUILD)
    (lab.folder / "examples").symlink_to(ROOT / "examples")
    write_pcap(lab.folder / "in.pcap", frames)
    return "bash", "-c", COMMANDS[title]


def recipe(lab, title, frames, ports):
    return lab.start_testpmd(*as_printed(lab, title, frames), ports=ports)


def captured(lab, count, name="out.pcap"):
    path = lab.folder / name
    wait_for(lambda: path.exists() and len(read_pcap(path)), count)
    return read_pcap(path)


def test_each_command_of_the_readme_has_a_test():
    source = (ROOT / "test/e2e/test_examples.py").read_text()
    assert len(COMMANDS) == "".join(SECTIONS).count("```sh")
    assert [title for title in COMMANDS if f'(lab, "{title}"' not in source] == []


def test_quickstart(lab):
    # It builds too, but finds that done.
    result = lab.run(ROOT / "examples/quickstart.sh")
    assert result.returncode == 0, result.stderr
    frames = read_pcap(ROOT / "examples/sample.pcap")
    blocked = sum(frame[12:14] == b"\x08\x00" and frame[26:30] == bytes([192, 0, 2, 66])
                  for frame in frames)
    counts = {name: int(n) for name, n in re.findall(r"^(\w+) +(\d+)$", result.stdout, re.M)}
    assert 0 < blocked < len(frames)
    assert counts == {"rx_good_packets": len(frames), "xdp_pass": len(frames) - blocked,
                      "xdp_drop": blocked, "xdp_tx": 0, "xdp_redirect": 0, "xdp_aborted": 0,
                      "model_violations": 0}

    # The command that it shows works from the top of the checkout.
    (lab.folder / "examples").symlink_to(ROOT / "examples")
    [command] = re.findall(r"^examples/testpmd.sh .*", result.stdout, re.M)
    testpmd = lab.start_testpmd("bash", "-c", command, ports=NETSEC[:1])
    testpmd.wait_xstats(xdp_drop=blocked)
    testpmd.quit()


def map_totals(lab, name):
    """The sum over all CPUs for each key of a per-CPU array of counters, where it is not 0."""
    result = lab.run(TOOL, "map", "dump", "0", name, "--json", check=True)
    totals = {entry["key"]: sum(cpu["value"] for cpu in entry["values"])
              for entry in json.loads(result.stdout)[name]}
    return {key: total for key, total in totals.items() if total != 0}


def test_drop_and_count(lab):
    ipv6 = udp(source="2001:db8::1", destination="2001:db8::2")
    frames = [udp(), ipv6, ipv6, tcp(), tcp(), ip(ICMP, b""), ethernet(0x0806, b"")] * 100
    testpmd = recipe(lab, "Drop and count", frames, NETSEC[:1])
    testpmd.wait_xstats(rx_good_packets=700, xdp_drop=700, xdp_pass=0, tx_good_packets=0)
    assert map_totals(lab, "frames") == {17: 300, 6: 200, 1: 100, 256: 100}
    testpmd.quit()


def test_bounce(lab):
    testpmd = recipe(lab, "Bounce", FRAMES, NETSEC[:1])
    assert captured(lab, 600) == list(map(swap_macs, FRAMES))
    testpmd.wait_xstats(xdp_tx=600, xdp_tx_errors=0, tx_good_packets=600)
    testpmd.quit()


def test_redirect(lab):
    testpmd = recipe(lab, "Redirect", FRAMES, NETSEC[:2])
    assert captured(lab, 600) == FRAMES
    testpmd.wait_xstats(0, xdp_redirect=600, xdp_redirect_errors=0, xdp_pass=0)
    testpmd.wait_xstats(1, tx_good_packets=600, tx_good_bytes=sum(map(len, FRAMES)))
    testpmd.quit()


def test_redirect_by_map(lab):
    frames = [frame for ipv4 in FRAMES for frame in (ipv4, ethernet(0x0806, b"who has"))]
    testpmd = recipe(lab, "Redirect by map", frames, NETSEC[:2])
    testpmd.wait_xstats(xdp_redirect=600, xdp_pass=600, xdp_redirect_errors=0)
    assert captured(lab, 600) == FRAMES
    testpmd.quit()


def test_broadcast(lab):
    testpmd = recipe(lab, "Broadcast", FRAMES, NETSEC)
    assert captured(lab, 600) == captured(lab, 600, "out2.pcap") == FRAMES
    testpmd.wait_xstats(xdp_redirect=600, xdp_redirect_errors=0, tx_good_packets=0)
    testpmd.quit()
    assert read_pcap(lab.folder / "back.pcap") == []


def test_redirect_to_cpus(lab):
    def flow(frame):
        return frozenset([frame[26:30], frame[30:34]])

    def frame(number):
        ends = ["10.0.0.200", f"10.0.1.{number // 2 % 16}"][::1 if number % 2 else -1]
        return numbered(number, source=ends[0], destination=ends[1], ttl=0 if number < 32 else 64)

    frames = [frame(number) for number in range(640)]
    testpmd = recipe(lab, "Redirect to CPUs", frames, NETSEC[:1])
    sent = captured(lab, 608)
    for key in set(map(flow, frames)):
        assert [f for f in sent if flow(f) == key] == [f for f in frames[32:] if flow(f) == key]
    testpmd.wait_xstats(xdp_redirect=640, xdp_lost_second_program=32, tx_good_packets=608)
    assert map_totals(lab, "frames") == {0: 640}
    streams = re.findall(r"RX Port= 0/Queue= (\d).*\n *RX-packets: (\d+)", testpmd.command("stop"))
    # Whole flows, of 38 frames each, on both queues.
    assert [(queue, int(count) % 38) for queue, count in streams] == [("1", 0), ("2", 0)]
    testpmd.quit()


def test_socket_rxdrop(lab):
    testpmd = recipe(lab, "Socket rxdrop", FRAMES, ["net_netsec0", "net_xsk0"])
    testpmd.wait_xstats(1, rx_good_packets=600, rx_good_bytes=sum(map(len, FRAMES)))
    testpmd.wait_xstats(0, xdp_redirect=600, xdp_pass=0, tx_good_packets=0)
    testpmd.quit()


def test_socket_txonly(lab):
    testpmd = recipe(lab, "Socket txonly", [], ["net_netsec0", "net_xsk0"])
    wait_for(lambda: testpmd.xstats(1)["tx_good_packets"] > 10000)
    testpmd.command("stop")
    sent = testpmd.xstats(1)["tx_good_packets"]
    testpmd.wait_xstats(0, tx_good_packets=sent, tx_good_bytes=64 * sent, tx_errors=0)
    testpmd.quit()


def test_socket_l2fwd(lab):
    testpmd = recipe(lab, "Socket l2fwd", FRAMES, ["net_netsec0", "net_xsk0"])
    assert captured(lab, 600) == list(map(swap_macs, FRAMES))
    testpmd.wait_xstats(1, rx_good_packets=600, tx_good_packets=600)
    testpmd.quit()


def test_l2fwd_as_printed(lab):
    l2fwd = lab.start(*as_printed(lab, "DPDK's l2fwd", MIXED))
    assert captured(lab, 400) == UNBLOCKED
    l2fwd.interrupt()


@pytest.mark.parametrize("mac", MACS)
def test_l2fwd_forwards_both_ways(lab, mac):
    left, right = lab.wire(FRAMES), lab.wire(MIXED)
    (lab.folder / "rules.json").write_text('{"blocked": [{"key": "192.0.2.64/26", "value": 0}]}')
    l2fwd = lab.start(
        ROOT / "examples/l2fwd.sh", f"--vdev=net_{mac}0,wire={left.name}",
        f"--vdev=net_{mac}1,wire={right.name},xdp={example('firewall')},xdp_maps=rules.json",
        f"--vdev={left.vdev}", f"--vdev={right.vdev}", "--", "-p3", "-P", "-q2", "-T0")
    own = [bytes.fromhex(address.replace(":", "")) for address in
           re.findall(r"MAC address: (\S+)", l2fwd.expect("Checking link status"))]
    # l2fwd puts its own address in each frame, and sends it to 02:00:00:00:00:PORT.
    for port, (wire, frames) in enumerate([(left, UNBLOCKED), (right, FRAMES)]):
        addresses = bytes([2, 0, 0, 0, 0, port]) + own[port]
        assert wire.wait_sent(len(frames)) == [addresses + frame[12:] for frame in frames]
    l2fwd.interrupt()


def check_linked(lab, *command):
    linked = lab.start(*command)
    assert captured(lab, 600) == list(map(swap_macs, FRAMES))
    linked.interrupt()
    assert "port 0: xdp_pass=0 xdp_drop=0 xdp_tx=600 " in linked.output


def test_linked_as_printed(lab):
    check_linked(lab, *as_printed(lab, "Linked", FRAMES))


def make(lab, *targets):
    folders = filter(None, [str(BUILD / "meson-uninstalled"), lab.env.get("PKG_CONFIG_PATH")])
    env = dict(lab.env, PKG_CONFIG_PATH=":".join(folders))
    result = lab.run("make", "-j2", "-f", ROOT / "examples/apps/Makefile", *targets, env=env)
    assert result.returncode == 0, result.stderr


def test_linked_by_pkg_config_shared_and_static(lab):
    make(lab, "linked", "linked-static")
    arguments = shlex.split(as_printed(lab, "Linked", FRAMES)[-1])[1:]
    for program in "./linked", "./linked-static":
        assert ("librte_" in lab.run("ldd", program).stdout) == (program == "./linked")
        check_linked(lab, program, *arguments)
        (lab.folder / "out.pcap").unlink()


class Firewall(Testpmd):
    PROMPT = "firewall> "

    def counters(self):
        first_port = self.command("counters").splitlines()[0]
        return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", first_port)}

    def verdicts_of_further_frames(self):
        """Which verdicts some thousands of frames get from now on."""
        def wait_for_more():
            start = sum(self.counters().values())
            wait_for(lambda: sum(self.counters().values()) > start + 1000)

        wait_for_more()
        before = self.counters()
        wait_for_more()
        return {name for name, value in self.counters().items() if value > before[name]}


@pytest.mark.skipif(0 not in os.sched_getaffinity(0), reason="the command names CPU 0")
def test_firewall_as_printed(lab):
    firewall = lab.start(*as_printed(lab, "Firewall", MIXED), kind=Firewall)
    firewall.expect(Firewall.PROMPT)
    assert captured(lab, 400) == UNBLOCKED
    assert firewall.command("list") == "192.0.2.64/26 dropped 200\n"
    firewall.send("quit")
    assert firewall.wait() == 0


def test_firewall_by_pkg_config_changes_rules_under_traffic(lab):
    make(lab, "firewall", "firewall.bpf.o")
    write_pcap(lab.folder / "in.pcap", [udp(source="10.1.2.3"), udp(source="192.0.2.1")])
    vdevs = ["net_tsnep0,wire=net_pcap0", "net_pcap0,rx_pcap=in.pcap,infinite_rx=1"]
    firewall = lab.start("./firewall", *eal_options(vdevs, plugin=False), "--", "firewall.bpf.o",
                         kind=Firewall)
    firewall.expect(Firewall.PROMPT)
    for command, verdicts in [("block 172.16.0.0/12", {"xdp_pass"}),
                              ("block 10.0.0.0/8", {"xdp_pass", "xdp_drop"}),
                              ("block 192.0.2.1", {"xdp_drop"}),
                              ("unblock 10.0.0.0/8", {"xdp_pass", "xdp_drop"}),
                              ("unblock 192.0.2.1/32", {"xdp_pass"})]:
        assert firewall.command(command) == ""
        assert firewall.verdicts_of_further_frames() == verdicts
    assert "looks like" in firewall.command("block 10.0.0.0/33")
    assert firewall.command("unblock 10.0.0.0/8") != ""
    assert firewall.command("list") == "172.16.0.0/12 dropped 0\n"
    firewall.send("quit")
    assert firewall.wait() == 0
