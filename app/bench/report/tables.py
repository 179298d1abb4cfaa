# SPDX-License-Identifier: BSD-3-Clause
"""One table for each group of measurements, with the targets that it is held to."""

from statistics import geometric_mean, median
from typing import Callable, Optional, Sequence

import callgrind
import testpmd
from figures import Ratio, Row, Samples, Settings, Table, measure

INSTRUCTION_TARGETS = {"DROP": 80, "TX": 160, "REDIRECT": 200, "PASS": 200}
# The kernel gives whole nanoseconds, so a smaller difference from the empty program means nothing.
NET_RESOLUTION_NS = 1.0


def figure(values: Optional[Sequence[float]], unit: float = 1) -> str:
    return f"{median(values) / unit:.1f}" if values else "-"


def net_ratio(sides: dict[str, list[float]], empty: dict[str, list[float]]) -> Optional[float]:
    ours, theirs = (median(sides[side]) - median(empty[side]) for side in ("xdpmd", "kernel"))
    return ours / theirs if ours > 0 and theirs >= NET_RESOLUTION_NS else None


def programs(settings: Settings) -> Table:
    samples = measure(settings, "programs")
    rows, ratios, net_ratios, native_ratios = [], [], [], []
    for name, sides in samples.items():
        row = Row(name, [figure(sides.get(side)) for side in ("xdpmd", "kernel", "native")])
        row.cells += ["-"] * 3
        row.bars = {side: median(values) for side, values in sides.items()}
        rows.append(row)
        if "native" in sides:
            native_ratios.append(Ratio.of(sides["xdpmd"], sides["native"]).median)
            row.cells[5] = f"{native_ratios[-1]:.2f}"
        if "kernel" not in sides:
            continue
        ratio = Ratio.of(sides["xdpmd"], sides["kernel"])
        row.cells[3] = str(ratio)
        if name == "empty":
            continue
        ratios.append(ratio.median)
        row.target, row.met = "at most 1.3", ratio.median <= 1.3
        if (net := net_ratio(sides, samples["empty"])) is not None:
            net_ratios.append(net)
            row.cells[4] = f"{net:.2f}"
    if ratios:
        means = [f"{geometric_mean(values):.2f}" if values else "-"
                 for values in (ratios, net_ratios, native_ratios)]
        rows.append(Row("geometric mean", ["", "", "", *means], "at most 0.7",
                        geometric_mean(ratios) <= 0.7))
    return Table("Programs: nanoseconds per frame",
                 ["Program", "xdpmd", "Kernel", "Native", "xdpmd / kernel", "Net of empty",
                  "xdpmd / native"], rows)


def maps(settings: Settings) -> Table:
    rows = []
    for name, sides in measure(settings, "maps").items():
        operation, entries = name.split(", ")
        unit = int(entries) if operation.endswith("memory") else 1
        row = Row(f"{operation}, {int(entries):,} entries",
                  [figure(sides["xdpmd"], unit), figure(sides.get("kernel"), unit), "-"])
        if "kernel" in sides:
            ratio = Ratio.of(sides["xdpmd"], sides["kernel"])
            row.cells[2], row.target, row.met = str(ratio), "at most 1.0", ratio.median <= 1
        if operation.endswith("look-up"):
            row.bars = {side: median(values) for side, values in sides.items()}
        rows.append(row)
    rows.sort(key=lambda row: row.name.split(", ")[0].lower())
    return Table("Maps: nanoseconds per operation, and bytes per entry",
                 ["Map", "xdpmd", "Kernel", "xdpmd / kernel"], rows)


def rates(title: str, samples: Samples, sides: dict[str, str],
          least: Callable[[str], float]) -> Table:
    """`sides` gives the headings of ours and of theirs. The ratio is one of rates, not of times."""
    ours, theirs = sides
    rows = []
    for name, values in samples.items():
        ratio = Ratio.of(values[theirs], values[ours])
        rows.append(Row(name, [figure(values[ours]), figure(values[theirs]), str(ratio)],
                        f"at least {least(name)}", ratio.median >= least(name)))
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


def instructions(settings: Settings) -> Table:
    rows = []
    for name, (count, largest) in callgrind.measure(settings).items():
        most = INSTRUCTION_TARGETS[name.split()[1]]
        profile = ", ".join(f"`{function}` {cost:.0f}" for function, cost in largest)
        rows.append(Row(name, [f"{count:.0f}", profile], f"at most {most}", count <= most))
    return Table("Instructions per 64-byte frame on the models, the model excluded",
                 ["MAC and verdict", "Instructions", "Most of them"], rows)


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


GROUPS = {
    "programs": programs,
    "maps": maps,
    "testpmd": under_testpmd,
    "instructions": instructions,
    "work": work,
    "forwarding": forwarding,
    "sockets": sockets,
}
