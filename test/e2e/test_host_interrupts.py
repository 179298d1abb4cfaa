# SPDX-License-Identifier: BSD-3-Clause
"""xdpmd-host asleep on a MAC's interrupt."""

import itertools
import socket
import time

from frames import RECEIVER, numbered, swap_macs
from harness import example, wait_for
from test_host import naps, start, status, stop
from test_namespaces import namespace, need_tap  # noqa: F401

ETH_P_IP = 0x0800


def test_a_mac_wakes_its_lcore_which_does_not_nap(lab, namespace):  # noqa: F811
    need_tap()
    namespace.run("tee", "/proc/sys/net/ipv6/conf/default/disable_ipv6", input="1")
    host = start(lab, [f"net_cpsw0,wire=net_tap0,mac={RECEIVER},xdp={example('bounce')}",
                       "net_tap0,iface=wire"], launcher=namespace.enter, lcores=1)
    numbers = itertools.count()

    def has_been_woken():
        frame = numbered(next(numbers))
        wire.send(frame)
        assert wire.recv(2048) == swap_macs(frame)
        return status(lab, "net_cpsw0")["counters"]["rx_interrupts"] >= 3

    with namespace.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as wire:
        wire.bind(("wire", ETH_P_IP))
        wait_for(has_been_woken)

    # It looks for a stop 10 times a second. Naps would be at least 200.
    before, began = naps(host), time.monotonic()
    time.sleep(0.3)
    assert naps(host) - before < 10 + 20 * (time.monotonic() - began)
    stop(host)
