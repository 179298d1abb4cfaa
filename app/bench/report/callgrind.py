# SPDX-License-Identifier: BSD-3-Clause
"""Instructions per frame, counted by callgrind, less those that the model runs."""

import re
import tempfile
from collections import Counter
from pathlib import Path

import figures
from figures import BenchError, Settings

# Every way from a driver into its model. None of them calls another.
MODEL_ENTRIES = re.compile(
    r"__wrap_mac_bus_(read|write)|mac_bus_(load|store)_rows|model_bus_poll_[rt]x")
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


def outside_model(text: str) -> tuple[int, Counter[str]]:
    """The instructions outside the model, in all and by function."""
    own, calls = read_profile(text)
    reached, waiting = set(), ["rig_poll"]
    while waiting:
        function = waiting.pop()
        if function not in reached and not MODEL_ENTRIES.match(function):
            reached.add(function)
            waiting += calls.get(function, {})
    if MODEL_CORE in reached or MODEL_CORE not in own:
        raise BenchError("the profile does not show where the model starts")
    model = sum(cost for function in reached for callee, cost in calls.get(function, {}).items()
                if MODEL_ENTRIES.match(callee))
    return own.total() - model, Counter({function: own[function] for function in reached})


def measure(settings: Settings) -> dict[str, tuple[float, list[tuple[str, float]]]]:
    """For each case the instructions per frame, and the functions with the most of them."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        samples = figures.measure(settings, "instructions", [
            "valgrind", "--tool=callgrind", "--instr-atstart=no", "--compress-strings=no",
            "--compress-pos=no", "--vgdb=no", f"--callgrind-out-file={folder}/profile"])
        for number, (name, sides) in enumerate(samples.items(), 1):
            frames = sides["frames"][0]
            total, functions = outside_model(Path(f"{folder}/profile.{number}").read_text())
            largest = [(function, cost / frames) for function, cost in functions.most_common(4)]
            results[name] = total / frames, largest
    return results
