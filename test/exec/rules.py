# SPDX-License-Identifier: BSD-3-Clause
"""Frames for the programs in test/bpf/exec, and filter.bpf.c as bpftool drives it."""

import struct

from frames import numbered, udp
from worlds import ABORTED, DROP, PASS, PINS, REDIRECT, TX

PROGRAM = f"pinned {PINS}/filter"
RULES = f"pinned {PINS}/maps/rules"
TARGETS = f"pinned {PINS}/maps/targets"
VERDICTS = {1: ABORTED, 2: DROP, 3: PASS, 4: TX, 5: REDIRECT}


def words(*numbers):
    """32-bit numbers, as bpftool takes them."""
    return "hex " + struct.pack(f"{len(numbers)}I", *numbers).hex(" ")


def to_port(port, count=3):
    return [numbered(100 * port + i, port=port) for i in range(count)]


def signed(letters=b"", **fields):
    """A frame whose payload starts with what chain.bpf.c or router.bpf.c writes there."""
    return udp(letters.ljust(18, b"\0"), **fields)


def load(world):
    world.run(f"bpftool prog load filter.bpf.o {PINS}/filter pinmaps {PINS}/maps")


def attach(world):
    load(world)
    world.run(f"bpftool net attach xdp {PROGRAM} dev net_xdp0")


def set_rule(world, port, verdict, rules=RULES):
    world.run(f"bpftool map update {rules} key {words(port)} value {words(verdict, 0)}")


def hits(world, rules=RULES):
    entries = [entry["formatted"] for entry in world.json(f"bpftool -j map dump {rules}")]
    return {entry["key"]: entry["value"]["hits"] for entry in entries}
