# SPDX-License-Identifier: BSD-3-Clause
"""xdp-loader, xdp-filter and xdp-bench, on the host kernel and under `xdpmd exec`."""

import re

import pytest

from frames import numbered, swap_macs, tcp
from harness import wait_for
from rules import signed, to_port
from worlds import PINS


def chained(world):
    """Priority, name and id of each program behind the dispatcher."""
    status = world.run("xdp-loader status net_xdp0")
    return re.findall(r"^ => +(\d+) +(\w+) +(\d+) +[0-9a-f]{16} +XDP_PASS$", status, re.M)


def test_loader_chains_two_programs(both):
    def scenario(world):
        frames = [signed(port=port) for port in (1, 2, 3)]
        world.run("xdp-loader load --prog-name late net_xdp0 chain.bpf.o")
        world.cross(frames, passed0=[signed(b"L", port=1), signed(b"L", port=3)])
        world.require(world.attached() == "xdp_dispatcher",
                      "the kernel refuses the program extensions that a chain is made of")

        world.run("xdp-loader load --prog-name early net_xdp0 chain.bpf.o")
        early, late = chained(world)
        assert (early[:2], late[:2]) == (("10", "early"), ("20", "late"))
        world.cross(frames, sent0=[signed(b"E", port=1)], passed0=[signed(b"EL", port=3)])

        world.run(f"xdp-loader unload --id {late[2]} net_xdp0")
        assert chained(world) == [early]
        world.cross(frames, sent0=[signed(b"E", port=1)],
                    passed0=[signed(b"E", port=2), signed(b"E", port=3)])
        world.run("xdp-loader unload --all net_xdp0")
        assert world.attached() is None
        assert world.compare(f"find {PINS}/xdp -mindepth 1") == ""
        world.cross(frames, passed0=frames)
    both(scenario)


def test_loader_changes_a_chain_under_traffic(ours):
    with ours.traffic("passed0"):
        ours.run("xdp-loader load net_xdp0 filter.bpf.o")
        ours.run("xdp-loader load --prio 5 net_xdp0 monitor.bpf.o")
        monitor, _ = chained(ours)
        ours.run(f"xdp-loader unload --id {monitor[2]} net_xdp0")
        ours.run("xdp-loader unload --all net_xdp0")


def test_filter_drops_and_counts(both):
    def scenario(world):
        banned = numbered(1, source="10.0.0.9")
        world.run("xdp-filter load net_xdp0")
        world.run("xdp-filter port --proto udp 53")
        world.run("xdp-filter ip --mode src 10.0.0.9")
        world.cross([*to_port(53), banned, tcp(port=53), *to_port(54)],
                    passed0=[tcp(port=53), *to_port(54)])
        status = world.compare("xdp-filter status")
        for line in ("XDP_DROP +4 pkts", "XDP_PASS +4 pkts", r"net_xdp0 \(native mode\)",
                     "53 +dst,udp +3", r"10\.0\.0\.9 +src +1"):
            assert re.search(line, status), status

        world.run("xdp-filter ip --remove --mode src 10.0.0.9")
        world.cross([banned, *to_port(53)], passed0=[banned])
        world.run("xdp-filter unload net_xdp0")
        assert world.attached() is None
        assert world.compare(f"find {PINS} -path '*xdp-filter*'") == ""
        world.cross(to_port(53), passed0=to_port(53))
    both(scenario)


@pytest.mark.parametrize("mode, ports, outlet", [
    ("drop", "net_xdp0", None), ("tx", "net_xdp0", "sent0"),
    ("redirect", "net_xdp0 net_xdp1", "sent1")])
def test_bench_moves_and_counts_frames(both, mode, ports, outlet):
    def scenario(world):
        frames = [numbered(i, 64) for i in range(50)]
        bench = world.start(f"xdp-bench {mode} --interval 1 {ports}")
        wait_for(lambda: bench.process.poll() is not None or world.attached() is not None)
        world.require("failed to find kernel BTF type ID" not in bench.log,
                      "the kernel lacks a tracepoint that xdp-bench needs")
        # It counts from its first report to its last.
        bench.expect(" rx/s")
        world.cross(frames, **({outlet: list(map(swap_macs, frames))} if outlet else {}))
        wait_for(lambda: int(bench.expect(" rx/s").split()[-1]) > 0)
        bench.interrupt()
        assert re.search(r"Packets received +: [1-9]", bench.output), bench.output
        assert world.attached() is None
    both(scenario)
