# SPDX-License-Identifier: BSD-3-Clause
"""xdpmd-host as a router between two hosts, in namespaces that the tests make."""

import json
import re
import socket
import time
from contextlib import suppress

import pytest

from frames import numbered
from harness import PATIENCE, example, wait_for
from test_host import command, start, status, stop
from test_namespaces import Namespace, move_tcp_data, namespace, need_tap  # noqa: F401

PORTS = {"lan": "net_dwmac0", "wan": "net_netsec0"}
# By family: the address of host H on network N, the length of its prefix, and one far away.
ADDRESS = {socket.AF_INET: "10.0.{}.{}", socket.AF_INET6: "2001:db8:{}::{}"}
PREFIX = {socket.AF_INET: 24, socket.AF_INET6: 64}
FAR = {socket.AF_INET: "198.51.100.1", socket.AF_INET6: "2001:db8:f::1"}


class Network:
    """client -- lan | router | wan -- server. The router is host 1, and the others are host 2."""

    def __init__(self, lab, router, devargs=""):
        need_tap()
        self.lab, self.router = lab, router
        self.client, self.server = Namespace(lab, router), Namespace(lab, router)
        for each in router, self.client, self.server:
            self.sysctl(each, "ipv6/conf/default/accept_dad", 0)
        self.sysctl(router, "ipv4/ip_forward", 1)
        self.sysctl(router, "ipv6/conf/all/forwarding", 1)
        vdevs = [f"{port},wire=net_tap{i},xdp={example('router')}"
                 for i, port in enumerate(PORTS.values())]
        vdevs[1] += devargs
        self.host = start(lab, [*vdevs, "net_tap0,iface=cable0", "net_tap1,iface=cable1"],
                          *(f"--tap={port}={name}" for name, port in PORTS.items()),
                          launcher=router.enter)
        for i, (name, peer) in enumerate(zip(PORTS, (self.client, self.server))):
            ours, theirs = [f"link set cable{i} netns {peer.pid}"], [f"link set cable{i} up"]
            for family, address in ADDRESS.items():
                ours += [f"address add {address.format(i, 1)}/{PREFIX[family]} dev {name}"]
                theirs += [f"address add {address.format(i, 2)}/{PREFIX[family]} dev cable{i}",
                           f"route add default via {address.format(i, 1)}"]
            router.run("ip", "-batch", "-", input="\n".join(ours))
            peer.run("ip", "-batch", "-", input="\n".join([*theirs, "link set lo up"]))
            wait_for(lambda: "LOWER_UP" in self.link(name)["flags"])

    @staticmethod
    def sysctl(where, name, value):
        where.run("tee", f"/proc/sys/net/{name}", input=str(value))

    def link(self, name):
        return json.loads(self.router.ip(f"-json link show {name}"))[0]

    def port(self, name):
        return status(self.lab, PORTS[name])

    def counter(self, counter):
        return sum(self.port(name)["counters"][counter] for name in PORTS)

    def forwarded_by_linux(self):
        counts = self.router.run("nstat", "-asz", "IpForwDatagrams", "Ip6OutForwDatagrams")
        ipv4, ipv6 = re.findall(r"ForwDatagrams +(\d+)", counts)
        return int(ipv4) + int(ipv6)

    def ping(self, address, *options, count=1):
        """Waits for `count` answers."""
        return self.client.run("ping", f"-c{count}", "-i0.01", f"-w{PATIENCE}", *options, address)


@pytest.fixture
def network(lab, namespace):  # noqa: F811
    return Network(lab, namespace)


class Probe:
    """UDP from the client to an address of the server."""

    def __init__(self, network, family, address):
        self.network = network
        self.sender, self.receiver = (each.socket(family, socket.SOCK_DGRAM)
                                      for each in (network.client, network.server))
        self.receiver.bind((address, 0))
        self.receiver.settimeout(0.05)
        self.number = 0

    def arrives(self):
        self.number += 1
        self.sender.sendto(b"%d" % self.number, self.receiver.getsockname())
        with suppress(TimeoutError):
            while self.receiver.recv(100) != b"%d" % self.number:
                pass
            return True
        return False

    def moves(self, counter, arrives):
        """Whether a datagram meets that verdict, and that end."""
        before = self.network.port("lan")["counters"][counter]
        return (self.arrives() == arrives
                and self.network.port("lan")["counters"][counter] > before)

    def is_redirected(self):
        return self.moves("xdp_redirect", True)

    def close(self):
        self.sender.close()
        self.receiver.close()


def test_ping_and_tcp_cross_by_the_fast_path(network):
    for family, address in ADDRESS.items():
        # The router's own answer needs ARP or neighbour discovery, in both directions.
        assert "ttl=64" in network.ping(address.format(0, 1))
        server = address.format(1, 2)

        def is_fast():
            before = network.counter("xdp_redirect")
            network.ping(server)
            return network.counter("xdp_redirect") >= before + 2

        wait_for(is_fast)
        by_linux, redirected = network.forwarded_by_linux(), network.counter("xdp_redirect")
        pings = network.ping(server, "-s1452", count=10)
        assert "ttl=63" in pings and "wrong data" not in pings and "DUP" not in pings
        size = move_tcp_data(network.client, network.server, family, server)
        assert network.counter("xdp_redirect") >= redirected + 20 + size // 1500
        assert network.forwarded_by_linux() == by_linux

        expired = network.lab.run(*network.client.enter, "ping", "-c1", "-t1", f"-W{PATIENCE}",
                                  server).stdout
        assert re.search(f"From {address.format(0, 1).replace(':0:', ':')} .*exceeded", expired)
    assert network.counter("model_violations") == 0
    stop(network.host)
    assert "lan" not in network.router.ip("link show")


