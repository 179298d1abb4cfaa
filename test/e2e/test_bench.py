# SPDX-License-Identifier: BSD-3-Clause
"""The benchmark runs, and its sides agree. It ends with an error where they do not."""

import importlib
import json
import os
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
    assert "native" in found["encapsulating balancer"]["figures"]
    require_kernel(found["encapsulating balancer"])
    assert sum("kernel" in row["bars"] for row in found.values()) == 11


def test_map_operations_succeed_on_both_sides():
    found = rows("maps", "--only", "* look-up, *")
    assert len(found) == 4
    require_kernel(found["LPM look-up, 10^3"])


def test_random_flows_give_equal_verdicts_and_frames():
    found = rows("flows")
    assert len(found) == 12
    assert all("prefetching off" in row["bars"] for row in found.values())
    require_kernel(found["balancer, 10^3, all new"])
    assert [name for name, row in found.items()
            if "kernel" not in row["bars"]] == ["routes, 10^3, uniform"]


def test_two_lcores_find_their_flows_in_one_table():
    skip_unless(len(os.sched_getaffinity(0)) > 1, "two lcores need two CPUs")
    (row,) = rows("lcores", "--only", "firewall, 10^3, uniform").values()
    assert min(map(float, row["cells"][:2])) > 0


@pytest.mark.parametrize("kernel, cells, met", [
    ([50, 60, 51], ["10.0", "40.0", "0.25"], False),
    ([10.5, 20.5, 11.5], ["10.0", "0.5", "20.00"], None)])
def test_times_are_net_of_the_same_rounds_empty_program(monkeypatch, kernel, cells, met):
    monkeypatch.syspath_prepend(REPORT)
    sides = {"xdpmd": [12, 14, 13], "xdpmd empty": [2, 4, 3],
             "kernel": kernel, "kernel empty": [10, 20, 11]}
    row = importlib.import_module("beside_kernel").net_row("case", sides, 0.2)
    assert (row.cells, row.met) == (cells, met)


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


def test_the_idle_service_is_measured():
    (row,) = rows("service", "--only", "idle firewall, 1 lcore").values()
    assert float(row["cells"][0]) > 0


def test_a_state_folder_gives_its_entries_back():
    assert list(rows("state")) == ["seconds to restore, 10^3 entries",
                                   "changes a second, 10^3 entries"]


def test_a_control_plane_reads_back_what_it_stored():
    skip_unless(subprocess.run(["unshare", "-r", "true"]).returncode == 0,
                "user namespaces are forbidden")
    found = rows("exec")
    assert len(found) == 7 and all(row["bars"]["xdpmd"] > 0 for row in found.values())
    require_kernel(found["one update"])


def test_a_rate_is_the_inverse_of_a_time(monkeypatch):
    monkeypatch.syspath_prepend(REPORT)
    samples = {"case": {"pass-all program": [50, 40, 100], "no program": [40, 40, 40]}}
    monkeypatch.setattr("tables.measure", lambda settings, group: samples)
    (row,) = sys.modules["tables"].forwarding(None).rows
    assert (row.cells, row.met) == (["50.0", "40.0", "0.80 (0.60-0.90)"], False)


def test_a_pattern_that_selects_nothing_is_an_error():
    done = bench("testpmd", "--only", "misspelt")
    assert (done.returncode, done.stderr) == (1, "run.sh: no row matches 'misspelt'\n")
