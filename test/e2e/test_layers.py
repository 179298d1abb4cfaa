# SPDX-License-Identifier: BSD-3-Clause
"""The lint of the layers, on a copy of the tree with one wrong include."""

import shutil
import sys

import pytest

from harness import ROOT


@pytest.mark.parametrize("source, header, fault", [
    ("common/xdp/maps/map.c", "xdp/helpers/table.h", "includes xdp/helpers/table.h"),
    ("common/port/probe.c", "../control/status.h", "includes ../control/status.h"),
    ("net/cpsw/cpsw_dma.c", "model/model.h", "includes model/model.h"),
    ("net/cpsw/model/state.h", "net/tsnep/tsnep.h", "includes net/tsnep/tsnep.h"),
    ("common/new.c", "xdpmd.h", "is in no layer"),
])
def test_an_include_that_points_up_fails(lab, tmp_path, source, header, fault):
    for folder in ("doc", "drivers"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "drivers" / source).write_text(f'#include "{header}"\n')
    result = lab.run(sys.executable, ROOT / "test" / "layers.py", tmp_path)
    assert result.returncode == 1
    assert [line.split(",")[0] for line in result.stderr.splitlines()] == [
        f"drivers/{source} {fault}"]
