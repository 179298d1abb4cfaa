# SPDX-License-Identifier: BSD-3-Clause
"""Bloom filters and timers, on a port and under xdpmd run."""

import json

from frames import udp, write_pcap
from harness import TOOL, bpf_object, wait_for

EXPIRY = bpf_object("objects/expiry")
PORT = "net_xdp0"


def test_a_filter_takes_values_from_a_file(lab):
    (lab.folder / "rules.json").write_text('{"blocked": [{"value": 7}, {"value": "0x9"}]}')
    write_pcap(lab.folder / "in.pcap", [udp(bytes([mark]) * 18) for mark in (7, 8, 9)])
    result = lab.run(TOOL, "run", EXPIRY, "--pcap", "in.pcap", "--maps", "rules.json", "--json",
                     "--dump-maps")
    assert result.returncode == 0, result.stderr
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["verdict"] for line in lines[:3]] == ["XDP_DROP", "XDP_PASS", "XDP_DROP"]
    assert "blocked" not in {line.get("map") for line in lines}


def test_flows_expire_into_a_filter_and_the_application_quits_under_timers(lab):
    wire = lab.wire([udp(bytes([mark]) * 18) for mark in (1, 2, 0)])
    testpmd = lab.testpmd(f"{PORT},port={wire.name},xdp={EXPIRY}", wire.vdev)

    def on(command, *words):
        return lab.run(TOOL, "map", command, PORT, *words)

    def flows():
        return [entry["key"] for entry in json.loads(on("dump").stdout)["flows"]]

    testpmd.command("start")
    wait_for(lambda: on("lookup", "blocked", "0").returncode, 0)
    wait_for(flows, [0])
    assert json.loads(on("lookup", "blocked", "2").stdout) == {"value": 2}
    assert "no such entry" in on("lookup", "blocked", "3").stderr
    assert on("update", "blocked", "3").returncode == 0
    assert on("lookup", "blocked", "3").returncode == 0
    assert "needs a value" in on("lookup", "blocked").stderr
    assert "has no delete" in on("delete", "blocked", "3").stderr
    assert "cannot list its values" in on("dump", "blocked").stderr
    testpmd.quit()
