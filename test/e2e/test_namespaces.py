# SPDX-License-Identifier: BSD-3-Clause
"""Ports cabled to the kernel's network stack, in namespaces that the tests make."""

import os
import random
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from frames import ethernet, swap_macs
from harness import PATIENCE, example, skip_unless, wait_for

ETHER_TYPE = 0x88B5
SEND_SOCKET = """
import socket, sys
made = socket.socket(*map(int, sys.argv[2:]))
socket.send_fds(socket.socket(fileno=int(sys.argv[1])), [b"."], [made.fileno()])
"""


class Namespace:
    """A network namespace, in a user namespace that its children share."""

    def __init__(self, lab, parent=None):
        self.lab = lab
        unshare = [*parent.enter, "unshare", "-n"] if parent else ["unshare", "-rn"]
        holder = lab.start(*unshare, "sh", "-c", "echo ready && exec cat")
        holder.expect("ready")
        self.pid = holder.process.pid
        self.enter = ["nsenter", "-t", self.pid, "-U", "-n", "--preserve-credentials"]

    def run(self, *command, **options):
        result = self.lab.run(*self.enter, *command, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def ip(self, command):
        return self.run("ip", *command.split())

    def socket(self, *arguments):
        """A socket of that namespace, for use from here."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.run(sys.executable, "-c", SEND_SOCKET, theirs.fileno(), *map(int, arguments),
                     pass_fds=[theirs.fileno()])
            made = socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])
        made.settimeout(PATIENCE)
        return made


@pytest.fixture
def namespace(lab):
    lab.env["PATH"] += ":/usr/sbin:/sbin"
    skip_unless(lab.run("unshare", "-rn", "true").returncode == 0, "user namespaces are forbidden")
    return Namespace(lab)


def need_tap():
    skip_unless(os.access("/dev/net/tun", os.R_OK | os.W_OK), "/dev/net/tun cannot be opened")


def move_tcp_data(client, server, family, address):
    """Checks the bytes that arrive, and returns how many they are."""
    data = random.Random(1).randbytes(2_000_000)
    tcp = family, socket.SOCK_STREAM
    with server.socket(*tcp) as listener, client.socket(*tcp) as sender:
        listener.bind((address, 0))
        listener.listen()
        sender.connect(listener.getsockname())
        with listener.accept()[0] as receiver, ThreadPoolExecutor() as pool:
            receiver.settimeout(PATIENCE)
            pool.submit(sender.sendall, data)
            with receiver.makefile("rb") as stream:
                assert stream.read(len(data)) == data
    return len(data)


@pytest.mark.parametrize("wire", ["net_tap0,iface=far", "net_af_packet0,iface=near"])
def test_frames_of_the_kernel_come_back(lab, namespace, wire):
    if "tap" in wire:
        need_tap()
    else:
        namespace.ip("link add near up type veth peer name far")
    testpmd = lab.testpmd(f"net_netsec0,wire={wire.split(',')[0]},xdp={example('bounce')}", wire,
                          launcher=namespace.enter)
    namespace.ip("link set far up")
    testpmd.command("start")
    wait_for(lambda: "NO-CARRIER" not in namespace.ip("link show far"))
    with namespace.socket(socket.AF_PACKET, socket.SOCK_RAW) as far:
        far.bind(("far", ETHER_TYPE))
        for batch in range(10):
            frames = [ethernet(ETHER_TYPE, bytes([batch, i]) * 75 * (i + 1)) for i in range(10)]
            for frame in frames:
                far.send(frame)
            assert [far.recv(2000) for _ in frames] == list(map(swap_macs, frames))
    # The kernel also sends some frames of its own.
    assert testpmd.xstats()["xdp_tx"] >= 100
    testpmd.quit()


@pytest.mark.parametrize("macs", [("netsec", "tsnep"), ("cpsw", "dwmac")], ids="-".join)
def test_kernel_pings_and_moves_tcp_data_through_a_redirect(lab, namespace, macs):
    need_tap()
    ports = [f"net_{mac}0,wire=net_tap{i},xdp={example('redirect')}" for i, mac in enumerate(macs)]
    testpmd = lab.testpmd(*ports, "net_tap0,iface=tap0", "net_tap1,iface=tap1",
                          launcher=namespace.enter)
    client, server = hosts = Namespace(lab, namespace), Namespace(lab, namespace)
    for i, host in enumerate(hosts):
        namespace.ip(f"link set tap{i} netns {host.pid}")
        host.ip(f"address add 10.0.0.{i + 1}/24 dev tap{i}")
        host.ip(f"link set tap{i} up")
    testpmd.command("start")

    pings = client.run("ping", "-q", "-c20", "-i0.005", "-s1472", f"-w{PATIENCE}", "10.0.0.2")
    assert "corrupted" not in pings and "duplicates" not in pings

    size = move_tcp_data(client, server, socket.AF_INET, "10.0.0.2")

    testpmd.command("stop")
    first, second = testpmd.xstats(0), testpmd.xstats(1)
    assert first["rx_good_bytes"] > size
    for ingress, egress in (first, second), (second, first):
        assert ingress["rx_good_packets"] == ingress["xdp_redirect"]
        assert ingress["xdp_redirect"] == ingress["xdp_redirect_errors"] + egress["tx_good_packets"]
    testpmd.quit()
