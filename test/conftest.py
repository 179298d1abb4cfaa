# SPDX-License-Identifier: BSD-3-Clause
"""The fixture that all end-to-end tests share."""

import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Lab  # noqa: E402


@pytest.fixture
def lab(tmp_path):
    # Sockets go into the runtime directory, and their paths must be short.
    with tempfile.TemporaryDirectory(prefix="xdpmd.", dir="/tmp") as runtime:
        lab = Lab(tmp_path, Path(runtime))
        yield lab
        lab.close()
