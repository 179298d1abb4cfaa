# SPDX-License-Identifier: BSD-3-Clause
"""No frame crosses testpmd or l2fwd after a failed probe, or without a required program."""

import json
from pathlib import Path

import pytest

from frames import numbered, swap_macs
from harness import MACS, ROOT, TOOL, example, wait_for

OWNERS = ["net_xdp0,port"] + [f"net_{mac}0,wire" for mac in MACS]
FRAMES = [numbered(i) for i in range(20)]


def tool(lab, *words):
    return lab.run(TOOL, *words, check=True).stdout


def status(lab):
    return json.loads(tool(lab, "status", "--json"))


def named(lab):
    """The state of each port that a failed one names."""
    return {port["name"]: port["state"]
            for failed in status(lab)["failed"] for port in failed["ports"]}


def run(testpmd, *commands):
    for command in commands:
        testpmd.command(command)


def has_channel(lab):
    return any(Path(lab.env["RUNTIME_DIRECTORY"]).rglob("xdpmd_control"))


@pytest.mark.parametrize("owner, mistake, cause, wire_first", [
    (OWNERS[0], "xdp=bounce.bpf.o,xdp_maps=misspelt.json", "blokced", False),
    (OWNERS[0], "xdp=missing.o", "missing.o: No such file", True),
    ("net_xdp0,prot", "xdp=bounce.bpf.o", 'unknown devarg "prot"', True),
    *((owner, "xpd=bounce.bpf.o", "xpd", i % 2) for i, owner in enumerate(OWNERS[1:])),
])
def test_testpmd_gets_no_frame_until_the_probe_is_corrected(lab, owner, mistake, cause, wire_first):
    (lab.folder / "misspelt.json").write_text('{"blokced": []}')
    program = lab.nearby(example("bounce"))
    wire, other = lab.wire(FRAMES), lab.wire(FRAMES[:3])
    name = owner.split(",")[0]
    vdevs = [f"{owner}={wire.name},{mistake}", wire.vdev]
    testpmd = lab.testpmd(other.vdev, *vdevs[::-1 if wire_first else 1], ports=[other.name])
    testpmd.command("start")
    assert other.wait_sent(3) == FRAMES[:3]
    testpmd.command("stop")
    assert (wire.sent(), other.sent()) == ([], FRAMES[:3])

    failed, = status(lab)["failed"]
    assert cause in failed["cause"]
    assert failed["ports"] == [{"name": wire.name, "state": "hidden", "owner": None}]
    assert tool(lab, "status") == (f"{name}: probe failed\n  cause     {failed['cause']}\n"
                                   f"  port      {wire.name} is hidden, and moves no frames\n")
    refusal = lab.run(TOOL, "load", name, program)
    assert refusal.returncode == 1 and failed["cause"] in refusal.stderr

    run(testpmd, f"port attach {owner.replace('prot', 'port')}={wire.name},xdp={program}",
        "port start 2", "set portlist 2", "start")
    assert wire.wait_sent(len(FRAMES)) == list(map(swap_macs, FRAMES))
    assert status(lab)["failed"] == []
    testpmd.quit()


def test_detaching_the_failed_ports_gives_the_wire_back(lab):
    wire = lab.wire(FRAMES)
    testpmd = lab.testpmd(f"net_xdp0,port={wire.name},xdp=missing.o",
                          f"net_{MACS[0]}0,wire={wire.name},a=b", "net_xdp1,port=net_null0,a=b",
                          wire.vdev, ports=[])
    assert named(lab) == {wire.name: "hidden", "net_null0": "absent"}
    assert json.loads(tool(lab, "top", "--count=1", "--interval=10", "--json"))["ports"] == []
    run(testpmd, "show device info all", "port attach net_null0", "device detach net_xdp0")
    assert testpmd.ports() == []
    assert named(lab) == {wire.name: "hidden", "net_null0": "hidden"}
    run(testpmd, f"device detach net_{MACS[0]}0", "device detach net_xdp1")
    assert testpmd.ports() == [wire.name, "net_null0"]
    assert not has_channel(lab)
    testpmd.quit()


