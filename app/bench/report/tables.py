# SPDX-License-Identifier: BSD-3-Clause
"""One table for each group of measurements, with the targets that it is held to."""

import fnmatch
import statistics
from typing import Callable, Optional

import beside_kernel
import callgrind
import control_plane
import service
import testpmd
from figures import BenchError, Figure, Ratio, Row, Samples, Settings, Table, measure, median_cell

INSTRUCTION_TARGETS = {"DROP": 80, "TX": 160, "REDIRECT": 200, "PASS": 200}


def rates(title: str, samples: Samples, sides: dict[str, str],
          least: Callable[[str], Optional[float]]) -> Table:
    """`sides` gives the headings of ours and of theirs. The ratio is one of rates, not of times."""
    ours, theirs = sides
    rows = []
    for name, values in samples.items():
        ratio = Ratio.of(values[theirs], values[ours])
        row = Row(name, [median_cell(values[ours]), median_cell(values[theirs]), str(ratio)])
        rows.append(row.judge(Figure(ratio.median, least=least(name))))
    return Table(title, ["Case", *sides.values(), "Ratio of rates"], rows)


def under_testpmd(settings: Settings) -> Table:
    return rates("testpmd over net_null: nanoseconds per frame", testpmd.measure(settings),
                 {"xdpmd": "net_xdp", "stock": "Stock DPDK"},
                 lambda name: 1.0 if name.startswith(testpmd.DROP) else 0.9)


def forwarding(settings: Settings) -> Table:
    return rates("Forwarding: nanoseconds per frame, a model's own time excluded",
                 measure(settings, "forwarding"),
                 {"pass-all program": "Pass-all program", "no program": "No program"},
                 lambda name: 0.85)


def sockets(settings: Settings) -> Table:
    return rates("Sockets on the netsec model: nanoseconds per frame, the model excluded",
                 measure(settings, "sockets"), {"zero-copy": "Zero-copy", "copy": "Copy"},
                 lambda name: 1.0)


def lcores(settings: Settings) -> Table:
    return rates("One flow table on two lcores: nanoseconds per frame, the whole port included",
                 measure(settings, "lcores"), {"two": "Two lcores", "one": "One lcore"},
                 lambda name: None if name == "empty program" else 1.8)


def state(settings: Settings) -> Table:
    rows = []
    for size, sides in measure(settings, "state").items():
        restore, changes = (statistics.median(sides[side]) for side in ("restore", "changes"))
        ratio = Ratio.of(sides["changes"], sides["changes without a folder"])
        rows += [Row(f"seconds to restore, {size} entries", [f"{restore:.2f}", "-"])
                 .judge(Figure(restore, most=3)),
                 Row(f"changes a second, {size} entries", [f"{changes:.0f}", str(ratio)])
                 .judge(Figure(changes, least=10000))]
    return Table("A state folder", ["Case", "Result", "Over a port without one"], rows)


def instructions(settings: Settings) -> Table:
    rows = []
    for name, (count, largest) in callgrind.measure(settings, "instructions").items():
        most = INSTRUCTION_TARGETS[name.split()[1]]
        profile = ", ".join(f"`{function}` {cost:.0f}" for function, cost in largest[:5])
        rows.append(Row(name, [f"{count:.0f}", profile]).judge(Figure(count, most)))
    return Table("Instructions per 64-byte frame on the models, the model excluded",
                 ["MAC and verdict", "Instructions", "Most of them"], rows)


def capture(settings: Settings) -> Table:
    counts = callgrind.measure(settings, "capture")
    rows = []
    for name, (count, functions) in counts.items():
        added = count - counts["never captured"][0]
        row = Row(name, [f"{count:.1f}", f"{added:.1f}"])
        records = any(function.startswith("recorder_") for function, _ in functions)
        if not name.startswith("on"):
            row.target, row.met = "no instruction per frame", not records and added < 0.1
        elif not records:
            raise BenchError("the profile does not show where a capture starts")
        if fnmatch.fnmatchcase(name, settings.pattern):
            rows.append(row)
    return Table("Instructions to drop a 64-byte frame on the netsec model, the model excluded",
                 ["Capture", "Instructions", "Added"], rows)


def work(settings: Settings) -> Table:
    rows = []
    for name, sides in measure(settings, "work").items():
        reads, writes, calls = (sides[side][0] for side in ("reads", "writes", "mempool"))
        row = Row(name, [f"{count:.1f}" for count in (reads, writes, calls)])
        # One write to each ring that is used, and on cpsw another to acknowledge it.
        most = (1 if name.endswith("DROP") else 2) * (2 if name.startswith("cpsw") else 1)
        row.target, row.met = f"reads and writes at most {most}", max(reads, writes) <= most
        if name.endswith("DROP"):
            row.target, row.met = row.target + "; no mempool call", row.met and calls == 0
        rows.append(row)
    return Table("Work per burst of 32 frames on the models",
                 ["MAC and verdict", "Register reads", "Register writes", "Mempool calls"], rows)


# A group is a function that makes a table, mostly from the samples of its namesake in main.c.
GROUPS = {
    "flows": beside_kernel.flows,
    "lcores": lcores,
    "programs": beside_kernel.programs,
    "maps": beside_kernel.maps,
    "testpmd": under_testpmd,
    "instructions": instructions,
    "work": work,
    "capture": capture,
    "forwarding": forwarding,
    "sockets": sockets,
    "service": service.table,
    "state": state,
    "exec": control_plane.table,
}
