# SPDX-License-Identifier: BSD-3-Clause
"""The benchmark runs, and its sides agree. It ends with an error where they do not."""

import json
import subprocess
import sys

import pytest

from harness import BUILD, ROOT, skip_unless

REPORT = ROOT / "app/bench/report"


def bench(*arguments):
    return subprocess.run([sys.executable, "-B", REPORT, "--build", BUILD, "--quick", *arguments],
                          capture_output=True, text=True, timeout=600)


def rows(*arguments):
    done = bench("--json", *arguments)
    assert done.returncode == 0, done.stderr
    return {row["name"]: row for row in json.loads(done.stdout)["rows"]}


def require_kernel(row):
    skip_unless("kernel" in row["bars"], "the kernel's side needs root")


def test_programs_give_equal_verdicts_and_frames():
    found = rows("programs")
    assert {"xdpmd", "native"} <= set(found["encapsulating balancer"]["bars"])
    require_kernel(found["empty"])
    assert sum("kernel" in row["bars"] for row in found.values()) == 10


def test_map_operations_succeed_on_both_sides():
    found = rows("maps", "--only", "* look-up, *")
    assert len(found) == 4
    require_kernel(found["LPM look-up, 1,000 entries"])


def test_each_mac_does_its_work_by_the_burst():
    found = rows("work")
    assert len(found) == 16
    assert [name for name, row in found.items() if not row["met"]] == []


@pytest.mark.parametrize("group, name", [
    ("sockets", "l2fwd, 64 bytes"), ("forwarding", "netsec model, 64 bytes"),
    ("testpmd", "drop program beside bpf-load, packed mbufs")])
def test_ports_forward_while_they_are_timed(group, name):
    (row,) = rows(group, "--only", name).values()
    assert row["name"] == name and min(map(float, row["cells"][:2])) > 0


def test_a_state_folder_gives_its_entries_back():
    assert list(rows("state")) == ["seconds to restore, 10^3 entries",
                                   "changes a second, 10^3 entries"]


def test_a_rate_is_the_inverse_of_a_time(monkeypatch):
    monkeypatch.syspath_prepend(REPORT)
    samples = {"case": {"pass-all program": [50, 40, 100], "no program": [40, 40, 40]}}
    monkeypatch.setattr("tables.measure", lambda settings, group: samples)
    (row,) = sys.modules["tables"].forwarding(None).rows
    assert (row.cells, row.met) == (["50.0", "40.0", "0.80 (0.60-0.90)"], False)


def test_a_pattern_that_selects_nothing_is_an_error():
    done = bench("testpmd", "--only", "misspelt")
    assert (done.returncode, done.stderr) == (1, "run.sh: no row matches 'misspelt'\n")
