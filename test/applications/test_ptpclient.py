# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's ptpclient follows a master, which the test plays at the far end of a veth pair."""

import re
import socket
import struct
import sys
import time

import pytest

from dpdk_examples import dpdk_example
from harness import PATIENCE, ROOT, bpf_object, eal_options, skip_unless

SECOND = 10**9
SYNC, DELAY_REQ, FOLLOW_UP, DELAY_RESP = 0, 1, 8, 9
ETHERNET = bytes.fromhex("011b19000000 020000000001 88f7")
HEADER = struct.Struct("!BBH16x10sHxx")
TIME = struct.Struct("!HII")
# For the clocks' steps, and for the rounding of their rates.
TOLERANCE = 1000


class Master:
    """A two-step master, whose clock runs with that of the models but has an epoch of its own."""

    def __init__(self, cable):
        self.cable = cable
        self.epoch = 1_700_000_000 * SECOND
        self.sequence = 0

    def now(self):
        return self.epoch + time.monotonic_ns()

    def send(self, kind, at=0, requester=b""):
        body = TIME.pack(0, *divmod(at, SECOND)) + requester
        header = HEADER.pack(kind, 2, HEADER.size + len(body), b"a master", self.sequence)
        self.cable.send(ETHERNET + header + body)

    def exchange(self):
        """Returns a time before its Sync left, and one after the slave's request came."""
        self.sequence += 1
        sent = self.now()
        self.send(SYNC)
        self.send(FOLLOW_UP, sent)
        request = self.cable.recv(2048)
        received = self.now()
        kind, _, _, requester, sequence = HEADER.unpack_from(request, len(ETHERNET))
        assert (request[12:14], kind, sequence) == (ETHERNET[12:], DELAY_REQ, self.sequence)
        self.send(DELAY_RESP, received, requester)
        return sent, received


def start_client(lab, port):
    """Returns the client, in a network namespace of its own, and the far end of its cable."""
    skip_unless(lab.run("unshare", "-rn", "true").returncode == 0, "user namespaces are forbidden")
    path = f"{lab.env['RUNTIME_DIRECTORY']}/cables"
    vdevs = [f"{port},wire=net_af_packet0", "net_af_packet0,iface=near"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(path)
        client = lab.start("unshare", "-rn", sys.executable, ROOT / "test/exec/cables.py", path,
                           "near:far", "--", dpdk_example("ptpclient"),
                           *eal_options(vdevs, lcores=1), "--", "-p", "1", "-T", "0")
        client.expect("Waiting for SYNC")
        near, far = (socket.socket(fileno=fd) for fd in socket.recv_fds(channel, 1, 2)[1])
    near.close()
    far.settimeout(PATIENCE)
    return client, far


def times_of_exchange(client):
    report = client.expect("Delta between master and slave")
    found = sorted(re.findall(r"^T(\d) .* (\d+)s (\d+)ns", report, re.M))
    return [int(seconds) * SECOND + int(rest) for _, seconds, rest in found]


@pytest.mark.parametrize("mac", ["dwmac", "tsnep"])
def test_ptpclient_follows_a_master(lab, mac):
    program = lab.nearby(bpf_object("port/port"))
    client, cable = start_client(lab, f"net_{mac}0,xdp={program},xdp_prog=pass")
    master = Master(cable)
    with cable:
        for jump in 0, -1000 * SECOND - 123456789, 86400 * SECOND + 987654321:
            master.epoch += jump
            doubt = None
            for _ in range(4):
                sent, received = master.exchange()
                t1, t2, t3, t4 = times_of_exchange(client)
                assert (t1, t4) == (sent, received)
                assert 0 < t3 - t2 < t4 - t1 + TOLERANCE
                if doubt is None:
                    assert abs(t2 - t1) > 500 * SECOND
                else:
                    assert t1 - doubt <= t2 and t3 <= t4 + doubt
                # A slave cannot tell how the delay divides between the two ways.
                doubt = ((t4 - t1) - (t3 - t2)) // 2 + TOLERANCE
                if mac == "tsnep":
                    # Its step is a read and a write, and loses the time between them.
                    doubt += master.now() - received
    assert "the model refuses" not in client.log
