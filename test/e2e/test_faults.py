# SPDX-License-Identifier: BSD-3-Clause
"""Rehearsing faults under testpmd, as doc/faults.md describes it."""

import pytest

from frames import numbered, swap_macs
from harness import MACS, example

FRAMES = [numbered(i) for i in range(100)]


def bouncing(lab, mac, faults):
    wire = lab.wire(FRAMES)
    testpmd = lab.testpmd(f"net_{mac}0,wire={wire.name},xdp={example('bounce')},"
                          f"model_fault={faults}", wire.vdev)
    testpmd.command("start")
    return testpmd, wire


@pytest.mark.parametrize("mac", MACS)
def test_spoilt_frames_are_counted_and_the_others_go_on(lab, mac):
    testpmd, wire = bouncing(lab, mac, "rx_error/10+rx_length@1/10+rx_overrun@2/10")
    assert wire.wait_sent(70) == [swap_macs(f) for i, f in enumerate(FRAMES) if i % 10 > 2]
    testpmd.wait_xstats(rx_good_packets=70, rx_errors=20, rx_missed_errors=10, model_faults=30)
    testpmd.quit()


def test_port_reset_ends_a_stall(lab):
    testpmd, wire = bouncing(lab, "netsec", "tx_stall@20")
    testpmd.wait_xstats(xdp_tx=100)
    if "reset event" not in testpmd.output:
        testpmd.expect("reset event")
    lost = 100 - len(wire.sent())
    for command in "stop", "port stop 0", "port reset 0", "port start 0", "start tx_first":
        testpmd.command(command)
    testpmd.wait_xstats(tx_errors=lost)
    assert lost > 0
    wire.wait_sent(100 - lost + 32)
    testpmd.quit()