def test_a_failed_hot_plug_leaves_ports_in_use_as_they_were(lab):
    owned, bare = lab.wire(FRAMES), lab.wire()
    testpmd = lab.testpmd(f"net_xdp0,port={owned.name}", bare.vdev, owned.vdev)
    run(testpmd, f"port attach net_xdp1,port={owned.name}",
        f"port attach net_xdp2,port={bare.name},xdp=missing.o", "start")
    assert testpmd.log.count("Failed to attach port") == 2
    assert bare.wait_sent(len(FRAMES)) == FRAMES
    assert named(lab) == {owned.name: "owned", bare.name: "visible"}
    text = tool(lab, "status")
    assert f"{owned.name} belongs to net_xdp0" in text and f"{bare.name} is NOT hidden" in text
    testpmd.quit()
    assert not has_channel(lab)


def test_a_failed_hot_plug_silences_a_port_that_testpmd_knows(lab):
    """testpmd keeps port 0 among those that it forwards from."""
    wire, other = lab.wire(FRAMES), lab.wire()
    testpmd = lab.testpmd(wire.vdev, other.vdev)
    run(testpmd, "port stop 0", f"port attach net_xdp0,port={wire.name},xdp=missing.o",
        "port start all", "start")
    wait_for(lambda: "rx_pkt_burst for not ready port 0" in testpmd.log)
    testpmd.quit()
    assert other.sent() == []


def l2fwd(lab, *vdevs, mask):
    return lab.start(ROOT / "examples/l2fwd.sh", *(f"--vdev={vdev}" for vdev in vdevs), "--",
                     f"-p{mask}", "-P", "-q2", "-T0", "--no-mac-updating")


@pytest.mark.parametrize("owner", OWNERS[:2])
def test_l2fwd_is_not_handed_the_wire(lab, owner):
    wire, other = lab.wire(FRAMES), lab.wire(FRAMES[:3])
    process = l2fwd(lab, other.vdev, wire.vdev, f"{owner}={wire.name},xdp=missing.o", mask=3)
    assert process.wait() == 1
    assert "Invalid portmask" in process.output + process.log
    assert wire.sent() == other.sent() == []


def test_l2fwd_forwards_nothing_without_a_required_program(lab):
    wire, other = lab.wire(FRAMES), lab.wire(FRAMES[:3])
    process = l2fwd(lab, f"net_xdp0,port={wire.name},xdp_required=1", other.vdev, wire.vdev, mask=3)
    assert wire.wait_sent(3) == FRAMES[:3]
    wait_for(lambda: status(lab)["ports"][0]["counters"]["xdp_no_program"], len(FRAMES))
    process.interrupt()
    assert other.sent() == []


@pytest.mark.parametrize("owner", OWNERS[:2])
def test_a_control_plane_may_come_later_and_go(lab, owner):
    name = owner.split(",")[0]
    testpmd = lab.testpmd(f"{owner}=net_null0,xdp_required=1", "net_null1,no-rx=1", "net_null0")

    def wait_for_more(counter):
        before = testpmd.xstats()[counter]
        wait_for(lambda: testpmd.xstats()[counter] > before + 100)

    testpmd.command("start")
    wait_for_more("xdp_no_program")
    assert status(lab)["ports"][0]["program_required"] is True
    assert "no program, so every frame is dropped" in tool(lab, "status")
    assert "required" in tool(lab, "load", name, example("drop_count"))
    wait_for_more("xdp_drop")
    assert "every frame is dropped" in tool(lab, "unload", name)
    wait_for_more("xdp_no_program")
    testpmd.command("stop")
    counters = testpmd.xstats()
    assert counters["rx_good_packets"] == counters["xdp_no_program"] + counters["xdp_drop"]
    assert testpmd.xstats(1)["tx_good_packets"] == 0
    testpmd.quit()
