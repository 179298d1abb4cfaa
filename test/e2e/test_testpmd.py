# SPDX-License-Identifier: BSD-3-Clause
"""Debian's dpdk-testpmd on the models."""

import json
import re
import sys

import pytest

from frames import ethernet, numbered, swap_macs, tcp, udp
from harness import MACS, PLUGIN, ROOT, bpf_object, example, libxdp_object, wait_for

ABORTED, DROP, PASS, TX, REDIRECT, UNKNOWN = range(6)
MARK = bytes.fromhex("02beef00")
BLOCKED = "192.0.2.66"
FILTER = f"xdp={libxdp_object('xdpfilt_alw_ip')},xdp_maps={ROOT / 'examples/quickstart.json'}"
# So that the frames of a test go round them many times.
SHORT_RINGS = ["--rxd=64", "--txd=64"]
# With these, testpmd waits for room in a Tx ring instead of dropping.
PATIENT = "set burst tx delay 100 retry 1000000"


def forward(testpmd, mode):
    testpmd.command(PATIENT)
    testpmd.command(f"set fwd {mode}" + ("" if mode == "rxonly" else " retry"))
    testpmd.command("start")


@pytest.mark.parametrize("mode", ["rxonly", "io", "macswap"])
@pytest.mark.parametrize("mac", MACS)
def test_forwards_what_xdp_filter_passes(lab, mac, mode):
    frames = [numbered(i, source=BLOCKED if i % 3 == 0 else "192.0.2.1") for i in range(900)]
    passed = [frame for i, frame in enumerate(frames) if i % 3 != 0]
    expected = {"rxonly": [], "io": passed, "macswap": list(map(swap_macs, passed))}[mode]
    wire = lab.wire(frames)
    testpmd = lab.testpmd(f"net_{mac}0,wire={wire.name},{FILTER}", wire.vdev, options=SHORT_RINGS)
    forward(testpmd, mode)
    testpmd.wait_xstats(rx_good_packets=900, rx_good_bytes=sum(map(len, frames)), rx_errors=0,
                        xdp_pass=600, xdp_drop=300, tx_good_packets=len(expected),
                        tx_good_bytes=sum(map(len, expected)))
    assert wire.wait_sent(len(expected)) == expected
    testpmd.quit()


def test_jumbo_frames_are_scattered_over_default_mbufs(lab):
    # The program returns the fifth byte behind the Ethernet header.
    frames = [numbered(i, length=9014 - i * 83) for i in range(90)]
    frames = [frame[:18] + bytes([DROP + i % 3]) + frame[19:] for i, frame in enumerate(frames)]
    first, second = lab.wire(frames), lab.wire()
    testpmd = lab.testpmd(
        f"net_dwmac0,wire={first.name},xdp={bpf_object('port/port')},"
        "xdp_prog=obey_pieces_read_only", f"net_dwmac1,wire={second.name}", first.vdev,
        second.vdev, options=["--max-pkt-len=9018", "--enable-scatter"])
    forward(testpmd, "io")
    testpmd.wait_xstats(rx_good_bytes=sum(map(len, frames)), xdp_drop=30, xdp_pass=30, xdp_tx=30)
    assert second.wait_sent(30) == frames[1::3]
    assert first.wait_sent(30) == frames[2::3]
    testpmd.quit()


@pytest.mark.parametrize("model", ["inline", "thread"])
@pytest.mark.parametrize("mac", MACS)
def test_every_verdict(lab, mac, model):
    frames = [numbered(i, length=60 + i % 1400, port=i % 6) for i in range(1200)]
    first, second = lab.wire(frames), lab.wire()
    testpmd = lab.testpmd(
        f"net_{mac}0,wire={first.name},model={model},xdp={bpf_object('e2e_verdicts')}",
        f"net_{mac}1,wire={second.name},model={model}", first.vdev, second.vdev,
        options=["--rxd=64", "--txd=128"])
    forward(testpmd, "io")
    testpmd.wait_xstats(rx_good_packets=1200, xdp_aborted=400, xdp_drop=200, xdp_pass=200,
                        xdp_tx=200, xdp_redirect=200, xdp_tx_errors=0, tx_good_packets=200)
    assert first.wait_sent(200) == [MARK + frame for frame in frames[TX::6]]
    # Here the application's frames and the redirected ones compete for the ring.
    lost = testpmd.xstats()["xdp_redirect_errors"]
    assert lost == 0 or model == "thread"
    sent = second.wait_sent(400 - lost)
    port_of = len(MARK) + 37
    assert [frame for frame in sent if frame[port_of] == PASS] == [
        MARK + frame for frame in frames[PASS::6]]
    redirected = iter(MARK + frame for frame in frames[REDIRECT::6])
    assert all(frame in redirected for frame in sent if frame[port_of] != PASS)
    testpmd.quit()


