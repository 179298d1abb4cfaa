# SPDX-License-Identifier: BSD-3-Clause
"""Instructions per frame, counted by callgrind, less those that the model runs."""

import re
import tempfile
from collections import Counter
from itertools import filterfalse
from pathlib import Path

import figures
from figures import BenchError, Settings

# Every way from a driver into its model. None of them calls another.
MODEL_ENTRIES = re.compile(r"mac_bus_(read|write|load_rows|store_rows)|watched_poll_[rt]x")
# What must then be out of reach. It shows whether the list above is complete.
MODEL_CORE = "model_step"


def read_profile(text: str) -> tuple[Counter[str], dict[str, Counter[str]]]:
    """The instructions of each function itself, and those of its calls by callee."""
    own: Counter[str] = Counter()
    calls: dict[str, Counter[str]] = {}
    function = callee = ""
    in_call = False
    for line in text.splitlines():
        key, _, value = line.partition("=")
        if key == "fn":
            function = value
        elif key == "cfn":
            callee = value
        elif key == "calls":
            in_call = True
        elif line[:1].isdigit():
            cost = int(line.split()[1]) if " " in line else 0
            if in_call:
                calls.setdefault(function, Counter())[callee] += cost
            else:
                own[function] += cost
            in_call = False
    return own, calls


def reachable(calls: dict[str, Counter[str]], start: list[str]) -> set[str]:
    """The functions that those of `start` lead to, without going into the model."""
    reached, waiting = set(), list(start)
    while waiting:
        if (function := waiting.pop()) not in reached:
            reached.add(function)
            waiting += filterfalse(MODEL_ENTRIES.match, calls.get(function, ()))
    return reached


def outside_model(text: str) -> tuple[int, Counter[str]]:
    """The instructions outside the model: all, and those of each function that it never calls."""
    own, calls = read_profile(text)
    driver = reachable(calls, ["testbed_poll"])
    model = reachable(calls, list(filter(MODEL_ENTRIES.match, own)))
    if MODEL_CORE not in model - driver:
        raise BenchError("the profile does not show where the model starts")
    excluded = sum(cost for function in driver for callee, cost in calls.get(function, {}).items()
                   if MODEL_ENTRIES.match(callee))
    named: Counter[str] = Counter()
    for function in sorted(driver - model):
        named["unnamed code" if function.startswith("0x") else function] += own[function]
    # The rest is in functions that both use, such as memcpy.
    if named.total() < 0.85 * (own.total() - excluded):
        raise BenchError("a function of the driver has the name of one of the model's")
    return own.total() - excluded, named


def measure(settings: Settings, group: str) -> dict[str, tuple[float, list[tuple[str, float]]]]:
    """For each case the instructions per frame, and those of each function, the most first."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        samples = figures.measure(settings, group, [
            "valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", "--compress-strings=no",
            "--compress-pos=no", "--separate-threads=yes", "--vgdb=no",
            f"--callgrind-out-file={folder}/profile"])
        for number, (name, sides) in enumerate(samples.items(), 1):
            frames = sides["frames"][0]
            total, functions = outside_model(Path(f"{folder}/profile.{number}-01").read_text())
            largest = functions.most_common()
            results[name] = total / frames, [(where, cost / frames) for where, cost in largest]
    return results
