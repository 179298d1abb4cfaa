# SPDX-License-Identifier: BSD-3-Clause
"""Raw bpf() calls, good and wrong, on the host kernel and under `xdpmd exec`."""

import platform
import re

import pytest

from worlds import Ours

GROUPS = ["attributes", "batches", "btf", "creation", "descriptors", "elements", "ids", "info",
          "links", "loading", "mappings", "pins", "runs", "slots"]

# What xdpmd gives where Linux gives something else.
DIFFERENCES = {
    # Sockets are the kernel's.
    "new map, sockmap": "EINVAL, not 0",
    "xskmap, other descriptor": "EOPNOTSUPP, not ENOTSOCK",
    # What the verifier cannot prove is checked at run time.
    "wrong code, unchecked frame": "1, not 0",
    # Mappings are not counted. Constants get a copy that none of them reaches.
    "mapping, freeze while it is writable": "0, not EBUSY",
}


@pytest.mark.parametrize("group", GROUPS)
def test_results_are_the_kernels(both, group):
    def scenario(world):
        if not isinstance(world, Ours):
            release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
            world.require(release >= (6, 12), "kernels before 6.12 have other error codes")
        results = [line.split(": ") for line in world.run(f"calls {group}").splitlines()]
        allowed = DIFFERENCES if isinstance(world, Ours) else {}
        assert len(results) > 10
        assert ({name: result for name, result in results if ", not " in result}
                == {name: allowed[name] for name, _ in results if name in allowed})
        world.note([[name, result] for name, result in results if name not in DIFFERENCES])
    both(scenario)
