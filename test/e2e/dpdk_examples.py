# SPDX-License-Identifier: BSD-3-Clause
"""Builds DPDK's example applications from Debian's package dpdk-doc, unmodified."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

SOURCES = Path("/usr/share/dpdk/examples")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "xdpmd"


def dpdk_example(name):
    """The executable of an example such as "l3fwd", built once for each release of DPDK."""
    version = subprocess.check_output(["pkg-config", "--modversion", "libdpdk"], text=True).strip()
    top = CACHE / f"examples-{version}"
    top.mkdir(parents=True, exist_ok=True)
    with open(top / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for folder in "common", name:
            if not (top / folder).exists():
                shutil.copytree(SOURCES / folder, top / folder)
        # One command compiles and links, so this overrides the Makefile's slow -O3.
        subprocess.run(["make", "-s", "-C", top / name, "LDFLAGS=-Og"], check=True)
    return top / name / "build" / f"{name}-shared"
