# SPDX-License-Identifier: BSD-3-Clause
"""Holds the differences between Linux's bring-up and ours against the tables in doc/linux.md."""

import os
import re
import subprocess

import pytest

from machine import BOARDS, BUILD, HERE, PATIENCE, boot

NETSEC_WINDOW_DATA, NETSEC_WINDOW_COMMAND, NETSEC_WINDOW_WRITE = 0x11c0, 0x11c4, 1 << 28
NETSEC_GMAC = 0x10000


def last_writes(board, text, pattern):
    """By offset. The registers behind netsec's window count from NETSEC_GMAC."""
    writes = {}
    for words in re.findall(pattern, text, re.M):
        offset, value = (int(word, 16) for word in words)
        if (board.mac, offset) == ("netsec", NETSEC_WINDOW_COMMAND) and value & NETSEC_WINDOW_WRITE:
            writes[NETSEC_GMAC + (value & 0x1fff)] = writes[NETSEC_WINDOW_DATA]
        writes[offset] = value
    return writes


def linux_writes(folder, board):
    boot(folder, board, "bring_up")
    return last_writes(board, (folder / "root/bring-up.txt").read_text(), r"^(\w+) (\w+)$")


def our_writes(folder, board):
    port = f"net_{board.mac}0,wire=loop,mac=02:00:00:00:00:01,register_trace=ours.txt"
    if board.profile:
        port += f",model_profile={board.profile}"
    cpu = min(os.sched_getaffinity(0))
    subprocess.run(["dpdk-testpmd", "--no-huge", "-m", "256", "--no-pci", "--no-shconf",
                    "--no-telemetry", "--lcores", f"(0-1)@{cpu}", "-d", "librte_net_xdpmd.so",
                    "--vdev", port, "--", "-i", "--no-mlockall", "--total-num-mbufs=4096",
                    "--no-lsc-interrupt"],
                   env={"LD_LIBRARY_PATH": BUILD / "drivers", "RUNTIME_DIRECTORY": folder},
                   input=b"set promisc all off\nquit\n", cwd=folder, timeout=PATIENCE, check=True)
    bring_up = (folder / "ours.txt").read_text().split("# stop")[0]
    return last_writes(board, bring_up, r"^W 0 (\w+) (\w+)$")


def table(mac):
    """The MAC's rows, as pairs of a range of offsets and its explanation."""
    section = (HERE.parents[1] / "doc/linux.md").read_text().split(f"\n### {mac}\n")[1]
    return [(range(int(first, 16), int(last or first, 16) + 1), text)
            for cell, text in re.findall(r"^\| (0x[^|]*)(.*)", section.split("\n#")[0], re.M)
            for first, last in re.findall(r"(0x\w+)(?:-(0x\w+))?", cell)]


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_each_difference_is_explained(tmp_path, board):
    linux, ours = linux_writes(tmp_path, board), our_writes(tmp_path, board)
    differing = {offset for offset, _ in linux.items() ^ ours.items()}
    assert len(linux.items() & ours.items()) >= 5
    rows = table(board.mac)
    assert [f"{offset:#06x}: Linux {linux.get(offset, -1):#x}, ours {ours.get(offset, -1):#x}"
            for offset in sorted(differing) if not any(offset in span for span, _ in rows)] == []
    assert [hex(span.start) for span, text in rows
            if differing.isdisjoint(span) and "whichever came last" not in text] == []
