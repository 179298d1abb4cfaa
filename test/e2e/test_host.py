# SPDX-License-Identifier: BSD-3-Clause
"""xdpmd-host on captures: its command line, its lcores, and its resets."""

import json
import re
import signal
import socket
from pathlib import Path

import pytest

from frames import ethernet, mac, numbered, swap_macs, udp
from harness import BUILD, PATIENCE, ROOT, TOOL, eal_options, example, wait_for

HOST = BUILD / "app" / "xdpmd-host"
FRAMES = [numbered(i) for i in range(200)]
QUIET = "net_null0,no-rx=1"


def command(vdevs, *options, lcores=2):
    return HOST, *eal_options(vdevs, lcores, plugin=False), "--", *options


def start(lab, vdevs, *options, launcher=(), lcores=2):
    host = lab.start(*launcher, *command(vdevs, *options, lcores=lcores))
    host.expect("is ready")
    return host


def status(lab, port):
    return json.loads(lab.run(TOOL, "status", port, "--json", check=True).stdout)["ports"][0]


def stop(host):
    host.process.send_signal(signal.SIGTERM)
    assert host.wait() == 0, host.log
    assert "have kept" not in host.log and "violation" not in host.log


def test_the_help_and_the_manual_have_every_option(lab):
    options = set(re.findall(r"^  (--\w+)", lab.run(HOST, "--help", check=True).stdout, re.M))
    manual = (ROOT / "app/xdpmd-host.1").read_text().replace("\\-", "-")
    assert "--tap" in options and [option for option in options if option not in manual] == []
    version = lab.run(TOOL, "--version").stdout.split()[1]
    assert lab.run(HOST, "--version", check=True).stdout == f"xdpmd-host {version}\n"


@pytest.mark.parametrize("words, message", [
    ("--tap a=b", '--tap belongs after "--"'),
    ("-- --tap a", '--tap takes PORT=NAME, not "a"'),
    ("-- --tap a=", "--tap takes PORT=NAME"),
    ("-- --tap a=b,persist", "cannot name an interface"),
    ("-- --tap a=sixteen_letters_", "cannot name an interface"),
    ("-- --tap a=\x1b[2J", '"?[2J" cannot name'),
    ("-- --tap", "--tap needs a value"),
    ("-- --join a,b,c", "--join takes PORT,PORT"),
    ("-- --mtu 67", "--mtu takes a number from 68"),
    ("-- --mbufs -1", "--mbufs takes a number"),
    ("-- --mtu 9000 --tap a=b", "with --tap the MTU is at most 1500"),
    ("-- -l 1", "unknown option -l"),
    ("-- --join a,b c", '"c" is no option')])
def test_a_mistake_in_the_options_is_named(lab, words, message):
    result = lab.run(HOST, "--no-pci", *words.split())
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr


@pytest.mark.parametrize("vdev, options, message", [
    ("net_null1", "--join net_xdp0,net_xpd1", "there is no port net_xpd1; xdpmd's are: net_xdp0"),
    ("net_netsec0,wire=loop,xdp=missing.o", "--join net_xdp0,net_netsec0",
     "net_netsec0 gave no port"),
    ("net_netsec0,wire=loop,xdp=missing.o", "", "net_netsec0 gave no port"),
    ("net_netsec0,wire=net_nul1", "", "net_netsec0 cannot start"),
    ("net_null1", "--join net_null1,net_pcap0", "net_pcap0 belongs to another port"),
    ("net_null1", "--join net_xdp0,0", "net_xdp0 is named twice"),
    ("net_null1", "--mbufs 1000000", "no memory for 1000000 mbufs")])
def test_it_does_not_start_with_less_than_it_was_told(lab, vdev, options, message):
    wire = lab.wire(FRAMES)
    vdevs = [f"net_xdp0,port={wire.name},xdp={example('bounce')}", vdev, wire.vdev]
    result = lab.run(*command(vdevs, *options.split()))
    assert result.returncode == 1 and message in result.stderr
    assert "is ready" not in result.stdout and wire.sent() == []


def tagged(frame, *tags):
    return frame[:12] + b"".join(tag + b"\0\x07" for tag in tags) + frame[12:]


def test_joined_ports_forward_both_ways_what_the_blocklist_passes(lab):
    inner, outer = b"\x81\x00", b"\x88\xa8"
    good = [udp(bytes(20)), udp(source="2001:db9::1", destination="2001:db8::2")]
    bad = [udp(source="192.0.2.66"), udp(source="2001:db8::1", destination="2001:db9::2")]
    good, bad = ([tagged(frame, *tags) for tags in ([], [inner], [outer, inner])
                  for frame in frames] for frames in (good, bad))
    good += [ethernet(0x0806, bytes(46)), numbered(1, 4000)]
    bad += [tagged(good[0], outer, inner, inner), good[0][:30]]
    (lab.folder / "rules.json").write_text(json.dumps({
        "blocked_ipv4": [{"key": "192.0.2.64/26", "value": 0}],
        "blocked_ipv6": [{"key": "2001:db8::/32", "value": 0}]}))
    outside, inside = lab.wire(bad + good), lab.wire(FRAMES)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        lab.env["NOTIFY_SOCKET"] = lab.env["RUNTIME_DIRECTORY"] + "/notify"
        manager.bind(lab.env["NOTIFY_SOCKET"])
        manager.settimeout(PATIENCE)
        host = start(lab, [f"net_xdp0,port={outside.name},xdp={example('blocklist')},"
                           "xdp_maps=rules.json", f"net_dwmac0,wire={inside.name}", outside.vdev,
                           inside.vdev], "--join", "net_xdp0,net_dwmac0", "--mtu", "4000")
        assert manager.recv(100) == b"READY=1"
    assert inside.wait_sent(len(good)) == good
    assert outside.wait_sent(len(FRAMES)) == FRAMES
    assert status(lab, "net_xdp0")["counters"]["xdp_drop"] == len(bad)
    stop(host)


