# SPDX-License-Identifier: BSD-3-Clause
"""A plugin that was built with -Dmodels=false."""

import re

import pytest

from harness import MACS, PLUGIN
from test_selftest import selftest


def test_it_holds_no_model(lab):
    symbols = set(re.findall(r"\w+$", lab.run("nm", PLUGIN, check=True).stdout, re.M))
    assert {f"net_{mac}_probe" for mac in MACS} <= symbols
    of_models = {name for name in symbols if re.search(r"(?<![a-z])model", name)}
    assert of_models <= {"mac_model_bus", "model_modes", "parse_for_model", "describes_model",
                         "refuse_without_models"}, "only the devargs may be left"


@pytest.mark.parametrize("devargs", [
    "wire=loop", "", "dev=x,sibling=y", "dev=x,model=inline", "dev=x,model_dma=coherent",
    "dev=x,model_seed=0", "dev=x,model_profile=cold", "dev=x,model_fault=stuck"])
def test_it_says_why_it_runs_no_model(lab, devargs):
    result = selftest(lab, *(f"net_{mac}0,{devargs}" for mac in MACS))
    assert result.returncode == 1
    assert (result.stdout + result.stderr).count(
        "built without models: give dev=NAME for a real device, or build it with -Dmodels=true"
    ) == len(MACS)
