# SPDX-License-Identifier: BSD-3-Clause
"""The worlds of the tests. One of each serves them all, until a test fails in it."""

import os
import subprocess

import pytest

pytest.register_assert_rewrite("worlds")

from harness import skip_unless  # noqa: E402
from worlds import Kernel, KernelRefuses, Ours  # noqa: E402

refusals = []


def pytest_terminal_summary(terminalreporter):
    for line in refusals:
        terminalreporter.write_line(line)


@pytest.fixture(scope="session")
def worlds():
    """Those that are open, by class."""
    allowed = subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode == 0
    skip_unless(allowed, "user namespaces are forbidden")
    opened = {}
    yield opened
    for world in opened.values():
        world.close()


@pytest.fixture
def enter(worlds, request):
    """Gives the shared world of a class, and tidies it after the test."""
    failures, used = request.session.testsfailed, []

    def world_of(kind):
        used.append(kind)
        if kind not in worlds:
            worlds[kind] = kind()
            worlds[kind].open()
        return worlds[kind]

    yield world_of
    for kind in used:
        world, fit = worlds.pop(kind), False
        try:
            if request.session.testsfailed == failures:
                world.tidy()
                worlds[kind], fit = world, True
        finally:
            if not fit:
                world.close()


@pytest.fixture
def ours(enter):
    return enter(Ours)


@pytest.fixture
def private(worlds):
    """A world of ours for one test, which opens it."""
    world = Ours()
    yield world
    world.close()


@pytest.fixture
def both(enter, request):
    """Runs a scenario in each world, and compares the transcripts."""
    def run(scenario):
        ours = enter(Ours)
        scenario(ours)
        skip_unless(os.geteuid() == 0, "passed on xdpmd, but the kernel's side needs root")
        kernel = enter(Kernel)
        try:
            scenario(kernel)
        except KernelRefuses as reason:
            refusals.append(f"On xdpmd alone: {request.node.name}: {reason}")
            del ours.transcript[len(kernel.transcript):]
        assert ours.transcript == kernel.transcript
    return run