def test_every_lcore_polls_and_they_share_a_port_with_one_queue(lab):
    frames = [numbered(i, source=f"192.0.2.{i}") for i in range(200)]
    wire, plain = lab.wire(frames), lab.wire()
    host = start(lab, [f"net_netsec0,wire={wire.name},xdp={example('redirect_cpu')},"
                       f"xdp_maps={ROOT}/examples/xdp/redirect_cpu.json", wire.vdev, plain.vdev],
                 "--join", f"net_netsec0,{plain.name}", lcores=3)
    assert sorted(plain.wait_sent(len(frames))) == sorted(frames)
    dump = lab.run(TOOL, "map", "dump", "net_netsec0", "frames", "--json", check=True).stdout
    seen = [cpu["value"] for cpu in json.loads(dump)["frames"][0]["values"]]
    assert sum(seen) == len(frames) and min(seen[1:3]) > 0
    stop(host)


def test_the_router_redirects_to_a_port_without_an_option_and_passes_the_rest(lab):
    ours, gateway = "02:00:00:00:00:01", "02:00:00:00:00:fe"
    # For the later ones, the lower TTL carries out of the checksum.
    flows = [{"source": f"10.0.103.{last}"} for last in range(256)]
    ipv6 = {"source": "2001:db8::1", "destination": "2001:db8:1::1"}
    flows += [ipv6]
    assert b"\0\0" in [udp(ttl=63, **flow)[24:26] for flow in flows]
    plain = udp(bytes(100))
    others = [udp(ttl=1), udp(ttl=1, **ipv6), udp(destination="224.0.0.5"), udp(source="127.0.0.1"),
              udp(destination="255.255.255.255"), udp(**{**ipv6, "source": "::"}), plain[:100],
              plain[:24] + b"\0\0" + plain[26:], b"\xff" * 6 + plain[6:], udp(bytes(1473))]
    (lab.folder / "routes.json").write_text(json.dumps({
        "@routes": [{"prefix": "0.0.0.0/0", "gateway": "10.9.9.9", "port": "net_tsnep0"},
                    {"prefix": "::/0", "gateway": "fe80::9", "port": "net_tsnep0"},
                    {"prefix": "10.7.0.0/16", "type": "blackhole"}],
        "@neighbours": [{"address": address, "port": "net_tsnep0", "mac": gateway}
                        for address in ("10.9.9.9", "fe80::9")]}))
    source = lab.wire([udp(destination="10.7.0.1"), *(udp(**flow) for flow in flows), *others])
    target, rest = lab.wire(), lab.wire()
    host = start(lab, [f"net_xdp0,port={source.name},xdp={example('router')},xdp_maps=routes.json",
                       f"net_tsnep0,wire={target.name},mac={ours}", source.vdev, target.vdev,
                       rest.vdev], "--join", f"net_xdp0,{rest.name}")
    assert target.wait_sent(len(flows)) == [mac(gateway) + mac(ours) + udp(ttl=63, **flow)[12:]
                                            for flow in flows]
    assert rest.wait_sent(len(others)) == others
    assert "net_tsnep0 has no --tap or --join" in host.log
    stop(host)


def naps(host):
    text = Path(f"/proc/{host.process.pid}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", text, re.M)[1])


def test_it_sleeps_when_idle_but_not_while_a_program_drops(lab):
    host = start(lab, [f"net_xdp0,port=net_null0,xdp={example('drop_count')}", "net_null0"],
                 lcores=1)

    def dropped():
        return status(lab, "net_xdp0")["counters"]["xdp_drop"]

    before, first = naps(host), dropped()
    wait_for(lambda: dropped() > first + 1_000_000)
    # A nap after each burst would make 15,000. A page fault may count as one too.
    assert naps(host) - before < 100
    stop(host)

    host = start(lab, ["net_xdp0,port=net_null0", QUIET], lcores=1)
    before = naps(host)
    wait_for(lambda: naps(host) > before + 100)
    stop(host)


def test_ports_are_reset_when_they_ask_and_a_dead_one_stops_no_other(lab):
    bounce = f"xdp={example('bounce')}"
    wires = [lab.wire(FRAMES[:50]) for _ in range(3)]
    names = "net_netsec0", "net_cpsw0", "net_dwmac0"
    faults = "tx_stall@20", "tx_stall@20", "vanish@20"
    vdevs = [f"{name},wire={wire.name},{bounce},model_fault={fault}"
             for name, wire, fault in zip(names, wires, faults)]
    host = start(lab, [*vdevs, "net_cpsw1,sibling=net_cpsw0,wire=loop",
                       *(wire.vdev for wire in wires)])
    for name in "net_netsec0", "net_cpsw0", "net_cpsw1":
        wait_for(lambda: f"{name} has been reset" in host.log)
        wait_for(lambda: status(lab, name)["link_up"])
    wait_for(lambda: "net_dwmac0 is out of service, and is tried again in 2 s" in host.log)
    assert status(lab, "net_netsec0")["program"]["name"] == "bounce"
    assert wires[0].sent() == list(map(swap_macs, FRAMES[:len(wires[0].sent())]))
    stop(host)
