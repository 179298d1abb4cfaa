# SPDX-License-Identifier: BSD-3-Clause
"""Measures xdpmd beside the kernel's XDP and stock DPDK. doc/performance.md has the method."""

import argparse
import dataclasses
import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import chart
from figures import BenchError, Settings, Table
from tables import GROUPS

START = "<!-- app/bench/run.sh --update-doc writes from here -->\n"
END = "<!-- to here -->\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="app/bench/run.sh", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP",
                        help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--only", metavar="PATTERN", default="*",
                        help="the rows whose names match, as in the shell: 'netsec *'")
    parser.add_argument("--quick", action="store_true", help="few short rounds, and small maps")
    parser.add_argument("--json", action="store_true", help="print one object for each table")
    parser.add_argument("--update-doc", action="store_true",
                        help="rewrite the tables in doc/performance.md, and its chart")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for group in set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {group!r}")
    if arguments.update_doc and (arguments.groups or arguments.only != "*" or arguments.quick):
        parser.error("--update-doc needs a full run")
    return arguments


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    clock = re.search(r"^cpu MHz\s*: (\d+)", cpuinfo, re.MULTILINE)
    dpdk = subprocess.check_output(["pkg-config", "--modversion", "libdpdk"], text=True).strip()
    return (f"Machine: {model[1] if model else platform.machine()}"
            f"{f' at {int(clock[1]) / 1000:.1f} GHz' if clock else ''}, {os.cpu_count()} "
            f"{'virtual ' if 'hypervisor' in cpuinfo else ''}CPUs, "
            f"Linux {platform.release().split('-')[0]}, DPDK {dpdk}.")


def update_doc(page: Path, tables: dict[str, Table]) -> None:
    head, _, rest = page.read_text().partition(START)
    _, found, tail = rest.partition(END)
    if not found:
        raise BenchError(f"{page} lacks the marks between which the tables go")
    picture = page.with_suffix(".svg")
    picture.write_text(chart.draw([("Time per frame", tables["programs"]),
                                   ("Time per look-up", tables["maps"])]))
    parts = [describe_machine() + "\n",
             f"![Time per frame and per look-up, beside the kernel]({picture.name})\n",
             *(table.markdown() for table in tables.values())]
    page.write_text(head + START + "\n" + "\n".join(parts) + "\n" + END + tail)


def run(arguments: argparse.Namespace) -> None:
    settings = Settings(arguments.build.resolve(), arguments.only, arguments.quick)
    tables = {}
    for group in arguments.groups or GROUPS:
        table = tables[group] = GROUPS[group](settings)
        if table.rows:
            print(json.dumps({"group": group, **dataclasses.asdict(table)}) if arguments.json
                  else table.markdown(), flush=True)
        if (drawn := [row.bars for row in table.rows if row.bars]) and "kernel" not in drawn[0]:
            if arguments.update_doc:
                raise BenchError("--update-doc needs root, for the kernel's side")
            print(f"{group}: the kernel's side needs root, and is left out", file=sys.stderr)
    if not any(table.rows for table in tables.values()):
        raise BenchError(f"no row matches {arguments.only!r}")
    if arguments.update_doc:
        update_doc(Path(__file__).resolve().parents[3] / "doc/performance.md", tables)


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (BenchError, OSError) as error:
        sys.exit(f"run.sh: {error}")