@pytest.mark.parametrize("family", ADDRESS, ids=["IPv4", "IPv6"])
def test_changes_take_effect_within_a_second(network, family):
    router, server, far = network.router, network.server, FAR[family]
    gateway, nobody = (ADDRESS[family].format(1, host) for host in (2, 3))
    server.ip(f"address add {far} dev lo")
    router.ip(f"neighbour add {nobody} lladdr 02:00:00:00:00:03 dev wan")
    probe = Probe(network, family, far)

    def reroute(route):
        return lambda attempt: router.ip(f"route replace {route}")

    def change_address(attempt):
        server.ip(f"link set cable1 address 02:00:00:00:01:0{attempt}")
        # It has forgotten its neighbours too, so this makes it ask for the router.
        with server.socket(family, socket.SOCK_DGRAM) as sender:
            sender.sendto(b"", (ADDRESS[family].format(1, 1), 9))

    def is_sent_astray():
        return probe.moves("xdp_redirect", False)

    steps = [(reroute(f"{far} via {nobody}"), is_sent_astray),
             (reroute(f"{far} via {gateway}"), probe.is_redirected),
             (change_address, probe.is_redirected),
             (reroute(f"blackhole {far}"), lambda: probe.moves("xdp_drop", False))]

    def seconds(change, has_taken_effect, attempt):
        change(attempt)
        began = time.monotonic()
        wait_for(has_taken_effect)
        return time.monotonic() - began

    # A busy machine can hold up any one attempt.
    assert any(max(seconds(*step, attempt) for step in steps) < 1 for attempt in range(10))
    probe.close()
    stop(network.host)


def test_the_port_and_its_interface_keep_in_step(network):
    router, host = network.router, network.host

    def learnt_address():
        network.client.ip("neighbour flush all")
        network.ping("10.0.1.2")
        return network.client.ip("neighbour show 10.0.0.1").split()[4]

    # The model's filter has only the port's own address.
    assert learnt_address() == network.link("lan")["address"]
    router.ip("link set lan address 02:00:00:00:00:aa")
    assert learnt_address() == "02:00:00:00:00:aa"

    router.ip("link set wan mtu 1400")
    wait_for(lambda: network.port("wan")["mtu"], 1400)
    network.ping("10.0.1.2")
    assert "mtu = 1400" in network.lab.run(*network.client.enter, "ping", "-c1", "-s1400", "-Mdo",
                                           f"-W{PATIENCE}", "10.0.1.2").stdout
    router.ip("link set wan mtu 9000")
    wait_for(lambda: network.link("wan")["mtu"], 1400)
    assert "wan keeps its MTU of 1400" in host.log

    with router.socket(socket.AF_PACKET, socket.SOCK_RAW) as capture, \
            network.client.socket(socket.AF_PACKET, socket.SOCK_RAW) as sender:
        frame = bytes.fromhex("020000000099 020000000098 88b5") + bytes(46)
        capture.bind(("lan", 0x88B5))
        capture.settimeout(0.02)

        def is_seen():
            sender.sendto(frame, ("cable0", 0))
            with suppress(TimeoutError):
                return capture.recv(100) == frame
            return False

        assert not is_seen()
        router.ip("link set lan promisc on")
        wait_for(is_seen)

    router.ip("link set wan down")
    wait_for(lambda: network.port("wan")["started"], False)
    router.ip("link set wan up")
    network.ping("10.0.1.2")

    router.ip("link delete wan")
    assert host.wait() == 1 and "wan has been deleted" in host.log
    assert "have kept" not in host.log


def test_a_stalled_port_comes_back_and_a_dead_one_loses_its_carrier(lab, namespace):  # noqa: F811
    network = Network(lab, namespace, ",model_fault=tx_stall@40+vanish@1000")
    network.ping("10.0.1.2", count=40)
    wait_for(lambda: "net_netsec0 has been reset" in network.host.log)
    with network.client.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        def has_carrier():
            for _ in range(200):
                sender.sendto(b"", ("10.0.1.2", 9))
            return "LOWER_UP" in network.link("wan")["flags"]

        wait_for(has_carrier, False)
    network.ping("10.0.0.1")
    stop(network.host)


def test_more_lcores_than_a_tap_has_queues(lab, namespace):  # noqa: F811
    need_tap()
    host = start(lab, ["net_xdp0,port=net_tap0", "net_tap0,iface=cable"], "--tap", "0=lan",
                 launcher=namespace.enter, lcores=6)
    with namespace.socket(socket.AF_PACKET, socket.SOCK_RAW) as ends:
        for near, far in ("lan", "cable"), ("cable", "lan"):
            wait_for(lambda: "NO-CARRIER" not in namespace.ip(f"link show {near}"))
            ends.bind((far, 0x0800))
            frames = {numbered(i, source=f"192.0.2.{i}") for i in range(50)}
            for frame in frames:
                ends.sendto(frame, (near, 0))
            assert {ends.recv(2000) for _ in frames} == frames
    stop(host)


@pytest.mark.parametrize("options, message", [
    ("--tap net_null0=lan", "net_null0 is not an xdpmd port"),
    ("--tap 0=lan --tap 1=lan", "there is already an interface named lan")])
def test_a_tap_that_cannot_be_made_is_named(lab, namespace, options, message):  # noqa: F811
    need_tap()
    vdevs = ["net_netsec0,wire=loop", "net_netsec1,wire=loop", "net_null0"]
    result = lab.run(*namespace.enter, *command(vdevs, *options.split()))
    assert result.returncode == 1 and message in result.stderr
    assert "lan" not in namespace.ip("link show")
