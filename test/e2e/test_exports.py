# SPDX-License-Identifier: BSD-3-Clause
"""The libraries show the functions of the header, and no other name that could clash."""

import re

import pytest

from harness import PLUGIN, ROOT


@pytest.mark.parametrize("suffix, option", [(".so", "--dynamic"), (".a", "--extern-only")])
def test_the_libraries_show_the_api_and_nothing_else(lab, suffix, option):
    symbols = lab.run("nm", option, "--defined-only", PLUGIN.with_suffix(suffix), check=True).stdout
    header = lab.run("cpp", "-P", ROOT / "drivers" / "xdpmd.h", check=True).stdout
    declared = set(re.findall(r"\b(xdpmd_\w+)(?<!_fn)\(", header))
    assert "xdpmd_last_error" in declared
    assert set(re.findall(r"^\w+ [^A] ([\w.]+)", symbols, re.M)) == declared, "see version.map"
