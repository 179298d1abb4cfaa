# SPDX-License-Identifier: BSD-3-Clause
"""A libbpf skeleton and a static Go program, on the host kernel and under `xdpmd exec`."""

import pytest
from elftools.elf.elffile import ELFFile

from frames import numbered
from harness import BUILD, wait_for
from rules import to_port
from worlds import PINS, TX

WATCHED = 7


def start(world, client):
    monitor = world.start(f"{client} net_xdp0 {WATCHED}")
    monitor.expect("ready\n")
    return monitor


def order(monitor, line):
    """Returns the program's count of frames."""
    monitor.send(line)
    monitor.expect("seen ")
    return int(monitor.expect("\n"))


def expect_events(monitor, frames, first, ifindex):
    """Each CPU has a perf buffer of its own, so samples come in no fixed order."""
    lines = [monitor.expect("\n") for _ in range(2 * len(frames))]
    events = [(f"{number} length {len(frame)} ifindex {ifindex} queue 0", frame[:48].hex())
              for number, frame in enumerate(frames, first)]
    assert [line for line in lines if line.startswith("record")] == [
        f"record {text} size 16" for text, _ in events]
    assert {line for line in lines if not line.startswith("record")} == {
        f"sample {text} size 68 {start}" for text, start in events}


def test_the_go_program_is_static():
    with open(BUILD / "test/exec/cilium", "rb") as program:
        assert list(ELFFile(program).iter_segments("PT_INTERP")) == []


@pytest.mark.parametrize("client", ["skeleton", "cilium"])
def test_globals_and_events(both, client):
    def scenario(world):
        monitor = start(world, client)
        ifindex = world.link()["ifindex"]
        # In all, both buffers go round more than once.
        for first in range(1, 500, 50):
            frames = [numbered(first + i, 64 + i, port=WATCHED) for i in range(50)]
            world.cross(frames + to_port(1), passed0=to_port(1))
            expect_events(monitor, frames, first, ifindex)
        assert order(monitor, f"verdict {TX}") == 500
        world.cross(to_port(WATCHED), sent0=to_port(WATCHED))
        expect_events(monitor, to_port(WATCHED), 501, ifindex)

        world.refusal("ip link set net_xdp0 xdp off", 2, "Can't replace active BPF XDP link",
                      "a BPF link holds monitor on net_xdp0: end the client that made it, or "
                      "remove its pin")
        monitor.send("quit")
        assert monitor.wait() == 0, monitor.log
        assert world.attached() is None
        world.cross(to_port(WATCHED), passed0=to_port(WATCHED))
    both(scenario)


def test_a_link_ends_with_a_killed_client(both):
    def scenario(world):
        monitor = start(world, "skeleton")
        assert world.attached() == "monitor"
        monitor.process.kill()
        wait_for(world.attached, None)
        world.cross(to_port(WATCHED), passed0=to_port(WATCHED))
    both(scenario)


def test_a_pinned_link_outlasts_its_client(both):
    def scenario(world):
        monitor = start(world, "cilium")
        assert order(monitor, f"pin {PINS}/link") == 0
        monitor.send("quit")
        assert monitor.wait() == 0, monitor.log
        link = world.json(f"bpftool -j link show pinned {PINS}/link")
        assert (link["type"], link["prog_id"]) == ("xdp", world.link()["xdp"]["prog"]["id"])
        world.cross(to_port(WATCHED))
        world.run(f"rm {PINS}/link")
        wait_for(world.attached, None)
        world.cross(to_port(WATCHED), passed0=to_port(WATCHED))
    both(scenario)
