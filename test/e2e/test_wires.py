# SPDX-License-Identifier: BSD-3-Clause
"""Models whose wires are xdpmd ports with programs of their own."""

import json

import pytest

from frames import numbered
from harness import MACS, example


@pytest.mark.parametrize("model", ["inline", "thread"])
@pytest.mark.parametrize("mac", MACS)
def test_two_wires_redirect_to_each_others_owner(lab, mac, model):
    frames = [[numbered(i, port=side) for i in range(200)] for side in range(2)]
    captures = [lab.wire(frames[0]), lab.wire(frames[1])]
    owners, wires = [], []
    for side, capture in enumerate(captures):
        joined = {"first_ifindex": 10 + side, "second_ifindex": 2 - side}
        (lab.folder / f"{side}.json").write_text(json.dumps({"@globals": joined}))
        owners.append(f"net_{mac}{side},wire=net_xdp{side},model={model}")
        wires.append(f"net_xdp{side},port={capture.name},ifindex={10 + side},"
                     f"xdp={example('redirect')},xdp_maps={side}.json")
    testpmd = lab.testpmd(*owners, *wires, *(capture.vdev for capture in captures), lcores=3,
                          options=["--nb-cores=2"])
    testpmd.command("start")
    for side, capture in enumerate(captures):
        assert capture.wait_sent(200) == frames[1 - side]
        testpmd.wait_xstats(side, tx_good_packets=200, rx_good_packets=0)
    testpmd.quit()
