# SPDX-License-Identifier: BSD-3-Clause
"""The tables that set xdpmd beside the kernel. Every time in them is net of an empty program."""

from fnmatch import fnmatchcase
from statistics import geometric_mean, median, quantiles
from typing import Optional

from figures import Figure, Ratio, Row, Settings, Table, measure, median_cell

Sides = dict[str, list[float]]
# The first pattern that matches a row's name gives its target.
Targets = dict[str, Optional[float]]

FLOWS_OVER_KERNEL: Targets = {
    "spread prefixes, 10^6, uniform": 0.05,
    "clustered prefixes, 10^6, uniform": 0.08,
    "* prefixes, *": None,
    "*, 10^[56], uniform": 0.17,
}
FLOWS_OVER_OFF: Targets = {
    "*, 10^3, *": 1.03,
    "*, 10^3 busy": 1.03,
    "firewall, 10^6, all new": 0.3,
    "balancer, 10^6, all new": 0.3,
}
BESIDE_THE_NINE: Targets = {"six fetching atomics": 1.15, "thirty unrolled rules": 1.0}
PROGRAMS_OVER_KERNEL: Targets = {**BESIDE_THE_NINE, "*": 1.0}
PROGRAMS_OVER_NATIVE: Targets = {"tail-call chain": 1.5, "payload loop": 1.35}
MEAN = "geometric mean of the nine"
MEAN_OVER_KERNEL = 0.5
WORST = "worst of the nine"
OFF = "prefetching off"
# The time of the kernel's own loop wavers by nearly as much.
RESOLUTION_NS = 1.0


def target(targets: Targets, name: str) -> Optional[float]:
    return next((most for pattern, most in targets.items() if fnmatchcase(name, pattern)), None)


def net(sides: Sides) -> Sides:
    """Takes the empty program's time in the same round off each time of xdpmd and the kernel."""
    def less_empty(side: str) -> list[float]:
        empty = sides.get("kernel empty" if side == "kernel" else "xdpmd empty")
        return [a - b for a, b in zip(sides[side], empty)] if empty else sides[side]

    return {side: less_empty(side) for side in ("xdpmd", OFF, "kernel") if side in sides}


def is_resolved(kernel: list[float]) -> bool:
    return (quantiles(kernel, method="inclusive") if kernel[1:] else kernel)[0] >= RESOLUTION_NS


def net_row(name: str, sides: Sides, most: Optional[float]) -> Row:
    """Both net times, and their ratio."""
    times = net(sides)
    row = Row(name, [median_cell(times["xdpmd"]), median_cell(times.get("kernel")), "-"])
    row.bars = {side: median(values) for side, values in times.items()}
    if "kernel" in times:
        ratio = Ratio.of(times["xdpmd"], times["kernel"])
        row.cells[2] = str(ratio)
        if is_resolved(times["kernel"]):
            return row.judge(Figure(ratio.median, most))
        row.judge(Figure(ratio.median)).target = "too short for the kernel's clock"
    return row


def flows(settings: Settings) -> Table:
    rows = []
    for name, sides in measure(settings, "flows").items():
        times = net(sides)
        ratio = Ratio.of(times["xdpmd"], times[OFF])
        row = net_row(name, sides, target(FLOWS_OVER_KERNEL, name))
        row.cells += [median_cell(times[OFF]), str(ratio)]
        rows.append(row.judge(Figure(ratio.median, target(FLOWS_OVER_OFF, name)), "off"))
    return Table("Bursts of random flows: nanoseconds per frame, net of an empty program",
                 ["Program, entries, traffic", "xdpmd", "Kernel", "xdpmd / kernel",
                  "Prefetching off", "xdpmd / off"], rows)


def summary(name: str, number: Figure) -> Row:
    return Row(name, ["", "", f"{number.value:.2f}", "", "", "", ""]).judge(number)


def programs(settings: Settings) -> Table:
    rows = []
    for name, sides in measure(settings, "programs").items():
        row = net_row(name, sides, target(PROGRAMS_OVER_KERNEL, name))
        row.cells += [median_cell(sides.get(side)) for side in ("xdpmd", "kernel", "native")]
        row.cells.append("-")
        if "native" in sides:
            ratio = Ratio.of(sides["xdpmd"], sides["native"]).median
            row.cells[-1] = f"{ratio:.2f}"
            row.judge(Figure(ratio, target(PROGRAMS_OVER_NATIVE, name)), "native")
        rows.append(row)
    nine = [row.figures[""] for row in rows
            if "" in row.figures and row.name not in BESIDE_THE_NINE]
    if len(nine) == 9 and min(number.value for number in nine) > 0:
        mean = geometric_mean(number.value for number in nine)
        worst = max((number for number in nine if number.target()), key=lambda n: n.value)
        rows[9:9] = [summary(MEAN, Figure(mean, MEAN_OVER_KERNEL)), summary(WORST, worst)]
    return Table("Programs on one repeated frame: nanoseconds per frame",
                 ["Program", "xdpmd, net", "Kernel, net", "xdpmd / kernel", "xdpmd, whole",
                  "Kernel, whole", "Native", "xdpmd / native"], rows)


def maps(settings: Settings) -> Table:
    rows = [net_row(name, sides, 1.0) for name, sides in measure(settings, "maps").items()]
    rows.sort(key=lambda row: row.name.lower())
    return Table("Maps: nanoseconds per operation, net of an empty program, and bytes per entry",
                 ["Map, entries", "xdpmd", "Kernel", "xdpmd / kernel"], rows)
