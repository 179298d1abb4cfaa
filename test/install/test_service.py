# SPDX-License-Identifier: BSD-3-Clause
"""The package's service, and every command of doc/service.md as it is printed there."""

import os
import re
import sys
from pathlib import Path

import pytest

from harness import ROOT

pytestmark = pytest.mark.skipif(os.environ["XDPMD_PREFIX"] != "/usr",
                                reason="only the package has the service")


def test_the_unit_is_sound_and_disabled_and_its_options_are_a_conffile(lab):
    verdict = lab.run("systemd-analyze", "verify", "xdpmd-host.service")
    assert (verdict.returncode, verdict.stderr) == (0, "")
    assert lab.run("systemctl", "--root=/", "is-enabled", "xdpmd-host").stdout == "disabled\n"
    assert "/etc/default/xdpmd-host" in lab.run("dpkg-query", "-Wf${Conffiles}", "xdpmd").stdout
    assert Path("/usr/share/man/man1/xdpmd-host.1.gz").exists()


def test_the_page_runs_as_printed(lab):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "doc/service.md").read_text(), re.S))
    stand_in = f'systemctl() {{ {sys.executable} -B {Path(__file__).parent}/systemctl.py "$@"; }}\n'
    # Whatever the script leaves running ends with its namespace of processes.
    result = lab.run("unshare", "--net", "--mount-proc", "--pid", "--kill-child", "bash", "-ec",
                     stand_in + script, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    assert result.returncode == 0, result.stdout + result.stderr
    assert "\nblocked\n" in result.stdout and "a chain of 2" in result.stdout
    assert re.search(r'"192.0.2.64/26",\s*"value": [1-9]', result.stdout), result.stdout
    assert re.search(r"redirect +to net_dwmac1: [1-9]", result.stdout), result.stdout