def test_debians_socket_program_feeds_a_socket(lab):
    frames = [numbered(i) for i in range(300)]
    (lab.folder / "maps.json").write_text('{"xsks_map": [{"key": 0, "value": "net_xsk0"}]}')
    wire = lab.wire(frames)
    testpmd = lab.testpmd(
        f"net_netsec0,wire={wire.name},xdp={libxdp_object('xsk_def_xdp_prog')},xdp_maps=maps.json",
        "net_xsk0,port=net_netsec0", wire.vdev, options=["--port-topology=loop"])
    forward(testpmd, "macswap")
    assert wire.wait_sent(300) == list(map(swap_macs, frames))
    testpmd.wait_xstats(0, xdp_redirect=300, xdp_pass=0, xdp_redirect_errors=0)
    testpmd.wait_xstats(1, rx_good_packets=300, tx_good_packets=300)
    testpmd.quit()


@pytest.mark.parametrize("flags", ["J", "-"])
def test_bpf_load_filters_what_the_program_passes(lab, flags):
    wanted = [udp(bytes([i]), source="192.0.2.1") for i in range(50)]
    frames = [frame for i in range(50) for frame in (wanted[i], tcp(), udp(source=BLOCKED))]
    wire = lab.wire(frames)
    testpmd = lab.testpmd(f"net_netsec0,wire={wire.name},{FILTER}", wire.vdev)
    assert "Success" in testpmd.command(f"bpf-load rx 0 0 {flags} {bpf_object('e2e_rx_callback')}")
    forward(testpmd, "io")
    testpmd.wait_xstats(xdp_pass=100, xdp_drop=50, tx_good_packets=50)
    assert wire.wait_sent(50) == wanted
    testpmd.quit()


@pytest.mark.parametrize("mac", MACS)
def test_detach_and_attach(lab, mac):
    def port(wire):
        return f"net_{mac}0,wire={wire.name},xdp={example('bounce')}"

    def bounce(wire, frames):
        testpmd.command("start")
        assert wire.wait_sent(len(frames)) == list(map(swap_macs, frames))
        testpmd.wait_xstats(xdp_tx=len(frames))
        testpmd.command("stop")

    before, after = [numbered(i) for i in range(100)], [numbered(i) for i in range(100, 250)]
    old, new = lab.wire(before), lab.wire(after)
    testpmd = lab.testpmd(port(old), old.vdev)
    bounce(old, before)
    testpmd.command("port stop 0")
    testpmd.command("port detach 0")
    assert testpmd.ports() == []
    testpmd.command(f"port attach {port(new)}")
    testpmd.command(f"port attach {new.vdev}")
    assert testpmd.ports() == [f"net_{mac}0"]
    # testpmd forwards on whatever it has seen attached, even a port that has an owner.
    testpmd.command("set portlist 0")
    testpmd.command("port start 0")
    bounce(new, after)
    testpmd.quit()


def test_null_wire(lab):
    testpmd = lab.testpmd(f"net_netsec0,wire=net_null0,xdp={example('drop_count')}",
                          "net_null0,size=100")
    testpmd.command("start")
    wait_for(lambda: testpmd.xstats()["xdp_drop"] > 10000)
    testpmd.command("stop")
    xstats = testpmd.xstats()
    assert xstats["rx_good_bytes"] == 100 * xstats["rx_good_packets"] == 100 * xstats["xdp_drop"]
    testpmd.quit()


@pytest.mark.parametrize("wire", ["net_ring0", "loop"])
def test_wire_that_returns_frames(lab, wire):
    testpmd = lab.testpmd(f"net_netsec0,wire={wire},xdp={example('drop_count')}",
                          *([] if wire == "loop" else [wire]), options=["--txpkts=200"])
    testpmd.command("start tx_first 3")
    testpmd.wait_xstats(tx_good_packets=96, rx_good_bytes=96 * 200, xdp_drop=96)
    testpmd.quit()


def test_xdp_over_another_port(lab):
    frames = [numbered(i) for i in range(300)]
    wire = lab.wire(frames)
    testpmd = lab.testpmd(f"net_xdp0,port={wire.name},xdp={example('bounce')}", wire.vdev)
    testpmd.command("start")
    assert wire.wait_sent(300) == list(map(swap_macs, frames))
    testpmd.wait_xstats(rx_good_packets=300, xdp_tx=300, tx_good_packets=300)
    testpmd.quit()


