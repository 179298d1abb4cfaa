# SPDX-License-Identifier: BSD-3-Clause
"""What xdpmd-host takes of a CPU while no frame arrives."""

import os
import subprocess
import tempfile
import time
from fnmatch import fnmatchcase
from pathlib import Path

from figures import BenchError, Figure, Row, Settings, Table

# Its naps reach their full length well within this.
SETTLING_S = 1
CASES = {f"idle {kind}, {lcores} lcore{'s' * (lcores > 1)}": (kind, lcores)
         for kind in ("firewall", "router") for lcores in (1, 2, 4)}


def command(build: Path, kind: str, lcores: int) -> list[str]:
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    words = [str(build / "app/xdpmd-host"), "--no-huge", "-m", "256", "--no-pci", "--no-shconf",
             "--lcores", f"(0-{lcores - 1})@({cpus})"]
    program = "router" if kind == "router" else "blocklist"
    for i in range(2):
        words += [f"--vdev=net_xdp{i},port=net_null{i},xdp={program}.bpf.o",
                  f"--vdev=net_null{i},no-rx=1"]
    if kind == "router":
        return ["unshare", "-rn", *words, "--", "--tap=net_xdp0=lan", "--tap=net_xdp1=wan"]
    return [*words, "--", "--join=net_xdp0,net_xdp1"]


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def percent_of_a_cpu(settings: Settings, kind: str, lcores: int) -> float:
    with tempfile.TemporaryDirectory(prefix="xdpmd.", dir="/tmp") as runtime, \
            subprocess.Popen(command(settings.build, kind, lcores), stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, cwd=settings.build / "examples",
                             env=dict(os.environ, RUNTIME_DIRECTORY=runtime)) as host:
        try:
            assert host.stdout is not None
            output = ""
            while "is ready" not in output and (line := host.stdout.readline()):
                output += line
            time.sleep(0 if settings.quick else SETTLING_S)
            began, before = time.monotonic(), cpu_seconds(host.pid)
            time.sleep(0.2 if settings.quick else 3)
            share = (cpu_seconds(host.pid) - before) / (time.monotonic() - began)
            if host.poll() is not None:
                raise BenchError(f"xdpmd-host has ended:\n{output}{host.stdout.read()}")
            return 100 * share
        finally:
            host.terminate()


def table(settings: Settings) -> Table:
    shares = {name: percent_of_a_cpu(settings, *case) for name, case in CASES.items()
              if fnmatchcase(name, settings.pattern)}
    return Table("xdpmd-host with two ports: percent of one CPU, over all its threads",
                 ["Case", "Percent"], [Row(name, [f"{share:.2f}"]).judge(Figure(share, most=2))
                                       for name, share in shares.items()])
