# SPDX-License-Identifier: BSD-3-Clause
"""The last line and the status of test/run.sh, on a copy of it with made-up suites."""

import shutil

import pytest

from harness import ROOT


@pytest.mark.parametrize("packages, suite, totals", [
    ("true", "echo 2 passed, 1 skipped, 9 deselected in 0.1s", (5, 0, 1)),
    ("true", "echo 2 failed, 1 passed in 0.1s; exit 1", (4, 2, 0)),
    ("true", "echo 1 passed, 2 errors in 0.1s; exit 1", (4, 2, 0)),
    ("true", "echo 1 passed, 1 failed, 0 skipped", (4, 1, 0)),
    ("true", "echo 2 passed, 0 failed, 0 skipped; exit 66", (5, 1, 0)),  # a sanitizer, at exit
    ("true", "exit 1", (3, 1, 0)),  # a build or a linter
    ("true", "kill -KILL $$", (3, 1, 0)),
    ("true", "kill -TERM $PPID", (0, 1, 0)),  # a time limit on the whole run
    ("false", "true", (0, 1, 0)),
])
def test_every_failure_shows(lab, packages, suite, totals):
    for name, text in {"scripts/common.sh": f"root=.; need_package_list() {{ {packages}; }}",
                       "test/suites/first.sh": suite,
                       "test/suites/good.sh": "echo 3 passed, 0 failed, 0 skipped"}.items():
        (lab.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (lab.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (lab.folder / name).chmod(0o755)
    done = lab.run(shutil.copy(ROOT / "test/run.sh", lab.folder / "test"), "first", "good")
    assert done.stdout.splitlines()[-1] == "%d passed, %d failed, %d skipped" % totals
    assert (done.returncode == 0) == (totals[1] == 0)