def own_lines(log):
    return [line for line in log.splitlines() if line.startswith("net_netsec0: ")]


@pytest.mark.parametrize("devargs, cause", [
    ("wire=loop,xdp=missing.o", "missing.o.*No such file"),
    ("wire=loop,xdp=cut.o", "cut.o"),
    (f"wire=loop,xdp={ROOT / 'examples/xdp/bounce.bpf.c'}", "bounce.bpf.c.*source"),
    (f"wire=loop,xdp={example('bounce')},xdp_prog=bonce", "bonce"),
    (f"wire=loop,xdp={example('socket')},xdp_maps=misspelt.json", "sokets"),
    ("wire=loop,xpd=filter.o", "xpd"),
    ("wire=loop,model=fast", "fast.*inline"),
    ("wire=loop,dev=eth0", "dev=.*wire=|wire=.*dev="),
    ("ifindex=1", "dev=.*wire=|wire=.*dev="),
], ids=lambda value: value[-24:])
def test_bad_devargs_give_one_line_and_no_port(lab, devargs, cause):
    (lab.folder / "cut.o").write_bytes(example("bounce").read_bytes()[:700])
    (lab.folder / "misspelt.json").write_text('{"sokets": []}')
    testpmd = lab.testpmd(f"net_netsec0,{devargs}", ports=[])
    line, = own_lines(testpmd.log)
    assert re.search(cause, line)
    testpmd.quit()


def test_misspelt_wire_gives_one_line_and_no_start(lab):
    wire = lab.wire([udp()])
    testpmd = lab.testpmd("net_netsec0,wire=net_pacp0", wire.vdev)
    assert "Fail to start port 0" in testpmd.log
    line, = own_lines(testpmd.log)
    assert "net_pacp0" in line
    testpmd.quit()


def test_pmdinfo_lists_drivers_and_devargs(lab):
    result = lab.run(sys.executable, "/usr/bin/dpdk-pmdinfo.py", PLUGIN, check=True)
    devargs = {driver["name"]: set(re.findall(r"(\w+)=", driver.get("params", "")))
               for driver in json.loads(result.stdout)}
    program = {"xdp", "xdp_prog", "xdp_maps", "xdp_required", "xdp_prefetch", "ifindex"}
    for mac in MACS:
        assert program | {"dev", "wire", "model"} <= devargs[f"net_{mac}"]
    assert program | {"port"} <= devargs["net_xdp"]
    assert {"port", "queue", "mode"} <= devargs["net_xsk"]


def test_rss_commands_spread_a_single_ring(lab):
    frames = [numbered(i, source=f"192.0.2.{i}") for i in range(200)]
    wire = lab.wire(frames)
    testpmd = lab.testpmd(f"net_netsec0,wire={wire.name}", wire.vdev,
                          options=["--rxq=4", "--txq=4"])
    assert "6D5A56DA255B0EC2" in testpmd.command("show port 0 rss-hash key")
    for queue in range(3, 128, 4):
        testpmd.command(f"port config 0 rss reta ({queue},1)")
    testpmd.command("start")
    assert sorted(wire.wait_sent(200)) == sorted(frames)
    testpmd.wait_xstats(tx_good_packets=200)
    shares = [testpmd.xstats()[f"rx_q{queue}_packets"] for queue in range(4)]
    assert sum(shares) == 200 and shares[1] > max(shares[0], shares[2])
    assert min(shares[:3]) > 30 and shares[3] == 0
    testpmd.quit()


def test_flow_command_steers_on_tsnep(lab):
    ptp = [ethernet(0x88F7, bytes([i])) for i in range(30)]
    wire = lab.wire(ptp + [udp()] * 20)
    testpmd = lab.testpmd(f"net_tsnep0,wire={wire.name}", wire.vdev,
                          options=["--rxq=2", "--txq=2", "--disable-rss"])
    rule, = re.findall(r"testpmd> (flow create .*)", (ROOT / "doc/tsnep.md").read_text())
    assert "created" in testpmd.command(rule)
    testpmd.command("start")
    assert sorted(wire.wait_sent(50)) == sorted(ptp + [udp()] * 20)
    testpmd.wait_xstats(rx_q0_packets=20, rx_q1_packets=30, tx_q1_packets=30)
    testpmd.quit()
