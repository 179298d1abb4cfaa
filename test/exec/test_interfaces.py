# SPDX-License-Identifier: BSD-3-Clause
"""The twins of the ports, and the netlink and ioctls that lead to them."""

import json
from pathlib import Path

import pytest

from harness import skip_unless, wait_for
from rules import signed
from worlds import PORTS

CLIENT = (Path(__file__).parent / "clients/netlink.py").read_text()
ATTACH = "ip link set net_xdp0 xdp object chain.bpf.o program late"


def client(world, case, before=""):
    result = world.attempt(f"{before} /usr/bin/python3 -IS - {case}", input=CLIENT)
    assert result.returncode == 0, result.stderr
    return result


def links(world):
    return {link["ifname"]: link for link in world.json("ip -details -json link")}


def test_sockets_and_ioctls_behave_as_the_kernels(both):
    def scenario(world):
        world.run(ATTACH)
        program = world.link()["xdp"]["prog"]["id"]
        for case in [f"ways {program}", f"waiting {program}", "ioctls", "acknowledgements"]:
            client(world, case)
        assert world.attached() is None
    both(scenario)


@pytest.mark.parametrize("limit", ["64", "300", "20:"])
def test_few_descriptors_are_enough(ours, limit):
    ours.run(f"prlimit --nofile={limit} {ATTACH}")
    client(ours, f"ways {ours.status()['program']['id']}", f"prlimit --nofile={limit}")


def test_a_change_to_a_port_is_refused_with_all_that_comes_with_it(ours):
    before = links(ours)
    assert sorted(before) == ["lo", *PORTS]
    ours.run("ip link set net_xdp0 up mtu 1500 promisc on")
    for command, reason in [
            (f"{ATTACH} mtu 1400", "only its application changes the MTU of net_xdp0"),
            ("ip link set net_xdp0 down", "the state of"),
            ("ip link set net_xdp0 address 02:00:00:00:00:01", "the address of"),
            ("ip link set net_xdp0 name other", "the name of"),
            ("ip link set net_xdp0 txqueuelen 5", "the settings of"),
            ("ip link delete net_xdp0", "only the application removes"),
            ("ip link add name other type veth", "the only interfaces here"),
            ("tc qdisc add dev net_xdp0 root pfifo", "xdpmd: ports have no tc queues"),
            ("tc filter add dev net_xdp0 ingress bpf bytecode '1,6 0 0 0'", "xdpmd: tc filters")]:
        assert reason in ours.run(command, 2)
    result = client(ours, "set_mtu net_xdp0")
    assert "changes the MTU" in result.stderr and result.stdout == "ENOTSUP\n"
    assert links(ours) == before and ours.status()["program"] is None


def test_the_interfaces_of_the_host_are_out_of_reach(ours):
    assert "Cannot find device" in ours.run("ip link set near0 down", 1)
    assert client(ours, "set_mtu near0").stdout == "ENODEV\n"
    result = client(ours, "packet_socket")
    assert "xdpmd capture" in result.stderr and result.stdout == "EAFNOSUPPORT\n"


def test_features_are_those_of_the_port(ours):
    features = client(ours, "features").stdout.split()
    skip_unless(features, "the kernel has no netlink family netdev")
    # Basic, redirect, its target and chained frames, but net_af_packet is not set up to send those.
    assert features == [str(0b100111), "0"]


def test_twins_follow_their_ports(private):
    name = "net_xdp_with_a_long_name"
    private.open()
    command = private.testpmd.command
    watcher = private.start("sh -c 'while :; do echo /sys/class/net/*; sleep 0.05; done'")
    watcher.expect("net/lo")
    command(f"port attach {name},port=net_null0,ifindex=99")
    command("port attach net_null0")
    watcher.expect("dpdk6")
    [twin] = private.json(f"ip -json link show {name}")
    assert (twin["ifindex"], twin["ifname"], twin["flags"][0]) == (99, "dpdk6", "NO-CARRIER")
    assert "is stopped" in private.run(f"ip link set {name} up", 2)
    command("port detach 6")
    watcher.expect("\n/sys/class/net/lo")

    private.run("ip address add 10.0.0.1/24 dev net_xdp1")
    for line in ["port stop 1", "port config mtu 1 1400", "set promisc 1 off"]:
        command(line)
    twin = private.link(1)
    assert twin["mtu"] == 1400 and {"NO-CARRIER", "PROMISC"} & set(twin["flags"]) == {"NO-CARRIER"}
    command("port start 1")
    wait_for(lambda: private.link(1)["operstate"], "UP")
    assert "10.0.0.0/24" in private.run("ip route")


def test_the_routes_of_the_application_stay(private):
    routes = {"@routes": [{"prefix": "10.2.0.0/16", "type": "prohibit"}]}
    (private.folder / "routes.json").write_text(json.dumps(routes))
    private.open(",xdp=router.bpf.o,xdp_maps=routes.json")

    def expect(address, result):
        private.cross([signed(destination=address)],
                      passed0=[signed(bytes([result]), destination=address)])

    before = private.tool("route list")
    private.run("ip route")
    assert private.tool("route list") == before
    private.run("ip route add blackhole 10.3.0.0/16")
    expect("10.2.0.1", 3)
    expect("10.3.0.1", 1)
    private.run("sh -c 'ip route add blackhole 10.2.0.0/16; ip route flush root 10.0.0.0/8'")
    expect("10.2.0.1", 3)
    expect("10.3.0.1", 4)
