# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's l3fwd, which asks for checksum marks and RSS, behind the firewall example."""

import json
import re

import pytest

from dpdk_examples import dpdk_example
from frames import mac, numbered, udp
from harness import MACS, TOOL, eal_options, example

PORTS = [f"net_{name}{{}},wire=" for name in MACS] + ["net_xdp{},port="]


def traffic(to_port):
    """Frames that l3fwd's built-in routes send to a port, and those that are not blocked."""
    frames, allowed = [], []
    for i in range(300):
        if i % 10 == 9:
            frame = udp(i.to_bytes(40, "big"), source=f"2001:db8::{i:x}",
                        destination=f"2001:200:0:{to_port}::1")
        else:
            frame = numbered(i, source=f"192.0.2.{64 + i % 64 if i % 3 == 0 else i % 64}",
                             destination=f"198.18.{to_port}.{1 + i % 250}")
        frames.append(frame)
        if i % 10 == 9 or i % 3 != 0:
            allowed.append(frame)
    return frames, allowed


def routed(frame, port, source):
    """As l3fwd sends it. It adds 1 to the checksum in the host's byte order, with no carry."""
    frame = bytearray(bytes([2, 0, 0, 0, 0, port]) + source + frame[12:])
    if frame[12:14] == b"\x08\x00":
        frame[22] -= 1
        frame[24:26] = ((int.from_bytes(frame[24:26], "little") + 1) & 0xFFFF).to_bytes(2, "little")
    return bytes(frame)


@pytest.mark.parametrize("queues", [1, 2])
@pytest.mark.parametrize("port", PORTS, ids=MACS + ["xdp"])
def test_l3fwd_routes_what_the_program_passes(lab, port, queues):
    (inbound0, allowed1), (inbound1, allowed0) = traffic(1), traffic(0)
    wires = [lab.wire(inbound0), lab.wire(inbound1)]
    (lab.folder / "rules.json").write_text('{"blocked": [{"key": "192.0.2.64/26", "value": 0}]}')
    vdevs = [f"{port.format(i)}{wire.name},xdp={lab.nearby(example('firewall'))},"
             "xdp_maps=rules.json" for i, wire in enumerate(wires)]
    # One lcore to a queue. Each ring holds all that can come for it, however late its lcore is.
    config = ",".join(f"({i},{queue},{queue})" for i in range(2) for queue in range(queues))
    l3fwd = lab.start(dpdk_example("l3fwd"),
                      *eal_options(vdevs + [wire.vdev for wire in wires], lcores=queues,
                                   memory=("--no-huge", "-m512")),
                      "--", "-p3", "-P", "--parse-ptype", f"--config={config}")
    own = [mac(address) for address in
           re.findall(r" Address:([0-9A-F:]{17})", l3fwd.expect("Checking link status"))]

    for i, allowed in enumerate([allowed0, allowed1]):
        expected = [routed(frame, i, own[i]) for frame in allowed]
        sent = wires[i].wait_sent(len(expected))
        assert sent == expected if queues == 1 else sorted(sent) == sorted(expected)

    for status in json.loads(lab.run(TOOL, "status", "--json", check=True).stdout)["ports"]:
        counters = status["counters"]
        assert (counters["xdp_pass"], counters["xdp_drop"]) == (len(allowed0), 300 - len(allowed0))
        assert counters["imissed"] == counters.get("model_violations", 0) == 0
    l3fwd.interrupt()
