# SPDX-License-Identifier: BSD-3-Clause
"""One client's map calls, on the kernel and under `xdpmd exec` beside a testpmd that forwards."""

import os
import subprocess
import tempfile
from contextlib import ExitStack
from fnmatch import fnmatchcase
from statistics import median

from figures import BenchError, Figure, Ratio, Row, Settings, Table, median_cell
from testpmd import Testpmd

CALL_TARGET, BATCH_TARGET = 30, 2
# What app/bench/map_calls.c is asked for each row.
CALLS = {"one look-up": "hash look-up", "one update": "hash update"}
BATCHES = {
    "batch into an empty hash": "hash batch-fill",
    "batch update of a hash": "hash batch-update",
    "batch look-up of a hash": "hash batch-look-up",
    "batch update of an array": "array batch-update",
    "batch look-up of an array": "array batch-look-up",
}


def ask(client: "subprocess.Popen[str]", request: str) -> float:
    assert client.stdin is not None and client.stdout is not None
    print(request, file=client.stdin, flush=True)
    if not (answer := client.stdout.readline()):
        raise BenchError(f"{client.args!r} ended with status {client.wait()} at {request!r}")
    return float(answer)


def start_clients(settings: Settings, stack: ExitStack) -> dict[str, "subprocess.Popen[str]"]:
    runtime = stack.enter_context(tempfile.TemporaryDirectory(prefix="xdpmd.", dir="/tmp"))
    testpmd = Testpmd(settings.build, runtime, ["net_xdp0,port=net_null0", "net_null0"], [])
    stack.callback(testpmd.close)
    testpmd.read_answer()
    testpmd.command("start")
    program = str(settings.build / "app/bench/map-calls")
    commands = {"xdpmd": [str(settings.build / "app/xdpmd"), "exec", "--", program]}
    if os.geteuid() == 0:
        commands["kernel"] = [program]
    # As in a deployment, the control plane is kept off the last CPU, which is the lcore's.
    cpus = sorted(os.sched_getaffinity(0))
    taskset = ["taskset", "--cpu-list", ",".join(map(str, cpus[:-1] or cpus))]
    return {side: stack.enter_context(subprocess.Popen(
        taskset + command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        env=dict(os.environ, RUNTIME_DIRECTORY=runtime))) for side, command in commands.items()}


def compare(name: str, sides: dict[str, list[float]], most: float) -> Row:
    row = Row(name, [median_cell(sides["xdpmd"]), median_cell(sides.get("kernel")), "-"])
    row.bars = {side: median(values) for side, values in sides.items()}
    if "kernel" in sides:
        ratio = Ratio.of(sides["xdpmd"], sides["kernel"])
        row.cells[2] = str(ratio)
        row.judge(Figure(ratio.median, most))
    return row


def table(settings: Settings) -> Table:
    power, call_rounds, batch_rounds = (3, 3, 3) if settings.quick else (6, 21, 5)
    cases = [(name, f"{request} 1000", CALL_TARGET) for name, request in CALLS.items()]
    cases += [(f"{name}, 10^{power}", f"{request} {10 ** power}", BATCH_TARGET)
              for name, request in BATCHES.items()]
    cases = [case for case in cases if fnmatchcase(case[0], settings.pattern)]
    rows = []
    with ExitStack() as stack:
        clients = start_clients(settings, stack) if cases else {}
        for name, request, most in cases:
            sides: dict[str, list[float]] = {side: [] for side in clients}
            for number in range(call_rounds if name in CALLS else batch_rounds):
                for side in sorted(clients, reverse=number % 2 == 1):
                    sides[side].append(ask(clients[side], request))
            rows.append(compare(name, sides, most))
    return Table("Map calls of a control plane: nanoseconds per entry",
                 ["Case", "xdpmd exec", "Kernel", "xdpmd / kernel"], rows)
