# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's l3fwd-power, which sleeps on Rx interrupts, behind the firewall example."""

import json
import re
import socket
import time
from pathlib import Path

import pytest

from dpdk_examples import dpdk_example
from frames import mac, numbered
from harness import MACS, TOOL, eal_options, example, wait_for
from test_namespaces import namespace, need_tap  # noqa: F401

PORTS = [f"net_{name}{{}},wire=" for name in MACS] + ["net_xdp{},port="]
ETH_P_IP = 0x0800
ROUNDS = 20


def routed(frame, port, source):
    """As l3fwd-power sends it. It adds 1 to the checksum in the host's byte order."""
    frame = bytearray(bytes([2, 0, 0, 0, 0, port]) + source + frame[12:])
    frame[22] -= 1
    frame[24:26] = ((int.from_bytes(frame[24:26], "little") + 1) & 0xFFFF).to_bytes(2, "little")
    return bytes(frame)


def main_thread(process):
    """The seconds for which the one lcore has run, and how often it has gone to sleep."""
    task = Path(f"/proc/{process.pid}/task/{process.pid}")
    ticks = sum(map(int, (task / "stat").read_text().rpartition(")")[2].split()[11:13]))
    sleeps = re.search(r"^voluntary_ctxt_switches:\s*(\d+)", (task / "status").read_text(), re.M)
    return ticks / 100, int(sleeps[1])


@pytest.mark.parametrize("port", PORTS, ids=MACS + ["xdp"])
def test_l3fwd_power_sleeps_and_is_woken_to_route(lab, namespace, port):  # noqa: F811
    need_tap()
    (lab.folder / "rules.json").write_text('{"blocked": [{"key": "192.0.2.64/26", "value": 0}]}')
    vdevs = [f"{port.format(i)}net_tap{i},xdp={lab.nearby(example('firewall'))},"
             "xdp_maps=rules.json" for i in range(2)]
    taps = [f"net_tap{i},iface=wire{i}" for i in range(2)]
    l3fwd = lab.start(*namespace.enter, dpdk_example("l3fwd-power"),
                      *eal_options(vdevs + taps, lcores=1, memory=("--no-huge", "-m512")),
                      "--", "-p3", "-P", "--parse-ptype", "--interrupt-only",
                      "--config=(0,0,0),(1,0,0)")
    own = [mac(address) for address in
           re.findall(r" Address:([0-9A-F:]{17})", l3fwd.expect("Checking link status"))]
    wait_for(lambda: "-- lcoreid=0 portid=1" in l3fwd.log)
    wires = [namespace.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) for _ in range(2)]
    for i, wire in enumerate(wires):
        wire.bind((f"wire{i}", ETH_P_IP))

    def await_sleep():
        sleeps = main_thread(l3fwd.process)[1]
        wait_for(lambda: main_thread(l3fwd.process)[1] > sleeps + 1)

    # Its routes send 1.1.1.0/24 to port 0, and 2.1.1.0/24 to port 1.
    for i in range(ROUNDS):
        into, out = i % 2, 1 - i % 2
        frame = numbered(i, source="192.0.2.1", destination=f"{out + 1}.1.1.{i}")
        await_sleep()
        wires[into].send(numbered(i, source="192.0.2.65", destination=f"{out + 1}.1.1.{i}"))
        wires[into].send(frame)
        assert wires[out].recv(2048) == routed(frame, out, own[out])

    # It also looks every 10 ms unasked, and may come upon a frame then.
    for i in range(2):
        assert l3fwd.log.count(f"waked up from rx interrupt on port {i} queue 0") >= ROUNDS // 4
    await_sleep()
    seconds, _ = main_thread(l3fwd.process)
    time.sleep(0.5)
    assert main_thread(l3fwd.process)[0] - seconds < 0.05

    for status in json.loads(lab.run(TOOL, "status", "--json", check=True).stdout)["ports"]:
        counters = status["counters"]
        assert counters["xdp_drop"] == ROUNDS // 2
        assert counters["imissed"] == counters.get("model_violations", 0) == 0
    for wire in wires:
        wire.close()
    l3fwd.interrupt()
