# SPDX-License-Identifier: BSD-3-Clause
"""The installed testpmd over net_null. Two of them stay up, and take turns to forward."""

import os
import pty
import re
import select
import subprocess
import tempfile
import time
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Sequence

from figures import BenchError, Samples, Settings

DROP = "drop program beside bpf-load"
FORWARD = "no program beside bare net_null"
# Without hugepages each mbuf starts a page, so those of a burst share one set of the cache.
LAYOUTS: dict[str, list[str]] = {"packed mbufs": ["--mp-alloc=anon", "--no-iova-contig"],
                                 "one mbuf a page": []}
PROMPT = b"\ntestpmd> "
PATIENCE_S = 120


class Testpmd:
    def __init__(self, build: Path, runtime: str, vdevs: Sequence[str],
                 options: Sequence[str]) -> None:
        cpus = sorted(os.sched_getaffinity(0))
        # Packed mbufs are locked in memory, of which a user may have 8 MiB.
        command = ["dpdk-testpmd", "-d", "librte_net_xdpmd.so", "--no-huge", "-m", "256",
                   "--no-pci", "--no-shconf", "--lcores", f"0@{cpus[0]},1@{cpus[-1]}",
                   *(f"--vdev={vdev}" for vdev in vdevs), "--", "-i", "--total-num-mbufs=1536",
                   "--no-flush-rx", "--no-mlockall", "--port-topology=loop", *options]
        libraries = filter(None, [str(build / "drivers"), os.environ.get("LD_LIBRARY_PATH")])
        env = dict(os.environ, LD_LIBRARY_PATH=":".join(libraries), RUNTIME_DIRECTORY=runtime)
        self.terminal, far_end = pty.openpty()
        # Its command line takes only short paths.
        self.process = subprocess.Popen(command, stdin=far_end, stdout=far_end, stderr=far_end,
                                        env=env, cwd=build / "app/bench")
        os.close(far_end)

    def read_answer(self) -> str:
        answer = b""
        while not answer.endswith(PROMPT):
            try:
                if not select.select([self.terminal], [], [], PATIENCE_S)[0]:
                    raise TimeoutError("no answer")
                answer += os.read(self.terminal, 65536)
            except OSError as error:
                raise BenchError(f"testpmd: {error}\n{answer.decode(errors='replace')}") from error
        return answer.decode(errors="replace")

    def command(self, line: str) -> str:
        os.write(self.terminal, line.encode() + b"\n")
        return self.read_answer()

    def cpu_ns(self) -> dict[str, int]:
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return {task.name: int((task / "schedstat").read_text().split()[0]) for task in tasks}

    def forward(self, seconds: float, passes: bool) -> float:
        """The CPU time of the forwarding lcore for each frame that net_null gave."""
        counts = {"RX": 0}
        while counts["RX"] == 0:
            before = self.cpu_ns()
            self.command("start")
            time.sleep(seconds)
            totals = self.command("stop").rpartition("Accumulated")[2]
            counts = {way: int(n) for way, n in re.findall(r"(RX|TX)-packets: (\d+)", totals)}
        spent = max(ns - before.get(task, 0) for task, ns in self.cpu_ns().items())
        if counts["TX"] != (counts["RX"] if passes else 0):
            raise BenchError(f"testpmd received {counts['RX']} frames, and sent {counts['TX']}")
        return spent / counts["RX"]

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


def compare(settings: Settings, drops: bool, options: Sequence[str]) -> dict[str, list[float]]:
    program = ",xdp=trivial.bpf.o,xdp_prog=filter" if drops else ""
    vdevs = {"xdpmd": [f"net_xdp0,port=net_null0{program}", "net_null0"], "stock": ["net_null0"]}
    rounds, seconds = (3, 0.05) if settings.quick else (21, 0.1)
    samples: dict[str, list[float]] = {side: [] for side in vdevs}
    with ExitStack() as stack:
        runtime = stack.enter_context(tempfile.TemporaryDirectory(prefix="xdpmd.", dir="/tmp"))
        running = {}
        for side, ports in vdevs.items():
            running[side] = Testpmd(settings.build, runtime, ports, options)
            stack.callback(running[side].close)
            running[side].read_answer()
        if drops:
            running["stock"].command("bpf-load rx 0 0 J hook.bpf.o")
        for number in range(rounds):
            for side in sorted(running, reverse=number % 2 == 1):
                samples[side].append(running[side].forward(seconds, passes=not drops))
    return samples


def measure(settings: Settings) -> Samples:
    return {f"{case}, {layout}": compare(settings, case == DROP, options)
            for layout, options in LAYOUTS.items() for case in (DROP, FORWARD)
            if fnmatchcase(f"{case}, {layout}", settings.pattern)}
