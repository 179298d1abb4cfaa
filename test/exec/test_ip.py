# SPDX-License-Identifier: BSD-3-Clause
"""iproute2, on the host kernel and under `xdpmd exec`."""

import pytest

import rules
from frames import mac
from rules import signed, to_port
from worlds import PINS, TX

NEXT_HOP = "02:00:00:00:00:cc"
NOT_FORWARDED, NO_NEIGHBOUR = b"\4", b"\7"


def test_attaches_replaces_and_detaches(both):
    def scenario(world):
        attach = "link set net_xdp0 xdp object chain.bpf.o program"
        frames = [signed(port=1), signed(port=2)]
        world.run(f"ip {attach} late")
        xdp = world.link()["xdp"]
        assert (xdp["mode"], xdp["prog"]["name"], xdp["prog"]["jited"]) == (1, "late", 1)
        assert xdp["attached"] == [{"mode": 1, "prog": xdp["prog"]}]
        assert world.attached(1) is None
        world.refusal(f"ip {attach} early", 2, "XDP program already attached",
                      "net_xdp0 already runs late")
        world.cross(frames, passed0=[signed(b"L", port=1)])

        world.run(f"ip -force {attach} early")
        assert world.attached() == "early"
        world.cross(frames, sent0=[signed(b"E", port=1)], passed0=[signed(b"E", port=2)])
        world.run("ip link set net_xdp0 xdp off")
        assert "xdp" not in world.link()
        world.cross(frames, passed0=frames)
        assert "Cannot find device" in world.compare("ip link set absent xdp off", 1)
    both(scenario)


@pytest.mark.parametrize("mode, number", [("xdpdrv", 1), ("xdpgeneric", 2)])
def test_attaches_a_pinned_program_in_a_mode(both, mode, number):
    def scenario(world):
        rules.load(world)
        rules.set_rule(world, 4, TX)
        world.run(f"ip link set net_xdp1 {mode} pinned {PINS}/filter")
        assert world.link(1)["xdp"]["mode"] == number
        world.cross(to_port(4) + to_port(6), port=1, sent1=to_port(4), passed1=to_port(6))
        world.run(f"ip link set net_xdp1 {mode} off")
        assert world.attached(1) is None
    both(scenario)


def test_routes_and_neighbours_reach_fib_lookup(both):
    def scenario(world):
        def ip(*lines):
            world.run("ip -batch -", input="\n".join(lines) + "\n")

        def frame(address, result=b""):
            return signed(result, destination=address)

        def forwarded(address):
            return mac(NEXT_HOP) + mac(world.link(1)["address"]) + frame(address)[12:]

        near, far = "10.1.0.2", "10.2.3.4"
        world.run("ip link set net_xdp0 xdp object router.bpf.o program router")
        world.cross([frame(far)], passed0=[frame(far, NOT_FORWARDED)])
        ip("address add 10.0.0.254/24 dev net_xdp0", "address add 10.1.0.1/24 dev net_xdp1",
           f"route add 10.2.0.0/16 via {near}")
        world.cross([frame(far)], passed0=[frame(far, NO_NEIGHBOUR)])
        ip(f"neighbour replace {near} lladdr {NEXT_HOP} dev net_xdp1")
        world.cross([frame(near), frame(far)], sent1=[forwarded(near), forwarded(far)])
        ip("route delete 10.2.0.0/16")
        world.cross([frame(near), frame(far)], sent1=[forwarded(near)],
                    passed0=[frame(far, NOT_FORWARDED)])
        ip("address flush dev net_xdp0", "address flush dev net_xdp1")
        world.cross([frame(near)], passed0=[frame(near, NOT_FORWARDED)])
    both(scenario)
